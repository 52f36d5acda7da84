//! Why a function cannot be called.

use core::fmt;

use super::{CL_VERSION_MAJOR, CL_VERSION_MINOR, CL_VERSION_PATCH, Status};

/// Why a function or an extension cannot be loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LoadError {
    /// No OpenCL library could be opened.
    #[non_exhaustive]
    NoLibrary {
        /// Each name that was tried, with the system's reason.
        attempts: &'static [(&'static str, &'static str)],
    },
    /// The library lacks a function.
    #[non_exhaustive]
    MissingFunction {
        /// Its name.
        function: &'static str,
    },
    /// Neither the platform nor any of its devices lists the extension.
    #[non_exhaustive]
    MissingExtension {
        /// Its name.
        extension: &'static str,
    },
    /// The platform lists the extension, but has none of its functions.
    #[non_exhaustive]
    EmptyExtension {
        /// Its name.
        extension: &'static str,
    },
    /// The driver's version of the extension is not known to have the signatures of the headers.
    #[non_exhaustive]
    OtherVersion {
        /// The extension's name.
        extension: &'static str,
        /// The driver's `cl_version` of it, if the driver reports one.
        found: Option<u32>,
        /// The first version with these signatures.
        oldest: u32,
        /// The last version that is known to have them, if the extension is provisional.
        newest: Option<u32>,
    },
    /// A query for the platform's extensions failed.
    #[non_exhaustive]
    Query {
        /// The function's name.
        function: &'static str,
        /// Its status, or `CL_OUT_OF_HOST_MEMORY` for an answer beyond 16 MiB.
        status: Status,
    },
}

impl fmt::Display for LoadError {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::NoLibrary { attempts } => {
                f.write_str("cannot load OpenCL: install a driver, or name a library in ")?;
                f.write_str("CL_RUNTIME_LIBRARY. Tried:")?;
                attempts.iter().try_for_each(|(name, cause)| {
                    write!(f, "\n  {} ({})", name.escape_debug(), cause.escape_debug())
                })
            }
            Self::MissingFunction { function } => write!(f, "the OpenCL library lacks {function}"),
            Self::MissingExtension { extension } => {
                write!(f, "the platform does not support {extension}")
            }
            Self::EmptyExtension { extension } => {
                write!(f, "the platform lists {extension}, but has none of its functions")
            }
            Self::OtherVersion { extension, found, oldest, newest } => {
                match found {
                    Some(found) => write!(f, "the platform has {extension} {}", Dotted(found))?,
                    None => write!(f, "the platform reports no version of {extension}")?,
                }
                write!(f, ", and these signatures are those of {}", Dotted(oldest))?;
                match newest {
                    Some(newest) => write!(f, " to {}", Dotted(newest)),
                    None => f.write_str(" and later"),
                }
            }
            Self::Query { function, status } => write!(f, "{function} failed with status {status}"),
        }
    }
}

impl core::error::Error for LoadError {}

struct Dotted(u32);

impl fmt::Display for Dotted {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(packed) = *self;
        let (major, minor) = (CL_VERSION_MAJOR(packed), CL_VERSION_MINOR(packed));
        write!(f, "{major}.{minor}.{}", CL_VERSION_PATCH(packed))
    }
}
