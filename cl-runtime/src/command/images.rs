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
    /// Reads a region of the image into `data`, and waits for it.
    ///
    #[doc = spec!(clEnqueueReadImage)]
    ///
    /// # Errors
    ///
    /// It fails if `T` does not suit the format, or the size of `data` does not suit the region. The
    /// [checks of every command](Commands#errors) apply too.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!(image)]
    /// use cl_runtime::command::Region;
    ///
    /// let mut right_column = [0_u8; 2];
    /// queue.read_image(&image, Region::new([1, 0], [1, 2]), &mut right_column)?;
    /// assert_eq!(right_column, [2, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clEnqueueReadImage")]
    pub fn read_image<T: Plain>(
        &self,
        image: &Image,
        region: impl Into<Pitched<Region>>,
        data: &mut [T],
    ) -> Result<Event> {
        // SAFETY: the command ends before the borrow does.
        unsafe { self.read_image_into(Blocking::Yes, image, region.into(), data) }
    }

    /// Reads the whole image into a new vector, and waits for it.
    ///
    #[doc = spec!(clEnqueueReadImage)]
    ///
    /// # Errors
    ///
    /// It fails if `T` does not suit the format, and with [`Error::OutOfMemory`](crate::Error::OutOfMemory) if the
    /// vector cannot be allocated. The [checks of every command](Commands#errors) apply too.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!(image)]
    /// assert_eq!(queue.read_image_all::<u8>(&image)?, [1, 2, 3, 4]);
    /// assert!(queue.read_image_all::<f32>(&image).is_err());
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clEnqueueReadImage")]
    pub fn read_image_all<T: Plain>(&self, image: &Image) -> Result<Vec<T>> {
        let region = image.region()?;
        let (_, layout, bytes) = self.image_region(image, region)?;
        layout.check_element::<T>()?;
        let mut data = zeros_to_overwrite(bytes / size_of::<T>())?;
        self.read_image(image, region, &mut data).map(|_| data)
    }

    /// Starts a [`read_image`](Self::read_image) without waiting for it. The transfer owns `data` until it has ended.
    ///
    #[doc = spec!(clEnqueueReadImage)]
    ///
    /// # Errors
    ///
    /// It fails as [`read_image`](Self::read_image) does, and the error gives `data` back.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!(image)]
    /// let transfer = queue.read_image_async(&image, image.region()?, vec![0_u8; 4])?;
    /// assert_eq!(transfer.wait()?, [1, 2, 3, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clEnqueueReadImage")]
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

    /// Writes `data` into a region of the image, and waits for that.
    ///
    #[doc = spec!(clEnqueueWriteImage)]
    ///
    /// # Errors
    ///
    /// It fails if `T` does not suit the format, or the size of `data` does not suit the region. The
    /// [checks of every command](Commands#errors) apply too.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!(image)]
    /// use cl_runtime::command::Region;
    ///
    /// queue.write_image(&image, Region::new([0, 1], [2, 1]), &[8_u8, 9])?;
    /// assert_eq!(queue.read_image_all::<u8>(&image)?, [1, 2, 8, 9]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clEnqueueWriteImage")]
    pub fn write_image<T: Plain>(
        &self,
        image: &Image,
        region: impl Into<Pitched<Region>>,
        data: &[T],
    ) -> Result<Event> {
        // SAFETY: the command ends before the borrow does.
        unsafe { self.write_image_from(Blocking::Yes, image, region.into(), data) }
    }

    /// Starts a [`write_image`](Self::write_image) without waiting for it. The transfer owns `data` until it has ended.
    ///
    #[doc = spec!(clEnqueueWriteImage)]
    ///
    /// # Errors
    ///
    /// It fails as [`write_image`](Self::write_image) does, and the error gives `data` back.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!(image)]
    /// let transfer = queue.write_image_async(&image, image.region()?, vec![5_u8, 6, 7, 8])?;
    /// assert_eq!(queue.after([transfer.event()]).read_image_all::<u8>(&image)?, [5, 6, 7, 8]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clEnqueueWriteImage")]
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

    /// Copies a region of `source` to `origin` in `target`.
    ///
    #[doc = spec!(clEnqueueCopyImage)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::Rejected`](crate::Error::Rejected) if the images differ in format, or the two regions
    /// overlap in memory. The [checks of every command](Commands#errors) apply too.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!(image)]
    /// use cl_runtime::command::Region;
    ///
    /// let top_row = Region::new([0, 0], [2, 1]);
    /// queue.copy_image(&image, top_row, &image, [0, 1])?;
    /// assert_eq!(queue.read_image_all::<u8>(&image)?, [1, 2, 1, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clEnqueueCopyImage")]
    pub fn copy_image<const N: usize>(
        &self,
        source: &Image,
        region: Region,
        target: &Image,
        origin: [usize; N],
    ) -> Result<Event> {
        self.enqueue_operation(Operation::copy_image(self, source, region, target, origin)?)
    }

    /// Copies packed pixels from the buffer, starting at the element `offset`, into a region of the image.
    ///
    #[doc = spec!(clEnqueueCopyBufferToImage)]
    ///
    /// # Errors
    ///
    /// It fails if `T` does not suit the format, the two objects share their memory, or the driver lacks the
    /// [`ImageFeature`](crate::ImageFeature) that the copy needs. The [checks of every command](Commands#errors) apply
    /// too.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!(image)]
    /// let buffer = Buffer::from_slice(&context, MemFlags::READ_ONLY, &[5_u8, 6, 7, 8])?;
    /// queue.copy_buffer_to_image(&buffer, 0, &image, image.region()?)?;
    /// assert_eq!(queue.read_image_all::<u8>(&image)?, [5, 6, 7, 8]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clEnqueueCopyBufferToImage")]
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

    /// Copies a region of the image into the buffer, as packed pixels that start at the element `offset`.
    ///
    #[doc = spec!(clEnqueueCopyImageToBuffer)]
    ///
    /// # Errors
    ///
    /// It fails as [`copy_buffer_to_image`](Self::copy_buffer_to_image) does.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!(image)]
    /// let buffer = Buffer::<u8>::zeroed(&context, MemFlags::READ_WRITE, 5)?;
    /// queue.copy_image_to_buffer(&image, image.region()?, &buffer, 0)?;
    /// assert_eq!(queue.read_all(&buffer)?, [1, 2, 3, 4, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clEnqueueCopyImageToBuffer")]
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
    #[doc = spec!(clEnqueueFillImage)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::InvalidArgument`](crate::Error::InvalidArgument) if the kind of [`Color`] does not suit
    /// the image's channel type. The [checks of every command](Commands#errors) apply too.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!(image)]
    /// use cl_runtime::command::Region;
    ///
    /// queue.fill_image(&image, Region::new([0, 0], [1, 2]), [9_u32, 0, 0, 0])?;
    /// assert_eq!(queue.read_image_all::<u8>(&image)?, [9, 2, 9, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clEnqueueFillImage")]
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
    /// Adds a row pitch: the number of elements from the start of one row to the next, in the host's slice.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!(image)]
    /// let mut padded = [0_u8; 6];
    /// queue.read_image(&image, image.region()?.with_row_pitch(3), &mut padded)?;
    /// assert_eq!(padded, [1, 2, 0, 3, 4, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn with_row_pitch(self, elements: usize) -> Pitched<Self> {
        Pitched::new(self, elements)
    }
}

impl Image {
    /// Returns the region that covers the whole image.
    ///
    /// # Errors
    ///
    /// It fails only for an adopted image whose driver did not report its format and size.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!(image)]
    /// assert_eq!(image.region()?.size, [2, 2, 1]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn region(&self) -> Result<Region> {
        Ok(Region::new([0; 3], self.layout()?.size))
    }
}
