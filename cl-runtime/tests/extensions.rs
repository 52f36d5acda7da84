//! Command buffers, semaphores, and the properties of queues and contexts. `scripts/drivers` runs this on
//! each driver.

#![cfg(all(feature = "extensions", feature = "beta"))]

mod common;

use std::ffi::c_void;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use cl_mock::{Recorded, Script};
use cl_runtime::command::Region;
use cl_runtime::ext::{CommandBuffer, CommandBufferState, Semaphore};
use cl_runtime::prelude::*;
use cl_runtime::*;
use common::{Rig, guarded_rig, if_supported, refused, skip_for};

type Outcome = Result<(), cl_mock::Error>;

const NO_COMMAND_BUFFERS: &str = "the device has no command buffers of a known version";
const NO_SEMAPHORES: &str = "the device has no semaphores";

fn has(rig: &Rig, extension: &str) -> bool {
    rig.device.extensions().unwrap().contains(extension)
}

/// Returns whether the driver has command buffers that we can call.
fn record_and_replay(runs_kernels: bool) -> Result<bool> {
    let rig = Rig::new();
    let queue = Queue::new(&rig.context, &rig.device, Default::default())?;
    let Some(mut recorder) = if_supported(CommandBuffer::record(&queue))? else { return Ok(false) };
    let program = rig.build("kernel void add(global int *x, int a) { x[get_global_id(0)] += a; }");
    let add = program.typed_kernel::<(Buffer<i32>, i32)>("add")?;
    let (scratch, result) = (rig.buffer(&[0; 4]), rig.buffer(&[0; 20]));
    let format =
        ImageFormat { channel_order: ChannelOrder::Rgba, channel_type: ChannelType::SignedInt32 };
    let image = Image::new(&rig.context, MemFlags::READ_WRITE, format, ImageShape::Plane(3, 1))?;
    let (pixel, pair) = (|x| Region::new([x], [1]), Region::new([0], [2]).within([4]));

    recorder.fill(&scratch, ..2, 5)?;
    // SAFETY: each work-item has an element.
    unsafe { recorder.launch(&add, (&scratch, 1), 4)?.launch(&add, (&scratch, 10), 1) }?;
    recorder.copy(&scratch, .., &result, 0)?.copy_rect(
        &scratch,
        pair,
        &result,
        Region::new([4], [2]).within([8]),
    )?;
    recorder.fill_image(&image, pixel(0), [7; 4])?.copy_buffer_to_image(
        &scratch,
        0,
        &image,
        pixel(1),
    )?;
    recorder.copy_image(&image, pixel(0), &image, [2])?.copy_image_to_buffer(
        &image,
        image.region()?,
        &result,
        8,
    )?;
    refused(recorder.fill(&scratch, ..5, 0), "out of bounds");
    refused(recorder.copy(&scratch, .., &Rig::new().buffer(&[0; 4]), 0), "context");
    let commands = recorder.finish()?;
    drop((add, program, scratch, image));

    assert_eq!(commands.num_queues_khr()?, 1);
    // SAFETY: the launches stay inside their buffer, and nothing is mapped.
    unsafe {
        refused(rig.queue.replay(&commands), "another queue");
        queue.replay(&commands).and_then(|_| queue.replay(&commands))?;
    }
    drop(commands);
    let [a, b, c] = if runs_kernels { [16, 6, 2] } else { [5, 5, 0] };
    assert_eq!(
        queue.read_all(&result)?,
        [[a, b, c, c], [a, b, 0, 0], [7; 4], [a, b, c, c], [7; 4]].concat()
    );
    Ok(true)
}

#[test]
fn a_command_buffer_replays_its_commands() -> Result<()> {
    let listed = Rig::new().device.extensions_with_version().unwrap_or_default();
    let version = listed
        .iter()
        .find(|one| one.name == "cl_khr_command_buffer")
        .map(|one| one.version.to_string());
    let has_run = record_and_replay(true)?;
    assert_eq!(has_run, version.as_deref() == Some("0.9.6"), "{version:?}");
    if !has_run {
        return skip_for(a_command_buffer_replays_its_commands_on_the_mock, NO_COMMAND_BUFFERS);
    }
    Ok(())
}

