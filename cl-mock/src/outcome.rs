//! How a call ends: with a value, with a status, or by aborting. Never by a panic.

use std::io::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};

use cl_query::Status;
use cl_recording::Fault;

pub(crate) type Outcome<T = ()> = Result<T, Status>;

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A driver has no caller to return an error to, so it says why it stops.
pub(crate) fn stop(reason: impl std::fmt::Display) -> ! {
    let _ = writeln!(std::io::stderr(), "cl-mock: {reason}");
    std::process::abort()
}

/// Never returns from `call`, as the recorded driver did not.
pub(crate) fn replay(fault: Fault, call: impl std::fmt::Display) -> ! {
    if fault == Fault::Crash {
        stop(format_args!("replaying a crash in {call}"));
    }
    let _ = writeln!(std::io::stderr(), "cl-mock: replaying a hang in {call}");
    loop {
        std::thread::park();
    }
}
