//! The `cl-codegen` command.

use std::error::Error;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use cl_codegen::{Generated, Generator, Version, Workspace};
use clap::{Args, Parser};

/// Generates the C API, Rust enums and typed accessors from the Khronos OpenCL headers.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Write a stand-alone crate, or without --out rewrite this workspace's generated files
    Generate(Generate),
    /// Verify this workspace's generated files
    Check,
    /// Print every query, constant, type and function as JSON
    Export(Input),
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
struct Input {
    /// The folder that holds CL/, or CL itself [default: this workspace's pinned headers]
    #[arg(long, value_name = "DIR")]
    headers: Option<PathBuf>,
    /// A vendor header to read after them; may be repeated
    #[arg(long, value_name = "FILE")]
    vendor_header: Vec<PathBuf>,
    /// A table of types and groups to lay over the built-in ones; may be repeated
    #[arg(long, value_name = "FILE")]
    table: Vec<PathBuf>,
    /// Leave out core names newer than this version, such as 1.2
    #[arg(long, value_name = "VERSION")]
    opencl: Option<Version>,
    /// Add the provisional names
    #[arg(long)]
    beta: bool,
    /// Fail if a declaration is skipped, or a query has no known type
    #[arg(long)]
    strict: bool,
}

#[derive(Args)]
#[command(group = clap::ArgGroup::new("stand_alone")
    .args(["headers", "vendor_header", "table", "opencl", "beta", "accessors", "functions", "extend", "name"])
    .multiple(true)
    .requires("out"))]
#[command(group = clap::ArgGroup::new("on_cl_query").multiple(true))]
struct Generate {
    #[command(flatten)]
    input: Input,
    /// The folder of the crate to write
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The name of a new crate [default: opencl-enums]
    #[arg(long)]
    name: Option<String>,
    /// Add typed accessors, which need cl-query
    #[arg(long, group = "on_cl_query")]
    accessors: bool,
    /// Add the C API: every constant, type and function under its C name
    #[arg(long)]
    functions: bool,
    /// Write only what the headers add to the built-in crates, on their types, with accessors
    #[arg(long, group = "on_cl_query")]
    extend: bool,
    /// The folder of cl-query [default: this workspace's, else the registry's]
    #[arg(long, value_name = "DIR", requires = "on_cl_query")]
    cl_query: Option<PathBuf>,
    /// Let this published name change or go; may be repeated
    #[arg(long, value_name = "NAME")]
    accept: Vec<String>,
}

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    match run(Command::parse()) {
        Err(error)
            if error.downcast_ref().map(io::Error::kind) != Some(io::ErrorKind::BrokenPipe) =>
        {
            let _ = writeln!(io::stderr(), "error: {error}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn run(command: Command) -> Result<()> {
    let report = match command {
        Command::Generate(options) => generate(options)?,
        Command::Check => {
            let regenerated = workspace()?.regenerate(&[], false)?;
            warn(regenerated.warnings());
            regenerated.check()?;
            "The generated files are up to date.".to_owned()
        }
        Command::Export(input) => {
            let exported = input.generator()?.export()?;
            warn(&exported.warnings);
            exported.json
        }
        Command::Diff { old, new, json } => {
            let diff = Generator::new(old).beta(true).diff(&Generator::new(new).beta(true))?;
            if json { diff.to_json() } else { diff.to_string() }
        }
    };
    Ok(writeln!(io::stdout(), "{report}")?)
}

fn generate(options: Generate) -> Result<String> {
    let Some(out) = options.out else {
        let regenerated = workspace()?.regenerate(&options.accept, options.input.strict)?;
        warn(regenerated.warnings());
        return Ok(format!("Regenerated the workspace: {} files changed.", regenerated.write()?));
    };
    let generator = options
        .input
        .generator()?
        .accessors(options.accessors)
        .functions(options.functions)
        .extend(options.extend);
    let generator = options.accept.into_iter().fold(generator, Generator::accept);
    let generated = generator.lock(out.join(Generated::LOCK_FILE)).generate()?;
    warn(generated.warnings());
    let cl_query = options.cl_query.or_else(|| Some(workspace().ok()?.cl_query()));
    generated.write_crate(
        &out,
        options.name.as_deref().unwrap_or("opencl-enums"),
        cl_query.as_deref(),
    )?;
    let manifest: toml_edit::DocumentMut =
        std::fs::read_to_string(out.join("Cargo.toml"))?.parse()?;
    let name = manifest
        .get("package")
        .and_then(|package| package.get("name")?.as_str())
        .unwrap_or_default();
    if options.name.is_some_and(|wanted| wanted != name) {
        warn(
            &["--name applies to a new crate; to rename this one, edit its Cargo.toml".to_owned()],
        );
    }
    Ok(format!("Wrote the crate {} to {}.", name.escape_debug(), out.display()))
}

impl Input {
    fn generator(self) -> Result<Generator> {
        let headers = match self.headers {
            Some(folder) => folder,
            None => workspace()?.headers()?,
        };
        let generator = Generator::new(headers).beta(self.beta).strict(self.strict);
        let generator = self.vendor_header.into_iter().fold(generator, Generator::header);
        let generator = self.table.into_iter().fold(generator, Generator::table);
        Ok(self.opencl.into_iter().fold(generator, Generator::opencl))
    }
}

fn workspace() -> Result<Workspace> {
    Ok(Workspace::around(&std::env::current_dir()?)?)
}

fn warn(warnings: &[String]) {
    for warning in warnings {
        let _ = writeln!(io::stderr(), "warning: {warning}");
    }
}
