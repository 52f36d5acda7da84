//! The objects of extensions: semaphores, command buffers, and the memory of other APIs.

pub use crate::command::interop::Interop;
#[cfg(feature = "beta")]
pub use crate::command::{
    command_buffer::{CommandBuffer, CommandBufferState},
    recorder::Recorder,
};
pub use crate::object::semaphore::Semaphore;
