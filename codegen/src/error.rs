//! The generator's one error type.

use std::fmt::{self, Write};
use std::path::{Path, PathBuf};

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Why generation stopped: one message, with the file and line where there is one.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(String);

impl Error {
    pub(crate) fn new(message: impl fmt::Display) -> Self {
        Self(printable(message))
    }

    pub(crate) fn at(location: &Location, message: impl fmt::Display) -> Self {
        Self::new(format_args!("{location}: {message}"))
    }

    pub(crate) fn not_ours(path: &Path) -> Self {
        Self::io(
            "replace",
            path,
            "cl-codegen did not write it; move it away or choose another folder",
        )
    }

    pub(crate) fn io(action: &str, path: &Path, cause: impl fmt::Display) -> Self {
        Self::new(format_args!("cannot {action} {}: {cause}", path.display()))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

// A build script's `main` prints its error through `Debug`.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// How the user has set the options. A message names what they can type there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Interface {
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    Command,
    Library,
}

impl Interface {
    pub(crate) fn choose<T>(self, flag: T, method: T) -> T {
        if self == Self::Command { flag } else { method }
    }
}

/// A line of a header or a table.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Location {
    pub file: PathBuf,
    pub line: usize,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.line == 0 {
            return f.write_str("no longer in the headers");
        }
        write!(f, "{}:{}", self.file.display(), self.line)
    }
}

/// Whether a terminal, an editor or rustc would act on the character instead of showing it.
pub(crate) fn is_control(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// Messages quote headers and tables, whose text must not reach a terminal as control codes.
pub(crate) fn printable(message: impl fmt::Display) -> String {
    let mut text = String::new();
    for character in message.to_string().chars() {
        if character != '\n' && is_control(character) {
            let _ = write!(text, "{}", character.escape_default());
        } else {
            text.push(character);
        }
    }
    text
}
