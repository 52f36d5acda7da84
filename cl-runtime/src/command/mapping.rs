//! The life of one mapping: it is reserved, mapped and unmapped.

use std::ffi::c_void;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use super::enqueue::{Enqueue, Traits, command};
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
    /// `None` once it is unmapped.
    reservation: Option<Reservation<Driver>>,
    memory: Arc<Memory>,
}

// It changes only under locks, and no code that can panic runs under them.
impl UnwindSafe for Mapping {}
impl RefUnwindSafe for Mapping {}

impl Commands<'_> {
    /// Waits for the wait list, and for what a blocking command would follow and a user event may hold back.
    pub(super) fn wait_for_turn(&self) -> Result<()> {
        self.waits.check_context(&self.handle)?;
        self.waits.events().try_for_each(Event::wait)?;
        self.handle.tracker().wait_until_unblocked(&self.handle.sequence)?;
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
            let mut is_held_back = false;
            let traits = Traits { needs_record: true, ..Traits::default() };
            let enqueued = self.enqueue_with(&[], traits, |at: Enqueue| {
                is_held_back = at.is_held_back;
                if is_held_back {
                    return Err(Error::Mapped { is_for_writing: false });
                }
                started = Some(view.map_calls().map(|| map(at))?);
                Ok(())
            });
            if !is_held_back {
                break (enqueued?, reservation);
            }
        };
        let outcome = event.wait();
        let pointer = RawHandle(started.map(|(start, _pending)| start).unwrap_or_default());
        let mut mapping =
            Mapping { pointer, event, reservation: Some(reservation), memory: Arc::clone(&memory) };
        if let Err(Error::Terminated { .. }) = outcome {
            mapping.count_as_unmapped();
            mapping.reservation = None;
        }
        outcome.map(|()| mapping)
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
        let Some(reservation) = self.reservation.take() else { return Ok(()) };
        self.unmap().inspect_err(|cause| {
            reservation.fail(Error::NotUnmapped { cause: Box::new(cause.clone()) })
        })
    }

    fn count_as_unmapped(&self) {
        self.memory.view().map_calls().unmap(self.pointer.0.addr(), drop);
    }

    /// The mapping's own queue may be behind a user event that this very thread is to set, so one of ours unmaps.
    fn unmap(&self) -> Result<()> {
        if let Memory::InPlace(_) = *self.memory {
            self.count_as_unmapped();
            return Ok(());
        }
        let context = self.event.held_context();
        let device = self.event.held_queue()?.and_then(|queue| queue.device.as_ref().ok());
        let queue = Queue::internal(context, device)?;
        let calls = self.memory.view().map_calls();
        let raw = queue.raw();
        let pointer = self.pointer.0;
        let supported = Supported::BY_THE_OBJECT;
        calls.wait_for_maps(pointer.addr());
        let event = queue.enqueue(&[], |at: Enqueue| {
            calls.unmap(pointer.addr(), |is_last| match &*self.memory {
                // SAFETY: the objects are live and of one context, and this is the one unmap of the driver's pointer.
                Memory::Object(object) => unsafe {
                    command!(clEnqueueUnmapMemObject(raw, object.as_ptr(), pointer))(at)
                },
                // SAFETY: the queue is live.
                _ if !is_last && context.quirks().merges_svm_mappings => unsafe {
                    command!(supported => clEnqueueMarkerWithWaitList(raw))(at)
                },
                // SAFETY: the allocation is live and of the queue's context, and this is the one unmap of the range.
                _ => unsafe { command!(supported => clEnqueueSVMUnmap(raw, pointer))(at) },
            })
        })?;
        event.wait().inspect_err(|_| {
            // The command may still be running.
            event.tracker().drop_when_free(Deferred::new(
                Arc::clone(&self.memory),
                vec![event.record().ticket()],
            ));
        })
    }
}

impl Drop for Mapping {
    /// The object's next use reports a failure.
    fn drop(&mut self) {
        let _ = self.end();
    }
}
