//! The table through which an ICD loader reaches the driver.

use std::ffi::c_void;
use std::ptr;
use std::sync::LazyLock;

use cl_query::{Status, cl_int};

use crate::generated::SLOTS;

/// What the functions that the mock does not have give.
pub(crate) const REFUSED: cl_int = Status::InvalidOperation.raw();

/// The address of a `cl_icd_dispatch`: the mock's own function in each slot, else one that refuses.
pub(crate) fn table() -> usize {
    static TABLE: LazyLock<Vec<usize>> = LazyLock::new(|| {
        let slot = |&(name, refusal): &(&str, *const ())| {
            crate::entry_points::address(name).unwrap_or(refusal).expose_provenance()
        };
        SLOTS.iter().map(slot).collect()
    });
    TABLE.as_ptr().expose_provenance()
}

/// The body of a refusing function that would have made an object.
pub(crate) fn no_object(errcode_ret: *mut cl_int) -> *mut c_void {
    // SAFETY: only C code calls the refusing functions, and OpenCL lets it pass null or a place for the status.
    unsafe { crate::pointers::store(errcode_ret, REFUSED) };
    ptr::null_mut()
}
