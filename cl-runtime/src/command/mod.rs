//! The commands of a queue.
//!
//! [`Commands`] has them all. A [`Queue`] dereferences to it, and [`Queue::after`] adds a wait list:
//!
//! ```
//! # use cl_runtime::*;
//! # let device = Selector::new().first()?;
//! # let context = Context::new([&device])?;
//! # let queue = Queue::new(&context, &device, Default::default())?;
//! let buffer = Buffer::zeroed(&context, MemFlags::READ_WRITE, 4)?;
//! let filled = queue.fill(&buffer, 1.., 7)?;
//! assert_eq!(queue.after([&filled]).read_all(&buffer)?, [0, 7, 7, 7]);
//! # Ok::<(), Error>(())
//! ```

/// A [`call!`] that still lacks the last three arguments of every `clEnqueue…` function. It needs an `unsafe` block.
macro_rules! command {
    ($first:ident $(=> $newer:ident)? $(.$extension:ident)? ($($argument:expr),* $(,)?)) => {
        |count: u32, list: *const crate::cl_event, event: *mut crate::cl_event| {
            call!($first $(=> $newer)? $(.$extension)? ($($argument,)* count, list, event))
        }
    };
}

mod buffers;
mod images;
mod launch;
mod maps;
mod rects;
mod region;
#[cfg(feature = "extensions")]
mod semaphores;
mod shared;
mod wait_list;

use std::ptr;

use cl_api::Function;

pub use self::images::Color;
pub use self::launch::WorkSize;
pub use self::region::{Rect, Region};
use self::wait_list::{Refusal, WaitList};
#[cfg(all(feature = "extensions", feature = "beta"))]
pub(crate) use self::{
    buffers::{buffer_copy, pattern_of},
    images::{image_copy, packed_copy},
    rects::rect_copy,
    region::byte_range,
};
use crate::call::Supported;
use crate::handle::{Handle, known};
use crate::memory::access::{self, Extent, Use};
use crate::reference::RawHandle;
use crate::{
    Context, Error, Event, Mem, MemMigrationFlags, Queue, Result, Status, cl_command_queue,
    cl_event, cl_uint, queue, user_event, workarounds,
};

/// A queue with a wait list. Its methods enqueue the commands.
///
/// Offsets, ranges and sizes count elements or pixels. `read…`, `write…` and `map…` block, unless they end
/// in `_async`; every other command returns at once. A command that blocks and has no wait list follows
/// all earlier commands, on an out-of-order queue too.
///
/// # Errors
///
/// Each command is checked before the driver sees it. It fails if:
///
/// - a range is empty or out of bounds;
/// - an object or event belongs to another context;
/// - an event of the wait list has failed;
/// - a mapping of the same memory is in the way;
/// - the device or its OpenCL version lacks the command.
pub struct Commands<'a> {
    pub(crate) handle: Handle<queue::Facts>,
    /// Copies of the facts that every command reads.
    raw_context: RawHandle,
    is_in_order: bool,
    pub(crate) max_global_size: usize,
    waits: WaitList<'a>,
}

pub(crate) trait Command:
    FnOnce(cl_uint, *const cl_event, *mut cl_event) -> Result<()>
{
}

impl<F: FnOnce(cl_uint, *const cl_event, *mut cl_event) -> Result<()>> Command for F {}

/// Whether a transfer returns only once it has ended.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Blocking {
    No,
    Yes,
}

impl Queue {
    /// An event that completes after all earlier commands.
    #[inline]
    pub fn marker(&self) -> Result<Event> {
        Commands::marker(self)
    }

    /// The queue's commands, each of which first waits for these events.
    ///
    /// Events of other queues are flushed, as OpenCL requires. While a [`UserEvent`](crate::UserEvent) that
    /// has been in such a list is incomplete, the release of every dropped object is put off, as OpenCL
    /// also requires. If it is dropped first, it fails.
    pub fn after<'a>(&self, events: impl IntoIterator<Item = &'a Event>) -> Commands<'a> {
        let mut commands = Commands::of(self.handle.share());
        for event in events {
            commands.waits.push(event);
            if !event.belongs_to(self.as_ptr()) && !self.prepare_wait_for(event) {
                commands.waits.refusal = Some(Refusal::Foreign);
            } else if let Some(status) = workarounds::earlier_failure(event) {
                commands.waits.refusal = Some(Refusal::Failed(status));
            }
        }
        commands
    }

    /// Returns whether the event belongs to the queue's context.
    #[inline]
    fn prepare_wait_for(&self, event: &Event) -> bool {
        let context = event
            .held_context()
            .map(Context::as_ptr)
            .or_else(|_| crate::EventQueries::context(event));
        if context != Ok(self.raw_context.0) {
            return false;
        }
        // A failure shows when the command runs.
        let _ = event.flush();
        user_event::mark_as_awaited(event);
        true
    }
}

