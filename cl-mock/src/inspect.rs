//! What a scenario can learn of the driver's state.
//!
//! A test's copy of this crate is not the copy that was loaded as the driver, so it goes through an export.

use std::collections::{BTreeMap, VecDeque};
use std::ffi::{CStr, c_void};
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::objects::unreleased;
use crate::outcome::lock;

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
    /// The functions that it has called, in order: the last 65,536.
    #[serde(default)]
    pub log: Vec<String>,
    /// The options of each build.
    #[serde(default)]
    pub build_options: Vec<String>,
    /// Each kernel that it has enqueued or recorded.
    #[serde(default)]
    pub launches: Vec<Launch>,
    /// The key and the value of each call of `clSetKernelExecInfo`.
    #[serde(default)]
    pub exec_info: Vec<(u32, Vec<u8>)>,
}

/// One launch of a kernel.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Launch {
    /// The kernel's name.
    pub kernel: String,
    /// The global size in each dimension.
    pub global: Vec<usize>,
    /// The local size, unless that was left to the driver.
    pub local: Option<Vec<usize>>,
}

const MOST_LOGGED_CALLS: usize = 1 << 16;

pub(crate) struct Log {
    counts: BTreeMap<&'static str, u64>,
    calls: VecDeque<&'static str>,
    pub build_options: Vec<String>,
    pub launches: Vec<Launch>,
    pub exec_info: Vec<(u32, Vec<u8>)>,
}

pub(crate) static LOG: Mutex<Log> = Mutex::new(Log {
    counts: BTreeMap::new(),
    calls: VecDeque::new(),
    build_options: Vec::new(),
    launches: Vec::new(),
    exec_info: Vec::new(),
});

pub(crate) fn log_call(function: &'static str) {
    let mut log = lock(&LOG);
    *log.counts.entry(function).or_default() += 1;
    if log.calls.len() == MOST_LOGGED_CALLS {
        log.calls.pop_front();
    }
    log.calls.push_back(function);
}

/// What the program has done with the mock so far. Call it in a scenario.
///
/// ```
/// # fn code_under_test() {}
/// cl_mock::Script::shipped("nvidia-h100")?.run(|| {
///     code_under_test();
///     let usage = cl_mock::usage().unwrap();
///     assert!(usage.unreleased.is_empty(), "leaked: {:?}", usage.unreleased);
/// })?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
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
    let log = lock(&LOG);
    let mut usage = Usage {
        calls: log.counts.iter().map(|(name, count)| (name.to_string(), *count)).collect(),
        unreleased: BTreeMap::new(),
        log: log.calls.iter().map(ToString::to_string).collect(),
        build_options: log.build_options.clone(),
        launches: log.launches.clone(),
        exec_info: log.exec_info.clone(),
    };
    drop(log);
    for object in unreleased() {
        *usage.unreleased.entry(object.c_type().name.to_owned()).or_default() += 1;
    }
    let text = serde_json::to_vec(&usage).unwrap_or_default();
    // SAFETY: the text outlives the call, and `json` is the caller's own.
    unsafe { receive(text.as_ptr(), text.len(), json) };
}
