//! Events.

use std::sync::Arc;

use crate::handle::{Handle, known};
use crate::reference::Reference;
use crate::{Context, EventQueries, Queue, Result, cl_event, queue};

/// The progress of one command. It has the accessors of [`EventQueries`] and of
/// [`ProfilingQueries`](crate::ProfilingQueries).
#[derive(Clone)]
pub struct Event {
    // No `Handle`, which would cost each command an allocation. The reference is dropped first.
    handle: Reference<Parents>,
    parents: Parents,
}

enum Parents {
    Enqueued(Handle<queue::Facts>),
    Other(Arc<(Result<Option<Queue>>, Result<Context>)>),
}

impl Clone for Parents {
    #[inline]
    fn clone(&self) -> Self {
        match self {
            Self::Enqueued(queue) => Self::Enqueued(queue.share()),
            Self::Other(parents) => Self::Other(Arc::clone(parents)),
        }
    }
}

counted!(Parents, cl_event, [clRetainEvent, clReleaseEvent]);
adoptable!(Event, cl_event, Parents, |raw| Self::with_parents(Reference::adopt(raw)?));
answers!(EventInfo for Event, clGetEventInfo, |event| event.as_ptr());
answers!(EventInfo for Reference<Parents>, clGetEventInfo, |event| event.raw());
answers!(ProfilingInfo for Event, clGetEventProfilingInfo, |event| event.as_ptr());
in_context!(Event, |event| match &event.parents {
    Parents::Enqueued(queue) => known(&queue.facts().context),
    Parents::Other(parents) => known(&parents.1),
});

impl Event {
    /// # Safety
    ///
    /// The event's queue and context are live.
    #[inline]
    unsafe fn with_parents(handle: Reference<Parents>) -> Self {
        // SAFETY: the contract is the caller's.
        let parents = unsafe {
            (parent!(Option<Queue>, handle.command_queue()), parent!(Context, handle.context()))
        };
        Self { handle, parents: Parents::Other(Arc::new(parents)) }
    }

    /// # Safety
    ///
    /// `raw` is null, or the event that a command on `queue` has just returned.
    #[inline]
    pub(crate) unsafe fn enqueued(raw: cl_event, queue: &Handle<queue::Facts>) -> Result<Self> {
        // SAFETY: a command's event comes with one reference.
        let handle = unsafe { Reference::adopt(raw) }?;
        Ok(Self { handle, parents: Parents::Enqueued(queue.share()) })
    }

    #[inline]
    pub(crate) fn user(context: &Context) -> Result<Self> {
        // SAFETY: the context is live, and a new object comes with one reference.
        let handle = unsafe { Reference::adopt(create!(clCreateUserEvent(context.as_ptr()))?) }?;
        Ok(Self { handle, parents: Parents::Other(Arc::new((Ok(None), Ok(context.share())))) })
    }

    /// Waits until the command is complete.
    #[inline]
    pub fn wait(&self) -> Result<()> {
        // SAFETY: the list holds one live event.
        unsafe { call!(clWaitForEvents(1, &self.as_ptr())) }
    }

    /// The queue that holds the command; `None` for a user event.
    #[inline]
    pub fn command_queue(&self) -> Result<Option<Queue>> {
        match &self.parents {
            Parents::Enqueued(queue) => Ok(Some(Queue { handle: queue.clone() })),
            Parents::Other(parents) => parents.0.clone(),
        }
    }
}
