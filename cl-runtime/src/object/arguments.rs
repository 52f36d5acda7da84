//! What can be passed to a kernel.

// The sealed methods name private types, so that no other crate can call them.
#![allow(private_interfaces, private_bounds)]

use std::marker::PhantomData;
use std::ptr;

use super::allocation::Allocation;
use super::buffer::Buffer;
use super::handle::Counted;
use super::image::Image;
use super::memory::Mem;
use super::pipe::Pipe;
use super::queue::Queue;
use super::sampler::Sampler;
use super::shared::SharedBuffer;
use crate::data::plain::{Plain, bytes_of};
use crate::ffi::owned::RawHandle;

/// A kernel argument that gives each work-group elements of `T` in local memory.
///
/// # Examples
///
/// ```
#[doc = setup!()]
/// use cl_runtime::{command::WorkSize, typed::Local};
///
/// let source = "
///     kernel void swap(global int *x, local int *pair) {
///         pair[get_local_id(0)] = x[get_global_id(0)];
///         barrier(CLK_LOCAL_MEM_FENCE);
///         x[get_global_id(0)] = pair[1 - get_local_id(0)];
///     }";
/// let (program, _) = Program::builder().source("swap.cl", source).build(&context)?;
/// let swap = program.typed_kernel::<(Buffer<i32>, Local<i32>)>("swap")?;
/// let x = Buffer::from_slice(&context, MemFlags::READ_WRITE, &[1, 2, 3, 4])?;
/// // SAFETY: each work-item has its own element of `x`, and a barrier guards `pair`.
/// unsafe { queue.launch(&swap, (&x, Local::new(2)), WorkSize::new([4]).local([2])) }?;
/// assert_eq!(queue.read_all(&x)?, [2, 1, 4, 3]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Local<T> {
    len: usize,
    elements: PhantomData<T>,
}

impl<T> Local<T> {
    /// Requests `len` elements. OpenCL before 3.1 has no empty local memory, so 0 counts as 1.
    pub const fn new(len: usize) -> Self {
        Self { len: if len == 0 { 1 } else { len }, elements: PhantomData }
    }

    #[inline(always)]
    pub(crate) fn bytes(&self) -> usize {
        self.len.saturating_mul(size_of::<T>())
    }
}

/// What [`Kernel::set_arg`](crate::Kernel::set_arg) takes. For a struct of your own, derive [`Plain`].
pub trait AsKernelArg: sealed::Argument {}

impl<T: sealed::Argument> AsKernelArg for T {}

#[derive(Clone, Copy)]
pub(crate) enum ArgumentValue<'a> {
    Bytes(&'a [u8]),
    Object(&'a RawHandle),
    /// With its size in bytes.
    Local(usize),
    Shared(&'a Allocation),
}

impl ArgumentValue<'_> {
    pub(crate) const NO_BUFFER: Self = Self::Object(&RawHandle(ptr::null_mut()));

    /// The size that the driver is told.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn size(self) -> usize {
        match self {
            Self::Bytes(bytes) => bytes.len(),
            Self::Local(size) => size,
            Self::Object(_) | Self::Shared(_) => size_of::<RawHandle>(),
        }
    }
}

pub(crate) mod sealed {
    pub trait Argument {
        fn value(&self) -> super::ArgumentValue<'_>;

        /// The size of a buffer or of local memory, and otherwise 0.
        fn memory_bytes(&self) -> usize;

        /// For an untyped kernel, whose launches we cannot follow.
        fn expose(&self);
    }
}

macro_rules! arguments {
    ($($(<$element:ident $(: $bound:ident)?>)? for $type:ty: |$this:ident| $value:expr $(, $bytes:expr)? $(=> $expose:expr)?;)*) => {$(
        impl$(<$element $(: $bound)?>)? sealed::Argument for $type {
            #[inline(always)]
            fn value(&self) -> ArgumentValue<'_> {
                let $this = self;
                $value
            }

            #[inline(always)]
            #[allow(unused_variables)]
            fn memory_bytes(&self) -> usize {
                let $this = self;
                0 $(+ $bytes)?
            }

            #[inline(always)]
            #[allow(unused_variables)]
            fn expose(&self) {
                let $this = self;
                $($expose;)?
            }
        }
    )*};
}

arguments! {
    <T: Plain> for T: |value| ArgumentValue::Bytes(bytes_of(value));
    <T> for Local<T>: |local| ArgumentValue::Local(local.bytes()), local.bytes();
    <T> for Buffer<T>: |buffer| ArgumentValue::Object(buffer.state().raw_place()), buffer.state().size => buffer.state().expose();
    <T> for Option<&Buffer<T>>: |buffer| buffer.map_or(ArgumentValue::NO_BUFFER, |buffer| buffer.value()),
        buffer.map_or(0, |buffer| buffer.state().size) => buffer.inspect(|buffer| buffer.state().expose());
    <T> for SharedBuffer<T>: |shared| ArgumentValue::Shared(shared.allocation()), shared.len() * size_of::<T>();
    for Image: |image| ArgumentValue::Object(image.state().raw_place()) => image.state().expose();
    for Mem: |mem| ArgumentValue::Object(mem.state().raw_place()), mem.state().size => mem.state().expose();
    for Pipe: |pipe| ArgumentValue::Object(pipe.state().raw_place());
    for Queue: |queue| ArgumentValue::Object(queue.handle.raw_place());
    for Sampler: |sampler| ArgumentValue::Object(sampler.handle.raw_place());
}
