//! Pixels in a slice or a buffer whose rows are padded.

use super::format::Layout;
use crate::data::plain::Plain;
use crate::error::kinds::{Error, Result};

/// A region or a shape of an image, with the distances between its rows in a slice or a buffer.
///
/// [`Region::with_row_pitch`](crate::command::Region::with_row_pitch) and
/// [`ImageShape::with_row_pitch`](crate::ImageShape::with_row_pitch) make one. A plain region or shape converts into
/// one that is packed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pitched<S> {
    pub(crate) extent: S,
    row_pitch: Option<usize>,
    slice_pitch: Option<usize>,
}

/// Where the rows of a box of pixels are, in bytes.
#[derive(Clone, Copy)]
pub(crate) struct Pitches {
    /// A row without its padding.
    pub row_size: usize,
    pub row: usize,
    pub slice: usize,
    /// From the first pixel to the end of the last.
    pub span: usize,
}

impl<S> From<S> for Pitched<S> {
    fn from(extent: S) -> Self {
        Self { extent, row_pitch: None, slice_pitch: None }
    }
}

impl<S> Pitched<S> {
    pub(crate) fn new(extent: S, row_pitch: usize) -> Self {
        Self { extent, row_pitch: Some(row_pitch), slice_pitch: None }
    }

    /// Sets the number of elements from one slice of a `Volume` or a `PlaneArray` to the next. By default, a slice
    /// starts right after the padding of the previous slice's last row.
    #[must_use]
    pub fn with_slice_pitch(self, elements: usize) -> Self {
        Self { slice_pitch: Some(elements), ..self }
    }

    pub(crate) fn is_packed(&self) -> bool {
        self.row_pitch.is_none() && self.slice_pitch.is_none()
    }

    /// Fails unless `T` suits the format, and the pitches keep the rows of a box of this size apart.
    pub(crate) fn pitches<T: Plain>(
        &self,
        layout: &Layout,
        [width, height, depth]: [usize; 3],
    ) -> Result<Pitches> {
        layout.check_element::<T>()?;
        let in_bytes = |pitch: Option<usize>, part: &str, least: usize| {
            let Some(pitch) = pitch else { return Ok(least) };
            match pitch.saturating_mul(size_of::<T>()) {
                bytes if bytes >= least => Ok(bytes),
                _ => Err(Error::invalid(format!(
                    "the {part} pitch is {pitch} elements, but a {part} of the image takes {}",
                    least.div_ceil(size_of::<T>())
                ))),
            }
        };
        let row_size = width.saturating_mul(layout.pixel_size()?);
        let row = in_bytes(self.row_pitch, "row", row_size)?;
        let slice = in_bytes(self.slice_pitch, "slice", row.saturating_mul(height))?;
        let before_last = |pitch: usize, count: usize| pitch.saturating_mul(count - 1);
        let span = if [width, height, depth].contains(&0) {
            0
        } else {
            before_last(slice, depth)
                .saturating_add(before_last(row, height))
                .saturating_add(row_size)
        };
        Ok(Pitches { row_size, row, slice, span })
    }

    /// As [`pitches`](Self::pitches), for a slice of `len` elements. Packed pixels must fill it, and padded ones fit.
    pub(crate) fn pitches_in<T: Plain>(
        &self,
        layout: &Layout,
        size: [usize; 3],
        len: usize,
    ) -> Result<Pitches> {
        let pitches = self.pitches::<T>(layout, size)?;
        let needed = pitches.span;
        let given = len * size_of::<T>();
        if needed == given || needed < given && !self.is_packed() {
            return Ok(pitches);
        }
        let padding = if self.is_packed() { "" } else { " with their padding" };
        Err(Error::invalid(format!(
            "{size:?} pixels of {layout}{padding} take {needed} bytes, but the data has {given}"
        )))
    }
}
