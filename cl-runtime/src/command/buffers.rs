//! Commands on ranges of buffers.

use std::ffi::c_void;
use std::ops::{Range, RangeBounds};
use std::ptr;

use cl_api::Function;
use cl_query::MemFlags;

use super::enqueue::{Blocking, Command, command};
use super::operation::{Operation, pattern_of};
use super::outcome::Outcome;
use super::transfer::{Source, Target, Transfer, TransferError};
use crate::data::plain::{Plain, zeros_to_overwrite};
use crate::error::kinds::Result;
use crate::object::buffer::Buffer;
use crate::object::event::Event;
use crate::object::memory::Mem;
use crate::object::memory_flags::check_host_access;
use crate::object::queue::Commands;
use crate::object::ranges::{bounded, byte_range};
use crate::sync::backend::Access;

/// The most that a fill stages at a time, where the driver cannot do it.
pub(super) const STAGED_BYTES: usize = 1 << 20;

/// # Buffers
impl Commands<'_> {
    /// Reads `data.len()` elements of the buffer into `data`, starting at the element `offset`, and waits for them.
    ///
    #[doc = spec!(clEnqueueReadBuffer)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::OutOfBounds`](crate::Error::OutOfBounds) if the buffer ends before `data` is full. The
    /// [checks of every command](Commands#errors) apply too.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let buffer = Buffer::from_slice(&context, MemFlags::READ_WRITE, &[1, 2, 3, 4])?;
    /// let mut pair = [0; 2];
    /// queue.read(&buffer, 1, &mut pair)?;
    /// assert_eq!(pair, [2, 3]);
    /// assert!(matches!(queue.read(&buffer, 3, &mut pair), Err(Error::OutOfBounds { .. })));
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clEnqueueReadBuffer")]
    #[inline(always)]
    pub fn read<T: Plain>(
        &self,
        buffer: &Buffer<T>,
        offset: usize,
        data: &mut [T],
    ) -> Result<Event> {
        // SAFETY: the command ends before the borrow does.
        unsafe { self.read_into(Blocking::Yes, buffer, offset, data) }
    }

    /// Reads the whole buffer into a new vector, and waits for it.
    ///
    #[doc = spec!(clEnqueueReadBuffer)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::OutOfMemory`](crate::Error::OutOfMemory) if the vector cannot be allocated. The
    /// [checks of every command](Commands#errors) apply too.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let buffer = Buffer::from_slice(&context, MemFlags::READ_WRITE, &[1, 2, 3])?;
    /// assert_eq!(queue.read_all(&buffer)?, [1, 2, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clEnqueueReadBuffer")]
    pub fn read_all<T: Plain>(&self, buffer: &Buffer<T>) -> Result<Vec<T>> {
        let mut data = zeros_to_overwrite::<T>(buffer.len())?;
        self.view_of(buffer)?;
        let (_, size) = buffer.byte_span(0, data.len())?;
        let bytes = ptr::slice_from_raw_parts_mut(data.as_mut_ptr().cast(), size);
        // SAFETY: these are the bytes of the buffer's elements in the vector, and any bytes are a `T`.
        unsafe { self.read_start(buffer.as_ref(), bytes) }.map(|()| data)
    }

    /// # Safety
    ///
    /// The buffer is of the queue's context, and has at least as many bytes as `data`, which may be overwritten.
    unsafe fn read_start(&self, buffer: &Mem, data: *mut [u8]) -> Result<()> {
        if data.is_empty() {
            return self.do_nothing(Blocking::Yes);
        }
        check_host_access(buffer.state().flags, Access::Read)?;
        // SAFETY: the range is inside both, and the call blocks until the command has ended.
        let read = unsafe { self.read_command(buffer, 0, data.len(), data.cast()) };
        self.read_without_event(buffer.state().view.used_for(Access::Read), read)
            .map_err(|error| self.explain_buffer_command(error, Some(buffer), None))
    }

    /// Starts a [`read`](Self::read) without waiting for it. The transfer owns `data` until it has ended.
    ///
    #[doc = spec!(clEnqueueReadBuffer)]
    ///
    /// # Errors
    ///
    /// It fails as [`read`](Self::read) does, and the error gives `data` back.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let buffer = Buffer::from_slice(&context, MemFlags::READ_WRITE, &[1, 2, 3, 4])?;
    /// let transfer = queue.read_async(&buffer, 2, vec![0; 2])?;
    /// // The host is free to do other work here.
    /// assert_eq!(transfer.wait()?, [3, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clEnqueueReadBuffer")]
    pub fn read_async<T: Plain, H: Target<T>>(
        &self,
        buffer: &Buffer<T>,
        offset: usize,
        data: H,
    ) -> Result<Transfer<H>, TransferError<H>> {
        // SAFETY: the transfer keeps the memory until the command ends.
        Transfer::filling(data, |data| unsafe {
            self.read_into(Blocking::No, buffer, offset, data)
        })
    }

    /// Writes `data` into the buffer, starting at the element `offset`, and waits for that.
    ///
    #[doc = spec!(clEnqueueWriteBuffer)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::OutOfBounds`](crate::Error::OutOfBounds) if `data` does not fit. The
    /// [checks of every command](Commands#errors) apply too.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let buffer = Buffer::zeroed(&context, MemFlags::READ_WRITE, 4)?;
    /// queue.write(&buffer, 1, &[7, 8])?;
    /// assert_eq!(queue.read_all(&buffer)?, [0, 7, 8, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clEnqueueWriteBuffer")]
    #[inline(always)]
    pub fn write<T: Plain>(&self, buffer: &Buffer<T>, offset: usize, data: &[T]) -> Result<Event> {
        // SAFETY: the command ends before the borrow does.
        unsafe { self.write_from(Blocking::Yes, buffer, offset, data) }
    }

    /// Starts a [`write`](Self::write) without waiting for it. The transfer owns `data` until it has ended.
    ///
    #[doc = spec!(clEnqueueWriteBuffer)]
    ///
    /// # Errors
    ///
    /// It fails as [`write`](Self::write) does, and the error gives `data` back.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let buffer = Buffer::zeroed(&context, MemFlags::READ_WRITE, 3)?;
    /// let transfer = queue.write_async(&buffer, 0, vec![1, 2, 3])?;
    /// assert_eq!(queue.after([transfer.event()]).read_all(&buffer)?, [1, 2, 3]);
    ///
    /// let refused = queue.write_async(&buffer, 2, vec![4, 5]).unwrap_err();
    /// assert_eq!(refused.memory, Some(vec![4, 5]));
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clEnqueueWriteBuffer")]
    pub fn write_async<T: Plain, H: Source<T>>(
        &self,
        buffer: &Buffer<T>,
        offset: usize,
        data: H,
    ) -> Result<Transfer<H>, TransferError<H>> {
        // SAFETY: the transfer keeps the memory until the command ends.
        Transfer::reading(data, |data| unsafe {
            self.write_from(Blocking::No, buffer, offset, data)
        })
    }

    /// Copies a range of `source` into `target`, starting at the element `offset` of `target`.
    ///
    #[doc = spec!(clEnqueueCopyBuffer)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::Rejected`](crate::Error::Rejected) if the two ranges overlap in memory. The
    /// [checks of every command](Commands#errors) apply too.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let source = Buffer::from_slice(&context, MemFlags::READ_WRITE, &[1, 2, 3])?;
    /// let target = Buffer::zeroed(&context, MemFlags::READ_WRITE, 4)?;
    /// queue.copy(&source, 1.., &target, 2)?;
    /// assert_eq!(queue.read_all(&target)?, [0, 0, 2, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clEnqueueCopyBuffer")]
    pub fn copy<T: Plain>(
        &self,
        source: &Buffer<T>,
        range: impl RangeBounds<usize>,
        target: &Buffer<T>,
        offset: usize,
    ) -> Result<Event> {
        self.enqueue_operation(Operation::copy(self, source, range, target, offset)?)
    }

    /// Sets each element of a range to `value`.
    ///
    /// The driver can do this in one command from OpenCL 1.2 on, if the size of `T` is a power of two up to 128 bytes.
    /// Otherwise this enqueues several copies, and returns a marker that follows them.
    ///
    #[doc = spec!(clEnqueueFillBuffer)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::OutOfBounds`](crate::Error::OutOfBounds) if the range is not inside the buffer. The
    /// [checks of every command](Commands#errors) apply too.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let buffer = Buffer::zeroed(&context, MemFlags::READ_WRITE, 4)?;
    /// queue.fill(&buffer, 1..3, 7)?;
    /// assert_eq!(queue.read_all(&buffer)?, [0, 7, 7, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clEnqueueFillBuffer")]
    pub fn fill<T: Plain>(
        &self,
        buffer: &Buffer<T>,
        range: impl RangeBounds<usize>,
        value: T,
    ) -> Result<Event> {
        self.fill_as(buffer, range, value)
    }

    pub(crate) fn fill_as<T: Plain, O: Outcome>(
        &self,
        buffer: &Buffer<T>,
        range: impl RangeBounds<usize>,
        value: T,
    ) -> Result<O> {
        let elements = bounded(range, buffer.len());
        if self.supports(Function::clEnqueueFillBuffer).is_ok() && pattern_of(&value).is_ok() {
            return self.enqueue_operation(Operation::fill(self, buffer, elements, &value)?);
        }
        self.view_of(buffer)?;
        if byte_range::<T>(elements.clone(), buffer.len())?.1 == 0 {
            return self.do_nothing(Blocking::No);
        }
        Ok(O::from_event(self, &self.fill_by_copies(buffer, elements, value)?))
    }

    fn fill_by_copies<T: Plain>(
        &self,
        buffer: &Buffer<T>,
        elements: Range<usize>,
        value: T,
    ) -> Result<Event> {
        let step = elements.len().min(STAGED_BYTES.div_ceil(size_of::<T>()));
        let context = &self.handle.context;
        let staged = Buffer::from_slice(context, MemFlags::READ_ONLY, &vec![value; step])?;
        let copy = |start| self.copy(&staged, ..step.min(elements.end - start), buffer, start);
        let copies = elements.clone().step_by(step).map(copy).collect::<Result<Vec<_>>>()?;
        self.also_after(&copies).marker()
    }

    /// As [`transfer`](Self::transfer), for a buffer of the queue's context.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn transfer_buffer(
        &self,
        blocking: Blocking,
        buffer: &Mem,
        access: Access,
        command: impl Command,
    ) -> Result<Event> {
        check_host_access(buffer.state().flags, access)?;
        let written = (access == Access::Write).then_some(buffer);
        match self.transfer(blocking, buffer.state().view.used_for(access), command) {
            Ok(event) => Ok(event),
            Err(error) => Err(self.explain_buffer_command(error, Some(buffer), written)),
        }
    }

    /// # Safety
    ///
    /// `data` stays valid and untouched until the command ends.
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn read_into<T: Plain>(
        &self,
        blocking: Blocking,
        buffer: &Buffer<T>,
        offset: usize,
        data: *mut [T],
    ) -> Result<Event> {
        self.view_of(buffer)?;
        let (start, size) = buffer.byte_span(offset, data.len())?;
        // SAFETY: the range is inside both, `data` stays valid until the command ends, and any bytes are a `T`.
        unsafe { self.read_bytes(blocking, buffer.as_ref(), start, size, data.cast()) }
    }

    /// # Safety
    ///
    /// As for [`read_command`](Self::read_command).
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn read_bytes(
        &self,
        blocking: Blocking,
        buffer: &Mem,
        start: usize,
        size: usize,
        data: *mut c_void,
    ) -> Result<Event> {
        if size == 0 {
            return self.do_nothing(blocking);
        }
        // SAFETY: the range is inside both, and `data` stays valid until the command ends.
        let read = unsafe { self.read_command(buffer, start, size, data) };
        self.transfer_buffer(blocking, buffer, Access::Read, read)
    }

    /// # Safety
    ///
    /// The buffer is of the queue's context, and has `size` bytes from `start` on. `data` has as many, which stay
    /// valid and untouched until the command ends.
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn read_command(
        &self,
        buffer: &Mem,
        start: usize,
        size: usize,
        data: *mut c_void,
    ) -> impl Command {
        // SAFETY: the range is inside both.
        unsafe { command!(|at| clEnqueueReadBuffer(buffer.raw(), at.blocking, start, size, data)) }
    }

    /// # Safety
    ///
    /// `data` stays valid and unchanged until the command ends.
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn write_from<T: Plain>(
        &self,
        blocking: Blocking,
        buffer: &Buffer<T>,
        offset: usize,
        data: *const [T],
    ) -> Result<Event> {
        self.view_of(buffer)?;
        let (start, size) = buffer.byte_span(offset, data.len())?;
        // SAFETY: the range is inside both, and `data` stays valid until the command ends.
        unsafe { self.write_bytes(blocking, buffer.as_ref(), start, size, data.cast()) }
    }

    /// # Safety
    ///
    /// The buffer is of the queue's context, and has `size` bytes from `start` on. `data` has as many, which stay
    /// valid and unchanged until the command ends.
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn write_bytes(
        &self,
        blocking: Blocking,
        buffer: &Mem,
        start: usize,
        size: usize,
        data: *const c_void,
    ) -> Result<Event> {
        if size == 0 {
            return self.do_nothing(blocking);
        }
        // SAFETY: the range is inside both, and `data` stays valid until the command ends.
        self.transfer_buffer(blocking, buffer, Access::Write, unsafe {
            command!(|at| clEnqueueWriteBuffer(buffer.raw(), at.blocking, start, size, data))
        })
    }
}
