//! Clover builds each list of extensions at its first query, and corrupts its heap if two threads make that one.
//!
//! This is no flag in `quirks`, since a platform or a device is only a handle, and does not know its driver.
//! Test: `threads_make_the_first_query_for_extensions`.

use std::ffi::c_void;
use std::sync::Mutex;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Release};

use cl_api::{CL_SUCCESS, cl_int};

use super::lock::Lock;

/// Lets one thread at a time make a query, until the object has answered it.
pub(crate) struct FirstQuery {
    mutex: Mutex<()>,
    /// Only the last such object is remembered. Any other takes the lock again.
    answered: AtomicPtr<c_void>,
}

impl FirstQuery {
    pub(crate) const fn new() -> Self {
        Self { mutex: Mutex::new(()), answered: AtomicPtr::new(std::ptr::null_mut()) }
    }

    #[inline]
    pub(crate) fn run(
        &'static self,
        object: *mut c_void,
        query: impl FnOnce() -> cl_int,
    ) -> cl_int {
        let is_first = self.answered.load(Acquire) != object;
        let _guard = if is_first { Lock::new(&self.mutex) } else { Lock::NONE }.acquire();
        let status = query();
        if is_first && status == CL_SUCCESS {
            self.answered.store(object, Release);
        }
        status
    }
}
