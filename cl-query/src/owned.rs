//! A binding's own handle types as results.

use core::ffi::c_void;

use crate::shape::Shape;
use crate::{Answer, DecodeError, FixedSize, FromInfo, Layout, Size, ToValue, Value};

/// A binding's wrapper of a handle. Implementing this makes it a result type, also in `Option` and `Vec`.
///
/// It is decoded only where the source [vouches](crate::InfoSource::live_handles) that the answer holds
/// live handles of this C type. Any other query is refused, so no declaration can wrap a wrong pointer.
///
/// ```
/// use core::ffi::c_void;
///
/// use cl_query::prelude::*;
/// use cl_query::{DecodeError, OwnedHandle, QueryError, Status, cl_context};
/// # #[allow(non_snake_case)]
/// # unsafe fn clRetainContext(_: cl_context) -> i32 { 0 }
///
/// struct Context(cl_context);
///
/// // SAFETY: any live context can be retained.
/// unsafe impl OwnedHandle for Context {
///     const C_TYPE: &'static str = "cl_context";
///
///     unsafe fn retain(raw: *mut c_void) -> Result<Self, DecodeError> {
///         match Status::from(unsafe { clRetainContext(raw) }) {
///             Status::Success => Ok(Self(raw)),
///             failure => Err(DecodeError::Invalid(failure.to_string())),
///         }
///     }
///
///     fn as_raw(&self) -> *mut c_void {
///         self.0
///     }
/// }
/// # // SAFETY: `reply` writes within the buffer.
/// # let event = unsafe { cl_query::FnSource::<EventInfo, _>::new(|call| call.reply(&8_usize.to_ne_bytes())) };
///
/// // This event's source does not vouch for its handles.
/// let context = EventInfo::Context.query::<Context>(&event);
/// assert!(matches!(context, Err(QueryError::Refused { .. })));
/// ```
///
/// # Safety
///
/// [`retain`](Self::retain) is sound for any live object of the type [`C_TYPE`](Self::C_TYPE).
pub unsafe trait OwnedHandle: Sized {
    /// The handle's C type, such as `cl_context`.
    const C_TYPE: &'static str;

    /// Takes a new reference to the object, and wraps it.
    ///
    /// # Errors
    ///
    /// If the object cannot be retained. The query then fails with this error.
    ///
    /// # Safety
    ///
    /// `raw` is a live object of the type [`C_TYPE`](Self::C_TYPE), so it is not null.
    unsafe fn retain(raw: *mut c_void) -> Result<Self, DecodeError>;

    /// The raw handle, for printing.
    fn as_raw(&self) -> *mut c_void;
}

#[diagnostic::do_not_recommend]
impl<T: OwnedHandle> FromInfo for Option<T> {
    const SIZE: Size = usize::SIZE;
    const SHAPE: Shape = usize::SHAPE;

    fn from_info(answer: Answer<'_>) -> Result<Self, DecodeError> {
        if answer.live_handles != Some(T::C_TYPE) {
            return Err(DecodeError::Refused(
                "it is not known to return live handles of this type",
            ));
        }
        // SAFETY: the source, which is still borrowed, has vouched for the handles in this answer.
        Option::<*mut c_void>::from_info(answer)?.map(|raw| unsafe { T::retain(raw) }).transpose()
    }
}

#[diagnostic::do_not_recommend]
impl<T: OwnedHandle> FromInfo for T {
    const SIZE: Size = usize::SIZE;
    const SHAPE: Shape = usize::SHAPE;

    fn from_info(answer: Answer<'_>) -> Result<Self, DecodeError> {
        Option::from_info(answer)?.ok_or_else(|| DecodeError::Invalid("the handle is null".into()))
    }
}

#[diagnostic::do_not_recommend]
impl<T: OwnedHandle> FixedSize for T {
    const LAYOUT: Layout = usize::LAYOUT;
}

#[diagnostic::do_not_recommend]
impl<T: OwnedHandle> ToValue for T {
    fn to_value(&self) -> Value {
        self.as_raw().to_value()
    }
}
