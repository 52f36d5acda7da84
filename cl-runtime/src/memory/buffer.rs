//! Buffers of typed elements.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::Range;
use std::ptr;

use super::{Facts, PLAIN_FLAGS, without_host_pointer};
use crate::handle::{Handle, known};
use crate::{
    BufferCreateType, Context, Error, Mem, MemFlags, Queue, Result, cl_buffer_region, limits,
};

/// A type that is just its bytes, so that a device can read and write it.
///
/// # Safety
///
/// The type has no padding, holds no pointer or reference, and every bit pattern is a value of it.
pub unsafe trait Plain: Copy + Send + Sync + 'static {}

macro_rules! plain {
    ($($number:ty),*) => {$(
        // SAFETY: a number has no padding and no invalid value.
        unsafe impl Plain for $number {}
    )*};
}

plain!(u8, u16, u32, u64, i8, i16, i32, i64, f32, f64);

// SAFETY: an array has no padding between its elements.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {}

/// Unlike `vec!`, this does not abort when memory runs out.
pub(crate) fn zeros<T: Plain>(len: usize) -> Result<Vec<T>> {
    let mut zeros = Vec::new();
    zeros
        .try_reserve_exact(len)
        .map_err(|_| Error::invalid(format!("there is no host memory for {len} elements")))?;
    // SAFETY: every bit pattern is a `T`.
    zeros.resize(len, unsafe { std::mem::zeroed() });
    Ok(zeros)
}

/// Device memory that holds elements of `T`. It has the accessors of [`MemQueries`](crate::MemQueries).
///
/// [`Queue::read`](crate::Queue::read) and [`Queue::write`](crate::Queue::write) copy slices out and in.
#[derive(Clone)]
pub struct Buffer<T> {
    handle: Handle<Facts>,
    elements: PhantomData<T>,
}

memory_object!(
    Buffer<T>,
    elements,
    "Its contents are initialised before they are read, and host memory behind it outlives it."
);

impl<T: Plain> Buffer<T> {
    /// A buffer with a copy of `data`. `flags` may be any that need no host pointer, a vendor's too.
    pub fn from_slice(context: &Context, flags: MemFlags, data: &[T]) -> Result<Self> {
        let flags = without_host_pointer(flags - MemFlags::COPY_HOST_PTR)?;
        if PLAIN_FLAGS.contains(flags) {
            let (flags, host) = (flags | MemFlags::COPY_HOST_PTR, data.as_ptr().cast_mut().cast());
            // SAFETY: with these flags the driver only reads `data`, during the call.
            return unsafe { Self::create(context, flags, data.len(), host) };
        }
        // Another flag may make the driver read `data` as a struct of pointers, as one of Xilinx's does.
        // SAFETY: the buffer is returned only once the copy has filled it.
        let buffer = unsafe { Self::uninitialized(context, flags, data.len()) }?;
        let source = Self::from_slice(context, MemFlags::READ_ONLY, data)?;
        let queue = Queue::new(context, &context.facts()?.devices[0], Default::default())?;
        let (from, to, size) = (source.as_ptr(), buffer.as_ptr(), size_of_val(data));
        // SAFETY: the objects are live and of one context, and both buffers have `size` bytes.
        unsafe {
            call!(clEnqueueCopyBuffer(
                queue.as_ptr(),
                from,
                to,
                0,
                0,
                size,
                0,
                ptr::null(),
                ptr::null_mut()
            ))
        }?;
        queue.finish().map(|()| buffer)
    }

    /// A buffer of `len` elements whose bytes are all zero.
    pub fn zeroed(context: &Context, flags: MemFlags, len: usize) -> Result<Self> {
        // The driver's verdict on the size comes before any host memory is touched.
        // SAFETY: the buffer is never read.
        drop(unsafe { Self::uninitialized(context, flags, len) }?);
        Self::from_slice(context, flags, &zeros(len)?)
    }

    /// A buffer of `len` elements, without the cost of filling it.
    ///
    /// # Safety
    ///
    /// No element is read before it has been written: a driver may hand out uninitialised host memory.
    pub unsafe fn uninitialized(context: &Context, flags: MemFlags, len: usize) -> Result<Self> {
        // SAFETY: these flags take no host pointer.
        unsafe { Self::create(context, without_host_pointer(flags)?, len, ptr::null_mut()) }
    }

    /// # Safety
    ///
    /// `host` is what `flags` asks for, with `len` elements.
    unsafe fn create(
        context: &Context,
        flags: MemFlags,
        len: usize,
        host: *mut c_void,
    ) -> Result<Self> {
        let size = len.checked_mul(size_of::<T>()).filter(|size| *size > 0);
        let size = size.ok_or_else(|| {
            Error::invalid(format!(
                "OpenCL has no buffer of {len} elements of {} bytes",
                size_of::<T>()
            ))
        })?;
        limits::check_buffer(context, size)?;
        // SAFETY: the context is live, and the caller vouches for `host`.
        let raw = unsafe { create!(clCreateBuffer(context.as_ptr(), flags.raw(), size, host)) }?;
        let facts = Facts { size: Ok(size), ..Facts::new(context) };
        // SAFETY: a new object comes with one reference.
        Ok(Self { handle: unsafe { Handle::new(raw, facts) }?, elements: PhantomData })
    }

    /// How many elements the buffer holds.
    #[inline]
    pub fn element_count(&self) -> Result<usize> {
        Ok(known(&self.facts().size)?.checked_div(size_of::<T>()).unwrap_or(0))
    }

    /// A buffer that shares these elements. Its start must be aligned to the device's `mem_base_addr_align`.
    pub fn sub_buffer(&self, elements: Range<usize>) -> Result<Self> {
        let (origin, size) = self.byte_range(elements.start, elements.len())?;
        let region = cl_buffer_region { origin, size };
        let kind = BufferCreateType::Region.raw();
        // SAFETY: the buffer is live, and `region` is what this type of creation reads.
        let raw = unsafe {
            create!(clCreateSubBuffer(self.as_ptr(), 0, kind, (&raw const region).cast()))
        }?;
        let facts = Facts {
            context: self.held_context().map(Context::share),
            parent: Ok(Some(Mem { handle: self.handle.share() })),
            size: Ok(size),
        };
        // SAFETY: a new object comes with one reference.
        Ok(Self { handle: unsafe { Handle::new(raw, facts) }?, elements: PhantomData })
    }

    #[inline]
    pub(crate) fn facts(&self) -> &Facts {
        self.handle.facts()
    }

    /// The offset and size in bytes. Drivers check ranges too, but not all of them allow for overflow.
    #[inline]
    pub(crate) fn byte_range(&self, offset: usize, count: usize) -> Result<(usize, usize)> {
        let len = self.element_count()?;
        if count == 0 || offset.checked_add(count).is_none_or(|end| end > len) {
            return Err(out_of_range(offset, count, len));
        }
        Ok((offset * size_of::<T>(), count * size_of::<T>()))
    }
}

#[cold]
fn out_of_range(offset: usize, count: usize, len: usize) -> Error {
    Error::invalid(format!("{count} elements from {offset} on are no part of a buffer of {len}"))
}
