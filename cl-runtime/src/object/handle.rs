//! What all objects have in common.

use std::collections::HashMap;
use std::ffi::c_void;
use std::ops::Deref;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError, Weak};

use super::driver::{Driver, Tracker};
use crate::error::kinds::Result;
use crate::ffi::call::CallError;
use crate::ffi::lock::Lock;
use crate::ffi::owned::{Owned, RawHandle};

/// A live object. Clones share one reference, and it dereferences to the state `S`.
///
/// Some of an adopted object's state is a `Result`: if the driver withholds it, only the methods that need it fail.
pub(crate) struct Handle<S>(Arc<Object<S>>);

struct Object<S> {
    /// These two are copies, so that a call follows one pointer.
    raw: RawHandle,
    lock: Lock,
    owned: Arc<Owned>,
    /// The same for all objects of a context.
    tracker: Arc<Tracker>,
    state: S,
}

// An object changes only under locks, and no code that can panic runs under them.
impl<S> UnwindSafe for Handle<S> {}
impl<S> RefUnwindSafe for Handle<S> {}

impl<S> Drop for Object<S> {
    /// OpenCL forbids a release while a command waits for a user event.
    fn drop(&mut self) {
        self.tracker.keep_while_awaited(|| Arc::clone(&self.owned));
    }
}

impl<S> Handle<S> {
    pub(crate) fn new(owned: Arc<Owned>, tracker: &Arc<Tracker>, state: S) -> Self {
        let raw = RawHandle(owned.raw());
        Self(Arc::new(Object {
            raw,
            lock: tracker.backend.lock,
            owned,
            tracker: Arc::clone(tracker),
            state,
        }))
    }

    #[inline(always)]
    pub(crate) fn raw(&self) -> *mut c_void {
        self.0.raw.0
    }

    /// Where the raw handle is, as a kernel's argument needs it.
    #[inline(always)]
    pub(crate) fn raw_place(&self) -> &RawHandle {
        &self.0.raw
    }

    #[inline(always)]
    pub(crate) fn lock(&self) -> Lock {
        self.0.lock
    }

    pub(crate) fn owned(&self) -> Arc<Owned> {
        Arc::clone(&self.0.owned)
    }

    /// Whether no child, command buffer or deferred release shares the reference.
    pub(crate) fn has_only_reference(&self) -> bool {
        let is_only = Arc::strong_count(&self.0.owned) == 1;
        // What the last other owner has done before it let go is then visible.
        std::sync::atomic::fence(std::sync::atomic::Ordering::Acquire);
        is_only
    }

    #[inline(always)]
    pub(crate) fn tracker(&self) -> &Arc<Tracker> {
        &self.0.tracker
    }

    pub(crate) fn driver(&self) -> &Driver {
        &self.0.tracker.backend
    }

    #[inline(always)]
    pub(crate) fn shares_context_with<T>(&self, other: &Handle<T>) -> bool {
        Arc::ptr_eq(self.tracker(), other.tracker())
    }
}

impl<S: Counted> Handle<S> {
    /// The raw handle with a new reference.
    pub(crate) fn retained(&self) -> Result<*mut c_void> {
        self.expose();
        // SAFETY: `self` keeps the object alive.
        unsafe { S::retain(self.lock(), self.raw()) }?;
        Ok(self.raw())
    }
}

impl<S> Clone for Handle<S> {
    #[inline(always)]
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<S> Deref for Handle<S> {
    type Target = S;

    #[inline(always)]
    fn deref(&self) -> &S {
        &self.0.state
    }
}

/// The state of a kind of object that has a reference count.
pub(crate) trait Counted: 'static {
    const C_TYPE: &'static str;

    /// Called before the raw handle goes where we cannot follow it.
    #[inline(always)]
    fn expose(&self) {}

    /// # Safety
    ///
    /// `raw` is a live object of this kind.
    unsafe fn retain(lock: Lock, raw: *mut c_void) -> Result<(), CallError>;

