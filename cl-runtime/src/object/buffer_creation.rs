//! Creates buffers that need no command to fill them.

use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ptr;

use cl_api::Function;
use cl_query::{DeviceInfo, DeviceQueries, MemFlags, Status};

use super::allocation::ALIGNMENT;
use super::buffer::Buffer;
use super::context::Context;
use super::limits::{base_alignment, highest_limit};
use super::memory::{MemState, zero_terminated};
use super::memory_flags::{PLAIN_FLAGS, UNRESTRICTED_SIZE, check_consistent, without_host_pointer};
use super::ranges::size_in_bytes;
use crate::data::plain::Plain;
use crate::error::kinds::{Error, Result};
use crate::ffi::call::create;

impl<T: Plain> Buffer<T> {
    /// Creates a buffer that uses `data` as its storage, and keeps it until the driver has deleted the buffer.
    ///
    /// A device that shares the host's memory then needs no second copy. Kernels rely on the devices'
    /// `mem_base_addr_align`, so the elements are first moved to an address with that alignment.
    ///
    #[doc = spec!(clCreateBuffer)]
    ///
    /// # Errors
    ///
    /// It fails if `data` exceeds the devices' `max_mem_alloc_size`, or if `flags` hold anything but access flags.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let buffer = Buffer::from_vec(&context, MemFlags::READ_WRITE, vec![1, 2, 3])?;
    /// assert_eq!(*queue.map(&buffer, ..)?, [1, 2, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clCreateBuffer", alias = "CL_MEM_USE_HOST_PTR")]
    pub fn from_vec(context: &Context, flags: MemFlags, mut data: Vec<T>) -> Result<Self> {
        let flags = flags - MemFlags::USE_HOST_PTR;
        if !(PLAIN_FLAGS - MemFlags::ALLOC_HOST_PTR).contains(flags) {
            return Err(Error::invalid(format!(
                "{flags} cannot be used with the host's own memory"
            )));
        }
        if checked_size::<T>(context, flags, data.len())? == 0 {
            return Self::empty(context, flags);
        }
        let alignments = context.held_devices()?.iter().map(base_alignment);
        let host = move_to_alignment(&mut data, alignments.fold(ALIGNMENT, usize::max))?;
        let flags = flags | MemFlags::USE_HOST_PTR;
        // SAFETY: the memory is left alone until the driver has deleted the buffer, or else for good.
        let buffer = unsafe { Self::create(context, flags, data.len(), host) }?;
        let data = ManuallyDrop::new(data);
        buffer.as_ref().on_deletion(move || drop(ManuallyDrop::into_inner(data))).map(|()| buffer)
    }

    /// Creates an uninitialised buffer with a list of properties, such as a handle to import. This needs OpenCL 3.0.
    ///
    #[doc = spec!(clCreateBufferWithProperties)]
    ///
    /// # Errors
    ///
    /// It fails as [`from_slice`](Self::from_slice) does, or with [`Error::Rejected`] if the driver refuses a property.
    ///
    /// # Safety
    ///
    /// `properties` must be a valid list, without its final zero. No element may be read before it has been written.
    /// While the buffer is mapped, no other API may use imported memory.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// // SAFETY: an empty list is valid, and the fill writes each element before it is read.
    /// let buffer = unsafe { Buffer::with_properties(&context, MemFlags::READ_WRITE, 2, &[]) }?;
    /// queue.fill(&buffer, .., 7)?;
    /// assert_eq!(queue.read_all(&buffer)?, [7, 7]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clCreateBufferWithProperties")]
    pub unsafe fn with_properties(
        context: &Context,
        flags: MemFlags,
        len: usize,
        properties: &[u64],
    ) -> Result<Self> {
        let supported = context.supports(Function::clCreateBufferWithProperties)?;
        let flags = without_host_pointer(flags)?;
        let size = checked_size::<T>(context, flags, len)?;
        if size == 0 && properties.is_empty() {
            return Self::empty(context, flags);
        }
        let list = zero_terminated(properties);
        // SAFETY: the context is live, these flags take no host pointer, and the list is valid and ends in zero.
        let created = unsafe {
            create!(context.lock(); supported => clCreateBufferWithProperties(context.as_ptr(), list.as_ptr(), flags.raw(), size, ptr::null_mut()))
        };
        let raw = created.map_err(|error| {
            explain_creation(context, flags, size, error.into()).explained(|status| {
                let about_list =
                    [Status::InvalidProperty, Status::InvalidDevice, Status::InvalidOperation];
                about_list
                    .contains(&status)
                    .then(|| format!("the driver refuses the buffer's properties {properties:#x?}"))
            })
        })?;
        // SAFETY: the driver has just created this buffer.
        unsafe { Self::created(raw, MemState { size, ..MemState::new(context, flags) }) }
    }

