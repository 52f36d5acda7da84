//! What makes a type a result type.

use alloc::string::String;
use alloc::vec::Vec;
use core::cell::RefCell;
use core::fmt;

use crate::shape::Shape;

/// The bytes that a driver returned.
#[derive(Clone, Copy, Debug)]
pub struct Answer<'a> {
    bytes: &'a [u8],
    /// Only the size protocol sets this, and only on a whole answer, so no declaration can forge it.
    pub(crate) holds_string_pointers: bool,
    /// The C type of the live handles in it. The protocol sets this too, and it passes only to whole handles.
    pub(crate) live_handles: Option<&'static str>,
    /// A program's binaries, until a decoder takes them.
    pub(crate) binaries: Option<&'a RefCell<Option<BinaryList>>>,
}

pub(crate) type BinaryList = Vec<Option<Vec<u8>>>;

impl<'a> Answer<'a> {
    /// An answer made of these bytes, such as a part of another answer or a test's input.
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, holds_string_pointers: false, live_handles: None, binaries: None }
    }

    /// One of the equal parts of this answer.
    #[inline]
    pub(crate) fn element(self, bytes: &'a [u8]) -> Self {
        Self {
            live_handles: self.live_handles.filter(|_| bytes.len() == size_of::<usize>()),
            ..Self::new(bytes)
        }
    }

    /// The bytes, in the host's order.
    #[inline]
    pub fn bytes(self) -> &'a [u8] {
        self.bytes
    }
}

/// The sizes that a result type's answers have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Size {
    /// This many bytes.
    Exact(usize),
    /// Any number of elements of this many bytes.
    Multiple(usize),
    /// Any number of bytes.
    Any,
}

impl Size {
    /// Whether the specification allows an answer of this many bytes. Decoders tolerate a few others.
    pub fn allows(self, bytes: usize) -> bool {
        match self {
            Self::Exact(size) => bytes == size,
            Self::Multiple(size) => bytes.is_multiple_of(size),
            Self::Any => true,
        }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact(size) => write!(f, "{size} bytes"),
            Self::Multiple(size) => write!(f, "a multiple of {size} bytes"),
            Self::Any => f.write_str("any size"),
        }
    }
}

/// Why bytes are no value of a type. The accessor adds which query they answered.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DecodeError {
    /// There are too many or too few.
    WrongSize,
    /// The type cannot hold them, for this reason.
    Invalid(String),
    /// The type must not be used for this query, for this reason.
    Refused(&'static str),
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::WrongSize => f.write_str("the answer has the wrong size"),
            Self::Invalid(reason) => crate::Printable(reason).fmt(f),
            Self::Refused(reason) => f.write_str(reason),
        }
    }
}

impl core::error::Error for DecodeError {}

/// A type that a query's answer can be read as. Derive it, or write the few safe lines yourself.
///
/// ```
/// use cl_query::{Answer, DecodeError, FromInfo, Size};
///
/// #[derive(Debug, PartialEq)]
/// struct Percent(u32);
///
/// impl FromInfo for Percent {
///     const SIZE: Size = u32::SIZE;
///
///     fn from_info(answer: Answer<'_>) -> Result<Self, DecodeError> {
///         match u32::from_info(answer)? {
///             number @ 0..=100 => Ok(Self(number)),
///             number => Err(DecodeError::Invalid(format!("{number} is over 100"))),
///         }
///     }
/// }
///
/// assert_eq!(Percent::from_info(Answer::new(&40_u32.to_ne_bytes())), Ok(Percent(40)));
/// assert_eq!(Percent::from_info(Answer::new(&[0; 3])), Err(DecodeError::WrongSize));
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the result of a query",
    label = "not a result type",
    note = "integers, `bool`, `String`, lists and the OpenCL enums are; for your own type, add `#[derive(FromInfo)]`"
)]
pub trait FromInfo: Sized {
    /// The sizes that the type's answers have. It decides the buffer size of the first call.
    const SIZE: Size;

    /// Reads a value. The answer may have any size and any content.
    ///
    /// # Errors
    ///
    /// The answer's size or content does not fit the type.
    fn from_info(answer: Answer<'_>) -> Result<Self, DecodeError>;

    /// Whether answers often have hundreds of bytes, so that the first call should have a larger buffer.
    #[doc(hidden)]
    const IS_LONG: bool = matches!(Self::SIZE, Size::Exact(129..) | Size::Multiple(9..));

    #[doc(hidden)]
    const SHAPE: Shape = Shape::UNKNOWN;
}

/// A result type of constant size, which can be an element of a list or a field of a struct.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be part of a list or a C struct",
    label = "has no fixed size in C",
    note = "integers, `bool`, arrays, the OpenCL enums and `#[derive(FromInfo)]` types have one; for `char[N]`, use `FixedText<N>`"
)]
pub trait FixedSize: FromInfo {
    /// How C stores the type.
    const LAYOUT: Layout;
}

/// The size and alignment of a C type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub(crate) size: usize,
    pub(crate) align: usize,
}

impl Layout {
    /// The layout of the C type that `T` is.
    pub const fn of<T>() -> Self {
        Self { size: size_of::<T>(), align: align_of::<T>() }
    }

    /// The layout of a C struct with these fields.
    pub const fn of_struct(mut fields: &[Self]) -> Self {
        let mut whole = Self { size: 0, align: 1 };
        while let [field, rest @ ..] = fields {
            whole.size = field.offset_after(whole.size) + field.size;
            if field.align > whole.align {
                whole.align = field.align;
            }
            fields = rest;
        }
        Self { size: whole.offset_after(whole.size), ..whole }
    }

    /// The size in bytes, with the padding at the end.
    pub const fn size(self) -> usize {
        self.size
    }

    pub(crate) const fn repeated(self, count: usize) -> Self {
        Self { size: self.size * count, ..self }
    }

    /// Where a field of this layout starts if the one before it ends at `end`.
    pub(crate) const fn offset_after(self, end: usize) -> usize {
        end.next_multiple_of(self.align)
    }
}
