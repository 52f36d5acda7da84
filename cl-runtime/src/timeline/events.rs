//! Collects labelled events.

use super::span::Span;
use super::summary::Summary;
#[cfg(feature = "trace")]
use super::trace::trace_json;
use crate::error::kinds::{Error, Result};
use crate::object::event::Event;
use crate::object::queue::Queue;

/// Labelled events of queues with `PROFILING_ENABLE`. It keeps them, and their queues, until it is dropped.
#[derive(Clone, Debug, Default)]
pub struct Timeline {
    events: Vec<(String, Event)>,
    names: Vec<(Queue, String)>,
}

impl Timeline {
    /// An empty timeline.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a command, which need not be complete yet.
    pub fn record(&mut self, label: impl Into<String>, event: &Event) {
        self.events.push((label.into(), event.clone()));
    }

    /// Names a queue's track in the trace.
    pub fn name_queue(&mut self, queue: &Queue, name: impl Into<String>) {
        self.names.push((queue.clone(), name.into()));
    }

    /// Waits for the commands, and sums up their durations by label.
    ///
    /// # Errors
    ///
    /// A command has failed, or has no valid time stamps. The error names its label.
    pub fn summary(&self) -> Result<Summary> {
        Ok(Summary::new(&self.spans()?))
    }

    /// Waits for the commands, and returns them in the Trace Event format, which Perfetto opens as a `.json`
    /// file. It fails as [`summary`](Self::summary) does. This needs the default feature `trace`.
    ///
    /// Each queue is a track of its device. Commands that overlap on one queue go to further tracks beside
    /// it. Devices have their own clocks, so each starts at 0.
    #[cfg(feature = "trace")]
    pub fn trace(&self) -> Result<String> {
        trace_json(self.spans()?, &self.names)
    }

    fn spans(&self) -> Result<Vec<Span<'_>>> {
        let mut spans = Vec::new();
        for (label, event) in &self.events {
            let timed = event
                .wait()
                .and_then(|()| event.profile())
                .and_then(|profile| Ok((profile, profile.duration()?)));
            let (profile, duration) = timed.map_err(|cause| Error::Labelled {
                label: label.clone(),
                cause: Box::new(cause),
            })?;
            spans.push(Span { label, event, profile, duration });
        }
        Ok(spans)
    }
}
