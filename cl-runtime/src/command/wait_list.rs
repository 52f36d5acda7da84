//! The events that a command waits for.

use std::marker::PhantomData;
use std::ptr;

use crate::call::list_argument;
use crate::reference::RawHandle;
use crate::{Error, Event, Result, Status, cl_event, cl_uint};

/// A longer list goes on the heap.
const SHORT: usize = 16;

/// Why no command can wait for one of the events.
#[derive(Clone, Copy)]
pub(super) enum Refusal {
    Foreign,
    Failed(Status),
}

#[derive(Clone)]
pub(super) struct WaitList<'a> {
    len: usize,
    short: [RawHandle; SHORT],
    long: Vec<RawHandle>,
    pub refusal: Option<Refusal>,
    events: PhantomData<&'a Event>,
}

impl<'a> WaitList<'a> {
    #[inline]
    pub(super) fn new() -> Self {
        let short = [RawHandle(ptr::null_mut()); SHORT];
        Self { len: 0, short, long: Vec::new(), refusal: None, events: PhantomData }
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline]
    pub(super) fn push(&mut self, event: &'a Event) {
        let raw = RawHandle(event.as_ptr());
        if self.len == SHORT {
            self.long.reserve(4 * SHORT);
            self.long.extend(self.short);
        }
        match self.short.get_mut(self.len) {
            Some(slot) => *slot = raw,
            None => self.long.push(raw),
        }
        self.len += 1;
    }

    #[inline]
    pub(super) fn argument(&self) -> Result<(cl_uint, *const cl_event)> {
        if self.is_empty() {
            return Ok((0, ptr::null()));
        }
        self.filled_argument()
    }

    #[cold]
    #[inline]
    fn filled_argument(&self) -> Result<(cl_uint, *const cl_event)> {
        match self.refusal {
            Some(Refusal::Foreign) => return Err(super::foreign("event")),
            Some(Refusal::Failed(status)) => return Err(Error::Terminated { status }),
            None => {}
        }
        let (count, list) = list_argument(self.short.get(..self.len).unwrap_or(&self.long))?;
        Ok((count, list.cast()))
    }
}
