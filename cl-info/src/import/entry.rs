//! What the readers of all formats produce.

use super::paste::{Line, is_wrapped_rest};

pub(super) const PLATFORM_NAME: &str = "CL_PLATFORM_NAME";

/// clinfo describes each platform, and then names each one again with its devices.
pub(super) enum Entry {
    PlatformCount(String),
    /// A query's C name, and its answer as `clinfo --raw` prints it.
    Answer(String, String),
    /// Devices follow, of the platform with this index, or of one that is not named.
    Listing(Option<usize>),
    DeviceCount(String),
    NewDevice,
    /// Devices follow that the machine does not have.
    Offline,
    End,
    SecondOutput,
    UnknownLabel(String),
    /// A label, and the value that cannot be read.
    Unreadable(String, String),
    /// The query or the label of a value that is not all there, or may not be.
    Incomplete(String),
}

impl Entry {
    pub(super) fn answer(query: &str, text: impl Into<String>) -> Self {
        Self::Answer(query.to_owned(), text.into())
    }
}

/// Takes a line without a known label that may be the rest of the last answer, and says whether it was one.
///
/// Whole names of extensions are put back. Any other answer is dropped, since the line may also be prose, and a word may
/// have been cut in two.
pub(super) fn take_wrapped(entries: &mut [Entry], rest: Line<'_>) -> bool {
    let Some(last) = entries.last_mut().filter(|_| rest.may_continue) else { return false };
    match last {
        Entry::Answer(query, list)
            if query.ends_with("_EXTENSIONS")
                && rest.text.starts_with("cl_")
                && is_wrapped_rest(rest.text)
                && !rest.may_be_cut =>
        {
            list.extend([if list.is_empty() { "" } else { " " }, rest.text]);
        }
        Entry::Answer(query, _) => *last = Entry::Incomplete(std::mem::take(query)),
        Entry::Incomplete(_) => {}
        _ => return false,
    }
    true
}
