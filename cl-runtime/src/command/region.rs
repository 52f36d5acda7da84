//! Ranges, and boxes of up to three dimensions.

use crate::error::kinds::{Error, Result};

/// A box of pixels or elements in one to three dimensions. In an image array, the index is the last one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Region {
    /// The first corner; 0 in an unused dimension.
    pub origin: [usize; 3],
    /// The width, height and depth; 1 in an unused dimension.
    pub size: [usize; 3],
}

/// A [`Region`] of a buffer or a slice that holds a matrix, or a stack of matrices, row by row.
///
/// ```
/// # use cl_runtime::{*, command::Region};
/// # let device = Selector::new().first()?;
/// # let context = Context::new([&device])?;
/// # let queue = Queue::new(&context, &device, Default::default())?;
/// let matrix = Buffer::from_slice(&context, MemFlags::READ_ONLY, &[1, 2, 3, 4, 5, 6, 7, 8, 9])?;
/// let (corner, mut data) = (Region::new([1, 1], [2, 2]).within([3, 3]), [0; 4]);
/// queue.read_rect(&matrix, corner, &mut data, corner.packed())?;
/// assert_eq!(data, [5, 6, 8, 9]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rect {
    region: Region,
    shape: [usize; 3],
}

pub(super) fn padded<const N: usize>(values: [usize; N], unused: usize) -> [usize; 3] {
    const { assert!(N >= 1 && N <= 3, "OpenCL has one to three dimensions") };
    let mut padded = [unused; 3];
    padded[..N].copy_from_slice(&values);
    padded
}

impl Region {
    /// The box of this size at this origin.
    pub fn new<const N: usize>(origin: [usize; N], size: [usize; N]) -> Self {
        Self { origin: padded(origin, 0), size: padded(size, 1) }
    }

    /// The region as a part of a matrix of this width, height and depth.
    pub fn within<const N: usize>(self, shape: [usize; N]) -> Rect {
        Rect { region: self, shape: padded(shape, 1) }
    }

    /// Fails unless the region is not empty and lies inside `shape`. Returns its number of pixels.
    pub(crate) fn check_inside(self, shape: [usize; 3]) -> Result<usize> {
        let Self { origin, size } = self;
        let fits = |axis: usize| {
            size[axis] > 0
                && origin[axis].checked_add(size[axis]).is_some_and(|end| end <= shape[axis])
        };
        size.into_iter().try_fold(1, usize::checked_mul).filter(|_| (0..3).all(fits)).ok_or_else(
            || {
                Error::OutOfBounds { reason: format!(
                    "the region of size {size:?} at {origin:?} is empty or out of bounds for {shape:?}"
                ) }
            },
        )
    }

    pub(super) fn overlaps(self, other: Self) -> bool {
        (0..3).all(|axis| {
            self.origin[axis] < other.origin[axis] + other.size[axis]
                && other.origin[axis] < self.origin[axis] + self.size[axis]
        })
    }
}

/// A [`Rect`] as OpenCL takes it: the first dimension and the pitches count bytes.
#[derive(Clone, Copy)]
pub(crate) struct ByteRect {
    pub origin: [usize; 3],
    pub size: [usize; 3],
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

impl Rect {
    /// A rectangle of the same size with nothing around it.
    pub fn packed(self) -> Self {
        Region::new([0; 3], self.region.size).within(self.region.size)
    }

    /// Fails unless the region is inside the matrix, and that inside `len` elements. OpenCL requires less, but
    /// drivers copy whole rows and slices.
    pub(super) fn in_bytes(self, element_size: usize, len: usize) -> Result<ByteRect> {
        let Self { region: Region { mut origin, mut size }, shape } = self;
        self.region.check_inside(shape)?;
        let needed = shape.into_iter().try_fold(1, usize::checked_mul);
        if element_size == 0 || needed.is_none_or(|needed| needed > len) {
            return Err(Error::OutOfBounds {
                reason: format!("a matrix of {shape:?} does not fit in {len} elements"),
            });
        }
        origin[0] *= element_size;
        size[0] *= element_size;
        let row_pitch = shape[0] * element_size;
        Ok(ByteRect { origin, size, row_pitch, slice_pitch: row_pitch * shape[1] })
    }
}

impl ByteRect {
    /// The offset of each row, in ascending order.
    pub(super) fn rows(self) -> impl Iterator<Item = usize> {
        let Self { origin: [x, y, z], size: [_, height, depth], row_pitch, slice_pitch } = self;
        (z..z + depth)
            .flat_map(move |z| (y..y + height).map(move |y| z * slice_pitch + y * row_pitch + x))
    }
}
