//! What can be passed to a kernel.

// The sealed methods name private types, so that no other crate can call them.
#![allow(private_interfaces, private_bounds)]

use std::marker::PhantomData;
use std::ptr;

use super::allocation::Allocation;
use super::buffer::Buffer;
use super::image::Image;
use super::memory::Mem;
use super::pipe::Pipe;
use super::queue::Queue;
use super::sampler::Sampler;
use super::shared::SharedBuffer;
use crate::data::plain::{Plain, bytes_of};
use crate::ffi::owned::RawHandle;

/// Elements of `T` in local memory, for each work-group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Local<T> {
    len: usize,
    elements: PhantomData<T>,
}

impl<T> Local<T> {
    /// This many elements.
    pub const fn new(len: usize) -> Self {
        Self { len, elements: PhantomData }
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

mod sealed {
    pub trait Argument {
        fn value(&self) -> super::ArgumentValue<'_>;
    }
}

macro_rules! arguments {
    ($($(<$element:ident $(: $bound:ident)?>)? for $type:ty: |$this:ident| $value:expr;)*) => {$(
        impl$(<$element $(: $bound)?>)? sealed::Argument for $type {
            #[inline(always)]
            fn value(&self) -> ArgumentValue<'_> {
                let $this = self;
                $value
            }
        }
    )*};
}

static NO_BUFFER: RawHandle = RawHandle(ptr::null_mut());

arguments! {
    <T: Plain> for T: |value| ArgumentValue::Bytes(bytes_of(value));
    <T> for Local<T>: |local| ArgumentValue::Local(local.bytes());
    <T> for Buffer<T>: |buffer| ArgumentValue::Object(buffer.state().raw_place());
    <T> for Option<&Buffer<T>>: |buffer| ArgumentValue::Object(buffer.map_or(&NO_BUFFER, |buffer| buffer.state().raw_place()));
    <T> for SharedBuffer<T>: |shared| ArgumentValue::Shared(shared.allocation());
    for Image: |image| ArgumentValue::Object(image.state().raw_place());
    for Mem: |mem| ArgumentValue::Object(mem.state().raw_place());
    for Pipe: |pipe| ArgumentValue::Object(pipe.state().raw_place());
    for Queue: |queue| ArgumentValue::Object(queue.handle.raw_place());
    for Sampler: |sampler| ArgumentValue::Object(sampler.handle.raw_place());
}
