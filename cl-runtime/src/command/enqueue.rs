//! The way from a checked command to the driver.

use std::marker::PhantomData;
use std::ptr;
use std::sync::Arc;

use cl_query::{CL_FALSE, Status, cl_bool, cl_command_queue, cl_event, cl_uint};

use super::outcome::{Outcome, Returned};
use crate::error::kinds::{Error, Result};
use crate::ffi::call::{CallError, Supported};
use crate::ffi::lock::Lock;
use crate::object::driver::{Driver, NewEvent, Record, Use, View};
use crate::object::event::{Event, wait_unrecorded};
use crate::object::handle::Handle;
use crate::object::memory::Mem;
use crate::object::queue::Commands;
use crate::object::queue_state::QueueState;
use crate::object::wait_list::Handles;
use crate::sync::backend::Backend;
use crate::sync::sequence::Ordering;
use crate::sync::submit::{Conditions, Request, Route, Submitted, Uses};

/// The arguments that every `clEnqueue…` call shares.
#[derive(Clone, Copy)]
pub(crate) struct Enqueue {
    pub lock: Lock,
    /// The command's own queue, or a private one for the same context and device.
    pub queue: cl_command_queue,
    /// For a transfer.
    pub blocking: cl_bool,
    pub is_held_back: bool,
    pub count: cl_uint,
    pub list: *const cl_event,
    /// Null if no event is wanted.
    pub event: *mut cl_event,
}

/// Makes one `clEnqueue…` call.
pub(crate) trait Command: FnOnce(Enqueue) -> Result<()> {}

impl<F: FnOnce(Enqueue) -> Result<()>> Command for F {}

/// Only a closure that is an argument can have an attribute, and one that is only `FnOnce` is called without a shim.
#[inline(always)]
pub(crate) fn called_once<F: FnOnce(Enqueue) -> Result<()>>(command: F) -> F {
    command
}

/// A [`Command`] from a call that still lacks its queue, wait list and event. It needs an `unsafe` block.
macro_rules! command {
    (|$at:ident| $first:ident $(=> $newer:ident)? $(.$extension:ident)? ($($argument:expr),* $(,)?)) => {
        crate::command::enqueue::called_once(#[inline(always)] move |$at: crate::command::enqueue::Enqueue| {
            Ok(crate::ffi::call::call!(
                $at.lock; $first $(=> $newer)? $(.$extension)? ($at.queue, $($argument,)* $at.count, $at.list, $at.event)
            )?)
        })
    };
    ($($call:tt)+) => {
        crate::command::enqueue::command!(|at| $($call)+)
    };
}

pub(crate) use command;

/// Whether a transfer returns only once it has ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Blocking {
    No,
    Yes,
}

/// What the tracker must know about a command, besides the memory that it uses.
#[derive(Clone, Copy, Default)]
pub(crate) struct Traits {
    pub ordering: Ordering,
    /// Whether it needs a record on any queue, and with it an exact `Enqueue::is_held_back`.
    pub needs_record: bool,
    pub may_block: bool,
}

struct Submission<'a, C, E> {
    commands: &'a Commands<'a>,
    traits: Traits,
    command: C,
    returned: PhantomData<E>,
}

impl<C: Command, E: Returned> Request<Driver> for Submission<'_, C, E> {
    type Unrecorded = E;
    type Erased<'a> = Submission<'a, &'a mut dyn FnMut(Enqueue) -> Result<()>, E>;

    #[inline(always)]
    fn erased<T>(self, submit: impl FnOnce(Self::Erased<'_>) -> T) -> T {
        let Self { commands, traits, command, returned } = self;
        // A box would cost an allocation for each command with a wait list.
        let mut command = Some(command);
        let command = &mut |at| command.take().map_or_else(enqueued_twice, |command| command(at));
        submit(Submission { commands, traits, command, returned })
    }

    #[inline(always)]
    fn is_simple(&self) -> bool {
        !self.traits.needs_record && self.commands.waits.is_empty()
    }

    fn prepare(&self) -> Result<()> {
        // Such a queue is out of order, so its requests always come here.
        if self.commands.handle.is_on_device {
            let reason = "a queue with CL_QUEUE_ON_DEVICE takes commands only from kernels";
            return Err(Error::rejected(Status::InvalidCommandQueue, reason));
        }
        let must_follow = self.traits.may_block && !self.commands.handle.sequence.is_in_order();
        if must_follow { self.commands.follow_earlier_commands() } else { Ok(()) }
    }

    fn needs_record(&self) -> bool {
        self.traits.needs_record || self.commands.waits.has_outside_event
    }

    fn wait_list(&self) -> Result<Vec<Arc<Record>>> {
        let Commands { handle, waits } = self.commands;
        waits.check_context(handle)?;
        Ok(waits.events().map(|event| Arc::clone(event.record())).collect())
    }

    fn ordering(&self) -> Ordering {
        if self.commands.handle.context.quirks().holds_back_whole_queues {
            return Ordering { follows_earlier: true, blocks_later: true };
        }
        self.traits.ordering
    }

    #[inline(always)]
    fn enqueue_unrecorded(self, conditions: Conditions) -> Result<E> {
        let Commands { handle, waits } = self.commands;
        let handles;
        let wait_list = if conditions == Conditions::Simple || waits.is_empty() {
            (0, ptr::null())
        } else {
            handles = waits.handles();
            handles.argument()?
        };
        self.call(conditions, handle.raw(), wait_list)
    }

    fn enqueue(self, conditions: Conditions, route: Route<'_, Driver>) -> Result<NewEvent> {
        let commands = self.commands;
        self.call(conditions, route.queue.raw(), Handles::from_records(route.wait_list).argument()?)
            .map_err(|error| commands.explain_termination(error))
    }
}

