//! Commands on images.

use cl_api::Function;

use super::region::padded;
use super::{Blocking, Commands, Region};
use crate::host::{Source, Target, Transfer};
use crate::memory::access::{Extent, Use};
use crate::memory::{Layout, Numbers};
use crate::{Buffer, Error, Event, Image, Plain, Result, Status, workarounds};

/// The red, green, blue and alpha values for [`fill_image`](Commands::fill_image). Arrays convert into it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Color {
    /// For images of floating-point or normalised channels. A depth image takes the first value.
    Float([f32; 4]),
    /// For images of signed integers.
    Signed([i32; 4]),
    /// For images of unsigned integers.
    Unsigned([u32; 4]),
}

macro_rules! colors {
    ($($variant:ident: $number:ty),*) => {$(
        impl From<[$number; 4]> for Color {
            #[inline]
            fn from(channels: [$number; 4]) -> Self {
                Self::$variant(channels)
            }
        }
    )*};
}

colors!(Float: f32, Signed: i32, Unsigned: u32);

impl Color {
    /// Fails unless the image has channels of this kind.
    #[inline]
    pub(crate) fn bits_for(self, image: &Layout) -> Result<crate::data::Uint4> {
        match (self, Numbers::of(image.format.channel_type)) {
            (Self::Float(channels), Numbers::Float) => Ok(channels.map(f32::to_bits).into()),
            (Self::Signed(channels), Numbers::Signed) => {
                Ok(channels.map(i32::cast_unsigned).into())
            }
            (Self::Unsigned(channels), Numbers::Unsigned) => Ok(channels.into()),
            (_, needed) => Err(Error::invalid(format!(
                "an image of {} needs a `Color::{needed:?}`, not {self:?}",
                image.format.channel_type
            ))),
        }
    }
}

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
    ) -> Result<Transfer<H>> {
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
    ) -> Result<Transfer<H>> {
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
        let to = image_copy(self, source, region, target, origin)?;
        let uses = [(&source.facts().extent, Use::Read), (&target.facts().extent, Use::Write)];
        let Region { origin: from, size, .. } = region;
        // SAFETY: the objects are live and of one context and format, and the regions are inside them.
        self.enqueue_on(&uses, unsafe {
            command!(clEnqueueCopyImage(
                self.raw(),
                source.as_ptr(),
                target.as_ptr(),
                from.as_ptr(),
                to.as_ptr(),
                size.as_ptr()
            ))
        })
    }

    /// Copies pixels from the buffer, from the element `offset` on, into a region of the image.
    pub fn copy_buffer_to_image<T: Plain>(
        &self,
        buffer: &Buffer<T>,
        offset: usize,
        image: &Image,
        region: Region,
    ) -> Result<Event> {
        let start = packed_copy(self, image, region, buffer, offset)?;
        let uses = [(&buffer.facts().extent, Use::Read), (&image.facts().extent, Use::Write)];
        let Region { origin, size, .. } = region;
        // SAFETY: the objects are live and of one context, and the pixels are inside both.
        self.enqueue_on(&uses, unsafe {
            command!(clEnqueueCopyBufferToImage(
                self.raw(),
                buffer.as_ptr(),
                image.as_ptr(),
                start,
                origin.as_ptr(),
                size.as_ptr()
            ))
        })
    }

    /// Copies a region of the image into the buffer, from the element `offset` on.
    pub fn copy_image_to_buffer<T: Plain>(
        &self,
        image: &Image,
        region: Region,
        buffer: &Buffer<T>,
        offset: usize,
    ) -> Result<Event> {
        let start = packed_copy(self, image, region, buffer, offset)?;
        let uses = [(&image.facts().extent, Use::Read), (&buffer.facts().extent, Use::Write)];
        let Region { origin, size, .. } = region;
        // SAFETY: the objects are live and of one context, and the pixels are inside both.
        self.enqueue_on(&uses, unsafe {
            command!(clEnqueueCopyImageToBuffer(
                self.raw(),
                image.as_ptr(),
                buffer.as_ptr(),
                origin.as_ptr(),
                size.as_ptr(),
                start
            ))
        })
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
        let supported = self.supports(Function::clEnqueueFillImage)?;
        let (extent, layout, _) = self.image_region(image, region)?;
        let (color, Region { origin, size, .. }) = (color.into().bits_for(layout)?, region);
        // SAFETY: the region is inside the image, and the call copies the colour, which suits the format.
        self.enqueue_on(&[(extent, Use::Write)], unsafe {
            command!(supported => clEnqueueFillImage(self.raw(), image.as_ptr(), color.as_ptr().cast(), origin.as_ptr(), size.as_ptr()))
        })
    }

    /// Checks a region, and returns the image's facts and the region's size in bytes.
    #[inline]
    pub(crate) fn image_region<'i>(
        &self,
        image: &'i Image,
        region: Region,
    ) -> Result<(&'i Extent, &'i Layout, usize)> {
        let (extent, layout) = (self.extent_of(image.as_ref())?, image.layout()?);
        if let Some(feature) = self.handle.facts().lacking_for_images {
            return Err(Error::MissingFeature { feature });
        }
        Ok((extent, layout, region.check_inside(layout.size)?.saturating_mul(layout.pixel_size()?)))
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
        let (extent, layout, bytes) = self.image_region(image, region)?;
        layout.check_data(bytes, data.len() * size_of::<T>())?;
        let Region { origin, size, .. } = region;
        // SAFETY: the region is inside the image, and packed it fills `data`, for which the caller vouches.
        self.transfer(blocking, (extent, Use::Read), unsafe {
            command!(clEnqueueReadImage(
                self.raw(),
                image.as_ptr(),
                blocking as u32,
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
        let (extent, layout, bytes) = self.image_region(image, region)?;
        layout.check_data(bytes, data.len() * size_of::<T>())?;
        let Region { origin, size, .. } = region;
        // SAFETY: the region is inside the image, and packed it fills `data`, for which the caller vouches.
        self.transfer(blocking, (extent, Use::Write), unsafe {
            command!(clEnqueueWriteImage(
                self.raw(),
                image.as_ptr(),
                blocking as u32,
                origin.as_ptr(),
                size.as_ptr(),
                0,
                0,
                data.cast()
            ))
        })
    }
}

/// Checks a copy between images, and returns the target's origin.
pub(crate) fn image_copy<const N: usize>(
    queue: &Commands<'_>,
    source: &Image,
    region: Region,
    target: &Image,
    origin: [usize; N],
) -> Result<[usize; 3]> {
    let to = Region::new(padded(origin, 0), region.size);
    let (read, written) = (queue.image_region(source, region)?, queue.image_region(target, to)?);
    if read.1.format != written.1.format {
        let reason = format!("an image of {} cannot be copied to one of {}", read.1, written.1);
        return Err(Error::rejected(Status::ImageFormatMismatch, reason));
    }
    if read.0.whole().overlaps(&written.0.whole()) && (source != target || region.overlaps(to)) {
        return Err(super::overlap());
    }
    Ok(to.origin)
}

/// Checks a copy between an image and a buffer, and returns the buffer's offset in bytes.
pub(crate) fn packed_copy<T: Plain>(
    queue: &Commands<'_>,
    image: &Image,
    region: Region,
    buffer: &Buffer<T>,
    offset: usize,
) -> Result<usize> {
    let (extent, _, bytes) = queue.image_region(image, region)?;
    if queue.extent_of(buffer.as_ref())?.whole().overlaps(&extent.whole()) {
        return Err(super::overlap());
    }
    let (start, _) = buffer.byte_range(offset, bytes.div_ceil(size_of::<T>().max(1)))?;
    workarounds::check_packed_copy(image, region, start).map(|()| start)
}
