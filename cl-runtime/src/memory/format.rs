//! The formats and sizes of images.

use std::fmt;

use crate::{ChannelOrder, ChannelType, Error, ImageFormat, MemObjectType, Result};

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
    #[inline]
    pub(crate) fn pixel_size(&self) -> Result<usize> {
        self.pixel_size
            .ok_or_else(|| Error::invalid(format!("the size of a pixel of {self} is not known")))
    }

    #[inline]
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
    #[inline]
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
    #[inline]
    pub(crate) fn of(channels: ChannelType) -> Self {
        use ChannelType::*;
        match channels {
            SignedInt8 | SignedInt16 | SignedInt32 => Self::Signed,
            UnsignedInt8 | UnsignedInt16 | UnsignedInt32 => Self::Unsigned,
            _ => Self::Float,
        }
    }
}

/// The bytes of a pixel, for the formats of core OpenCL that have one layout on every driver.
#[inline]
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
