//! Kernels whose signature is checked once, and that launch in one expression.
//!
//! ```
#![doc = setup!()]
//! let source = "kernel void scale(global float *x, float a) { x[get_global_id(0)] *= a; }";
//! let (program, _) = Program::builder().source("scale.cl", source).build(&context)?;
//! let scale = program.typed_kernel::<(Buffer<f32>, f32)>("scale")?;
//!
//! let x = Buffer::from_slice(&context, MemFlags::READ_WRITE, &[1.0, 2.0])?;
//! // SAFETY: each work-item touches one of the two elements.
//! unsafe { queue.launch(&scale, (&x, 3.0), 2) }?;
//! assert_eq!(queue.read_all(&x)?, [3.0, 6.0]);
//! # Ok::<(), Error>(())
//! ```
//!
//! | In the signature | The kernel declares | A launch passes |
//! |---|---|---|
//! | A [`Plain`](crate::Plain) type `T` | `T` | the value |
//! | `Buffer<T>`, `SharedBuffer<T>` | `global T*` or `constant T*` | a reference |
//! | `Option<Buffer<T>>` | the same, which may be null | `Some(&buffer)` or `None` |
//! | `Mem`, `Option<Mem>` | `global void*`, `char*` or `uchar*` | `buffer.as_ref()`, for any elements |
//! | [`Local<T>`] | `local T*` | `Local::new(len)` |
//! | `Image`, `Pipe`, `Sampler`, `Queue` | an image, a pipe, `sampler_t`, `queue_t` | a reference |
//! | [`ReadOnly<P>`], [`WriteOnly<P>`] | as for `P`, with that access | as for `P` |
//!
//! A signature is a tuple of these, or a struct that derives [`Arguments`]. [`Kernels`] gets several kernels at once:
//!
//! ```
#![doc = setup!()]
//! use cl_runtime::typed::TypedKernel;
//!
//! #[derive(Arguments)]
//! struct ScaleArgs<'a> {
//!     x: &'a Buffer<f32>,
//!     factor: f32,
//! }
//!
//! #[derive(Kernels)]
//! struct Kernels {
//!     scale: TypedKernel<ScaleArgs<'static>>,
//!     clear: TypedKernel<(Buffer<f32>,)>,
//! }
//!
//! let source = "
//!     typedef float real;
//!     kernel void scale(global real *x, real factor) { x[get_global_id(0)] *= factor; }
//!     kernel void clear(global real *x) { x[get_global_id(0)] = 0; }";
//! let builder = Program::builder().source("all.cl", source);
//! let (kernels, _) = builder.build_kernels::<Kernels>(&context)?;
//!
//! let x = Buffer::from_slice(&context, MemFlags::READ_WRITE, &[1.0, 2.0])?;
//! // SAFETY: each work-item touches one of the two elements.
//! unsafe {
//!     queue.launch(&kernels.scale, ScaleArgs { x: &x, factor: 3.0 }, 2)?;
//!     queue.launch(&kernels.clear, (&x,), 1)?;
//! }
//! assert_eq!(queue.read_all(&x)?, [0.0, 6.0]);
//! # Ok::<(), Error>(())
//! ```

mod check;
mod declared;
mod describe;
mod judge;
mod kernel;
mod layout;
mod numbers;
mod parameters;
mod set;
mod signature;

pub use cl_derive::{Arguments, Kernels};

pub use self::check::Unchecked;
pub use self::kernel::TypedKernel;
pub use self::parameters::{Parameter, ReadOnly, WriteOnly};
pub use self::set::KernelSet;
pub use self::signature::Signature;
// The derives' expansions name these.
#[doc(hidden)]
pub use self::{
    check::Wanted,
    parameters::Passed,
    set::Member,
    signature::{List, Values},
};
pub use crate::command::launch::Launch;
pub use crate::object::arguments::Local;
