//! Contexts.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use cl_api::Function;

use crate::builder::ContextBuilder;
use crate::call::Supported;
use crate::callbacks::{self, OnError};
use crate::handle::{Handle, known};
use crate::reference::Reference;
use crate::workarounds::Driver;
use crate::{
    ContextQueries, Device, DeviceQueries, Error, OpenclVersion, PlatformId, QueryError, Queue,
    Result, cl_context,
};

/// Devices of one platform that share memory objects and programs. It has the accessors of [`ContextQueries`].
///
/// ```
/// # use cl_runtime::*;
/// # let device = Selector::new().first()?;
/// let context = Context::new([&device])?;
/// assert_eq!(context.devices()?, [device]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
pub struct Context {
    handle: Handle<Result<Facts>>,
}

pub(crate) struct Facts {
    /// Never empty. They are the ones given to [`Context::new`]: PoCL reports a sub-device's root instead.
    pub devices: Vec<Device>,
    pub platform: PlatformId,
    pub version: Result<OpenclVersion>,
    pub driver: Driver,
    /// In bytes; `None` if some device does not say.
    pub largest_allocation: Option<u64>,
    /// The callback is only called while this holds it.
    pub on_error: Option<AssertUnwindSafe<Arc<OnError>>>,
}

counted!(Result<Facts>, cl_context, [clRetainContext, clReleaseContext]);
adoptable!(Context, cl_context, Result<Facts>, |raw| Self {
    handle: Handle::adopt(raw, |object| Facts::read(object))?
});
answers!(ContextInfo for Context, clGetContextInfo, |context| context.as_ptr());
answers!(ContextInfo for Reference<Result<Facts>>, clGetContextInfo, |context| context.raw());

impl Facts {
    #[inline]
    pub(crate) fn of(devices: Vec<Device>) -> Result<Self> {
        let first = devices.first().ok_or_else(|| Error::invalid("a context needs a device"))?;
        let platform = first.platform()?;
        let driver = Driver::of(platform);
        let largest_allocation =
            crate::limits::highest(&devices, |device| driver.largest_allocation(device));
        Ok(Self {
            devices,
            platform,
            version: platform.version(),
            driver,
            largest_allocation,
            on_error: None,
        })
    }

    /// # Safety
    ///
    /// The context's devices are live.
    #[inline]
    unsafe fn read(context: &Reference<Result<Self>>) -> Result<Self> {
        // SAFETY: the contract is the caller's.
        Self::of(unsafe { Device::retain_all(context.devices()?) }?)
    }
}

impl Context {
    /// A context for some devices of one platform, as in `Context::new([&device])`. Duplicates are ignored.
    ///
    /// # Errors
    ///
    /// There is no device, the devices belong to several platforms, or the driver refuses them.
    pub fn new<'a>(devices: impl IntoIterator<Item = &'a Device>) -> Result<Self> {
        devices.into_iter().fold(Self::builder(), ContextBuilder::device).build()
    }

    /// Starts a context with properties, as for sharing with OpenGL, or with an error callback.
    #[inline]
    pub fn builder() -> ContextBuilder {
        ContextBuilder::default()
    }

    /// # Safety
    ///
    /// `raw` is null, or a new context with these facts.
    #[inline]
    pub(crate) unsafe fn created(raw: cl_context, facts: Facts) -> Result<Self> {
        // SAFETY: a new object comes with one reference.
        Ok(Self { handle: unsafe { Handle::new(raw, Ok(facts)) }? })
    }

    /// Calls `callback` on the [callback thread](crate::Event::on_status), once the driver has deleted the
    /// context. This needs OpenCL 3.0.
    ///
    /// # Errors
    ///
    /// [`Error::TooOld`] before OpenCL 3.0.
    pub fn on_release(&self, callback: impl FnOnce() + Send + 'static) -> Result<()> {
        let supported = self.supports(Function::clSetContextDestructorCallback)?;
        callbacks::on_release(Box::new(callback), |notify, data| {
            // SAFETY: the context is live, and `notify` takes `data`.
            unsafe {
                call!(supported => clSetContextDestructorCallback(self.as_ptr(), Some(notify), data))
            }
        })
    }

    /// A new queue for this crate's own commands, on a device that has images if any does.
    #[inline]
    pub(crate) fn private_queue(&self) -> Result<Queue> {
        let devices = &self.facts()?.devices;
        let device = devices.iter().find(|device| device.image_support() == Ok(true));
        Queue::new(self, device.unwrap_or(&devices[0]), Default::default())
    }

    /// The context's devices.
    #[inline]
    pub fn devices(&self) -> Result<Vec<Device>> {
        Ok(self.facts()?.devices.clone())
    }

    /// The platform of the context's devices.
    #[inline]
    pub fn platform(&self) -> Result<PlatformId> {
        Ok(self.facts()?.platform)
    }

    #[inline]
    pub(crate) fn facts(&self) -> Result<&Facts> {
        known(self.handle.facts())
    }

    #[inline]
    pub(crate) fn share(&self) -> Self {
        Self { handle: self.handle.share() }
    }

    /// Fails unless the platform is known to have the function.
    #[inline]
    pub(crate) fn supports(&self, function: Function) -> Result<Supported> {
        Supported::check(function, *known(&self.facts()?.version)?)
    }

    /// Fails unless some device has an optional feature. A driver without it may have left its
    /// functions out, and the loader would call them all the same.
    #[inline]
    pub(crate) fn require(
        &self,
        feature: &'static str,
        has_it: fn(&Device) -> Result<bool, QueryError>,
    ) -> Result<()> {
        for device in &self.facts()?.devices {
            match has_it(device) {
                Ok(true) => return Ok(()),
                Err(error) if !error.is_unsupported() => return Err(error.into()),
                _ => {}
            }
        }
        Err(Error::MissingFeature { feature })
    }
}
