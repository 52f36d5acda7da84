//! Reads, checks and writes a script's file.

use std::fmt;
use std::path::{Path, PathBuf};

use cl_query::prelude::*;
use cl_query::{Enumeration, InfoGroup};
use cl_recording::{Recorded, Recording};
use serde::Deserialize;

use crate::error::Error;
use crate::handlers::HANDLERS;
use crate::script::{Override, Overrides, Script};

/// Names the script or the recording that the loaded driver reads.
pub(crate) const SCRIPT_VARIABLE: &str = "CL_MOCK";
const FORMAT: &str = "cl-mock-script";
const RECORDING_FORMAT: &str = "cl-recording";
/// Version 2 lacks keys by name and faults, and version 1 also `terminations` and `late_seed`.
const VERSION: u32 = 3;

struct Group {
    c_type: &'static str,
    /// Reads a C name or a number.
    parse_key: fn(&str) -> Option<u32>,
    check_addresses: fn(u32, &Recorded) -> Result<(), Error>,
}

macro_rules! groups {
    ($($group:ident),*) => {
        /// The groups that the mock has a function for.
        const GROUPS: &[Group] = &[$(Group {
            c_type: $group::C_TYPE,
            parse_key: |text| text.parse::<$group>().ok().map(u32::from),
            check_addresses: check_addresses::<$group>,
        }),*];
    };
}

groups!(
    PlatformInfo,
    DeviceInfo,
    ContextInfo,
    CommandQueueInfo,
    MemInfo,
    ImageInfo,
    PipeInfo,
    SamplerInfo,
    ProgramInfo,
    ProgramBuildInfo,
    KernelInfo,
    KernelArgInfo,
    KernelWorkGroupInfo,
    EventInfo,
    ProfilingInfo
);

fn check_addresses<K: Enumeration + InfoGroup + From<u32> + Into<u32>>(
    key: u32,
    reply: &Recorded,
) -> Result<(), Error> {
    let key = K::from(key);
    reply.check_addresses(key).map_err(|problem| Error::new(format_args!("{key} {problem}")))
}

/// An answer as a file has it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct OverrideEntry {
    group: Option<String>,
    key: serde_json::Value,
    kernel: Option<String>,
    argument: Option<u32>,
    replies: Vec<Recorded>,
}

impl TryFrom<OverrideEntry> for Override {
    type Error = String;

    fn try_from(entry: OverrideEntry) -> Result<Self, String> {
        let OverrideEntry { group, key, kernel, argument, replies } = entry;
        let label = key.as_str().map_or_else(|| key.to_string(), str::to_owned);
        // As in a recording, the number decides in `0x102B CL_DEVICE_NAME`.
        let (first, name) = label.split_once(' ').unwrap_or((&label, &label));
        let known = match &group {
            Some(group) => find_group(group)?,
            None => GROUPS
                .iter()
                .find(|group| name.starts_with("CL_") && (group.parse_key)(name).is_some())
                .ok_or_else(|| {
                    format!("the key `{label}` is no C name of a query, and has no `group`")
                })?,
        };
        let key = (known.parse_key)(first)
            .ok_or_else(|| format!("`{label}` is no key of {}", known.c_type))?;
        Ok(Self { group: known.c_type.to_owned(), key, kernel, argument, replies })
    }
}

fn find_group(c_type: &str) -> Result<&'static Group, String> {
    GROUPS.iter().find(|group| group.c_type == c_type).ok_or_else(|| {
        let names: Vec<&str> = GROUPS.iter().map(|group| group.c_type).collect();
        format!("the mock has no group `{c_type}`; it has {}", names.join(", "))
    })
}

