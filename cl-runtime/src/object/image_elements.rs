//! Checks the element type of a slice or a buffer against an image's format.

use std::any::type_name;

use cl_query::ChannelType;

use super::format::{Layout, channel_size};
use crate::data::plain::{OpenClType, Plain, TypeLayout};
use crate::error::kinds::{Error, Result};

/// A scalar's names in OpenCL C and in Rust.
type Scalar = (&'static str, &'static str);

impl Layout {
    /// Fails unless `T` is a byte, a channel or a pixel. Transfers do not convert, so any other type gives nonsense.
    pub(crate) fn check_element<T: Plain>(&self) -> Result<()> {
        let pixel = self.pixel_size()?;
        let channel = channel_size(self.format.channel_type).unwrap_or(pixel);
        let scalars = scalars(self.format.channel_type, channel);
        let word = unsigned(pixel).filter(|_| pixel > channel);
        let size = size_of::<T>();
        let is_channel_or_pixel = size == channel || size == pixel;
        let is_channels =
            |name| is_channel_or_pixel && scalars.iter().flatten().any(|scalar| scalar.0 == name);
        let fits = match (T::OPENCL_TYPE, TypeLayout::new::<T>().innermost().kind) {
            (OpenClType::Numbers("uchar", 1), _) => true,
            (OpenClType::Numbers(name, 1), _) if word.is_some_and(|word| word.0 == name) => true,
            (_, OpenClType::Numbers(name, _)) => is_channels(name),
            _ => is_channel_or_pixel || size == 1,
        };
        if fits {
            return Ok(());
        }
        let mut fitting = Vec::new();
        for (_, name) in scalars.into_iter().flatten() {
            fitting.extend((pixel > channel).then(|| format!("`[{name}; {}]`", pixel / channel)));
            fitting.push(format!("`{name}`"));
        }
        fitting.extend(word.map(|(_, name)| format!("`{name}`")));
        fitting.extend((scalars[0] != unsigned(1)).then(|| "`u8`".to_owned()));
        Err(Error::invalid(format!(
            "an image of {self} has no elements of `{}`; use {} or a struct of {pixel} bytes",
            type_name::<T>(),
            fitting.join(", ")
        )))
    }
}

/// The scalars that hold a channel of `size` bytes, or a packed pixel.
fn scalars(channels: ChannelType, size: usize) -> [Option<Scalar>; 2] {
    use ChannelType::*;
    match channels {
        SnormInt8 | SignedInt8 => [Some(("char", "i8")), None],
        SnormInt16 | SignedInt16 => [Some(("short", "i16")), None],
        SignedInt32 => [Some(("int", "i32")), None],
        Float => [Some(("float", "f32")), None],
        HalfFloat => [Some(("half", "f16")), unsigned(size)],
        _ => [unsigned(size), None],
    }
}

fn unsigned(size: usize) -> Option<Scalar> {
    match size {
        1 => Some(("uchar", "u8")),
        2 => Some(("ushort", "u16")),
        4 => Some(("uint", "u32")),
        8 => Some(("ulong", "u64")),
        _ => None,
    }
}
