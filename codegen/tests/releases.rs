//! Moving between releases: the lock of published names, `diff`, and the scripts around the pin.

mod common;

use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Output};

use common::*;

const PIN: &str = "vendor/OpenCL-Headers";

/// Enough of a checkout to regenerate and to build `cl-query`.
fn checkout() -> Scratch {
    let scratch = Scratch::new();
    for folder in [
        PIN,
        "scripts",
        "codegen/data",
        "cl-enums/src",
        "cl-derive/src",
        "cl-query/src",
        "cl-api/src",
        "cl-mock/src",
    ] {
        scratch.copy(&root().join(folder), folder);
    }
    for file in [
        "Cargo.toml",
        "cl-codegen.toml",
        "cl-enums/Cargo.toml",
        "cl-derive/Cargo.toml",
        "cl-query/Cargo.toml",
    ] {
        scratch.write(file, &std::fs::read_to_string(root().join(file)).unwrap());
    }
    scratch
}

/// Edits the headers in `folder` as Khronos has edited past releases.
fn next_release(scratch: &Scratch, folder: &str) {
    let (core, extensions) = (format!("{folder}/CL/cl.h"), format!("{folder}/CL/cl_ext.h"));
    scratch.redefine(&core, "CL_DEVICE_MAX_SAMPLERS", "#define CL_DEVICE_SAMPLER_LIMIT 0x1018");
    scratch.redefine(
        &core,
        "CL_DEVICE_PIPE_SUPPORT",
        "$LINE\n#define CL_DEVICE_PCI_BUS_INFO 0x410F\n#define CL_DEVICE_NEW 0x10FE",
    );
    scratch.redefine(&core, "CL_FP_SOFT_FLOAT", "");
    scratch.redefine(&core, "CL_BUFFER_CREATE_TYPE_REGION", "");
    scratch.redefine(&extensions, "CL_DEVICE_WARP_SIZE_NV", "");
    scratch.redefine(&extensions, "CL_COMMAND_BUFFER_NUM_QUEUES_KHR", "");
}

fn renumber(scratch: &Scratch, folder: &str) {
    scratch.redefine(
        &format!("{folder}/CL/cl.h"),
        "CL_DEVICE_NAME",
        "#define CL_DEVICE_NAME 0x10FD",
    );
}

/// Runs a script where `cargo run -p cl-codegen` is the generator under test, and no source of headers works.
fn script(scratch: &Scratch, line: &str) -> Output {
    let cargo = format!(
        "case $* in *'-p cl-codegen --'*) shift 5; exec {:?} \"$@\";; esac; echo cargo \"$@\"",
        env!("CARGO_BIN_EXE_cl-codegen")
    );
    for (name, body) in
        [("bin/cargo", cargo.as_str()), ("bin/micromamba", "exit 1"), ("bin/git", "exit 1")]
    {
        scratch.write(name, &format!("#!/bin/sh\n{body}\n"));
    }
    for name in
        ["bin/cargo", "bin/micromamba", "bin/git", "scripts/headers", "scripts/pin", "scripts/run"]
    {
        std::fs::set_permissions(scratch.path(name), PermissionsExt::from_mode(0o755)).unwrap();
    }
    let path = format!("{}:{}", scratch.path("bin").display(), std::env::var("PATH").unwrap());
    let mut bash = Command::new("bash");
    bash.args(["-c", line])
        .current_dir(scratch.path(""))
        .env("PATH", path)
        .env("TMPDIR", scratch.path("bin"))
        .env_remove("OPENCL_HEADERS");
    bash.output().unwrap()
}

#[test]
fn published_names_survive_renames_promotions_and_removals() {
    let scratch = checkout();
    next_release(&scratch, PIN);
    assert!(finds(scratch.run("check")).contains("cl-enums/src/generated/device_info.rs"));
    succeeds(scratch.run("generate"));
    assert!(succeeds(scratch.run("generate")).contains(" 0 files changed"));
    assert!(
        scratch
            .read("cl-enums/src/generated/device_info.rs")
            .contains("no longer have this name\"]\n        WarpSizeNv = 0x4003")
    );

    let source = r#"#![allow(deprecated)]
        use cl_query::*;
        fn _old_and_new(device: &impl DeviceQueries) -> Option<(u32, u32, u32, PciAddress, Vec<u8>)> {
            Some((device.max_samplers().ok()?, device.sampler_limit().ok()?, device.warp_size_nv().ok()?, device.pci_bus_info().ok()?, device.new().ok()?))
        }
        fn main() {
            use DeviceInfo::{MaxSamplers, PciBusInfoKhr, WarpSizeNv};
            assert_eq!((MaxSamplers, PciBusInfoKhr), (DeviceInfo::SamplerLimit, DeviceInfo::PciBusInfo));
            println!("{MaxSamplers} {PciBusInfoKhr} {WarpSizeNv} {} {}", DeviceFpConfig::SOFT_FLOAT.raw(), BufferCreateType::Region);
        }"#;
    scratch.write(
        "Cargo.toml",
        &scratch.read("Cargo.toml").replacen(
            "members = [",
            "members = []\n[workspace.metadata]\nothers = [",
            1,
        ),
    );
    let printed = scratch.run_program("cl-query.path = \"../cl-query\"", source);
    let expected = "CL_DEVICE_SAMPLER_LIMIT CL_DEVICE_PCI_BUS_INFO_KHR CL_DEVICE_WARP_SIZE_NV 64 CL_BUFFER_CREATE_TYPE_REGION\n";
    assert!(printed.ends_with(expected), "{printed}");
}

