//! Contexts.

use std::collections::HashMap;
use std::ffi::c_void;
use std::sync::{Arc, Mutex};

use cl_api::Function;
use cl_query::{
    ContextInfo, ContextQueries, DeviceInfo, DeviceQueries, QueryError, Status, cl_context,
};

use super::driver::{Borrowed, Driver, Sequence, Tracker, answers};
use super::handle::{Counted, Handle, Ownership, Registry, counted, object, own};
use super::limits::{DeviceLimits, check_limit, highest_limit};
#[cfg(feature = "extensions")]
use super::lineage::{foreign_device, lineage};
use super::platform::PlatformId;
use crate::error::kinds::{Error, Result, require};
use crate::ffi::call::{Supported, call};
use crate::ffi::callbacks::{Registration, register_destructor};
use crate::ffi::device::Device;
use crate::ffi::lock::Lock;
use crate::ffi::owned::{Owned, RawHandle};
use crate::ffi::resident::keep_code_loaded;
use crate::quirks::Quirks;
use crate::sync::callbacks::{Callbacks, Runner};
use crate::sync::primitives::lock;

/// Devices of one platform that share memory objects and programs.
///
/// Create one with [`new`](Self::new) or a [`builder`](Self::builder). It has the accessors of [`ContextQueries`].
///
/// Each object of a context keeps it alive. Dropping the last of them waits until the context's commands have ended. It
/// does not wait if the context, one of its queues or one of its events was adopted from a raw handle.
///
#[doc = spec!(clGetContextInfo, clRetainContext, clReleaseContext)]
///
/// # Examples
///
/// ```
/// # use cl_runtime::*;
/// # let device = Selector::new().first()?;
/// let context = Context::new([&device])?;
/// assert_eq!(context.devices()?, [device]);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "clGetContextInfo", alias = "clRetainContext", alias = "clReleaseContext")]
#[doc(alias = "cl_context")]
#[derive(Clone)]
pub struct Context {
    pub(crate) handle: Handle<ContextState>,
}

pub(crate) struct ContextState {
    raw: RawHandle,
    /// An error if the driver refused a reference. Such a context only lets its adopted objects share their state.
    is_retained: Result<()>,
    /// Never empty. They are the ones given to [`Context::new`]: PoCL reports a sub-device's root instead.
    devices: Result<Vec<Device>>,
    /// In bytes; `None` if some device does not say.
    largest_allocation: Option<u64>,
    pub callbacks: Arc<Callbacks>,
    /// Queues for our own commands that no thread uses now.
    pub idle_queues: Mutex<Vec<IdleQueue>>,
    /// By address. The driver can name a default device-side queue at any time, so each lives as long as the context.
    pub default_queues: Mutex<HashMap<usize, Arc<Owned>>>,
    tracker: Arc<Tracker>,
    _on_error: Option<Registration>,
}

pub(crate) struct IdleQueue {
    pub owned: Arc<Owned>,
    pub sequence: Arc<Sequence>,
    pub device: Device,
    pub limits: DeviceLimits,
}

static CONTEXTS: Registry<ContextState> = Registry::new();
static UNRETAINED_CONTEXTS: Registry<ContextState> = Registry::new();

counted!(ContextState, cl_context, clRetainContext, clReleaseContext);
object!(Context, cl_context, self.handle);
answers!(ContextInfo for Context, clGetContextInfo, |context| context.handle.lock(); context.as_ptr());

impl Drop for ContextState {
    fn drop(&mut self) {
        CONTEXTS.remove(self.raw);
        UNRETAINED_CONTEXTS.remove(self.raw);
        let idle_queues = std::mem::take(&mut *lock(&self.idle_queues));
        idle_queues.into_iter().for_each(|queue| self.tracker.close_sequence(queue.sequence));
        self.tracker.close();
    }
}

/// All that a context has besides its reference.
pub(crate) struct ContextParts {
    pub devices: Result<Vec<Device>>,
    pub tracker: Arc<Tracker>,
    pub callbacks: Arc<Callbacks>,
    pub on_error: Option<Registration>,
}

