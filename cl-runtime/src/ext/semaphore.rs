//! Binary semaphores.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use cl_api::ext::cl_khr_semaphore::Functions;

use crate::reference::RawHandle;
use crate::{
    Call, Context, Device, Error, Event, InfoSource, Result, SemaphoreInfoKhr,
    SemaphorePropertyKhr, SemaphoreTypeKhr, Status, cl_int, user_event,
};

/// A binary semaphore of `cl_khr_semaphore`, for
/// [`signal_semaphore`](crate::command::Commands::signal_semaphore) and
/// [`wait_semaphore`](crate::command::Commands::wait_semaphore). It has the accessors of
/// [`SemaphoreQueriesKhr`](crate::SemaphoreQueriesKhr).
#[derive(Clone)]
pub struct Semaphore(Arc<Owned>);

struct Owned {
    raw: RawHandle,
    table: &'static Functions,
    /// The last command. Without the mutex, another API takes part too.
    last: Option<Mutex<Option<(Step, Event)>>>,
    context: Context,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Step {
    Signal,
    Wait,
}

impl Semaphore {
    /// A semaphore for one of the context's devices, which is not signalled.
    ///
    /// # Errors
    ///
    /// The device is not one of the context's, or lacks the extension.
    pub fn new(context: &Context, device: &Device) -> Result<Self> {
        if !context.facts()?.devices.contains(device) {
            return Err(Error::invalid("the device is not one of the context's"));
        }
        let mut properties =
            vec![SemaphorePropertyKhr::TypeKhr.raw(), SemaphoreTypeKhr::BinaryKhr.raw().into()];
        if context.facts()?.devices.len() > 1 {
            properties.extend([
                SemaphorePropertyKhr::DeviceHandleListKhr.raw(),
                device.as_ptr() as u64,
                0,
            ]);
        }
        // SAFETY: the list is valid.
        unsafe { Self::create(context, &properties, Some(Mutex::default())) }
    }

    /// A semaphore with a list of properties, as to import or export it.
    ///
    /// # Safety
    ///
    /// `properties` is a valid list without its final zero. Signals and waits alternate, which is not
    /// checked for this semaphore, since another API may take part.
    pub unsafe fn with_properties(context: &Context, properties: &[u64]) -> Result<Self> {
        // SAFETY: the contract is the caller's.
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
        let (table, properties) = (context.semaphore_khr()?, [properties, &[0]].concat());
        // SAFETY: the context is live, and the caller vouches for the list.
        let raw = unsafe {
            create!(table.clCreateSemaphoreWithPropertiesKHR(context.as_ptr(), properties.as_ptr()))
        }?;
        if raw.is_null() {
            return Err(Error::NullHandle { kind: "cl_semaphore_khr" });
        }
        Ok(Self(Arc::new(Owned { raw: RawHandle(raw), table, last, context: context.share() })))
    }

    /// The raw handle. It is valid while `self` lives.
    #[inline]
    pub fn as_ptr(&self) -> cl_api::cl_semaphore_khr {
        self.0.raw.0
    }

    /// The context that the semaphore belongs to.
    #[inline]
    pub fn context(&self) -> Context {
        self.0.context.clone()
    }

    pub(crate) fn raw_context(&self) -> RawHandle {
        RawHandle(self.0.context.as_ptr())
    }

    pub(crate) fn table(&self) -> &'static Functions {
        self.0.table
    }

    /// Two signals or two waits in a row are undefined behaviour. `enqueue` must wait for the event that it gets.
    pub(crate) fn step(
        &self,
        step: Step,
        enqueue: impl FnOnce(Option<&Event>) -> Result<Event>,
    ) -> Result<Event> {
        let Some(last) = &self.0.last else { return enqueue(None) };
        let mut last = last.lock().unwrap_or_else(PoisonError::into_inner);
        if last.as_ref().map_or(Step::Wait, |(step, _)| *step) == step {
            let reason = match step {
                Step::Signal => "the semaphore's last signal has not been waited for",
                Step::Wait => "the semaphore has no signal to wait for",
            };
            return Err(Error::rejected(Status::InvalidOperation, reason));
        }
        let previous = last.as_ref().map(|(_, event)| event);
        previous.map_or(Ok(()), Event::flush)?;
        enqueue(previous).inspect(|event| *last = Some((step, event.clone())))
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        let (raw, table) = (self.raw, self.table);
        user_event::release_after_awaited(move || {
            // SAFETY: this is the one reference, and the driver keeps the semaphore for its commands.
            _ = unsafe { table.clReleaseSemaphoreKHR({ raw }.0) }
        });
    }
}

// SAFETY: the call goes to `clGetSemaphoreInfoKHR`.
unsafe impl InfoSource<SemaphoreInfoKhr> for Semaphore {
    #[inline]
    fn get_info(&self, call: &mut Call<'_>) -> cl_int {
        // SAFETY: the semaphore is live, and a `Call` is valid.
        unsafe {
            self.table().clGetSemaphoreInfoKHR(
                self.as_ptr(),
                call.key(),
                call.size(),
                call.value(),
                call.size_ret(),
            )
        }
    }
}

impl fmt::Debug for Semaphore {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Semaphore").field(&self.as_ptr()).finish()
    }
}