#[test]
fn a_changed_value_stops_the_pin_until_it_is_accepted() {
    let scratch = checkout();
    renumber(&scratch, ".");
    let state = || {
        (
            contents(&scratch.path("vendor")),
            contents(&scratch.path("cl-enums")),
            contents(&scratch.path("codegen")),
        )
    };
    let before = state();
    fails(
        script(&scratch, "scripts/pin v2099.01.01 ."),
        &["CL_DEVICE_NAME was 0x102B and is now 0x10FD", "--accept CL_DEVICE_NAME"],
    );
    assert!(state() == before);

    succeeds(script(
        &scratch,
        "scripts/pin v2099.01.01 . --accept CL_DEVICE_NAME && scripts/headers && cargo run -q -p cl-codegen -- check",
    ));
    let generated = scratch.read("cl-enums/src/generated/device_info.rs");
    assert!(
        generated.contains("OpenCL-Headers v2099.01.01") && generated.contains("Name = 0x10FD")
    );
}

#[test]
fn the_extras_must_agree_with_khronos() {
    let scratch = checkout();
    scratch.redefine(
        &format!("{PIN}/CL/cl_ext.h"),
        "CL_DEVICE_WARP_SIZE_NV",
        "$LINE\n#define CL_DEVICE_PCI_BUS_ID_NV 0x4F00",
    );
    fails(
        scratch.run("generate"),
        &["extras.h:", "CL_DEVICE_PCI_BUS_ID_NV is 0x4008 here, but 0x4F00 at"],
    );
}

#[test]
fn set_up_verifies_the_headers_and_says_how_to_supply_them() {
    let scratch = checkout();
    std::fs::remove_dir_all(scratch.path(&format!("{PIN}/CL"))).unwrap();
    fails(scratch.run("generate"), &["run scripts/headers"]);
    let fallback = script(&scratch, "scripts/run");
    assert!(
        errors(&fallback).contains("name its folder in OPENCL_HEADERS")
            && errors(&fallback).contains("scratch folder")
    );
    assert!(succeeds(fallback).contains("Wrote the crate opencl-enums"));
    fails(script(&scratch, "scripts/headers /usr/include"), &["are not v", "CL/cl_ext.h"]);

    scratch.write("CL/cl.h", &format!("\u{FEFF}{}", scratch.read("CL/cl.h").replace('\n', "\r\n")));
    succeeds(script(&scratch, "cd CL && OPENCL_HEADERS=. ../scripts/headers"));
    assert!(contents(&scratch.path(PIN)) == contents(&pinned()));
}

#[test]
fn diff_says_what_changed_and_what_would_break() {
    let scratch = Scratch::new();
    scratch.copy(&pinned(), "new");
    assert_eq!(succeeds(scratch.run("diff . new")), "0 changes, 0 breaking\n");
    next_release(&scratch, "new");
    renumber(&scratch, "new");
    let expected = "\
OpenCL 1.0
  renamed     CL_DEVICE_MAX_SAMPLERS -> CL_DEVICE_SAMPLER_LIMIT (cl_device_info, 0x1018)  stays, deprecated
  renumbered  CL_DEVICE_NAME (cl_device_info, 0x102B -> 0x10FD)  BREAKING
OpenCL 1.1
  removed     CL_BUFFER_CREATE_TYPE_REGION (cl_buffer_create_type, 0x1220)  stays, deprecated
  removed     CL_FP_SOFT_FLOAT (cl_device_fp_config, 0x40)  stays, deprecated
OpenCL 3.0
  promoted    CL_DEVICE_PCI_BUS_INFO_KHR -> CL_DEVICE_PCI_BUS_INFO (cl_device_info, 0x410F)
  added       CL_DEVICE_NEW (cl_device_info, 0x10FE, no known result type)
cl_khr_command_buffer
  removed     CL_COMMAND_BUFFER_NUM_QUEUES_KHR (cl_command_buffer_info_khr, 0x1295)  provisional
cl_nv_device_attribute_query
  removed     CL_DEVICE_WARP_SIZE_NV (cl_device_info, 0x4003)  stays, deprecated
8 changes, 1 breaking
";
    assert_eq!(succeeds(scratch.run("diff . new")), expected);
    let json: serde_json::Value =
        serde_json::from_str(&succeeds(scratch.run("diff . new --json"))).unwrap();
    let renumbered = serde_json::json!({
        "kind": "renumbered", "name": "CL_DEVICE_NAME", "new_name": null, "group": "cl_device_info",
        "old_value": 0x102B, "new_value": 0x10FD, "beta": false, "breaking": true,
        "since": "1.0", "extension": null, "declared": null, "kept": false,
    });
    assert_eq!(json["changes"][1], renumbered);
}

