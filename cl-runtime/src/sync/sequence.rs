//! The commands of one queue.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use super::backend::Backend;
use super::primitives::atomic::Ordering::{AcqRel, Acquire, Release};
use super::primitives::atomic::{AtomicBool, AtomicI32, AtomicU8, AtomicU64};
use super::primitives::{Condvar, Mutex, lock};

/// Commands need a record for now: one is being recorded or held back, or a failure is to be reported.
const RECORDS_FOR_NOW: u64 = 1;
const RECORDS_ALWAYS: u64 = 2;
const FLAGS: u64 = RECORDS_FOR_NOW | RECORDS_ALWAYS;
const ONE_COMMAND: u64 = FLAGS + 1;

/// In `Record::status`, until the end has been observed.
const PENDING: i32 = i32::MAX;

/// Ended records are looked for in the whole of an out-of-order queue only once there are this many.
const FEW_RECORDS: usize = 16;

/// A command's place among those of its queue. It is taken after the enqueue call, or for a recorded command
/// just before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Position(u64);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum QueueKind {
    InOrder,
    OutOfOrder,
    /// In order, and for our own commands. These have records, and do not report the failures of others.
    Internal,
}

pub(crate) struct Sequence<B: Backend> {
    /// The last position, and in the low bits the flags.
    counter: AtomicU64,
    /// The highest position that a complete event covers. It proves nothing if a command was terminated.
    covered: AtomicU64,
    /// Up to here, each command without a record is known to have ended.
    ended: AtomicU64,
    pub kind: QueueKind,
    /// True while a thread waits for the whole queue, and no command may be added.
    pub(super) turn: Mutex<bool>,
    pub(super) drained: Condvar,
    log: Mutex<Log<B>>,
    pub(super) queue: B::Queue,
}

/// The records whose end has not been observed.
struct Log<B: Backend> {
    runnable: BTreeMap<Position, Arc<Record<B>>>,
    held_back: BTreeMap<Position, Arc<Record<B>>>,
    last_recorded: Position,
    /// As of `last_recorded`.
    last_unrecorded: Position,
    last_barrier: Position,
    /// The last marker or barrier that follows all earlier commands.
    last_join: Position,
    sweep_at: usize,
    /// Whether the queue's last wrapper has gone.
    is_closed: bool,
}

/// How a command orders an out-of-order queue.
#[derive(Clone, Copy, Default)]
pub(crate) struct Ordering {
    pub follows_earlier: bool,
    pub blocks_later: bool,
}

/// An event, with what is known of it.
pub(crate) struct Record<B: Backend> {
    pub event: B::Event,
    /// `None` for a user event, and for a private marker.
    pub sequence: Option<Arc<Sequence<B>>>,
    pub(super) origin: Origin,
    /// The last position that ends before this event completes.
    pub(super) covers: Position,
    status: AtomicI32,
    is_held_back: AtomicBool,
    /// A bit for each status for which the driver has been asked to call back.
    pub(super) requested: AtomicU8,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    /// It is in its queue's log, at this position.
    Logged(Position),
    /// A command without a record, whose event is shared or watched after all.
    Unlogged,
    UserEvent,
    /// Other code has created it, and sets its status.
    AdoptedUserEvent,
    AdoptedCommand,
}

/// Commands that may still use some memory. It keeps nothing alive: a record or a sequence goes only once its
/// commands have ended.
pub(crate) enum Ticket<B: Backend> {
    /// All of a queue's commands up to this position.
    Through(Weak<Sequence<B>>, Position),
    Command(Weak<Record<B>>),
}

impl<B: Backend> Clone for Ticket<B> {
    fn clone(&self) -> Self {
        match self {
            Self::Through(sequence, position) => Self::Through(Weak::clone(sequence), *position),
            Self::Command(record) => Self::Command(Weak::clone(record)),
        }
    }
}

