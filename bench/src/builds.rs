//! What dependents pay to build, and what conversions compile to.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::Result;
use crate::measure::{median, printed, usage};

const ROUNDS: usize = 3;

const OURS: &str = r#"use cl_runtime::prelude::*;
    fn main() { println!("{}", cl_runtime::platforms().unwrap()[0].devices().unwrap()[0].name().unwrap()) }"#;
const OPENCL3: &str = r#"fn main() {
        let devices = opencl3::platform::get_platforms().unwrap()[0].get_devices(!0).unwrap();
        println!("{}", opencl3::device::Device::new(devices[0]).name().unwrap())
    }"#;

const CL_API: &str = r#"use cl_api::*; use std::ptr::null_mut;
    fn main() {
        let (mut platform, mut name) = (null_mut(), [0_u8; 256]);
        unsafe { clGetPlatformIDs(1, &mut platform, null_mut()) };
        unsafe { clGetPlatformInfo(platform, CL_PLATFORM_NAME, 256, name.as_mut_ptr().cast(), null_mut()) };
        println!("{:?}", std::ffi::CStr::from_bytes_until_nul(&name))
    }"#;
const CL3: &str = r#"use cl3::platform::*;
    fn main() { println!("{:?}", get_platform_info(get_platform_ids().unwrap()[0], CL_PLATFORM_NAME)) }"#;

fn project(dependency: &str, file: &str, source: &str) -> Result<tempfile::TempDir> {
    let folder = tempfile::tempdir()?;
    let dependency = dependency.replace("$ROOT", &std::env::current_dir()?.display().to_string());
    let manifest = format!(
        "[package]\nname = \"user\"\nedition = \"2024\"\n[workspace]\n[dependencies]\n{dependency}"
    );
    fs::create_dir(folder.path().join("src"))?;
    fs::write(folder.path().join("Cargo.toml"), manifest)?;
    fs::write(folder.path().join("src").join(file), source)?;
    fs::copy("Cargo.lock", folder.path().join("Cargo.lock"))?;
    printed(cargo(folder.path()).arg("fetch"))?;
    Ok(folder)
}

/// Cargo builds a registry's crates without incremental data, so ours, which come by path, go without too.
fn cargo(folder: &Path) -> Command {
    let mut cargo = Command::new("cargo");
    cargo
        .current_dir(folder)
        .env("CARGO_INCREMENTAL", "0")
        .env("CARGO_TARGET_DIR", folder.join("target"));
    cargo
}

pub(crate) fn report() -> Result<()> {
    let projects = [
        ("cl-runtime", project("cl-runtime.path = '$ROOT/cl-runtime'", "main.rs", OURS)?),
        ("opencl3", project("opencl3 = '0.12'", "main.rs", OPENCL3)?),
        (
            "cl-enums",
            project(
                "cl-enums = { path = '$ROOT/cl-enums', default-features = false }",
                "lib.rs",
                "",
            )?,
        ),
        ("opencl-sys", project("opencl-sys = '0.6'", "lib.rs", "")?),
        ("cl-api", project("cl-api.path = '$ROOT/cl-api'", "main.rs", CL_API)?),
        ("cl3", project("cl3 = '0.13'", "main.rs", CL3)?),
    ];
    let mut times = vec![Vec::new(); projects.len()];
    for _ in 0..ROUNDS {
        for ((_, folder), times) in projects.iter().zip(&mut times) {
            printed(cargo(folder.path()).arg("clean"))?;
            times.push(usage(cargo(folder.path()).args(["build", "-q", "--offline"]))?.seconds);
        }
    }
    let times: Vec<f64> = times.into_iter().map(median).collect();
    println!("| Dependency | CPU time | Crates |\n|---|---|---|");
    for ((name, folder), time) in projects.iter().zip(&times) {
        let tree = printed(cargo(folder.path()).args(["tree", "--prefix=none", "--edges=no-dev"]))?;
        let crates: std::collections::BTreeSet<_> =
            tree.lines().skip(1).map(|line| line.split(' ').take(2).collect::<Vec<_>>()).collect();
        println!("| {name} | {time:.2} s | {} |", crates.len());
    }
    println!(
        "\ncl-runtime / opencl3: {:.2} (target 1). cl-enums / opencl-sys: {:.2} (target 1). cl-api / cl3: {:.2} (target 0.45).",
        times[0] / times[1],
        times[2] / times[3],
        times[4] / times[5]
    );
    let by_path = |folder: &Path| {
        printed(cargo(folder).arg("clean"))?;
        let mut build = cargo(folder);
        Ok(usage(build.env("CARGO_INCREMENTAL", "1").args(["build", "-q", "--offline"]))?.seconds)
    };
    let incremental = (0..ROUNDS).map(|_| by_path(projects[0].1.path()));
    let incremental = median(incremental.collect::<Result<_>>()?);
    println!(
        "As a path dependency, with incremental compilation, cl-runtime takes {incremental:.2} s: {:.2} of opencl3.",
        incremental / times[1]
    );
    Ok(())
}

/// The instructions that raw to enum to raw compiles to, for every enum.
pub(crate) fn conversions() -> Result<()> {
    let mut source = String::new();
    let entries = fs::read_dir("cl-enums/src/generated")?.flatten().map(|entry| entry.path());
    for file in entries.filter(|path| path.is_file()) {
        let text = fs::read_to_string(file)?;
        let declared = text
            .split_once("c_enum! {")
            .and_then(|(_, rest)| rest.split_once("#[repr(")?.1.split_once(")]\n    pub enum "));
        if let Some((raw, name)) =
            declared.and_then(|(raw, rest)| Some((raw, rest.split_once(' ')?.0)))
        {
            source += &format!(
                "#[unsafe(no_mangle)] fn trip_{name}(raw: {raw}) -> {raw} {{ cl_enums::{name}::from(raw).into() }}\n"
            );
        }
    }
    let folder =
        project("cl-enums = { path = '$ROOT/cl-enums', features = ['beta'] }", "lib.rs", &source)?;
    let options = [
        "rustc",
        "-q",
        "--release",
        "--",
        "--emit",
        "asm=trips.s",
        "-C",
        "codegen-units=1",
        "-A",
        "warnings",
    ];
    printed(cargo(folder.path()).args(options))?;
    // Equal functions are merged, so each body that is left stands for several enums.
    let assembly = fs::read_to_string(folder.path().join("trips.s"))?;
    println!("{} enums compile to these functions:", source.lines().count());
    for function in assembly
        .split("\ntrip_")
        .skip(1)
        .filter(|function| function.lines().next().is_some_and(|label| label.ends_with(':')))
    {
        let body = function.lines().skip(1).take_while(|line| !line.starts_with(".Lfunc_end"));
        let instructions: Vec<_> = body
            .map(str::trim)
            .filter(|line| !line.starts_with('.'))
            .map(|line| line.replace('\t', " "))
            .collect();
        println!("- {} {}", function.lines().next().unwrap_or_default(), instructions.join("; "));
    }
    Ok(())
}
