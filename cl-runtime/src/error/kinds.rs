//! The error type.

use std::ffi::CString;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::PathBuf;
use std::sync::Arc;
use std::{fmt, io};

use cl_api::LoadError;
use cl_query::{OpenclVersion, Printable, ProfilingInfo, QueryError, Status};

use super::rejection::Rejection;
use super::report::BuildReport;
use crate::ffi::call::CallError;
use crate::sync::backend::{Access, Refusal};

/// The result of this crate's functions.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The reason why an operation failed.
///
/// `Display` and `Debug` both print the whole message, without any control codes that a driver has put in it. The
/// [crate's front page](crate#errors) lists the errors that any function can return.
#[derive(Clone)]
#[non_exhaustive]
pub enum Error {
    /// No OpenCL library could be opened.
    NoLibrary {
        /// Each name that was tried, with the system's reason.
        attempts: Vec<(String, String)>,
    },
    /// The library lacks an entry point.
    MissingFunction {
        /// Its name.
        function: &'static str,
    },
    /// The platform or a device is older than the operation requires.
    TooOld {
        /// The function that needs the version, or what lacks it.
        subject: &'static str,
        /// The least version that would do.
        needed: OpenclVersion,
        /// The version that the platform or the device has.
        found: OpenclVersion,
    },
    /// The device lacks an optional feature.
    MissingFeature {
        /// The feature, such as `pipes`.
        feature: &'static str,
    },
    /// The platform lacks an extension, or has a version of it with other functions.
    MissingExtension {
        /// The extension's name.
        extension: &'static str,
        /// What was found.
        reason: String,
    },
    /// A call failed.
    Call {
        /// The function's name.
        function: &'static str,
        /// The driver's status code.
        status: Status,
    },
    /// A query failed.
    Query(QueryError),
    /// A driver's version text is not `OpenCL major.minor …`.
    InvalidVersion {
        /// The text.
        text: String,
    },
    /// A driver reports an implausible number of objects, or one that keeps growing.
    InvalidCount {
        /// The function that reported it.
        function: &'static str,
        /// The count.
        count: u32,
    },
    /// A handle is null where an object is needed.
    NullHandle {
        /// Its C type.
        kind: &'static str,
    },
    /// A driver's answer cannot be right, such as a mapping's address that is not aligned.
    InvalidAnswer {
        /// What is wrong.
        reason: String,
    },
    /// An argument is wrong in a way that has no kind of its own.
    InvalidArgument {
        /// What is wrong.
        reason: String,
    },
    /// A range or a region is not inside its memory.
    OutOfBounds {
        /// The range and the bounds.
        reason: String,
    },
    /// An object belongs to another context, platform or device than the one that it is used with.
    ForeignObject {
        /// Which object, and what it is used with.
        reason: &'static str,
    },
    /// A mapping of the same memory is in the way.
    Mapped {
        /// Whether that mapping is for writing.
        is_for_writing: bool,
    },
    /// The driver did not unmap the memory, so no command can use it any more.
    NotUnmapped {
        /// The failure of the call that should have unmapped it.
        cause: Box<Error>,
    },
    /// Dropping an object of the context has failed. The context's next command reports that once, and is not enqueued.
    InDrop {
        /// The failure.
        cause: Box<Error>,
    },
    /// The host or the driver cannot allocate memory.
    OutOfMemory {
        /// How much was requested.
        bytes: u128,
    },
    /// A thread for callbacks and futures cannot be started.
    Thread {
        /// The system's error.
        cause: Arc<io::Error>,
    },
    /// The file system has refused something that a build needs.
    Io {
        /// What was tried.
        action: String,
        /// The system's error.
        cause: Arc<io::Error>,
    },
    /// A selector's text is wrong, or does not tell devices apart.
    InvalidSelector {
        /// What is wrong.
        reason: String,
    },
    /// An argument breaks a limit or a rule. The driver has refused it, or might not have survived the call.
    Rejected {
        /// The driver's status code, or the one that the specification has for it.
        status: Status,
        /// What is wrong.
        reason: String,
    },
    /// A source file cannot be read.
    Source {
        /// The file.
        path: PathBuf,
        /// The system's error.
        cause: Arc<io::Error>,
    },
    /// A program did not build.
    Build {
        /// The driver's status code.
        status: Status,
        /// Each device's log and diagnostics.
        report: BuildReport,
    },
    /// A program has no kernel of this name.
    NoKernel {
        /// The requested name.
        name: String,
        /// The names of the program's kernels, if the driver reports them.
        available: Vec<String>,
    },
    /// A kernel's signature, an argument or a work size is wrong.
    Kernel {
        /// The kernel's name.
        kernel: String,
        /// The index of the argument, if one is the cause.
        argument: Option<u32>,
        /// The driver's status code, or the one that the specification has for it.
        status: Status,
        /// What is wrong.
        reason: String,
    },
    /// Some of a set's kernels are missing, or do not have their signatures.
    Signatures {
        /// Each mistake, in the order of the kernels and their arguments.
        mistakes: Vec<Error>,
    },
    /// A command was terminated, or a user event was made to fail.
    Terminated {
        /// The event's status.
        status: Status,
    },
    /// The event has no time stamps: its queue does not profile, its command is not complete, or the driver measures
    /// no time.
    ProfilingUnavailable {
        /// The driver's status code.
        status: Status,
    },
    /// A time stamp is lower than one that must come before it.
    StampsOutOfOrder {
        /// The stamp that should be the earlier, and its value in nanoseconds.
        first: (ProfilingInfo, u64),
        /// The stamp that should be the later, and its value in nanoseconds.
        second: (ProfilingInfo, u64),
    },
    /// A command of a [`Timeline`](crate::timeline::Timeline) could not be timed.
    Labelled {
        /// The command's label.
        label: String,
        /// The reason why it could not be timed.
        cause: Box<Error>,
    },
    /// No device matches a selector.
    NoDevice {
        /// The selector, as text.
        selector: String,
        /// The devices that exist, each with the term that it fails.
        rejections: Vec<Rejection>,
        /// The errors of platforms that could not be searched.
        failures: Vec<Error>,
    },
}

