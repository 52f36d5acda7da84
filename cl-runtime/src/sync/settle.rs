//! Decides whether commands have ended, and waits for them on the caller's thread.

use std::sync::Arc;
use std::time::Duration;

use super::backend::{Access, Backend, COMPLETE, Refusal, TERMINATED};
use super::deferred::Deferred;
use super::hazards::{Part, Reservation, View};
use super::primitives::{lock, wait_at_most};
use super::sequence::{Ordering, Origin, Position, Record, Sequence, Ticket};
use super::tracker::Tracker;

/// How often a waiting thread asks for a command that is held back. A driver may terminate it at any time, and
/// other code may set a user event's status.
const HELD_BACK_POLL: Duration = Duration::from_millis(20);

/// How often an event is queried that the driver refuses to wait for.
const REFUSED_WAIT_POLL: Duration = Duration::from_millis(1);

/// A driver may return early from finishing a queue, with the status of a command that is terminated meanwhile.
const FINISH_ATTEMPTS: u32 = 4;

/// Why a ticket's commands are not known to have ended.
pub(super) enum Obstacle<B: Backend> {
    Pending(Arc<Record<B>>),
    /// They have no event, and no other event can cover them. Only waiting for the whole queue tells.
    Unordered(Arc<Sequence<B>>),
    /// Likewise, but that would also wait for this command, which is held back.
    Stalled(Arc<Record<B>>),
}

impl<B: Backend> Tracker<B> {
    /// The one function that decides whether memory is free of commands: it is if each of its tickets yields `None`.
    pub(super) fn obstacle(
        self: &Arc<Self>,
        ticket: &Ticket<B>,
    ) -> Result<Option<Obstacle<B>>, B::Error> {
        let (sequence, position) = match ticket {
            Ticket::Command(record) => {
                let Some(record) = record.upgrade() else { return Ok(None) };
                return Ok((!self.has_ended(&record)?).then_some(Obstacle::Pending(record)));
            }
            Ticket::Through(sequence, position) => (sequence.upgrade(), *position),
        };
        let Some(sequence) = sequence else { return Ok(None) };
        let mut can_cover = true;
        loop {
            if let Some(record) = self.pending_record(&sequence, position)? {
                return Ok(Some(Obstacle::Pending(record)));
            }
            let unrecorded = position.min(sequence.last_unrecorded());
            if sequence.ended() >= unrecorded {
                return Ok(None);
            }
            if !can_cover || self.termination().is_some() {
                return Ok(Some(match sequence.first_held_back() {
                    Some(record) if self.has_ended(&record)? => continue,
                    Some(record) => Obstacle::Stalled(record),
                    None => Obstacle::Unordered(sequence),
                }));
            }
            // In this order, a record that another thread retires meanwhile is found one way or the other.
            let covering = sequence.covering(unrecorded);
            let pending = match covering {
                _ if sequence.covered() >= unrecorded => self.infer_from_covered(&sequence)?,
                Some(record) => (!self.has_ended(&record)?).then_some(record),
                None => {
                    can_cover = self.submit_marker(&sequence).is_ok();
                    None
                }
            };
            if let Some(record) = pending {
                return Ok(Some(Obstacle::Pending(record)));
            }
        }
    }

    fn pending_record(
        self: &Arc<Self>,
        sequence: &Sequence<B>,
        through: Position,
    ) -> Result<Option<Arc<Record<B>>>, B::Error> {
        while let Some(record) = sequence.any_record(through) {
            match self.poll(&record)? {
                // The thread that observed it may not have removed it yet.
                outcome @ ..=COMPLETE => _ = self.note_end(&record, outcome),
                _ => return Ok(Some(record)),
            }
        }
        Ok(None)
    }

    /// Takes a complete event as proof for the commands before it, once the recorded ones among them are seen to
    /// have succeeded: a termination could have let the event overtake. Returns one that is not seen yet.
    fn infer_from_covered(
        self: &Arc<Self>,
        sequence: &Sequence<B>,
    ) -> Result<Option<Arc<Record<B>>>, B::Error> {
        let covered = sequence.covered();
        let pending = self.pending_record(sequence, covered)?;
        if pending.is_none() && self.termination().is_none() {
            sequence.note_ended(covered);
        }
        Ok(pending)
    }

