//! Contexts.

use std::ptr;

use crate::call::list_argument;
use crate::handle::Handle;
use crate::{ContextProperty, ContextQueries, Device, Error, PlatformId, QueryError, Result};

/// Devices of one platform that share memory objects and programs. It has the accessors of [`ContextQueries`].
#[derive(Clone)]
pub struct Context {
    handle: Handle,
    /// What [`new`](Self::new) was given, and otherwise empty. PoCL lists a sub-device's root in its place.
    made_for: Vec<Device>,
}

counted!(Context, cl_context, clRetainContext, clReleaseContext, made_for);
answers!(ContextInfo for Context, clGetContextInfo, |context| context.as_ptr());

impl Context {
    /// A context for some devices of one platform, as in `Context::new([&device])`.
    pub fn new<'a>(devices: impl IntoIterator<Item = &'a Device>) -> Result<Self> {
        let devices: Vec<Device> = devices.into_iter().cloned().collect();
        let platform = devices
            .first()
            .ok_or_else(|| Error::invalid("a context needs a device"))?
            .platform()?;
        devices.iter().try_for_each(|device| device.attach(platform))?;
        let raw_devices: Vec<_> = devices.iter().map(Device::as_ptr).collect();
        let (count, list) = list_argument(&raw_devices)?;
        let properties = [ContextProperty::Platform.raw(), platform.as_ptr() as isize, 0];
        // SAFETY: the devices are live and of this platform, and the properties end in zero.
        let raw = unsafe {
            create!(clCreateContext(properties.as_ptr(), count, list, None, ptr::null_mut()))
        }?;
        // SAFETY: a new object comes with one reference.
        Ok(Self { made_for: devices, ..unsafe { Self::adopt(raw) }? })
    }

    /// The context's devices.
    #[inline]
    pub fn devices(&self) -> Result<Vec<Device>> {
        if !self.made_for.is_empty() {
            return Ok(self.made_for.clone());
        }
        // SAFETY: a context keeps its devices alive.
        unsafe { Device::retain_all(ContextQueries::devices(self)?) }
    }

    /// The platform of the context's devices.
    #[inline]
    pub fn platform(&self) -> Result<PlatformId> {
        self.devices()?
            .first()
            .ok_or(Error::NullHandle { kind: "context's first device" })?
            .platform()
    }

    /// Fails unless some device has an optional feature. A driver without it may have left its
    /// functions out, and the loader would call them all the same.
    #[inline]
    pub(crate) fn require(
        &self,
        feature: &'static str,
        has_it: fn(&Device) -> Result<bool, QueryError>,
    ) -> Result<()> {
        for device in self.devices()? {
            match has_it(&device) {
                Ok(true) => return Ok(()),
                Err(error) if !error.is_unsupported() => return Err(error.into()),
                _ => {}
            }
        }
        Err(Error::MissingFeature { feature })
    }
}
