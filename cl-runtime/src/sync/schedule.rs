//! What the watcher thread has to do, and when.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::backend::{Backend, COMPLETE};
use super::sequence::Record;

/// Drivers call back late, as NVIDIA's does by up to 20 ms, or for a terminated command never. So an event is also
/// queried, after pauses that grow with its age: between these bounds, each is a quarter of that.
const SHORTEST_PAUSE: Duration = Duration::from_micros(10);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// An event that is held back is looked at when its user events get their status, so it starts out this old.
const HELD_BACK_AGE: Duration = Duration::from_secs(1);

/// Takes the event's status, or the reason why that is not known.
pub(crate) type Action<B> = Box<dyn FnOnce(Result<i32, <B as Backend>::Error>) + Send>;
pub(super) type Chore = Box<dyn FnOnce() + Send>;

/// The event's address, and the record's ID.
type Key = (usize, usize);

pub(super) struct Schedule<B: Backend> {
    entries: BTreeMap<Key, Entry<B>>,
    polls: BTreeSet<(Instant, Key)>,
    /// In the order in which they are due.
    chores: VecDeque<(Instant, Chore)>,
    last_id: u64,
}

struct Entry<B: Backend> {
    record: Arc<Record<B>>,
    since: Instant,
    next_poll: Instant,
    /// By the status that each waits for, and its ID.
    actions: BTreeMap<(i32, u64), Action<B>>,
}

pub(super) enum Task<B: Backend> {
    Poll(Arc<Record<B>>),
    Run(Chore),
    Sleep(Duration),
}

fn key<B: Backend>(record: &Record<B>) -> Key {
    (B::address(&record.event), record.id())
}

impl<B: Backend> Schedule<B> {
    pub(super) fn new() -> Self {
        Self {
            entries: BTreeMap::new(),
            polls: BTreeSet::new(),
            chores: VecDeque::new(),
            last_id: 0,
        }
    }

    /// Returns the action's ID.
    pub(super) fn add(
        &mut self,
        record: &Arc<Record<B>>,
        status: i32,
        action: Action<B>,
        now: Instant,
    ) -> u64 {
        self.last_id += 1;
        let entry = self.entries.entry(key(record)).or_insert_with(|| Entry {
            record: Arc::clone(record),
            since: now,
            next_poll: now,
            actions: BTreeMap::new(),
        });
        entry.actions.insert((status, self.last_id), action);
        self.set_next_poll(key(record), now);
        self.last_id
    }

    /// Takes back an action that waits for the end. The caller holds the record too.
    pub(super) fn cancel(&mut self, record: &Record<B>, id: u64) -> Option<Action<B>> {
        let action = self.entries.get_mut(&key(record))?.actions.remove(&(COMPLETE, id));
        self.remove_if_unwatched(key(record));
        action
    }

    /// Takes the actions whose status the event has reached. The caller holds the record too.
    pub(super) fn take_reached(&mut self, record: &Record<B>, status: i32) -> Vec<Action<B>> {
        let Some(entry) = self.entries.get_mut(&key(record)) else { return Vec::new() };
        let reached = entry.actions.split_off(&(status, 0));
        self.remove_if_unwatched(key(record));
        let mut reached = Vec::from_iter(reached);
        // `Submitted` comes before `Running`, and that before `Complete`.
        reached.sort_by_key(|((status, _), _)| -status);
        reached.into_iter().map(|(_, action)| action).collect()
    }

    fn remove_if_unwatched(&mut self, key: Key) {
        if let Some(entry) = self.entries.get(&key).filter(|entry| entry.actions.is_empty()) {
            self.polls.remove(&(entry.next_poll, key));
            self.entries.remove(&key);
        }
    }

    fn set_next_poll(&mut self, key: Key, time: Instant) {
        if let Some(entry) = self.entries.get_mut(&key) {
            self.polls.remove(&(entry.next_poll, key));
            entry.next_poll = time;
            self.polls.insert((time, key));
        }
    }

    /// Makes the event at this address due, and young again. Returns whether it is watched.
    pub(super) fn hasten(&mut self, address: usize, now: Instant) -> bool {
        let entries = self.entries.range_mut((address, 0)..=(address, usize::MAX));
        let keys = Vec::from_iter(entries.map(|(key, entry)| {
            entry.since = now;
            *key
        }));
        keys.iter().for_each(|key| self.set_next_poll(*key, now));
        !keys.is_empty()
    }

    pub(super) fn add_chore(&mut self, due: Instant, chore: Chore) {
        let place = self.chores.partition_point(|(other, _)| *other <= due);
        self.chores.insert(place, (due, chore));
    }

    /// `None` if there is nothing to watch.
    pub(super) fn next_task(&mut self, now: Instant) -> Option<Task<B>> {
        let next_chore = self.chores.front().map(|(due, _)| *due);
        if next_chore.is_some_and(|due| due <= now) {
            return self.chores.pop_front().map(|(_, chore)| Task::Run(chore));
        }
        let next_poll = self.polls.first().copied();
        if let Some((_, key)) = next_poll.filter(|(due, _)| *due <= now) {
            let entry = self.entries.get(&key)?;
            let record = Arc::clone(&entry.record);
            let head_start = if record.is_held_back() { HELD_BACK_AGE } else { Duration::ZERO };
            let pause = (now - entry.since + head_start) / 4;
            self.set_next_poll(key, now + pause.clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
            return Some(Task::Poll(record));
        }
        let next = next_chore.into_iter().chain(next_poll.map(|(due, _)| due)).min()?;
        Some(Task::Sleep(next - now))
    }
}
