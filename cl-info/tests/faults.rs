//! Drivers that crash or hang, played by the mock beside PoCL.

mod common;

use std::process::Command;

use cl_mock::{Fault, Recorded, Script};
use cl_runtime::{DeviceInfo, PlatformInfo};
use common::{Printed, cl_info, finish, has_line, on_recording};
use serde_json::{Value, json};

const POCL: &str = "Portable Computing Language";
const CRASH: Recorded = Recorded::Fault(Fault::Crash);
const HANG: Recorded = Recorded::Fault(Fault::Hang);

fn h100() -> Script {
    Script::shipped("nvidia-h100").unwrap()
}

/// Runs the command with the system's loader, which finds the mock and then PoCL.
fn beside_pocl(script: &Script, arguments: &[&str]) -> Printed {
    let folder = tempfile::Builder::new().prefix("mes pilotes é").tempdir().unwrap();
    let library = cl_mock::library_path().unwrap();
    std::fs::write(folder.path().join("broken.icd"), format!("{}\n", library.display())).unwrap();
    std::fs::copy("/etc/OpenCL/vendors/pocl.icd", folder.path().join("pocl.icd")).unwrap();
    let mut command = cl_info(arguments);
    let launcher = script.launcher().unwrap();
    launcher.configure(&mut command).env_remove("CL_RUNTIME_LIBRARY");
    finish(command.env("OCL_ICD_VENDORS", folder.path()).current_dir(&folder))
}

fn alone(script: &Script, arguments: &[&str]) -> Printed {
    finish(script.launcher().unwrap().configure(&mut cl_info(arguments)))
}

fn with_crash_in_listing() -> Script {
    let mut recording: Value = h100().recording().to_string().parse().unwrap();
    recording["platforms"][0]["devices"] = json!([]);
    recording["platforms"][0]["devices_fault"] = json!("crash");
    Script::new(recording.to_string().parse().unwrap())
}

#[test]
fn each_command_keeps_the_other_platform_and_names_the_driver_and_the_call() {
    let cases = [
        (
            h100().answer(DeviceInfo::WarpSizeNv, CRASH),
            "NVIDIA CUDA crashed in CL_DEVICE_WARP_SIZE_NV for NVIDIA H100 80GB HBM3 (signal: 6",
        ),
        (h100().answer(PlatformInfo::Profile, CRASH), "NVIDIA CUDA crashed in CL_PLATFORM_PROFILE"),
        (with_crash_in_listing(), "broken.icd) crashed in clGetDeviceIDs"),
        // The loader itself makes this query.
        (h100().answer(PlatformInfo::Extensions, CRASH), "broken.icd crashed in clGetPlatformIDs"),
    ];
    let commands = [
        &[][..],
        &["--json"],
        &["list"],
        &["list", "--json"],
        &["check"],
        &["record"],
        &["get", "platform_name", "--all"],
    ];
    for (script, message) in cases {
        for arguments in commands {
            let Printed { out, err, is_success } = beside_pocl(&script, arguments);
            assert!(!is_success && out.contains(POCL), "{arguments:?}: {out}{err}");
            assert_eq!(err.matches(message).count(), 1, "{arguments:?}: {err}");
            assert_eq!(err.matches("error:").count(), 1, "{arguments:?}: {err}");
            let is_a_report = !matches!(arguments, ["list"] | ["record" | "get", ..]);
            assert_eq!(out.contains(message), is_a_report, "{arguments:?}: {out}");
        }
    }
    assert!(beside_pocl(&h100(), &["list"]).is_success);
}

#[test]
fn a_crash_costs_one_query_and_its_recording_replays_it() {
    let Printed { out: recording, err, .. } =
        alone(&h100().answer(DeviceInfo::MaxSamplers, CRASH), &["record"]);
    assert!(err.contains("cl-mock: replaying a crash"), "the driver's own words are lost: {err}");
    let expected = h100().answer(DeviceInfo::MaxSamplers, CRASH);
    assert_eq!(recording, expected.recording().to_string());

    let check = on_recording(&recording, &["check"]);
    assert!(check.out.contains("crash: the driver NVIDIA CUDA crashed in CL_DEVICE_MAX_SAMPLERS"));
    let report = on_recording(&recording, &[]);
    assert!(
        report.is_success
            && report.out.contains("error: CL_DEVICE_MAX_SAMPLERS crashed the driver")
    );
    let replay = alone(&Script::new(recording.parse().unwrap()), &["list"]);
    assert!(replay.err.contains("crashed in CL_DEVICE_MAX_SAMPLERS"), "{}", replay.err);
}

