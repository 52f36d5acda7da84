//! What a build script owes Cargo.

use std::env;
use std::io::{self, Write};
use std::path::PathBuf;

/// The target that is being built for, if this is a build script.
pub(crate) fn target() -> Option<String> {
    env::var("TARGET")
        .ok()
        .filter(|_| ["OUT_DIR", "HOST"].map(env::var_os).iter().all(Option::is_some))
}

/// In a build script, has Cargo show the warnings, and run it again when an input changes.
pub(crate) fn tell_cargo(inputs: &[PathBuf], warnings: &[String]) {
    if target().is_none() {
        return;
    }
    // Cargo takes a path that it cannot find for a change, which is the safe side.
    let inputs = inputs.iter().map(|path| path.display().to_string().replace(['\n', '\r'], " "));
    let inputs = inputs.map(|path| format!("cargo:rerun-if-changed={path}\n"));
    let warnings = warnings.iter().flat_map(|warning| warning.lines());
    let text: String =
        inputs.chain(warnings.map(|line| format!("cargo:warning={line}\n"))).collect();
    let _ = io::stdout().write_all(text.as_bytes());
}
