//! Generates the C API, Rust enums and typed query accessors from the Khronos OpenCL headers, and bindings
//! from OpenCL C.
//!
//! The output depends only on the options, the headers, the tables and the lock. In a build script:
//!
//! ```no_run
//! # fn main() -> Result<(), cl_codegen::Error> {
//! let out = std::path::PathBuf::from(std::env::var_os("OUT_DIR").unwrap());
//! cl_codegen::Generator::new("/usr/include")
//!     .opencl(cl_codegen::Version::new(1, 2))
//!     .generate()?
//!     .write_module(out.join("opencl"))?;
//! # Ok(()) }
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Generate a module or a crate | [`Generator::generate`], then [`Generated::write_module`] or [`Generated::write_crate`] |
//! | Add a vendor's header to the built-in crates | [`Generator::header`], [`Generator::table`], [`Generator::extend`] |
//! | Use the options in a `cl-codegen.toml` | [`Generator::load`] |
//! | Read headers as your C compiler does | [`Generator::include_dir`], [`Generator::define`], [`Generator::target`] |
//! | Keep published names across header releases | [`Generator::lock`], [`Generator::accept`] |
//! | Generate bindings for the kernels in `.cl` files | [`KernelGenerator`] |
//! | Compare two releases, or export one as JSON | [`Generator::diff`], [`Generator::export`] |
//!
//! It loads libclang at run time. The feature `cli`, on by default, builds the command `cl-codegen`.

#![deny(unsafe_code)]

mod build_script;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod diff;
mod emit;
mod error;
mod export;
#[doc(hidden)]
pub mod fuzzing;
mod generated;
mod generator;
mod group;
mod input;
mod job;
mod kernels;
mod lock;
mod pipeline;
mod read;
mod resolve;
mod settings;
mod text;
mod version;
mod write;

pub use crate::diff::Diff;
pub use crate::error::Error;
pub use crate::generated::Generated;
pub use crate::generator::{Exported, Generator};
pub use crate::input::MAX_INPUT_BYTES;
pub use crate::kernels::{GeneratedKernels, KernelGenerator};
pub use crate::read::kernels::model::Standard;
pub use crate::version::Version;
