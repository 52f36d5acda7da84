//! Images.

use std::ptr;

use cl_api::Function;

use super::{Facts, without_host_pointer};
use crate::handle::Handle;
use crate::{
    Context, DeviceQueries, Error, ImageFormat, ImageQueries, Mem, MemFlags, MemObjectType, Result,
    cl_image_desc, cl_image_format, limits,
};

/// An image. It has the accessors of [`ImageQueries`] and of [`MemQueries`](crate::MemQueries).
#[derive(Clone)]
pub struct Image {
    handle: Handle<Facts>,
}

memory_object!(Image);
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

impl Image {
    /// An image for kernels to fill. `flags` may be any that need no host pointer.
    #[inline]
    pub fn new(
        context: &Context,
        flags: MemFlags,
        format: ImageFormat,
        shape: ImageShape,
    ) -> Result<Self> {
        context.require("images", DeviceQueries::image_support)?;
        let (supported, facts) = (context.supports(Function::clCreateImage), Facts::new(context));
        let (flags, description) = (without_host_pointer(flags)?.raw(), shape.description()?);
        limits::check_image(context, format, shape)?;
        let (context, format, no_data) =
            (context.as_ptr(), cl_image_format::from(format), ptr::null_mut());
        let raw = match (supported, shape) {
            // SAFETY: the context is live, the structs outlive the call, and these flags take no host pointer.
            (Ok(supported), _) => unsafe {
                create!(supported => clCreateImage(context, flags, &format, &description, no_data))
            },
            // SAFETY: as for `clCreateImage`.
            (Err(_), ImageShape::Plane(width, height)) => unsafe {
                create!(clCreateImage2D(context, flags, &format, width, height, 0, no_data))
            },
            // SAFETY: as for `clCreateImage`.
            (Err(_), ImageShape::Volume(width, height, depth)) => unsafe {
                create!(clCreateImage3D(
                    context, flags, &format, width, height, depth, 0, 0, no_data
                ))
            },
            (Err(error), _) => Err(error),
        }?;
        // SAFETY: a new object comes with one reference.
        Ok(Self { handle: unsafe { Handle::new(raw, facts) }? })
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
