//! Buffers of typed elements.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::Range;
use std::ptr;

use cl_api::Function;

use super::{Facts, PLAIN_FLAGS, initialize, terminated, without_host_pointer};
use crate::data::zeros;
use crate::{
    BufferCreateType, Context, Error, Mem, MemFlags, Plain, Result, cl_buffer_region, cl_mem,
    limits,
};

/// A smaller buffer is zeroed from the host, which costs less than a queue does.
const LEAST_DEVICE_FILL: usize = 1 << 20;

/// Device memory that holds elements of `T`. It has the accessors of [`MemQueries`](crate::MemQueries).
///
/// [`Queue::read`](crate::Queue::read) and [`Queue::write`](crate::Queue::write) copy slices out and in.
///
/// ```
/// # use cl_runtime::*;
/// # let device = Selector::new().first()?;
/// # let context = Context::new([&device])?;
/// # let queue = Queue::new(&context, &device, Default::default())?;
/// let buffer = Buffer::from_slice(&context, MemFlags::READ_WRITE, &[1, 2, 3, 4])?;
/// queue.write(&buffer, 2, &[30, 40])?;
/// assert_eq!(queue.read_all(&buffer)?, [1, 2, 30, 40]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
pub struct Buffer<T> {
    mem: Mem,
    elements: PhantomData<T>,
}

memory_object!(
    Buffer<T> in mem,
    |raw| Self { mem: Mem::adopt(raw)?, elements: PhantomData },
    "Its contents are initialised before they are read, and host memory behind it outlives it."
);

impl<T: Plain> Buffer<T> {
    /// A buffer with a copy of `data`. `flags` may be any that need no host pointer, a vendor's too.
    ///
    /// # Errors
    ///
    /// `data` is empty or exceeds `max_mem_alloc_size`, or `flags` need a host pointer.
    pub fn from_slice(context: &Context, flags: MemFlags, data: &[T]) -> Result<Self> {
        let flags = without_host_pointer(flags - MemFlags::COPY_HOST_PTR)?;
        if PLAIN_FLAGS.contains(flags) {
            let (flags, host) = (flags | MemFlags::COPY_HOST_PTR, data.as_ptr().cast_mut().cast());
            // SAFETY: with these flags the driver only reads `data`, during the call.
            return unsafe { Self::create(context, flags, data.len(), host) };
        }
        // SAFETY: the buffer is returned only once the copy has filled it.
        let buffer = unsafe { Self::uninitialized(context, flags, data.len()) }?;
        let staged = Self::from_slice(context, MemFlags::READ_ONLY, data)?;
        initialize(context, &buffer.mem, |queue| queue.copy(&staged, .., &buffer, 0))
            .map(|()| buffer)
    }

    /// A buffer whose storage is `data`, which it keeps until the driver has deleted it. Devices that share
    /// the host's memory then need no copy. Kernels rely on the alignment of `T`.
    ///
    /// # Errors
    ///
    /// `data` is empty or exceeds `max_mem_alloc_size`, or `flags` hold more than access flags.
    pub fn from_vec(context: &Context, flags: MemFlags, mut data: Vec<T>) -> Result<Self> {
        let flags = flags - MemFlags::USE_HOST_PTR;
        if !(PLAIN_FLAGS - MemFlags::ALLOC_HOST_PTR).contains(flags) {
            return Err(Error::invalid(format!(
                "{flags} cannot be used with the host's own memory"
            )));
        }
        let (flags, host) = (flags | MemFlags::USE_HOST_PTR, data.as_mut_ptr().cast());
        // SAFETY: the memory is left alone until the driver has deleted the buffer, or else for good.
        let buffer = unsafe { Self::create(context, flags, data.len(), host) }?;
        let data = std::mem::ManuallyDrop::new(data);
        buffer
            .mem
            .on_release(move || drop(std::mem::ManuallyDrop::into_inner(data)))
            .map(|()| buffer)
    }

    /// A buffer of `len` elements whose bytes are all zero. A large one is filled on the device.
    ///
    /// # Errors
    ///
    /// As for [`from_slice`](Self::from_slice).
    pub fn zeroed(context: &Context, flags: MemFlags, len: usize) -> Result<Self> {
        if byte_size::<T>(context, len)? < LEAST_DEVICE_FILL {
            return Self::from_slice(context, without_host_pointer(flags)?, &zeros(len)?);
        }
        // SAFETY: the buffer is returned only once it has been filled.
        let buffer = unsafe { Self::uninitialized(context, flags, len) }?;
        let bytes = Buffer::<u8> { mem: buffer.mem.share(), elements: PhantomData };
        initialize(context, &buffer.mem, |queue| queue.fill(&bytes, .., 0)).map(|()| buffer)
    }