impl ContextParts {
    pub(crate) fn new(devices: Result<Vec<Device>>) -> Self {
        let first = require(&devices).and_then(|devices| {
            devices.first().ok_or(Error::InvalidCount { function: "CL_CONTEXT_DEVICES", count: 0 })
        });
        let platform = first.and_then(Device::platform);
        let devices = require(&platform).and(devices);
        Self {
            tracker: Driver::new_tracker(platform, devices.as_deref().unwrap_or_default()),
            devices,
            callbacks: Arc::default(),
            on_error: None,
        }
    }

    /// # Safety
    ///
    /// `raw` is null or a live context with these devices. With `Adopt`, the caller gives up a reference to it.
    pub(crate) unsafe fn own(self, raw: cl_context, ownership: Ownership) -> Result<Context> {
        let parents = self.devices.iter().flatten().filter_map(Device::owned).collect();
        // SAFETY: `raw` is null or a live context, and with `Adopt` it has a reference to give up.
        let owned = unsafe { own::<ContextState>(&self.tracker.backend, raw, ownership, parents) }?;
        Ok(self.wrap(owned, Ok(())))
    }

    fn wrap(self, owned: Arc<Owned>, is_retained: Result<()>) -> Context {
        let Self { devices, tracker, callbacks, on_error } = self;
        let largest = |device: &Device| match tracker.backend.quirks.understates_largest_allocation
        {
            true => device.global_mem_size().ok(),
            false => device.max_mem_alloc_size().ok(),
        };
        let registry = if is_retained.is_ok() { &CONTEXTS } else { &UNRETAINED_CONTEXTS };
        let state = ContextState {
            raw: RawHandle(owned.raw()),
            is_retained,
            largest_allocation: devices
                .as_ref()
                .ok()
                .and_then(|devices| highest_limit(devices, largest)),
            devices,
            callbacks,
            idle_queues: Mutex::default(),
            default_queues: Mutex::default(),
            tracker: Arc::clone(&tracker),
            _on_error: on_error,
        };
        let handle = Handle::new(owned, &tracker, state);
        Context { handle: if handle.raw().is_null() { handle } else { registry.add(&handle) } }
    }
}

impl Context {
    /// # Safety
    ///
    /// `raw` is null, or a live context whose devices are live. With `Adopt`, the caller gives up a reference to it.
    unsafe fn acquire(raw: cl_context, ownership: Ownership) -> Result<Self> {
        RawHandle::non_null(raw, ContextState::C_TYPE)?;
        // SAFETY: the context is live, and with `Adopt` it has a reference to give up.
        if let Some(handle) = unsafe { CONTEXTS.find(raw, ownership) } {
            return Ok(Self { handle });
        }
        // SAFETY: the context is live during this query, whose answer never changes.
        let devices = unsafe { Borrowed::<ContextInfo>::new(raw, Lock::NONE) }.devices();
        // SAFETY: the context's devices are live.
        let devices =
            devices.map_err(Error::from).and_then(|devices| unsafe { Device::retain_all(devices) });
        let parts = ContextParts::new(devices);
        parts.tracker.mark_as_shared();
        // SAFETY: `find` has left the caller's reference alone.
        unsafe { parts.own(raw, ownership) }
    }

    /// The context that an adopted object has named.
    ///
    /// # Safety
    ///
    /// The driver has not freed that context or its devices.
    pub(crate) unsafe fn from_answer(answer: Result<cl_context, QueryError>) -> Self {
        let raw = RawHandle(answer.clone().unwrap_or_default());
        // SAFETY: the context and its devices are live, and no reference is given up.
        let context = answer.map_err(Error::from).and_then(|raw| unsafe { Self::retain(raw) });
        context.unwrap_or_else(|error| {
            let parts = ContextParts::new(Err(error.clone()));
            parts.tracker.mark_as_shared();
            let unowned = Owned::new(raw, |_| Ok(()), Lock::NONE, None, Vec::new());
            parts.wrap(Arc::new(unowned), Err(error))
        })
    }

    /// The context, for an object to give out.
    pub(crate) fn if_retained(&self) -> Result<Self> {
        require(&self.handle.is_retained).map(|()| self.clone())
    }

