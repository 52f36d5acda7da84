//! What a call returns when its function was not found.

use core::ffi::CStr;

/// `CL_INVALID_OPERATION`.
pub const INVALID_OPERATION: i32 = -59;

/// For a function that returns a status.
#[inline]
pub fn returns(status: i32) -> i32 {
    status
}

/// For a function that stores its status, and returns null.
///
/// # Safety
///
/// `errcode_ret` is null or writable, and `T` is a C type.
#[cold]
pub unsafe fn stores<T>(status: i32, errcode_ret: *mut i32) -> T {
    // SAFETY: the pointer is writable unless it is null, and `T` is a C type, as `silent` requires.
    unsafe {
        if !errcode_ret.is_null() {
            errcode_ret.write(status);
        }
        silent(status)
    }
}

/// For a function that has no status: null, zero or nothing.
///
/// # Safety
///
/// `T` is a C type.
#[inline]
pub unsafe fn silent<T>(_status: i32) -> T {
    // SAFETY: all zeros is a value of every C type.
    unsafe { core::mem::zeroed() }
}

/// A function's name that ends in a NUL, as a C string.
pub fn c_name(name: &str) -> &CStr {
    CStr::from_bytes_until_nul(name.as_bytes()).unwrap_or_default()
}
