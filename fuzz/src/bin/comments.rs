//! Any text of a `.cl` file and of its doc comments yields valid Rust.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    cl_fuzz::assert_no_invalid_rust(cl_codegen::fuzzing::comments(text));
});
