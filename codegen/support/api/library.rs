//! The OpenCL library that the free functions call.
//!
//! It is the one that the variable `CL_RUNTIME_LIBRARY` names, else the linked one with the feature `link`,
//! else the system's. It is opened at the first call, and stays open: drivers keep threads and exit handlers.

extern crate std;

use core::ffi::{CStr, c_void};
use core::ptr::{self, NonNull};
use core::sync::atomic::{AtomicPtr, Ordering};

use self::std::ffi::{OsStr, OsString};
use self::std::string::{String, ToString};
use self::std::sync::OnceLock;
use self::std::vec::Vec;
use super::functions::{IS_LINKED, linked};
use super::{Function, LoadError, missing};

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

/// `CL_PLATFORM_NOT_FOUND_KHR`, which an ICD loader without drivers returns too.
const PLATFORM_NOT_FOUND: i32 = -1001;

pub(super) type Address = NonNull<c_void>;

/// Each is null until its function has been found.
static ADDRESSES: [AtomicPtr<c_void>; Function::ALL.len()] =
    [const { AtomicPtr::new(ptr::null_mut()) }; Function::ALL.len()];

/// Opens the library now, unless that has been tried already.
///
/// # Errors
///
/// [`LoadError::NoLibrary`], with each name that was tried.
pub fn load() -> Result<(), LoadError> {
    if IS_LINKED && named().is_none() { Ok(()) } else { opened().map(drop) }
}

/// The address of a function that the library exports, or null.
///
/// Passed to a table's `load_with`, it finds functions that a platform has without listing their
/// extension, as Apple's has those of `cl_khr_gl_sharing`.
pub fn symbol(name: &CStr) -> *mut c_void {
    exported(name.to_bytes())
}

impl Function {
    /// The function's address in the library.
    ///
    /// # Errors
    ///
    /// There is no library, or it lacks the function. A call then returns `CL_PLATFORM_NOT_FOUND_KHR` or
    /// `CL_INVALID_OPERATION`.
    pub fn address(self) -> Result<NonNull<c_void>, LoadError> {
        load()?;
        found(self)
            .or_else(|| look_up(self))
            .ok_or(LoadError::MissingFunction { function: self.name() })
    }
}

#[inline(always)]
pub(super) fn found(function: Function) -> Option<Address> {
    NonNull::new(ADDRESSES[function as usize].load(Ordering::Acquire))
}

pub(super) fn look_up(function: Function) -> Option<Address> {
    let address = exported(function.name().as_bytes());
    ADDRESSES[function as usize].store(address, Ordering::Release);
    NonNull::new(address)
}

/// What a function that was not found reports.
#[cold]
pub(super) fn status() -> i32 {
    if load().is_ok() { missing::INVALID_OPERATION } else { PLATFORM_NOT_FOUND }
}

fn exported(name: &[u8]) -> *mut c_void {
    match linked(name) {
        address if !address.is_null() && named().is_none() => return address,
        _ => {}
    }
    // SAFETY: a symbol's address is read as a plain pointer.
    match opened().map(|library| unsafe { library.get::<*mut c_void>(name) }) {
        Ok(Ok(symbol)) => *symbol,
        _ => ptr::null_mut(),
    }
}

fn named() -> Option<&'static OsStr> {
    static NAME: OnceLock<OsString> = OnceLock::new();
    let name = NAME.get_or_init(|| std::env::var_os("CL_RUNTIME_LIBRARY").unwrap_or_default());
    if name.is_empty() { None } else { Some(name) }
}

fn opened() -> Result<&'static ::libloading::Library, LoadError> {
    static LIBRARY: OnceLock<Result<::libloading::Library, LoadError>> = OnceLock::new();
    LIBRARY.get_or_init(open).as_ref().map_err(|error| *error)
}

fn open() -> Result<::libloading::Library, LoadError> {
    let mut attempts = Vec::new();
    for name in if named().is_some() { &[""] } else { SYSTEM_NAMES } {
        let name = named().unwrap_or(name.as_ref());
        // SAFETY: this runs the library's initialisers. It is the system's OpenCL, or one that the user
        // has named for that purpose, so it is trusted as a linked library would be.
        match unsafe { ::libloading::Library::new(name) } {
            Ok(library) => return Ok(library),
            Err(error) => {
                let cause = core::error::Error::source(&error).unwrap_or(&error).to_string();
                attempts.push((&*String::from(name.to_string_lossy()).leak(), &*cause.leak()));
            }
        }
    }
    Err(LoadError::NoLibrary { attempts: attempts.leak() })
}
