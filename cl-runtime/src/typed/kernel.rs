//! A kernel with its checked signature.

// The sealed methods name private types, so that no other crate can call them.
#![allow(private_interfaces, private_bounds)]

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use super::check::{Declared, Unchecked, check_signature};
use super::signature::Signature;
use crate::command::launch::Held;
use crate::error::kinds::{Error, Result};
use crate::ffi::lock::Lock;
use crate::object::driver::Driver;
use crate::object::kernel::Kernel;
use crate::object::program::Program;
use crate::sync::backend::Access;
use crate::sync::submit::Uses;

/// A kernel with the signature `S`, for [`launch`](crate::command::Commands::launch). It dereferences to
/// [`Kernel`], and like that it is not `Sync`: make one for each thread.
pub struct TypedKernel<S> {
    kernel: Kernel,
    declared: Box<[Declared]>,
    /// A bit for each argument whose memory the kernel may write to.
    writable: u64,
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
        let bit = |declared: &Declared| u64::from(declared.access == Access::Write);
        let writable = declared.iter().rfold(0, |later, declared| later << 1 | bit(declared));
        Ok(TypedKernel { kernel, declared, writable, unchecked, signature: PhantomData })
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
    unsafe fn set(&self, lock: Lock, arguments: Self::Arguments<'_>) -> Result<(), Box<Error>> {
        // SAFETY: the kernel has passed the check for `S`, and the trait requires the declared types of the rest.
        unsafe { S::set(&self.kernel, lock, &self.declared, arguments) }
    }

    #[inline(always)]
    fn local_bytes(arguments: Self::Arguments<'_>) -> usize {
        S::local_bytes(arguments)
    }

    #[inline(always)]
    fn uses<'a>(&self, arguments: Self::Arguments<'a>) -> impl Uses<'a, Driver> {
        S::uses(self.writable, arguments)
    }

    fn held(arguments: Self::Arguments<'_>) -> Vec<Held> {
        S::held(arguments)
    }

    fn sizes(&self, arguments: Self::Arguments<'_>) -> Vec<Option<usize>> {
        S::sizes(arguments)
    }
}
