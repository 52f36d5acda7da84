//! A program with generated bindings can be tested without its GPU.

use cl_runtime::{Buffer, Context, MemFlags, Queue, Selector};
use example_kernel_types::{scale_float, structs};

fn build_and_launch() -> cl_runtime::Result<()> {
    let device = Selector::new().first()?;
    let context = Context::new([&device])?;
    let queue = Queue::new(&context, &device, Default::default())?;
    structs::Kernels::build(&context)?;
    let kernels = scale_float::Kernels::build(&context)?;
    let x = &Buffer::zeroed(&context, MemFlags::READ_WRITE, 1)?;
    let scale = scale_float::ScaleArgs { x, line: Default::default(), count: 1 };
    // SAFETY: the count is the buffer's length.
    unsafe { queue.launch(&kernels.scale, scale, 1) }?.wait()
}

#[test]
fn generated_kernels_build_and_launch_on_the_mock() -> Result<(), cl_mock::Error> {
    cl_mock::Script::shipped("nvidia-h100")?.run(|| {
        build_and_launch().unwrap();
        assert_eq!(cl_mock::usage().unwrap().launches.len(), 1);
    })
}
