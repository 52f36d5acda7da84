//! Creates queues.

use cl_api::Function;
use cl_query::{
    CommandQueueProperties, DeviceInfo, DeviceQueries, QueuePriorityKhr, QueueProperty,
    QueueThrottleKhr, Status, cl_command_queue,
};

use super::context::Context;
use super::handle::Ownership;
use super::limits::check_limit;
use super::lineage::foreign_device;
use super::queue::Queue;
use super::queue_state::QueueState;
use crate::error::kinds::{Error, Result};
use crate::ffi::call::create;
use crate::ffi::choice::queue_creation;
use crate::ffi::device::Device;

/// The properties of a [`Queue`].
///
/// Every setting except [`properties`](Self::properties) needs OpenCL 2.0, or the feature `extensions` and
/// `cl_khr_create_command_queue`.
///
/// # Examples
///
/// ```
#[doc = setup!()]
/// let mut builder = Queue::builder().properties(CommandQueueProperties::PROFILING_ENABLE);
/// if device.extensions()?.contains("cl_khr_priority_hints") {
///     builder = builder.priority(QueuePriorityKhr::HighKhr);
/// }
/// let queue = builder.build(&context, &device)?;
/// assert_eq!(queue.properties()?, CommandQueueProperties::PROFILING_ENABLE);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct QueueBuilder {
    flags: CommandQueueProperties,
    others: Vec<(QueueProperty, u64)>,
}

impl Queue {
    /// Creates a queue for one of the context's devices. Its events have time stamps only with `PROFILING_ENABLE`.
    ///
    /// A queue with `ON_DEVICE_DEFAULT` lives as long as its context, since [`device_default`](Self::device_default)
    /// can return it at any time.
    ///
    #[doc = spec!(clCreateCommandQueueWithProperties, clCreateCommandQueue)]
    ///
    /// # Errors
    ///
    /// It fails if the device is not one of the context's, or with [`Error::Rejected`] if the device lacks a property.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let queue = Queue::new(&context, &device, CommandQueueProperties::PROFILING_ENABLE)?;
    /// assert_eq!(queue.device()?, device);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clCreateCommandQueueWithProperties", alias = "clCreateCommandQueue")]
    pub fn new(
        context: &Context,
        device: &Device,
        properties: CommandQueueProperties,
    ) -> Result<Self> {
        Self::builder().properties(properties).build(context, device)
    }

    /// Starts a queue that has further properties, such as a priority. [`QueueBuilder`] has an example.
    pub fn builder() -> QueueBuilder {
        QueueBuilder::default()
    }

    /// An idle queue for our own commands, which no user event can hold back. Without a device, it is for one that
    /// has images, if any does.
    pub(crate) fn internal(context: &Context, device: Option<&Device>) -> Result<Self> {
        let devices = context.held_devices()?;
        let with_images = || devices.iter().find(|device| device.image_support() == Ok(true));
        let device = device.or_else(with_images).unwrap_or(&devices[0]);
        if let Some(handle) = QueueState::take_idle(context, device) {
            return Ok(Self::from_handle(handle));
        }
        let raw = Self::builder().create(context, device)?;
        // SAFETY: the driver has just created the queue for this context and device.
        unsafe { QueueState::wrap(context, raw, Ownership::Adopt, Ok(device.clone()), None) }
            .map(Self::from_handle)
    }
}

impl QueueBuilder {
    /// Sets the flags, such as `PROFILING_ENABLE`.
    pub fn properties(self, flags: CommandQueueProperties) -> Self {
        Self { flags, ..self }
    }

    /// Sets the priority. This needs `cl_khr_priority_hints`.
    pub fn priority(self, priority: QueuePriorityKhr) -> Self {
        self.with(QueueProperty::PriorityKhr, priority.raw().into())
    }

    /// Sets how far the device may be throttled. This needs `cl_khr_throttle_hints`.
    pub fn throttle(self, throttle: QueueThrottleKhr) -> Self {
        self.with(QueueProperty::ThrottleKhr, throttle.raw().into())
    }

    /// Sets the size in bytes of a queue with `ON_DEVICE`.
    pub fn size(self, bytes: u32) -> Self {
        self.with(QueueProperty::Size, bytes.into())
    }

    /// Sets any other property, such as a vendor's.
    ///
    /// # Safety
    ///
    /// The value must be valid for the property.
    pub unsafe fn property(self, key: QueueProperty, value: u64) -> Self {
        self.with(key, value)
    }

    fn with(mut self, key: QueueProperty, value: u64) -> Self {
        if key == QueueProperty::Properties {
            return self.properties(value.into());
        }
        self.others.retain(|(other, _)| *other != key);
        self.others.push((key, value));
        self
    }

