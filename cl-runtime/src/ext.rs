//! The objects of extensions: semaphores, and with the feature `beta` command buffers.

#[cfg(feature = "beta")]
pub use crate::command::{
    command_buffer::{CommandBuffer, CommandBufferState},
    recorder::Recorder,
};
pub use crate::object::semaphore::Semaphore;
