//! Runs `src/sync` on a simulated driver, with loom trying each interleaving of its threads.
//!
//! `LOOM_MAX_PREEMPTIONS=4` searches further than the usual bound.

#[allow(dead_code, reason = "some of it serves only the layers after it")]
#[path = "../../src/sync/mod.rs"]
mod sync;

mod driver;

use std::sync::Arc;

use driver::{Driver, Error, OUT_OF_ORDER};
use loom::sync::mpsc::{Sender, channel};
use loom::thread;
use sync::backend::{Access, Backend, Behavior, COMPLETE, TERMINATED};
use sync::deferred::Deferred;
use sync::hazards::{Part, View};
use sync::sequence::{Ordering, Origin, Position, QueueKind, Sequence};
use sync::submit::{Conditions, MaybeEvent, Request, Route, Submitted};
use sync::tracker::Tracker;

type Record = Arc<sync::sequence::Record<Driver>>;

/// A context with two in-order queues, one that is out of order, and one memory object.
struct Rig {
    tracker: Arc<Tracker<Driver>>,
    queues: [Arc<Sequence<Driver>>; 3],
    view: View<Driver>,
}

struct Command<'a> {
    driver: &'a Driver,
    queue: usize,
    after: &'a [Record],
    uses_memory: bool,
    wants_event: bool,
}

impl MaybeEvent<Driver> for Option<usize> {
    fn into_event(self) -> Result<usize, Self> {
        self.ok_or(None)
    }
}

impl Request<Driver> for Command<'_> {
    type Unrecorded = Option<usize>;
    type Erased<'a> = Command<'a>;

    fn erased<T>(self, submit: impl FnOnce(Command<'_>) -> T) -> T {
        submit(self)
    }

    fn is_simple(&self) -> bool {
        self.after.is_empty()
    }

    fn prepare(&self) -> Result<(), Error> {
        Ok(())
    }

    fn needs_record(&self) -> bool {
        !self.after.is_empty()
    }

    fn wait_list(&self) -> Result<Vec<Record>, Error> {
        Ok(self.after.to_vec())
    }

    fn ordering(&self) -> Ordering {
        Ordering::default()
    }

    fn enqueue_unrecorded(self, _: Conditions) -> Result<Option<usize>, Error> {
        let event = self.driver.add(Some(self.queue), Vec::new(), self.uses_memory);
        Ok(self.wants_event.then_some(event))
    }

    fn enqueue(self, _: Conditions, route: Route<'_, Driver>) -> Result<usize, Error> {
        let wait_list = Vec::from_iter(route.wait_list.iter().map(|record| record.event));
        Ok(self.driver.add(Some(*route.queue), wait_list, self.uses_memory))
    }
}

/// Stands for memory, which says at its release whether a command still uses it.
struct Memory(Arc<Tracker<Driver>>, Sender<bool>);

impl Drop for Memory {
    fn drop(&mut self) {
        self.1.send(self.0.backend.is_memory_in_use()).unwrap();
    }
}

impl Rig {
    fn enqueue(
        &self,
        queue: usize,
        after: Option<&Record>,
        uses_memory: bool,
    ) -> Result<Record, Error> {
        self.enqueue_after(queue, after.map_or(&[], std::slice::from_ref), uses_memory)
    }

    fn enqueue_after(
        &self,
        queue: usize,
        after: &[Record],
        uses_memory: bool,
    ) -> Result<Record, Error> {
        let uses = [uses_memory.then(|| self.view.used_for(Access::Write))];
        let command =
            Command { driver: &self.tracker.backend, queue, after, uses_memory, wants_event: true };
        let sequence = &self.queues[queue];
        Ok(match self.tracker.submit(sequence, uses, command, |_| false)? {
            Submitted::Recorded(record) => record,
            Submitted::Complete(_) => unreachable!(),
            Submitted::Unrecorded(event, covers) => sync::sequence::Record::new(
                event.unwrap(),
                Some(Arc::clone(sequence)),
                Origin::Unlogged,
                covers,
            ),
        })
    }

    fn write_without_event(&self, queue: usize) -> Result<(), Error> {
        let driver = &self.tracker.backend;
        let command = Command { driver, queue, after: &[], uses_memory: true, wants_event: false };
        let uses = [Some(self.view.used_for(Access::Write))];
        self.tracker.submit(&self.queues[queue], uses, command, |_| false).map(drop)
    }

