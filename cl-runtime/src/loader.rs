//! Finds the OpenCL library and its entry points, each when it is first needed.

use std::ffi::OsString;
use std::marker::PhantomData;
use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering};

use crate::{Error, OpenclVersion, Result};

const LIBRARY_VARIABLE: &str = "CL_RUNTIME_LIBRARY";

const SYSTEM_NAMES: &[&str] = if cfg!(windows) {
    &["OpenCL.dll"]
} else if cfg!(target_vendor = "apple") {
    &["/System/Library/Frameworks/OpenCL.framework/OpenCL", "libOpenCL.dylib"]
} else if cfg!(all(target_os = "android", target_pointer_width = "64")) {
    &[
        "libOpenCL.so",
        "/vendor/lib64/libOpenCL.so",
        "/system/vendor/lib64/libOpenCL.so",
        "libGLES_mali.so",
        "libPVROCL.so",
    ]
} else if cfg!(target_os = "android") {
    &[
        "libOpenCL.so",
        "/vendor/lib/libOpenCL.so",
        "/system/vendor/lib/libOpenCL.so",
        "libGLES_mali.so",
        "libPVROCL.so",
    ]
} else {
    &["libOpenCL.so.1", "libOpenCL.so"]
};

/// The address of the function in cl-sys, or null where there is none to link to.
#[cfg(feature = "link")]
macro_rules! linked {
    ($function:ident $(, 1)?) => {
        cl_sys::$function as *mut ()
    };
    // Apple's framework ends at OpenCL 1.2, and cl-sys before 3.0.
    ($function:ident, 2) => {{
        #[cfg(not(target_vendor = "apple"))]
        let address = cl_sys::$function as *mut ();
        #[cfg(target_vendor = "apple")]
        let address = std::ptr::null_mut();
        address
    }};
    ($function:ident, $major:literal) => {
        std::ptr::null_mut()
    };
}

#[cfg(not(feature = "link"))]
macro_rules! linked {
    ($($function:tt)*) => {
        std::ptr::null_mut()
    };
}

pub(crate) use linked;

enum Library {
    Opened(libloading::Library),
    Linked,
    /// Each name that was tried, with the reason why it failed.
    Missing(Vec<(String, String)>),
}

/// The library stays open for good: drivers keep threads and exit handlers.
fn library() -> &'static Library {
    static LIBRARY: OnceLock<Library> = OnceLock::new();
    LIBRARY.get_or_init(|| {
        match std::env::var_os(LIBRARY_VARIABLE).filter(|name| !name.is_empty()) {
            Some(name) => open(&[name]),
            None if cfg!(feature = "link") => Library::Linked,
            None => open(&SYSTEM_NAMES.iter().map(OsString::from).collect::<Vec<_>>()),
        }
    })
}

fn open(names: &[OsString]) -> Library {
    let mut attempts = Vec::new();
    for name in names {
        // SAFETY: this runs the library's initialisers. It is the system's OpenCL, or one that the user
        // has named for that purpose, so it is trusted as a linked library would be.
        match unsafe { libloading::Library::new(name) } {
            Ok(library) => return Library::Opened(library),
            Err(error) => {
                let cause = std::error::Error::source(&error).unwrap_or(&error).to_string();
                attempts.push((name.to_string_lossy().into_owned(), cause));
            }
        }
    }
    Library::Missing(attempts)
}

struct Symbol {
    name: &'static str,
    linked: AtomicPtr<()>,
    /// Null until the first use.
    address: AtomicPtr<()>,
}

impl Symbol {
    #[cold]
    fn look_up(&self) -> *mut () {
        let address = match library() {
            Library::Opened(library) => {
                // SAFETY: a symbol's address is read as a plain pointer.
                unsafe { library.get(self.name) }.map_or(ptr::null_mut(), |symbol| *symbol)
            }
            Library::Linked => self.linked.load(Ordering::Relaxed),
            Library::Missing(_) => ptr::null_mut(),
        };
        self.address.store(address, Ordering::Release);
        address
    }

    fn absence(&self) -> Error {
        match library() {
            Library::Missing(attempts) => Error::NoLibrary { attempts: attempts.clone() },
            _ => Error::MissingFunction { function: self.name },
        }
    }
}

/// An entry point that every driver has. `F` is the pointer type of its prototype.
pub(crate) struct Entry<F> {
    symbol: Symbol,
    signature: PhantomData<F>,
}

impl<F: Copy> Entry<F> {
    pub(crate) const fn new(name: &'static str, linked: *mut ()) -> Self {
        let symbol = Symbol {
            name,
            linked: AtomicPtr::new(linked),
            address: AtomicPtr::new(ptr::null_mut()),
        };
        Self { symbol, signature: PhantomData }
    }

    pub(crate) fn name(&self) -> &'static str {
        self.symbol.name
    }

    #[inline(always)]
    pub(crate) fn find(&self) -> Option<F> {
        const { assert!(size_of::<F>() == size_of::<*mut ()>()) };
        let mut address = self.symbol.address.load(Ordering::Acquire);
        if address.is_null() {
            address = self.symbol.look_up();
        }
        if address.is_null() {
            return None;
        }
        // SAFETY: the generated table pairs each name with the type of its prototype in the headers.
        Some(unsafe { std::mem::transmute_copy(&address) })
    }

    pub(crate) fn get(&self) -> Result<F> {
        self.find().ok_or_else(|| self.symbol.absence())
    }
}

/// An entry point that came after OpenCL 1.1.
///
/// The loader exports it whatever the driver, and jumps through a slot that an older driver never
/// filled. So it cannot be had without stating the platform's version.
pub(crate) struct NewerEntry<F> {
    entry: Entry<F>,
    since: OpenclVersion,
}

impl<F: Copy> NewerEntry<F> {
    pub(crate) const fn new(name: &'static str, linked: *mut (), since: OpenclVersion) -> Self {
        Self { entry: Entry::new(name, linked), since }
    }

    /// The entry point, for a platform of this version.
    pub(crate) fn on(&self, platform: OpenclVersion) -> Result<&Entry<F>> {
        if platform < self.since {
            return Err(Error::TooOld {
                subject: self.entry.name(),
                needed: self.since,
                found: platform,
            });
        }
        self.entry.get().map(|_| &self.entry)
    }

    /// The entry point, for an object that cannot exist without a successful [`on`](Self::on).
    pub(crate) fn already_checked(&self) -> &Entry<F> {
        &self.entry
    }
}
