//! The command as people run it, on PoCL, on recordings and on buggy drivers.

mod common;

use std::process::{Command, Stdio};

use cl_mock::{Recorded, Script};
use cl_runtime::{DeviceInfo, Status};
use common::{Printed, cl_info, finish, has_line};
use serde_json::{Value, json};

const RECORDINGS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../cl-mock/recordings");

/// The command on PoCL alone, in the folder of the shipped recordings.
fn command(arguments: &[&str]) -> Command {
    let mut command = cl_info(arguments);
    command.current_dir(RECORDINGS).env("OCL_ICD_VENDORS", "/etc/OpenCL/vendors/pocl.icd");
    command
}

fn run(line: &str) -> Printed {
    finish(&mut command(&line.split_whitespace().collect::<Vec<_>>()))
}

fn mocked(script: &Script, arguments: &[&str]) -> Printed {
    finish(script.launcher().unwrap().configure(&mut command(arguments)))
}

#[test]
fn the_report_has_topics_units_and_names_and_colour_only_on_request() {
    let Printed { out, is_success, .. } = run("--recording nvidia-h100.json");
    for line in [
        "Device 0: NVIDIA H100 80GB HBM3",
        "Memory",
        "local mem size 48 KiB (49152)",
        "type CL_DEVICE_TYPE_GPU",
        "warp size nv 32",
    ] {
        assert!(has_line(&out, line), "{line}:\n{out}");
    }
    assert!(
        is_success
            && out.contains(" MHz\n")
            && out.contains("error: CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR has the wrong size")
    );
    assert!(
        !out.contains('\x1b')
            && finish(command(&[]).env("CLICOLOR_FORCE", "1").env_remove("NO_COLOR"))
                .out
                .contains("\x1b[1m")
    );
    let list = run("list -r nvidia-h100.json").out;
    assert!(
        has_line(
            &list,
            "0 NVIDIA H100 80GB HBM3 GPU OpenCL 3.0 79.18 GiB NVIDIA CUDA 00000000-0000-0000-0000-000000000001"
        ),
        "{list}"
    );
}

#[test]
fn json_has_the_fixed_shape() {
    let report: Value = serde_json::from_str(&run("--json -r nvidia-h100.json").out).unwrap();
    let (platform, device) = (&report["platforms"][0], &report["platforms"][0]["devices"][0]);
    assert_eq!(
        (&platform["info"]["CL_PLATFORM_NAME"], &platform["errors"]),
        (&json!("NVIDIA CUDA"), &json!({}))
    );
    let names = [
        "CL_DEVICE_WARP_SIZE_NV",
        "CL_DEVICE_AVAILABLE",
        "CL_DEVICE_MAX_WORK_ITEM_SIZES",
        "CL_DEVICE_TYPE",
        "CL_DEVICE_PLATFORM",
    ];
    assert_eq!(
        json!(names.map(|name| &device["info"][name])),
        json!([32, true, [1024, 1024, 64], ["CL_DEVICE_TYPE_GPU"], "platform 0"])
    );
    assert_eq!(
        device["errors"].as_object().unwrap().keys().collect::<Vec<_>>(),
        ["CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR"]
    );
    assert!(device["info"].get("CL_DEVICE_BOARD_NAME_AMD").is_none());
}

#[test]
fn get_prints_one_value_and_suggests_near_names() {
    let get = |name: &str| run(&format!("get {name} -r nvidia-h100.json"));
    for (name, value) in [
        ("CL_DEVICE_WARP_SIZE_NV", "32"),
        ("0x4003", "32"),
        ("max-work-group-sizes", "1024 1024 64"),
        ("platform_name", "NVIDIA CUDA"),
        ("name --json --device gpu", "\"NVIDIA H100 80GB HBM3\""),
    ] {
        assert_eq!(get(name).out, format!("{value}\n"));
    }
    for (name, message) in [
        ("max_compute_unit", "did you mean CL_DEVICE_MAX_COMPUTE_UNITS"),
        ("board_name_amd", "CL_DEVICE_BOARD_NAME_AMD is unsupported"),
        (
            "name --device cpu",
            "`type=cpu`\n  NVIDIA H100 80GB HBM3 on NVIDIA CUDA fails `type=cpu`",
        ),
        ("name --device memory>=x", "a size such as 8GiB"),
    ] {
        let Printed { out, err, is_success } = get(name);
        assert!(out.is_empty() && !is_success && err.contains(message), "{err}");
    }
}