    fn write(&self, queue: usize) -> Result<Record, Error> {
        self.enqueue(queue, None, true)
    }

    fn gate(&self) -> Record {
        let event = self.tracker.backend.add(None, Vec::new(), false);
        sync::sequence::Record::new(event, None, Origin::UserEvent, Position::default())
    }

    fn set_status(&self, gate: &Record, status: i32) -> Result<(), Error> {
        self.tracker.set_user_event_status(gate, status, |_| {
            self.tracker.backend.set_status(&gate.event, status)
        })
    }

    /// Fails the test if the memory is in use while it is mapped.
    fn map(&self) -> Result<(), Error> {
        let _reservation = self.tracker.reserve(&self.view, &Part::Bytes(0..1), Access::Read)?;
        assert!(!self.tracker.backend.is_memory_in_use());
        Ok(())
    }

    fn memory(&self, was_in_use: Sender<bool>) -> Deferred<Driver> {
        Deferred::new(
            Memory(Arc::clone(&self.tracker), was_in_use),
            self.view.tickets(Access::Write),
        )
    }
}

fn check(scenario: fn(Arc<Rig>)) {
    check_on(Behavior::default(), 3, scenario);
}

/// The watcher thread always runs in these scenarios, which multiplies their interleavings.
fn check_detour(scenario: fn(Arc<Rig>)) {
    check_on(Behavior { terminates_only_chains: true, ..Behavior::default() }, 1, scenario);
}

fn check_on(behavior: Behavior, preemptions: usize, scenario: fn(Arc<Rig>)) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound.get_or_insert(preemptions);
    model.check(move || {
        // The main thread's stack is too small for a debug build.
        let run = move || {
            let tracker = Driver::new_tracker(behavior);
            let queues = [
                (0, QueueKind::InOrder),
                (1, QueueKind::InOrder),
                (OUT_OF_ORDER, QueueKind::OutOfOrder),
            ];
            let queues = queues.map(|(queue, kind)| tracker.new_sequence(queue, kind));
            scenario(Arc::new(Rig { tracker: Arc::clone(&tracker), queues, view: View::new() }));
            tracker.close();
        };
        spawn(run).join().unwrap();
    });
}

fn spawn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> thread::JoinHandle<T> {
    thread::Builder::new().stack_size(1 << 16).spawn(work).unwrap()
}

/// Runs the two side by side.
fn race<A: Send + 'static, B>(
    rig: &Arc<Rig>,
    one: impl FnOnce(&Rig) -> A + Send + 'static,
    other: impl FnOnce(&Rig) -> B,
) -> (A, B) {
    let shared = Arc::clone(rig);
    let thread = spawn(move || one(&shared));
    let second = other(rig);
    (thread.join().unwrap(), second)
}

#[test]
fn a_mapping_waits_for_a_command_or_refuses_it() {
    check(|rig| {
        // The first command opens the lane, so that the second takes no lock.
        rig.write(0).unwrap();
        let (written, mapped) = race(&rig, |rig| rig.write(0).map(drop), Rig::map);
        assert!(matches!((written, mapped), (Ok(()) | Err(Error::Mapped), Ok(()))));
        rig.map().unwrap();
    });
}

#[test]
fn an_event_covers_no_command_that_another_thread_has_enqueued_after_it() {
    check(|rig| {
        let wait = |rig: &Rig| rig.tracker.wait(&rig.enqueue(0, None, false).unwrap());
        let (_, waited) = race(&rig, |rig| rig.write(0).unwrap(), wait);
        assert_eq!(waited, Ok(COMPLETE));
        rig.map().unwrap();
    });
}

#[test]
fn a_blocking_command_leaves_no_ticket_and_covers_only_earlier_ones() {
    check(|rig| {
        let block = |rig: &Rig| {
            let driver = &rig.tracker.backend;
            let command =
                Command { driver, queue: 0, after: &[], uses_memory: true, wants_event: true };
            let uses = [Some(rig.view.used_for(Access::Write))];
            let wait = |event: &Option<usize>| driver.wait(&event.unwrap()) == Ok(COMPLETE);
            rig.tracker.submit(&rig.queues[0], uses, command, wait).map(drop)
        };
        let write_and_map = |rig: &Rig| rig.write(0).and_then(|_| rig.map());
        assert!(matches!(race(&rig, block, write_and_map), (Ok(()) | Err(Error::Mapped), Ok(()))));
    });
}

