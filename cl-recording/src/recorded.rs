//! One recorded answer.

use std::ffi::CString;
use std::fmt;

use cl_query::{Answer, CL_NAME_VERSION_MAX_NAME_SIZE, FromInfo, NameVersion, Status, Value};
use serde::{Deserialize, Serialize};

/// What a driver answered, in the most readable form that preserves its bytes exactly.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Recorded {
    /// Four bytes.
    U32(u32),
    /// Eight bytes.
    U64(u64),
    /// Integers as wide as a pointer on the machine that replays them.
    Sizes(Vec<u64>),
    /// Text, and one NUL after it.
    Text(String),
    /// A list of `cl_name_version`: each name with its packed version.
    NameVersions(Vec<(String, u32)>),
    /// Any bytes, written in hexadecimal.
    #[serde(rename = "hex", with = "hex")]
    Bytes(Vec<u8>),
    /// Pointers to C strings, by their text.
    #[serde(with = "c_strings")]
    Strings(Vec<CString>),
    /// Handles, by what they stand for.
    Handles(Vec<Handle>),
    /// A failure with this status code.
    Status(i32),
    /// A size, with no bytes behind it.
    Claims(u64),
    /// A size that is always larger than the caller's buffer.
    Unstable,
    /// Success, with neither a size nor bytes.
    Nothing,
    /// The call never returned. `cl-mock` replays that, and an accessor fails with `CL_INVALID_OPERATION`.
    Fault(Fault),
}

/// Why a call to a driver never returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    /// The driver ended the process.
    Crash,
    /// The driver was still in the call when its time was up.
    Hang,
}

impl Fault {
    /// What stands for a fault where only a status can be returned.
    pub(crate) const STATUS: Status = Status::InvalidOperation;
}

/// What a handle stands for. Indices count from 0, in the recording's order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Handle {
    /// Nothing, or an object that was not recorded.
    Null,
    /// The platform at this index.
    Platform(u16),
    /// A platform's index, and its device's.
    Device(u16, u16),
}

impl Handle {
    /// The number that accessors return instead of the handle. It points to nothing.
    pub(crate) fn token(self) -> usize {
        match self {
            Self::Null => 0,
            Self::Platform(platform) => (usize::from(platform) << 16) | 1,
            Self::Device(platform, device) => {
                (usize::from(platform) << 16) | usize::from(device.saturating_add(2))
            }
        }
    }
}

/// What to do with one call, for code that plays a driver.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reply {
    /// Return these bytes. Pointers among them live as long as the [`Recorded`].
    Bytes(Vec<u8>),
    /// Report this size and write nothing.
    Size(usize),
    /// Return this status and write nothing.
    Status(Status),
}

impl Recorded {
    /// The reply to a call whose buffer has `capacity` bytes. `address` says where each object is.
    pub fn reply(&self, capacity: usize, address: impl Fn(Handle) -> usize) -> Reply {
        let words =
            |words: &mut dyn Iterator<Item = usize>| words.flat_map(usize::to_ne_bytes).collect();
        let size = |size: u64| usize::try_from(size).unwrap_or(usize::MAX);
        Reply::Bytes(match self {
            Self::U32(number) => number.to_ne_bytes().into(),
            Self::U64(number) => number.to_ne_bytes().into(),
            Self::Sizes(sizes) => words(&mut sizes.iter().copied().map(size)),
            Self::Text(text) => [text.as_bytes(), &[0]].concat(),
            Self::NameVersions(entries) => {
                entries.iter().flat_map(|(name, version)| name_version(name, *version)).collect()
            }
            Self::Bytes(bytes) => bytes.clone(),
            Self::Strings(strings) => {
                words(&mut strings.iter().map(|string| string.as_ptr().expose_provenance()))
            }
            Self::Handles(handles) => words(&mut handles.iter().copied().map(address)),
            Self::Status(status) => return Reply::Status(Status::from_raw(*status)),
            Self::Fault(_) => return Reply::Status(Fault::STATUS),
            Self::Nothing => return Reply::Status(Status::Success),
            Self::Claims(claimed) => return Reply::Size(size(*claimed)),
            Self::Unstable => return Reply::Size(capacity + 1),
        })
    }

    /// The readable form that suits the C type, if that preserves these bytes; else the bytes.
    pub(crate) fn of_bytes(bytes: Vec<u8>, c_type: &str) -> Self {
        let answer = Answer::new(&bytes);
        let readable = if c_type == "char[]" {
            String::from_info(answer).map(Self::Text).ok()
        } else if c_type.starts_with("size_t") || c_type == "cl_device_partition_property[]" {
            Vec::<usize>::from_info(answer)
                .map(|sizes| Self::Sizes(sizes.into_iter().map(|size| size as u64).collect()))
                .ok()
        } else if c_type.starts_with("cl_name_version") {
            let entry = |entry: NameVersion| (entry.name.0, entry.version.raw());
            Vec::from_info(answer)
                .map(|entries| Self::NameVersions(entries.into_iter().map(entry).collect()))
                .ok()
        } else if c_type.ends_with(']') {
            None
        } else {
            u32::from_info(answer)
                .map(Self::U32)
                .or_else(|_| u64::from_info(answer).map(Self::U64))
                .ok()
        };
        let is_exact = |readable: &Self| matches!(readable.reply(0, |_| 0), Reply::Bytes(replayed) if replayed == bytes);
        readable.filter(is_exact).unwrap_or(Self::Bytes(bytes))
    }
}

fn name_version(name: &str, version: u32) -> impl Iterator<Item = u8> {
    let padded = name.bytes().chain(std::iter::repeat(0)).take(CL_NAME_VERSION_MAX_NAME_SIZE);
    version.to_ne_bytes().into_iter().chain(padded)
}

impl fmt::Display for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("none"),
            Self::Platform(platform) => write!(f, "platform {platform}"),
            Self::Device(platform, device) => write!(f, "device {device} of platform {platform}"),
        }
    }
}

mod hex {
    use serde::de::Error;

    use super::{Deserialize, Value};

    pub(super) fn serialize<S: serde::Serializer>(
        bytes: &[u8],
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&Value::Bytes(bytes.to_vec()))
    }

    pub(super) fn deserialize<'de, D: serde::Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Vec<u8>, D::Error> {
        let digit = |digit: u8| char::from(digit).to_digit(16);
        let byte = |pair: &[u8]| Some((digit(pair[0])? * 16 + digit(*pair.get(1)?)?) as u8);
        let bytes = String::deserialize(deserializer)?
            .as_bytes()
            .chunks(2)
            .map(byte)
            .collect::<Option<_>>();
        bytes.ok_or_else(|| D::Error::custom("`hex` needs two hexadecimal digits for each byte"))
    }
}

mod c_strings {
    use super::{CString, Deserialize};

    pub(super) fn serialize<S: serde::Serializer>(
        strings: &[CString],
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(strings.iter().map(|string| string.to_string_lossy()))
    }

    pub(super) fn deserialize<'de, D: serde::Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Vec<CString>, D::Error> {
        Vec::deserialize(deserializer)
    }
}