    /// Learns all that the queue's events say now. What cannot be queried stays unknown.
    pub(super) fn confirm_covered(self: &Arc<Self>, sequence: &Sequence<B>) {
        let _ = self.pending_record(sequence, sequence.last_position());
        let _ = self.infer_from_covered(sequence);
    }

    /// Waits for the whole queue, unless a command is held back. None can be added meanwhile.
    pub(super) fn drain(&self, sequence: &Sequence<B>) -> Result<(), B::Error> {
        let mut is_draining = lock(&sequence.turn);
        if *is_draining {
            drop(wait_at_most(&sequence.drained, is_draining, HELD_BACK_POLL));
            return Ok(());
        }
        if sequence.has_held_back() {
            return Ok(());
        }
        *is_draining = true;
        drop(is_draining);
        let outcome = self.finish_in_driver(sequence);
        *lock(&sequence.turn) = false;
        sequence.drained.notify_all();
        outcome
    }

    fn finish_in_driver(&self, sequence: &Sequence<B>) -> Result<(), B::Error> {
        let last = sequence.last_position();
        let finish = || self.backend.finish(&sequence.queue);
        let outcome =
            (1..FINISH_ATTEMPTS).fold(finish(), |outcome, _| outcome.or_else(|_| finish()));
        outcome.map(|()| sequence.note_ended(last)).map_err(|error| {
            self.termination().map_or(error, |status| Refusal::Terminated(status).into())
        })
    }

    /// Waits until the ticket's commands have ended. Returns false if that would depend on a user event that
    /// does not hold them back.
    pub(super) fn settle(self: &Arc<Self>, ticket: &Ticket<B>) -> Result<bool, B::Error> {
        loop {
            match self.obstacle(ticket)? {
                None => return Ok(true),
                Some(Obstacle::Pending(record)) => _ = self.wait(&record)?,
                Some(Obstacle::Unordered(sequence)) => self.drain(&sequence)?,
                Some(Obstacle::Stalled(_)) => return Ok(false),
            }
        }
    }

    /// Waits until the event has ended, and returns its status. After an error, it may not have ended.
    pub(crate) fn wait(self: &Arc<Self>, record: &Arc<Record<B>>) -> Result<i32, B::Error> {
        if record.origin != Origin::AdoptedUserEvent || self.backend.behavior().is_serialized {
            self.wait_while_held_back(record);
        }
        if let Some(outcome) = record.outcome() {
            return Ok(outcome);
        }
        let status = match self.wait_in_driver(record) {
            Ok(COMPLETE) => COMPLETE,
            failed => self.status_after_failed_wait(record, failed)?,
        };
        Ok(self.note_end(record, status))
    }

    /// A wait that fails does not show that the command has ended.
    fn status_after_failed_wait(
        &self,
        record: &Record<B>,
        waited: Result<i32, B::Error>,
    ) -> Result<i32, B::Error> {
        let queue = record.sequence.as_ref().map(|sequence| &sequence.queue);
        let can_flush = !self.backend.behavior().flush_blocks;
        loop {
            match self.backend.status(&record.event) {
                Ok(status @ ..=COMPLETE) => return Ok(status),
                Ok(_)
                    if can_flush && queue.is_none_or(|queue| self.backend.flush(queue).is_ok()) =>
                {
                    std::thread::sleep(REFUSED_WAIT_POLL);
                }
                _ if queue.is_some_and(|queue| self.backend.finish(queue).is_ok()) => {
                    return Ok(self
                        .backend
                        .status(&record.event)
                        .map_or(TERMINATED, |status| status.min(COMPLETE)));
                }
                _ => return waited,
            }
        }
    }

