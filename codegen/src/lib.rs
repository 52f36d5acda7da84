//! Generates Rust enums and typed query declarations from the Khronos OpenCL headers.
//!
//! The passes are pure: read, group, name, type, emit. Their output depends only on the headers and the
//! tables. In a build script:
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
mod heading;
mod input;
mod lock;
mod model;
mod name;
mod output;
mod read;
mod result_type;
mod table;
mod version;
mod workspace;

use std::path::{Path, PathBuf};

pub use crate::diff::Diff;
use crate::emit::accessors::Home;
use crate::emit::types::Types;
use crate::emit::{Emitter, Files};
pub use crate::error::Error;
use crate::error::Result;
pub use crate::input::MAX_INPUT_BYTES;
use crate::lock::Lock;
use crate::model::Model;
use crate::output::Output;
use crate::read::Headers;
use crate::table::Tables;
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
    opencl: Option<Version>,
    beta: bool,
    accessors: bool,
    strict: bool,
}

impl Generator {
    /// Reads the headers in `headers/CL`, or in `headers` itself.
    pub fn new(headers: impl Into<PathBuf>) -> Self {
        Self {
            headers: headers.into(),
            vendor_headers: Vec::new(),
            tables: Vec::new(),
            opencl: None,
            beta: false,
            accessors: false,
            strict: false,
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
        self.opencl = Some(version);
        self
    }

    /// Whether to add the provisional names.
    pub fn beta(mut self, beta: bool) -> Self {
        self.beta = beta;
        self
    }

    /// Whether to add typed accessors. They need the crate `cl-query`.
    pub fn accessors(mut self, accessors: bool) -> Self {
        self.accessors = accessors;
        self
    }

    /// Whether a query without a known type is an error. Otherwise it gives bytes, and a warning.
    pub fn strict(mut self, strict: bool) -> Self {
        self.strict = strict;
        self
    }

    /// Runs every pass. Nothing is written yet.
    pub fn generate(&self) -> Result<Generated> {
        let (headers, tables, model) = self.model()?;
        let warnings = warnings(&model, self.strict)?;
        let api = name::name(&model, &Lock::default())?;
        let types = Types::new(&headers, self.beta);
        let emitter = Emitter {
            api: &api,
            types: &types,
            tables: &tables,
            gates_beta: false,
            structs_decode: self.accessors,
        };
        let mut module = emitter.enum_files()?;
        // Made even where unwanted, so that a mistake in a table never passes.
        let accessors = emitter.accessor_files(&Home::StandAlone(&Lock::released()?))?;
        if self.accessors {
            module.extend(emit::under("accessors", accessors));
        }
        Ok(Generated {
            module,
            has_accessors: self.accessors,
            inputs: headers
                .files
                .into_iter()
                .map(|header| header.file.path)
                .chain(self.tables.clone())
                .collect(),
            warnings,
        })
    }

    /// The whole model, in the format of `cl-codegen export`.
    pub fn export(&self) -> Result<Exported> {
        let (mut headers, _, model) = self.model()?;
        let exported: std::collections::BTreeSet<_> =
            model.constants().map(|(_, constant)| &constant.name).collect();
        let left_out = headers.values.keys().filter(|name| !exported.contains(name));
        headers.skipped.extend(
            left_out.map(|name| (name.clone(), "provisional, or newer than the chosen version")),
        );
        Ok(Exported {
            json: export::export(&model, &headers.skipped),
            warnings: warnings(&model, self.strict)?,
        })
    }

    /// What changes on the way from these headers to `newer`'s.
    pub fn diff(&self, newer: &Self) -> Result<Diff> {
        Ok(Diff::between(&self.model()?.2, &newer.model()?.2))
    }

    fn model(&self) -> Result<(Headers, Tables, Model)> {
        let tables = Tables::load(&self.tables)?;
        let headers = Headers::read(&self.headers, &self.vendor_headers, None)?;
        let mut model = group::group(&headers, &tables)?;
        if let Some(limit) = self.opencl {
            let known =
                |version| model.constants().any(|(_, constant)| constant.since == Some(version));
            if !known(limit) {
                return Err(Error::new(format_args!(
                    "the headers in {} have no OpenCL {limit}",
                    self.headers.display()
                )));
            }
            model.retain(|constant| {
                constant.extension.is_some() || constant.since.is_none_or(|since| since <= limit)
            });
        }
        model.retain(|constant| self.beta || !constant.beta);
        Ok((headers, tables, model))
    }
}

fn warnings(model: &Model, strict: bool) -> Result<Vec<String>> {
    let untyped = result_type::untyped_queries(model);
    if strict && !untyped.is_empty() {
        return Err(Error::new(untyped.join("\n")));
    }
    Ok(model.warnings.iter().chain(&untyped).map(error::printable).collect())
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
    has_accessors: bool,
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

    /// Writes a module, whose root is `folder/mod.rs`. Its crate needs `bitflags`, and `cl-query` for
    /// accessors.
    pub fn write_module(&self, folder: impl AsRef<Path>) -> Result<()> {
        Output::new(self.module.clone(), Self::ORIGIN, &[".", "accessors"])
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
        let mut files = emit::package::package_files(name, self.has_accessors, cl_query)?;
        files.extend(emit::under("src/generated", self.module.clone()));
        Output::new(files, Self::ORIGIN, &["src/generated", "src/generated/accessors"])
            .write(folder.as_ref())
            .map(drop)
    }
}
