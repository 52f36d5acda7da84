//! Gives a driver's call a thread of its own.

use crate::error::kinds::{Error, Result};

/// Runs `job` on a new thread with a stack of this size, and waits for it.
pub(crate) fn on_new_stack(bytes: usize, job: impl FnOnce() -> Result<()> + Send) -> Result<()> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(bytes).spawn_scoped(scope, job);
        let outcome = thread.map_err(|cause| Error::Thread { cause: cause.into() })?.join();
        outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
