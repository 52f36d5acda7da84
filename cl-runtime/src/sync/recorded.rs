//! Enqueues the commands that have a record, and notes what holds them back.

use std::slice;
use std::sync::{Arc, PoisonError};

use super::backend::{Backend, COMPLETE, Refusal};
use super::deferred::Deferred;
use super::primitives::{lock, wait};
use super::sequence::{Ordering, Origin, Position, QueueKind, Record, Sequence, events};
use super::submit::{Conditions, Request, Route};
use super::tracker::Tracker;

type Enqueue<'a, B> = Box<
    dyn FnOnce(Conditions, Route<'_, B>) -> Result<<B as Backend>::NewEvent, <B as Backend>::Error>
        + 'a,
>;

impl<B: Backend> Tracker<B> {
    /// The command waits for `further` events, besides its wait list.
    #[cold]
    #[inline(never)]
    pub(super) fn submit_request(
        self: &Arc<Self>,
        sequence: &Arc<Sequence<B>>,
        request: impl Request<B>,
        further: &[Arc<Record<B>>],
    ) -> Result<Arc<Record<B>>, B::Error> {
        if sequence.kind != QueueKind::Internal {
            self.take_failure()?;
        }
        let mut wait_list = request.wait_list()?;
        wait_list.extend_from_slice(further);
        let order = request.ordering();
        self.submit_recorded(
            sequence,
            &wait_list,
            order,
            Box::new(|conditions, route| request.enqueue(conditions, route)),
        )
    }

    /// Enqueues a marker that covers the queue's commands so far.
    pub(super) fn submit_marker(
        self: &Arc<Self>,
        sequence: &Arc<Sequence<B>>,
    ) -> Result<Arc<Record<B>>, B::Error> {
        let marker: Enqueue<'_, B> =
            Box::new(|_, route| self.backend.marker(route.queue, &events(route.wait_list)));
        let order = Ordering { follows_earlier: true, blocks_later: false };
        let record = self.submit_recorded(sequence, &[], order, marker)?;
        // A record keeps its queue until its end is observed, and on a closed queue nothing else may look.
        if sequence.is_closed() {
            self.drop_when_free(Deferred::new((), vec![record.ticket()]));
        }
        Ok(record)
    }

    fn submit_recorded(
        self: &Arc<Self>,
        sequence: &Arc<Sequence<B>>,
        wait_list: &[Arc<Record<B>>],
        order: Ordering,
        enqueue: Enqueue<'_, B>,
    ) -> Result<Arc<Record<B>>, B::Error> {
        self.retire_records(sequence);
        self.prepare_wait_list(sequence, wait_list)?;
        let mut is_draining = lock(&sequence.turn);
        while *is_draining {
            is_draining = wait(&sequence.drained, is_draining);
        }
        let _no_failure = self.failing.read().unwrap_or_else(PoisonError::into_inner);
        self.refuse_failed(wait_list)?;
        sequence.record_for_now();
        let is_newly_held_back = wait_list.iter().any(|event| event.is_held_back());
        if is_newly_held_back {
            self.separate_earlier_commands(sequence)?;
        }
        let position = sequence.place_recorded();
        let blockers = sequence.implicit_blockers(position, order);
        let is_held_back = is_newly_held_back || !blockers.is_empty();
        let mut extended = self.predecessors_to_name(sequence, order);
        let named = if extended.is_empty() {
            wait_list
        } else {
            extended.extend_from_slice(wait_list);
            &extended
        };
        let (event, permit) = if is_held_back {
            let enqueue = |route: Route<'_, B>| enqueue(Conditions::HeldBack, route);
            self.enqueue_held_back(sequence, named, order, enqueue)?
        } else {
            let route = Route { queue: &sequence.queue, wait_list: named };
            (self.backend.own(enqueue(Conditions::Runnable, route)?), None)
        };
        let record = new_record(sequence, position, event, sequence.is_in_order());
        let mut state = lock(&self.state);
        let is_held_back = state.holds.add(&record, wait_list.iter().chain(&blockers));
        sequence.insert(position, &record, order, is_held_back);
        if state.failure.is_none() && !sequence.has_held_back() {
            sequence.stop_recording();
        }
        drop(state);
        if let Some(permit) = permit {
            self.keep_permit(&record, permit);
        }
        Ok(record)
    }

    /// The earlier commands that the driver would let this one pass, unless its wait list names them.
    fn predecessors_to_name(&self, sequence: &Sequence<B>, order: Ordering) -> Vec<Arc<Record<B>>> {
        let behavior = self.backend.behavior();
        let mut predecessors = match order.follows_earlier {
            _ if sequence.is_in_order() => return Vec::new(),
            true if behavior.markers_follow_nothing => sequence.since_last_join(),
            false if behavior.commands_pass_barriers => Vec::from_iter(sequence.last_barrier()),
            _ => return Vec::new(),
        };
        predecessors.retain(|earlier| self.refuse_failed(slice::from_ref(earlier)).is_ok());
        predecessors
    }

    #[cold]
    pub(super) fn record_raced(
        &self,
        sequence: &Arc<Sequence<B>>,
        position: Position,
        event: B::NewEvent,
    ) -> Arc<Record<B>> {
        let record = new_record(sequence, position, self.backend.own(event), false);
        let order = Ordering::default();
        let _turn = lock(&sequence.turn);
        let blockers = sequence.implicit_blockers(position, order);
        let mut state = lock(&self.state);
        sequence.insert(position, &record, order, state.holds.add(&record, blockers.iter()));
        drop(state);
        record
    }

    /// Lets the earlier commands be waited for, though the next one is held back.
    fn separate_earlier_commands(&self, sequence: &Arc<Sequence<B>>) -> Result<(), B::Error> {
        let last = sequence.last_unrecorded();
        let is_covered =
            sequence.covering(last).is_some() || sequence.covered().max(sequence.ended()) >= last;
        if !is_covered && self.termination().is_none() {
            let position = sequence.place_recorded();
            let marker = self.backend.marker(&sequence.queue, &[])?;
            let marker = new_record(sequence, position, self.backend.own(marker), true);
            sequence.insert(position, &marker, Ordering::default(), false);
        }
        // A driver may complete the commands of one flush only together.
        if self.backend.behavior().flush_blocks {
            Ok(())
        } else {
            self.backend.flush(&sequence.queue)
        }
    }

    /// Flushes the queues of events from elsewhere, as OpenCL requires.
    fn prepare_wait_list(
        self: &Arc<Self>,
        sequence: &Arc<Sequence<B>>,
        wait_list: &[Arc<Record<B>>],
    ) -> Result<(), B::Error> {
        for event in wait_list.iter().filter(|event| event.outcome().is_none()) {
            match &event.sequence {
                Some(other) if !Arc::ptr_eq(other, sequence) => self.flush(other)?,
                None if event.origin == Origin::AdoptedUserEvent => self.follow_adopted(event)?,
                _ => {}
            }
        }
        Ok(())
    }

    /// Some drivers run a command whose wait list has already failed, and others never end it.
    pub(super) fn refuse_failed(&self, wait_list: &[Arc<Record<B>>]) -> Result<(), B::Error> {
        for event in wait_list {
            let status = match event.outcome() {
                Some(outcome) => outcome,
                None if self.termination().is_some() => self.backend.status(&event.event)?,
                None => continue,
            };
            if status < COMPLETE {
                return Err(Refusal::Terminated(status).into());
            }
        }
        Ok(())
    }

    /// Lets go of records that have ended, at a constant cost for each. One that cannot be queried stays.
    fn retire_records(self: &Arc<Self>, sequence: &Sequence<B>) {
        let last = sequence.last_position();
        while sequence
            .first_runnable(last)
            .is_some_and(|first| matches!(self.has_ended(&first), Ok(true)))
        {}
        if !sequence.is_in_order() {
            sequence.due_for_sweep().iter().for_each(|record| _ = self.poll(record));
        }
    }
}

fn new_record<B: Backend>(
    sequence: &Arc<Sequence<B>>,
    position: Position,
    event: B::Event,
    covers_earlier: bool,
) -> Arc<Record<B>> {
    let covers = if covers_earlier { position } else { Position::default() };
    Record::new(event, Some(Arc::clone(sequence)), Origin::Logged(position), covers)
}
