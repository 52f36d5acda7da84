//! Runs what waits for the driver: wakers and the user's callbacks.
//!
//! A blocking call in a driver's callback is undefined behaviour, and safe code could make one. So the
//! driver only sends a number to our threads: one wakes futures, and another runs the user's callbacks.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};
use std::task::Waker;
use std::time::{Duration, Instant};

use crate::{CommandExecutionStatus, Error, Event, Result, cl_event, workarounds};

/// Not every driver calls back for a command that was terminated, so events are also queried this often.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

type Job = Box<dyn FnOnce() + Send>;
pub(crate) type OnStatus = Box<dyn FnOnce(Result<()>) + Send>;
pub(crate) type OnError = dyn Fn(&str) + Send + Sync;
type OnRelease = unsafe extern "system" fn(*mut c_void, *mut c_void);

struct Watch {
    event: Event,
    status: CommandExecutionStatus,
    action: Action,
}

enum Action {
    Wake(Vec<Waker>),
    Call(OnStatus),
}

/// The driver holds only these tables' keys, so a late or repeated callback finds nothing.
struct Tables {
    watches: BTreeMap<usize, Watch>,
    /// The key of each event that futures wait for, by its address.
    awaited: BTreeMap<usize, usize>,
    releases: BTreeMap<usize, Job>,
    errors: BTreeMap<usize, Weak<OnError>>,
}

#[inline]
fn tables() -> MutexGuard<'static, Tables> {
    static TABLES: Mutex<Tables> = Mutex::new(Tables {
        watches: BTreeMap::new(),
        awaited: BTreeMap::new(),
        releases: BTreeMap::new(),
        errors: BTreeMap::new(),
    });
    TABLES.lock().unwrap_or_else(PoisonError::into_inner)
}

#[inline]
fn new_key() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

struct Threads {
    /// Takes a watch's key and its event's status. The key 0 only wakes the thread.
    watcher: Sender<(usize, i32)>,
    runner: Sender<Job>,
}

#[inline]
fn threads() -> Result<&'static Threads> {
    static THREADS: OnceLock<std::io::Result<Threads>> = OnceLock::new();
    let start = || {
        let ((watcher, changes), (runner, jobs)) = (channel(), channel::<Job>());
        let named = |name: &str| std::thread::Builder::new().name(name.to_owned());
        named("cl-runtime events").spawn(move || watch_events(&changes))?;
        named("cl-runtime callbacks").spawn(move || jobs.into_iter().for_each(contain_panic))?;
        Ok(Threads { watcher, runner })
    };
    let started = THREADS.get_or_init(start).as_ref();
    started.map_err(|cause| Error::invalid(format!("cannot start a thread for callbacks: {cause}")))
}

/// The panic hook has reported the panic, and there is no caller to pass it to.
fn contain_panic(job: impl FnOnce()) {
    catch_unwind(AssertUnwindSafe(job)).unwrap_or_else(std::mem::forget);
}

#[inline]
fn run_later(job: Job) {
    if let Ok(threads) = threads() {
        let _ = threads.runner.send(job);
    }
}

