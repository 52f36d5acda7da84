//! Explains why a driver has refused a command on a buffer.

use cl_query::{DeviceInfo, DeviceQueries, MemFlags, Status};

use super::region::ByteRect;
use crate::error::kinds::Error;
use crate::object::limits::base_alignment;
use crate::object::memory::Mem;
use crate::object::queue::Commands;

impl Commands<'_> {
    /// `written` is the object that the command changes.
    #[cold]
    #[inline(never)]
    pub(super) fn explain_buffer_command(
        &self,
        error: Error,
        read: Option<&Mem>,
        written: Option<&Mem>,
    ) -> Error {
        let buffers =
            || read.into_iter().chain(written).map(Mem::state).filter(|state| state.size > 0);
        let device = self.handle.device.as_ref().ok();
        error.explained(|status| match status {
            Status::InvalidOperation => {
                let immutable = MemFlags::IMMUTABLE_EXT;
                let state = written?.state();
                (state.size > 0 && state.flags.contains(immutable))
                    .then(|| format!("a buffer with {immutable} cannot be changed"))
            }
            Status::MisalignedSubBufferOffset => {
                let alignment = base_alignment(device?);
                let mut offsets = buffers().filter_map(|state| state.offset);
                let offset = offsets.find(|offset| !offset.is_multiple_of(alignment))?;
                Some(format!(
                    "the sub-buffer starts at byte {offset}, but on the queue's device {} requires a multiple of {alignment} bytes",
                    DeviceInfo::MemBaseAddrAlign
                ))
            }
            Status::MemObjectAllocationFailure | Status::MapFailure => Some(format!(
                "the driver has no room for a buffer of {} bytes; {} is {}",
                buffers().map(|state| state.size).max()?,
                DeviceInfo::GlobalMemSize,
                device?.global_mem_size().ok()?
            )),
            _ => None,
        })
    }
}

/// OpenCL needs a buffer to reach only a rectangle's last byte, but NVIDIA needs it to hold whole slices.
#[cold]
pub(super) fn explain_rect(error: Error, rect: ByteRect, buffer: &Mem) -> Error {
    let needed = (rect.origin[2] + rect.size[2]).saturating_mul(rect.slice_pitch);
    let size = buffer.state().size;
    error.explained(|status| {
        (status == Status::InvalidValue && needed > size).then(|| {
            format!("the driver needs a buffer that holds each slice of the rectangle's matrix whole, which takes {needed} bytes, but it has {size}")
        })
    })
}
