//! The state of one context, and how it learns that an event has ended.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use super::backend::{Backend, COMPLETE};
use super::deferred::Deferred;
use super::holds::{Holds, Permit};
use super::primitives::atomic::Ordering::{AcqRel, Acquire, Release};
use super::primitives::atomic::{AtomicBool, AtomicI32};
use super::primitives::{Condvar, Mutex, RwLock, lock, thread};
use super::schedule::Schedule;
use super::sequence::{Origin, Position, QueueKind, Record, Sequence, Ticket};

pub(crate) struct Tracker<B: Backend> {
    pub backend: B,
    /// The status of the first command that was terminated, or 0. After one, no order is inferred in the context.
    termination: AtomicI32,
    /// Whether code besides ours may hold commands of the context back.
    is_shared: AtomicBool,
    /// A user event fails with this held for writing, and a recorded command is enqueued with it held for reading.
    pub(super) failing: RwLock<()>,
    pub(super) state: Mutex<State<B>>,
    /// Signalled when a user event gets its status.
    pub(super) status_set: Condvar,
    pub(super) watches: Mutex<Watches<B>>,
    pub(super) watches_changed: Condvar,
}

pub(super) struct State<B: Backend> {
    sequences: Vec<Weak<Sequence<B>>>,
    pub holds: Holds<B, Deferred<B>>,
    /// By the ID of the command that waits for each, which is in `holds`.
    pub permits: HashMap<usize, Permit<B>>,
    /// The user events whose status the driver may know before we do, by their records' IDs.
    pub uncertain: HashMap<usize, Arc<Record<B>>>,
    /// Terminated commands whose events the watcher thread is to keep for the driver.
    pub terminated: Vec<Arc<Record<B>>>,
    /// A failure that had no caller to go to, and has not been reported.
    pub failure: Option<B::Error>,
}

pub(super) struct Watches<B: Backend> {
    pub schedule: Schedule<B>,
    pub is_running: bool,
    /// Whether the thread should end as soon as it is idle.
    pub is_closing: bool,
    pub thread: Option<thread::JoinHandle<()>>,
    pub thread_id: Option<thread::ThreadId>,
}

impl<B: Backend> Tracker<B> {
    pub(crate) fn new(backend: B) -> Self {
        let state = State {
            sequences: Vec::new(),
            holds: Holds::new(),
            permits: HashMap::new(),
            uncertain: HashMap::new(),
            terminated: Vec::new(),
            failure: None,
        };
        let watches = Watches {
            schedule: Schedule::new(),
            is_running: false,
            is_closing: false,
            thread: None,
            thread_id: None,
        };
        Self {
            backend,
            termination: AtomicI32::new(COMPLETE),
            is_shared: AtomicBool::new(false),
            failing: RwLock::new(()),
            state: Mutex::new(state),
            status_set: Condvar::new(),
            watches: Mutex::new(watches),
            watches_changed: Condvar::new(),
        }
    }

    pub(crate) fn new_sequence(&self, queue: B::Queue, kind: QueueKind) -> Arc<Sequence<B>> {
        let sequence = Arc::new(Sequence::new(queue, kind));
        let mut state = lock(&self.state);
        if self.backend.behavior().needs_records()
            || kind != QueueKind::InOrder
            || self.termination().is_some()
        {
            sequence.record_always();
        }
        if state.failure.is_some() {
            sequence.record_for_now();
        }
        if state.sequences.len() == state.sequences.capacity() {
            state.sequences.retain(|sequence| sequence.strong_count() > 0);
        }
        state.sequences.push(Arc::downgrade(&sequence));
        sequence
    }

    pub(super) fn sequences(&self) -> Vec<Arc<Sequence<B>>> {
        lock(&self.state).sequences.iter().filter_map(Weak::upgrade).collect()
    }

    /// All commands that the context's queues have been given so far.
    pub(crate) fn all_tickets(&self) -> Vec<Ticket<B>> {
        self.sequences().iter().map(Sequence::ticket).collect()
    }

    /// Notes that other code has queues or events in the context.
    pub(crate) fn mark_as_shared(&self) {
        self.is_shared.store(true, Release);
    }

    pub(super) fn is_shared(&self) -> bool {
        self.is_shared.load(Acquire)
    }

    pub(crate) fn termination(&self) -> Option<i32> {
        Some(self.termination.load(Acquire)).filter(|status| *status != COMPLETE)
    }

    /// From now on each command of the context has a record.
    pub(crate) fn note_termination(&self, status: i32) {
        if self.termination.compare_exchange(COMPLETE, status, AcqRel, Acquire).is_ok() {
            self.sequences().iter().for_each(|sequence| sequence.record_always());
        }
    }

    /// Keeps a failure that has no caller to go to, for the context's next command.
    pub(crate) fn report(&self, cause: B::Error) {
        lock(&self.state).failure.get_or_insert(B::failure_in_drop(cause));
        self.sequences().iter().for_each(|sequence| sequence.record_for_now());
    }

    /// Likewise for a user event that cannot be made to fail. Its commands never end, so nothing may wait for them.
    pub(crate) fn report_stuck(&self, cause: B::Error) {
        self.mark_as_shared();
        self.report(cause);
    }

    pub(super) fn take_failure(&self) -> Result<(), B::Error> {
        lock(&self.state).failure.take().map_or(Ok(()), Err)
    }

    /// The event's status now. The caller holds no lock, since releases may follow a user event's end.
    pub(crate) fn poll(self: &Arc<Self>, record: &Arc<Record<B>>) -> Result<i32, B::Error> {
        if let Some(outcome) = record.outcome() {
            return Ok(outcome);
        }
        let status = match self.backend.status(&record.event)? {
            stale if stale > COMPLETE && self.may_have_stale_status(record) => {
                self.wait_in_driver(record).unwrap_or(stale)
            }
            status => status,
        };
        Ok(if status <= COMPLETE { self.note_end(record, status) } else { status })
    }

    /// Whether the command has run, though the driver may not say so yet. A wait for it then returns at once.
    fn may_have_stale_status(&self, record: &Record<B>) -> bool {
        let has_passed_it =
            |sequence: &Arc<Sequence<B>>| sequence.covered().max(sequence.ended()) >= record.covers;
        self.backend.behavior().updates_status_late
            && record.covers != Position::default()
            && !record.is_held_back()
            && self.termination().is_none()
            && record.sequence.as_ref().is_some_and(has_passed_it)
    }

    pub(super) fn has_ended(self: &Arc<Self>, record: &Arc<Record<B>>) -> Result<bool, B::Error> {
        Ok(self.poll(record)? <= COMPLETE)
    }

    /// Takes in an observed end, and returns the outcome.
    pub(super) fn note_end(self: &Arc<Self>, record: &Arc<Record<B>>, status: i32) -> i32 {
        if record.is_user_event() {
            return self.note_user_event_status(record, status);
        }
        // Whoever finds the record ended or gone must also find what its end implies.
        if status < COMPLETE {
            self.note_termination(status);
            if self.backend.behavior().uses_terminated_events && record.outcome().is_none() {
                self.keep_terminated(record);
            }
        } else if let Some(sequence) = &record.sequence {
            sequence.note_covered(record.covers);
        }
        let outcome = record.set_outcome(status);
        if let (Some(sequence), Origin::Logged(position)) = (&record.sequence, record.origin) {
            sequence.remove(position);
        }
        outcome
    }
}
