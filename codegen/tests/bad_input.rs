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
    refuses("--headers . --name 1x", &["`1x` is not a crate name"]);
    scratch.write("other/cl.h", "int unrelated;\n");
    refuses("--headers other", &["other/cl.h:1", "not OpenCL's"]);
    fails(scratch.run("check"), &["not in a checkout"]);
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
    with_table("[types]", &["t.toml:1", "version = 1"]);
    with_table("version = 2\n[future]", &["t.toml:1", "version 2"]);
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
fn a_missing_libclang() {
    let scratch = Scratch::new();
    let mut command = Command::new(env!("CARGO_BIN_EXE_cl-codegen"));
    command
        .current_dir(scratch.path(""))
        .args(["export", "--headers", "."])
        .env("LIBCLANG_PATH", scratch.path("CL"));
    fails(command.output().unwrap(), &["cannot load libclang", "libclang-dev"]);
}
