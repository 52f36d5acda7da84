//! Generates the C API, Rust enums and typed query accessors from the Khronos OpenCL headers.
//!
//! The output depends only on the headers, the tables and the lock. In a build script:
//!
//! ```no_run
//! # fn main() -> Result<(), cl_codegen::Error> {
//! let out = std::path::PathBuf::from(std::env::var_os("OUT_DIR").expect("Cargo sets it"));
//! let generated = cl_codegen::Generator::new("/usr/include").opencl(cl_codegen::Version::new(1, 2)).generate()?;
//! generated.write_module(out.join("opencl"))?;
//! # Ok(()) }
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Generate a module or a crate | [`Generator::generate`], then [`Generated::write_module`] or [`Generated::write_crate`] |
//! | Add a vendor's header to the built-in crates | [`Generator::header`], [`Generator::table`], [`Generator::extend`] |
//! | Keep published names across header releases | [`Generator::lock`], [`Generator::accept`] |
//! | Compare two releases, or export one as JSON | [`Generator::diff`], [`Generator::export`] |
//!
//! It loads libclang at run time. The feature `cli`, on by default, builds the command `cl-codegen`.

#![deny(unsafe_code)]

mod diff;
mod emit;
mod error;
mod export;
#[doc(hidden)]
pub mod fuzzing;
mod generated;
mod group;
mod input;
mod lock;
mod pipeline;
mod read;
mod resolve;
mod text;
mod version;
mod workspace;
mod write;

use std::path::PathBuf;
use std::sync::Arc;

pub use crate::diff::Diff;
pub use crate::error::Error;
use crate::error::Result;
pub use crate::generated::Generated;
pub use crate::input::MAX_INPUT_BYTES;
use crate::lock::Lock;
use crate::pipeline::{Inputs, Options, Resolved};
use crate::read::Headers;
use crate::read::tables::Tables;
use crate::resolve::Home;
use crate::version::Revision;
pub use crate::version::Version;
#[doc(hidden)] // It serves this project's own command, and is no use outside a checkout.
pub use crate::workspace::{Regenerated, Workspace};

/// What to generate from, and how.
#[derive(Clone, Debug)]
#[must_use]
pub struct Generator {
    headers: PathBuf,
    vendor_headers: Vec<PathBuf>,
    tables: Vec<PathBuf>,
    lock: Option<PathBuf>,
    options: Options,
}

impl Generator {
    /// Reads the headers in `headers/CL`, or in `headers` itself.
    pub fn new(headers: impl Into<PathBuf>) -> Self {
        Self {
            headers: headers.into(),
            vendor_headers: Vec::new(),
            tables: Vec::new(),
            lock: None,
            options: Options {
                beta: false,
                accessors: false,
                functions: false,
                ..Options::complete(Home::StandAlone)
            },
        }
    }

    /// Also reads a vendor's header, after the Khronos ones.
    pub fn header(mut self, path: impl Into<PathBuf>) -> Self {
        self.vendor_headers.push(path.into());
        self
    }

    /// Adds a table of types and groups, which overrides the built-in ones.
    pub fn table(mut self, path: impl Into<PathBuf>) -> Self {
        self.tables.push(path.into());
        self
    }

    /// Leaves out the core names that are newer than `version`. Extensions stay.
    pub fn opencl(mut self, version: Version) -> Self {
        self.options.opencl = Some(version);
        self
    }

    /// Whether to add the provisional names.
    pub fn beta(mut self, beta: bool) -> Self {
        self.options.beta = beta;
        self
    }

    /// Whether to add typed accessors. They need the crate `cl-query`.
    pub fn accessors(mut self, accessors: bool) -> Self {
        self.options.accessors = accessors;
        self
    }

    /// Whether to add the C API, as `cl-api` has it. It needs the crate `libloading`.
    pub fn functions(mut self, functions: bool) -> Self {
        self.options.functions = functions;
        self
    }

    /// Whether to write only what the headers add to `cl-query` and `cl-api`, on their types, with accessors.
    pub fn extend(mut self, extend: bool) -> Self {
        self.options.home = if extend { Home::Extension } else { Home::StandAlone };
        self
    }

    /// Keeps every published name in this file, which is written with the code. Later runs put back what
    /// the headers have dropped, and fail at any other change.
    ///
    /// A crate has a lock in its folder without this. For a module, keep the file under version control.
    pub fn lock(mut self, path: impl Into<PathBuf>) -> Self {
        self.lock = Some(path.into());
        self
    }

    /// Lets the published item of this C name change or go.
    pub fn accept(mut self, name: impl Into<String>) -> Self {
        self.options.accepted.push(name.into());
        self
    }

    /// Whether a skipped declaration, or a query without a known type, is an error and not a warning.
    pub fn strict(mut self, strict: bool) -> Self {
        self.options.strict = strict;
        self
    }

    /// Generates the code. Nothing is written yet.
    ///
    /// # Errors
    ///
    /// libclang is missing, a header, table or lock is unreadable or invalid, or a published name would change.
    /// With [`strict`](Self::strict), any warning of that kind too.
    pub fn generate(&self) -> Result<Generated> {
        Generated::new(self.clone(), Arc::new(self.read()?))
    }

    /// All that the headers declare, in the format of `cl-codegen export`.
    ///
    /// # Errors
    ///
    /// libclang is missing, or a header or table is unreadable or invalid.
    pub fn export(&self) -> Result<Exported> {
        let (inputs, Resolved { api, warnings, .. }) = self.resolve_whole()?;
        Ok(Exported { json: export::export(&api, &inputs.tables, &inputs.built_in), warnings })
    }

    /// What changes on the way from these headers to `newer`'s.
    ///
    /// # Errors
    ///
    /// As for [`export`](Self::export), on either side.
    pub fn diff(&self, newer: &Self) -> Result<Diff> {
        let api = |generator: &Self| {
            generator.clone().strict(false).resolve_whole().map(|(_, resolved)| resolved.api)
        };
        Ok(Diff::between(&api(self)?, &api(newer)?))
    }

    fn options(&self) -> Options {
        let accessors = self.options.accessors || self.options.home == Home::Extension;
        Options { accessors, ..self.options.clone() }
    }

    fn read(&self) -> Result<Inputs> {
        let tables = Tables::load(&self.tables)?;
        Ok(Inputs {
            headers: Headers::read(&self.headers, &self.vendor_headers, None)?,
            tables,
            built_in: Lock::built_in()?,
        })
    }

    /// The headers as they are, without a lock or the built-in crates.
    fn resolve_whole(&self) -> Result<(Inputs, Resolved)> {
        let (inputs, options) =
            (self.read()?, Options { home: Home::StandAlone, ..self.options() });
        pipeline::run(&inputs, &Lock::default(), &options).map(|resolved| (inputs, resolved))
    }
}

/// The model as JSON.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Exported {
    /// The JSON text.
    pub json: String,
    /// What the user should know, such as queries that have no type yet.
    pub warnings: Vec<String>,
}
