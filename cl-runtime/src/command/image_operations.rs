//! Checks the copies and fills of images.

use cl_query::{MemObjectType, Status};

use super::buffer_lines::BufferLine;
use super::operation::{Kind, Operation};
use super::region::{Region, padded};
use crate::data::plain::Plain;
use crate::data::vector::Uint4;
use crate::error::kinds::{Error, Result};
use crate::object::buffer::Buffer;
use crate::object::driver::View;
use crate::object::format::{Layout, Numbers, channel_size};
use crate::object::image::Image;
use crate::object::memory::Mem;
use crate::object::queue::Commands;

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
            fn from(channels: [$number; 4]) -> Self {
                Self::$variant(channels)
            }
        }
    )*};
}

colors!(Float: f32, Signed: i32, Unsigned: u32);

impl Color {
    /// Fails unless the image has channels of this kind. Integers saturate, as OpenCL says and Oclgrind omits.
    fn bits_for(self, image: &Layout) -> Result<Uint4> {
        let unused_bits = 32 - 8 * channel_size(image.format.channel_type).unwrap_or(4);
        let signed = |value: i32| value.clamp(i32::MIN >> unused_bits, i32::MAX >> unused_bits);
        let unsigned = |value: u32| value.min(u32::MAX >> unused_bits);
        match (self, Numbers::from_channels(image.format.channel_type)) {
            (Self::Float(channels), Numbers::Float) => Ok(channels.map(f32::to_bits).into()),
            (Self::Signed(channels), Numbers::Signed) => {
                Ok(channels.map(signed).map(i32::cast_unsigned).into())
            }
            (Self::Unsigned(channels), Numbers::Unsigned) => Ok(channels.map(unsigned).into()),
            (_, needed) => Err(Error::invalid(format!(
                "an image of {} needs a `Color::{needed:?}`, not {self:?}",
                image.format.channel_type
            ))),
        }
    }
}

impl<'a> Operation<'a> {
    pub(super) fn copy_image<const N: usize>(
        queue: &Commands<'_>,
        source: &'a Image,
        region: Region,
        target: &'a Image,
        origin: [usize; N],
    ) -> Result<Self> {
        let to = Region::new(padded(origin, 0), region.size);
        let (read, read_layout, _) = queue.image_region(source, region)?;
        let (written, written_layout, _) = queue.image_region(target, to)?;
        if read_layout.format != written_layout.format {
            let reason =
                format!("an image of {read_layout} cannot be copied to one of {written_layout}");
            return Err(Error::rejected(Status::ImageFormatMismatch, reason));
        }
        if !region.is_empty() && read.overlaps(written) && (source != target || region.overlaps(to))
        {
            let reason = format!(
                "the source at {:?} and the target at {:?} of a copy of {:?} pixels overlap, or their images share a buffer",
                region.origin, to.origin, region.size
            );
            return Err(Error::rejected(Status::MemCopyOverlap, reason));
        }
        Ok(match (BufferLine::new(source, region), BufferLine::new(target, to)) {
            (None, None) => {
                Self::between(source, target, Kind::CopyImage { from: region, to: to.origin })
            }
            (Some(line), _) => Self::packed_to_image(line.buffer, line.start, target, to),
            (None, Some(line)) => Self::image_to_packed(source, region, line.buffer, line.start),
        })
    }

    pub(super) fn copy_buffer_to_image<T: Plain>(
        queue: &Commands<'_>,
        buffer: &'a Buffer<T>,
        offset: usize,
        image: &'a Image,
        region: Region,
    ) -> Result<Self> {
        let start = packed_start(queue, image, region, buffer, offset)?;
        Ok(Self::packed_to_image(buffer.as_ref(), start, image, region))
    }

    pub(super) fn copy_image_to_buffer<T: Plain>(
        queue: &Commands<'_>,
        image: &'a Image,
        region: Region,
        buffer: &'a Buffer<T>,
        offset: usize,
    ) -> Result<Self> {
        let start = packed_start(queue, image, region, buffer, offset)?;
        Ok(Self::image_to_packed(image, region, buffer.as_ref(), start))
    }

    pub(super) fn fill_image(
        queue: &Commands<'_>,
        image: &'a Image,
        region: Region,
        color: Color,
    ) -> Result<Self> {
        queue.supports(cl_api::Function::clEnqueueFillImage)?;
        let (_, layout, _) = queue.image_region(image, region)?;
        let color = color.bits_for(layout)?;
        if let Some(line) = BufferLine::new(image, region) {
            return line.fill(queue, image, color);
        }
        Ok(Self { source: None, target: image.as_ref(), kind: Kind::FillImage { color, region } })
    }

    fn packed_to_image(buffer: &'a Mem, start: usize, image: &'a Image, region: Region) -> Self {
        match BufferLine::new(image, region) {
            Some(line) => Self::between(
                buffer,
                line.buffer,
                Kind::Copy { from: start, to: line.start, size: line.size },
            ),
            None => Self::between(buffer, image, Kind::BufferToImage { start, region }),
        }
    }

    fn image_to_packed(image: &'a Image, region: Region, buffer: &'a Mem, start: usize) -> Self {
        match BufferLine::new(image, region) {
            Some(line) => Self::between(
                line.buffer,
                buffer,
                Kind::Copy { from: line.start, to: start, size: line.size },
            ),
            None => Self::between(image, buffer, Kind::ImageToBuffer { region, start }),
        }
    }
}

impl Commands<'_> {
    /// Checks a region, and returns the image's view and layout, and the region's size in bytes.
    pub(super) fn image_region<'i>(
        &self,
        image: &'i Image,
        region: Region,
    ) -> Result<(&'i View, &'i Layout, usize)> {
        let view = self.view_of(image)?;
        let layout = image.layout()?;
        if let Some(feature) = self.handle.limits.lacking_for_images {
            return Err(Error::MissingFeature { feature });
        }
        Ok((view, layout, region.check_inside(layout.size)?.saturating_mul(layout.pixel_size()?)))
    }
}

/// Checks a copy between an image and a buffer, and returns the buffer's offset in bytes.
fn packed_start<T: Plain>(
    queue: &Commands<'_>,
    image: &Image,
    region: Region,
    buffer: &Buffer<T>,
    offset: usize,
) -> Result<usize> {
    let (view, layout, bytes) = queue.image_region(image, region)?;
    if queue.view_of(buffer)?.overlaps(view) {
        let reason = "the buffer and the image of a copy share their memory";
        return Err(Error::rejected(Status::MemCopyOverlap, reason));
    }
    layout.check_element::<T>()?;
    let (start, _) = buffer.byte_span(offset, bytes / size_of::<T>())?;
    let quirks = queue.handle.context.quirks();
    let is_past_first_line =
        layout.kind == MemObjectType::Image1dArray && region.origin[1] + region.size[1] > 1;
    let feature = if quirks.images.misreads_packed_offset && start > 0 {
        "an offset in a copy between a buffer and an image"
    } else if quirks.images.packs_only_first_line && is_past_first_line {
        "a copy between a buffer and a 1D image array beyond its first image"
    } else {
        return Ok(start);
    };
    Err(Error::MissingFeature { feature })
}
