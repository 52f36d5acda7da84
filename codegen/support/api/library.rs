//! The OpenCL library that the free functions call.
//!
//! It is the one that the variable `CL_RUNTIME_LIBRARY` names, else the linked one with the feature `link`,
//! else the system's. It is opened at the first call, and stays open: drivers keep threads and exit handlers.
//! A set-user-ID or elevated process ignores the variable.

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
    let name = NAME.get_or_init(|| {
        std::env::var_os("CL_RUNTIME_LIBRARY").filter(|_| !is_privileged()).unwrap_or_default()
    });
    if name.is_empty() { None } else { Some(name) }
}

/// Whether the process has rights that whoever set its environment may lack.
#[cfg(any(target_os = "linux", target_os = "android"))]
fn is_privileged() -> bool {
    use core::ffi::c_ulong;
    const AT_SECURE: c_ulong = 23;
    unsafe extern "C" {
        fn getauxval(key: c_ulong) -> c_ulong;
    }
    // SAFETY: the C library's function takes any key.
    unsafe { getauxval(AT_SECURE) != 0 }
}

#[cfg(any(
    target_vendor = "apple",
    target_os = "dragonfly",
    target_os = "freebsd",
    target_os = "illumos",
    target_os = "netbsd",
    target_os = "openbsd",
    target_os = "solaris",
))]
fn is_privileged() -> bool {
    unsafe extern "C" {
        fn issetugid() -> core::ffi::c_int;
    }
    // SAFETY: the C library's function has no requirements.
    unsafe { issetugid() != 0 }
}

/// An elevated process takes its user's variables, which a process without those rights can set.
#[cfg(windows)]
fn is_privileged() -> bool {
    const CURRENT_PROCESS_TOKEN: isize = -4;
    const TOKEN_ELEVATION_TYPE: i32 = 18;
    const FULL: u32 = 2;
    #[link(name = "advapi32")]
    unsafe extern "system" {
        fn GetTokenInformation(
            token: isize,
            class: i32,
            value: *mut u32,
            size: u32,
            size_ret: *mut u32,
        ) -> i32;
    }
    let mut elevation = 0;
    // SAFETY: the pseudo-handle is always valid, and the answer has the four bytes that `elevation` holds.
    let is_known = unsafe {
        GetTokenInformation(CURRENT_PROCESS_TOKEN, TOKEN_ELEVATION_TYPE, &mut elevation, 4, &mut 0)
    };
    // Wine may call a process elevated, though none has more rights than its user.
    // SAFETY: every process has loaded this library already, and the symbol is not used.
    let is_wine = || unsafe {
        let system = ::libloading::Library::new("ntdll.dll");
        system.is_ok_and(|system| system.get::<*mut c_void>(&b"wine_get_version"[..]).is_ok())
    };
    (is_known == 0 || elevation == FULL) && !is_wine()
}

/// Where that is not known, the variable is not trusted.
#[cfg(not(any(
    windows,
    target_vendor = "apple",
    target_os = "android",
    target_os = "dragonfly",
    target_os = "freebsd",
    target_os = "illumos",
    target_os = "linux",
    target_os = "netbsd",
    target_os = "openbsd",
    target_os = "solaris",
)))]
fn is_privileged() -> bool {
    true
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
