//! Images.

use std::ffi::c_void;
use std::ptr;

use cl_api::Function;

use super::{Facts, Layout, PLAIN_FLAGS, initialize, pixel_size, terminated, without_host_pointer};
use crate::command::Region;
use crate::data::zeros;
use crate::handle::known;
use crate::reference::Reference;
use crate::{
    Buffer, Context, DeviceQueries, Error, ImageFormat, ImageQueries, Mem, MemFlags, MemObjectType,
    Plain, Result, cl_image_desc, cl_image_format, cl_mem, limits,
};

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

memory_object!(Image in mem, |raw| Self { mem: Mem::adopt(raw)? }, "Its pixels are initialised before they are read.");
answers!(ImageInfo for Image, clGetImageInfo, |image| image.as_ptr());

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
    #[inline]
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

#[inline]
fn region_size(kind: MemObjectType, [width, height, depth, count]: [usize; 4]) -> [usize; 3] {
    match kind {
        MemObjectType::Image1dArray => [width, count, 1],
        MemObjectType::Image2d => [width, height, 1],
        MemObjectType::Image2dArray => [width, height, count],
        MemObjectType::Image3d => [width, height, depth],
        _ => [width, 1, 1],
    }
}

#[inline]
pub(super) fn read_layout(image: &Reference<Facts>, kind: MemObjectType) -> Result<Layout> {
    if matches!(kind, MemObjectType::Buffer | MemObjectType::Pipe) {
        return Err(Error::invalid(format!("a {kind} is no image")));
    }
    let extents =
        [image.width()?, image.height()?, image.depth()?, image.array_size().unwrap_or(0)];
    let format = image.format()?;
    let pixel_size = pixel_size(format).filter(|size| image.element_size() == Ok(*size));
    Ok(Layout { kind, format, size: region_size(kind, extents), pixel_size })
}

/// The checked arguments of a new image.
struct Request<'a> {
    context: &'a Context,
    flags: MemFlags,
    shape: ImageShape,
    description: cl_image_desc,
    layout: Layout,
}

impl<'a> Request<'a> {
    #[inline]
    fn new(
        context: &'a Context,
        flags: MemFlags,
        format: ImageFormat,
        shape: ImageShape,
        buffer: Option<&Mem>,
    ) -> Result<Self> {
        context.require("images", DeviceQueries::image_support)?;
        let (flags, mut description) = (without_host_pointer(flags)?, shape.description()?);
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
        limits::check_image(context, &layout)?;
        Ok(Self { context, flags, shape, description, layout })
    }

    #[inline]
    fn bytes(&self) -> Result<usize> {
        Ok(self.layout.size.iter().product::<usize>() * self.layout.pixel_size()?)
    }

    /// # Safety
    ///
    /// `host` is null, or has the image's packed pixels, and then the flags are plain.
    #[inline]
    unsafe fn create(&self, host: *mut c_void, facts: Facts) -> Result<Image> {
        let copy = if host.is_null() { MemFlags::empty() } else { MemFlags::COPY_HOST_PTR };
        let (context, flags) = (self.context.as_ptr(), (self.flags | copy).raw());
        let format = cl_image_format::from(self.layout.format);
        let raw = match (self.context.supports(Function::clCreateImage), self.shape) {
            // SAFETY: the context is live, the structs outlive the call, and the caller vouches for `host`.
            (Ok(supported), _) => unsafe {
                create!(supported => clCreateImage(context, flags, &format, &self.description, host))
            },
            (Err(error), _) if !self.description.buffer.is_null() => Err(error),
            // SAFETY: as for `clCreateImage`.
            (Err(_), ImageShape::Plane(width, height)) => unsafe {
                create!(clCreateImage2D(context, flags, &format, width, height, 0, host))
            },
            // SAFETY: as for `clCreateImage`.
            (Err(_), ImageShape::Volume(width, height, depth)) => unsafe {
                create!(clCreateImage3D(context, flags, &format, width, height, depth, 0, 0, host))
            },
            (Err(error), _) => Err(error),
        }?;
        // SAFETY: the driver has just made the image.
        unsafe { self.wrap(raw, facts) }
    }

    /// # Safety
    ///
    /// As for [`Mem::created`].
    #[inline]
    unsafe fn wrap(&self, raw: cl_mem, facts: Facts) -> Result<Image> {
        // SAFETY: the contract is the caller's.
        Ok(Image { mem: unsafe { Mem::created(raw, Facts { layout: Ok(self.layout), ..facts }) }? })
    }

