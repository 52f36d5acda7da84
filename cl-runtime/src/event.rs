//! Events.

use std::mem::ManuallyDrop;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{self, Poll};

use crate::handle::{Handle, known};
use crate::reference::Reference;
use crate::{
    CommandExecutionStatus, Context, Error, EventQueries, Queue, Result, Status, callbacks,
    cl_command_queue, cl_event, queue, workarounds,
};

/// The progress of one command. It has the accessors of [`EventQueries`] and of
/// [`ProfilingQueries`](crate::ProfilingQueries).
///
/// An event, and a reference to one, is a [`Future`] that works with any executor. Polling it flushes its
/// queue. It yields [`Error::Terminated`] if the command fails.
///
/// ```
/// # use cl_runtime::*;
/// # let device = Selector::new().first()?;
/// # let context = Context::new([&device])?;
/// # let queue = Queue::new(&context, &device, Default::default())?;
/// # let buffer = Buffer::zeroed(&context, MemFlags::READ_WRITE, 4)?;
/// let filled = queue.fill(&buffer, .., 7)?;
/// filled.wait()?;
/// assert_eq!(filled.command_execution_status()?, CommandExecutionStatus::Complete);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
pub struct Event {
    // No `Handle`, which would cost each command an allocation.
    handle: ManuallyDrop<Reference<Parents>>,
    parents: ManuallyDrop<Parents>,
}

impl Drop for Event {
    /// The compiler's own drop code is too large to inline, and costs a command 15 instructions more.
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: neither field is used again.
        let (handle, parents) = unsafe {
            (ManuallyDrop::take(&mut self.handle), ManuallyDrop::take(&mut self.parents))
        };
        let parents = ManuallyDrop::new(parents);
        drop(handle);
        match ManuallyDrop::into_inner(parents) {
            Parents::Enqueued(queue) => drop(queue),
            Parents::Other(parents) => drop(parents),
        }
    }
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
in_context!(Event, |event| match &*event.parents {
    Parents::Enqueued(queue) => known(&queue.facts().context),
    Parents::Other(parents) => known(&parents.1),
});

impl Event {
    #[inline(always)]
    fn of(handle: Reference<Parents>, parents: Parents) -> Self {
        Self { handle: ManuallyDrop::new(handle), parents: ManuallyDrop::new(parents) }
    }

    /// # Safety
    ///
    /// The event's queue and context are live.
    #[inline]
    unsafe fn with_parents(handle: Reference<Parents>) -> Self {
        // SAFETY: the contract is the caller's.
        let parents = unsafe {
            (parent!(Option<Queue>, handle.command_queue()), parent!(Context, handle.context()))
        };
        Self::of(handle, Parents::Other(Arc::new(parents)))
    }

    /// # Safety
    ///
    /// `raw` is null, or the event that a command on `queue` has just returned.
    #[inline]
    pub(crate) unsafe fn enqueued(raw: cl_event, queue: &Handle<queue::Facts>) -> Result<Self> {
        // SAFETY: a command's event comes with one reference.
        let handle = unsafe { Reference::adopt(raw) }?;
        Ok(Self::of(handle, Parents::Enqueued(queue.share())))
    }

    #[inline]
    pub(crate) fn user(context: &Context) -> Result<Self> {
        // SAFETY: the context is live, and a new object comes with one reference.
        let handle = unsafe { Reference::adopt(create!(clCreateUserEvent(context.as_ptr()))?) }?;
        Ok(Self::of(handle, Parents::Other(Arc::new((Ok(None), Ok(context.share()))))))
    }

    /// Waits until the command is complete.
    ///
    /// # Errors
    ///
    /// The command has failed.
    #[inline]
    pub fn wait(&self) -> Result<()> {
        // SAFETY: the list holds one live event.
        unsafe { call!(clWaitForEvents(1, &self.as_ptr())) }
    }

