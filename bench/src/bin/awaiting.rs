//! The time from a launch until `wait` or `.await` returns: `awaiting [SELECTOR]`.

use std::error::Error;
use std::time::Instant;

use cl_runtime::prelude::*;
use cl_runtime::{Buffer, Context, MemFlags, Program, Queue, Selector};

const SOURCE: &str = "kernel void spin(global float *x, uint turns) {
    float value = x[0];
    for (uint turn = 0; turn < turns; turn++) value = value * 0.5f + 1;
    x[0] = value;
}";
const ROUNDS: usize = 301;

fn main() -> Result<(), Box<dyn Error>> {
    let device = std::env::args().nth(1).unwrap_or_default().parse::<Selector>()?.first()?;
    let context = Context::new([&device])?;
    let queue = Queue::new(&context, &device, Default::default())?;
    let (program, _) = Program::builder().source("spin.cl", SOURCE).build(&context)?;
    let spin = program.typed_kernel::<(Buffer<f32>, u32)>("spin")?;
    let x = Buffer::zeroed(&context, MemFlags::READ_WRITE, 1)?;

    println!("{}\n", device.display_name()?);
    println!("| Turns of the kernel's loop | `wait` | `.await` | Ratio |\n|---|---|---|---|");
    for turns in [0, 10_000, 30_000, 100_000, 1_000_000] {
        // They take turns, so that a drift affects them alike.
        let mut micros = [Vec::new(), Vec::new()];
        for way in (0..2).cycle().take(2 * ROUNDS) {
            let start = Instant::now();
            // SAFETY: the one work-item has an element.
            let event = unsafe { queue.launch(&spin, (&x, turns), 1) }?;
            if way == 0 { event.wait() } else { pollster::block_on(event) }?;
            micros[way].push(start.elapsed().as_secs_f64() * 1e6);
        }
        let [waited, awaited] = micros.map(|mut micros| {
            micros.sort_by(f64::total_cmp);
            micros[ROUNDS / 2]
        });
        println!("| {turns} | {waited:.0} µs | {awaited:.0} µs | {:.2} |", awaited / waited);
    }
    Ok(())
}