impl Commands<'_> {
    #[inline]
    pub(crate) fn of(handle: Handle<queue::Facts>) -> Self {
        let &queue::Facts { raw_context, is_in_order, .. } = handle.facts();
        Self {
            max_global_size: handle.facts().limits.global_size,
            handle,
            raw_context,
            is_in_order,
            waits: WaitList::new(),
        }
    }

    /// An event that completes after the wait list, or without one after all earlier commands.
    #[inline]
    pub fn marker(&self) -> Result<Event> {
        let queue = self.raw();
        match self.supports(Function::clEnqueueMarkerWithWaitList) {
            Ok(supported) => {
                // SAFETY: the queue is live.
                self.enqueue(unsafe { command!(supported => clEnqueueMarkerWithWaitList(queue)) })
            }
            Err(_) => self.marker_before_1_2(),
        }
    }

    /// As [`marker`](Self::marker), but later commands wait for it.
    #[inline]
    pub fn barrier(&self) -> Result<Event> {
        let queue = self.raw();
        if let Ok(supported) = self.supports(Function::clEnqueueBarrierWithWaitList) {
            // SAFETY: the queue is live.
            let barrier = unsafe { command!(supported => clEnqueueBarrierWithWaitList(queue)) };
            return self.enqueue(barrier);
        }
        // SAFETY: the queue is live.
        unsafe { call!(clEnqueueBarrier(queue)) }?;
        self.marker_before_1_2()
    }

    #[inline]
    fn marker_before_1_2(&self) -> Result<Event> {
        // SAFETY: the queue is live, and the list has `count` events.
        self.enqueue(|count, list, event| unsafe {
            if count > 0 {
                call!(clEnqueueWaitForEvents(self.raw(), count, list))?;
            }
            call!(clEnqueueMarker(self.raw(), event))
        })
    }

    /// Moves a buffer or an image to the queue's device, or with `HOST` to the host. This needs OpenCL 1.2.
    ///
    /// `CONTENT_UNDEFINED` is refused, since it would leave the object uninitialised.
    pub fn migrate(&self, object: &impl AsRef<Mem>, flags: MemMigrationFlags) -> Result<Event> {
        let supported = self.supports(Function::clEnqueueMigrateMemObjects)?;
        let (queue, flags, object) = (self.raw(), keeping_contents(flags)?, object.as_ref());
        let extent = self.extent_of(object)?;
        // SAFETY: the objects are live and of one context, and the list holds one.
        self.enqueue_on(&[(extent, Use::Write)], unsafe {
            command!(supported => clEnqueueMigrateMemObjects(queue, 1, &object.as_ptr(), flags))
        })
    }

    #[inline]
    pub(crate) fn raw(&self) -> cl_command_queue {
        self.handle.raw()
    }

    #[inline]
    fn supports(&self, function: Function) -> Result<Supported> {
        known(&self.handle.facts().context)?.supports(function)
    }

    /// A driver takes any handle for one of its own, so it must never be given another driver's.
    #[inline]
    pub(crate) fn check_context(&self, context: RawHandle, what: &'static str) -> Result<()> {
        if self.raw_context == context { Ok(()) } else { Err(foreign(what)) }
    }

    #[inline]
    pub(crate) fn extent_of<'m>(&self, object: &'m Mem) -> Result<&'m Extent> {
        self.check_context(object.raw_context, "memory object").map(|()| &object.facts().extent)
    }

    /// The only function that enqueues a command.
    #[inline(always)]
    pub(crate) fn enqueue(&self, command: impl Command) -> Result<Event> {
        let ((count, list), mut event) = (self.waits.argument()?, ptr::null_mut());
        command(count, list, &raw mut event)?;
        // SAFETY: the command has just returned this event.
        unsafe { Event::enqueued(event, &self.handle) }
    }

    /// Enqueues a command that uses this memory until its event is complete.
    fn enqueue_on(&self, uses: &[(&Extent, Use)], command: impl Command) -> Result<Event> {
        access::with_pending(uses.iter().copied(), || self.enqueue(command))
    }

    /// Enqueues a command between the host's memory and `extent`. After an error the driver has done with
    /// the host's memory.
    #[inline(always)]
    fn transfer(
        &self,
        blocking: Blocking,
        (extent, usage): (&Extent, Use),
        command: impl Command,
    ) -> Result<Event> {
        if blocking == Blocking::No {
            let enqueued = self.enqueue_on(&[(extent, usage)], command);
            return enqueued.map_err(|error| workarounds::after_failed_transfer(self, error));
        }
        let _no_new_mapping = extent.claim(usage)?;
        self.block_on(usage, command)
    }

    /// Enqueues a blocking command, and returns only once it has ended.
    #[inline(always)]
    fn block_on(&self, usage: Use, command: impl Command) -> Result<Event> {
        if !self.is_in_order {
            self.await_earlier_commands(usage)?;
        }
        match self.enqueue(command) {
            Ok(event) => workarounds::await_transfer(self, event),
            Err(error) => Err(workarounds::after_failed_transfer(self, error)),
        }
    }

    #[inline(never)]
    fn await_earlier_commands(&self, usage: Use) -> Result<()> {
        // They may be waiting for the host to supply this very data.
        let is_feeding = usage == Use::Write && user_event::is_any_incomplete(self.raw_context);
        if is_feeding || !self.waits.is_empty() { Ok(()) } else { self.marker()?.wait() }
    }

    /// The same queue with another wait list, whose events are the queue's own or have passed `after`.
    pub(crate) fn also_after<'b>(
        &'b self,
        events: impl IntoIterator<Item = &'b Event>,
    ) -> Commands<'b> {
        let mut commands =
            Commands { handle: self.handle.share(), waits: self.waits.clone(), ..*self };
        events.into_iter().for_each(|event| commands.waits.push(event));
        commands
    }
}

impl std::fmt::Debug for Commands<'_> {
    #[inline]
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Commands").field("queue", &self.raw()).finish_non_exhaustive()
    }
}

#[cold]
#[inline]
fn foreign(what: &str) -> Error {
    Error::invalid(format!("the queue does not belong to this {what}'s context"))
}

#[inline]
fn keeping_contents(flags: MemMigrationFlags) -> Result<u64> {
    match flags - MemMigrationFlags::HOST {
        refused if refused.is_empty() => Ok(flags.raw()),
        refused => Err(Error::invalid(format!("{refused} cannot be used safely"))),
    }
}

#[cold]
#[inline]
fn overlap() -> Error {
    Error::rejected(Status::MemCopyOverlap, "the source and the target of a copy overlap")
}
