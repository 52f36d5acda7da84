//! Saves the raw answers.

use std::path::PathBuf;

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
    std::fs::write(file, text)
        .map_err(|cause| format!("cannot write {}: {cause}", file.display()))?;
    Ok(String::new())
}
