//! Explains why a driver has refused a command on an image.

use std::slice;

use cl_query::{MemFlags, Status};

use crate::error::kinds::Error;
use crate::object::image_limits::check_extents;
use crate::object::memory::Mem;
use crate::object::queue::Commands;

impl Commands<'_> {
    /// An image needs to suit only one of its context's devices, which may not be this queue's. `written` is the image
    /// that the command changes.
    #[cold]
    pub(super) fn explain_image_command(
        &self,
        error: Error,
        read: Option<&Mem>,
        written: Option<&Mem>,
    ) -> Error {
        let Error::Call { status, .. } = error else { return error };
        let mut layouts =
            read.into_iter().chain(written).filter_map(|image| image.state().layout.as_ref().ok());
        let is_immutable = |image: &Mem| {
            image.state().layout.is_ok() && image.state().flags.contains(MemFlags::IMMUTABLE_EXT)
        };
        let explained = match status {
            Status::InvalidImageSize => self.handle.device.as_ref().ok().and_then(|device| {
                layouts.find_map(|layout| check_extents(slice::from_ref(device), layout).err())
            }),
            Status::ImageFormatNotSupported => layouts.next().map(|layout| {
                let reason = format!("the format {layout} is unsupported on the queue's device");
                Error::rejected(status, reason)
            }),
            Status::InvalidOperation if written.is_some_and(is_immutable) => {
                let reason = format!("an image with {} cannot be changed", MemFlags::IMMUTABLE_EXT);
                Some(Error::rejected(status, reason))
            }
            _ => None,
        };
        explained.unwrap_or(error)
    }
}

/// NVIDIA has this rule for the host's memory, though OpenCL does not.
#[cold]
pub(super) fn explain_pitches(error: Error, row: usize, slice: usize) -> Error {
    error.explained(|status| {
        (status == Status::InvalidValue && !slice.is_multiple_of(row)).then(|| {
            format!("the driver needs a slice pitch that is a multiple of the row pitch, but they are {slice} and {row} bytes")
        })
    })
}
