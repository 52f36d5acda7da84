//! Everything that can go wrong.

pub(crate) mod diagnostic;
pub(crate) mod kinds;
pub(crate) mod rejection;
pub(crate) mod report;
