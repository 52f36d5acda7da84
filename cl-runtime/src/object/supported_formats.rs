//! The image formats that a context supports, and the nearest of them to one that it lacks.

use cl_query::{
    ChannelOrder, ChannelType, ImageFormat, MemFlags, MemObjectType, Status, cl_image_format,
};

use super::context::Context;
use super::format::{Layout, Numbers, channel_count, channel_size};
use crate::error::kinds::{Error, Result};
use crate::ffi::call::list;

/// The flags on which the list of formats depends.
const KERNEL_ACCESS: MemFlags = MemFlags::READ_WRITE
    .union(MemFlags::READ_ONLY)
    .union(MemFlags::WRITE_ONLY)
    .union(MemFlags::KERNEL_READ_AND_WRITE);

pub(super) fn supported_formats(
    context: &Context,
    flags: MemFlags,
    kind: MemObjectType,
) -> Result<Vec<ImageFormat>> {
    // A driver that does not check this returns a list that means nothing.
    if matches!(kind, MemObjectType::Buffer | MemObjectType::Pipe | MemObjectType::Unknown(_)) {
        return Err(Error::rejected(Status::InvalidValue, format!("{kind} is no kind of image")));
    }
    let blank = cl_image_format { image_channel_order: 0, image_channel_data_type: 0 };
    // SAFETY: the context is live, and `list!` passes a list of the stated capacity.
    let listed = unsafe {
        list!(context.lock(); clGetSupportedImageFormats(context.as_ptr(), flags.raw(), kind.raw()), blank)
    };
    match listed.map_err(Error::from) {
        Ok(formats) => Ok(formats.into_iter().map(ImageFormat::from).collect()),
        Err(Error::Call { status: status @ Status::InvalidValue, .. }) => Err(Error::rejected(
            status,
            format!("the driver lists no formats for a {kind} with the flags {flags}"),
        )),
        Err(error) => Err(error),
    }
}

/// Fails if the context's list lacks the image's format.
pub(super) fn check_listed(context: &Context, flags: MemFlags, layout: &Layout) -> Result<()> {
    let access = flags & KERNEL_ACCESS;
    if (access - MemFlags::KERNEL_READ_AND_WRITE).raw().count_ones() > 1 {
        // These flags contradict one another, so their list says nothing about the format.
        return Ok(());
    }
    let access = if access.is_empty() { MemFlags::READ_WRITE } else { access };
    let formats = match supported_formats(context, access, layout.kind) {
        Ok(formats) if !formats.contains(&layout.format) => formats,
        _ => return Ok(()),
    };
    let advice = match formats.into_iter().min_by_key(|other| distance(layout.format, *other)) {
        Some(format) => format!("the nearest supported format is {}", Layout { format, ..*layout }),
        None => "there is no supported one".to_owned(),
    };
    let reason =
        format!("the format {layout} is unsupported for a {} with {access}; {advice}", layout.kind);
    Err(Error::rejected(Status::ImageFormatNotSupported, reason))
}

/// It matters most that `other` can hold the pixels, then that kernels stay the same, then that it is small.
fn distance(wanted: ImageFormat, other: ImageFormat) -> impl Ord {
    use ChannelOrder::{R, Rg, Rgba, Sbgra, Srgb, Srgba, Srgbx};
    use ChannelType::{Float, HalfFloat, SnormInt8, SnormInt16};
    let count =
        |format: ImageFormat| channel_count(format.channel_order).map(|count| *count.start());
    let size = |format: ImageFormat| channel_size(format.channel_type);
    let numbers = |format: ImageFormat| Numbers::from_channels(format.channel_type);
    let is_srgb =
        |format: ImageFormat| matches!(format.channel_order, Srgb | Srgbx | Srgba | Sbgra);
    let range = |format: ImageFormat| match format.channel_type {
        Float | HalfFloat => 2,
        SnormInt8 | SnormInt16 => 1,
        _ => 0,
    };
    let drawbacks = [
        count(other).is_none() || count(other) < count(wanted),
        numbers(other) != numbers(wanted),
        size(other) < size(wanted) || range(other) < range(wanted),
        is_srgb(other) != is_srgb(wanted),
        other.channel_type != wanted.channel_type,
        other.channel_order != wanted.channel_order,
        !matches!(other.channel_order, R | Rg | Rgba | Srgba),
    ];
    (drawbacks, count(other), size(other), range(other))
}
