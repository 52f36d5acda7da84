//! Each kind of bad input causes one clear message, and leaves the previous output as it was.

mod common;

use std::process::Command;

use common::*;

/// Generates once, then returns a function that expects a failure with these options and no change.
fn after_one_run(scratch: &Scratch) -> impl Fn(&str, &[&str]) {
    succeeds(scratch.run("generate --headers . --out out"));
    let before = contents(&scratch.path("out"));
    move |options, parts| {
        fails(scratch.run(&format!("generate --out out {options}")), parts);
        assert!(contents(&scratch.path("out")) == before);
    }
}

#[test]
fn folders_without_usable_headers() {
    let scratch = Scratch::new();
    let refuses = after_one_run(&scratch);
    refuses("--headers missing", &["cannot read the header folder missing"]);
    refuses("--headers out", &["out holds no OpenCL headers"]);
    refuses("--headers . --vendor-header absent.h", &["cannot read absent.h"]);
    refuses("--headers . --vendor-header /dev/zero", &["limit of 16 MiB"]);
    refuses("-I absent", &["absent: the include folder does not exist"]);
    refuses("-D 1x", &["\"1x\" defines no macro"]);
    refuses("--target nonsense", &["the target `nonsense`"]);
    refuses("--without acessors", &["--without acessors: the crate has no"]);
    refuses("--headers . --name 1x", &["`1x` is not a crate name"]);
    scratch.write("other/cl.h", "int unrelated;\n");
    refuses("--headers other", &["other/cl.h:1", "not OpenCL's"]);
    fails(scratch.run("check"), &["no cl-codegen.toml is in this folder"]);
}

#[test]
fn damaged_headers() {
    let scratch = Scratch::new();
    let refuses = after_one_run(&scratch);
    let with_vendor = |text: &str, parts: &[&str]| {
        scratch.write("v.h", text);
        refuses("--headers . --vendor-header v.h", parts);
    };
    with_vendor("\n\nthis is not C;\n", &["v.h:3:", "unknown type name"]);
    with_vendor("\ntypedef struct {\n", &["v.h:2", "ends in the middle"]);
    with_vendor("#error \x1b[2J\n", &["v.h:1:"]);
    with_vendor(
        "/* cl_device_info */\n#define CL_DEVICE_X 0x4G00\n",
        &["v.h:2", "invalid value `0x4G00`"],
    );
    with_vendor(
        "/* cl_device_info */\n#define CL_DEVICE_X 0x100004F00\n",
        &["v.h:2", "does not fit"],
    );
    with_vendor(
        "#define CL_DEVICE_NAME 0x4F00\n",
        &["v.h:1", "CL_DEVICE_NAME is 0x4F00 here, but 0x102B at", "cl.h:"],
    );
    with_vendor(
        "/* cl_device_info */\n#define CL_NAME 0x4F00\n",
        &["v.h:2", "CL_DEVICE_NAME", "`DeviceInfo::Name`"],
    );
    with_vendor(
        "/* cl_device_info */\n#define CL_DEVICE_UNKNOWN 0x4F00\n",
        &["v.h:2", "`DeviceInfo::Unknown`"],
    );
    with_vendor(
        "/* cl_image_info */\n#define CL_IMAGE_FLAGS 0x4F00\n",
        &["CL_IMAGE_FLAGS", "the method `flags`"],
    );

    let whole = scratch.read("CL/cl_ext.h");
    for length in [0, whole.len() / 2] {
        scratch.write("CL/cl_ext.h", &whole[..length]);
        refuses("--headers .", &["CL/cl_ext.h:"]);
    }
}

#[test]
fn mistakes_in_a_table() {
    let scratch = Scratch::new();
    let refuses = after_one_run(&scratch);
    let with_table = |text: &str, parts: &[&str]| {
        scratch.write("t.toml", text);
        refuses("--headers . --table t.toml", parts);
    };
    with_table("[types]", &["t.toml:1", "version = 2"]);
    with_table("version = 3\n[future]", &["t.toml:1", "version 3"]);
    with_table(
        "version = 1\n[queries.cl_devcie]\nCL_DEVICE_NAME = {}",
        &["t.toml:3", "no info group `cl_devcie`"],
    );
    with_table(
        "version = 1\n[queries.cl_devcie_info]\nCL_DEVICE_NAME = {}",
        &["t.toml:3", "no info group `cl_devcie_info`"],
    );
    for (row, problem) in [
        ("{ type = ", "t.toml:3"),
        ("{ typo = \"cl_uint\" }", "unknown field `typo`"),
        ("{ type = \"cl_unit\" }", "`cl_unit` is neither"),
        ("{ type = \"cl_uint\", form = \"extensions\" }", "`form` does not suit"),
        ("{ since = \"three\" }", "not an OpenCL version"),
        ("{ accessor = \"fn main\" }", "cannot be a name"),
        ("{ doc = \"two\\nlines\" }", "one line"),
    ] {
        with_table(
            &format!("\u{FEFF}version = 1\r\n[queries.cl_device_info]\r\nCL_DEVICE_NAME = {row}"),
            &["t.toml:3", problem],
        );
    }
}

