//! Reports, checks, compares and records OpenCL devices, and builds kernels for them.

#![forbid(unsafe_code)]

mod answers;
mod check;
mod compile;
mod diff;
mod get;
mod json;
mod machine;
mod record;
mod report;
mod show;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use cl_runtime::{Printable, Selector};
use clap::{Parser, Subcommand};

use crate::machine::Machine;
use crate::show::PROBLEM;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Reports every OpenCL platform and device.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// Only the devices that match, such as `gpu`, `1` or `vendor=nvidia,memory>=8GiB`
    #[arg(short, long, global = true, value_name = "SELECTOR")]
    device: Option<Selector>,
    /// Read a recording in place of the drivers
    #[arg(short, long, global = true, value_name = "FILE")]
    recording: Option<PathBuf>,
    /// Print JSON (the report, `get` and `check`)
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Print one line for each device
    List,
    /// Print one value of the first device, for scripts
    Get {
        /// A query, such as `CL_DEVICE_NAME`, `max_compute_units` or `0x4003`
        name: String,
    },
    /// Compile a file for the first device, and list its kernels
    Build(compile::Options),
    /// Report where a driver departs from the specification
    Check,
    /// Save the raw answers of the platforms and devices
    Record(record::Options),
    /// Show two devices side by side
    Diff(diff::Options),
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
    let printed = run(Arguments::parse()).and_then(|outcome| {
        match anstream::stdout().write_all(outcome.text.as_bytes()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(format!("cannot write the output: {error}").into())
            }
            _ => Ok(outcome.is_success),
        }
    });
    match printed {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            note(&format!(
                "{PROBLEM}error{PROBLEM:#}: {:#}\n",
                Printable(error.to_string().trim_end())
            ));
            ExitCode::FAILURE
        }
    }
}

/// Writes to standard error, which may be closed.
fn note(text: &str) {
    let _ = anstream::stderr().write_all(text.as_bytes());
}

fn run(Arguments { command, device, recording, json }: Arguments) -> Result<Outcome> {
    if json && !matches!(command, None | Some(Command::Get { .. } | Command::Check)) {
        return Err("--json goes with the report, `get` and `check`".into());
    }
    let (selector, recording) = (device.as_ref(), recording.as_deref());
    let machine = || Machine::open(recording)?.only(selector);
    Ok(match command {
        None if json => json::report(&machine()?).into(),
        None => report::report(&machine()?.with_a_platform()?).into(),
        Some(Command::List) => report::list(&machine()?.with_a_platform()?).into(),
        Some(Command::Get { name }) => get::get(&name, machine, json)?.into(),
        Some(Command::Check) => check::check(&machine()?.with_a_platform()?, json),
        Some(Command::Record(options)) => {
            record::record(&options, &machine()?.with_a_platform()?)?.into()
        }
        Some(Command::Diff(_)) if selector.is_some() => {
            return Err("`diff` takes its two devices in place of --device".into());
        }
        Some(Command::Diff(options)) => diff::diff(&options, recording)?.into(),
        Some(Command::Build(_)) if recording.is_some() => {
            return Err("`build` needs a compiler, and a recording has none".into());
        }
        Some(Command::Build(options)) => {
            compile::build(&options, selector.unwrap_or(&Selector::new()))?
        }
    })
}
