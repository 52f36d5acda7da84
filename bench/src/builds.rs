//! What dependents pay to build, and what conversions compile to.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use crate::Result;
use crate::measure::{median, printed, usage};

const ROUNDS: usize = 7;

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

/// A clean debug build.
struct Build {
    name: &'static str,
    folder: tempfile::TempDir,
    is_incremental: bool,
    /// The CPU time in each round.
    seconds: Vec<f64>,
}

impl Build {
    fn new(name: &'static str, dependency: &str, file: &str, source: &str) -> Result<Self> {
        let folder = project(dependency, file, source)?;
        Ok(Self { name, folder, is_incremental: false, seconds: Vec::new() })
    }

    fn time(&mut self) -> Result<()> {
        printed(cargo(self.folder.path()).arg("clean"))?;
        let mut build = cargo(self.folder.path());
        if self.is_incremental {
            build.env("CARGO_INCREMENTAL", "1");
        }
        self.seconds.push(usage(build.args(["build", "-q", "--offline"]))?.seconds);
        Ok(())
    }

    fn crates(&self) -> Result<usize> {
        let options = ["tree", "--prefix=none", "--edges=no-dev"];
        let tree = printed(cargo(self.folder.path()).args(options))?;
        let crates = tree.lines().skip(1).map(|line| line.split(' ').take(2).collect::<Vec<_>>());
        Ok(crates.collect::<BTreeSet<_>>().len())
    }

    /// A machine's speed drifts, so a build is compared with its peer's in the same round.
    fn compare(&self, peer: &Self, target: &str) {
        let ratios: Vec<f64> =
            self.seconds.iter().zip(&peer.seconds).map(|(ours, theirs)| ours / theirs).collect();
        let least = ratios.iter().copied().fold(f64::INFINITY, f64::min);
        let most = ratios.iter().copied().fold(0.0, f64::max);
        let (name, peer, ratio) = (self.name, peer.name, median(ratios));
        println!("| {name} / {peer} | {ratio:.2} | {least:.2} to {most:.2} | {target} |");
    }
}

pub(crate) fn report() -> Result<()> {
    let runtime = "cl-runtime.path = '$ROOT/cl-runtime'";
    let enums = "cl-enums = { path = '$ROOT/cl-enums', default-features = false }";
    let by_path = Build::new("cl-runtime, incremental", runtime, "main.rs", OURS)?;
    let mut builds = [
        Build::new("cl-runtime", runtime, "main.rs", OURS)?,
        Build::new("opencl3", "opencl3 = '0.12'", "main.rs", OPENCL3)?,
        Build { is_incremental: true, ..by_path },
        Build::new("cl-api", "cl-api.path = '$ROOT/cl-api'", "main.rs", CL_API)?,
        Build::new("cl3", "cl3 = '0.13'", "main.rs", CL3)?,
        Build::new("cl-enums", enums, "lib.rs", "")?,
        Build::new("opencl-sys", "opencl-sys = '0.6'", "lib.rs", "")?,
    ];
    for _ in 0..ROUNDS {
        builds.iter_mut().try_for_each(Build::time)?;
    }
    println!("| Dependency | CPU time | Crates |\n|---|---|---|");
    for build in &builds {
        let time = median(build.seconds.clone());
        println!("| {} | {time:.2} s | {} |", build.name, build.crates()?);
    }
    let [runtime, opencl3, by_path, api, cl3, enums, opencl_sys] = &builds;
    println!("\n| Builds | Ratio | Range | Target |\n|---|---|---|---|");
    runtime.compare(opencl3, "1");
    by_path.compare(opencl3, "");
    api.compare(cl3, "0.45");
    enums.compare(opencl_sys, "1");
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
