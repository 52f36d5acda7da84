//! What is dropped only once commands have ended.

use std::mem::ManuallyDrop;

use super::backend::Backend;
use super::sequence::Ticket;

/// Owns something that commands may still use. Unless [`release`](Self::release) is called, that leaks.
pub(crate) struct Deferred<B: Backend> {
    pub(super) tickets: Vec<Ticket<B>>,
    /// Whether the driver may still use it for a moment after the commands are seen to have ended.
    pub(super) needs_grace: bool,
    contents: ManuallyDrop<Box<dyn Send>>,
}

impl<B: Backend> Deferred<B> {
    pub(crate) fn new(contents: impl Send + 'static, tickets: Vec<Ticket<B>>) -> Self {
        Self { tickets, needs_grace: false, contents: ManuallyDrop::new(Box::new(contents)) }
    }

    pub(super) fn release(self) {
        drop(ManuallyDrop::into_inner(self.contents));
    }
}
