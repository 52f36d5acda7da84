//! Why a query failed.

use alloc::string::String;
use core::fmt;

use crate::{InfoGroup, MAX_ANSWER_BYTES, Printable, Size, Status};

/// Which query an error is about. It prints as the query's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Query {
    group: &'static str,
    key: u32,
    name: &'static str,
}

impl Query {
    /// `label` is for a key that the group has no name for, and may be empty.
    pub(crate) fn new<G: InfoGroup>(key: u32, label: &'static str) -> Self {
        Self { group: G::C_TYPE, key, name: G::key_name(key).unwrap_or(label) }
    }

    /// The C type of the query's group, such as `cl_device_info`.
    pub fn group(self) -> &'static str {
        self.group
    }

    /// The query's number.
    pub fn key(self) -> u32 {
        self.key
    }

    /// The query's C name, or the name in its declaration.
    pub fn name(self) -> Option<&'static str> {
        Some(self.name).filter(|name| !name.is_empty())
    }
}

impl fmt::Display for Query {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => f.write_str(name),
            None => write!(f, "{} {:#X}", self.group, self.key),
        }
    }
}

/// What an accessor returns.
pub type QueryResult<T> = Result<T, QueryError>;

/// Why a query failed.
///
/// ```
/// use cl_query::prelude::*;
///
/// # // SAFETY: `reply` writes within the buffer, and no answer holds a pointer.
/// # let device = unsafe { cl_query::FnSource::<DeviceInfo, _>::new(|call| match call.key().into() {
/// #     DeviceInfo::MaxComputeUnits => call.reply(&64_u32.to_ne_bytes()),
/// #     _ => cl_query::Status::InvalidValue.raw(),
/// # }) };
/// let error = device.warp_size_nv().unwrap_err();
/// assert!(error.is_unsupported());
/// assert_eq!(error.to_string(), "CL_DEVICE_WARP_SIZE_NV is unsupported (CL_INVALID_VALUE)");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum QueryError {
    /// The driver does not know the query, or the query does not apply to this object.
    Unsupported {
        /// The query.
        query: Query,
        /// How the driver said so.
        status: Status,
    },
    /// The answer's size does not fit the result type.
    WrongSize {
        /// The query.
        query: Query,
        /// What the result type takes.
        expected: Size,
        /// How many bytes the driver returned.
        actual: usize,
    },
    /// The result type contradicts the C type of the query's answer.
    WrongType {
        /// The query.
        query: Query,
        /// The C type.
        c_type: &'static str,
    },
    /// An enum of answers has no variant for the key.
    Undeclared {
        /// The query.
        query: Query,
        /// The enum's name.
        answers: &'static str,
    },
    /// The driver failed in another way.
    Driver {
        /// The query.
        query: Query,
        /// The driver's status code.
        status: Status,
    },
    /// The driver claims a size above [`MAX_ANSWER_BYTES`], or above what can be allocated.
    TooLarge {
        /// The query.
        query: Query,
        /// The claimed size in bytes.
        size: usize,
    },
    /// The answer grew at each call.
    Unstable {
        /// The query.
        query: Query,
    },
    /// The answer makes no sense, or the result type cannot hold it.
    Invalid {
        /// The query.
        query: Query,
        /// What is wrong with the answer.
        reason: String,
    },
    /// The query cannot be made in this way, such as with this result type.
    Refused {
        /// The query.
        query: Query,
        /// Why not.
        reason: &'static str,
    },
    /// The OpenCL library lacks the function that answers the query.
    MissingFunction {
        /// The query.
        query: Query,
        /// The function's name.
        function: &'static str,
    },
}

impl QueryError {
    /// The query.
    pub fn query(&self) -> Query {
        match self {
            Self::Unsupported { query, .. }
            | Self::WrongSize { query, .. }
            | Self::WrongType { query, .. }
            | Self::Undeclared { query, .. }
            | Self::Driver { query, .. }
            | Self::TooLarge { query, .. }
            | Self::Unstable { query }
            | Self::Invalid { query, .. }
            | Self::Refused { query, .. }
            | Self::MissingFunction { query, .. } => *query,
        }
    }

    /// The driver's status code, if the driver reported the failure.
    pub fn status(&self) -> Option<Status> {
        match self {
            Self::Unsupported { status, .. } | Self::Driver { status, .. } => Some(*status),
            _ => None,
        }
    }

    /// Whether this is [`Unsupported`](Self::Unsupported).
    pub fn is_unsupported(&self) -> bool {
        matches!(self, Self::Unsupported { .. })
    }
}

impl fmt::Display for QueryError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ", self.query())?;
        match self {
            Self::Unsupported { status, .. } => write!(f, "is unsupported ({status})"),
            Self::WrongSize { expected, actual, .. } => {
                write!(f, "has the wrong size: {actual} bytes, expected {expected}")
            }
            Self::WrongType { c_type, .. } => {
                write!(f, "returns `{c_type}`, which the result type contradicts")
            }
            Self::Undeclared { answers, .. } => write!(f, "is not among the queries of {answers}"),
            Self::Driver { status, .. } => write!(f, "failed with status {status}"),
            Self::TooLarge { size, .. } => {
                write!(
                    f,
                    "claims {size} bytes, more than the limit of {MAX_ANSWER_BYTES} or than free memory"
                )
            }
            Self::Unstable { .. } => f.write_str("changes its size each time it is queried"),
            Self::Invalid { reason, .. } => {
                write!(f, "has an invalid answer: {}", Printable(reason))
            }
            Self::Refused { reason, .. } => write!(f, "is refused: {reason}"),
            Self::MissingFunction { function, .. } => {
                write!(f, "needs {function}, which the OpenCL library lacks")
            }
        }
    }
}

impl core::error::Error for QueryError {}

/// Adds `optional` to a query's result.
///
/// ```
/// use cl_query::prelude::*;
///
/// # // SAFETY: `reply` writes within the buffer, and no answer holds a pointer.
/// # let device = unsafe { cl_query::FnSource::<DeviceInfo, _>::new(|call| match call.key().into() {
/// #     DeviceInfo::MaxComputeUnits => call.reply(&64_u32.to_ne_bytes()),
/// #     _ => cl_query::Status::InvalidValue.raw(),
/// # }) };
/// assert_eq!(device.max_compute_units().optional()?, Some(64));
/// assert_eq!(device.warp_size_nv().optional()?, None);
/// # Ok::<(), cl_query::QueryError>(())
/// ```
pub trait Optional<T> {
    /// `None` if the query is unsupported. Any other failure stays an error, which `ok` would hide.
    ///
    /// # Errors
    ///
    /// The query is supported, and has failed.
    fn optional(self) -> Result<Option<T>, QueryError>;
}

impl<T> Optional<T> for Result<T, QueryError> {
    fn optional(self) -> Result<Option<T>, QueryError> {
        match self {
            Err(error) if error.is_unsupported() => Ok(None),
            other => other.map(Some),
        }
    }
}
