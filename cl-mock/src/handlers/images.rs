//! Images.

use cl_query::{ChannelOrder, ChannelType, ImageFormat, MemObjectType, Status, cl_image_format};

use super::memory::{buffer, filled, storage};
use crate::area::Area;
use crate::driver::Driver;
use crate::generated::handlers::Handlers;
use crate::objects::{Kind, Object, Storage, Type};
use crate::outcome::Outcome;
use crate::pointers::{Raw, store, take_pattern, take_three};
use crate::work::Work;

pub(super) fn add(on: &mut Handlers) {
    on.clCreateImage = Some(|driver, context, flags, format, description, host| {
        let context = driver.find(Type::CONTEXT, context, "clCreateImage", [1, 2])?;
        // SAFETY: the pointer is null, or points to a description.
        let shape = unsafe { description.as_ref() }.ok_or(Status::InvalidImageDescriptor)?;
        let kind = shape.image_type.into();
        let width = shape.image_width;
        let height = shape.image_height;
        let size = match kind {
            MemObjectType::Image1dArray => [width, shape.image_array_size, 1],
            MemObjectType::Image2d => [width, height, 1],
            MemObjectType::Image2dArray => [width, height, shape.image_array_size],
            MemObjectType::Image3d => [width, height, shape.image_depth],
            _ => [width, 1, 1],
        };
        // SAFETY: the pointer is null, or points to a format.
        check_format(driver, unsafe { format.as_ref() })?;
        let parent = if shape.buffer.is_null() { context } else { Type::MEM.find(shape.buffer)? };
        let pitches = area_pitches(kind, [shape.image_row_pitch, shape.image_slice_pitch]);
        // SAFETY: the pointers are null, or point to a format and to the pixels.
        unsafe {
            parent
                .check_context(context)
                .and_then(|()| new_image(parent, flags, kind, format, size, pitches, host))
        }
    });

    on.clCreateImage2D = Some(|_, context, flags, format, width, height, _, host| {
        let context = Type::CONTEXT.find(context)?;
        let size = [width, height, 1];
        // SAFETY: the pointers are null, or point to a format and to the pixels.
        unsafe { new_image(context, flags, MemObjectType::Image2d, format, size, [0; 2], host) }
    });

    on.clCreateImage3D = Some(|_, context, flags, format, width, height, depth, _, _, host| {
        let context = Type::CONTEXT.find(context)?;
        let size = [width, height, depth];
        // SAFETY: the pointers are null, or point to a format and to the pixels.
        unsafe { new_image(context, flags, MemObjectType::Image3d, format, size, [0; 2], host) }
    });

    on.clGetSupportedImageFormats = Some(|driver, context, _, _, capacity, list, count| {
        Type::CONTEXT.find(context)?;
        let formats = driver.script.overrides.image_formats.clone().unwrap_or_else(usual_formats);
        for (index, &[order, channels]) in
            formats.iter().enumerate().take(if list.is_null() { 0 } else { capacity as usize })
        {
            // SAFETY: the index is below `capacity`.
            unsafe {
                store(
                    list.add(index),
                    cl_image_format {
                        image_channel_order: order,
                        image_channel_data_type: channels,
                    },
                )
            };
        }
        // SAFETY: `count` is null or writable.
        unsafe { store(count, formats.len() as u32) };
        Ok(())
    });
}

/// Unless the script lists formats, any is accepted.
fn check_format(driver: &Driver, format: Option<&cl_image_format>) -> Outcome {
    match driver.script.overrides.image_formats.as_ref().zip(format) {
        Some((listed, format))
            if !listed.contains(&[format.image_channel_order, format.image_channel_data_type]) =>
        {
            Err(Status::ImageFormatNotSupported)
        }
        _ => Ok(()),
    }
}

fn usual_formats() -> Vec<[u32; 2]> {
    use ChannelType::*;
    let types = [
        SnormInt8,
        SnormInt16,
        UnormInt8,
        UnormInt16,
        SignedInt8,
        SignedInt16,
        SignedInt32,
        UnsignedInt8,
        UnsignedInt16,
        UnsignedInt32,
        HalfFloat,
        Float,
    ];
    let all = [ChannelOrder::R, ChannelOrder::Rg, ChannelOrder::Rgba]
        .map(|order| types.map(|channels| [order.raw(), channels.raw()]));
    [all.as_flattened(), &[[ChannelOrder::Bgra.raw(), UnormInt8.raw()]]].concat()
}

