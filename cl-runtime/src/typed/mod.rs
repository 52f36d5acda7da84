//! Kernels whose signature is checked once, and that launch in one expression.
//!
//! ```
//! # use cl_runtime::*;
//! # let device = Selector::new().first()?;
//! # let context = Context::new([&device])?;
//! # let queue = Queue::new(&context, &device, Default::default())?;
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
//! | [`Local<T>`] | `local T*` | `Local::new(len)` |
//! | `Image`, `Pipe`, `Sampler`, `Queue` | an image, a pipe, `sampler_t`, `queue_t` | a reference |
//! | [`ReadOnly<P>`], [`WriteOnly<P>`] | as for `P`, with that access | as for `P` |

mod check;
mod kernel;
mod parameters;
mod signature;

pub use self::check::Unchecked;
pub use self::kernel::TypedKernel;
pub use self::parameters::{Parameter, ReadOnly, WriteOnly};
pub use self::signature::Signature;
pub use crate::command::launch::Launch;
pub use crate::object::arguments::Local;
