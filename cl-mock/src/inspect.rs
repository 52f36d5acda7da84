//! What a scenario can learn of the driver's state.
//!
//! A test's copy of this crate is not the copy that was loaded as the driver, so it goes through an export.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_void};

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::objects::{lock, unreleased};

const EXPORT: &CStr = c"clGetUsageMOCK";
type Receiver = unsafe extern "system" fn(*const u8, usize, *mut Vec<u8>);
type Export = unsafe extern "system" fn(Receiver, *mut Vec<u8>);

/// What the program has done with the mock so far.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Usage {
    /// How often it has called each function.
    pub calls: BTreeMap<String, u64>,
    /// How many objects it has yet to release, by C type. Once it has dropped all, these are its leaks.
    pub unreleased: BTreeMap<String, u64>,
}

/// What the program has done with the mock so far. Call it in a scenario.
///
/// # Errors
///
/// The process's OpenCL is not the mock.
pub fn usage() -> Result<Usage, Error> {
    unsafe extern "system" fn receive(bytes: *const u8, size: usize, json: *mut Vec<u8>) {
        // SAFETY: `export` passes its text, and the vector that it was given.
        unsafe { (*json).extend_from_slice(std::slice::from_raw_parts(bytes, size)) };
    }
    // SAFETY: only the mock exports this name, for `export`, and null is `None`.
    let export = unsafe {
        std::mem::transmute::<*mut c_void, Option<Export>>(cl_api::library::symbol(EXPORT))
    };
    let export = export
        .ok_or_else(|| Error::new("`usage` must be called in a scenario of `Script::run`"))?;
    let mut json = Vec::new();
    // SAFETY: the vector outlives the call.
    unsafe { export(receive, &raw mut json) };
    serde_json::from_slice(&json).map_err(Error::new)
}

#[unsafe(export_name = "clGetUsageMOCK")]
unsafe extern "system" fn export(receive: Receiver, json: *mut Vec<u8>) {
    let mut usage = Usage::default();
    usage
        .calls
        .extend(lock(&crate::driver::CALLS).iter().map(|(name, count)| (name.to_string(), *count)));
    for object in unreleased() {
        *usage.unreleased.entry(object.c_type().name.to_owned()).or_default() += 1;
    }
    let text = serde_json::to_vec(&usage).unwrap_or_default();
    // SAFETY: the text outlives the call, and `json` is the caller's own.
    unsafe { receive(text.as_ptr(), text.len(), json) };
}
