//! Command queues, and the few commands that this crate enqueues.

use std::ptr;

use crate::call::list_argument;
use crate::functions::{
    clCreateCommandQueue, clCreateCommandQueueWithProperties, clEnqueueMarker,
    clEnqueueMarkerWithWaitList, clEnqueueNDRangeKernel, clEnqueueReadBuffer, clEnqueueWriteBuffer,
    clFinish, clFlush, clGetCommandQueueInfo,
};
use crate::handle::Handle;
use crate::loader::Entry;
use crate::memory::zeros;
use crate::{
    Buffer, CL_TRUE, ClVersions, CommandQueueProperties, CommandQueueQueries, Context, Device,
    Error, Event, Kernel, MemQueries, Plain, QueueProperty, Result, cl_context, cl_event, cl_int,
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
        let raw = match clCreateCommandQueueWithProperties.on(platform.version()?) {
            // SAFETY: the objects are live and of one platform, and the properties end in zero.
            Ok(entry) => entry
                .create(|create, status| unsafe { create(context, device, list.as_ptr(), status) }),
            // SAFETY: the objects are live and of one platform.
            Err(_) => clCreateCommandQueue.create(|create, status| unsafe {
                create(context, device, properties.raw(), status)
            }),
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
        self.enqueue(&clEnqueueWriteBuffer, |write, event| {
            // SAFETY: the call blocks, so `data` outlives it, and the range is inside both.
            unsafe {
                write(
                    self.as_ptr(),
                    buffer.as_ptr(),
                    CL_TRUE,
                    start,
                    size,
                    data.as_ptr().cast(),
                    0,
                    ptr::null(),
                    event,
                )
            }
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
        self.enqueue(&clEnqueueReadBuffer, |read, event| {
            // SAFETY: the call blocks, so `data` outlives it; the range is inside both, and any bytes are a `T`.
            unsafe {
                read(
                    self.as_ptr(),
                    buffer.as_ptr(),
                    CL_TRUE,
                    start,
                    size,
                    data.as_mut_ptr().cast(),
                    0,
                    ptr::null(),
                    event,
                )
            }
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
        self.enqueue(&clEnqueueNDRangeKernel, |run, event| {
            // SAFETY: the lists have the stated lengths, and the caller vouches for the kernel.
            unsafe {
                run(
                    self.as_ptr(),
                    kernel.as_ptr(),
                    dimensions,
                    ptr::null(),
                    global,
                    local,
                    waits,
                    after,
                    event,
                )
            }
        })
    }

    /// An event that completes once all earlier commands have.
    #[inline]
    pub fn marker(&self) -> Result<Event> {
        match clEnqueueMarkerWithWaitList.on(self.platform_version()?) {
            // SAFETY: the queue is live, and the wait list is empty.
            Ok(entry) => self.enqueue(entry, |mark, event| unsafe {
                mark(self.as_ptr(), 0, ptr::null(), event)
            }),
            Err(_) => {
                // SAFETY: the queue is live.
                self.enqueue(&clEnqueueMarker, |mark, event| unsafe { mark(self.as_ptr(), event) })
            }
        }
    }

    /// Sends the queued commands to the device.
    #[inline]
    pub fn flush(&self) -> Result<()> {
        // SAFETY: the queue is live.
        clFlush.call(|flush| unsafe { flush(self.as_ptr()) })
    }

    /// Waits until all queued commands are complete.
    #[inline]
    pub fn finish(&self) -> Result<()> {
        // SAFETY: the queue is live.
        clFinish.call(|finish| unsafe { finish(self.as_ptr()) })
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

    fn enqueue<F: Copy>(
        &self,
        entry: &Entry<F>,
        call: impl FnOnce(F, *mut cl_event) -> cl_int,
    ) -> Result<Event> {
        let mut event = ptr::null_mut();
        entry.call(|function| call(function, &raw mut event))?;
        // SAFETY: a command's event comes with one reference.
        unsafe { Event::adopt(event) }
    }
}
