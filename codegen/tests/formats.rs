//! What users stored with a released version still opens. The files are in `formats`.

mod common;

use common::*;

/// Regenerates a crate that holds only this stored file, from headers that have lost some names.
fn regenerate_with(path: &str, stored: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write(path, stored);
    scratch.redefine("CL/cl.h", "CL_DEVICE_PIPE_SUPPORT", "");
    succeeds(scratch.run("generate --headers . --out out"));
    scratch
}

#[test]
fn each_version_of_the_lock_keeps_its_names() {
    for stored in [
        include_str!("formats/lock-1.toml"),
        include_str!("formats/lock-2.toml"),
        include_str!("formats/lock-3.toml"),
    ] {
        let scratch = regenerate_with("out/published.toml", stored);
        assert!(scratch.read("out/src/generated/device_info.rs").contains("PipeSupport = 0x1071"));
        assert!(scratch.read("out/src/generated/types.rs").contains("pub type cl_gone = u16;"));
        assert!(scratch.read("out/published.toml").contains("\nversion = 3\n"));
    }
}

#[test]
fn an_options_file_of_version_1_repeats_its_run() {
    let scratch = Scratch::new();
    scratch.write("out/cl-codegen.toml", include_str!("formats/options-1.toml"));
    scratch.write(
        "acme.h",
        "#include <ids.h>\n/* cl_mem_flags */\n#define CL_MEM_ACME (BASE << SHIFT)",
    );
    scratch.write("include/ids.h", "#define BASE sizeof(long)");
    scratch.write("acme.toml", "version = 2\n[descriptions]\nCL_MEM_ACME = 'From the table.'");
    succeeds(scratch.run("generate --out out"));
    let constants = scratch.read("out/src/generated/constants.rs");
    assert!(
        constants.contains("= 0x400000;") && constants.contains("From the table."),
        "{constants}"
    );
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
