//! Records one step of Pascal's triangle, and replays it for each row.

mod common;

use cl_runtime::ext::CommandBuffer;
use cl_runtime::{Buffer, Context, Device, MemFlags, Program, Queue};
use common::{Outcome, verify};

const SOURCE: &str = "
kernel void next_row(global const uint *row, global uint *next) {
    size_t i = get_global_id(0);
    next[i] = row[i] + (i ? row[i - 1] : 0);
}";
const ROWS: usize = 20;

fn main() -> std::process::ExitCode {
    common::run(command_buffer)
}

fn command_buffer(device: &Device) -> Outcome {
    let context = Context::new([device])?;
    let queue = Queue::new(&context, device, Default::default())?;
    let mut recorder = CommandBuffer::record(&queue)?;
    let (program, _) = Program::builder().source("pascal.cl", SOURCE).build(&context)?;
    let next_row = program.typed_kernel::<(Buffer<u32>, Buffer<u32>)>("next_row")?;
    let row = Buffer::zeroed(&context, MemFlags::READ_WRITE, ROWS + 1)?;
    let next = Buffer::zeroed(&context, MemFlags::READ_WRITE, ROWS + 1)?;

    // SAFETY: the signature is checked, or else it is the one in the source above.
    unsafe { recorder.launch(&next_row, (&row, &next), ROWS + 1) }?.copy(&next, .., &row, 0)?;
    let step = recorder.finish()?;

    queue.write(&row, 0, &[1])?;
    for _ in 0..ROWS {
        // SAFETY: each work-item writes its own element, and nothing is mapped.
        unsafe { queue.replay(&step) }?;
    }
    verify(&queue.read_all(&row)?, |k| (0..k).fold(1, |n, i| n * (ROWS - i) / (i + 1)) as u32)?;
    println!("verified {ROWS} replays");
    Ok(())
}
