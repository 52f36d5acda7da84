//! The `cl-codegen` command. It is no part of the library's API.

mod flags;
mod kernels;
mod project;
mod warnings;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::Parser;
use serde::Serialize;

use self::flags::{Command, CrateFlags};
use self::project::Project;
use self::warnings::warn;
use crate::diff::Diff;
use crate::error::{Error, Interface, Result, printable};
use crate::generated::{Generated, MODULE};
use crate::generator::Generator;
use crate::input::TextFile;
use crate::job::Job;
use crate::settings::{Settings, resolved};
use crate::write::Change;

const DEFAULT_NAME: &str = "opencl-enums";
/// A longer list ends in a count.
const MAX_LISTED: usize = 12;

/// Runs the command with the process's arguments.
pub fn main() -> ExitCode {
    let printed = run(Command::parse()).and_then(|(report, passes)| {
        match writeln!(io::stdout(), "{report}") {
            Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => Err(Error::new(cause)),
            _ => Ok(passes),
        }
    });
    match printed.inspect_err(|error| drop(writeln!(io::stderr(), "error: {error}"))) {
        Ok(true) => ExitCode::SUCCESS,
        _ => ExitCode::FAILURE,
    }
}

/// Returns what to print, and whether to exit with 0.
fn run(command: Command) -> Result<(String, bool)> {
    let report = match command {
        Command::Generate { options, name, accept } => printable(generate(&options, name, accept)?),
        Command::Kernels(flags) => flags.request().write()?,
        Command::Check { files, std, use_type, options, .. } if !files.is_empty() => {
            return options.request(&files, std, &use_type).check();
        }
        Command::Check { options, only_breaking, json, .. } => {
            let check = Check::new(&options)?;
            let passes = !check.breaking && (only_breaking || check.files.is_empty());
            let json = json.then(|| serde_json::to_string_pretty(&check).unwrap_or_default());
            return Ok((json.unwrap_or_else(|| check.text()), passes));
        }
        Command::Export(input) => {
            let mut settings = Settings::default();
            input.apply(&mut settings);
            project::use_pinned_headers_by_default(&mut settings)?;
            let exported = Generator(Job::new(settings, Interface::Command)).export()?;
            warn(&exported.warnings);
            exported.json
        }
        Command::Diff { old, new, json } => {
            let diff = Generator::new(old).beta(true).diff(&Generator::new(new).beta(true))?;
            if json { diff.to_json() } else { diff.to_string() }
        }
    };
    Ok((report, true))
}

fn generate(flags: &CrateFlags, name: Option<String>, accepted: Vec<String>) -> Result<String> {
    let project = Project::open(flags)?;
    let Project { folder, job } = &project;
    let generated =
        Generated::new(Job { accepted: accepted.into_iter().collect(), ..job.clone() })?;
    generated.verify()?;
    warn(generated.warnings());
    let wanted = name.as_deref().unwrap_or(DEFAULT_NAME);
    let mut output = generated.crate_output(folder, wanted, project.cl_query().as_deref())?;
    generated.add_settings(&mut output, folder)?;
    let changes = output.write(folder)?;

    let mut report = if job.settings.workspace {
        format!("Regenerated the workspace: {} files changed.", changes.len())
    } else {
        let actual = package_name(folder)?;
        if name.is_some_and(|wanted| wanted != actual) {
            warn(&[
                "--name applies to a new crate; to rename this one, edit its Cargo.toml".to_owned()
            ]);
        }
        format!("Wrote the crate {} to {}.", actual.escape_debug(), folder.display())
    };
    let digest = &job.settings.headers_digest;
    if digest.as_ref().is_some_and(|old| *old != generated.0.inputs.headers.digest()) {
        report += "\nThe headers differ from those of the last run.";
    }
    let deleted = changes.iter().filter(|change| matches!(change, Change::Delete(_)));
    let deleted: Vec<String> = deleted.map(|change| relative(change.path(), folder)).collect();
    let diff = Diff::between(&generated.0.old_lock, &generated.0.new_lock);
    for (title, list) in [
        ("Dropped options", Vec::from_iter(flags.without.iter().map(String::as_str))),
        ("Deleted files", deleted.iter().map(String::as_str).collect()),
        ("Names that are gone", diff.lost_names()),
    ] {
        if !list.is_empty() {
            report += &format!("\n{title}: {}", listed(&list));
        }
    }
    Ok(report)
}

/// What `generate` would do to a crate. Its saved options are no part of that: they follow the flags.
#[derive(Serialize)]
struct Check {
    #[serde(flatten)]
    diff: Diff,
    /// Those that would be written or deleted.
    files: Vec<String>,
    breaking: bool,
    warnings: Vec<String>,
}

impl Check {
    fn new(flags: &CrateFlags) -> Result<Self> {
        if let Some(file) = flags.out.as_ref().filter(|out| out.is_file()) {
            return Err(Error::io(
                "check",
                file,
                "for a module of kernels, pass the arguments of `cl-codegen kernels`",
            ));
        }
        let project = Project::open(flags)?;
        let Project { folder, job } = &project;
        if !job.settings.workspace && job.settings_file.is_none() && !folder.join(MODULE).is_dir() {
            return Err(Error::new(format_args!("{} holds no generated crate", folder.display())));
        }
        let generated = Generated::new(job.clone())?;
        warn(generated.warnings());
        let output = generated.crate_output(folder, DEFAULT_NAME, project.cl_query().as_deref())?;
        let files =
            output.changes(folder)?.iter().map(|change| relative(change.path(), folder)).collect();
        let diff = Diff::between(&generated.0.old_lock, &generated.0.new_lock);
        Ok(Self {
            breaking: diff.is_breaking(),
            diff,
            files,
            warnings: generated.warnings().to_vec(),
        })
    }

    fn text(&self) -> String {
        if self.files.is_empty() {
            return "The generated files are up to date.".to_owned();
        }
        let files = printable(listed(&Vec::from_iter(self.files.iter().map(String::as_str))));
        let accept = if self.breaking { ", with --accept for each breaking change" } else { "" };
        format!(
            "{}\nFiles that would change: {files}\nTo change them, run `cl-codegen generate`{accept}.",
            self.diff
        )
    }
}

fn package_name(folder: &Path) -> Result<String> {
    let manifest = TextFile::read(&folder.join("Cargo.toml"))?;
    let manifest: toml::Table = manifest.text.parse().map_err(Error::new)?;
    let name = manifest.get("package").and_then(|package| package.get("name")?.as_str());
    Ok(name.unwrap_or_default().to_owned())
}

fn relative(path: &Path, folder: &Path) -> String {
    let inner = path.strip_prefix(folder).or_else(|_| path.strip_prefix(resolved(folder)));
    inner.unwrap_or(path).display().to_string()
}

fn listed(names: &[&str]) -> String {
    match names.split_at_checked(MAX_LISTED) {
        Some((first, others @ [_, ..])) => {
            format!("{} and {} more", first.join(", "), others.len())
        }
        _ => names.join(", "),
    }
}