#[test]
fn a_command_buffer_replays_its_commands_on_the_mock() -> Outcome {
    Script::shipped("pocl-7.1")?.run(|| {
        assert!(record_and_replay(false).unwrap());
        assert_eq!(cl_mock::usage().unwrap().unreleased, [].into());
    })?;
    Script::shipped("pocl-3.1")?.run(|| refused(CommandBuffer::record(&Rig::new().queue), "0.9.0"))
}

#[test]
fn a_command_buffer_replays_behind_a_user_event_and_after_its_failure() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    let queue = Queue::new(&rig.context, &rig.device, Default::default())?;
    let Some(mut recorder) = if_supported(CommandBuffer::record(&queue))? else {
        return skip_for(terminated_replays_and_signals_on_the_mock, NO_COMMAND_BUFFERS);
    };
    let buffer = rig.buffer(&[0; 4]);
    recorder.fill(&buffer, .., 5)?;
    let commands = recorder.finish()?;
    // SAFETY: it launches no kernel.
    let replay = |after: Option<&Event>| unsafe { queue.after(after).replay(&commands) };

    let gate = rig.gate();
    replay(Some(&gate))?;
    let second = replay(None)?;
    gate.set_complete()?;
    second.wait()?;
    assert_eq!(queue.read_all(&buffer)?, [5; 4]);

    queue.fill(&buffer, .., 0)?.wait()?;
    let terminated = replay(Some(&rig.gate()))?;
    assert!(matches!(terminated.wait(), Err(Error::Terminated { .. })));
    replay(None)?.wait()?;
    assert_eq!(queue.read_all(&buffer)?, [5; 4]);
    Ok(())
}

#[test]
fn a_wait_for_a_terminated_signal_fails() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    let Some(semaphore) = if_supported(Semaphore::new(&rig.context, &rig.device))? else {
        return skip_for(terminated_replays_and_signals_on_the_mock, NO_SEMAPHORES);
    };
    let gate = rig.gate();
    let event = Event::clone(&gate);
    let dropper = std::thread::spawn(move || {
        std::thread::sleep(std::time::Duration::from_millis(100));
        drop(gate);
    });
    let signalled = rig.queue.after([&event]).signal_semaphore(&semaphore);
    dropper.join().unwrap();
    let waited = signalled.and_then(|_| rig.another_queue().wait_semaphore(&semaphore)?.wait());
    assert!(matches!(waited, Err(Error::Terminated { .. })), "{waited:?}");
    Ok(())
}

#[test]
fn terminated_replays_and_signals_on_the_mock() -> Outcome {
    let nvidia = Script::shipped("nvidia-h100")?.run_commands_late(1);
    for script in [nvidia.clone(), nvidia.answer(PlatformInfo::Name, Recorded::Text("Mock".into()))]
    {
        script.run(|| {
            a_wait_for_a_terminated_signal_fails().unwrap();
            let calls = cl_mock::usage().unwrap().calls;
            assert!(calls.contains_key("clCreateSemaphoreWithPropertiesKHR"));
            assert!(!calls.contains_key("clEnqueueWaitSemaphoresKHR"));
        })?;
    }
    Script::shipped("pocl-7.1")?.run_commands_late(1).run(|| {
        a_command_buffer_replays_behind_a_user_event_and_after_its_failure().unwrap();
        assert_eq!(cl_mock::usage().unwrap().calls["clEnqueueCommandBufferKHR"], 4);
    })
}

fn signal_and_wait() -> Result<bool> {
    let rig = Rig::new();
    let Some(semaphore) = if_supported(Semaphore::new(&rig.context, &rig.device))? else {
        return Ok(false);
    };
    let (second, buffer) = (rig.another_queue(), rig.buffer(&[0; 1 << 16]));
    assert_eq!(semaphore.type_khr()?, SemaphoreTypeKhr::BinaryKhr);
    for round in 1..4 {
        refused(second.wait_semaphore(&semaphore), "no signal");
        rig.queue.fill(&buffer, .., round).and_then(|_| rig.queue.signal_semaphore(&semaphore))?;
        refused(rig.queue.signal_semaphore(&semaphore.clone()), "has not been waited for");
        second.wait_semaphore(&semaphore)?;
        assert!(second.read_all(&buffer)? == [round; 1 << 16]);
    }
    refused(Rig::new().queue.signal_semaphore(&semaphore), "context");
    Ok(true)
}

