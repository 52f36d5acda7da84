//! Images.

use std::ffi::c_void;
use std::ptr;

use cl_api::Function;
use cl_query::{
    DeviceInfo, DeviceQueries, ImageFormat, ImageQueries, InfoKey, MemFlags, MemObjectType, Status,
    cl_image_desc, cl_image_format, cl_mem,
};

use super::buffer::Buffer;
use super::context::Context;
use super::driver::answers;
use super::format::{Layout, pixel_size, region_size};
use super::handle::Ownership;
use super::limits::{check_limit, highest_limit};
use super::memory::{Mem, MemState, memory_object, without_host_pointer, zero_terminated};
use crate::data::plain::Plain;
use crate::error::kinds::{Error, Result, require};
use crate::ffi::call::{create, list};
use crate::ffi::device::Device;

/// An image. It has the accessors of [`ImageQueries`] and of [`MemQueries`](crate::MemQueries).
///
/// ```
/// # use cl_runtime::*;
/// # let device = Selector::new().first()?;
/// # let context = Context::new([&device])?;
/// # let queue = Queue::new(&context, &device, Default::default())?;
/// let format = ImageFormat { channel_order: ChannelOrder::Rgba, channel_type: ChannelType::UnormInt8 };
/// let (red, blue) = ([255_u8, 0, 0, 255], [0, 0, 255, 255]);
/// let image = Image::from_slice(&context, MemFlags::READ_ONLY, format, ImageShape::Plane(2, 1), &[red, blue])?;
///
/// let mut pixels = [[0_u8; 4]; 2];
/// queue.read_image(&image, image.region()?, &mut pixels)?;
/// assert_eq!(pixels, [red, blue]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
pub struct Image {
    mem: Mem,
}

memory_object!(Image, self.mem, "Its pixels are initialised before they are read.");
answers!(ImageInfo for Image, clGetImageInfo, |image| image.state().lock(); image.as_ptr());

/// The kind and size of an image, in pixels. OpenCL 1.1 has only `Plane` and `Volume`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ImageShape {
    /// A 1D image: its width.
    Line(usize),
    /// A 2D image: its width and height.
    Plane(usize, usize),
    /// A 3D image: its width, height and depth.
    Volume(usize, usize, usize),
    /// An array of 1D images: their width and their number.
    LineArray(usize, usize),
    /// An array of 2D images: their width, their height and their number.
    PlaneArray(usize, usize, usize),
}

impl ImageShape {
    fn description(self) -> Result<cl_image_desc> {
        let (kind, [image_width, image_height, image_depth, image_array_size]) = match self {
            Self::Line(width) => (MemObjectType::Image1d, [width, 1, 1, 1]),
            Self::Plane(width, height) => (MemObjectType::Image2d, [width, height, 1, 1]),
            Self::Volume(width, height, depth) => {
                (MemObjectType::Image3d, [width, height, depth, 1])
            }
            Self::LineArray(width, count) => (MemObjectType::Image1dArray, [width, 1, 1, count]),
            Self::PlaneArray(width, height, count) => {
                (MemObjectType::Image2dArray, [width, height, 1, count])
            }
        };
        // No pixel is wider than this. Some drivers multiply the sizes before they check them.
        let bytes = [image_width, image_height, image_depth, image_array_size]
            .into_iter()
            .try_fold(16, usize::checked_mul);
        if matches!(bytes, None | Some(0)) {
            return Err(Error::invalid(format!("OpenCL has no image of the shape {self:?}")));
        }
        Ok(cl_image_desc {
            image_type: kind.raw(),
            image_width,
            image_height,
            image_depth,
            image_array_size,
            image_row_pitch: 0,
            image_slice_pitch: 0,
            num_mip_levels: 0,
            num_samples: 0,
            buffer: ptr::null_mut(),
        })
    }
}

/// The checked arguments of a new image.
pub(crate) struct ImageRequest<'a> {
    pub context: &'a Context,
    pub flags: MemFlags,
    shape: ImageShape,
    description: cl_image_desc,
    pub layout: Layout,
}

