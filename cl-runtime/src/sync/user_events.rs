//! Sets the status of user events, and follows those that other code sets.

use std::sync::{Arc, PoisonError};

use super::backend::{Backend, COMPLETE, Refusal, TERMINATED};
use super::deferred::Deferred;
use super::holds::Freed;
use super::primitives::lock;
use super::sequence::Record;
use super::tracker::Tracker;

impl<B: Backend> Tracker<B> {
    /// `set` makes the driver's call. It takes the most commands that this may terminate.
    pub(crate) fn set_user_event_status(
        self: &Arc<Self>,
        user_event: &Arc<Record<B>>,
        status: i32,
        set: impl FnOnce(usize) -> Result<(), B::Error>,
    ) -> Result<(), B::Error> {
        // Another thread may see the commands run before the call returns.
        let mut state = lock(&self.state);
        if user_event.outcome().is_some()
            || state.uncertain.insert(user_event.id(), Arc::clone(user_event)).is_some()
        {
            return Err(Refusal::StatusIsSet.into());
        }
        drop(state);
        let outcome = if status == COMPLETE { set(0) } else { self.fail(user_event, status, set) };
        outcome.inspect_err(|_| _ = lock(&self.state).uncertain.remove(&user_event.id()))?;
        self.note_user_event_status(user_event, status);
        Ok(())
    }

    fn fail(
        self: &Arc<Self>,
        user_event: &Arc<Record<B>>,
        status: i32,
        set: impl FnOnce(usize) -> Result<(), B::Error>,
    ) -> Result<(), B::Error> {
        if self.termination().is_none() && lock(&self.state).holds.is_awaited(user_event) {
            // Afterwards, complete events no longer say anything about earlier commands.
            self.sequences().iter().for_each(|sequence| self.confirm_covered(sequence));
        }
        let no_new_commands = self.failing.write().unwrap_or_else(PoisonError::into_inner);
        let mut state = lock(&self.state);
        let is_awaited = state.holds.is_awaited(user_event);
        let exposed = state.holds.expose(user_event);
        if is_awaited && state.holds.forbids_termination {
            user_event.set_outcome(status);
            drop(state);
            self.abandon(exposed);
            return Ok(());
        }
        drop(state);
        if is_awaited {
            self.note_termination(status);
        }
        let outcome = set(exposed.len()).map(|()| _ = user_event.set_outcome(status));
        drop(no_new_commands);
        self.hasten(&exposed);
        if self.backend.behavior().uses_terminated_events && !exposed.is_empty() {
            let tickets = self.sequences().iter().map(|sequence| sequence.ticket()).collect();
            let mut events = Deferred::new(exposed, tickets);
            events.needs_grace = true;
            self.release(events);
        }
        outcome
    }

    /// Ends commands that the driver will never run. The records leak: the driver goes on using them, and would
    /// take a release of the user event for its failure.
    fn abandon(self: &Arc<Self>, records: Vec<Arc<Record<B>>>) {
        for record in &records {
            if let Some(sequence) = &record.sequence {
                sequence.abandon();
                self.note_end(record, TERMINATED);
            }
        }
        self.hasten(&records);
        std::mem::forget(records);
    }

    /// Lets the commands and the releases that waited for the user event go on. Returns its outcome.
    pub(super) fn note_user_event_status(
        self: &Arc<Self>,
        user_event: &Arc<Record<B>>,
        status: i32,
    ) -> i32 {
        // Without an outcome, other code has made it fail.
        if status < COMPLETE
            && user_event.outcome().is_none()
            && lock(&self.state).holds.is_awaited(user_event)
        {
            self.note_termination(status);
        }
        let mut state = lock(&self.state);
        let outcome = user_event.set_outcome(status);
        state.uncertain.remove(&user_event.id());
        let Freed { records, releases } = state.holds.remove(user_event);
        self.status_set.notify_all();
        drop(state);
        self.hasten(records.iter().chain([user_event]));
        drop(records);
        releases.into_iter().for_each(|release| self.drop_when_free(release));
        outcome
    }

    /// Watches a user event of other code, before a command waits for it.
    pub(super) fn follow_adopted(
        self: &Arc<Self>,
        user_event: &Arc<Record<B>>,
    ) -> Result<(), B::Error> {
        if self.has_ended(user_event)? {
            return Ok(());
        }
        let mut state = lock(&self.state);
        let is_new = user_event.outcome().is_none()
            && state.uncertain.insert(user_event.id(), Arc::clone(user_event)).is_none();
        drop(state);
        if is_new {
            self.watch(user_event, COMPLETE, Box::new(drop))?;
        }
        Ok(())
    }

    /// Learns which user events the driver already takes for complete.
    pub(super) fn poll_uncertain(self: &Arc<Self>) -> Result<(), B::Error> {
        let uncertain = Vec::from_iter(lock(&self.state).uncertain.values().cloned());
        uncertain.iter().try_for_each(|user_event| self.poll(user_event).map(drop))
    }
}
