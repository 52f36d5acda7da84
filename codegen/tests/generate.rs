//! Grouping, the options, and releases that are not written yet.

mod common;

use std::collections::BTreeSet;

use common::*;

const FUTURE: &str = r#"
/***************************************************************
* cl_acme_widgets
***************************************************************/
#define cl_acme_widgets 1
#define CL_ACME_WIDGETS_EXTENSION_NAME "cl_acme_widgets"
#define CL_ACME_PI 3.14f
typedef cl_bitfield cl_widget_flags_acme;
typedef cl_uint cl_widget_info_acme;
typedef cl_int cl_widget_state_acme;
typedef struct _cl_widget_acme *cl_widget_acme;
typedef struct { cl_uchar kind; cl_ulong size; } cl_widget_shape_acme;

/* cl_device_info */
#define CL_DEVICE_NUM_WIDGETS_ACME 0x4F00
/* A note on the next one. */
#define CL_DEVICE_WIDGET_SHAPE_ACME 0x4F01

/* Bits that stand under prose */
#define CL_DEVICE_STRAY_BIT_ACME (1 << 0)

/* cl_widget_flags_acme - bitfield */
#define CL_WIDGET_SHINY_ACME ((cl_bitfield)1 << 40)

/* cl_widget_state_acme */
#define CL_WIDGET_STATE_BROKEN_ACME -2

/* cl_widget_info_acme */
#define CL_WIDGET_TYPE 0x4F10
#define CL_WIDGET_FLAGS_ACME 0x4F11;

/* Error codes */
#define CL_INVALID_WIDGET_ACME -1999
"#;

#[test]
fn the_committed_files_are_what_the_headers_give() {
    let output = codegen(&root(), ["check"]);
    assert_eq!((errors(&output).as_str(), output.status.success()), ("", true));
}

#[test]
fn the_tables_correct_what_the_headings_get_wrong() {
    for headers in [".", "/usr/include"] {
        let export = Scratch::new().export(&format!("--headers {headers} --beta --strict"));
        for (name, groups) in [
            ("CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF", &["cl_device_info"][..]),
            ("CL_ME_VERSION_LEGACY_INTEL", &["cl_intel_motion_estimation"]),
            ("CL_CONTEXT_D3D10_DEVICE_KHR", &["cl_context_properties"]),
            ("CL_GL_CONTEXT_KHR", &["cl_context_properties"]),
            ("CL_SAMPLER_LOD_MIN", &["cl_sampler_info", "cl_sampler_properties"]),
            ("CL_MEM_ALLOC_TYPE_INTEL", &["cl_mem_info_intel"]),
            ("CL_MEM_SVM_ATOMICS", &["cl_svm_mem_flags"]),
            ("CL_QUEUE_FAMILY_INTEL", &["cl_command_queue_info", "cl_queue_properties"]),
            ("CL_IMAGE_ROW_PITCH", &["cl_image_info", "cl_image_pitch_info_qcom"]),
            ("CL_COMPLETE", &["cl_command_execution_status"]),
            ("CL_DEVICE_PCI_BUS_ID_NV", &[]),
        ] {
            assert_eq!(groups_of(&export, name), groups, "{name} in {headers}");
        }
    }
}

#[test]
fn the_pinned_release_has_all_its_groups_and_keys() {
    let export = Scratch::new().export("--headers . --beta");
    let keys: BTreeSet<_> = export["queries"]
        .as_array()
        .unwrap()
        .iter()
        .map(|key| (key["group"].as_str(), key["value"].as_u64()))
        .collect();
    let groups: BTreeSet<_> = keys.iter().map(|(group, _)| group).collect();
    // These are the counts of v2025.06.13, and a later release has more.
    assert!(
        groups.len() >= 29 && keys.len() >= 405,
        "{} groups, {} keys",
        groups.len(),
        keys.len()
    );
    let units =
        entries(&export).find(|entry| entry["name"] == "CL_DEVICE_MAX_COMPUTE_UNITS").unwrap();
    assert_eq!(
        (&units["value"], &units["c_type"], &units["since"]),
        (&0x1002.into(), &"cl_uint".into(), &"1.0".into())
    );
}

