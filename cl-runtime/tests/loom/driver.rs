//! A simulated driver. It runs a command only when it must, so whatever the tracker has not waited for is pending.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Weak};

use loom::sync::{Condvar, Mutex};

use crate::sync::backend::{Backend, Behavior, COMPLETE, Refusal, TERMINATED};
use crate::sync::tracker::Tracker;

const PENDING: i32 = 2;

/// The one queue that is out of order. Private queues have higher numbers.
pub(crate) const OUT_OF_ORDER: usize = 9;

/// Events and queues go by their numbers.
pub(crate) struct Driver {
    events: Mutex<Vec<Event>>,
    changed: Condvar,
    behavior: Behavior,
    last_queue: AtomicUsize,
    tracker: Weak<Tracker<Self>>,
}

struct Event {
    /// `None` for a user event.
    queue: Option<usize>,
    previous: Option<usize>,
    wait_list: Vec<usize>,
    uses_memory: bool,
    status: i32,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Error {
    Terminated,
    Mapped,
    StatusIsSet,
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Terminated(_) => Self::Terminated,
            Refusal::Mapped(_) => Self::Mapped,
            Refusal::StatusIsSet => Self::StatusIsSet,
            Refusal::Thread(cause) => panic!("{cause}"),
        }
    }
}

fn needs(event: &Event) -> impl Iterator<Item = usize> {
    event.previous.into_iter().chain(event.wait_list.iter().copied())
}

fn is_held_back(events: &[Event], number: usize) -> bool {
    let event = &events[number];
    event.status == PENDING
        && (event.queue.is_none() || needs(event).any(|it| is_held_back(events, it)))
}

fn run(events: &mut [Event], number: usize) {
    if events[number].status == PENDING {
        Vec::from_iter(needs(&events[number])).into_iter().for_each(|it| run(events, it));
        events[number].status = COMPLETE;
    }
}

impl Driver {
    pub(crate) fn new_tracker(behavior: Behavior) -> Arc<Tracker<Self>> {
        Arc::new_cyclic(|tracker| {
            let tracker = Weak::clone(tracker);
            let last_queue = AtomicUsize::new(OUT_OF_ORDER);
            Tracker::new(Self {
                events: Mutex::default(),
                changed: Condvar::new(),
                behavior,
                last_queue,
                tracker,
            })
        })
    }

    /// Adds a command to a queue, or without a queue a user event.
    pub(crate) fn add(
        &self,
        queue: Option<usize>,
        wait_list: Vec<usize>,
        uses_memory: bool,
    ) -> usize {
        let mut events = self.events.lock().unwrap();
        assert!(wait_list.iter().all(|it| events[*it].status >= COMPLETE), "this would never end");
        let previous = events
            .iter()
            .rposition(|event| event.queue.is_some() && event.queue == queue)
            .filter(|_| queue != Some(OUT_OF_ORDER));
        events.push(Event { queue, previous, wait_list, uses_memory, status: PENDING });
        events.len() - 1
    }

    /// As on PoCL, a failure ends the commands that name the event at once, so later ones overtake earlier ones.
    fn terminate_dependents(&self, events: &mut [Event], failed: usize) {
        for number in 0..events.len() {
            let event = &mut events[number];
            if event.wait_list.contains(&failed) {
                let is_chain = event.status == PENDING && event.queue != Some(OUT_OF_ORDER);
                assert!(is_chain || !self.behavior.terminates_only_chains, "this would crash");
                event.status = TERMINATED;
                self.terminate_dependents(events, number);
            }
        }
    }

    /// Runs all that can run, and calls back.
    pub(crate) fn run_all(&self) {
        let mut events = self.events.lock().unwrap();
        let runnable = Vec::from_iter((0..events.len()).filter(|it| !is_held_back(&events, *it)));
        runnable.iter().for_each(|number| run(&mut events, *number));
        drop(events);
        let tracker = self.tracker.upgrade().unwrap();
        runnable.into_iter().for_each(|number| tracker.notify(number));
    }

    pub(crate) fn is_held_back(&self, number: usize) -> bool {
        is_held_back(&self.events.lock().unwrap(), number)
    }

    pub(crate) fn is_memory_in_use(&self) -> bool {
        self.events.lock().unwrap().iter().any(|event| event.uses_memory && event.status == PENDING)
    }
}

impl Backend for Driver {
    type Queue = usize;
    type Event = usize;
    type NewEvent = usize;
    type Error = Error;

    fn behavior(&self) -> Behavior {
        self.behavior
    }

    fn own(&self, event: usize) -> usize {
        event
    }

    fn own_with_queue(&self, event: usize, _: &usize) -> usize {
        event
    }

    fn address(event: &usize) -> usize {
        *event
    }

    fn status(&self, event: &usize) -> Result<i32, Error> {
        Ok(self.events.lock().unwrap()[*event].status)
    }

    fn wait(&self, event: &usize) -> Result<i32, Error> {
        let mut events = self.events.lock().unwrap();
        while is_held_back(&events, *event) {
            events = self.changed.wait(events).unwrap();
        }
        run(&mut events, *event);
        Ok(events[*event].status)
    }

    fn request_notification(&self, event: &usize, _: i32) {
        if self.status(event) != Ok(PENDING) {
            self.tracker.upgrade().unwrap().notify(*event);
        }
    }

    fn marker(&self, queue: &usize, wait_list: &[&usize]) -> Result<usize, Error> {
        Ok(self.add(Some(*queue), wait_list.iter().map(|event| **event).collect(), false))
    }

    fn barrier(&self, _: &usize, _: &[&usize]) -> Result<usize, Error> {
        unreachable!("no scenario has a barrier")
    }

    fn private_queue(&self, _: &usize) -> Result<usize, Error> {
        Ok(self.last_queue.fetch_add(1, Ordering::Relaxed) + 1)
    }

    fn user_event(&self, _: &usize) -> Result<usize, Error> {
        Ok(self.add(None, Vec::new(), false))
    }

    fn set_status(&self, user_event: &usize, status: i32) -> Result<(), Error> {
        let mut events = self.events.lock().unwrap();
        assert_eq!(events[*user_event].status, PENDING);
        events[*user_event].status = status;
        if status < COMPLETE {
            self.terminate_dependents(&mut events, *user_event);
        }
        self.changed.notify_all();
        Ok(())
    }

    fn flush(&self, _: &usize) -> Result<(), Error> {
        Ok(())
    }

    fn finish(&self, queue: &usize) -> Result<(), Error> {
        let events = self.events.lock().unwrap();
        let own = Vec::from_iter((0..events.len()).filter(|it| events[*it].queue == Some(*queue)));
        drop(events);
        own.iter().try_for_each(|event| self.wait(event).map(drop))
    }

    fn prepare_thread(&self) {}

    fn failure_in_drop(cause: Error) -> Error {
        panic!("{cause:?}")
    }
}
