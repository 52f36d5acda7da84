//! The file: JSON, with one answer on each line.

use std::fmt;
use std::io::Read;
use std::path::Path;
use std::str::FromStr;

use cl_query::{DeviceInfo, Enumeration, PlatformInfo, Status};
use serde::Deserialize;

use crate::answers::Answers;
use crate::{Error, Fault, ListingFailure, Recording};

/// The largest file that is read: 16 MiB. One device takes about 15 KiB.
pub const MAX_FILE_BYTES: u64 = 16 << 20;

const FORMAT: &str = "cl-recording";
/// Version 1 lacks `partial`, `fault` and `devices_fault`.
const VERSION: u32 = 2;

#[derive(Deserialize)]
struct Heading {
    format: Option<String>,
    version: Option<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "format")]
    _format: String,
    #[serde(rename = "version")]
    _version: u32,
    platforms: Vec<PlatformEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PlatformEntry {
    answers: Answers<PlatformInfo>,
    #[serde(default)]
    partial: bool,
    #[serde(default)]
    devices: Vec<DeviceEntry>,
    devices_status: Option<i32>,
    devices_fault: Option<Fault>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DeviceEntry {
    answers: Answers<DeviceInfo>,
    #[serde(default)]
    partial: bool,
}

/// Reads a file of at most [`MAX_FILE_BYTES`] as text, without its byte-order mark.
///
/// # Errors
///
/// The file cannot be read, is too large, or is neither UTF-8 nor UTF-16LE with a byte-order mark.
#[doc(hidden)] // For cl-mock, whose scripts are read in the same way.
pub fn read_text(path: &Path) -> Result<String, Error> {
    let failed =
        |cause: &dyn fmt::Display| Error(format!("cannot read {}: {cause}", path.display()));
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|cause| failed(&cause))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(failed(&format_args!("it passes the limit of {} MiB", MAX_FILE_BYTES >> 20)));
    }
    let text = match bytes.as_chunks() {
        // Windows PowerShell's `>` writes this.
        ([[0xFF, 0xFE], units @ ..], []) => {
            char::decode_utf16(units.iter().copied().map(u16::from_le_bytes))
                .collect::<Result<_, _>>()
                .ok()
        }
        _ => String::from_utf8(bytes).ok(),
    };
    let text = text.ok_or_else(|| failed(&"it is not UTF-8 text"))?;
    Ok(text.trim_start_matches('\u{FEFF}').to_owned())
}

impl Recording {
    /// Reads a recording from a file.
    ///
    /// ```
    /// use cl_recording::Recording;
    /// # let answers = (cl_recording::Answers::default(), Ok(vec![Default::default()]));
    /// # let recording = cl_recording::Recording::from_answers([answers])?;
    /// # let path = std::env::temp_dir().join(format!("cl-recording-{}.json", std::process::id()));
    ///
    /// std::fs::write(&path, recording.to_string())?;
    /// assert_eq!(Recording::load(&path)?, recording);
    /// # std::fs::remove_file(path)?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The file is unreadable, larger than [`MAX_FILE_BYTES`], malformed or of a later format version. The error
    /// names the file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        read_text(path)?
            .parse()
            .map_err(|Error(cause)| Error(format!("{}: {cause}", path.display())))
    }
}

impl FromStr for Recording {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let text = text.trim_start_matches('\u{FEFF}');
        let damaged = |cause| Error(format!("the recording is damaged: {cause}"));
        let heading: Heading = serde_json::from_str(text).map_err(damaged)?;
        if heading.format.as_deref() != Some(FORMAT) {
            return Err(Error(format!(
                "this is not a recording: its `format` is not \"{FORMAT}\"; `cl-info record` makes one"
            )));
        }
        if let Some(version) = heading.version.filter(|version| !(1..=VERSION).contains(version)) {
            return Err(Error(format!(
                "the recording has format version {version}, and this release reads 1 to {VERSION}"
            )));
        }
        let file: File = serde_json::from_str(text).map_err(damaged)?;

        let platform = |(index, entry): (usize, PlatformEntry)| {
            let devices = match (entry.devices_status, entry.devices_fault, &entry.devices[..]) {
                (None, None, _) => {
                    let all = entry.devices.into_iter();
                    Ok(all.map(|device| device.answers.partial(device.partial)).collect())
                }
                (Some(status), None, []) => Err(ListingFailure::Status(Status::from_raw(status))),
                (None, Some(fault), []) => Err(ListingFailure::Fault(fault)),
                _ => {
                    return Err(Error(format!(
                        "platform {index} may have only one of `devices`, `devices_status` and `devices_fault`"
                    )));
                }
            };
            Ok((entry.answers.partial(entry.partial), devices))
        };
        let platforms = file.platforms.into_iter().enumerate().map(platform);
        Self::from_answers(platforms.collect::<Result<Vec<_>, _>>()?)
    }
}

impl fmt::Display for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let platforms = self.platforms.iter().map(|platform| {
            let devices = match &platform.devices {
                Ok(devices) => block(
                    "\"devices\": [",
                    devices.iter().map(|device| block("{", answers(&device.answers), "}")),
                    "]",
                ),
                Err(ListingFailure::Status(status)) => {
                    format!("\"devices_status\": {}", status.raw())
                }
                Err(ListingFailure::Fault(fault)) => format!("\"devices_fault\": {}", json(fault)),
            };
            block("{", answers(&platform.answers).chain([devices]), "}")
        });
        let fields = [
            format!("\"format\": \"{FORMAT}\""),
            format!("\"version\": {VERSION}"),
            block("\"platforms\": [", platforms, "]"),
        ];
        writeln!(f, "{}", block("{", fields, "}"))
    }
}

/// The fields that platforms and devices share.
fn answers<K: Enumeration + From<u32>>(answers: &Answers<K>) -> impl Iterator<Item = String> {
    let lines = answers.by_key.iter().map(|(&key, answer)| {
        let name = K::from(key)
            .names()
            .first()
            .map(|name| format!(" {}", name.c_name))
            .unwrap_or_default();
        format!("\"{key:#06X}{name}\": {}", json(answer))
    });
    let partial = answers.is_partial().then(|| "\"partial\": true".to_owned());
    partial.into_iter().chain([block("\"answers\": {", lines, "}")])
}

fn json(value: &impl serde::Serialize) -> String {
    // Strings, numbers and lists always serialise.
    serde_json::to_string(value).unwrap_or_default()
}

fn block(open: &str, items: impl IntoIterator<Item = String>, close: &str) -> String {
    match items.into_iter().collect::<Vec<_>>().join(",\n") {
        body if body.is_empty() => format!("{open}{close}"),
        body => format!("{open}\n  {}\n{close}", body.replace('\n', "\n  ")),
    }
}
