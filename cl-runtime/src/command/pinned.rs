//! Host memory that the driver allocates.

use std::ops::{Deref, DerefMut};

use cl_query::MemFlags;

use super::mapped::MappedMut;
use crate::data::plain::Plain;
use crate::error::kinds::Result;
use crate::object::buffer::Buffer;
use crate::object::context::Context;
use crate::object::queue::Queue;

/// Page-locked host memory, which a GPU transfers several times faster than a `Vec`, and while kernels run.
/// It dereferences to a slice.
///
/// It is a mapped buffer with `ALLOC_HOST_PTR`. Allocating one is slow, so reuse it.
#[derive(Debug)]
pub struct Pinned<T>(MappedMut<T>);

impl<T: Plain> Pinned<T> {
    /// Allocates `len` elements whose bytes are all zero.
    ///
    /// # Errors
    ///
    /// It fails if the size exceeds the devices' `max_mem_alloc_size`, or the driver cannot allocate or map the memory.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// use cl_runtime::host::Pinned;
    ///
    /// let buffer = Buffer::from_slice(&context, MemFlags::READ_WRITE, &[1, 2, 3])?;
    /// let pinned = Pinned::zeroed(&context, 3)?;
    /// let pinned = queue.read_async(&buffer, 0, pinned)?.wait()?;
    /// assert_eq!(*pinned, [1, 2, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn zeroed(context: &Context, len: usize) -> Result<Self> {
        // SAFETY: the memory is zeroed below, before anything reads it.
        let buffer = unsafe { Buffer::<T>::uninitialized(context, MemFlags::ALLOC_HOST_PTR, len) }?;
        let mapped = Queue::internal(context, None)?.map_mut(&buffer, ..)?;
        // SAFETY: the mapping has `len` elements, and zeros are a `T`.
        unsafe { mapped.0.start().write_bytes(0, len) };
        Ok(Self(mapped))
    }
}

impl<T> Deref for Pinned<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> DerefMut for Pinned<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}
