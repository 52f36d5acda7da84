//! Locks, threads and the clock. `tests/loom` compiles this module with `cfg(test)`, and so gets loom's.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::PoisonError;
use std::time::{Duration, Instant};
#[cfg(not(test))]
pub(crate) use std::{
    sync::{Condvar, Mutex, MutexGuard, RwLock, atomic},
    thread,
};

#[cfg(test)]
pub(crate) use loom::{
    sync::{Condvar, Mutex, MutexGuard, RwLock, atomic},
    thread,
};

/// No code that can panic runs under our locks, so a poisoned one still guards a consistent state.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn wait<'a, T>(signal: &Condvar, guard: MutexGuard<'a, T>) -> MutexGuard<'a, T> {
    signal.wait(guard).unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn wait_at_most<'a, T>(
    signal: &Condvar,
    guard: MutexGuard<'a, T>,
    limit: Duration,
) -> MutexGuard<'a, T> {
    signal.wait_timeout(guard, limit).unwrap_or_else(PoisonError::into_inner).0
}

#[cfg(not(test))]
pub(super) fn now() -> Instant {
    Instant::now()
}

/// Under loom time stands still, so that no poll can make up for a lost wake-up.
#[cfg(test)]
pub(super) fn now() -> Instant {
    static START: std::sync::LazyLock<Instant> = std::sync::LazyLock::new(Instant::now);
    *START
}

/// Runs code of the user's on a thread of ours. The panic hook reports a panic, and no caller could catch it.
pub(super) fn contain_panic(job: impl FnOnce()) {
    catch_unwind(AssertUnwindSafe(job)).unwrap_or_else(std::mem::forget);
}
