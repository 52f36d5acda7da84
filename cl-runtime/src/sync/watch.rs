//! The watcher thread, which wakes futures, hands callbacks on, and drops what had to wait for commands.
//!
//! It runs only while there is something to watch, and no user's callback runs on it.

use std::sync::Arc;
use std::sync::atomic::Ordering::AcqRel;
use std::time::Duration;

use super::backend::{Backend, COMPLETE, Refusal};
use super::deferred::Deferred;
use super::primitives::{MutexGuard, contain_panic, lock, now, thread, wait_at_most};
use super::schedule::{Action, Chore, Task};
use super::sequence::{Origin, Record, Sequence};
use super::settle::Obstacle;
use super::tracker::{Tracker, Watches};

/// The thread stays this long after its last task, since starting one costs more than a short command.
const IDLE_TIME: Duration = Duration::from_millis(20);

/// The time that a driver's thread gets to tell the dependents of a command that has ended.
const GRACE: Duration = Duration::from_millis(100);

/// A main thread's usual size. Some drivers run kernels on the thread that waits, and recurse over the commands.
pub(super) const STACK_BYTES: usize = 8 << 20;

/// Names an action, to cancel it.
#[derive(Clone, Copy)]
pub(crate) struct WatchId(u64);

/// A queue that gets no more commands. It is dropped once they have ended.
struct ClosedQueue<B: Backend> {
    sequence: Arc<Sequence<B>>,
    tracker: Arc<Tracker<B>>,
}

impl<B: Backend> Drop for ClosedQueue<B> {
    fn drop(&mut self) {
        let Self { sequence, tracker } = self;
        if tracker.needs_finish(sequence) && !tracker.is_shared() {
            // Our own commands have had their grace. This is for those that were enqueued through the raw handle.
            tracker.finish_within(sequence, GRACE).unwrap_or_else(|cause| tracker.report(cause));
        }
    }
}

impl<B: Backend> Tracker<B> {
    /// Runs `action` on the watcher thread once the event has reached `status` or has ended. This flushes its queue.
    pub(crate) fn watch(
        self: &Arc<Self>,
        record: &Arc<Record<B>>,
        status: i32,
        action: Action<B>,
    ) -> Result<WatchId, B::Error> {
        // A driver that runs commands in a flush does so when the watcher waits.
        if let Some(sequence) =
            record.sequence.as_ref().filter(|_| !self.backend.behavior().flush_blocks)
        {
            self.backend.flush(&sequence.queue)?;
        }
        let id = self.with_watcher()?.schedule.add(record, status, action, now());
        let is_ours = record.origin == Origin::UserEvent || self.backend.behavior().is_serialized;
        let bit = 1 << status;
        if !is_ours && record.requested.fetch_or(bit, AcqRel) & bit == 0 {
            self.backend.request_notification(&record.event, status);
        }
        Ok(WatchId(id))
    }

    /// Drops an action that waits for the event's end, unless it has run.
    pub(crate) fn cancel_watch(&self, record: &Record<B>, WatchId(id): WatchId) {
        let action = lock(&self.watches).schedule.cancel(record, id);
        self.watches_changed.notify_one();
        drop(action);
    }

    /// For the driver's callback. It only wakes the watcher thread.
    pub(crate) fn notify(&self, event_address: usize) {
        if lock(&self.watches).schedule.hasten(event_address, now()) {
            self.watches_changed.notify_one();
        }
    }

