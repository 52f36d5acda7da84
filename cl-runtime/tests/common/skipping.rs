//! The only ways for a test to leave something out. Each prints why, and fails where the test has to run.

// Each test program uses only some of this.
#![allow(dead_code)]

use std::collections::BTreeSet;
use std::fmt::Display;
use std::io::Write;
use std::panic::Location;
use std::sync::Mutex;

use cl_runtime::{Error, PlatformQueries, Result};

/// What the default driver lacks, as its errors name it. Any other gap fails the test.
const DEFAULT_DRIVER_LACKS: &[&str] = &[
    "cl_intel_unified_shared_memory",
    "cl_khr_command_buffer 0.9.0",
    "cl_khr_priority_hints",
    "cl_khr_semaphore",
    "clGetKernelSuggestedLocalWorkSize",
    "support 2D images from buffers",
    "support an image of a sub-buffer",
    "support commands on images, since it is a sub-device",
    "support intermediate code",
    "support linking objects that were compiled for different lists of devices",
    "support pipes",
    "support synchronised timers",
    "support system SVM",
];

/// Use as `return skip(reason)`. It fails on the default driver and on the mock.
#[track_caller]
pub(crate) fn skip(reason: impl Display) -> Result<()> {
    assert!(!is_default_driver(), "this test must run on PoCL 3.1, but {reason}");
    assert!(!is_mock(), "this test must run on the mock, but {reason}");
    report(reason);
    Ok(())
}

/// Like [`skip`], for what the default driver lacks. `substitute` is the test that takes its place on the mock.
#[track_caller]
pub(crate) fn skip_for<T>(substitute: impl Fn() -> T, reason: impl Display) -> Result<()> {
    assert!(!is_mock(), "this test must run on the mock, but {reason}");
    report(format_args!("{reason}; see {}", std::any::type_name_of_val(&substitute)));
    Ok(())
}

/// `None` if the driver lacks what the call needs. On the default driver, that must be a known gap.
#[track_caller]
pub(crate) fn if_supported<T>(made: Result<T, impl Into<Error>>) -> Result<Option<T>> {
    match made.map_err(Into::into) {
        Err(error) if error.is_unsupported() => {
            let message = error.to_string();
            let is_known = DEFAULT_DRIVER_LACKS.iter().any(|gap| message.contains(gap));
            assert!(is_known || !is_default_driver(), "PoCL 3.1 must support this, but {message}");
            report(message);
            Ok(None)
        }
        made => made.map(Some),
    }
}

pub(crate) fn is_mock() -> bool {
    std::env::var_os("CL_MOCK").is_some()
}

/// Debian's PoCL 3.1, on which `scripts/test` runs.
fn is_default_driver() -> bool {
    let is_pocl_3_1 = || {
        let platform = cl_runtime::platforms().unwrap().remove(0);
        PlatformQueries::version(&platform).unwrap().contains("PoCL 3.1")
    };
    // Wine's library has only OpenCL 1.2, whatever driver is behind it.
    cfg!(target_os = "linux") && !is_mock() && is_pocl_3_1()
}

/// Prints each line once, since some tests loop.
#[track_caller]
fn report(reason: impl Display) {
    static PRINTED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let line = format!("skipped at {}: {reason}\n", Location::caller());
    if PRINTED.lock().unwrap().insert(line.clone()) {
        // The test harness would capture `eprintln`, and drop it when the test passes.
        std::io::stderr().write_all(line.as_bytes()).unwrap();
    }
}
