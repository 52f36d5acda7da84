//! Mapped ranges of buffers and shared memory.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::{fmt, slice};

use crate::memory::access::Reservation;
use crate::reference::RawHandle;
use crate::{CommandExecutionStatus, Error, Event, Plain, Result};

/// Enqueues the command that ends a mapping, if it takes one. It keeps the memory alive.
type Unmap = Box<dyn Fn() -> Result<Option<Event>> + Send + Sync + UnwindSafe + RefUnwindSafe>;

pub(crate) struct Mapping {
    pointer: RawHandle,
    pub(super) event: Event,
    /// `None` once it is unmapped.
    held: Option<(Reservation, Unmap)>,
}

impl Mapping {
    pub(crate) fn new(
        pointer: *mut c_void,
        event: Event,
        reservation: Reservation,
        unmap: impl Fn() -> Result<Option<Event>> + Send + Sync + UnwindSafe + RefUnwindSafe + 'static,
    ) -> Self {
        Self { pointer: RawHandle(pointer), event, held: Some((reservation, Box::new(unmap))) }
    }

    pub(super) fn start<T>(&self) -> *mut T {
        self.pointer.0.cast()
    }

    pub(super) fn check_alignment<T>(&self) -> Result<()> {
        if !self.start::<T>().is_null() && self.start::<T>().is_aligned() {
            return Ok(());
        }
        let (address, alignment) = (self.pointer.0, align_of::<T>());
        Err(Error::invalid(format!(
            "the driver mapped the memory at {address:?}, which is not aligned to {alignment} bytes"
        )))
    }

    /// If this fails the memory may still be mapped, so it stays reserved.
    #[inline]
    pub(super) fn end(&mut self) -> Result<()> {
        let Some(held) = self.held.take().map(ManuallyDrop::new) else { return Ok(()) };
        let event = (held.1)()?;
        let release =
            move |outcome: Result<()>| outcome.map(|()| drop(ManuallyDrop::into_inner(held)));
        match event {
            // The command may be behind one that waits for this very thread.
            Some(event) if event.queue().is_some_and(|queue| queue.facts().may_be_held_back()) => {
                event.on_status(CommandExecutionStatus::Complete, |outcome| drop(release(outcome)))
            }
            Some(event) => release(event.wait()),
            None => release(Ok(())),
        }
    }
}

impl Drop for Mapping {
    #[inline]
    fn drop(&mut self) {
        let _ = self.end();
    }
}

/// Elements that are mapped for reading. It dereferences to a slice, and dropping it unmaps them.
pub struct Mapped<T> {
    mapping: Mapping,
    len: usize,
    elements: PhantomData<T>,
}

/// Elements that are mapped for reading and writing. Commands see the changes once it is dropped.
#[derive(Debug)]
pub struct MappedMut<T>(pub(crate) Mapped<T>);

impl<T: Plain> Mapped<T> {
    /// # Safety
    ///
    /// The mapping has `len` elements, which nothing else changes. Inside a `MappedMut`, nothing else
    /// reads them either.
    pub(crate) unsafe fn new(mapping: Mapping, len: usize) -> Result<Self> {
        mapping.check_alignment::<T>().map(|()| Self { mapping, len, elements: PhantomData })
    }

    pub(super) fn start(&self) -> *mut T {
        self.mapping.start()
    }
}

/// Adds `event` and `unmap`.
macro_rules! guard {
    ($name:ident, $($mapping:tt)+) => {
        impl<T> $name<T> {
            /// The event of the command that made the mapping, which is complete.
            #[inline]
            pub fn event(&self) -> &crate::Event {
                &self.$($mapping)+.event
            }

            /// Unmaps as dropping does, but reports a failure.
            ///
            /// Both wait until that is done, unless commands are waiting for a user event. Then the memory
            /// counts as mapped until the queue gets to it.
            #[inline]
            pub fn unmap(mut self) -> crate::Result<()> {
                self.$($mapping)+.end()
            }
        }
    };
}

pub(super) use guard;

guard!(Mapped, mapping);
guard!(MappedMut, 0.mapping);

impl<T> Deref for Mapped<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: that is the contract of `new`, which has checked the pointer.
        unsafe { slice::from_raw_parts(self.mapping.start(), self.len) }
    }
}

impl<T> Deref for MappedMut<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> DerefMut for MappedMut<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: that is the contract of `new`, which has checked the pointer.
        unsafe { slice::from_raw_parts_mut(self.0.mapping.start(), self.0.len) }
    }
}

impl<T: fmt::Debug> fmt::Debug for Mapped<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self[..].fmt(f)
    }
}