#[test]
fn build_lists_kernels_or_fails_with_the_source_line() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("mon noyau.cl");
    std::fs::write(
        &file,
        "kernel void k(global const float *x, local int *t, global const uchar (*tiles)[5]) {\r\n    t[0] = VALUE;\r\n}",
    )
    .unwrap();
    let build = |more: &[&str]| finish(command(&["build", file.to_str().unwrap()]).args(more));
    let Printed { out, err, is_success } = build(&["-D", "VALUE=1.5f"]);
    assert!(
        is_success
            && out.contains("k(global const float* x, local int* t, global const uchar[5]* tiles)")
            && out.contains("work group size"),
        "{out}"
    );
    assert!(err.contains("warning: implicit conversion"), "{err}");
    let Printed { err, is_success, .. } = build(&[]);
    assert!(
        !is_success
            && err.contains(&format!("{}:2:12\n  |\n2 |     t[0] = VALUE;", file.display())),
        "{err}"
    );
    assert!(build(&["-r", "clover.json"]).err.contains("needs a compiler"));
}

#[test]
fn check_finds_wrong_sizes_and_missing_answers() {
    let Printed { out, is_success, .. } = run("check -r pocl-3.1.json");
    assert!(
        !is_success
            && out.contains(
                "wrong size: CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES returns 4 bytes, expected 8 bytes"
            ),
        "{out}"
    );
    assert!(
        run("check -r clover.json").is_success
            && run("check").out.contains("platform Portable Computing Language")
    );

    let unsupported = Recorded::Status(Status::InvalidValue.raw());
    let script =
        Script::shipped("clover").unwrap().answer(DeviceInfo::HostUnifiedMemory, unsupported);
    let script =
        script.answer(DeviceInfo::Extensions, Recorded::Text("cl_khr_pci_bus_info".into()));
    let found: Value = serde_json::from_str(&mocked(&script, &["check", "--json"]).out).unwrap();
    let messages: Vec<_> =
        found["findings"].as_array().unwrap().iter().map(|finding| &finding["message"]).collect();
    let expected = [
        "CL_DEVICE_HOST_UNIFIED_MEMORY is unsupported, but OpenCL 1.1 requires it",
        "CL_DEVICE_PCI_BUS_INFO_KHR is unsupported, but cl_khr_pci_bus_info requires it",
    ];
    assert_eq!(messages, expected);
}

#[test]
fn a_recording_stands_in_for_its_driver() {
    for name in Script::shipped_names() {
        let script = Script::shipped(name).unwrap();
        assert_eq!(mocked(&script, &["record"]).out, script.recording().to_string(), "{name}");
        assert_eq!(
            mocked(&script, &["--json"]).out,
            run(&format!("--json -r {name}.json")).out,
            "{name}"
        );
    }
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("pocl.json").display().to_string();
    assert!(run(&format!("record {file}")).is_success && run(&format!("record {file}")).is_success);
    assert_eq!(run(&format!("list -r {file}")).out, run("list").out);

    std::fs::write(&file, "precious").unwrap();
    assert!(
        !run(&format!("record {file}")).is_success
            && std::fs::read_to_string(&file).unwrap() == "precious"
    );
    assert!(
        run(&format!("-r {file}"))
            .err
            .contains("pocl.json: the recording is damaged: expected value at line 1")
    );
}

#[test]
fn diff_shows_what_differs() {
    let out = run("diff nvidia-h100.json@gpu clover.json").out;
    assert!(
        has_line(&out, "warp size nv 32 unsupported") && !out.contains("endian little"),
        "{out}"
    );
    assert!(has_line(&run("diff nvidia-h100.json cpu --all").out, "endian little true true"));
    assert!(
        run("diff 0 clover.json -r clover.json")
            .out
            .ends_with("The devices return the same answers.\n")
    );
}

