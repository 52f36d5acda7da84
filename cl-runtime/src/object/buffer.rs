//! Buffers of typed elements.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::Range;
use std::ptr;

use cl_api::Function;
use cl_query::{
    BufferCreateType, DeviceInfo, DeviceQueries, MemFlags, Status, cl_buffer_region, cl_mem,
};

use super::context::Context;
use super::handle::{Handle, Ownership};
use super::memory::{
    Mem, MemState, PLAIN_FLAGS, memory_object, without_host_pointer, zero_terminated,
};
use super::ranges::{byte_range, byte_span};
use crate::data::plain::Plain;
use crate::error::kinds::{Error, Result};
use crate::ffi::call::create;
use crate::ffi::device::Device;

/// Device memory that holds elements of `T`. It has the accessors of [`MemQueries`](crate::MemQueries).
///
/// [`Queue::read`](crate::command::Commands::read) and [`Queue::write`](crate::command::Commands::write) copy slices out and in.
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
    Buffer<T>,
    self.mem,
    "Its contents are initialised before they are read, and host memory behind it outlives it."
);

impl<T> Buffer<T> {
    /// # Safety
    ///
    /// `raw` is null, or a live buffer whose parents are live. With `Adopt`, the caller gives up a reference to it.
    unsafe fn acquire(raw: cl_mem, ownership: Ownership) -> Result<Self> {
        // SAFETY: the buffer and its parents are live, and with `Adopt` it has a reference to give up.
        Ok(Self { mem: unsafe { Mem::acquire(raw, ownership) }?, elements: PhantomData })
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.state().size.checked_div(size_of::<T>()).unwrap_or(0)
    }

    /// Whether there is no element, as after a cast to a type that is larger than the buffer.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl<T: Plain> Buffer<T> {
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
        let flags = flags | MemFlags::USE_HOST_PTR;
        let host = data.as_mut_ptr().cast();
        // SAFETY: the memory is left alone until the driver has deleted the buffer, or else for good.
        let buffer = unsafe { Self::create(context, flags, data.len(), host) }?;
        let data = std::mem::ManuallyDrop::new(data);
        buffer
            .mem
            .on_deletion(move || drop(std::mem::ManuallyDrop::into_inner(data)))
            .map(|()| buffer)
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
        let flags = without_host_pointer(flags)?;
        let size = context.buffer_size(len, size_of::<T>())?;
        let properties = zero_terminated(properties);
        let no_data = ptr::null_mut();
        // SAFETY: the context is live, these flags take no host pointer, and the caller vouches for the list.
        unsafe {
            let raw = create!(context.lock(); supported => clCreateBufferWithProperties(context.as_ptr(), properties.as_ptr(), flags.raw(), size, no_data))?;
            Self::created(raw, MemState { size, ..MemState::new(context, flags) })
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
    pub(crate) unsafe fn create(
        context: &Context,
        flags: MemFlags,
        len: usize,
        host: *mut c_void,
    ) -> Result<Self> {
        let size = context.buffer_size(len, size_of::<T>())?;
        // SAFETY: the context is live, and `host` is what the flags require, with `size` bytes.
        unsafe {
            let raw =
                create!(context.lock(); clCreateBuffer(context.as_ptr(), flags.raw(), size, host))?;
            Self::created(raw, MemState { size, ..MemState::new(context, flags) })
        }
    }

    /// # Safety
    ///
    /// `raw` is null, or a new buffer that `state` describes, with its one reference.
    unsafe fn created(raw: cl_mem, state: MemState) -> Result<Self> {
        // SAFETY: the state describes the buffer, whose reference the caller gives up.
        Ok(Self { mem: unsafe { Mem::wrap(raw, Ownership::Adopt, state) }?, elements: PhantomData })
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
        let (origin, size) = byte_range::<T>(elements, self.len())?;
        check_alignment(&self.state().context, origin)?;
        let region = cl_buffer_region { origin, size };
        let kind = BufferCreateType::Region.raw();
        // SAFETY: the buffer is live, and `region` is what this type of creation reads.
        let create = || unsafe {
            create!(self.state().lock(); clCreateSubBuffer(self.as_ptr(), 0, kind, (&raw const region).cast()))
        };
        let bytes = origin..origin + size;
        let state = MemState { size, ..MemState::inside(&self.mem, Some(bytes.clone())) };
        let parent = self.state();
        if !parent.context.quirks().releases_sub_buffers_in_order {
            // SAFETY: the driver has just created a buffer of these bytes.
            return unsafe { Self::created(create()?, state) };
        }
        let siblings = parent.sub_buffers.get_or_init(Default::default);
        // SAFETY: `create` makes a sub-buffer of these bytes, of the buffer that is its parent.
        let owned = unsafe { siblings.own(parent.driver(), bytes, vec![parent.owned()], create) }?;
        let handle = Handle::new(owned.into(), parent.tracker(), state);
        Ok(Self { mem: Mem { handle }, elements: PhantomData })
    }

    #[inline(always)]
    pub(crate) fn byte_span(&self, offset: usize, count: usize) -> Result<(usize, usize)> {
        byte_span::<T>(offset, count, self.len())
    }
}

fn check_alignment(context: &Context, origin: usize) -> Result<()> {
    let bytes = |device: &Device| device.mem_base_addr_align().map_or(1, |bits| (bits / 8).max(1));
    match context.held_devices().ok().and_then(|devices| devices.iter().map(bytes).min()) {
        Some(alignment) if !origin.is_multiple_of(alignment as usize) => {
            let key = DeviceInfo::MemBaseAddrAlign;
            let reason = format!(
                "the sub-buffer starts at byte {origin}, but {key} requires a multiple of {alignment} bytes"
            );
            Err(Error::rejected(Status::MisalignedSubBufferOffset, reason))
        }
        _ => Ok(()),
    }
}
