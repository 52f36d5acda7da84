//! Events that the host completes.

use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::reference::RawHandle;
use crate::{CommandExecutionStatus, Context, Event, Result};

/// An event that the host completes, to hold commands back. It dereferences to [`Event`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct UserEvent(Tracked);

/// Compares, hashes and prints as its event does.
#[derive(Clone)]
struct Tracked {
    listed: Arc<Listed>,
    event: Event,
}

/// The context of each user event that is not complete, and the event.
fn incomplete() -> MutexGuard<'static, Vec<(RawHandle, RawHandle)>> {
    static INCOMPLETE: Mutex<Vec<(RawHandle, RawHandle)>> = Mutex::new(Vec::new());
    INCOMPLETE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Takes an event off that list once nothing can complete it.
struct Listed(RawHandle);

impl Drop for Listed {
    fn drop(&mut self) {
        forget_incomplete(self.0);
    }
}

fn forget_incomplete(event: RawHandle) {
    incomplete().retain(|(_, listed)| *listed != event);
}

/// Whether commands of the context may be waiting for the host.
pub(crate) fn has_incomplete_user_event(context: &Context) -> bool {
    incomplete().iter().any(|(listed, _)| listed.0 == context.as_ptr())
}

impl UserEvent {
    /// An event that is not complete yet.
    #[inline]
    pub fn new(context: &Context) -> Result<Self> {
        let event = Event::user(context)?;
        let raw = RawHandle(event.as_ptr());
        incomplete().push((RawHandle(context.as_ptr()), raw));
        Ok(Self(Tracked { listed: Arc::new(Listed(raw)), event }))
    }

    /// Completes the event, which lets the commands that wait for it run. It can be done once.
    #[inline]
    pub fn set_complete(&self) -> Result<()> {
        forget_incomplete(self.0.listed.0);
        // SAFETY: the event is live.
        unsafe {
            call!(clSetUserEventStatus(self.as_ptr(), CommandExecutionStatus::Complete.raw()))
        }
    }
}

impl Deref for UserEvent {
    type Target = Event;

    #[inline]
    fn deref(&self) -> &Event {
        &self.0.event
    }
}

impl PartialEq for Tracked {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.event == other.event
    }
}

impl Eq for Tracked {}

impl Hash for Tracked {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.event.hash(state);
    }
}

impl std::fmt::Debug for Tracked {
    #[inline]
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.event.fmt(f)
    }
}