impl<B: Backend> Ticket<B> {
    /// Whether its commands are known to be those of this queue.
    pub(super) fn is_on(&self, sequence: &Arc<Sequence<B>>) -> bool {
        match self {
            Self::Through(own, _) => own.as_ptr() == Arc::as_ptr(sequence),
            Self::Command(record) => record.upgrade().is_some_and(|record| record.is_on(sequence)),
        }
    }

    /// False only if the commands are already known to have ended. This calls no driver.
    pub(super) fn may_be_pending(&self) -> bool {
        match self {
            Self::Through(sequence, _) => sequence.strong_count() > 0,
            Self::Command(record) => record.upgrade().is_some_and(|it| it.outcome().is_none()),
        }
    }
}

impl Position {
    #[inline(always)]
    pub(super) fn raw(self) -> u64 {
        self.0
    }

    pub(super) fn from_raw(raw: u64) -> Self {
        Self(raw)
    }
}

impl<B: Backend> Record<B> {
    pub(crate) fn new(
        event: B::Event,
        sequence: Option<Arc<Sequence<B>>>,
        origin: Origin,
        covers: Position,
    ) -> Arc<Self> {
        Arc::new(Self {
            event,
            sequence,
            origin,
            covers,
            status: AtomicI32::new(PENDING),
            is_held_back: AtomicBool::new(false),
            requested: AtomicU8::new(0),
        })
    }

    /// The final status, once it has been observed.
    pub(crate) fn outcome(&self) -> Option<i32> {
        Some(self.status.load(Acquire)).filter(|status| *status != PENDING)
    }

    /// Returns the outcome, which is the first one that was set.
    pub(super) fn set_outcome(&self, status: i32) -> i32 {
        self.status.compare_exchange(PENDING, status, AcqRel, Acquire).err().unwrap_or(status)
    }

    pub(super) fn is_on(&self, sequence: &Arc<Sequence<B>>) -> bool {
        self.sequence.as_ref().is_some_and(|own| Arc::ptr_eq(own, sequence))
    }

    pub(crate) fn is_user_event(&self) -> bool {
        matches!(self.origin, Origin::UserEvent | Origin::AdoptedUserEvent)
    }

    /// Whether this is an incomplete user event, or a command that waits for one.
    pub(crate) fn is_held_back(&self) -> bool {
        (self.is_user_event() || self.is_held_back.load(Acquire)) && self.outcome().is_none()
    }

    /// Whether the driver has been asked to call back for it.
    pub(crate) fn was_watched(&self) -> bool {
        self.requested.load(Acquire) != 0
    }

    pub(crate) fn ticket(self: &Arc<Self>) -> Ticket<B> {
        Ticket::Command(Arc::downgrade(self))
    }

    pub(super) fn id(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }
}

pub(super) fn events<B: Backend>(records: &[Arc<Record<B>>]) -> Vec<&B::Event> {
    records.iter().map(|record| &record.event).collect()
}

/// Something else has happened on the queue while a command was enqueued without a lock.
pub(super) struct Contention {
    pub position: Position,
    /// Whether it may have landed behind a command that is held back, and so needs a record.
    pub may_be_held_back: bool,
}

impl<B: Backend> Sequence<B> {
    pub(super) fn new(queue: B::Queue, kind: QueueKind) -> Self {
        let log = Log {
            runnable: BTreeMap::new(),
            held_back: BTreeMap::new(),
            last_recorded: Position(0),
            last_unrecorded: Position(0),
            last_barrier: Position(0),
            last_join: Position(0),
            sweep_at: FEW_RECORDS,
            is_closed: false,
        };
        Self {
            counter: AtomicU64::new(0),
            covered: AtomicU64::new(0),
            ended: AtomicU64::new(0),
            kind,
            turn: Mutex::new(false),
            drained: Condvar::new(),
            log: Mutex::new(log),
            queue,
        }
    }

