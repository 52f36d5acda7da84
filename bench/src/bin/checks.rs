//! Times a build, and the first check of a signature that the compiler must judge: `checks [SELECTOR]`.

use std::error::Error;
use std::time::Instant;

use cl_runtime::data::Float3;
use cl_runtime::prelude::*;
use cl_runtime::typed::{KernelSet, TypedKernel};
use cl_runtime::{Arguments, Buffer, Context, Kernels, Plain, Program, Selector};

const ROUNDS: usize = 7;

#[derive(Clone, Copy, Plain)]
#[repr(C)]
struct Body {
    at: Float3,
    speed: Float3,
    mass: f32,
    _padding: [f32; 3],
}

#[derive(Arguments)]
struct MoveArgs<'a> {
    #[cl(c_type = "Body")]
    bodies: &'a Buffer<Body>,
    #[cl(c_type = "real")]
    dt: f32,
}

#[derive(Kernels)]
struct Set {
    advance: TypedKernel<MoveArgs<'static>>,
}

/// Each round has another text, so that no driver's own cache hits.
fn source(round: usize) -> String {
    format!(
        "typedef float real;
        typedef struct {{ float3 at, speed; real mass; }} Body;
        kernel void advance(global Body *bodies, real dt) {{
            global Body *own = bodies + get_global_id(0);
            own->at += own->speed * dt * exp(-own->mass * {}{round}.0f);
        }}",
        std::process::id()
    )
}

fn timed<T>(times: &mut Vec<f64>, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    times.push(start.elapsed().as_secs_f64() * 1e3);
    result
}

fn main() -> Result<(), Box<dyn Error>> {
    let device = std::env::args().nth(1).unwrap_or_default().parse::<Selector>()?.first()?;
    let context = Context::new([&device])?;
    let [mut builds, mut firsts, mut laters, mut together] = [const { Vec::new() }; 4];
    let mut unchecked = 0;
    for round in 0..ROUNDS {
        let builder = |round| Program::builder().source("advance.cl", source(round));
        let (program, _) = timed(&mut builds, || builder(round).build(&context))?;
        unchecked = timed(&mut firsts, || program.typed_kernels::<Set>())?.unchecked().len();
        timed(&mut laters, || program.typed_kernels::<Set>())?;
        timed(&mut together, || builder(ROUNDS + round).build_kernels::<Set>(&context))?;
    }
    let [build, first, later, together] = [builds, firsts, laters, together].map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[ROUNDS / 2]
    });
    println!(
        "| Driver | Build | First check | Later check | `build_kernels` | Unchecked |\n|---|---|---|---|---|---|"
    );
    println!(
        "| {} {} | {build:.0} ms | {first:.0} ms | {later:.2} ms | {together:.0} ms | {unchecked} |",
        device.platform()?.name()?,
        device.driver_version()?,
    );
    Ok(())
}
