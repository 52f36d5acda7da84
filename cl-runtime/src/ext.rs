//! The objects of extensions: semaphores, and with the feature `beta` command buffers.

#[cfg(feature = "beta")]
pub use crate::command::{command_buffer::CommandBuffer, recorder::Recorder};
pub use crate::object::semaphore::Semaphore;
