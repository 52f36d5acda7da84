//! Samplers.

use cl_api::Function;

use crate::handle::{Handle, known};
use crate::reference::Reference;
use crate::{
    AddressingMode, Context, DeviceQueries, FilterMode, Result, SamplerProperty, SamplerQueries,
};

/// How a kernel reads an image. It has the accessors of [`SamplerQueries`].
#[derive(Clone)]
pub struct Sampler {
    handle: Handle<Facts>,
}

struct Facts {
    context: Result<Context>,
}

impl Facts {
    /// # Safety
    ///
    /// The sampler's context is live.
    #[inline]
    unsafe fn read(sampler: &Reference<Self>) -> Self {
        // SAFETY: the contract is the caller's.
        Self { context: unsafe { parent!(Context, sampler.context()) } }
    }
}

counted!(Facts, cl_sampler, [clRetainSampler, clReleaseSampler]);
adoptable!(Sampler, cl_sampler, Facts, |raw| Self {
    handle: Handle::adopt(raw, |object| Facts::read(object))?
});
answers!(SamplerInfo for Reference<Facts>, clGetSamplerInfo, |sampler| sampler.raw());
answers!(SamplerInfo for Sampler, clGetSamplerInfo, |sampler| sampler.as_ptr());
in_context!(Sampler, |sampler| known(&sampler.handle.facts().context));

impl Sampler {
    /// A sampler. With `normalized_coords`, coordinates run from 0 to 1.
    ///
    /// # Errors
    ///
    /// No device supports images, or the driver refuses this combination of modes.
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
        let raw = match context.supports(Function::clCreateSamplerWithProperties) {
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
        Ok(Self { handle: unsafe { Handle::new(raw, Facts { context: Ok(context.share()) }) }? })
    }
}
