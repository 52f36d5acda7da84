//! Why a recording cannot be read.

use std::fmt;

use cl_query::Printable;

/// Why a recording cannot be read: one message, with the line and column where there are any.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(pub(crate) String);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Printable(&self.0).fmt(f)
    }
}

impl std::error::Error for Error {}
