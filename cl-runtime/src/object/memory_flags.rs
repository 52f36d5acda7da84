//! The rules for a memory object's flags.

use cl_query::{MemFlags, Status};

use crate::error::kinds::{Error, Result};
use crate::sync::backend::Access;

/// At most one of these says what kernels may do.
const KERNEL_FLAGS: MemFlags =
    MemFlags::READ_WRITE.union(MemFlags::WRITE_ONLY).union(MemFlags::READ_ONLY);

/// At most one of these says what the host may do.
const HOST_FLAGS: MemFlags =
    MemFlags::HOST_WRITE_ONLY.union(MemFlags::HOST_READ_ONLY).union(MemFlags::HOST_NO_ACCESS);

pub(crate) const ACCESS_FLAGS: MemFlags = KERNEL_FLAGS.union(HOST_FLAGS);

/// The flags that are known to leave the meaning of a host pointer alone. A vendor's flag may change it:
/// one of Xilinx's makes the driver read it as a struct of pointers.
pub(crate) const PLAIN_FLAGS: MemFlags =
    ACCESS_FLAGS.union(MemFlags::ALLOC_HOST_PTR).union(MemFlags::IMMUTABLE_EXT);

/// `CL_MEM_ALLOW_UNRESTRICTED_SIZE_INTEL`, which lifts the limit on a buffer's size. The headers lack it.
pub(crate) const UNRESTRICTED_SIZE: MemFlags = MemFlags::from_raw(1 << 23);

/// Refuses the flags that need a host pointer.
pub(crate) fn without_host_pointer(flags: MemFlags) -> Result<MemFlags> {
    let vendors = MemFlags::USE_GRALLOC_PTR_IMG | MemFlags::EXT_HOST_PTR_QCOM;
    match flags & (MemFlags::USE_HOST_PTR | MemFlags::COPY_HOST_PTR | vendors) {
        refused if refused.is_empty() => Ok(flags),
        refused => Err(Error::invalid(format!(
            "{refused} cannot be used safely; create the object yourself and adopt it"
        ))),
    }
}

/// Some drivers accept flags that contradict each other, and then obey either.
pub(crate) fn check_consistent(flags: MemFlags) -> Result<()> {
    let groups = [flags & KERNEL_FLAGS, flags & HOST_FLAGS];
    match groups.into_iter().find(|group| group.raw().count_ones() > 1) {
        Some(group) => Err(Error::rejected(
            Status::InvalidValue,
            format!("the flags {group} exclude each other"),
        )),
        None => Ok(()),
    }
}

/// Some drivers let the host do what the flags forbid. The result is then undefined.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn check_host_access(flags: MemFlags, access: Access) -> Result<()> {
    let opposite = match access {
        Access::Read => MemFlags::HOST_WRITE_ONLY,
        Access::Write => MemFlags::HOST_READ_ONLY,
    };
    if !flags.intersects(opposite.union(MemFlags::HOST_NO_ACCESS)) {
        return Ok(());
    }
    Err(Error::Rejected { status: Status::InvalidOperation, reason: forbidden(flags, access) })
}

/// Only the text, so that the compiler knows that the caller's result is an error.
#[cold]
fn forbidden(flags: MemFlags, access: Access) -> String {
    let verb = if access == Access::Read { "read" } else { "write" };
    format!("the host cannot {verb} a memory object with {}", flags & HOST_FLAGS)
}
