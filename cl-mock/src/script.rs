//! What the driver is to answer: a recording, and faults on top of it.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use cl_query::prelude::*;
use cl_query::{Enumeration, ImageFormat, InfoGroup, Printable, Status};
use cl_recording::{Recorded, Recording};
use serde::{Deserialize, Serialize};

const FORMAT: &str = "cl-mock-script";
const VERSION: u32 = 1;

macro_rules! shipped {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../recordings/", $name, ".json")))),*]
    };
}

const SHIPPED: [(&str, &str); 7] =
    shipped!("clover", "intel-cpu", "nvidia-h100", "oclgrind", "pocl-3.1", "pocl-7.1", "rusticl");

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

/// Why the mock cannot be set up, or why a scenario failed.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(String);

impl Error {
    pub(crate) fn new(cause: impl fmt::Display) -> Self {
        Self(format!("{:#}", Printable(&cause.to_string())))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

// Tests print errors through `Debug`, and a failed scenario's output has many lines.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// A recording, and faults on top of it.
#[derive(Clone, Debug)]
#[must_use]
pub struct Script {
    pub(crate) original: Recording,
    pub(crate) faults: Faults,
    /// The original, with the script's answers in it.
    recording: Recording,
}

/// The script's file.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Faults {
    format: String,
    version: u32,
    /// Relative to the script.
    recording: PathBuf,
    pub answers: Vec<Override>,
    pub failures: BTreeMap<String, i32>,
    pub cuts_answers: bool,
    pub races_in_enumeration: bool,
    /// Each is a channel order and a channel type.
    pub image_formats: Option<Vec<[u32; 2]>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Override {
    pub group: String,
    pub key: u32,
    /// Without these, the answer is for every kernel or argument.
    pub kernel: Option<String>,
    pub argument: Option<u32>,
    /// One for each call; the last one stays.
    pub replies: Vec<Recorded>,
}

impl Override {
    fn of<K: InfoKey>(key: K, replies: impl IntoIterator<Item = Recorded>) -> Self {
        let (group, replies) = (K::Group::C_TYPE.to_owned(), replies.into_iter().collect());
        Self { group, key: key.raw(), kernel: None, argument: None, replies }
    }
}

impl Script {
    /// Replays the recording as it is.
    pub fn new(recording: Recording) -> Self {
        Self { original: recording.clone(), recording, faults: Faults::default() }
    }

    /// The names of the recordings that come with this crate.
    pub fn shipped_names() -> impl Iterator<Item = &'static str> {
        SHIPPED.iter().map(|(name, _)| *name)
    }

    /// Replays a recording that comes with this crate, such as `nvidia-h100`.
    pub fn shipped(name: &str) -> Result<Self, Error> {
        let Some((_, text)) = SHIPPED.iter().find(|shipped| shipped.0 == name) else {
            let names: Vec<_> = Self::shipped_names().collect();
            return Err(Error::new(format_args!(
                "no recording is called `{name}`; there are {}",
                names.join(", ")
            )));
        };
        text.parse().map(Self::new).map_err(Error::new)
    }

    /// Reads a script or a recording.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Heading {
            format: String,
        }
        let path = path.as_ref();
        let text = cl_recording::read_text(path).map_err(Error::new)?;
        if !serde_json::from_str::<Heading>(&text).is_ok_and(|heading| heading.format == FORMAT) {
            return Recording::load(path).map(Self::new).map_err(Error::new);
        }
        let in_file =
            |cause: &dyn fmt::Display| Error::new(format_args!("{}: {cause}", path.display()));
        let mut faults: Faults = serde_json::from_str(&text).map_err(|cause| in_file(&cause))?;
        if faults.version != VERSION {
            return Err(in_file(&format_args!(
                "the script's `version` is {}, and this release reads {VERSION}",
                faults.version
            )));
        }
        let recording =
            Recording::load(path.with_file_name(&faults.recording)).map_err(Error::new)?;
        let answers = std::mem::take(&mut faults.answers);
        answers
            .into_iter()
            .fold(Self { faults, ..Self::new(recording) }, Self::with)
            .checked()
            .map_err(|cause| in_file(&cause))
    }

    /// The recording, with the script's answers for platforms and devices: of several in turn, the first.
    pub fn recording(&self) -> &Recording {
        &self.recording
    }

    /// Every object of the key's group returns this answer.
    pub fn answer(self, key: impl InfoKey, answer: Recorded) -> Self {
        self.answer_in_turn(key, [answer])
    }

    /// Each call for the key gets the next of these answers, and the last one stays.
    pub fn answer_in_turn<K: InfoKey>(
        self,
        key: K,
        answers: impl IntoIterator<Item = Recorded>,
    ) -> Self {
        self.with(Override::of(key, answers))
    }

    /// Kernels of this name return this answer, to a key of `KernelInfo` or `KernelWorkGroupInfo`.
    pub fn kernel_answer(self, kernel: &str, key: impl InfoKey, answer: Recorded) -> Self {
        self.with(Override { kernel: Some(kernel.to_owned()), ..Override::of(key, [answer]) })
    }

    /// One argument of the kernels of this name returns this answer, instead of what its declaration says.
    pub fn argument_answer(
        self,
        kernel: &str,
        index: u32,
        key: KernelArgInfo,
        answer: Recorded,
    ) -> Self {
        self.with(Override {
            kernel: Some(kernel.to_owned()),
            argument: Some(index),
            ..Override::of(key, [answer])
        })
    }

    /// Devices list these image formats, and refuse all others.
    pub fn image_formats(mut self, formats: impl IntoIterator<Item = ImageFormat>) -> Self {
        let raw = |format: ImageFormat| [format.channel_order.raw(), format.channel_type.raw()];
        self.faults.image_formats = Some(formats.into_iter().map(raw).collect());
        self
    }

    fn with(mut self, answer: Override) -> Self {
        // `checked` reports an answer that is refused.
        let _ = match (answer.group.as_str(), answer.replies.first()) {
            (PlatformInfo::C_TYPE, Some(first)) => {
                self.recording.set_platform_answer(answer.key.into(), first)
            }
            (DeviceInfo::C_TYPE, Some(first)) => {
                self.recording.set_device_answer(answer.key.into(), first)
            }
            _ => Ok(()),
        };
        self.faults.answers.push(answer);
        self
    }

    /// Every call to the function, such as `clBuildProgram`, fails with this status.
    pub fn fail(mut self, function: &str, status: Status) -> Self {
        self.faults.failures.insert(function.to_owned(), status.raw());
        self
    }

    /// An answer that is too long for its buffer is cut to fit and reported as a success.
    pub fn cut_answers(mut self) -> Self {
        self.faults.cuts_answers = true;
        self
    }

    /// A thread that lists devices while another does is shown none.
    pub fn race_in_enumeration(mut self) -> Self {
        self.faults.races_in_enumeration = true;
        self
    }

    /// Refuses a forged address. Also, a fault that could never happen would let a test pass without testing anything.
    fn checked(self) -> Result<Self, Error> {
        if let Some(function) =
            self.faults.failures.keys().find(|name| !crate::dispatch::HANDLERS.has(name))
        {
            return Err(Error::new(format_args!(
                "the mock has no function `{function}` that could fail"
            )));
        }
        for Override { group, key, kernel, argument, replies } in &self.faults.answers {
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
        let faults = self.clone().checked()?.faults;
        let faults = Faults {
            format: FORMAT.to_owned(),
            version: VERSION,
            recording: "recording.json".into(),
            ..faults
        };
        let path = folder.join("script.json");
        std::fs::write(folder.join(&faults.recording), self.original.to_string())
            .map_err(Error::new)?;
        std::fs::write(&path, serde_json::to_string(&faults).map_err(Error::new)?)
            .map_err(Error::new)?;
        Ok(path)
    }
}
