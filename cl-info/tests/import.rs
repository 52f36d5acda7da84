//! `cl-info import`, against the answers that clinfo has read. `scripts/drivers` runs this on each driver.

mod common;

use std::process::Command;

use cl_mock::{Launcher, Recorded, Script};
use cl_runtime::DeviceInfo;
use common::{cl_info, finish, on_recording, with_input};
use serde_json::{Value, json};

/// On a real driver, these can change between two runs. NVIDIA's does not write an LUID that is not valid.
const CHANGING: [&str; 4] =
    ["GLOBAL_MEM_SIZE", "MAX_MEM_ALLOC_SIZE", "MAX_CLOCK_FREQUENCY", "LUID"];

fn run(mut command: Command, mock: Option<&Launcher>) -> String {
    mock.map(|launcher| launcher.configure(&mut command));
    finish(&mut command).out
}

/// What clinfo shows of a value.
fn shown(key: &str, value: &Value) -> Value {
    match value {
        Value::String(text) => json!(text.trim()),
        Value::Array(flags) if key == "CL_DEVICE_DOUBLE_FP_CONFIG" => flags
            .iter()
            .filter(|flag| *flag != "CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT")
            .cloned()
            .collect(),
        other => other.clone(),
    }
}

fn compare(mock: Option<&Launcher>) {
    let live: Value = serde_json::from_str(&run(cl_info(&["--json"]), mock)).unwrap();
    let live_findings = run(cl_info(&["check"]), mock);
    for format in ["--human", "--raw", "--json"] {
        let mut clinfo = Command::new("clinfo");
        clinfo.arg(format);
        let import = with_input(&["import", "--keep-identifiers"], run(clinfo, mock));
        assert_eq!(import.err, "", "{format}");
        let imported: Value =
            serde_json::from_str(&on_recording(&import.out, &["--json"]).out).unwrap();
        for (pointer, least) in [("/platforms/0/info", 5), ("/platforms/0/devices/0/info", 55)] {
            let values = imported.pointer(pointer).unwrap().as_object().unwrap();
            assert!(values.len() >= least, "{format}: {} values", values.len());
            for (key, value) in values {
                if mock.is_some() || !CHANGING.iter().any(|end| key.ends_with(end)) {
                    let own = &live.pointer(pointer).unwrap()[key];
                    assert_eq!(shown(key, value), shown(key, own), "{format}: {key}");
                }
            }
        }
        // A query that clinfo does not make is no finding.
        for finding in on_recording(&import.out, &["check"]).out.lines() {
            assert!(
                !finding.starts_with(' ') || live_findings.contains(finding),
                "{format}: {finding}"
            );
        }
    }
}

#[test]
fn an_import_has_the_answers_of_the_driver() {
    compare(None);
    // The values that change hold still in a recording.
    let recording = run(cl_info(&["record"]), None).parse().unwrap();
    compare(Some(&Script::new(recording).launcher().unwrap()));
}

#[test]
fn an_import_has_the_answers_of_each_recording_on_the_mock() {
    Script::shipped_names()
        .for_each(|name| compare(Some(&Script::shipped(name).unwrap().launcher().unwrap())));
    let topology = Recorded::Bytes([&1_u32.to_ne_bytes()[..], &[0; 17], &[0xC3, 2, 1]].concat());
    let amd = Script::shipped("nvidia-h100")
        .unwrap()
        .answer(DeviceInfo::Extensions, Recorded::Text("cl_amd_device_attribute_query".into()));
    let amd = amd
        .answer(DeviceInfo::TopologyAmd, topology)
        .answer(DeviceInfo::GlobalFreeMemoryAmd, Recorded::Sizes(vec![9, 4]));
    compare(Some(&amd.launcher().unwrap()));
}
