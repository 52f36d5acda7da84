//! Runs commands: as soon as they can run, or in the late mode at random.

mod graph;
mod memory;

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use cl_query::Status;

use self::graph::Graph;
pub(crate) use self::graph::{Command, Ordering};
use self::memory::Memory;
use crate::area::Area;
use crate::objects::{Moment, Object};
use crate::outcome::{Outcome, lock, stop};
use crate::script::Overrides;

/// In the late mode, a command that nobody waits for runs after about this long.
const PAUSE: Duration = Duration::from_micros(500);

pub(crate) struct Executor {
    script: &'static Overrides,
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    graph: Graph,
    memory: Memory,
    random: fastrand::Rng,
    /// Memory objects that are released, and that pending commands still use.
    released: Vec<(&'static Object, Area)>,
    has_worker: bool,
}

type Guard<'a> = MutexGuard<'a, State>;

impl Executor {
    pub(crate) fn new(script: &'static Overrides) -> Self {
        let state = State {
            graph: Graph::default(),
            memory: Memory::new(script.late_seed.is_some()),
            random: fastrand::Rng::with_seed(script.late_seed.unwrap_or_default()),
            released: Vec::new(),
            has_worker: false,
        };
        Self { script, state: Mutex::new(state), changed: Condvar::new() }
    }

    fn is_late(&self) -> bool {
        self.script.late_seed.is_some()
    }

    pub(crate) fn enqueue(&'static self, command: Command, after: &[&'static Object]) {
        let queue = command.queue;
        let mut state = lock(&self.state);
        state.memory.watch_host(&command);
        state.graph.add(command, after);
        if !self.is_late() {
            state.graph.flush(queue);
        }
        self.make_progress(state);
    }

    pub(crate) fn flush(&'static self, queue: &'static Object) {
        let mut state = lock(&self.state);
        state.graph.flush(queue);
        self.make_progress(state);
    }

    /// For a query of an event's status, which may find that one more command has run.
    pub(crate) fn nudge(&self) {
        let mut state = lock(&self.state);
        if state.random.bool() {
            drop(self.run_one(state));
        }
    }

    /// Flushes the events' queues, and waits.
    pub(crate) fn wait(&'static self, events: &[&'static Object]) -> Outcome {
        let mut state = lock(&self.state);
        events.iter().filter_map(|event| event.parent).for_each(|queue| state.graph.flush(queue));
        for event in events {
            while event.status() > 0 {
                state = if state.graph.has_ready() {
                    self.run_one(state)
                } else {
                    self.changed.wait(state).unwrap_or_else(PoisonError::into_inner)
                };
            }
        }
        self.make_progress(state);
        let has_failed = events.iter().any(|event| event.status() < 0);
        if has_failed { Err(Status::ExecStatusErrorForEventsInWaitList) } else { Ok(()) }
    }

    pub(crate) fn finish(&'static self, queue: &'static Object) {
        let events = lock(&self.state).graph.pending_events(queue);
        // The events tell of failures.
        let _ = self.wait(&events);
    }

    pub(crate) fn set_user_event(&'static self, event: &'static Object, status: i32) -> Outcome {
        let mut state = lock(&self.state);
        if event.status() <= 0 {
            return Err(Status::InvalidOperation);
        }
        if status < 0 && self.is_late() && state.graph.is_awaited(event) {
            state.graph.drop_order_in_context_of(event);
        }
        state.graph.end(event, status);
        drop(state);
        event.call_back(Moment::Completion, status);
        self.make_progress(lock(&self.state));
        Ok(())
    }

    /// Calls a released memory object's callbacks, once no command uses it.
    pub(crate) fn delete(&self, object: &'static Object, area: Option<Area>) {
        let mut state = lock(&self.state);
        match area.filter(|area| state.graph.uses(*area)) {
            Some(area) => state.released.push((object, area)),
            None => {
                drop(state);
                object.call_back(Moment::Release, 0);
            }
        }
    }

    pub(crate) fn check_unused(&self, shared: Area) {
        if lock(&self.state).graph.uses(shared) {
            stop("shared memory was freed while a pending command uses it");
        }
    }

    fn make_progress(&'static self, mut state: Guard<'static>) {
        while !self.is_late() && state.graph.has_ready() {
            state = self.run_one(state);
        }
        if state.graph.has_ready() && !std::mem::replace(&mut state.has_worker, true) {
            std::thread::Builder::new().spawn(|| self.work()).unwrap_or_else(|cause| stop(cause));
        }
        self.changed.notify_all();
    }

    fn work(&self) {
        loop {
            std::thread::sleep(PAUSE);
            let mut state = self.run_one(lock(&self.state));
            state.has_worker = state.graph.has_ready();
            if !state.has_worker {
                return;
            }
        }
    }

    /// Ends one of the commands that are ready, if there is any. The callbacks run without the lock.
    fn run_one<'a>(&'a self, mut state: Guard<'a>) -> Guard<'a> {
        let State { graph, memory, random, released, .. } = &mut *state;
        let choice = self.is_late().then(|| random.u64(..));
        let Some((command, failures)) = graph.take_ready(choice) else { return state };
        let one_in = self.script.terminations.get(command.function);
        let status =
            if failures.in_wait_list || failures.in_queue && self.is_late() && random.bool() {
                Status::ExecStatusErrorForEventsInWaitList
            } else if one_in.is_some_and(|one_in| random.u32(..one_in.get()) == 0) {
                Status::OutOfResources
            } else {
                Status::Success
            };
        memory.end(&command, status == Status::Success);
        graph.end(command.event, status.raw());
        let deleted = Vec::from_iter(released.extract_if(.., |(_, area)| !graph.uses(*area)));
        self.changed.notify_all();
        drop(state);
        command.event.call_back(Moment::Completion, status.raw());
        deleted.into_iter().for_each(|(object, _)| object.call_back(Moment::Release, 0));
        lock(&self.state)
    }
}
