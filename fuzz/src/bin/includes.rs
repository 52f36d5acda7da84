//! No earlier text hides an include from the scanner. If it did, the cache could be stale.

#![no_main]

#[allow(dead_code, unexpected_cfgs)]
#[path = "../../../cl-runtime/src/program/scan.rs"]
mod scan;

mod paths {
    pub(crate) use cl_runtime::MAX_SOURCE_BYTES;
}

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    // The semicolon ends a line that the text continues.
    let mentions = scan::Mentions::new(&[text, b";\n#include \"last.h\""].concat());
    assert_eq!(mentions.names.last(), Some(&("last.h".to_owned(), true)));
});
