//! Commands that change no data: markers, barriers and migrations.

use std::sync::Arc;

use cl_api::Function;
use cl_query::{MemFlags, MemMigrationFlags};

use super::enqueue::{Blocking, Enqueue, Traits, command};
use super::outcome::Outcome;
use crate::error::kinds::{Error, Result};
use crate::ffi::call::call;
use crate::object::buffer::Buffer;
use crate::object::driver::Record;
use crate::object::event::Event;
use crate::object::memory::Mem;
use crate::object::queue::Commands;
use crate::sync::backend::Access;
use crate::sync::sequence::Ordering;
use crate::sync::submit::Submitted;

/// # Markers, barriers and migrations
impl Commands<'_> {
    /// Enqueues a marker, whose event completes after the wait list. Without a wait list, it completes after all
    /// earlier commands of the queue.
    ///
    #[doc = spec!(clEnqueueMarkerWithWaitList, clEnqueueMarker)]
    ///
    /// # Errors
    ///
    /// Only the [checks of every command](Commands#errors) apply.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let buffer = Buffer::zeroed(&context, MemFlags::READ_WRITE, 4)?;
    /// let left = queue.fill(&buffer, ..2, 1)?;
    /// let right = queue.fill(&buffer, 2.., 2)?;
    /// queue.after([&left, &right]).marker()?.wait()?;
    /// assert!(left.outcome().is_some() && right.outcome().is_some());
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clEnqueueMarkerWithWaitList", alias = "clEnqueueMarker")]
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
        let marker = unsafe { command!(supported => clEnqueueMarkerWithWaitList()) };
        self.enqueue_with([], Traits { ordering, ..traits }, marker)
    }

    /// Enqueues a [`marker`](Self::marker) that all later commands of the queue wait for.
    ///
    #[doc = spec!(clEnqueueBarrierWithWaitList, clEnqueueBarrier)]
    ///
    /// # Errors
    ///
    /// Only the [checks of every command](Commands#errors) apply.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let unordered = CommandQueueProperties::OUT_OF_ORDER_EXEC_MODE_ENABLE;
    /// let queue = Queue::new(&context, &device, unordered)?;
    /// let buffer = Buffer::zeroed(&context, MemFlags::READ_WRITE, 4)?;
    /// queue.fill(&buffer, ..2, 7)?;
    /// queue.barrier()?;
    /// queue.copy(&buffer, ..2, &buffer, 2)?;
    /// assert_eq!(queue.read_all(&buffer)?, [7, 7, 7, 7]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clEnqueueBarrierWithWaitList", alias = "clEnqueueBarrier")]
    pub fn barrier(&self) -> Result<Event> {
        let Ok(supported) = self.supports(Function::clEnqueueBarrierWithWaitList) else {
            return self.marker_before_1_2(Traits::default(), true);
        };
        let ordering = Ordering { follows_earlier: self.waits.is_empty(), blocks_later: true };
        // SAFETY: the queue is live.
        let barrier = unsafe { command!(supported => clEnqueueBarrierWithWaitList()) };
        self.enqueue_with([], Traits { ordering, ..Traits::default() }, barrier)
    }

    fn marker_before_1_2(&self, traits: Traits, is_barrier: bool) -> Result<Event> {
        let ordering =
            Ordering { follows_earlier: true, blocks_later: is_barrier || !self.waits.is_empty() };
        self.enqueue_with([], Traits { ordering, ..traits }, |at: Enqueue| {
            if is_barrier {
                // SAFETY: the queue is live.
                unsafe { call!(at.lock; clEnqueueBarrier(at.queue)) }?;
            }
            if at.count > 0 {
                // SAFETY: the queue is live, and the list has `count` events of its context.
                unsafe { call!(at.lock; clEnqueueWaitForEvents(at.queue, at.count, at.list)) }?;
            }
            // SAFETY: the queue is live, and `event` is writable.
            Ok(unsafe { call!(at.lock; clEnqueueMarker(at.queue, at.event)) }?)
        })
    }

    /// Stands for an empty command, which OpenCL refuses. Its event is ordered as that command's would be.
    #[inline(always)]
    pub(super) fn do_nothing<O: Outcome>(&self, blocking: Blocking) -> Result<O> {
        Ok(O::new(self, Submitted::Recorded(self.enqueue_nothing(blocking)?)))
    }

    #[cold]
    #[inline(never)]
    fn enqueue_nothing(&self, blocking: Blocking) -> Result<Arc<Record>> {
        let event = if self.handle.sequence.is_in_order() {
            self.marker()?
        } else {
            if blocking == Blocking::Yes {
                self.follow_earlier_commands()?;
            }
            // A marker would also follow the commands that a user event holds back.
            let scratch =
                Buffer::from_slice(&self.handle.context, MemFlags::READ_WRITE, &[0_u8; 2])?;
            self.copy(&scratch, ..1, &scratch, 1)?
        };
        if blocking == Blocking::Yes {
            event.wait()?;
        }
        Ok(Arc::clone(event.record()))
    }

    /// Moves a buffer or an image to the queue's device, or to the host if `flags` has `HOST`. This needs OpenCL 1.2.
    ///
    #[doc = spec!(clEnqueueMigrateMemObjects)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::InvalidArgument`] for `CONTENT_UNDEFINED`, which would leave the object uninitialised.
    /// The [checks of every command](Commands#errors) apply too.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let buffer = Buffer::from_slice(&context, MemFlags::READ_WRITE, &[1, 2, 3])?;
    /// queue.migrate(&buffer, MemMigrationFlags::empty())?;
    /// assert_eq!(queue.read_all(&buffer)?, [1, 2, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clEnqueueMigrateMemObjects")]
    pub fn migrate(&self, object: &impl AsRef<Mem>, flags: MemMigrationFlags) -> Result<Event> {
        let supported = self.supports(Function::clEnqueueMigrateMemObjects)?;
        let flags = keeping_contents(flags)?;
        let used = self.view_of(object)?.used_for(Access::Write);
        let object = object.as_ref();
        if object.state().offset.is_some()
            && self.handle.context.quirks().cannot_migrate_sub_buffers
        {
            return self.do_nothing(Blocking::No);
        }
        // SAFETY: the objects are live and of one context, and the list holds one.
        let migrate =
            unsafe { command!(supported => clEnqueueMigrateMemObjects(1, &object.raw(), flags)) };
        self.enqueue([Some(used)], migrate)
            .map_err(|error| self.explain_buffer_command(error, Some(object), None))
    }
}

pub(super) fn keeping_contents(flags: MemMigrationFlags) -> Result<u64> {
    match flags - MemMigrationFlags::HOST {
        refused if refused.is_empty() => Ok(flags.raw()),
        refused => Err(Error::invalid(format!("{refused} cannot be used safely"))),
    }
}
