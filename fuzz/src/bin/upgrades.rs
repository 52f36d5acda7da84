//! Regenerating any module without a lock yields valid Rust or a clear error.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("types.rs"), text).unwrap();
    cl_fuzz::assert_no_invalid_rust(cl_codegen::fuzzing::module(folder.path()));
});
