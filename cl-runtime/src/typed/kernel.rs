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

/// A kernel whose signature `S` has been checked, for [`launch`](crate::command::Commands::launch).
///
/// Threads can share it, and each launch runs with its own arguments. A clone is the same kernel. It has the accessors
/// of [`KernelQueries`](crate::KernelQueries). [The module](crate::typed) has examples.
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
    /// Creates the kernel of this name, and checks that its arguments are those of the signature `S`.
    ///
    /// If an argument has a type that is not built in, such as a struct or a `typedef`, the driver compiles the sources
    /// once more to check it. [`typed_kernels`](Self::typed_kernels) does that only once for a whole set of kernels.
    ///
    #[doc = spec!(clCreateKernel)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::NoKernel`] if there is no such kernel. It fails with [`Error::Kernel`] if the number of
    /// arguments differs, or an argument's name, address space, type, layout or access.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!(program)]
    /// let add = program.typed_kernel::<(Buffer<i32>, i32)>("add")?;
    /// assert!(add.unchecked().is_empty());
    ///
    /// let wrong = program.typed_kernel::<(Buffer<i32>, f32)>("add");
    /// assert!(matches!(wrong, Err(Error::Kernel { argument: Some(1), .. })));
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clCreateKernel")]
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
    /// Lists the arguments whose types could not be checked in full.
    ///
    /// That happens if a struct's fields have other names than in the kernel, if the driver has no argument info, or if
    /// the program comes from a binary or intermediate code, and so has no source to compile.
    pub fn unchecked(&self) -> &[Unchecked] {
        &self.unchecked
    }

    /// Chooses a work size that covers `extent`. [`Kernel::cover`] has the details and an example.
    ///
    /// # Errors
    ///
    /// It fails as that method does.
    pub fn cover<const N: usize>(
        &self,
        queue: &Queue,
        extent: impl Into<WorkSize<N>>,
    ) -> Result<WorkSize<N>> {
        self.kernel.cover(queue, extent)
    }

    /// Returns the work-group size that the driver would choose, with the arguments of the last launch.
    ///
    #[doc = spec!(clGetKernelSuggestedLocalWorkSize)]
    ///
    /// # Errors
    ///
    /// It fails as [`Kernel::suggested_local_size`] does.
    #[doc(alias = "clGetKernelSuggestedLocalWorkSize")]
    pub fn suggested_local_size<const N: usize>(
        &self,
        queue: &Queue,
        size: impl Into<WorkSize<N>>,
    ) -> Result<[usize; N]> {
        self.kernel.suggested_local_size(queue, size)
    }

    /// Returns a view that answers queries about one argument.
    ///
    #[doc = spec!(clGetKernelArgInfo)]
    ///
    /// # Errors
    ///
    /// It fails as [`Kernel::arg`] does.
    #[doc(alias = "clGetKernelArgInfo")]
    pub fn arg(&self, index: u32) -> Result<KernelArg<'_>> {
        self.kernel.arg(index)
    }

    /// Returns a view that answers queries about the kernel's work-groups.
    ///
    #[doc = spec!(clGetKernelWorkGroupInfo)]
    ///
    /// # Errors
    ///
    /// It fails as [`Kernel::work_group`] does.
    #[doc(alias = "clGetKernelWorkGroupInfo")]
    pub fn work_group<'a>(&'a self, device: &'a Device) -> Result<KernelWorkGroup<'a>> {
        self.kernel.work_group(device)
    }

    /// Returns a view that answers queries about the kernel's sub-groups.
    ///
    #[doc = spec!(clGetKernelSubGroupInfo)]
    ///
    /// # Errors
    ///
    /// It fails as [`Kernel::sub_group`] does.
    #[doc(alias = "clGetKernelSubGroupInfo")]
    pub fn sub_group<'a>(&'a self, device: &'a Device) -> Result<KernelSubGroup<'a>> {
        self.kernel.sub_group(device)
    }

    /// Returns the context that the kernel belongs to.
    ///
    /// # Errors
    ///
    /// It fails as [`Kernel::context`] does.
    pub fn context(&self) -> Result<Context> {
        self.kernel.context()
    }

    /// Returns the program that the kernel comes from.
    ///
    /// # Errors
    ///
    /// It fails as [`Kernel::program`] does.
    pub fn program(&self) -> Result<Program> {
        self.kernel.program()
    }

    /// Returns the raw handle. It is valid while `self` lives.
    pub fn as_ptr(&self) -> cl_kernel {
        self.kernel.as_ptr()
    }

    /// Names the shared memory that the kernel reaches through pointers, as [`Kernel::set_indirect`] does. The list
    /// holds for the launches of all threads.
    ///
    #[doc = spec!(clSetKernelExecInfo)]
    ///
    /// # Errors
    ///
    /// It fails as that method does.
    ///
    /// # Safety
    ///
    /// The memory must outlive the launches.
    #[doc(alias = "clSetKernelExecInfo")]
    pub unsafe fn set_indirect(&self, shared: &[&dyn AsShared]) -> Result<()> {
        let _turn = self.kernel.take_turn();
        // SAFETY: the memory outlives the launches, and the turn keeps other threads away.
        unsafe { self.kernel.set_indirect(shared) }
    }

    /// Passes an execution setting to the driver, as [`Kernel::set_exec_info`] does. The value holds for the launches
    /// of all threads.
    ///
    #[doc = spec!(clSetKernelExecInfo)]
    ///
    /// # Errors
    ///
    /// It fails as that method does.
    ///
    /// # Safety
    ///
    /// The value must be valid for the key.
    #[doc(alias = "clSetKernelExecInfo")]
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