    /// An uninitialised buffer with a list of properties, such as a handle to import. This needs OpenCL 3.0.
    ///
    /// # Errors
    ///
    /// As for [`from_slice`](Self::from_slice), or the driver refuses a property.
    ///
    /// # Safety
    ///
    /// `properties` is a valid list without its final zero. No element is read before it has been
    /// written. While the buffer is mapped, no other API uses imported memory.
    pub unsafe fn with_properties(
        context: &Context,
        flags: MemFlags,
        len: usize,
        properties: &[u64],
    ) -> Result<Self> {
        let supported = context.supports(Function::clCreateBufferWithProperties)?;
        let (flags, size) = (without_host_pointer(flags)?, byte_size::<T>(context, len)?);
        let (properties, no_data) = (terminated(properties), ptr::null_mut());
        // SAFETY: the context is live, these flags take no host pointer, and the caller vouches for the list.
        unsafe {
            let raw = create!(supported => clCreateBufferWithProperties(context.as_ptr(), properties.as_ptr(), flags.raw(), size, no_data))?;
            Self::created(raw, Facts { size, ..Facts::new(context, flags) })
        }
    }

    /// A buffer of `len` elements, without the cost of filling it.
    ///
    /// # Errors
    ///
    /// As for [`from_slice`](Self::from_slice).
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
    /// `host` is what `flags` requires, with `len` elements.
    unsafe fn create(
        context: &Context,
        flags: MemFlags,
        len: usize,
        host: *mut c_void,
    ) -> Result<Self> {
        let size = byte_size::<T>(context, len)?;
        // SAFETY: the context is live, and the caller vouches for `host`.
        unsafe {
            let raw = create!(clCreateBuffer(context.as_ptr(), flags.raw(), size, host))?;
            Self::created(raw, Facts { size, ..Facts::new(context, flags) })
        }
    }

    /// # Safety
    ///
    /// As for [`Mem::created`].
    unsafe fn created(raw: cl_mem, facts: Facts) -> Result<Self> {
        // SAFETY: the contract is the caller's.
        Ok(Self { mem: unsafe { Mem::created(raw, facts) }?, elements: PhantomData })
    }

    /// How many elements the buffer holds.
    #[inline]
    pub fn element_count(&self) -> Result<usize> {
        let size = match self.facts().size {
            0 => crate::MemQueries::size(self)?,
            size => size,
        };
        Ok(size.checked_div(size_of::<T>()).unwrap_or(0))
    }

    /// The same buffer, with elements of another type. Bytes after the last whole element are left out.
    pub fn cast<U: Plain>(&self) -> Buffer<U> {
        Buffer { mem: self.mem.clone(), elements: PhantomData }
    }

    /// A buffer that shares these elements. Its start must be aligned to the device's `mem_base_addr_align`.
    ///
    /// # Errors
    ///
    /// The range is empty, out of bounds or misaligned, or this is a sub-buffer itself.
    pub fn sub_buffer(&self, elements: Range<usize>) -> Result<Self> {
        let (origin, size) = self.byte_range(elements.start, elements.len())?;
        self.held_context().map_or(Ok(()), |context| limits::check_sub_buffer(context, origin))?;
        let (region, kind) = (cl_buffer_region { origin, size }, BufferCreateType::Region.raw());
        // SAFETY: the buffer is live, and `region` is what this type of creation reads.
        unsafe {
            let raw =
                create!(clCreateSubBuffer(self.as_ptr(), 0, kind, (&raw const region).cast()))?;
            Self::created(raw, Facts { size, ..Facts::inside(&self.mem, origin, size) })
        }
    }

    #[inline(always)]
    pub(crate) fn byte_range(&self, offset: usize, count: usize) -> Result<(usize, usize)> {
        bytes_of::<T>(offset, count, self.facts().size.checked_div(size_of::<T>()).unwrap_or(0))
    }
}

fn byte_size<T>(context: &Context, len: usize) -> Result<usize> {
    limits::buffer_size(context, len, size_of::<T>())
}

/// The offset and size in bytes of some of `len` elements. Not every driver's own check allows for overflow.
#[inline(always)]
pub(crate) fn bytes_of<T>(offset: usize, count: usize, len: usize) -> Result<(usize, usize)> {
    if count == 0 || offset.checked_add(count).is_none_or(|end| end > len) {
        return Err(Error::InvalidArgument { reason: out_of_range(offset, count, len) });
    }
    Ok((offset * size_of::<T>(), count * size_of::<T>()))
}

/// Only the text, so that the compiler knows that the caller's result is an error.
#[cold]
#[inline]
fn out_of_range(offset: usize, count: usize, len: usize) -> String {
    format!("{count} elements from {offset} on are no part of a buffer of {len}")
}
