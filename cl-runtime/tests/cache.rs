//! The binary cache. `scripts/drivers` runs this on each driver.

#![cfg(feature = "cache")]

mod common;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use cl_mock::{Recorded, Script};
use cl_runtime::cache::Cache;
use cl_runtime::prelude::*;
use cl_runtime::*;
use common::{Rig, folder_with, if_supported, refused, skip};

const KERNEL: &str = "kernel void k(global int *x) { *x = VALUE; }";

fn cache_in(folder: &Path) -> Cache {
    // SAFETY: the tests only damage entries, or have a driver that reads none.
    unsafe { Cache::new(folder) }
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|file| file.unwrap().path()).collect();
    paths.sort();
    paths
}

/// What the kernel writes, and whether it came from the cache.
#[track_caller]
fn run(rig: &Rig, builder: &ProgramBuilder) -> (i32, bool) {
    let (program, report) = builder.build(&rig.context).unwrap();
    let (kernel, found) = (program.typed_kernel::<(Buffer<i32>,)>("k").unwrap(), rig.buffer(&[0]));
    // SAFETY: one work-item writes one element.
    unsafe { rig.queue.launch(&kernel, (&found,), 1) }.unwrap();
    (rig.queue.read_all(&found).unwrap()[0], report.is_cache_hit)
}

fn simple(value: i32, cache: &Cache) -> ProgramBuilder {
    Program::builder().source("k.cl", KERNEL).define("VALUE", value).cache(cache)
}

#[test]
fn each_change_of_an_input_rebuilds() {
    let main = format!(
        "#include \"a.h\"\n#if __has_include(\"late.h\")\n#define L 1000\n#else\n#define L 0\n#endif\n#define VALUE (A + M + D + O + L)\n{KERNEL}"
    );
    let (rig, store) = (Rig::new(), folder_with("cache é", &[]));
    let (own, far) = (
        folder_with("own", &[("m.cl", main.as_bytes())]),
        folder_with(
            "f r",
            &[("a.h", b"#include \"b.h\"\n#include <m.h>"), ("b.h", b"#define A 1")],
        ),
    );
    let cache = cache_in(&store.path().join("not/yet"));
    let builder = |memory: i32, define: i32, option: i32| {
        let builder =
            Program::builder().file(own.path().join("m.cl")).include_dir(far.path()).cache(&cache);
        builder
            .header("m.h", format!("#define M {memory}"))
            .define("D", define)
            .options(&format!("-D O={option}"))
    };
    let rebuilds = |builder: ProgramBuilder, value| {
        assert_eq!([run(&rig, &builder), run(&rig, &builder)], [(value, false), (value, true)])
    };
    rebuilds(builder(0, 0, 0), 1);
    rebuilds(builder(10, 0, 0), 11);
    rebuilds(builder(0, 20, 0), 21);
    rebuilds(builder(0, 0, 30), 31);
    let edits = [
        (far.path().join("b.h"), "#define A 2".to_owned(), 2),
        (own.path().join("a.h"), "#define A 3\n#define M 0".to_owned(), 3),
        (far.path().join("late.h"), String::new(), 1003),
        (own.path().join("m.cl"), main.replace("(A", "(100 + A"), 1103),
    ];
    for (path, text, value) in edits {
        fs::write(path, text).unwrap();
        rebuilds(builder(0, 0, 0), value);
    }
    fs::remove_file(own.path().join("a.h")).unwrap();
    rebuilds(builder(0, 0, 0), 1102);
}

