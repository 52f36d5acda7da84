//! Contexts.

use std::ptr;

use cl_api::Function;

use crate::call::{Supported, list_argument};
use crate::device::without_duplicates;
use crate::handle::{Handle, known};
use crate::reference::Reference;
use crate::workarounds::Driver;
use crate::{
    ContextProperty, ContextQueries, Device, Error, OpenclVersion, PlatformId, QueryError, Result,
};

/// Devices of one platform that share memory objects and programs. It has the accessors of [`ContextQueries`].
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
}

counted!(Result<Facts>, cl_context, [clRetainContext, clReleaseContext]);
adoptable!(Context, cl_context, Result<Facts>, |raw| Self {
    handle: Handle::adopt(raw, Facts::read)?
});
answers!(ContextInfo for Context, clGetContextInfo, |context| context.as_ptr());
answers!(ContextInfo for Reference<Result<Facts>>, clGetContextInfo, |context| context.raw());

impl Facts {
    #[inline]
    fn of(devices: Vec<Device>) -> Result<Self> {
        let first = devices.first().ok_or_else(|| Error::invalid("a context needs a device"))?;
        let platform = first.platform()?;
        let driver = Driver::of(platform);
        let largest_allocation =
            crate::limits::highest(&devices, |device| driver.largest_allocation(device));
        Ok(Self { devices, platform, version: platform.version(), driver, largest_allocation })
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
    pub fn new<'a>(devices: impl IntoIterator<Item = &'a Device>) -> Result<Self> {
        let facts = Facts::of(without_duplicates(devices))?;
        for device in &facts.devices {
            device.check_platform(facts.platform)?;
            facts.driver.before_use_of(device);
        }
        let raw_devices: Vec<_> = facts.devices.iter().map(Device::as_ptr).collect();
        let (count, list) = list_argument(&raw_devices)?;
        let properties = [ContextProperty::Platform.raw(), facts.platform.as_ptr() as isize, 0];
        // SAFETY: the devices are live and of this platform, and the properties end in zero.
        let raw = unsafe {
            create!(clCreateContext(properties.as_ptr(), count, list, None, ptr::null_mut()))
        }?;
        // SAFETY: a new object comes with one reference.
        Ok(Self { handle: unsafe { Handle::new(raw, Ok(facts)) }? })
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
