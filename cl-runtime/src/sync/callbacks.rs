//! The thread that runs the user's callbacks of one context, one at a time.

use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use super::backend::Refusal;
use super::primitives::contain_panic;
use super::watch::STACK_BYTES;

type Job = Box<dyn FnOnce() + Send>;

#[derive(Default)]
pub(crate) struct Callbacks(Mutex<Weak<Sender<Job>>>);

/// Keeps the thread running. Each callback that is still to come holds one.
#[derive(Clone)]
pub(crate) struct Runner(Arc<Sender<Job>>);

impl Callbacks {
    /// Starts the thread unless it runs.
    pub(crate) fn runner(&self) -> Result<Runner, Refusal> {
        let mut current = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(sender) = current.upgrade() {
            return Ok(Runner(sender));
        }
        let (sender, jobs) = channel::<Job>();
        let builder = std::thread::Builder::new().name("cl-runtime callbacks".to_owned());
        let started =
            builder.stack_size(STACK_BYTES).spawn(|| jobs.into_iter().for_each(contain_panic));
        started.map_err(Refusal::Thread)?;
        let sender = Arc::new(sender);
        *current = Arc::downgrade(&sender);
        Ok(Runner(sender))
    }
}

impl Runner {
    /// Queues the callback. This does not block, so a driver's callback may call it.
    pub(crate) fn run(&self, callback: impl FnOnce() + Send + 'static) {
        // No second thread may start before this callback has returned.
        let runner = self.clone();
        // The thread ends only once every sender is gone.
        let _ = self.0.send(Box::new(move || {
            callback();
            drop(runner);
        }));
    }
}
