//! Kernels.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::ptr;
use std::sync::{Arc, Mutex};

use cl_api::Function;
use cl_query::{
    CL_TRUE, KernelExecInfo, KernelInfo, KernelQueries, KernelWorkGroupQueries, Status, cl_kernel,
};

use super::allocation::Allocation;
use super::arguments::{ArgumentValue, AsKernelArg};
use super::context::Context;
use super::driver::{Borrowed, answers};
use super::handle::{Counted, Handle, Ownership, counted, object};
use super::program::Program;
use super::shared::AsShared;
use crate::error::kinds::{Error, Result, c_string, require};
use crate::ffi::call::{CallError, Supported, call, create, list};
use crate::ffi::device::Device;
use crate::ffi::lock::Lock;
use crate::ffi::owned::{Owned, RawHandle};
use crate::quirks::INDIRECT_USM;
use crate::sync::primitives::lock;

/// One function of a built program. It has the accessors of [`KernelQueries`].
///
/// ```
/// # use cl_runtime::*;
/// # let device = Selector::new().first()?;
/// # let context = Context::new([&device])?;
/// let source = "kernel void zero(global int *x) { x[get_global_id(0)] = 0; }";
/// let (program, _) = Program::builder().source("zero.cl", source).build(&context)?;
/// let kernel = program.kernel("zero")?;
/// assert_eq!(kernel.num_args()?, 1);
/// println!("work-groups of at most {}", kernel.work_group(&device)?.work_group_size()?);
/// # Ok::<(), Error>(())
/// ```
///
/// To launch one, prefer a [typed kernel](crate::typed).
///
/// OpenCL lets only one thread at a time set a kernel's arguments, so it is `Send` but not `Sync`. A
/// clone is the same kernel, with the same arguments; [`Program::kernel`] returns a separate one.
///
/// ```compile_fail,E0277
/// fn share(_: impl Sync) {}
/// fn misuse(kernel: cl_runtime::Kernel) { share(kernel) }
/// ```
#[derive(Clone)]
pub struct Kernel {
    pub(crate) handle: Handle<KernelState>,
    not_sync: PhantomData<Cell<()>>,
}

pub(crate) struct KernelState {
    name: String,
    /// For each device of the context.
    pub limits: Vec<KernelLimits>,
    /// By index, for a driver that reads arguments late.
    saved_arguments: Mutex<BTreeMap<u32, SavedArgument>>,
    program: Result<Program>,
    pub context: Context,
}

/// A size, with the bytes unless the argument is local memory.
type SavedArgument = (usize, Option<Vec<u8>>);

/// A kernel's limits on one device.
pub(crate) struct KernelLimits {
    pub device: Device,
    pub work_group_size: usize,
    /// From `reqd_work_group_size`.
    pub required: Option<[usize; 3]>,
    /// What the kernel declares itself, in bytes.
    pub local_mem_size: u64,
}

struct OnDevice<'a>(&'a Borrowed<KernelInfo>, &'a Device);

