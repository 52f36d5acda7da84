//! Profiling of many commands: a summary by label, and a trace for Perfetto.
//!
//! ```
//! # use cl_runtime::{*, timeline::Timeline};
//! # let device = Selector::new().first()?;
//! # let context = Context::new([&device])?;
//! let queue = Queue::new(&context, &device, CommandQueueProperties::PROFILING_ENABLE)?;
//! let buffer = Buffer::zeroed(&context, MemFlags::READ_WRITE, 1024)?;
//! let mut timeline = Timeline::new();
//! timeline.record("clear", &queue.fill(&buffer, .., 0)?);
//! println!("{}", timeline.summary()?);
//! let json: String = timeline.trace()?;
//! # Ok::<(), Error>(())
//! ```

mod summary;
mod trace;

pub use self::summary::{Row, Summary};
use crate::{Error, Event, Profile, Queue, Result};

/// Labelled events of queues with `PROFILING_ENABLE`. It keeps them, and their queues, until it is dropped.
#[derive(Clone, Debug, Default)]
pub struct Timeline {
    events: Vec<(String, Event)>,
    names: Vec<(Queue, String)>,
}

/// A command that is complete.
struct Span<'a> {
    label: &'a str,
    event: &'a Event,
    profile: Profile,
    duration: std::time::Duration,
}

impl Timeline {
    /// An empty timeline.
    #[inline]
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
    #[inline]
    pub fn summary(&self) -> Result<Summary> {
        Ok(Summary::of(&self.spans()?))
    }

    /// Waits for the commands, and returns them in the Trace Event format, which Perfetto opens as a `.json`
    /// file. It fails as [`summary`](Self::summary) does.
    ///
    /// Each queue is a track of its device. Commands that overlap on one queue go to further tracks beside
    /// it. Devices have their own clocks, so each starts at 0.
    #[inline]
    pub fn trace(&self) -> Result<String> {
        trace::json(self.spans()?, &self.names)
    }

    #[inline]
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
