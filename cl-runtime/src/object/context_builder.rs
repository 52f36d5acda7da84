//! Creates contexts.

use std::sync::Arc;
use std::{fmt, ptr};

use cl_query::{ContextProperty, DeviceQueries, Status};

use super::context::{Context, ContextParts};
use super::device::without_duplicates;
use super::handle::Ownership;
use super::lineage::label;
use crate::error::kinds::{Error, Result};
use crate::ffi::call::{create, list_argument};
use crate::ffi::callbacks::{Notice, Registration, error_reported};
use crate::ffi::device::Device;
use crate::ffi::resident::keep_code_loaded;
use crate::sync::callbacks::Callbacks;

type OnError = Arc<dyn Fn(&str) + Send + Sync>;

/// The devices and properties of a [`Context`].
///
/// # Examples
///
/// ```
/// use cl_runtime::{Context, Selector};
///
/// let device = Selector::new().first()?;
/// let context = Context::builder()
///     .device(&device)
///     .on_error(|text| eprintln!("the driver reports {text:?}"))
///     .build()?;
/// assert_eq!(context.devices()?, [device]);
/// # Ok::<(), cl_runtime::Error>(())
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct ContextBuilder {
    devices: Vec<Device>,
    properties: Vec<[isize; 2]>,
    on_error: Option<OnError>,
}

impl Context {
    /// Creates a context for some devices of one platform. Duplicates are ignored.
    ///
    #[doc = spec!(clCreateContext)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::InvalidArgument`] if there is no device, with [`Error::ForeignObject`] if the devices
    /// belong to several platforms, and with [`Error::Rejected`] if the driver refuses them.
    ///
    /// # Examples
    ///
    /// ```
    /// use cl_runtime::{Context, Selector};
    ///
    /// let platform = Selector::new().first()?.platform()?;
    /// let context = Context::new(&platform.devices()?)?;
    /// assert_eq!(context.platform()?, platform);
    /// # Ok::<(), cl_runtime::Error>(())
    /// ```
    #[doc(alias = "clCreateContext")]
    pub fn new<'a>(devices: impl IntoIterator<Item = &'a Device>) -> Result<Self> {
        devices.into_iter().fold(Self::builder(), ContextBuilder::device).build()
    }

    /// Starts a context that has properties, such as those for sharing with OpenGL, or an error callback.
    /// [`ContextBuilder`] has an example.
    pub fn builder() -> ContextBuilder {
        ContextBuilder::default()
    }
}

impl ContextBuilder {
    /// Adds a device. All must be of one platform, and duplicates are ignored.
    pub fn device(mut self, device: &Device) -> Self {
        self.devices.push(device.clone());
        self
    }

    /// Calls `callback` on the [callback thread](crate::Event::on_status) with each error that the driver reports.
    pub fn on_error(self, callback: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { on_error: Some(Arc::new(callback)), ..self }
    }

    /// Sets a property, such as `GlContextKhr`. `Platform` is set from the devices.
    ///
    /// # Safety
    ///
    /// The value must be valid for the property. If it is an object of another API, that must outlive the context.
    pub unsafe fn property(mut self, key: ContextProperty, value: isize) -> Self {
        self.properties.retain(|[other, _]| *other != key.raw());
        self.properties.extend((key != ContextProperty::Platform).then_some([key.raw(), value]));
        self
    }

    /// Creates the context.
    ///
    #[doc = spec!(clCreateContext)]
    ///
    /// # Errors
    ///
    /// It fails as [`Context::new`] does, or if the driver refuses a property. [`Error::MissingFeature`] means that the
    /// properties name an OpenGL context, and a device cannot share with OpenGL.
    #[doc(alias = "clCreateContext")]
    pub fn build(&self) -> Result<Context> {
        let devices = without_duplicates(&self.devices);
        if devices.is_empty() {
            return Err(Error::invalid("a context needs a device"));
        }
        let mut parts = ContextParts::new(Ok(devices.clone()));
        let driver = &parts.tracker.backend;
        let platform = driver.platform.clone()?;
        for device in &devices {
            device.check_platform(platform)?;
            device.prepare_for_commands(driver.quirks);
        }
        self.check_sharing(&devices)?;
        let raw_devices: Vec<_> = devices.iter().map(Device::as_ptr).collect();
        let (count, list) = list_argument(&raw_devices)?;
        let platform = [ContextProperty::Platform.raw(), platform.as_ptr() as isize];
        let properties = [&platform, self.properties.as_flattened(), &[0]].concat();
        if let Some(callback) = self.on_error.clone() {
            parts.on_error = Some(register_error_callback(callback, &parts.callbacks)?);
        }
        let data = parts.on_error.as_ref().map_or(ptr::null_mut(), Registration::user_data);
        let notify = parts.on_error.as_ref().map(|_| error_reported as _);
        // SAFETY: the devices are live and of this platform, `property`'s caller vouches for the list, which
        // ends in zero, and `notify` takes `data`.
        let raw = unsafe {
            create!(driver.lock; clCreateContext(properties.as_ptr(), count, list, notify, data))
        }
        .map_err(|error| self.explain(&devices, error.into()))?;
        // SAFETY: the context has these devices, and a new object comes with one reference.
        unsafe { parts.own(raw, Ownership::Adopt) }
    }

    /// A driver without sharing may ignore these properties, and its context then has no functions for OpenGL.
    fn check_sharing(&self, devices: &[Device]) -> Result<()> {
        let names_opengl = |[key, value]: &[isize; 2]| {
            *value != 0
                && matches!(
                    ContextProperty::from_raw(*key),
                    ContextProperty::GlContextKhr | ContextProperty::CglSharegroupKhr
                )
        };
        let feature = "cl_khr_gl_sharing";
        let lacks_it = |device: &Device| {
            device
                .extensions()
                .is_ok_and(|has| !has.contains(feature) && !has.contains("cl_APPLE_gl_sharing"))
        };
        if self.properties.iter().any(names_opengl) && devices.iter().any(lacks_it) {
            return Err(Error::MissingFeature { feature });
        }
        Ok(())
    }

    #[cold]
    fn explain(&self, devices: &[Device], error: Error) -> Error {
        error.explained(|status| {
            let listed = |items: Vec<String>| items.join(", ");
            match status {
                Status::DeviceNotAvailable | Status::InvalidDevice => Some(format!(
                    "the driver cannot create a context for {}",
                    listed(devices.iter().map(label).collect())
                )),
                Status::OutOfResources | Status::OutOfHostMemory => None,
                _ if self.properties.is_empty() => None,
                _ => {
                    let property = |[key, value]: &[isize; 2]| {
                        format!("{} = {value:#x}", ContextProperty::from_raw(*key))
                    };
                    Some(format!(
                        "the driver refuses a context with {}",
                        listed(self.properties.iter().map(property).collect())
                    ))
                }
            }
        })
    }
}

fn register_error_callback(callback: OnError, callbacks: &Callbacks) -> Result<Registration> {
    keep_code_loaded();
    let runner = callbacks.runner()?;
    Ok(Registration::new(move |notice| {
        if let Notice::Error(text) = notice {
            let callback = Arc::clone(&callback);
            runner.run(move || callback(&text));
        }
    }))
}

impl fmt::Debug for ContextBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("ContextBuilder");
        fields
            .field("devices", &self.devices)
            .field("properties", &self.properties)
            .finish_non_exhaustive()
    }
}
