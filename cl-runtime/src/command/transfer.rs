//! Transfers that own their host memory.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{self, Poll, ready};
use std::{fmt, ptr};

use super::pinned::Pinned;
use crate::data::plain::Plain;
use crate::error::kinds::{Error, Result};
use crate::object::event::Event;
use crate::sync::deferred::Deferred;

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
    ) -> Result<Self, TransferError<H>>
    where
        H: Target<T>,
    {
        Self::start(memory, |memory| start(memory.elements_mut()))
    }

    /// As [`filling`](Self::filling).
    pub(crate) fn reading<T>(
        memory: H,
        start: impl FnOnce(*const [T]) -> Result<Event>,
    ) -> Result<Self, TransferError<H>>
    where
        H: Source<T>,
    {
        Self::start(memory, |memory| start(memory.elements()))
    }

    fn start(
        mut memory: H,
        start: impl FnOnce(&mut H) -> Result<Event>,
    ) -> Result<Self, TransferError<H>> {
        match start(&mut memory) {
            Ok(event) => Ok(Self { event, memory: Some(memory) }),
            Err(error) => Err(TransferError { error, memory: Some(memory) }),
        }
    }

    /// Returns the command's event, for wait lists and profiling.
    pub fn event(&self) -> &Event {
        &self.event
    }

    /// Waits until the transfer has ended, and returns the memory.
    ///
    /// # Errors
    ///
    /// It fails with [`Error::Terminated`] if the command has failed. The error holds the memory.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let buffer = Buffer::from_slice(&context, MemFlags::READ_WRITE, &[1, 2])?;
    /// let data = queue.read_async(&buffer, 0, vec![0; 2])?.wait()?;
    /// assert_eq!(data, [1, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn wait(mut self) -> Result<H, TransferError<H>> {
        let outcome = self.event.wait();
        self.give_back(outcome)
    }

    fn give_back(&mut self, outcome: Result<()>) -> Result<H, TransferError<H>> {
        let has_ended = matches!(outcome, Ok(()) | Err(Error::Terminated { .. }));
        match (outcome, self.memory.take_if(|_| has_ended)) {
            (Ok(()), Some(memory)) => Ok(memory),
            (Ok(()), None) => Err(TransferError {
                error: Error::invalid("the transfer has already returned its memory"),
                memory: None,
            }),
            (Err(error), memory) => Err(TransferError { error, memory }),
        }
    }
}

impl<H: Send + 'static> Unpin for Transfer<H> {}

impl<H: Send + 'static> Future for Transfer<H> {
    type Output = Result<H, TransferError<H>>;

    fn poll(mut self: Pin<&mut Self>, context: &mut task::Context<'_>) -> Poll<Self::Output> {
        let outcome = ready!(Pin::new(&mut self.event).poll(context));
        Poll::Ready(self.give_back(outcome))
    }
}

impl<H: Send + 'static> Drop for Transfer<H> {
    fn drop(&mut self) {
        if let Some(memory) = self.memory.take() {
            let record = self.event.record();
            self.event
                .tracker()
                .drop_when_free(Deferred::new((memory, Arc::clone(record)), vec![record.ticket()]));
        }
    }
}

impl<H: Send + 'static> fmt::Debug for Transfer<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Transfer").field(&self.event).finish()
    }
}

/// A non-blocking transfer that was refused or has failed, with its host memory. `?` turns it into an [`Error`].
#[non_exhaustive]
pub struct TransferError<H> {
    /// What went wrong.
    pub error: Error,
    /// The memory. After a read that failed, it may hold some of the data.
    ///
    /// It is `None` only if the driver cannot say whether the command has ended, and so may still use it.
    pub memory: Option<H>,
}

impl<H> From<TransferError<H>> for Error {
    fn from(failure: TransferError<H>) -> Self {
        failure.error
    }
}

impl<H> fmt::Display for TransferError<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl<H> fmt::Debug for TransferError<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl<H> std::error::Error for TransferError<H> {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.error.source()
    }
}
