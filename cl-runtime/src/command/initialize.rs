//! The constructors of buffers and shared memory that have contents. They may need a command to put those there.

use cl_query::MemFlags;

use crate::data::plain::{Plain, bytes_of_slice, zeros};
use crate::error::kinds::Result;
use crate::ffi::device::Device;
use crate::object::allocation::Sharing;
use crate::object::buffer::Buffer;
use crate::object::buffer_creation::checked_size;
use crate::object::context::Context;
use crate::object::event::Event;
use crate::object::memory_flags::{PLAIN_FLAGS, UNRESTRICTED_SIZE, without_host_pointer};
use crate::object::queue::Queue;
use crate::object::ranges::size_in_bytes;
use crate::object::shared::SharedBuffer;

/// A smaller buffer is zeroed from the host, which costs less than a command does.
const LEAST_DEVICE_FILL: usize = 1 << 20;

/// Likewise, a smaller one is copied at its creation on every driver.
const LEAST_WRITE: usize = 1 << 20;

/// Runs a command that initialises a new object, on a queue of ours.
pub(crate) fn initialize(
    context: &Context,
    device: Option<&Device>,
    command: impl FnOnce(&Queue) -> Result<Event>,
) -> Result<()> {
    command(&Queue::internal(context, device)?)?.wait()
}

impl<T: Plain> Buffer<T> {
    /// Creates a buffer with a copy of `data`. `flags` may be any that need no host pointer, including a vendor's.
    ///
    #[doc = spec!(clCreateBuffer)]
    ///
    /// # Errors
    ///
    /// It fails if `data` exceeds the devices' `max_mem_alloc_size`, or if `flags` contradict each other or need a host
    /// pointer.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let buffer = Buffer::from_slice(&context, MemFlags::READ_ONLY, &[0.5_f32, 1.5])?;
    /// assert_eq!(queue.read_all(&buffer)?, [0.5, 1.5]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clCreateBuffer")]
    pub fn from_slice(context: &Context, flags: MemFlags, data: &[T]) -> Result<Self> {
        size_in_bytes::<T>(data.len())?;
        Buffer::from_bytes(context, flags, bytes_of_slice(data)).map(Buffer::into_elements)
    }

    /// Creates a buffer of `len` elements whose bytes are all zero. A large one is filled on the device.
    ///
    #[doc = spec!(clCreateBuffer)]
    ///
    /// # Errors
    ///
    /// It fails as [`from_slice`](Self::from_slice) does.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let buffer = Buffer::<u32>::zeroed(&context, MemFlags::READ_WRITE, 3)?;
    /// assert_eq!(queue.read_all(&buffer)?, [0, 0, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clCreateBuffer")]
    pub fn zeroed(context: &Context, flags: MemFlags, len: usize) -> Result<Self> {
        Buffer::zeroed_bytes(context, flags, size_in_bytes::<T>(len)?).map(Buffer::into_elements)
    }
}

impl Buffer<u8> {
    fn from_bytes(context: &Context, flags: MemFlags, data: &[u8]) -> Result<Self> {
        let flags = without_host_pointer(flags - MemFlags::COPY_HOST_PTR)?;
        let copied = |flags| {
            // SAFETY: with these flags the driver only reads `data`, during the call, and never if it is empty.
            unsafe {
                Self::create(
                    context,
                    flags | MemFlags::COPY_HOST_PTR,
                    data.len(),
                    data.as_ptr().cast_mut().cast(),
                )
            }
        };
        let unwritable =
            MemFlags::HOST_READ_ONLY | MemFlags::HOST_NO_ACCESS | MemFlags::IMMUTABLE_EXT;
        if context.quirks().copies_host_pointer_slowly
            && data.len() >= LEAST_WRITE
            && !flags.intersects(unwritable)
        {
            // SAFETY: the buffer is returned only once the write has filled it.
            let buffer = unsafe { Self::uninitialized(context, flags, data.len()) }?;
            return initialize(context, None, |queue| queue.write(&buffer, 0, data))
                .map(|()| buffer);
        }
        let must_stage =
            context.quirks().rereads_copied_memory && !flags.contains(MemFlags::IMMUTABLE_EXT);
        if data.is_empty() || PLAIN_FLAGS.contains(flags) && !must_stage {
            return copied(flags);
        }
        // SAFETY: the buffer is returned only once the copy has filled it.
        let buffer = unsafe { Self::uninitialized(context, flags, data.len()) }?;
        let staged = copied(MemFlags::READ_ONLY | flags & UNRESTRICTED_SIZE)?;
        initialize(context, None, |queue| queue.copy(&staged, .., &buffer, 0)).map(|()| buffer)
    }

