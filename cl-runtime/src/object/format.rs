//! The formats and sizes of images.

use std::fmt;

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
        let pixel_size = pixel_size(format).filter(|size| image.element_size() == Ok(*size));
        Ok(Self { kind, format, size: region_size(kind, extents), pixel_size })
    }

    pub(crate) fn pixel_size(&self) -> Result<usize> {
        self.pixel_size
            .ok_or_else(|| Error::invalid(format!("the size of a pixel of {self} is not known")))
    }

    pub(crate) fn check_data(&self, needed: usize, given: usize) -> Result<()> {
        if needed == given {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "the region has {needed} bytes, but the data has {given}; the format is {self}"
        )))
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} and {}", self.format.channel_order, self.format.channel_type)
    }
}

/// How a kernel sees an image's channels.
#[derive(Clone, Copy, Debug)]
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
            UnsignedInt8 | UnsignedInt16 | UnsignedInt32 => Self::Unsigned,
            _ => Self::Float,
        }
    }
}

/// The bytes of a pixel, for the formats of core OpenCL that have one layout on every driver.
pub(crate) fn pixel_size(format: ImageFormat) -> Option<usize> {
    use ChannelOrder::*;
    use ChannelType::*;
    let channel = match (format.channel_order, format.channel_type) {
        (Rgb | Rgbx, UnormShort565 | UnormShort555) => return Some(2),
        (Rgb | Rgbx, UnormInt101010) | (Rgba, UnormInt101010_2) => return Some(4),
        (_, SnormInt8 | UnormInt8 | SignedInt8 | UnsignedInt8) => 1,
        (_, SnormInt16 | UnormInt16 | SignedInt16 | UnsignedInt16 | HalfFloat) => 2,
        (_, SignedInt32 | UnsignedInt32 | Float) => 4,
        _ => return None,
    };
    match format.channel_order {
        R | A | Intensity | Luminance | Depth => Some(channel),
        Rg | Ra => Some(2 * channel),
        Rgba | Bgra | Argb | Abgr | Srgba | Sbgra => Some(4 * channel),
        _ => None,
    }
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