    /// The queue that holds the command; `None` for a user event.
    #[inline]
    pub fn command_queue(&self) -> Result<Option<Queue>> {
        match &*self.parents {
            Parents::Enqueued(queue) => Ok(Some(Queue::of(queue.clone()))),
            Parents::Other(parents) => parents.0.clone(),
        }
    }

    /// Calls `callback` once the command is `Submitted`, `Running` or `Complete`, or has been terminated.
    /// This flushes its queue.
    ///
    /// Callbacks run one at a time on a thread of this crate, and not on the driver's, so they may block
    /// and use OpenCL. A panic in one ends only that callback. On Oclgrind and Clover, which are not
    /// thread-safe, the calling thread waits for the command and runs them.
    ///
    /// # Errors
    ///
    /// `status` is not one of those three, or the callback thread cannot be started.
    pub fn on_status(
        &self,
        status: CommandExecutionStatus,
        callback: impl FnOnce(Result<()>) + Send + 'static,
    ) -> Result<()> {
        if !(0..CommandExecutionStatus::Queued.raw()).contains(&status.raw()) {
            return Err(Error::invalid(format!("OpenCL has no callback for {status}")));
        }
        callbacks::on_status(self, status, Box::new(callback))
    }

    /// How the command has ended; `None` if it has not yet.
    #[inline]
    pub fn outcome(&self) -> Option<Result<()>> {
        self.outcome_at(CommandExecutionStatus::Complete)
    }

    #[inline]
    pub(crate) fn outcome_at(&self, wanted: CommandExecutionStatus) -> Option<Result<()>> {
        match self.command_execution_status().map(CommandExecutionStatus::raw) {
            // Extensions add statuses of commands that are complete.
            Ok(status)
                if (wanted.raw() + 1..=CommandExecutionStatus::Queued.raw()).contains(&status) =>
            {
                None
            }
            // Its wait also makes the command's results visible.
            Ok(0) => Some(workarounds::confirm_completion(self)),
            Ok(status) => Some(Self::outcome_of(status)),
            Err(error) => Some(Err(error.into())),
        }
    }

    #[inline]
    pub(crate) fn outcome_of(status: i32) -> Result<()> {
        if status < 0 {
            Err(Error::Terminated { status: Status::from_raw(status) })
        } else {
            Ok(())
        }
    }

    #[inline]
    pub(crate) fn queue(&self) -> Option<&Handle<queue::Facts>> {
        match &*self.parents {
            Parents::Enqueued(queue) => Some(queue),
            Parents::Other(parents) => Some(&parents.0.as_ref().ok()?.as_ref()?.handle),
        }
    }

    #[inline]
    pub(crate) fn belongs_to(&self, queue: cl_command_queue) -> bool {
        self.queue().is_some_and(|own| own.raw() == queue)
    }

    /// Whether this command, which was enqueued later, can start only after the other.
    #[inline]
    pub(crate) fn follows(&self, earlier: &Self) -> bool {
        self.queue()
            .is_some_and(|queue| queue.facts().is_in_order && earlier.belongs_to(queue.raw()))
    }

    #[inline]
    pub(crate) fn flush(&self) -> Result<()> {
        self.queue().map_or(Ok(()), queue::flush)
    }
}

impl Future for &Event {
    type Output = Result<()>;

    #[inline]
    fn poll(self: Pin<&mut Self>, context: &mut task::Context<'_>) -> Poll<Result<()>> {
        match self.outcome() {
            Some(outcome) => Poll::Ready(outcome),
            None => callbacks::wake_at_end(&self, context.waker())
                .map_or_else(|error| Poll::Ready(Err(error)), |()| Poll::Pending),
        }
    }
}

impl Future for Event {
    type Output = Result<()>;

    #[inline]
    fn poll(self: Pin<&mut Self>, context: &mut task::Context<'_>) -> Poll<Result<()>> {
        Pin::new(&mut &*self).poll(context)
    }
}