#[test]
fn a_device_that_keeps_crashing_is_given_up_on() {
    let keys = [
        DeviceInfo::VendorId,
        DeviceInfo::AddressBits,
        DeviceInfo::MaxSamplers,
        DeviceInfo::WarpSizeNv,
    ];
    let script = keys.into_iter().fold(h100(), |script, key| script.answer(key, CRASH));
    let Printed { out: recording, err, .. } = alone(&script, &["record"]);
    assert_eq!(err.matches("crashed in").count(), 3, "{err}");
    assert!(has_line(
        &on_recording(&recording, &["list"]).out,
        "0 NVIDIA H100 80GB HBM3 GPU OpenCL 3.0 79.18 GiB NVIDIA CUDA"
    ));
    assert!(on_recording(&recording, &["get", "warp_size_nv"]).err.contains("is unknown"));
    assert!(!on_recording(&recording, &["check"]).out.contains("WARP_SIZE"));
}

#[test]
fn a_hang_ends_at_the_timeout() {
    // No other driver is loaded, so a slow machine cannot pass for a second hang.
    let arguments = ["list", "--timeout", "3"];
    let Printed { out, err, is_success } =
        alone(&h100().answer(DeviceInfo::MaxSamplers, HANG), &arguments);
    assert!(!is_success && out.contains("NVIDIA H100"), "{out}");
    assert!(err.contains("NVIDIA CUDA hung in CL_DEVICE_MAX_SAMPLERS"), "{err}");
}

#[test]
fn the_answers_of_a_driver_that_is_loaded_alone_name_its_own_platform() {
    let recording = beside_pocl(&with_crash_in_listing(), &["record"]).out;
    let platform = |recording: &str| on_recording(recording, &["get", "platform"]).out;
    assert_eq!(platform(&recording), "platform 1\n");
    assert_eq!(platform(&on_recording(&recording, &["record", "-d", "cpu"]).out), "platform 0\n");
    assert!(has_line(&on_recording(&recording, &["list"]).out, "- (failed) NVIDIA CUDA"));
}

#[test]
fn a_fault_is_named_where_it_leaves_nothing() {
    let script = h100().answer(PlatformInfo::Extensions, CRASH);
    let Printed { err, .. } = beside_pocl(&script, &["list", "-d", "gpu"]);
    assert!(err.contains("broken.icd crashed") && err.contains("fails `type=gpu`"), "{err}");

    let launcher = script.launcher().unwrap();
    let only_driver = |arguments| {
        finish(launcher.configure(&mut cl_info(arguments)).env_remove("CL_RUNTIME_LIBRARY"))
    };
    assert!(only_driver(&[]).out.contains("cl-mock.icd crashed in clGetPlatformIDs"));
    let Printed { out, err, .. } = only_driver(&["record"]);
    assert!(out.is_empty() && err.contains("no OpenCL platform could be loaded"), "{err}");
}

#[test]
fn a_query_outside_the_headers_reaches_the_driver() {
    let script = h100().answer(DeviceInfo::from(0x9999), Recorded::Bytes(vec![0xAB]));
    assert_eq!(alone(&script, &["get", "0x9999"]).out, "ab\n");
}

/// A library that prints as it is loaded, and aborts as its process ends.
const RUDE_DRIVER: &str = r#"
#include <stdio.h>
#include <stdlib.h>
__attribute__((constructor)) static void start(void) { printf("hello \033[2J"); fflush(stdout); }
__attribute__((destructor)) static void end(void) { abort(); }
"#;

#[test]
fn a_driver_s_output_and_its_crash_at_exit_leave_the_json_whole() {
    let folder = tempfile::tempdir().unwrap();
    let [source, library, icd] =
        ["rude.c", "rude.so", "rude.icd"].map(|name| folder.path().join(name));
    std::fs::write(&source, RUDE_DRIVER).unwrap();
    let mut compiler = Command::new("cc");
    compiler.args(["-shared", "-fPIC", "-Wl,-z,nodelete", "-o"]).args([&library, &source]);
    assert!(compiler.status().expect("the test needs a C compiler").success());
    std::fs::write(icd, format!("{}\n", library.display())).unwrap();
    std::fs::copy("/etc/OpenCL/vendors/pocl.icd", folder.path().join("pocl.icd")).unwrap();

    let mut command = cl_info(&["list", "--json"]);
    let Printed { out, err, is_success } =
        finish(command.env("OCL_ICD_VENDORS", folder.path()).current_dir(&folder));
    let list: Value = serde_json::from_str(&out).unwrap();
    assert_eq!(list["devices"][0]["platform"], POCL);
    assert!(!is_success && err.starts_with("hello \\u{1b}[2J\n"), "{err}");
    assert!(err.contains("rude.icd crashed in exit"), "{err}");
}

#[test]
fn a_crash_after_the_queries_costs_only_the_image_formats() {
    // Recording takes the size and then the value. The next query is made for the context.
    let platform = h100()
        .recording()
        .devices()
        .next()
        .unwrap()
        .recorded(DeviceInfo::Platform)
        .cloned()
        .unwrap();
    let script = h100().answer_in_turn(DeviceInfo::Platform, [platform.clone(), platform, CRASH]);
    let Printed { out, err, is_success } = alone(&script, &[]);
    assert!(!is_success && err.contains("crashed in clCreateContext or"), "{err}");
    assert!(
        out.contains("error: the driver crashed in") && has_line(&out, "warp size nv 32"),
        "{out}"
    );
}
