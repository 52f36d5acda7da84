//! The mock's example in `docs/without-the-gpu.md`, which a documentation test cannot run.

use cl_mock::{Recorded, Script};
use cl_runtime::command::WorkSize;
use cl_runtime::prelude::*;
use cl_runtime::{Buffer, Context, MemFlags, Program, Queue, Selector};

/// The application: it launches in the largest work-groups of whole warps.
fn clear(len: usize) -> cl_runtime::Result<()> {
    let device = Selector::new().first()?;
    let context = Context::new([&device])?;
    let source = "kernel void clear(global float *x) { x[get_global_id(0)] = 0; }";
    let (program, _) = Program::builder().source("clear.cl", source).build(&context)?;
    let kernel = program.typed_kernel::<(Buffer<f32>,)>("clear")?;
    let warp = device.simd_width().unwrap_or(1) as usize;
    let group = kernel.work_group(&device)?.work_group_size()? / warp * warp;

    let size = len.next_multiple_of(group);
    let x = Buffer::zeroed(&context, MemFlags::READ_WRITE, size)?;
    let queue = Queue::new(&context, &device, Default::default())?;
    // SAFETY: each work-item has an element.
    unsafe { queue.launch(&kernel, (&x,), WorkSize::new([size]).local([group])) }?.wait()
}

#[test]
fn work_groups_are_whole_warps_on_an_h100() -> Result<(), cl_mock::Error> {
    let limit = Recorded::Sizes(vec![200]);
    Script::shipped("nvidia-h100")?
        .kernel_answer("clear", KernelWorkGroupInfo::WorkGroupSize, limit)
        .run(|| {
            clear(1000).unwrap();
            assert_eq!(cl_mock::usage().unwrap().launches[0].local, Some(vec![192]));
        })
}

#[test]
fn the_manual_shows_this_file() {
    let own = include_str!("work_groups.rs")
        .split_once("\n\n")
        .unwrap()
        .1
        .rsplit_once("\n#[test]\n")
        .unwrap()
        .0;
    assert!(include_str!("../../../docs/without-the-gpu.md").contains(own));
}