    /// # Safety
    ///
    /// `raw` is a live object of this kind, and the caller gives up a reference to it. It holds the driver's lock.
    unsafe fn release(raw: *mut c_void) -> Result<(), CallError>;
}

/// Whose reference a wrapper gets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ownership {
    /// The caller's.
    Adopt,
    /// A new one.
    Retain,
}

/// A reference to a raw handle.
///
/// # Safety
///
/// `raw` is null or a live object of the kind `S`. With `Adopt`, the caller gives up a reference to it.
pub(crate) unsafe fn own<S: Counted>(
    driver: &Driver,
    raw: *mut c_void,
    ownership: Ownership,
    parents: Vec<Arc<Owned>>,
) -> Result<Arc<Owned>> {
    let raw = RawHandle::non_null(raw, S::C_TYPE)?;
    if ownership == Ownership::Retain {
        // SAFETY: it is not null, so it is a live object of this kind.
        unsafe { S::retain(driver.lock, raw.0) }?;
    }
    // SAFETY: there is a reference to give up now, and `Owned` calls this once, under the lock.
    Ok(Arc::new(driver.owned(raw, |raw| unsafe { S::release(raw) }, parents)))
}

/// Finds the wrapper that an object already has, for the kinds whose state changes.
pub(crate) struct Registry<S>(LazyLock<Mutex<HashMap<usize, Weak<Object<S>>>>>);

impl<S: Counted> Registry<S> {
    pub(crate) const fn new() -> Self {
        Self(LazyLock::new(Mutex::default))
    }

    fn objects(&self) -> MutexGuard<'_, HashMap<usize, Weak<Object<S>>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The object's wrapper, if it has one. That needs no second reference, so an adopted one is released.
    ///
    /// # Safety
    ///
    /// As for [`own`]. If this returns `None`, the caller still has its reference.
    pub(crate) unsafe fn find(&self, raw: *mut c_void, ownership: Ownership) -> Option<Handle<S>> {
        let handle = Handle(self.objects().get(&raw.addr())?.upgrade()?);
        if ownership == Ownership::Adopt {
            // SAFETY: the object is live, and the caller gives up its reference.
            drop(unsafe { own::<S>(handle.driver(), raw, ownership, Vec::new()) });
        }
        Some(handle)
    }

    /// Returns the wrapper to use, which is another one if another thread was first.
    pub(crate) fn add(&self, handle: &Handle<S>) -> Handle<S> {
        let mut objects = self.objects();
        let entry = objects.entry(handle.raw().addr()).or_default();
        entry.upgrade().map(Handle).unwrap_or_else(|| {
            *entry = Arc::downgrade(&handle.0);
            handle.clone()
        })
    }

    /// For when a wrapper's last clone has gone.
    pub(crate) fn remove(&self, raw: RawHandle) {
        let mut objects = self.objects();
        if objects.get(&raw.0.addr()).is_some_and(|object| object.strong_count() == 0) {
            objects.remove(&raw.0.addr());
        }
    }
}

macro_rules! counted {
    ($state:ty, $raw:ident, $retain:ident, $release:ident $(, $expose:item)?) => {
        impl crate::object::handle::Counted for $state {
            const C_TYPE: &'static str = stringify!($raw);

            $($expose)?

            unsafe fn retain(lock: crate::ffi::lock::Lock, raw: cl_query::$raw) -> Result<(), crate::ffi::call::CallError> {
                // SAFETY: the trait requires a live object of this kind.
                unsafe { crate::ffi::call::call!(lock; $retain(raw)) }
            }

            unsafe fn release(raw: cl_query::$raw) -> Result<(), crate::ffi::call::CallError> {
                // SAFETY: the trait requires a reference to give up, and that the lock is held.
                unsafe { crate::ffi::call::call!(crate::ffi::lock::Lock::NONE; $release(raw)) }
            }
        }
    };
}

