//! The commands of a queue. None makes an info query, and none allocates.

use std::ptr;

use cl_api::Function;

use crate::call::list_argument;
use crate::memory::zeros;
use crate::user_event::has_incomplete_user_event;
use crate::{
    Buffer, CL_TRUE, Error, Event, Kernel, MemQueries, Plain, Queue, Result, cl_context, cl_event,
    cl_uint, workarounds,
};

/// A longer wait list goes on the heap.
const SHORT_WAIT_LIST: usize = 16;

impl Queue {
    /// Copies `data` into the buffer, from the element `offset` on, and waits until that is done.
    ///
    /// It follows all earlier commands, on an out-of-order queue too. There it does not while a
    /// [`UserEvent`](crate::UserEvent) of the context is incomplete: they may be waiting for this data.
    #[inline]
    pub fn write<T: Plain>(&self, buffer: &Buffer<T>, offset: usize, data: &[T]) -> Result<Event> {
        let (start, size) = self.transfer_range(buffer, offset, data.len())?;
        let (queue, buffer, data) = (self.as_ptr(), buffer.as_ptr(), data.as_ptr().cast());
        let needs_marker = !self.handle.facts().is_in_order
            && !self.held_context().is_ok_and(has_incomplete_user_event);
        // SAFETY: the command ends before `data`'s borrow does, and the range is inside both.
        self.transfer(needs_marker, |waits, after, event| unsafe {
            call!(clEnqueueWriteBuffer(
                queue, buffer, CL_TRUE, start, size, data, waits, after, event
            ))
        })
    }

    /// Fills `data` from the buffer, from the element `offset` on, and waits until that is done.
    ///
    /// It follows all earlier commands, on an out-of-order queue too.
    #[inline]
    pub fn read<T: Plain>(
        &self,
        buffer: &Buffer<T>,
        offset: usize,
        data: &mut [T],
    ) -> Result<Event> {
        let (start, size) = self.transfer_range(buffer, offset, data.len())?;
        let (queue, buffer, data) = (self.as_ptr(), buffer.as_ptr(), data.as_mut_ptr().cast());
        // SAFETY: the command ends before `data`'s borrow does; the range is inside both, and any bytes
        // are a `T`.
        self.transfer(!self.handle.facts().is_in_order, |waits, after, event| unsafe {
            call!(clEnqueueReadBuffer(
                queue, buffer, CL_TRUE, start, size, data, waits, after, event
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
    /// - With these arguments and sizes, the kernel stays inside its memory and has no data race, also
    ///   with other commands. On a CPU device it runs in this process.
    /// - If `after` holds a user event, no OpenCL object but an event is released until that is complete.
    ///   Dropping an object releases it, and also its parents if nothing else holds them.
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
        let (dimensions, global) = list_argument(global)?;
        let (offset, local) = (ptr::null(), local.map_or(ptr::null(), <[usize]>::as_ptr));
        let (queue, kernel) = (self.as_ptr(), kernel.as_ptr());
        // SAFETY: the lists have the stated lengths, and the caller vouches for the kernel.
        self.enqueue(after, |waits, after, event| unsafe {
            call!(clEnqueueNDRangeKernel(
                queue, kernel, dimensions, offset, global, local, waits, after, event
            ))
        })
    }

    /// An event that completes once all earlier commands have.
    #[inline]
    pub fn marker(&self) -> Result<Event> {
        let supported = self
            .held_context()
            .and_then(|context| context.supports(Function::clEnqueueMarkerWithWaitList));
        match supported {
            // SAFETY: the queue is live, and the wait list is empty.
            Ok(supported) => self.enqueue(&[], |waits, after, event| unsafe {
                call!(supported => clEnqueueMarkerWithWaitList(self.as_ptr(), waits, after, event))
            }),
            // SAFETY: the queue is live.
            Err(_) => self.enqueue(&[], |_, _, event| unsafe {
                call!(clEnqueueMarker(self.as_ptr(), event))
            }),
        }
    }

    /// Calls `command` with the last three arguments of every `clEnqueue…` function.
    #[inline]
    fn enqueue(
        &self,
        after: &[&Event],
        command: impl FnOnce(cl_uint, *const cl_event, *mut cl_event) -> Result<()>,
    ) -> Result<Event> {
        let (mut short, long): ([cl_event; SHORT_WAIT_LIST], Vec<cl_event>);
        let handles: &[cl_event] = if after.is_empty() {
            &[]
        } else if after.len() <= SHORT_WAIT_LIST {
            short = [ptr::null_mut(); SHORT_WAIT_LIST];
            short.iter_mut().zip(after).for_each(|(handle, event)| *handle = event.as_ptr());
            &short[..after.len()]
        } else {
            long = after.iter().map(|event| event.as_ptr()).collect();
            &long
        };
        let ((count, list), mut event) = (list_argument(handles)?, ptr::null_mut());
        command(count, list, &raw mut event)?;
        // SAFETY: the command has just returned this event.
        unsafe { Event::enqueued(event, &self.handle) }
    }

    /// Enqueues a command that uses host memory, and returns only once it has ended.
    #[inline]
    fn transfer(
        &self,
        needs_marker: bool,
        command: impl FnOnce(cl_uint, *const cl_event, *mut cl_event) -> Result<()>,
    ) -> Result<Event> {
        let enqueued = if needs_marker {
            self.marker().and_then(|marker| self.enqueue(&[&marker], command))
        } else {
            self.enqueue(&[], command)
        };
        workarounds::await_transfer(self, enqueued)
    }

    /// Fails unless the queue belongs to the context with this handle.
    #[cold]
    pub(crate) fn check_context(&self, context: cl_context, other: &str) -> Result<()> {
        if crate::CommandQueueQueries::context(self)? != context {
            return Err(Error::invalid(format!("the queue does not belong to this {other}")));
        }
        Ok(())
    }

    #[inline]
    fn transfer_range<T: Plain>(
        &self,
        buffer: &Buffer<T>,
        offset: usize,
        count: usize,
    ) -> Result<(usize, usize)> {
        match (&self.handle.facts().context, &buffer.facts().context) {
            (Ok(own), Ok(other)) if own == other => {}
            // An adopted object may lack its context, and the driver still knows the handle.
            _ => self.check_context(MemQueries::context(buffer)?, "buffer's context")?,
        }
        buffer.byte_range(offset, count)
    }
}
