//! Images.

use std::ffi::c_void;
use std::ptr;

use cl_api::Function;
use cl_query::{
    DeviceQueries, ImageFormat, ImageQueries, MemFlags, MemObjectType, Status, cl_image_desc,
    cl_image_format, cl_mem,
};

use super::buffer::Buffer;
use super::context::Context;
use super::driver::{Borrowed, answers};
use super::format::{Layout, pixel_sizes, region_size};
use super::handle::Ownership;
use super::image_limits::check_extents;
use super::image_refusals::explain_creation;
use super::memory::{Mem, MemState, memory_object, zero_terminated};
use super::memory_flags::{check_consistent, without_host_pointer};
use super::pitched::Pitched;
use super::supported_formats::{check_listed, supported_formats};
use crate::data::plain::Plain;
use crate::error::kinds::{Error, Result, require};
use crate::ffi::call::create;

/// Device memory that holds pixels in one to three dimensions.
///
/// Create one with [`new`](Self::new), [`from_slice`](Self::from_slice) or [`from_buffer`](Self::from_buffer).
/// It has the accessors of [`ImageQueries`] and of [`MemQueries`](crate::MemQueries).
///
#[doc = spec!(clGetImageInfo)]
///
/// # Examples
///
/// ```
#[doc = setup!()]
/// let format =
///     ImageFormat { channel_order: ChannelOrder::Rgba, channel_type: ChannelType::Float };
/// let red_and_blue = [[1.0_f32, 0.0, 0.0, 1.0], [0.0, 0.0, 1.0, 1.0]];
/// let shape = ImageShape::Plane(2, 1);
/// let image = Image::from_slice(&context, MemFlags::READ_ONLY, format, shape, &red_and_blue)?;
/// assert_eq!(queue.read_image_all::<[f32; 4]>(&image)?, red_and_blue);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "clGetImageInfo")]
#[derive(Clone)]
pub struct Image {
    mem: Mem,
}

memory_object!(Image, self.mem, "Its pixels must be initialised before they are read.");
answers!(ImageInfo for Image, clGetImageInfo, |image| image.state().lock(); image.raw());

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
    /// Adds a row pitch: the number of elements from the start of one row to the next, in a slice or a buffer.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let format =
    ///     ImageFormat { channel_order: ChannelOrder::R, channel_type: ChannelType::UnormInt8 };
    /// let shape = ImageShape::Plane(2, 2).with_row_pitch(3);
    /// let padded = [1_u8, 2, 0, 3, 4];
    /// let image = Image::from_slice(&context, MemFlags::READ_ONLY, format, shape, &padded)?;
    /// assert_eq!(queue.read_image_all::<u8>(&image)?, [1, 2, 3, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn with_row_pitch(self, elements: usize) -> Pitched<Self> {
        Pitched::new(self, elements)
    }

    /// The least shape of this kind that every version of OpenCL allows.
    fn smallest(self) -> Self {
        match self {
            Self::Line(_) => Self::Line(1),
            Self::Plane(..) => Self::Plane(1, 1),
            Self::Volume(..) => Self::Volume(1, 1, 2),
            Self::LineArray(..) => Self::LineArray(1, 1),
            Self::PlaneArray(..) => Self::PlaneArray(1, 1, 1),
        }
    }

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
        if let None | Some(0) = bytes {
            let limit = if bytes.is_none() {
                "fit in the address space"
            } else {
                "have at least one pixel"
            };
            let reason = format!("the image's shape is {self:?}, but it must {limit}");
            return Err(Error::rejected(Status::InvalidImageSize, reason));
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
    pub shape: ImageShape,
    description: cl_image_desc,
    buffer: Option<&'a Mem>,
    pub layout: Layout,
}

impl<'a> ImageRequest<'a> {
    pub(crate) fn new(
        context: &'a Context,
        flags: MemFlags,
        format: ImageFormat,
        shape: ImageShape,
        buffer: Option<&'a Mem>,
    ) -> Result<Self> {
        context.require_feature("images", DeviceQueries::image_support)?;
        check_consistent(flags)?;
        let mut request =
            Self::unchecked(context, without_host_pointer(flags)?, format, shape, buffer)?;
        // PoCL gives no cause for a size, and `Image::new` allocates its zeros before the driver sees it.
        check_extents(context.held_devices()?, &request.layout)?;
        request.layout.pixel_size = match pixel_sizes(format) {
            Some(sizes) if sizes.start() == sizes.end() => Some(*sizes.start()),
            Some(_) => request.ask_pixel_size()?,
            None => None,
        };
        if buffer.is_none() {
            let pixels = request.layout.size.iter().product::<usize>();
            let bytes = pixels as u128 * request.layout.pixel_size.unwrap_or(1) as u128;
            context.check_allocation(
                "the image's size in bytes",
                bytes,
                Status::InvalidImageSize,
            )?;
        }
        Ok(request)
    }

