//! Keeps a file in the working directory from shadowing an include.

use std::path::Path;

use crate::error::kinds::{Error, Result};
use crate::object::stack::on_new_stack;

/// The usual size of a main thread's, which the compiler may need.
const STACK_BYTES: usize = 8 << 20;

/// Builds on a thread whose working directory is `elsewhere`, which only Linux allows. Where that is not allowed,
/// the build fails if a `shadowing_file` is known, and otherwise stays where it is.
pub(super) fn build_elsewhere(
    shadowing_file: Option<&str>,
    elsewhere: &Path,
    build: impl FnOnce() -> Result<()> + Send,
) -> Result<()> {
    let moved = || {
        let left = detach_working_directory().and_then(|()| std::env::set_current_dir(elsewhere));
        match (left, shadowing_file) {
            (Err(cause), Some(name)) => Err(Error::Io {
                action: format!(
                    "leave the working directory, whose `{name}` the driver would include instead of yours"
                ),
                cause: cause.into(),
            }),
            _ => build(),
        }
    };
    on_new_stack(STACK_BYTES, moved)
}

#[cfg(target_os = "linux")]
fn detach_working_directory() -> std::io::Result<()> {
    const CLONE_FS: std::ffi::c_int = 0x200;
    // SAFETY: this is the C library's signature, and the call takes no pointer.
    unsafe extern "C" {
        safe fn unshare(flags: std::ffi::c_int) -> std::ffi::c_int;
    }
    if unshare(CLONE_FS) == 0 { Ok(()) } else { Err(std::io::Error::last_os_error()) }
}

#[cfg(not(target_os = "linux"))]
fn detach_working_directory() -> std::io::Result<()> {
    Err(std::io::ErrorKind::Unsupported.into())
}
