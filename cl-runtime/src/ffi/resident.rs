//! Keeps this crate's code in memory, where it is part of a library that a program may unload.

/// Called before a driver gets one of our callbacks, or a thread of ours starts. Either can run after the last
/// object has been dropped, so the library that holds their code is then never unloaded.
pub(crate) fn keep_code_loaded() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| pin_library(keep_code_loaded as *const std::ffi::c_void));
}

#[cfg(any(target_os = "linux", target_os = "android", target_vendor = "apple"))]
fn pin_library(address: *const std::ffi::c_void) {
    use std::ffi::{c_char, c_int, c_void};

    const RTLD_LAZY: c_int = 1;
    const RTLD_NOLOAD: c_int = if cfg!(target_vendor = "apple") { 0x10 } else { 4 };
    unsafe extern "C" {
        /// A `Dl_info` is four pointers, of which the first is the library's path.
        fn dladdr(address: *const c_void, info: *mut [*const c_char; 4]) -> c_int;
        fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
    }
    let mut info = [std::ptr::null(); 4];
    // SAFETY: `info` is writable, and the call does not follow `address`.
    if unsafe { dladdr(address, &raw mut info) } != 0 && !info[0].is_null() {
        // SAFETY: the path is a C string. With `RTLD_NOLOAD` the call runs no code: it only takes a reference to a
        // library that is loaded, which is never given back.
        unsafe { dlopen(info[0], RTLD_LAZY | RTLD_NOLOAD) };
    }
}

#[cfg(windows)]
fn pin_library(address: *const std::ffi::c_void) {
    use std::ffi::c_void;

    const PIN: u32 = 1;
    const FROM_ADDRESS: u32 = 4;
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetModuleHandleExW(flags: u32, address: *const c_void, module: *mut *mut c_void) -> i32;
    }
    let mut module = std::ptr::null_mut();
    // SAFETY: `module` is writable, and with `FROM_ADDRESS` the call does not follow `address`.
    unsafe { GetModuleHandleExW(PIN | FROM_ADDRESS, address, &raw mut module) };
}

#[cfg(not(any(target_os = "linux", target_os = "android", target_vendor = "apple", windows)))]
fn pin_library(_: *const std::ffi::c_void) {}
