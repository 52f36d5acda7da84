//! A context's driver, as the tracker calls it.

use std::ptr;
use std::sync::{Arc, OnceLock, Weak};

use cl_api::Function;
use cl_query::{
    CommandExecutionStatus, CommandQueueInfo, CommandQueueProperties, CommandQueueQueries,
    DeviceQueries, EventInfo, EventQueries, OpenclVersion, cl_event,
};

use super::platform::PlatformId;
use crate::error::kinds::{Error, Result, require};
use crate::ffi::call::{CallError, Supported, call, create, list_argument, raw_call};
use crate::ffi::callbacks::{Notice, Registration, event_changed};
use crate::ffi::device::Device;
use crate::ffi::lock::Lock;
use crate::ffi::owned::{Owned, RawHandle, Reporter};
use crate::ffi::resident::keep_code_loaded;
use crate::ffi::tables::Tables;
use crate::quirks::Quirks;
use crate::sync::backend::{Backend, Behavior, COMPLETE, TERMINATED};

pub(crate) type Tracker = crate::sync::tracker::Tracker<Driver>;
pub(crate) type Record = crate::sync::sequence::Record<Driver>;
pub(crate) type Sequence = crate::sync::sequence::Sequence<Driver>;
pub(crate) type Ticket = crate::sync::sequence::Ticket<Driver>;
pub(crate) type View = crate::sync::hazards::View<Driver>;
pub(crate) type Use<'a> = crate::sync::hazards::Use<'a, Driver>;

pub(crate) struct Driver {
    pub platform: Result<PlatformId>,
    pub version: Result<OpenclVersion>,
    pub quirks: Quirks,
    pub lock: Lock,
    /// For allocating and freeing SVM, on a driver that is otherwise thread-safe.
    pub svm_lock: Lock,
    tables: Result<&'static Tables>,
    tracker: Weak<Tracker>,
    notifications: OnceLock<Registration>,
}

/// A reference to an event that nothing owns yet.
#[derive(Clone, Copy)]
pub(crate) struct NewEvent(RawHandle);

impl NewEvent {
    /// # Safety
    ///
    /// `raw` is null, or an event whose reference the caller gives up. Only one copy of the result gets an owner.
    #[inline(always)]
    pub(crate) unsafe fn new(raw: cl_event) -> Result<Self, CallError> {
        RawHandle::non_null(raw, "cl_event").map(Self)
    }

    /// For an `Event` with this record, which so never gives the reference a second owner.
    pub(super) fn owned_by(record: &Record) -> Self {
        Self(RawHandle(record.event.raw()))
    }

    #[inline(always)]
    pub(crate) fn raw(self) -> cl_event {
        self.0.0
    }
}

impl Driver {
    /// The state of a new context on these devices of this platform.
    pub(crate) fn new_tracker(platform: Result<PlatformId>, devices: &[Device]) -> Arc<Tracker> {
        let id = require(&platform).copied();
        let version = id.clone().and_then(|id| id.version());
        let quirks = id.clone().and_then(|id| id.quirks()).unwrap_or_default();
        let quirks = quirks.for_devices(devices.iter().map(|it| it.name().unwrap_or_default()));
        let tables = id.and_then(|id| id.tables());
        let lock_if = |is_needed| match &tables {
            Ok(tables) if is_needed => tables.lock(),
            _ => Lock::NONE,
        };
        Arc::new_cyclic(|tracker| {
            Tracker::new(Self {
                platform,
                version,
                quirks,
                lock: lock_if(quirks.is_not_thread_safe),
                svm_lock: lock_if(quirks.svm_calls_race),
                tables: tables.clone(),
                tracker: Weak::clone(tracker),
                notifications: OnceLock::new(),
            })
        })
    }

    /// Fails unless the platform is known to have the function.
    pub(crate) fn supports(&self, function: Function) -> Result<Supported> {
        Ok(Supported::check(function, *require(&self.version)?)?)
    }

    pub(crate) fn tables(&self) -> Result<&'static Tables> {
        self.tables.clone()
    }

    /// A reference whose release reports a failure to this context.
    pub(crate) fn owned(
        &self,
        raw: RawHandle,
        release: impl FnOnce(*mut std::ffi::c_void) -> Result<(), CallError> + Send + Sync + 'static,
        parents: Vec<Arc<Owned>>,
    ) -> Owned {
        Owned::new(raw, release, self.lock, Some(self.tracker.clone()), parents)
    }

    pub(crate) fn own_event(&self, event: NewEvent, parents: Vec<Arc<Owned>>) -> Owned {
        // SAFETY: a `NewEvent` has a reference to give up, and `Owned` calls this once.
        self.owned(event.0, |raw| unsafe { call!(Lock::NONE; clReleaseEvent(raw)) }, parents)
    }

    fn wait_for(&self, event: cl_event) -> Result<i32> {
        // SAFETY: the list holds one event, which each caller keeps alive.
        match unsafe { call!(self.lock; clWaitForEvents(1, &event)) } {
            Err(CallError::Core(_, TERMINATED)) => Ok(TERMINATED),
            outcome => Ok(outcome.map(|()| COMPLETE)?),
        }
    }
}

