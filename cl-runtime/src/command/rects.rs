//! Commands on rectangles of buffers.

use super::region::ByteRect;
use super::{Blocking, Commands, Rect};
use crate::host::{Source, Target, Transfer};
use crate::memory::access::Use;
use crate::{Buffer, Error, Event, Plain, Result};

/// # Rectangles of buffers
///
/// The two rectangles of a command must have one size.
impl Commands<'_> {
    /// Copies `rect` of the buffer into `data_rect` of `data`.
    ///
    /// # Errors
    ///
    /// The two rectangles differ in size, or a [check of all commands](Commands#errors) fails.
    pub fn read_rect<T: Plain>(
        &self,
        buffer: &Buffer<T>,
        rect: Rect,
        data: &mut [T],
        data_rect: Rect,
    ) -> Result<Event> {
        // SAFETY: the command ends before the borrow does.
        unsafe { self.read_rect_into(Blocking::Yes, buffer, rect, data, data_rect) }
    }

    /// Starts [`read_rect`](Self::read_rect). The transfer owns `data` until it has ended.
    pub fn read_rect_async<T: Plain, H: Target<T>>(
        &self,
        buffer: &Buffer<T>,
        rect: Rect,
        data: H,
        data_rect: Rect,
    ) -> Result<Transfer<H>> {
        // SAFETY: the transfer keeps the memory until the command ends.
        Transfer::filling(data, |data| unsafe {
            self.read_rect_into(Blocking::No, buffer, rect, data, data_rect)
        })
    }

    /// Copies `data_rect` of `data` into `rect` of the buffer.
    ///
    /// # Errors
    ///
    /// The two rectangles differ in size, or a [check of all commands](Commands#errors) fails.
    pub fn write_rect<T: Plain>(
        &self,
        buffer: &Buffer<T>,
        rect: Rect,
        data: &[T],
        data_rect: Rect,
    ) -> Result<Event> {
        // SAFETY: the command ends before the borrow does.
        unsafe { self.write_rect_from(Blocking::Yes, buffer, rect, data, data_rect) }
    }

    /// Starts [`write_rect`](Self::write_rect). The transfer owns `data` until it has ended.
    pub fn write_rect_async<T: Plain, H: Source<T>>(
        &self,
        buffer: &Buffer<T>,
        rect: Rect,
        data: H,
        data_rect: Rect,
    ) -> Result<Transfer<H>> {
        // SAFETY: the transfer keeps the memory until the command ends.
        Transfer::reading(data, |data| unsafe {
            self.write_rect_from(Blocking::No, buffer, rect, data, data_rect)
        })
    }

    /// Copies a rectangle of `source` into one of `target`. They must not overlap.
    ///
    /// # Errors
    ///
    /// The two rectangles differ in size or overlap, or a [check of all commands](Commands#errors) fails.
    pub fn copy_rect<T: Plain>(
        &self,
        source: &Buffer<T>,
        from: Rect,
        target: &Buffer<T>,
        to: Rect,
    ) -> Result<Event> {
        let [from, to] = rect_copy(self, source, from, target, to)?;
        let uses = [(&source.facts().extent, Use::Read), (&target.facts().extent, Use::Write)];
        // SAFETY: the objects are live and of one context, and the rectangles are inside them.
        self.enqueue_on(&uses, unsafe {
            command!(clEnqueueCopyBufferRect(
                self.raw(),
                source.as_ptr(),
                target.as_ptr(),
                from.origin.as_ptr(),
                to.origin.as_ptr(),
                from.size.as_ptr(),
                from.row_pitch,
                from.slice_pitch,
                to.row_pitch,
                to.slice_pitch
            ))
        })
    }

    /// # Safety
    ///
    /// `data` stays valid and untouched until the command ends.
    unsafe fn read_rect_into<T: Plain>(
        &self,
        blocking: Blocking,
        buffer: &Buffer<T>,
        rect: Rect,
        data: *mut [T],
        data_rect: Rect,
    ) -> Result<Event> {
        let extent = self.extent_of(buffer.as_ref())?;
        let [own, host] =
            matching::<T>([(rect, buffer.element_count()?), (data_rect, data.len())])?;
        // SAFETY: each rectangle is inside its memory, and the caller vouches for `data`.
        self.transfer(blocking, (extent, Use::Read), unsafe {
            command!(clEnqueueReadBufferRect(
                self.raw(),
                buffer.as_ptr(),
                blocking as u32,
                own.origin.as_ptr(),
                host.origin.as_ptr(),
                own.size.as_ptr(),
                own.row_pitch,
                own.slice_pitch,
                host.row_pitch,
                host.slice_pitch,
                data.cast()
            ))
        })
    }

    /// # Safety
    ///
    /// `data` stays valid and unchanged until the command ends.
    unsafe fn write_rect_from<T: Plain>(
        &self,
        blocking: Blocking,
        buffer: &Buffer<T>,
        rect: Rect,
        data: *const [T],
        data_rect: Rect,
    ) -> Result<Event> {
        let extent = self.extent_of(buffer.as_ref())?;
        let [own, host] =
            matching::<T>([(rect, buffer.element_count()?), (data_rect, data.len())])?;
        // SAFETY: each rectangle is inside its memory, and the caller vouches for `data`.
        self.transfer(blocking, (extent, Use::Write), unsafe {
            command!(clEnqueueWriteBufferRect(
                self.raw(),
                buffer.as_ptr(),
                blocking as u32,
                own.origin.as_ptr(),
                host.origin.as_ptr(),
                own.size.as_ptr(),
                own.row_pitch,
                own.slice_pitch,
                host.row_pitch,
                host.slice_pitch,
                data.cast()
            ))
        })
    }
}

/// Checks two rectangles, each with the length of its memory.
fn matching<T>([first, second]: [(Rect, usize); 2]) -> Result<[ByteRect; 2]> {
    let [first, second] = [first, second].map(|(rect, len)| rect.in_bytes(size_of::<T>(), len));
    match [first?, second?] {
        [first, second] if first.size == second.size => Ok([first, second]),
        _ => Err(Error::invalid("the two rectangles differ in size")),
    }
}

/// Checks a copy, and returns its two rectangles.
pub(crate) fn rect_copy<T: Plain>(
    queue: &Commands<'_>,
    source: &Buffer<T>,
    from: Rect,
    target: &Buffer<T>,
    to: Rect,
) -> Result<[ByteRect; 2]> {
    let extents = [queue.extent_of(source.as_ref())?, queue.extent_of(target.as_ref())?];
    let rects = matching::<T>([(from, source.element_count()?), (to, target.element_count()?)])?;
    if extents[0].whole().overlaps(&extents[1].whole()) {
        let [mut read, mut written] = [0, 1].map(|side| {
            let (extent, width) = (extents[side], rects[side].size[0]);
            rects[side].rows().map(move |start| extent.part(start, width)).peekable()
        });
        while let (Some(one), Some(other)) = (read.peek(), written.peek()) {
            if one.overlaps(other) {
                return Err(super::overlap());
            }
            if one.bytes.start < other.bytes.start {
                read.next()
            } else {
                written.next()
            };
        }
    }
    Ok(rects)
}
