//! The objects of extensions: semaphores, and with the feature `beta` command buffers.

#[cfg(feature = "beta")]
mod command_buffer;
#[cfg(feature = "beta")]
mod recorder;
mod semaphore;
mod tables;

#[cfg(feature = "beta")]
pub use self::command_buffer::CommandBuffer;
#[cfg(feature = "beta")]
pub use self::recorder::Recorder;
pub use self::semaphore::Semaphore;
pub(crate) use self::semaphore::Step;
