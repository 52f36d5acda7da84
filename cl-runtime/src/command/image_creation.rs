//! The constructors of images that have contents. They may need a command to put those there.

use std::ptr;

use cl_query::{ImageFormat, MemFlags};

use super::initialize::initialize;
use crate::data::plain::{Plain, bytes_of_slice, zeros};
use crate::error::kinds::Result;
use crate::object::buffer::Buffer;
use crate::object::context::Context;
use crate::object::image::{Image, ImageRequest, ImageShape};
use crate::object::memory::MemState;
use crate::object::memory_flags::PLAIN_FLAGS;
use crate::object::pitched::{Pitched, Pitches};
use crate::object::queue::Queue;

impl ImageRequest<'_> {
    /// `pixels` are packed.
    fn holding(&self, pixels: &[u8]) -> Result<Image> {
        // This is what keeps the driver inside `pixels`.
        Pitched::from(self.shape).pitches_in::<u8>(&self.layout, self.layout.size, pixels.len())?;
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
    /// Creates an image whose bytes are all zero. `flags` may be any that need no host pointer.
    ///
    /// If the format's pixels have no standard size, as in a vendor's format, the image is left uninitialised, and only
    /// kernels can use it.
    ///
    #[doc = spec!(clCreateImage, clCreateImage2D, clCreateImage3D)]
    ///
    /// # Errors
    ///
    /// It fails if no device supports images or the format, if an extent is 0 or exceeds the devices' limits, or if
    /// `flags` need a host pointer. The error for a format names the nearest supported one.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let format =
    ///     ImageFormat { channel_order: ChannelOrder::Rgba, channel_type: ChannelType::Float };
    /// let image = Image::new(&context, MemFlags::READ_WRITE, format, ImageShape::Plane(64, 48))?;
    /// assert_eq!((image.width()?, image.height()?), (64, 48));
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clCreateImage", alias = "clCreateImage2D", alias = "clCreateImage3D")]
    pub fn new(
        context: &Context,
        flags: MemFlags,
        format: ImageFormat,
        shape: ImageShape,
    ) -> Result<Self> {
        let request = ImageRequest::new(context, flags, format, shape, None)?;
        match request.layout.pixel_size {
            Some(size) => {
                request.holding(&zeros(request.layout.size.iter().product::<usize>() * size)?)
            }
            // SAFETY: there is no host pointer.
            None => unsafe { request.create(ptr::null_mut(), MemState::new(context, flags)) },
        }
    }

    /// Creates an image with a copy of `pixels`. `T` may be a channel, a pixel or a byte of the format.
    ///
    /// The pixels are packed row by row, unless the shape has a [row pitch](ImageShape::with_row_pitch).
    ///
    #[doc = spec!(clCreateImage)]
    ///
    /// # Errors
    ///
    /// It fails as [`new`](Self::new) does, or if `T` does not suit the format, or the size of `pixels` does not suit
    /// the shape.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let format =
    ///     ImageFormat { channel_order: ChannelOrder::R, channel_type: ChannelType::Float };
    /// let pixels = [0.0_f32, 0.25, 0.5, 1.0];
    /// let shape = ImageShape::Plane(2, 2);
    /// let image = Image::from_slice(&context, MemFlags::READ_ONLY, format, shape, &pixels)?;
    /// assert_eq!(queue.read_image_all::<f32>(&image)?, pixels);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clCreateImage")]
    pub fn from_slice<T: Plain>(
        context: &Context,
        flags: MemFlags,
        format: ImageFormat,
        shape: impl Into<Pitched<ImageShape>>,
        pixels: &[T],
    ) -> Result<Self> {
        let shape = shape.into();
        let flags = flags - MemFlags::COPY_HOST_PTR;
        let request = ImageRequest::new(context, flags, format, shape.extent, None)?;
        request.require_pixel_size()?;
        let size = request.layout.size;
        let pitches = shape.pitches_in::<T>(&request.layout, size, pixels.len())?;
        let bytes = bytes_of_slice(pixels);
        if shape.is_packed() {
            return request.holding(bytes);
        }
        request.holding(&without_padding(bytes, size, pitches)?)
    }
}

/// Given a pitch, a driver reads the last row's padding too, and takes only whole pixels of padding.
fn without_padding(
    bytes: &[u8],
    [_, height, depth]: [usize; 3],
    pitches: Pitches,
) -> Result<Vec<u8>> {
    let mut packed = zeros(pitches.row_size * height * depth)?;
    let rows = bytes.chunks(pitches.slice).flat_map(|slice| slice.chunks(pitches.row).take(height));
    for (target, row) in packed.chunks_mut(pitches.row_size).zip(rows) {
        target.copy_from_slice(&row[..pitches.row_size]);
    }
    Ok(packed)
}
