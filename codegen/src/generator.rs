//! The builder that every use starts from.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use crate::build_script;
use crate::diff::Diff;
use crate::error::{Interface, Result};
use crate::export;
use crate::generated::Generated;
use crate::input::TextFile;
use crate::job::Job;
use crate::lock::Lock;
use crate::pipeline::{self, Options};
use crate::resolve::api::Home;
use crate::settings::{self, Settings};
use crate::version::Version;

/// Generates Rust from the OpenCL headers.
///
/// Start with [`new`](Self::new) or [`load`](Self::load), set the options, and call [`generate`](Self::generate).
/// A wrong option is reported by that call.
#[derive(Clone, Debug)]
#[must_use]
pub struct Generator(pub(crate) Job);

impl Generator {
    /// Reads the headers in `headers/CL`, or in `headers` itself.
    pub fn new(headers: impl Into<PathBuf>) -> Self {
        let settings = Settings { headers: Some(headers.into()), ..Settings::default() };
        Self(Job::new(settings, Interface::Library))
    }

    /// Takes the options from a `cl-codegen.toml`. The other methods then override them or add to them.
    ///
    /// ```
    /// # let scratch = tempfile::tempdir()?;
    /// # let out = scratch.path();
    /// let path = out.join("cl-codegen.toml");
    /// std::fs::write(&path, "version = 1\nheaders = '/usr/include'")?;
    /// let generator = cl_codegen::Generator::load(&path)?.strict(true);
    /// # assert!(cl_codegen::Generator::load(out.join("absent.toml")).is_err());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The file is unreadable or invalid.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let file = TextFile::read(path.as_ref())?;
        let job = Job::new(Settings::parse(&file)?, Interface::Library);
        Ok(Self(Job { settings_file: Some(file.path), ..job }))
    }

    /// Also reads a vendor's header, after the Khronos ones.
    pub fn header(mut self, path: impl Into<PathBuf>) -> Self {
        self.0.settings.vendor_headers.push(path.into());
        self
    }

    /// Adds a table of types and groups, which overrides the built-in ones.
    pub fn table(mut self, path: impl Into<PathBuf>) -> Self {
        self.0.settings.tables.push(path.into());
        self
    }

    /// Adds a folder to search for included files, as a C compiler's `-I` does.
    pub fn include_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.0.settings.include_dirs.push(folder.into());
        self
    }

    /// Defines a macro, as a C compiler's `-D NAME=VALUE` does.
    pub fn define(mut self, name: &str, value: impl Display) -> Self {
        settings::define(&mut self.0.settings.defines, format!("{name}={value}"));
        self
    }

    /// Reads the headers as a C compiler for this target would, such as `i686-pc-windows-msvc`.
    ///
    /// The default is a build script's own target, and elsewhere `x86_64-unknown-linux-gnu`.
    pub fn target(mut self, triple: impl Into<String>) -> Self {
        self.0.settings.target = Some(triple.into());
        self
    }

    /// Leaves out the core names that are newer than `version`. Extensions stay.
    pub fn opencl(mut self, version: Version) -> Self {
        self.0.settings.opencl = Some(version);
        self
    }

    /// Whether to add the provisional names.
    pub fn beta(mut self, beta: bool) -> Self {
        self.0.settings.beta = beta;
        self
    }

    /// Whether to add typed accessors. They need the crate `cl-query`.
    pub fn accessors(mut self, accessors: bool) -> Self {
        self.0.settings.accessors = accessors;
        self
    }

    /// Whether to add the C API, as `cl-api` has it. It needs the crate `libloading`.
    pub fn functions(mut self, functions: bool) -> Self {
        self.0.settings.functions = functions;
        self
    }

    /// Whether to write only what the headers add to `cl-query` and `cl-api`, on their types, with accessors.
    pub fn extend(mut self, extend: bool) -> Self {
        self.0.settings.extend = extend;
        self
    }

    /// Whether a module's types implement `Serialize` and `Deserialize`. It then needs the crate `serde`.
    ///
    /// A generated crate has a feature for this instead.
    pub fn serde(mut self, serde: bool) -> Self {
        self.0.settings.serde = serde;
        self
    }

    /// Whether a module's enums implement `FromPrimitive`. It then needs the crate `num-traits`.
    ///
    /// A generated crate has a feature for this instead.
    pub fn num_traits(mut self, num_traits: bool) -> Self {
        self.0.settings.num_traits = num_traits;
        self
    }

    /// Keeps every published name in this file, which is written with the code. Later runs put back what
    /// the headers have dropped, and fail at any other change.
    ///
    /// A crate has a lock in its folder without this. For a module, keep the file under version control.
    pub fn lock(mut self, path: impl Into<PathBuf>) -> Self {
        self.0.settings.lock = Some(path.into());
        self
    }

    /// Lets the published item of this C name change or go.
    pub fn accept(mut self, name: impl Into<String>) -> Self {
        self.0.accepted.insert(name.into());
        self
    }

    /// Whether a skipped name, a missing include or a query without a known type, is an error and not a warning.
    pub fn strict(mut self, strict: bool) -> Self {
        self.0.settings.strict = strict;
        self
    }

    /// Generates the code. Nothing is written yet.
    ///
    /// In a build script, this also tells Cargo of each file that was read, and passes the warnings on.
    ///
    /// ```
    /// # let headers = concat!(env!("CARGO_MANIFEST_DIR"), "/../vendor/OpenCL-Headers");
    /// # let scratch = tempfile::tempdir()?;
    /// # let out = scratch.path();
    /// let generated = cl_codegen::Generator::new(headers).accessors(true).generate()?;
    /// generated.write_module(out.join("opencl"))?;
    /// assert!(out.join("opencl/mod.rs").is_file());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// libclang is missing, a header, table or lock is unreadable or invalid, or a published name would change.
    /// With [`strict`](Self::strict), any warning of that kind too.
    pub fn generate(&self) -> Result<Generated> {
        let generated = Generated::new(self.0.clone())?;
        generated.verify()?;
        build_script::tell_cargo(generated.inputs(), generated.warnings());
        Ok(generated)
    }

    /// All that the headers declare, in the format of `cl-codegen export`.
    ///
    /// ```
    /// # let headers = concat!(env!("CARGO_MANIFEST_DIR"), "/../vendor/OpenCL-Headers");
    /// let exported = cl_codegen::Generator::new(headers).export()?;
    /// assert!(exported.json.contains("CL_DEVICE_NAME"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// libclang is missing, or a header or table is unreadable or invalid.
    pub fn export(&self) -> Result<Exported> {
        let inputs = self.0.read(self.0.target().as_deref())?;
        let options = Options { home: Home::StandAlone, ..self.0.options() };
        let resolved = pipeline::run(&inputs, &Lock::default(), &options)?;
        if self.0.settings.strict {
            resolved.check_strictly()?;
        }
        let json = export::export(&resolved.api, &inputs.tables, &inputs.built_in);
        Ok(Exported { json, warnings: resolved.warnings() })
    }

    /// What would change in a crate with accessors and functions, on the way from these headers to `newer`'s.
    ///
    /// ```
    /// use cl_codegen::{Generator, Version};
    /// # let headers = concat!(env!("CARGO_MANIFEST_DIR"), "/../vendor/OpenCL-Headers");
    ///
    /// let older = Generator::new(headers).opencl(Version::new(1, 2));
    /// let diff = older.diff(&Generator::new(headers))?;
    /// assert!(diff.to_string().contains("clCreatePipe"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`export`](Self::export), on either side.
    pub fn diff(&self, newer: &Self) -> Result<Diff> {
        let lock = |Self(job): &Self, published: &Lock| {
            let whole = Options {
                home: Home::StandAlone,
                accessors: true,
                functions: true,
                ..job.options()
            };
            let inputs = job.read(job.target().as_deref())?;
            pipeline::run(&inputs, published, &whole).map(|resolved| resolved.lock)
        };
        let old = lock(self, &Lock::default())?;
        Ok(Diff::between(&old, &lock(newer, &old)?))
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
