//! The ICD loader, which stands between a program and the drivers.

use std::ffi::c_void;

use cl_query::{Call, IcdlInfo, InfoSource, cl_int};

use super::platform::platforms;
use crate::error::kinds::Result;
use crate::ffi::call::raw_call;
use crate::ffi::lock::Lock;

type GetInfo = unsafe extern "system" fn(u32, usize, *mut c_void, *mut usize) -> cl_int;

/// The ICD loader.
///
/// It has the accessors of [`IcdlQueries`](crate::IcdlQueries).
#[derive(Clone, Copy, Debug)]
pub struct Loader(GetInfo);

impl Loader {
    /// Returns the loader, or `None` if the OpenCL library is not a loader, or lacks
    /// [`cl_loader_info`](https://github.com/KhronosGroup/OpenCL-Docs/blob/main/extensions/cl_loader_info.asciidoc).
    ///
    /// # Errors
    ///
    /// It fails with [`Error::NoLibrary`](crate::Error::NoLibrary) if OpenCL is not installed.
    #[doc(alias = "clGetICDLoaderInfoOCLICD")]
    pub fn get() -> Result<Option<Self>> {
        // Some loaders answer only once they have started up.
        platforms()?;
        // SAFETY: the name is a C string, the extension specifies this signature, and null is `None`.
        let function = unsafe {
            let address = raw_call!(Lock::NONE; clGetExtensionFunctionAddress(c"clGetICDLoaderInfoOCLICD".as_ptr()));
            std::mem::transmute::<*mut c_void, Option<GetInfo>>(address)
        };
        Ok(function.map(Self))
    }
}

// SAFETY: the call goes to `clGetICDLoaderInfoOCLICD`.
unsafe impl InfoSource<IcdlInfo> for Loader {
    fn get_info(&self, call: &mut Call<'_>) -> cl_int {
        // SAFETY: the library is never unloaded, and a `Call` has a buffer of the size that it states.
        unsafe { self.0(call.key(), call.size(), call.value(), call.size_ret()) }
    }
}
