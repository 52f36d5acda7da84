//! Builders for contexts and queues with properties.

mod context;
mod queue;

pub use self::context::ContextBuilder;
pub use self::queue::QueueBuilder;
