//! The events that a command waits for.

use std::ptr;
use std::sync::Arc;

use cl_query::{cl_event, cl_uint};

use super::driver::Record;
use super::event::Event;
use super::handle::Handle;
use super::queue_state::QueueState;
use crate::error::kinds::{Error, Result};
use crate::ffi::call::{CallError, list_argument};
use crate::ffi::owned::RawHandle;

/// A longer list goes on the heap.
const SHORT: usize = 16;

#[derive(Clone)]
pub(crate) struct WaitList<'a> {
    len: usize,
    /// Whether an event belongs to another queue, or to none.
    pub has_outside_event: bool,
    short: [Option<&'a Event>; SHORT],
    /// The events after the first `SHORT`.
    long: Vec<&'a Event>,
}

/// A wait list as the driver takes it.
pub(crate) struct Handles {
    len: usize,
    short: [RawHandle; SHORT],
    /// All handles, or none if `short` has them all.
    long: Vec<RawHandle>,
}

impl<'a> WaitList<'a> {
    pub(crate) fn new() -> Self {
        Self { len: 0, has_outside_event: false, short: [None; SHORT], long: Vec::new() }
    }

    #[inline(always)]
    pub(crate) fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub(crate) fn push(&mut self, event: &'a Event, queue: &Handle<QueueState>) {
        self.has_outside_event |= !event.belongs_to(queue);
        match self.short.get_mut(self.len) {
            Some(place) => *place = Some(event),
            None => self.long.push(event),
        }
        self.len += 1;
    }

    pub(crate) fn events(&self) -> impl Iterator<Item = &'a Event> {
        self.short.iter().flatten().chain(&self.long).copied()
    }

    /// A driver takes any handle for one of its own, so it must never be given another driver's.
    pub(crate) fn check_context(&self, queue: &Handle<QueueState>) -> Result<()> {
        let is_own = |event: &Event| event.held_context().handle.shares_context_with(queue);
        let reason = "an event of the wait list belongs to another context than the queue";
        if self.events().all(is_own) { Ok(()) } else { Err(Error::ForeignObject { reason }) }
    }

    pub(crate) fn handles(&self) -> Handles {
        let raw = |event: &Event| RawHandle(event.as_ptr());
        let short = self.short.map(|event| event.map_or(RawHandle(ptr::null_mut()), raw));
        let mut long = Vec::new();
        if self.len > SHORT {
            long.reserve_exact(self.len);
            long.extend(self.events().map(raw));
        }
        Handles { len: self.len, short, long }
    }
}

impl Handles {
    pub(crate) fn from_records(records: &[Arc<Record>]) -> Self {
        let raw = records.iter().map(|record| RawHandle(record.event.raw()));
        let mut short = [RawHandle(ptr::null_mut()); SHORT];
        short.iter_mut().zip(raw.clone()).for_each(|(place, raw)| *place = raw);
        let long = if records.len() > SHORT { raw.collect() } else { Vec::new() };
        Self { len: records.len(), short, long }
    }

    pub(crate) fn argument(&self) -> Result<(cl_uint, *const cl_event), CallError> {
        let (count, list) =
            list_argument(if self.long.is_empty() { &self.short[..self.len] } else { &self.long })?;
        Ok((count, list.cast()))
    }
}
