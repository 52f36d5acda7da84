//! Commands on semaphores.

use std::ptr;

use super::enqueue::{Enqueue, command};
use crate::error::kinds::Result;
use crate::object::event::Event;
use crate::object::queue::Commands;
use crate::object::semaphore::{Semaphore, Step};

/// # Semaphores
///
/// Signals and waits must alternate, starting with a signal. Each waits for the one before it. On NVIDIA, these
/// calls block while a user event holds them back.
impl Commands<'_> {
    /// Enqueues a command that signals the semaphore. [`Semaphore::new`] has an example.
    ///
    #[doc = spec!(clEnqueueSignalSemaphoresKHR)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::Rejected`](crate::Error::Rejected) if no wait has been enqueued for the previous signal.
    /// The [checks of every command](Commands#errors) apply too.
    #[doc(alias = "clEnqueueSignalSemaphoresKHR")]
    pub fn signal_semaphore(&self, semaphore: &Semaphore) -> Result<Event> {
        self.take_step(semaphore, Step::Signal)
    }

    /// Enqueues a command that waits until the semaphore is signalled, and resets it. [`Semaphore::new`] has an
    /// example.
    ///
    #[doc = spec!(clEnqueueWaitSemaphoresKHR)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::Rejected`](crate::Error::Rejected) if no signal has been enqueued for it to wait for. The
    /// [checks of every command](Commands#errors) apply too.
    #[doc(alias = "clEnqueueWaitSemaphoresKHR")]
    pub fn wait_semaphore(&self, semaphore: &Semaphore) -> Result<Event> {
        self.take_step(semaphore, Step::Wait)
    }

    fn take_step(&self, semaphore: &Semaphore, step: Step) -> Result<Event> {
        let reason = "the semaphore belongs to another context than the queue";
        self.check_context(&semaphore.handle, reason)?;
        let table = semaphore.handle.table;
        let raw = semaphore.as_ptr();
        // SAFETY: the objects are live and of one context, and `Semaphore::step` makes signals and waits alternate.
        let call = |at: Enqueue| unsafe {
            match step {
                Step::Signal => {
                    command!(table.clEnqueueSignalSemaphoresKHR(1, &raw, ptr::null()))(at)
                }
                Step::Wait => command!(table.clEnqueueWaitSemaphoresKHR(1, &raw, ptr::null()))(at),
            }
        };
        let may_block = self.handle.context.quirks().semaphore_calls_block;
        loop {
            // The call would block with our locks held, which the thread that sets the user event needs.
            if may_block {
                self.wait_until_runnable()?;
            }
            let enqueued = semaphore.step(step, |previous| {
                let commands = self.also_after(previous);
                if may_block {
                    commands.enqueue_if_runnable(call)
                } else {
                    commands.enqueue([], call).map(Some)
                }
            })?;
            if let Some(event) = enqueued {
                return Ok(event);
            }
        }
    }
}
