//! What can be passed to a kernel.

use std::ffi::c_void;
use std::ptr;

use crate::shared::SharedBuffer;
use crate::{Buffer, Image, Kernel, Mem, Pipe, Plain, Queue, Result, Sampler};

/// As a kernel's argument: this many bytes of `__local` memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LocalMemory(pub usize);

/// What [`Kernel::set_arg`] takes. For a struct of your own, derive [`Plain`].
pub trait AsKernelArg: sealed::Argument {}

impl<T: sealed::Argument> AsKernelArg for T {}

pub(super) mod sealed {
    pub trait Argument {
        /// # Safety
        ///
        /// As for [`Kernel::set_arg`](crate::Kernel::set_arg).
        unsafe fn pass(&self, kernel: &crate::Kernel, index: u32) -> crate::Result<()>;
    }
}

macro_rules! arguments {
    ($($(<$element:ident $(: $bound:ident)?>)? for $type:ty: |$this:ident| $size:expr, $value:expr;)*) => {$(
        impl$(<$element $(: $bound)?>)? sealed::Argument for $type {
            #[inline(always)]
            unsafe fn pass(&self, kernel: &Kernel, index: u32) -> Result<()> {
                let $this = self;
                // SAFETY: the value has this size or is null, and the caller vouches for its meaning.
                unsafe { call!(clSetKernelArg(kernel.as_ptr(), index, $size, $value)) }
            }
        }
    )*};
}

const HANDLE_SIZE: usize = size_of::<*mut c_void>();

#[inline(always)]
fn address<T>(value: &T) -> *const c_void {
    ptr::from_ref(value).cast()
}

arguments! {
    <T: Plain> for T: |value| size_of::<T>(), address(value);
    for LocalMemory: |local| local.0, ptr::null();
    <T> for Buffer<T>: |buffer| HANDLE_SIZE, address(&buffer.as_ptr());
    <T> for Option<&Buffer<T>>: |buffer| HANDLE_SIZE, address(&buffer.map_or(ptr::null_mut(), Buffer::as_ptr));
    for Image: |image| HANDLE_SIZE, address(&image.as_ptr());
    for Mem: |mem| HANDLE_SIZE, address(&mem.as_ptr());
    for Pipe: |pipe| HANDLE_SIZE, address(&pipe.as_ptr());
    for Queue: |queue| HANDLE_SIZE, address(&queue.as_ptr());
    for Sampler: |sampler| HANDLE_SIZE, address(&sampler.as_ptr());
}

impl<T> sealed::Argument for SharedBuffer<T> {
    unsafe fn pass(&self, kernel: &Kernel, index: u32) -> Result<()> {
        // SAFETY: the contract is the caller's.
        unsafe { self.allocation().pass(kernel, index) }
    }
}
