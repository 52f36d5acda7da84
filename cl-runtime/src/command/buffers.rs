//! Commands on ranges of buffers.

use std::ffi::c_void;
use std::ops::{Range, RangeBounds};

use cl_api::Function;

use super::region::{bounded, byte_range};
use super::{Blocking, Commands};
use crate::data::{bytes_of, zeros};
use crate::handle::known;
use crate::host::{Source, Target, Transfer};
use crate::memory::access::Use;
use crate::{Buffer, Error, Event, MemFlags, Plain, Queue, Result, Status};

/// The most that a fill stages at a time, where the driver cannot do it.
const STAGED_BYTES: usize = 1 << 20;

// These shadow the methods of `Commands`, for `Queue::read(&queue, …)`.
impl Queue {
    /// Copies `data` into the buffer, from the element `offset` on, and waits until that is done.
    ///
    /// It follows all earlier commands, on an out-of-order queue too. There it does not while a
    /// [`UserEvent`](crate::UserEvent) of the context is incomplete: they may be waiting for this data.
    ///
    /// # Errors
    ///
    /// As for all [commands](Commands#errors).
    #[inline]
    pub fn write<T: Plain>(&self, buffer: &Buffer<T>, offset: usize, data: &[T]) -> Result<Event> {
        Commands::write(self, buffer, offset, data)
    }

    /// Fills `data` from the buffer, from the element `offset` on, and waits until that is done.
    ///
    /// # Errors
    ///
    /// As for all [commands](Commands#errors).
    #[inline]
    pub fn read<T: Plain>(
        &self,
        buffer: &Buffer<T>,
        offset: usize,
        data: &mut [T],
    ) -> Result<Event> {
        Commands::read(self, buffer, offset, data)
    }

    /// Reads the whole buffer.
    ///
    /// # Errors
    ///
    /// As for all [commands](Commands#errors).
    pub fn read_all<T: Plain>(&self, buffer: &Buffer<T>) -> Result<Vec<T>> {
        Commands::read_all(self, buffer)
    }
}

