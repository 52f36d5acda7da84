//! Bindings for `.cl` files: the builder, and the module that it generates.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use crate::emit::Files;
use crate::error::{Error, Interface, Result, printable};
use crate::read::kernels::bundle::Sources;
use crate::read::kernels::model::Standard;
use crate::read::libclang::with_large_stack;
use crate::write::Output;
use crate::{build_script, emit, read, resolve, settings};

/// Generates a Rust module from OpenCL C: its structs, a struct for each kernel's arguments, and `Kernels`.
///
/// The module needs the crate `cl-runtime`. In a build script:
///
/// ```no_run
/// fn main() -> Result<(), cl_codegen::Error> {
///     let kernels = cl_codegen::KernelGenerator::new("nbody.cl").generate()?;
///     kernels.write_to_out_dir("nbody.rs")
/// }
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct KernelGenerator {
    pub(crate) sources: Sources,
    pub(crate) standard: Option<Standard>,
    /// Each is `NAME=PATH`.
    pub(crate) used_types: Vec<String>,
    pub(crate) is_strict: bool,
    pub(crate) interface: Interface,
}

impl KernelGenerator {
    /// Reads this file, and all that it includes.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        let sources = Sources { paths: vec![path.into()], ..Sources::default() };
        Self {
            sources,
            standard: None,
            used_types: Vec::new(),
            is_strict: false,
            interface: Interface::Library,
        }
    }

    /// Adds a file. The files are compiled as one program, in order.
    pub fn file(mut self, path: impl Into<PathBuf>) -> Self {
        self.sources.paths.push(path.into());
        self
    }

    /// Adds a folder to search for included files, as `-I` does.
    pub fn include_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.sources.include_dirs.push(folder.into());
        self
    }

    /// Defines a macro, as `-D NAME=VALUE` does. A definition in the builder of `Kernels::build_with` replaces it.
    pub fn define(mut self, name: &str, value: impl Display) -> Self {
        settings::define(&mut self.sources.defines, format!("{name}={value}"));
        self
    }

    /// Sets the version of OpenCL C, for reading and for building. The default is 1.2, or 2.0 if the files need it.
    pub fn standard(self, standard: Standard) -> Self {
        Self { standard: Some(standard), ..self }
    }

    /// Uses an existing Rust type for the struct, union or enum `name`, so that several programs can share buffers.
    ///
    /// `path` starts with `crate` or a crate's name, and usually leads to another generated module. The new module
    /// compiles only if that type has the same layout and names.
    ///
    /// ```
    /// # let scratch = tempfile::tempdir()?;
    /// # let (source, module) = (scratch.path().join("draw.cl"), scratch.path().join("draw.rs"));
    /// std::fs::write(&source, "typedef struct { float mass; } Body; kernel void draw(global Body *x) {}")?;
    /// let generator = cl_codegen::KernelGenerator::new(source).use_type("Body", "crate::nbody::Body");
    /// generator.generate()?.write(&module)?;
    /// assert!(std::fs::read_to_string(&module)?.contains("pub type Body = crate::nbody::Body;"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn use_type(mut self, name: &str, path: &str) -> Self {
        self.used_types.push(format!("{name}={path}"));
        self
    }

    /// Whether a skipped kernel, or a type whose width depends on the device, is an error and not a warning.
    pub fn strict(self, is_strict: bool) -> Self {
        Self { is_strict, ..self }
    }

    /// Generates the module. Nothing is written yet.
    ///
    /// In a build script, this also tells Cargo of each file that was read, and passes the warnings on.
    ///
    /// ```
    /// # let scratch = tempfile::tempdir()?;
    /// # let out = scratch.path();
    /// let source = out.join("scale.cl");
    /// std::fs::write(&source, "kernel void scale(global REAL *x) { *x *= 2; }")?;
    /// let generator = cl_codegen::KernelGenerator::new(source).define("REAL", "float");
    ///
    /// let module = out.join("scale.rs");
    /// generator.generate()?.write(&module)?;
    /// assert!(std::fs::read_to_string(&module)?.contains("pub struct ScaleArgs"));
    ///
    /// let doubles = generator.define("REAL", "double").generate()?;
    /// assert!(!doubles.is_up_to_date(&module)?);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// libclang or its OpenCL header is missing, or the files are unreadable, pass a limit, have an error or
    /// declare no kernel. A name or a path of [`use_type`](Self::use_type) is wrong. With
    /// [`strict`](Self::strict), any warning too.
    pub fn generate(&self) -> Result<GeneratedKernels> {
        settings::check_defines(&self.sources.defines)?;
        let generated = with_large_stack(|| {
            let mut program = read::kernels::read(&self.sources, self.standard, self.interface)?;
            if self.is_strict && !program.shortfalls.is_empty() {
                return Err(Error::new(program.shortfalls.join("\n")));
            }
            let warnings = program.shortfalls.iter().map(printable).collect();
            let inputs = std::mem::take(&mut program.paths);
            let bindings = resolve::kernels::resolve(program, &self.used_types)?;
            let text = emit::kernels::module(&bindings)?;
            Ok(GeneratedKernels { text, inputs, warnings })
        })?;
        if self.interface == Interface::Library {
            build_script::tell_cargo(&generated.inputs, &generated.warnings);
        }
        Ok(generated)
    }
}

/// A generated module of kernels, ready to be written.
#[derive(Clone)]
pub struct GeneratedKernels {
    text: String,
    inputs: Vec<PathBuf>,
    warnings: Vec<String>,
}

impl GeneratedKernels {
    /// What Rust cannot express: each skipped kernel, and each type whose width depends on the device.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Every file that is inside the module.
    pub fn inputs(&self) -> &[PathBuf] {
        &self.inputs
    }

    /// Writes the module, unless the file has that text already.
    ///
    /// # Errors
    ///
    /// The name does not end in `.rs`, the file cannot be written, or one without the generator's banner is in
    /// the way. An old file then stays as it is.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        self.output(path.as_ref())?.write(Path::new("")).map(drop)
    }

    /// Writes the module to a build script's `OUT_DIR`, for `include!(concat!(env!("OUT_DIR"), "/NAME"))`.
    ///
    /// # Errors
    ///
    /// As for [`write`](Self::write), or `OUT_DIR` is not set.
    pub fn write_to_out_dir(&self, name: impl AsRef<Path>) -> Result<()> {
        let folder = std::env::var_os("OUT_DIR");
        let folder = folder
            .ok_or_else(|| Error::new("OUT_DIR is not set, so this is not a build script"))?;
        self.write(Path::new(&folder).join(name))
    }

    /// Whether [`write`](Self::write) would leave the file as it is.
    ///
    /// # Errors
    ///
    /// The name does not end in `.rs`, or the file is unreadable or lacks the generator's banner.
    pub fn is_up_to_date(&self, path: impl AsRef<Path>) -> Result<bool> {
        Ok(self.output(path.as_ref())?.changes(Path::new(""))?.is_empty())
    }

    fn output(&self, path: &Path) -> Result<Output> {
        if path.extension().is_none_or(|end| end != "rs") {
            return Err(Error::io(
                "write",
                path,
                "a module of kernels is one file, whose name ends in `.rs`",
            ));
        }
        let mut output = Output::new(Files::new(), "OpenCL C", &[]);
        output.add_first(path.to_owned(), &self.text);
        Ok(output)
    }
}

impl fmt::Debug for GeneratedKernels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GeneratedKernels").field("inputs", &self.inputs).finish_non_exhaustive()
    }
}
