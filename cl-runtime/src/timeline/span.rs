//! What the summary and the trace are made from.

use crate::object::event::Event;
use crate::object::profile::Profile;

/// A command that is complete.
#[cfg_attr(not(feature = "trace"), allow(dead_code))]
pub(super) struct Span<'a> {
    pub label: &'a str,
    pub event: &'a Event,
    pub profile: Profile,
    pub duration: std::time::Duration,
}
