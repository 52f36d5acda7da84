//! Mapped ranges of buffers and shared memory.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::{fmt, slice};

use super::mapping::Mapping;
use crate::data::plain::Plain;
use crate::error::kinds::Result;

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
            /// Returns the event of the command that made the mapping. That command is complete.
            pub fn event(&self) -> &crate::object::event::Event {
                &self.$($mapping)+.event
            }

            /// Unmaps the memory as dropping does, but returns a failure. Both wait until the memory is unmapped, and
            /// for no other command.
            ///
            #[doc = spec!(clEnqueueUnmapMemObject, clEnqueueSVMUnmap)]
            ///
            /// # Errors
            ///
            /// It fails if the driver refuses to unmap. From then on, each command and mapping that uses the object
            /// fails with [`Error::NotUnmapped`](crate::Error::NotUnmapped).
            #[doc(alias = "clEnqueueUnmapMemObject", alias = "clEnqueueSVMUnmap")]
            pub fn unmap(mut self) -> Result<()> {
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
        // SAFETY: the mapping has `len` aligned elements, which nothing else changes while it lives.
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
        // SAFETY: the mapping has `len` aligned elements, which nothing else reads or changes while it lives.
        unsafe { slice::from_raw_parts_mut(self.0.mapping.start(), self.0.len) }
    }
}

impl<T: fmt::Debug> fmt::Debug for Mapped<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self[..].fmt(f)
    }
}
