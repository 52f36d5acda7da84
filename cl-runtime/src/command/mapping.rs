//! The life of one mapping: it is reserved, mapped and unmapped.

use std::ffi::c_void;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use cl_query::{MemFlags, Status};

use super::enqueue::{Blocking, Enqueue, command};
use crate::error::kinds::{Error, Result};
use crate::ffi::call::Supported;
use crate::ffi::owned::RawHandle;
use crate::object::allocation::Allocation;
use crate::object::driver::{Driver, View};
use crate::object::event::Event;
use crate::object::memory::Mem;
use crate::object::queue::{Commands, Queue};
use crate::sync::backend::Access;
use crate::sync::deferred::Deferred;
use crate::sync::hazards::{Part, Reservation};

/// What is mapped. It keeps the memory alive.
pub(super) enum Memory {
    Object(Mem),
    CoarseSvm(Arc<Allocation>),
    /// The host uses it in place, so there is nothing to unmap.
    InPlace(Arc<Allocation>),
}

impl Memory {
    fn view(&self) -> &View {
        match self {
            Self::Object(object) => &object.state().view,
            Self::CoarseSvm(allocation) | Self::InPlace(allocation) => &allocation.view,
        }
    }
}

pub(crate) struct Mapping {
    pointer: RawHandle,
    pub(super) event: Event,
    /// `None` if it is empty, and once it is unmapped.
    reserved: Option<(Arc<Memory>, Reservation<Driver>)>,
}

// It changes only under locks, and no code that can panic runs under them.
impl UnwindSafe for Mapping {}
impl RefUnwindSafe for Mapping {}

impl Commands<'_> {
    /// Waits for the wait list, and for what a blocking command would follow and a user event may hold back.
    pub(super) fn wait_for_turn(&self) -> Result<()> {
        self.wait_until_runnable()?;
        self.waits.events().try_for_each(Event::wait)?;
        if self.handle.sequence.is_in_order() { Ok(()) } else { self.follow_earlier_commands() }
    }

    /// Waits until the memory is free, and maps it. `map` enqueues the command, and returns the host's address.
    pub(super) fn create_mapping(
        &self,
        memory: Memory,
        part: Part,
        access: Access,
        mut map: impl FnMut(Enqueue) -> Result<*mut c_void>,
    ) -> Result<Mapping> {
        let memory = Arc::new(memory);
        let view = memory.view();
        let mut started = None;
        let (event, reservation) = loop {
            // A reservation refuses other commands, so it must not wait for a user event: their thread may be the
            // one that sets it.
            self.wait_for_turn()?;
            let reservation = self.handle.tracker().reserve(view, &part, access)?;
            let enqueued = self.enqueue_if_runnable(|at: Enqueue| {
                view.map_calls().map(|| map(at)).map(|pending| started = Some(pending))
            })?;
            if let Some(event) = enqueued {
                break (event, reservation);
            }
        };
        let outcome = event.wait();
        let pointer = RawHandle(started.map(|(start, _pending)| start).unwrap_or_default());
        let mut mapping =
            Mapping { pointer, event, reserved: Some((Arc::clone(&memory), reservation)) };
        if let Err(Error::Terminated { .. }) = outcome {
            mapping.count_as_unmapped(&memory);
            mapping.reserved = None;
        }
        outcome.map(|()| mapping)
    }

    /// A mapping of no element. It is in no command's way.
    pub(super) fn empty_mapping<T>(&self) -> Result<Mapping> {
        let pointer = RawHandle(std::ptr::dangling_mut::<T>().cast());
        Ok(Mapping { pointer, event: self.do_nothing(Blocking::Yes)?, reserved: None })
    }
}

impl Mapping {
    pub(super) fn start<T>(&self) -> *mut T {
        self.pointer.0.cast()
    }

    pub(super) fn check_alignment<T>(&self) -> Result<()> {
        if !self.start::<T>().is_null() && self.start::<T>().is_aligned() {
            return Ok(());
        }
        let reason = format!(
            "the driver mapped the memory at {:?}, which is not aligned to {} bytes",
            self.pointer.0,
            align_of::<T>()
        );
        Err(Error::InvalidAnswer { reason })
    }

    pub(super) fn end(&mut self) -> Result<()> {
        let Some((memory, reservation)) = self.reserved.take() else { return Ok(()) };
        self.unmap(&memory).inspect_err(|cause| {
            reservation.fail(Error::NotUnmapped { cause: Box::new(cause.clone()) })
        })
    }

    fn count_as_unmapped(&self, memory: &Memory) {
        memory.view().map_calls().unmap(self.pointer.0.addr(), drop);
    }

    /// The mapping's own queue may be behind a user event that this very thread is to set, so one of ours unmaps.
    fn unmap(&self, memory: &Arc<Memory>) -> Result<()> {
        if let Memory::InPlace(_) = **memory {
            self.count_as_unmapped(memory);
            return Ok(());
        }
        let context = self.event.held_context();
        let device = self.event.held_queue()?.and_then(|queue| queue.device.as_ref().ok());
        let queue = Queue::internal(context, device)?;
        let calls = memory.view().map_calls();
        let address = self.pointer.0.addr();
        calls.wait_for_maps(address);
        let unmap =
            |at| calls.unmap(address, |is_last| self.enqueue_unmap(memory, &queue, at, is_last));
        let event = queue.enqueue([], unmap)?;
        event.wait().inspect_err(|_| {
            // The command may still be running.
            event
                .tracker()
                .drop_when_free(Deferred::new(Arc::clone(memory), vec![event.record().ticket()]));
        })
    }

    /// `is_last` says that no other mapping has this address.
    fn enqueue_unmap(
        &self,
        memory: &Memory,
        queue: &Queue,
        at: Enqueue,
        is_last: bool,
    ) -> Result<()> {
        let pointer = self.pointer.0;
        let supported = Supported::BY_THE_OBJECT;
        let is_merged = queue.handle.context.quirks().merges_mappings;
        // SAFETY: the queue is live.
        let marker = unsafe { command!(supported => clEnqueueMarkerWithWaitList()) };
        let Memory::Object(object) = memory else {
            // SAFETY: the allocation is live and of the queue's context, and this is the one unmap of the range.
            let unmap = unsafe { command!(supported => clEnqueueSVMUnmap(pointer)) };
            return if is_merged && !is_last { marker(at) } else { unmap(at) };
        };
        // SAFETY: the objects are live and of one context, and this is the one unmap of the driver's pointer.
        match unsafe { command!(clEnqueueUnmapMemObject(object.raw(), pointer))(at) } {
            // Another reader's unmap has ended this mapping too. Its memory was the host's own, so it stayed valid.
            Err(Error::Call { status: Status::InvalidValue, .. })
                if is_merged && object.state().flags.contains(MemFlags::USE_HOST_PTR) =>
            {
                marker(at)
            }
            outcome => outcome,
        }
    }
}

impl Drop for Mapping {
    /// The object's next use reports a failure.
    fn drop(&mut self) {
        let _ = self.end();
    }
}