#[test]
fn each_change_of_the_driver_rebuilds_on_the_mock() -> Result<(), cl_mock::Error> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache-of-the-mock");
    if std::env::var_os("CL_MOCK").is_none() {
        let _ = fs::remove_dir_all(&folder);
    }
    let plain =
        Script::shipped("nvidia-h100")?.answer(ProgramInfo::BinarySizes, Recorded::Sizes(vec![64]));
    let other = || Recorded::Text("OpenCL 3.0 other".into());
    let mut scripts = vec![plain.clone()];
    scripts.extend(
        [PlatformInfo::Name, PlatformInfo::Version].map(|key| plain.clone().answer(key, other())),
    );
    scripts.extend(
        [DeviceInfo::Name, DeviceInfo::Version, DeviceInfo::DriverVersion]
            .map(|key| plain.clone().answer(key, other())),
    );
    let is_hit =
        || simple(1, &cache_in(&folder)).build(&Rig::new().context).unwrap().1.is_cache_hit;
    for script in scripts {
        script.run(|| assert_eq!([is_hit(), is_hit()], [false, true]))?;
    }
    plain.run(|| {
        assert!(is_hit());
        for name in [
            "POCL_EXTRA_BUILD_FLAGS",
            "AMD_COMGR_DRIVER_OPTIONS_APPEND",
            "CLVK_CLSPV_OPTIONS",
            "InjectInternalBuildOptions",
            "OF_AN_UNKNOWN_DRIVER",
        ] {
            for value in ["-O0", "-O1"] {
                // SAFETY: this process has no other thread that reads the environment.
                unsafe { std::env::set_var(name, value) };
                assert_eq!([is_hit(), is_hit()], [false, true], "{name}");
            }
        }
    })?;
    plain.fail("clCreateProgramWithBinary", Status::InvalidBinary).run(|| assert!(!is_hit()))
}

#[test]
fn what_cannot_be_followed_is_not_cached() -> Result<()> {
    let (rig, folder) = (Rig::new(), folder_with("hidden", &[("a.h", b"#include NAME")]));
    let fingerprint = |text: &str, options: &str| {
        Program::builder()
            .source("k.cl", text)
            .include_dir(folder.path())
            .options(options)
            .fingerprint(&rig.context)
    };
    for text in [
        "#include NAME",
        "#include \"a.h\"",
        "#if __has_include(NAME)",
        "#define H __has_include",
        "__TIME__",
        "#include \"/dev/zero\"",
    ] {
        assert_eq!(fingerprint(text, "")?, None, "{text}");
    }
    for options in
        ["-include a.h", "-isystem /usr", "-Xclang -include", "-DH=__has_include", "-DT=__TIME__"]
    {
        assert_eq!(fingerprint("", options)?, None, "{options}");
    }
    for text in ["// #include NAME", "int include;", "#ifdef __has_include", "#include <absent.h>"]
    {
        assert_eq!(
            fingerprint(text, "-D A -w")?.map(|key| key.to_string().len()),
            Some(64),
            "{text}"
        );
    }
    fs::write(folder.path().join("b.h"), "#define VALUE 1").unwrap();
    let builder = Program::builder()
        .source("k.cl", format!("#include NAME\n{KERNEL}"))
        .define("NAME", "<b.h>");
    let builder = builder.include_dir(folder.path()).cache(&cache_in(&folder.path().join("cache")));
    assert_eq!([run(&rig, &builder), run(&rig, &builder)], [(1, false); 2]);
    Ok(())
}

#[test]
fn a_hit_keeps_the_warnings_and_the_argument_info() -> Result<()> {
    let (rig, store) = (Rig::new(), folder_with("cache", &[]));
    let builder = Program::builder()
        .source("m.cl", "#include \"k.h\"")
        .header("k.h", format!("\n#warning mind\n{KERNEL}"));
    let builder = builder.define("VALUE", 1).cache(&cache_in(store.path()));
    let ((_, cold), (program, hit)) = (builder.build(&rig.context)?, builder.build(&rig.context)?);
    assert!(
        hit.is_cache_hit
            && hit.to_string() == cold.to_string()
            && hit.logs[0].raw == cold.logs[0].raw
    );
    // rusticl has no log after a success.
    assert!(
        rig.is("rusticl")
            || hit.warnings().any(|warning| warning.location.as_ref().is_some_and(|at| (
                &*at.file, at.line
            ) == (
                "k.h", 2
            ))),
        "{hit:?}"
    );
    if !rig.is_before([1, 2]) {
        refused(program.typed_kernel::<(Buffer<f32>,)>("k"), "argument 0 (`x`) is `global int*`");
    }
    Ok(())
}

