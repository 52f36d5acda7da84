//! Commands on images.

use super::enqueue::{Blocking, command};
use super::image_operations::Color;
use super::operation::Operation;
use super::region::Region;
use super::transfer::{Source, Target, Transfer, TransferError};
use crate::data::plain::Plain;
use crate::error::kinds::Result;
use crate::object::buffer::Buffer;
use crate::object::event::Event;
use crate::object::image::Image;
use crate::object::queue::Commands;
use crate::sync::backend::Access;

/// # Images
///
/// Pixels in a slice or a buffer are packed, row by row. `T` may be a channel, a pixel or a byte.
impl Commands<'_> {
    /// Fills `data`, which has exactly the region's size, from the image.
    ///
    /// # Errors
    ///
    /// `data` differs in size from the region, or a [check of all commands](Commands#errors) fails.
    pub fn read_image<T: Plain>(
        &self,
        image: &Image,
        region: Region,
        data: &mut [T],
    ) -> Result<Event> {
        // SAFETY: the command ends before the borrow does.
        unsafe { self.read_image_into(Blocking::Yes, image, region, data) }
    }

    /// Starts [`read_image`](Self::read_image). The transfer owns `data` until it has ended.
    pub fn read_image_async<T: Plain, H: Target<T>>(
        &self,
        image: &Image,
        region: Region,
        data: H,
    ) -> Result<Transfer<H>, TransferError<H>> {
        // SAFETY: the transfer keeps the memory until the command ends.
        Transfer::filling(data, |data| unsafe {
            self.read_image_into(Blocking::No, image, region, data)
        })
    }

    /// Copies `data`, which has exactly the region's size, into the image.
    ///
    /// # Errors
    ///
    /// `data` differs in size from the region, or a [check of all commands](Commands#errors) fails.
    pub fn write_image<T: Plain>(
        &self,
        image: &Image,
        region: Region,
        data: &[T],
    ) -> Result<Event> {
        // SAFETY: the command ends before the borrow does.
        unsafe { self.write_image_from(Blocking::Yes, image, region, data) }
    }

    /// Starts [`write_image`](Self::write_image). The transfer owns `data` until it has ended.
    pub fn write_image_async<T: Plain, H: Source<T>>(
        &self,
        image: &Image,
        region: Region,
        data: H,
    ) -> Result<Transfer<H>, TransferError<H>> {
        // SAFETY: the transfer keeps the memory until the command ends.
        Transfer::reading(data, |data| unsafe {
            self.write_image_from(Blocking::No, image, region, data)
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
        region: Region,
        data: *mut [T],
    ) -> Result<Event> {
        let (view, layout, bytes) = self.image_region(image, region)?;
        layout.check_data(bytes, data.len() * size_of::<T>())?;
        let Region { origin, size, .. } = region;
        // SAFETY: the region is inside the image, and packed it fills `data`, which stays valid until the command ends.
        self.transfer(blocking, view.used_for(Access::Read), unsafe {
            command!(|at| clEnqueueReadImage(
                self.raw(),
                image.as_ptr(),
                at.blocking,
                origin.as_ptr(),
                size.as_ptr(),
                0,
                0,
                data.cast()
            ))
        })
    }

    /// # Safety
    ///
    /// `data` stays valid and unchanged until the command ends.
    unsafe fn write_image_from<T: Plain>(
        &self,
        blocking: Blocking,
        image: &Image,
        region: Region,
        data: *const [T],
    ) -> Result<Event> {
        let (view, layout, bytes) = self.image_region(image, region)?;
        layout.check_data(bytes, data.len() * size_of::<T>())?;
        let Region { origin, size, .. } = region;
        // SAFETY: the region is inside the image, and packed it fills `data`, which stays valid until the command ends.
        self.transfer(blocking, view.used_for(Access::Write), unsafe {
            command!(|at| clEnqueueWriteImage(
                self.raw(),
                image.as_ptr(),
                at.blocking,
                origin.as_ptr(),
                size.as_ptr(),
                0,
                0,
                data.cast()
            ))
        })
    }
}

impl Image {
    /// The region that covers the whole image.
    pub fn region(&self) -> Result<Region> {
        Ok(Region::new([0; 3], self.layout()?.size))
    }
}
