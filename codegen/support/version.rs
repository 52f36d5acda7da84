//! OpenCL versions.

use core::fmt;
use core::str::FromStr;

use super::ParseError;

/// An OpenCL version such as 1.2. Versions are ordered, and print as `major.minor`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OpenclVersion {
    major: u16,
    minor: u16,
}

impl OpenclVersion {
    /// The version `major.minor`.
    #[inline]
    pub const fn new(major: u16, minor: u16) -> Self {
        Self { major, minor }
    }

    /// The number before the dot.
    #[inline]
    pub const fn major(self) -> u16 {
        self.major
    }

    /// The number after the dot.
    #[inline]
    pub const fn minor(self) -> u16 {
        self.minor
    }

    /// Reads the form that drivers must use: `OpenCL 1.2` or `OpenCL C 1.2`, then a space and the
    /// vendor's own text, or nothing.
    pub fn from_driver_text(text: &str) -> Option<Self> {
        let mut words = text.split_ascii_whitespace();
        match (words.next()?, words.next()?) {
            ("OpenCL", "C") => Self::from_number(words.next()?),
            ("OpenCL", number) => Self::from_number(number),
            _ => None,
        }
    }

    fn from_number(text: &str) -> Option<Self> {
        // `parse` alone would accept a sign.
        let digits = |text: &str| text.parse().ok().filter(|_| !text.starts_with('+'));
        let (major, minor) = text.split_once('.')?;
        Some(Self::new(digits(major)?, digits(minor)?))
    }
}

impl From<[u16; 2]> for OpenclVersion {
    #[inline]
    fn from([major, minor]: [u16; 2]) -> Self {
        Self::new(major, minor)
    }
}

impl fmt::Display for OpenclVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

/// Reads `1.2`, or a driver's text such as `OpenCL 1.2 CUDA`.
impl FromStr for OpenclVersion {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let version = Self::from_number(text).or_else(|| Self::from_driver_text(text));
        version.ok_or(ParseError::new("an OpenCL version"))
    }
}
