//! Decides which threads may wait inside a driver whose waits can deadlock.
//!
//! Intel's driver runs commands on the threads that wait, and takes only as many of them as there are cores. A further
//! thread that waits for an out-of-order queue can end up waiting for itself. So such a wait is made only while no
//! other thread waits there, and a thread that is not admitted polls instead.

use std::sync::RwLock;
use std::time::{Duration, Instant};

use super::backend::{Backend, COMPLETE};
use super::sequence::{Record, Sequence};
use super::tracker::Tracker;

/// All contexts share the driver's threads. No thread ever blocks on this lock.
static WAITERS: RwLock<()> = RwLock::new(());

/// Sleeping takes longer than a short command does.
const YIELDING_TIME: Duration = Duration::from_micros(200);
const LONGEST_PAUSE: Duration = Duration::from_millis(1);

impl<B: Backend> Tracker<B> {
    /// As [`Backend::wait`].
    pub(super) fn wait_in_driver(&self, record: &Record<B>) -> Result<i32, B::Error> {
        let wait = || self.backend.wait(&record.event);
        let Some(sequence) = &record.sequence else { return wait() };
        if let Some(status) = self.if_admitted(sequence, wait) {
            return status;
        }
        self.backend.flush(&sequence.queue)?;
        let start = Instant::now();
        loop {
            if let status @ ..=COMPLETE = self.backend.status(&record.event)? {
                return Ok(status);
            }
            pause(start);
            if let Some(status) = self.if_admitted(sequence, wait) {
                return status;
            }
        }
    }

    /// Finishes a queue whose commands have ended, unless other threads wait in the driver for all of this time.
    pub(super) fn finish_within(
        &self,
        sequence: &Sequence<B>,
        limit: Duration,
    ) -> Result<(), B::Error> {
        let start = Instant::now();
        while start.elapsed() < limit {
            if let Some(outcome) =
                self.if_admitted(sequence, || self.backend.finish(&sequence.queue))
            {
                return outcome;
            }
            pause(start);
        }
        Ok(())
    }

    fn if_admitted<T>(&self, sequence: &Sequence<B>, wait: impl FnOnce() -> T) -> Option<T> {
        if !self.backend.behavior().out_of_order_waits_deadlock {
            Some(wait())
        } else if sequence.is_in_order() {
            WAITERS.try_read().ok().map(|_guard| wait())
        } else {
            WAITERS.try_write().ok().map(|_guard| wait())
        }
    }
}

/// Delays a wait by at most an eighth.
fn pause(start: Instant) {
    match start.elapsed() {
        waited if waited < YIELDING_TIME => std::thread::yield_now(),
        waited => std::thread::sleep(LONGEST_PAUSE.min(waited / 8)),
    }
}
