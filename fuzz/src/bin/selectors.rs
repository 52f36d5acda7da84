//! A selector that parses prints as the same selector.

#![no_main]

use cl_runtime::{Printable, Selector};

libfuzzer_sys::fuzz_target!(|text: &str| {
    // Control codes print as escapes, which are other text.
    if let Some(selector) =
        text.parse::<Selector>().ok().filter(|_| Printable(text).to_string() == text)
    {
        assert_eq!(selector.to_string().parse::<Selector>().ok(), Some(selector));
    }
});
