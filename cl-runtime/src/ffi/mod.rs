//! Calls into OpenCL, its calls back, and references to its objects.

pub(crate) mod call;
pub(crate) mod callbacks;
pub(crate) mod choice;
pub(crate) mod device;
pub(crate) mod first_query;
pub(crate) mod lock;
pub(crate) mod owned;
pub(crate) mod resident;
pub(crate) mod tables;