// An error never changes, and only the I/O error inside it keeps the compiler from seeing that.
impl UnwindSafe for Error {}
impl RefUnwindSafe for Error {}

/// Borrows what an object knows, or repeats why it does not know it.
#[inline(always)]
pub(crate) fn require<T>(known: &Result<T>) -> Result<&T> {
    known.as_ref().map_err(Error::clone)
}

pub(crate) fn c_string(text: &str, what: &str) -> Result<CString> {
    CString::new(text).map_err(|_| Error::invalid(format!("{what} must not hold a NUL")))
}

impl Error {
    pub(crate) fn invalid(reason: impl Into<String>) -> Self {
        Self::InvalidArgument { reason: reason.into() }
    }

    pub(crate) fn rejected(status: Status, reason: impl Into<String>) -> Self {
        Self::Rejected { status, reason: reason.into() }
    }

    /// Adds a reason to a driver's refusal, if `explain` finds one.
    pub(crate) fn explained(self, explain: impl FnOnce(Status) -> Option<String>) -> Self {
        let Self::Call { status, .. } = self else { return self };
        explain(status).map_or(self, |reason| Self::Rejected { status, reason })
    }

    /// Returns whether the platform or the device lacks what was requested: a version, feature, extension or query.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// use cl_runtime::shared::{SharedBuffer, Sharing};
    ///
    /// // Use the best kind of shared memory that the device has.
    /// let shared = match SharedBuffer::<u32>::zeroed(&context, Sharing::SystemSvm, 16) {
    ///     Err(error) if error.is_unsupported() => {
    ///         SharedBuffer::zeroed(&context, Sharing::CoarseSvm, 16)?
    ///     }
    ///     other => other?,
    /// };
    /// assert_eq!(shared.len(), 16);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn is_unsupported(&self) -> bool {
        match self {
            Self::Query(error) => error.is_unsupported(),
            Self::TooOld { .. }
            | Self::MissingFeature { .. }
            | Self::MissingExtension { .. }
            | Self::Rejected { status: Status::ImageFormatNotSupported, .. }
            | Self::MissingFunction { .. } => true,
            _ => false,
        }
    }

    /// Returns the status code of the failure, if it has one.
    ///
    /// That is the driver's code. If this crate has refused the call itself, it may be the code that the specification
    /// has for the mistake.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let buffer = Buffer::<u8>::zeroed(&context, MemFlags::READ_WRITE, 4)?;
    /// let error = queue.copy(&buffer, 0..2, &buffer, 1).unwrap_err();
    /// assert_eq!(error.status(), Some(Status::MemCopyOverlap));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn status(&self) -> Option<Status> {
        match self {
            Self::Call { status, .. }
            | Self::Build { status, .. }
            | Self::Rejected { status, .. }
            | Self::Kernel { status, .. }
            | Self::Terminated { status }
            | Self::ProfilingUnavailable { status } => Some(*status),
            Self::NoKernel { .. } => Some(Status::InvalidKernelName),
            Self::Signatures { mistakes } => mistakes.first()?.status(),
            Self::Query(error) => error.status(),
            Self::Mapped { .. } => Some(Status::InvalidOperation),
            Self::Labelled { cause, .. } | Self::NotUnmapped { cause } | Self::InDrop { cause } => {
                cause.status()
            }
            _ => None,
        }
    }
}

