//! The objects of extensions: semaphores, memory of other APIs, and with the feature `beta` command buffers.

pub use crate::command::interop::Interop;
#[cfg(feature = "beta")]
pub use crate::command::{
    command_buffer::{CommandBuffer, CommandBufferState},
    recorder::Recorder,
};
pub use crate::object::semaphore::Semaphore;
