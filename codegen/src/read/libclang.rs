//! Asks libclang for a file's errors. Through bindgen, it would print them to standard error itself.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString};
use std::ptr;

use clang_sys::*;

use crate::error::{Error, Result};

/// bindgen panics where libclang is missing, so this must come first.
pub(super) fn load() -> Result<()> {
    if is_loaded() {
        return Ok(());
    }
    clang_sys::load().map_err(|cause| {
        Error::new(format_args!(
            "cannot load libclang: install it (`libclang-dev` on Debian and Ubuntu) or set \
             LIBCLANG_PATH to its folder ({cause})"
        ))
    })
}

/// Each error as `file:line:column: error: message`. The arguments name the file.
pub(super) fn errors(arguments: &[String]) -> Result<Vec<String>> {
    load()?;
    let arguments = arguments.iter().map(|argument| CString::new(argument.as_str()));
    let arguments: Vec<CString> =
        arguments.collect::<std::result::Result<_, _>>().map_err(Error::new)?;
    let pointers: Vec<_> = arguments.iter().map(|argument| argument.as_ptr()).collect();
    // SAFETY: libclang is loaded, and the call takes no pointer.
    let index = unsafe { clang_createIndex(0, 0) };
    // SAFETY: the arguments are C strings that outlive the call.
    let unit = unsafe {
        clang_parseTranslationUnit(
            index,
            ptr::null(),
            pointers.as_ptr(),
            pointers.len() as _,
            ptr::null_mut(),
            0,
            0,
        )
    };
    // SAFETY: a unit that is not null is live until it is disposed of, and has this many diagnostics.
    let errors = (!unit.is_null()).then(|| unsafe {
        let errors = (0..clang_getNumDiagnostics(unit))
            .filter_map(|place| take_error(clang_getDiagnostic(unit, place)))
            .collect();
        clang_disposeTranslationUnit(unit);
        errors
    });
    // SAFETY: the index has no unit left.
    unsafe { clang_disposeIndex(index) };
    errors.ok_or_else(|| Error::new("libclang could not parse the headers"))
}

/// # Safety
///
/// The diagnostic is live, and is not used again.
unsafe fn take_error(diagnostic: CXDiagnostic) -> Option<String> {
    // SAFETY: the diagnostic is live, and its text is copied before either is disposed of.
    unsafe {
        let is_error = clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error;
        let text = clang_formatDiagnostic(
            diagnostic,
            CXDiagnostic_DisplaySourceLocation | CXDiagnostic_DisplayColumn,
        );
        let error =
            is_error.then(|| CStr::from_ptr(clang_getCString(text)).to_string_lossy().into_owned());
        clang_disposeString(text);
        clang_disposeDiagnostic(diagnostic);
        error
    }
}