    /// Waits outside the driver, whose lock the thread that sets the user event may need.
    fn wait_while_held_back(self: &Arc<Self>, record: &Arc<Record<B>>) {
        if let Some(sequence) = record.sequence.as_ref().filter(|_| record.is_held_back()) {
            // The wait in the driver flushes again, and reports a failure.
            let _ = self.flush(sequence);
        }
        while record.is_held_back() && !matches!(self.has_ended(record), Ok(true)) {
            let state = lock(&self.state);
            if record.is_held_back() {
                drop(wait_at_most(&self.status_set, state, HELD_BACK_POLL));
            }
        }
    }

    pub(crate) fn flush(self: &Arc<Self>, sequence: &Arc<Sequence<B>>) -> Result<(), B::Error> {
        if !self.backend.behavior().flush_blocks {
            return self.backend.flush(&sequence.queue);
        }
        // Such a flush also runs the queues that this one waits for, with their commands that are held back.
        let turn = lock(&sequence.turn);
        if !lock(&self.state).holds.is_any_awaited() {
            return self.backend.flush(&sequence.queue);
        }
        drop(turn);
        // The watcher thread runs each command instead, by waiting for it.
        self.drop_when_free(Deferred::new((), vec![sequence.ticket()]));
        Ok(())
    }

    /// Waits until all commands of the queue have ended.
    pub(crate) fn finish(self: &Arc<Self>, sequence: &Arc<Sequence<B>>) -> Result<(), B::Error> {
        let ticket = sequence.ticket();
        if self.backend.behavior().needs_records() {
            if sequence.has_held_back() {
                self.settle(&ticket)?;
            }
            // The records know nothing of the commands that other code has enqueued through the raw handle.
            if self.termination().is_none() {
                self.wait(&self.submit_marker(sequence)?)?;
            }
            self.settle(&ticket)?;
            self.flush(sequence)?;
        } else {
            self.finish_in_driver(sequence)?;
            self.settle(&ticket)?;
        }
        self.take_failure()
    }

    /// Waits for the earlier commands of an out-of-order queue, but for those that a user event holds back.
    pub(crate) fn wait_for_runnable(
        self: &Arc<Self>,
        sequence: &Sequence<B>,
    ) -> Result<(), B::Error> {
        self.poll_uncertain()?;
        let last = sequence.last_position();
        while let Some(record) = sequence.first_runnable(last) {
            self.note_end(&record, self.wait(&record)?);
        }
        Ok(())
    }

    /// Waits until no user event would hold back the queue's next command.
    pub(crate) fn wait_until_unblocked(
        self: &Arc<Self>,
        sequence: &Sequence<B>,
    ) -> Result<(), B::Error> {
        let next = Position::from_raw(u64::MAX);
        while let Some(blocker) = sequence.implicit_blockers(next, Ordering::default()).pop() {
            self.wait(&blocker)?;
        }
        Ok(())
    }

    /// Reserves part of an object for a mapping, and waits for the commands that conflict with it.
    pub(crate) fn reserve(
        self: &Arc<Self>,
        view: &View<B>,
        part: &Part,
        access: Access,
    ) -> Result<Reservation<B>, B::Error> {
        let held_back = |ticket: &Ticket<B>| match ticket {
            Ticket::Command(record) => record.upgrade().filter(|record| record.is_held_back()),
            Ticket::Through(..) => None,
        };
        loop {
            // Until these can run, the thread that sets their user event may have more commands to enqueue.
            for record in view.tickets(access).iter().filter_map(held_back) {
                self.wait_while_held_back(&record);
            }
            let reservation = view.reserve(part.clone(), access)?;
            let tickets = view.tickets(access);
            if tickets.iter().any(|ticket| held_back(ticket).is_some()) {
                continue;
            }
            for ticket in &tickets {
                if !self.settle(ticket)? {
                    return Err(
                        Refusal::Terminated(self.termination().unwrap_or(TERMINATED)).into()
                    );
                }
            }
            return Ok(reservation);
        }
    }

    /// As `release`, but waits for the commands here unless a user event is awaited.
    pub(crate) fn release_waiting(self: &Arc<Self>, release: Deferred<B>) {
        let Some(mut release) = lock(&self.state).holds.postpone(release) else { return };
        release.tickets.retain(|ticket| !matches!(self.settle(ticket), Ok(true)));
        self.drop_when_free(release);
    }
}
