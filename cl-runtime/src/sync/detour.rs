//! Enqueues held-back commands so that a driver that `terminates_only_chains` survives their termination.
//!
//! Such a command does not name the events that are held back. It waits for a [permit](super::permits) instead, which
//! fails with the first of its user events, so the driver sees one failure at most. The command still has to follow the
//! commands in its wait list. It does so through a relay, which is a marker that completes even if they fail.
//!
//! A command of an out-of-order queue runs on a private in-order queue. It follows its own queue's last barrier because
//! the workaround for `commands_pass_barriers` has added that to its wait list. A marker or a barrier stands in for it
//! on its own queue, where nothing is ever terminated.

use std::slice;
use std::sync::Arc;

use super::backend::{Backend, TERMINATED};
use super::deferred::Deferred;
use super::permits::Enqueued;
use super::sequence::{Ordering, Record, Sequence};
use super::submit::Route;
use super::tracker::Tracker;

impl<B: Backend> Tracker<B> {
    /// For a command that is held back.
    pub(super) fn needs_detour(
        &self,
        sequence: &Arc<Sequence<B>>,
        wait_list: &[Arc<Record<B>>],
    ) -> bool {
        let held_back = || wait_list.iter().filter(|event| event.is_held_back());
        // The driver would ignore the failure of a command on the same in-order queue.
        self.backend.behavior().terminates_only_chains
            && (!sequence.is_in_order()
                || held_back().count() > 1
                || held_back().any(|event| event.is_on(sequence)))
    }

    pub(super) fn enqueue_by_detour(
        self: &Arc<Self>,
        sequence: &Arc<Sequence<B>>,
        wait_list: &[Arc<Record<B>>],
        order: Ordering,
        enqueue: impl FnOnce(Route<'_, B>) -> Result<B::NewEvent, B::Error>,
    ) -> Result<Enqueued<B>, B::Error> {
        let queue = &sequence.queue;
        let (replaces, mut wait_list): (Vec<_>, Vec<_>) =
            wait_list.iter().cloned().partition(|event| event.is_held_back());
        let keeps_order = sequence.is_in_order() && self.termination().is_none();
        let is_implied = |event: &Record<B>| keeps_order && event.is_on(sequence);
        let commands = replaces.iter().filter(|event| !event.is_user_event() && !is_implied(event));
        let commands = Vec::from_iter(commands.cloned());
        if !commands.is_empty() {
            wait_list.push(self.relay(&self.backend.private_queue(queue)?, &commands)?);
        }
        let permit = self.new_permit(queue, replaces)?;
        wait_list.push(Arc::clone(&permit.user_event));
        let event = if sequence.is_in_order() {
            enqueue(Route { queue, wait_list: &wait_list }).map(|event| self.backend.own(event))
        } else {
            self.enqueue_privately(queue, wait_list, order, enqueue)
        };
        Ok((event.inspect_err(|_| self.set_permit(&permit, TERMINATED))?, Some(permit)))
    }

    fn enqueue_privately(
        self: &Arc<Self>,
        queue: &B::Queue,
        mut wait_list: Vec<Arc<Record<B>>>,
        order: Ordering,
        enqueue: impl FnOnce(Route<'_, B>) -> Result<B::NewEvent, B::Error>,
    ) -> Result<B::Event, B::Error> {
        let private = self.backend.private_queue(queue)?;
        if order.follows_earlier {
            wait_list.push(self.private_marker(queue, &[])?);
        }
        let event = enqueue(Route { queue: &private, wait_list: &wait_list })?;
        let event = self.backend.own_with_queue(event, &private);
        let relay = self.relay(&private, &[])?;
        let end = [&relay.event];
        let stand_in = if order.blocks_later {
            self.backend.barrier(queue, &end)
        } else {
            self.backend.marker(queue, &end)
        };
        drop(self.backend.own(stand_in?));
        self.backend.flush(queue)?;
        Ok(event)
    }

    /// A marker that follows these events and all commands of a private queue. It never fails, since the driver passes
    /// no failure on along an in-order queue.
    fn relay(
        self: &Arc<Self>,
        private: &B::Queue,
        events: &[Arc<Record<B>>],
    ) -> Result<Arc<Record<B>>, B::Error> {
        for event in events {
            self.private_marker(private, slice::from_ref(event))?;
        }
        let relay = self.private_marker(private, &[])?;
        self.backend.flush(private)?;
        // This keeps the queue until its commands have ended.
        self.release(Deferred::new(Arc::clone(&relay), vec![relay.ticket()]));
        Ok(relay)
    }
}
