//! Reference counting, and what all objects have in common.

use std::ffi::c_void;
use std::sync::Arc;

use crate::{Error, Result};

/// A kind of object's `clRetain…` and `clRelease…`.
#[derive(Clone, Copy)]
pub(crate) struct Counting {
    pub retain: unsafe fn(*mut c_void) -> Result<()>,
    pub release: unsafe fn(*mut c_void) -> Result<()>,
}

/// One of an object's references, released on drop.
struct Reference {
    raw: RawHandle,
    counting: Counting,
}

impl Drop for Reference {
    fn drop(&mut self) {
        // SAFETY: this reference keeps the object alive, and is given up only here. A failure leaks it.
        let _ = unsafe { (self.counting.release)(self.raw.0) };
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct RawHandle(*mut c_void);

// SAFETY: every OpenCL call may be made from any thread at any time. The one exception is setting a
// kernel's arguments, which is `unsafe`.
unsafe impl Send for RawHandle {}
// SAFETY: as for `Send`.
unsafe impl Sync for RawHandle {}

/// A live object that is not null.
pub(crate) struct Handle {
    raw: RawHandle,
    /// `None` for a root device, which has no count. Shared only where a retain has failed.
    reference: Option<Arc<Reference>>,
}

impl Handle {
    /// # Safety
    ///
    /// `raw` is null, or a live object of the kind that `counting` counts, whose reference the caller
    /// gives up. Without `counting`, it lives as long as the process.
    pub(crate) unsafe fn adopt(
        raw: *mut c_void,
        kind: &'static str,
        counting: Option<Counting>,
    ) -> Result<Self> {
        if raw.is_null() {
            return Err(Error::NullHandle { kind });
        }
        let raw = RawHandle(raw);
        Ok(Self { raw, reference: counting.map(|counting| Arc::new(Reference { raw, counting })) })
    }

    /// # Safety
    ///
    /// As for [`adopt`](Self::adopt), but the caller keeps its reference.
    pub(crate) unsafe fn retain(
        raw: *mut c_void,
        kind: &'static str,
        counting: Option<Counting>,
    ) -> Result<Self> {
        if let Some(counting) = counting.filter(|_| !raw.is_null()) {
            // SAFETY: the caller promises a live object of this kind.
            unsafe { (counting.retain)(raw) }?;
        }
        // SAFETY: the reference is the one just taken.
        unsafe { Self::adopt(raw, kind, counting) }
    }

    #[inline]
    pub(crate) fn raw(&self) -> *mut c_void {
        self.raw.0
    }

    pub(crate) fn is_counted(&self) -> bool {
        self.reference.is_some()
    }

    /// Gives up ever releasing this handle's reference.
    pub(crate) fn leak(&self) {
        std::mem::forget(self.reference.clone());
    }

    fn try_clone(&self) -> Result<Self> {
        // SAFETY: `self` keeps the object alive.
        unsafe {
            Self::retain(
                self.raw(),
                "object",
                self.reference.as_ref().map(|reference| reference.counting),
            )
        }
    }

    pub(crate) fn into_raw(self) -> Result<*mut c_void> {
        let is_shared =
            self.reference.as_ref().is_some_and(|reference| Arc::strong_count(reference) > 1);
        let Self { raw, reference } = if is_shared { self.try_clone()? } else { self };
        std::mem::forget(reference.and_then(Arc::into_inner));
        Ok(raw.0)
    }
}

impl Clone for Handle {
    /// `Clone` cannot fail, and must not release what it never retained: if the driver refuses, both
    /// handles share one reference.
    fn clone(&self) -> Self {
        self.try_clone()
            .unwrap_or_else(|_| Self { raw: self.raw, reference: self.reference.clone() })
    }
}

/// Gives a struct with a field `handle` its ways out, and identity by address.
macro_rules! object {
    ($name:ident $(<$element:ident>)?, $raw:ident) => {
        impl$(<$element>)? $name$(<$element>)? {
            /// The raw handle. It is valid while `self` lives.
            #[inline]
            pub fn as_ptr(&self) -> crate::$raw {
                self.handle.raw()
            }

            /// The raw handle with one reference, which the caller must release.
            #[inline]
            pub fn into_raw(self) -> crate::Result<crate::$raw> {
                self.handle.into_raw()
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

/// Gives an [`object!`] its ways in. Further lines of the safety contract, and other fields, may follow.
macro_rules! counted {
    ($name:ident $(<$element:ident>)?, $raw:ident, $retain:ident, $release:ident $(, $marker:ident)? $(, $contract:literal)*) => {
        object!($name$(<$element>)?, $raw);

        impl$(<$element>)? $name$(<$element>)? {
            const COUNTING: Option<crate::handle::Counting> =
                Some(crate::handle::Counting {
                    // SAFETY: the closures are `unsafe fn`s whose caller promises a live object of this kind.
                    retain: |raw| unsafe { call!($retain(raw)) },
                    // SAFETY: as above, with a reference to give up.
                    release: |raw| unsafe { call!($release(raw)) },
                });

            /// Takes over one reference to a raw handle: it is released on drop. Null is an error.
            ///
            /// # Safety
            ///
            /// `raw` is null or a live object of this kind, from the library that this crate loads, and the
            /// caller gives up a reference that it owns.
            $(#[doc = $contract])*
            #[inline]
            pub unsafe fn adopt(raw: crate::$raw) -> crate::Result<Self> {
                // SAFETY: the contract is the caller's.
                let handle = unsafe { crate::handle::Handle::adopt(raw, stringify!($raw), Self::COUNTING) }?;
                Ok(Self { handle $(, $marker: Default::default())? })
            }

            /// Takes a new reference to a raw handle, so the caller keeps its own. Null is an error.
            ///
            /// # Safety
            ///
            /// `raw` is null or a live object of this kind, from the library that this crate loads.
            $(#[doc = $contract])*
            #[inline]
            pub unsafe fn retain(raw: crate::$raw) -> crate::Result<Self> {
                // SAFETY: the contract is the caller's.
                let handle = unsafe { crate::handle::Handle::retain(raw, stringify!($raw), Self::COUNTING) }?;
                Ok(Self { handle $(, $marker: Default::default())? })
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

/// Shadows the accessor `context` with one that retains and wraps the handle.
macro_rules! in_context {
    ($name:ident $(<$element:ident>)?, $queries:ident) => {
        impl$(<$element>)? $name$(<$element>)? {
            /// The context that the object belongs to.
            #[inline]
            pub fn context(&self) -> crate::Result<crate::Context> {
                // SAFETY: an object keeps its context alive.
                unsafe { crate::Context::retain(crate::$queries::context(self)?) }
            }
        }
    };
}
