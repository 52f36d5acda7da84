//! Ranges, and boxes of up to three dimensions.

use std::fmt;

use crate::error::kinds::{Error, Result};
use crate::object::ranges::no_bytes;

/// A box of pixels or elements in one to three dimensions.
///
/// In an array of images, the last dimension in use is the index into the array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Region {
    /// The first corner; 0 in an unused dimension.
    pub origin: [usize; 3],
    /// The width, height and depth; 1 in an unused dimension.
    pub size: [usize; 3],
}

/// A [`Region`] of a matrix that is stored row by row in a buffer or a slice.
///
/// With three dimensions, it is a stack of matrices. The memory may end right after the region's last element.
///
/// ```
#[doc = setup!()]
/// use cl_runtime::command::Region;
///
/// let elements = [1, 2, 3, 4, 5, 6, 7, 8, 9];
/// let matrix = Buffer::from_slice(&context, MemFlags::READ_ONLY, &elements)?;
/// let corner = Region::new([1, 1], [2, 2]).within([3, 3]);
/// let mut data = [0; 4];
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
    /// Creates the box of this size at this origin.
    ///
    /// # Examples
    ///
    /// ```
    /// let region = cl_runtime::command::Region::new([8, 4], [16, 2]);
    /// assert_eq!(region.origin, [8, 4, 0]);
    /// assert_eq!(region.size, [16, 2, 1]);
    /// ```
    pub fn new<const N: usize>(origin: [usize; N], size: [usize; N]) -> Self {
        Self { origin: padded(origin, 0), size: padded(size, 1) }
    }

    /// Places the region in a matrix of this width, height and depth. [`Rect`] has an example.
    pub fn within<const N: usize>(self, shape: [usize; N]) -> Rect {
        Rect { region: self, shape: padded(shape, 1) }
    }

    pub(crate) fn is_empty(self) -> bool {
        self.size.contains(&0)
    }

    /// Fails unless the region lies inside `shape`. Returns its number of pixels.
    pub(crate) fn check_inside(self, shape: [usize; 3]) -> Result<usize> {
        let Self { origin, size } = self;
        let fits = |axis: usize| {
            origin[axis].checked_add(size[axis]).is_some_and(|end| end <= shape[axis])
        };
        size.into_iter().try_fold(1, usize::checked_mul).filter(|_| (0..3).all(fits)).ok_or_else(
            || Error::OutOfBounds {
                reason: format!(
                    "the region of size {size:?} at {origin:?} is out of bounds for {shape:?}"
                ),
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
    /// Returns a rectangle of the same size that fills its whole matrix.
    ///
    /// # Examples
    ///
    /// ```
    /// use cl_runtime::command::Region;
    ///
    /// let tile = Region::new([8, 8], [4, 2]).within([64, 64]);
    /// assert_eq!(tile.packed(), Region::new([0, 0], [4, 2]).within([4, 2]));
    /// ```
    pub fn packed(self) -> Self {
        Region::new([0; 3], self.region.size).within(self.region.size)
    }

    /// The number of elements in a region that has passed [`in_bytes`](Self::in_bytes).
    pub(super) fn len(self) -> usize {
        self.region.size.into_iter().fold(1, usize::saturating_mul)
    }

    /// Fails unless the region is inside the matrix, and its last element inside `len` elements.
    pub(super) fn in_bytes(self, element_size: usize, len: usize) -> Result<ByteRect> {
        let Self { region: Region { mut origin, mut size }, shape } = self;
        self.region.check_inside(shape)?;
        if element_size == 0 {
            return Err(no_bytes());
        }
        if self.region.is_empty() {
            return Ok(ByteRect { origin: [0; 3], size: [0; 3], row_pitch: 0, slice_pitch: 0 });
        }
        let [x, y, z] = [0, 1, 2].map(|axis| origin[axis] + size[axis] - 1);
        let has_size = shape.into_iter().try_fold(element_size, usize::checked_mul).is_some();
        if !has_size || (z * shape[1] + y) * shape[0] + x >= len {
            return Err(Error::OutOfBounds {
                reason: format!("the rectangle {self} does not fit in {len} elements"),
            });
        }
        origin[0] *= element_size;
        size[0] *= element_size;
        let row_pitch = shape[0] * element_size;
        Ok(ByteRect { origin, size, row_pitch, slice_pitch: row_pitch * shape[1] })
    }
}

impl fmt::Display for Rect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} at {:?} of {:?}", self.region.size, self.region.origin, self.shape)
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