impl<C: Command, E> Submission<'_, C, E> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn call<R: Returned>(
        self,
        conditions: Conditions,
        raw_queue: cl_command_queue,
        (count, list): (cl_uint, *const cl_event),
    ) -> Result<R> {
        let queue = &self.commands.handle;
        let is_unrecorded = matches!(conditions, Conditions::Unrecorded | Conditions::Simple);
        let mut event = ptr::null_mut();
        (self.command)(Enqueue {
            lock: if is_unrecorded { Lock::NONE } else { queue.lock() },
            queue: raw_queue,
            blocking: if is_unrecorded && self.traits.may_block {
                queue.blocking_flag
            } else {
                CL_FALSE
            },
            is_held_back: conditions == Conditions::HeldBack,
            count,
            list,
            event: if R::IS_EVENT { &raw mut event } else { ptr::null_mut() },
        })?;
        // SAFETY: a command's event comes with one reference.
        match unsafe { R::new(event) } {
            Ok(event) => Ok(event),
            Err(error) => Err(missing_event(queue, error).into()),
        }
    }
}

// These two closures have one type for all commands, unlike closures that a generic function defines.
#[inline]
fn wait_if(may_block: bool) -> impl Fn(&NewEvent) -> bool {
    move |event| may_block && wait_unrecorded(*event)
}

fn has_ended<E>(answer: bool) -> impl Fn(&E) -> bool {
    move |_| answer
}

fn enqueued_twice() -> Result<()> {
    Err(Error::invalid("the command has been enqueued already"))
}

/// A driver that returns no event may still have enqueued the command. None is known to.
#[cold]
fn missing_event(queue: &Handle<QueueState>, error: CallError) -> CallError {
    queue.driver().finish(&queue.owned()).unwrap_or_else(|cause| queue.tracker().report(cause));
    error
}

