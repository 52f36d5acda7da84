//! Events.

use std::mem::ManuallyDrop;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::{Arc, OnceLock};

use cl_query::{CommandExecutionStatus, CommandType, EventInfo, EventQueries, cl_event};

use super::context::Context;
use super::driver::{Borrowed, NewEvent, Record, Tracker, answers};
use super::handle::{Handle, Ownership, adoptable};
use super::queue_state::QueueState;
use crate::error::kinds::{Error, Result};
use crate::ffi::call::{CallError, call, raw_call};
use crate::ffi::lock::Lock;
use crate::ffi::owned::RawHandle;
use crate::sync::backend::{Backend, COMPLETE, Refusal};
use crate::sync::sequence::{Origin, Position};
use crate::sync::watch::WatchId;

/// The progress of one command.
///
/// It has the accessors of [`EventQueries`] and of [`ProfilingQueries`](cl_query::ProfilingQueries).
///
/// An event is a [`Future`] that works with any executor, and a reference to one can be awaited too. Polling it
/// flushes its queue. It yields [`Error::Terminated`] if the command fails.
///
#[doc = spec!(clGetEventInfo, clRetainEvent, clReleaseEvent)]
///
/// # Examples
///
/// ```
#[doc = setup!()]
/// # let buffer = Buffer::zeroed(&context, MemFlags::READ_WRITE, 4)?;
/// let filled = queue.fill(&buffer, .., 7)?;
/// filled.wait()?;
/// assert_eq!(filled.command_execution_status()?, CommandExecutionStatus::Complete);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "clGetEventInfo", alias = "clRetainEvent", alias = "clReleaseEvent")]
#[doc(alias = "cl_event")]
pub struct Event {
    /// The event owns this reference until it has a record. So most commands allocate nothing.
    raw: NewEvent,
    covers: Position,
    record: ManuallyDrop<OnceLock<Arc<Record>>>,
    /// The waker that the last poll has left. There is none without a record.
    pub(super) watch: Option<WatchId>,
    parent: ManuallyDrop<Parent>,
}

#[derive(Clone)]
enum Parent {
    Queue(Handle<QueueState>),
    /// Of a user event, or of an adopted event whose queue cannot be retained. The event has a record.
    Context(Arc<(Context, Option<Error>)>),
}

// A record changes only under locks, and no code that can panic runs under them.
impl UnwindSafe for Event {}
impl RefUnwindSafe for Event {}

adoptable!(Event, cl_event, as_ptr);
answers!(EventInfo for Event, clGetEventInfo, |event| event.lock(); event.as_ptr());
answers!(ProfilingInfo for Event, clGetEventProfilingInfo, |event| event.lock(); event.as_ptr());

impl Drop for Event {
    #[inline(always)]
    fn drop(&mut self) {
        let (None, Parent::Queue(queue)) = (self.record.get(), &*self.parent) else {
            // SAFETY: the event is not used again.
            return unsafe { self.drop_recorded() };
        };
        // SAFETY: without a record the event owns its reference, and its driver needs no lock.
        let status = unsafe { raw_call!(Lock::NONE; clReleaseEvent(self.raw.raw())) };
        if status != 0 {
            report_failed_release(queue.tracker(), status);
        }
        // SAFETY: the parent is not used again, and this is the only field that it has.
        drop(unsafe { std::ptr::read(queue) });
    }
}

#[cold]
#[inline(never)]
fn report_failed_release(tracker: &Tracker, status: i32) {
    tracker.report(CallError::Core(cl_api::Function::clReleaseEvent, status).into());
}

impl Parent {
    fn context(&self) -> &Context {
        match self {
            Self::Queue(queue) => &queue.context,
            Self::Context(parent) => &parent.0,
        }
    }
}

impl Clone for Event {
    fn clone(&self) -> Self {
        Self::with_record(Arc::clone(self.record()), Parent::clone(&self.parent))
    }
}

impl Event {
    /// # Safety
    ///
    /// The event is not used again.
    #[cold]
    #[inline(never)]
    unsafe fn drop_recorded(&mut self) {
        if let Some((record, watch)) = self.record.get().zip(self.watch) {
            self.tracker().cancel_watch(record, watch);
        }
        // SAFETY: nothing uses these fields afterwards.
        unsafe {
            ManuallyDrop::drop(&mut self.record);
            ManuallyDrop::drop(&mut self.parent);
        }
    }