#[test]
fn a_driver_s_text_and_failures_stay_in_their_place() {
    let hostile = "A\x1b[2J\u{9b}\u{202e}\r\nB";
    let script =
        Script::shipped("clover").unwrap().answer(DeviceInfo::Name, Recorded::Text(hostile.into()));
    let script = script
        .answer(DeviceInfo::Version, Recorded::Text(hostile.into()))
        .answer(DeviceInfo::Vendor, Recorded::Claims(1 << 40));
    for arguments in [
        &[][..],
        &["list"],
        &["get", "name"],
        &["check"],
        &["--json"],
        &["record"],
        &["diff", "0", "clover.json"],
    ] {
        let launcher = script.launcher().unwrap();
        // Forced colour turns off the stream's own stripping of escape sequences.
        let Printed { out, .. } = finish(
            launcher
                .configure(&mut command(arguments))
                .env("CLICOLOR_FORCE", "1")
                .env_remove("NO_COLOR"),
        );
        assert!(
            out.contains("[2J")
                && !out.contains("\x1b[2J")
                && !out.contains(['\u{9b}', '\u{202e}', '\r']),
            "{arguments:?}: {out}"
        );
    }
    let report: Value = serde_json::from_str(&mocked(&script, &["--json"]).out).unwrap();
    assert_eq!(report["platforms"][0]["devices"][0]["info"]["CL_DEVICE_NAME"], hostile);
    let out = mocked(&script, &[]).out;
    assert!(out.contains("error: CL_DEVICE_VENDOR claims") && out.contains("max compute units"));

    let out = mocked(&script.fail("clGetDeviceIDs", Status::OutOfResources), &[]).out;
    assert!(
        out.contains("Platform: Clover")
            && out.contains("error: clGetDeviceIDs failed with status CL_OUT_OF_RESOURCES"),
        "{out}"
    );
}

#[test]
fn no_opencl_is_one_helpful_message() {
    let no_library = finish(command(&[]).env("CL_RUNTIME_LIBRARY", "/no/such.so"));
    let no_driver = finish(command(&["list"]).env("OCL_ICD_VENDORS", RECORDINGS));
    for Printed { out, err, is_success } in [no_library, no_driver] {
        assert!(
            out.is_empty()
                && !is_success
                && err.matches("error:").count() == 1
                && err.contains("install"),
            "{err}"
        );
    }
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let Printed { err, is_success, .. } =
        finish(command(&["-r", "nvidia-h100.json"]).stdout(Stdio::from(writer)));
    assert!(is_success && err.is_empty(), "{err}");
}

#[test]
fn the_report_opens_with_a_summary_and_fits_a_terminal() {
    for name in Script::shipped_names() {
        let out = run(&format!("-r {name}.json")).out;
        assert!(out.starts_with("Devices\n  0  ") && out.lines().count() < 300, "{name}:\n{out}");
        assert_eq!(out.lines().find(|line| line.chars().count() > 80), None, "{name}");
    }
    let out = run("-r intel-cpu.json").out;
    assert!(
        has_line(&out, "vendor id 0x8086")
            && has_line(&out, "uuid 00000000-0000-0000-0000-000000000001"),
        "{out}"
    );
    assert_eq!(
        (out.matches("cl_khr_fp64").count(), out.matches("cl_khr_fp64 1.0.0").count()),
        (1, 1)
    );
    let out = run("").out;
    assert!(
        out.contains("Loader\n  OpenCL ICD Loader ")
            && out.contains("formats of 2D images")
            && out.contains("UNORM_INT8"),
        "{out}"
    );
}

#[test]
fn list_has_json_and_platforms_without_devices() {
    let list: Value = serde_json::from_str(&run("list --json -r nvidia-h100.json").out).unwrap();
    let device = &list["devices"][0];
    assert_eq!(
        json!([device["index"], device["vendor"], device["type"], list["platforms"][0]["devices"]]),
        json!([0, "NVIDIA", ["CL_DEVICE_TYPE_GPU"], 1])
    );
    let empty = Script::shipped("clover").unwrap().fail("clGetDeviceIDs", Status::DeviceNotFound);
    assert!(has_line(&mocked(&empty, &["list"]).out, "- (no device) Clover"));
}

