//! Command queues.

use cl_api::Function;

use crate::handle::{Handle, known};
use crate::reference::Reference;
use crate::{
    CommandQueueProperties, CommandQueueQueries, Context, Device, QueueProperty, Result, limits,
};

/// A queue of commands for one device. It has the accessors of [`CommandQueueQueries`].
///
/// Dropping it flushes it.
#[derive(Clone)]
pub struct Queue {
    pub(crate) handle: Handle<Facts>,
}

pub(crate) struct Facts {
    pub context: Result<Context>,
    device: Result<Device>,
    pub is_in_order: bool,
}

counted!(Facts, cl_command_queue, [clRetainCommandQueue, clReleaseCommandQueue]);
adoptable!(Queue, cl_command_queue, Facts, |raw| Self { handle: Handle::adopt(raw, Facts::read)? });
answers!(CommandQueueInfo for Queue, clGetCommandQueueInfo, |queue| queue.as_ptr());
answers!(CommandQueueInfo for Reference<Facts>, clGetCommandQueueInfo, |queue| queue.raw());
in_context!(Queue, |queue| known(&queue.handle.facts().context));

impl Facts {
    /// # Safety
    ///
    /// The queue's context and device are live.
    #[inline]
    unsafe fn read(queue: &Reference<Self>) -> Self {
        // SAFETY: the contract is the caller's.
        let (context, device) =
            unsafe { (parent!(Context, queue.context()), parent!(Device, queue.device())) };
        Self { context, device, is_in_order: queue.properties().is_ok_and(is_in_order) }
    }
}

#[inline]
fn is_in_order(properties: CommandQueueProperties) -> bool {
    !properties.contains(CommandQueueProperties::OUT_OF_ORDER_EXEC_MODE_ENABLE)
}

impl Queue {
    /// A queue for one of the context's devices. Events have time stamps only with `PROFILING_ENABLE`.
    ///
    /// A queue with `ON_DEVICE_DEFAULT` is never released, since [`device_default`](Self::device_default)
    /// can return it at any time.
    #[inline]
    pub fn new(
        context: &Context,
        device: &Device,
        properties: CommandQueueProperties,
    ) -> Result<Self> {
        device.check_platform(context.platform()?)?;
        limits::check_queue_properties(device, properties)?;
        context.facts()?.driver.before_use_of(device);
        let facts = Facts {
            context: Ok(context.share()),
            device: Ok(device.share()),
            is_in_order: is_in_order(properties),
        };
        let supported = context.supports(Function::clCreateCommandQueueWithProperties);
        let (context, device) = (context.as_ptr(), device.as_ptr());
        let list = [QueueProperty::Properties.raw(), properties.raw(), 0];
        let raw = match supported {
            // SAFETY: the objects are live and of one platform, and the properties end in zero.
            Ok(supported) => unsafe {
                create!(supported => clCreateCommandQueueWithProperties(context, device, list.as_ptr()))
            },
            // SAFETY: the objects are live and of one platform.
            Err(_) => unsafe { create!(clCreateCommandQueue(context, device, properties.raw())) },
        }?;
        // SAFETY: a new object comes with one reference.
        let handle = unsafe { Handle::new(raw, facts) }?;
        if properties.contains(CommandQueueProperties::ON_DEVICE_DEFAULT) {
            handle.leak();
        }
        Ok(Self { handle })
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

    /// Sends the queued commands to the device.
    #[inline]
    pub fn flush(&self) -> Result<()> {
        // SAFETY: the queue is live.
        unsafe { call!(clFlush(self.as_ptr())) }
    }

    /// Waits until all queued commands are complete.
    #[inline]
    pub fn finish(&self) -> Result<()> {
        // SAFETY: the queue is live.
        unsafe { call!(clFinish(self.as_ptr())) }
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
