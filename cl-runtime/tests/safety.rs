//! Safe programs that have crashed a driver or given wrong results. `scripts/drivers` runs them on each.

#![deny(unsafe_code)]

mod common;

use cl_runtime::prelude::*;
use cl_runtime::*;
use common::{first_device, if_supported, skip};

const OUT_OF_ORDER: CommandQueueProperties = CommandQueueProperties::OUT_OF_ORDER_EXEC_MODE_ENABLE;
const SOURCE: &str = "kernel void slow(global uint *x) {
    for (uint step = 0; step < x[1]; step++) x[2] = x[2] * 3 + step;
    x[0] = 1;
}";

fn builder() -> ProgramBuilder {
    Program::builder().source("slow.cl", SOURCE)
}

fn set_up() -> Result<(Device, Context)> {
    let device = first_device();
    Context::new([&device]).map(|context| (device, context))
}

fn is_on(platforms: &[&str]) -> bool {
    platforms.contains(&first_device().platform().unwrap().name().unwrap().as_str())
}

#[track_caller]
fn assert_rejected<T>(outcome: Result<T>, expected: Status, cause: &str) {
    let error = outcome.map(drop).unwrap_err();
    assert!(matches!(error, Error::Rejected { status, .. } if status == expected), "{error}");
    assert!(error.to_string().contains(cause), "{error}");
}

#[test]
fn sizes_past_a_limit_are_refused() -> Result<()> {
    let (device, context) = set_up()?;
    let (flags, limit) = (MemFlags::READ_WRITE, "CL_DEVICE_MAX_MEM_ALLOC_SIZE");
    for len in [1 << 45, usize::MAX, device.global_mem_size()? as usize * 2] {
        assert_rejected(
            Buffer::<u8>::zeroed(&context, flags, len),
            Status::InvalidBufferSize,
            limit,
        );
    }
    // With Intel's flag for an unrestricted size, the driver decides.
    let unrestricted = Buffer::<u8>::zeroed(&context, MemFlags::from_raw(1 << 23), 1 << 45);
    assert!(matches!(unrestricted, Err(Error::Rejected { .. })), "{unrestricted:?}");
    if if_supported(Pipe::new(&context, 8, 16))?.is_some() {
        for (size, count) in [(8, (1 << 29) - 16), (1, u32::MAX), (u32::MAX, 1), (0, 1), (1, 0)] {
            assert_rejected(Pipe::new(&context, size, count), Status::InvalidPipeSize, "size");
        }
    }
    if device.image_support()? {
        let format =
            ImageFormat { channel_order: ChannelOrder::Rgba, channel_type: ChannelType::Float };
        let (width, height) = (device.image2d_max_width()?, device.image2d_max_height()?);
        let shapes = [
            (ImageShape::Plane(width + 1, 1), "CL_DEVICE_IMAGE2D_MAX_WIDTH"),
            (ImageShape::Volume(2, 2, (1 << 32) + 2), "CL_DEVICE_IMAGE3D_MAX_DEPTH"),
            (ImageShape::PlaneArray(width, height, 256), "CL_DEVICE_"),
        ];
        for (shape, limit) in shapes {
            assert_rejected(
                Image::new(&context, flags, format, shape),
                Status::InvalidImageSize,
                limit,
            );
        }
    }
    if if_supported(device.partition(Partition::ByCounts(&[1])))?.is_some() {
        let wrapping = device.partition(Partition::ByCounts(&[u32::MAX, 2]));
        assert_rejected(
            wrapping,
            Status::InvalidDevicePartitionCount,
            "CL_DEVICE_MAX_COMPUTE_UNITS",
        );
    }
    Ok(())
}

#[test]
fn a_repeated_device_counts_once() -> Result<()> {
    let device = first_device();
    let context = Context::new([&device, &device])?;
    let (program, report) = builder().device(&device).device(&device).build(&context)?;
    assert_eq!((context.num_devices()?, report.logs.len(), program.binaries()?.len()), (1, 1, 1));
    Ok(())
}

#[test]
fn a_queue_has_its_properties_or_is_refused() -> Result<()> {
    let (device, context) = set_up()?;
    let on_device = device.queue_on_device_properties().unwrap_or_default();
    for (properties, offered) in [
        (OUT_OF_ORDER, device.queue_on_host_properties()?),
        (OUT_OF_ORDER | CommandQueueProperties::ON_DEVICE, on_device),
    ] {
        let queue = Queue::new(&context, &device, properties);
        if offered.contains(OUT_OF_ORDER) {
            assert_eq!(queue?.properties()?, properties);
        } else {
            assert_rejected(queue, Status::InvalidQueueProperties, "does not support CL_QUEUE_");
        }
    }
    Ok(())
}

