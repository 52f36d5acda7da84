//! Generating a user's crate or module again: the lock, the manifest, and the host crate.

mod common;

use common::*;

fn generate(scratch: &Scratch, options: &str) -> std::process::Output {
    scratch.run(&format!(
        "generate --headers . --out out --accessors --cl-query {}{options}",
        root().join("cl-query").display()
    ))
}

#[test]
fn a_crate_keeps_its_names_through_a_promotion_and_a_removal() {
    let scratch = Scratch::new();
    scratch.write("v.h", "/* cl_device_info */\n#define CL_DEVICE_HEAT_ACME 0x4F00\n");
    scratch.write(
        "v.toml",
        "version = 1\n[queries.cl_device_info]\nCL_DEVICE_HEAT_ACME = { type = 'cl_float' }",
    );
    succeeds(generate(&scratch, " --vendor-header v.h --table v.toml"));
    scratch.redefine("CL/cl.h", "CL_DEVICE_PIPE_SUPPORT", "#define CL_DEVICE_PCI_BUS_INFO 0x410F");
    scratch.redefine("CL/cl_ext.h", "CL_DEVICE_WARP_SIZE_NV", "#define CL_WARP_SIZE_NV 0x4003");
    let output = generate(&scratch, " --without v.h --without v.toml");
    assert_eq!((errors(&output).as_str(), output.status.success()), ("", true));
    let source = "#![allow(deprecated)] use opencl_enums::*;
        fn _old(value: DeviceValue) -> bool {
            matches!(value, DeviceValue::PciBusInfoKhr(_) | DeviceValue::PipeSupport(true) | DeviceValue::HeatAcme(1.5) | DeviceValue::WarpSizeNv(32))
        }
        fn main() { println!(\"{:?}\", DeviceInfo::PciBusInfo) }";
    assert!(
        scratch.run_program("opencl-enums.path = \"../out\"", source).ends_with("PciBusInfoKhr\n")
    );

    scratch.redefine("CL/cl.h", "CL_DEVICE_NAME", "#define CL_DEVICE_NAME 0x10FD");
    let before = contents(&scratch.path("out"));
    fails(generate(&scratch, ""), &["the value of CL_DEVICE_NAME was 0x102B and is now 0x10FD"]);
    assert!(before == contents(&scratch.path("out")));
    succeeds(generate(&scratch, " --accept CL_DEVICE_NAME --accept CL_DEVICE_HEAT_ACME"));
    assert!(!scratch.read("out/src/generated/device_info.rs").contains("HeatAcme"));

    scratch.write("out/published.toml", "version = 2\n[types]\na = { alias = 'a*' }");
    fails(generate(&scratch, ""), &["published.toml", "the type `a` contains itself"]);
}

#[test]
fn the_library_keeps_a_lock_too() {
    let scratch = Scratch::new();
    let generator = cl_codegen::Generator::new(scratch.path("CL"));
    let write = || {
        generator.generate().unwrap().write_crate(scratch.path("out"), "mine", None).unwrap();
        generator
            .clone()
            .lock(scratch.path("names.toml"))
            .generate()
            .unwrap()
            .write_module(scratch.path("module"))
            .unwrap();
    };
    write();
    scratch.redefine("CL/cl.h", "CL_DEVICE_PIPE_SUPPORT", "");
    write();
    for file in ["out/src/generated/device_info.rs", "module/device_info.rs"] {
        assert!(
            scratch.read(file).contains("this name\"]\n        PipeSupport = 0x1071"),
            "{file}"
        );
    }
}

#[test]
fn the_manifest_and_a_root_without_the_banner_are_the_user_s() {
    let scratch = Scratch::new();
    succeeds(scratch.run("generate --headers . --out out"));
    let edited =
        scratch.read("out/Cargo.toml").replace("0.1.0\"", "2.3.4\" # mine\nlicense = \"MIT\"");
    scratch.write("out/Cargo.toml", &edited);
    scratch.write(
        "out/src/lib.rs",
        "#[allow(deprecated)]\nmod generated;\npub use generated::*;\npub const MINE: u8 = 7;\n",
    );
    assert!(
        errors(&scratch.run("generate --headers . --out out --name other"))
            .contains("edit its Cargo.toml")
    );
    assert_eq!(scratch.read("out/Cargo.toml"), edited);

    succeeds(generate(&scratch, " --functions"));
    assert!(
        scratch.read("out/Cargo.toml").contains("version = \"2.3.4\" # mine\nlicense = \"MIT\"")
    );
    let source = "use opencl_enums::*;\nfn main() { println!(\"{MINE} {:?} {}\", library::load(), DeviceValue::Available(true)) }";
    let dependency = "opencl-enums = { path = \"../out\", features = [\"serde\"] }";
    assert!(scratch.run_program(dependency, source).ends_with("7 Ok(()) true\n"));
}

#[test]
fn a_manifest_that_gains_a_dependency_changes_in_nothing_else() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let scratch = Scratch::new();
    succeeds(scratch.run("generate --headers . --out out"));
    let saved =
        format!("\u{FEFF}# Mine.\n{}", scratch.read("out/Cargo.toml")).replace('\n', "\r\n");
    let (link, real) = (scratch.path("out/Cargo.toml"), scratch.path("real.toml"));
    scratch.write("real.toml", &saved);
    std::fs::set_permissions(&real, PermissionsExt::from_mode(0o444)).unwrap();
    std::fs::remove_file(&link).unwrap();
    symlink(&real, &link).unwrap();
    succeeds(scratch.run("generate --out out --accessors"));
    let gained = saved.replace("[\"dep:serde\"]", "[\"dep:serde\", \"cl-query/serde\"]");
    assert_eq!(scratch.read("real.toml"), gained + "cl-query = { version = \"0.1.0\" }\r\n");
    assert!(link.is_symlink() && real.metadata().unwrap().permissions().readonly());
}

#[test]
fn a_result_stays_an_integer_when_its_values_gain_names() {
    let scratch = Scratch::new();
    let header = "typedef cl_bitfield cl_mood_acme;\n/* cl_device_info */\n#define CL_DEVICE_MOOD_ACME 0x4F00\n";
    scratch.write("v.h", header);
    scratch.write(
        "v.toml",
        "version = 1\n[queries.cl_device_info]\nCL_DEVICE_MOOD_ACME.type = 'cl_mood_acme'",
    );
    succeeds(generate(&scratch, " --vendor-header v.h --table v.toml --extend"));
    scratch.write("v.h", &format!("{header}/* cl_mood_acme */\n#define CL_MOOD_GLAD_ACME 1"));
    for (options, result) in
        [("", "MoodAcme(u64)"), (" --accept CL_DEVICE_MOOD_ACME", "MoodAcme(MoodAcme)")]
    {
        succeeds(generate(&scratch, options));
        assert!(scratch.read("out/src/generated/device_info_queries.rs").contains(result));
    }
}

#[test]
fn a_run_removes_what_an_interrupted_one_left() {
    let scratch = Scratch::new();
    succeeds(generate(&scratch, ""));
    scratch.write("out/.tmpMine", "the user's");
    let clean = contents(&scratch.path("out"));
    for name in [".cl-codegen-a1", "src/.cl-codegen-b2", "src/generated/accessors/.cl-codegen-c3"] {
        scratch.write(&format!("out/{name}"), "// Generated by cl-codegen from");
    }
    succeeds(generate(&scratch, ""));
    assert!(clean == contents(&scratch.path("out")));
}

#[test]
fn a_module_is_independent_of_its_host_s_edition_and_features() {
    let scratch = Scratch::new();
    let acme = root().join("examples/vendor");
    let whole = cl_codegen::Generator::new(scratch.path("CL")).accessors(true).functions(true);
    let extension =
        whole.clone().extend(true).header(acme.join("acme.h")).table(acme.join("acme.toml"));
    let host = |serde: &str| {
        let manifest = format!(
            "[package]\nname = 'host'\nedition = '2018'\n[features]\nlink = []\nnum-traits = []\nserde = [{serde}]\n[dependencies]\n\
             bitflags = '2'\nlibloading = '0.9'\ncl-query.path = {:?}\ncl-api = {{ path = {:?}, features = ['extensions'] }}\n{}",
            root().join("cl-query"),
            root().join("cl-api"),
            if serde.is_empty() { "" } else { "serde = { version = '1', optional = true }" },
        );
        scratch.write("host/Cargo.toml", &manifest);
        scratch.write("host/src/lib.rs", "pub mod whole { include!(\"whole/mod.rs\"); }\npub mod acme { include!(\"acme/mod.rs\"); }");
        for (generator, folder) in [(&whole, "host/src/whole"), (&extension, "host/src/acme")] {
            let generator = generator.clone().serde(!serde.is_empty());
            generator.generate().unwrap().write_module(scratch.path(folder)).unwrap();
        }
        "host = { path = '../host', features = ['link', 'num-traits', 'serde'] }\nserde_json = '1'"
    };
    let printed = scratch
        .run_program(host(""), "fn main() { print!(\"{}\", host::whole::DeviceInfo::Name) }");
    assert!(printed.ends_with("CL_DEVICE_NAME") && !printed.contains("-lOpenCL"));
    let source = "fn main() { print!(\"{}\", serde_json::to_string(&host::acme::FanModeAcme::FullAcme).unwrap()) }";
    assert!(
        scratch.run_program(host("'dep:serde'"), source).ends_with("\"CL_FAN_MODE_FULL_ACME\"")
    );
}
