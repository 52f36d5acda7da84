//! An options file is refused, or says the same after an option has been saved in it.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Some(is_the_same) = cl_codegen::fuzzing::settings(text) {
        assert_eq!(is_the_same, Ok(true));
    }
});
