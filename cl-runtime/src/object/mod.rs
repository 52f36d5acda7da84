//! OpenCL's objects. Each is a `Handle`: a shared reference, with the object's parents and what never changes.

pub(crate) mod allocation;
pub(crate) mod argument_info;
pub(crate) mod arguments;
pub(crate) mod buffer;
pub(crate) mod context;
pub(crate) mod context_builder;
pub(crate) mod describe;
pub(crate) mod device;
pub(crate) mod driver;
pub(crate) mod event;
pub(crate) mod format;
mod future;
pub(crate) mod handle;
pub(crate) mod image;
pub(crate) mod kernel;
pub(crate) mod kernel_views;
pub(crate) mod limits;
pub(crate) mod loader;
pub(crate) mod memory;
pub(crate) mod pipe;
pub(crate) mod platform;
pub(crate) mod profile;
pub(crate) mod program;
pub(crate) mod queue;
pub(crate) mod queue_builder;
pub(crate) mod queue_state;
pub(crate) mod ranges;
pub(crate) mod sampler;
#[cfg(feature = "extensions")]
pub(crate) mod semaphore;
pub(crate) mod shared;
mod sub_buffers;
pub(crate) mod user_event;
pub(crate) mod versions;
pub(crate) mod wait_list;
