//! Chooses between a core function and its KHR form, which has the same signature.

use std::ffi::c_void;

use cl_api::Function;

use super::call::{CallError, Supported};
use super::tables::Tables;

/// A function that the platform has.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Chosen<F> {
    pub name: &'static str,
    pub function: F,
}

macro_rules! choices {
    ($($name:ident: $core:ident as $type:ident, $table:ident.$khr:ident;)*) => {$(
        /// `supports` checks a core function. Its error is the one returned if the platform has neither form.
        #[cfg_attr(not(feature = "extensions"), allow(unused_variables))]
        pub(crate) fn $name<E: From<CallError>>(
            tables: &Tables,
            supports: impl FnOnce(Function) -> Result<Supported, E>,
        ) -> Result<Chosen<cl_api::$type>, E> {
            let core = supports(Function::$core);
            #[cfg(feature = "extensions")]
            if core.is_err() && let Some(function) = tables.$table().ok().and_then(|table| table.$khr) {
                return Ok(Chosen { name: stringify!($khr), function });
            }
            core?;
            let address = Function::$core.address().map_or(std::ptr::null_mut(), |address| address.as_ptr());
            // SAFETY: the library's function of this name has the headers' prototype, and null is `None`.
            let function = unsafe { std::mem::transmute::<*mut c_void, Option<cl_api::$type>>(address) };
            let name = stringify!($core);
            Ok(Chosen { name, function: function.ok_or(CallError::MissingExtensionFunction(name))? })
        }
    )*};
}

choices! {
    queue_creation: clCreateCommandQueueWithProperties as clCreateCommandQueueWithProperties_t,
        create_command_queue_khr.clCreateCommandQueueWithPropertiesKHR;
    il_program_creation: clCreateProgramWithIL as clCreateProgramWithIL_t,
        il_program_khr.clCreateProgramWithILKHR;
    sub_group_query: clGetKernelSubGroupInfo as clGetKernelSubGroupInfo_t,
        subgroups_khr.clGetKernelSubGroupInfoKHR;
    local_size_suggestion: clGetKernelSuggestedLocalWorkSize as clGetKernelSuggestedLocalWorkSize_t,
        suggested_local_work_size_khr.clGetKernelSuggestedLocalWorkSizeKHR;
}
