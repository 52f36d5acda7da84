//! Buffers in shared memory.

// The sealed methods name private types, so that no other crate can call them.
#![allow(private_interfaces, private_bounds)]

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use cl_query::MemFlags;

use super::allocation::{Allocation, Sharing};
use super::buffer_creation::checked_size;
use super::context::Context;
use crate::data::plain::Plain;
use crate::error::kinds::Result;

/// Elements of `T` in shared memory, for the commands that end in `_shared` and as a kernel's argument.
///
/// Dropping it waits for the commands and typed launches that use it. If a command of the context is waiting for a user
/// event, the drop does not wait, and the memory is freed later.
///
#[doc = spec!(clSVMFree; usm: clMemFreeINTEL, clGetMemAllocInfoINTEL)]
#[doc(alias = "clSVMFree", alias = "clMemFreeINTEL", alias = "clGetMemAllocInfoINTEL")]
#[doc(alias = "SVM", alias = "USM")]
pub struct SharedBuffer<T> {
    allocation: Arc<Allocation>,
    len: usize,
    elements: PhantomData<T>,
}

impl<T: Plain> SharedBuffer<T> {
    /// # Safety
    ///
    /// No element is read before it has been written.
    pub(crate) unsafe fn uninitialized(
        context: &Context,
        sharing: Sharing<'_>,
        len: usize,
    ) -> Result<Self> {
        // OpenCL has no empty allocation.
        let size = checked_size::<T>(context, MemFlags::READ_WRITE, len)?.max(1);
        let allocation = Arc::new(Allocation::new(context, sharing, size, align_of::<T>())?);
        Ok(Self { allocation, len, elements: PhantomData })
    }

    pub(crate) fn as_bytes(&self) -> SharedBuffer<u8> {
        SharedBuffer {
            allocation: Arc::clone(&self.allocation),
            len: self.len * size_of::<T>(),
            elements: PhantomData,
        }
    }
}

impl<T> SharedBuffer<T> {
    /// Returns the number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Returns whether there is no element.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Returns the address of the first element. Kernels see the same address.
    pub fn as_ptr(&self) -> *mut T {
        self.allocation.at(0).cast()
    }

    /// Returns the context that the memory belongs to.
    pub fn context(&self) -> Context {
        self.allocation.context.clone()
    }

    pub(crate) fn allocation(&self) -> &Arc<Allocation> {
        &self.allocation
    }
}

impl<T> fmt::Debug for SharedBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SharedBuffer").field(&self.as_ptr()).field(&self.len).finish()
    }
}

// SAFETY: the call goes to `clGetMemAllocInfoINTEL`.
#[cfg(feature = "extensions")]
unsafe impl<T> cl_query::InfoSource<cl_query::MemInfoIntel> for SharedBuffer<T> {
    fn get_info(&self, call: &mut cl_query::Call<'_>) -> cl_query::cl_int {
        let context = self.allocation.context.as_ptr();
        let start = self.allocation.at(0);
        // SAFETY: the context and the memory are live, and a `Call` has a buffer of the size that it states.
        self.allocation.usm().map_or(cl_query::Status::InvalidValue.raw(), |usm| unsafe {
            usm.clGetMemAllocInfoINTEL(
                context,
                start,
                call.key(),
                call.size(),
                call.value(),
                call.size_ret(),
            )
        })
    }
}

/// A [`SharedBuffer`] of any element type.
pub trait AsShared: sealed::AsShared {}

impl<T> AsShared for SharedBuffer<T> {}

mod sealed {
    pub trait AsShared {
        fn allocation(&self) -> &super::Allocation;
    }
}

impl<T> sealed::AsShared for SharedBuffer<T> {
    fn allocation(&self) -> &Allocation {
        &self.allocation
    }
}
