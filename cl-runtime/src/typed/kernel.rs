//! A kernel with its checked signature.

// The sealed methods name private types, so that no other crate can call them.
#![allow(private_interfaces, private_bounds)]

use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, MutexGuard};

use cl_query::{KernelExecInfo, cl_kernel};

use super::check::{Checked, Unchecked, Wanted, check_signatures};
use super::declared::Declared;
use super::signature::sealed::{List, Tree};
use super::signature::{Signature, Values, expected};
use crate::command::launch::Held;
use crate::command::work_size::WorkSize;
use crate::error::kinds::{Error, Result};
use crate::ffi::device::Device;
use crate::ffi::lock::Lock;
use crate::object::context::Context;
use crate::object::driver::{Driver, answers};
use crate::object::kernel::Kernel;
use crate::object::kernel_views::{KernelArg, KernelSubGroup, KernelWorkGroup};
use crate::object::program::Program;
use crate::object::queue::Queue;
use crate::object::shared::AsShared;
use crate::sync::submit::Uses;

/// A kernel with the signature `S`, for [`launch`](crate::command::Commands::launch). It has the accessors of
/// [`KernelQueries`](crate::KernelQueries).
///
/// Threads can share it, and each launch runs with its own arguments. A clone is the same kernel.
pub struct TypedKernel<S> {
    kernel: Kernel,
    /// One for each parameter of `S`.
    declared: Arc<[Declared]>,
    unchecked: Vec<Unchecked>,
    signature: PhantomData<fn(S)>,
}

// SAFETY: OpenCL's calls are thread-safe, but for those that set a kernel's arguments or execution info. These, and
// the calls that read what they have set, hold the kernel's turn.
unsafe impl<S> Sync for TypedKernel<S> {}

type Parameters<S> = <<S as Signature>::List as List>::Tree;

impl Program {
    /// The kernel of this name, whose arguments are `S`.
    ///
    /// If one of them is no built-in type, the driver compiles the sources once more to judge it.
    /// [`typed_kernels`](Self::typed_kernels) does that once for a set of kernels.
    ///
    /// # Errors
    ///
    /// There is no such kernel, or the count, a name, an address space, a type, a layout or an access differs.
    pub fn typed_kernel<S: Signature>(&self, name: &str) -> Result<TypedKernel<S>> {
        let Checked { kernel, declared, unchecked } =
            self.checked_kernel(Wanted { name, expected: expected::<S>() })?;
        Ok(TypedKernel { kernel, declared: declared.into(), unchecked, signature: PhantomData })
    }

    fn checked_kernel(&self, wanted: Wanted<'_>) -> Result<Checked> {
        let mut outcomes =
            check_signatures(self, &[wanted]).map_err(|mut all| all.swap_remove(0))?;
        Ok(outcomes.swap_remove(0))
    }
}

impl<S> TypedKernel<S> {
    /// The arguments whose types could not be checked in full. A struct's fields may have other names than the
    /// kernel's, the driver may have no argument info, and a binary or intermediate code has no source to compile.
    pub fn unchecked(&self) -> &[Unchecked] {
        &self.unchecked
    }

    /// As [`Kernel::cover`].
    pub fn cover<const N: usize>(
        &self,
        queue: &Queue,
        extent: impl Into<WorkSize<N>>,
    ) -> Result<WorkSize<N>> {
        self.kernel.cover(queue, extent)
    }

    /// As [`Kernel::suggested_local_size`], with the arguments of the last launch.
    pub fn suggested_local_size<const N: usize>(
        &self,
        queue: &Queue,
        size: impl Into<WorkSize<N>>,
    ) -> Result<[usize; N]> {
        self.kernel.suggested_local_size(queue, size)
    }

