//! Permits: user events of ours, which held-back commands wait for on drivers that crash at some terminations.
//!
//! A permit completes once no user event holds its command back. The thread that notes the last of their statuses
//! completes it at once, so a command that is no longer held back depends on no later work of ours.
//!
//! For `termination_races`, the permit is only added to the wait list, so the command cannot become ready while it is
//! being terminated. For `terminates_only_chains`, the command takes a [`detour`](super::detour).

use std::sync::Arc;

use super::backend::{Backend, COMPLETE, TERMINATED};
use super::holds::Permit;
use super::primitives::lock;
use super::sequence::{Ordering, Origin, Position, Record, Sequence, events};
use super::submit::Route;
use super::tracker::{State, Tracker};

/// A command's event, and its permit if it has one.
pub(super) type Enqueued<B> = (<B as Backend>::Event, Option<Permit<B>>);

impl<B: Backend> State<B> {
    pub(super) fn take_permits(&mut self, commands: &[Arc<Record<B>>]) -> Vec<Permit<B>> {
        commands.iter().filter_map(|command| self.permits.remove(&command.id())).collect()
    }
}

impl<B: Backend> Tracker<B> {
    /// Enqueues a command in a way that the driver can terminate. After an error, the command never runs.
    pub(super) fn enqueue_held_back(
        self: &Arc<Self>,
        sequence: &Arc<Sequence<B>>,
        wait_list: &[Arc<Record<B>>],
        order: Ordering,
        enqueue: impl FnOnce(Route<'_, B>) -> Result<B::NewEvent, B::Error>,
    ) -> Result<Enqueued<B>, B::Error> {
        if self.needs_detour(sequence, wait_list) {
            return self.enqueue_by_detour(sequence, wait_list, order, enqueue);
        }
        let queue = &sequence.queue;
        if !self.backend.behavior().termination_races {
            return Ok((self.backend.own(enqueue(Route { queue, wait_list })?), None));
        }
        let mut permit = self.new_permit(queue, Vec::new())?;
        let extended = [wait_list, &[Arc::clone(&permit.user_event)]].concat();
        let event = if order.follows_earlier && wait_list.is_empty() && !sequence.is_in_order() {
            self.private_marker(queue, &extended).and_then(|marker| {
                permit.marker = Some(marker);
                enqueue(Route { queue, wait_list })
            })
        } else {
            enqueue(Route { queue, wait_list: &extended })
        };
        let event = event.inspect_err(|_| self.set_permit(&permit, COMPLETE))?;
        Ok((self.backend.own(event), Some(permit)))
    }

    pub(super) fn new_permit(
        &self,
        queue: &B::Queue,
        replaces: Vec<Arc<Record<B>>>,
    ) -> Result<Permit<B>, B::Error> {
        let user_event = self.private_record(self.backend.user_event(queue)?, queue);
        Ok(Permit { user_event, replaces, marker: None })
    }

    pub(super) fn private_marker(
        &self,
        queue: &B::Queue,
        wait_list: &[Arc<Record<B>>],
    ) -> Result<Arc<Record<B>>, B::Error> {
        Ok(self.private_record(self.backend.marker(queue, &events(wait_list))?, queue))
    }

    fn private_record(&self, event: B::NewEvent, queue: &B::Queue) -> Arc<Record<B>> {
        let event = self.backend.own_with_queue(event, queue);
        Record::new(event, None, Origin::Unlogged, Position::default())
    }

    /// Keeps the permit of a command that has just been recorded, for as long as that is held back.
    pub(super) fn keep_permit(self: &Arc<Self>, command: &Arc<Record<B>>, permit: Permit<B>) {
        let mut state = lock(&self.state);
        if !state.holds.contains(command) {
            drop(state);
            return self.grant(vec![permit]);
        }
        state.permits.insert(command.id(), permit);
        let user_events = state.holds.newly_awaited();
        drop(state);
        // Other code may set their status through the raw handle. Adopted ones are watched already.
        for user_event in user_events.iter().filter(|event| event.origin == Origin::UserEvent) {
            match self.watch(user_event, COMPLETE, Box::new(drop)) {
                Ok(_) => self.backend.request_notification(&user_event.event, COMPLETE),
                Err(cause) => self.report(cause),
            }
        }
    }

    /// For commands that nothing holds back any more, each after those that it follows. The caller holds their records.
    pub(super) fn grant(self: &Arc<Self>, permits: Vec<Permit<B>>) {
        for permit in permits {
            let has_failed = self.refuse_failed(&permit.replaces).is_err();
            self.set_permit(&permit, if has_failed { TERMINATED } else { COMPLETE });
            // If it was terminated, its event may have to be kept.
            permit.marker.iter().for_each(|marker| _ = self.poll(marker));
        }
    }

    /// For the commands behind a user event that has failed, while no command is enqueued.
    pub(super) fn revoke(self: &Arc<Self>, exposed: &[Arc<Record<B>>]) {
        if self.backend.behavior().terminates_only_chains {
            let permits = lock(&self.state).take_permits(exposed);
            permits.iter().for_each(|permit| self.set_permit(permit, TERMINATED));
        }
        // While a terminated command is in its queue's log, its other user events would hold later commands back.
        exposed.iter().filter(|it| !it.is_user_event()).for_each(|it| _ = self.poll(it));
    }

    pub(super) fn set_permit(&self, permit: &Permit<B>, status: i32) {
        let outcome = self.backend.set_status(&permit.user_event.event, status);
        outcome.unwrap_or_else(|cause| self.report_stuck(cause));
    }
}
