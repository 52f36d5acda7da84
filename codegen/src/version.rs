//! OpenCL versions, as guards, tables and `--opencl` state them.

use std::fmt;
use std::str::FromStr;

use crate::Error;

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
