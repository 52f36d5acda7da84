//! The pending commands, and the orders in which the specification lets them run.

use std::collections::{BTreeMap, BTreeSet};

use cl_query::{CommandExecutionStatus, CommandQueueProperties};

use crate::area::Area;
use crate::objects::{Kind, Object, Type};
use crate::work::{Step, Work};

pub(crate) struct Command {
    pub function: &'static str,
    pub queue: &'static Object,
    pub event: &'static Object,
    pub ordering: Ordering,
    pub work: Work,
}

/// How a command orders an out-of-order queue.
#[derive(Clone, Copy)]
pub(crate) struct Ordering {
    pub follows_earlier: bool,
    pub blocks_later: bool,
}

/// Where a command that this one follows has failed.
#[derive(Clone, Copy, Default)]
pub(super) struct Failures {
    pub in_wait_list: bool,
    pub in_queue: bool,
    /// It is in the wait list, and not of the same queue. The command may then end before its turn, as on PoCL.
    elsewhere: bool,
}

/// Events go by their numbers, and other objects by their addresses.
#[derive(Default)]
pub(super) struct Graph {
    nodes: BTreeMap<u64, Node>,
    ready: BTreeSet<u64>,
    dependents: BTreeMap<u64, Vec<u64>>,
    queues: BTreeMap<usize, Queue>,
    last_on_semaphore: BTreeMap<usize, &'static Object>,
    contexts_without_order: BTreeSet<usize>,
}

struct Node {
    command: Command,
    wait_list: BTreeSet<u64>,
    follows: BTreeSet<u64>,
    failures: Failures,
}

#[derive(Default)]
struct Queue {
    pending: BTreeMap<u64, &'static Object>,
    unflushed: Vec<&'static Object>,
    /// The command that the next one follows.
    last_barrier: Option<&'static Object>,
}

const QUEUED: i32 = CommandExecutionStatus::Queued.raw();

fn context_address(object: &'static Object) -> usize {
    object.nearest(Type::CONTEXT).map_or(0, Object::address)
}

fn is_in_order(queue: &Object) -> bool {
    let flag = CommandQueueProperties::OUT_OF_ORDER_EXEC_MODE_ENABLE.raw();
    matches!(queue.kind, Kind::Queue { properties, .. } if properties & flag == 0)
}

impl Graph {
    pub(super) fn add(&mut self, command: Command, after: &[&'static Object]) {
        let Command { event, ordering, .. } = command;
        let queue = self.queues.entry(command.queue.address()).or_default();
        let mut follows = Vec::from_iter(queue.last_barrier);
        if ordering.follows_earlier && !is_in_order(command.queue) {
            follows.extend(queue.pending.values());
        }
        if self.contexts_without_order.contains(&context_address(event)) {
            follows.clear();
        }
        if ordering.blocks_later || is_in_order(command.queue) {
            queue.last_barrier = Some(event);
        }
        queue.pending.insert(event.number(), event);
        queue.unflushed.push(event);
        for step in &command.work {
            if let Step::TakeTurn(semaphore) = step {
                follows.extend(self.last_on_semaphore.insert(semaphore.address(), event));
            }
        }
        let mut pending = |events: &[&'static Object]| {
            let numbers = events.iter().filter(|one| one.status() > 0).map(|one| one.number());
            let numbers = BTreeSet::from_iter(numbers);
            for number in &numbers {
                self.dependents.entry(*number).or_default().push(event.number());
            }
            numbers
        };
        let in_wait_list = after.iter().any(|one| one.status() < 0);
        let failures = Failures { in_wait_list, ..Failures::default() };
        let node =
            Node { wait_list: pending(after), follows: pending(&follows), failures, command };
        self.nodes.insert(event.number(), node);
    }

    pub(super) fn flush(&mut self, queue: &'static Object) {
        let Some(queue) = self.queues.get_mut(&queue.address()) else { return };
        for event in std::mem::take(&mut queue.unflushed) {
            if event.status() == QUEUED {
                event.set_status(CommandExecutionStatus::Submitted.raw());
                self.update(event.number());
            }
        }
    }

    fn update(&mut self, number: u64) {
        let Some(node) = self.nodes.get(&number) else { return };
        let has_turn = node.command.event.status() != QUEUED
            && node.follows.is_empty()
            && node.wait_list.is_empty();
        if has_turn || node.failures.elsewhere {
            self.ready.insert(number);
        }
    }

    pub(super) fn has_ready(&self) -> bool {
        !self.ready.is_empty()
    }

    /// Without a random number, it takes the oldest. The caller must [`end`](Self::end) the command.
    pub(super) fn take_ready(&mut self, random: Option<u64>) -> Option<(Command, Failures)> {
        let first = *self.ready.first()?;
        let last = *self.ready.last()?;
        let start = first + random.unwrap_or(0) % (last - first + 1);
        let number = *self.ready.range(start..).next()?;
        self.ready.remove(&number);
        let Node { command, failures, .. } = self.nodes.remove(&number)?;
        self.queues.get_mut(&command.queue.address())?.pending.remove(&number);
        Some((command, failures))
    }

    pub(super) fn end(&mut self, event: &'static Object, status: i32) {
        event.set_status(status);
        let has_failed = status < 0;
        for number in self.dependents.remove(&event.number()).unwrap_or_default() {
            let Some(node) = self.nodes.get_mut(&number) else { continue };
            node.failures.in_queue |= node.follows.remove(&event.number()) && has_failed;
            if node.wait_list.remove(&event.number()) && has_failed {
                node.failures.in_wait_list = true;
                node.failures.elsewhere |=
                    event.parent.map(Object::address) != Some(node.command.queue.address());
            }
            self.update(number);
        }
    }

    pub(super) fn is_awaited(&self, event: &Object) -> bool {
        self.dependents.contains_key(&event.number())
    }

    /// After a termination, OpenCL promises nothing about a context's queues.
    pub(super) fn drop_order_in_context_of(&mut self, event: &'static Object) {
        let context = context_address(event);
        if !self.contexts_without_order.insert(context) {
            return;
        }
        let mut freed = Vec::new();
        for (number, node) in &mut self.nodes {
            if context_address(node.command.queue) == context {
                node.follows.clear();
                freed.push(*number);
            }
        }
        freed.into_iter().for_each(|number| self.update(number));
    }

    pub(super) fn pending_events(&self, queue: &Object) -> Vec<&'static Object> {
        let queue = self.queues.get(&queue.address());
        queue.into_iter().flat_map(|queue| queue.pending.values().copied()).collect()
    }

    pub(super) fn uses(&self, area: Area) -> bool {
        let steps = self.nodes.values().flat_map(|node| &node.command.work);
        steps.flat_map(Step::areas).any(|used| used.overlaps(area))
    }
}
