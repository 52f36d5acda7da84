//! The commands of a queue.
//!
//! [`Commands`] has them all. A [`Queue`](crate::Queue) dereferences to it, and [`Queue::after`](crate::Queue::after) adds a wait list:
//!
//! ```
#![doc = setup!()]
//! let buffer = Buffer::zeroed(&context, MemFlags::READ_WRITE, 4)?;
//! let filled = queue.fill(&buffer, 1.., 7)?;
//! assert_eq!(queue.after([&filled]).read_all(&buffer)?, [0, 7, 7, 7]);
//! # Ok::<(), Error>(())
//! ```

mod buffer_lines;
mod buffers;
#[cfg(all(feature = "extensions", feature = "beta"))]
pub(crate) mod command_buffer;
mod cover;
mod enqueue;
mod image_creation;
mod image_maps;
mod image_operations;
mod image_refusals;
mod images;
pub(crate) mod initialize;
#[cfg(feature = "extensions")]
pub(crate) mod interop;
pub(crate) mod launch;
mod launch_checks;
pub(crate) mod mapped;
pub(crate) mod mapped_image;
mod mapping;
mod maps;
mod markers;
mod operation;
pub(crate) mod outcome;
pub(crate) mod pinned;
#[cfg(all(feature = "extensions", feature = "beta"))]
pub(crate) mod recorder;
mod rects;
mod refusals;
mod region;
#[cfg(feature = "extensions")]
mod semaphores;
mod shared;
pub(crate) mod transfer;
mod without_event;
pub(crate) mod work_size;

pub use self::image_operations::Color;
pub use self::region::{Rect, Region};
pub use self::without_event::WithoutEvent;
pub use self::work_size::WorkSize;
pub use crate::object::queue::Commands;