/// Two devices with one PCI address.
fn twins(folder: &tempfile::TempDir) -> String {
    let device = |name| json!({ "answers": { "CL_DEVICE_NAME": { "text": name }, "CL_DEVICE_PCI_BUS_INFO_KHR": { "hex": "00000000020202020000000000000000" } } });
    let recording = json!({ "format": "cl-recording", "version": 1, "platforms": [{ "answers": {}, "devices": [device("a"), device("b")] }] });
    let path = folder.path().join("twins.json");
    std::fs::write(&path, recording.to_string()).unwrap();
    path.display().to_string()
}

#[test]
fn get_takes_several_keys_and_all_devices() {
    assert_eq!(run("get warp_size_nv platform_name -r nvidia-h100.json").out, "32\tNVIDIA CUDA\n");
    let folder = tempfile::tempdir().unwrap();
    let file = twins(&folder);
    assert_eq!(run(&format!("get name --all -r {file}")).out, "a\nb\n");
    let Printed { out, err, is_success } = run(&format!("get name vendor --all --json -r {file}"));
    assert_eq!(
        serde_json::from_str::<Value>(&out).unwrap()[1],
        json!({ "CL_DEVICE_NAME": "b", "CL_DEVICE_VENDOR": null })
    );
    assert!(!is_success && err.contains("CL_DEVICE_VENDOR is unsupported"));
    let chosen = finish(command(&["get", "name", "-r", &file]).env("CL_RUNTIME_DEVICE", "1"));
    assert!(chosen.out == "b\n" && chosen.err.contains("CL_RUNTIME_DEVICE selects `index=1`"));
}

#[test]
fn a_shared_identity_is_reported_and_picks_no_device() {
    let folder = tempfile::tempdir().unwrap();
    let file = twins(&folder);
    assert!(
        run(&format!("check -r {file}"))
            .out
            .contains("clash: 2 devices of the platform have the identity")
    );
    assert!(
        run(&format!("get name -d id=2020202:00.0 -r {file}"))
            .err
            .contains("reports 2 devices with the identity")
    );
}

#[test]
fn check_respects_an_extension_s_version() {
    let findings = |version: u32| {
        let script = Script::shipped("nvidia-h100").unwrap();
        let script = script.answer(
            DeviceInfo::ExternalMemoryImportAssumeLinearImagesHandleTypesKhr,
            Recorded::Status(-30),
        );
        let versions = Recorded::NameVersions(vec![("cl_khr_external_memory".into(), version)]);
        mocked(&script.answer(DeviceInfo::ExtensionsWithVersion, versions), &["check"]).out
    };
    assert_eq!(
        [0x9000, 0x9003].map(|version| findings(version).contains("ASSUME_LINEAR")),
        [false, true]
    );
}

#[test]
fn wrong_arguments_have_their_own_status() {
    let status =
        |line: &str| command(&line.split(' ').collect::<Vec<_>>()).output().unwrap().status.code();
    for line in [
        "record --json",
        "get no_such",
        "get",
        "diff 0 type=dsp",
        "diff 0 0 -d 0",
        "build a.cl -r clover.json",
        "list -d 4090",
        "list --timeout 0",
    ] {
        assert_eq!(status(line), Some(2), "{line}");
    }
    assert_eq!([status("list -d accelerator"), status("build no.cl")], [Some(1); 2]);
    assert!(run("completions bash").out.contains("--keep-identifiers"));
}

#[test]
fn a_failed_write_leaves_the_old_recording() {
    let folder = tempfile::tempdir().unwrap();
    let (file, old) = (
        folder.path().join("old.json"),
        std::fs::read(format!("{RECORDINGS}/clover.json")).unwrap(),
    );
    std::fs::write(&file, &old).unwrap();
    let limited = "trap '' XFSZ; ulimit -f 1; exec \"$0\" record \"$1\" -r \"$2\"";
    let mut shell = Command::new("sh");
    shell
        .args(["-c", limited, env!("CARGO_BIN_EXE_cl-info")])
        .arg(&file)
        .arg(format!("{RECORDINGS}/rusticl.json"));
    assert!(finish(&mut shell).err.contains("cannot write"));
    assert!(std::fs::read(&file).unwrap() == old && folder.path().read_dir().unwrap().count() == 1);
}
