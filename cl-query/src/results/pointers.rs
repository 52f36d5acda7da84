//! The two answers that are reached through pointers. Each works for its own queries and no other.

use alloc::string::String;
use alloc::vec::Vec;
use core::ffi::{CStr, c_void};

use crate::shape::Shape;
use crate::{Answer, DecodeError, FromInfo, Size, ToValue, Value};

/// The names in a device's SPIR-V queries, which are C string pointers. It converts into `Vec<String>`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StringPointers(pub Vec<String>);

impl FromInfo for StringPointers {
    const SIZE: Size = Vec::<*mut c_void>::SIZE;
    const SHAPE: Shape = Vec::<*mut c_void>::SHAPE;

    #[inline]
    fn from_info(answer: Answer<'_>) -> Result<Self, DecodeError> {
        if !answer.holds_string_pointers {
            return Err(DecodeError::Refused("it is not known to return pointers to strings"));
        }
        let follow = |pointer: *mut c_void| {
            if pointer.is_null() {
                return Err(DecodeError::Invalid("a name is a null pointer".into()));
            }
            // SAFETY: this is the whole answer to a SPIR-V name query, whose object is still borrowed,
            // and `InfoSource` promises that its pointers lead to C strings.
            Ok(unsafe { CStr::from_ptr(pointer.cast()) }.to_string_lossy().into_owned())
        };
        Vec::from_info(answer)?.into_iter().map(follow).collect::<Result<_, _>>().map(Self)
    }
}

impl ToValue for StringPointers {
    #[inline]
    fn to_value(&self) -> Value {
        self.0.to_value()
    }
}

impl From<StringPointers> for Vec<String> {
    #[inline]
    fn from(names: StringPointers) -> Self {
        names.0
    }
}

/// A program's binaries in the order of its devices. `CL_PROGRAM_BINARIES` can be read only through this type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binaries(pub Vec<Option<Vec<u8>>>);

impl FromInfo for Binaries {
    const SIZE: Size = Vec::<*mut c_void>::SIZE;
    const SHAPE: Shape = Shape::BINARIES;

    #[inline]
    fn from_info(answer: Answer<'_>) -> Result<Self, DecodeError> {
        let binaries = answer.binaries.and_then(|binaries| binaries.take());
        binaries.map(Self).ok_or(DecodeError::Refused("only CL_PROGRAM_BINARIES returns binaries"))
    }
}

impl ToValue for Binaries {
    #[inline]
    fn to_value(&self) -> Value {
        self.0.to_value()
    }
}

impl From<Binaries> for Vec<Option<Vec<u8>>> {
    #[inline]
    fn from(binaries: Binaries) -> Self {
        binaries.0
    }
}

/// A device without a binary gets an empty one.
impl From<Binaries> for Vec<Vec<u8>> {
    #[inline]
    fn from(binaries: Binaries) -> Self {
        binaries.into_iter().map(Option::unwrap_or_default).collect()
    }
}
