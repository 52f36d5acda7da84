//! Any log about any source yields diagnostics without control codes.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    for diagnostic in cl_runtime::Diagnostic::parse_log(text, "k.cl", text) {
        assert!(
            !diagnostic
                .to_string()
                .contains(|character: char| character.is_control() && character != '\n')
        );
    }
});
