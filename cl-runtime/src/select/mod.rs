//! Telling devices apart, and choosing among them.

mod candidate;
pub(crate) mod identity;
mod names;
pub(crate) mod selector;
mod term;
mod text;
pub(crate) mod vendor;
mod views;
