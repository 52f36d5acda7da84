//! Times a reduction at each work-group size that the kernel allows, and names the fastest.

mod common;

use cl_runtime::command::WorkSize;
use cl_runtime::prelude::*;
use cl_runtime::timeline::Timeline;
use cl_runtime::typed::Local;
use cl_runtime::{Buffer, CommandQueueProperties, Context, Device, MemFlags, Program, Queue};
use common::{Outcome, if_timed, verify};

const SOURCE: &str = "
kernel void sums(global const uint *x, global uint *totals, local uint *partial) {
    size_t i = get_local_id(0);
    partial[i] = x[get_global_id(0)];
    for (size_t reach = get_local_size(0) / 2; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i < reach) partial[i] += partial[i + reach];
    }
    if (i == 0) totals[get_group_id(0)] = partial[0];
}";
const LEN: usize = 1 << 13;
const REPEATS: usize = 3;

fn main() -> std::process::ExitCode {
    common::run(autotune)
}

fn autotune(device: &Device) -> Outcome {
    let context = Context::new([device])?;
    let queue = Queue::new(&context, device, CommandQueueProperties::PROFILING_ENABLE)?;
    let (program, _) = Program::builder().source("sums.cl", SOURCE).build(&context)?;
    let sums = program.typed_kernel::<(Buffer<u32>, Buffer<u32>, Local<u32>)>("sums")?;
    let x =
        Buffer::from_slice(&context, MemFlags::READ_ONLY, &(0..LEN as u32).collect::<Vec<_>>())?;
    let most = sums.work_group(device)?.work_group_size()?.min(device.max_work_item_sizes()?[0]);

    let mut timeline = Timeline::new();
    for group in [1, 4, 16, 64, 256, 1024].into_iter().filter(|group| *group <= most) {
        let totals = Buffer::zeroed(&context, MemFlags::WRITE_ONLY, LEN / group)?;
        let size = WorkSize::new([LEN]).local([group]);
        for _ in 0..REPEATS {
            // SAFETY: each work-item has an element of `x` and of local memory, and each group a total.
            let launch = unsafe { queue.launch(&sums, (&x, &totals, Local::new(group)), size) }?;
            timeline.record(format!("groups of {group}"), &launch);
        }
        verify(&queue.read_all(&totals)?, |at| {
            (at * group..(at + 1) * group).sum::<usize>() as u32
        })?;
    }

    let Some(summary) = if_timed(timeline.summary())? else {
        println!("verified each size; the driver measures no time");
        return Ok(());
    };
    let fastest = summary.rows.iter().min_by_key(|row| row.median).ok_or("no size was tried")?;
    println!("{summary}\nverified each size; the fastest is {}", fastest.label);
    if let Ok([suggested]) = sums.suggested_local_size(&queue, LEN) {
        println!("the driver suggests {suggested}");
    }
    Ok(())
}
