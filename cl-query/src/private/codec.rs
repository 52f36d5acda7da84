//! A result type's functions as a value.
//!
//! Expansions name each trait bound only once, so that one mistake causes one error.

use crate::decode::FromBinaries;
use crate::{Answer, DecodeError, FixedSize, FromInfo, Layout, Size, ToValue, Value};

pub struct Codec<T> {
    size: Size,
    pub(crate) is_long: bool,
    decode: fn(Answer<'_>) -> Result<T, DecodeError>,
    to_value: fn(&T) -> Value,
    pub(crate) from_binaries: Option<FromBinaries<T>>,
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

    pub fn to_value(self, value: &T) -> Value {
        (self.to_value)(value)
    }
}

#[inline(always)]
pub const fn codec<T: FromInfo>() -> Codec<T> {
    Codec {
        size: T::SIZE,
        is_long: T::IS_LONG,
        decode: T::from_info,
        to_value: T::to_value,
        from_binaries: T::FROM_BINARIES,
    }
}

#[inline(always)]
pub const fn codec_via<Via: FromInfo + Into<T>, T: ToValue>() -> Codec<T> {
    Codec {
        size: Via::SIZE,
        is_long: Via::IS_LONG,
        decode: |answer| Via::from_info(answer).map(Into::into),
        to_value: T::to_value,
        from_binaries: match Via::FROM_BINARIES {
            Some(_) => Some(|binaries| match Via::FROM_BINARIES {
                Some(convert) => convert(binaries).into(),
                None => unreachable!("the constant was `Some` just now"),
            }),
            None => None,
        },
    }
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
