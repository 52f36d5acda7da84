//! What the tests share.

// Each test program uses only some of this.
#![allow(dead_code)]

use cl_runtime::prelude::*;
use cl_runtime::{Context, Device, Error, Result};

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

/// The first device of whichever driver is under test.
pub(crate) fn first_device() -> Device {
    let platforms = cl_runtime::platforms().unwrap();
    platforms.first().expect("the tests need a driver").devices().unwrap().remove(0)
}

pub(crate) fn if_supported<T>(made: Result<T>) -> Result<Option<T>> {
    match made {
        Err(Error::TooOld { .. } | Error::MissingFeature { .. }) => Ok(None),
        made => made.map(Some),
    }
}
