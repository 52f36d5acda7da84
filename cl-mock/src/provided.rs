//! Extension functions that a test supplies.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char, c_void};
use std::sync::Mutex;

use crate::error::Error;
use crate::outcome::lock;

/// How a test's copy of this crate reaches the copy that was loaded as the driver.
const REGISTRAR: &CStr = c"clProvideFunctionMOCK";
type Registrar = unsafe extern "system" fn(*const c_char, *mut c_void);

static FUNCTIONS: Mutex<BTreeMap<CString, usize>> = Mutex::new(BTreeMap::new());

/// Makes the mock return `function` as the address of the extension function `name`. Call it in a scenario.
///
/// ```
/// extern "system" fn spin_fans(_device: cl_api::cl_device_id) -> cl_api::cl_int {
///     cl_api::CL_SUCCESS
/// }
///
/// cl_mock::Script::shipped("pocl-3.1")?.run(|| {
///     // SAFETY: the function has the signature that the vendor specifies.
///     unsafe { cl_mock::provide(c"clSpinFansACME", spin_fans as *mut _) }.unwrap();
/// })?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// The process's OpenCL is not the mock.
///
/// # Safety
///
/// `function` has the signature and keeps the contract that the extension specifies for that name.
pub unsafe fn provide(name: &CStr, function: *mut c_void) -> Result<(), Error> {
    // SAFETY: only the mock exports this name, for `register`, and null is `None`.
    let register = unsafe {
        std::mem::transmute::<*mut c_void, Option<Registrar>>(cl_api::library::symbol(REGISTRAR))
    };
    let register = register
        .ok_or_else(|| Error::new("`provide` must be called in a scenario of `Script::run`"))?;
    // SAFETY: the name is a C string, and `register` only stores the function's address.
    unsafe { register(name.as_ptr(), function) };
    Ok(())
}

#[unsafe(export_name = "clProvideFunctionMOCK")]
unsafe extern "system" fn register(name: *const c_char, function: *mut c_void) {
    // SAFETY: `provide` passes a C string.
    let name = unsafe { CStr::from_ptr(name) }.to_owned();
    lock(&FUNCTIONS).insert(name, function.expose_provenance());
}

pub(crate) fn address(name: &CStr) -> Option<*mut c_void> {
    lock(&FUNCTIONS).get(name).map(|&address| std::ptr::with_exposed_provenance_mut(address))
}