#[test]
fn the_commands_of_two_queues_both_leave_a_ticket() {
    check(|rig| {
        race(&rig, |rig| rig.write(0).unwrap(), |rig| rig.write(1).unwrap());
        rig.map().unwrap();
    });
}

#[test]
fn a_command_that_lands_behind_a_user_event_is_known_to_be_held_back() {
    check(|rig| {
        let gate = rig.gate();
        let hold_back = |rig: &Rig| rig.enqueue(0, Some(&gate), false).unwrap();
        let (written, _) = race(&rig, |rig| rig.write(0).unwrap(), hold_back);
        assert!(written.is_held_back() || !rig.tracker.backend.is_held_back(written.event));
        rig.set_status(&gate, COMPLETE).unwrap();
        assert!(!written.is_held_back());
        rig.map().unwrap();
    });
}

#[test]
fn no_command_is_enqueued_behind_a_user_event_that_has_failed() {
    check(|rig| {
        let gate = rig.gate();
        let failing = Arc::clone(&gate);
        let fail = move |rig: &Rig| rig.set_status(&failing, TERMINATED).unwrap();
        let (_, enqueued) = race(&rig, fail, |rig| rig.enqueue(0, Some(&gate), true));
        let status = enqueued.and_then(|record| rig.tracker.wait(&record));
        assert!(matches!(status, Ok(TERMINATED) | Err(Error::Terminated)));
    });
}

#[test]
fn no_order_is_inferred_across_a_termination() {
    check(|rig| {
        let gate = rig.gate();
        rig.write(0).unwrap();
        rig.enqueue(0, Some(&gate), false).unwrap();
        let fail = move |rig: &Rig| rig.set_status(&gate, TERMINATED).unwrap();
        race(&rig, fail, |rig| {
            rig.tracker.wait(&rig.enqueue(0, None, false).unwrap()).unwrap();
            rig.map().unwrap();
        });
    });
}

#[test]
fn a_mapping_that_waits_for_a_user_event_blocks_no_command() {
    check(|rig| {
        let gate = rig.gate();
        rig.enqueue(0, Some(&gate), true).unwrap();
        let open = move |rig: &Rig| rig.write(1).and_then(|_| rig.set_status(&gate, COMPLETE));
        assert_eq!(race(&rig, open, Rig::map), (Ok(()), Ok(())));
    });
}

#[test]
fn a_release_follows_its_user_event_and_its_commands() {
    check(|rig| {
        let gate = rig.gate();
        rig.enqueue(0, Some(&gate), true).unwrap();
        let (sender, was_in_use) = channel();
        let open = move |rig: &Rig| {
            rig.set_status(&gate, COMPLETE).unwrap();
            rig.tracker.backend.run_all();
        };
        race(&rig, open, |rig| rig.tracker.release(rig.memory(sender)));
        assert!(!was_in_use.recv().unwrap());
    });
}

#[test]
fn no_wake_up_is_lost() {
    check(|rig| {
        let written = rig.write(0).unwrap();
        let (sender, woken) = channel();
        let wake = Box::new(move |status| sender.send(status).unwrap());
        let watch = |rig: &Rig| rig.tracker.watch(&written, COMPLETE, wake).map(drop);
        race(&rig, |rig| rig.tracker.backend.run_all(), watch).1.unwrap();
        assert_eq!(woken.recv().unwrap(), Ok(COMPLETE));
    });
}

#[test]
fn a_user_event_gets_one_status() {
    check(|rig| {
        let gate = rig.gate();
        rig.enqueue(0, Some(&gate), false).unwrap();
        let failing = Arc::clone(&gate);
        let fail = move |rig: &Rig| rig.set_status(&failing, TERMINATED);
        let (failed, completed) = race(&rig, fail, |rig| rig.set_status(&gate, COMPLETE));
        assert_ne!(failed.is_ok(), completed.is_ok());
        assert_eq!(gate.outcome(), Some(if failed.is_ok() { TERMINATED } else { COMPLETE }));
    });
}

