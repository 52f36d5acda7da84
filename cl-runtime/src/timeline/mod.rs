//! Profiling of many commands: a summary by label, and a trace for Perfetto.
//!
//! ```
#![doc = setup!()]
//! use cl_runtime::timeline::Timeline;
//!
//! let queue = Queue::new(&context, &device, CommandQueueProperties::PROFILING_ENABLE)?;
//! let buffer = Buffer::zeroed(&context, MemFlags::READ_WRITE, 1024)?;
//! let mut timeline = Timeline::new();
//! timeline.record("clear", &queue.fill(&buffer, .., 0)?);
//! let summary = timeline.summary()?;
//! println!("{summary}");
//! assert_eq!(summary.rows[0].label, "clear");
//! # Ok::<(), Error>(())
//! ```

mod events;
mod span;
mod summary;
#[cfg(feature = "trace")]
mod trace;

pub use self::events::Timeline;
pub use self::summary::{Row, Summary};
