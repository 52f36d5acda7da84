//! Any comments and macros yield valid Rust or a clear error.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    cl_fuzz::assert_no_invalid_rust(cl_codegen::fuzzing::header(text));
});