#[test]
fn beta_and_opencl_choose_the_names() {
    let scratch = Scratch::new();
    let names = [
        "CL_DEVICE_LINKER_AVAILABLE",
        "CL_PIPE_PACKET_SIZE",
        "CL_INVALID_PIPE_SIZE",
        "CL_DEVICE_WARP_SIZE_NV",
        "CL_COMMAND_BUFFER_STATE_KHR",
    ];
    let present = |options: &str| {
        let export = scratch.export(&format!("--headers . {options}"));
        names.map(|name| !groups_of(&export, name).is_empty())
    };
    assert_eq!(present("--beta"), [true; 5]);
    assert_eq!(present("--opencl 1.2"), [true, false, false, true, false]);
    assert_eq!(present("--opencl 1.1 --beta"), [false, false, false, true, true]);
    fails(scratch.run("export --headers . --opencl 1.7"), &["no OpenCL 1.7"]);
}

#[test]
fn a_future_release_works_unaided() {
    let scratch = Scratch::new();
    scratch.write("CL/cl_ext.h", &(scratch.read("CL/cl_ext.h") + FUTURE));
    scratch.redefine(
        "CL/cl.h",
        "CL_DEVICE_PIPE_SUPPORT",
        "$LINE\n#define CL_DEVICE_NEW_THING 0x10FE",
    );
    let output = scratch.run("generate --headers . --out out --opencl 3.0");
    let warnings = errors(&output);
    assert!(
        warnings.contains("[queries.cl_widget_info_acme]\n    CL_WIDGET_TYPE = { type = "),
        "{warnings}"
    );
    assert!(
        warnings.contains("CL_DEVICE_STRAY_BIT_ACME stands under no known heading"),
        "{warnings}"
    );
    succeeds(output);
    let source = r#"use opencl_enums::*;
        fn main() {
            println!("{} {:?}", DeviceInfo::NewThing.since().unwrap(), DeviceInfo::WidgetShapeAcme.extension());
            println!("{} {} {}", WidgetFlagsAcme::SHINY_ACME.raw(), WidgetStateAcme::BrokenAcme.raw(), WidgetInfoAcme::FlagsAcme.raw());
            println!("{} {CL_DEVICE_STRAY_BIT_ACME}", Status::from(-1999));
        }"#;
    let printed = scratch.run_program("opencl-enums.path = \"../out\"", source);
    assert!(
        printed.ends_with(
            "3.0 Some(\"cl_acme_widgets\")\n1099511627776 -2 20241\nCL_INVALID_WIDGET_ACME 1\n"
        ),
        "{printed}"
    );
    fails(
        scratch.run("generate --headers . --out out --strict"),
        &["CL_DEVICE_NEW_THING has no known type", "cl.h:"],
    );
}

#[test]
fn accessors_from_a_header_and_a_table_of_one_s_own_work_on_cl_runtime_s_objects() {
    let scratch = Scratch::new();
    // PoCL has no widgets, so one of the header's queries has a number that it does answer.
    scratch.write("acme.h", &FUTURE.replace("0x4F00", "0x1003"));
    scratch.write(
        "acme.toml",
        r#"version = 1
        [queries.cl_device_info]
        CL_DEVICE_NUM_WIDGETS_ACME = { type = "cl_uint", doc = "Widgets, as in a[0] <b> */ ``` \"." }
        CL_DEVICE_WIDGET_SHAPE_ACME = { type = "cl_widget_shape_acme[]" }
        [queries.cl_widget_info_acme]
        CL_WIDGET_FLAGS_ACME = { type = "cl_widget_flags_acme" }"#,
    );
    let options = "--headers . --vendor-header acme.h --table acme.toml --accessors --beta --name acme --out out --cl-query";
    let cl_query = root().join("cl-query");
    succeeds(codegen(
        &scratch.path(""),
        ["generate"].into_iter().chain(options.split(' ')).chain(cl_query.to_str()),
    ));
    let source = r#"use acme::{DeviceQueries, WidgetQueriesAcme};
        fn _types(widget: &impl WidgetQueriesAcme) -> Option<(Vec<u8>, acme::WidgetFlagsAcme)> {
            widget.widget_acme_type().ok().zip(widget.flags_acme().ok())
        }
        fn main() {
            let device = cl_runtime::Selector::new().first().unwrap();
            let shapes: Result<Vec<acme::cl_widget_shape_acme>, _> = device.widget_shape_acme();
            let types: acme::DeviceType = device.device_type().unwrap();
            assert!(types.contains(acme::DeviceType::CPU));
            println!("{:?}: {}", device.num_widgets_acme(), shapes.unwrap_err());
        }"#;
    let dependencies = format!(
        "acme = {{ path = \"../out\", features = [\"serde\"] }}\ncl-runtime.path = {:?}",
        root().join("cl-runtime")
    );
    let printed = scratch.run_program(&dependencies, source);
    assert!(
        printed.ends_with("Ok(3): CL_DEVICE_WIDGET_SHAPE_ACME is unsupported (CL_INVALID_VALUE)\n"),
        "{printed}"
    );
}

