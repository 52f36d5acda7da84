//! Reports, checks, compares and records OpenCL devices, and builds kernels for them.

#![forbid(unsafe_code)]

mod answers;
mod check;
mod compile;
mod diff;
mod fault;
mod formats;
mod get;
mod group;
mod import;
mod input;
mod json;
mod list;
mod machine;
mod probe;
mod record;
mod report;
mod show;
mod source;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use cl_runtime::{Printable, Selector};
use clap::{CommandFactory, Parser, Subcommand};

use crate::show::{PROBLEM, WARNING};
use crate::source::{Request, Source};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Reports every OpenCL platform and device.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// Only the devices that match, such as `gpu`, `1` or `nvidia|amd,memory>=8GiB` [default: the
    /// variable CL_RUNTIME_DEVICE]
    #[arg(short, long, global = true, value_name = "SELECTOR")]
    device: Option<Selector>,
    /// Read a recording instead of the drivers
    #[arg(short, long, global = true, value_name = "FILE")]
    recording: Option<PathBuf>,
    /// Print JSON (the report, `list`, `get` and `check`)
    #[arg(long, global = true)]
    json: bool,
    /// How long a driver may take for one call before it counts as hung (not for `build`)
    #[arg(long, global = true, value_name = "SECONDS", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
}

#[derive(Subcommand)]
enum Command {
    /// Print one line for each device
    List,
    /// Print values of the first device, for scripts
    Get(get::Options),
    /// Compile a file for the first device, and list its kernels
    Build(compile::Options),
    /// Report where a driver departs from the specification
    Check,
    /// Save the raw answers of the platforms and devices
    Record(record::Options),
    /// Print the recording of an output of clinfo, also as it was pasted
    Import {
        /// The output [default: standard input, as for `-`]
        file: Option<PathBuf>,
        #[command(flatten)]
        privacy: record::Privacy,
    },
    /// Show two devices side by side
    Diff(diff::Options),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

/// An error in the arguments, which has its own exit status.
#[derive(Debug)]
struct WrongArguments(String);

impl std::fmt::Display for WrongArguments {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for WrongArguments {}

fn wrong_arguments(problem: impl ToString) -> Box<dyn std::error::Error> {
    Box::new(WrongArguments(problem.to_string()))
}

/// What a command prints, and whether it found all well.
struct Outcome {
    text: String,
    is_success: bool,
}

impl From<String> for Outcome {
    fn from(text: String) -> Self {
        Self { text, is_success: true }
    }
}

fn main() -> ExitCode {
    let outcome = if std::env::args_os().skip(1).eq([probe::WORKER_ARGUMENT]) {
        probe::serve().map(|()| String::new().into())
    } else {
        let arguments = Arguments::parse();
        let source = Source::new(Duration::from_secs(arguments.timeout.into()));
        run(arguments, &source).map(|Outcome { text, is_success }| Outcome {
            text,
            is_success: is_success && !source.has_met_a_fault(),
        })
    };
    let printed =
        outcome.and_then(|outcome| match anstream::stdout().write_all(outcome.text.as_bytes()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(format!("cannot write the output: {error}").into())
            }
            _ => Ok(outcome.is_success),
        });
    match printed {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            note(&format!(
                "{PROBLEM}error{PROBLEM:#}: {:#}\n",
                Printable(error.to_string().trim_end())
            ));
            if error.is::<WrongArguments>() { ExitCode::from(2) } else { ExitCode::FAILURE }
        }
    }
}

fn import(file: Option<PathBuf>, privacy: &record::Privacy) -> Result<String> {
    let input = input::read(file.as_deref())?;
    let (recording, warnings) =
        import::convert(&input.text).map_err(|cause| format!("{}: {cause}", input.name))?;
    for warning in warnings {
        note(&format!("{WARNING}warning{WARNING:#}: {}\n", Printable(&warning)));
    }
    privacy.text(recording)
}

/// Writes to standard error, which may be closed.
fn note(text: &str) {
    let _ = anstream::stderr().write_all(text.as_bytes());
}

fn run(arguments: Arguments, source: &Source) -> Result<Outcome> {
    let Arguments { command, device, recording, json, .. } = arguments;
    if json && !matches!(command, None | Some(Command::List | Command::Get(_) | Command::Check)) {
        return Err(wrong_arguments("--json goes with the report, `list`, `get` and `check`"));
    }
    let recording = recording.as_deref();
    let selector = || device.clone().map_or_else(from_environment, |selector| Ok(Some(selector)));
    let open = |request: Request<'_>| {
        source.open(Request { recording, selector: selector()?.as_ref(), ..request })
    };
    let machine = || open(Request::default());
    Ok(match command {
        None if json => json::report(&machine()?).into(),
        None => {
            let machine = open(Request { wants_image_formats: true, ..Request::default() })?;
            report::report(&machine.with_something_to_show()?).into()
        }
        Some(Command::List) if json => list::json(&machine()?).into(),
        Some(Command::List) => list::table(&machine()?.with_something_to_show()?).into(),
        Some(Command::Get(options)) => {
            get::get(&options, |more_keys| open(Request { more_keys, ..Request::default() }), json)?
        }
        Some(Command::Check) => check::check(&machine()?.with_something_to_show()?, json),
        Some(Command::Record(options)) => record::record(&options, &machine()?)?.into(),
        Some(Command::Import { .. }) if device.is_some() || recording.is_some() => {
            return Err(wrong_arguments("`import` takes only its file"));
        }
        Some(Command::Import { file, privacy }) => import(file, &privacy)?.into(),
        Some(Command::Diff(_)) if device.is_some() => {
            return Err(wrong_arguments("`diff` takes its two devices instead of --device"));
        }
        Some(Command::Diff(options)) => diff::diff(&options, source, recording)?.into(),
        Some(Command::Build(_)) if recording.is_some() => {
            return Err(wrong_arguments("`build` needs a compiler, and a recording has none"));
        }
        Some(Command::Build(options)) => {
            compile::build(&options, &selector()?.unwrap_or_default())?
        }
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "cl-info", &mut script);
            String::from_utf8(script)?.into()
        }
    })
}

/// A variable is easily forgotten, so this says that it hides devices.
fn from_environment() -> Result<Option<Selector>> {
    let selector = Some(Selector::from_env().map_err(wrong_arguments)?)
        .filter(|selector| *selector != Selector::new());
    Ok(selector
        .inspect(|selector| note(&format!("note: CL_RUNTIME_DEVICE selects `{selector}`\n"))))
}
