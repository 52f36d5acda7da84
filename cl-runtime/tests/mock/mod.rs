//! What the tests on the mock share. It is not in `common`, since a program that uses `cl-mock` cannot link libOpenCL.

// Each test program uses only some of this.
#![allow(dead_code)]

use cl_mock::{Recorded, Script};
use cl_runtime::Result;
use cl_runtime::prelude::*;

use crate::common::eventually;

/// A mock that has every kind of queue and of shared memory, and a name that the runtime has no workaround for.
pub(crate) fn plain_mock() -> Script {
    Script::shipped("intel-cpu").unwrap().answer(PlatformInfo::Name, Recorded::Text("Mock".into()))
}

/// Runs tests that suit any driver in the mock's late mode, and checks that they release everything.
pub(crate) fn run_late(tests: &[fn() -> Result<()>]) -> Result<(), cl_mock::Error> {
    run_late_on(plain_mock(), tests)
}

pub(crate) fn run_late_on(
    script: Script,
    tests: &[fn() -> Result<()>],
) -> Result<(), cl_mock::Error> {
    script.run_commands_late(1).run(|| {
        for test in tests {
            test().unwrap();
            eventually(|| cl_mock::usage().unwrap().unreleased.is_empty());
        }
    })
}
