//! What the output of `cl-codegen` imports. It is stable: generated crates keep working with later releases.
//!
//! Hand-written code has no need of it.

#[doc(no_inline)]
pub use alloc::{string::String, vec::Vec};
#[doc(no_inline)]
pub use core::ffi::c_void;

/// Makes a generated enum a result type.
#[doc(inline)]
pub use crate::__cl_enum_result as enum_result;
/// Makes a generated flag set a result type.
#[doc(inline)]
pub use crate::__cl_flags_result as flags_result;
/// Makes a generated enum the keys of an info group of its own.
#[doc(inline)]
pub use crate::__cl_info_group as info_group;
/// Makes a generated enum the keys of an existing info group.
#[doc(inline)]
pub use crate::__cl_info_key as info_key;
#[doc(no_inline)]
pub use crate::{ClInfo, results::*};
