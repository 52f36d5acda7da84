//! No `-I` is left among the other options, and a definition takes exactly one line.

#![no_main]

#[path = "../../../cl-runtime/src/program/defines.rs"]
mod defines;
#[allow(dead_code)]
#[path = "../../../cl-runtime/src/program/options.rs"]
mod options;
#[allow(dead_code, unexpected_cfgs)]
#[path = "../../../cl-runtime/src/quirks/mod.rs"]
mod quirks;

/// The library's own error has no public constructors.
mod error {
    pub(crate) mod kinds {
        pub(crate) type Result<T> = std::result::Result<T, Error>;

        pub(crate) struct Error;

        impl Error {
            pub(crate) fn invalid(_reason: String) -> Self {
                Self
            }

            pub(crate) fn rejected(_status: cl_query::Status, _reason: String) -> Self {
                Self
            }
        }
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let others = options::Options::new(text).others;
    let again = options::Options::new(&others);
    assert!(again.folders.is_empty() && again.others == others);

    let (name, value) = text.split_once('=').unwrap_or(("A", text));
    if let Ok(line) = defines::line(name, value) {
        assert!(!line.strip_suffix("/**/\n").unwrap().contains(['\n', '\r']));
    }
});
