//! A version that parses prints as the same version.

#![no_main]

use cl_runtime::OpenclVersion;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(version) = text.parse::<OpenclVersion>() {
        assert_eq!(version.to_string().parse(), Ok(version));
    }
});
