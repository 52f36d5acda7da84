//! Which commands the incomplete user events of a context hold back, and which releases wait for them.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::Arc;

use super::backend::Backend;
use super::sequence::{Origin, Record};

/// A graph of the awaited user events and the commands behind them. `R` is a release.
pub(super) struct Holds<B: Backend, R> {
    /// By the record's ID.
    nodes: HashMap<usize, Node<B>>,
    /// User events are numbered in the order in which they were first awaited.
    awaited: BTreeMap<u64, Arc<Record<B>>>,
    last_number: u64,
    /// As of the last call of `newly_awaited`.
    last_reported: u64,
    /// Each with the number of the last user event that it waits for.
    releases: VecDeque<(u64, R)>,
}

struct Node<B: Backend> {
    record: Arc<Record<B>>,
    /// Of a user event.
    number: Option<u64>,
    blockers: usize,
    dependents: Vec<usize>,
    /// Whether it has been found behind a user event that failed.
    is_exposed: bool,
}

/// A user event of ours that one held-back command waits for. `permits` says why.
pub(super) struct Permit<B: Backend> {
    pub user_event: Arc<Record<B>>,
    /// The events of the wait list that the driver is not given. The permit fails if one of them does.
    pub replaces: Vec<Arc<Record<B>>>,
    /// Waits for the permit in the place of a command that must keep an empty wait list.
    pub marker: Option<Arc<Record<B>>>,
}

/// What no longer waits, once a user event has its status.
pub(super) struct Freed<B: Backend, R> {
    /// Each after those that held it back.
    pub records: Vec<Arc<Record<B>>>,
    pub releases: Vec<R>,
}

impl<B: Backend> Node<B> {
    fn new(record: &Arc<Record<B>>, number: Option<u64>, blockers: usize) -> Self {
        Self {
            record: Arc::clone(record),
            number,
            blockers,
            dependents: Vec::new(),
            is_exposed: false,
        }
    }
}

impl<B: Backend, R> Holds<B, R> {
    pub(super) fn new() -> Self {
        Self {
            nodes: HashMap::new(),
            awaited: BTreeMap::new(),
            last_number: 0,
            last_reported: 0,
            releases: VecDeque::new(),
        }
    }

    pub(super) fn is_any_awaited(&self) -> bool {
        !self.awaited.is_empty()
    }

    /// Whether it is a user event that is awaited, or a command that one holds back.
    pub(super) fn contains(&self, event: &Record<B>) -> bool {
        self.nodes.contains_key(&event.id())
    }

    /// The awaited user events, but for those that an earlier call returned.
    pub(super) fn newly_awaited(&mut self) -> Vec<Arc<Record<B>>> {
        let first = std::mem::replace(&mut self.last_reported, self.last_number) + 1;
        self.awaited.range(first..).map(|(_, user_event)| Arc::clone(user_event)).collect()
    }

    /// Adds a command that follows these events. Returns whether one of them holds it back.
    pub(super) fn add<'a>(
        &mut self,
        command: &Arc<Record<B>>,
        follows: impl Iterator<Item = &'a Arc<Record<B>>>,
    ) -> bool {
        let mut blockers = 0;
        for event in follows.filter(|event| event.is_held_back()) {
            if event.is_user_event() && !self.contains(event) {
                self.last_number += 1;
                self.awaited.insert(self.last_number, Arc::clone(event));
                self.nodes.insert(event.id(), Node::new(event, Some(self.last_number), 0));
            }
            if let Some(node) = self.nodes.get_mut(&event.id()) {
                node.dependents.push(command.id());
                blockers += 1;
            }
        }
        if blockers > 0 {
            self.nodes.insert(command.id(), Node::new(command, None, blockers));
        }
        blockers > 0
    }

    /// Keeps the release until the user events that are awaited now have their status. Returns it if there is none.
    pub(super) fn postpone(&mut self, release: R) -> Option<R> {
        if !self.is_any_awaited() {
            return Some(release);
        }
        self.releases.push_back((self.last_number, release));
        None
    }

    /// The commands that a failure of the user event may terminate, but for those that an earlier call returned.
    pub(super) fn expose(&mut self, user_event: &Record<B>) -> Vec<Arc<Record<B>>> {
        let mut exposed = Vec::new();
        let mut unvisited = vec![user_event.id()];
        while let Some(id) = unvisited.pop() {
            if let Some(node) = self.nodes.get_mut(&id).filter(|node| !node.is_exposed) {
                node.is_exposed = true;
                unvisited.extend(&node.dependents);
                exposed.push(Arc::clone(&node.record));
            }
        }
        exposed
    }

    /// Removes a user event that has its status, and the commands that only it held back.
    pub(super) fn remove(&mut self, user_event: &Record<B>) -> Freed<B, R> {
        let mut records = Vec::new();
        let mut free = Vec::from_iter(self.nodes.remove(&user_event.id()));
        while let Some(Node { record, number, dependents, .. }) = free.pop() {
            if let Some(number) = number {
                self.awaited.remove(&number);
            }
            if let (Some(sequence), Origin::Logged(position)) = (&record.sequence, record.origin) {
                sequence.let_run(position, &record);
            }
            for id in dependents {
                let Some(node) = self.nodes.get_mut(&id) else { continue };
                node.blockers -= 1;
                if node.blockers == 0 {
                    free.extend(self.nodes.remove(&id));
                }
            }
            records.push(record);
        }
        let oldest = self.awaited.keys().next().copied().unwrap_or(u64::MAX);
        let due = self.releases.partition_point(|(last, _)| *last < oldest);
        Freed {
            records,
            releases: self.releases.drain(..due).map(|(_, release)| release).collect(),
        }
    }
}
