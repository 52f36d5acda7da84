//! Samplers.

use cl_api::Function;

use crate::call::Supported;
use crate::handle::Handle;
use crate::{
    AddressingMode, ClVersions, Context, DeviceQueries, FilterMode, Result, SamplerProperty,
};

/// How a kernel reads an image. It has the accessors of [`SamplerQueries`](crate::SamplerQueries).
#[derive(Clone)]
pub struct Sampler {
    handle: Handle,
}

counted!(Sampler, cl_sampler, clRetainSampler, clReleaseSampler);
answers!(SamplerInfo for Sampler, clGetSamplerInfo, |sampler| sampler.as_ptr());
in_context!(Sampler, SamplerQueries);

impl Sampler {
    /// A sampler. With `normalized_coords`, coordinates run from 0 to 1.
    #[inline]
    pub fn new(
        context: &Context,
        normalized_coords: bool,
        addressing: AddressingMode,
        filter: FilterMode,
    ) -> Result<Self> {
        context.require("images", DeviceQueries::image_support)?;
        let (normalized, addressing, filter) =
            (u32::from(normalized_coords), addressing.raw(), filter.raw());
        let properties = [
            [SamplerProperty::NormalizedCoords.raw(), normalized.into()],
            [SamplerProperty::AddressingMode.raw(), addressing.into()],
            [SamplerProperty::FilterMode.raw(), filter.into()],
            [0, 0],
        ];
        let raw = match Supported::check(
            Function::clCreateSamplerWithProperties,
            context.platform_version()?,
        ) {
            // SAFETY: the context is live, and the properties end in zero.
            Ok(supported) => unsafe {
                create!(supported => clCreateSamplerWithProperties(context.as_ptr(), properties.as_flattened().as_ptr()))
            },
            // SAFETY: the context is live.
            Err(_) => unsafe {
                create!(clCreateSampler(context.as_ptr(), normalized, addressing, filter))
            },
        }?;
        // SAFETY: a new object comes with one reference.
        unsafe { Self::adopt(raw) }
    }
}
