//! Builds, runs, verifies and times a kernel. An argument, such as `gpu`, selects the device.

use cl_runtime::prelude::*;
use cl_runtime::{
    Buffer, CommandQueueProperties, Context, Error, MemFlags, Program, Queue, Selector,
};

const SOURCE: &str = "
kernel void saxpy(float a, global const float *x, global float *y) {
    size_t i = get_global_id(0);
    y[i] += a * x[i];
}";
const COUNT: usize = 1 << 16;
const FACTOR: f32 = 2.0;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = std::env::args().nth(1).unwrap_or_default().parse::<Selector>()?.first()?;
    let context = Context::new([&device])?;
    let queue = Queue::new(&context, &device, CommandQueueProperties::PROFILING_ENABLE)?;
    let (program, report) = Program::builder().source("saxpy.cl", SOURCE).build(&context)?;
    eprint!("{report}");

    // Whole numbers this small are exact in `f32`, so the result can be compared with `==`.
    let x: Vec<f32> = (0..COUNT).map(|index| index as f32).collect();
    let mut y = vec![1.0; COUNT];
    let x_buffer = Buffer::from_slice(&context, MemFlags::READ_ONLY, &x)?;
    let y_buffer = Buffer::from_slice(&context, MemFlags::READ_WRITE, &y)?;

    let saxpy = program.typed_kernel::<(f32, Buffer<f32>, Buffer<f32>)>("saxpy")?;
    // SAFETY: each work-item touches one element of buffers that have `COUNT` of them.
    let event = unsafe { queue.launch(&saxpy, (FACTOR, &x_buffer, &y_buffer), COUNT) }?;

    queue.read(&y_buffer, 0, &mut y)?;
    if let Some(index) = (0..COUNT).find(|&index| y[index] != FACTOR * x[index] + 1.0) {
        return Err(format!("element {index} is wrong: {}", y[index]).into());
    }

    println!("{}: verified {COUNT} elements", device.display_name()?);
    match event.profile() {
        Err(Error::ProfilingUnavailable { .. }) => println!("the driver measures no time"),
        Err(error) => return Err(error.into()),
        Ok(profile) => println!(
            "the kernel ran for {:?}; from enqueue to end took {:?}",
            profile.duration()?,
            profile.total()?
        ),
    }
    Ok(())
}
