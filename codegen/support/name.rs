//! What is known about each C name, and the conversions between names and values.

use core::fmt;
use core::str::FromStr;

use super::OpenclVersion;

/// One C name of a value, with what the headers and the specification say about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Name {
    /// The name, such as `CL_DEVICE_TYPE`.
    pub c_name: &'static str,
    /// For a key, the C type of its answer, where that is known.
    pub c_type: Option<&'static str>,
    /// The core version that introduced the name.
    pub since: Option<OpenclVersion>,
    /// The core version that deprecated it.
    pub deprecated: Option<OpenclVersion>,
    /// The extension that defines it.
    pub extension: Option<&'static str>,
    /// The major, minor and patch version of that extension that added it, if the first one lacked it.
    pub extension_version: Option<[u16; 3]>,
    /// For a key, the unit of its answer, such as `bytes`, `MHz` or `ns`.
    pub unit: Option<&'static str>,
    /// For a platform or device key, the part of a report that it belongs in, such as `memory`.
    pub topic: Option<&'static str>,
    /// Whether a driver may leave the key unanswered though it has the version or extension.
    pub is_optional: bool,
    value: i64,
}

// Generated crates call these, so they are stable. One from few or old headers may not use every setter.
#[allow(dead_code)]
#[doc(hidden)]
impl Name {
    pub const fn new(c_name: &'static str, value: i64) -> Self {
        Self {
            c_name,
            c_type: None,
            since: None,
            deprecated: None,
            extension: None,
            extension_version: None,
            unit: None,
            topic: None,
            is_optional: false,
            value,
        }
    }

    pub const fn returns(self, c_type: &'static str) -> Self {
        Self { c_type: Some(c_type), ..self }
    }

    pub const fn since(self, major: u16, minor: u16) -> Self {
        Self { since: Some(OpenclVersion::new(major, minor)), ..self }
    }

    pub const fn deprecated(self, major: u16, minor: u16) -> Self {
        Self { deprecated: Some(OpenclVersion::new(major, minor)), ..self }
    }

    pub const fn extension(self, extension: &'static str) -> Self {
        Self { extension: Some(extension), ..self }
    }

    pub const fn unit(self, unit: &'static str) -> Self {
        Self { unit: Some(unit), ..self }
    }

    pub const fn topic(self, topic: &'static str) -> Self {
        Self { topic: Some(topic), ..self }
    }

    pub const fn extension_version(self, major: u16, minor: u16, patch: u16) -> Self {
        Self { extension_version: Some([major, minor, patch]), ..self }
    }

    pub const fn optional(self) -> Self {
        Self { is_optional: true, ..self }
    }

    /// The names of `value`, in a table that is sorted by value.
    pub fn of_value(table: &'static [Name], value: i64) -> &'static [Name] {
        let start = table.partition_point(|name| name.value < value);
        let end = table.partition_point(|name| name.value <= value);
        &table[start..end]
    }

    /// Writes the first name. A value without one is written in hexadecimal, or in decimal if negative.
    pub fn write(names: &[Name], value: i128, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match names.first() {
            Some(name) => f.pad(name.c_name),
            None if value < 0 => write!(f, "{value}"),
            None => write!(f, "{value:#X}"),
        }
    }

    /// Reads a name of the table, or a number.
    pub fn parse(table: &[Name], text: &str) -> Option<i128> {
        match (table.iter().find(|name| name.c_name == text), text.strip_prefix("0x")) {
            (Some(name), _) => Some(name.value.into()),
            (None, Some(digits)) => u64::from_str_radix(digits, 16).ok().map(i128::from),
            (None, None) => text.parse().ok(),
        }
    }
}

/// What all the generated enums share, for code that is generic over them.
pub trait Enumeration: Copy + Eq + fmt::Debug + fmt::Display + FromStr + 'static {
    /// Every named value, once.
    const ALL: &'static [Self];

    /// The C names of this value, the one that it prints as first. Empty for an unknown value.
    fn names(self) -> &'static [Name];
}

/// Text that is neither a name nor a number of the type that it was parsed as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ParseError {
    expected: &'static str,
}

impl ParseError {
    #[doc(hidden)]
    pub const fn new(expected: &'static str) -> Self {
        Self { expected }
    }
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the text is not {}", self.expected)
    }
}

impl core::error::Error for ParseError {}