    pub(super) fn hasten<'a>(&self, records: impl IntoIterator<Item = &'a Arc<Record<B>>>) {
        records.into_iter().for_each(|record| self.notify(B::address(&record.event)));
    }

    /// Drops the contents once the user events that are awaited now have their status, and the commands have ended.
    pub(crate) fn release(self: &Arc<Self>, release: Deferred<B>) {
        let due = lock(&self.state).holds.postpone(release);
        due.into_iter().for_each(|release| self.drop_when_free(release));
    }

    /// Releases a queue once its commands have ended. Not every driver survives an earlier release, and only the
    /// queue can tell when its commands' memory is free.
    pub(crate) fn close_sequence(self: &Arc<Self>, sequence: Arc<Sequence<B>>) {
        sequence.close();
        let tickets = vec![sequence.ticket()];
        let needs_grace = self.needs_finish(&sequence);
        let mut queue = Deferred::new(ClosedQueue { sequence, tracker: Arc::clone(self) }, tickets);
        queue.needs_grace = needs_grace;
        self.release(queue);
    }

    fn needs_finish(&self, sequence: &Sequence<B>) -> bool {
        self.backend.behavior().needs_finish_before_release && !sequence.is_in_order()
    }

    /// Keeps what `contents` returns until the user events that are awaited now have their status.
    pub(crate) fn keep_while_awaited<T: Send + 'static>(&self, contents: impl FnOnce() -> T) {
        let mut state = lock(&self.state);
        if state.holds.is_any_awaited() {
            state.holds.postpone(Deferred::new(contents(), Vec::new()));
        }
    }

    /// Keeps the event until all commands that it may have waited for have ended.
    pub(super) fn keep_terminated(self: &Arc<Self>, record: &Arc<Record<B>>) {
        let mut state = lock(&self.state);
        state.terminated.push(Arc::clone(record));
        if state.terminated.len() > 1 {
            return;
        }
        drop(state);
        let tracker = Arc::clone(self);
        // This observes more terminations, so doing it here would recurse.
        let release = move || {
            let records = std::mem::take(&mut lock(&tracker.state).terminated);
            let mut events = Deferred::new(records, tracker.all_tickets());
            events.needs_grace = true;
            tracker.release(events);
        };
        self.run_later(Duration::ZERO, Box::new(release))
            .unwrap_or_else(|cause| self.report(cause));
    }

    /// Drops the contents once the commands have ended: now, or on the watcher thread. If that cannot be learnt,
    /// they leak, and the context's next command says why.
    pub(crate) fn drop_when_free(self: &Arc<Self>, deferred: Deferred<B>) {
        self.try_drop(deferred).unwrap_or_else(|cause| self.report(cause));
    }

    fn try_drop(self: &Arc<Self>, mut deferred: Deferred<B>) -> Result<(), B::Error> {
        while let Some(ticket) = deferred.tickets.last() {
            let Some(obstacle) = self.obstacle(ticket)? else {
                deferred.tickets.pop();
                continue;
            };
            let tracker = Arc::clone(self);
            return match obstacle {
                Obstacle::Pending(record) | Obstacle::Stalled(record) => {
                    let resume = Box::new(move |_| tracker.drop_when_free(deferred));
                    self.watch(&record, COMPLETE, resume).map(drop)
                }
                Obstacle::Unordered(sequence) => {
                    let resume = move || match tracker.drain(&sequence) {
                        Ok(()) => tracker.drop_when_free(deferred),
                        Err(cause) => tracker.report(cause),
                    };
                    self.run_later(Duration::ZERO, Box::new(resume))
                }
            };
        }
        if deferred.needs_grace {
            return self.run_later(GRACE, Box::new(|| deferred.release()));
        }
        deferred.release();
        Ok(())
    }

    fn run_later(self: &Arc<Self>, delay: Duration, chore: Chore) -> Result<(), B::Error> {
        self.with_watcher().map(|mut watches| watches.schedule.add_chore(now() + delay, chore))
    }

    /// The watches, with a thread that looks at them once the caller lets go.
    fn with_watcher(self: &Arc<Self>) -> Result<MutexGuard<'_, Watches<B>>, B::Error> {
        self.backend.prepare_thread();
        let mut watches = lock(&self.watches);
        if !watches.is_running {
            let tracker = Arc::clone(self);
            let builder =
                thread::Builder::new().name("cl-runtime events".to_owned()).stack_size(STACK_BYTES);
            let thread = builder.spawn(move || tracker.run_watcher()).map_err(Refusal::Thread)?;
            watches.thread_id = Some(thread.thread().id());
            watches.thread = Some(thread);
            watches.is_running = true;
        }
        self.watches_changed.notify_one();
        Ok(watches)
    }

    fn run_watcher(self: Arc<Self>) {
        let mut idle_since = None;
        let mut watches = lock(&self.watches);
        loop {
            let task = watches.schedule.next_task(now());
            idle_since = idle_since.or_else(|| Some(now())).filter(|_| task.is_none());
            let idle_time = idle_since.map(|since| now() - since).unwrap_or_default();
            match task {
                None if watches.is_closing || idle_time >= IDLE_TIME => break,
                None => {
                    watches = wait_at_most(&self.watches_changed, watches, IDLE_TIME - idle_time)
                }
                Some(Task::Sleep(time)) => {
                    watches = wait_at_most(&self.watches_changed, watches, time)
                }
                Some(Task::Run(chore)) => {
                    drop(watches);
                    contain_panic(chore);
                    watches = lock(&self.watches);
                }
                Some(Task::Poll(record)) => {
                    drop(watches);
                    self.serve(record);
                    watches = lock(&self.watches);
                }
            }
        }
        watches.is_running = false;
    }

    fn serve(self: &Arc<Self>, record: Arc<Record<B>>) {
        // Such a driver may run a command only when a thread waits for it.
        let must_wait = self.backend.behavior().is_serialized && !record.is_held_back();
        let status = if must_wait { self.wait(&record) } else { self.poll(&record) };
        let reached = *status.as_ref().unwrap_or(&COMPLETE);
        let actions = lock(&self.watches).schedule.take_reached(&record, reached);
        drop(record);
        actions.into_iter().for_each(|action| contain_panic(|| action(status.clone())));
    }

    /// For when the context's last wrapper goes. Waits for the watcher thread to finish its work, so that it calls
    /// no driver while the process exits, unless that work may depend on other code.
    pub(crate) fn close(&self) {
        let mut watches = lock(&self.watches);
        watches.is_closing = true;
        self.watches_changed.notify_one();
        let can_wait = !self.is_shared() && watches.thread_id != Some(thread::current().id());
        let thread = watches.thread.take().filter(|_| can_wait);
        drop(watches);
        thread.map(thread::JoinHandle::join);
    }
}
