//! Events as futures.

use std::pin::Pin;
use std::task::{self, Poll, Waker};
use std::time::{Duration, Instant};

use super::event::Event;
use crate::error::kinds::Result;
use crate::sync::backend::COMPLETE;

/// The first poll queries a running command for this long. Handing it to the watcher thread and back takes about as
/// much, and several times as much as a small kernel.
const BRIEF_WAIT: Duration = Duration::from_micros(50);

impl Event {
    fn poll_outcome(&mut self, waker: &Waker) -> Result<Poll<()>> {
        let earlier = self.watch.take();
        earlier.inspect(|watch| self.tracker().cancel_watch(self.record(), *watch));
        if let Some(outcome) = self.outcome() {
            return outcome.map(Poll::Ready);
        }
        if let Some(outcome) = self.wait_briefly() {
            return outcome.map(Poll::Ready);
        }
        let waker = waker.clone();
        self.watch =
            Some(self.tracker().watch(self.record(), COMPLETE, Box::new(|_| waker.wake()))?);
        Ok(Poll::Pending)
    }

    fn wait_briefly(&self) -> Option<Result<()>> {
        let record = self.record();
        let is_worth_it = !record.is_held_back()
            && !record.was_watched()
            && !self.held_context().lock().is_needed();
        self.tracker().flush(record.sequence.as_ref().filter(|_| is_worth_it)?).ok()?;
        let start = Instant::now();
        while start.elapsed() < BRIEF_WAIT {
            std::thread::yield_now();
            if let Some(outcome) = self.outcome() {
                return Some(outcome);
            }
        }
        None
    }
}

impl Future for Event {
    type Output = Result<()>;

    fn poll(mut self: Pin<&mut Self>, context: &mut task::Context<'_>) -> Poll<Result<()>> {
        self.poll_outcome(context.waker())
            .map_or_else(|error| Poll::Ready(Err(error)), |poll| poll.map(Ok))
    }
}

/// The future is a clone, so that cancelling it lets go of its waker.
impl IntoFuture for &Event {
    type Output = Result<()>;
    type IntoFuture = Event;

    fn into_future(self) -> Event {
        self.clone()
    }
}
