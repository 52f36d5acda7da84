//! Command queues, and the few commands that this crate enqueues.

use std::ptr;

use cl_api::Function;

use crate::call::{Supported, list_argument};
use crate::handle::Handle;
use crate::memory::zeros;
use crate::{
    Buffer, CL_TRUE, ClVersions, CommandQueueProperties, CommandQueueQueries, Context, Device,
    Error, Event, Kernel, MemQueries, Plain, QueueProperty, Result, cl_context, cl_event,
};

/// A queue of commands for one device. It has the accessors of [`CommandQueueQueries`].
#[derive(Clone)]
pub struct Queue {
    handle: Handle,
}

counted!(Queue, cl_command_queue, clRetainCommandQueue, clReleaseCommandQueue);
answers!(CommandQueueInfo for Queue, clGetCommandQueueInfo, |queue| queue.as_ptr());
in_context!(Queue, CommandQueueQueries);

impl Queue {
    /// A queue for one of the context's devices. Events have time stamps only with `PROFILING_ENABLE`.
    #[inline]
    pub fn new(
        context: &Context,
        device: &Device,
        properties: CommandQueueProperties,
    ) -> Result<Self> {
        let platform = context.platform()?;
        device.attach(platform)?;
        let (context, device) = (context.as_ptr(), device.as_ptr());
        let list = [QueueProperty::Properties.raw(), properties.raw(), 0];
        let raw = match Supported::check(
            Function::clCreateCommandQueueWithProperties,
            platform.version()?,
        ) {
            // SAFETY: the objects are live and of one platform, and the properties end in zero.
            Ok(supported) => unsafe {
                create!(supported => clCreateCommandQueueWithProperties(context, device, list.as_ptr()))
            },
            // SAFETY: the objects are live and of one platform.
            Err(_) => unsafe { create!(clCreateCommandQueue(context, device, properties.raw())) },
        }?;
        // SAFETY: a new object comes with one reference.
        unsafe { Self::adopt(raw) }
    }

    /// The device that the queue feeds.
    #[inline]
    pub fn device(&self) -> Result<Device> {
        // SAFETY: a queue keeps its device alive.
        unsafe { Device::retain(CommandQueueQueries::device(self)?) }
    }

    /// The device's default device-side queue, if it has one.
    #[inline]
    pub fn device_default(&self) -> Result<Option<Self>> {
        // SAFETY: the driver has just named a live queue.
        CommandQueueQueries::device_default(self)?
            .map(|raw| unsafe { Self::retain(raw) })
            .transpose()
    }

    /// Copies `data` into the buffer, from the element `offset` on, and waits until that is done.
    pub fn write<T: Plain>(&self, buffer: &Buffer<T>, offset: usize, data: &[T]) -> Result<Event> {
        let (start, size) = self.transfer_range(buffer, offset, data.len())?;
        let (queue, buffer, data) = (self.as_ptr(), buffer.as_ptr(), data.as_ptr().cast());
        // SAFETY: the call blocks, so `data` outlives it, and the range is inside both.
        enqueue(|event| unsafe {
            call!(clEnqueueWriteBuffer(
                queue,
                buffer,
                CL_TRUE,
                start,
                size,
                data,
                0,
                ptr::null(),
                event
            ))
        })
    }

    /// Fills `data` from the buffer, from the element `offset` on, and waits until that is done.
    pub fn read<T: Plain>(
        &self,
        buffer: &Buffer<T>,
        offset: usize,
        data: &mut [T],
    ) -> Result<Event> {
        let (start, size) = self.transfer_range(buffer, offset, data.len())?;
        let (queue, buffer, data) = (self.as_ptr(), buffer.as_ptr(), data.as_mut_ptr().cast());
        // SAFETY: the call blocks, so `data` outlives it; the range is inside both, and any bytes are a `T`.
        enqueue(|event| unsafe {
            call!(clEnqueueReadBuffer(
                queue,
                buffer,
                CL_TRUE,
                start,
                size,
                data,
                0,
                ptr::null(),
                event
            ))
        })
    }

    /// The whole buffer, once all of it has been read.
    pub fn read_all<T: Plain>(&self, buffer: &Buffer<T>) -> Result<Vec<T>> {
        let mut data = zeros(buffer.element_count()?)?;
        self.read(buffer, 0, &mut data).map(|_| data)
    }

    /// Enqueues the kernel over `global` work-items, in work-groups of `local`, after the events in `after`.
    ///
    /// # Safety
    ///
    /// - The kernel and the events belong to this queue's platform.
    /// - The kernel's arguments are all set, and the objects among them are still alive.
    /// - With these arguments and sizes, the kernel stays inside its memory and has no data race. On a
    ///   CPU device it runs in this process.
    #[inline]
    pub unsafe fn run(
        &self,
        kernel: &Kernel,
        global: &[usize],
        local: Option<&[usize]>,
        after: &[&Event],
    ) -> Result<Event> {
        if global.is_empty() || local.is_some_and(|local| local.len() != global.len()) {
            return Err(Error::invalid(
                "the global size needs a dimension, and the local size as many as it",
            ));
        }
        let after: Vec<cl_event> = after.iter().map(|event| event.as_ptr()).collect();
        let ((dimensions, global), (waits, after)) =
            (list_argument(global)?, list_argument(&after)?);
        let local = local.map_or(ptr::null(), <[usize]>::as_ptr);
        let (queue, kernel) = (self.as_ptr(), kernel.as_ptr());
        // SAFETY: the lists have the stated lengths, and the caller vouches for the kernel.
        enqueue(|event| unsafe {
            call!(clEnqueueNDRangeKernel(
                queue,
                kernel,
                dimensions,
                ptr::null(),
                global,
                local,
                waits,
                after,
                event
            ))
        })
    }

    /// An event that completes once all earlier commands have.
    #[inline]
    pub fn marker(&self) -> Result<Event> {
        match Supported::check(Function::clEnqueueMarkerWithWaitList, self.platform_version()?) {
            // SAFETY: the queue is live, and the wait list is empty.
            Ok(supported) => enqueue(|event| unsafe {
                call!(supported => clEnqueueMarkerWithWaitList(self.as_ptr(), 0, ptr::null(), event))
            }),
            // SAFETY: the queue is live.
            Err(_) => enqueue(|event| unsafe { call!(clEnqueueMarker(self.as_ptr(), event)) }),
        }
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

    #[inline]
    pub(crate) fn check_context(&self, context: cl_context, other: &str) -> Result<()> {
        if CommandQueueQueries::context(self)? != context {
            return Err(Error::invalid(format!("the queue does not belong to this {other}")));
        }
        Ok(())
    }

    fn transfer_range<T: Plain>(
        &self,
        buffer: &Buffer<T>,
        offset: usize,
        count: usize,
    ) -> Result<(usize, usize)> {
        self.check_context(MemQueries::context(buffer)?, "buffer's context")?;
        buffer.byte_range(offset, count)
    }
}

fn enqueue(call: impl FnOnce(*mut cl_event) -> Result<()>) -> Result<Event> {
    let mut event = ptr::null_mut();
    call(&raw mut event)?;
    // SAFETY: a command's event comes with one reference.
    unsafe { Event::adopt(event) }
}
