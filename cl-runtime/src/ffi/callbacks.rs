//! Takes a driver's callbacks.
//!
//! A blocking call in a driver's callback is undefined behaviour, and safe code could make one. So the handlers here
//! only pass a message to a thread of ours. The driver holds only a key, so a late or repeated callback finds nothing.

use std::collections::HashMap;
use std::ffi::{CStr, c_char, c_void};
use std::ptr;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use cl_query::{cl_event, cl_int};

use super::call::CallError;
use super::resident::keep_code_loaded;

pub(crate) enum Notice {
    /// With the event's address.
    Event(usize),
    Error(String),
}

type Handler = Arc<dyn Fn(Notice) + Send + Sync>;
type OnRelease = unsafe extern "system" fn(*mut c_void, *mut c_void);

#[derive(Default)]
struct Handlers {
    last_key: usize,
    lasting: HashMap<usize, Handler>,
    releases: HashMap<usize, Box<dyn FnOnce() + Send>>,
}

fn handlers() -> MutexGuard<'static, Handlers> {
    static HANDLERS: LazyLock<Mutex<Handlers>> = LazyLock::new(Mutex::default);
    HANDLERS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn new_key() -> usize {
    keep_code_loaded();
    let mut handlers = handlers();
    loop {
        let key = handlers.last_key.wrapping_add(1);
        handlers.last_key = key;
        if !handlers.lasting.contains_key(&key) && !handlers.releases.contains_key(&key) {
            return key;
        }
    }
}

/// The handler is called while this lives.
pub(crate) struct Registration(usize);

impl Registration {
    pub(crate) fn new(handler: impl Fn(Notice) + Send + Sync + 'static) -> Self {
        let key = new_key();
        handlers().lasting.insert(key, Arc::new(handler));
        Self(key)
    }

    /// For [`event_changed`] and [`error_reported`], which never follow it.
    pub(crate) fn user_data(&self) -> *mut c_void {
        ptr::without_provenance_mut(self.0)
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        // The handler may own objects, so it goes after the lock.
        let _handler = handlers().lasting.remove(&self.0);
    }
}

fn deliver(key: *mut c_void, notice: Notice) {
    let handler = handlers().lasting.get(&key.addr()).cloned();
    if let Some(handler) = handler {
        handler(notice);
    }
}

pub(crate) extern "system" fn event_changed(event: cl_event, _: cl_int, key: *mut c_void) {
    deliver(key, Notice::Event(event.addr()));
}

/// # Safety
///
/// `text` is null or a C string.
pub(crate) unsafe extern "system" fn error_reported(
    text: *const c_char,
    _: *const c_void,
    _: usize,
    key: *mut c_void,
) {
    // SAFETY: a text that is not null is a C string, as this function requires.
    let text = if text.is_null() { c"" } else { unsafe { CStr::from_ptr(text) } };
    deliver(key, Notice::Error(text.to_string_lossy().into_owned()));
}

/// `register` hands its arguments to the driver, as a destructor callback and its user data.
pub(crate) fn register_destructor(
    handler: impl FnOnce() + Send + 'static,
    register: impl FnOnce(OnRelease, *mut c_void) -> Result<(), CallError>,
) -> Result<(), CallError> {
    extern "system" fn released(_: *mut c_void, key: *mut c_void) {
        let handler = handlers().releases.remove(&key.addr());
        handler.into_iter().for_each(|handler| handler());
    }
    let key = new_key();
    handlers().releases.insert(key, Box::new(handler));
    register(released, ptr::without_provenance_mut(key)).inspect_err(|_| {
        let _unused = handlers().releases.remove(&key);
    })
}
