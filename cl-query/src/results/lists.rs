//! Lists and arrays.

use alloc::vec::Vec;
use core::slice::ChunksExact;

use crate::shape::Shape;
use crate::{Answer, DecodeError, FixedSize, FromInfo, Layout, Size, ToValue, Value};

/// The bytes of each `T` in the answer.
#[inline]
pub(super) fn elements<T: FixedSize>(
    answer: Answer<'_>,
) -> Result<ChunksExact<'_, u8>, DecodeError> {
    match answer.bytes().len().checked_rem(T::LAYOUT.size()) {
        Some(0) => Ok(answer.bytes().chunks_exact(T::LAYOUT.size())),
        _ => Err(DecodeError::WrongSize),
    }
}

impl<T: FixedSize> FromInfo for Vec<T> {
    const SIZE: Size = Size::Multiple(T::LAYOUT.size());
    const SHAPE: Shape = T::SHAPE.list();

    #[inline]
    fn from_info(answer: Answer<'_>) -> Result<Self, DecodeError> {
        let elements = elements::<T>(answer)?;
        let mut list = Vec::with_capacity(elements.len());
        for element in elements {
            let element = T::from_info(answer.element(element))?;
            // Always true. Saying so lets the optimiser drop the code that grows the list.
            if list.len() < list.capacity() {
                list.push(element);
            }
        }
        Ok(list)
    }
}

impl<T: ToValue> ToValue for Vec<T> {
    fn to_value(&self) -> Value {
        T::list_to_value(self)
    }
}

impl<T: FixedSize, const N: usize> FromInfo for [T; N] {
    const SIZE: Size = Size::Exact(Self::LAYOUT.size());
    const SHAPE: Shape = T::SHAPE.array(N);

    fn from_info(answer: Answer<'_>) -> Result<Self, DecodeError> {
        if !Self::SIZE.allows(answer.bytes().len()) {
            return Err(DecodeError::WrongSize);
        }
        Vec::from_info(answer)?.try_into().map_err(|_| DecodeError::WrongSize)
    }
}

impl<T: FixedSize, const N: usize> FixedSize for [T; N] {
    const LAYOUT: Layout = T::LAYOUT.repeated(N);
}

impl<T: ToValue, const N: usize> ToValue for [T; N] {
    fn to_value(&self) -> Value {
        T::list_to_value(self)
    }
}

/// A list that ends at its first zero element, if it has one. It converts into `Vec<T>`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ZeroTerminated<T>(pub Vec<T>);

impl<T: FixedSize> FromInfo for ZeroTerminated<T> {
    const SIZE: Size = Vec::<T>::SIZE;
    const SHAPE: Shape = Vec::<T>::SHAPE;

    fn from_info(answer: Answer<'_>) -> Result<Self, DecodeError> {
        let before_zero =
            elements::<T>(answer)?.take_while(|element| element.iter().any(|&byte| byte != 0));
        before_zero
            .map(|element| T::from_info(Answer::new(element)))
            .collect::<Result<_, _>>()
            .map(Self)
    }
}

impl<T: ToValue> ToValue for ZeroTerminated<T> {
    fn to_value(&self) -> Value {
        self.0.to_value()
    }
}

impl<T> From<ZeroTerminated<T>> for Vec<T> {
    fn from(list: ZeroTerminated<T>) -> Self {
        list.0
    }
}
