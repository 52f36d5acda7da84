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
fn clinfo_sees_the_overrides_of_a_script_file() {
    let (folder, nvidia) = (tempfile::tempdir().unwrap(), Script::shipped("nvidia-h100").unwrap());
    let path = folder.path().join("mon scénario.json");
    std::fs::write(folder.path().join("gpu.json"), nvidia.recording().to_string()).unwrap();
    let script = include_str!("formats/script-1.json");
    let list = |text: &str| {
        std::fs::write(&path, text).unwrap();
        clinfo(&nvidia, |clinfo| clinfo.arg("--list").env("CL_MOCK", &path))
    };
    assert!(list(&format!("\u{FEFF}{script}")).contains("Device #0: Renamed"));
    assert!(list(&script.replace("clFinish", "clFinnish")).contains("no function `clFinnish`"));
    assert!(list(&script.replace("\"version\": 1", "\"version\": 4")).contains("`version` is 4"));
    let script = include_str!("formats/script-2.json");
    assert!(list(script).contains("Device #0: Renamed"));
    assert!(list(&script.replace("clEnqueueFill", "clFill")).contains("enqueues a command"));
    let script = include_str!("formats/script-3.json");
    for key in ["CL_DEVICE_NAME", "0x102B CL_DEVICE_NAME"] {
        assert!(list(&script.replace("CL_DEVICE_NAME", key)).contains("Device #0: Renamed"));
    }
    for (old, new, message) in [
        ("_NAME", "_NAM", "the script is damaged: the key `CL_DEVICE_NAM` is no C name"),
        ("\"CL_DEVICE_NAME\"", "4139", "has no `group`"),
        (
            "\"key\"",
            "\"group\": \"cl_mem_info\", \"key\"",
            "`CL_DEVICE_NAME` is no key of cl_mem_info",
        ),
        ("]}]}", "", "the script is damaged: EOF"),
        ("cl-mock-script", "cl-mock", "not a script or a recording"),
        ("gpu.json", "none.json", "the script's recording: cannot read"),
        ("\"recording\": \"gpu.json\",", "", "the script names no `recording`"),
    ] {
        let printed = list(&script.replacen(old, new, 1));
        assert!(printed.contains(message), "{printed}");
    }
    assert!(list(&nvidia.recording().to_string()[..99]).contains("the recording is damaged"));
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
fn an_override_that_could_never_happen_is_an_error() {
    let script = Script::shipped("clover").unwrap();
    assert!(script.clone().fail("clEnqueueNativeKernel", Status::InvalidValue).launcher().is_err());
    assert!(
        script.answer(KernelSubGroupInfo::MaxNumSubGroups, Recorded::U32(1)).launcher().is_err()
    );
    assert!(Script::shipped("h100").unwrap_err().to_string().contains("nvidia-h100"));
}

#[test]
fn a_script_cannot_forge_an_address() {
    let script = || Script::shipped("pocl-7.1").unwrap();
    let strings = Recorded::Strings(vec![c"SPV_a".into()]);
    for forged in [
        script().answer(DeviceInfo::SpirvExtensions, Recorded::U64(8)),
        script().answer(DeviceInfo::Platform, Recorded::Sizes(vec![8])),
        script().answer(ContextInfo::Devices, Recorded::Bytes(vec![1; 16])),
        script().answer(EventInfo::CommandQueue, strings.clone()),
        script().answer_in_turn(MemInfo::AssociatedMemobject, [Recorded::U64(0), Recorded::U64(8)]),
    ] {
        assert!(forged.launcher().unwrap_err().to_string().contains(" holds "));
    }
    script().answer(DeviceInfo::SpirvExtensions, strings).launcher().unwrap();

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("cpu.json"), script().recording().to_string()).unwrap();
    let text = r#"{"format": "cl-mock-script", "version": 1, "recording": "cpu.json",
        "answers": [{"group": "cl_device_info", "key": 4794, "replies": [{"u64": 8}]}]}"#;
    std::fs::write(folder.path().join("script.json"), text).unwrap();
    let error = Script::load(folder.path().join("script.json")).unwrap_err();
    assert!(error.to_string().contains("holds pointers"), "{error}");
}

#[test]
fn handles_are_checked_and_leaks_are_reported() {
    use cl_api::*;
    let null = std::ptr::null_mut::<std::ffi::c_void>();
    // SAFETY: the mock looks each handle up before it uses it, and each pointer is to one value.
    let scenario = || unsafe {
        let (mut platform, mut device, mut status) = (null, null, 0);
        clGetPlatformIDs(1, &raw mut platform, null.cast());
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &raw mut device, null.cast());
        let context = clCreateContext(null.cast(), 1, &device, None, null, &raw mut status);
        let event = clCreateUserEvent(context, &raw mut status);
        assert_eq!(
            [clRetainEvent(context), clRetainContext(event)],
            [CL_INVALID_EVENT, CL_INVALID_CONTEXT]
        );
        assert_eq!([clReleaseContext(context), clRetainContext(context)], [0, CL_INVALID_CONTEXT]);
        assert_eq!(cl_mock::usage().unwrap().unreleased, [("cl_event".to_owned(), 1)].into());
        assert_eq!(clReleaseEvent(event), 0);
        context
    };
    let script = Script::shipped("clover").unwrap();
    script.run(|| assert!(!scenario().is_null())).unwrap();
    // SAFETY: the mock looks the handle up before it uses it.
    let outcome = script.run(|| assert_ne!(unsafe { clRetainContext(scenario()) }, 0));
    assert!(outcome.unwrap_err().to_string().contains("used after its last release"));
}
