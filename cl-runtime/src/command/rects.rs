//! Commands on rectangles of buffers.

use cl_query::MemFlags;

use super::enqueue::{Blocking, command};
use super::operation::{Operation, matching};
use super::outcome::Outcome;
use super::refusals::explain_rect;
use super::region::Rect;
use super::transfer::{Source, Target, Transfer, TransferError};
use crate::data::plain::Plain;
use crate::error::kinds::Result;
use crate::object::buffer::Buffer;
use crate::object::event::Event;
use crate::object::queue::Commands;
use crate::sync::backend::Access;

/// # Rectangles of buffers
///
/// These commands treat a buffer or a slice as a matrix. The two [`Rect`]s of a command must have the same size.
impl Commands<'_> {
    /// Reads `rect` of the buffer into `data_rect` of `data`, and waits for it.
    ///
    #[doc = spec!(clEnqueueReadBufferRect)]
    ///
    /// # Errors
    ///
    /// It fails if the two rectangles differ in size. The [checks of every command](Commands#errors) apply too.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// use cl_runtime::command::Region;
    ///
    /// let matrix = Buffer::from_slice(&context, MemFlags::READ_WRITE, &[1, 2, 3, 4, 5, 6])?;
    /// let middle_column = Region::new([1, 0], [1, 2]).within([3, 2]);
    /// let mut data = [0; 2];
    /// queue.read_rect(&matrix, middle_column, &mut data, middle_column.packed())?;
    /// assert_eq!(data, [2, 5]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clEnqueueReadBufferRect")]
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

    /// Starts a [`read_rect`](Self::read_rect) without waiting for it. The transfer owns `data` until it has ended.
    ///
    #[doc = spec!(clEnqueueReadBufferRect)]
    ///
    /// # Errors
    ///
    /// It fails as [`read_rect`](Self::read_rect) does, and the error gives `data` back.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// use cl_runtime::command::Region;
    ///
    /// let matrix = Buffer::from_slice(&context, MemFlags::READ_WRITE, &[1, 2, 3, 4, 5, 6])?;
    /// let column = Region::new([2, 0], [1, 2]).within([3, 2]);
    /// let transfer = queue.read_rect_async(&matrix, column, vec![0; 2], column.packed())?;
    /// assert_eq!(transfer.wait()?, [3, 6]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clEnqueueReadBufferRect")]
    pub fn read_rect_async<T: Plain, H: Target<T>>(
        &self,
        buffer: &Buffer<T>,
        rect: Rect,
        data: H,
        data_rect: Rect,
    ) -> Result<Transfer<H>, TransferError<H>> {
        // SAFETY: the transfer keeps the memory until the command ends.
        Transfer::filling(data, |data| unsafe {
            self.read_rect_into(Blocking::No, buffer, rect, data, data_rect)
        })
    }

    /// Writes `data_rect` of `data` into `rect` of the buffer, and waits for that.
    ///
    #[doc = spec!(clEnqueueWriteBufferRect)]
    ///
    /// # Errors
    ///
    /// It fails if the two rectangles differ in size. The [checks of every command](Commands#errors) apply too.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// use cl_runtime::command::Region;
    ///
    /// let matrix = Buffer::zeroed(&context, MemFlags::READ_WRITE, 6)?;
    /// let middle_column = Region::new([1, 0], [1, 2]).within([3, 2]);
    /// queue.write_rect(&matrix, middle_column, &[7, 8], middle_column.packed())?;
    /// assert_eq!(queue.read_all(&matrix)?, [0, 7, 0, 0, 8, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clEnqueueWriteBufferRect")]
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

    /// Starts a [`write_rect`](Self::write_rect) without waiting for it. The transfer owns `data` until it has ended.
    ///
    #[doc = spec!(clEnqueueWriteBufferRect)]
    ///
    /// # Errors
    ///
    /// It fails as [`write_rect`](Self::write_rect) does, and the error gives `data` back.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// use cl_runtime::command::Region;
    ///
    /// let matrix = Buffer::zeroed(&context, MemFlags::READ_WRITE, 6)?;
    /// let column = Region::new([0, 0], [1, 2]).within([3, 2]);
    /// queue.write_rect_async(&matrix, column, vec![7, 8], column.packed())?.wait()?;
    /// assert_eq!(queue.read_all(&matrix)?, [7, 0, 0, 8, 0, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clEnqueueWriteBufferRect")]
    pub fn write_rect_async<T: Plain, H: Source<T>>(
        &self,
        buffer: &Buffer<T>,
        rect: Rect,
        data: H,
        data_rect: Rect,
    ) -> Result<Transfer<H>, TransferError<H>> {
        // SAFETY: the transfer keeps the memory until the command ends.
        Transfer::reading(data, |data| unsafe {
            self.write_rect_from(Blocking::No, buffer, rect, data, data_rect)
        })
    }

    /// Copies the rectangle `from` of `source` into the rectangle `to` of `target`.
    ///
    #[doc = spec!(clEnqueueCopyBufferRect)]
    ///
    /// # Errors
    ///
    /// It fails if the two rectangles differ in size, or overlap in memory. The
    /// [checks of every command](Commands#errors) apply too.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// use cl_runtime::command::Region;
    ///
    /// let matrix = Buffer::from_slice(&context, MemFlags::READ_WRITE, &[1, 2, 3, 4, 5, 6])?;
    /// let target = Buffer::zeroed(&context, MemFlags::READ_WRITE, 4)?;
    /// let right = Region::new([1, 0], [2, 2]).within([3, 2]);
    /// queue.copy_rect(&matrix, right, &target, right.packed())?;
    /// assert_eq!(queue.read_all(&target)?, [2, 3, 5, 6]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clEnqueueCopyBufferRect")]
    pub fn copy_rect<T: Plain>(
        &self,
        source: &Buffer<T>,
        from: Rect,
        target: &Buffer<T>,
        to: Rect,
    ) -> Result<Event> {
        self.copy_rect_as(source, from, target, to)
    }

    pub(super) fn copy_rect_as<T: Plain, O: Outcome>(
        &self,
        source: &Buffer<T>,
        from: Rect,
        target: &Buffer<T>,
        to: Rect,
    ) -> Result<O> {
        let operation = Operation::copy_rect(self, source, from, target, to)?;
        let context = &self.handle.context;
        let are_siblings = source != target && source.as_ref().root().0 == target.as_ref().root().0;
        if !are_siblings || !context.quirks().copies_only_whole_buffers {
            return self.enqueue_operation(operation);
        }
        // With the parent in the place of both, the matrices would need one shape.
        let packed = from.packed();
        // SAFETY: the first copy fills it before the second reads it.
        let staged = unsafe { Buffer::uninitialized(context, MemFlags::READ_WRITE, packed.len()) }?;
        let copied = self.copy_rect(source, from, &staged, packed)?;
        self.also_after([&copied]).copy_rect_as(&staged, packed, target, to)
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
        self.view_of(buffer)?;
        let [own, host] = matching::<T>([(rect, buffer.len()), (data_rect, data.len())])?;
        if own.size.contains(&0) {
            return self.do_nothing(blocking);
        }
        // SAFETY: each rectangle is inside its memory, and `data` stays valid until the command ends.
        self.transfer_buffer(blocking, buffer.as_ref(), Access::Read, unsafe {
            command!(|at| clEnqueueReadBufferRect(
                buffer.raw(),
                at.blocking,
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
        .map_err(|error| explain_rect(error, own, buffer.as_ref()))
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
        self.view_of(buffer)?;
        let [own, host] = matching::<T>([(rect, buffer.len()), (data_rect, data.len())])?;
        if own.size.contains(&0) {
            return self.do_nothing(blocking);
        }
        // SAFETY: each rectangle is inside its memory, and `data` stays valid until the command ends.
        self.transfer_buffer(blocking, buffer.as_ref(), Access::Write, unsafe {
            command!(|at| clEnqueueWriteBufferRect(
                buffer.raw(),
                at.blocking,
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
        .map_err(|error| explain_rect(error, own, buffer.as_ref()))
    }
}
