//! What a command returns: an event, or less.

use std::sync::Arc;

use cl_query::cl_event;

use crate::error::kinds::Result;
use crate::ffi::call::CallError;
use crate::object::driver::{Driver, NewEvent, Ticket};
use crate::object::event::Event;
use crate::object::queue::Commands;
use crate::sync::sequence::Position;
use crate::sync::submit::{MaybeEvent, Submitted};

/// What the driver is asked to return for a command.
pub(crate) trait Returned: MaybeEvent<Driver> {
    const IS_EVENT: bool;

    /// # Safety
    ///
    /// `raw` is null, or an event whose reference the caller gives up.
    unsafe fn new(raw: cl_event) -> Result<Self, CallError>;
}

impl MaybeEvent<Driver> for NewEvent {
    fn into_event(self) -> Result<Self, Self> {
        Ok(self)
    }
}

impl Returned for NewEvent {
    const IS_EVENT: bool = true;

    #[inline(always)]
    unsafe fn new(raw: cl_event) -> Result<Self, CallError> {
        // SAFETY: `raw` is null, or has a reference to give up.
        unsafe { Self::new(raw) }
    }
}

impl Returned for () {
    const IS_EVENT: bool = false;

    #[inline(always)]
    unsafe fn new(_: cl_event) -> Result<Self, CallError> {
        Ok(())
    }
}

/// What a command gives its caller.
pub(crate) trait Outcome: Sized {
    /// For a command without a record. One with a record always has an event.
    type Returned: Returned;

    fn new(commands: &Commands<'_>, submitted: Submitted<Driver, Self::Returned>) -> Self;

    /// For a command that has an event in any case.
    #[inline(always)]
    fn from_event(commands: &Commands<'_>, event: &Event) -> Self {
        Self::new(commands, Submitted::Recorded(Arc::clone(event.record())))
    }
}

impl Outcome for Event {
    type Returned = NewEvent;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn new(commands: &Commands<'_>, submitted: Submitted<Driver>) -> Self {
        match submitted {
            Submitted::Unrecorded(event, covers) => {
                Self::unrecorded(event, covers, &commands.handle)
            }
            Submitted::Complete(event) => {
                Self::unrecorded(event, Position::default(), &commands.handle)
            }
            Submitted::Recorded(record) => Self::recorded(record, &commands.handle),
        }
    }
}

impl Outcome for () {
    type Returned = ();

    #[inline(always)]
    fn new(_: &Commands<'_>, _: Submitted<Driver, ()>) {}
}

impl<E: Returned> Outcome for Submitted<Driver, E> {
    type Returned = E;

    #[inline(always)]
    fn new(_: &Commands<'_>, submitted: Self) -> Self {
        submitted
    }
}

/// A command of our own, which needs no event.
pub(crate) struct Ticketed {
    pub ticket: Ticket,
    pub is_held_back: bool,
}

impl Outcome for Ticketed {
    type Returned = ();

    fn new(commands: &Commands<'_>, submitted: Submitted<Driver, ()>) -> Self {
        let sequence = &commands.handle.sequence;
        match submitted {
            Submitted::Recorded(record) => {
                Self { ticket: record.ticket(), is_held_back: record.is_held_back() }
            }
            Submitted::Unrecorded((), position) if position != Position::default() => Self {
                ticket: Ticket::Through(Arc::downgrade(sequence), position),
                is_held_back: false,
            },
            // Another thread was enqueuing too. In this order, the ticket covers no command that is held back unseen.
            _ => Self { ticket: sequence.ticket(), is_held_back: sequence.is_recording() },
        }
    }
}