    fn zeroed_bytes(context: &Context, flags: MemFlags, len: usize) -> Result<Self> {
        if checked_size::<u8>(context, flags, len)? < LEAST_DEVICE_FILL
            || flags.contains(MemFlags::IMMUTABLE_EXT)
        {
            return Self::from_bytes(context, without_host_pointer(flags)?, &zeros(len)?);
        }
        // SAFETY: the buffer is returned only once it has been filled.
        let buffer = unsafe { Self::uninitialized(context, flags, len) }?;
        initialize(context, None, |queue| queue.fill(&buffer, .., 0)).map(|()| buffer)
    }
}

impl<T: Plain> SharedBuffer<T> {
    /// Allocates `len` elements whose bytes are all zero.
    ///
    #[doc = spec!(clSVMAlloc; usm: clHostMemAllocINTEL, clDeviceMemAllocINTEL, clSharedMemAllocINTEL)]
    ///
    /// # Errors
    ///
    /// It fails with an error that [`is_unsupported`](crate::Error::is_unsupported) if no device has this kind of
    /// memory. It also fails if the size exceeds the devices' `max_mem_alloc_size`, or memory runs out.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// use cl_runtime::shared::{SharedBuffer, Sharing};
    ///
    /// let shared = SharedBuffer::<u32>::zeroed(&context, Sharing::CoarseSvm, 3)?;
    /// assert_eq!(*queue.map_shared(&shared, ..)?, [0, 0, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clSVMAlloc", alias = "clHostMemAllocINTEL", alias = "clDeviceMemAllocINTEL")]
    #[doc(alias = "clSharedMemAllocINTEL")]
    pub fn zeroed(context: &Context, sharing: Sharing<'_>, len: usize) -> Result<Self> {
        Self::initialized(context, sharing, len, |queue, shared| {
            queue.fill_shared(&shared.as_bytes(), .., 0)
        })
    }

    /// Allocates shared memory with a copy of `data`.
    ///
    #[doc = spec!(clSVMAlloc)]
    ///
    /// # Errors
    ///
    /// It fails as [`zeroed`](Self::zeroed) does.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// use cl_runtime::shared::{SharedBuffer, Sharing};
    ///
    /// let shared = SharedBuffer::from_slice(&context, Sharing::CoarseSvm, &[1, 2, 3])?;
    /// assert_eq!(*queue.map_shared(&shared, 1..)?, [2, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clSVMAlloc")]
    pub fn from_slice(context: &Context, sharing: Sharing<'_>, data: &[T]) -> Result<Self> {
        Self::initialized(context, sharing, data.len(), |queue, shared| {
            queue.write_shared(shared, 0, data)
        })
    }

    fn initialized(
        context: &Context,
        sharing: Sharing<'_>,
        len: usize,
        fill: impl FnOnce(&Queue, &Self) -> Result<Event>,
    ) -> Result<Self> {
        // SAFETY: the buffer is returned only once it has been filled.
        let shared = unsafe { Self::uninitialized(context, sharing, len) }?;
        initialize(context, shared.allocation().users.first(), |queue| fill(queue, &shared))
            .map(|()| shared)
    }
}
