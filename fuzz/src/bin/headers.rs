//! Any comments and macros yield valid Rust or a clear error.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Err(error) = cl_codegen::fuzzing::header(text) {
        assert!(!error.to_string().contains("not valid Rust"), "{error}");
    }
});
