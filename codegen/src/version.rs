//! OpenCL versions, as guards, tables and `--opencl` state them.

use std::fmt;
use std::str::FromStr;

use crate::error::Error;

/// An OpenCL version such as 1.2.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    pub(crate) major: u8,
    pub(crate) minor: u8,
}

impl Version {
    /// The version `major.minor`.
    pub const fn new(major: u8, minor: u8) -> Self {
        Self { major, minor }
    }

    /// The version that a macro such as `CL_VERSION_1_2` stands for.
    pub(crate) fn of_macro(name: &str) -> Option<Self> {
        name.strip_prefix("CL_VERSION_")?.replacen('_', ".", 1).parse().ok()
    }
}

impl FromStr for Version {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.as_bytes() {
            [major @ b'1'..=b'9', b'.', minor @ b'0'..=b'9'] => {
                Ok(Self::new(major - b'0', minor - b'0'))
            }
            _ => Err(Error::new(format_args!("`{text}` is not an OpenCL version such as 1.2"))),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

impl serde::Serialize for Version {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> serde::Deserialize<'de> for Version {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

/// The version of an extension, such as 0.9.7.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Revision(pub [u32; 3]);

impl Revision {
    pub(crate) const FIRST_FINAL: Self = Self([1, 0, 0]);

    /// Unpacks a `cl_version`. The headers define 0 for an extension whose version is unknown.
    pub(crate) fn unpack(packed: i128) -> Option<Self> {
        let packed = u32::try_from(packed).ok().filter(|packed| *packed != 0)?;
        Some(Self([packed >> 22, packed >> 12 & 0x3FF, packed & 0xFFF]))
    }
}

impl fmt::Display for Revision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = self.0;
        write!(f, "{major}.{minor}.{patch}")
    }
}

impl serde::Serialize for Revision {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> serde::Deserialize<'de> for Revision {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let numbers: Option<Vec<u32>> = text.split('.').map(|part| part.parse().ok()).collect();
        let numbers = numbers.and_then(|numbers| numbers.try_into().ok());
        let problem = || format!("`{text}` is not an extension's version such as 0.9.7");
        numbers.map(Self).ok_or_else(|| serde::de::Error::custom(problem()))
    }
}
