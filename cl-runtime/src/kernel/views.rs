//! A kernel's arguments and its limits on a device, to query.

use cl_api::Function;

use crate::call::Supported;
use crate::{Call, Device, InfoSource, Kernel, KernelSubGroupInfo, Result, cl_int};

impl Kernel {
    /// One argument, for its queries. This needs OpenCL 1.2, and a program with
    /// [argument info](crate::ProgramBuilder::argument_info).
    ///
    /// # Errors
    ///
    /// [`Error::TooOld`](crate::Error::TooOld) before OpenCL 1.2. A wrong index shows only in the queries.
    #[inline]
    pub fn arg(&self, index: u32) -> Result<KernelArg<'_>> {
        self.held_context()?.supports(Function::clGetKernelArgInfo)?;
        Ok(KernelArg { kernel: self, index })
    }

    /// The kernel's work-groups on one device, for its queries.
    ///
    /// # Errors
    ///
    /// The device belongs to another platform.
    #[inline]
    pub fn work_group<'a>(&'a self, device: &'a Device) -> Result<KernelWorkGroup<'a>> {
        device.check_platform(self.held_context()?.platform()?)?;
        Ok(KernelWorkGroup { kernel: self, device })
    }

    /// The kernel's sub-groups on one device, for its queries. This needs OpenCL 2.1, or the feature
    /// `extensions` and `cl_khr_subgroups`.
    ///
    /// # Errors
    ///
    /// The platform has neither, or the device belongs to another platform.
    #[inline]
    pub fn sub_group<'a>(&'a self, device: &'a Device) -> Result<KernelSubGroup<'a>> {
        let context = self.held_context()?;
        device.check_platform(context.platform()?)?;
        let get_info = match context.supports(Function::clGetKernelSubGroupInfo) {
            Ok(_) => None,
            #[cfg(feature = "extensions")]
            Err(error) => Some(
                context
                    .subgroups_khr()
                    .ok()
                    .and_then(|table| table.clGetKernelSubGroupInfoKHR)
                    .ok_or(error)?,
            ),
            #[cfg(not(feature = "extensions"))]
            Err(error) => return Err(error),
        };
        Ok(KernelSubGroup { kernel: self, device, get_info })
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
    /// The extension's function, where the platform lacks the core one.
    get_info: cl_api::clGetKernelSubGroupInfo_fn,
}

// SAFETY: the call goes to `clGetKernelSubGroupInfo`, or to the same function of the extension.
unsafe impl InfoSource<KernelSubGroupInfo> for KernelSubGroup<'_> {
    #[inline]
    fn get_info(&self, call: &mut Call<'_>) -> cl_int {
        let (kernel, device) = (self.kernel.as_ptr(), self.device.as_ptr());
        let (key, input_size, input) = (call.key(), call.input_size(), call.input());
        let (size, value, size_ret) = (call.size(), call.value(), call.size_ret());
        // SAFETY: both objects are live and of one platform, which has the function, and a `Call` is valid.
        unsafe {
            match self.get_info {
                Some(get_info) => {
                    get_info(kernel, device, key, input_size, input, size, value, size_ret)
                }
                None => cl_api::clGetKernelSubGroupInfo(
                    kernel, device, key, input_size, input, size, value, size_ret,
                ),
            }
        }
    }
}
