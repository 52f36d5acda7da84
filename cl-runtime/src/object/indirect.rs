//! Tells the driver which shared memory a kernel reaches through pointers in memory.

use std::ptr;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use cl_api::Function;
use cl_query::{KernelExecInfo, Status};

use super::allocation::Allocation;
use super::kernel::Kernel;
use super::shared::AsShared;
use crate::error::kinds::{Error, Result};
use crate::ffi::call::call;

type IsListed = fn(&Allocation) -> bool;

const LISTS: [(KernelExecInfo, IsListed); 2] = [
    (KernelExecInfo::SvmPtrs, Allocation::is_svm_buffer),
    (KernelExecInfo::UsmPtrsIntel, Allocation::is_usm),
];

impl Kernel {
    /// Names the shared memory that the kernel reaches through pointers in memory, and not as an argument.
    /// Each call replaces the whole list, so `&[]` clears it. System SVM needs no list.
    ///
    #[doc = spec!(clSetKernelExecInfo)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::ForeignObject`] if the memory belongs to another context, and with [`Error::TooOld`]
    /// before OpenCL 2.0.
    ///
    /// # Safety
    ///
    /// The memory must outlive the launches. No other thread may use a clone of the kernel during this call.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// use cl_runtime::shared::{SharedBuffer, Sharing};
    ///
    /// let source = "kernel void follow(global ulong *address) { *(global int *)*address = 7; }";
    /// let (program, _) = Program::builder().source("follow.cl", source).build(&context)?;
    /// let kernel = program.kernel("follow")?;
    /// let target = SharedBuffer::<i32>::zeroed(&context, Sharing::CoarseSvm, 1)?;
    /// let address = Buffer::from_slice(&context, MemFlags::READ_ONLY, &[target.as_ptr() as u64])?;
    /// // SAFETY: the kernel takes a buffer, and its one work-item writes only to `target`.
    /// // Both outlive the launch, which is waited for. No other thread has the kernel.
    /// unsafe {
    ///     kernel.set_arg(0, &address)?;
    ///     kernel.set_indirect(&[&target])?;
    ///     queue.launch(&kernel, (), 1)?.wait()?;
    /// }
    /// assert_eq!(*queue.map_shared(&target, ..)?, [7]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clSetKernelExecInfo")]
    pub unsafe fn set_indirect(&self, shared: &[&dyn AsShared]) -> Result<()> {
        let allocations = shared.iter().map(|shared| shared.allocation());
        if allocations
            .clone()
            .any(|allocation| !allocation.context.handle.shares_context_with(&self.handle))
        {
            return Err(Error::ForeignObject {
                reason: "the shared memory belongs to another context than the kernel",
            });
        }
        for ((key, is_listed), has_list) in LISTS.into_iter().zip(&self.handle.has_indirect_lists) {
            let listed = allocations.clone().filter(|allocation| is_listed(allocation));
            let pointers = Vec::from_iter(listed.map(|allocation| allocation.at(0)));
            if has_list.load(Relaxed) || !pointers.is_empty() {
                // SAFETY: the key takes pointers to this kind of memory, which outlives the launches, and only this
                // thread uses the kernel.
                unsafe { self.set_list(key, &pointers) }?;
                has_list.store(!pointers.is_empty(), Relaxed);
            }
        }
        // Intel refuses to launch a kernel with a list of USM, unless the key for each kind in it is set too.
        for key in allocations.filter_map(Allocation::indirect_access_key) {
            // SAFETY: the key takes a `cl_bool`, and only this thread uses the kernel.
            unsafe { self.set_exec_info(key, &[cl_query::CL_TRUE]) }?;
        }
        Ok(())
    }

    /// # Safety
    ///
    /// The pointers suit the key and outlive the launches. No other thread uses the kernel.
    unsafe fn set_list(
        &self,
        key: KernelExecInfo,
        pointers: &[*mut std::ffi::c_void],
    ) -> Result<()> {
        let context = &self.handle.context;
        if pointers.is_empty()
            && key == KernelExecInfo::SvmPtrs
            && context.quirks().keeps_indirect_list
        {
            let placeholder = Arc::new(Allocation::placeholder(context)?);
            let placeholder = self.handle.placeholder.get_or_init(|| placeholder);
            // SAFETY: it is SVM that outlives the kernel's launches, and only this thread uses the kernel.
            return unsafe { self.set_exec_info(key, &[placeholder.at(0)]) };
        }
        // SAFETY: the pointers suit the key, and only this thread uses the kernel.
        match unsafe { self.set_exec_info(key, pointers) } {
            // Drivers that predate the specification's empty list take a null pointer for no memory.
            Err(error) if pointers.is_empty() && error.status() == Some(Status::InvalidValue) => {
                // SAFETY: a null pointer names no memory, and only this thread uses the kernel.
                unsafe { self.set_exec_info(key, &[ptr::null::<u8>()]) }
            }
            outcome => outcome,
        }
    }

    /// Passes an execution setting to the driver. Write a `cl_bool` that is true as `&[1_u32]`.
    ///
    #[doc = spec!(clSetKernelExecInfo)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::TooOld`] before OpenCL 2.0, and with [`Error::Kernel`] if the driver refuses the key or
    /// the value.
    ///
    /// # Safety
    ///
    /// The value must be valid for the key. No other thread may use a clone of the kernel during this call.
    #[doc(alias = "clSetKernelExecInfo")]
    pub unsafe fn set_exec_info<T>(&self, key: KernelExecInfo, value: &[T]) -> Result<()> {
        let supported = self.handle.context.supports(Function::clSetKernelExecInfo)?;
        let size = size_of_val(value);
        let start = if size == 0 { ptr::null() } else { value.as_ptr().cast() };
        // SAFETY: the value has this size and is valid for the key, and only this thread uses the kernel.
        let outcome = unsafe {
            call!(self.handle.lock(); supported => clSetKernelExecInfo(self.as_ptr(), key.raw(), size, start))
        };
        outcome.map_err(|error| match Error::from(error) {
            Error::Call { status, .. } => self.error(
                None,
                status,
                format!("the driver refuses {key} with a value of {size} bytes"),
            ),
            other => other,
        })
    }
}