#[test]
fn a_semaphore_orders_two_queues() -> Result<()> {
    let has_run = signal_and_wait()?;
    assert_eq!(has_run, has(&Rig::new(), "cl_khr_semaphore"));
    if !has_run {
        return skip_for(a_semaphore_orders_two_queues_on_the_mock, NO_SEMAPHORES);
    }
    Ok(())
}

#[test]
fn a_semaphore_orders_two_queues_on_the_mock() -> Outcome {
    Script::shipped("nvidia-h100")?.run(|| {
        assert!(signal_and_wait().unwrap());
        assert_eq!(cl_mock::usage().unwrap().unreleased, [].into());
    })
}

#[test]
fn queues_and_contexts_take_properties() -> Result<()> {
    let rig = Rig::new();
    let urgent =
        Queue::builder().priority(QueuePriorityKhr::HighKhr).build(&rig.context, &rig.device);
    let urgent = if_supported(urgent)?;
    assert_eq!(urgent.is_some(), has(&rig, "cl_khr_priority_hints"));
    urgent.iter().try_for_each(|queue| queue.marker()?.wait())?;
    refused(Queue::builder().size(64).build(&rig.context, &rig.device), "needs CL_QUEUE_ON_DEVICE");
    assert!(rig.queue.set_device_default().is_err());

    // SAFETY: the platform is replaced by the device's.
    let builder =
        unsafe { Context::builder().on_error(|_| ()).property(ContextProperty::Platform, 1) };
    assert_eq!(builder.device(&rig.device).build()?.platform()?, rig.device.platform()?);
    Ok(())
}

#[test]
fn an_older_platform_gets_the_khr_functions_on_the_mock() -> Outcome {
    let extensions = "cl_khr_create_command_queue cl_khr_priority_hints cl_khr_il_program cl_khr_subgroups cl_khr_suggested_local_work_size";
    let script = Script::shipped("oclgrind")?
        .answer(DeviceInfo::Extensions, Recorded::Text(extensions.into()));
    script.run(|| {
        let rig = Rig::new();
        let kernel = rig.build("kernel void k() {}").kernel("k").unwrap();
        Queue::builder()
            .priority(QueuePriorityKhr::LowKhr)
            .build(&rig.context, &rig.device)
            .unwrap();
        // SAFETY: the mock reads no module.
        unsafe { Program::builder().il([3, 2, 35, 7]) }.build(&rig.context).unwrap();
        assert!(
            kernel.sub_group(&rig.device).unwrap().max_sub_group_size_for_ndrange(&[8]).is_err()
        );
        assert_eq!(kernel.suggested_local_size(&rig.queue, [6, 4]).unwrap(), [1, 1]);
        let calls =
            cl_mock::usage().unwrap().calls.into_keys().filter(|name| name.ends_with("KHR"));
        assert_eq!(
            calls.collect::<Vec<_>>(),
            [
                "clCreateCommandQueueWithPropertiesKHR",
                "clCreateProgramWithILKHR",
                "clGetKernelSubGroupInfoKHR",
                "clGetKernelSuggestedLocalWorkSizeKHR"
            ]
        );
    })
}

/// The device lists just this extension, in version 0.9.`patch`.
fn with_version(name: &str, patch: u16) -> Result<Script, cl_mock::Error> {
    let listed = Recorded::NameVersions(vec![(name.into(), Version::new(0, 9, patch).raw())]);
    Ok(Script::shipped("pocl-7.1")?
        .answer(DeviceInfo::Extensions, Recorded::Text(name.into()))
        .answer(DeviceInfo::ExtensionsWithVersion, listed))
}

static ANSWER: AtomicU32 = AtomicU32::new(0);
static LAST_KEY: AtomicU32 = AtomicU32::new(0);