#[test]
fn malformed_options_are_refused() -> Result<()> {
    let (_, context) = set_up()?;
    let build = |options| builder().options(options).build(&context);
    let mut malformed =
        vec![("-I", "end in"), ("-DA -D ", "end in"), ("\"", "quote"), ("-DA=\"b", "quote")];
    if is_on(&["Clover", "Oclgrind", "rusticl"]) {
        malformed.extend([
            ("other.cl", "`other.cl`"),
            ("-D T=unsigned int", "`int`"),
            ("-", "`-`"),
        ]);
    }
    if is_on(&["rusticl"]) {
        malformed.push(("-DA=\"b c\"", "`b c`"));
    } else {
        build("-DA=\"b c\"")?;
    }
    for (options, cause) in malformed {
        assert_rejected(build(options), Status::InvalidBuildOptions, cause);
    }
    build(" -I /tmp  -D A=1 -DB -cl-mad-enable ").map(drop)
}

#[test]
fn sub_group_inputs_are_checked() -> Result<()> {
    let (device, context) = set_up()?;
    let kernel = builder().build(&context)?.0.kernel("slow")?;
    let Some(on) = if_supported(kernel.sub_group(&device))? else {
        assert!(context.platform_version()? < OpenclVersion::new(2, 1));
        return skip("the platform has no sub-group queries");
    };
    let key = KernelSubGroupInfo::LocalSizeForSubGroupCount;
    for refused in [
        key.query_with::<[usize; 5]>(&on, &[1]).map(drop),
        key.query_with::<[usize; 3]>(&on, &[1, 1]).map(drop),
        on.local_size_for_sub_group_count(0).map(drop),
        on.local_size_for_sub_group_count(1 << 32).map(drop),
        on.sub_group_count_for_ndrange(&[4, 0]).map(drop),
        on.max_sub_group_size_for_ndrange(&[1 << 16, 1 << 16]).map(drop),
    ] {
        assert!(matches!(refused, Err(QueryError::Refused { .. })), "{refused:?}");
    }
    Ok(())
}

#[test]
fn a_blocking_transfer_has_finished() -> Result<()> {
    let (device, context) = set_up()?;
    let queue = Queue::new(&context, &device, CommandQueueProperties::PROFILING_ENABLE)?;
    let transfer = |thread: u32| -> Result<()> {
        let buffer = Buffer::zeroed(&context, MemFlags::READ_WRITE, 4096)?;
        for value in thread * 1000..thread * 1000 + 200 {
            let mut read = [u32::MAX; 4096];
            for event in
                [queue.write(&buffer, 0, &[value; 4096])?, queue.read(&buffer, 0, &mut read)?]
            {
                assert_eq!(event.command_execution_status()?, CommandExecutionStatus::Complete);
                assert_eq!(event.duration().is_ok(), !is_on(&["rusticl"]));
            }
            assert!(read == [value; 4096]);
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..4).map(|thread| scope.spawn(move || transfer(thread))).collect();
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })
}

#[test]
#[allow(unsafe_code)]
fn a_transfer_follows_earlier_commands_on_any_queue() -> Result<()> {
    let (device, context) = set_up()?;
    let queue = Queue::new(&context, &device, device.queue_on_host_properties()? & OUT_OF_ORDER)?;
    let kernel = builder().build(&context)?.0.kernel("slow")?;
    let steps = if is_on(&["Oclgrind"]) { 100 } else { 50_000 };
    let buffer = Buffer::from_slice(&context, MemFlags::READ_WRITE, &[0_u32, steps, 0])?;
    // SAFETY: the kernel takes one buffer of `uint`, and its one work-item touches three elements.
    let run = |after: &[&Event]| unsafe {
        kernel
            .set_arg(0, &buffer)
            .and_then(|()| queue.after(after.iter().copied()).launch(&kernel, (), 1))
    };
    for _ in 0..20 {
        run(&[])?;
        assert_eq!(queue.read_all(&buffer)?[0], 1);
        run(&[])?;
        queue.write(&buffer, 0, &[0])?;
        assert_eq!(queue.read_all(&buffer)?[0], 0);
    }
    // On NVIDIA's driver, a user event holds back all later commands of the queue.
    if queue.properties()?.contains(OUT_OF_ORDER) && !is_on(&["NVIDIA CUDA"]) {
        let gate = UserEvent::new(&context)?;
        let after = [&*gate];
        run(&after)?;
        queue.write(&buffer, 1, &[0])?;
        gate.set_complete()?;
        assert_eq!(queue.read_all(&buffer)?[..2], [1, 0]);
    }
    Ok(())
}

/// `scripts/drivers` runs PoCL with two devices for this.
#[test]
fn binaries_are_paired_with_the_devices_that_were_built_for() -> Result<()> {
    let devices = first_device().platform()?.devices()?;
    let context = Context::new(&devices)?;
    for chosen in &devices {
        let binaries = builder().device(chosen).build(&context)?.0.binaries()?;
        let built: Vec<_> =
            binaries.iter().map(|(device, binary)| (device, binary.is_some())).collect();
        assert_eq!(
            built,
            devices.iter().map(|device| (device, device == chosen)).collect::<Vec<_>>()
        );
    }
    Ok(())
}
