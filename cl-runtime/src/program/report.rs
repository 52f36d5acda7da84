//! What a build said, device by device.

use std::fmt;

use super::log::{self, Entry};
use super::names::Names;
use super::scan::literal_name;
use super::{Diagnostic, Severity, excerpt};
use crate::{Device, Error, Identify, Printable, QueryError, Status};

/// What the compiler said in one build. It prints every diagnostic but remarks, and nothing if there is none.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BuildReport {
    /// One for each device that was built for.
    pub logs: Vec<DeviceLog>,
    /// Whether the program came from the binary cache. The logs are then those of its first build.
    pub is_cache_hit: bool,
}

/// What the compiler said for one device.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeviceLog {
    /// The device.
    pub device: Device,
    /// The log as the driver returned it, or why it returned none.
    pub raw: Result<String, QueryError>,
    /// The messages in the log, in order.
    pub diagnostics: Vec<Diagnostic>,
}

impl BuildReport {
    #[inline]
    pub(super) fn of(logs: Vec<(Device, Result<String, QueryError>)>, names: &Names<'_>) -> Self {
        let parse = |(device, raw): (Device, Result<String, QueryError>)| {
            let entries = log::parse(raw.as_deref().unwrap_or_default(), names);
            DeviceLog {
                diagnostics: entries.into_iter().map(|entry| entry.diagnostic).collect(),
                device,
                raw,
            }
        };
        Self { logs: logs.into_iter().map(parse).collect(), is_cache_hit: false }
    }

    /// The error for a build that has failed.
    #[inline]
    pub(super) fn into_error(self, status: Status, names: &Names<'_>) -> Error {
        let raw = self.logs.first().and_then(|log| log.raw.as_deref().ok());
        let entries = log::parse(raw.unwrap_or_default(), names);
        let first = entries.iter().find(|entry| entry.diagnostic.severity == Severity::Error);
        first
            .and_then(|entry| plain_include_error(entry, names))
            .unwrap_or(Error::Build { status, report: self })
    }

    /// The diagnostics of all devices.
    #[inline]
    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.logs.iter().flat_map(|log| &log.diagnostics)
    }

    /// The errors of all devices.
    #[inline]
    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics().filter(|diagnostic| diagnostic.severity == Severity::Error)
    }

    /// The warnings of all devices.
    #[inline]
    pub fn warnings(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics().filter(|diagnostic| diagnostic.severity == Severity::Warning)
    }

    /// After a failure that no diagnostic explains, the raw logs are written instead.
    #[inline]
    pub(crate) fn write(&self, f: &mut fmt::Formatter<'_>, has_failed: bool) -> fmt::Result {
        let shows_raw = has_failed && self.errors().next().is_none();
        if shows_raw && self.logs.is_empty() {
            writeln!(f, "The driver returned no log.")?;
        }
        for log in &self.logs {
            let mut shown = log
                .diagnostics
                .iter()
                .filter(|diagnostic| diagnostic.severity > Severity::Remark)
                .peekable();
            if self.logs.len() > 1 && (shows_raw || shown.peek().is_some()) {
                writeln!(f, "On {}:", log.device.display_name().as_deref().unwrap_or("a device"))?;
            }
            match &log.raw {
                Ok(raw) if shows_raw && raw.trim().is_empty() => writeln!(f, "The log is empty.")?,
                Ok(raw) if shows_raw => writeln!(f, "{:#}", Printable(raw.trim()))?,
                Err(error) if shows_raw => writeln!(f, "There is no log: {error}")?,
                _ => shown.try_for_each(|diagnostic| writeln!(f, "{diagnostic}\n"))?,
            }
        }
        Ok(())
    }
}

/// If the error is a missing or endless `#include "…"` that stands under no condition but its file's guard.
#[inline]
fn plain_include_error(entry: &Entry, names: &Names<'_>) -> Option<Error> {
    let (location, message) = (entry.diagnostic.location.as_ref()?, &entry.diagnostic.message);
    let directive = |line: &[u8]| {
        Some(String::from_utf8_lossy(line).trim_start().strip_prefix('#')?.trim().to_owned())
    };
    let operand = directive(location.source_line.as_ref()?.as_bytes())?;
    let name = literal_name(operand.strip_prefix("include")?.trim_start())
        .filter(|_| operand.contains('"'))?;
    let reason = if ["file not found", "open source file"]
        .iter()
        .any(|words| message.contains(words))
    {
        format!(
            "cannot find the include `{name}` beside the file, among the headers or in the include folders"
        )
    } else if message.contains("nested too deeply") {
        format!("the include of `{name}` never ends; add an include guard")
    } else {
        return None;
    };
    let text = names.text(entry.origin.as_ref()?)?;
    let before: Vec<_> =
        excerpt::lines(&text).take(location.line as usize).filter_map(directive).collect();
    let count = |start: &str| before.iter().filter(|line| line.starts_with(start)).count();
    let has_guard = matches!(&before[..], [test, define, ..] if test.starts_with("ifndef") && define.starts_with("define"));
    let is_plain = count("if") <= count("endif") + usize::from(has_guard);
    is_plain.then(|| Error::Include { file: location.file.clone(), line: location.line, reason })
}

impl fmt::Display for BuildReport {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, false)
    }
}