    /// Creates the queue, for one of the context's devices.
    ///
    #[doc = spec!(clCreateCommandQueueWithProperties, clCreateCommandQueueWithPropertiesKHR)]
    ///
    /// # Errors
    ///
    /// It fails as [`Queue::new`] does, or with [`Error::MissingFeature`] if the device lacks the extension for a
    /// priority or a throttle.
    #[doc(alias = "clCreateCommandQueueWithProperties")]
    #[doc(alias = "clCreateCommandQueueWithPropertiesKHR")]
    pub fn build(&self, context: &Context, device: &Device) -> Result<Queue> {
        let raw =
            self.create(context, device).map_err(|error| self.explain(context, device, error))?;
        // SAFETY: the driver has just created the queue for this context and device.
        let handle = unsafe {
            QueueState::wrap(context, raw, Ownership::Adopt, Ok(device.clone()), Some(self.flags))
        }?;
        if self.flags.contains(CommandQueueProperties::ON_DEVICE_DEFAULT) {
            handle.keep_as_default();
        }
        Ok(Queue::from_handle(handle))
    }

    fn create(&self, context: &Context, device: &Device) -> Result<cl_command_queue> {
        device.check_platform(context.platform()?)?;
        check_flags(device, self.flags)?;
        let mut list = vec![QueueProperty::Properties.raw(), self.flags.raw()];
        for &(key, value) in &self.others {
            self.check(device, key, value)?;
            list.extend([key.raw(), value]);
        }
        list.push(0);
        device.prepare_for_commands(context.quirks());
        let is_plain = self.others.is_empty()
            && context.supports(Function::clCreateCommandQueueWithProperties).is_err();
        if is_plain {
            // SAFETY: the objects are live and of one platform.
            return Ok(unsafe {
                create!(context.lock(); clCreateCommandQueue(context.as_ptr(), device.as_ptr(), self.flags.raw()))
            }?);
        }
        let create =
            queue_creation(context.driver().tables()?, |function| context.supports(function))?;
        // SAFETY: the objects are live and of one platform, and the properties end in zero.
        Ok(unsafe {
            create!(context.lock(); (create)(context.as_ptr(), device.as_ptr(), list.as_ptr()))
        }?)
    }

    #[cold]
    fn explain(&self, context: &Context, device: &Device, error: Error) -> Error {
        if error.status() == Some(Status::InvalidDevice)
            && let Ok(own) = context.held_devices()
        {
            return foreign_device(device, "context", own);
        }
        error.explained(|status| {
            let others = self.others.iter().map(|(key, value)| format!(", {key} = {value}"));
            matches!(status, Status::InvalidValue | Status::InvalidQueueProperties).then(|| {
                format!(
                    "the driver refuses a queue with the properties {}{}",
                    self.flags,
                    String::from_iter(others)
                )
            })
        })
    }

    fn check(&self, device: &Device, key: QueueProperty, value: u64) -> Result<()> {
        let feature = match key {
            QueueProperty::PriorityKhr => "cl_khr_priority_hints",
            QueueProperty::ThrottleKhr => "cl_khr_throttle_hints",
            QueueProperty::Size => return check_size(device, self.flags, value),
            _ => return Ok(()),
        };
        if device.extensions()?.contains(feature) {
            Ok(())
        } else {
            Err(Error::MissingFeature { feature })
        }
    }
}

/// Flags that only an extension defines are left to the driver: devices do not report them.
fn check_flags(device: &Device, wanted: CommandQueueProperties) -> Result<()> {
    use CommandQueueProperties as Flags;
    let on_device = Flags::ON_DEVICE | Flags::ON_DEVICE_DEFAULT;
    let modes = Flags::OUT_OF_ORDER_EXEC_MODE_ENABLE | Flags::PROFILING_ENABLE;
    let offered = if wanted.intersects(on_device) {
        let offered = device.queue_on_device_properties().unwrap_or_default();
        if offered.is_empty() { wanted - on_device } else { offered | on_device }
    } else {
        device.queue_on_host_properties().unwrap_or(modes)
    };
    match (wanted & (modes | on_device)) - offered {
        lacking if lacking.is_empty() => Ok(()),
        lacking => {
            let reason = format!("the device does not support {lacking}");
            Err(Error::rejected(Status::InvalidQueueProperties, reason))
        }
    }
}

fn check_size(device: &Device, flags: CommandQueueProperties, bytes: u64) -> Result<()> {
    if !flags.contains(CommandQueueProperties::ON_DEVICE) || bytes == 0 {
        return Err(Error::rejected(
            Status::InvalidValue,
            "a size must not be 0, and needs CL_QUEUE_ON_DEVICE",
        ));
    }
    let limit = device.queue_on_device_max_size().ok().map(u64::from);
    check_limit(
        "the queue's size",
        bytes.into(),
        DeviceInfo::QueueOnDeviceMaxSize,
        limit,
        Status::InvalidValue,
    )
}
