//! Reads and writes through the pointers that callers pass.

use std::ffi::c_void;
use std::ptr;

use cl_query::{Answer, FromInfo, InfoGroup, ProgramInfo, Status};
use cl_recording::Reply;

use crate::driver::{Driver, Object, Outcome};

/// Any handle, or any buffer.
pub(crate) type Raw = *mut c_void;

/// # Safety
///
/// `place` is null or writable.
pub(crate) unsafe fn store<T>(place: *mut T, value: T) {
    if !place.is_null() {
        // SAFETY: the contract is the caller's.
        unsafe { place.write_unaligned(value) };
    }
}

/// # Safety
///
/// `list` is null or has `count` handles.
pub(crate) unsafe fn take_list(
    list: *const Raw,
    count: u32,
    invalid: Status,
) -> Outcome<Vec<&'static Object>> {
    if list.is_null() != (count == 0) {
        return Err(Status::InvalidValue);
    }
    // SAFETY: the contract is the caller's.
    (0..count as usize).map(|index| Object::find(unsafe { *list.add(index) }, invalid)).collect()
}

/// # Safety
///
/// `list` is null or has room for `room` handles, and `count` is null or writable.
pub(crate) unsafe fn give_list(
    found: Vec<&Object>,
    none: Status,
    room: u32,
    list: *mut Raw,
    count: *mut u32,
) -> Outcome {
    if !list.is_null() && room == 0 {
        return Err(Status::InvalidValue);
    }
    for (index, object) in
        found.iter().enumerate().take(if list.is_null() { 0 } else { room as usize })
    {
        // SAFETY: the index is below `room`.
        unsafe { store(list.add(index), object.as_ptr()) };
    }
    // SAFETY: the contract is the caller's.
    unsafe { store(count, found.len() as u32) };
    if found.is_empty() { Err(none) } else { Ok(()) }
}

/// # Safety
///
/// `value` is null or has `room` bytes, and `size` is null or writable.
pub(crate) unsafe fn give<G: InfoGroup>(
    driver: &Driver,
    object: &'static Object,
    key: u32,
    room: usize,
    value: Raw,
    size: *mut usize,
) -> Outcome {
    let (reported, bytes) = match driver.reply(object, G::C_TYPE, key, room) {
        Reply::Bytes(bytes)
            if bytes.len() > room && !value.is_null() && !driver.script.faults.cuts_answers =>
        {
            return Err(Status::InvalidValue);
        }
        Reply::Bytes(bytes) => (bytes.len(), bytes),
        Reply::Size(claimed) => (claimed, Vec::new()),
        Reply::Status(status) => return status.into_result(),
    };
    if !value.is_null() {
        // SAFETY: no more than `room` bytes are written.
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), value.cast(), bytes.len().min(room)) };
    }
    // SAFETY: the contract is the caller's.
    unsafe { store(size, reported) };
    Ok(())
}

/// Fills each binary with its place in the list, counted from 1.
///
/// # Safety
///
/// `binaries` is null, or has `room` bytes of pointers that are null or have the reported sizes.
pub(crate) unsafe fn give_binaries(
    driver: &Driver,
    program: &'static Object,
    room: usize,
    binaries: *mut *mut u8,
    size: *mut usize,
) -> Outcome {
    let Reply::Bytes(bytes) =
        driver.reply(program, ProgramInfo::C_TYPE, ProgramInfo::BinarySizes.raw(), 0)
    else {
        return Err(Status::InvalidProgram);
    };
    let sizes = Vec::<usize>::from_info(Answer::new(&bytes)).map_err(|_| Status::InvalidProgram)?;
    if !binaries.is_null() && room < bytes.len() {
        return Err(Status::InvalidValue);
    }
    for (index, length) in sizes.into_iter().enumerate().filter(|_| !binaries.is_null()) {
        // SAFETY: the list has an entry for each size.
        let binary = unsafe { *binaries.add(index) };
        if !binary.is_null() {
            // SAFETY: an entry that is not null has the reported size.
            unsafe { binary.write_bytes((index + 1) as u8, length) };
        }
    }
    // SAFETY: the contract is the caller's.
    unsafe { store(size, bytes.len()) };
    Ok(())
}
