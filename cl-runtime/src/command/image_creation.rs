//! The constructors of images that have contents. They may need a command to put those there.

use std::ptr;

use cl_query::{ImageFormat, MemFlags};

use super::initialize::initialize;
use crate::data::plain::{Plain, zeros};
use crate::error::kinds::Result;
use crate::object::buffer::Buffer;
use crate::object::context::Context;
use crate::object::image::{Image, ImageRequest, ImageShape};
use crate::object::memory::{MemState, PLAIN_FLAGS};
use crate::object::queue::Queue;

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
