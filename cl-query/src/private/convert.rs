//! From an answer's own type to a user's.

use alloc::string::ToString;
use core::fmt::Display;

use crate::DecodeError;

type Result<T> = core::result::Result<T, DecodeError>;

/// What a conversion returns.
#[diagnostic::on_unimplemented(
    message = "the conversion returns `{Self}`",
    label = "expected `{T}`, or a `Result` of it whose error implements `Display`"
)]
pub trait Outcome<T> {
    fn into_result(self) -> Result<T>;
}

impl<T> Outcome<T> for T {
    #[inline]
    fn into_result(self) -> Result<T> {
        Ok(self)
    }
}

impl<T, E: Display> Outcome<T> for core::result::Result<T, E> {
    #[inline]
    fn into_result(self) -> Result<T> {
        self.map_err(|error| DecodeError::Invalid(error.to_string()))
    }
}

#[inline]
pub fn try_into<Via: TryInto<T>, T>(value: Via) -> core::result::Result<T, Via::Error> {
    value.try_into()
}

#[inline]
pub fn convert<Via, T, R: Outcome<T>>(
    decoded: Result<Via>,
    function: impl FnOnce(Via) -> R,
) -> Result<T> {
    function(decoded?).into_result()
}

#[inline]
pub fn convert_each<
    Via: IntoIterator,
    T: IntoIterator + FromIterator<T::Item>,
    R: Outcome<T::Item>,
>(
    decoded: Result<Via>,
    function: impl FnMut(Via::Item) -> R,
) -> Result<T> {
    decoded?.into_iter().map(function).map(R::into_result).collect()
}
