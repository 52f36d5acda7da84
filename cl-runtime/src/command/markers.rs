//! Commands that change no data: markers, barriers and migrations.

use cl_api::Function;
use cl_query::MemMigrationFlags;

use super::enqueue::{Enqueue, Traits, command};
use crate::error::kinds::{Error, Result};
use crate::ffi::call::call;
use crate::object::event::Event;
use crate::object::memory::Mem;
use crate::object::queue::Commands;
use crate::sync::backend::Access;
use crate::sync::sequence::Ordering;

impl Commands<'_> {
    /// An event that completes after the wait list, or without one after all earlier commands.
    pub fn marker(&self) -> Result<Event> {
        self.marker_with(Traits::default())
    }

    pub(crate) fn marker_with(&self, traits: Traits) -> Result<Event> {
        let Ok(supported) = self.supports(Function::clEnqueueMarkerWithWaitList) else {
            return self.marker_before_1_2(traits, false);
        };
        let follows_earlier =
            self.waits.is_empty() || self.handle.context.quirks().markers_follow_all_commands;
        let ordering = Ordering { follows_earlier, blocks_later: false };
        // SAFETY: the queue is live.
        let marker = unsafe { command!(supported => clEnqueueMarkerWithWaitList(self.raw())) };
        self.enqueue_with([], Traits { ordering, ..traits }, marker)
    }

    /// As [`marker`](Self::marker), but later commands wait for it.
    pub fn barrier(&self) -> Result<Event> {
        let Ok(supported) = self.supports(Function::clEnqueueBarrierWithWaitList) else {
            return self.marker_before_1_2(Traits::default(), true);
        };
        let ordering = Ordering { follows_earlier: self.waits.is_empty(), blocks_later: true };
        // SAFETY: the queue is live.
        let barrier = unsafe { command!(supported => clEnqueueBarrierWithWaitList(self.raw())) };
        self.enqueue_with([], Traits { ordering, ..Traits::default() }, barrier)
    }

    fn marker_before_1_2(&self, traits: Traits, is_barrier: bool) -> Result<Event> {
        let ordering =
            Ordering { follows_earlier: true, blocks_later: is_barrier || !self.waits.is_empty() };
        self.enqueue_with([], Traits { ordering, ..traits }, |at: Enqueue| {
            if is_barrier {
                // SAFETY: the queue is live.
                unsafe { call!(at.lock; clEnqueueBarrier(self.raw())) }?;
            }
            if at.count > 0 {
                // SAFETY: the queue is live, and the list has `count` events of its context.
                unsafe { call!(at.lock; clEnqueueWaitForEvents(self.raw(), at.count, at.list)) }?;
            }
            // SAFETY: the queue is live, and `event` is writable.
            Ok(unsafe { call!(at.lock; clEnqueueMarker(self.raw(), at.event)) }?)
        })
    }

    /// Moves a buffer or an image to the queue's device, or with `HOST` to the host. This needs OpenCL 1.2.
    ///
    /// `CONTENT_UNDEFINED` is refused, since it would leave the object uninitialised.
    pub fn migrate(&self, object: &impl AsRef<Mem>, flags: MemMigrationFlags) -> Result<Event> {
        let supported = self.supports(Function::clEnqueueMigrateMemObjects)?;
        let flags = keeping_contents(flags)?;
        let used = self.view_of(object)?.used_for(Access::Write);
        // SAFETY: the objects are live and of one context, and the list holds one.
        self.enqueue([Some(used)], unsafe {
            command!(supported => clEnqueueMigrateMemObjects(self.raw(), 1, &object.as_ref().as_ptr(), flags))
        })
    }
}

pub(super) fn keeping_contents(flags: MemMigrationFlags) -> Result<u64> {
    match flags - MemMigrationFlags::HOST {
        refused if refused.is_empty() => Ok(flags.raw()),
        refused => Err(Error::invalid(format!("{refused} cannot be used safely"))),
    }
}
