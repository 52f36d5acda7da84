//! One reference to a driver's object.

use std::ffi::c_void;
use std::sync::{Arc, Weak};

use super::call::CallError;
use super::lock::Lock;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct RawHandle(pub *mut c_void);

// SAFETY: a handle is only an address. The specification makes every call on it thread-safe but those that set a
// kernel's arguments or clone it, which are `unsafe` here; a driver that is not thread-safe is called under its lock.
unsafe impl Send for RawHandle {}
// SAFETY: sharing an address gives no more access than sending a copy of it.
unsafe impl Sync for RawHandle {}

impl RawHandle {
    #[inline(always)]
    pub(crate) fn non_null(raw: *mut c_void, c_type: &'static str) -> Result<Self, CallError> {
        if raw.is_null() { Err(CallError::NullHandle(c_type)) } else { Ok(Self(raw)) }
    }
}

/// Takes the failure of a release, which has no caller to go to.
pub(crate) trait Reporter: Send + Sync {
    fn release_failed(&self, error: CallError);
}

type Release = Box<dyn FnOnce(*mut c_void) -> Result<(), CallError> + Send + Sync>;

/// Dropping it releases the object, and then its parents: not every driver keeps those alive.
pub(crate) struct Owned {
    raw: RawHandle,
    release: Option<Release>,
    lock: Lock,
    reporter: Option<Weak<dyn Reporter>>,
    _parents: Vec<Arc<Owned>>,
}

impl Owned {
    /// `release` is called once, with the handle and under `lock`.
    pub(crate) fn new(
        raw: RawHandle,
        release: impl FnOnce(*mut c_void) -> Result<(), CallError> + Send + Sync + 'static,
        lock: Lock,
        reporter: Option<Weak<dyn Reporter>>,
        parents: Vec<Arc<Self>>,
    ) -> Self {
        Self { raw, release: Some(Box::new(release)), lock, reporter, _parents: parents }
    }

    pub(crate) fn raw(&self) -> *mut c_void {
        self.raw.0
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        let guard = self.lock.acquire();
        let outcome = self.release.take().map(|release| release(self.raw.0));
        drop(guard);
        if let Some(Err(error)) = outcome
            && let Some(reporter) = self.reporter.as_ref().and_then(Weak::upgrade)
        {
            reporter.release_failed(error);
        }
    }
}
