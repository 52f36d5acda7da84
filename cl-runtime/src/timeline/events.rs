//! Collects labelled events.

use super::span::Span;
use super::summary::Summary;
#[cfg(feature = "trace")]
use super::trace::trace_json;
use crate::error::kinds::{Error, Result};
use crate::object::event::Event;
use crate::object::queue::Queue;

/// A list of labelled events, from queues with `PROFILING_ENABLE`.
///
/// It keeps the events and their queues alive until it is dropped.
#[derive(Clone, Debug, Default)]
pub struct Timeline {
    events: Vec<(String, Event)>,
    names: Vec<(Queue, String)>,
}

impl Timeline {
    /// Creates an empty timeline.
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
    /// It fails with [`Error::Labelled`] if a command has failed, or has no valid time stamps. The error names the
    /// command's label.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let queue = Queue::new(&context, &device, CommandQueueProperties::PROFILING_ENABLE)?;
    /// let buffer = Buffer::zeroed(&context, MemFlags::READ_WRITE, 1024)?;
    /// let mut timeline = cl_runtime::timeline::Timeline::new();
    /// for value in 0..3 {
    ///     timeline.record("fill", &queue.fill(&buffer, .., value)?);
    /// }
    /// let summary = timeline.summary()?;
    /// assert_eq!((summary.rows[0].label.as_str(), summary.rows[0].count), ("fill", 3));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn summary(&self) -> Result<Summary> {
        Ok(Summary::new(&self.spans()?))
    }

    /// Waits for the commands, and returns them in the Trace Event format, which Perfetto opens as a `.json` file.
    ///
    /// Each queue is a track of its device. Commands that overlap on one queue go to further tracks beside it. Devices
    /// have their own clocks, so the time of each starts at 0.
    ///
    /// # Errors
    ///
    /// It fails as [`summary`](Self::summary) does.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let queue = Queue::new(&context, &device, CommandQueueProperties::PROFILING_ENABLE)?;
    /// let buffer = Buffer::zeroed(&context, MemFlags::READ_WRITE, 1024)?;
    /// let mut timeline = cl_runtime::timeline::Timeline::new();
    /// timeline.name_queue(&queue, "uploads");
    /// timeline.record("clear", &queue.fill(&buffer, .., 0)?);
    /// let json = timeline.trace()?;
    /// assert!(json.contains("uploads") && json.contains("clear"));
    /// # Ok::<(), Error>(())
    /// ```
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
