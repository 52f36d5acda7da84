//! Releases the sub-buffers of one buffer in an order that NVIDIA's driver survives: of two that overlap, the
//! newer one first.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use cl_query::{MemFlags, cl_mem};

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
    /// How many still have an owner.
    owned: usize,
    /// Those of them that no newer one has overlapped.
    releasable: Intervals<(usize, Range<usize>)>,
    /// The others, once their owner has gone. They are used again, or released when no sub-buffer has an owner.
    kept: HashMap<Part, Vec<(usize, RawHandle)>>,
}

/// The bytes and the flags of a sub-buffer.
type Part = (Range<usize>, MemFlags);

impl SubBuffers {
    /// # Safety
    ///
    /// `create` returns null, or a new sub-buffer of this part with its one reference. `parents` keep its buffer.
    pub(crate) unsafe fn own(
        &self,
        driver: &Driver,
        part: Part,
        parents: Vec<Arc<Owned>>,
        create: impl FnOnce() -> Result<cl_mem, CallError>,
    ) -> Result<Owned, CallError> {
        let mut state = lock(&self.0);
        let (number, raw) = match state.kept.get_mut(&part).and_then(Vec::pop) {
            Some(kept) => kept,
            None => {
                let raw = RawHandle::non_null(create()?, "cl_mem")?;
                (state.add(&part.0), raw)
            }
        };
        state.owned += 1;
        let siblings = self.clone();
        // SAFETY: `Owned` calls this once, for the one reference, and while the parents are alive.
        Ok(driver.owned(raw, move |raw| unsafe { siblings.release(raw, number, part) }, parents))
    }

    /// # Safety
    ///
    /// The caller gives up the reference to this sub-buffer, whose buffer is alive. It holds the driver's lock.
    unsafe fn release(&self, raw: cl_mem, number: usize, part: Part) -> Result<(), CallError> {
        let mut state = lock(&self.0);
        let mut due = Vec::new();
        let is_due = state.releasable.remove(&part.0, number);
        let destination = if is_due { &mut due } else { state.kept.entry(part).or_default() };
        destination.push((number, RawHandle(raw)));
        state.owned -= 1;
        if state.owned == 0 {
            due.extend(std::mem::take(&mut state.kept).into_values().flatten());
            due.sort_unstable_by_key(|(number, _)| *number);
        }
        // SAFETY: each of these has a reference that was given up, and is released only here.
        let release = |raw: RawHandle| unsafe { call!(Lock::NONE; clReleaseMemObject(raw.0)) };
        due.into_iter().rev().map(|(_, raw)| release(raw)).fold(Ok(()), Result::and)
    }
}

impl State {
    /// Returns the new sub-buffer's number.
    fn add(&mut self, bytes: &Range<usize>) -> usize {
        let overlapped = self.releasable.overlapping(bytes).filter(|(_, other)| other != bytes);
        for (number, other) in Vec::from_iter(overlapped.cloned()) {
            self.releasable.remove(&other, number);
        }
        self.last_number += 1;
        self.releasable.insert(bytes, self.last_number, (self.last_number, bytes.clone()));
        self.last_number
    }
}