    fn unchecked(
        context: &'a Context,
        flags: MemFlags,
        format: ImageFormat,
        shape: ImageShape,
        buffer: Option<&'a Mem>,
    ) -> Result<Self> {
        let mut description = shape.description()?;
        if let Some(buffer) = buffer {
            description.buffer = buffer.raw();
            if let ImageShape::Line(_) = shape {
                description.image_type = MemObjectType::Image1dBuffer.raw();
            }
        }
        let cl_image_desc { image_width, image_height, image_depth, image_array_size, .. } =
            description;
        let kind = description.image_type.into();
        let size = region_size(kind, [image_width, image_height, image_depth, image_array_size]);
        let layout = Layout { kind, format, size, pixel_size: None };
        Ok(Self { context, flags, shape, description, buffer, layout })
    }

    /// For a format whose pixels differ in size between drivers. Only an image tells, so this makes a small one.
    fn ask_pixel_size(&self) -> Result<Option<usize>> {
        self.check_listed()?;
        let Self { context, shape, .. } = *self;
        let request = Self::unchecked(
            context,
            self.flags - MemFlags::IMMUTABLE_EXT,
            self.layout.format,
            shape.smallest(),
            None,
        )?;
        // SAFETY: there is no host pointer.
        let sample =
            unsafe { request.create(ptr::null_mut(), MemState::new(context, request.flags)) }?;
        // SAFETY: the image is live during these queries.
        let queries = unsafe { Borrowed::new(sample.raw(), context.lock()) };
        Ok(Layout::read(&queries, request.layout.kind)?.pixel_size)
    }

    /// Fails if the format is not among the context's.
    pub(crate) fn check_listed(&self) -> Result<()> {
        let flags = self.buffer.map_or(self.flags, |buffer| buffer.state().flags);
        check_listed(self.context, flags, &self.layout)
    }

    /// Fails unless the format's pixels have a known size, which data for the image needs.
    pub(crate) fn require_pixel_size(&self) -> Result<usize> {
        self.layout.pixel_size().or_else(|unknown| self.check_listed().and(Err(unknown)))
    }

    /// Sets the pitches. Not every driver checks that they keep the image inside its buffer.
    fn place_in<T: Plain>(&mut self, buffer: &Buffer<T>, shape: Pitched<ImageShape>) -> Result<()> {
        let pixel_size = self.require_pixel_size()?;
        let Layout { kind, size, .. } = self.layout;
        let pitches = shape.pitches::<T>(&self.layout, size)?;
        let is_line = kind == MemObjectType::Image1dBuffer;
        let needed = if is_line { pitches.span } else { pitches.slice.saturating_mul(size[2]) };
        let given = buffer.state().size;
        if needed > given {
            let reason = format!(
                "an image of {size:?} pixels of {} takes {needed} bytes, which is out of bounds for a buffer of {given} bytes",
                self.layout
            );
            return Err(Error::OutOfBounds { reason });
        }
        if is_line || shape.is_packed() {
            return Ok(());
        }
        if !pitches.row.is_multiple_of(pixel_size) {
            let reason = format!(
                "the image's row pitch is {} bytes, but must be a multiple of a pixel's {pixel_size}",
                pitches.row
            );
            return Err(Error::rejected(Status::InvalidImageDescriptor, reason));
        }
        self.description.image_row_pitch = pitches.row;
        self.description.image_slice_pitch = match kind {
            MemObjectType::Image2d => 0,
            MemObjectType::Image1dArray => pitches.row,
            _ => pitches.slice,
        };
        Ok(())
    }

    fn explain(&self, error: impl Into<Error>) -> Error {
        let Self { context, flags, layout, description, buffer, .. } = self;
        explain_creation(error.into(), context, *flags, layout, description, *buffer)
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
        }
        .map_err(|error| self.explain(error))?;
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

