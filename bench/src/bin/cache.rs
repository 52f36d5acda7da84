//! Times a cold build, a cache hit and a raw load of the same binary: `cache [SELECTOR]`.

use std::error::Error;
use std::ptr::{null, null_mut};
use std::time::Instant;

use cl_runtime::cache::Cache;
use cl_runtime::prelude::*;
use cl_runtime::{Context, Program, Selector};

const KERNELS: usize = 20;
const COLD_ROUNDS: usize = 3;
const ROUNDS: usize = 301;

fn milliseconds<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    let _result = work();
    start.elapsed().as_secs_f64() * 1e3
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

fn main() -> Result<(), Box<dyn Error>> {
    for (name, value) in [
        ("POCL_KERNEL_CACHE", "0"),
        ("CUDA_CACHE_DISABLE", "1"),
        ("MESA_SHADER_CACHE_DISABLE", "true"),
    ] {
        // SAFETY: there is no other thread yet.
        unsafe { std::env::set_var(name, value) };
    }
    let device = std::env::args().nth(1).unwrap_or_default().parse::<Selector>()?.first()?;
    let (context, folder) = (Context::new([&device])?, tempfile::tempdir()?);
    let kernel = |index| {
        format!(
            "kernel void k{index}(global float *x) {{ x[get_global_id(0)] = wave(x[{index}]); }}\n"
        )
    };
    std::fs::write(
        folder.path().join("wave.h"),
        "float wave(float x) { return sin(x) * exp(-x); }",
    )?;
    std::fs::write(
        folder.path().join("main.cl"),
        format!("#include \"wave.h\"\n{}", (0..KERNELS).map(kernel).collect::<String>()),
    )?;

    let uncached = Program::builder().file(folder.path().join("main.cl"));
    // SAFETY: the folder is private.
    let cached = uncached.clone().cache(&unsafe { Cache::new(folder.path().join("cache")) });
    let cold = median(
        (0..COLD_ROUNDS).map(|_| milliseconds(|| uncached.build(&context).unwrap())).collect(),
    );
    let mut first = None;
    let miss = milliseconds(|| first = cached.build(&context).ok());
    let binary =
        first.ok_or("the build failed")?.0.binaries()?.remove(0).1.ok_or("there is no binary")?;

    // SAFETY: the objects are live, and the binary is this driver's.
    let load = || unsafe {
        let (devices, mut start) = ([device.as_ptr()], binary.as_ptr());
        let raw = cl_api::clCreateProgramWithBinary(
            context.as_ptr(),
            1,
            devices.as_ptr(),
            &binary.len(),
            &raw mut start,
            null_mut(),
            null_mut(),
        );
        assert_eq!(cl_api::clBuildProgram(raw, 0, null(), c"".as_ptr(), None, null_mut()), 0);
        raw
    };
    let [mut hits, mut loads, mut readings] = [const { Vec::new() }; 3];
    for _ in 0..ROUNDS {
        let mut raw = null_mut();
        loads.push(milliseconds(|| raw = load()));
        // SAFETY: this is the one reference.
        unsafe { cl_api::clReleaseProgram(raw) };
        hits.push(milliseconds(|| {
            cached.build(&context).ok().filter(|(_, report)| report.is_cache_hit).unwrap()
        }));
        readings.push(milliseconds(|| cached.fingerprint(&context).unwrap()));
    }
    let [hit, load, reading] = [hits, loads, readings].map(median);
    println!(
        "| Driver | Binary | Cold build | Miss | Hit | Raw load | Reading the sources | (Hit - reading) / raw |\n|---|---|---|---|---|---|---|---|"
    );
    println!(
        "| {} {} | {} KB | {cold:.0} ms | {miss:.0} ms | {hit:.2} ms | {load:.2} ms | {reading:.2} ms | {:.2} |",
        device.platform()?.name()?,
        device.driver_version()?,
        binary.len() / 1000,
        (hit - reading) / load
    );
    Ok(())
}