    #[inline(always)]
    pub(crate) fn is_in_order(&self) -> bool {
        self.kind != QueueKind::OutOfOrder
    }

    pub(super) fn is_closed(&self) -> bool {
        lock(&self.log).is_closed
    }

    pub(super) fn close(&self) {
        lock(&self.log).is_closed = true;
    }

    /// The position before a command that needs no record; `None` if it needs one.
    #[inline(always)]
    pub(super) fn start_unrecorded(&self) -> Option<Position> {
        let counter = self.counter.load(Acquire);
        (counter & FLAGS == 0).then_some(Position(counter))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn place_unrecorded(&self, start: Position) -> Result<Position, Contention> {
        let counter = self.counter.fetch_add(ONE_COMMAND, AcqRel);
        if counter == start.0 {
            return Ok(Position(counter + ONE_COMMAND));
        }
        let position = Position((counter & !FLAGS) + ONE_COMMAND);
        Err(Contention { position, may_be_held_back: counter & FLAGS != 0 })
    }

    pub(super) fn place_recorded(&self) -> Position {
        let mut log = lock(&self.log);
        let previous = Position(self.counter.fetch_add(ONE_COMMAND, AcqRel) & !FLAGS);
        if previous > log.last_recorded {
            log.last_unrecorded = previous;
        }
        log.last_recorded = Position(previous.0 + ONE_COMMAND);
        log.last_recorded
    }

    /// Whether a command may be held back, or be on its way to that.
    pub(crate) fn is_recording(&self) -> bool {
        self.start_unrecorded().is_none()
    }

    pub(super) fn record_for_now(&self) {
        self.counter.fetch_or(RECORDS_FOR_NOW, AcqRel);
    }

    pub(super) fn record_always(&self) {
        self.counter.fetch_or(RECORDS_ALWAYS, AcqRel);
    }

    pub(super) fn stop_recording(&self) {
        self.counter.fetch_and(!RECORDS_FOR_NOW, AcqRel);
    }

    pub(super) fn last_position(&self) -> Position {
        Position(self.counter.load(Acquire) & !FLAGS)
    }

    /// All commands so far.
    pub(crate) fn ticket(self: &Arc<Self>) -> Ticket<B> {
        Ticket::Through(Arc::downgrade(self), self.last_position())
    }

    /// Likewise, unless one of them is held back. With the turn, none is on its way to that.
    pub(crate) fn runnable_ticket(self: &Arc<Self>) -> Option<Ticket<B>> {
        let _turn = lock(&self.turn);
        (!self.has_held_back()).then(|| self.ticket())
    }

    /// No command after this position lacks a record.
    pub(super) fn last_unrecorded(&self) -> Position {
        let log = lock(&self.log);
        Some(self.last_position())
            .filter(|last| *last > log.last_recorded)
            .unwrap_or(log.last_unrecorded)
    }

    pub(super) fn covered(&self) -> Position {
        Position(self.covered.load(Acquire))
    }

    /// Notes that an event that covers this position is complete.
    pub(crate) fn note_covered(&self, position: Position) {
        self.covered.fetch_max(position.0, AcqRel);
    }

    /// Likewise, for a position that was the last a moment ago. If another thread knew more, that is only forgotten.
    #[inline(always)]
    pub(super) fn note_recently_covered(&self, position: Position) {
        self.covered.store(position.0, Release);
    }

    pub(super) fn ended(&self) -> Position {
        Position(self.ended.load(Acquire))
    }

    pub(super) fn note_ended(&self, position: Position) {
        self.ended.fetch_max(position.0, AcqRel);
    }

    pub(super) fn insert(
        &self,
        position: Position,
        record: &Arc<Record<B>>,
        order: Ordering,
        is_held_back: bool,
    ) {
        let mut log = lock(&self.log);
        record.is_held_back.store(is_held_back, Release);
        if order.blocks_later {
            log.last_barrier = position;
        }
        if order.follows_earlier {
            log.last_join = position;
        }
        let records = if is_held_back { &mut log.held_back } else { &mut log.runnable };
        records.insert(position, Arc::clone(record));
    }

    /// For a command whose user events all have their status now.
    pub(super) fn let_run(&self, position: Position, record: &Record<B>) {
        let mut log = lock(&self.log);
        record.is_held_back.store(false, Release);
        if let Some(record) = log.held_back.remove(&position) {
            log.runnable.insert(position, record);
        }
    }

    /// The caller holds the record too, so no event is released under the lock.
    pub(super) fn remove(&self, position: Position) {
        let mut log = lock(&self.log);
        let was_held_back =
            log.runnable.remove(&position).is_none() && log.held_back.remove(&position).is_some();
        // It was terminated, so it no longer stands for the commands before it.
        if was_held_back && log.last_join == position {
            log.last_join = Position(0);
        }
    }

    /// The held-back commands that a command at this position follows without naming them.
    pub(super) fn implicit_blockers(
        &self,
        position: Position,
        order: Ordering,
    ) -> Vec<Arc<Record<B>>> {
        let log = lock(&self.log);
        let held_back = &log.held_back;
        if self.is_in_order() {
            Vec::from_iter(held_back.range(..position).next_back().map(|(_, it)| Arc::clone(it)))
        } else if order.follows_earlier {
            held_back.range(log.last_join..).map(|(_, record)| Arc::clone(record)).collect()
        } else {
            Vec::from_iter(held_back.get(&log.last_barrier).cloned())
        }
    }

    /// The last barrier, unless its end has been observed.
    pub(super) fn last_barrier(&self) -> Option<Arc<Record<B>>> {
        let log = lock(&self.log);
        log.runnable.get(&log.last_barrier).or(log.held_back.get(&log.last_barrier)).cloned()
    }

    /// On an out-of-order queue, the records that a marker has to follow.
    pub(super) fn since_last_join(&self) -> Vec<Arc<Record<B>>> {
        let log = lock(&self.log);
        let records =
            log.runnable.range(log.last_join..).chain(log.held_back.range(log.last_join..));
        records.map(|(_, record)| Arc::clone(record)).collect()
    }

    pub(super) fn first_held_back(&self) -> Option<Arc<Record<B>>> {
        lock(&self.log).held_back.values().next().cloned()
    }

    pub(crate) fn has_held_back(&self) -> bool {
        !lock(&self.log).held_back.is_empty()
    }

    pub(super) fn first_runnable(&self, through: Position) -> Option<Arc<Record<B>>> {
        lock(&self.log).runnable.range(..=through).next().map(|(_, record)| Arc::clone(record))
    }

    /// A record up to this position, and if possible one that is not held back.
    pub(super) fn any_record(&self, through: Position) -> Option<Arc<Record<B>>> {
        let log = lock(&self.log);
        let mut records = log.runnable.range(..=through).chain(log.held_back.range(..=through));
        records.next().map(|(_, record)| Arc::clone(record))
    }

    /// A record whose event covers this position, and if possible one that is not held back.
    pub(super) fn covering(&self, position: Position) -> Option<Arc<Record<B>>> {
        let log = lock(&self.log);
        let later = log.runnable.range(position..).chain(log.held_back.range(position..));
        later.map(|(_, record)| record).find(|record| record.covers >= position).cloned()
    }

    /// All runnable records, each time that their number has doubled. In between, none.
    pub(super) fn due_for_sweep(&self) -> Vec<Arc<Record<B>>> {
        let mut log = lock(&self.log);
        let count = log.runnable.len();
        if count < log.sweep_at {
            log.sweep_at = log.sweep_at.min(FEW_RECORDS.max(2 * count));
            return Vec::new();
        }
        log.sweep_at = 2 * count;
        log.runnable.values().cloned().collect()
    }
}
