//! `cl-info import`, against the answers that clinfo has read. `scripts/drivers` runs this on each driver.

use std::process::Command;

use cl_mock::{Launcher, Recorded, Script};
use cl_runtime::DeviceInfo;
use serde_json::{Value, json};

/// These change by themselves. clinfo leaves out one flag of the last.
const UNCOMPARED: [&str; 4] =
    ["GLOBAL_MEM_SIZE", "MAX_MEM_ALLOC_SIZE", "MAX_CLOCK_FREQUENCY", "DOUBLE_FP_CONFIG"];

/// The standard output and the standard error.
fn run(program: &str, arguments: &[&str], mock: Option<&Launcher>) -> (String, String) {
    let mut command =
        Command::new(if program == "cl-info" { env!("CARGO_BIN_EXE_cl-info") } else { program });
    mock.map(|launcher| launcher.configure(&mut command));
    let output = command.args(arguments).output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (out, err)
}

/// The report of the imported text, and the messages.
fn import(text: &str) -> (Value, String) {
    let folder = tempfile::Builder::new().prefix("collé ici").tempdir().unwrap();
    let [pasted, recording] =
        ["clinfo.txt", "out.json"].map(|name| folder.path().join(name).display().to_string());
    std::fs::write(&pasted, text).unwrap();
    let (out, err) = run("cl-info", &["import", &pasted], None);
    std::fs::write(&recording, out).unwrap();
    (
        serde_json::from_str(&run("cl-info", &["--json", "-r", &recording], None).0)
            .unwrap_or_default(),
        err,
    )
}

fn compare(mock: Option<&Launcher>) {
    let live: Value = serde_json::from_str(&run("cl-info", &["--json"], mock).0).unwrap();
    for format in ["--raw", "--json"] {
        let text = run("clinfo", &[format], mock).0;
        let (imported, messages) = import(&text);
        assert_eq!(messages, "", "{format}");
        assert_eq!(
            import(&format!("\u{FEFF}me@box:~$ clinfo {format}\r\n{}", text.replace('\n', "\r\n"))),
            (imported.clone(), String::new())
        );
        for (pointer, least) in [("/platforms/0/info", 5), ("/platforms/0/devices/0/info", 55)] {
            let values = imported.pointer(pointer).unwrap().as_object().unwrap();
            assert!(values.len() >= least, "{format}: {} values", values.len());
            for (key, value) in
                values.iter().filter(|(key, _)| !UNCOMPARED.iter().any(|end| key.ends_with(end)))
            {
                assert_eq!(value, &live.pointer(pointer).unwrap()[key], "{format}: {key}");
            }
        }
    }
}

#[test]
fn an_import_has_the_answers_of_the_driver() {
    compare(None);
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

#[test]
fn older_output_is_read_and_the_rest_is_named() {
    let (report, messages) = import(
        "$ clinfo --raw\n#PLATFORMS 2\n  CL_PLATFORM_NAME   Empty\n  CL_PLATFORM_NAME   Old\n\
         [A/*]  CL_PLATFORM_NAME Empty\n[A/*] #DEVICES 0\n[A/*]  CL_PLATFORM_NAME Old\n[A/*] #DEVICES 2\n\
         [A/0] CL_DEVICE_NAME  First card\n[A/0] CL_DEVICE_MAX_WORK_ITEM_SIZES 512x512x64\n[A/0] CL_DEVICE_NEW_ACME 1\n\
         [A/0] CL_DEVICE_MAX_SAMPLERS <printDeviceInfo:9: get CL_DEVICE_MAX_SAMPLERS : error -5>\n\
         [A/0] CL_DEVICE_ADDRESS_BITS many\nwrapped text\n[A/0] CL_DEVICE_PARENT_DEVICE 0x1234\n[A/1] CL_DEVICE_NAME Second",
    );
    let (platforms, first) = (&report["platforms"], &report["platforms"][1]["devices"][0]);
    assert_eq!(
        (&platforms[0]["devices"], &platforms[1]["devices"][1]["info"]["CL_DEVICE_NAME"]),
        (&json!([]), &json!("Second"))
    );
    assert_eq!(
        (&first["info"]["CL_DEVICE_NAME"], &first["info"]["CL_DEVICE_MAX_WORK_ITEM_SIZES"]),
        (&json!("First card"), &json!([512, 512, 64]))
    );
    assert!(
        first["errors"]["CL_DEVICE_MAX_SAMPLERS"].as_str().unwrap().contains("CL_OUT_OF_RESOURCES")
    );
    let expected = [
        "line 14: `wrapped text`",
        "CL_DEVICE_NEW_ACME is not known",
        "CL_DEVICE_ADDRESS_BITS from `many`",
        "CL_DEVICE_PARENT_DEVICE",
    ];
    assert!(
        messages.lines().count() == 4
            && messages.lines().zip(expected).all(|(line, words)| line.contains(words)),
        "{messages}"
    );

    assert!(
        import("Number of platforms   1\n  Platform Name   Old").1.contains("holds no platform")
    );
    assert!(
        import("{ \"platforms\" : [ { \"CL_PLATFORM_NAME\" : ")
            .1
            .contains("`clinfo --raw` may work")
    );
}
