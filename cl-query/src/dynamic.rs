//! Keys that are chosen at run time.

use crate::__private::{Codec, Shape};
use crate::{Call, InfoGroup, InfoKey, InfoSource, Query, QueryError, Size, cl_int, protocol};

/// An enum of answers, such as [`DeviceValue`](crate::DeviceValue). `#[derive(ClInfo)]` implements this.
pub trait InfoValue: Sized {
    /// The type of the keys that choose a variant.
    type Key: InfoKey;

    /// Queries `object` for `key`, and returns the answer with its declared type.
    ///
    /// ```
    /// use cl_query::DeviceValue;
    /// use cl_query::prelude::*;
    ///
    /// # // SAFETY: `reply` writes within the buffer, and no answer holds a pointer.
    /// # let device = unsafe { cl_query::FnSource::<DeviceInfo, _>::new(|call| match call.key().into() {
    /// #     DeviceInfo::MaxComputeUnits => call.reply(&64_u32.to_ne_bytes()),
    /// #     _ => cl_query::Status::InvalidValue.raw(),
    /// # }) };
    /// let key = "CL_DEVICE_MAX_COMPUTE_UNITS".parse()?;
    /// let answer = DeviceValue::query(&device, key)?;
    /// assert_eq!(answer, DeviceValue::MaxComputeUnits(64));
    /// assert_eq!(answer.to_string(), "64");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for the accessor of that key: see [`QueryError`].
    fn query(
        object: &(impl InfoSource<<Self::Key as InfoKey>::Group> + ?Sized),
        key: Self::Key,
    ) -> Result<Self, QueryError> {
        // One copy of the code for all of the enum's variants serves every kind of object.
        Self::visit(key.raw(), RunQuery { object: &Borrowed(object), key: key.raw() })
    }

    /// The sizes that the declared type of `key` allows.
    fn size(key: Self::Key) -> Size {
        Self::visit(key.raw(), Measure)
    }

    /// The answers of the keys that the enum defines.
    #[doc(hidden)]
    const SHAPES: &'static [(u32, Shape)];

    #[doc(hidden)]
    fn visit<V: Visitor<Self>>(key: u32, visitor: V) -> V::Output;
}

/// Something to do with the declaration of one key of the enum `E`.
pub trait Visitor<E> {
    /// The outcome.
    type Output;

    /// The key has the type `T`, and `variant` holds it.
    fn visit<T>(
        self,
        codec: fn() -> Codec<T>,
        label: &'static str,
        variant: fn(T) -> E,
    ) -> Self::Output;

    /// The enum of this name has no variant for the key.
    fn undeclared(self, answers: &'static str) -> Self::Output;
}

/// Makes any object `Sized`. `&T` itself is no source: its accessors would win over the methods with
/// which a binding shadows them.
struct Borrowed<'a, T: ?Sized>(&'a T);

// SAFETY: every call goes to an object that makes the same promise.
unsafe impl<G: InfoGroup, T: InfoSource<G> + ?Sized> InfoSource<G> for Borrowed<'_, T> {
    fn get_info(&self, call: &mut Call<'_>) -> cl_int {
        self.0.get_info(call)
    }

    fn missing_function(&self) -> Option<&'static str> {
        self.0.missing_function()
    }

    fn live_handles(&self, key: u32) -> Option<&'static str> {
        self.0.live_handles(key)
    }
}

struct RunQuery<'a, G> {
    object: &'a dyn InfoSource<G>,
    key: u32,
}

impl<E, G: InfoGroup> Visitor<E> for RunQuery<'_, G> {
    type Output = Result<E, QueryError>;

    #[inline(never)]
    fn visit<T>(
        self,
        codec: fn() -> Codec<T>,
        label: &'static str,
        variant: fn(T) -> E,
    ) -> Self::Output {
        protocol::run_query(self.object, self.key, label, &[], codec).map(variant)
    }

    fn undeclared(self, answers: &'static str) -> Self::Output {
        Err(QueryError::Undeclared { query: Query::new::<G>(self.key, ""), answers })
    }
}

struct Measure;

impl<E> Visitor<E> for Measure {
    type Output = Size;

    fn visit<T>(self, codec: fn() -> Codec<T>, _: &'static str, _: fn(T) -> E) -> Size {
        codec().size()
    }

    fn undeclared(self, _: &'static str) -> Size {
        Size::Any
    }
}
