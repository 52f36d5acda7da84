//! Numbers, booleans and handles as result types.

use core::ffi::c_void;
use core::ptr;

use crate::shape::Shape;
use crate::{Answer, DecodeError, FixedSize, FromInfo, Layout, Size, ToValue, Value};

/// `$narrow` is what an answer of another size is tried as: several drivers return 4 bytes for 8.
macro_rules! numbers {
    ($shape:ident: $($number:ty $(| $narrow:ty)? => $variant:ident),*) => {$(
        impl FromInfo for $number {
            const SIZE: Size = Size::Exact(size_of::<Self>());
            const SHAPE: Shape = Shape::$shape(size_of::<Self>());

            #[inline]
            fn from_info(answer: Answer<'_>) -> Result<Self, DecodeError> {
                let value = answer.bytes().try_into().map(Self::from_ne_bytes);
                $(let value = value.or_else(|_| answer.bytes().try_into().map(|bytes| <$narrow>::from_ne_bytes(bytes) as Self));)?
                value.map_err(|_| DecodeError::WrongSize)
            }
        }

        impl FixedSize for $number {
            const LAYOUT: Layout = Layout::of::<Self>();
        }

        numbers!(@value $number => $variant);
    )*};
    (@value $number:ty => Bytes) => {};
    (@value $number:ty => $variant:ident) => {
        impl ToValue for $number {
            #[inline]
            fn to_value(&self) -> Value {
                Value::$variant(*self as _)
            }
        }
    };
}

numbers!(integer: u8 => Bytes, u16 => Unsigned, u32 => Unsigned, u64 | u32 => Unsigned, usize | u32 => Unsigned);
numbers!(integer: i8 => Signed, i16 => Signed, i32 => Signed, i64 | i32 => Signed, isize | i32 => Signed);
numbers!(float: f32 => Float, f64 => Float);

impl ToValue for u8 {
    #[inline]
    fn to_value(&self) -> Value {
        Value::Unsigned((*self).into())
    }

    #[inline]
    fn list_to_value(list: &[Self]) -> Value {
        Value::Bytes(list.to_vec())
    }
}

/// A `cl_bool`: four bytes, of which any but zero mean true.
impl FromInfo for bool {
    const SIZE: Size = u32::SIZE;
    const SHAPE: Shape = u32::SHAPE;

    #[inline]
    fn from_info(answer: Answer<'_>) -> Result<Self, DecodeError> {
        Ok(u32::from_info(answer)? != 0)
    }
}

impl FixedSize for bool {
    const LAYOUT: Layout = u32::LAYOUT;
}

impl ToValue for bool {
    #[inline]
    fn to_value(&self) -> Value {
        Value::Bool(*self)
    }
}

macro_rules! pointers {
    ($($mutability:tt)*) => {$(
        /// A raw handle or pointer. It is neither retained nor followed.
        impl<T> FromInfo for *$mutability T {
            const SIZE: Size = usize::SIZE;
            const SHAPE: Shape = usize::SHAPE;

            #[inline]
            fn from_info(answer: Answer<'_>) -> Result<Self, DecodeError> {
                // Half an address is none, so this does not widen.
                let address = answer.bytes().try_into().map_err(|_| DecodeError::WrongSize)?;
                Ok(ptr::with_exposed_provenance_mut::<T>(usize::from_ne_bytes(address)))
            }
        }

        impl<T> FixedSize for *$mutability T {
            const LAYOUT: Layout = usize::LAYOUT;
        }

        impl<T> ToValue for *$mutability T {
            #[inline]
            fn to_value(&self) -> Value {
                if self.is_null() { Value::None } else { Value::Handle(self.addr()) }
            }
        }
    )*};
}

pointers!(mut const);

/// A handle that may be null. Drivers also say "none" with four zero bytes, or with no bytes.
impl FromInfo for Option<*mut c_void> {
    const SIZE: Size = usize::SIZE;
    const SHAPE: Shape = usize::SHAPE;

    #[inline]
    fn from_info(answer: Answer<'_>) -> Result<Self, DecodeError> {
        match answer.bytes() {
            [] | [0, 0, 0, 0] => Ok(None),
            _ => Ok(Some(<*mut c_void>::from_info(answer)?).filter(|handle| !handle.is_null())),
        }
    }
}

impl FixedSize for Option<*mut c_void> {
    const LAYOUT: Layout = usize::LAYOUT;
}
