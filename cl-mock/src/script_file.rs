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
/// Version 1 lacks `terminations` and `late_seed`.
const VERSION: u32 = 2;

type CheckAddresses = fn(u32, &Recorded) -> Result<(), Error>;

macro_rules! groups {
    ($($group:ident),*) => {
        /// The groups that the mock has a function for.
        const GROUPS: &[(&str, CheckAddresses)] = &[$(($group::C_TYPE, check_addresses::<$group>)),*];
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
            format: String,
            #[serde(default)]
            version: serde_json::Value,
        }
        let path = path.as_ref();
        let text = cl_recording::read_text(path).map_err(Error::new)?;
        let heading = serde_json::from_str::<Heading>(&text).ok();
        let Some(Heading { version, .. }) = heading.filter(|heading| heading.format == FORMAT)
        else {
            return Recording::load(path).map(Self::new).map_err(Error::new);
        };
        let in_file =
            |cause: &dyn fmt::Display| Error::new(format_args!("{}: {cause}", path.display()));
        if !version.as_u64().is_some_and(|version| (1..=VERSION.into()).contains(&version)) {
            return Err(in_file(&format_args!(
                "the script's `version` is {version}, and this release reads 1 to {VERSION}"
            )));
        }
        let mut overrides: Overrides =
            serde_json::from_str(&text).map_err(|cause| in_file(&cause))?;
        let recording =
            Recording::load(path.with_file_name(&overrides.recording)).map_err(Error::new)?;
        let answers = std::mem::take(&mut overrides.answers);
        let mut script = Self::new(recording);
        script.overrides = overrides;
        answers.into_iter().fold(script, Self::with).checked().map_err(|cause| in_file(&cause))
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
            let known =
                GROUPS.iter().find(|(name, _)| name == group).filter(|_| !replies.is_empty());
            let Some((_, check_addresses)) = known else {
                let names: Vec<&str> = GROUPS.iter().map(|(name, _)| *name).collect();
                return Err(Error::new(format_args!(
                    "the answer to {group} {key:#X} needs a reply, and one of the groups {}",
                    names.join(", ")
                )));
            };
            replies.iter().try_for_each(|reply| check_addresses(*key, reply))?;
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