    /// Creates an image that shares the buffer's memory and flags.
    ///
    /// A `Line` is an `image1d_buffer_t`, and needs OpenCL 1.2. A `Plane` needs `cl_khr_image2d_from_buffer`, and its
    /// [row pitch](ImageShape::with_row_pitch), counted in pixels, must be a multiple of the device's
    /// `image_pitch_alignment`. Other shapes need `cl_ext_image_from_buffer`.
    ///
    #[doc = spec!(clCreateImage)]
    ///
    /// # Errors
    ///
    /// It fails as [`new`](Self::new) does, or if `T` does not suit the format, the pitch is not aligned, or the buffer
    /// is too small.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let format =
    ///     ImageFormat { channel_order: ChannelOrder::R, channel_type: ChannelType::Float };
    /// let buffer = Buffer::<f32>::zeroed(&context, MemFlags::READ_WRITE, 2)?;
    /// let image = Image::from_buffer(&buffer, format, ImageShape::Line(2))?;
    /// queue.write(&buffer, 0, &[0.5, 1.5])?;
    /// assert_eq!(queue.read_image_all::<f32>(&image)?, [0.5, 1.5]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clCreateImage")]
    pub fn from_buffer<T: Plain>(
        buffer: &Buffer<T>,
        format: ImageFormat,
        shape: impl Into<Pitched<ImageShape>>,
    ) -> Result<Self> {
        let shape = shape.into();
        let context = &buffer.state().context;
        let parent = buffer.as_ref();
        // An image inherits all of its buffer's flags but this one.
        let flags = parent.state().flags & MemFlags::IMMUTABLE_EXT;
        let mut request = ImageRequest::new(context, flags, format, shape.extent, Some(parent))?;
        require_shape_from_buffer(context, shape.extent)?;
        if context.quirks().images.refuses_sub_buffers
            && matches!(parent.state().parent, Ok(Some(_)))
        {
            return Err(Error::MissingFeature { feature: "an image of a sub-buffer" });
        }
        request.place_in(buffer, shape)?;
        // SAFETY: there is no host pointer.
        unsafe { request.create(ptr::null_mut(), MemState::inside(parent, None)) }
    }

    /// Creates an uninitialised image with a list of properties, such as a handle to import. This needs OpenCL 3.0.
    ///
    #[doc = spec!(clCreateImageWithProperties)]
    ///
    /// # Errors
    ///
    /// It fails as [`new`](Self::new) does, or if the driver refuses a property.
    ///
    /// # Safety
    ///
    /// `properties` must be a valid list, without its final zero. No pixel may be read before it has been written.
    /// While the image is mapped, no other API may use imported memory.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let format =
    ///     ImageFormat { channel_order: ChannelOrder::R, channel_type: ChannelType::Float };
    /// let shape = ImageShape::Plane(8, 8);
    /// // SAFETY: an empty list is valid, and no pixel is read.
    /// let image =
    ///     unsafe { Image::with_properties(&context, MemFlags::READ_WRITE, format, shape, &[]) }?;
    /// assert_eq!(image.width()?, 8);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clCreateImageWithProperties")]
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
            ))
            .map_err(|error| request.explain(error))?;
            request.wrap(raw, MemState::new(context, flags))
        }
    }

    pub(crate) fn layout(&self) -> Result<&Layout> {
        require(&self.state().layout)
    }

    /// Lists the formats that at least one of the context's devices supports, for images of this kind and with these
    /// flags.
    ///
    #[doc = spec!(clGetSupportedImageFormats)]
    ///
    /// # Errors
    ///
    /// It fails if the driver refuses the flags or the kind.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let formats =
    ///     Image::supported_formats(&context, MemFlags::READ_ONLY, MemObjectType::Image2d)?;
    /// let rgba =
    ///     ImageFormat { channel_order: ChannelOrder::Rgba, channel_type: ChannelType::Float };
    /// assert!(formats.contains(&rgba));
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clGetSupportedImageFormats")]
    pub fn supported_formats(
        context: &Context,
        flags: MemFlags,
        kind: MemObjectType,
    ) -> Result<Vec<ImageFormat>> {
        supported_formats(context, flags, kind)
    }

    /// Returns the buffer that the image was made from, if there is one.
    ///
    /// # Errors
    ///
    /// It fails if the driver refuses the query, which needs OpenCL 1.2.
    pub fn buffer(&self) -> Result<Option<Mem>> {
        match ImageQueries::buffer(self)? {
            Some(_) => self.associated_memobject(),
            None => Ok(None),
        }
    }
}

/// A driver without the feature may ignore the buffer, or its pitch.
fn require_shape_from_buffer(context: &Context, shape: ImageShape) -> Result<()> {
    match shape {
        ImageShape::Line(_) => Ok(()),
        ImageShape::Plane(..) => context.require_feature("2D images from buffers", |device| {
            Ok(device.image_pitch_alignment()? > 0)
        }),
        _ => context.require_feature("3D images or image arrays from buffers", |device| {
            Ok(device.extensions()?.contains("cl_ext_image_from_buffer"))
        }),
    }
}
