//! Checks ranges of elements, and turns them into bytes.

use std::ops::{Bound, Range, RangeBounds};

use crate::error::kinds::{Error, Result};

/// The range with both ends, which may still be out of bounds.
pub(crate) fn bounded(range: impl RangeBounds<usize>, len: usize) -> Range<usize> {
    let start = match range.start_bound() {
        Bound::Included(start) => *start,
        Bound::Excluded(before) => before.saturating_add(1),
        Bound::Unbounded => 0,
    };
    match range.end_bound() {
        Bound::Included(last) => start..last.saturating_add(1),
        Bound::Excluded(end) => start..*end,
        Bound::Unbounded => start..len,
    }
}

/// The offset and size in bytes of a range of `len` elements.
pub(crate) fn byte_range<T>(range: impl RangeBounds<usize>, len: usize) -> Result<(usize, usize)> {
    let range = bounded(range, len);
    if range.start > range.end {
        return Err(Error::OutOfBounds {
            reason: format!("the range {range:?} starts after its end"),
        });
    }
    byte_span::<T>(range.start, range.len(), len)
}

/// The offset and size in bytes of some of `len` elements. Not every driver's own check allows for overflow.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn byte_span<T>(offset: usize, count: usize, len: usize) -> Result<(usize, usize)> {
    if size_of::<T>() == 0 {
        return Err(no_bytes());
    }
    if offset.checked_add(count).is_none_or(|end| end > len) {
        return Err(Error::OutOfBounds { reason: out_of_bounds(offset, count, len) });
    }
    Ok((offset * size_of::<T>(), count * size_of::<T>()))
}

/// Only the text, so that the compiler knows that the caller's result is an error.
#[cold]
fn out_of_bounds(offset: usize, count: usize, len: usize) -> String {
    let end = offset as u128 + count as u128;
    format!("the range {offset}..{end} is out of bounds for a buffer of {len} elements")
}

/// The size of `len` elements.
pub(crate) fn size_in_bytes<T>(len: usize) -> Result<usize> {
    if size_of::<T>() == 0 {
        return Err(no_bytes());
    }
    let bytes = len as u128 * size_of::<T>() as u128;
    bytes.try_into().or(Err(Error::OutOfMemory { bytes }))
}

pub(crate) fn no_bytes() -> Error {
    Error::invalid("OpenCL has no elements of 0 bytes")
}
