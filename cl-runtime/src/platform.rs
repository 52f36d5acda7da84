//! Platforms, and the search for their devices.

use std::ptr;

use crate::versions::parse_version;
use crate::workarounds::lock_enumeration;
use crate::{
    Call, Device, DeviceType, Error, InfoSource, OpenclVersion, PlatformInfo, PlatformQueries,
    Result, Status, cl_device_id, cl_int, cl_platform_id,
};

/// Every installed platform, in the loader's order. With a loader but no driver, the list is empty.
///
/// # Errors
///
/// [`Error::NoLibrary`] if OpenCL is not installed.
#[inline]
pub fn platforms() -> Result<Vec<PlatformId>> {
    let _one_at_a_time = lock_enumeration();
    // SAFETY: `list!` passes a list of the stated capacity.
    let found = unsafe { list!(clGetPlatformIDs(), ptr::null_mut()) };
    Ok(none_is_empty(found, Status::PlatformNotFoundKhr)?.into_iter().map(PlatformId).collect())
}

#[inline]
fn none_is_empty(found: Result<Vec<cl_device_id>>, not_found: Status) -> Result<Vec<cl_device_id>> {
    match found {
        Err(error) if error.status() == Some(not_found) => Ok(Vec::new()),
        found => Ok(found?.into_iter().filter(|handle| !handle.is_null()).collect()),
    }
}

/// One driver's implementation of OpenCL. Platforms live as long as the process, so this is `Copy`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct PlatformId(cl_platform_id);

// SAFETY: every call on a platform is thread-safe.
unsafe impl Send for PlatformId {}
// SAFETY: as for `Send`.
unsafe impl Sync for PlatformId {}

impl PlatformId {
    /// Wraps a raw handle.
    ///
    /// # Safety
    ///
    /// `raw` is null, or a platform of the library that this crate loads.
    #[inline]
    pub const unsafe fn from_raw(raw: cl_platform_id) -> Self {
        Self(raw)
    }

    /// The null platform, as a placeholder. Every method on it returns an error.
    ///
    /// # Safety
    ///
    /// Code that takes the handle from [`as_ptr`](Self::as_ptr) to a driver must allow for null.
    #[inline]
    pub const unsafe fn null() -> Self {
        Self(ptr::null_mut())
    }

    /// The raw handle.
    #[inline]
    pub const fn as_ptr(&self) -> cl_platform_id {
        self.0
    }

    /// The OpenCL version that the platform implements.
    ///
    /// # Errors
    ///
    /// The query fails, or with [`Error::InvalidVersion`] its text holds no version.
    #[inline]
    pub fn version(&self) -> Result<OpenclVersion> {
        self.reject_null()?;
        parse_version(PlatformQueries::version(self)?)
    }

    /// All of the platform's devices.
    #[inline]
    pub fn devices(&self) -> Result<Vec<Device>> {
        let mut devices = self.devices_of_type(DeviceType::ALL)?;
        // Older specifications leave custom devices out of "all", and OpenCL 1.1 rejects the type.
        for custom in self.devices_of_type(DeviceType::CUSTOM).unwrap_or_default() {
            if !devices.contains(&custom) {
                devices.push(custom);
            }
        }
        Ok(devices)
    }

    /// The platform's devices of any of these types.
    #[inline]
    pub fn devices_of_type(&self, types: DeviceType) -> Result<Vec<Device>> {
        self.reject_null()?;
        let _one_at_a_time = lock_enumeration();
        // SAFETY: the platform is live, and `list!` passes a list of the stated capacity.
        let found = unsafe { list!(clGetDeviceIDs(self.0, types.raw()), ptr::null_mut()) };
        // SAFETY: a platform lists root devices.
        none_is_empty(found, Status::DeviceNotFound)?
            .into_iter()
            .map(|raw| unsafe { Device::root(raw) })
            .collect()
    }

    /// Loaders take null for "the default platform", which would hide the mistake.
    #[inline]
    fn reject_null(&self) -> Result<()> {
        if self.0.is_null() { Err(Error::NullHandle { kind: "cl_platform_id" }) } else { Ok(()) }
    }
}

// SAFETY: the call goes to `clGetPlatformInfo`.
unsafe impl InfoSource<PlatformInfo> for PlatformId {
    #[inline]
    fn get_info(&self, call: &mut Call<'_>) -> cl_int {
        if self.0.is_null() {
            return Status::InvalidPlatform.raw();
        }
        // SAFETY: the platform is live, and a `Call` is valid.
        unsafe {
            cl_api::clGetPlatformInfo(
                self.0,
                call.key(),
                call.size(),
                call.value(),
                call.size_ret(),
            )
        }
    }

    #[inline]
    fn missing_function(&self) -> Option<&'static str> {
        crate::call::name_if_missing(cl_api::Function::clGetPlatformInfo)
    }
}

/// Something that stands for a platform.
///
/// # Safety
///
/// [`as_ptr`](Self::as_ptr) returns null or a live platform.
pub unsafe trait ClPlatformIdPtr {
    /// The raw handle.
    fn as_ptr(&self) -> cl_platform_id;
}

// SAFETY: that is what a `PlatformId` holds.
unsafe impl ClPlatformIdPtr for PlatformId {
    #[inline]
    fn as_ptr(&self) -> cl_platform_id {
        self.0
    }
}

// SAFETY: the handle comes from a type that makes the same promise.
unsafe impl<T: ClPlatformIdPtr + ?Sized> ClPlatformIdPtr for &T {
    fn as_ptr(&self) -> cl_platform_id {
        T::as_ptr(self)
    }
}
