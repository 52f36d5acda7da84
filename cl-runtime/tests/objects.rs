//! Objects on PoCL: their references, their queries and their threads.

mod common;

use cl_runtime::prelude::*;
use cl_runtime::*;
use common::pocl;

const PROFILING: CommandQueueProperties = CommandQueueProperties::PROFILING_ENABLE;

fn kernel(context: &Context) -> Result<Kernel> {
    let source = "kernel __attribute__((reqd_work_group_size(2, 1, 1))) void fill(global uint *x) { x[get_global_id(0)] = 7; }";
    Program::builder()
        .source("fill.cl", source)
        .options("-cl-kernel-arg-info")
        .build(context)?
        .0
        .kernel("fill")
}

#[test]
fn reference_counts_are_unchanged_after_10_000_handle_queries() -> Result<()> {
    let (root, _) = pocl();
    let device = root.partition(Partition::ByCounts(&[1]))?.remove(0);
    let context = Context::new([&root])?;
    let queue = Queue::new(&context, &root, PROFILING)?;
    let kernel = kernel(&context)?;
    let program = kernel.program()?;
    let buffer = Buffer::<u8>::zeroed(&context, MemFlags::READ_WRITE, 4096)?;
    let part = buffer.sub_buffer(0..16)?;
    let event = UserEvent::new(&context)?;
    let counts = || {
        [
            device.reference_count(),
            context.reference_count(),
            queue.reference_count(),
            program.reference_count(),
            buffer.reference_count(),
        ]
    };
    let before = counts();
    for _ in 0..10_000 {
        for found in [
            queue.context(),
            kernel.context(),
            program.context(),
            buffer.context(),
            event.context(),
        ] {
            assert_eq!(found?, context);
        }
        assert_eq!(kernel.program()?, program);
        assert_eq!(
            part.associated_memobject()?.map(|parent| parent.as_ptr()),
            Some(buffer.as_ptr())
        );
        assert_eq!((queue.device()?, device.parent_device()?), (root.clone(), Some(root.clone())));
        // SAFETY: the device is live.
        assert_eq!(unsafe { Device::retain(device.as_ptr()) }?, device);
        assert_eq!(event.command_queue()?, None);
    }
    assert_eq!(counts(), before);
    event.set_complete()
}

#[test]
fn wrappers_share_one_reference_and_raw_handles_go_both_ways() -> Result<()> {
    let (_, context) = pocl();
    let clone = context.clone();
    assert_eq!(context.reference_count()?, 1);
    let raw = clone.into_raw()?;
    assert_eq!(context.reference_count()?, 2);
    // SAFETY: `raw` is live, and carries the reference that `adopt` takes over.
    let (adopted, retained) = unsafe { (Context::adopt(raw)?, Context::retain(raw)?) };
    assert_eq!((&adopted, &retained), (&context, &context));
    assert_eq!(context.reference_count()?, 1);
    // SAFETY: null is allowed.
    let null = unsafe { Queue::retain(std::ptr::null_mut()) };
    assert!(matches!(null, Err(Error::NullHandle { kind: "cl_command_queue" })));
    Ok(())
}

#[test]
fn sub_devices_are_counted_and_know_how_they_were_made() -> Result<()> {
    let (root, _) = pocl();
    let part = root.partition(Partition::ByCounts(&[1]))?.remove(0);
    assert_eq!(
        (part.max_compute_units()?, part.clone().reference_count()?, root.parent_device()?),
        (1, 1, None)
    );
    assert_eq!(part.partition_type()?.get(DevicePartitionProperty::ByCounts), Some(1));
    assert!(root.partition_type()?.is_empty());
    assert!(matches!(root.partition(Partition::Equally(0)), Err(Error::InvalidArgument { .. })));
    Ok(())
}

#[test]
fn sixteen_threads_enumerate_and_query_at_once() {
    let start = std::sync::Barrier::new(16);
    let query = || {
        start.wait();
        (0..50)
            .map(|_| pocl().0)
            .map(|device| (device.name().unwrap(), device.extensions().unwrap(), device))
            .collect::<Vec<_>>()
    };
    let seen = std::thread::scope(|scope| {
        [(); 16].map(|()| scope.spawn(query)).map(|thread| thread.join().unwrap())
    });
    assert!(seen.iter().flatten().all(|answer| *answer == seen[0][0]));
}