#[test]
fn other_encodings_are_named() {
    let scratch = Scratch::new();
    let refuses = after_one_run(&scratch);
    let write = |name, bytes: &[u8]| std::fs::write(scratch.path(name), bytes).unwrap();
    write("t.toml", b"version = 1\n[descriptions]\nCL_SUCCESS = 'Gr\xFC\xDFe'");
    refuses("--table t.toml", &["t.toml: it is not UTF-8"]);
    write(
        "v.h",
        &Vec::from_iter("\u{FEFF}#define CL_A 1".encode_utf16().flat_map(u16::to_le_bytes)),
    );
    refuses("--vendor-header v.h", &["v.h", "UTF-16"]);
    for name in ["out/published.toml", "out/cl-codegen.toml"] {
        write(name, b"# \xFC\nversion = 1");
        fails(scratch.run("generate --out out"), &[name, "it is not UTF-8"]);
    }
    write("out/cl-codegen.toml", b"version = 1\naccesors = true");
    fails(scratch.run("generate --out out"), &["cl-codegen.toml:2", "unknown field `accesors`"]);
}

#[test]
fn input_past_a_limit_gets_a_short_refusal() {
    let scratch = Scratch::new();
    let refuses = after_one_run(&scratch);
    let lines = |count, line: &dyn Fn(usize, usize) -> String| {
        String::from_iter((1..=count).map(|index| line(index, index - 1) + "\n"))
    };
    for index in 0..30 {
        scratch
            .write(&format!("i{index}.h"), &format!("#include \"i{}.h\"\n", index + 1).repeat(2));
    }
    scratch.write("i30.h", "");
    let structs = lines(24, &|own, last| format!("typedef struct {{ s{last} a, b; }} s{own};"));
    let sum = ["1"; 100_000].join("+");
    for (header, limit) in [
        (format!("typedef int s0;\n{structs}"), "has more parts than the limit of 100000"),
        (
            lines(200, &|own, last| format!("typedef cl_t{last} cl_t{own};"))
                .replace("cl_t0", "int"),
            "limit of 100",
        ),
        (
            lines(30, &|own, last| format!("#define CL_M{own} (CL_M{last} + CL_M{last})")),
            "limit of 1500 tokens",
        ),
        (
            lines(30, &|own, last| format!("#define m{own}(x) m{last}(x); m{last}(x)")) + "m30(1)",
            "limit of 2000000",
        ),
        (format!("#define CL_SUM ({sum})"), "CL_SUM expands past the limit of 1500 tokens"),
        (format!("enum {{ CL_SUM = {sum} }};"), "limit of 1500 tokens"),
        (format!("#if {sum}\n#endif"), "limit of 1500 tokens"),
        (lines(45_000, &|own, _| format!("#define CL_C{own} 1")), "limit of 40000"),
        ("#include \"i0.h\"".to_owned(), "limit of 16 MiB"),
        (
            format!("#define cl_x 1\nint clMany({});", ["int"; 600].join(",")),
            "no run could read it",
        ),
    ] {
        scratch.write("v.h", &header);
        refuses("--vendor-header v.h --functions", &[limit]);
    }
}

#[test]
fn input_just_within_the_limits_works_and_its_lock_opens_again() {
    let scratch = Scratch::new();
    let codes =
        (1..260).map(|index| format!("#define CL_E{index}_ACME (CL_E{}_ACME - 1)\n", index - 1));
    let header = format!(
        "typedef struct cl_node cl_link;\nstruct cl_node {{ cl_link *next; }};\n\
         #define DEEP {}1{}\n#define SIGNS {}1\n/* Error codes */\n#define CL_E0_ACME -3000\n{}",
        "(".repeat(745),
        ")".repeat(745),
        "- ".repeat(1490),
        String::from_iter(codes)
    );
    scratch.write("v.h", &header);
    succeeds(scratch.run("generate --headers . --out out --vendor-header v.h --strict"));
    assert!(scratch.read("out/src/generated/status.rs").contains("E259Acme = -3259"));
    let constants = scratch.read("out/src/generated/constants.rs");
    assert!(constants.contains("DEEP: i32 = 1;") && constants.contains("SIGNS: i32 = 1;"));
    succeeds(scratch.run("check --out out"));
}

#[test]
fn a_missing_libclang() {
    let scratch = Scratch::new();
    let mut command = Command::new(env!("CARGO_BIN_EXE_cl-codegen"));
    command
        .current_dir(scratch.path(""))
        .args(["export", "--headers", "."])
        .env("LIBCLANG_PATH", scratch.path("CL"));
    fails(command.output().unwrap(), &["cannot load libclang", "libclang-dev"]);
}
