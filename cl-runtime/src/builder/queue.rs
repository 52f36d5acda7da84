//! Makes queues.

use cl_api::Function;

use crate::{
    CommandQueueProperties, Context, Device, DeviceQueries, Error, Queue, QueuePriorityKhr,
    QueueProperty, QueueThrottleKhr, Result, limits,
};

/// The properties of a [`Queue`].
///
/// All but [`properties`](Self::properties) need OpenCL 2.0, or the feature `extensions` and
/// `cl_khr_create_command_queue`.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct QueueBuilder {
    flags: CommandQueueProperties,
    others: Vec<(QueueProperty, u64)>,
}

impl QueueBuilder {
    /// Sets the flags, such as `PROFILING_ENABLE`.
    #[inline]
    pub fn properties(self, flags: CommandQueueProperties) -> Self {
        Self { flags, ..self }
    }

    /// Sets the priority. This needs `cl_khr_priority_hints`.
    #[inline]
    pub fn priority(self, priority: QueuePriorityKhr) -> Self {
        self.with(QueueProperty::PriorityKhr, priority.raw().into())
    }

    /// Sets how far the device may be throttled. This needs `cl_khr_throttle_hints`.
    #[inline]
    pub fn throttle(self, throttle: QueueThrottleKhr) -> Self {
        self.with(QueueProperty::ThrottleKhr, throttle.raw().into())
    }

    /// Sets the size in bytes of a queue with `ON_DEVICE`.
    #[inline]
    pub fn size(self, bytes: u32) -> Self {
        self.with(QueueProperty::Size, bytes.into())
    }

    /// Sets any other property, such as a vendor's.
    ///
    /// # Safety
    ///
    /// The value is valid for the property.
    #[inline]
    pub unsafe fn property(self, key: QueueProperty, value: u64) -> Self {
        self.with(key, value)
    }

    #[inline]
    fn with(mut self, key: QueueProperty, value: u64) -> Self {
        if key == QueueProperty::Properties {
            return self.properties(value.into());
        }
        self.others.retain(|(other, _)| *other != key);
        self.others.push((key, value));
        self
    }

    /// Makes the queue, for one of the context's devices.
    ///
    /// # Errors
    ///
    /// The device is not one of the context's, or lacks a property.
    #[inline]
    pub fn build(&self, context: &Context, device: &Device) -> Result<Queue> {
        device.check_platform(context.platform()?)?;
        limits::check_queue_properties(device, self.flags)?;
        let mut list = vec![QueueProperty::Properties.raw(), self.flags.raw()];
        for &(key, value) in &self.others {
            self.check(device, key, value)?;
            list.extend([key.raw(), value]);
        }
        list.push(0);
        context.facts()?.driver.before_use_of(device);
        let (raw_context, raw_device) = (context.as_ptr(), device.as_ptr());
        let raw = match context.supports(Function::clCreateCommandQueueWithProperties) {
            // SAFETY: the objects are live and of one platform, and the properties end in zero.
            Ok(supported) => unsafe {
                create!(supported => clCreateCommandQueueWithProperties(raw_context, raw_device, list.as_ptr()))
            },
            // SAFETY: the objects are live and of one platform.
            Err(_) if self.others.is_empty() => unsafe {
                create!(clCreateCommandQueue(raw_context, raw_device, self.flags.raw()))
            },
            #[cfg(feature = "extensions")]
            // SAFETY: as for the core function.
            Err(_) if context.create_command_queue_khr().is_ok() => unsafe {
                let table = context.create_command_queue_khr()?;
                create!(table.clCreateCommandQueueWithPropertiesKHR(
                    raw_context,
                    raw_device,
                    list.as_ptr()
                ))
            },
            Err(error) => Err(error),
        }?;
        // SAFETY: the driver has just made the queue.
        unsafe { Queue::created(raw, context, device, self.flags) }
    }

    #[inline]
    fn check(&self, device: &Device, key: QueueProperty, value: u64) -> Result<()> {
        let feature = match key {
            QueueProperty::PriorityKhr => "cl_khr_priority_hints",
            QueueProperty::ThrottleKhr => "cl_khr_throttle_hints",
            QueueProperty::Size => return limits::check_queue_size(device, self.flags, value),
            _ => return Ok(()),
        };
        if device.extensions()?.contains(feature) {
            Ok(())
        } else {
            Err(Error::MissingFeature { feature })
        }
    }
}