/// The pitches are for an image of a buffer. The mock takes the host's pixels for packed.
///
/// # Safety
///
/// `format` is null or readable, and `host` is null or has the pixels.
unsafe fn new_image(
    parent: &'static Object,
    flags: u64,
    kind: MemObjectType,
    format: *const cl_image_format,
    [width, rows, slices]: [usize; 3],
    pitches: [usize; 2],
    host: Raw,
) -> Outcome<Raw> {
    // SAFETY: `format` is null or readable.
    let format =
        ImageFormat::from(*unsafe { format.as_ref() }.ok_or(Status::InvalidImageFormatDescriptor)?);
    let pixel_size = pixel_size(format);
    let size = [width.saturating_mul(pixel_size), rows, slices];
    let pixels = match parent.kind {
        Kind::Mem { .. } => buffer(parent, parent.as_ptr())?.rect([0; 3], size, pitches)?,
        // SAFETY: `host` is null or has the pixels, which take `size` bytes.
        _ => unsafe { filled(size, host) }.ok_or(Status::InvalidImageSize)?,
    };
    Ok(parent
        .child(Kind::Mem { flags, storage: Storage::Image { kind, format, pixel_size, pixels } }))
}

/// The constants' names tell the sizes. A format that is not known gets the least, one byte.
fn pixel_size(ImageFormat { channel_order, channel_type }: ImageFormat) -> usize {
    use ChannelOrder::{
        Abgr, Argb, Bgra, Ra, Rg, Rgb, Rgba, Rgbx, Rgx, Rx, Sbgra, Srgb, Srgba, Srgbx,
    };
    let channels = match channel_order {
        Rg | Ra | Rx => 2,
        Rgb | Rgx | Srgb => 3,
        Rgba | Bgra | Argb | Abgr | Srgba | Sbgra | Rgbx | Srgbx => 4,
        _ => 1,
    };
    match channel_type.to_string() {
        name if name.contains("101010") => 4,
        name if name.contains("SHORT_5") => 2,
        name if name.ends_with("32") || channel_type == ChannelType::Float => 4 * channels,
        name if name.ends_with("16") || channel_type == ChannelType::HalfFloat => 2 * channels,
        name if name.ends_with('8') => channels,
        _ => 1,
    }
}

/// The images of a 1D array are an area's rows, but OpenCL sets them apart by the slice pitch.
fn area_pitches(kind: MemObjectType, [row, slice]: [usize; 2]) -> [usize; 2] {
    if kind == MemObjectType::Image1dArray && slice > 0 { [slice, 0] } else { [row, slice] }
}

/// The pitches of the host's pixels in a transfer with this image.
pub(super) fn host_pitches(
    user: &'static Object,
    image: Raw,
    pitches: [usize; 2],
) -> Outcome<[usize; 2]> {
    match storage(user, image)? {
        Storage::Image { kind, .. } => Ok(area_pitches(*kind, pitches)),
        _ => Err(Status::InvalidMemObject),
    }
}

/// A region of an image.
///
/// # Safety
///
/// `origin` and `size` are null, or have three numbers.
pub(super) unsafe fn pixels(
    user: &'static Object,
    image: Raw,
    origin: *const usize,
    size: *const usize,
) -> Outcome<Area> {
    let Storage::Image { pixel_size, pixels, .. } = storage(user, image)? else {
        return Err(Status::InvalidMemObject);
    };
    let in_bytes = |[x, y, z]: [usize; 3]| [x.saturating_mul(*pixel_size), y, z];
    // SAFETY: each list is null or has three numbers.
    unsafe { pixels.part(in_bytes(take_three(origin)?), in_bytes(take_three(size)?)) }
}

/// Only `CL_RGBA` images of integers or of `CL_FLOAT` take the colour. Others are filled with zeros.
///
/// # Safety
///
/// `color` is null, or has four numbers of 32 bits.
pub(super) unsafe fn fill(
    user: &'static Object,
    image: Raw,
    color: *const std::ffi::c_void,
    area: Area,
) -> Outcome<Work> {
    let Storage::Image { format, pixel_size, .. } = storage(user, image)? else {
        return Err(Status::InvalidMemObject);
    };
    let name = format.channel_type.to_string();
    if format.channel_order != ChannelOrder::Rgba
        || !(name.contains("SIGNED") || name == "CL_FLOAT")
    {
        return area.fill(vec![0]);
    }
    // SAFETY: `color` is null or has 16 bytes.
    let color = unsafe { take_pattern(color, 16) }?;
    let low = if cfg!(target_endian = "little") { 0 } else { 4 - pixel_size / 4 };
    area.fill(
        color.chunks(4).flat_map(|channel| &channel[low..][..pixel_size / 4]).copied().collect(),
    )
}
