//! What the tests share.

// Each test program uses only some of this.
#![allow(dead_code)]

use cl_runtime::prelude::*;
use cl_runtime::{
    Buffer, CommandQueueProperties, Context, Device, Error, MemFlags, Plain, Program, Queue, Result,
};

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

pub(crate) fn if_supported<T>(made: Result<T, impl Into<Error>>) -> Result<Option<T>> {
    match made.map_err(Into::into) {
        Err(error) if error.is_unsupported() => Ok(None),
        made => made.map(Some),
    }
}

/// Fails unless the result is an error that holds this text.
#[track_caller]
pub(crate) fn refused<T>(result: Result<T, impl std::fmt::Display>, text: &str) {
    match result {
        Ok(_) => panic!("this should fail with `{text}`"),
        Err(error) => assert!(error.to_string().contains(text), "`{error}` lacks `{text}`"),
    }
}

/// A context and a queue on the driver under test.
pub(crate) struct Rig {
    pub device: Device,
    pub context: Context,
    pub queue: Queue,
}

impl Rig {
    pub(crate) fn new() -> Self {
        let device = first_device();
        let context = Context::new([&device]).unwrap();
        let queue =
            Queue::new(&context, &device, CommandQueueProperties::PROFILING_ENABLE).unwrap();
        Self { device, context, queue }
    }

    pub(crate) fn is(&self, platform: &str) -> bool {
        self.context.platform().unwrap().name().unwrap().contains(platform)
    }

    pub(crate) fn is_before(&self, version: [u16; 2]) -> bool {
        self.context.verify_platform_version(version).is_err()
    }

    pub(crate) fn another_queue(&self) -> Queue {
        Queue::new(&self.context, &self.device, CommandQueueProperties::PROFILING_ENABLE).unwrap()
    }

    pub(crate) fn buffer<T: Plain>(&self, data: &[T]) -> Buffer<T> {
        Buffer::from_slice(&self.context, MemFlags::READ_WRITE, data).unwrap()
    }

    pub(crate) fn build(&self, source: &str) -> Program {
        Program::builder().source("test.cl", source).build(&self.context).unwrap().0
    }
}

/// A temporary folder whose name starts with `prefix`.
pub(crate) fn folder_with(prefix: &str, files: &[(&str, &[u8])]) -> tempfile::TempDir {
    let folder = tempfile::Builder::new().prefix(prefix).tempdir().unwrap();
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    folder
}

pub(crate) fn kernel_names(program: &Program) -> String {
    let kernels = program.kernels().unwrap();
    let mut names: Vec<_> = kernels.iter().map(|kernel| kernel.function_name().unwrap()).collect();
    names.sort();
    names.join(" ")
}
