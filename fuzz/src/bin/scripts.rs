//! A mock script loads, or its error names the file at fault.

#![no_main]

const RECORDING: &str = r#"{"format": "cl-recording", "version": 1, "platforms": []}"#;

libfuzzer_sys::fuzz_target!(|fields: &str| {
    // The recording's name is fixed, so that no other file is opened.
    let text =
        format!(r#"{{"format": "cl-mock-script", "version": 1, "recording": "r.json", {fields}"#);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("script.json");
    std::fs::write(folder.path().join("r.json"), RECORDING).unwrap();
    std::fs::write(&path, text).unwrap();
    if let Err(error) = cl_mock::Script::load(path) {
        assert!(error.to_string().contains("script.json"), "{error}");
    }
});