#[test]
fn a_marker_that_another_thread_adds_does_not_keep_a_closed_queue() {
    check(|rig| {
        let sequence = rig.tracker.new_sequence(2, QueueKind::InOrder);
        let command = Command {
            driver: &rig.tracker.backend,
            queue: 2,
            after: &[],
            uses_memory: true,
            wants_event: true,
        };
        let uses = [Some(rig.view.used_for(Access::Write))];
        let Ok(Submitted::Unrecorded(_, covers)) =
            rig.tracker.submit(&sequence, uses, command, |_| false)
        else {
            panic!()
        };
        let weak = Arc::downgrade(&sequence);
        let close = move |rig: &Rig| {
            rig.tracker.backend.run_all();
            sequence.note_covered(covers);
            rig.tracker.close_sequence(sequence);
        };
        race(&rig, close, Rig::map).1.unwrap();
        rig.tracker.backend.run_all();
        rig.tracker.close();
        assert_eq!(weak.strong_count(), 0);
    });
}

#[test]
fn a_command_without_an_event_keeps_its_memory_across_a_termination() {
    check(|rig| {
        let gate = rig.gate();
        let hold_back = |rig: &Rig| rig.enqueue(0, Some(&gate), false).unwrap();
        race(&rig, |rig| rig.write_without_event(0).unwrap(), hold_back);
        rig.set_status(&gate, TERMINATED).unwrap();
        assert!(!rig.tracker.is_free(&rig.view, None) || !rig.tracker.backend.is_memory_in_use());
        rig.map().unwrap();
    });
}

#[test]
fn another_queue_follows_an_initialization() {
    check(|rig| {
        rig.write_without_event(0).unwrap();
        rig.view.set_initialization(rig.queues[0].ticket(), &rig.queues[0]);
        // The driver's first event is the initialisation's.
        let follow = |rig: &Rig| {
            rig.tracker.wait(&rig.write(1).unwrap()).unwrap();
            assert_eq!(rig.tracker.backend.status(&0), Ok(COMPLETE));
        };
        race(&rig, |rig| rig.write_without_event(0).unwrap(), follow);
    });
}

#[test]
fn a_permit_fails_once_if_two_user_events_fail() {
    check_detour(|rig| {
        let gates = [rig.gate(), rig.gate()];
        let command = rig.enqueue_after(0, &gates, true).unwrap();
        let [one, other] = gates.map(|gate| move |rig: &Rig| rig.set_status(&gate, TERMINATED));
        assert_eq!(race(&rig, one, other), (Ok(()), Ok(())));
        assert_eq!(rig.tracker.wait(&command), Ok(TERMINATED));
    });
}

#[test]
fn a_permit_is_granted_if_the_user_event_completes_meanwhile() {
    check_detour(|rig| {
        let gate = rig.gate();
        let opening = Arc::clone(&gate);
        let open = move |rig: &Rig| rig.set_status(&opening, COMPLETE).unwrap();
        let (_, command) = race(&rig, open, |rig| rig.enqueue(2, Some(&gate), true).unwrap());
        assert_eq!(rig.tracker.wait(&command), Ok(COMPLETE));
        rig.tracker.backend.run_all();
    });
}

#[test]
fn no_out_of_order_command_names_one_whose_permit_is_about_to_fail() {
    check_detour(|rig| {
        let gates = [rig.gate(), rig.gate()];
        let first = rig.enqueue_after(0, &gates, false).unwrap();
        let [failing, other] = gates;
        rig.set_status(&other, COMPLETE).unwrap();
        // Other code makes it fail, which the tracker learns only afterwards.
        rig.tracker.backend.set_status(&failing.event, TERMINATED).unwrap();
        let notice = move |rig: &Rig| rig.tracker.poll(&failing).unwrap();
        let (_, second) = race(&rig, notice, |rig| rig.enqueue(2, Some(&first), true));
        let status = second.and_then(|record| rig.tracker.wait(&record));
        assert!(matches!(status, Ok(TERMINATED) | Err(Error::Terminated)));
        rig.tracker.backend.run_all();
    });
}