    /// As [`Kernel::arg`].
    pub fn arg(&self, index: u32) -> Result<KernelArg<'_>> {
        self.kernel.arg(index)
    }

    /// As [`Kernel::work_group`].
    pub fn work_group<'a>(&'a self, device: &'a Device) -> Result<KernelWorkGroup<'a>> {
        self.kernel.work_group(device)
    }

    /// As [`Kernel::sub_group`].
    pub fn sub_group<'a>(&'a self, device: &'a Device) -> Result<KernelSubGroup<'a>> {
        self.kernel.sub_group(device)
    }

    /// The context that the kernel belongs to.
    pub fn context(&self) -> Result<Context> {
        self.kernel.context()
    }

    /// The program that the kernel comes from.
    pub fn program(&self) -> Result<Program> {
        self.kernel.program()
    }

    /// The raw handle. It is valid while `self` lives.
    pub fn as_ptr(&self) -> cl_kernel {
        self.kernel.as_ptr()
    }

    /// As [`Kernel::set_indirect`]. The list holds for the launches of all threads.
    ///
    /// # Safety
    ///
    /// The memory outlives the launches.
    pub unsafe fn set_indirect(&self, shared: &[&dyn AsShared]) -> Result<()> {
        let _turn = self.kernel.take_turn();
        // SAFETY: the memory outlives the launches, and the turn keeps other threads away.
        unsafe { self.kernel.set_indirect(shared) }
    }

    /// As [`Kernel::set_exec_info`]. The value holds for the launches of all threads.
    ///
    /// # Safety
    ///
    /// The value is valid for the key.
    pub unsafe fn set_exec_info<T>(&self, key: KernelExecInfo, value: &[T]) -> Result<()> {
        let _turn = self.kernel.take_turn();
        // SAFETY: the value is valid for the key, and the turn keeps other threads away.
        unsafe { self.kernel.set_exec_info(key, value) }
    }
}

impl<S: Signature> TypedKernel<S> {
    /// With a length that the compiler knows, no later index needs a check.
    #[inline(always)]
    fn declared(&self) -> &[Declared] {
        &self.declared[..Parameters::<S>::LEN]
    }
}

answers!(<S> KernelInfo for TypedKernel<S>, clGetKernelInfo, |typed| typed.kernel.handle.lock(); typed.as_ptr());

impl<S> Clone for TypedKernel<S> {
    fn clone(&self) -> Self {
        Self {
            kernel: self.kernel.clone(),
            declared: Arc::clone(&self.declared),
            unchecked: self.unchecked.clone(),
            signature: PhantomData,
        }
    }
}

impl<S> fmt::Debug for TypedKernel<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("TypedKernel").field(&self.kernel).finish()
    }
}

impl<S: Signature> crate::command::launch::sealed::Launch for TypedKernel<S> {
    type Arguments<'a> = S::Arguments<'a>;
    type Values<'a> = Values<'a, S>;

    #[inline(always)]
    fn untyped(&self) -> &Kernel {
        &self.kernel
    }

    #[inline(always)]
    fn check<'a>(&self, arguments: Self::Arguments<'a>) -> Result<Self::Values<'a>, Box<Error>> {
        let values = S::list(arguments);
        Parameters::<S>::check(&self.kernel, self.declared(), values)?;
        Ok(values)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn set(
        &self,
        lock: Lock,
        values: Self::Values<'_>,
    ) -> Result<Option<MutexGuard<'_, ()>>, Box<Error>> {
        let turn = self.kernel.take_turn();
        // SAFETY: the kernel and the values have passed the checks for `S`, and the turn keeps other threads away.
        unsafe { Parameters::<S>::set(&self.kernel, lock, 0, values) }?;
        Ok(Some(turn))
    }

    #[inline(always)]
    fn local_bytes(values: Self::Values<'_>) -> usize {
        Parameters::<S>::local_bytes(values)
    }

    #[inline(always)]
    fn uses<'a>(&self, values: Self::Values<'a>) -> impl Uses<'a, Driver> {
        S::List::uses(self.declared(), values)
    }

    fn held(values: Self::Values<'_>) -> Vec<Held> {
        let mut all = Vec::new();
        Parameters::<S>::add_held(values, &mut all);
        all
    }

    #[inline(always)]
    fn sizes(&self, values: Self::Values<'_>) -> Vec<Option<usize>> {
        let mut all = Vec::new();
        Parameters::<S>::add_sizes(values, &mut all);
        all
    }
}
