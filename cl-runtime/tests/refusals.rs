//! The mistakes in the specification's lists of errors that a program can make with buffers, launches, queues and
//! contexts. Each message names the object, the value and the limit.

mod common;

use cl_runtime::command::{Region, WorkSize};
use cl_runtime::prelude::*;
use cl_runtime::typed::Local;
use cl_runtime::*;
use common::{Rig, explained, if_supported, mistakes};

#[test]
fn mistakes_with_buffers() -> Result<()> {
    let rig = Rig::new();
    let Rig { context, queue, device } = &rig;
    let with = |flags| Buffer::from_slice(context, flags, &[0_u32; 8]);
    let buffer = with(MemFlags::READ_WRITE)?;
    let [closed, readable, writable] = [
        with(MemFlags::HOST_NO_ACCESS)?,
        with(MemFlags::HOST_READ_ONLY)?,
        with(MemFlags::HOST_WRITE_ONLY)?,
    ];
    let foreign = Rig::new().buffer(&[0_u32; 8]);
    let rect = |origin, size| Region::new(origin, size).within([4, 2]);
    let corner = rect([0, 0], [2, 2]);
    let too_many = device.global_mem_size()? as usize;
    explained(mistakes! {
        with(MemFlags::READ_ONLY | MemFlags::WRITE_ONLY) => ["CL_MEM_WRITE_ONLY", "CL_MEM_READ_ONLY", "exclude"];
        with(MemFlags::HOST_READ_ONLY | MemFlags::HOST_NO_ACCESS) => ["CL_MEM_HOST_READ_ONLY", "CL_MEM_HOST_NO_ACCESS"];
        with(MemFlags::USE_HOST_PTR) => ["CL_MEM_USE_HOST_PTR"];
        Buffer::from_vec(context, MemFlags::ALLOC_HOST_PTR, vec![0]) => ["CL_MEM_ALLOC_HOST_PTR"];
        Buffer::<u32>::zeroed(context, MemFlags::READ_WRITE, too_many) => [4 * too_many, "CL_DEVICE_MAX_MEM_ALLOC_SIZE"];
        Buffer::<u32>::zeroed(context, MemFlags::READ_WRITE, usize::MAX) => [4 * usize::MAX as u128];
        Buffer::<[u8; 0]>::zeroed(context, MemFlags::READ_WRITE, 1) => ["elements of 0 bytes"];
        queue.fill(&buffer.cast::<[u8; 0]>(), .., []) => ["elements of 0 bytes"];
        queue.copy(&buffer.cast::<[u8; 0]>(), .., &buffer.cast(), 0) => ["elements of 0 bytes"];
        buffer.sub_buffer(0..9) => ["0..9", "8 elements"];
        buffer.sub_buffer(1..2) => ["byte 4", "CL_DEVICE_MEM_BASE_ADDR_ALIGN"];
        queue.read(&buffer, 6, &mut [0; 4]) => ["6..10", "8 elements"];
        queue.write(&buffer, 9, &[]) => ["9..9", "8 elements"];
        queue.read_all(&foreign) => ["another context"];
        queue.read_all(&closed) => ["cannot read", "CL_MEM_HOST_NO_ACCESS"];
        queue.read_all(&closed.sub_buffer(0..2)?) => ["cannot read", "CL_MEM_HOST_NO_ACCESS"];
        queue.read_all(&writable) => ["cannot read", "CL_MEM_HOST_WRITE_ONLY"];
        queue.write(&readable, 0, &[1]) => ["cannot write", "CL_MEM_HOST_READ_ONLY"];
        queue.map(&writable, ..) => ["cannot read", "CL_MEM_HOST_WRITE_ONLY"];
        queue.map_mut(&readable, ..) => ["cannot write", "CL_MEM_HOST_READ_ONLY"];
        queue.map(&buffer, ..9) => ["0..9", "8 elements"];
        queue.copy(&buffer, 1..4, &buffer, 2) => ["1..4", "2..5", "overlap"];
        queue.copy(&buffer, .., &readable, 1) => ["1..9", "8 elements"];
        queue.read_rect(&closed, corner, &mut [0; 4], corner.packed()) => ["CL_MEM_HOST_NO_ACCESS"];
        queue.write_rect(&readable, corner, &[0; 4], corner.packed()) => ["CL_MEM_HOST_READ_ONLY"];
        queue.read_rect(&buffer, corner, &mut [0; 5], corner) => ["[2, 2, 1] at [0, 0, 0] of [4, 2, 1]", "5 elements"];
        queue.read_rect(&buffer, rect([3, 0], [2, 1]), &mut [0; 8], corner) => ["[2, 1, 1] at [3, 0, 0]", "[4, 2, 1]"];
        queue.copy_rect(&buffer, corner, &readable, rect([0, 0], [2, 1])) => ["[2, 2, 1]", "[2, 1, 1]", "differ"];
        queue.copy_rect(&buffer, corner, &buffer, rect([1, 0], [2, 2])) => ["at [0, 0, 0]", "at [1, 0, 0]", "overlap"];
    });
    // These are errors in the specification, but some drivers do as they are told.
    let reshaped = Region::new([0, 3], [2, 1]).within([2, 4]);
    let doubtful = mistakes! {
        queue.copy_rect(&buffer, rect([0, 0], [2, 1]), &buffer, reshaped) => ["16 and 8 bytes"];
        with(MemFlags::from_raw(1 << 60)) => ["flags", "0x1000000000000000"];
        with(MemFlags::IMMUTABLE_EXT | MemFlags::READ_WRITE) => ["CL_MEM_IMMUTABLE_EXT", "writing"];
    };
    explained(doubtful.into_iter().filter(|mistake| mistake.outcome.is_err()));
    Ok(())
}

