//! No `-I` is left among the other options, and a definition takes exactly one line.

#![no_main]

#[path = "../../../cl-runtime/src/program/defines.rs"]
mod defines;
#[allow(dead_code)]
#[path = "../../../cl-runtime/src/program/options.rs"]
mod options;

type Result<T> = std::result::Result<T, Error>;

struct Error;

impl Error {
    fn invalid(_reason: String) -> Self {
        Self
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let others = options::Options::of(text).others;
    let again = options::Options::of(&others);
    assert!(again.folders.is_empty() && again.others == others);

    let (name, value) = text.split_once('=').unwrap_or(("A", text));
    if let Ok(line) = defines::line(name, value) {
        assert!(!line.strip_suffix("/**/\n").unwrap().contains(['\n', '\r']));
    }
});
