//! Binary semaphores.

use std::fmt;
use std::sync::{Arc, Mutex};

use cl_api::ext::cl_khr_semaphore::Functions;
use cl_query::{
    Call, DeviceQueries, InfoSource, MemProperty, NameVersion, SemaphoreInfoKhr,
    SemaphorePropertyKhr, SemaphoreTypeKhr, Status, Version, cl_int,
};

use super::context::Context;
use super::event::Event;
use super::handle::Handle;
use super::memory::zero_terminated;
use crate::error::kinds::{Error, Result};
use crate::ffi::call::{call, create};
use crate::ffi::device::Device;
use crate::ffi::lock::Lock;
use crate::ffi::owned::RawHandle;
use crate::sync::primitives::lock;

/// A binary semaphore of `cl_khr_semaphore`.
///
/// [`signal_semaphore`](crate::command::Commands::signal_semaphore) and
/// [`wait_semaphore`](crate::command::Commands::wait_semaphore) use it. It has the accessors of
/// [`SemaphoreQueriesKhr`](crate::SemaphoreQueriesKhr).
///
#[doc = spec!(clGetSemaphoreInfoKHR, clReleaseSemaphoreKHR)]
#[doc(alias = "clGetSemaphoreInfoKHR", alias = "clReleaseSemaphoreKHR")]
#[doc(alias = "cl_semaphore_khr")]
#[derive(Clone)]
pub struct Semaphore {
    pub(crate) handle: Handle<SemaphoreState>,
}

pub(crate) struct SemaphoreState {
    /// The last command. Without the mutex, another API takes part too.
    last: Option<Mutex<Option<(Step, Event)>>>,
    pub table: &'static Functions,
    device_list_key: u32,
    context: Context,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Step {
    Signal,
    Wait,
}

const DEVICE_LIST: u32 = SemaphoreInfoKhr::DeviceHandleListKhr.raw();

/// The property and query for a semaphore's devices. Version 0.9.0 shares it with external memory.
fn device_list_key(device: &Device) -> u32 {
    let listed = device.extensions_with_version().unwrap_or_default();
    let is_first =
        |it: &NameVersion| it.name == "cl_khr_semaphore" && it.version == Version::new(0, 9, 0);
    if listed.iter().any(is_first) {
        MemProperty::DeviceHandleListKhr.raw() as u32
    } else {
        DEVICE_LIST
    }
}

impl Semaphore {
    /// Creates a semaphore for one of the context's devices. It starts out not signalled.
    ///
    #[doc = spec!(clCreateSemaphoreWithPropertiesKHR)]
    ///
    /// # Errors
    ///
    /// It fails if the device is not one of the context's, or lacks the extension.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!(on "nvidia-h100")]
    /// use cl_runtime::ext::Semaphore;
    ///
    /// let semaphore = Semaphore::new(&context, &device)?;
    /// let other_queue = Queue::new(&context, &device, Default::default())?;
    /// let buffer = Buffer::zeroed(&context, MemFlags::READ_WRITE, 2)?;
    ///
    /// queue.fill(&buffer, .., 7)?;
    /// queue.signal_semaphore(&semaphore)?;
    /// other_queue.wait_semaphore(&semaphore)?;
    /// assert_eq!(other_queue.read_all(&buffer)?, [7, 7]);
    /// # Ok(()) }
    /// ```
    #[doc(alias = "clCreateSemaphoreWithPropertiesKHR")]
    pub fn new(context: &Context, device: &Device) -> Result<Self> {
        context.check_own_device(device)?;
        let mut properties =
            vec![SemaphorePropertyKhr::TypeKhr.raw(), SemaphoreTypeKhr::BinaryKhr.raw().into()];
        if context.held_devices()?.len() > 1 {
            properties.extend([device_list_key(device).into(), device.as_ptr() as u64, 0]);
        }
        // SAFETY: the list is valid.
        unsafe { Self::create(context, &properties, Some(Mutex::default())) }
    }

