//! Transfers and launches per second through raw C, opencl3 and us, on one queue: `throughput [SELECTOR]`.

use std::error::Error;
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ptr::{null, null_mut};
use std::time::Instant;

use cl_runtime::host::Pinned;
use cl_runtime::prelude::*;
use cl_runtime::{Buffer, Context, MemFlags, Program, Queue, Selector};
use cl_sys::{
    clEnqueueNDRangeKernel, clEnqueueReadBuffer, clEnqueueWriteBuffer, clReleaseEvent,
    clSetKernelArg,
};
use opencl3::command_queue::CommandQueue;
use opencl3::memory::ClMem;

const SOURCE: &str = "kernel void scale(global float *x, float a) { x[get_global_id(0)] *= a; }";
const LEN: usize = 1 << 24;
const GIGABYTES: f64 = (4 * LEN) as f64 / 1e9;
const LAUNCHES: u32 = 2000;
const WORK_ITEMS: usize = 64;
const ROUNDS: usize = 61;

/// Prints the median rate of each of the three, which take turns so that a drift affects them alike.
fn row(title: &str, amount: f64, mut once: impl FnMut(usize)) {
    let mut seconds = [const { Vec::new() }; 3];
    for turn in 0..3 * ROUNDS {
        let (way, start) = ((turn + turn / 3) % 3, Instant::now());
        once(way);
        seconds[way].push(start.elapsed().as_secs_f64());
    }
    let [raw, opencl3, ours] = seconds.map(|mut seconds| {
        seconds.sort_by(f64::total_cmp);
        amount / seconds[ROUNDS / 2]
    });
    println!("| {title} | {raw:.2} | {opencl3:.2} | {ours:.2} | {:.3} |", ours / raw);
}

fn main() -> Result<(), Box<dyn Error>> {
    let device = std::env::args().nth(1).unwrap_or_default().parse::<Selector>()?.first()?;
    let context = Context::new([&device])?;
    let (program, _) = Program::builder().source("scale.cl", SOURCE).build(&context)?;
    let kernel = program.typed_kernel::<(Buffer<f32>, f32)>("scale")?;
    let buffer = Buffer::zeroed(&context, MemFlags::READ_WRITE, LEN)?;

    // opencl3 wraps our handles, and so must not release them. A queue it can only create.
    let their_context =
        ManuallyDrop::new(opencl3::context::Context::new(context.as_ptr(), &[device.as_ptr()]));
    let their_queue = CommandQueue::create_default(&their_context, 0)?;
    let their_kernel = ManuallyDrop::new(opencl3::kernel::Kernel::new(kernel.as_ptr()));
    let mut their_buffer = ManuallyDrop::new(opencl3::memory::Buffer::<f32>::new(buffer.as_ptr()));
    // SAFETY: the queue is live.
    let queue = unsafe { Queue::retain(their_queue.get()) }?;
    let (raw_queue, raw_buffer, raw_kernel) = (queue.as_ptr(), buffer.as_ptr(), kernel.as_ptr());

    println!(
        "{}\n\n| | Raw C | opencl3 | Ours | Ours / C |\n|---|---|---|---|---|",
        device.display_name()?
    );
    let (mut pageable, mut pinned) = (vec![1.0; LEN], Pinned::zeroed(&context, LEN)?);
    for (kind, host) in [("`Vec`", &mut pageable[..]), ("`Pinned`", &mut pinned[..])] {
        // SAFETY: the objects are live, the sizes are the same, and each call blocks.
        row(&format!("Write from a {kind}, GB/s"), GIGABYTES, |way| unsafe {
            match way {
                0 => assert_eq!(
                    clEnqueueWriteBuffer(
                        raw_queue,
                        raw_buffer,
                        1,
                        0,
                        4 * LEN,
                        host.as_ptr().cast(),
                        0,
                        null(),
                        null_mut()
                    ),
                    0
                ),
                1 => drop(
                    their_queue.enqueue_write_buffer(&mut their_buffer, 1, 0, host, &[]).unwrap(),
                ),
                _ => drop(queue.write(&buffer, 0, host).unwrap()),
            }
            // A blocking write may return before the data has reached the device.
            queue.finish().unwrap();
        });
        // SAFETY: the objects are live, the sizes are the same, and each call blocks.
        row(&format!("Read into a {kind}, GB/s"), GIGABYTES, |way| unsafe {
            match way {
                0 => assert_eq!(
                    clEnqueueReadBuffer(
                        raw_queue,
                        raw_buffer,
                        1,
                        0,
                        4 * LEN,
                        host.as_mut_ptr().cast(),
                        0,
                        null(),
                        null_mut()
                    ),
                    0
                ),
                1 => drop(their_queue.enqueue_read_buffer(&their_buffer, 1, 0, host, &[]).unwrap()),
                _ => drop(queue.read(&buffer, 0, host).unwrap()),
            }
        });
    }

    for (title, wants_event) in
        [("Launches per ms", true), ("The same, but C requests no event", false)]
    {
        // SAFETY: the objects are live, and the arguments and the size suit the kernel.
        let launch = |way| unsafe {
            match way {
                0 => {
                    let (mut event, none) = (null_mut(), null());
                    let wanted = if wants_event { &raw mut event } else { null_mut() };
                    assert_eq!(
                        clSetKernelArg(
                            raw_kernel,
                            0,
                            size_of::<*mut c_void>(),
                            (&raw const raw_buffer).cast()
                        ),
                        0
                    );
                    assert_eq!(
                        clSetKernelArg(raw_kernel, 1, 4, std::ptr::from_ref(&1.0_f32).cast()),
                        0
                    );
                    assert_eq!(
                        clEnqueueNDRangeKernel(
                            raw_queue,
                            raw_kernel,
                            1,
                            none,
                            &WORK_ITEMS,
                            none,
                            0,
                            null(),
                            wanted
                        ),
                        0
                    );
                    if wants_event {
                        clReleaseEvent(event);
                    }
                }
                1 => {
                    their_kernel.set_arg(0, &their_buffer.get()).unwrap();
                    their_kernel.set_arg(1, &1.0_f32).unwrap();
                    their_queue
                        .enqueue_nd_range_kernel(raw_kernel, 1, null(), &WORK_ITEMS, null(), &[])
                        .unwrap();
                }
                _ => drop(queue.launch(&kernel, (&buffer, 1.0), WORK_ITEMS).unwrap()),
            }
        };
        row(title, f64::from(LAUNCHES) / 1e3, |way| {
            (0..LAUNCHES).for_each(|_| launch(way));
            queue.finish().unwrap();
        });
    }
    Ok(())
}