/// A `clGet*Info` function that answers every key with `ANSWER`.
unsafe extern "system" fn get_info(
    _: *mut c_void,
    key: u32,
    size: usize,
    value: *mut u32,
    size_ret: *mut usize,
) -> cl_int {
    LAST_KEY.store(key, SeqCst);
    // SAFETY: the caller's buffer has `size` bytes, and its pointer to the size is null or writable.
    unsafe {
        if size >= 4 {
            value.write_unaligned(ANSWER.load(SeqCst));
        }
        if !size_ret.is_null() {
            *size_ret = 4;
        }
    }
    0
}

#[test]
fn a_command_buffer_s_state_follows_its_version_on_the_mock() -> Outcome {
    for (patch, number, expected) in [
        (7, 2, CommandBufferState::Pending),
        (8, 2, CommandBufferState::Finalized),
        (8, 1, CommandBufferState::Executable),
    ] {
        with_version("cl_khr_command_buffer", patch)?.run(|| {
            // SAFETY: the function has that one's signature.
            unsafe { cl_mock::provide(c"clGetCommandBufferInfoKHR", get_info as *mut _) }.unwrap();
            ANSWER.store(number, SeqCst);
            let commands = CommandBuffer::record(&Rig::new().queue).unwrap().finish().unwrap();
            assert_eq!(commands.state().unwrap(), expected);
        })?;
    }
    Ok(())
}

#[test]
fn a_semaphore_s_device_list_has_its_version_s_key_on_the_mock() -> Outcome {
    unsafe extern "system" fn create(
        _: *mut c_void,
        list: *const u64,
        status: *mut cl_int,
    ) -> *mut c_void {
        // SAFETY: the list has a type and then at least its final zero, and the runtime asks for the status.
        unsafe {
            LAST_KEY.store(*list.add(2) as u32, SeqCst);
            *status = Status::InvalidProperty.raw();
        }
        std::ptr::null_mut()
    }

    for (patch, key) in [(0, 0x2051), (1, 0x2053)] {
        let script = with_version("cl_khr_semaphore", patch)?;
        script.run(|| {
            // SAFETY: the function has that one's signature, and fails as it may.
            unsafe { cl_mock::provide(c"clCreateSemaphoreWithPropertiesKHR", create as *mut _) }
                .unwrap();
            let devices = Rig::new().device.partition(Partition::ByCounts(&[1, 1])).unwrap();
            assert!(Semaphore::new(&Context::new(&devices).unwrap(), &devices[1]).is_err());
            assert_eq!(LAST_KEY.load(SeqCst), key);
        })?;
        script.run(|| {
            // SAFETY: the function has that one's signature.
            unsafe { cl_mock::provide(c"clGetSemaphoreInfoKHR", get_info as *mut _) }.unwrap();
            let rig = Rig::new();
            let semaphore = Semaphore::new(&rig.context, &rig.device).unwrap();
            let is_refused =
                matches!(semaphore.device_handle_list_khr(), Err(QueryError::WrongSize { .. }));
            // The answer has four bytes.
            assert_eq!(is_refused, size_of::<usize>() > 4);
            assert_eq!(LAST_KEY.load(SeqCst), key);
        })?;
    }
    Ok(())
}

#[test]
fn listed_extensions_and_the_loader_s_own_load() -> Result<()> {
    use cl_api::ext::{cl_ext_buffer_device_address, cl_khr_il_program, cl_loader_info};
    let rig = Rig::new();
    let platform = rig.device.platform()?.as_ptr();
    // SAFETY: the platform is live.
    let (address, il, loader) = unsafe {
        (
            cl_ext_buffer_device_address::Functions::load(platform),
            cl_khr_il_program::Functions::load(platform),
            cl_loader_info::Functions::load(platform),
        )
    };
    assert_eq!(address.is_ok(), has(&rig, "cl_ext_buffer_device_address"), "{address:?}");
    assert_eq!(il.is_ok(), has(&rig, "cl_khr_il_program"), "{il:?}");
    assert_eq!(loader.err(), None);
    Ok(())
}
