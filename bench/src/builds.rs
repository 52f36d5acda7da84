//! What dependents pay to build, and what conversions compile to.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use crate::Result;
use crate::measure::{median, printed, usage};

const ROUNDS: usize = 5;

/// The README's program, on opencl3.
const OPENCL3: &str = r#"
    use opencl3::{command_queue::*, context::Context, device::*, kernel::*, memory::*, program::Program};
    fn main() -> Result<(), Box<dyn std::error::Error>> {
        let device = Device::new(*get_all_devices(CL_DEVICE_TYPE_ALL)?.first().ok_or("no device")?);
        let context = Context::from_device(&device)?;
        let queue = CommandQueue::create_default(&context, 0)?;
        let source = "kernel void scale(global float *x, float a) { x[get_global_id(0)] *= a; }";
        let program = Program::create_and_build_from_source(&context, source, "")?;
        let scale = Kernel::create(&program, "scale")?;
        let mut values = [1.0_f32, 2.0, 3.0];
        let x = unsafe { Buffer::<f32>::create(&context, CL_MEM_COPY_HOST_PTR, 3, values.as_mut_ptr().cast()) }?;
        let mut launch = ExecuteKernel::new(&scale);
        unsafe { launch.set_arg(&x).set_arg(&2.0_f32).set_global_work_size(3).enqueue_nd_range(&queue) }?;
        unsafe { queue.enqueue_read_buffer(&x, CL_BLOCKING, 0, &mut values, &[]) }?;
        assert_eq!(values, [2.0, 4.0, 6.0]);
        Ok(())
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
    // Cargo builds a registry's crates without incremental data, so ours, which come by path, go without too.
    let manifest = format!(
        "[package]\nname = 'user'\nedition = '2024'\n[workspace]\n\
         [profile.dev.package.'*']\nincremental = false\n[dependencies]\n{dependency}"
    );
    fs::create_dir(folder.path().join("src"))?;
    fs::write(folder.path().join("Cargo.toml"), manifest)?;
    fs::write(folder.path().join("src").join(file), source)?;
    fs::copy("Cargo.lock", folder.path().join("Cargo.lock"))?;
    printed(cargo(folder.path()).arg("fetch"))?;
    Ok(folder)
}

fn cargo(folder: &Path) -> Command {
    let mut cargo = Command::new("cargo");
    cargo
        .current_dir(folder)
        .env_remove("CARGO_INCREMENTAL")
        .env_remove("CARGO_PROFILE_DEV_DEBUG")
        .env("CARGO_TARGET_DIR", folder.join("target"));
    cargo
}

/// A project, with the CPU time of its debug builds in each round.
struct Build {
    name: &'static str,
    folder: tempfile::TempDir,
    clean: Vec<f64>,
    after_edit: Vec<f64>,
}

impl Build {
    fn new(name: &'static str, dependency: &str, file: &str, source: &str) -> Result<Self> {
        let folder = project(dependency, file, source)?;
        Ok(Self { name, folder, clean: Vec::new(), after_edit: Vec::new() })
    }

    fn seconds(&self) -> Result<f64> {
        Ok(usage(cargo(self.folder.path()).args(["build", "-q", "--offline"]))?.seconds)
    }

    fn time_clean(&mut self) -> Result<()> {
        printed(cargo(self.folder.path()).arg("clean"))?;
        self.clean.push(self.seconds()?);
        Ok(())
    }

    /// Each edit changes the factor that the program passes to its kernel.
    fn time_edits(&mut self, factor: &str) -> Result<()> {
        let path = self.folder.path().join("src/main.rs");
        let source = fs::read_to_string(&path)?;
        if !source.contains(factor) {
            return Err(format!("the program on {} has no `{factor}` to edit", self.name).into());
        }
        let edit = |number: u32| {
            let edited = factor.replace("2.0", &format!("3.{number}"));
            fs::write(&path, source.replace(factor, &edited))?;
            self.seconds()
        };
        self.after_edit.push(median((0..5).map(edit).collect::<Result<_>>()?));
        Ok(fs::write(path, source)?)
    }

    fn crates(&self) -> Result<usize> {
        let options = ["tree", "--prefix=none", "--edges=no-dev"];
        let tree = printed(cargo(self.folder.path()).args(options))?;
        let crates = tree.lines().skip(1).map(|line| line.split(' ').take(2).collect::<Vec<_>>());
        Ok(crates.collect::<BTreeSet<_>>().len())
    }
}

/// A machine's speed drifts, so a build is compared with its peer's in the same round.
fn compare(subject: &str, ours: &[f64], theirs: &[f64], target: &str) {
    let ratios: Vec<f64> = ours.iter().zip(theirs).map(|(ours, theirs)| ours / theirs).collect();
    let least = ratios.iter().copied().fold(f64::INFINITY, f64::min);
    let most = ratios.iter().copied().fold(0.0, f64::max);
    let [ours, theirs, ratio] = [ours, theirs, &ratios].map(|values| median(values.to_vec()));
    println!(
        "| {subject} | {ours:.2} s | {theirs:.2} s | {ratio:.2} | {least:.2} to {most:.2} | {target} |"
    );
}

fn readme_program() -> Result<String> {
    let readme = fs::read_to_string("README.md")?;
    let program = readme.split_once("```rust").and_then(|(_, rest)| rest.split_once("```"));
    Ok(program.ok_or("the README has no program")?.0.to_owned())
}

pub(crate) fn report() -> Result<()> {
    let program = readme_program()?;
    let lean = |name| format!("{name} = {{ path = '$ROOT/{name}', default-features = false }}");
    let mut builds = [
        Build::new("cl-runtime", "cl-runtime.path = '$ROOT/cl-runtime'", "main.rs", &program)?,
        Build::new("opencl3", "opencl3 = '0.12'", "main.rs", OPENCL3)?,
        Build::new("cl-runtime without `trace`", &lean("cl-runtime"), "main.rs", &program)?,
        Build::new("cl-api", "cl-api.path = '$ROOT/cl-api'", "main.rs", CL_API)?,
        Build::new("cl3", "cl3 = '0.13'", "main.rs", CL3)?,
        Build::new("cl-enums", &lean("cl-enums"), "lib.rs", "")?,
        Build::new("opencl-sys", "opencl-sys = '0.6'", "lib.rs", "")?,
    ];
    for _ in 0..ROUNDS {
        builds.iter_mut().try_for_each(Build::time_clean)?;
        builds[0].time_edits("(&x, 2.0)")?;
        builds[1].time_edits("&2.0_f32")?;
    }
    println!("| Dependency | Crates |\n|---|---|");
    for build in &builds {
        println!("| {} | {} |", build.name, build.crates()?);
    }
    let [runtime, opencl3, without_trace, api, cl3, enums, opencl_sys] = &builds;
    println!("\n| Build | Ours | Peer | Ratio | Range | Target |\n|---|---|---|---|---|---|");
    compare("cl-runtime / opencl3, after an edit", &runtime.after_edit, &opencl3.after_edit, "3");
    let clean = [
        (runtime, opencl3, "1.75"),
        (without_trace, opencl3, ""),
        (api, cl3, "0.45"),
        (enums, opencl_sys, "1"),
    ];
    for (ours, peer, target) in clean {
        compare(&format!("{} / {}, clean", ours.name, peer.name), &ours.clean, &peer.clean, target);
    }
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
