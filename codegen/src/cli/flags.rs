//! The flags, and how they change a crate's saved options.

use std::path::{Path, PathBuf};

use clap::{Args, Parser};

use super::kernels::Request;
use crate::error::{Error, Result};
use crate::read::kernels::model::Standard;
use crate::settings::{Settings, define, macro_name, normalized};
use crate::version::Version;

/// Generates the C API, Rust enums and typed accessors from the Khronos OpenCL headers, and bindings from OpenCL C.
#[derive(Parser)]
#[command(name = "cl-codegen", version)]
pub(super) enum Command {
    /// Write a crate, or write it again with the options in its cl-codegen.toml
    #[command(group = clap::ArgGroup::new("saved")
        .args(["headers", "vendor_header", "table", "include_dir", "define", "target", "opencl", "beta"])
        .args(["accessors", "functions", "extend", "cl_query", "without", "name"])
        .multiple(true)
        .requires("out"))]
    Generate {
        #[command(flatten)]
        options: CrateFlags,
        /// The name of a new crate [default: opencl-enums]
        #[arg(long)]
        name: Option<String>,
        /// Let this published name change or go; may be repeated
        #[arg(long, value_name = "NAME")]
        accept: Vec<String>,
    },
    /// Write a module with the structs, kernels and sources of OpenCL C files
    Kernels(KernelFlags),
    /// Print what `generate` or `kernels` would change, and exit with 1 if anything would
    Check {
        /// OpenCL C files: check their module --out, with the other arguments of `kernels`
        #[arg(value_name = "FILE", requires = "out")]
        #[arg(conflicts_with_all = ["headers", "vendor_header", "table", "target", "opencl", "beta", "accessors"])]
        #[arg(conflicts_with_all = ["functions", "extend", "cl_query", "without", "only_breaking", "json"])]
        files: Vec<PathBuf>,
        /// The version of OpenCL C of those files
        #[arg(long, value_name = "VERSION", requires = "files")]
        std: Option<Standard>,
        /// An existing Rust type that those files' module uses; may be repeated
        #[arg(long, value_name = "NAME=PATH", requires = "files")]
        use_type: Vec<String>,
        #[command(flatten)]
        options: CrateFlags,
        /// Exit with 1 only for a change that needs --accept
        #[arg(long)]
        only_breaking: bool,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print every query, constant, type and function as JSON
    Export(InputFlags),
    /// Say what changed between two header folders
    Diff {
        /// The folder of the older headers
        old: PathBuf,
        /// The folder of the newer headers
        new: PathBuf,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

#[derive(Args)]
pub(super) struct KernelFlags {
    /// The files, which are compiled as one program, in order
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// A folder to search for included files; may be repeated
    #[arg(short = 'I', long, value_name = "DIR")]
    include_dir: Vec<PathBuf>,
    /// A macro to define, unless the program is built with its own; may be repeated
    #[arg(short = 'D', long, value_name = "NAME[=VALUE]")]
    define: Vec<String>,
    /// The version of OpenCL C: CL1.2, CL2.0 or CL3.0 [default: CL1.2, or CL2.0 if the files need it]
    #[arg(long, value_name = "VERSION")]
    std: Option<Standard>,
    /// An existing Rust type to use for a struct, union or enum, as in Body=crate::nbody::Body; may be repeated
    #[arg(long, value_name = "NAME=PATH")]
    use_type: Vec<String>,
    /// Fail if a kernel is skipped, or a type's width depends on the device
    #[arg(long)]
    strict: bool,
    /// The file of the module
    #[arg(long, value_name = "FILE.rs")]
    out: PathBuf,
}

#[derive(Args)]
pub(super) struct InputFlags {
    /// The folder that holds CL/, or CL itself [default: the saved one, else this project's pinned headers]
    #[arg(long, value_name = "DIR")]
    headers: Option<PathBuf>,
    /// A vendor header to read after them; may be repeated
    #[arg(long, value_name = "FILE")]
    vendor_header: Vec<PathBuf>,
    /// A table of types and groups to lay over the built-in ones; may be repeated
    #[arg(long, value_name = "FILE")]
    table: Vec<PathBuf>,
    /// A folder to search for included files; may be repeated
    #[arg(short = 'I', long, value_name = "DIR")]
    include_dir: Vec<PathBuf>,
    /// A macro to define; may be repeated
    #[arg(short = 'D', long, value_name = "NAME[=VALUE]")]
    define: Vec<String>,
    /// Read the headers as a C compiler for this target would [default: x86_64-unknown-linux-gnu]
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// Leave out core names newer than this version, such as 1.2
    #[arg(long, value_name = "VERSION")]
    opencl: Option<Version>,
    /// Add the provisional names
    #[arg(long)]
    beta: bool,
    /// Fail if a name is skipped, an include is missing, or a query has no known type
    #[arg(long)]
    strict: bool,
}

#[derive(Args)]
pub(super) struct CrateFlags {
    /// The folder of the crate [default: the nearest one with a cl-codegen.toml, from here upwards]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    input: InputFlags,
    /// Add typed accessors, which need cl-query
    #[arg(long)]
    accessors: bool,
    /// Add the C API: every constant, type and function under its C name
    #[arg(long)]
    functions: bool,
    /// Write only what the headers add to the built-in crates, on their types, with accessors
    #[arg(long)]
    extend: bool,
    /// The folder of cl-query [default: this checkout's, else the registry's]
    #[arg(long, value_name = "DIR")]
    cl_query: Option<PathBuf>,
    /// Drop a saved option: accessors, functions, extend, beta, strict, opencl, target, cl-query, or a vendor
    /// header, table, include folder or macro; may be repeated
    #[arg(long, value_name = "PART")]
    pub without: Vec<String>,
}

impl KernelFlags {
    pub(super) fn request(&self) -> Request<'_> {
        let Self { files, include_dir: include_dirs, define: defines, std, use_type, strict, out } =
            self;
        Request {
            files,
            include_dirs,
            defines,
            standard: *std,
            used_types: use_type,
            is_strict: *strict,
            out,
        }
    }
}

impl InputFlags {
    pub(super) fn apply(&self, settings: &mut Settings) {
        replace(&mut settings.headers, &self.headers);
        add_files(&mut settings.vendor_headers, &self.vendor_header);
        add_files(&mut settings.tables, &self.table);
        for folder in &self.include_dir {
            if !settings.include_dirs.iter().any(|own| normalized(own) == normalized(folder)) {
                settings.include_dirs.push(folder.clone());
            }
        }
        self.define.iter().for_each(|definition| define(&mut settings.defines, definition.clone()));
        replace(&mut settings.target, &self.target);
        replace(&mut settings.opencl, &self.opencl);
        settings.beta |= self.beta;
        settings.strict |= self.strict;
    }
}

impl CrateFlags {
    /// The flags of `check`, where they are about a module of kernels.
    pub(super) fn request<'a>(
        &'a self,
        files: &'a [PathBuf],
        standard: Option<Standard>,
        used_types: &'a [String],
    ) -> Request<'a> {
        let InputFlags { include_dir: include_dirs, define: defines, strict, .. } = &self.input;
        let out = self.out.as_deref().unwrap_or(Path::new(""));
        Request { files, include_dirs, defines, standard, used_types, is_strict: *strict, out }
    }

    pub(super) fn apply(&self, settings: &mut Settings) -> Result<()> {
        self.without.iter().try_for_each(|part| drop_part(settings, part))?;
        self.input.apply(settings);
        settings.accessors |= self.accessors;
        settings.functions |= self.functions;
        settings.extend |= self.extend;
        replace(&mut settings.cl_query, &self.cl_query);
        if settings.extend && self.without.iter().any(|part| part == "accessors") {
            return Err(Error::new("a crate that is made with --extend always has accessors"));
        }
        Ok(())
    }
}

