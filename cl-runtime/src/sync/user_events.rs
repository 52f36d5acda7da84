//! Sets the status of user events, and follows those that other code sets.

use std::sync::{Arc, PoisonError};

use super::backend::{Backend, COMPLETE, Refusal};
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
        if self.termination().is_none() && lock(&self.state).holds.contains(user_event) {
            // Afterwards, complete events no longer say anything about earlier commands.
            self.sequences().iter().for_each(|sequence| self.confirm_covered(sequence));
        }
        let no_new_commands = self.failing.write().unwrap_or_else(PoisonError::into_inner);
        let mut state = lock(&self.state);
        let is_awaited = state.holds.contains(user_event);
        let exposed = state.holds.expose(user_event);
        drop(state);
        if is_awaited {
            self.note_termination(status);
        }
        let outcome = set(exposed.len()).map(|()| {
            user_event.set_outcome(status);
            if self.backend.behavior().uses_permits() {
                self.revoke(&exposed);
            }
        });
        drop(no_new_commands);
        self.hasten(&exposed);
        outcome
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
            && lock(&self.state).holds.contains(user_event)
        {
            self.note_termination(status);
        }
        // No permit may complete while the driver terminates commands, and no new command may wait for a command
        // whose permit is about to fail.
        let is_exclusive = self.backend.behavior().uses_permits()
            && (status < COMPLETE || self.termination().is_some());
        let no_new_commands =
            is_exclusive.then(|| self.failing.write().unwrap_or_else(PoisonError::into_inner));
        if is_exclusive && status < COMPLETE {
            user_event.set_outcome(status);
            let exposed = lock(&self.state).holds.expose(user_event);
            self.revoke(&exposed);
            self.hasten(&exposed);
        }
        let mut state = lock(&self.state);
        let outcome = user_event.set_outcome(status);
        state.uncertain.remove(&user_event.id());
        let Freed { records, releases } = state.holds.remove(user_event);
        let permits = state.take_permits(&records);
        self.status_set.notify_all();
        drop(state);
        self.grant(permits);
        drop(no_new_commands);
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
        for user_event in &uncertain {
            // Another thread that has observed it may not have let its commands run yet.
            if let outcome @ ..=COMPLETE = self.poll(user_event)? {
                self.note_user_event_status(user_event, outcome);
            }
        }
        Ok(())
    }
}
