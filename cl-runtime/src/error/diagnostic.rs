//! One message of a compiler.

use std::fmt;

use cl_query::Printable;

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

/// A location in a source file. It prints as `file:line:column`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Location {
    /// The name that you gave the file, or the name of one of the compiler's own files.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The column in bytes, from 1.
    pub column: Option<u32>,
    /// The text of the line, if the file is one of yours. A long line is cut to 200 bytes around the column.
    pub source_line: Option<String>,
    /// The number of bytes of the line that come before `source_line`.
    pub source_offset: usize,
    /// Whether the line goes on after `source_line`.
    pub(crate) is_cut: bool,
    /// The column as an index into `source_line`, which may have replaced some bytes.
    pub(crate) caret: usize,
}

impl Location {
    pub(crate) fn new(file: &str, line: u32, column: Option<u32>) -> Self {
        Self {
            file: file.to_owned(),
            line,
            column,
            source_line: None,
            source_offset: 0,
            is_cut: false,
            caret: 0,
        }
    }
}

/// One message of a compiler. It prints as rustc's do, with the source line.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Diagnostic {
    /// How serious it is.
    pub severity: Severity,
    /// What the compiler says.
    pub message: String,
    /// The place in the source, if the compiler names one.
    pub location: Option<Location>,
    /// The neighbouring lines of the log that are not diagnostics themselves.
    pub details: Vec<String>,
}

impl fmt::Display for Severity {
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
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", Printable(&self.file), self.line)?;
        self.column.map_or(Ok(()), |column| write!(f, ":{column}"))
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.severity, Printable(&self.message))?;
        let number =
            self.location.as_ref().map_or(String::new(), |location| location.line.to_string());
        let margin = " ".repeat(number.len().max(1));
        let shown = |text: &str| Printable(&text.replace('\t', "    ")).to_string();
        if let Some(location) = &self.location {
            write!(f, "\n{margin}--> {location}")?;
        }
        if let Some(Location {
            source_line: Some(line),
            column,
            source_offset,
            is_cut,
            caret,
            ..
        }) = &self.location
        {
            let [start, end] =
                [*source_offset > 0, *is_cut].map(|is_cut| if is_cut { "..." } else { "" });
            write!(f, "\n{margin} |\n{number} | {start}{}{end}", shown(line))?;
            if let Some(before) = column.and(line.get(..*caret)) {
                write!(
                    f,
                    "\n{margin} | {}^",
                    " ".repeat(start.len() + shown(before).chars().count())
                )?;
            }
        }
        self.details.iter().try_for_each(|line| write!(f, "\n{margin} = {}", shown(line)))
    }
}

impl std::error::Error for Diagnostic {}
