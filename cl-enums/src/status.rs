//! What status codes mean.

use crate::{CommandExecutionStatus, Status};

impl Status {
    /// `Ok` for [`Status::Success`], and any other code as the error.
    ///
    /// ```
    /// use cl_enums::Status;
    ///
    /// assert_eq!(Status::from(0).into_result(), Ok(()));
    /// assert_eq!(Status::from(-30).into_result(), Err(Status::InvalidValue));
    /// ```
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
    ///
    /// ```
    /// use cl_enums::{CommandExecutionStatus, Status};
    ///
    /// assert_eq!(CommandExecutionStatus::Complete.error(), None);
    /// assert_eq!(CommandExecutionStatus::from(-5).error(), Some(Status::OutOfResources));
    /// ```
    #[inline]
    pub const fn error(self) -> Option<Status> {
        if self.raw() < 0 { Some(Status::from_raw(self.raw())) } else { None }
    }
}
