//! Kernels.

mod arguments;
mod views;
mod work_size;

use std::cell::Cell;
use std::marker::PhantomData;
use std::ptr;

use cl_api::Function;

pub use self::arguments::{AsKernelArg, LocalMemory};
pub use self::views::{KernelArg, KernelSubGroup, KernelWorkGroup};
use self::work_size::KernelLimits;
use crate::call::c_string;
use crate::command::WorkSize;
use crate::handle::{Handle, known};
use crate::reference::{RawHandle, Reference};
use crate::shared::{Allocation, AsShared};
use crate::{
    CL_TRUE, Error, KernelExecInfo, KernelQueries, Program, ProgramQueries, Queue, Result, Status,
    cl_kernel, workarounds,
};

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
    handle: Handle<Facts>,
    /// A copy of the fact, which each launch checks.
    pub(crate) raw_context: RawHandle,
    not_sync: PhantomData<Cell<()>>,
}

pub(crate) struct Facts {
    program: Result<Program>,
    raw_context: RawHandle,
    name: String,
    /// For each device of the context.
    limits: Vec<KernelLimits>,
}

impl Facts {
    #[inline]
    fn of(kernel: &Reference<Self>, program: Result<Program>) -> Self {
        let context = program.as_ref().ok().and_then(|program| program.held_context().ok());
        let devices = context
            .and_then(|context| context.facts().ok())
            .map_or(&[][..], |facts| &facts.devices);
        Self {
            raw_context: RawHandle(
                context
                    .map_or_else(|| kernel.context().unwrap_or_default(), crate::Context::as_ptr),
            ),
            name: kernel.function_name().unwrap_or_default(),
            limits: devices.iter().map(|device| KernelLimits::of(kernel, device)).collect(),
            program,
        }
    }

    /// # Safety
    ///
    /// The kernel's program is live.
    #[inline]
    unsafe fn read(kernel: &Reference<Self>) -> Self {
        // SAFETY: the contract is the caller's, and OpenCL refuses to build a program that has kernels.
        Self::of(kernel, unsafe { parent!(Program, kernel.program()) })
    }
}

counted!(Facts, cl_kernel, [clRetainKernel, clReleaseKernel]);
adoptable!(Kernel, cl_kernel, Facts, |raw| Self::holding(Handle::adopt(raw, |kernel| {
    Facts::read(kernel)
})?));
answers!(KernelInfo for Reference<Facts>, clGetKernelInfo, |kernel| kernel.raw());
answers!(KernelInfo for Kernel, clGetKernelInfo, |kernel| kernel.as_ptr());
in_context!(Kernel, |kernel| known(&kernel.handle.facts().program)?.held_context());

impl Program {
    /// The kernel of this name.
    ///
    /// # Errors
    ///
    /// [`Error::NoKernel`], which lists the kernels that there are. Or the program is not a built executable.
    #[inline]
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        self.check_executable()?;
        let c_name = c_string(name, "a kernel's name")?;
        // SAFETY: the program is live, and the name is a C string.
        let created = unsafe { create!(clCreateKernel(self.as_ptr(), c_name.as_ptr())) };
        match created {
            Err(Error::Call { status: Status::InvalidKernelName, .. }) => Err(Error::NoKernel {
                name: name.to_owned(),
                available: self.kernel_names().unwrap_or_default(),
            }),
            // SAFETY: a new object comes with one reference.
            created => unsafe { Kernel::of(self, created?) },
        }
    }

    /// All of the program's kernels, in the driver's order.
    ///
    /// # Errors
    ///
    /// The program is not a built executable.
    #[inline]
    pub fn kernels(&self) -> Result<Vec<Kernel>> {
        self.check_executable()?;
        // SAFETY: the program is live, and `list!` passes a list of the stated capacity.
        let created = unsafe { list!(clCreateKernelsInProgram(self.as_ptr()), ptr::null_mut()) }?;
        // SAFETY: each new object comes with one reference.
        created.into_iter().map(|raw| unsafe { Kernel::of(self, raw) }).collect()
    }
}

impl Kernel {
    /// # Safety
    ///
    /// `raw` is null, or a kernel of this program whose reference the caller gives up.
    #[inline]
    unsafe fn of(program: &Program, raw: cl_kernel) -> Result<Self> {
        // SAFETY: the contract is the caller's.
        let handle =
            unsafe { Handle::adopt(raw, |kernel| Facts::of(kernel, Ok(program.share()))) }?;
        Ok(Self::holding(handle))
    }

    #[inline]
    fn holding(handle: Handle<Facts>) -> Self {
        Self { raw_context: handle.facts().raw_context, handle, not_sync: PhantomData }
    }

    /// The program that the kernel comes from.
    #[inline]
    pub fn program(&self) -> Result<Program> {
        self.handle.facts().program.clone()
    }