impl From<QueryError> for Error {
    fn from(error: QueryError) -> Self {
        Self::Query(error)
    }
}

impl From<CallError> for Error {
    #[cold]
    fn from(error: CallError) -> Self {
        match error {
            CallError::Core(function, status) => match function.address() {
                Ok(_) => Self::Call { function: function.name(), status: Status::from_raw(status) },
                Err(LoadError::NoLibrary { attempts, .. }) => Self::NoLibrary {
                    attempts: attempts
                        .iter()
                        .map(|&(name, cause)| (name.to_owned(), cause.to_owned()))
                        .collect(),
                },
                Err(_) => Self::MissingFunction { function: function.name() },
            },
            CallError::Extension(function, status) => {
                Self::Call { function, status: Status::from_raw(status) }
            }
            CallError::MissingExtensionFunction(function) => Self::MissingFunction { function },
            CallError::TooOld(function, found) => {
                Self::TooOld { subject: function.name(), needed: function.since(), found }
            }
            CallError::InvalidCount(function, count) => {
                Self::InvalidCount { function: function.name(), count }
            }
            CallError::ListTooLong(len) => {
                Self::invalid(format!("a list of {len} items is too long for OpenCL"))
            }
            CallError::NullHandle(kind) => Self::NullHandle { kind },
        }
    }
}

