//! Builders for contexts and queues with properties.

pub use crate::object::context_builder::ContextBuilder;
pub use crate::object::queue_builder::QueueBuilder;
