//! The formats and sizes of images.

use std::fmt;
use std::ops::RangeInclusive;

use cl_query::{ChannelOrder, ChannelType, ImageFormat, ImageInfo, ImageQueries, MemObjectType};

use super::driver::Borrowed;
use crate::error::kinds::{Error, Result};

/// What never changes about an image.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub kind: MemObjectType,
    pub format: ImageFormat,
    /// As a [`Region`](crate::command::Region) counts it.
    pub size: [usize; 3],
    /// `None` unless the specification and the driver agree on it.
    pub pixel_size: Option<usize>,
}

impl Layout {
    pub(crate) fn read(image: &Borrowed<ImageInfo>, kind: MemObjectType) -> Result<Self> {
        if matches!(kind, MemObjectType::Buffer | MemObjectType::Pipe) {
            return Err(Error::invalid(format!("a {kind} is no image")));
        }
        let extents =
            [image.width()?, image.height()?, image.depth()?, image.array_size().unwrap_or(0)];
        let format = image.format()?;
        let pixel_size = image.element_size().ok().filter(|size| is_pixel_size(format, *size));
        Ok(Self { kind, format, size: region_size(kind, extents), pixel_size })
    }

    pub(crate) fn pixel_size(&self) -> Result<usize> {
        self.pixel_size
            .ok_or_else(|| Error::invalid(format!("the size of a pixel of {self} is not known")))
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} and {}", self.format.channel_order, self.format.channel_type)
    }
}

/// How a kernel sees an image's channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Numbers {
    Float,
    Signed,
    Unsigned,
}

impl Numbers {
    pub(crate) fn from_channels(channels: ChannelType) -> Self {
        use ChannelType::*;
        match channels {
            SignedInt8 | SignedInt16 | SignedInt32 => Self::Signed,
            UnsignedInt8 | UnsignedInt16 | UnsignedInt32 | UnsignedInt10x6Ext
            | UnsignedInt12x4Ext | UnsignedInt14x2Ext | UnsignedIntRaw10Ext
            | UnsignedIntRaw12Ext => Self::Unsigned,
            _ => Self::Float,
        }
    }
}

/// The bytes of a channel. `None` if a pixel's channels share bytes, or the type is not known.
pub(crate) fn channel_size(channels: ChannelType) -> Option<usize> {
    use ChannelType::*;
    match channels {
        SnormInt8 | UnormInt8 | SignedInt8 | UnsignedInt8 => Some(1),
        SnormInt16 | UnormInt16 | SignedInt16 | UnsignedInt16 | HalfFloat => Some(2),
        UnormInt10x6Ext | UnormInt12x4Ext | UnormInt14x2Ext => Some(2),
        UnsignedInt10x6Ext | UnsignedInt12x4Ext | UnsignedInt14x2Ext => Some(2),
        SignedInt32 | UnsignedInt32 | Float => Some(4),
        _ => None,
    }
}

/// How many channels a pixel stores. Drivers differ in whether they store an `x`, and pad three channels to four.
pub(crate) fn channel_count(order: ChannelOrder) -> Option<RangeInclusive<usize>> {
    use ChannelOrder::*;
    match order {
        R | A | Intensity | Luminance | Depth => Some(1..=1),
        Rx => Some(1..=2),
        Rg | Ra => Some(2..=2),
        Rgx => Some(2..=4),
        Rgb | Rgbx | Srgb | Srgbx => Some(3..=4),
        Rgba | Bgra | Argb | Abgr | Srgba | Sbgra => Some(4..=4),
        _ => None,
    }
}

/// The least and the most bytes that a driver may give a pixel. `None` for a vendor's format.
pub(crate) fn pixel_sizes(format: ImageFormat) -> Option<RangeInclusive<usize>> {
    use ChannelOrder::*;
    use ChannelType::*;
    match (format.channel_order, format.channel_type) {
        (Rgb | Rgbx, UnormShort565 | UnormShort555) => Some(2..=2),
        (Rgb | Rgbx, UnormInt101010) | (Rgba, UnormInt101010_2) | (Abgr, UnormInt2_101010Ext) => {
            Some(4..=4)
        }
        (order, channels) => {
            let size = channel_size(channels)?;
            channel_count(order).map(|count| count.start() * size..=count.end() * size)
        }
    }
}

fn is_pixel_size(format: ImageFormat, size: usize) -> bool {
    pixel_sizes(format).is_some_and(|sizes| sizes.contains(&size))
        && size.is_multiple_of(channel_size(format.channel_type).unwrap_or(1))
}

pub(crate) fn region_size(
    kind: MemObjectType,
    [width, height, depth, count]: [usize; 4],
) -> [usize; 3] {
    match kind {
        MemObjectType::Image1dArray => [width, count, 1],
        MemObjectType::Image2d => [width, height, 1],
        MemObjectType::Image2dArray => [width, height, count],
        MemObjectType::Image3d => [width, height, depth],
        _ => [width, 1, 1],
    }
}
