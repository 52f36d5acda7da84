//! One message of a compiler.

use std::fmt;

use super::include::{Expansion, SourceFile};
use crate::Printable;

/// How serious a message is, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// The optimiser's commentary.
    Remark,
    /// More about the message before it.
    Note,
    /// Something that may be a mistake.
    Warning,
    /// Something that stops the build.
    Error,
}

/// A place in a source file. It prints as `file:line:column`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Location {
    /// The file, by the name that the user gave it, or one of the compiler's own.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The column in bytes, from 1.
    pub column: Option<u32>,
    /// The text of the line, where the file is the user's.
    pub source_line: Option<String>,
}

/// One message of a compiler. It prints as rustc's do, with the source line.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Diagnostic {
    /// How serious it is.
    pub severity: Severity,
    /// What the compiler says.
    pub message: String,
    /// Where, if it says so.
    pub location: Option<Location>,
}

impl Diagnostic {
    /// Reads any driver's build log, for a program that was built elsewhere from `source`.
    ///
    /// Drivers make up a name for the source, and the diagnostics have `file` in its place.
    #[inline]
    pub fn parse_log(log: &str, file: &str, source: &str) -> Vec<Self> {
        super::log::parse(log, &Expansion::of_one(SourceFile::new(file.into(), source, None)))
    }
}

impl fmt::Display for Severity {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Remark => "remark",
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

impl fmt::Display for Location {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", Printable(&self.file), self.line)?;
        self.column.map_or(Ok(()), |column| write!(f, ":{column}"))
    }
}

impl fmt::Display for Diagnostic {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.severity, Printable(&self.message))?;
        let Some(location) = &self.location else { return Ok(()) };
        let number = location.line.to_string();
        let margin = " ".repeat(number.len());
        write!(f, "\n{margin}--> {location}")?;
        let Some(line) = &location.source_line else { return Ok(()) };
        let shown = |text: &str| Printable(&text.replace('\t', "    ")).to_string();
        write!(f, "\n{margin} |\n{number} | {}", shown(line))?;
        let before = location
            .column
            .and_then(|column| line.get(..(column as usize).saturating_sub(1).min(line.len())));
        before.map_or(Ok(()), |before| {
            write!(f, "\n{margin} | {}^", " ".repeat(shown(before).chars().count()))
        })
    }
}