impl Commands<'_> {
    pub(crate) fn supports(&self, function: cl_api::Function) -> Result<Supported> {
        self.handle.driver().supports(function)
    }

    /// A driver takes any handle for one of its own, so it must never be given another driver's.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn check_context<S>(&self, object: &Handle<S>, reason: &'static str) -> Result<()> {
        if self.handle.shares_context_with(object) {
            Ok(())
        } else {
            Err(Error::ForeignObject { reason })
        }
    }

    #[inline(always)]
    pub(crate) fn view_of<'m>(&self, object: &'m impl AsRef<Mem>) -> Result<&'m View> {
        let state = object.as_ref().state();
        self.check_context(state, "the memory object belongs to another context than the queue")?;
        Ok(&state.view)
    }

    #[inline(always)]
    fn submit<'a>(
        &self,
        uses: impl Uses<'a, Driver>,
        traits: Traits,
        command: impl Command,
    ) -> Result<Submitted<Driver>> {
        let request = Submission { commands: self, traits, command, returned: PhantomData };
        let wait = wait_if(traits.may_block);
        self.handle.tracker().submit(&self.handle.sequence, uses, request, wait)
    }

    #[inline(always)]
    pub(super) fn event_of(&self, submitted: Submitted<Driver>) -> Event {
        Outcome::new(self, submitted)
    }

    /// Enqueues a command that uses this memory until it ends.
    #[inline(always)]
    pub(crate) fn enqueue<'a>(
        &self,
        uses: impl Uses<'a, Driver>,
        command: impl Command,
    ) -> Result<Event> {
        self.enqueue_as(uses, command)
    }

    /// Likewise, with an event only if the outcome needs one.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn enqueue_as<'a, O: Outcome>(
        &self,
        uses: impl Uses<'a, Driver>,
        command: impl Command,
    ) -> Result<O> {
        let request = Submission {
            commands: self,
            traits: Traits::default(),
            command,
            returned: PhantomData,
        };
        Ok(O::new(
            self,
            self.handle.tracker().submit(&self.handle.sequence, uses, request, has_ended(false))?,
        ))
    }

    #[inline(always)]
    pub(crate) fn enqueue_with<'a>(
        &self,
        uses: impl Uses<'a, Driver>,
        traits: Traits,
        command: impl Command,
    ) -> Result<Event> {
        Ok(self.event_of(self.submit(uses, traits, command)?))
    }

    /// Enqueues a command unless a user event would hold it back.
    pub(crate) fn enqueue_if_runnable(&self, command: impl Command) -> Result<Option<Event>> {
        let mut is_held_back = false;
        let traits = Traits { needs_record: true, ..Traits::default() };
        let enqueued = self.enqueue_with([], traits, |at: Enqueue| {
            is_held_back = at.is_held_back;
            if is_held_back { Err(Error::invalid("held back")) } else { command(at) }
        });
        if is_held_back { Ok(None) } else { enqueued.map(Some) }
    }

    /// Waits until no user event would hold a command back. Another thread can change that again.
    pub(crate) fn wait_until_runnable(&self) -> Result<()> {
        self.waits.check_context(&self.handle)?;
        self.waits
            .events()
            .filter(|event| event.record().is_held_back())
            .try_for_each(Event::wait)?;
        self.handle.tracker().wait_until_unblocked(&self.handle.sequence)
    }

    /// Enqueues a command between the host's memory and an object. After an error the driver has done with the
    /// host's memory, unless it answers no call at all any more.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn transfer(
        &self,
        blocking: Blocking,
        used: Use<'_>,
        command: impl Command,
    ) -> Result<Event> {
        if blocking == Blocking::No {
            return self.enqueue([Some(used)], command);
        }
        let traits = Traits { may_block: true, ..Traits::default() };
        let submitted = match self.submit([Some(used)], traits, command) {
            Ok(complete @ Submitted::Complete(_)) => complete,
            Ok(pending) => Submitted::Recorded(self.wait_for_transfer(pending)?),
            Err(error) => return Err(self.explain_termination(error)),
        };
        Ok(self.event_of(submitted))
    }

    /// A blocking [`transfer`](Self::transfer) to the host. Unlike a write, it has ended once the call returns.
    pub(crate) fn read_without_event(&self, used: Use<'_>, command: impl Command) -> Result<()> {
        if self.handle.blocking_flag == CL_FALSE {
            return self.transfer(Blocking::Yes, used, command).map(drop);
        }
        let traits = Traits { may_block: true, ..Traits::default() };
        let request = Submission { commands: self, traits, command, returned: PhantomData::<()> };
        match self.handle.tracker().submit(
            &self.handle.sequence,
            [Some(used)],
            request,
            has_ended(true),
        ) {
            Ok(Submitted::Recorded(record)) => {
                self.wait_for_transfer(Submitted::Recorded(record)).map(drop)
            }
            Ok(_) => Ok(()),
            Err(error) => Err(self.explain_termination(error)),
        }
    }

    #[cold]
    #[inline(never)]
    fn wait_for_transfer(&self, submitted: Submitted<Driver>) -> Result<Arc<Record>> {
        let event = self.event_of(submitted);
        event.wait().map(|()| Arc::clone(event.record()))
    }

    /// A blocking call reports a termination as its own status. So does any call on NVIDIA whose wait list has failed.
    #[cold]
    fn explain_termination(&self, error: Error) -> Error {
        match error {
            Error::Call { status: status @ Status::ExecStatusErrorForEventsInWaitList, .. } => {
                self.handle.tracker().note_termination(status.raw());
                Error::Terminated { status }
            }
            other => other,
        }
    }

    /// For a blocking command on an out-of-order queue. With a wait list, it follows only that.
    #[inline(never)]
    pub(crate) fn follow_earlier_commands(&self) -> Result<()> {
        if !self.waits.is_empty() {
            return Ok(());
        }
        self.wait_until_runnable()?;
        self.handle.tracker().wait_for_runnable(&self.handle.sequence)
    }
}
