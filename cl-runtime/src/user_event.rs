//! Events that the host completes, and the rule that no object is released while a command waits for one.

use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};

use crate::reference::{self, RawHandle};
use crate::{CommandExecutionStatus, Context, Error, Event, Result, Status, callbacks};

/// An event that the host completes, to hold commands back. It dereferences to [`Event`].
///
/// If it has been passed to [`Queue::after`](crate::Queue::after), dropping its last clone makes it fail.
///
/// ```
/// # use cl_runtime::*;
/// # let device = Selector::new().first()?;
/// # let context = Context::new([&device])?;
/// # let queue = Queue::new(&context, &device, Default::default())?;
/// # let buffer = Buffer::zeroed(&context, MemFlags::READ_WRITE, 4)?;
/// let gate = UserEvent::new(&context)?;
/// let filled = queue.after([&*gate]).fill(&buffer, .., 7)?;
/// gate.set_complete()?; // only now can the fill run
/// filled.wait()?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct UserEvent(Tracked);

/// Compares, hashes and prints as its event does.
#[derive(Clone)]
struct Tracked {
    listed: Arc<Listed>,
    event: Event,
}

/// Takes an event off the list once nothing can complete it. It drops before the event does.
struct Listed(RawHandle);

struct Incomplete {
    event: RawHandle,
    context: RawHandle,
    is_awaited: bool,
}

type Job = Box<dyn FnOnce() + Send>;

/// A release holds this for reading, so that no event becomes awaited meanwhile.
static INCOMPLETE: RwLock<Vec<Incomplete>> = RwLock::new(Vec::new());

static HAS_FAILED: AtomicBool = AtomicBool::new(false);

/// What waits until no user event is awaited.
struct Deferred {
    releases: Vec<Job>,
    others: Vec<Job>,
}

#[inline]
fn deferred() -> MutexGuard<'static, Deferred> {
    static DEFERRED: Mutex<Deferred> =
        Mutex::new(Deferred { releases: Vec::new(), others: Vec::new() });
    DEFERRED.lock().unwrap_or_else(PoisonError::into_inner)
}

fn read<T>(look: impl FnOnce(&[Incomplete]) -> T) -> T {
    look(&INCOMPLETE.read().unwrap_or_else(PoisonError::into_inner))
}

fn change(edit: impl FnOnce(&mut Vec<Incomplete>)) {
    let mut events = INCOMPLETE.write().unwrap_or_else(PoisonError::into_inner);
    edit(&mut events);
    reference::hold_events(is_held(&events));
}

/// Whether any user event has ever been made to fail.
#[inline]
pub(crate) fn has_any_failed() -> bool {
    HAS_FAILED.load(Ordering::Acquire)
}

/// Whether commands of the context may be waiting for the host.
#[inline]
pub(crate) fn is_any_incomplete(context: RawHandle) -> bool {
    read(|events| events.iter().any(|event| event.context == context))
}

#[inline]
pub(crate) fn is_any_awaited(context: RawHandle) -> bool {
    read(|events| events.iter().any(|event| event.is_awaited && event.context == context))
}

/// Notes that a command may wait for the event, if that is an incomplete user event.
#[inline]
pub(crate) fn mark_as_awaited(event: &Event) {
    let is_new = |listed: &Incomplete| listed.event.0 == event.as_ptr() && !listed.is_awaited;
    if read(|events| events.iter().any(is_new)) {
        change(|events| {
            events
                .iter_mut()
                .filter(|listed| is_new(listed))
                .for_each(|listed| listed.is_awaited = true)
        });
    }
}

#[inline]
fn is_held(events: &[Incomplete]) -> bool {
    events.iter().any(|event| event.is_awaited)
}

/// Calls `release`, which is only that one call, now or once no user event is awaited.
pub(crate) fn release_after_awaited(release: impl FnOnce() + Send + 'static) {
    read(
        |events| {
            if is_held(events) { deferred().releases.push(Box::new(release)) } else { release() }
        },
    );
}

/// Likewise for a job that may block or drop objects, and so runs outside the lock.
pub(crate) fn after_awaited(job: impl FnOnce() + Send + 'static) {
    let mut job = Some(job);
    read(|events| {
        deferred().others.extend(job.take_if(|_| is_held(events)).map(|job| Box::new(job) as Job))
    });
    if let Some(job) = job {
        job();
    }
}

#[inline]
fn unlist(event: RawHandle) {
    change(|events| events.retain(|listed| listed.event != event));
    let others = read(|events| {
        if is_held(events) {
            return Vec::new();
        }
        let mut deferred = deferred();
        // In the order of the drops, so children go before their parents.
        deferred.releases.drain(..).for_each(|release| release());
        std::mem::take(&mut deferred.others)
    });
    callbacks::poll_in_place();
    others.into_iter().for_each(|job| job());
}

impl Drop for Listed {
    #[inline]
    fn drop(&mut self) {
        let is_awaited = |listed: &Incomplete| listed.event == self.0 && listed.is_awaited;
        if !read(|events| events.iter().any(is_awaited)) {
            return unlist(self.0);
        }
        // SAFETY: the event is dropped after this. If it cannot fail, it holds its commands back for good,
        // and so stays listed.
        let _ = unsafe { set_status(self.0, Status::ExecStatusErrorForEventsInWaitList.raw()) };
    }
}

/// # Safety
///
/// The event is live.
#[inline]
unsafe fn set_status(event: RawHandle, status: i32) -> Result<()> {
    HAS_FAILED.fetch_or(status < 0, Ordering::SeqCst);
    // SAFETY: the contract is the caller's.
    unsafe { call!(clSetUserEventStatus(event.0, status)) }.map(|()| unlist(event))
}

impl UserEvent {
    /// An event that is not complete yet.
    #[inline]
    pub fn new(context: &Context) -> Result<Self> {
        let event = Event::user(context)?;
        let (raw, context) = (RawHandle(event.as_ptr()), RawHandle(context.as_ptr()));
        change(|events| events.push(Incomplete { event: raw, context, is_awaited: false }));
        Ok(Self(Tracked { listed: Arc::new(Listed(raw)), event }))
    }

    /// Completes the event, which lets the commands that wait for it run.
    ///
    /// # Errors
    ///
    /// The status has been set already.
    #[inline]
    pub fn set_complete(&self) -> Result<()> {
        self.set_status(CommandExecutionStatus::Complete.raw())
    }

    /// Makes the event fail with an error code, which terminates the commands that wait for it. Their
    /// queues and the context may be unusable afterwards.
    ///
    /// # Errors
    ///
    /// `status` is not negative, or the status has been set already.
    #[inline]
    pub fn set_failed(&self, status: Status) -> Result<()> {
        if status.raw() >= 0 {
            return Err(Error::invalid(format!("{status} is no error code")));
        }
        self.set_status(status.raw())
    }

    #[inline]
    fn set_status(&self, status: i32) -> Result<()> {
        // SAFETY: the event is live.
        unsafe { set_status(self.0.listed.0, status) }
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
