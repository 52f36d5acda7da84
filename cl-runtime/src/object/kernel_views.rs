//! A kernel's arguments and its limits on a device, to query.

use cl_api::Function;
use cl_query::{Call, InfoSource, KernelSubGroupInfo, cl_int};

use super::driver::answers;
use super::kernel::Kernel;
use crate::error::kinds::Result;
use crate::ffi::call::{Supported, raw_call};
use crate::ffi::choice::{Chosen, sub_group_query};
use crate::ffi::device::Device;

impl Kernel {
    /// Returns a view of one argument, which answers queries about it. The program must have
    /// [argument info](crate::ProgramBuilder::argument_info).
    ///
    #[doc = spec!(clGetKernelArgInfo)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::TooOld`](crate::Error::TooOld) before OpenCL 1.2. A wrong index is reported only by the
    /// view's queries.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!(program)]
    /// let kernel = program.kernel("add")?;
    /// assert_eq!(kernel.arg(1)?.name()?, "n");
    /// assert_eq!(kernel.arg(0)?.address_qualifier()?, KernelArgAddressQualifier::Global);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clGetKernelArgInfo")]
    pub fn arg(&self, index: u32) -> Result<KernelArg<'_>> {
        self.handle.context.supports(Function::clGetKernelArgInfo)?;
        Ok(KernelArg { kernel: self, index })
    }

    /// Returns a view that answers queries about the kernel's work-groups on one device.
    ///
    #[doc = spec!(clGetKernelWorkGroupInfo)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::ForeignObject`](crate::Error::ForeignObject) if the device belongs to another platform.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!(program)]
    /// let kernel = program.kernel("add")?;
    /// let largest = kernel.work_group(&device)?.work_group_size()?;
    /// assert!(largest >= 1);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clGetKernelWorkGroupInfo")]
    pub fn work_group<'a>(&'a self, device: &'a Device) -> Result<KernelWorkGroup<'a>> {
        device.check_platform(self.handle.context.platform()?)?;
        Ok(KernelWorkGroup { kernel: self, device })
    }

    /// Returns a view that answers queries about the kernel's sub-groups on one device.
    ///
    /// This needs OpenCL 2.1, or the feature `extensions` and `cl_khr_subgroups` or `cl_intel_subgroups`.
    ///
    #[doc = spec!(clGetKernelSubGroupInfo, clGetKernelSubGroupInfoKHR)]
    ///
    /// # Errors
    ///
    /// It fails if the platform has none of these, or with [`Error::ForeignObject`](crate::Error::ForeignObject) if the
    /// device belongs to another platform.
    ///
    /// # Examples
    ///
    /// ```no_run
    #[doc = setup!(program)]
    /// let kernel = program.kernel("add")?;
    /// assert!(kernel.sub_group(&device)?.max_num_sub_groups()? >= 1);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clGetKernelSubGroupInfo", alias = "clGetKernelSubGroupInfoKHR")]
    pub fn sub_group<'a>(&'a self, device: &'a Device) -> Result<KernelSubGroup<'a>> {
        let context = &self.handle.context;
        device.check_platform(context.platform()?)?;
        let get_info =
            sub_group_query(context.driver().tables()?, |function| context.supports(function))?;
        Ok(KernelSubGroup { kernel: self, device, get_info })
    }
}

/// One argument of a kernel.
///
/// It has the accessors of [`KernelArgQueries`](crate::KernelArgQueries).
#[derive(Clone, Copy, Debug)]
pub struct KernelArg<'a> {
    kernel: &'a Kernel,
    index: u32,
}

answers!(KernelArgInfo for KernelArg<'_>, clGetKernelArgInfo if Supported::BY_THE_OBJECT, |arg| arg.kernel.handle.lock(); arg.kernel.as_ptr(), arg.index);

/// A kernel's work-groups on one device.
///
/// It has the accessors of [`KernelWorkGroupQueries`](crate::KernelWorkGroupQueries).
#[derive(Clone, Copy, Debug)]
pub struct KernelWorkGroup<'a> {
    kernel: &'a Kernel,
    device: &'a Device,
}

answers!(KernelWorkGroupInfo for KernelWorkGroup<'_>, clGetKernelWorkGroupInfo, |on| on.kernel.handle.lock(); on.kernel.as_ptr(), on.device.as_ptr());

/// A kernel's sub-groups on one device.
///
/// It has the accessors of [`KernelSubGroupQueries`](crate::KernelSubGroupQueries).
#[derive(Clone, Copy, Debug)]
pub struct KernelSubGroup<'a> {
    kernel: &'a Kernel,
    device: &'a Device,
    get_info: Chosen<cl_api::clGetKernelSubGroupInfo_t>,
}

// SAFETY: the call goes to `clGetKernelSubGroupInfo`, or to the same function of the extension.
unsafe impl InfoSource<KernelSubGroupInfo> for KernelSubGroup<'_> {
    fn get_info(&self, call: &mut Call<'_>) -> cl_int {
        let get_info = self.get_info;
        // SAFETY: both objects are live and of one platform, which has the function, and a `Call` has buffers of the
        // sizes that it states.
        unsafe {
            raw_call!(self.kernel.handle.lock(); (get_info)(
                self.kernel.as_ptr(), self.device.as_ptr(), call.key(), call.input_size(), call.input(),
                call.size(), call.value(), call.size_ret()
            ))
        }
    }
}