answers!(KernelWorkGroupInfo for OnDevice<'_>, clGetKernelWorkGroupInfo, |on| on.0.lock; on.0.raw.0, on.1.as_ptr());

impl KernelLimits {
    fn read(kernel: OnDevice<'_>) -> Self {
        Self {
            device: kernel.1.clone(),
            work_group_size: kernel
                .work_group_size()
                .ok()
                .filter(|size| *size > 0)
                .unwrap_or(usize::MAX),
            required: kernel.compile_work_group_size().ok().filter(|sizes| !sizes.contains(&0)),
            local_mem_size: kernel.local_mem_size().unwrap_or(0),
        }
    }
}

counted!(KernelState, cl_kernel, clRetainKernel, clReleaseKernel);
object!(Kernel, cl_kernel, self.handle);
answers!(KernelInfo for Kernel, clGetKernelInfo, |kernel| kernel.handle.lock(); kernel.as_ptr());

impl Program {
    /// The kernel of this name.
    ///
    /// # Errors
    ///
    /// [`Error::NoKernel`], which lists the kernels that there are. Or the program is not a built executable.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        self.check_executable()?;
        let c_name = c_string(name, "a kernel's name")?;
        // SAFETY: the program is live, and the name is a C string.
        let created =
            unsafe { create!(self.handle.lock(); clCreateKernel(self.as_ptr(), c_name.as_ptr())) };
        match created.map_err(Error::from) {
            Err(Error::Call { status: Status::InvalidKernelName, .. }) => {
                Err(self.explain_kernel_name(name))
            }
            // SAFETY: a new object comes with one reference.
            created => unsafe { Kernel::created(self, created?) },
        }
    }

    /// All of the program's kernels, in the driver's order.
    ///
    /// # Errors
    ///
    /// The program is not a built executable.
    pub fn kernels(&self) -> Result<Vec<Kernel>> {
        self.check_executable()?;
        // SAFETY: the program is live, and `list!` passes a list of the stated capacity.
        let created = unsafe {
            list!(self.handle.lock(); clCreateKernelsInProgram(self.as_ptr()), ptr::null_mut())
        }?;
        // SAFETY: each new object comes with one reference.
        created.into_iter().map(|raw| unsafe { Kernel::created(self, raw) }).collect()
    }
}

impl Kernel {
    /// # Safety
    ///
    /// `raw` is null, or a kernel of this program whose reference the caller gives up.
    unsafe fn created(program: &Program, raw: cl_kernel) -> Result<Self> {
        // SAFETY: `raw` is null or a kernel of this program, and has a reference to give up.
        unsafe { Self::wrap(&program.handle.context, Ok(program.clone()), raw, Ownership::Adopt) }
    }

    /// # Safety
    ///
    /// `raw` is null, or a live kernel whose parents are live. With `Adopt`, the caller gives up a reference to it.
    unsafe fn acquire(raw: cl_kernel, ownership: Ownership) -> Result<Self> {
        RawHandle::non_null(raw, KernelState::C_TYPE)?;
        // SAFETY: the kernel is live during these queries, whose answers never change.
        let kernel = unsafe { Borrowed::<KernelInfo>::new(raw, Lock::NONE) };
        // SAFETY: the kernel's context is live.
        let context = unsafe { Context::from_answer(kernel.context()) };
        // SAFETY: the kernel's program is live, and OpenCL refuses to build a program that has kernels.
        let program =
            kernel.program().map_err(Error::from).and_then(|raw| unsafe { Program::retain(raw) });
        // SAFETY: the kernel has these parents, and with `Adopt` a reference to give up.
        unsafe { Self::wrap(&context, program, raw, ownership) }
    }

    /// # Safety
    ///
    /// `raw` is null, or a live kernel with these parents. With `Adopt`, the caller gives up a reference to it.
    unsafe fn wrap(
        context: &Context,
        program: Result<Program>,
        raw: cl_kernel,
        ownership: Ownership,
    ) -> Result<Self> {
        let parent = program.as_ref().ok().map(|program| program.handle.owned());
        let state = |owned: &Arc<Owned>| {
            // SAFETY: `owned` keeps the kernel alive during these queries.
            let kernel = unsafe { Borrowed::<KernelInfo>::new(owned.raw(), context.lock()) };
            let devices = context.held_devices().unwrap_or_default();
            KernelState {
                name: kernel.function_name().unwrap_or_default(),
                limits: devices
                    .iter()
                    .map(|device| KernelLimits::read(OnDevice(&kernel, device)))
                    .collect(),
                saved_arguments: Mutex::default(),
                program,
                context: context.clone(),
            }
        };
        // SAFETY: `raw` is null or a live kernel, and with `Adopt` it has a reference to give up.
        let handle = unsafe { context.wrap(raw, ownership, parent, state) }?;
        Ok(Self { handle, not_sync: PhantomData })
    }

    /// The context that the kernel belongs to.
    pub fn context(&self) -> Result<Context> {
        self.handle.context.if_retained()
    }

