//! Events.

use std::ops::Deref;

use crate::handle::Handle;
use crate::{CommandExecutionStatus, Context, EventQueries, Queue, Result};

/// The progress of one command. It has the accessors of [`EventQueries`] and of
/// [`ProfilingQueries`](crate::ProfilingQueries).
#[derive(Clone)]
pub struct Event {
    handle: Handle,
}

counted!(Event, cl_event, clRetainEvent, clReleaseEvent);
answers!(EventInfo for Event, clGetEventInfo, |event| event.as_ptr());
answers!(ProfilingInfo for Event, clGetEventProfilingInfo, |event| event.as_ptr());
in_context!(Event, EventQueries);

impl Event {
    /// Waits until the command is complete.
    #[inline]
    pub fn wait(&self) -> Result<()> {
        // SAFETY: the list holds one live event.
        unsafe { call!(clWaitForEvents(1, &self.as_ptr())) }
    }

    /// The queue that holds the command; `None` for a user event.
    #[inline]
    pub fn command_queue(&self) -> Result<Option<Queue>> {
        // SAFETY: an event keeps its queue alive.
        EventQueries::command_queue(self)?.map(|raw| unsafe { Queue::retain(raw) }).transpose()
    }
}

/// An event that the host completes, to hold commands back. It dereferences to [`Event`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct UserEvent(Event);

impl UserEvent {
    /// An event that is not complete yet.
    #[inline]
    pub fn new(context: &Context) -> Result<Self> {
        // SAFETY: the context is live.
        let raw = unsafe { create!(clCreateUserEvent(context.as_ptr())) }?;
        // SAFETY: a new object comes with one reference.
        unsafe { Event::adopt(raw) }.map(Self)
    }

    /// Completes the event, which lets the commands that wait for it run. It can be done once.
    #[inline]
    pub fn set_complete(&self) -> Result<()> {
        // SAFETY: the event is live.
        unsafe {
            call!(clSetUserEventStatus(self.as_ptr(), CommandExecutionStatus::Complete.raw()))
        }
    }
}

impl Deref for UserEvent {
    type Target = Event;

    #[inline]
    fn deref(&self) -> &Event {
        &self.0
    }
}
