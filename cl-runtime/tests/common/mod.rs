//! What the tests share.

// Each test program uses only some of this.
#![allow(dead_code)]

mod skipping;

use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use cl_runtime::prelude::*;
use cl_runtime::{
    Buffer, CommandQueueProperties, Context, Device, Error, MemFlags, Plain, Program, Queue,
    Result, UserEvent,
};

#[allow(unused_imports)]
pub(crate) use self::skipping::{if_supported, is_mock, skip, skip_for};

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

/// Fails unless the result is an error that holds this text.
#[track_caller]
pub(crate) fn refused<T>(result: Result<T, impl std::fmt::Display>, text: &str) {
    match result {
        Ok(_) => panic!("this should fail with `{text}`"),
        Err(error) => assert!(error.to_string().contains(text), "`{error}` lacks `{text}`"),
    }
}

/// A call that must fail, with the texts that its message must hold.
pub(crate) struct Mistake {
    pub call: &'static str,
    pub outcome: Result<()>,
    pub texts: Vec<String>,
}

#[allow(unused_macros)]
macro_rules! mistakes {
    ($($call:expr => [$($text:expr),+];)+) => {
        [$(common::Mistake { call: stringify!($call), outcome: $call.map(drop), texts: vec![$($text.to_string()),+] }),+]
    };
}

#[allow(unused_imports)]
pub(crate) use mistakes;

/// Fails, listing them all, if calls succeed, end as a bare status, or have a message that lacks a text.
#[track_caller]
pub(crate) fn explained(mistakes: impl IntoIterator<Item = Mistake>) {
    let fault = |Mistake { call, outcome, texts }| match outcome {
        Err(error @ Error::Call { .. }) => Some(format!("{call}: a bare status: {error}")),
        Err(error) => {
            let lacking = texts.iter().find(|text| !error.to_string().contains(*text))?;
            Some(format!("{call}: `{error}` lacks `{lacking}`"))
        }
        Ok(()) => Some(format!("{call}: it is accepted")),
    };
    let faults = Vec::from_iter(mistakes.into_iter().filter_map(fault));
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// It only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(120);

#[track_caller]
pub(crate) fn next<T>(receiver: &Receiver<T>) -> T {
    receiver.recv_timeout(PATIENCE).unwrap()
}

#[track_caller]
pub(crate) fn eventually(mut is_true: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_true() {
        assert!(start.elapsed() < PATIENCE / 2, "this never became true");
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Aborts the process if it lives too long.
pub(crate) struct Watchdog(Sender<()>);

impl Watchdog {
    pub(crate) fn new(subject: String) -> Self {
        let (sender, dropped) = channel();
        std::thread::spawn(move || {
            if dropped.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
                // `eprintln` would be captured, and lost.
                let _ = std::io::Write::write_all(
                    &mut std::io::stderr(),
                    format!("{subject} hangs\n").as_bytes(),
                );
                std::process::abort();
            }
        });
        Self(sender)
    }
}

/// A context and a queue on the driver under test.
pub(crate) struct Rig {
    pub device: Device,
    pub context: Context,
    pub queue: Queue,
}

/// A rig for a test that could hang.
pub(crate) fn guarded_rig() -> (Watchdog, Rig) {
    (Watchdog::new(std::thread::current().name().unwrap_or_default().to_owned()), Rig::new())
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

    /// `None` if the device has no such queue.
    pub(crate) fn out_of_order_queue(&self) -> Option<Queue> {
        let flag = CommandQueueProperties::OUT_OF_ORDER_EXEC_MODE_ENABLE;
        let has_it = self.device.queue_on_host_properties().unwrap().contains(flag);
        has_it.then(|| Queue::new(&self.context, &self.device, flag).unwrap())
    }

    pub(crate) fn gate(&self) -> UserEvent {
        UserEvent::new(&self.context).unwrap()
    }

    /// Elements that keep the device busy for some milliseconds with each fill.
    pub(crate) fn large_len(&self) -> usize {
        let is_slow =
            self.is("Oclgrind") || self.is("Mock") || std::env::var_os("UNDER_VALGRIND").is_some();
        if is_slow { 1 << 12 } else { 1 << 23 }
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
