//! Boxes of bytes in the mock's memory or the host's.

use std::hash::{DefaultHasher, Hasher};
use std::ptr;

use cl_query::Status;

use crate::outcome::Outcome;

/// Rows of bytes that are valid for as long as the area is used.
#[derive(Clone, Copy)]
pub(crate) struct Area {
    start: usize,
    /// Bytes, rows and slices.
    pub size: [usize; 3],
    /// The bytes from row to row, and from slice to slice.
    pub pitches: [usize; 2],
    /// Whether the application owns the bytes.
    pub is_host: bool,
}

/// As aligned as OpenCL's largest type.
#[derive(Clone, Copy)]
#[repr(align(128))]
struct Line(#[allow(dead_code)] [u8; 128]);

impl Area {
    /// New memory that is never freed.
    pub(crate) fn allocate(size: [usize; 3]) -> Option<Self> {
        let bytes = size.into_iter().try_fold(1, usize::checked_mul).filter(|bytes| *bytes > 0)?;
        let mut lines = Vec::new();
        let count = bytes.div_ceil(size_of::<Line>());
        lines.try_reserve_exact(count).ok()?;
        lines.resize(count, Line([0; 128]));
        // SAFETY: the memory has this size, and is leaked.
        Some(Self { is_host: false, ..unsafe { Self::host(lines.leak().as_mut_ptr(), size) } })
    }

    /// # Safety
    ///
    /// `start` has these bytes, packed, for as long as the area is used.
    pub(crate) unsafe fn host<T>(start: *const T, size: [usize; 3]) -> Self {
        let pitches = [size[0], size[0].saturating_mul(size[1])];
        Self { start: start.expose_provenance(), size, pitches, is_host: true }
    }

    pub(crate) fn as_ptr<T>(self) -> *mut T {
        ptr::with_exposed_provenance_mut(self.start)
    }

    /// A box inside the area.
    pub(crate) fn part(self, origin: [usize; 3], size: [usize; 3]) -> Outcome<Self> {
        let fits = |axis: usize| {
            size[axis] > 0 && origin[axis].saturating_add(size[axis]) <= self.size[axis]
        };
        if !(0..3).all(fits) {
            return Err(Status::InvalidValue);
        }
        let offset = origin[0] + origin[1] * self.pitches[0] + origin[2] * self.pitches[1];
        Ok(Self { start: self.start + offset, size, ..self })
    }

    /// A range of an area of one row.
    pub(crate) fn range(self, start: usize, size: usize) -> Outcome<Self> {
        self.part([start, 0, 0], [size, 1, 1])
    }

    /// A rectangle of an area of one row. A pitch of 0 means packed.
    pub(crate) fn rect(
        self,
        origin: [usize; 3],
        size: [usize; 3],
        [row, slice]: [usize; 2],
    ) -> Outcome<Self> {
        let row = if row == 0 { size[0] } else { row };
        let slice = if slice == 0 { row.saturating_mul(size[1]) } else { slice };
        if size.contains(&0) || row < size[0] || slice < row.saturating_mul(size[1]) {
            return Err(Status::InvalidValue);
        }
        let offset = |[x, y, z]: [usize; 3]| {
            x.saturating_add(y.saturating_mul(row)).saturating_add(z.saturating_mul(slice))
        };
        let span = self.range(offset(origin), offset([size[0], size[1] - 1, size[2] - 1]))?;
        Ok(Self { size, pitches: [row, slice], ..span })
    }

    fn rows(self) -> impl Iterator<Item = *mut u8> {
        let ([_, height, depth], [row, slice]) = (self.size, self.pitches);
        (0..height * depth).map(move |at| {
            self.as_ptr::<u8>().wrapping_add(at / height * slice + at % height * row)
        })
    }

    fn end(self) -> usize {
        let ([bytes, rows, slices], [row, slice]) = (self.size, self.pitches);
        self.start + (slices - 1) * slice + (rows - 1) * row + bytes
    }

    pub(crate) fn overlaps(self, other: Self) -> bool {
        let meets = |own: *mut u8, others: *mut u8| {
            own.addr() < others.addr() + other.size[0] && others.addr() < own.addr() + self.size[0]
        };
        self.start < other.end()
            && other.start < self.end()
            && self.rows().any(|own| other.rows().any(|others| meets(own, others)))
    }

    /// `target` has the same size. No other thread uses either area.
    pub(crate) fn copy_now(self, target: Self) {
        let bytes = self.size[0].min(target.size[0]);
        for (from, to) in self.rows().zip(target.rows()) {
            // SAFETY: the rows of both areas are valid, and have at least this many bytes.
            unsafe { ptr::copy(from, to, bytes) };
        }
    }

    pub(crate) fn fill_now(self, pattern: &[u8]) {
        let row = pattern.repeat(self.size[0] / pattern.len());
        // SAFETY: the rows are valid, and no shorter than `row`.
        self.rows().for_each(|to| unsafe { ptr::copy(row.as_ptr(), to, row.len()) });
    }

    pub(crate) fn checksum(self) -> u64 {
        let mut hasher = DefaultHasher::new();
        for row in self.rows() {
            // SAFETY: the rows are valid, and the application leaves them alone while their command is pending.
            hasher.write(unsafe { std::slice::from_raw_parts(row, self.size[0]) });
        }
        hasher.finish()
    }
}