    #[inline(always)]
    pub(crate) fn unrecorded(raw: NewEvent, covers: Position, queue: &Handle<QueueState>) -> Self {
        let parent = ManuallyDrop::new(Parent::Queue(queue.clone()));
        Self { raw, covers, record: ManuallyDrop::new(OnceLock::new()), watch: None, parent }
    }

    #[inline(always)]
    pub(crate) fn recorded(record: Arc<Record>, queue: &Handle<QueueState>) -> Self {
        Self::with_record(record, Parent::Queue(queue.clone()))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn with_record(record: Arc<Record>, parent: Parent) -> Self {
        Self {
            raw: NewEvent::owned_by(&record),
            covers: Position::default(),
            record: ManuallyDrop::new(record.into()),
            watch: None,
            parent: ManuallyDrop::new(parent),
        }
    }

    /// An event that belongs to no queue of ours. `lost_queue` says why, if it has one.
    pub(crate) fn without_queue(
        raw: NewEvent,
        context: Context,
        origin: Origin,
        lost_queue: Option<Error>,
    ) -> Self {
        let owned = context.driver().own_event(raw, vec![context.handle.owned()]);
        let record = Record::new(owned, None, origin, Position::default());
        Self::with_record(record, Parent::Context(Arc::new((context, lost_queue))))
    }

    /// # Safety
    ///
    /// `raw` is null, or a live event whose parents are live. With `Adopt`, the caller gives up a reference to it.
    unsafe fn acquire(raw: cl_event, ownership: Ownership) -> Result<Self> {
        RawHandle::non_null(raw, "cl_event")?;
        // SAFETY: the event is live during these queries, whose answers never change.
        let event = unsafe { Borrowed::<EventInfo>::new(raw, Lock::NONE) };
        // SAFETY: the event's context is live.
        let context = unsafe { Context::from_answer(event.context()) };
        // SAFETY: the event's queue is live, and no reference is given up.
        let retain = |raw| unsafe { QueueState::acquire(raw, Ownership::Retain) };
        let queue =
            event.command_queue().map_err(Error::from).and_then(|raw| raw.map(retain).transpose());
        let is_user_event = event.command_type() == Ok(CommandType::User);
        let origin = if is_user_event { Origin::AdoptedUserEvent } else { Origin::AdoptedCommand };
        context.handle.tracker().mark_as_shared();
        if ownership == Ownership::Retain {
            // SAFETY: the event is live.
            unsafe { call!(context.lock(); clRetainEvent(raw)) }?;
        }
        // SAFETY: there is a reference to give up now.
        let raw = unsafe { NewEvent::new(raw) }?;
        let Ok(Some(queue)) = queue else {
            return Ok(Self::without_queue(raw, context, origin, queue.err()));
        };
        let sequence = Some(Arc::clone(&queue.sequence));
        Ok(Self::recorded(
            Record::new(queue.driver().own(raw), sequence, origin, Position::default()),
            &queue,
        ))
    }

    /// Returns the raw handle. It is valid while `self` lives.
    #[inline]
    pub fn as_ptr(&self) -> cl_event {
        self.raw.raw()
    }

    /// Returns the raw handle with one reference, which the caller must release.
    ///
    /// This drops the references to the event's queue and context. Some drivers then free them, so keep them alive
    /// yourself.
    ///
    /// # Errors
    ///
    /// It fails with [`Error::Call`] if the driver refuses to retain the event.
    pub fn into_raw(self) -> Result<cl_event> {
        // SAFETY: `self` keeps the event alive.
        unsafe { call!(self.lock(); clRetainEvent(self.as_ptr())) }?;
        Ok(self.as_ptr())
    }

    /// Returns the context that the event belongs to.
    ///
    /// # Errors
    ///
    /// It fails only for an event that was adopted from a raw handle, if the driver would not retain its context.
    pub fn context(&self) -> Result<Context> {
        self.held_context().if_retained()
    }

    pub(crate) fn held_context(&self) -> &Context {
        self.parent.context()
    }

    /// `None` for a user event.
    pub(crate) fn held_queue(&self) -> Result<Option<&Handle<QueueState>>> {
        match &*self.parent {
            Parent::Queue(queue) => Ok(Some(queue)),
            Parent::Context(parent) => parent.1.clone().map_or(Ok(None), Err),
        }
    }

    pub(crate) fn belongs_to(&self, queue: &Handle<QueueState>) -> bool {
        matches!(&*self.parent, Parent::Queue(own) if own.raw() == queue.raw())
    }

    pub(crate) fn tracker(&self) -> &Arc<Tracker> {
        self.held_context().handle.tracker()
    }

    #[inline]
    fn lock(&self) -> Lock {
        match &*self.parent {
            Parent::Queue(queue) => queue.lock(),
            Parent::Context(parent) => parent.0.lock(),
        }
    }

    /// The record, which takes over the event's reference if it is new.
    pub(crate) fn record(&self) -> &Arc<Record> {
        self.record.get_or_init(|| {
            let sequence =
                self.held_queue().ok().flatten().map(|queue| Arc::clone(&queue.sequence));
            Record::new(
                self.held_context().driver().own(self.raw),
                sequence,
                Origin::Unlogged,
                self.covers,
            )
        })
    }

    /// Waits until the command is complete.
    ///
    #[doc = spec!(clWaitForEvents)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::Terminated`] if the command has failed.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let buffer = Buffer::zeroed(&context, MemFlags::READ_WRITE, 4)?;
    /// let filled = queue.fill(&buffer, .., 7)?;
    /// filled.wait()?;
    /// assert!(matches!(filled.outcome(), Some(Ok(()))));
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clWaitForEvents")]
    pub fn wait(&self) -> Result<()> {
        if let (None, Parent::Queue(queue)) = (self.record.get(), &*self.parent)
            && wait_unrecorded(self.raw)
        {
            queue.sequence.note_covered(self.covers);
            return Ok(());
        }
        outcome_of(self.tracker().wait(self.record())?)
    }

    /// Calls `callback` once the command has reached `status`, or has been terminated. This flushes the command's
    /// queue.
    ///
    /// A context's callbacks run one at a time on a thread of this crate, and not on the driver's, so they may block
    /// and use OpenCL. A panic in one ends only that callback.
    ///
    #[doc = spec!(clSetEventCallback)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::InvalidArgument`] unless `status` is `Submitted`, `Running` or `Complete`, and with
    /// [`Error::Thread`] if the callback thread cannot be started.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let (sender, receiver) = std::sync::mpsc::channel();
    /// let buffer = Buffer::zeroed(&context, MemFlags::READ_WRITE, 4)?;
    /// let filled = queue.fill(&buffer, .., 7)?;
    /// filled.on_status(CommandExecutionStatus::Complete, move |outcome| {
    ///     sender.send(outcome.is_ok()).unwrap();
    /// })?;
    /// assert_eq!(receiver.recv(), Ok(true));
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clSetEventCallback")]
    pub fn on_status(
        &self,
        status: CommandExecutionStatus,
        callback: impl FnOnce(Result<()>) + Send + 'static,
    ) -> Result<()> {
        if !(COMPLETE..CommandExecutionStatus::Queued.raw()).contains(&status.raw()) {
            return Err(Error::invalid(format!("OpenCL has no callback for {status}")));
        }
        let runner = self.held_context().callback_runner()?;
        let hand_on =
            move |reached: Result<i32>| runner.run(|| callback(reached.and_then(outcome_of)));
        self.tracker().watch(self.record(), status.raw(), Box::new(hand_on)).map(drop)
    }

    /// Returns how the command has ended, or `None` if it has not ended yet. This does not wait.
    ///
    /// # Errors
    ///
    /// The result holds [`Error::Terminated`] if the command has failed.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let gate = UserEvent::new(&context)?;
    /// assert!(gate.outcome().is_none());
    /// gate.set_complete()?;
    /// assert!(matches!(gate.outcome(), Some(Ok(()))));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn outcome(&self) -> Option<Result<()>> {
        match self.tracker().poll(self.record()) {
            Ok(status) if status > COMPLETE => None,
            status => Some(status.and_then(outcome_of)),
        }
    }
}

/// Waits for a command without a record. False means that the wait has failed, and the tracker must find out why.
#[inline(always)]
pub(crate) fn wait_unrecorded(event: NewEvent) -> bool {
    // SAFETY: the list holds one live event. A driver that needs a lock has no command without a record.
    unsafe { raw_call!(Lock::NONE; clWaitForEvents(1, &event.raw())) == 0 }
}

pub(crate) fn outcome_of(status: i32) -> Result<()> {
    if status < COMPLETE { Err(Refusal::Terminated(status).into()) } else { Ok(()) }
}
