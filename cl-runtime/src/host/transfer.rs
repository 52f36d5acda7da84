//! Transfers that own their host memory.

use std::mem::ManuallyDrop;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{self, Poll, ready};
use std::{fmt, ptr};

use super::Pinned;
use crate::{CommandExecutionStatus, Error, Event, Plain, Result};

/// Memory that a non-blocking write can own: `Vec<T>`, [`Pinned<T>`], `Arc<[T]>` or `&'static [T]`.
pub trait Source<T>: sealed::Readable<T> + Send + 'static {}

/// Memory that a non-blocking read can own: `Vec<T>` or [`Pinned<T>`]. All of its length is filled.
pub trait Target<T>: sealed::Writable<T> + Send + 'static {}

/// The elements of these types stay where they are when their owner moves.
mod sealed {
    pub trait Readable<T> {
        fn elements(&self) -> *const [T];
    }

    pub trait Writable<T> {
        fn elements_mut(&mut self) -> *mut [T];
    }
}

macro_rules! sources {
    ($($owner:ty),*) => {$(
        impl<T: Plain> Source<T> for $owner {}

        impl<T: Plain> sealed::Readable<T> for $owner {
            #[inline]
            fn elements(&self) -> *const [T] {
                ptr::slice_from_raw_parts(self[..].as_ptr(), self.len())
            }
        }
    )*};
}

macro_rules! targets {
    ($($owner:ty),*) => {$(
        impl<T: Plain> Target<T> for $owner {}

        impl<T: Plain> sealed::Writable<T> for $owner {
            #[inline]
            fn elements_mut(&mut self) -> *mut [T] {
                ptr::slice_from_raw_parts_mut(self.as_mut_ptr(), self.len())
            }
        }
    )*};
}

sources!(Vec<T>, Pinned<T>, Arc<[T]>, &'static [T]);
targets!(Vec<T>, Pinned<T>);

/// A non-blocking read or write, which owns its host memory. It is a [`Future`] of that memory.
///
/// Dropping it does not block: the transfer goes on, and the memory is freed afterwards.
pub struct Transfer<H: Send + 'static> {
    /// `None` once it has been given back.
    memory: Option<H>,
    event: Event,
}

impl<H: Send + 'static> Transfer<H> {
    /// After an error, `start` must have done with the memory.
    pub(crate) fn filling<T>(
        memory: H,
        start: impl FnOnce(*mut [T]) -> Result<Event>,
    ) -> Result<Self>
    where
        H: Target<T>,
    {
        Self::start(memory, |memory| start(memory.elements_mut()))
    }

    /// As [`filling`](Self::filling).
    pub(crate) fn reading<T>(
        memory: H,
        start: impl FnOnce(*const [T]) -> Result<Event>,
    ) -> Result<Self>
    where
        H: Source<T>,
    {
        Self::start(memory, |memory| start(memory.elements()))
    }

    fn start(mut memory: H, start: impl FnOnce(&mut H) -> Result<Event>) -> Result<Self> {
        Ok(Self { event: start(&mut memory)?, memory: Some(memory) })
    }

    /// The command's event, for wait lists and profiling.
    pub fn event(&self) -> &Event {
        &self.event
    }

    /// Waits until the transfer is complete, and returns the memory.
    ///
    /// # Errors
    ///
    /// [`Error::Terminated`] if the command has failed. The memory is then not returned.
    pub fn wait(mut self) -> Result<H> {
        match self.event.wait() {
            Ok(()) => self.take(),
            Err(error) => Err(self.event.outcome().and_then(Result::err).unwrap_or(error)),
        }
    }

    fn take(&mut self) -> Result<H> {
        self.memory
            .take()
            .ok_or_else(|| Error::invalid("the transfer has already returned its memory"))
    }
}

impl<H: Send + 'static> Unpin for Transfer<H> {}

impl<H: Send + 'static> Future for Transfer<H> {
    type Output = Result<H>;

    fn poll(mut self: Pin<&mut Self>, context: &mut task::Context<'_>) -> Poll<Result<H>> {
        ready!(Pin::new(&mut &self.event).poll(context))?;
        Poll::Ready(self.take())
    }
}

impl<H: Send + 'static> Drop for Transfer<H> {
    fn drop(&mut self) {
        // Unless the driver says that the command has ended, the memory leaks.
        let Some(memory) = self.memory.take().map(ManuallyDrop::new) else { return };
        let free = move |outcome| {
            if let Ok(()) | Err(Error::Terminated { .. }) = outcome {
                drop(ManuallyDrop::into_inner(memory));
            }
        };
        match self.event.outcome() {
            Some(outcome) => free(outcome),
            None => drop(self.event.on_status(CommandExecutionStatus::Complete, free)),
        }
    }
}

impl<H: Send + 'static> fmt::Debug for Transfer<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Transfer").field(&self.event).finish()
    }
}
