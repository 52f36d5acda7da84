//! The mock as an ICD, its script files, and its test helper.

use std::process::Command;

use cl_mock::{Recorded, Script};
use cl_query::Status;
use cl_query::prelude::*;

fn clinfo(script: &Script, configure: impl FnOnce(&mut Command) -> &mut Command) -> String {
    let launcher = script.launcher().unwrap();
    let output = configure(launcher.configure(&mut Command::new("clinfo")))
        .output()
        .expect("the test needs clinfo");
    assert!(output.status.success(), "{output:?}");
    String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()
}

#[test]
fn clinfo_sees_each_shipped_device() {
    for script in Script::shipped_names().map(|name| Script::shipped(name).unwrap()) {
        let (printed, device) =
            (clinfo(&script, |clinfo| clinfo), script.recording().devices().next().unwrap());
        assert!(
            printed.contains(&device.name().unwrap())
                && printed.contains(&device.global_mem_size().unwrap().to_string()),
            "{printed}"
        );
        assert!(
            device.uuid().unwrap_or_default()[..15].iter().all(|byte| *byte == 0),
            "a shipped recording has a real UUID"
        );
    }
}

#[test]
fn a_script_file_lays_faults_over_a_recording() {
    let (folder, nvidia) = (tempfile::tempdir().unwrap(), Script::shipped("nvidia-h100").unwrap());
    let path = folder.path().join("mon scénario.json");
    std::fs::write(folder.path().join("gpu.json"), nvidia.recording().to_string()).unwrap();
    // Format version 1: later releases must read this text as it is.
    let script = r#"{"format": "cl-mock-script", "version": 1, "recording": "gpu.json",
        "answers": [{"group": "cl_device_info", "key": 4139, "replies": [{"text": "Renamed"}]}],
        "failures": {"clFinish": -5}, "cuts_answers": false, "races_in_enumeration": false}"#;
    let list = |text: &str| {
        std::fs::write(&path, text).unwrap();
        clinfo(&nvidia, |clinfo| clinfo.arg("--list").env("CL_MOCK", &path))
    };
    assert!(list(&format!("\u{FEFF}{script}")).contains("Device #0: Renamed"));
    assert!(list(&script.replace("clFinish", "clFinnish")).contains("no function `clFinnish`"));
    assert!(list(&script.replace("\"version\": 1", "\"version\": 2")).contains("`version` is 2"));
    assert!(list("{").contains("damaged"));
}

#[test]
fn a_scenario_that_panics_fails_its_test() {
    let script = Script::shipped("clover").unwrap();
    let outcomes = [
        script.run(|| assert!(std::env::var_os("CL_MOCK").is_some())),
        script.run(|| panic!("as planned")),
    ];
    assert!(
        outcomes[0].is_ok() && outcomes[1].as_ref().unwrap_err().to_string().contains("as planned"),
        "{outcomes:?}"
    );
}

#[test]
fn a_fault_that_could_never_happen_is_an_error() {
    let script = Script::shipped("clover").unwrap();
    assert!(script.clone().fail("clCreateKernel", Status::InvalidValue).launcher().is_err());
    assert!(script.answer(KernelInfo::NumArgs, Recorded::U32(1)).launcher().is_err());
    assert!(Script::shipped("h100").unwrap_err().to_string().contains("nvidia-h100"));
}
