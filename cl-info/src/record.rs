//! Saves the raw answers.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use cl_recording::{Handle, ListingFailure, MAX_FILE_BYTES, Recording};
use cl_runtime::Status;

use crate::Result;
use crate::machine::{Machine, Object, Platform};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The file to write [default: standard output]
    file: Option<PathBuf>,
    #[command(flatten)]
    privacy: Privacy,
}

#[derive(clap::Args)]
pub(crate) struct Privacy {
    /// Keep the UUIDs and LUIDs, which identify the machine
    #[arg(long)]
    keep_identifiers: bool,
}

impl Privacy {
    /// The recording's file.
    pub(crate) fn text(&self, mut recording: Recording) -> Result<String> {
        if !self.keep_identifiers {
            recording.replace_identifiers();
        }
        let text = crate::json::escape_controls(&recording.to_string());
        if text.len() as u64 > MAX_FILE_BYTES {
            let limit = MAX_FILE_BYTES >> 20;
            return Err(format!("the recording would pass the limit of {limit} MiB").into());
        }
        Ok(text)
    }
}

/// The recording of the devices that the selector has left.
fn recording(machine: &Machine) -> Result<Recording> {
    let mut places = HashMap::new();
    for (index, platform) in (0..=u16::MAX).zip(&machine.platforms) {
        places.insert(platform.object.handle, Handle::Platform(index));
        for (number, device) in (0..=u16::MAX).zip(platform.devices()) {
            places.insert(device.handle, Handle::Device(index, number));
        }
    }
    let renumber = |handle| places.get(&handle).copied().unwrap_or(Handle::Null);
    let device = |device: &Object<_>| device.answers.clone().map_handles(renumber);
    let platform = |platform: &Platform| {
        let is_partial = platform.object.answers.is_partial();
        let devices = match &platform.devices {
            Ok(devices) if devices.is_empty() && is_partial && !platform.has_unknown_devices => {
                Err(ListingFailure::Status(Status::DeviceNotFound))
            }
            devices => devices.as_ref().map_err(|failure| *failure),
        };
        let answers = platform.object.answers.clone().map_handles(renumber);
        (answers, devices.map(|devices| devices.iter().map(device).collect()))
    };
    Ok(Recording::from_answers(machine.platforms.iter().map(platform))?)
}

pub(crate) fn record(options: &Options, machine: &Machine) -> Result<String> {
    machine.require_a_platform()?;
    let text = options.privacy.text(recording(machine)?)?;
    let Some(file) = &options.file else { return Ok(text) };
    // A slip such as `cl-info record kernel.cl` must not cost the user a file.
    if file.metadata().is_ok_and(|old| old.is_file() && old.len() > 0)
        && Recording::load(file).is_err()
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
