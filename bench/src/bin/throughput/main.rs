//! Transfers, launches, temporaries and a solver, in tuned C, in opencl3 and through us: `throughput [SELECTOR]`.

mod solver;
mod table;
mod transfers;
mod ways;

use std::error::Error;
use std::hint::black_box;
use std::mem::ManuallyDrop;

use cl_runtime::pool::Pool;
use cl_runtime::prelude::*;
use cl_runtime::{Context, Program, Queue, Selector};
use opencl3::command_queue::CommandQueue;

use crate::solver::Solver;
use crate::table::{LEN, Unit, row};
use crate::ways::{GROUP, Opencl3, Ours, TunedC, Way};

const COMMANDS: usize = 2000;

fn finished<W: Way>(way: &W, job: impl FnOnce(&W)) {
    job(way);
    way.finish();
}

fn main() -> Result<(), Box<dyn Error>> {
    let device = std::env::args().nth(1).unwrap_or_default().parse::<Selector>()?.first()?;
    let context = Context::new([&device])?;
    let builder = Program::builder().source("solver.cl", solver::SOURCE).define("GROUP", GROUP);
    let (solver, _) = builder.build_kernels::<Solver>(&context)?;

    // opencl3 wraps our context, and so must not release it. A queue it can only create.
    let their_context =
        ManuallyDrop::new(opencl3::context::Context::new(context.as_ptr(), &[device.as_ptr()]));
    let theirs =
        Opencl3 { queue: CommandQueue::create_default(&their_context, 0)?, context: their_context };
    // SAFETY: the queue is live.
    let queue = unsafe { Queue::retain(theirs.queue.get()) }?;
    let tuned = TunedC { context: context.as_ptr(), queue: queue.as_ptr() };
    let ours = Ours { context, pool: Pool::new(&queue), queue };

    /// A row for a job that is written once. `$input` has `$data` in a buffer of each way's.
    macro_rules! compare {
        ($title:expr, $unit:expr, $data:expr, |$way:ident, $input:pat_param| $job:expr) => {{
            let inputs = (tuned.upload($data), theirs.upload($data), ours.upload($data));
            row($title, $unit, |index| match index {
                0 => finished(&tuned, |$way: &TunedC| {
                    let $input = &inputs.0;
                    $job
                }),
                1 => finished(&theirs, |$way: &Opencl3| {
                    let $input = &inputs.1;
                    $job
                }),
                _ => finished(&ours, |$way: &Ours| {
                    let $input = &inputs.2;
                    $job
                }),
            });
        }};
    }

    println!(
        "{}\n\n| | Tuned C | opencl3 | Ours | Ours / C |\n|---|---|---|---|---|",
        device.display_name()?
    );
    transfers::report(&theirs, &ours)?;
    let (ones, add) = (vec![1.0; LEN], &solver.add_scaled);
    compare!("Launch", Unit::Time(COMMANDS), &ones[..GROUP], |way, x| {
        (0..COMMANDS).for_each(|_| Solver::each(way, add, [x, x], 0.0, GROUP));
    });
    compare!("Fill", Unit::Time(COMMANDS), &ones[..GROUP], |way, x| (0..COMMANDS)
        .for_each(|_| way.fill(x, GROUP)));
    for (size, len, count) in [("4 KiB", 1 << 10, 100), ("1 MiB", 1 << 18, 100), ("64 MiB", LEN, 4)]
    {
        compare!(
            &format!("Zeroed temporary of {size}, and a kernel on it"),
            Unit::Time(count),
            &ones[..len],
            |way, y| {
                for _ in 0..count {
                    Solver::each(way, add, [&way.zeroed(len), y], 1.0, len);
                    way.finish();
                }
            }
        );
    }
    compare!(
        "`from_slice` of 64 MiB and its first use",
        Unit::Bandwidth,
        &ones[..GROUP],
        |way, y| {
            let x = way.upload(&ones);
            Solver::each(way, add, [&x, y], 1.0, GROUP);
            way.finish();
        }
    );
    compare!("`read_all` of 64 MiB", Unit::Bandwidth, &ones, |way, x| drop(black_box(
        way.read_all(x, LEN)
    )));
    let solvers = [
        ("10^4 unknowns", 100, false),
        ("10^4 unknowns, with `uninitialized`", 100, true),
        ("10^7 unknowns", 3163, false),
    ];
    for (case, side, is_tuned) in solvers {
        compare!(&format!("Solver, {case}"), Unit::Time(1), &ones[..side * side], |way, right| {
            let residual = solver.solve(way, right, side, is_tuned);
            assert!(residual < 1e-2, "the solver does not converge: {residual}");
        });
    }
    Ok(())
}