/// Renames a struct, drops a function, and changes a field, a prototype and a result type.
fn change_declarations(scratch: &Scratch, folder: &str, breaking: bool) {
    let edit = |file: &str, old: &str, new: &str| {
        let file = format!("{folder}/CL/{file}");
        assert!(scratch.read(&file).contains(old), "{old}");
        scratch.write(&file, &scratch.read(&file).replace(old, new));
    };
    edit("cl.h", "cl_buffer_region", "cl_buffer_range");
    edit("cl_ext.h", "clTerminateContextKHR", "clEndContextKHR");
    if breaking {
        edit("cl.h", "image_channel_order;", "order;");
        edit(
            "cl.h",
            "clFlush(cl_command_queue command_queue)",
            "clFlush(cl_command_queue queue, cl_uint how)",
        );
        edit(
            "cl_ext.h",
            "cl_ulong            cl_semaphore_payload_khr",
            "cl_uint cl_semaphore_payload_khr",
        );
    }
}

#[test]
fn published_types_and_functions_stay_or_stop_the_run() {
    let scratch = checkout();
    change_declarations(&scratch, PIN, false);
    succeeds(scratch.run("generate"));
    let types = scratch.read("cl-enums/src/generated/types.rs");
    assert!(
        types.contains("pub struct cl_buffer_region {")
            && types.contains("pub struct cl_buffer_range {")
    );
    let table = scratch.read("cl-api/src/generated/ext/cl_khr_terminate_context.rs");
    assert!(
        table.contains(
            "this name\"]\n        #[missing(returns)]\n        pub fn clTerminateContextKHR("
        ),
        "{table}"
    );

    let scratch = checkout();
    change_declarations(&scratch, PIN, true);
    let accept = "--accept CL_SEMAPHORE_PAYLOAD_KHR --accept clFlush --accept cl_image_format --accept cl_semaphore_payload_khr";
    fails(
        scratch.run("generate"),
        &["the result of CL_SEMAPHORE_PAYLOAD_KHR was u64 and is now u32", accept],
    );
}

#[test]
fn diff_covers_types_functions_and_results() {
    let scratch = Scratch::new();
    scratch.copy(&pinned(), "new");
    change_declarations(&scratch, "new", true);
    let edit = |file: &str, old: &str, new: &str| {
        scratch.write(file, &scratch.read(file).replace(old, new))
    };
    edit(
        "new/CL/cl.h",
        "clFinish(cl_command_queue command_queue)",
        "clFinish(cl_command_queue queue)",
    );
    edit("new/CL/cl_icd.h", "} cl_icd_dispatch;", "void *clNext; } cl_icd_dispatch;");
    edit(
        "new/CL/cl_ext.h",
        "ICD_EXTENSION_VERSION CL_MAKE_VERSION(2, 0, 0)",
        "ICD_EXTENSION_VERSION CL_MAKE_VERSION(2, 7, 0)",
    );
    scratch.redefine("CL/cl.h", "CL_DEVICE_PIPE_SUPPORT", "");
    let printed = succeeds(scratch.run("diff . new"));
    for line in [
        "removed     cl_buffer_region (type)  stays, deprecated",
        "removed     clTerminateContextKHR (function)  stays, deprecated",
        "added       clEndContextKHR (function, cl_int(cl_context context))",
        "added       CL_DEVICE_PIPE_SUPPORT (cl_device_info, 0x1071, returns cl_bool)",
        "changed     CL_SEMAPHORE_PAYLOAD_KHR (cl_semaphore_info_khr, result: u64 -> u32)  BREAKING",
        "changed     clFlush (function, signature: cl_int(cl_command_queue command_queue) \
         -> cl_int(cl_command_queue queue, cl_uint how))  BREAKING",
        "changed     clFinish (function, signature: cl_int(cl_command_queue command_queue) \
         -> cl_int(cl_command_queue queue))",
        "changed     cl_image_format (type, definition: struct { cl_channel_order image_channel_order; \
         cl_channel_type image_channel_data_type; } -> struct { cl_channel_order order; \
         cl_channel_type image_channel_data_type; })  BREAKING",
        "added       cl_buffer_range (type)",
        "changed     cl_khr_icd (extension, version: 2.0.0 -> 2.7.0)",
        "added       clNext (slot, 149)",
    ] {
        assert!(printed.lines().any(|own| own.trim_start() == line), "{line}\n{printed}");
    }
}

#[test]
fn a_name_is_provisional_even_where_an_old_release_does_not_guard_it() {
    let scratch = Scratch::new();
    succeeds(scratch.run("generate --headers /usr/include --out final --functions"));
    assert!(!scratch.read("final/published.toml").contains("clCreateCommandBufferKHR"));
    succeeds(scratch.run("generate --headers /usr/include --out beta --functions --beta"));
    let printed = finds(scratch.run("check --out beta --headers ."));
    let line = printed.lines().find(|line| line.contains("changed     clCommandFillBufferKHR "));
    assert!(line.unwrap().ends_with("  provisional"), "{printed}");
}
