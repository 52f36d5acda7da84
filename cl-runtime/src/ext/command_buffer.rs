//! Commands that are recorded once and enqueued many times.

use std::sync::{Mutex, PoisonError};
use std::{fmt, ptr};

use cl_api::ext::cl_khr_command_buffer::Functions;

use super::Recorder;
use crate::command::Commands;
use crate::handle::known;
use crate::reference::RawHandle;
use crate::{
    Call, CommandBufferInfoKhr, DeviceQueries, Error, Event, InfoSource, Queue, Result, cl_int,
    user_event,
};

/// A command buffer of the provisional `cl_khr_command_buffer`, for [`replay`](Commands::replay). It has the
/// accessors of [`CommandBufferQueriesKhr`](crate::CommandBufferQueriesKhr).
///
/// It keeps the objects of its commands alive. Dropping it waits for its last replay.
pub struct CommandBuffer {
    raw: RawHandle,
    pub(super) table: &'static Functions,
    last_replay: Mutex<Option<Event>>,
    pub(super) held: Vec<Box<dyn Send + Sync>>,
    pub(super) queue: Queue,
}

impl CommandBuffer {
    /// Starts to record commands for this queue.
    ///
    /// # Errors
    ///
    /// The device lacks the extension, or has a version with other functions.
    pub fn record(queue: &Queue) -> Result<Recorder> {
        let (table, feature) =
            (queue.held_context()?.command_buffer_khr()?, "cl_khr_command_buffer");
        if !known(&queue.handle.facts().device)?.extensions()?.contains(feature) {
            return Err(Error::MissingFeature { feature });
        }
        // SAFETY: the list holds one live queue.
        let raw =
            unsafe { create!(table.clCreateCommandBufferKHR(1, &queue.as_ptr(), ptr::null())) }?;
        if raw.is_null() {
            return Err(Error::NullHandle { kind: "cl_command_buffer_khr" });
        }
        let (last_replay, queue) = (Mutex::default(), Queue::of(queue.handle.share()));
        Ok(Recorder::of(Self { raw: RawHandle(raw), table, last_replay, held: Vec::new(), queue }))
    }

    /// The raw handle. It is valid while `self` lives.
    #[inline]
    pub fn as_ptr(&self) -> cl_api::cl_command_buffer_khr {
        self.raw.0
    }
}

/// # Command buffers
impl Commands<'_> {
    /// Enqueues a command buffer on the queue that it was recorded for. If its last replay is still
    /// running, this first waits for that.
    ///
    /// # Errors
    ///
    /// The command buffer was recorded for another queue, or a [check of all commands](Commands#errors) fails.
    ///
    /// # Safety
    ///
    /// Each recorded launch keeps the contract of [`launch`](Self::launch), and none of the memory that
    /// the commands use is mapped until they have ended.
    pub unsafe fn replay(&self, commands: &CommandBuffer) -> Result<Event> {
        if commands.queue.as_ptr() != self.raw() {
            return Err(Error::invalid("the command buffer was recorded for another queue"));
        }
        let mut last = commands.last_replay.lock().unwrap_or_else(PoisonError::into_inner);
        last.take().as_ref().map_or(Ok(()), Event::wait)?;
        let table = commands.table;
        // SAFETY: the objects are live, no replay is pending, and the caller vouches for the commands.
        let command = unsafe {
            command!(table.clEnqueueCommandBufferKHR(0, ptr::null_mut(), commands.as_ptr()))
        };
        self.enqueue(command).inspect(|event| *last = Some(event.clone()))
    }
}

impl Drop for CommandBuffer {
    fn drop(&mut self) {
        let last = self.last_replay.get_mut().unwrap_or_else(PoisonError::into_inner).take();
        let (raw, table, held) =
            (self.raw, self.table, (std::mem::take(&mut self.held), self.queue.handle.share()));
        // The driver does not keep shared memory for the commands.
        user_event::after_awaited(move || {
            let _ = last.as_ref().map(Event::wait);
            user_event::release_after_awaited(move || {
                // SAFETY: this is the one reference.
                _ = unsafe { table.clReleaseCommandBufferKHR({ raw }.0) }
            });
            drop(held);
        });
    }
}

// SAFETY: the call goes to `clGetCommandBufferInfoKHR`.
unsafe impl InfoSource<CommandBufferInfoKhr> for CommandBuffer {
    #[inline]
    fn get_info(&self, call: &mut Call<'_>) -> cl_int {
        // SAFETY: the command buffer is live, and a `Call` is valid.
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
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("CommandBuffer").field(&self.as_ptr()).finish()
    }
}