#[test]
fn headers_as_people_save_them_give_the_same_crate() {
    let scratch = Scratch::new();
    succeeds(scratch.run("generate --headers . --out clean"));
    for (name, text) in contents(&scratch.path("CL")) {
        scratch.write(
            &format!("mes en-têtes/CL/{}", name.display()),
            &format!(
                "\u{FEFF}{}",
                text.replace('\n', if name.ends_with("cl_ext.h") { "\r" } else { "\r\n" })
            ),
        );
    }
    for folder in ["mes en-têtes", "mes en-têtes/CL"] {
        succeeds(codegen(
            &scratch.path(""),
            ["generate", "--headers", folder, "--out", "ma caisse"],
        ));
        let saved = scratch.read("ma caisse/cl-codegen.toml");
        scratch
            .write("ma caisse/cl-codegen.toml", &saved.replace(&format!("../{folder}\""), "..\""));
        assert!(
            contents(&scratch.path("ma caisse")) == contents(&scratch.path("clean")),
            "{folder}"
        );
    }
}

#[test]
fn out_replaces_and_deletes_only_its_own_files() {
    let scratch = Scratch::new();
    scratch.write("out/Cargo.toml", "mine");
    fails(scratch.run("generate --headers . --out out"), &["out/Cargo.toml", "did not write it"]);
    assert_eq!(contents(&scratch.path("out")).into_values().collect::<Vec<_>>(), ["mine"]);

    scratch.write("crate/src/generated/mine.rs", "mine");
    succeeds(scratch.run("generate --headers . --out crate"));
    let modified = || scratch.path("crate/Cargo.toml").metadata().unwrap().modified().unwrap();
    let before = (modified(), scratch.path("crate/src/generated/pipe_info.rs").exists());
    succeeds(scratch.run("generate --headers . --out crate --opencl 1.2"));
    assert_eq!(before, (modified(), !scratch.path("crate/src/generated/pipe_info.rs").exists()));
    assert!(before.1 && scratch.read("crate/src/generated/mine.rs") == "mine");
}

#[test]
fn a_built_in_row_that_cannot_be_resolved_is_a_warning_and_fails_strict() {
    let scratch = Scratch::new();
    scratch.write(
        "CL/cl_ext.h",
        &scratch.read("CL/cl_ext.h").replace("cl_semaphore_payload_khr", "cl_payload_khr"),
    );
    let warning = "CL_SEMAPHORE_PAYLOAD_KHR returns bytes, because the type `cl_semaphore_payload_khr` is neither";
    assert!(errors(&scratch.run("generate --headers . --out out")).contains(warning));
    fails(scratch.run("generate --headers . --out out --strict"), &[warning]);
}

#[test]
fn every_status_code_says_what_causes_it() {
    let statuses =
        std::fs::read_to_string(root().join("cl-enums/src/generated/status.rs")).unwrap();
    let undescribed =
        statuses.split("\n\n").filter(|item| item.trim_start().starts_with("/// `CL_"));
    assert_eq!(Vec::from_iter(undescribed), [""; 0]);
    assert!(
        statuses.contains("/// The program has no kernel of that name.")
            && !statuses.contains("/intel/)")
    );
}
