//! Commands on semaphores.

use std::ptr;

use super::enqueue::command;
use crate::error::kinds::Result;
use crate::object::event::Event;
use crate::object::queue::Commands;
use crate::object::semaphore::{Semaphore, Step};

/// # Semaphores
///
/// Signals and waits must alternate, starting with a signal. Each waits for the one before it.
impl Commands<'_> {
    /// Signals the semaphore.
    pub fn signal_semaphore(&self, semaphore: &Semaphore) -> Result<Event> {
        let (table, raw) = (semaphore.handle.table, semaphore.as_ptr());
        self.check_context(
            &semaphore.handle,
            "the semaphore belongs to another context than the queue",
        )?;
        semaphore.step(Step::Signal, |previous| {
            // SAFETY: the objects are live and of one context, and the last signal has been waited for.
            self.also_after(previous).enqueue(&[], unsafe {
                command!(table.clEnqueueSignalSemaphoresKHR(self.raw(), 1, &raw, ptr::null()))
            })
        })
    }

    /// Waits on the device until the semaphore is signalled, and resets it.
    pub fn wait_semaphore(&self, semaphore: &Semaphore) -> Result<Event> {
        let (table, raw) = (semaphore.handle.table, semaphore.as_ptr());
        self.check_context(
            &semaphore.handle,
            "the semaphore belongs to another context than the queue",
        )?;
        semaphore.step(Step::Wait, |previous| {
            // SAFETY: the objects are live and of one context, and this is the one wait for a signal.
            self.also_after(previous).enqueue(&[], unsafe {
                command!(table.clEnqueueWaitSemaphoresKHR(self.raw(), 1, &raw, ptr::null()))
            })
        })
    }
}
