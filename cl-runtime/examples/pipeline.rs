//! Streams chunks through a kernel on two queues, so that one's transfers overlap the other's work, and
//! writes a trace for Perfetto to the temporary folder.

mod common;

use cl_runtime::host::{Pinned, Transfer};
use cl_runtime::timeline::Timeline;
use cl_runtime::{Buffer, CommandQueueProperties, Context, Device, MemFlags, Program, Queue};
use common::{Outcome, if_timed, verify};

const SOURCE: &str =
    "kernel void square(global uint *x) { x[get_global_id(0)] *= x[get_global_id(0)]; }";
const CHUNKS: usize = 8;
const LEN: usize = 1 << 16;

fn main() -> std::process::ExitCode {
    common::run(pipeline)
}

fn input(chunk: usize, index: usize) -> u32 {
    (chunk * LEN + index) as u32
}

fn pipeline(device: &Device) -> Outcome {
    let context = Context::new([device])?;
    let (program, _) = Program::builder().source("square.cl", SOURCE).build(&context)?;
    let square = program.typed_kernel::<(Buffer<u32>,)>("square")?;
    let (mut timeline, mut lanes) = (Timeline::new(), Vec::new());
    for name in ["even chunks", "odd chunks"] {
        let queue = Queue::new(&context, device, CommandQueueProperties::PROFILING_ENABLE)?;
        timeline.name_queue(&queue, name);
        lanes.push((queue, Buffer::zeroed(&context, MemFlags::READ_WRITE, LEN)?));
    }

    // Each lane's upload and download own their pinned memory while they are in flight.
    let mut in_flight: [Option<[Transfer<Pinned<u32>>; 2]>; 2] = [None, None];
    for chunk in 0..CHUNKS + 2 {
        let (mut source, target) = match in_flight[chunk % 2].take() {
            None => (Pinned::zeroed(&context, LEN)?, Pinned::zeroed(&context, LEN)?),
            Some([upload, download]) => {
                let (source, target) = (upload.wait()?, download.wait()?);
                verify(&target, |index| input(chunk - 2, index).wrapping_pow(2))?;
                (source, target)
            }
        };
        if chunk >= CHUNKS {
            continue;
        }
        source.iter_mut().enumerate().for_each(|(index, element)| *element = input(chunk, index));
        let (queue, buffer) = &lanes[chunk % 2];
        let upload = queue.write_async(buffer, 0, source)?;
        // SAFETY: each work-item has an element, and only this queue uses the buffer.
        let work = unsafe { queue.launch(&square, (buffer,), LEN) }?;
        let download = queue.read_async(buffer, 0, target)?;
        queue.flush()?;
        timeline.record("upload", upload.event());
        timeline.record("square", &work);
        timeline.record("download", download.event());
        in_flight[chunk % 2] = Some([upload, download]);
    }

    let Some(summary) = if_timed(timeline.summary())? else {
        println!("verified {CHUNKS} chunks; the driver measures no time");
        return Ok(());
    };
    let path = std::env::temp_dir().join(format!("pipeline-{}.json", std::process::id()));
    std::io::Write::write_all(
        &mut std::fs::File::create_new(&path)?,
        timeline.trace()?.as_bytes(),
    )?;
    println!("{summary}\nverified {CHUNKS} chunks; the trace is {}", path.display());
    Ok(())
}
