//! Commands on images.

use cl_query::MemObjectType;

use super::buffer_lines::BufferLine;
use super::enqueue::{Blocking, command};
use super::image_operations::Color;
use super::image_refusals::explain_pitches;
use super::operation::Operation;
use super::region::Region;
use super::transfer::{Source, Target, Transfer, TransferError};
use crate::data::plain::{Plain, zeros_to_overwrite};
use crate::error::kinds::Result;
use crate::object::buffer::Buffer;
use crate::object::driver::View;
use crate::object::event::Event;
use crate::object::image::Image;
use crate::object::memory_flags::check_host_access;
use crate::object::pitched::Pitched;
use crate::object::queue::Commands;
use crate::sync::backend::Access;

/// # Images
///
/// `T` may be a channel, a pixel or a byte of the image's format. Any other type is refused, since no command converts.
///
/// Pixels in a slice or a buffer are packed row by row, and a slice has exactly the region's size. With a
/// [row pitch](Region::with_row_pitch), a slice must reach the last pixel, and its other elements are left alone.
impl Commands<'_> {
    /// Fills `data` from a region of the image.
    ///
    /// # Errors
    ///
    /// `T` does not suit the format, the size of `data` does not suit the region, or
    /// a [check of all commands](Commands#errors) fails.
    pub fn read_image<T: Plain>(
        &self,
        image: &Image,
        region: impl Into<Pitched<Region>>,
        data: &mut [T],
    ) -> Result<Event> {
        // SAFETY: the command ends before the borrow does.
        unsafe { self.read_image_into(Blocking::Yes, image, region.into(), data) }
    }

    /// Reads the whole image.
    pub fn read_image_all<T: Plain>(&self, image: &Image) -> Result<Vec<T>> {
        let region = image.region()?;
        let (_, layout, bytes) = self.image_region(image, region)?;
        layout.check_element::<T>()?;
        let mut data = zeros_to_overwrite(bytes / size_of::<T>())?;
        self.read_image(image, region, &mut data).map(|_| data)
    }

    /// Starts [`read_image`](Self::read_image). The transfer owns `data` until it has ended.
    pub fn read_image_async<T: Plain, H: Target<T>>(
        &self,
        image: &Image,
        region: impl Into<Pitched<Region>>,
        data: H,
    ) -> Result<Transfer<H>, TransferError<H>> {
        // SAFETY: the transfer keeps the memory until the command ends.
        Transfer::filling(data, |data| unsafe {
            self.read_image_into(Blocking::No, image, region.into(), data)
        })
    }

    /// Copies `data` into a region of the image.
    ///
    /// # Errors
    ///
    /// `T` does not suit the format, the size of `data` does not suit the region, or
    /// a [check of all commands](Commands#errors) fails.
    pub fn write_image<T: Plain>(
        &self,
        image: &Image,
        region: impl Into<Pitched<Region>>,
        data: &[T],
    ) -> Result<Event> {
        // SAFETY: the command ends before the borrow does.
        unsafe { self.write_image_from(Blocking::Yes, image, region.into(), data) }
    }

    /// Starts [`write_image`](Self::write_image). The transfer owns `data` until it has ended.
    pub fn write_image_async<T: Plain, H: Source<T>>(
        &self,
        image: &Image,
        region: impl Into<Pitched<Region>>,
        data: H,
    ) -> Result<Transfer<H>, TransferError<H>> {
        // SAFETY: the transfer keeps the memory until the command ends.
        Transfer::reading(data, |data| unsafe {
            self.write_image_from(Blocking::No, image, region.into(), data)
        })
    }

    /// Copies a region of `source` to `origin` in `target`. They must have one format, and not overlap.
    pub fn copy_image<const N: usize>(
        &self,
        source: &Image,
        region: Region,
        target: &Image,
        origin: [usize; N],
    ) -> Result<Event> {
        self.enqueue_operation(Operation::copy_image(self, source, region, target, origin)?)
    }

    /// Copies pixels from the buffer, from the element `offset` on, into a region of the image.
    pub fn copy_buffer_to_image<T: Plain>(
        &self,
        buffer: &Buffer<T>,
        offset: usize,
        image: &Image,
        region: Region,
    ) -> Result<Event> {
        self.enqueue_operation(Operation::copy_buffer_to_image(
            self, buffer, offset, image, region,
        )?)
    }

    /// Copies a region of the image into the buffer, from the element `offset` on.
    pub fn copy_image_to_buffer<T: Plain>(
        &self,
        image: &Image,
        region: Region,
        buffer: &Buffer<T>,
        offset: usize,
    ) -> Result<Event> {
        self.enqueue_operation(Operation::copy_image_to_buffer(
            self, image, region, buffer, offset,
        )?)
    }

    /// Sets each pixel of a region to a colour. This needs OpenCL 1.2.
    ///
    /// # Errors
    ///
    /// The kind of [`Color`] does not suit the image's channel type, or a [check of all
    /// commands](Commands#errors) fails.
    pub fn fill_image(
        &self,
        image: &Image,
        region: Region,
        color: impl Into<Color>,
    ) -> Result<Event> {
        self.enqueue_operation(Operation::fill_image(self, image, region, color.into())?)
    }

    /// # Safety
    ///
    /// `data` stays valid and untouched until the command ends.
    unsafe fn read_image_into<T: Plain>(
        &self,
        blocking: Blocking,
        image: &Image,
        region: Pitched<Region>,
        data: *mut [T],
    ) -> Result<Event> {
        let (view, [row_pitch, slice_pitch]) = self.host_pitches::<T>(image, region, data.len())?;
        if region.extent.is_empty() {
            return self.do_nothing(blocking);
        }
        check_host_access(image.state().flags, Access::Read)?;
        if let Some(line) = BufferLine::new(image, region.extent) {
            // SAFETY: the line is inside its buffer and no larger than `data`, which stays valid until the command ends.
            return self.transfer(blocking, view.used_for(Access::Read), unsafe {
                command!(|at| clEnqueueReadBuffer(
                    self.raw(),
                    line.buffer.raw(),
                    at.blocking,
                    line.start,
                    line.size,
                    data.cast()
                ))
            });
        }
        let Region { origin, size, .. } = region.extent;
        // SAFETY: the region is inside the image, and with these pitches inside `data`, which stays valid until the command ends.
        self.transfer(blocking, view.used_for(Access::Read), unsafe {
            command!(|at| clEnqueueReadImage(
                self.raw(),
                image.raw(),
                at.blocking,
                origin.as_ptr(),
                size.as_ptr(),
                row_pitch,
                slice_pitch,
                data.cast()
            ))
        })
        .map_err(|error| self.explain_image_command(error, Some(image.as_ref()), None))
        .map_err(|error| explain_pitches(error, row_pitch, slice_pitch))
    }

    /// # Safety
    ///
    /// `data` stays valid and unchanged until the command ends.
    unsafe fn write_image_from<T: Plain>(
        &self,
        blocking: Blocking,
        image: &Image,
        region: Pitched<Region>,
        data: *const [T],
    ) -> Result<Event> {
        let (view, [row_pitch, slice_pitch]) = self.host_pitches::<T>(image, region, data.len())?;
        if region.extent.is_empty() {
            return self.do_nothing(blocking);
        }
        check_host_access(image.state().flags, Access::Write)?;
        if let Some(line) = BufferLine::new(image, region.extent) {
            // SAFETY: the line is inside its buffer and no larger than `data`, which stays valid until the command ends.
            return self.transfer(blocking, view.used_for(Access::Write), unsafe {
                command!(|at| clEnqueueWriteBuffer(
                    self.raw(),
                    line.buffer.raw(),
                    at.blocking,
                    line.start,
                    line.size,
                    data.cast()
                ))
            });
        }
        let Region { origin, size, .. } = region.extent;
        // SAFETY: the region is inside the image, and with these pitches inside `data`, which stays valid until the command ends.
        self.transfer(blocking, view.used_for(Access::Write), unsafe {
            command!(|at| clEnqueueWriteImage(
                self.raw(),
                image.raw(),
                at.blocking,
                origin.as_ptr(),
                size.as_ptr(),
                row_pitch,
                slice_pitch,
                data.cast()
            ))
        })
        .map_err(|error| self.explain_image_command(error, None, Some(image.as_ref())))
        .map_err(|error| explain_pitches(error, row_pitch, slice_pitch))
    }

    /// Checks a transfer with `len` elements, and returns the image's view, and the pitches as OpenCL takes them.
    fn host_pitches<'i, T: Plain>(
        &self,
        image: &'i Image,
        region: Pitched<Region>,
        len: usize,
    ) -> Result<(&'i View, [usize; 2])> {
        let (view, layout, _) = self.image_region(image, region.extent)?;
        let size = region.extent.size;
        let pitches = region.pitches_in::<T>(layout, size, len)?;
        let pitches = match size {
            _ if region.is_packed() => [0, 0],
            [_, 1, 1] => [0, 0],
            // The specification takes the slice pitch for the distance between these images, and some drivers the row's.
            _ if layout.kind == MemObjectType::Image1dArray => [pitches.row; 2],
            [_, _, 1] => [pitches.row, 0],
            _ => [pitches.row, pitches.slice],
        };
        Ok((view, pitches))
    }
}

impl Region {
    /// The region of an image, for a slice that has this many elements from the start of one row to the next.
    pub fn with_row_pitch(self, elements: usize) -> Pitched<Self> {
        Pitched::new(self, elements)
    }
}

impl Image {
    /// The region that covers the whole image.
    pub fn region(&self) -> Result<Region> {
        Ok(Region::new([0; 3], self.layout()?.size))
    }
}