/// # Buffers
impl Commands<'_> {
    /// Fills `data` from the buffer, from the element `offset` on.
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

    /// Reads the whole buffer.
    pub fn read_all<T: Plain>(&self, buffer: &Buffer<T>) -> Result<Vec<T>> {
        let mut data = zeros(buffer.element_count()?)?;
        self.read(buffer, 0, &mut data).map(|_| data)
    }

    /// Starts [`read`](Self::read). The transfer owns `data` until it has ended.
    pub fn read_async<T: Plain, H: Target<T>>(
        &self,
        buffer: &Buffer<T>,
        offset: usize,
        data: H,
    ) -> Result<Transfer<H>> {
        // SAFETY: the transfer keeps the memory until the command ends.
        Transfer::filling(data, |data| unsafe {
            self.read_into(Blocking::No, buffer, offset, data)
        })
    }

    /// Copies `data` into the buffer, from the element `offset` on.
    #[inline(always)]
    pub fn write<T: Plain>(&self, buffer: &Buffer<T>, offset: usize, data: &[T]) -> Result<Event> {
        // SAFETY: the command ends before the borrow does.
        unsafe { self.write_from(Blocking::Yes, buffer, offset, data) }
    }

    /// Starts [`write`](Self::write). The transfer owns `data` until it has ended.
    pub fn write_async<T: Plain, H: Source<T>>(
        &self,
        buffer: &Buffer<T>,
        offset: usize,
        data: H,
    ) -> Result<Transfer<H>> {
        // SAFETY: the transfer keeps the memory until the command ends.
        Transfer::reading(data, |data| unsafe {
            self.write_from(Blocking::No, buffer, offset, data)
        })
    }

    /// Copies a range of `source` into `target`, from the element `offset` on. They must not overlap.
    ///
    /// # Errors
    ///
    /// The two ranges overlap, or a [check of all commands](Commands#errors) fails.
    pub fn copy<T: Plain>(
        &self,
        source: &Buffer<T>,
        range: impl RangeBounds<usize>,
        target: &Buffer<T>,
        offset: usize,
    ) -> Result<Event> {
        let [from, to, size] = buffer_copy(self, source, range, target, offset)?;
        let uses = [(&source.facts().extent, Use::Read), (&target.facts().extent, Use::Write)];
        // SAFETY: the objects are live and of one context, and the ranges are inside them.
        self.enqueue_on(&uses, unsafe {
            command!(clEnqueueCopyBuffer(
                self.raw(),
                source.as_ptr(),
                target.as_ptr(),
                from,
                to,
                size
            ))
        })
    }

    /// Sets each element of a range to `value`.
    ///
    /// Before OpenCL 1.2, and for a value whose size is no power of two up to 128 bytes, this takes several
    /// copies, and the event is a marker after them.
    pub fn fill<T: Plain>(
        &self,
        buffer: &Buffer<T>,
        range: impl RangeBounds<usize>,
        value: T,
    ) -> Result<Event> {
        let extent = self.extent_of(buffer.as_ref())?;
        let elements = bounded(range, buffer.element_count()?);
        let (start, size) = buffer.byte_range(elements.start, elements.len())?;
        let (Ok(supported), Ok((pattern, period))) =
            (self.supports(Function::clEnqueueFillBuffer), pattern_of(&value))
        else {
            return self.fill_by_copies(buffer, elements, value);
        };

        // SAFETY: the range is inside the buffer and a multiple of the pattern, which the call copies.
        self.enqueue_on(&[(extent, Use::Write)], unsafe {
            command!(supported => clEnqueueFillBuffer(self.raw(), buffer.as_ptr(), pattern, period, start, size))
        })
    }

    fn fill_by_copies<T: Plain>(
        &self,
        buffer: &Buffer<T>,
        elements: Range<usize>,
        value: T,
    ) -> Result<Event> {
        let step = elements.len().min(STAGED_BYTES.div_ceil(size_of::<T>()));
        let context = known(&self.handle.facts().context)?;
        let staged = Buffer::from_slice(context, MemFlags::READ_ONLY, &vec![value; step])?;
        let copy = |start| self.copy(&staged, ..step.min(elements.end - start), buffer, start);
        let copies = elements.clone().step_by(step).map(copy).collect::<Result<Vec<_>>>()?;
        self.also_after(&copies).marker()
    }

    /// # Safety
    ///
    /// `data` stays valid and untouched until the command ends.
    #[inline(always)]
    unsafe fn read_into<T: Plain>(
        &self,
        blocking: Blocking,
        buffer: &Buffer<T>,
        offset: usize,
        data: *mut [T],
    ) -> Result<Event> {
        let extent = self.extent_of(buffer.as_ref())?;
        let (start, size) = buffer.byte_range(offset, data.len())?;
        // SAFETY: the range is inside both, any bytes are a `T`, and the caller vouches for `data`.
        self.transfer(blocking, (extent, Use::Read), unsafe {
            command!(clEnqueueReadBuffer(
                self.raw(),
                buffer.as_ptr(),
                blocking as u32,
                start,
                size,
                data.cast()
            ))
        })
    }

    /// # Safety
    ///
    /// `data` stays valid and unchanged until the command ends.
    #[inline(always)]
    unsafe fn write_from<T: Plain>(
        &self,
        blocking: Blocking,
        buffer: &Buffer<T>,
        offset: usize,
        data: *const [T],
    ) -> Result<Event> {
        let extent = self.extent_of(buffer.as_ref())?;
        let (start, size) = buffer.byte_range(offset, data.len())?;
        // SAFETY: the range is inside both, and the caller vouches for `data`.
        self.transfer(blocking, (extent, Use::Write), unsafe {
            command!(clEnqueueWriteBuffer(
                self.raw(),
                buffer.as_ptr(),
                blocking as u32,
                start,
                size,
                data.cast()
            ))
        })
    }
}

/// Checks a copy, and returns its two offsets and its size in bytes.
pub(crate) fn buffer_copy<T: Plain>(
    queue: &Commands<'_>,
    source: &Buffer<T>,
    range: impl RangeBounds<usize>,
    target: &Buffer<T>,
    offset: usize,
) -> Result<[usize; 3]> {
    let extents = [queue.extent_of(source.as_ref())?, queue.extent_of(target.as_ref())?];
    let (from, size) = byte_range::<T>(range, source.element_count()?)?;
    let (to, _) = target.byte_range(offset, size / size_of::<T>())?;
    if extents[0].part(from, size).overlaps(&extents[1].part(to, size)) {
        return Err(super::overlap());
    }
    Ok([from, to, size])
}

/// The longest pattern that OpenCL takes and whose repetition is `value`, with its size.
pub(crate) fn pattern_of<T: Plain>(value: &T) -> Result<(*const c_void, usize)> {
    let bytes = bytes_of(value);
    let period = 1 << bytes.len().trailing_zeros().min(7);
    if bytes.chunks(period).all(|chunk| chunk == &bytes[..period]) {
        return Ok((bytes.as_ptr().cast(), period));
    }
    let reason =
        format!("a pattern's size must be a power of two up to 128 bytes, not {}", bytes.len());
    Err(Error::rejected(Status::InvalidValue, reason))
}