impl Script {
    /// Reads a script or a recording.
    ///
    /// # Errors
    ///
    /// The file, or the recording that it names, is unreadable, malformed or of a later format version.
    /// Or the script names a function or a group that the mock lacks, or forges an address.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Heading {
            format: Option<String>,
            #[serde(default)]
            version: serde_json::Value,
        }
        let path = path.as_ref();
        let text = cl_recording::read_text(path).map_err(Error::new)?;
        let in_file =
            |cause: &dyn fmt::Display| Error::new(format_args!("{}: {cause}", path.display()));
        let damaged = |cause| in_file(&format_args!("the script is damaged: {cause}"));
        let heading = serde_json::from_str::<Heading>(&text);
        let is_recording = match &heading {
            Ok(heading) => heading.format.as_deref() == Some(RECORDING_FORMAT),
            // Damaged JSON has no fields, but still the words that it was written with.
            Err(_) => text.contains(&format!("\"{RECORDING_FORMAT}\"")) && !text.contains(FORMAT),
        };
        if is_recording {
            return text.parse().map(Self::new).map_err(|cause| in_file(&cause));
        }
        let Heading { format, version } = heading.map_err(damaged)?;
        if format.as_deref() != Some(FORMAT) {
            return Err(in_file(&format_args!(
                "this is not a script or a recording: its `format` is not \"{FORMAT}\" or \"{RECORDING_FORMAT}\""
            )));
        }
        if !version.as_u64().is_some_and(|version| (1..=VERSION.into()).contains(&version)) {
            return Err(in_file(&format_args!(
                "the script's `version` is {version}, and this release reads 1 to {VERSION}"
            )));
        }
        let mut overrides: Overrides = serde_json::from_str(&text).map_err(damaged)?;
        if overrides.recording.as_os_str().is_empty() {
            return Err(in_file(&"the script names no `recording`"));
        }
        let recording = Recording::load(path.with_file_name(&overrides.recording))
            .map_err(|cause| in_file(&format_args!("the script's recording: {cause}")))?;
        let answers = std::mem::take(&mut overrides.answers);
        let mut script = Self::new(recording);
        script.overrides = overrides;
        let script = answers.into_iter().fold(script, Self::with).checked();
        script.map_err(|cause| in_file(&format_args!("the script is refused: {cause}")))
    }

    /// Refuses a forged address. Also, an override that could never happen would let a test pass without testing anything.
    fn checked(self) -> Result<Self, Error> {
        if let Some(function) = self.overrides.failures.keys().find(|name| !HANDLERS.has(name)) {
            return Err(Error::new(format_args!(
                "the mock has no function `{function}` that could fail"
            )));
        }
        let enqueues = |name: &&String| name.starts_with("clEnqueue") && HANDLERS.has(name);
        if let Some(function) = self.overrides.terminations.keys().find(|name| !enqueues(name)) {
            return Err(Error::new(format_args!(
                "the mock has no function `{function}` that enqueues a command"
            )));
        }
        for Override { group, key, kernel, argument, replies } in &self.overrides.answers {
            if kernel.is_some() && !group.starts_with("cl_kernel_")
                || argument.is_some() && group != KernelArgInfo::C_TYPE
            {
                return Err(Error::new(format_args!(
                    "the answer to {group} {key:#X} cannot be for one kernel or argument"
                )));
            }
            if replies.is_empty() {
                return Err(Error::new(format_args!(
                    "the answer to {group} {key:#X} needs a reply"
                )));
            }
            let known = find_group(group).map_err(Error::new)?;
            replies.iter().try_for_each(|reply| (known.check_addresses)(*key, reply))?;
        }
        Ok(self)
    }

    /// Writes the script and its recording into a folder, and returns the script's path.
    pub(crate) fn save(&self, folder: &Path) -> Result<PathBuf, Error> {
        let overrides = self.clone().checked()?.overrides;
        let overrides = Overrides {
            format: FORMAT.to_owned(),
            version: VERSION,
            recording: "recording.json".into(),
            ..overrides
        };
        let path = folder.join("script.json");
        std::fs::write(folder.join(&overrides.recording), self.original.to_string())
            .map_err(Error::new)?;
        std::fs::write(&path, serde_json::to_string(&overrides).map_err(Error::new)?)
            .map_err(Error::new)?;
        Ok(path)
    }
}
