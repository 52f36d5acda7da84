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

#![deny(unsafe_code)]

mod diff;
mod emit;
mod error;
mod export;
#[cfg(fuzzing)]
pub mod fuzzing;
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

use std::path::{Path, PathBuf};

pub use crate::diff::Diff;
use crate::emit::package::Package;
use crate::emit::{Emitter, Files};
pub use crate::error::Error;
use crate::error::Result;
pub use crate::input::MAX_INPUT_BYTES;
use crate::lock::Lock;
use crate::pipeline::{Options, Resolved};
use crate::read::Headers;
use crate::read::tables::Tables;
use crate::resolve::Home;
use crate::version::Revision;
pub use crate::version::Version;
#[doc(hidden)] // It serves this project's own command, and is no use outside a checkout.
pub use crate::workspace::{Regenerated, Workspace};
use crate::write::Output;

/// What to generate from, and how.
#[derive(Clone, Debug)]
#[must_use]
pub struct Generator {
    headers: PathBuf,
    vendor_headers: Vec<PathBuf>,
    tables: Vec<PathBuf>,
    options: Options,
}

impl Generator {
    /// Reads the headers in `headers/CL`, or in `headers` itself.
    pub fn new(headers: impl Into<PathBuf>) -> Self {
        Self {
            headers: headers.into(),
            vendor_headers: Vec::new(),
            tables: Vec::new(),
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

    /// Lays a table of types and groups over the built-in ones.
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

    /// Whether a skipped declaration, or a query without a known type, is an error and not a warning.
    pub fn strict(mut self, strict: bool) -> Self {
        self.options.strict = strict;
        self
    }

    /// Generates the code. Nothing is written yet.
    pub fn generate(&self) -> Result<Generated> {
        let (headers, _, Resolved { api, warnings, .. }) = self.resolve()?;
        let Options { home, accessors, functions, .. } = self.options;
        let emitter =
            Emitter { api: &api, home, has_accessors: accessors, has_functions: functions };
        let mut module = emitter.enum_files()?;
        if accessors {
            module.extend(emit::under("accessors", emitter.accessor_files(&Lock::built_in()?)?));
        }
        if functions {
            module.extend(emit::under("api", emitter.c_api_files()?));
        }
        let headers = headers.files.into_iter().map(|header| header.file.path);
        let inputs = headers.chain(self.tables.clone()).collect();
        Ok(Generated { module, options: self.options.clone(), inputs, warnings })
    }

    /// All that the headers declare, in the format of `cl-codegen export`.
    pub fn export(&self) -> Result<Exported> {
        let (_, tables, Resolved { api, warnings, .. }) = self.resolve()?;
        Ok(Exported { json: export::export(&api, &tables, &Lock::built_in()?), warnings })
    }

    /// What changes on the way from these headers to `newer`'s.
    pub fn diff(&self, newer: &Self) -> Result<Diff> {
        let api = |generator: &Self| {
            generator.clone().strict(false).resolve().map(|(.., resolved)| resolved.api)
        };
        Ok(Diff::between(&api(self)?, &api(newer)?))
    }

    fn resolve(&self) -> Result<(Headers, Tables, Resolved)> {
        let tables = Tables::load(&self.tables)?;
        let headers = Headers::read(&self.headers, &self.vendor_headers, None)?;
        let resolved = pipeline::run(&headers, &tables, &Lock::default(), &self.options)?;
        Ok((headers, tables, resolved))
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

/// Generated code, ready to be written.
///
/// Writing replaces or deletes only files that the generator wrote, and only those that change.
#[derive(Clone, Debug)]
pub struct Generated {
    module: Files,
    options: Options,
    inputs: Vec<PathBuf>,
    warnings: Vec<String>,
}

impl Generated {
    const ORIGIN: &str = "the OpenCL headers";

    /// What the user should know, such as queries that have no type yet.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Every header and table that was read, for `cargo::rerun-if-changed`.
    pub fn inputs(&self) -> &[PathBuf] {
        &self.inputs
    }

    /// Writes a module, whose root is `folder/mod.rs`. Its crate needs `bitflags`, `cl-query` for
    /// accessors, and `libloading` for functions.
    pub fn write_module(&self, folder: impl AsRef<Path>) -> Result<()> {
        Output::new(emit::package::without_features(self.module.clone()), Self::ORIGIN, &["."])
            .write(folder.as_ref())
            .map(drop)
    }

    /// Writes a crate called `name`. With accessors it depends on `cl-query`: on the one in the folder
    /// `cl_query` if that is given, else on the registry's.
    pub fn write_crate(
        &self,
        folder: impl AsRef<Path>,
        name: &str,
        cl_query: Option<&Path>,
    ) -> Result<()> {
        let Options { accessors, functions, .. } = self.options;
        let mut files =
            emit::package::package_files(&Package { name, accessors, functions, cl_query })?;
        files.extend(emit::under("src/generated", self.module.clone()));
        Output::new(files, Self::ORIGIN, &["src/generated"]).write(folder.as_ref()).map(drop)
    }
}