    /// Creates a buffer of `len` elements, without the cost of filling it.
    ///
    #[doc = spec!(clCreateBuffer)]
    ///
    /// # Errors
    ///
    /// It fails as [`from_slice`](Self::from_slice) does.
    ///
    /// # Safety
    ///
    /// No element may be read before it has been written, since a driver may hand out uninitialised host memory.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// // SAFETY: the write sets each element before it is read.
    /// let buffer = unsafe { Buffer::uninitialized(&context, MemFlags::READ_WRITE, 2) }?;
    /// queue.write(&buffer, 0, &[1, 2])?;
    /// assert_eq!(queue.read_all(&buffer)?, [1, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clCreateBuffer")]
    pub unsafe fn uninitialized(context: &Context, flags: MemFlags, len: usize) -> Result<Self> {
        // SAFETY: these flags take no host pointer.
        unsafe { Self::create(context, without_host_pointer(flags)?, len, ptr::null_mut()) }
    }

    /// OpenCL has no empty buffer, so this one has a byte that no command reaches.
    pub(super) fn empty(context: &Context, flags: MemFlags) -> Result<Self> {
        let flags = flags & (PLAIN_FLAGS - MemFlags::IMMUTABLE_EXT);
        // SAFETY: the context is live, and these flags take no host pointer.
        let created = unsafe {
            create!(context.lock(); clCreateBuffer(context.as_ptr(), flags.raw(), 1, ptr::null_mut()))
        };
        let raw = created.map_err(|error| explain_creation(context, flags, 0, error.into()))?;
        // SAFETY: the driver has just created this buffer, and it has at least the 0 bytes of a new state.
        unsafe { Self::created(raw, MemState::new(context, flags)) }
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
        let size = checked_size::<T>(context, flags, len)?;
        if size == 0 {
            return Self::empty(context, flags);
        }
        // SAFETY: the context is live, and `host` is what the flags require, with `size` bytes.
        let created = unsafe {
            create!(context.lock(); clCreateBuffer(context.as_ptr(), flags.raw(), size, host))
        };
        let raw = created.map_err(|error| explain_creation(context, flags, size, error.into()))?;
        // SAFETY: the driver has just created this buffer.
        unsafe { Self::created(raw, MemState { size, ..MemState::new(context, flags) }) }
    }
}

/// The size in bytes of a new buffer. Some drivers accept one past their limit, and crash at its first use.
pub(crate) fn checked_size<T>(context: &Context, flags: MemFlags, len: usize) -> Result<usize> {
    check_consistent(flags)?;
    let size = size_in_bytes::<T>(len)?;
    let is_unrestricted =
        flags.contains(UNRESTRICTED_SIZE) && !context.quirks().ignores_unknown_memory_flags;
    if is_unrestricted { Ok(size) } else { check_size(context, size).map(|()| size) }
}

fn check_size(context: &Context, size: usize) -> Result<()> {
    context.check_allocation("the buffer's size in bytes", size as u128, Status::InvalidBufferSize)
}

#[cold]
fn explain_creation(context: &Context, flags: MemFlags, size: usize, error: Error) -> Error {
    if error.status() == Some(Status::InvalidBufferSize)
        && let Err(too_large) = check_size(context, size)
    {
        return too_large;
    }
    error.explained(|status| match status {
        Status::InvalidValue if flags.contains(MemFlags::IMMUTABLE_EXT) => Some(format!(
            "the driver refuses the flags {flags}: an immutable buffer needs cl_ext_immutable_memory_objects, its data at creation, and no flag for writing"
        )),
        Status::InvalidValue | Status::InvalidHostPtr => Some(format!("the driver refuses a buffer with the flags {flags}")),
        Status::InvalidBufferSize | Status::MemObjectAllocationFailure => {
            let total = highest_limit(context.held_devices().ok()?, |device| device.global_mem_size().ok())?;
            Some(format!("the driver cannot allocate a buffer of {size} bytes; {} is {total}", DeviceInfo::GlobalMemSize))
        }
        _ => None,
    })
}

/// Moves the elements' bytes up inside the vector's allocation, and returns where they are now. `data` is not empty.
fn move_to_alignment<T: Plain>(data: &mut Vec<T>, alignment: usize) -> Result<*mut c_void> {
    let size = size_of_val(data.as_slice());
    if !data.as_ptr().addr().is_multiple_of(alignment) {
        data.try_reserve_exact(alignment.div_ceil(size_of::<T>()))
            .or(Err(Error::OutOfMemory { bytes: size as u128 + alignment as u128 }))?;
    }
    let start = data.as_mut_ptr().cast::<u8>();
    let aligned = start.map_addr(|address| address.next_multiple_of(alignment));
    if aligned != start {
        // SAFETY: the allocation has `alignment` spare bytes, and a `Plain` type needs no drop.
        unsafe { start.copy_to(aligned, size) };
    }
    Ok(aligned.cast())
}
