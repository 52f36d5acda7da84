//! Kernels, their arguments, and their limits on a device.

use std::cell::Cell;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr;

use cl_api::Function;

use crate::call::{Supported, c_string};
use crate::handle::{Handle, known};
use crate::reference::Reference;
use crate::{
    Buffer, Call, Device, Error, Image, InfoSource, KernelQueries, KernelSubGroupInfo, Mem, Pipe,
    Plain, Program, ProgramQueries, Result, Sampler, Status, cl_int, cl_kernel,
};

/// One function of a built program. It has the accessors of [`KernelQueries`].
///
/// OpenCL lets only one thread at a time set a kernel's arguments, so it is `Send` but not `Sync`. A
/// clone is the same kernel, with the same arguments; [`Program::kernel`] gives a separate one.
///
/// ```compile_fail,E0277
/// fn share(_: impl Sync) {}
/// fn misuse(kernel: cl_runtime::Kernel) { share(kernel) }
/// ```
#[derive(Clone)]
pub struct Kernel {
    handle: Handle<Facts>,
    not_sync: PhantomData<Cell<()>>,
}

struct Facts {
    program: Result<Program>,
}

impl Facts {
    /// # Safety
    ///
    /// The kernel's program is live.
    #[inline]
    unsafe fn read(kernel: &Reference<Self>) -> Self {
        // SAFETY: the contract is the caller's, and OpenCL refuses to build a program that has kernels.
        Self { program: unsafe { parent!(Program, kernel.program()) } }
    }
}

counted!(Facts, cl_kernel, [clRetainKernel, clReleaseKernel]);
adoptable!(Kernel, cl_kernel, Facts, |raw| Self {
    handle: Handle::adopt(raw, Facts::read)?,
    not_sync: PhantomData
});
answers!(KernelInfo for Reference<Facts>, clGetKernelInfo, |kernel| kernel.raw());
answers!(KernelInfo for Kernel, clGetKernelInfo, |kernel| kernel.as_ptr());
in_context!(Kernel, |kernel| known(&kernel.handle.facts().program)?.held_context());

impl Program {
    /// The kernel of this name.
    #[inline]
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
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
    #[inline]
    pub fn kernels(&self) -> Result<Vec<Kernel>> {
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
        let handle = unsafe { Handle::new(raw, Facts { program: Ok(program.share()) }) }?;
        Ok(Self { handle, not_sync: PhantomData })
    }

    /// The program that the kernel comes from.
    #[inline]
    pub fn program(&self) -> Result<Program> {
        self.handle.facts().program.clone()
    }

    /// Sets an argument to a memory object, a sampler, a number, a vector or [`LocalMemory`].
    ///
    /// # Safety
    ///
    /// - The argument is of the kind that the kernel declares: a driver follows a number that stands
    ///   where it expects an object. An object belongs to the kernel's platform.
    /// - No other thread uses a clone of the kernel meanwhile.
    #[inline]
    pub unsafe fn set_arg(&self, index: u32, argument: &impl AsKernelArg) -> Result<()> {
        let mut handle = ptr::null_mut();
        let (size, value) = argument.size_and_value(&mut handle);
        // SAFETY: `value` points to `size` bytes or is null, and the caller vouches for their meaning.
        unsafe { call!(clSetKernelArg(self.as_ptr(), index, size, value)) }
    }

    /// One argument, to ask about. This needs OpenCL 1.2, and most drivers need the build option
    /// `-cl-kernel-arg-info`.
    #[inline]
    pub fn arg(&self, index: u32) -> Result<KernelArg<'_>> {
        self.held_context()?.supports(Function::clGetKernelArgInfo)?;
        Ok(KernelArg { kernel: self, index })
    }

    /// The kernel's work-groups on one device, to ask about.
    #[inline]
    pub fn work_group<'a>(&'a self, device: &'a Device) -> Result<KernelWorkGroup<'a>> {
        device.check_platform(self.held_context()?.platform()?)?;
        Ok(KernelWorkGroup { kernel: self, device })
    }

    /// The kernel's sub-groups on one device, to ask about. This needs OpenCL 2.1.
    #[inline]
    pub fn sub_group<'a>(&'a self, device: &'a Device) -> Result<KernelSubGroup<'a>> {
        let context = self.held_context()?;
        device.check_platform(context.platform()?)?;
        context.supports(Function::clGetKernelSubGroupInfo)?;
        Ok(KernelSubGroup { kernel: self, device })
    }
}