impl<'a> ImageRequest<'a> {
    pub(crate) fn new(
        context: &'a Context,
        flags: MemFlags,
        format: ImageFormat,
        shape: ImageShape,
        buffer: Option<&Mem>,
    ) -> Result<Self> {
        context.require_feature("images", DeviceQueries::image_support)?;
        let flags = without_host_pointer(flags)?;
        let mut description = shape.description()?;
        if let Some(buffer) = buffer {
            description.buffer = buffer.as_ptr();
            if let ImageShape::Line(_) = shape {
                description.image_type = MemObjectType::Image1dBuffer.raw();
            }
        }
        let cl_image_desc { image_width, image_height, image_depth, image_array_size, .. } =
            description;
        let kind = description.image_type.into();
        let size = region_size(kind, [image_width, image_height, image_depth, image_array_size]);
        let layout = Layout { kind, format, size, pixel_size: pixel_size(format) };
        check_image(context, &layout)?;
        Ok(Self { context, flags, shape, description, layout })
    }

    pub(crate) fn bytes(&self) -> Result<usize> {
        Ok(self.layout.size.iter().product::<usize>() * self.layout.pixel_size()?)
    }

    /// # Safety
    ///
    /// `host` is null, or has the image's packed pixels, and then the flags are plain.
    pub(crate) unsafe fn create(&self, host: *mut c_void, state: MemState) -> Result<Image> {
        let copy = if host.is_null() { MemFlags::empty() } else { MemFlags::COPY_HOST_PTR };
        let context = self.context.as_ptr();
        let lock = self.context.lock();
        let flags = (self.flags | copy).raw();
        let format = cl_image_format::from(self.layout.format);
        let raw = match (self.context.supports(Function::clCreateImage), self.shape) {
            // SAFETY: the context is live, the structs outlive the call, and `host` is null or has all pixels.
            (Ok(supported), _) => unsafe {
                create!(lock; supported => clCreateImage(context, flags, &format, &self.description, host))
            },
            (Err(error), _) if !self.description.buffer.is_null() => return Err(error),
            // SAFETY: the context is live, and `host` is null or has all pixels, packed as a pitch of 0 says.
            (Err(_), ImageShape::Plane(width, height)) => unsafe {
                create!(lock; clCreateImage2D(context, flags, &format, width, height, 0, host))
            },
            // SAFETY: the context is live, and `host` is null or has all pixels, packed as pitches of 0 say.
            (Err(_), ImageShape::Volume(width, height, depth)) => unsafe {
                create!(lock; clCreateImage3D(context, flags, &format, width, height, depth, 0, 0, host))
            },
            (Err(error), _) => return Err(error),
        }?;
        // SAFETY: the driver has just created the image from this request.
        unsafe { self.wrap(raw, state) }
    }

    /// # Safety
    ///
    /// `raw` is null, or a new image of this request with its one reference.
    unsafe fn wrap(&self, raw: cl_mem, state: MemState) -> Result<Image> {
        let state = MemState { layout: Ok(self.layout), ..state };
        // SAFETY: the state describes the image, whose reference the caller gives up.
        Ok(Image { mem: unsafe { Mem::wrap(raw, Ownership::Adopt, state) }? })
    }
}

impl Image {
    /// # Safety
    ///
    /// `raw` is null, or a live image whose parents are live. With `Adopt`, the caller gives up a reference to it.
    unsafe fn acquire(raw: cl_mem, ownership: Ownership) -> Result<Self> {
        // SAFETY: the image and its parents are live, and with `Adopt` it has a reference to give up.
        Ok(Self { mem: unsafe { Mem::acquire(raw, ownership) }? })
    }

    /// An image that shares the buffer's memory and flags.
    ///
    /// A `Line` is an `image1d_buffer_t`, and needs OpenCL 1.2. A `Plane` needs `cl_khr_image2d_from_buffer`,
    /// and a width that is a multiple of the device's `image_pitch_alignment`.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new), or the shape is neither of those, or the buffer is too small.
    pub fn from_buffer<T: Plain>(
        buffer: &Buffer<T>,
        format: ImageFormat,
        shape: ImageShape,
    ) -> Result<Self> {
        let context = &buffer.state().context;
        let parent = buffer.as_ref();
        let request = ImageRequest::new(context, MemFlags::empty(), format, shape, Some(parent))?;
        check_image_from_buffer(context, shape)?;
        buffer.byte_span(0, request.bytes()?.div_ceil(size_of::<T>().max(1)))?;
        // SAFETY: there is no host pointer.
        unsafe { request.create(ptr::null_mut(), MemState::inside(parent, None)) }
    }

