//! Releases the sub-buffers of one buffer in an order that NVIDIA's driver survives: of two that overlap, the
//! newer one first.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use cl_query::cl_mem;

use super::driver::Driver;
use crate::ffi::call::{CallError, call};
use crate::ffi::lock::Lock;
use crate::ffi::owned::{Owned, RawHandle};
use crate::sync::intervals::Intervals;
use crate::sync::primitives::lock;

#[derive(Clone, Default)]
pub(crate) struct SubBuffers(Arc<Mutex<State>>);

/// Sub-buffers are numbered in the order of their creation.
#[derive(Default)]
struct State {
    last_number: usize,
    /// Those that still have an owner.
    owned: BTreeSet<usize>,
    /// Those of them that no newer one has overlapped.
    releasable: Intervals<(usize, Range<usize>)>,
    /// The others, once their owner has gone. They are released when no sub-buffer has one.
    kept: BTreeMap<usize, RawHandle>,
}

impl SubBuffers {
    /// # Safety
    ///
    /// `create` returns null, or a new sub-buffer of these bytes with its one reference. `parents` keep its buffer.
    pub(crate) unsafe fn own(
        &self,
        driver: &Driver,
        bytes: Range<usize>,
        parents: Vec<Arc<Owned>>,
        create: impl FnOnce() -> Result<cl_mem, CallError>,
    ) -> Result<Owned, CallError> {
        let mut state = lock(&self.0);
        let raw = RawHandle::non_null(create()?, "cl_mem")?;
        let overlapped = state.releasable.overlapping(&bytes).filter(|(_, other)| *other != bytes);
        for (number, other) in Vec::from_iter(overlapped.cloned()) {
            state.releasable.remove(&other, number);
        }
        state.last_number += 1;
        let number = state.last_number;
        state.owned.insert(number);
        state.releasable.insert(&bytes, number, (number, bytes.clone()));
        let siblings = self.clone();
        // SAFETY: `Owned` calls this once, for the one reference, and while the parents are alive.
        Ok(driver.owned(raw, move |raw| unsafe { siblings.release(raw, number, bytes) }, parents))
    }

    /// # Safety
    ///
    /// The caller gives up the reference to this sub-buffer, whose buffer is alive. It holds the driver's lock.
    unsafe fn release(
        &self,
        raw: cl_mem,
        number: usize,
        bytes: Range<usize>,
    ) -> Result<(), CallError> {
        let mut state = lock(&self.0);
        let mut due = BTreeMap::new();
        let destination =
            if state.releasable.remove(&bytes, number) { &mut due } else { &mut state.kept };
        destination.insert(number, RawHandle(raw));
        state.owned.remove(&number);
        if state.owned.is_empty() {
            due.append(&mut state.kept);
        }
        // SAFETY: each of these has a reference that was given up, and is released only here.
        let release = |raw: RawHandle| unsafe { call!(Lock::NONE; clReleaseMemObject(raw.0)) };
        due.into_values().rev().map(release).fold(Ok(()), Result::and)
    }
}
