//! Samplers.

use cl_api::Function;
use cl_query::{
    AddressingMode, DeviceQueries, FilterMode, SamplerInfo, SamplerProperty, SamplerQueries,
    cl_sampler,
};

use super::context::Context;
use super::driver::{Borrowed, answers};
use super::handle::{Counted, Handle, Ownership, counted, object};
use crate::error::kinds::Result;
use crate::ffi::call::create;
use crate::ffi::lock::Lock;
use crate::ffi::owned::RawHandle;

/// How a kernel reads an image. It has the accessors of [`SamplerQueries`].
#[derive(Clone)]
pub struct Sampler {
    pub(crate) handle: Handle<SamplerState>,
}

pub(crate) struct SamplerState {
    pub context: Context,
}

counted!(SamplerState, cl_sampler, clRetainSampler, clReleaseSampler);
object!(Sampler, cl_sampler, self.handle);
answers!(SamplerInfo for Sampler, clGetSamplerInfo, |sampler| sampler.handle.lock(); sampler.as_ptr());

impl Sampler {
    /// # Safety
    ///
    /// `raw` is null, or a live sampler whose context is live. With `Adopt`, the caller gives up a reference to it.
    unsafe fn acquire(raw: cl_sampler, ownership: Ownership) -> Result<Self> {
        RawHandle::non_null(raw, SamplerState::C_TYPE)?;
        // SAFETY: the sampler is live during the query, whose answer never changes, and so is its context.
        let context = unsafe {
            Context::from_answer(Borrowed::<SamplerInfo>::new(raw, Lock::NONE).context())
        };
        // SAFETY: the sampler is live, and with `Adopt` it has a reference to give up.
        let handle = unsafe {
            context.wrap(raw, ownership, None, |_| SamplerState { context: context.clone() })
        }?;
        Ok(Self { handle })
    }

    /// The context that the sampler belongs to.
    pub fn context(&self) -> Result<Context> {
        self.handle.context.if_retained()
    }

    /// A sampler. With `normalized_coords`, coordinates run from 0 to 1.
    ///
    /// # Errors
    ///
    /// No device supports images, or the driver refuses this combination of modes.
    pub fn new(
        context: &Context,
        normalized_coords: bool,
        addressing: AddressingMode,
        filter: FilterMode,
    ) -> Result<Self> {
        context.require_feature("images", DeviceQueries::image_support)?;
        let normalized = u32::from(normalized_coords);
        let addressing = addressing.raw();
        let filter = filter.raw();
        let properties = [
            [SamplerProperty::NormalizedCoords.raw(), normalized.into()],
            [SamplerProperty::AddressingMode.raw(), addressing.into()],
            [SamplerProperty::FilterMode.raw(), filter.into()],
            [0, 0],
        ];
        let raw = match context.supports(Function::clCreateSamplerWithProperties) {
            // SAFETY: the context is live, and the properties end in zero.
            Ok(supported) => unsafe {
                create!(context.lock(); supported => clCreateSamplerWithProperties(context.as_ptr(), properties.as_flattened().as_ptr()))
            },
            // SAFETY: the context is live.
            Err(_) => unsafe {
                create!(context.lock(); clCreateSampler(context.as_ptr(), normalized, addressing, filter))
            },
        }?;
        // SAFETY: a new object comes with one reference.
        let handle = unsafe {
            context.wrap(raw, Ownership::Adopt, None, |_| SamplerState { context: context.clone() })
        }?;
        Ok(Self { handle })
    }
}
