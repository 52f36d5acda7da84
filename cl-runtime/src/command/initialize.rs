//! The constructors of memory that has contents. They may need a command to put those there.

use std::ptr;

use cl_query::{ImageFormat, MemFlags};

use crate::data::plain::{Plain, zeros};
use crate::error::kinds::Result;
use crate::ffi::device::Device;
use crate::object::allocation::Sharing;
use crate::object::buffer::Buffer;
use crate::object::context::Context;
use crate::object::event::Event;
use crate::object::image::{Image, ImageRequest, ImageShape};
use crate::object::memory::{MemState, PLAIN_FLAGS, without_host_pointer};
use crate::object::queue::Queue;
use crate::object::shared::SharedBuffer;

/// A smaller buffer is zeroed from the host, which costs less than a command does.
const LEAST_DEVICE_FILL: usize = 1 << 20;

/// Runs a command that initialises a new object, on a queue of ours.
fn initialize(
    context: &Context,
    device: Option<&Device>,
    command: impl FnOnce(&Queue) -> Result<Event>,
) -> Result<()> {
    command(&Queue::internal(context, device)?)?.wait()
}

impl<T: Plain> Buffer<T> {
    /// A buffer with a copy of `data`. `flags` may be any that need no host pointer, a vendor's too.
    ///
    /// # Errors
    ///
    /// `data` is empty or exceeds `max_mem_alloc_size`, or `flags` need a host pointer.
    pub fn from_slice(context: &Context, flags: MemFlags, data: &[T]) -> Result<Self> {
        let flags = without_host_pointer(flags - MemFlags::COPY_HOST_PTR)?;
        if PLAIN_FLAGS.contains(flags) {
            let flags = flags | MemFlags::COPY_HOST_PTR;
            let host = data.as_ptr().cast_mut().cast();
            // SAFETY: with these flags the driver only reads `data`, during the call.
            return unsafe { Self::create(context, flags, data.len(), host) };
        }
        // SAFETY: the buffer is returned only once the copy has filled it.
        let buffer = unsafe { Self::uninitialized(context, flags, data.len()) }?;
        let staged = Self::from_slice(context, MemFlags::READ_ONLY, data)?;
        initialize(context, None, |queue| queue.copy(&staged, .., &buffer, 0)).map(|()| buffer)
    }

    /// A buffer of `len` elements whose bytes are all zero. A large one is filled on the device.
    ///
    /// # Errors
    ///
    /// As for [`from_slice`](Self::from_slice).
    pub fn zeroed(context: &Context, flags: MemFlags, len: usize) -> Result<Self> {
        if context.buffer_size(len, size_of::<T>())? < LEAST_DEVICE_FILL {
            return Self::from_slice(context, without_host_pointer(flags)?, &zeros(len)?);
        }
        // SAFETY: the buffer is returned only once it has been filled.
        let buffer = unsafe { Self::uninitialized(context, flags, len) }?;
        initialize(context, None, |queue| queue.fill(&buffer.cast::<u8>(), .., 0)).map(|()| buffer)
    }
}

impl ImageRequest<'_> {
    fn holding<T: Plain>(&self, pixels: &[T]) -> Result<Image> {
        self.layout.check_data(self.bytes()?, size_of_val(pixels))?;
        let state = MemState::new(self.context, self.flags);
        if PLAIN_FLAGS.contains(self.flags) {
            // SAFETY: the data has the image's size, and the driver only reads it, during the call.
            return unsafe { self.create(pixels.as_ptr().cast_mut().cast(), state) };
        }
        // SAFETY: there is no host pointer.
        let image = unsafe { self.create(ptr::null_mut(), state) }?;
        let staged = Buffer::from_slice(self.context, MemFlags::READ_ONLY, pixels)?;
        let copy = |queue: &Queue| queue.copy_buffer_to_image(&staged, 0, &image, image.region()?);
        initialize(self.context, None, copy).map(|()| image)
    }
}

impl Image {
    /// An image whose bytes are all zero. `flags` may be any that need no host pointer.
    ///
    /// In a format whose pixels have no standard size, such as a vendor's, it is left uninitialised, and
    /// only kernels can use it.
    ///
    /// # Errors
    ///
    /// No device supports images or the format, an extent is 0 or exceeds the devices' limits, or `flags` need a
    /// host pointer.
    pub fn new(
        context: &Context,
        flags: MemFlags,
        format: ImageFormat,
        shape: ImageShape,
    ) -> Result<Self> {
        let request = ImageRequest::new(context, flags, format, shape, None)?;
        match request.bytes() {
            Ok(bytes) => request.holding(&zeros::<u8>(bytes)?),
            // SAFETY: there is no host pointer.
            Err(_) => unsafe { request.create(ptr::null_mut(), MemState::new(context, flags)) },
        }
    }

    /// An image with a copy of `pixels`, which are packed row by row. `T` may be a channel, a pixel or a byte.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new), or `pixels` differs in size from the image.
    pub fn from_slice<T: Plain>(
        context: &Context,
        flags: MemFlags,
        format: ImageFormat,
        shape: ImageShape,
        pixels: &[T],
    ) -> Result<Self> {
        ImageRequest::new(context, flags - MemFlags::COPY_HOST_PTR, format, shape, None)?
            .holding(pixels)
    }
}

impl<T: Plain> SharedBuffer<T> {
    /// `len` elements whose bytes are all zero.
    ///
    /// # Errors
    ///
    /// A device lacks this kind of memory, or the size is 0 or too large.
    pub fn zeroed(context: &Context, sharing: Sharing<'_>, len: usize) -> Result<Self> {
        Self::initialized(context, sharing, len, |queue, shared| {
            queue.fill_shared(&shared.as_bytes(), .., 0)
        })
    }

    /// A copy of `data`. It fails as [`zeroed`](Self::zeroed) does.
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
        initialize(context, sharing.device(), |queue| fill(queue, &shared)).map(|()| shared)
    }
}
