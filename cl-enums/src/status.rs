//! What status codes mean.

use crate::{CommandExecutionStatus, Status};

impl Status {
    /// `Ok` for [`Status::Success`], and any other code as the error.
    #[inline]
    pub const fn into_result(self) -> Result<(), Self> {
        match self {
            Self::Success => Ok(()),
            failure => Err(failure),
        }
    }
}

impl CommandExecutionStatus {
    /// Why the command failed, if it did: a negative execution status is a status code.
    #[inline]
    pub const fn error(self) -> Option<Status> {
        if self.raw() < 0 { Some(Status::from_raw(self.raw())) } else { None }
    }
}
