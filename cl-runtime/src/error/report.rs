//! What a build said, device by device.

use std::fmt;

use cl_query::{Printable, QueryError};

use super::diagnostic::{Diagnostic, Severity};
use crate::ffi::device::Device;

/// What the compiler said in one build.
///
/// `Display` prints every diagnostic except remarks, and prints nothing if there is none.
///
/// # Examples
///
/// ```
#[doc = setup!()]
/// let source = "kernel void broken(global int *x) {\n    x[0] = missing;\n}";
/// let outcome = Program::builder().source("broken.cl", source).build(&context);
/// let Err(Error::Build { report, .. }) = outcome else { panic!("the build must fail") };
///
/// let location = report.errors().find_map(|error| error.location.as_ref()).unwrap();
/// assert_eq!((location.file.as_str(), location.line), ("broken.cl", 2));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BuildReport {
    /// One log for each device that the program was built for.
    pub logs: Vec<DeviceLog>,
    /// Whether the program came from the binary cache. The logs are then those of its first build.
    pub is_cache_hit: bool,
    /// What we know of a failure, besides the logs.
    pub(crate) cause: Option<String>,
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
    pub(crate) device_name: Option<String>,
}

impl BuildReport {
    /// Iterates over the diagnostics of all devices.
    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.logs.iter().flat_map(|log| &log.diagnostics)
    }

    /// Iterates over the errors of all devices.
    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics().filter(|diagnostic| diagnostic.severity == Severity::Error)
    }

    /// Iterates over the warnings of all devices.
    pub fn warnings(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics().filter(|diagnostic| diagnostic.severity == Severity::Warning)
    }

    /// After a failure that no diagnostic explains, the raw logs are written instead.
    pub(crate) fn write(&self, f: &mut fmt::Formatter<'_>, has_failed: bool) -> fmt::Result {
        let shows_raw = has_failed && self.errors().next().is_none();
        if let Some(cause) = &self.cause {
            writeln!(f, "note: {}", Printable(cause))?;
        }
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
                writeln!(f, "On {}:", log.device_name.as_deref().unwrap_or("a device"))?;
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

impl fmt::Display for BuildReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, false)
    }
}
