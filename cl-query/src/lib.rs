//! Typed accessors for every OpenCL info query, for any binding crate.
//!
//! Implement [`InfoSource`], which is one call to a `clGet*Info` function, and your handle type has every
//! accessor of that group. This crate knows no loader and links nothing.
//!
//! ```
//! use cl_query::prelude::*;
//!
//! /// Works on a device of any binding, live or recorded.
//! fn summary(device: &impl InfoSource<DeviceInfo>) -> cl_query::QueryResult<String> {
//!     let has_doubles = device.extensions()?.contains("cl_khr_fp64");
//!     Ok(format!("{} units, doubles: {has_doubles}", device.max_compute_units()?))
//! }
//! # // SAFETY: `reply` writes within the buffer, and no answer holds a pointer.
//! # let device = unsafe { cl_query::FnSource::<DeviceInfo, _>::new(|call| match call.key().into() {
//! #     DeviceInfo::MaxComputeUnits => call.reply(&64_u32.to_ne_bytes()),
//! #     DeviceInfo::Extensions => call.reply(b"cl_khr_fp64 cl_khr_icd\0"),
//! #     _ => cl_query::Status::InvalidValue.raw(),
//! # }) };
//! # assert_eq!(summary(&device).unwrap(), "64 units, doubles: true");
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Read an answer | [`PlatformQueries`], [`DeviceQueries`], and the other traits in [`queries`] |
//! | Learn what a device can do, on any version and vendor | [`Capabilities`] |
//! | Handle a failure | [`QueryError`], which every accessor returns, and [`Optional`] |
//! | Query by a key that is known only at run time | [`InfoValue`], the enums in [`values`], [`Value`] |
//! | Connect a binding | [`InfoSource`], [`FnSource`], [`OwnedHandle`] |
//! | Declare your own queries | [`macro@ClInfo`], [`macro@FromInfo`], [`macro@InfoKey`], and the types in [`results`] |
//! | Print a driver's text | [`Printable`] |
//!
//! All of `cl-enums` is exported here too. Search for a C name, such as `CL_DEVICE_NAME`, to find its accessor.

#![no_std]
#![cfg_attr(docsrs, feature(doc_cfg))]

extern crate alloc;
// Generated code and expansions name this crate as its users do.
extern crate self as cl_query;

#[doc(hidden)]
#[path = "private/mod.rs"]
pub mod __private;
// A later header release may drop a name that drivers still answer.
#[allow(deprecated)]
mod capabilities;
pub mod codegen;
mod decode;
mod dynamic;
mod error;
// Names that Khronos has removed stay, deprecated.
#[allow(deprecated)]
#[rustfmt::skip]
mod generated;
mod key;
mod owned;
mod printable;
mod protocol;
pub mod results;
mod scalars;
mod shape;
mod source;
mod value;

pub use cl_derive::{ClInfo, FromInfo, InfoKey};
#[doc(no_inline)]
pub use cl_enums::*;

pub use crate::capabilities::Capabilities;
pub use crate::decode::{Answer, DecodeError, FixedSize, FromInfo, Layout, Size};
pub use crate::dynamic::InfoValue;
pub use crate::error::{Optional, Query, QueryError, QueryResult};
pub use crate::generated::*;
pub use crate::key::{InfoGroup, InfoKey};
pub use crate::owned::OwnedHandle;
pub use crate::printable::Printable;
pub use crate::protocol::MAX_ANSWER_BYTES;
pub use crate::results::*;
pub use crate::source::{Call, FnSource, InfoSource};
pub use crate::value::{ToValue, Value};

/// The derives, the key enums and the accessor traits.
pub mod prelude {
    // For the derives, in an editor or where another crate passes this prelude on.
    #[doc(hidden)]
    pub use crate as cl_query;
    pub use crate::generated::keys::*;
    #[doc(no_inline)]
    pub use crate::queries::*;
    #[doc(no_inline)]
    pub use crate::{
        Capabilities as _, ClInfo, Flags as _, FromInfo, InfoKey, InfoSource, InfoValue as _,
        Optional as _, ToValue as _,
    };
}
