//! Samplers.

use std::sync::Arc;

use cl_api::Function;
use cl_query::{
    AddressingMode, DeviceQueries, FilterMode, SamplerInfo, SamplerProperty, SamplerQueries,
    Status, cl_sampler,
};

use super::context::Context;
use super::driver::{Borrowed, answers};
use super::handle::{Counted, Handle, Ownership, counted, object};
use crate::error::kinds::{Error, Result};
use crate::ffi::call::create;
use crate::ffi::lock::Lock;
use crate::ffi::owned::{Owned, RawHandle};
use crate::sync::deferred::Deferred;

/// How a kernel reads an image.
///
/// It has the accessors of [`SamplerQueries`].
///
#[doc = spec!(clGetSamplerInfo, clRetainSampler, clReleaseSampler)]
#[doc(alias = "clGetSamplerInfo", alias = "clRetainSampler", alias = "clReleaseSampler")]
#[doc(alias = "cl_sampler")]
#[derive(Clone)]
pub struct Sampler {
    pub(crate) handle: Handle<SamplerState>,
}

pub(crate) struct SamplerState {
    owned: Arc<Owned>,
    pub context: Context,
}

impl SamplerState {
    fn new(context: &Context, owned: &Arc<Owned>) -> Self {
        Self { owned: Arc::clone(owned), context: context.clone() }
    }
}

impl Drop for SamplerState {
    /// An untyped launch does not tell which samplers it uses, so the release waits for all earlier commands.
    fn drop(&mut self) {
        if self.context.quirks().images.frees_samplers_in_use {
            let tracker = self.context.handle.tracker();
            tracker.release(Deferred::new(Arc::clone(&self.owned), tracker.all_tickets()));
        }
    }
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
            context.wrap(raw, ownership, None, |owned| SamplerState::new(&context, owned))
        }?;
        Ok(Self { handle })
    }

    /// Returns the context that the sampler belongs to.
    ///
    /// # Errors
    ///
    /// It fails only for a sampler that was adopted from a raw handle, if the driver would not retain its context.
    pub fn context(&self) -> Result<Context> {
        self.handle.context.if_retained()
    }

    /// Creates a sampler. If `normalized_coords` is true, coordinates run from 0 to 1 instead of counting pixels.
    ///
    #[doc = spec!(clCreateSamplerWithProperties, clCreateSampler)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::MissingFeature`] if no device supports images. It fails with [`Error::Rejected`] if a
    /// repeating mode is used without normalized coordinates, or the driver refuses a mode.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let sampler = Sampler::new(&context, true, AddressingMode::Repeat, FilterMode::Linear)?;
    /// assert_eq!(sampler.filter_mode()?, FilterMode::Linear);
    /// assert!(Sampler::new(&context, false, AddressingMode::Repeat, FilterMode::Linear).is_err());
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clCreateSamplerWithProperties", alias = "clCreateSampler")]
    pub fn new(
        context: &Context,
        normalized_coords: bool,
        addressing: AddressingMode,
        filter: FilterMode,
    ) -> Result<Self> {
        context.require_feature("images", DeviceQueries::image_support)?;
        // Some drivers accept this, and their kernels then read undefined values.
        if !normalized_coords
            && matches!(addressing, AddressingMode::Repeat | AddressingMode::MirroredRepeat)
        {
            let reason = format!("a sampler with {addressing} needs normalized coordinates");
            return Err(Error::rejected(Status::InvalidValue, reason));
        }
        let refusal = move |status| {
            let coordinates = if normalized_coords { "normalized" } else { "unnormalized" };
            let reason = format!(
                "the driver has no sampler with the addressing mode {addressing}, the filter mode {filter} and {coordinates} coordinates"
            );
            Error::rejected(status, reason)
        };
        let is_unknown = matches!(addressing, AddressingMode::Unknown(_))
            || matches!(filter, FilterMode::Unknown(_));
        if is_unknown && context.quirks().images.accepts_unknown_sampler_modes {
            return Err(refusal(Status::InvalidValue));
        }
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
        }
        .map_err(|error| match error.into() {
            Error::Call { status: status @ (Status::InvalidValue | Status::InvalidOperation), .. } => refusal(status),
            other => other,
        })?;
        // SAFETY: a new object comes with one reference.
        let handle = unsafe {
            context.wrap(raw, Ownership::Adopt, None, |owned| SamplerState::new(context, owned))
        }?;
        Ok(Self { handle })
    }
}
