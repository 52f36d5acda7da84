//! Any text is refused, or imports as a recording that opens again.

#![no_main]

#[allow(dead_code)]
#[path = "../../../cl-info/src/group.rs"]
mod group;
#[path = "../../../cl-info/src/import/mod.rs"]
mod import;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok((recording, _)) = import::convert(text) {
        assert_eq!(recording.to_string().parse().as_ref(), Ok(&recording));
    }
});
