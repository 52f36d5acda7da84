//! Reads and writes through the pointers that callers pass.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::ptr;
use std::sync::Mutex;

use cl_query::{Answer, FromInfo, ProgramInfo, Status};
use cl_recording::Reply;

use crate::driver::Driver;
use crate::object_info::Question;
use crate::objects::{Kind, Object, Type};
use crate::outcome::{Outcome, lock};

/// Any handle, or any buffer.
pub(crate) type Raw = *mut c_void;

/// By program, the `CL_PROGRAM_BINARY_SIZES` that the caller last got. A script's next answer may be larger.
static BINARY_SIZES: Mutex<BTreeMap<usize, Vec<u8>>> = Mutex::new(BTreeMap::new());

/// # Safety
///
/// `target` is null or writable.
pub(crate) unsafe fn store<T>(target: *mut T, value: T) {
    if !target.is_null() {
        // SAFETY: `target` is not null, so it is writable.
        unsafe { target.write_unaligned(value) };
    }
}

/// # Safety
///
/// `sizes` is null or has three numbers.
pub(crate) unsafe fn take_three(sizes: *const usize) -> Outcome<[usize; 3]> {
    // SAFETY: `sizes` is null or has three numbers.
    unsafe { sizes.cast::<[usize; 3]>().as_ref() }.copied().ok_or(Status::InvalidValue)
}

/// # Safety
///
/// `pattern` is null or has `size` bytes.
pub(crate) unsafe fn take_pattern(pattern: *const c_void, size: usize) -> Outcome<Vec<u8>> {
    if pattern.is_null() || !size.is_power_of_two() || size > 128 {
        return Err(Status::InvalidValue);
    }
    // SAFETY: `pattern` is not null, so it has `size` bytes.
    Ok(unsafe { std::slice::from_raw_parts(pattern.cast(), size) }.to_vec())
}

/// # Safety
///
/// `list` is null or has `count` handles.
pub(crate) unsafe fn take_list(
    list: *const Raw,
    count: u32,
    c_type: Type,
) -> Outcome<Vec<&'static Object>> {
    if list.is_null() != (count == 0) {
        return Err(Status::InvalidValue);
    }
    // SAFETY: a list with a count is not null, and the index is below the count.
    (0..count as usize).map(|index| c_type.find(unsafe { *list.add(index) })).collect()
}

/// # Safety
///
/// `list` is null or holds `capacity` handles, and `count` is null or writable.
pub(crate) unsafe fn write_list(
    found: Vec<&Object>,
    none: Status,
    capacity: u32,
    list: *mut Raw,
    count: *mut u32,
) -> Outcome {
    if !list.is_null() && capacity == 0 {
        return Err(Status::InvalidValue);
    }
    for (index, object) in
        found.iter().enumerate().take(if list.is_null() { 0 } else { capacity as usize })
    {
        // SAFETY: the index is below `capacity`.
        unsafe { store(list.add(index), object.as_ptr()) };
    }
    // SAFETY: `count` is null or writable.
    unsafe { store(count, found.len() as u32) };
    if found.is_empty() { Err(none) } else { Ok(()) }
}

/// Makes children of `parent`, unless the caller only counts them.
///
/// # Safety
///
/// `list` is null or has `capacity` handles, and `count` is null or writable.
pub(crate) unsafe fn write_new_objects(
    parent: &'static Object,
    kinds: impl ExactSizeIterator<Item = Kind>,
    capacity: u32,
    list: *mut Raw,
    count: *mut u32,
) -> Outcome {
    if !list.is_null() && kinds.len() > capacity as usize {
        return Err(Status::InvalidValue);
    }
    // SAFETY: `count` is null or writable.
    unsafe { store(count, kinds.len() as u32) };
    for (index, kind) in kinds.enumerate().take_while(|_| !list.is_null()) {
        // SAFETY: the index is below `capacity`.
        unsafe { store(list.add(index), parent.child(kind)) };
    }
    Ok(())
}

/// # Safety
///
/// `value` is null or has `capacity` bytes, and `size` is null or writable.
pub(crate) unsafe fn write_answer(
    driver: &Driver,
    object: &'static Object,
    question: Question,
    capacity: usize,
    value: Raw,
    size: *mut usize,
) -> Outcome {
    let (reported, bytes) = match driver.reply(object, question, capacity) {
        Reply::Bytes(bytes)
            if bytes.len() > capacity
                && !value.is_null()
                && !driver.script.overrides.cuts_answers =>
        {
            return Err(Status::InvalidValue);
        }
        Reply::Bytes(bytes) => (bytes.len(), bytes),
        Reply::Size(claimed) => (claimed, Vec::new()),
        Reply::Status(status) => return status.into_result(),
    };
    if !value.is_null() {
        // SAFETY: no more than `capacity` bytes are written.
        unsafe {
            ptr::copy_nonoverlapping(bytes.as_ptr(), value.cast(), bytes.len().min(capacity))
        };
        if question == Question::new(ProgramInfo::BinarySizes) {
            lock(&BINARY_SIZES).insert(object.as_ptr().addr(), bytes);
        }
    }
    // SAFETY: `size` is null or writable.
    unsafe { store(size, reported) };
    Ok(())
}

/// Fills each binary with its position in the list, counted from 1.
///
/// # Safety
///
/// `binaries` is null, or has `capacity` bytes of pointers that are null or have the reported sizes.
pub(crate) unsafe fn write_binaries(
    driver: &Driver,
    program: &'static Object,
    capacity: usize,
    binaries: *mut *mut u8,
    size: *mut usize,
) -> Outcome {
    let reported = lock(&BINARY_SIZES).get(&program.as_ptr().addr()).cloned().map(Reply::Bytes);
    let Reply::Bytes(bytes) = reported
        .unwrap_or_else(|| driver.reply(program, Question::new(ProgramInfo::BinarySizes), 0))
    else {
        return Err(Status::InvalidProgram);
    };
    let sizes = Vec::<usize>::from_info(Answer::new(&bytes)).map_err(|_| Status::InvalidProgram)?;
    if !binaries.is_null() && capacity < bytes.len() {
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
    // SAFETY: `size` is null or writable.
    unsafe { store(size, bytes.len()) };
    Ok(())
}