#[test]
fn mistakes_in_a_launch() -> Result<()> {
    let rig = Rig::new();
    let Rig { queue, device, .. } = &rig;
    let local_limit = device.local_mem_size()? as usize;
    let program = rig.build(
        "kernel void plain(global uint *x, local uint *y, uint n) {}
        __attribute__((reqd_work_group_size(2, 2, 1))) kernel void tiled(global uint *x) {}",
    );
    let plain = program.typed_kernel::<(Buffer<u32>, Local<u32>, u32)>("plain")?;
    let tiled = program.typed_kernel::<(Buffer<u32>,)>("tiled")?;
    let [untyped, greedy] = [program.kernel("plain")?, program.kernel("plain")?];
    let buffer = rig.buffer(&[0; 8]);
    let other = Rig::new();
    let widest = device.max_work_item_sizes()?[0];
    let most = device.max_work_group_size()?;
    let groups = |local: [usize; 2]| WorkSize::new(local.map(|size| size.max(1))).local(local);
    // SAFETY: the kernel does nothing.
    let launch =
        |local, size| unsafe { queue.launch(&plain, (&buffer, Local::new(local), 0), size) };
    // SAFETY: the kernels do nothing, and each argument is of the declared kind.
    unsafe {
        untyped.set_arg(0, &buffer)?;
        untyped.set_arg(1, &Local::<u32>::new(1))?;
        let launch_greedy = || {
            greedy.set_arg(0, &buffer)?;
            greedy.set_arg(1, &Local::<u8>::new(local_limit + 4))?;
            greedy.set_arg(2, &0)?;
            queue.launch(&greedy, (), 1)
        };
        explained(mistakes! {
            launch(1, WorkSize::new([2, 1]).offset([usize::MAX, 0])) => ["`plain`", "[2, 1]", "ends past"];
            launch(1, groups([0, 1])) => ["`plain`", "[0, 1]", "must not be 0"];
            launch(1, groups([widest + 1, 1])) => ["`plain`", widest + 1, "CL_DEVICE_MAX_WORK_ITEM_SIZES", widest];
            launch(1, groups([widest.min(most), 2])) => ["`plain`", "CL_DEVICE_MAX_WORK_GROUP_SIZE", most];
            launch(local_limit, groups([1, 1])) => ["`plain`", "bytes of local memory", "CL_DEVICE_LOCAL_MEM_SIZE", local_limit];
            launch_greedy() => ["`plain`", "bytes of local memory", "CL_DEVICE_LOCAL_MEM_SIZE", local_limit];
            queue.launch(&tiled, (&buffer,), groups([4, 1])) => ["`tiled`", "[4, 1]", "requires [2, 2, 1]"];
            queue.launch(&tiled, (&buffer,), 4) => ["`tiled`", "requires [2, 2, 1]"];
            queue.launch(&tiled, (&other.buffer(&[0]),), [2, 2]) => ["`tiled`", "argument 0", "another context"];
            other.queue.launch(&tiled, (&buffer,), [2, 2]) => ["the kernel belongs to another context"];
            queue.launch(&untyped, (), 1) => ["`plain`", "argument 2", "is not set"];
            untyped.set_arg(3, &0) => ["`plain`", "3 arguments", "no argument 3"];
            untyped.set_arg(2, &0_u64) => ["`plain`", "argument 2", "8 bytes"];
        });
    }
    // A program for OpenCL C 1.2 has uniform work-groups, but a driver may run others.
    let uneven = mistakes! { launch(1, WorkSize::new([3, 1]).local([2, 1])) => ["[2, 1]", "does not divide the global size [3, 1]"]; };
    explained(uneven.into_iter().filter(|mistake| mistake.outcome.is_err() || !rig.is("Intel")));
    Ok(())
}

