//! What `set_arg` has passed to a kernel, for the checks and explanations of a launch.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

/// No device takes this many bytes of arguments.
const MAX_ARGUMENTS: u32 = 1 << 16;
const UNSET: usize = usize::MAX;

/// Only one thread at a time uses a kernel, so no access needs an order.
pub(crate) struct ArgumentLog(Box<[Entry]>);

struct Entry {
    /// The size of the buffer or the local memory, 0 for any other argument, or `UNSET`.
    bytes: AtomicUsize,
    is_local: AtomicBool,
}

impl ArgumentLog {
    pub(crate) fn new(count: u32) -> Self {
        let unset = |_| Entry { bytes: AtomicUsize::new(UNSET), is_local: AtomicBool::new(false) };
        Self((0..count.min(MAX_ARGUMENTS)).map(unset).collect())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn note(&self, index: u32, bytes: usize, is_local: bool) {
        if let Some(entry) = self.0.get(index as usize) {
            entry.bytes.store(bytes.min(UNSET - 1), Relaxed);
            if is_local {
                entry.is_local.store(true, Relaxed);
            }
        }
    }

    pub(crate) fn copy_from(&self, other: &Self) {
        for (own, others) in self.0.iter().zip(&other.0) {
            own.bytes.store(others.bytes.load(Relaxed), Relaxed);
            own.is_local.store(others.is_local.load(Relaxed), Relaxed);
        }
    }

    /// The size of each argument's memory; `None` if it is not set.
    pub(crate) fn sizes(&self) -> Vec<Option<usize>> {
        let size = |entry: &Entry| Some(entry.bytes.load(Relaxed)).filter(|bytes| *bytes != UNSET);
        self.0.iter().map(size).collect()
    }

    pub(crate) fn local_bytes(&self) -> usize {
        let local = self.0.iter().filter(|entry| entry.is_local.load(Relaxed));
        local.map(|entry| entry.bytes.load(Relaxed)).fold(0, usize::saturating_add)
    }
}