fn replace<T: Clone>(saved: &mut Option<T>, flag: &Option<T>) {
    *saved = flag.clone().or(saved.take());
}

/// A file takes the place of a saved one of the same name, as when a vendor's kit has a new release.
fn add_files(saved: &mut Vec<PathBuf>, given: &[PathBuf]) {
    let is_same = |left: &Path, right: &Path| normalized(left) == normalized(right);
    for path in given {
        let is_replaced = |own: &PathBuf| {
            own.file_name() == path.file_name() && !given.iter().any(|other| is_same(own, other))
        };
        let same = saved.iter().position(|own| is_same(own, path));
        match same.or(saved.iter().position(is_replaced)) {
            Some(index) => saved[index].clone_from(path),
            None => saved.push(path.clone()),
        }
    }
}

fn drop_part(settings: &mut Settings, part: &str) -> Result<()> {
    match part {
        "accessors" => settings.accessors = false,
        "beta" => settings.beta = false,
        "cl-query" => settings.cl_query = None,
        "extend" => {
            (settings.extend, settings.accessors) = (false, settings.extend || settings.accessors)
        }
        "functions" => settings.functions = false,
        "opencl" => settings.opencl = None,
        "strict" => settings.strict = false,
        "target" => settings.target = None,
        _ => {
            let before = settings.clone();
            let is_it = |path: &PathBuf| {
                path.ends_with(part) || normalized(path) == normalized(part.as_ref())
            };
            for paths in
                [&mut settings.vendor_headers, &mut settings.tables, &mut settings.include_dirs]
            {
                paths.retain(|path| part.is_empty() || !is_it(path));
            }
            settings.defines.retain(|definition| macro_name(definition) != part);
            if *settings == before {
                return Err(Error::new(format_args!(
                    "--without {part}: the crate has no option, vendor header, table, include folder or macro of that name"
                )));
            }
        }
    }
    Ok(())
}