    /// An uninitialised image with a list of properties, such as a handle to import. This needs OpenCL 3.0.
    ///
    /// # Safety
    ///
    /// As for [`Buffer::with_properties`].
    pub unsafe fn with_properties(
        context: &Context,
        flags: MemFlags,
        format: ImageFormat,
        shape: ImageShape,
        properties: &[u64],
    ) -> Result<Self> {
        let supported = context.supports(Function::clCreateImageWithProperties)?;
        let request = ImageRequest::new(context, flags, format, shape, None)?;
        let properties = zero_terminated(properties);
        let format = cl_image_format::from(format);
        // SAFETY: the context is live, these flags take no host pointer, and the caller vouches for the list.
        unsafe {
            let raw = create!(context.lock(); supported => clCreateImageWithProperties(
                context.as_ptr(), properties.as_ptr(), flags.raw(), &format, &request.description, ptr::null_mut()
            ))?;
            request.wrap(raw, MemState::new(context, flags))
        }
    }

    pub(crate) fn layout(&self) -> Result<&Layout> {
        require(&self.state().layout)
    }

    /// The formats that at least one of the context's devices supports for images of this kind and use.
    pub fn supported_formats(
        context: &Context,
        flags: MemFlags,
        kind: MemObjectType,
    ) -> Result<Vec<ImageFormat>> {
        let blank = cl_image_format { image_channel_order: 0, image_channel_data_type: 0 };
        // SAFETY: the context is live, and `list!` passes a list of the stated capacity.
        let formats = unsafe {
            list!(context.lock(); clGetSupportedImageFormats(context.as_ptr(), flags.raw(), kind.raw()), blank)
        }?;
        Ok(formats.into_iter().map(ImageFormat::from).collect())
    }

    /// The buffer that the image was made from, if any.
    pub fn buffer(&self) -> Result<Option<Mem>> {
        match ImageQueries::buffer(self)? {
            Some(_) => self.associated_memobject(),
            None => Ok(None),
        }
    }
}

fn check_image(context: &Context, layout: &Layout) -> Result<()> {
    use DeviceInfo::{Image2dMaxHeight, Image2dMaxWidth, ImageMaxArraySize, ImageMaxBufferSize};
    use DeviceInfo::{Image3dMaxDepth, Image3dMaxHeight, Image3dMaxWidth};
    let keys: &[DeviceInfo] = match layout.kind {
        MemObjectType::Image1dBuffer => &[ImageMaxBufferSize],
        MemObjectType::Image1dArray => &[Image2dMaxWidth, ImageMaxArraySize],
        MemObjectType::Image2d => &[Image2dMaxWidth, Image2dMaxHeight],
        MemObjectType::Image2dArray => &[Image2dMaxWidth, Image2dMaxHeight, ImageMaxArraySize],
        MemObjectType::Image3d => &[Image3dMaxWidth, Image3dMaxHeight, Image3dMaxDepth],
        _ => &[Image2dMaxWidth],
    };
    let status = Status::InvalidImageSize;
    let mut bytes = layout.pixel_size.unwrap_or(1) as u128;
    for (extent, &key) in layout.size.into_iter().zip(keys) {
        let limit = |device: &Device| key.query::<usize>(device).ok().map(|limit| limit as u64);
        let limit = highest_limit(context.held_devices()?, limit);
        check_limit("an extent of the image", extent as u128, key, limit, status)?;
        bytes = bytes.saturating_mul(extent as u128);
    }
    context.check_allocation("the image's size in bytes", bytes, status)
}

fn check_image_from_buffer(context: &Context, shape: ImageShape) -> Result<()> {
    let width = match shape {
        ImageShape::Line(_) => return Ok(()),
        ImageShape::Plane(width, _) => width,
        _ => return Err(Error::invalid("only a `Line` or a `Plane` can be made from a buffer")),
    };
    context.require_feature("2D images from buffers", |device| {
        Ok(device.image_pitch_alignment()? > 0)
    })?;
    let alignment = |device: &Device| Some(device.image_pitch_alignment().unwrap_or(0).into());
    match highest_limit(context.held_devices()?, alignment) {
        Some(alignment @ 1..) if !(width as u64).is_multiple_of(alignment) => {
            let reason = format!(
                "the width is {width}, but {} is {alignment}",
                DeviceInfo::ImagePitchAlignment
            );
            Err(Error::rejected(Status::InvalidImageDescriptor, reason))
        }
        _ => Ok(()),
    }
}
