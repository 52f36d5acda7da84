//! Saves the raw answers.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use cl_recording::Recorder;
use cl_runtime::Status;

use crate::Result;
use crate::machine::Machine;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The file to write [default: standard output]
    file: Option<PathBuf>,
    /// Replace UUIDs and LUIDs, for a recording that will be shared
    #[arg(long)]
    anonymize: bool,
}

pub(crate) fn record(options: &Options, machine: &Machine) -> Result<String> {
    let mut recorder = Recorder::new();
    for platform in &machine.platforms {
        let devices = match &platform.devices {
            Ok(devices) => Ok(devices.iter().map(|device| (&*device.source, device.raw)).collect()),
            Err(error) => Err(error.status().unwrap_or(Status::InvalidOperation)),
        };
        recorder.add(&*platform.object.source, platform.object.raw, devices);
    }
    let mut recording = recorder.record();
    if options.anonymize {
        recording.replace_identifiers();
    }
    let text = crate::json::escape_controls(&recording.to_string());
    let Some(file) = &options.file else { return Ok(text) };
    // A slip such as `cl-info record kernel.cl` must not cost the user a file.
    if file.metadata().is_ok_and(|old| old.is_file() && old.len() > 0)
        && cl_recording::Recording::load(file).is_err()
    {
        return Err(format!(
            "{} exists and is no recording, so it is left as it is",
            file.display()
        )
        .into());
    }
    replace(file, &text).map_err(|cause| format!("cannot write {}: {cause}", file.display()))?;
    Ok(String::new())
}

/// Leaves an old file as it is, unless the new one has been written whole.
fn replace(file: &Path, text: &str) -> io::Result<()> {
    let old = file.metadata().ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return std::fs::write(file, text);
    }
    let path = file.canonicalize().or_else(|_| std::path::absolute(file))?;
    let create = |path: &Path| std::fs::File::create_new(path);
    let mut new = tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), create)?;
    old.map_or(Ok(()), |old| new.as_file().set_permissions(old.permissions()))?;
    new.write_all(text.as_bytes())?;
    new.as_file().sync_all()?;
    new.persist(path).map(drop).map_err(|failure| failure.error)
}
