//! What the tests on PoCL share.

use cl_runtime::prelude::*;
use cl_runtime::{Context, Device};

/// PoCL's device, whatever else is installed.
pub(crate) fn pocl() -> (Device, Context) {
    let platforms = cl_runtime::platforms().unwrap();
    let platform =
        platforms.iter().find(|platform| platform.name().unwrap() == "Portable Computing Language");
    let device =
        platform.expect("the tests need PoCL: run scripts/test").devices().unwrap().remove(0);
    let context = Context::new([&device]).unwrap();
    (device, context)
}
