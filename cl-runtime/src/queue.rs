//! Command queues.

use std::ops::Deref;

use cl_api::Function;

use crate::builder::QueueBuilder;
use crate::command::Commands;
use crate::handle::{Handle, known};
use crate::limits::DeviceLimits;
use crate::reference::{RawHandle, Reference};
use crate::{
    CommandQueueProperties, CommandQueueQueries, Context, Device, Error, Result, cl_command_queue,
    user_event, workarounds,
};

/// A queue of commands for one device. It has the accessors of [`CommandQueueQueries`], and dereferences to
/// [`Commands`], which says how commands block and fail.
///
/// Dropping it flushes it.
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

pub(crate) struct Facts {
    pub context: Result<Context>,
    pub raw_context: RawHandle,
    pub device: Result<Device>,
    pub is_in_order: bool,
    /// The feature that commands on images would need.
    pub lacking_for_images: Option<&'static str>,
    pub limits: DeviceLimits,
}

counted!(Facts, cl_command_queue, [clRetainCommandQueue, clReleaseCommandQueue]);
adoptable!(Queue in commands, cl_command_queue, Facts, |raw| Self::of(Handle::adopt(raw, |object| Facts::read(object))?));
answers!(CommandQueueInfo for Queue, clGetCommandQueueInfo, |queue| queue.as_ptr());
answers!(CommandQueueInfo for Reference<Facts>, clGetCommandQueueInfo, |queue| queue.raw());
in_context!(Queue, |queue| known(&queue.handle.facts().context));

impl Facts {
    #[inline]
    fn of(
        context: Result<Context>,
        raw_context: RawHandle,
        device: Result<Device>,
        is_in_order: bool,
    ) -> Self {
        let lacking_for_images = device
            .as_ref()
            .ok()
            .and_then(|device| workarounds::lacking_for_images(known(&context), device));
        let limits = DeviceLimits::of(device.as_ref().ok());
        Self { context, raw_context, device, is_in_order, lacking_for_images, limits }
    }

    /// # Safety
    ///
    /// The queue's context and device are live.
    #[inline]
    unsafe fn read(queue: &Reference<Self>) -> Self {
        let raw_context = queue.context();
        // SAFETY: the contract is the caller's.
        let (context, device) =
            unsafe { (parent!(Context, raw_context.clone()), parent!(Device, queue.device())) };
        let raw_context = RawHandle(raw_context.unwrap_or_default());
        Self::of(context, raw_context, device, queue.properties().is_ok_and(is_in_order))
    }

    /// Whether a command of the queue may be waiting for a user event.
    #[inline]
    pub(crate) fn may_be_held_back(&self) -> bool {
        user_event::is_any_awaited(self.raw_context)
    }
}

#[inline]
fn is_in_order(properties: CommandQueueProperties) -> bool {
    !properties.contains(CommandQueueProperties::OUT_OF_ORDER_EXEC_MODE_ENABLE)
}

#[inline]
pub(crate) fn flush(queue: &Handle<Facts>) -> Result<()> {
    if workarounds::flush_would_hang(queue.facts()) {
        return Ok(());
    }
    // SAFETY: the queue is live.
    unsafe { call!(clFlush(queue.raw())) }
}

impl Queue {
    /// A queue for one of the context's devices. Events have time stamps only with `PROFILING_ENABLE`.
    ///
    /// A queue with `ON_DEVICE_DEFAULT` is never released, since [`device_default`](Self::device_default)
    /// can return it at any time.
    ///
    /// # Errors
    ///
    /// The device is not one of the context's, or [`Error::Rejected`] if it lacks a property.
    #[inline]
    pub fn new(
        context: &Context,
        device: &Device,
        properties: CommandQueueProperties,
    ) -> Result<Self> {
        Self::builder().properties(properties).build(context, device)
    }

    /// Starts a queue with further properties, such as a priority.
    #[inline]
    pub fn builder() -> QueueBuilder {
        QueueBuilder::default()
    }

    #[inline]
    pub(crate) fn of(handle: Handle<Facts>) -> Self {
        Self { commands: Commands::of(handle) }
    }

    /// # Safety
    ///
    /// `raw` is null, or a new queue that was made with these arguments.
    #[inline]
    pub(crate) unsafe fn created(
        raw: cl_command_queue,
        context: &Context,
        device: &Device,
        properties: CommandQueueProperties,
    ) -> Result<Self> {
        let raw_context = RawHandle(context.as_ptr());
        let facts = Facts::of(
            Ok(context.share()),
            raw_context,
            Ok(device.share()),
            is_in_order(properties),
        );
        // SAFETY: a new object comes with one reference.
        let handle = unsafe { Handle::new(raw, facts) }?;
        if properties.contains(CommandQueueProperties::ON_DEVICE_DEFAULT) {
            handle.leak();
        }
        Ok(Self::of(handle))
    }

    /// The device that the queue feeds.
    #[inline]
    pub fn device(&self) -> Result<Device> {
        self.handle.facts().device.clone()
    }

    /// The device's default device-side queue, if it has one.
    #[inline]
    pub fn device_default(&self) -> Result<Option<Self>> {
        // SAFETY: a default queue that safe code has made is never released.
        unsafe { parent!(Option<Queue>, CommandQueueQueries::device_default(self)) }
    }

    /// Makes this device-side queue its device's default one, which is never released. This needs OpenCL 2.1.
    ///
    /// # Errors
    ///
    /// The queue is not device-side, or the platform is older than OpenCL 2.1.
    #[inline]
    pub fn set_device_default(&self) -> Result<()> {
        let (context, device) = (self.held_context()?, known(&self.handle.facts().device)?);
        let supported = context.supports(Function::clSetDefaultDeviceCommandQueue)?;
        if !self.properties()?.contains(CommandQueueProperties::ON_DEVICE) {
            return Err(Error::invalid(
                "only a queue with CL_QUEUE_ON_DEVICE can be the default one",
            ));
        }
        self.handle.leak();
        // SAFETY: the objects are live and belong together.
        unsafe {
            call!(supported => clSetDefaultDeviceCommandQueue(context.as_ptr(), device.as_ptr(), self.as_ptr()))
        }
    }

    /// Sends the queued commands to the device.
    #[inline]
    pub fn flush(&self) -> Result<()> {
        flush(&self.handle)
    }

    /// Waits until all queued commands are complete.
    #[inline]
    pub fn finish(&self) -> Result<()> {
        // SAFETY: the queue is live.
        unsafe { call!(clFinish(self.as_ptr())) }
    }
}

impl Clone for Queue {
    #[inline]
    fn clone(&self) -> Queue {
        Self::of(self.handle.clone())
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
    /// Releasing a queue flushes it, but its events put the release off.
    #[inline]
    fn drop(&mut self) {
        if self.handle.is_shared() {
            let _ = self.flush();
        }
    }
}
