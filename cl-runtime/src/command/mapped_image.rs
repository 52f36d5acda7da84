//! Mapped regions of images.

use std::marker::PhantomData;
use std::{fmt, slice};

use cl_query::MemObjectType;

use super::mapped::guard;
use super::mapping::Mapping;
use crate::data::plain::Plain;
use crate::error::kinds::{Error, Result};
use crate::object::format::Layout;

/// Where a mapping's rows are. The memory between them is not part of it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rows {
    /// In elements.
    len: usize,
    /// The number of rows that are mapped before the region's first.
    skipped: usize,
    /// For the second and third dimension: the count, and the pitch in bytes.
    axes: [(usize, usize); 2],
}

impl Rows {
    pub(crate) const NONE: Self = Self { len: 0, skipped: 0, axes: [(0, 0); 2] };

    /// Fails unless the driver's pitches keep the rows apart and aligned. `T` suits the format.
    pub(crate) fn new<T>(
        image: &Layout,
        [width, height, depth]: [usize; 3],
        skipped: usize,
        [row_pitch, slice_pitch]: [usize; 2],
    ) -> Result<Self> {
        let bytes = width * image.pixel_size()?;
        let is_line_array = image.kind == MemObjectType::Image1dArray;
        let axes =
            [(height, if is_line_array { slice_pitch } else { row_pitch }), (depth, slice_pitch)];
        let span = axes.into_iter().try_fold(bytes, |span, (count, pitch)| {
            let is_usable = count == 1 || pitch >= span && pitch.is_multiple_of(align_of::<T>());
            pitch.checked_mul(count - 1)?.checked_add(span).filter(|_| is_usable)
        });
        match span.map(isize::try_from) {
            Some(Ok(_)) => Ok(Self { len: bytes / size_of::<T>(), skipped, axes }),
            _ => Err(Error::InvalidAnswer {
                reason: format!(
                    "the driver's pitches of {row_pitch} and {slice_pitch} bytes do not suit rows of {bytes}"
                ),
            }),
        }
    }

    fn starts<T>(self, first: *mut T) -> impl Iterator<Item = *mut T> {
        let [(height, row_pitch), (depth, slice_pitch)] = self.axes;
        (self.skipped..height * depth).map(move |row| {
            first.wrapping_byte_add(row / height * slice_pitch + row % height * row_pitch)
        })
    }
}

/// A region of an image that is mapped for reading. Dropping it unmaps it.
pub struct MappedImage<T> {
    mapping: Mapping,
    rows: Rows,
    elements: PhantomData<T>,
}

/// A region of an image that is mapped for reading and writing. Commands see the changes once it is dropped.
#[derive(Debug)]
pub struct MappedImageMut<T>(pub(crate) MappedImage<T>);

guard!(MappedImage, mapping);
guard!(MappedImageMut, 0.mapping);

impl<T: Plain> MappedImage<T> {
    /// # Safety
    ///
    /// The mapping has these rows, which nothing else changes. Inside a `MappedImageMut`, nothing else
    /// reads them either.
    pub(crate) unsafe fn new(mapping: Mapping, rows: Rows) -> Result<Self> {
        mapping.check_alignment::<T>().map(|()| Self { mapping, rows, elements: PhantomData })
    }

    /// Iterates over the region's rows, one slice of the image after another.
    pub fn rows(&self) -> impl Iterator<Item = &[T]> {
        let row = |start: *mut T| {
            // SAFETY: the mapping has this aligned row, which nothing else changes while it lives.
            unsafe { slice::from_raw_parts(start, self.rows.len) }
        };
        self.rows.starts(self.mapping.start()).map(row)
    }
}

impl<T: Plain> MappedImageMut<T> {
    /// Iterates over the region's rows, one slice of the image after another.
    pub fn rows(&self) -> impl Iterator<Item = &[T]> {
        self.0.rows()
    }

    /// Iterates over the region's rows, and lets you change them.
    pub fn rows_mut(&mut self) -> impl Iterator<Item = &mut [T]> {
        let rows = self.0.rows;
        // SAFETY: the mapping has these rows, aligned and apart, which nothing else uses while it lives.
        rows.starts(self.0.mapping.start())
            .map(move |start| unsafe { slice::from_raw_parts_mut(start, rows.len) })
    }
}

impl<T> fmt::Debug for MappedImage<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("MappedImage").field(&self.rows).finish()
    }
}
