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

/// A queue of commands for one device.
///
/// Create one with [`new`](Self::new) or a [`builder`](Self::builder).
///
/// It dereferences to [`Commands`], which has the commands and says how they block and fail. It also has the accessors
/// of [`CommandQueueQueries`].
///
/// Dropping a queue flushes it, and does not wait. The queue is released once its commands have ended.
///
#[doc = spec!(clGetCommandQueueInfo, clRetainCommandQueue, clReleaseCommandQueue)]
///
/// # Examples
///
/// ```
#[doc = setup!()]
/// let queue = Queue::new(&context, &device, Default::default())?;
/// let buffer = Buffer::zeroed(&context, MemFlags::READ_WRITE, 4)?;
/// queue.fill(&buffer, .., 7)?;
/// queue.write(&buffer, 0, &[1, 2])?;
/// assert_eq!(queue.read_all(&buffer)?, [1, 2, 7, 7]);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "clGetCommandQueueInfo", alias = "clRetainCommandQueue")]
#[doc(alias = "clReleaseCommandQueue", alias = "cl_command_queue", alias = "CommandQueue")]
pub struct Queue {
    commands: Commands<'static>,
}

/// A queue with a wait list. Its methods enqueue the commands.
///
/// A [`Queue`] dereferences to this type with an empty wait list, and [`Queue::after`] makes one with events. Offsets,
/// ranges and sizes count elements or pixels, and not bytes.
///
/// The methods whose names start with `read`, `write` or `map` block, unless they end in `_async`. The other commands
/// return at once. A blocking command without a wait list follows all earlier commands of its queue. On an out-of-order
/// queue, it does not follow those that an incomplete user event holds back.
///
/// A command on an empty range does nothing, but its event is ordered like any other.
///
/// # Errors
///
/// Every command is checked before it reaches the driver. It fails if:
///
/// - a range is out of bounds ([`Error::OutOfBounds`]);
/// - an object or an event belongs to another context ([`Error::ForeignObject`]);
/// - an event of the wait list has failed ([`Error::Terminated`]);
/// - a mapping of the same memory is in the way ([`Error::Mapped`]);
/// - a memory object's flags forbid it;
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

    /// Returns the queue's commands with a wait list, so that each of them first waits for these events.
    ///
    /// The events' queues are flushed, as OpenCL requires. OpenCL also forbids a release while a command waits for a
    /// [`UserEvent`](crate::UserEvent). So if an object of the context is dropped during that time, it is released only
    /// once the user event has ended.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let other_queue = Queue::new(&context, &device, Default::default())?;
    /// let buffer = Buffer::zeroed(&context, MemFlags::READ_WRITE, 2)?;
    /// let filled = other_queue.fill(&buffer, .., 7)?;
    /// assert_eq!(queue.after([&filled]).read_all(&buffer)?, [7, 7]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clEnqueueWaitForEvents", alias = "event_wait_list")]
    pub fn after<'a>(&self, events: impl IntoIterator<Item = &'a Event>) -> Commands<'a> {
        self.also_after(events)
    }

    /// Returns the context that the queue belongs to.
    ///
    /// # Errors
    ///
    /// It fails only for a queue that was adopted from a raw handle, if the driver would not retain its context.
    pub fn context(&self) -> Result<Context> {
        self.handle.context.if_retained()
    }

    /// Returns the device that runs the queue's commands.
    ///
    /// # Errors
    ///
    /// It fails only for a queue that was adopted from a raw handle, if the driver would not name its device.
    pub fn device(&self) -> Result<Device> {
        self.handle.device.clone()
    }

    /// Returns the device's default device-side queue, if it has one.
    ///
    /// # Errors
    ///
    /// It fails if the driver refuses the query, which needs OpenCL 2.1.
    pub fn device_default(&self) -> Result<Option<Self>> {
        // SAFETY: the context keeps each default queue that safe code has created, and `self` keeps the context.
        CommandQueueQueries::device_default(self)?
            .map(|raw| unsafe { Self::retain(raw) })
            .transpose()
    }

    /// Makes this device-side queue the default one of its device. It then lives as long as the context.
    ///
    #[doc = spec!(clSetDefaultDeviceCommandQueue)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::InvalidArgument`] if the queue is not device-side, and with [`Error::TooOld`] before
    /// OpenCL 2.1.
    ///
    /// # Examples
    ///
    /// ```no_run
    #[doc = setup!()]
    /// let properties = CommandQueueProperties::ON_DEVICE
    ///     | CommandQueueProperties::OUT_OF_ORDER_EXEC_MODE_ENABLE;
    /// let on_device = Queue::new(&context, &device, properties)?;
    /// on_device.set_device_default()?;
    /// assert_eq!(queue.device_default()?, Some(on_device));
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clSetDefaultDeviceCommandQueue")]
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

    /// Sends the queued commands to the device, without waiting for them to end.
    ///
    #[doc = spec!(clFlush)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::Call`] if the driver fails.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let buffer = Buffer::zeroed(&context, MemFlags::READ_WRITE, 2)?;
    /// queue.fill(&buffer, .., 7)?;
    /// queue.flush()?;
    /// // The device works while the host does something else.
    /// assert_eq!(queue.read_all(&buffer)?, [7, 7]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clFlush")]
    pub fn flush(&self) -> Result<()> {
        self.handle.tracker().flush(&self.handle.sequence)
    }

    /// Waits until all queued commands have ended, including those that other code has enqueued through the raw handle.
    ///
    #[doc = spec!(clFinish)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::Call`] if the driver fails. To learn whether a command has succeeded, ask its event.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let buffer = Buffer::zeroed(&context, MemFlags::READ_WRITE, 2)?;
    /// let filled = queue.fill(&buffer, .., 7)?;
    /// queue.finish()?;
    /// assert!(matches!(filled.outcome(), Some(Ok(()))));
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clFinish")]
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
    /// Returns the queue that holds the command, or `None` for a user event.
    ///
    /// # Errors
    ///
    /// It fails only for an event that was adopted from a raw handle, if the driver would not name or retain its queue.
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
