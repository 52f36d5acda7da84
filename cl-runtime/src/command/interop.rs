//! Commands that hand memory objects between OpenCL and another API.

use cl_query::{DeviceQueries, Status};

use super::enqueue::{Blocking, Enqueue, command};
use crate::error::kinds::{Error, Result, require};
use crate::ffi::call::list_argument;
use crate::object::event::Event;
use crate::object::memory::Mem;
use crate::object::queue::Commands;
use crate::sync::backend::Access;

/// The API that memory objects are shared with, for [`acquire`](Commands::acquire) and [`release`](Commands::release).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Interop {
    /// OpenGL, through `cl_khr_gl_sharing`.
    OpenGl,
    /// Vulkan, or any other exporter of a handle, through `cl_khr_external_memory`.
    ExternalMemory,
}

#[derive(Clone, Copy)]
enum Handover {
    Acquire,
    Release,
}

impl Interop {
    fn extension(self) -> &'static str {
        match self {
            Self::OpenGl => "cl_khr_gl_sharing",
            Self::ExternalMemory => "cl_khr_external_memory",
        }
    }
}

/// # Objects of other APIs
impl Commands<'_> {
    /// Takes memory objects over from another API. No command may use them before that.
    ///
    #[doc = spec!(clEnqueueAcquireGLObjects, clEnqueueAcquireExternalMemObjectsKHR)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::MissingFeature`] if the device lacks the extension, and with [`Error::Rejected`] if the
    /// context or an object was not created for that API. The [checks of every command](Commands#errors) apply too.
    ///
    /// # Safety
    ///
    /// Each object must have been created from a live object of that API. That API must have finished its own work on
    /// the objects, and must leave them alone until they are [released](Self::release).
    ///
    /// # Examples
    ///
    /// ```
    /// use cl_runtime::{Buffer, Queue, Result, ext::Interop};
    ///
    /// /// # Safety
    /// ///
    /// /// `vertices` wraps a live OpenGL buffer, which OpenGL does not use during this call.
    /// unsafe fn clear(queue: &Queue, vertices: &Buffer<f32>) -> Result<()> {
    ///     // SAFETY: the caller promises that OpenGL leaves the buffer alone.
    ///     unsafe { queue.acquire(Interop::OpenGl, &[vertices]) }?;
    ///     queue.fill(vertices, .., 0.0)?;
    ///     // SAFETY: the buffer was acquired above, and no later command uses it.
    ///     unsafe { queue.release(Interop::OpenGl, &[vertices]) }?.wait()
    /// }
    /// ```
    #[doc(alias = "clEnqueueAcquireGLObjects", alias = "clEnqueueAcquireExternalMemObjectsKHR")]
    pub unsafe fn acquire(&self, api: Interop, objects: &[&dyn AsRef<Mem>]) -> Result<Event> {
        // SAFETY: each object was created from a live object of that API, which has done with it.
        unsafe { self.hand_over(Handover::Acquire, api, objects) }
    }

    /// Gives memory objects back to another API, which may use them once the event is complete.
    ///
    #[doc = spec!(clEnqueueReleaseGLObjects, clEnqueueReleaseExternalMemObjectsKHR)]
    ///
    /// # Errors
    ///
    /// It fails as [`acquire`](Self::acquire) does, which also has an example.
    ///
    /// # Safety
    ///
    /// Each object must have been acquired from that API. No command may use it afterwards, until it is acquired again.
    #[doc(alias = "clEnqueueReleaseGLObjects", alias = "clEnqueueReleaseExternalMemObjectsKHR")]
    pub unsafe fn release(&self, api: Interop, objects: &[&dyn AsRef<Mem>]) -> Result<Event> {
        // SAFETY: each object was acquired, so it was created from a live object of that API.
        unsafe { self.hand_over(Handover::Release, api, objects) }
    }

    /// # Safety
    ///
    /// Each object was created from a live object of that API, which does not use it now.
    unsafe fn hand_over(
        &self,
        handover: Handover,
        api: Interop,
        objects: &[&dyn AsRef<Mem>],
    ) -> Result<Event> {
        let feature = api.extension();
        if !require(&self.handle.device)?.extensions()?.contains(feature) {
            return Err(Error::MissingFeature { feature });
        }
        if objects.is_empty() {
            return self.do_nothing(Blocking::No);
        }
        let uses =
            objects.iter().map(|object| Ok(Some(self.view_of(object)?.used_for(Access::Write))));
        let uses = uses.collect::<Result<Vec<_>>>()?;
        let handles = Vec::from_iter(objects.iter().map(|object| object.as_ref().as_ptr()));
        let (count, list) = list_argument(&handles)?;
        let tables = self.handle.driver().tables()?;
        macro_rules! enqueue {
            ($table:ident: $acquire:ident, $release:ident) => {{
                let table = tables.$table()?;
                // SAFETY: the list has `count` live objects of the queue's context, which are of that API.
                self.enqueue(uses.as_slice(), |at: Enqueue| unsafe {
                    match handover {
                        Handover::Acquire => command!(table.$acquire(count, list))(at),
                        Handover::Release => command!(table.$release(count, list))(at),
                    }
                })
            }};
        }
        let enqueued = match api {
            Interop::OpenGl => {
                enqueue!(gl_sharing_khr: clEnqueueAcquireGLObjects, clEnqueueReleaseGLObjects)
            }
            Interop::ExternalMemory => {
                enqueue!(external_memory_khr: clEnqueueAcquireExternalMemObjectsKHR, clEnqueueReleaseExternalMemObjectsKHR)
            }
        };
        enqueued.map_err(|error| {
            error.explained(|status| match status {
                Status::InvalidGlObject | Status::InvalidMemObject => Some(format!(
                    "one of the objects {handles:?} was not created through {feature}"
                )),
                Status::InvalidContext => {
                    Some(format!("the context was not created for {feature}"))
                }
                _ => None,
            })
        })
    }
}