impl Backend for Driver {
    type Queue = Arc<Owned>;
    type Event = Owned;
    type NewEvent = NewEvent;
    type Error = Error;

    fn behavior(&self) -> Behavior {
        Behavior {
            is_serialized: self.quirks.is_not_thread_safe,
            flush_blocks: self.quirks.flush_runs_commands,
            uses_terminated_events: self.quirks.uses_terminated_events,
            terminates_only_chains: self.quirks.terminates_only_chains,
            termination_races: self.quirks.termination_races,
            commands_pass_barriers: self.quirks.commands_pass_barriers,
            markers_follow_nothing: self.quirks.markers_follow_nothing,
            needs_finish_before_release: self.quirks.needs_finish_before_release,
            out_of_order_waits_deadlock: self.quirks.out_of_order_waits_deadlock,
            updates_status_late: self.quirks.updates_status_late,
        }
    }

    /// A command's record holds its queue, so the event needs no parent.
    fn own(&self, event: NewEvent) -> Owned {
        self.own_event(event, Vec::new())
    }

    fn own_with_queue(&self, event: NewEvent, queue: &Arc<Owned>) -> Owned {
        self.own_event(event, vec![Arc::clone(queue)])
    }

    fn address(event: &Owned) -> usize {
        event.raw().addr()
    }

    fn status(&self, event: &Owned) -> Result<i32> {
        // SAFETY: the tracker passes only events, which `Owned` keeps alive.
        let status = unsafe { Borrowed::<EventInfo>::new(event.raw(), self.lock) }
            .command_execution_status()?
            .raw();
        // Extensions add statuses of commands that are complete.
        if status != COMPLETE && status <= CommandExecutionStatus::Queued.raw() {
            return Ok(status);
        }
        // A query is no synchronisation point, but a wait is. Intel tells of a termination only there.
        let is_confirmed = self.quirks.wait_is_unreliable || status != COMPLETE;
        Ok(if is_confirmed { COMPLETE } else { self.wait_for(event.raw()).unwrap_or(COMPLETE) })
    }

    fn wait(&self, event: &Owned) -> Result<i32> {
        self.wait_for(event.raw())
    }

    fn request_notification(&self, event: &Owned, status: i32) {
        let registration = self.notifications.get_or_init(|| {
            let tracker = Weak::clone(&self.tracker);
            Registration::new(move |notice| {
                if let (Notice::Event(address), Some(tracker)) = (notice, tracker.upgrade()) {
                    tracker.notify(address);
                }
            })
        });
        // SAFETY: the event is live, and the callback never follows its user data. If the driver refuses, as
        // OpenCL 1.1 does for all statuses but `CL_COMPLETE`, the watcher's queries notice the change.
        unsafe {
            raw_call!(self.lock; clSetEventCallback(event.raw(), status, Some(event_changed), registration.user_data()))
        };
    }

    fn marker(&self, queue: &Arc<Owned>, wait_list: &[&Owned]) -> Result<NewEvent> {
        let handles = Vec::from_iter(wait_list.iter().map(|event| event.raw()));
        let (count, list) = list_argument(&handles)?;
        let mut event = ptr::null_mut();
        match self.supports(Function::clEnqueueMarkerWithWaitList) {
            // SAFETY: the queue is live.
            Err(_) if count == 0 => unsafe {
                call!(self.lock; clEnqueueMarker(queue.raw(), &raw mut event))
            },
            // SAFETY: the queue is live, and the list has `count` live events of its context.
            supported => unsafe {
                call!(self.lock; supported? => clEnqueueMarkerWithWaitList(queue.raw(), count, list, &raw mut event))
            },
        }?;
        // SAFETY: a command's event comes with one reference.
        Ok(unsafe { NewEvent::new(event) }?)
    }

    fn barrier(&self, queue: &Arc<Owned>, wait_list: &[&Owned]) -> Result<NewEvent> {
        let supported = self.supports(Function::clEnqueueBarrierWithWaitList)?;
        let handles = Vec::from_iter(wait_list.iter().map(|event| event.raw()));
        let (count, list) = list_argument(&handles)?;
        let mut event = ptr::null_mut();
        // SAFETY: the queue is live, and the list has `count` live events of its context.
        unsafe {
            call!(self.lock; supported => clEnqueueBarrierWithWaitList(queue.raw(), count, list, &raw mut event))
        }?;
        // SAFETY: a command's event comes with one reference.
        Ok(unsafe { NewEvent::new(event) }?)
    }

