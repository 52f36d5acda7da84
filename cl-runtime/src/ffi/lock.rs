//! The lock of a driver that is not thread-safe.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Every call takes one of these. It is held for a single call, and is empty for a thread-safe driver.
#[derive(Clone, Copy)]
pub(crate) struct Lock(Option<&'static Mutex<()>>);

impl Lock {
    /// For thread-safe drivers, and for queries of what never changes, such as a device's limits.
    pub(crate) const NONE: Self = Self(None);

    pub(super) fn new(mutex: &'static Mutex<()>) -> Self {
        Self(Some(mutex))
    }

    #[inline(always)]
    pub(crate) fn is_needed(self) -> bool {
        self.0.is_some()
    }

    #[inline(always)]
    pub(crate) fn acquire(self) -> Option<MutexGuard<'static, ()>> {
        self.0.map(acquire)
    }
}

#[cold]
fn acquire(mutex: &'static Mutex<()>) -> MutexGuard<'static, ()> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