#[test]
fn threads_may_share_everything_but_a_kernel() {
    fn shared<T: Send + Sync + Clone + std::fmt::Debug>() {}
    fn sent<T: Send>() {}
    let _ = [
        shared::<PlatformId>,
        shared::<Device>,
        shared::<Context>,
        shared::<Queue>,
        shared::<Buffer<f32>>,
        shared::<Image>,
    ];
    let _ = [
        shared::<Pipe>,
        shared::<Sampler>,
        shared::<Program>,
        shared::<Event>,
        shared::<Error>,
        shared::<OpenClContext>,
        sent::<Kernel>,
    ];
    assert_eq!(size_of::<PlatformId>(), size_of::<cl_platform_id>());
}

#[test]
fn buffers_hold_typed_slices_and_refuse_what_is_out_of_range() -> Result<()> {
    let (device, context) = pocl();
    let queue = Queue::new(&context, &device, PROFILING)?;
    let buffer = Buffer::<[f32; 2]>::zeroed(&context, MemFlags::READ_WRITE, 3)?;
    queue.write(&buffer, 1, &[[1.0, 2.0]])?;
    let mut data = [[9.0; 2]; 3];
    queue.read(&buffer, 0, &mut data)?;
    assert_eq!((data, buffer.size()?, buffer.len()), ([[0.0; 2], [1.0, 2.0], [0.0; 2]], 24, 3));

    let foreign = Buffer::from_slice(&pocl().1, MemFlags::READ_ONLY, &data)?;
    assert!(matches!(queue.read(&buffer, 1, &mut data), Err(Error::OutOfBounds { .. })));
    assert!(matches!(queue.read(&buffer, usize::MAX, &mut data), Err(Error::OutOfBounds { .. })));
    assert!(matches!(queue.read(&foreign, 0, &mut data), Err(Error::ForeignObject { .. })));
    let borrowing = Buffer::from_slice(&context, MemFlags::USE_HOST_PTR, &data);
    assert!(matches!(borrowing, Err(Error::InvalidArgument { .. })), "{borrowing:?}");
    let overflowing = Buffer::<u64>::zeroed(&context, MemFlags::READ_WRITE, usize::MAX);
    assert!(matches!(overflowing, Err(Error::OutOfMemory { .. })), "{overflowing:?}");
    assert_eq!(
        Buffer::<u8>::zeroed(&context, MemFlags::READ_WRITE, 1 << 50).unwrap_err().status(),
        Some(Status::InvalidBufferSize)
    );
    Ok(())
}

#[test]
fn a_kernel_tells_its_arguments_and_limits_and_is_timed() -> Result<()> {
    let (device, context) = pocl();
    let kernel = kernel(&context)?;
    assert_eq!(kernel.arg(0)?.address_qualifier()?, KernelArgAddressQualifier::Global);
    assert_eq!(kernel.work_group(&device)?.compile_work_group_size()?, [2, 1, 1]);
    assert_eq!(kernel.arg(1)?.name().unwrap_err().status(), Some(Status::InvalidArgIndex));

    let buffer = Buffer::<u32>::zeroed(&context, MemFlags::WRITE_ONLY, 4)?;
    let (queue, gate) = (Queue::new(&context, &device, PROFILING)?, UserEvent::new(&context)?);
    // SAFETY: the argument is the buffer that the source declares, and has an element for each work-item.
    let event = unsafe {
        kernel.set_arg(0, &buffer).and_then(|()| {
            queue.after([&*gate]).launch(&kernel, (), command::WorkSize::new([4]).local([2]))
        })
    }?;
    assert!(matches!(
        event.profile(),
        Err(Error::ProfilingUnavailable { status: Status::ProfilingInfoNotAvailable })
    ));
    gate.set_complete()?;
    event.wait()?;
    let profile = event.profile()?;
    assert_eq!(event.duration()?.as_nanos(), u128::from(profile.end - profile.start));
    assert_eq!(
        profile.queue_delay()? + profile.launch_delay()? + profile.duration()?,
        profile.total()?
    );
    assert_eq!(
        (event.command_queue()?, event.command_execution_status()?),
        (Some(queue), CommandExecutionStatus::Complete)
    );
    Ok(())
}