#[cfg(feature = "extensions")]
impl From<crate::ffi::tables::MissingExtension> for Error {
    fn from(missing: crate::ffi::tables::MissingExtension) -> Self {
        Self::MissingExtension { extension: missing.0, reason: missing.1 }
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Terminated(status) => Self::Terminated { status: Status::from_raw(status) },
            Refusal::Mapped(access) => Self::Mapped { is_for_writing: access == Access::Write },
            Refusal::StatusIsSet => Self::rejected(
                Status::InvalidOperation,
                "the user event's status has been set already",
            ),
            Refusal::Thread(cause) => Self::Thread { cause: Arc::new(cause) },
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoLibrary { attempts } => {
                f.write_str("cannot load OpenCL: install a driver, or name a library in CL_RUNTIME_LIBRARY. Tried:")?;
                for (name, cause) in attempts {
                    write!(f, "\n  {} ({})", Printable(name), Printable(cause))?;
                }
                Ok(())
            }
            Self::MissingFunction { function } => write!(f, "the OpenCL library lacks {function}"),
            Self::TooOld { subject, needed, found } => {
                write!(f, "{subject}: OpenCL {needed} is needed, but this is {found}")
            }
            Self::MissingFeature { feature } => write!(f, "the device does not support {feature}"),
            Self::MissingExtension { reason, .. } => Printable(reason).fmt(f),
            Self::Kernel { kernel, status, reason, .. } => {
                write!(f, "kernel `{}`: {} ({status})", Printable(kernel), Printable(reason))
            }
            Self::Signatures { mistakes } => {
                f.write_str("the kernels do not have these signatures:")?;
                mistakes.iter().try_for_each(|mistake| write!(f, "\n- {mistake}"))
            }
            Self::Terminated { status } => {
                write!(f, "a command was terminated with status {status}")
            }
            Self::Call { function, status } => write!(f, "{function} failed with status {status}"),
            Self::Query(error) => error.fmt(f),
            Self::InvalidVersion { text } => write!(
                f,
                "the driver's version \"{}\" is not `OpenCL major.minor`",
                Printable(text)
            ),
            Self::InvalidCount { function, count } => {
                write!(f, "{function} reports an impossible count of {count}")
            }
            Self::NullHandle { kind } => write!(f, "the {kind} is null"),
            Self::InvalidAnswer { reason }
            | Self::InvalidArgument { reason }
            | Self::InvalidSelector { reason }
            | Self::OutOfBounds { reason } => Printable(reason).fmt(f),
            Self::ForeignObject { reason } => f.write_str(reason),
            Self::Mapped { is_for_writing } => {
                let purpose = if *is_for_writing { "writing" } else { "reading" };
                write!(f, "the memory is mapped for {purpose}: drop the mapping first")
            }
            Self::NotUnmapped { cause } => {
                write!(f, "the memory cannot be used, since it was not unmapped: {cause}")
            }
            Self::InDrop { cause } => {
                write!(f, "dropping an object of this context has failed: {cause}")
            }
            Self::OutOfMemory { bytes } => write!(f, "cannot allocate {bytes} bytes"),
            Self::Thread { cause } => write!(f, "cannot start a thread: {cause}"),
            Self::Io { action, cause } => write!(f, "cannot {}: {cause}", Printable(action)),
            Self::Rejected { status, reason } => write!(f, "{} ({status})", Printable(reason)),
            Self::Source { path, cause } => {
                write!(f, "cannot read {}: {cause}", Printable(&path.to_string_lossy()))
            }
            Self::Build { status, report } => {
                write!(f, "the program did not build ({status})\n\n")?;
                report.write(f, true)
            }
            Self::NoKernel { name, available } => {
                write!(f, "the program has no kernel `{}`", Printable(name))?;
                for (index, name) in available.iter().enumerate() {
                    write!(
                        f,
                        "{} `{}`",
                        if index == 0 { "; it has" } else { "," },
                        Printable(name)
                    )?;
                }
                Ok(())
            }
            Self::ProfilingUnavailable { status } => write!(
                f,
                "the event has no time stamps ({status}): it must be a complete command of a queue with PROFILING_ENABLE, on a driver that measures time"
            ),
            Self::StampsOutOfOrder { first, second } => {
                write!(f, "{} ({} ns) is before {} ({} ns)", second.0, second.1, first.0, first.1)
            }
            Self::Labelled { label, cause } => write!(f, "`{}`: {cause}", Printable(label)),
            Self::NoDevice { selector, rejections, failures } => {
                match selector.as_str() {
                    "" => f.write_str("there is no OpenCL device")?,
                    selector => write!(f, "no OpenCL device matches `{}`", Printable(selector))?,
                }
                for rejection in rejections {
                    write!(f, "\n  {rejection}")?;
                }
                for failure in failures {
                    write!(f, "\n  a platform was skipped: {failure}")?;
                }
                Ok(())
            }
        }
    }
}

// `main` and `unwrap` print errors through `Debug`, and a build's diagnostics should be readable there.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            Self::Query(cause) => Some(cause),
            Self::Labelled { cause, .. } | Self::NotUnmapped { cause } | Self::InDrop { cause } => {
                Some(&**cause)
            }
            Self::Thread { cause } | Self::Io { cause, .. } | Self::Source { cause, .. } => {
                Some(&**cause)
            }
            Self::NoDevice { failures, .. } => Some(failures.first()?),
            Self::Build { report, .. } => Some(report.errors().next()?),
            _ => None,
        }
    }
}
