//! A kernel with its checked signature.

// The sealed methods name private types, so that no other crate can call them.
#![allow(private_interfaces, private_bounds)]

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use super::check::{Declared, Unchecked, check_signature};
use super::signature::Signature;
use crate::command::launch::Held;
use crate::error::kinds::Result;
use crate::object::driver::Use;
use crate::object::kernel::Kernel;
use crate::object::program::Program;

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
            check_signature(&kernel, self.cached_argument_info(name), &S::expected())?;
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

impl<S: Signature> crate::command::launch::sealed::Launch for TypedKernel<S> {
    type Arguments<'a> = S::Arguments<'a>;

    #[inline(always)]
    fn untyped(&self) -> &Kernel {
        &self.kernel
    }

    #[inline(always)]
    unsafe fn set(&self, arguments: Self::Arguments<'_>) -> Result<()> {
        // SAFETY: the kernel has passed the check for `S`, and the trait requires the declared types of the rest.
        unsafe { S::set(&self.kernel, &self.declared, arguments) }
    }

    #[inline(always)]
    fn local_bytes(arguments: Self::Arguments<'_>) -> usize {
        S::local_bytes(arguments)
    }

    #[inline(always)]
    fn with_uses<R>(
        &self,
        arguments: Self::Arguments<'_>,
        then: impl FnOnce(&[Option<Use<'_>>]) -> R,
    ) -> R {
        S::with_uses(&self.declared, arguments, then)
    }

    fn held(arguments: Self::Arguments<'_>) -> Vec<Held> {
        S::held(arguments)
    }
}