#[test]
fn an_entry_in_the_documented_format_is_a_hit() -> Result<()> {
    let (rig, store) = (Rig::new(), folder_with("cache", &[]));
    let builder = Program::builder().source("k.cl", KERNEL).define("VALUE", 9);
    let binary = builder.build(&rig.context)?.0.binaries()?.remove(0).1.unwrap();
    let key = builder.fingerprint(&rig.context)?.unwrap();
    let number = |number: u64| number.to_le_bytes().to_vec();
    let bytes = |bytes: &[u8]| [&number(bytes.len() as u64), bytes].concat();
    let heading = [b"cl-runtime cache\n".to_vec(), number(1), bytes(key.as_bytes()), bytes(b"")];
    let devices = [number(1), bytes(b"the log"), bytes(&binary)];
    let kernels = [number(1), bytes(b"k"), number(1), bytes(b"stored"), bytes(b"int*")];
    // Global, with no access qualifier and no type qualifier.
    let qualifiers = [0x119B, 0x11A3, 0].map(number);
    let mut entry = [&heading[..], &devices, &kernels, &qualifiers].concat().concat();
    entry.extend(twox_hash::XxHash3_128::oneshot(&entry).to_be_bytes());
    fs::write(store.path().join(format!("{key}.clbin")), entry).unwrap();

    let builder = builder.cache(&cache_in(store.path()));
    assert_eq!(run(&rig, &builder), (9, true));
    let (program, report) = builder.build(&rig.context)?;
    assert_eq!(report.logs[0].raw.as_deref(), Ok("the log"));
    refused(program.typed_kernel::<(Buffer<f32>,)>("k"), "(`stored`) is `global int*`");
    Ok(())
}

#[test]
fn a_damaged_entry_is_rebuilt() {
    let (rig, store) = (Rig::new(), folder_with("cache", &[]));
    let builder = simple(5, &cache_in(store.path()));
    run(&rig, &builder);
    let path = entries(store.path()).remove(0);
    let good = fs::read(&path).unwrap();
    let flipped = |at: usize| [&good[..at], &[good[at] ^ 1], &good[at + 1..]].concat();
    run(&rig, &simple(6, &cache_in(store.path())));
    let another =
        fs::read(entries(store.path()).iter().find(|other| **other != path).unwrap()).unwrap();
    let version = b"cl-runtime cache\n".len();
    for bad in [
        vec![],
        good[..good.len() / 2].to_vec(),
        flipped(good.len() / 2),
        flipped(version),
        another,
    ] {
        fs::write(&path, bad).unwrap();
        assert_eq!([run(&rig, &builder), run(&rig, &builder)], [(5, false), (5, true)]);
    }
}

#[test]
fn an_unwritable_folder_costs_only_time() {
    let (rig, store) = (Rig::new(), folder_with("cache", &[("file", b"kept")]));
    let builder = simple(7, &cache_in(&store.path().join("file/cache")));
    assert_eq!([run(&rig, &builder), run(&rig, &builder)], [(7, false); 2]);
}

#[test]
fn the_entry_that_was_used_longest_ago_goes_first() {
    let abandoned = format!("{}.1.tmp", "0".repeat(64));
    let (rig, store) =
        (Rig::new(), folder_with("cache", &[("notes.clbin", b""), (&abandoned, b"")]));
    let cache = cache_in(store.path());
    let age = |path: &PathBuf| {
        fs::File::open(path)
            .unwrap()
            .set_modified(SystemTime::now() - Duration::from_secs(7200))
            .unwrap()
    };
    let _ = [1, 2].map(|value| run(&rig, &simple(value, &cache)));
    entries(store.path()).iter().for_each(age);
    let size: u64 = entries(store.path()).iter().map(|path| path.metadata().unwrap().len()).sum();
    let cache = cache.max_bytes(size * 5 / 4);
    assert_eq!(
        [1, 3, 1, 3].map(|value| run(&rig, &simple(value, &cache)).1),
        [true, false, true, true]
    );
    assert!(entries(store.path()).len() == 3 && store.path().join("notes.clbin").exists());
    assert_eq!(run(&rig, &simple(2, &cache)), (2, false));
}

