//! A device's handle. Errors name devices, so it comes before them; its methods are in `object/device.rs`.

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use cl_api::Function;
use cl_query::{Call, DeviceInfo, InfoSource, cl_device_id, cl_int};

use super::call::{CallError, Supported, call, name_if_missing, raw_call};
use super::first_query::FirstQuery;
use super::lock::Lock;
use super::owned::{Owned, RawHandle};

/// A device or a sub-device.
///
/// It has the accessors of [`DeviceQueries`](cl_query::DeviceQueries).
///
/// Only sub-devices have a reference count, so only they are retained and released.
///
#[doc = spec!(clGetDeviceInfo, clRetainDevice, clReleaseDevice)]
///
/// # Examples
///
/// ```
/// use cl_runtime::prelude::*;
///
/// for device in cl_runtime::devices()? {
///     println!("{}: OpenCL {}", device.name()?, device.version()?);
///     assert!(device.max_compute_units()? >= 1);
/// }
/// # Ok::<(), cl_runtime::Error>(())
/// ```
#[doc(alias = "clGetDeviceInfo", alias = "clRetainDevice", alias = "clReleaseDevice")]
#[doc(alias = "cl_device_id")]
#[derive(Clone)]
pub struct Device {
    raw: RawHandle,
    sub_device: Option<Arc<SubDevice>>,
}

struct SubDevice {
    owned: Arc<Owned>,
    parent: Device,
    /// Whether its reference is kept in any case.
    is_lasting: bool,
}

// Nothing in a device ever changes.
impl UnwindSafe for Device {}
impl RefUnwindSafe for Device {}

impl Device {
    /// # Safety
    ///
    /// `raw` is null, or a device that outlives the result.
    pub(crate) unsafe fn root(raw: cl_device_id) -> Result<Self, CallError> {
        Ok(Self { raw: RawHandle::non_null(raw, "cl_device_id")?, sub_device: None })
    }

    /// # Safety
    ///
    /// `raw` is null, or a live sub-device whose reference the caller gives up. Its platform has `clReleaseDevice`.
    pub(crate) unsafe fn sub_device(raw: cl_device_id, parent: Self) -> Result<Self, CallError> {
        let raw = RawHandle::non_null(raw, "cl_device_id")?;
        // SAFETY: `Owned` calls this once, for the reference that the caller has given up.
        let release =
            |raw| unsafe { call!(Lock::NONE; Supported::BY_THE_OBJECT => clReleaseDevice(raw)) };
        let owned = Owned::new(raw, release, Lock::NONE, None, Vec::from_iter(parent.owned()));
        Ok(Self::with_owner(owned, parent, false))
    }

    /// A sub-device whose handle goes to `retire` once nothing uses it.
    ///
    /// # Safety
    ///
    /// `raw` is null, or a live sub-device with a reference that is never released.
    pub(crate) unsafe fn lasting_sub_device(
        raw: cl_device_id,
        parent: Self,
        retire: impl FnOnce(cl_device_id) + Send + Sync + 'static,
    ) -> Result<Self, CallError> {
        let raw = RawHandle::non_null(raw, "cl_device_id")?;
        let release = |raw| {
            retire(raw);
            Ok(())
        };
        let owned = Owned::new(raw, release, Lock::NONE, None, Vec::from_iter(parent.owned()));
        Ok(Self::with_owner(owned, parent, true))
    }

    fn with_owner(owned: Owned, parent: Self, is_lasting: bool) -> Self {
        let raw = RawHandle(owned.raw());
        Self {
            raw,
            sub_device: Some(Arc::new(SubDevice { owned: Arc::new(owned), parent, is_lasting })),
        }
    }

    /// Makes sure that the driver is never told to release this device.
    pub(crate) fn keep_for_good(&self) {
        if self.sub_device.as_ref().is_some_and(|sub_device| !sub_device.is_lasting) {
            std::mem::forget(self.owned());
        }
    }

    /// Returns the raw handle. It is valid while `self` lives.
    #[inline]
    pub fn as_ptr(&self) -> cl_device_id {
        self.raw.0
    }

    /// The reference that keeps a sub-device alive.
    pub(crate) fn owned(&self) -> Option<Arc<Owned>> {
        self.sub_device.as_ref().map(|sub_device| Arc::clone(&sub_device.owned))
    }

    pub(crate) fn held_parent(&self) -> Option<&Self> {
        self.sub_device.as_ref().map(|sub_device| &sub_device.parent)
    }
}

// SAFETY: the call goes to `clGetDeviceInfo`.
unsafe impl InfoSource<DeviceInfo> for Device {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn get_info(&self, call: &mut Call<'_>) -> cl_int {
        static EXTENSIONS: FirstQuery = FirstQuery::new();
        let is_for_extensions = call.key() == DeviceInfo::Extensions.raw();
        // SAFETY: `self` keeps the device alive, and a `Call` has a buffer of the size that it states.
        let query = || unsafe {
            raw_call!(Lock::NONE; clGetDeviceInfo(self.as_ptr(), call.key(), call.size(), call.value(), call.size_ret()))
        };
        if is_for_extensions { EXTENSIONS.run(self.as_ptr(), query) } else { query() }
    }

    fn missing_function(&self) -> Option<&'static str> {
        name_if_missing(Function::clGetDeviceInfo)
    }
}
