//! Commands that are recorded once and enqueued many times.

use std::sync::{Arc, Mutex};
use std::{fmt, ptr};

use cl_api::ext::cl_khr_command_buffer::Functions;
use cl_query::{
    Call, CommandBufferInfoKhr, CommandBufferQueriesKhr, CommandBufferStateKhr, DeviceQueries,
    InfoSource, Status, Version, cl_int,
};

use super::enqueue::Enqueue;
use super::launch::Held;
use crate::error::kinds::{Error, Result, require};
use crate::ffi::call::{call, create};
use crate::ffi::lock::Lock;
use crate::ffi::owned::{Owned, RawHandle};
use crate::object::driver::Driver;
use crate::object::event::Event;
use crate::object::queue::{Commands, Queue};
use crate::sync::deferred::Deferred;
use crate::sync::hazards::LastingUse;
use crate::sync::primitives::lock;

/// Commands that are recorded once, and enqueued many times with [`replay`](Commands::replay).
///
/// This needs the provisional extension `cl_khr_command_buffer`. A command buffer has the accessors of
/// [`CommandBufferQueriesKhr`](crate::CommandBufferQueriesKhr). It keeps the objects of its commands alive, and is
/// released once its replays have ended.
///
#[doc = spec!(clGetCommandBufferInfoKHR, clReleaseCommandBufferKHR)]
#[doc(alias = "clGetCommandBufferInfoKHR", alias = "clReleaseCommandBufferKHR")]
#[doc(alias = "cl_command_buffer_khr")]
pub struct CommandBuffer {
    /// `None` only while `self` is dropped.
    owned: Option<Owned>,
    pub(super) table: &'static Functions,
    /// Whether the driver takes a replay while an earlier one is pending.
    allows_pending: bool,
    /// The replays that may not have ended.
    replays: Mutex<Vec<Event>>,
    pub(super) uses: Vec<LastingUse<Driver>>,
    pub(super) held: Vec<Held>,
    pub(super) queue: Queue,
}

/// The state of a [`CommandBuffer`].
///
/// `Pending` and `Finalized` have the same number in different versions of the extension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CommandBufferState {
    /// It takes commands.
    Recording,
    /// It can be replayed.
    Executable,
    /// A replay has not ended. Only versions up to 0.9.7 report this.
    Pending,
    /// A command still lacks arguments. Only versions from 0.9.8 on report this.
    Finalized,
    /// A number that no version has.
    Unknown(u32),
}

impl CommandBuffer {
    pub(super) fn new(queue: &Queue) -> Result<Self> {
        let context = &queue.handle.context;
        let device = require(&queue.handle.device)?;
        let table = context.driver().tables()?.command_buffer_khr()?;
        let feature = "cl_khr_command_buffer";
        if !device.extensions()?.contains(feature) {
            return Err(Error::MissingFeature { feature });
        }
        let simultaneous = cl_query::DeviceCommandBufferCapabilitiesKhr::SIMULTANEOUS_USE_KHR;
        let allows_pending =
            device.command_buffer_capabilities_khr().is_ok_and(|has| has.contains(simultaneous));
        let flags = [
            cl_query::CommandBufferPropertyKhr::FlagsKhr.raw(),
            cl_query::CommandBufferFlagsKhr::SIMULTANEOUS_USE_KHR.raw(),
            0,
        ];
        let properties = if allows_pending { flags.as_ptr() } else { ptr::null() };
        // SAFETY: the list holds one live queue, and the properties are null or end in zero.
        let raw = unsafe {
            create!(context.lock(); table.clCreateCommandBufferKHR(1, &queue.as_ptr(), properties))
        }?;
        // SAFETY: `Owned` calls this once, for the one reference.
        let release = |raw| unsafe { call!(Lock::NONE; table.clReleaseCommandBufferKHR(raw)) };
        let owned = context.driver().owned(
            RawHandle::non_null(raw, "cl_command_buffer_khr")?,
            release,
            vec![queue.handle.owned()],
        );
        Ok(Self {
            owned: Some(owned),
            table,
            allows_pending,
            replays: Mutex::default(),
            uses: Vec::new(),
            held: Vec::new(),
            queue: queue.clone(),
        })
    }

    /// Returns the state. Unlike the accessor `state_khr`, this interprets it by the device's version of the extension.
    ///
    /// # Errors
    ///
    /// It fails with [`Error::Query`] if the driver does not answer.
    pub fn state(&self) -> Result<CommandBufferState> {
        Ok(match self.state_khr()? {
            CommandBufferStateKhr::RecordingKhr => CommandBufferState::Recording,
            CommandBufferStateKhr::ExecutableKhr => CommandBufferState::Executable,
            CommandBufferStateKhr::FinalizedKhr => {
                let listed = require(&self.queue.handle.device)?.extensions_with_version()?;
                let own = listed.iter().find(|it| it.name == "cl_khr_command_buffer");
                if own.is_some_and(|own| own.version >= Version::new(0, 9, 8)) {
                    CommandBufferState::Finalized
                } else {
                    CommandBufferState::Pending
                }
            }
            other => CommandBufferState::Unknown(other.raw()),
        })
    }

