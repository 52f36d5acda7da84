//! What all objects have in common: a reference, and facts that never change.
//!
//! The facts include the object's parents, because drivers do not all keep those alive. A fact of an
//! adopted object is a `Result`: if the driver withholds it, only the methods that need it fail.

use std::ffi::c_void;
use std::sync::Arc;

use crate::reference::{Counted, RawHandle, Reference};
use crate::{Error, Result};

/// A live object with its facts. `Clone` takes a new reference.
pub(crate) struct Handle<F: Counted> {
    /// A copy of the reference's, so that a query follows no pointer.
    raw: RawHandle,
    shared: Arc<Shared<F>>,
}

/// Fields drop in order, so an object is released before its parents.
struct Shared<F: Counted> {
    reference: Reference<F>,
    facts: Arc<F>,
}

impl<F: Counted> Handle<F> {
    fn of(reference: Reference<F>, facts: Arc<F>) -> Self {
        Self { raw: RawHandle(reference.raw()), shared: Arc::new(Shared { reference, facts }) }
    }

    /// # Safety
    ///
    /// As for [`Reference::adopt`].
    pub(crate) unsafe fn new(raw: *mut c_void, facts: F) -> Result<Self> {
        // SAFETY: the contract is the caller's.
        Ok(Self::of(unsafe { Reference::adopt(raw) }?, Arc::new(facts)))
    }

    /// `read` queries the object's facts.
    ///
    /// # Safety
    ///
    /// As for [`Reference::adopt`].
    pub(crate) unsafe fn adopt(
        raw: *mut c_void,
        read: impl FnOnce(&Reference<F>) -> F,
    ) -> Result<Self> {
        // SAFETY: the contract is the caller's.
        let reference = unsafe { Reference::adopt(raw) }?;
        let facts = read(&reference);
        Ok(Self::of(reference, Arc::new(facts)))
    }

    #[inline]
    pub(crate) fn raw(&self) -> *mut c_void {
        self.raw.0
    }

    #[inline]
    pub(crate) fn facts(&self) -> &F {
        &self.shared.facts
    }

    /// The same reference, for a child to hold. This neither calls the driver nor allocates.
    #[inline]
    pub(crate) fn share(&self) -> Self {
        Self { raw: self.raw, shared: Arc::clone(&self.shared) }
    }

    pub(crate) fn is_shared(&self) -> bool {
        Arc::strong_count(&self.shared) > 1
    }

    /// Keeps the object and its parents alive for good.
    pub(crate) fn leak(&self) {
        std::mem::forget(self.share());
    }

    /// As [`Reference::take`].
    pub(crate) fn take(&mut self) -> Result<*mut c_void> {
        match Arc::get_mut(&mut self.shared) {
            Some(shared) => shared.reference.take(),
            None => self.shared.reference.retained(),
        }
    }
}

impl<F: Counted> Clone for Handle<F> {
    fn clone(&self) -> Self {
        Self::of(self.shared.reference.clone(), Arc::clone(&self.shared.facts))
    }
}

/// Borrows a fact, or repeats why the object lacks it.
#[inline]
pub(crate) fn known<T>(fact: &Result<T>) -> Result<&T> {
    fact.as_ref().map_err(Error::clone)
}

/// Adds `as_ptr`, `into_raw` and identity by address to a struct with a field `handle`, or with one `in` a field.
macro_rules! object {
    ($name:ident $(<$element:ident>)? $(in $field:ident)?, $raw:ident) => {
        impl$(<$element>)? $name$(<$element>)? {
            /// The raw handle. It is valid while `self` lives.
            #[inline]
            pub fn as_ptr(&self) -> crate::$raw {
                self$(.$field)?.handle.raw()
            }

            /// The raw handle with one reference, which the caller must release.
            ///
            /// The object's parents are let go. Some drivers then free them, so keep them alive yourself.
            #[inline]
            pub fn into_raw(mut self) -> crate::Result<crate::$raw> {
                self$(.$field)?.handle.take()
            }
        }

        impl$(<$element>)? PartialEq for $name$(<$element>)? {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                self.as_ptr() == other.as_ptr()
            }
        }

        impl$(<$element>)? Eq for $name$(<$element>)? {}

        impl$(<$element>)? std::hash::Hash for $name$(<$element>)? {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.as_ptr().hash(state);
            }
        }

        impl$(<$element>)? std::fmt::Debug for $name$(<$element>)? {
            #[inline]
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_tuple(stringify!($name)).field(&self.as_ptr()).finish()
            }
        }
    };
}