#[test]
fn processes_share_a_folder() {
    const FOLDER: &str = "CL_TEST_SHARED_CACHE";
    if let Some(folder) = std::env::var_os(FOLDER) {
        let (rig, cache) = (Rig::new(), cache_in(folder.as_ref()));
        return [1, 2, 1, 2]
            .into_iter()
            .for_each(|value| assert_eq!(run(&rig, &simple(value, &cache)).0, value));
    }
    let store = folder_with("cache", &[]);
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    command
        .args(["--exact", "processes_share_a_folder"])
        .env(FOLDER, store.path())
        .stdout(std::process::Stdio::null());
    for mut child in [(); 4].map(|()| command.spawn().unwrap()) {
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(entries(store.path()).len(), 2);
    assert_eq!(run(&Rig::new(), &simple(2, &cache_in(store.path()))), (2, true));
}

#[test]
fn an_entry_of_format_version_1_is_a_hit_on_the_mock() -> Result<(), cl_mock::Error> {
    let binary = Recorded::Sizes(vec![8]);
    Script::shipped("nvidia-h100")?.answer(ProgramInfo::BinarySizes, binary).run(|| {
        for (name, _) in std::env::vars_os() {
            if !name.as_encoded_bytes().starts_with(b"CL_") {
                // SAFETY: the scenario's process has no other thread that reads the environment.
                unsafe { std::env::remove_var(name) };
            }
        }
        let folder = folder_with("cache", &[]);
        let builder = simple(1, &cache_in(folder.path()));
        let rig = Rig::new();
        let name = format!("{}.clbin", builder.fingerprint(&rig.context).unwrap().unwrap());
        fs::write(folder.path().join(name), include_bytes!("formats/cache-entry-1.clbin")).unwrap();
        assert!(builder.build(&rig.context).unwrap().1.is_cache_hit);
    })
}

#[test]
fn files_that_the_environment_adds_are_not_cached_on_the_mock() -> Result<(), cl_mock::Error> {
    Script::shipped("nvidia-h100")?.run(|| {
        let rig = Rig::new();
        let has_key = |text: &str| {
            Program::builder().source("k.cl", text).fingerprint(&rig.context).unwrap().is_some()
        };
        // With whether a source without includes has a key, and one with them.
        for (name, value, expected) in [
            ("POCL_EXTRA_BUILD_FLAGS", "-Idir", [true, false]),
            ("OCLGRIND_BUILD_OPTIONS", "-w -I dir", [true, false]),
            ("CPATH", "dir", [true, false]),
            ("AMD_OCL_BUILD_OPTIONS_APPEND", "-include a.h", [false, false]),
            ("NEOReadDebugKeys", "1", [false, false]),
            ("POCL_DEVICES", "basic pthread", [true, true]),
            ("CFLAGS", "-isystem dir", [true, true]),
            ("DEB_BUILD_OPTIONS", "nocheck", [true, true]),
        ] {
            // SAFETY: the scenario's process has no other thread that reads the environment.
            unsafe { std::env::set_var(name, value) };
            assert_eq!(["", "#include <a.h>"].map(has_key), expected, "{name}");
            // SAFETY: the scenario's process has no other thread that reads the environment.
            unsafe { std::env::remove_var(name) };
        }
    })
}

#[test]
fn a_header_that_the_environment_adds_is_never_stale() {
    const FOLDER: &str = "CL_TEST_ADDED_FOLDER";
    let Some(folder) = std::env::var_os(FOLDER).map(PathBuf::from) else {
        let folder = folder_with("added", &[]);
        let option = format!("-I{}", folder.path().display());
        let child = std::process::Command::new(std::env::current_exe().unwrap())
            .args(["--exact", "a_header_that_the_environment_adds_is_never_stale"])
            .env(FOLDER, folder.path())
            .envs(["POCL_EXTRA_BUILD_FLAGS", "OCLGRIND_BUILD_OPTIONS"].map(|name| (name, &option)))
            .output()
            .unwrap();
        return assert!(child.status.success(), "{child:?}");
    };
    let rig = Rig::new();
    let mut builder = Program::builder()
        .source("k.cl", format!("#include <added.h>\n{KERNEL}"))
        .cache(&cache_in(&folder.join("cache")));
    if !rig.is("Portable") && !rig.is("Oclgrind") {
        builder = builder.include_dir(&folder);
    }
    for value in [1, 2] {
        fs::write(folder.join("added.h"), format!("#define VALUE {value}")).unwrap();
        assert_eq!(run(&rig, &builder), (value, false));
    }
}

#[test]
fn an_edit_that_is_undone_during_a_build_is_not_stored() {
    let (rig, store) = (Rig::new(), folder_with("cache", &[]));
    let near = folder_with("near", &[]);
    let far = folder_with("far", &[]);
    // A macro of 65,536 terms keeps the compiler busy after it has read the header.
    let slow: String = (0..16).map(|n| format!("#define S{} S{n} S{n}\n", n + 1)).collect();
    let main = format!("#include <v.h>\n#define S0 +0\n{slow}#if S16\n#endif\n{KERNEL}");
    fs::write(near.path().join("m.cl"), main).unwrap();
    let put = |text: String| {
        fs::write(store.path().join("new"), text).unwrap();
        fs::rename(store.path().join("new"), far.path().join("v.h")).unwrap();
    };
    let builder = Program::builder().file(near.path().join("m.cl")).include_dir(far.path());
    let builder = builder.cache(&cache_in(&store.path().join("cache")));
    let mut time = Duration::ZERO;
    for value in 0..10_u32 {
        put(format!("#define VALUE {value}"));
        std::thread::scope(|scope| {
            // The edit covers another part of the build each time.
            scope.spawn(|| {
                std::thread::sleep(time / 50 + time * (value % 5) / 8);
                put("#define VALUE -1".to_owned());
                std::thread::sleep(time * (1 + value / 5) / 4);
                put(format!("#define VALUE {value}"));
            });
            builder.build(&rig.context).unwrap();
        });
        assert_eq!(run(&rig, &builder).0, value as i32);
        if value == 0 {
            let start = std::time::Instant::now();
            let uncached = builder.clone().define("NOW", "__TIME__").options("-DTIMED");
            uncached.build(&rig.context).unwrap();
            time = start.elapsed();
        }
    }
    assert_eq!(run(&rig, &builder), (9, true));
}

#[test]
fn builds_for_sub_devices_are_hits() -> Result<()> {
    let rig = Rig::new();
    let Some(parts) = if_supported(rig.device.partition(Partition::ByCounts(&[1, 1])))? else {
        assert!(!rig.is("Portable") && !rig.is("Intel"));
        return skip("the device cannot be partitioned");
    };
    let [one, other, parent] = [&parts[0], &parts[1], &rig.device];
    // The context's devices, and those that the build names.
    let cases: [(&[&Device], &[&Device]); 5] = [
        (&[one], &[]),
        (&[one, other], &[]),
        (&[parent, one], &[]),
        (&[parent, one], &[one]),
        (&[one, other], &[other]),
    ];
    for (index, (all, named)) in cases.into_iter().enumerate() {
        let (context, store) = (Context::new(all.iter().copied())?, folder_with("cache", &[]));
        let builder =
            named.iter().copied().fold(simple(4, &cache_in(store.path())), ProgramBuilder::device);
        let device = all[all.len() - 1].clone();
        let queue = Queue::new(&context, &device, CommandQueueProperties::empty())?;
        let rig = Rig { device, context, queue };
        assert_eq!([run(&rig, &builder), run(&rig, &builder)], [(4, false), (4, true)], "{index}");
    }
    Ok(())
}
