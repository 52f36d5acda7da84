//! Types that the host and kernels share: OpenCL's vectors, and your own structs.
//!
//! ```
//! use cl_runtime::{Plain, data::Float3};
//!
//! #[derive(Clone, Copy, Plain)]
//! #[repr(C)]
//! struct Particle {
//!     position: Float3,
//!     charges: [f32; 4],
//! }
//!
//! assert_eq!((size_of::<Float3>(), size_of::<Particle>()), (16, 32));
//! ```
//!
//! With the feature `half`, `Half` stands for OpenCL's `half`. With the feature `bytemuck`, `Pod` wraps any type
//! that implements `bytemuck::Pod`, so that a buffer can hold it.

pub(crate) mod plain;
#[cfg(feature = "bytemuck")]
mod pod;
pub(crate) mod vector;

#[cfg(feature = "half")]
pub use half::f16 as Half;

pub use self::plain::{Field, OpenClType, TypeLayout};
#[cfg(feature = "bytemuck")]
pub use self::pod::Pod;
pub use self::vector::*;