/// An [`object!`] with the constructors `adopt` and `retain`. `$adopt` is the body of the first. Further
/// lines of the safety contract may follow.
macro_rules! adoptable {
    ($name:ident $(<$element:ident>)? $(in $field:ident)?, $raw:ident, $facts:ty, |$handle:ident| $adopt:expr $(, $contract:literal)*) => {
        object!($name$(<$element>)? $(in $field)?, $raw);

        impl$(<$element>)? $name$(<$element>)? {
            /// Takes over one reference to a raw handle, and retains its parents. Null is an error.
            ///
            /// # Safety
            ///
            /// `raw` is null or a live object of this kind, from the library that this crate loads, and the
            /// caller gives up a reference that it owns. The driver has not freed its parents.
            $(#[doc = $contract])*
            #[inline]
            pub unsafe fn adopt(raw: crate::$raw) -> crate::Result<Self> {
                let $handle = raw;
                // SAFETY: the contract is the caller's.
                Ok(unsafe { $adopt })
            }

            /// As [`adopt`](Self::adopt), but takes a new reference, so the caller keeps its own.
            ///
            /// # Safety
            ///
            /// `raw` is null or a live object of this kind, from the library that this crate loads. The
            /// driver has not freed its parents.
            $(#[doc = $contract])*
            #[inline]
            pub unsafe fn retain(raw: crate::$raw) -> crate::Result<Self> {
                if !raw.is_null() {
                    // SAFETY: the contract is the caller's.
                    unsafe { <$facts as crate::reference::Counted>::retain(raw) }?;
                }
                // SAFETY: the reference is the one just taken.
                unsafe { Self::adopt(raw) }
            }
        }
    };
}

/// Sends a group's queries to `$function`, whose first arguments are given.
macro_rules! answers {
    ($(<$element:ident>)? $group:ident for $object:ty, $function:ident $(if $supported:expr)?, |$this:ident| $($argument:expr),+) => {
        // SAFETY: the call goes to the group's own function. No safe code builds a program that exists.
        unsafe impl$(<$element>)? crate::InfoSource<crate::$group> for $object {
            #[inline]
            fn get_info(&self, call: &mut crate::Call<'_>) -> crate::cl_int {
                let $this = self;
                // SAFETY: `self` keeps its handles alive, and a `Call` is valid.
                unsafe { raw_call!($($supported =>)? $function($($argument,)+ call.key(), call.size(), call.value(), call.size_ret())) }
            }

            #[inline]
            fn missing_function(&self) -> Option<&'static str> {
                crate::call::name_if_missing(cl_api::Function::$function)
            }
        }
    };
}

/// Shadows the accessor `context` with one that returns the held context.
macro_rules! in_context {
    ($name:ident $(<$element:ident>)?, |$this:ident| $held:expr) => {
        impl$(<$element>)? $name$(<$element>)? {
            /// The context that the object belongs to.
            #[inline]
            pub fn context(&self) -> crate::Result<crate::Context> {
                self.held_context().cloned()
            }

            #[inline]
            pub(crate) fn held_context(&self) -> crate::Result<&crate::Context> {
                let $this = self;
                $held
            }
        }
    };
}

/// Retains the parent that a query has named. It needs an `unsafe` block: the parent must be live.
macro_rules! parent {
    ($name:ident, $answer:expr) => {
        $answer.map_err(crate::Error::from).and_then(|raw| crate::$name::retain(raw))
    };
    (Option<$name:ident>, $answer:expr) => {
        $answer
            .map_err(crate::Error::from)
            .and_then(|raw| raw.map(|raw| crate::$name::retain(raw)).transpose())
    };
}
