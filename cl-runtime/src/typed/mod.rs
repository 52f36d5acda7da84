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
mod parameters;
mod signature;

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

pub(crate) use self::check::ArgumentInfo;
use self::check::Declared;
pub use self::check::Unchecked;
pub use self::parameters::{Local, Parameter, ReadOnly, WriteOnly};
pub use self::signature::Signature;
use crate::{Event, Kernel, Program, Result};

/// A kernel with the signature `S`, for [`launch`](crate::command::Commands::launch). It dereferences to
/// [`Kernel`], and like that it is not `Sync`: make one for each thread.
pub struct TypedKernel<S> {
    kernel: Kernel,
    declared: Box<[Declared]>,
    unchecked: Vec<Unchecked>,
    signature: PhantomData<fn(S)>,
}

impl Program {
    /// The kernel of this name, whose arguments are the tuple `S`.
    ///
    /// # Errors
    ///
    /// There is no such kernel, or the count, an address space, a type or an access differs.
    pub fn typed_kernel<S: Signature>(&self, name: &str) -> Result<TypedKernel<S>> {
        let kernel = self.kernel(name)?;
        let (declared, unchecked) =
            check::signature(&kernel, self.cached_argument_info(name), &S::expected())?;
        Ok(TypedKernel { kernel, declared, unchecked, signature: PhantomData })
    }
}

impl<S> TypedKernel<S> {
    /// The arguments whose types could not be checked: the driver has no argument info, a typedef hides the
    /// type, or it is a struct, of which drivers tell only the name.
    pub fn unchecked(&self) -> &[Unchecked] {
        &self.unchecked
    }
}

impl<S> Deref for TypedKernel<S> {
    type Target = Kernel;

    fn deref(&self) -> &Kernel {
        &self.kernel
    }
}

impl<S> fmt::Debug for TypedKernel<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("TypedKernel").field(&self.kernel).finish()
    }
}

/// What can be launched: a [`TypedKernel`] with its arguments, or a [`Kernel`] with `()`.
pub trait Launch: sealed::Launch {}

impl<K: sealed::Launch> Launch for K {}

/// Keeps an argument's object alive.
type Held = Box<dyn Send + Sync>;

mod sealed {
    use crate::{Event, Kernel, Result};

    pub trait Launch {
        type Arguments<'a>: Copy;

        fn untyped(&self) -> &Kernel;

        /// # Safety
        ///
        /// Unchecked arguments have the declared types.
        unsafe fn set(&self, arguments: Self::Arguments<'_>) -> Result<()>;

        fn local_bytes(arguments: Self::Arguments<'_>) -> usize;

        /// Notes the command with the shared memory among the arguments, which is not freed before it ends.
        fn while_using(
            arguments: Self::Arguments<'_>,
            enqueue: impl FnOnce() -> Result<Event>,
        ) -> Result<Event>;

        fn held(arguments: Self::Arguments<'_>) -> Vec<super::Held>;
    }
}

impl sealed::Launch for Kernel {
    type Arguments<'a> = ();

    #[inline]
    fn untyped(&self) -> &Kernel {
        self
    }

    #[inline]
    unsafe fn set(&self, (): ()) -> Result<()> {
        Ok(())
    }

    #[inline]
    fn local_bytes((): ()) -> usize {
        0
    }

    fn while_using((): (), enqueue: impl FnOnce() -> Result<Event>) -> Result<Event> {
        enqueue()
    }

    #[inline]
    fn held((): ()) -> Vec<Held> {
        Vec::new()
    }
}

impl<S: Signature> sealed::Launch for TypedKernel<S> {
    type Arguments<'a> = S::Arguments<'a>;

    fn untyped(&self) -> &Kernel {
        &self.kernel
    }

    #[inline(always)]
    unsafe fn set(&self, arguments: Self::Arguments<'_>) -> Result<()> {
        // SAFETY: the contract is the caller's.
        unsafe { S::set(&self.kernel, &self.declared, arguments) }
    }

    #[inline(always)]
    fn local_bytes(arguments: Self::Arguments<'_>) -> usize {
        S::local_bytes(arguments)
    }

    #[inline(always)]
    fn while_using(
        arguments: Self::Arguments<'_>,
        enqueue: impl FnOnce() -> Result<Event>,
    ) -> Result<Event> {
        S::while_using(arguments, enqueue)
    }

    fn held(arguments: Self::Arguments<'_>) -> Vec<Held> {
        S::held(arguments)
    }
}