    /// Sets an argument to a memory object, shared memory, a sampler, a device-side queue, a [`Plain`](crate::Plain)
    /// value or [`LocalMemory`]. `None` is a null buffer. A [typed kernel](crate::typed) checks all this.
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
    #[inline]
    pub unsafe fn set_arg(&self, index: u32, argument: &impl AsKernelArg) -> Result<()> {
        // SAFETY: the contract is the caller's.
        unsafe { argument.pass(self, index) }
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
    #[inline]
    pub unsafe fn set_indirect(&self, shared: &[&dyn AsShared]) -> Result<()> {
        let allocations = shared.iter().map(|shared| shared.allocation());
        if allocations.clone().any(|allocation| allocation.raw_context() != self.raw_context) {
            return Err(Error::invalid(
                "the shared memory belongs to another context than the kernel",
            ));
        }
        let list = |is_listed: fn(&Allocation) -> bool| -> Vec<usize> {
            let listed = allocations.clone().filter(|allocation| is_listed(allocation));
            listed.map(|allocation| allocation.at(0).expose_provenance()).collect()
        };
        let (svm, usm) = (list(Allocation::is_svm_buffer), list(Allocation::is_usm));
        // SAFETY: each key takes such a value, and the rest is the caller's contract.
        unsafe {
            if !svm.is_empty() {
                self.set_exec_info(KernelExecInfo::SvmPtrs, &svm)?;
            }
            if !usm.is_empty() {
                self.set_exec_info(KernelExecInfo::UsmPtrsIntel, &usm)?;
                workarounds::INDIRECT_USM
                    .into_iter()
                    .try_for_each(|key| self.set_exec_info(key, &[CL_TRUE]))?;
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
        let supported = self.held_context()?.supports(Function::clSetKernelExecInfo)?;
        // SAFETY: the value has this size, and the caller vouches for its meaning.
        unsafe {
            call!(supported => clSetKernelExecInfo(self.as_ptr(), key.raw(), size_of_val(value), value.as_ptr().cast()))
        }
    }

    /// A separate kernel that starts with this one's arguments. This needs OpenCL 2.1.
    ///
    /// # Safety
    ///
    /// The objects among the arguments are still alive, and on PoCL none is a null buffer. No other thread
    /// uses a clone of the kernel meanwhile.
    #[inline]
    pub unsafe fn duplicate(&self) -> Result<Self> {
        let supported = self.held_context()?.supports(Function::clCloneKernel)?;
        let program = known(&self.facts().program)?;
        // SAFETY: the contract is the caller's, and a new object comes with one reference.
        unsafe { Self::of(program, create!(supported => clCloneKernel(self.as_ptr()))?) }
    }

    /// The work-group size that the driver would choose for this size, with the arguments that are set.
    /// This needs OpenCL 3.1, or the feature `extensions` and `cl_khr_suggested_local_work_size`.
    ///
    /// # Errors
    ///
    /// The platform has neither, or the size breaks a limit as it would in a launch.
    pub fn suggested_local_size<const N: usize>(
        &self,
        queue: &Queue,
        size: impl Into<WorkSize<N>>,
    ) -> Result<[usize; N]> {
        let (size, context, mut local) = (size.into(), self.held_context()?, [0; N]);
        self.check_launch(queue, WorkSize { local: None, ..size }, 0)?;
        let offset = size.offset.unwrap_or([0; N]);
        let (offset, global, queue, kernel) =
            (offset.as_ptr(), size.global.as_ptr(), queue.as_ptr(), self.as_ptr());
        match context.supports(Function::clGetKernelSuggestedLocalWorkSize) {
            // SAFETY: the objects are live and of one context, and the lists have `N` entries.
            Ok(supported) => unsafe {
                call!(supported => clGetKernelSuggestedLocalWorkSize(queue, kernel, N as u32, offset, global, local.as_mut_ptr()))
            },
            #[cfg(feature = "extensions")]
            // SAFETY: as for the core function.
            Err(_) => context.suggested_local_work_size_khr().and_then(|table| unsafe {
                call!(table.clGetKernelSuggestedLocalWorkSizeKHR(
                    queue,
                    kernel,
                    N as u32,
                    offset,
                    global,
                    local.as_mut_ptr()
                ))
            }),
            #[cfg(not(feature = "extensions"))]
            Err(error) => Err(error),
        }?;
        Ok(local)
    }

    #[inline]
    pub(crate) fn facts(&self) -> &Facts {
        self.handle.facts()
    }

    /// Keeps the kernel alive.
    #[cfg(all(feature = "extensions", feature = "beta"))]
    #[inline]
    pub(crate) fn held(&self) -> Box<dyn Send + Sync> {
        Box::new(self.handle.share())
    }

    #[cold]
    #[inline]
    pub(crate) fn error(&self, argument: Option<u32>, status: Status, reason: String) -> Error {
        Error::Kernel { kernel: self.facts().name.clone(), argument, status, reason }
    }
}