#[inline]
fn watch_events(changes: &Receiver<(usize, i32)>) {
    let mut next_poll = Instant::now();
    loop {
        let is_idle = tables().watches.is_empty();
        let wait = if is_idle {
            Duration::MAX
        } else {
            next_poll.saturating_duration_since(Instant::now())
        };
        match changes.recv_timeout(wait) {
            Ok((key, status)) => notified(key, status),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        if Instant::now() >= next_poll {
            poll(false);
            next_poll = Instant::now() + POLL_INTERVAL;
        }
    }
}

/// PoCL 7.1 passes `CL_COMPLETE` for a terminated command, so the event is queried too.
#[inline]
fn notified(key: usize, status: i32) {
    let watch = tables().watches.get(&key).map(|watch| (watch.event.clone(), watch.status));
    if let Some((event, wanted)) = watch {
        let outcome =
            Event::outcome_of(status).and_then(|()| event.outcome_at(wanted).unwrap_or(Ok(())));
        drop(event);
        fire(key, outcome, false);
    }
}

/// Queries the watched events of the drivers that are, or are not, for one thread only.
#[inline]
fn poll(in_place: bool) {
    let is_chosen = |watch: &Watch| workarounds::is_single_threaded(&watch.event) == in_place;
    let chosen = |(key, watch): (&usize, &Watch)| {
        is_chosen(watch).then(|| (*key, watch.event.clone(), watch.status))
    };
    let watches: Vec<_> = tables().watches.iter().filter_map(chosen).collect();
    for (key, event, status) in watches {
        if in_place && event.queue().is_some_and(|queue| !queue.facts().may_be_held_back()) {
            // No thread of ours would notice the end later.
            let _ = event.wait();
        }
        if let Some(outcome) = event.outcome_at(status) {
            fire(key, outcome, in_place);
        }
    }
}

/// Serves the watches of a driver that our threads must not call.
#[inline]
pub(crate) fn poll_in_place() {
    poll(true);
}

#[inline]
fn fire(key: usize, outcome: Result<()>, in_place: bool) {
    let mut tables = tables();
    let Some(Watch { event, action, .. }) = tables.watches.remove(&key) else { return };
    if let Action::Wake(_) = action {
        tables.awaited.remove(&event.as_ptr().addr());
    }
    drop(tables);
    match action {
        Action::Wake(wakers) => wakers.into_iter().for_each(|waker| contain_panic(|| waker.wake())),
        Action::Call(callback) if in_place => contain_panic(|| callback(outcome)),
        // Releasing the event's queue may block, so that is left to the other thread too.
        Action::Call(callback) => run_later(Box::new(move || (callback(outcome), drop(event)).0)),
    }
}

/// Registers the driver's callback for a watch that is in the table.
#[inline]
fn start(key: usize, event: &Event, status: CommandExecutionStatus) -> Result<()> {
    #[inline]
    unsafe extern "system" fn notify(_: cl_event, status: i32, key: *mut c_void) {
        if let Ok(threads) = threads() {
            let _ = threads.watcher.send((key.addr(), status));
        }
    }
    if workarounds::is_single_threaded(event) {
        poll_in_place();
        return Ok(());
    }
    let _ = threads()?.watcher.send((0, 0));
    let key = ptr::without_provenance_mut(key);
    // SAFETY: the event is live, and `notify` never follows `key`. If the driver refuses, as OpenCL 1.1
    // does for all but `CL_COMPLETE`, polling serves the watch.
    unsafe { raw_call!(clSetEventCallback(event.as_ptr(), status.raw(), Some(notify), key)) };
    event.flush()
}

#[inline]
pub(crate) fn on_status(
    event: &Event,
    status: CommandExecutionStatus,
    callback: OnStatus,
) -> Result<()> {
    let (key, watch) =
        (new_key(), Watch { event: event.clone(), status, action: Action::Call(callback) });
    tables().watches.insert(key, watch);
    start(key, event, status)
}

/// Wakes `waker` once the event has ended, also if it already has.
#[inline]
pub(crate) fn wake_at_end(event: &Event, waker: &Waker) -> Result<()> {
    let (address, waker, mut tables) = (event.as_ptr().addr(), waker.clone(), tables());
    let listed = tables.awaited.get(&address).copied();
    if let Some(Watch { action: Action::Wake(wakers), .. }) =
        listed.and_then(|key| tables.watches.get_mut(&key))
    {
        if !wakers.iter().any(|other| other.will_wake(&waker)) {
            wakers.push(waker);
        }
        return Ok(());
    }
    let (key, status) = (new_key(), CommandExecutionStatus::Complete);
    tables.awaited.insert(address, key);
    tables
        .watches
        .insert(key, Watch { event: event.clone(), status, action: Action::Wake(vec![waker]) });
    drop(tables);
    start(key, event, status)
}

/// `register` hands its arguments to the driver, as a destructor callback and its user data.
pub(crate) fn on_release(
    callback: Job,
    register: impl FnOnce(OnRelease, *mut c_void) -> Result<()>,
) -> Result<()> {
    #[inline]
    unsafe extern "system" fn notify(_: *mut c_void, key: *mut c_void) {
        let callback = tables().releases.remove(&key.addr());
        callback.into_iter().for_each(run_later);
    }
    threads()?;
    let key = new_key();
    tables().releases.insert(key, callback);
    register(notify, ptr::without_provenance_mut(key)).inspect_err(|_| {
        let unused = tables().releases.remove(&key);
        drop(unused);
    })
}

/// The user data for [`report_error`], which calls `callback` for as long as that lives.
#[inline]
pub(crate) fn on_error(callback: &Arc<OnError>) -> Result<*mut c_void> {
    threads()?;
    let (key, mut tables) = (new_key(), tables());
    tables.errors.retain(|_, callback| callback.strong_count() > 0);
    tables.errors.insert(key, Arc::downgrade(callback));
    Ok(ptr::without_provenance_mut(key))
}

/// # Safety
///
/// `text` is null or a C string.
#[inline]
pub(crate) unsafe extern "system" fn report_error(
    text: *const c_char,
    _: *const c_void,
    _: usize,
    key: *mut c_void,
) {
    let callback = tables().errors.get(&key.addr()).and_then(Weak::upgrade);
    // SAFETY: the contract is the caller's.
    let text =
        (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned());
    if let Some(callback) = callback {
        run_later(Box::new(move || callback(&text.unwrap_or_default())));
    }
}