#[test]
fn a_kernel_s_own_memory_is_held_to_the_limits() -> Result<()> {
    let rig = Rig::new();
    let local_limit = rig.device.local_mem_size()? as usize;
    let constant_limit = rig.device.max_constant_buffer_size()? as usize;
    let buffer = rig.buffer(&[0_u8; 8]);
    let source = "kernel void own(global uchar *x) { local uchar t[N]; t[x[0]] = 1; barrier(CLK_LOCAL_MEM_FENCE); x[1] = t[x[2]]; }";
    match Program::builder()
        .source("own.cl", source)
        .define("N", 2 * local_limit)
        .build(&rig.context)
    {
        // Clover reports no size, and has no limit.
        Ok(_) if rig.is("Clover") => {}
        Ok((program, _)) => {
            let own = program.typed_kernel::<(Buffer<u8>,)>("own")?;
            // SAFETY: the kernel stays inside its memory.
            let launched = unsafe { rig.queue.launch(&own, (&buffer,), 1) };
            explained(
                mistakes! { launched => ["`own`", "bytes of local memory", "CL_DEVICE_LOCAL_MEM_SIZE", local_limit]; },
            );
        }
        Err(error) => assert!(
            rig.is("NVIDIA") && error.to_string().contains("too much shared data"),
            "{error}"
        ),
    }
    if rig.is("Oclgrind") {
        let table = rig
            .build("kernel void k(constant uchar *table) {}")
            .typed_kernel::<(Buffer<u8>,)>("k")?;
        let large = rig.buffer(&vec![0; constant_limit + 1]);
        // SAFETY: the kernel does nothing.
        let launched = unsafe { rig.queue.launch(&table, (&large,), 1) };
        explained(
            mistakes! { launched => ["`k`", "`table`", constant_limit + 1, "CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE", constant_limit]; },
        );
    }
    Ok(())
}

#[test]
fn mistakes_with_queues_and_contexts() -> Result<()> {
    let rig = Rig::new();
    let Rig { context, device, queue } = &rig;
    let gate = rig.gate();
    gate.set_complete()?;
    let foreign = Rig::new().queue.marker()?;
    explained(mistakes! {
        Context::new([]) => ["needs a device"];
        gate.set_complete() => ["set already"];
        rig.gate().set_failed(Status::Success) => ["CL_SUCCESS", "no error code"];
        queue.after([&foreign]).marker() => ["another context"];
    });
    // SAFETY: neither is a property that takes an address, and no driver is given the OpenGL context.
    unsafe {
        let unknown = Context::builder()
            .device(device)
            .property(ContextProperty::from_raw(0x7777), 1)
            .build();
        let flag = Queue::new(context, device, CommandQueueProperties::from_raw(1 << 40));
        let doubtful = mistakes! { unknown => ["0x7777"]; flag => ["queue", "0x10000000000"]; };
        explained(doubtful.into_iter().filter(|mistake| mistake.outcome.is_err()));
        if !device.extensions()?.contains("cl_khr_gl_sharing") {
            let shared = Context::builder()
                .device(device)
                .property(ContextProperty::GlContextKhr, 1)
                .build();
            assert!(shared.as_ref().is_err_and(Error::is_unsupported));
            explained(mistakes! { shared => ["cl_khr_gl_sharing"]; });
        }
    }
    if let Some(parts) =
        if_supported(device.partition(Partition::Equally(1)))?.filter(|parts| parts.len() > 1)
    {
        let narrow = Context::new([&parts[0]])?;
        let outside = mistakes! { Queue::new(&narrow, &parts[1], Default::default()) => ["sub-device", "not one of the context's"]; };
        // PoCL's contexts hold a sub-device's root.
        explained(
            outside.into_iter().filter(|mistake| mistake.outcome.is_err() || !rig.is("Portable")),
        );
    }
    let on_device =
        CommandQueueProperties::ON_DEVICE | CommandQueueProperties::OUT_OF_ORDER_EXEC_MODE_ENABLE;
    let marker = Queue::new(context, device, on_device).and_then(|queue| queue.marker());
    explained(mistakes! { marker => ["CL_QUEUE_ON_DEVICE"]; });
    Ok(())
}
