//! Command queues. Their commands are in `command`.

use std::ops::Deref;

use cl_api::Function;
use cl_query::{CommandQueueQueries, cl_command_queue};

use super::context::Context;
use super::driver::answers;
use super::event::Event;
use super::handle::{Handle, Ownership, object};
use super::queue_state::QueueState;
use super::wait_list::WaitList;
use crate::error::kinds::{Error, Result, require};
use crate::ffi::call::call;
use crate::ffi::device::Device;
use crate::sync::sequence::QueueKind;

/// A queue of commands for one device. It has the accessors of [`CommandQueueQueries`], and dereferences to
/// [`Commands`], which says how commands block and fail.
///
/// Dropping it flushes it, and does not wait: it is released once its commands have ended.
///
/// ```
/// # use cl_runtime::*;
/// # let device = Selector::new().first()?;
/// # let context = Context::new([&device])?;
/// let queue = Queue::new(&context, &device, CommandQueueProperties::PROFILING_ENABLE)?;
/// let buffer = Buffer::zeroed(&context, MemFlags::READ_WRITE, 1024)?;
/// let written = queue.write(&buffer, 0, &[1.5_f32; 1024])?;
/// println!("the write took {:?}", written.duration()?);
/// # Ok::<(), Error>(())
/// ```
pub struct Queue {
    commands: Commands<'static>,
}

/// A queue with a wait list. Its methods enqueue the commands.
///
/// Offsets, ranges and sizes count elements or pixels. `read…`, `write…` and `map…` block, unless they end
/// in `_async`; every other command returns at once. A command that blocks and has no wait list follows
/// all earlier commands. On an out-of-order queue it follows all but those that a user event holds back.
///
/// A command on an empty range does nothing, and its event is ordered as any other.
///
/// # Errors
///
/// A command fails if:
///
/// - a range is out of bounds;
/// - an object or event belongs to another context;
/// - an event of the wait list has failed;
/// - a memory object's flags forbid it;
/// - a mapping of the same memory is in the way;
/// - the device or its OpenCL version lacks the command.
pub struct Commands<'a> {
    pub(crate) handle: Handle<QueueState>,
    pub(crate) waits: WaitList<'a>,
}

object!(Queue, cl_command_queue, self.commands.handle);
answers!(CommandQueueInfo for Queue, clGetCommandQueueInfo, |queue| queue.handle.lock(); queue.as_ptr());

impl Queue {
    pub(crate) fn from_handle(handle: Handle<QueueState>) -> Self {
        Self { commands: Commands { handle, waits: WaitList::new() } }
    }

    /// # Safety
    ///
    /// `raw` is null, or a live queue whose parents are live. With `Adopt`, the caller gives up a reference to it.
    unsafe fn acquire(raw: cl_command_queue, ownership: Ownership) -> Result<Self> {
        // SAFETY: the queue and its parents are live, and with `Adopt` it has a reference to give up.
        unsafe { QueueState::acquire(raw, ownership) }.map(Self::from_handle)
    }

    /// The queue's commands, each of which first waits for these events.
    ///
    /// Their queues are flushed, as OpenCL requires. While a command waits for a [`UserEvent`](crate::UserEvent),
    /// the release of each object of the context that is dropped waits for that event too, as OpenCL also requires.
    pub fn after<'a>(&self, events: impl IntoIterator<Item = &'a Event>) -> Commands<'a> {
        self.also_after(events)
    }

    /// The context that the queue belongs to.
    pub fn context(&self) -> Result<Context> {
        self.handle.context.if_retained()
    }

    /// The device that the queue feeds.
    pub fn device(&self) -> Result<Device> {
        self.handle.device.clone()
    }

    /// The device's default device-side queue, if it has one.
    pub fn device_default(&self) -> Result<Option<Self>> {
        // SAFETY: the context keeps each default queue that safe code has created, and `self` keeps the context.
        CommandQueueQueries::device_default(self)?
            .map(|raw| unsafe { Self::retain(raw) })
            .transpose()
    }

    /// Makes this device-side queue its device's default one, which lives as long as the context. This needs
    /// OpenCL 2.1.
    ///
    /// # Errors
    ///
    /// The queue is not device-side, or the platform is older than OpenCL 2.1.
    pub fn set_device_default(&self) -> Result<()> {
        let context = &self.handle.context;
        let device = require(&self.handle.device)?;
        let supported = context.supports(Function::clSetDefaultDeviceCommandQueue)?;
        if !self.handle.is_on_device {
            return Err(Error::invalid(
                "only a queue with CL_QUEUE_ON_DEVICE can be the default one",
            ));
        }
        self.handle.keep_as_default();
        // SAFETY: the objects are live, and the queue was created for this context and device.
        Ok(unsafe {
            call!(context.lock(); supported => clSetDefaultDeviceCommandQueue(context.as_ptr(), device.as_ptr(), self.as_ptr()))
        }?)
    }

    /// Sends the queued commands to the device.
    pub fn flush(&self) -> Result<()> {
        self.handle.tracker().flush(&self.handle.sequence)
    }

    /// Waits until all queued commands have ended. Their events say whether they succeeded.
    pub fn finish(&self) -> Result<()> {
        self.handle.tracker().finish(&self.handle.sequence)
    }
}

impl<'a> Commands<'a> {
    /// The same queue with a longer wait list.
    pub(crate) fn also_after<'b>(&self, events: impl IntoIterator<Item = &'b Event>) -> Commands<'b>
    where
        'a: 'b,
    {
        let mut waits: WaitList<'b> = self.waits.clone();
        events.into_iter().for_each(|event| waits.push(event, &self.handle));
        Commands { handle: self.handle.clone(), waits }
    }

    #[inline(always)]
    pub(crate) fn raw(&self) -> cl_command_queue {
        self.handle.raw()
    }
}

impl Event {
    /// The queue that holds the command; `None` for a user event.
    pub fn command_queue(&self) -> Result<Option<Queue>> {
        Ok(self.held_queue()?.cloned().map(Queue::from_handle))
    }
}

impl Clone for Queue {
    fn clone(&self) -> Self {
        Self::from_handle(self.handle.clone())
    }
}

impl Deref for Queue {
    type Target = Commands<'static>;

    #[inline]
    fn deref(&self) -> &Commands<'static> {
        &self.commands
    }
}

impl Drop for Queue {
    /// Releasing a queue flushes it, but its events and its commands put the release off.
    fn drop(&mut self) {
        if !self.handle.is_on_device && self.handle.sequence.kind != QueueKind::Internal {
            self.flush().unwrap_or_else(|cause| self.handle.tracker().report(cause));
        }
    }
}

impl std::fmt::Debug for Commands<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Commands").field("queue", &self.raw()).finish_non_exhaustive()
    }
}
