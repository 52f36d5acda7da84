//! Platforms, and the search for their devices.

use std::ptr;
use std::sync::{Mutex, MutexGuard, PoisonError};

use cl_query::{
    Call, DeviceType, InfoSource, OpenclVersion, PlatformInfo, PlatformQueries, Status,
    cl_device_id, cl_int, cl_platform_id,
};

use crate::error::kinds::{Error, Result};
use crate::ffi::call::{CallError, list, name_if_missing};
use crate::ffi::device::Device;
use crate::ffi::first_query::FirstQuery;
use crate::ffi::lock::Lock;
use crate::ffi::owned::RawHandle;
use crate::ffi::tables::Tables;
use crate::quirks::Quirks;

/// Lists every installed platform, in the loader's order. If there is a loader but no driver, the list is empty.
///
#[doc = spec!(clGetPlatformIDs)]
///
/// # Errors
///
/// It fails with [`Error::NoLibrary`] if OpenCL is not installed.
///
/// # Examples
///
/// ```
/// use cl_runtime::prelude::*;
///
/// for platform in cl_runtime::platforms()? {
///     assert!(!platform.name()?.is_empty());
/// }
/// # Ok::<(), cl_runtime::Error>(())
/// ```
#[doc(alias = "clGetPlatformIDs")]
pub fn platforms() -> Result<Vec<PlatformId>> {
    let _one_at_a_time = lock_enumeration();
    // SAFETY: `list!` passes a list of the stated capacity.
    let found = unsafe { list!(Lock::NONE; clGetPlatformIDs(), ptr::null_mut()) };
    Ok(none_is_empty(found, Status::PlatformNotFoundKhr)?.into_iter().map(PlatformId).collect())
}

fn none_is_empty(
    found: Result<Vec<cl_device_id>, CallError>,
    not_found: Status,
) -> Result<Vec<cl_device_id>> {
    match found.map_err(Error::from) {
        Err(error) if error.status() == Some(not_found) => Ok(Vec::new()),
        found => Ok(found?.into_iter().filter(|handle| !handle.is_null()).collect()),
    }
}

/// Some drivers show no device to a thread that lists them while another one starts the driver up.
fn lock_enumeration() -> MutexGuard<'static, ()> {
    static ENUMERATION: Mutex<()> = Mutex::new(());
    ENUMERATION.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn parse_version(text: String) -> Result<OpenclVersion> {
    OpenclVersion::from_driver_text(&text).ok_or(Error::InvalidVersion { text })
}

/// One driver's implementation of OpenCL.
///
/// It has the accessors of [`PlatformQueries`].
///
/// Platforms live as long as the process, so this type is `Copy`.
///
#[doc = spec!(clGetPlatformInfo)]
#[doc(alias = "clGetPlatformInfo", alias = "cl_platform_id", alias = "Platform")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct PlatformId(cl_platform_id);

// SAFETY: every call on a platform is thread-safe.
unsafe impl Send for PlatformId {}
// SAFETY: a shared reference gives no more than a copy does.
unsafe impl Sync for PlatformId {}

impl PlatformId {
    /// Wraps a raw handle.
    ///
    /// # Safety
    ///
    /// `raw` must be null, or a platform of the library that this crate loads.
    pub const unsafe fn from_raw(raw: cl_platform_id) -> Self {
        Self(raw)
    }

    /// Returns the null platform, as a placeholder. Every query on it returns an error.
    ///
    /// # Safety
    ///
    /// Code that takes the handle from [`as_ptr`](Self::as_ptr) to a driver must allow for null.
    pub const unsafe fn null() -> Self {
        Self(ptr::null_mut())
    }

    /// Returns the raw handle.
    pub const fn as_ptr(&self) -> cl_platform_id {
        self.0
    }

    /// Returns the OpenCL version that the platform implements.
    ///
    /// # Errors
    ///
    /// It fails with [`Error::Query`] if the query fails, and with [`Error::InvalidVersion`] if its text holds no
    /// version.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// assert!(device.platform()?.version()? >= OpenclVersion::from([1, 1]));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn version(&self) -> Result<OpenclVersion> {
        self.reject_null()?;
        parse_version(PlatformQueries::version(self)?)
    }

    /// Lists all of the platform's devices, including custom ones.
    ///
    #[doc = spec!(clGetDeviceIDs)]
    ///
    /// # Errors
    ///
    /// It fails as [`devices_of_type`](Self::devices_of_type) does.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// assert!(device.platform()?.devices()?.contains(&device));
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clGetDeviceIDs")]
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

    /// Lists the platform's devices that have any of these types. If there is none, the list is empty.
    ///
    #[doc = spec!(clGetDeviceIDs)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::NullHandle`] for the null platform, and with [`Error::Call`] if the driver refuses the
    /// types.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let platform = device.platform()?;
    /// let found = platform.devices_of_type(DeviceType::CPU | DeviceType::GPU)?;
    /// assert!(found.contains(&device));
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clGetDeviceIDs")]
    pub fn devices_of_type(&self, types: DeviceType) -> Result<Vec<Device>> {
        self.reject_null()?;
        let _one_at_a_time = lock_enumeration();
        // SAFETY: the platform is live, and `list!` passes a list of the stated capacity.
        let found =
            unsafe { list!(Lock::NONE; clGetDeviceIDs(self.0, types.raw()), ptr::null_mut()) };
        // SAFETY: a platform lists root devices, which live as long as the process.
        let root = |raw| Ok(unsafe { Device::root(raw) }?);
        none_is_empty(found, Status::DeviceNotFound)?.into_iter().map(root).collect()
    }

    pub(crate) fn quirks(&self) -> Result<Quirks> {
        Ok(Quirks::for_platform(&self.name()?, &PlatformQueries::version(self).unwrap_or_default()))
    }

    pub(crate) fn tables(&self) -> Result<&'static Tables> {
        let platform = RawHandle::non_null(self.0, "cl_platform_id")?;
        // SAFETY: a `PlatformId` that is not null is a platform of the loaded library.
        Ok(unsafe { Tables::for_platform(platform) })
    }

    /// Loaders take null for "the default platform", which would hide the mistake.
    fn reject_null(&self) -> Result<()> {
        if self.0.is_null() { Err(Error::NullHandle { kind: "cl_platform_id" }) } else { Ok(()) }
    }
}

// SAFETY: the call goes to `clGetPlatformInfo`.
unsafe impl InfoSource<PlatformInfo> for PlatformId {
    fn get_info(&self, call: &mut Call<'_>) -> cl_int {
        static EXTENSIONS: FirstQuery = FirstQuery::new();
        if self.0.is_null() {
            return Status::InvalidPlatform.raw();
        }
        let is_for_extensions = call.key() == PlatformInfo::Extensions.raw();
        // SAFETY: the platform is live, and a `Call` has a buffer of the size that it states.
        let query = || unsafe {
            cl_api::clGetPlatformInfo(
                self.0,
                call.key(),
                call.size(),
                call.value(),
                call.size_ret(),
            )
        };
        if is_for_extensions { EXTENSIONS.run(self.0, query) } else { query() }
    }

    fn missing_function(&self) -> Option<&'static str> {
        name_if_missing(cl_api::Function::clGetPlatformInfo)
    }
}

/// Something that stands for a platform.
///
/// # Safety
///
/// [`as_ptr`](Self::as_ptr) returns null or a live platform.
pub unsafe trait ClPlatformIdPtr {
    /// Returns the raw handle.
    fn as_ptr(&self) -> cl_platform_id;
}

// SAFETY: that is what a `PlatformId` holds.
unsafe impl ClPlatformIdPtr for PlatformId {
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
