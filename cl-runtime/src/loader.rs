//! The ICD loader, which stands between a program and the drivers.

use std::ffi::c_void;

use crate::{Call, IcdlInfo, InfoSource, Result, cl_int};

type GetInfo = unsafe extern "system" fn(u32, usize, *mut c_void, *mut usize) -> cl_int;

/// The ICD loader. It has the accessors of [`IcdlQueries`](crate::IcdlQueries).
#[derive(Clone, Copy, Debug)]
pub struct Loader(GetInfo);

impl Loader {
    /// `None` if the library is no loader, or one without `cl_loader_info`.
    ///
    /// # Errors
    ///
    /// OpenCL cannot be loaded.
    #[inline]
    pub fn get() -> Result<Option<Self>> {
        // Some loaders answer only once they have started up.
        crate::platforms()?;
        // SAFETY: the name is a C string, the extension specifies this signature, and null is `None`.
        let function = unsafe {
            let address =
                raw_call!(clGetExtensionFunctionAddress(c"clGetICDLoaderInfoOCLICD".as_ptr()));
            std::mem::transmute::<*mut c_void, Option<GetInfo>>(address)
        };
        Ok(function.map(Self))
    }
}

// SAFETY: the call goes to `clGetICDLoaderInfoOCLICD`.
unsafe impl InfoSource<IcdlInfo> for Loader {
    #[inline]
    fn get_info(&self, call: &mut Call<'_>) -> cl_int {
        // SAFETY: the library is never unloaded, and a `Call` is valid.
        unsafe { self.0(call.key(), call.size(), call.value(), call.size_ret()) }
    }
}