    fn holding<T: Plain>(&self, pixels: &[T]) -> Result<Image> {
        self.layout.check_data(self.bytes()?, size_of_val(pixels))?;
        let facts = Facts::new(self.context, self.flags);
        if PLAIN_FLAGS.contains(self.flags) {
            // SAFETY: the data has the image's size, and the driver only reads it, during the call.
            return unsafe { self.create(pixels.as_ptr().cast_mut().cast(), facts) };
        }
        // SAFETY: there is no host pointer.
        let image = unsafe { self.create(ptr::null_mut(), facts) }?;
        let staged = Buffer::from_slice(self.context, MemFlags::READ_ONLY, pixels)?;
        let copy =
            |queue: &crate::Queue| queue.copy_buffer_to_image(&staged, 0, &image, image.region()?);
        initialize(self.context, &image.mem, copy).map(|()| image)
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
    #[inline]
    pub fn new(
        context: &Context,
        flags: MemFlags,
        format: ImageFormat,
        shape: ImageShape,
    ) -> Result<Self> {
        let request = Request::new(context, flags, format, shape, None)?;
        match request.bytes() {
            Ok(bytes) => request.holding(&zeros::<u8>(bytes)?),
            // SAFETY: there is no host pointer.
            Err(_) => unsafe { request.create(ptr::null_mut(), Facts::new(context, flags)) },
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
        Request::new(context, flags - MemFlags::COPY_HOST_PTR, format, shape, None)?.holding(pixels)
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
        let (context, parent) = (buffer.held_context()?, buffer.as_ref());
        let request = Request::new(context, MemFlags::empty(), format, shape, Some(parent))?;
        limits::check_image_from_buffer(context, shape)?;
        buffer.byte_range(0, request.bytes()?.div_ceil(size_of::<T>().max(1)))?;
        // SAFETY: there is no host pointer.
        unsafe { request.create(ptr::null_mut(), Facts::inside(parent, 0, parent.facts().size)) }
    }

    /// An uninitialised image with a list of properties, such as a handle to import. This needs OpenCL 3.0.
    ///
    /// # Safety
    ///
    /// As for [`Buffer::with_properties`].
    #[inline]
    pub unsafe fn with_properties(
        context: &Context,
        flags: MemFlags,
        format: ImageFormat,
        shape: ImageShape,
        properties: &[u64],
    ) -> Result<Self> {
        let supported = context.supports(Function::clCreateImageWithProperties)?;
        let request = Request::new(context, flags, format, shape, None)?;
        let (properties, format) = (terminated(properties), cl_image_format::from(format));
        // SAFETY: the context is live, these flags take no host pointer, and the caller vouches for the list.
        unsafe {
            let raw = create!(supported => clCreateImageWithProperties(
                context.as_ptr(), properties.as_ptr(), flags.raw(), &format, &request.description, ptr::null_mut()
            ))?;
            request.wrap(raw, Facts::new(context, flags))
        }
    }

    /// The region that covers the whole image.
    #[inline]
    pub fn region(&self) -> Result<Region> {
        Ok(Region::new([0; 3], self.layout()?.size))
    }

    #[inline]
    pub(crate) fn layout(&self) -> Result<&Layout> {
        known(&self.facts().layout)
    }

    /// The formats that at least one of the context's devices supports for images of this kind and use.
    #[inline]
    pub fn supported_formats(
        context: &Context,
        flags: MemFlags,
        kind: MemObjectType,
    ) -> Result<Vec<ImageFormat>> {
        let blank = cl_image_format { image_channel_order: 0, image_channel_data_type: 0 };
        // SAFETY: the context is live, and `list!` passes a list of the stated capacity.
        let formats = unsafe {
            list!(clGetSupportedImageFormats(context.as_ptr(), flags.raw(), kind.raw()), blank)
        }?;
        Ok(formats.into_iter().map(ImageFormat::from).collect())
    }

    /// The buffer that the image was made from, if any.
    #[inline]
    pub fn buffer(&self) -> Result<Option<Mem>> {
        match ImageQueries::buffer(self)? {
            Some(_) => self.associated_memobject(),
            None => Ok(None),
        }
    }
}