/// One argument of a kernel. It has the accessors of [`KernelArgQueries`](crate::KernelArgQueries).
#[derive(Clone, Copy, Debug)]
pub struct KernelArg<'a> {
    kernel: &'a Kernel,
    index: u32,
}

answers!(KernelArgInfo for KernelArg<'_>, clGetKernelArgInfo if Supported::BY_THE_OBJECT, |arg| arg.kernel.as_ptr(), arg.index);

/// A kernel on one device. It has the accessors of [`KernelWorkGroupQueries`](crate::KernelWorkGroupQueries).
#[derive(Clone, Copy, Debug)]
pub struct KernelWorkGroup<'a> {
    kernel: &'a Kernel,
    device: &'a Device,
}

answers!(KernelWorkGroupInfo for KernelWorkGroup<'_>, clGetKernelWorkGroupInfo, |on| on.kernel.as_ptr(), on.device.as_ptr());

/// A kernel on one device. It has the accessors of [`KernelSubGroupQueries`](crate::KernelSubGroupQueries).
#[derive(Clone, Copy, Debug)]
pub struct KernelSubGroup<'a> {
    kernel: &'a Kernel,
    device: &'a Device,
}

// SAFETY: the call goes to `clGetKernelSubGroupInfo`.
unsafe impl InfoSource<KernelSubGroupInfo> for KernelSubGroup<'_> {
    #[inline]
    fn get_info(&self, call: &mut Call<'_>) -> cl_int {
        let (kernel, device) = (self.kernel.as_ptr(), self.device.as_ptr());
        // SAFETY: both objects are live and of one platform, which has the function, and a `Call` is valid.
        unsafe {
            cl_api::clGetKernelSubGroupInfo(
                kernel,
                device,
                call.key(),
                call.input_size(),
                call.input(),
                call.size(),
                call.value(),
                call.size_ret(),
            )
        }
    }
}

/// As a kernel's argument: this many bytes of `__local` memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LocalMemory(pub usize);

/// What [`Kernel::set_arg`] takes. For a struct of your own, implement [`Plain`].
pub trait AsKernelArg: sealed::Argument {}

impl<T: sealed::Argument> AsKernelArg for T {}

mod sealed {
    use std::ffi::c_void;

    pub trait Argument {
        /// An object is passed as a pointer to its handle, which is stored in `handle`.
        fn size_and_value(&self, handle: &mut *mut c_void) -> (usize, *const c_void);
    }
}

impl<T: Plain> sealed::Argument for T {
    fn size_and_value(&self, _: &mut *mut c_void) -> (usize, *const c_void) {
        (size_of::<T>(), ptr::from_ref(self).cast())
    }
}

impl sealed::Argument for LocalMemory {
    #[inline]
    fn size_and_value(&self, _: &mut *mut c_void) -> (usize, *const c_void) {
        (self.0, ptr::null())
    }
}

macro_rules! passed_by_handle {
    ($($name:ident $(<$element:ident>)?),*) => {$(
        impl$(<$element>)? sealed::Argument for $name$(<$element>)? {
            #[inline]
            fn size_and_value(&self, handle: &mut *mut c_void) -> (usize, *const c_void) {
                *handle = self.as_ptr();
                (size_of_val(handle), ptr::from_mut(handle).cast())
            }
        }
    )*};
}

passed_by_handle!(Buffer<T>, Image, Mem, Pipe, Sampler);
