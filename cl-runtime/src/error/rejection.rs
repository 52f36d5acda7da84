//! Why a selector did not choose a device.

use std::fmt;

use cl_query::Printable;

/// A device that a selector did not choose.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rejection {
    /// The device's display name.
    pub device: String,
    /// Its platform's name.
    pub platform: String,
    /// The first of the selector's terms that it fails, as text.
    pub term: String,
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let device = if self.device.is_empty() { "a device" } else { &self.device };
        write!(f, "{}", Printable(device))?;
        if !self.platform.is_empty() {
            write!(f, " on {}", Printable(&self.platform))?;
        }
        write!(f, " fails `{}`", Printable(&self.term))
    }
}