/// Compares, hashes and prints a wrapper by the handle that this method returns.
macro_rules! identity {
    ($name:ident $(<$element:ident>)?, $handle:ident) => {
        impl$(<$element>)? PartialEq for $name$(<$element>)? {
            fn eq(&self, other: &Self) -> bool {
                self.$handle() == other.$handle()
            }
        }

        impl$(<$element>)? Eq for $name$(<$element>)? {}

        impl$(<$element>)? std::hash::Hash for $name$(<$element>)? {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.$handle().hash(state);
            }
        }

        impl$(<$element>)? std::fmt::Debug for $name$(<$element>)? {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_tuple(stringify!($name)).field(&self.$handle()).finish()
            }
        }
    };
}

/// Adds `adopt` and `retain` to a wrapper that has `acquire(raw, ownership)`. Lines of their safety contract may follow.
macro_rules! adoptable {
    ($name:ident $(<$element:ident>)?, $raw:ident, $handle:ident $(, $contract:literal)*) => {
        crate::object::handle::identity!($name$(<$element>)?, $handle);

        impl$(<$element>)? $name$(<$element>)? {
            /// Takes over one reference to a raw handle, and retains the object's parents. See
            /// [raw handles](crate#raw-handles) for an example.
            ///
            /// # Errors
            ///
            /// It fails with [`Error::NullHandle`](crate::Error::NullHandle) if `raw` is null.
            ///
            /// # Safety
            ///
            /// `raw` must be null or a live object of this kind, from the library that this crate loads. The caller
            /// gives up a reference that it owns. The driver must not have freed the object's parents.
            $(#[doc = $contract])*
            pub unsafe fn adopt(raw: cl_query::$raw) -> Result<Self> {
                // SAFETY: the object and its parents are live, and the caller gives up its reference.
                unsafe { Self::acquire(raw, crate::object::handle::Ownership::Adopt) }
            }

            /// Wraps a raw handle as [`adopt`](Self::adopt) does, but takes a new reference, so the caller keeps its
            /// own.
            ///
            /// # Errors
            ///
            /// It fails with [`Error::NullHandle`](crate::Error::NullHandle) if `raw` is null, and with
            /// [`Error::Call`](crate::Error::Call) if the driver refuses to retain it.
            ///
            /// # Safety
            ///
            /// `raw` must be null or a live object of this kind, from the library that this crate loads. The driver
            /// must not have freed the object's parents.
            $(#[doc = $contract])*
            pub unsafe fn retain(raw: cl_query::$raw) -> Result<Self> {
                // SAFETY: the object and its parents are live, and no reference is given up.
                unsafe { Self::acquire(raw, crate::object::handle::Ownership::Retain) }
            }
        }
    };
}

/// An [`adoptable!`] wrapper whose `Handle` is at this path, with `as_ptr` and `into_raw`.
macro_rules! object {
    ($name:ident $(<$element:ident>)?, $raw:ident, self $(.$field:ident)+ $(, $contract:literal)*) => {
        crate::object::handle::adoptable!($name$(<$element>)?, $raw, raw $(, $contract)*);

        impl$(<$element>)? $name$(<$element>)? {
            /// Returns the raw handle. It is valid while `self` lives.
            #[inline]
            pub fn as_ptr(&self) -> cl_query::$raw {
                crate::object::handle::Counted::expose(&*self$(.$field)+);
                self.raw()
            }

            /// For our own calls, whose use of the object is known.
            #[inline(always)]
            pub(crate) fn raw(&self) -> cl_query::$raw {
                self$(.$field)+.raw()
            }

            /// Returns the raw handle with one reference, which the caller must release.
            ///
            /// This drops the references to the object's parents. Some drivers then free them, so keep them alive
            /// yourself.
            ///
            /// # Errors
            ///
            /// It fails with [`Error::Call`](crate::Error::Call) if the driver refuses to retain the object.
            pub fn into_raw(self) -> Result<cl_query::$raw> {
                self$(.$field)+.retained()
            }
        }
    };
}

pub(crate) use {adoptable, counted, identity, object};
