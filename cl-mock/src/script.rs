//! What the driver is to answer.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::PathBuf;

use cl_query::prelude::*;
use cl_query::{ImageFormat, InfoGroup, Status};
use cl_recording::{Recorded, Recording};
use serde::{Deserialize, Serialize};

use crate::error::Error;

macro_rules! shipped {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../recordings/", $name, ".json")))),*]
    };
}

const SHIPPED: [(&str, &str); 7] =
    shipped!("clover", "intel-cpu", "nvidia-h100", "oclgrind", "pocl-3.1", "pocl-7.1", "rusticl");

/// A recording, with overridden answers and injected failures.
///
/// ```
/// use cl_mock::{Recorded, Script};
/// use cl_query::Status;
/// use cl_query::prelude::*;
///
/// let script = Script::shipped("nvidia-h100")?
///     .answer(DeviceInfo::MaxComputeUnits, Recorded::U32(2))
///     .fail("clBuildProgram", Status::OutOfHostMemory);
/// let device = script.recording().devices().next().ok_or("no device")?;
/// assert_eq!(device.max_compute_units()?, 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// The methods that change a script never fail. [`run`](Self::run) and [`launcher`](Self::launcher) report an
/// answer or a function name that the mock cannot use.
#[derive(Clone, Debug)]
#[must_use]
pub struct Script {
    pub(crate) original: Recording,
    pub(crate) overrides: Overrides,
    /// The original, with the script's answers in it.
    recording: Recording,
}

/// The script's file.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Overrides {
    pub format: String,
    pub version: u32,
    /// Relative to the script.
    pub recording: PathBuf,
    pub answers: Vec<Override>,
    pub failures: BTreeMap<String, i32>,
    /// By the function that enqueues them, one in how many commands fails.
    pub terminations: BTreeMap<String, NonZeroU32>,
    pub late_seed: Option<u64>,
    pub cuts_answers: bool,
    pub races_in_enumeration: bool,
    /// Each is a channel order and a channel type.
    pub image_formats: Option<Vec<[u32; 2]>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "crate::script_file::OverrideEntry")]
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
    fn new<K: InfoKey>(key: K, replies: impl IntoIterator<Item = Recorded>) -> Self {
        let group = K::Group::C_TYPE.to_owned();
        let replies = replies.into_iter().collect();
        Self { group, key: key.raw(), kernel: None, argument: None, replies }
    }
}

impl Script {
    /// Replays the recording as it is.
    pub fn new(recording: Recording) -> Self {
        Self { original: recording.clone(), recording, overrides: Overrides::default() }
    }

    /// The names of the recordings that come with this crate.
    pub fn shipped_names() -> impl Iterator<Item = &'static str> {
        SHIPPED.iter().map(|(name, _)| *name)
    }

    /// Replays a recording that comes with this crate, such as `nvidia-h100`.
    ///
    /// ```
    /// use cl_mock::Script;
    /// use cl_query::prelude::*;
    ///
    /// let script = Script::shipped("nvidia-h100")?;
    /// let device = script.recording().devices().next().ok_or("no device")?;
    /// assert_eq!(device.warp_size_nv()?, 32);
    /// assert!(Script::shipped("acme").is_err());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The name is not one of [`shipped_names`](Self::shipped_names).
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

    /// The recording, with the script's answers for platforms and devices: of several in turn, the first.
    pub fn recording(&self) -> &Recording {
        &self.recording
    }

    /// Every object of the key's group returns this answer.
    pub fn answer(self, key: impl InfoKey, answer: Recorded) -> Self {
        self.answer_in_turn(key, [answer])
    }

    /// Each call for the key gets the next of these answers, and the last one stays.
    ///
    /// ```
    /// use cl_mock::{Recorded, Script};
    /// use cl_query::prelude::*;
    ///
    /// // The first query succeeds, and each later one fails with `CL_OUT_OF_RESOURCES`.
    /// let answers = [Recorded::U32(2), Recorded::Status(-5)];
    /// let script = Script::shipped("pocl-3.1")?
    ///     .answer_in_turn(DeviceInfo::MaxComputeUnits, answers);
    /// # assert_eq!(script.recording().devices().next().unwrap().max_compute_units()?, 2);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn answer_in_turn<K: InfoKey>(
        self,
        key: K,
        answers: impl IntoIterator<Item = Recorded>,
    ) -> Self {
        self.with(Override::new(key, answers))
    }

    /// Kernels of this name return this answer, to a key of `KernelInfo` or `KernelWorkGroupInfo`.
    pub fn kernel_answer(self, kernel: &str, key: impl InfoKey, answer: Recorded) -> Self {
        self.with(Override { kernel: Some(kernel.to_owned()), ..Override::new(key, [answer]) })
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
            ..Override::new(key, [answer])
        })
    }

    /// Devices list these image formats, and refuse all others.
    pub fn image_formats(mut self, formats: impl IntoIterator<Item = ImageFormat>) -> Self {
        let raw = |format: ImageFormat| [format.channel_order.raw(), format.channel_type.raw()];
        self.overrides.image_formats = Some(formats.into_iter().map(raw).collect());
        self
    }

    pub(crate) fn with(mut self, answer: Override) -> Self {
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
        self.overrides.answers.push(answer);
        self
    }

    /// Every call to the function, such as `clBuildProgram`, fails with this status.
    pub fn fail(mut self, function: &str, status: Status) -> Self {
        self.overrides.failures.insert(function.to_owned(), status.raw());
        self
    }

    /// Of the commands that the function enqueues, such as `clEnqueueFillBuffer`, one in `one_in` ends with
    /// `CL_OUT_OF_RESOURCES`. With 0, none does.
    pub fn terminate(mut self, function: &str, one_in: u32) -> Self {
        match NonZeroU32::new(one_in) {
            Some(one_in) => self.overrides.terminations.insert(function.to_owned(), one_in),
            None => self.overrides.terminations.remove(function),
        };
        self
    }

    /// Commands run only once their queue is flushed, late, and in a random order that OpenCL allows. After a
    /// termination, queues lose their order.
    ///
    /// The mock then aborts if host memory changes or is freed under a pending command, or if a command runs on
    /// memory that is mapped. The seed drives its choices, but the timing of threads still varies between runs.
    pub fn run_commands_late(mut self, seed: u64) -> Self {
        self.overrides.late_seed = Some(seed);
        self
    }

    /// An answer that is too long for its buffer is cut to fit and reported as a success.
    pub fn cut_answers(mut self) -> Self {
        self.overrides.cuts_answers = true;
        self
    }

    /// A thread that lists devices while another does is shown none.
    pub fn race_in_enumeration(mut self) -> Self {
        self.overrides.races_in_enumeration = true;
        self
    }
}
