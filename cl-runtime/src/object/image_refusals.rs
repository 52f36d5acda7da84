//! Explains why a driver has refused to create an image.

use cl_query::{DeviceInfo, DeviceQueries, MemFlags, MemObjectType, Status, cl_image_desc};

use super::context::Context;
use super::format::Layout;
use super::limits::highest_limit;
use super::memory::Mem;
use super::supported_formats::check_listed;
use crate::error::kinds::{Error, Result};
use crate::ffi::device::Device;

/// Drivers differ in the status that they give each mistake, so this looks for the mistake itself.
#[cold]
pub(super) fn explain_creation(
    error: Error,
    context: &Context,
    flags: MemFlags,
    layout: &Layout,
    description: &cl_image_desc,
    buffer: Option<&Mem>,
) -> Error {
    let Error::Call { status, .. } = error else { return error };
    if matches!(status, Status::OutOfHostMemory | Status::OutOfResources) {
        return error;
    }
    let flags = buffer.map_or(flags, |buffer| buffer.state().flags);
    let checked = check_listed(context, flags, layout).and_then(|()| match buffer {
        Some(buffer) => check_buffer(status, layout, description, buffer),
        None => Ok(()),
    });
    let Layout { kind, size, .. } = layout;
    let reason = match (checked, status) {
        (Err(cause), _) => return cause,
        (_, Status::InvalidImageSize) if *kind == MemObjectType::Image3d && size[2] == 1 => {
            "the image's depth is 1, but this driver needs at least 2, as OpenCL 1.1 does"
                .to_owned()
        }
        (_, Status::MemObjectAllocationFailure) => {
            format!("the device has no room for an image of {size:?} pixels of {layout}")
        }
        _ => format!(
            "the driver refuses a {kind} of {size:?} pixels of {layout} with the flags {flags}"
        ),
    };
    Error::rejected(status, reason)
}

fn check_buffer(
    status: Status,
    layout: &Layout,
    description: &cl_image_desc,
    buffer: &Mem,
) -> Result<()> {
    let state = buffer.state();
    let is_sub_buffer = matches!(state.parent, Ok(Some(_)));
    if layout.kind == MemObjectType::Image1dBuffer {
        return Ok(());
    }
    let devices = state.context.held_devices()?;
    let pixel_size = layout.pixel_size()?;
    let pitch = (description.image_row_pitch / pixel_size).max(layout.size[0]);
    let of_pitch = |device: &Device| Some(device.image_pitch_alignment().unwrap_or(0).into());
    let of_start =
        |device: &Device| Some(device.image_base_address_alignment().unwrap_or(0).into());
    let reason = match [highest_limit(devices, of_pitch), highest_limit(devices, of_start)] {
        [Some(pixels @ 1..), _] if !(pitch as u64).is_multiple_of(pixels) => format!(
            "the image's row pitch is {pitch} pixels, but {} requires a multiple of {pixels}",
            DeviceInfo::ImagePitchAlignment
        ),
        [_, Some(pixels @ 1..)]
            if is_sub_buffer || state.flags.contains(MemFlags::USE_HOST_PTR) =>
        {
            format!(
                "the driver refuses this buffer for an image: {} requires that it starts at a multiple of {pixels} pixels of {pixel_size} bytes",
                DeviceInfo::ImageBaseAddressAlignment
            )
        }
        _ => return Ok(()),
    };
    Err(Error::rejected(status, reason))
}