    /// Returns the raw handle. It is valid while `self` lives.
    pub fn as_ptr(&self) -> cl_api::cl_command_buffer_khr {
        self.owned.as_ref().map_or(ptr::null_mut(), Owned::raw)
    }
}

/// # Command buffers
impl Commands<'_> {
    /// Enqueues a command buffer on the queue that it was recorded for.
    ///
    /// It runs after its previous replay. If the device takes only one replay at a time, this call first waits for that
    /// one.
    ///
    #[doc = spec!(clEnqueueCommandBufferKHR)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::ForeignObject`] if the command buffer was recorded for another queue. It fails with
    /// [`Error::Rejected`] if this call would have to wait for a replay that a user event holds back. The
    /// [checks of every command](Commands#errors) apply too.
    ///
    /// # Safety
    ///
    /// Each recorded launch must meet the contract of [`launch`](Self::launch).
    ///
    /// # Examples
    ///
    /// ```no_run
    #[doc = setup!(program)]
    /// use cl_runtime::ext::CommandBuffer;
    ///
    /// let add = program.typed_kernel::<(Buffer<i32>, i32)>("add")?;
    /// let x = Buffer::zeroed(&context, MemFlags::READ_WRITE, 2)?;
    /// let mut recorder = CommandBuffer::record(&queue)?;
    /// // SAFETY: the kernel takes a buffer of `int` and an `int`.
    /// unsafe { recorder.launch(&add, (&x, 10), 2) }?;
    /// let step = recorder.finish()?;
    ///
    /// for _ in 0..3 {
    ///     // SAFETY: each of the two work-items touches its own element.
    ///     unsafe { queue.replay(&step) }?;
    /// }
    /// assert_eq!(queue.read_all(&x)?, [30, 30]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clEnqueueCommandBufferKHR")]
    pub unsafe fn replay(&self, commands: &CommandBuffer) -> Result<Event> {
        if commands.queue.as_ptr() != self.raw() {
            return Err(Error::ForeignObject {
                reason: "the command buffer was recorded for another queue",
            });
        }
        let mut replays = loop {
            let last = lock(&commands.replays).last().cloned();
            let is_pending = last.as_ref().is_some_and(|last| last.outcome().is_none());
            if let Some(last) = last.as_ref().filter(|_| is_pending && !commands.allows_pending) {
                if last.record().is_held_back() {
                    let reason = "the device takes one replay at a time, and the last one waits for a user event";
                    return Err(Error::rejected(Status::InvalidOperation, reason));
                }
                last.tracker().wait(last.record())?;
            }
            let replays = lock(&commands.replays);
            if replays.last() == last.as_ref() {
                break replays;
            }
        };
        let is_pending = |event: &Event| event.record().outcome().is_none();
        if replays.len() == replays.capacity() {
            replays.retain(|event| event.outcome().is_none());
        }
        let uses = Vec::from_iter(commands.uses.iter().map(|used| Some(used.as_use())));
        let table = commands.table;
        let replay = |at: Enqueue| {
            let mut queue = at.queue;
            let (count, queues) =
                if queue == self.raw() { (0, ptr::null_mut()) } else { (1, &raw mut queue) };
            // SAFETY: the objects are live, the driver takes this replay beside any that is pending, and the recorded
            // launches are sound, as this function requires.
            Ok(unsafe {
                call!(at.lock; table.clEnqueueCommandBufferKHR(count, queues, commands.as_ptr(), at.count, at.list, at.event))
            }?)
        };
        let event = self
            .also_after(replays.last().filter(|last| is_pending(last)))
            .enqueue(uses.as_slice(), replay)?;
        replays.push(event.clone());
        Ok(event)
    }
}

impl Drop for CommandBuffer {
    fn drop(&mut self) {
        let records =
            Vec::from_iter(lock(&self.replays).iter().map(|event| Arc::clone(event.record())));
        let tickets = records.iter().map(|record| record.ticket()).collect();
        // Shared memory waits for the replays by itself.
        let objects = Vec::from_iter(self.held.iter().filter_map(|held| match held {
            Held::Object(owned) => Some(Arc::clone(owned)),
            Held::Shared(_) => None,
        }));
        self.queue
            .handle
            .tracker()
            .release(Deferred::new((self.owned.take(), objects, records), tickets));
    }
}

// SAFETY: the call goes to `clGetCommandBufferInfoKHR`.
unsafe impl InfoSource<CommandBufferInfoKhr> for CommandBuffer {
    fn get_info(&self, call: &mut Call<'_>) -> cl_int {
        // SAFETY: the command buffer is live, and a `Call` has a buffer of the size that it states.
        unsafe {
            self.table.clGetCommandBufferInfoKHR(
                self.as_ptr(),
                call.key(),
                call.size(),
                call.value(),
                call.size_ret(),
            )
        }
    }
}

impl fmt::Debug for CommandBuffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("CommandBuffer").field(&self.as_ptr()).finish()
    }
}