    fn private_queue(&self, like: &Arc<Owned>) -> Result<Arc<Owned>> {
        // SAFETY: the tracker passes only queues, which `Owned` keeps alive.
        let queue = unsafe { Borrowed::<CommandQueueInfo>::new(like.raw(), self.lock) };
        let context = queue.context()?;
        let device = queue.device()?;
        let profiling = (queue.properties()? & CommandQueueProperties::PROFILING_ENABLE).raw();
        // SAFETY: a queue keeps its context and its device alive.
        let raw = unsafe { create!(self.lock; clCreateCommandQueue(context, device, profiling)) }?;
        // SAFETY: a new queue comes with one reference, and `Owned` calls this once.
        let release = |raw| unsafe { call!(Lock::NONE; clReleaseCommandQueue(raw)) };
        let raw = RawHandle::non_null(raw, "cl_command_queue")?;
        Ok(Arc::new(self.owned(raw, release, vec![Arc::clone(like)])))
    }

    fn user_event(&self, queue: &Arc<Owned>) -> Result<NewEvent> {
        // SAFETY: the tracker passes only queues, which `Owned` keeps alive.
        let context =
            unsafe { Borrowed::<CommandQueueInfo>::new(queue.raw(), self.lock) }.context()?;
        // SAFETY: a queue keeps its context alive, and a new event comes with one reference.
        Ok(unsafe { NewEvent::new(create!(self.lock; clCreateUserEvent(context))?) }?)
    }

    fn set_status(&self, user_event: &Owned, status: i32) -> Result<()> {
        // SAFETY: the event is live.
        Ok(unsafe { call!(self.lock; clSetUserEventStatus(user_event.raw(), status)) }?)
    }

    fn flush(&self, queue: &Arc<Owned>) -> Result<()> {
        // SAFETY: the queue is live.
        Ok(unsafe { call!(self.lock; clFlush(queue.raw())) }?)
    }

    fn finish(&self, queue: &Arc<Owned>) -> Result<()> {
        if self.quirks.finish_is_unreliable {
            return self.wait(&self.own(self.marker(queue, &[])?)).map(drop);
        }
        // SAFETY: the queue is live.
        Ok(unsafe { call!(self.lock; clFinish(queue.raw())) }?)
    }

    fn prepare_thread(&self) {
        keep_code_loaded();
    }

    fn failure_in_drop(cause: Error) -> Error {
        Error::InDrop { cause: Box::new(cause) }
    }
}

impl Reporter for Tracker {
    fn release_failed(&self, error: CallError) {
        self.report(error.into());
    }
}

/// A handle without a wrapper, to query for the group `G`.
pub(crate) struct Borrowed<G> {
    pub raw: RawHandle,
    pub lock: Lock,
    group: std::marker::PhantomData<G>,
}

impl<G> Borrowed<G> {
    /// # Safety
    ///
    /// `raw` is an object that the group's function takes, and outlives the result.
    pub(crate) unsafe fn new(raw: *mut std::ffi::c_void, lock: Lock) -> Self {
        Self { raw: RawHandle(raw), lock, group: std::marker::PhantomData }
    }
}

/// Sends a group's queries to `$function`, under the lock and with the first arguments that are given.
macro_rules! answers {
    ($(<$element:ident>)? $group:ident for $object:ty, $function:ident $(if $supported:expr)?, |$this:ident| $lock:expr; $($argument:expr),+) => {
        // SAFETY: the call goes to the group's own function. No safe code builds a program that exists.
        unsafe impl$(<$element>)? cl_query::InfoSource<cl_query::$group> for $object {
            #[inline]
            fn get_info(&self, call: &mut cl_query::Call<'_>) -> cl_query::cl_int {
                let $this = self;
                // SAFETY: `self` keeps its handles alive, and a `Call` has a buffer of the size that it states.
                unsafe {
                    crate::ffi::call::raw_call!($lock; $($supported =>)? $function(
                        $($argument,)+ call.key(), call.size(), call.value(), call.size_ret()
                    ))
                }
            }

            fn missing_function(&self) -> Option<&'static str> {
                crate::ffi::call::name_if_missing(cl_api::Function::$function)
            }
        }
    };
}

pub(crate) use answers;

macro_rules! borrowed {
    ($($group:ident: $function:ident,)*) => {$(
        answers!($group for Borrowed<cl_query::$group>, $function, |object| object.lock; object.raw.0);
    )*};
}

borrowed! {
    CommandQueueInfo: clGetCommandQueueInfo,
    ContextInfo: clGetContextInfo,
    EventInfo: clGetEventInfo,
    ImageInfo: clGetImageInfo,
    KernelInfo: clGetKernelInfo,
    MemInfo: clGetMemObjectInfo,
    ProgramInfo: clGetProgramInfo,
    SamplerInfo: clGetSamplerInfo,
}