#[test]
fn images_come_in_every_shape() -> Result<()> {
    let (_, context) = pocl();
    let format =
        Image::supported_formats(&context, MemFlags::READ_WRITE, MemObjectType::Image3d)?[0];
    let shapes = [
        ImageShape::Line(4),
        ImageShape::Plane(4, 3),
        ImageShape::Volume(4, 3, 2),
        ImageShape::LineArray(4, 2),
        ImageShape::PlaneArray(4, 3, 2),
    ];
    let kinds = shapes.map(|shape| {
        Image::new(&context, MemFlags::READ_WRITE, format, shape).unwrap().mem_type().unwrap()
    });
    use MemObjectType::*;
    assert_eq!(kinds, [Image1d, Image2d, Image3d, Image1dArray, Image2dArray]);
    assert!(
        Image::new(&context, MemFlags::READ_WRITE, format, ImageShape::Plane(usize::MAX, 2))
            .is_err()
    );
    assert!(matches!(
        cl_runtime::Pipe::new(&context, 4, 4),
        Err(Error::MissingFeature { feature: "pipes" })
    ));
    Ok(())
}

#[test]
fn a_description_holds_the_context_and_refuses_another_s_objects() -> Result<()> {
    let (device, context) = pocl();
    let queue = Queue::new(&context, &device, PROFILING)?;
    let described = context.describe(&device, &[&queue])?;
    assert_eq!(
        (described.context_handle, described.command_queues),
        (context.as_ptr() as u64, vec![queue.as_ptr() as u64])
    );
    assert_eq!(described.device_properties.global_memory_size, device.global_mem_size()?);
    assert_eq!(described.device_properties.device_type, DeviceType::CPU);

    assert!(
        pocl()
            .1
            .describe(&device, &[&queue])
            .unwrap_err()
            .to_string()
            .contains("queue does not belong")
    );
    let part = device.partition(Partition::ByCounts(&[1]))?.remove(0);
    assert!(context.describe(&part, &[]).unwrap_err().to_string().contains("device is not one of"));
    Ok(())
}

#[test]
fn a_context_of_a_sub_device_describes_that_device_and_no_other() -> Result<()> {
    let split = || pocl().0.partition(Partition::ByCounts(&[1])).map(|mut parts| parts.remove(0));
    let (part, other) = (split()?, split()?);
    let context = Context::new([&part])?;
    let queue = Queue::new(&context, &part, PROFILING)?;
    assert_eq!(queue.context()?.describe(&part, &[&queue])?.device_properties.max_compute_units, 1);
    assert!(context.describe(&part, &[]).is_ok() && context.describe(&other, &[]).is_err());
    drop((context, part));
    assert!(queue.device()?.reference_count()? > 0, "the sub-device outlives its handles");
    Ok(())
}

#[test]
fn pocl_reuses_its_sub_devices() -> Result<()> {
    let root = pocl().0;
    let mut handles = std::collections::HashSet::new();
    for _ in 0..100 {
        let parts = root.partition(Partition::Equally(1))?;
        assert_ne!(parts[0], root.partition(Partition::Equally(1))?[0]);
        let inner = parts[0].partition(Partition::Equally(1)).unwrap_or_default();
        for device in parts.iter().take(1).chain(&inner) {
            Queue::new(&Context::new([device])?, device, PROFILING)?.finish()?;
            handles.insert(device.as_ptr());
        }
    }
    assert!(handles.len() <= 8, "{} sub-devices were kept", handles.len());
    Ok(())
}

#[test]
fn versions_are_verified_and_null_has_none() -> Result<()> {
    let (device, context) = pocl();
    let objects: [&dyn ClVersions; 4] =
        [&device.platform()?, &device, &context, &kernel(&context)?];
    for object in objects {
        assert_eq!(
            (object.platform_version()?, object.device_versions()?[0]),
            (device.platform()?.version()?, device.version()?)
        );
        object.verify_platform_version([1, 2])?;
        object.verify_device_versions([1, 2])?;
        assert!(matches!(
            object.verify_device_versions([9, 0]),
            Err(Error::TooOld { subject: "a device", .. })
        ));
    }
    // SAFETY: the handle goes to no driver.
    let null = unsafe { PlatformId::null() };
    assert!(
        matches!(null.version(), Err(Error::NullHandle { .. }))
            && null.devices().is_err()
            && null.name().is_err()
    );
    assert!(ClPlatformIdPtr::as_ptr(&&null).is_null());
    Ok(())
}