    /// The program that the kernel comes from.
    pub fn program(&self) -> Result<Program> {
        self.handle.program.clone()
    }

    /// Sets an argument to a memory object, shared memory, a sampler, a device-side queue, a [`Plain`](crate::Plain)
    /// value or [`Local`](crate::typed::Local) memory. `None` is a null buffer. A [typed kernel](crate::typed) checks all this.
    ///
    /// # Errors
    ///
    /// The driver refuses the index, or the size of the value.
    ///
    /// # Safety
    ///
    /// - The argument is of the kind that the kernel declares: a driver follows a number that stands
    ///   where it expects an object. An object belongs to the kernel's platform.
    /// - No other thread uses a clone of the kernel meanwhile.
    #[inline(always)]
    pub unsafe fn set_arg(&self, index: u32, argument: &impl AsKernelArg) -> Result<()> {
        // SAFETY: the value borrows from the argument, which is of the declared kind, and only this thread uses the kernel.
        Ok(unsafe { self.set_value(self.handle.lock(), index, argument.value()) }?)
    }

    /// # Safety
    ///
    /// The value is of the kind that the kernel declares, and no other thread uses the kernel. `lock` is its own.
    #[inline(always)]
    pub(crate) unsafe fn set_value(
        &self,
        lock: Lock,
        index: u32,
        value: ArgumentValue<'_>,
    ) -> Result<(), CallError> {
        let (size, start) = match value {
            ArgumentValue::Bytes(bytes) => (bytes.len(), bytes.as_ptr()),
            ArgumentValue::Object(raw) => (size_of::<RawHandle>(), ptr::from_ref(raw).cast()),
            ArgumentValue::Local(size) => (size, ptr::null()),
            ArgumentValue::Shared(allocation) => {
                // SAFETY: the kernel declares a pointer, and only this thread uses it.
                return unsafe { self.set_pointer(index, allocation) };
            }
        };
        if lock.is_needed() {
            // SAFETY: `start` is null or has `size` bytes, of the declared kind.
            return unsafe { self.set_and_save(index, size, start) };
        }
        // SAFETY: `start` is null or has `size` bytes, of the declared kind, and only this thread uses the kernel.
        unsafe { call!(Lock::NONE; clSetKernelArg(self.as_ptr(), index, size, start.cast())) }
    }

    /// # Safety
    ///
    /// `start` is null or has `size` initialised bytes, of the kind that the kernel declares.
    #[cold]
    unsafe fn set_and_save(
        &self,
        index: u32,
        size: usize,
        start: *const u8,
    ) -> Result<(), CallError> {
        // SAFETY: the value has this size and the declared kind, and the lock keeps other threads away.
        unsafe {
            call!(self.handle.lock(); clSetKernelArg(self.as_ptr(), index, size, start.cast()))
        }?;
        if self.handle.context.quirks().reads_arguments_late {
            // SAFETY: a pointer that is not null has `size` initialised bytes.
            let bytes = (!start.is_null())
                .then(|| unsafe { std::slice::from_raw_parts(start, size) }.to_vec());
            lock(&self.handle.saved_arguments).insert(index, (size, bytes));
        }
        Ok(())
    }

    /// # Safety
    ///
    /// The kernel declares a global pointer, and no other thread uses it.
    unsafe fn set_pointer(&self, index: u32, allocation: &Allocation) -> Result<(), CallError> {
        let lock = self.handle.lock();
        #[cfg(feature = "extensions")]
        if let Some(usm) = allocation.usm() {
            // SAFETY: the address is live USM, and the kernel declares a pointer.
            return unsafe {
                call!(lock; usm.clSetKernelArgMemPointerINTEL(self.as_ptr(), index, allocation.at(0)))
            };
        }
        // SAFETY: the address is live SVM, and the kernel declares a pointer.
        unsafe {
            call!(lock; Supported::BY_THE_OBJECT => clSetKernelArgSVMPointer(self.as_ptr(), index, allocation.at(0)))
        }
    }