    /// Wraps an object of this context.
    ///
    /// # Safety
    ///
    /// `raw` is null or a live object of the kind `S`. With `Adopt`, the caller gives up a reference to it.
    pub(crate) unsafe fn wrap<S: Counted>(
        &self,
        raw: *mut c_void,
        ownership: Ownership,
        parent: Option<Arc<Owned>>,
        state: impl FnOnce(&Arc<Owned>) -> S,
    ) -> Result<Handle<S>> {
        let parents = parent.into_iter().chain([self.handle.owned()]).collect();
        // SAFETY: `raw` is null or live and of the kind `S`, and with `Adopt` it has a reference to give up.
        let owned = unsafe { own::<S>(self.driver(), raw, ownership, parents) }?;
        let state = state(&owned);
        Ok(Handle::new(owned, self.handle.tracker(), state))
    }

    /// Calls `callback` on the [callback thread](crate::Event::on_status), once the driver has deleted the
    /// context. This needs OpenCL 3.0.
    ///
    #[doc = spec!(clSetContextDestructorCallback)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::TooOld`] before OpenCL 3.0, and with [`Error::Thread`] if the callback thread cannot be
    /// started.
    ///
    /// # Examples
    ///
    /// ```
    /// # use cl_runtime::*;
    /// # use std::{sync::mpsc, time::Duration};
    /// let context = Context::new([&Selector::new().first()?])?;
    /// let (sender, receiver) = mpsc::channel();
    /// context.on_release(move || sender.send("released").unwrap())?;
    /// drop(context);
    /// assert_eq!(receiver.recv_timeout(Duration::from_secs(60)), Ok("released"));
    /// # Ok::<(), cl_runtime::Error>(())
    /// ```
    #[doc(alias = "clSetContextDestructorCallback")]
    pub fn on_release(&self, callback: impl FnOnce() + Send + 'static) -> Result<()> {
        let supported = self.supports(Function::clSetContextDestructorCallback)?;
        let runner = self.callback_runner()?;
        Ok(register_destructor(
            move || runner.run(callback),
            |notify, data| {
                // SAFETY: the context is live, and `notify` takes `data`.
                unsafe {
                    call!(self.lock(); supported => clSetContextDestructorCallback(self.as_ptr(), Some(notify), data))
                }
            },
        )?)
    }

    pub(crate) fn callback_runner(&self) -> Result<Runner> {
        keep_code_loaded();
        Ok(self.handle.callbacks.runner()?)
    }

    /// Returns the context's devices.
    ///
    /// # Errors
    ///
    /// It fails only for a context that was adopted from a raw handle, if the driver would not list its devices.
    pub fn devices(&self) -> Result<Vec<Device>> {
        self.handle.devices.clone()
    }

    pub(crate) fn held_devices(&self) -> Result<&[Device]> {
        require(&self.handle.devices).map(Vec::as_slice)
    }

    /// Returns the platform of the context's devices.
    ///
    /// # Errors
    ///
    /// It fails if the driver would not name the context's devices or their platform.
    pub fn platform(&self) -> Result<PlatformId> {
        self.driver().platform.clone()
    }

    pub(crate) fn driver(&self) -> &Driver {
        self.handle.driver()
    }

    pub(crate) fn lock(&self) -> Lock {
        self.handle.lock()
    }

    pub(crate) fn quirks(&self) -> Quirks {
        self.driver().quirks
    }

    /// Fails unless the platform is known to have the function.
    pub(crate) fn supports(&self, function: Function) -> Result<Supported> {
        self.driver().supports(function)
    }

    /// Fails unless some device has an optional feature. A driver without it may have left its
    /// functions out, and the loader would call them all the same.
    pub(crate) fn require_feature(
        &self,
        feature: &'static str,
        has_it: fn(&Device) -> Result<bool, QueryError>,
    ) -> Result<()> {
        for device in self.held_devices()? {
            match has_it(device) {
                Ok(true) => return Ok(()),
                Err(error) if !error.is_unsupported() => return Err(error.into()),
                _ => {}
            }
        }
        Err(Error::MissingFeature { feature })
    }

    /// Fails unless the device is one of the context's, or was split from one.
    #[cfg(feature = "extensions")]
    pub(crate) fn check_own_device(&self, device: &Device) -> Result<()> {
        let own = self.held_devices()?;
        if lineage(device).any(|device| own.contains(device)) {
            Ok(())
        } else {
            Err(foreign_device(device, "context", own))
        }
    }

    pub(crate) fn check_allocation(&self, what: &str, bytes: u128, status: Status) -> Result<()> {
        check_limit(
            what,
            bytes,
            DeviceInfo::MaxMemAllocSize,
            self.handle.largest_allocation,
            status,
        )
    }
}
