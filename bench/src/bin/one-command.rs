//! Repeats one command through one crate: `one-command CRATE COMMAND COUNT`.

use std::error::Error;
use std::ffi::c_void;
use std::hint::black_box;
use std::mem::ManuallyDrop;
use std::ptr::{null, null_mut};

use cl_runtime::typed::TypedKernel;
use cl_runtime::{Buffer, Context, Kernel, MemFlags, Program, Queue, Selector};
use opencl3::memory::ClMem;

const SOURCE: &str = "kernel void scale(global float *x, global const float *y, float a) {
    x[get_global_id(0)] = a * y[get_global_id(0)];
}";
const LEN: usize = 16;

struct Objects {
    queue: Queue,
    kernel: TypedKernel<(Buffer<f32>, Buffer<f32>, f32)>,
    untyped: Kernel,
    x: Buffer<f32>,
    y: Buffer<f32>,
}

#[inline(never)]
fn repeat(count: u32, mut command: impl FnMut()) {
    for _ in 0..count {
        command();
    }
}

fn raw(Objects { queue, kernel, x, y, .. }: &Objects, command: &str, count: u32) {
    use cl_sys::{clEnqueueNDRangeKernel, clEnqueueReadBuffer, clReleaseEvent, clSetKernelArg};
    let (queue, kernel, x, y) = (queue.as_ptr(), kernel.as_ptr(), x.as_ptr(), y.as_ptr());
    let (mut event, mut host, size) = (null_mut(), [0.0_f32; LEN], size_of::<*mut c_void>());
    match command {
        // SAFETY: the objects are live, and the arguments and the size suit the kernel.
        "untyped" | "launch" => repeat(count, || unsafe {
            assert_eq!(clSetKernelArg(kernel, 0, size, (&raw const x).cast()), 0);
            assert_eq!(clSetKernelArg(kernel, 1, size, (&raw const y).cast()), 0);
            assert_eq!(clSetKernelArg(kernel, 2, 4, std::ptr::from_ref(&2.0_f32).cast()), 0);
            let (none, event) = (null(), &raw mut event);
            let status =
                clEnqueueNDRangeKernel(queue, kernel, 1, none, &LEN, none, 0, null(), event);
            assert_eq!(status, 0);
            clReleaseEvent(*event);
        }),
        // SAFETY: the objects are live, and the call blocks until `host` is filled.
        _ => repeat(count, || unsafe {
            let (host, event) = (host.as_mut_ptr().cast(), &raw mut event);
            assert_eq!(clEnqueueReadBuffer(queue, x, 1, 0, 4 * LEN, host, 0, null(), event), 0);
            clReleaseEvent(*event);
        }),
    }
}

fn opencl3(ours: &Objects, command: &str, count: u32) -> Result<(), Box<dyn Error>> {
    // It wraps our handles, and so must not release them. A queue it can only create.
    let context = ManuallyDrop::new(opencl3::context::Context::new(
        ours.queue.context()?.as_ptr(),
        &[ours.queue.device()?.as_ptr()],
    ));
    let queue = opencl3::command_queue::CommandQueue::create_default(&context, 0)?;
    let kernel = ManuallyDrop::new(opencl3::kernel::Kernel::new(ours.kernel.as_ptr()));
    let [x, y] = [&ours.x, &ours.y]
        .map(|buffer| ManuallyDrop::new(opencl3::memory::Buffer::<f32>::new(buffer.as_ptr())));
    let mut host = [0.0; LEN];
    match command {
        // SAFETY: the arguments and the size suit the kernel.
        "untyped" | "launch" => repeat(count, || unsafe {
            kernel.set_arg(0, &x.get()).unwrap();
            kernel.set_arg(1, &y.get()).unwrap();
            kernel.set_arg(2, &2.0_f32).unwrap();
            queue.enqueue_nd_range_kernel(kernel.get(), 1, null(), &LEN, null(), &[]).unwrap();
        }),
        // SAFETY: the call blocks until `host` is filled.
        _ => repeat(count, || unsafe {
            queue.enqueue_read_buffer(&x, 1, 0, &mut host, &[]).unwrap();
        }),
    }
    Ok(queue.finish()?)
}

fn ours(Objects { queue, kernel, untyped, x, y }: &Objects, command: &str, count: u32) {
    let mut host = [0.0; LEN];
    match command {
        // SAFETY: the arguments and the size suit the kernel.
        "untyped" => repeat(count, || unsafe {
            untyped.set_arg(0, x).unwrap();
            untyped.set_arg(1, y).unwrap();
            untyped.set_arg(2, &2.0_f32).unwrap();
            queue.launch(untyped, (), LEN).unwrap();
        }),
        // SAFETY: the size suits the kernel.
        "launch" => repeat(count, || unsafe {
            queue.launch(kernel, (x, y, 2.0), LEN).unwrap();
        }),
        _ => repeat(count, || drop(queue.read(x, 0, &mut host).unwrap())),
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, name, command, count] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: one-command CRATE COMMAND COUNT".into());
    };
    let (device, count) = (Selector::new().first()?, count.parse()?);
    let context = Context::new([&device])?;
    let buffer = || Buffer::from_slice(&context, MemFlags::READ_WRITE, &[1.0; LEN]);
    let (program, _) = Program::builder().source("scale.cl", SOURCE).build(&context)?;
    let objects = black_box(Objects {
        queue: Queue::new(&context, &device, Default::default())?,
        kernel: program.typed_kernel("scale")?,
        untyped: program.kernel("scale")?,
        x: buffer()?,
        y: buffer()?,
    });
    match name.as_str() {
        "raw" => raw(&objects, command, count),
        "opencl3" => opencl3(&objects, command, count)?,
        "ours" => ours(&objects, command, count),
        _ => return Err(format!("there is no benchmark through {name}").into()),
    }
    Ok(objects.queue.finish()?)
}
