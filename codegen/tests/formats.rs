//! What users stored with a released version still opens. The files are in `formats`.

mod common;

use common::*;

/// Regenerates a crate that holds only this stored file, from headers that have lost some names.
fn regenerate_with(path: &str, stored: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write(path, stored);
    scratch.redefine("CL/cl.h", "CL_DEVICE_PIPE_SUPPORT", "");
    scratch.redefine("CL/cl.h", "CL_BUFFER_CREATE_TYPE_REGION", "");
    succeeds(scratch.run("generate --headers . --out out"));
    scratch
}

#[test]
fn each_version_of_the_lock_keeps_its_names() {
    for stored in [include_str!("formats/lock-1.toml"), include_str!("formats/lock-2.toml")] {
        let scratch = regenerate_with("out/published.toml", stored);
        assert!(scratch.read("out/src/generated/device_info.rs").contains("PipeSupport = 0x1071"));
        assert!(scratch.read("out/src/generated/types.rs").contains("pub type cl_gone = u16;"));
        assert!(scratch.read("out/published.toml").contains("\nversion = 2\n"));
    }
}

#[test]
fn a_crate_from_before_the_lock_keeps_its_names() {
    let path = "out/src/generated/buffer_create_type.rs";
    let scratch = regenerate_with(path, include_str!("formats/source-without-lock.txt"));
    assert!(scratch.read(path).contains("Region = 0x1220"));
}

#[test]
fn a_table_of_version_1_types_its_query() {
    let scratch = Scratch::new();
    scratch.write("t.toml", include_str!("formats/table-1.toml"));
    let header = "/* cl_device_info */\n#define CL_DEVICE_CORE_CLOCK_ACME 0x4F00\n\
                  typedef cl_uint cl_fan_mode_acme;\n#define CL_FAN_FULL_ACME 1\n";
    scratch.write("v.h", header);
    let export = scratch.export("--headers . --vendor-header v.h --table t.toml");
    let clock = entries(&export).find(|entry| entry["name"] == "CL_DEVICE_CORE_CLOCK_ACME");
    assert_eq!(clock.unwrap()["unit"], "MHz");
    assert_eq!(groups_of(&export, "CL_FAN_FULL_ACME"), ["cl_fan_mode_acme"]);
}

#[test]
fn the_json_keeps_each_field_of_version_1() {
    let stored: serde_json::Value =
        serde_json::from_str(include_str!("formats/export-1.json")).unwrap();
    let export = Scratch::new().export("--headers .");
    assert_eq!(export["version"], stored["version"]);
    for list in ["groups", "queries", "constants"] {
        let old = stored[list][0].as_object().unwrap();
        let new = export[list].as_array().unwrap().iter().find(|new| new["name"] == old["name"]);
        for (field, value) in old {
            assert_eq!(new.unwrap().get(field), Some(value), "{list}: {field}");
        }
    }
}
