//! Builds programs: their source, their builds and what the compiler says.

mod argument_info;
mod build;
pub(crate) mod builder;
#[cfg(feature = "cache")]
pub mod cache;
mod causes;
mod create;
mod defines;
mod environment;
mod excerpt;
mod finish;
mod literals;
mod log;
mod names;
mod options;
pub(crate) mod paths;
mod rebuild;
pub(crate) mod recipe;
mod revision;
mod scan;
mod sources;
mod staging;
mod targets;
mod working_directory;
