//! A result type's functions as a value.
//!
//! Expansions name each trait bound only once, so that one mistake causes one error.

use crate::shape::Shape;
use crate::{Answer, DecodeError, FixedSize, FromInfo, Layout, Size};

type Decoder<T> = fn(Answer<'_>) -> Result<T, DecodeError>;

pub struct Codec<T> {
    size: Size,
    is_long: bool,
    shape: Shape,
    decode: Decoder<T>,
}

impl<T> Clone for Codec<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Codec<T> {}

impl<T> Codec<T> {
    #[inline(always)]
    pub const fn size(self) -> Size {
        self.size
    }

    #[inline(always)]
    pub fn decode(self, answer: Answer<'_>) -> Result<T, DecodeError> {
        (self.decode)(answer)
    }

    #[inline(always)]
    pub const fn is_long(self) -> bool {
        self.is_long
    }

    pub const fn shape(self) -> Shape {
        self.shape
    }

    /// For a type that is converted from this one.
    #[inline(always)]
    pub const fn with_decoder<U>(self, decode: Decoder<U>) -> Codec<U> {
        Codec { size: self.size, is_long: self.is_long, shape: self.shape, decode }
    }
}

#[inline(always)]
pub const fn codec<T: FromInfo>() -> Codec<T> {
    Codec { size: T::SIZE, is_long: T::IS_LONG, shape: T::SHAPE, decode: T::from_info }
}

pub const fn field_codec<T: FixedSize>() -> (Codec<T>, Layout) {
    (codec(), T::LAYOUT)
}

/// A field whose alignment is raised to `least`, then limited to `most`.
pub const fn realigned<T>(
    (codec, layout): (Codec<T>, Layout),
    least: usize,
    most: usize,
) -> (Codec<T>, Layout) {
    let align = if layout.align > least { layout.align } else { least };
    (codec, Layout { align: if align < most { align } else { most }, ..layout })
}

pub const fn aligned_layout(layout: Layout, align: usize) -> Layout {
    Layout::of_struct(&[Layout { size: 0, align }, layout])
}

pub const fn union_layout(mut members: &[Layout]) -> Layout {
    let mut whole = Layout::of::<()>();
    while let [member, rest @ ..] = members {
        let size = if member.size > whole.size { member.size } else { whole.size };
        (whole, members) = (aligned_layout(Layout { size, ..whole }, member.align), rest);
    }
    whole
}

/// Reads the fields of a C struct in order.
pub struct FieldReader<'a> {
    bytes: &'a [u8],
    end: usize,
}

impl<'a> FieldReader<'a> {
    pub fn new(answer: Answer<'a>, whole: Layout) -> Result<Self, DecodeError> {
        let bytes = answer.bytes();
        if bytes.len() == whole.size() {
            Ok(Self { bytes, end: 0 })
        } else {
            Err(DecodeError::WrongSize)
        }
    }

    /// Reads a member of a union.
    pub fn read_first<T>(&mut self, field: (Codec<T>, Layout)) -> Result<T, DecodeError> {
        self.end = 0;
        self.read(field)
    }

    pub fn read<T>(&mut self, (codec, layout): (Codec<T>, Layout)) -> Result<T, DecodeError> {
        let start = layout.offset_after(self.end);
        self.end = start + layout.size();
        codec.decode(Answer::new(self.bytes.get(start..self.end).ok_or(DecodeError::WrongSize)?))
    }
}
