//! One reference to an OpenCL object.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Mutex, PoisonError};

use crate::{Error, Result};

/// A kind of object that has a reference count.
pub(crate) trait Counted: 'static {
    const C_TYPE: &'static str;

    /// # Safety
    ///
    /// `raw` is a live object of this kind.
    unsafe fn retain(raw: *mut c_void) -> Result<()>;

    /// # Safety
    ///
    /// `raw` is a live object of this kind, and the caller gives up a reference to it.
    unsafe fn release(raw: *mut c_void);
}

macro_rules! counted {
    ($kind:ty, $raw:ident, $($supported:path =>)? [$retain:ident, $release:ident]) => {
        impl crate::reference::Counted for $kind {
            const C_TYPE: &'static str = stringify!($raw);

            #[inline]
            unsafe fn retain(raw: crate::$raw) -> crate::Result<()> {
                // SAFETY: the contract is the caller's.
                unsafe { call!($($supported =>)? $retain(raw)) }
            }

            #[inline]
            unsafe fn release(raw: crate::$raw) {
                // SAFETY: the contract is the caller's. A failure only leaks the object.
                unsafe { raw_call!($($supported =>)? $release(raw)) };
            }
        }
    };
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct RawHandle(pub *mut c_void);

// SAFETY: the specification makes every call thread-safe but those that set a kernel's arguments or clone
// it, and ours are `unsafe`.
unsafe impl Send for RawHandle {}
// SAFETY: as for `Send`.
unsafe impl Sync for RawHandle {}

/// Keeps an object alive. `Clone` retains and `Drop` releases.
pub(crate) struct Reference<K: Counted> {
    /// Null only after [`take`](Self::take).
    raw: RawHandle,
    kind: PhantomData<fn() -> K>,
}

impl<K: Counted> Reference<K> {
    /// # Safety
    ///
    /// `raw` is null, or a live object of this kind whose reference the caller gives up.
    #[inline]
    pub(crate) unsafe fn adopt(raw: *mut c_void) -> Result<Self> {
        if raw.is_null() {
            return Err(Error::NullHandle { kind: K::C_TYPE });
        }
        Ok(Self { raw: RawHandle(raw), kind: PhantomData })
    }

    #[inline]
    pub(crate) fn raw(&self) -> *mut c_void {
        self.raw.0
    }

    /// The raw handle with a new reference.
    pub(crate) fn retained(&self) -> Result<*mut c_void> {
        // SAFETY: `self` keeps the object alive.
        unsafe { K::retain(self.raw()) }.map(|()| self.raw())
    }

    /// The raw handle with one reference. Afterwards `self` may only be dropped.
    pub(crate) fn take(&mut self) -> Result<*mut c_void> {
        if refused_retains().contains(&self.raw) {
            return self.retained();
        }
        Ok(std::mem::replace(&mut self.raw.0, ptr::null_mut()))
    }
}

/// `Clone` cannot fail, so each retain that a driver refuses is listed here, and cancels one release.
static REFUSED_RETAINS: Mutex<Vec<RawHandle>> = Mutex::new(Vec::new());

/// The reasons why an event cannot simply be released, in one word since every command reads it.
static HINDRANCES: AtomicU8 = AtomicU8::new(0);
const HAS_REFUSED: u8 = 1;
const HOLDS_EVENTS: u8 = 2;

/// OpenCL lets events be released while a user event is awaited, but PoCL 3.1 then uses freed memory if
/// that fails. Test: `asynchrony.rs`.
#[inline]
pub(crate) fn hold_events(is_awaited: bool) {
    if is_awaited {
        HINDRANCES.fetch_or(HOLDS_EVENTS, Ordering::AcqRel);
    } else {
        HINDRANCES.fetch_and(!HOLDS_EVENTS, Ordering::AcqRel);
    }
}

#[inline]
fn refused_retains() -> std::sync::MutexGuard<'static, Vec<RawHandle>> {
    REFUSED_RETAINS.lock().unwrap_or_else(PoisonError::into_inner)
}

#[inline]
fn cancels_release(raw: RawHandle) -> bool {
    let mut refused = refused_retains();
    let index = refused.iter().position(|other| *other == raw);
    index.map(|index| refused.swap_remove(index)).is_some()
}

impl<K: Counted> Clone for Reference<K> {
    fn clone(&self) -> Self {
        if self.retained().is_err() {
            refused_retains().push(self.raw);
            HINDRANCES.fetch_or(HAS_REFUSED, Ordering::AcqRel);
        }
        Self { raw: self.raw, kind: PhantomData }
    }
}

impl<K: Counted> Drop for Reference<K> {
    #[inline(always)]
    fn drop(&mut self) {
        let is_event = const { matches!(K::C_TYPE.as_bytes(), b"cl_event") };
        if self.raw().is_null() {
            return;
        }
        // SAFETY: this reference has kept the object alive, and is given up only here.
        unsafe {
            if is_event && HINDRANCES.load(Ordering::Acquire) == 0 {
                K::release(self.raw());
            } else {
                release_in_turn(self.raw, K::release);
            }
        }
    }
}

/// # Safety
///
/// The caller gives up a reference to `raw`, which `release` takes.
#[inline(never)]
unsafe fn release_in_turn(raw: RawHandle, release: unsafe fn(*mut c_void)) {
    if HINDRANCES.load(Ordering::Acquire) & HAS_REFUSED == 0 || !cancels_release(raw) {
        // SAFETY: the contract is the caller's.
        crate::user_event::release_after_awaited(move || unsafe { release({ raw }.0) });
    }
}