    /// A new kernel with the saved arguments, which later calls of `set_arg` leave alone. `None` if other code has
    /// set some of them.
    ///
    /// # Safety
    ///
    /// The objects among the arguments are still alive.
    pub(crate) unsafe fn frozen_copy(&self) -> Result<Option<Self>> {
        let saved = lock(&self.handle.saved_arguments).clone();
        if saved.len() != self.num_args()? as usize {
            return Ok(None);
        }
        let copy = require(&self.handle.program)?.kernel(&self.handle.name)?;
        for (index, (size, bytes)) in saved {
            // SAFETY: the same function has taken this value, whose object is alive, and no other thread has the copy.
            unsafe {
                copy.set_value(
                    copy.handle.lock(),
                    index,
                    bytes.as_deref().map_or(ArgumentValue::Local(size), ArgumentValue::Bytes),
                )
            }?;
        }
        Ok(Some(copy))
    }

    /// Names the shared memory that the kernel reaches through pointers in memory, and not as an argument.
    /// Each call replaces the list of SVM buffers, or that of USM. System SVM needs no list.
    ///
    /// # Errors
    ///
    /// The memory belongs to another context, or the platform is older than OpenCL 2.0.
    ///
    /// # Safety
    ///
    /// The memory outlives the launches. No other thread uses a clone of the kernel meanwhile.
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
        let list = |is_listed: fn(&Allocation) -> bool| -> Vec<usize> {
            let listed = allocations.clone().filter(|allocation| is_listed(allocation));
            listed.map(|allocation| allocation.at(0).expose_provenance()).collect()
        };
        let svm = list(Allocation::is_svm_buffer);
        let usm = list(Allocation::is_usm);
        // SAFETY: each key takes such a value, the memory outlives the launches, and only this thread uses the kernel.
        unsafe {
            if !svm.is_empty() {
                self.set_exec_info(KernelExecInfo::SvmPtrs, &svm)?;
            }
            if !usm.is_empty() {
                self.set_exec_info(KernelExecInfo::UsmPtrsIntel, &usm)?;
                INDIRECT_USM.into_iter().try_for_each(|key| self.set_exec_info(key, &[CL_TRUE]))?;
            }
        }
        Ok(())
    }

    /// Calls `clSetKernelExecInfo`, which needs OpenCL 2.0. A `cl_bool` is `&[1_u32]`.
    ///
    /// # Safety
    ///
    /// The value is valid for the key. No other thread uses a clone of the kernel meanwhile.
    pub unsafe fn set_exec_info<T>(&self, key: KernelExecInfo, value: &[T]) -> Result<()> {
        let supported = self.handle.context.supports(Function::clSetKernelExecInfo)?;
        // SAFETY: the value has this size, and the caller vouches for its meaning.
        Ok(unsafe {
            call!(self.handle.lock(); supported => clSetKernelExecInfo(self.as_ptr(), key.raw(), size_of_val(value), value.as_ptr().cast()))
        }?)
    }

    /// A separate kernel that starts with this one's arguments. This needs OpenCL 2.1.
    ///
    /// # Safety
    ///
    /// The objects among the arguments are still alive, and on PoCL none is a null buffer. No other thread
    /// uses a clone of the kernel meanwhile.
    pub unsafe fn duplicate(&self) -> Result<Self> {
        let supported = self.handle.context.supports(Function::clCloneKernel)?;
        let program = require(&self.handle.program)?;
        // SAFETY: the arguments' objects are alive, only this thread uses the kernel, and a new object comes with one reference.
        unsafe {
            Self::created(
                program,
                create!(self.handle.lock(); supported => clCloneKernel(self.as_ptr()))?,
            )
        }
    }

    #[cold]
    pub(crate) fn error(&self, argument: Option<u32>, status: Status, reason: String) -> Error {
        Error::Kernel { kernel: self.handle.name.clone(), argument, status, reason }
    }
}