    /// Creates a semaphore with a list of properties, such as those that import or export it.
    ///
    #[doc = spec!(clCreateSemaphoreWithPropertiesKHR)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::MissingExtension`] if the platform lacks the extension, and with [`Error::Call`] if the
    /// driver refuses a property.
    ///
    /// # Safety
    ///
    /// `properties` must be a valid list, without its final zero. Signals and waits must alternate. That is not checked
    /// for this semaphore, since another API may take part.
    #[doc(alias = "clCreateSemaphoreWithPropertiesKHR")]
    pub unsafe fn with_properties(context: &Context, properties: &[u64]) -> Result<Self> {
        // SAFETY: the list is valid, as this function requires.
        unsafe { Self::create(context, properties, None) }
    }

    /// # Safety
    ///
    /// `properties` is a valid list without its final zero.
    unsafe fn create(
        context: &Context,
        properties: &[u64],
        last: Option<Mutex<Option<(Step, Event)>>>,
    ) -> Result<Self> {
        let table = context.driver().tables()?.semaphore_khr()?;
        let keys = context.held_devices()?.iter().map(device_list_key);
        let device_list_key = keys.min().unwrap_or(DEVICE_LIST);
        let properties = zero_terminated(properties);
        // SAFETY: the context is live, and the list is valid and ends in zero.
        let raw = unsafe {
            create!(context.lock(); table.clCreateSemaphoreWithPropertiesKHR(context.as_ptr(), properties.as_ptr()))
        }?;
        // SAFETY: `Owned` calls this once, for the one reference. The driver keeps a semaphore for its commands.
        let release = |raw| unsafe { call!(Lock::NONE; table.clReleaseSemaphoreKHR(raw)) };
        let owned = context.driver().owned(
            RawHandle::non_null(raw, "cl_semaphore_khr")?,
            release,
            vec![context.handle.owned()],
        );
        let state = SemaphoreState { last, table, device_list_key, context: context.clone() };
        Ok(Self { handle: Handle::new(Arc::new(owned), context.handle.tracker(), state) })
    }

    /// Returns the raw handle. It is valid while `self` lives.
    pub fn as_ptr(&self) -> cl_api::cl_semaphore_khr {
        self.handle.raw()
    }

    /// Returns the context that the semaphore belongs to.
    pub fn context(&self) -> Context {
        self.handle.context.clone()
    }

    /// Two signals or two waits in a row are undefined behaviour. `enqueue` must wait for the event that it gets.
    /// It returns `None` if it has enqueued nothing.
    pub(crate) fn step(
        &self,
        step: Step,
        enqueue: impl FnOnce(Option<&Event>) -> Result<Option<Event>>,
    ) -> Result<Option<Event>> {
        let Some(last) = &self.handle.last else { return enqueue(None) };
        let mut last = lock(last);
        if last.as_ref().map_or(Step::Wait, |(step, _)| *step) == step {
            let reason = match step {
                Step::Signal => "the semaphore's last signal has not been waited for",
                Step::Wait => "the semaphore has no signal to wait for",
            };
            return Err(Error::rejected(Status::InvalidOperation, reason));
        }
        let previous = last.as_ref().map(|(_, event)| event);
        Ok(enqueue(previous)?.inspect(|event| *last = Some((step, event.clone()))))
    }
}

// SAFETY: the call goes to `clGetSemaphoreInfoKHR`.
unsafe impl InfoSource<SemaphoreInfoKhr> for Semaphore {
    fn get_info(&self, call: &mut Call<'_>) -> cl_int {
        let key = if call.key() == DEVICE_LIST { self.handle.device_list_key } else { call.key() };
        // SAFETY: the semaphore is live, and a `Call` has a buffer of the size that it states. Both keys of the
        // device list have one type.
        unsafe {
            self.handle.table.clGetSemaphoreInfoKHR(
                self.as_ptr(),
                key,
                call.size(),
                call.value(),
                call.size_ret(),
            )
        }
    }
}

impl fmt::Debug for Semaphore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Semaphore").field(&self.as_ptr()).finish()
    }
}
