//! What vendors' drivers allow or refuse on hardware that the tests lack, on the mock.

#![cfg(feature = "extensions")]

mod common;
mod mock;

use cl_mock::{Recorded, Script};
use cl_runtime::command::WorkSize;
use cl_runtime::ext::Interop;
use cl_runtime::prelude::*;
use cl_runtime::shared::{SharedBuffer, Sharing};
use cl_runtime::*;
use common::{Rig, explained, mistakes};
use mock::plain_mock;

type Outcome = Result<(), cl_mock::Error>;

const SOURCE: &str =
    "kernel void k() {}  __attribute__((reqd_work_group_size(512, 1, 1))) kernel void wide() {}";

fn calls(function: &str) -> u64 {
    cl_mock::usage().unwrap().calls.get(function).copied().unwrap_or(0)
}

fn launch(rig: &Rig, name: &str, size: WorkSize<1>) -> Result<Event> {
    // SAFETY: the mock runs no kernel.
    unsafe { rig.queue.launch(&rig.build(SOURCE).kernel(name)?, (), size) }
}

fn last_local_size() -> Option<Vec<usize>> {
    cl_mock::usage().unwrap().launches.pop().unwrap().local
}

fn with_extensions(script: Script, names: &str) -> Script {
    script
        .answer(DeviceInfo::Extensions, Recorded::Text(names.into()))
        .answer(PlatformInfo::Extensions, Recorded::Text(names.into()))
}

/// The mock of `plain_mock`, with its device twice.
fn two_devices() -> Script {
    let mut json: serde_json::Value = plain_mock().recording().to_string().parse().unwrap();
    let devices = json["platforms"][0]["devices"].as_array_mut().unwrap();
    devices.push(devices[0].clone());
    Script::new(json.to_string().parse().unwrap())
}

fn context_of_two() -> ([Device; 2], Context, [Queue; 2]) {
    let devices: [Device; 2] = platforms().unwrap()[0].devices().unwrap().try_into().unwrap();
    let context = Context::new(&devices).unwrap();
    let queues =
        devices.each_ref().map(|device| Queue::new(&context, device, Default::default()).unwrap());
    (devices, context, queues)
}

#[test]
fn amd_runs_work_groups_past_the_device_s_limit() -> Outcome {
    let script = plain_mock().answer(DeviceInfo::MaxWorkGroupSize, Recorded::Sizes(vec![256]));
    let script = script.answer(DeviceInfo::MaxWorkItemSizes, Recorded::Sizes(vec![256; 3]));
    let script =
        script.kernel_answer("k", KernelWorkGroupInfo::WorkGroupSize, Recorded::Sizes(vec![1024]));
    script.run(|| {
        let rig = Rig::new();
        for (name, size) in
            [("k", WorkSize::new([512]).local([512])), ("wide", WorkSize::new([512]))]
        {
            launch(&rig, name, size).unwrap();
            assert_eq!(last_local_size(), Some(vec![512]));
        }
    })
}

#[test]
fn mali_runs_uneven_work_groups_in_opencl_1_2() -> Outcome {
    let script = Script::shipped("oclgrind")?
        .answer(PlatformInfo::Name, Recorded::Text("ARM Platform".into()));
    with_extensions(script, "cl_arm_non_uniform_work_group_size").run(|| {
        launch(&Rig::new(), "k", WorkSize::new([10]).local([4])).unwrap();
        assert_eq!(last_local_size(), Some(vec![4]));
    })
}

#[test]
fn intel_decides_on_an_unrestricted_size() -> Outcome {
    plain_mock().answer(DeviceInfo::MaxMemAllocSize, Recorded::U64(1024)).run(|| {
        let Rig { context, queue, .. } = &Rig::new();
        let data = Vec::from_iter(0..1000);
        assert!(Buffer::from_slice(context, MemFlags::READ_WRITE, &data).is_err());
        let buffer = Buffer::from_slice(context, MemFlags::from_raw(1 << 23), &data).unwrap();
        assert_eq!(queue.read_all(&buffer).unwrap(), data);
    })
}

#[test]
fn an_immutable_buffer_gets_its_data_at_creation() -> Outcome {
    let writes = ["clEnqueueCopyBuffer", "clEnqueueFillBuffer", "clEnqueueWriteBuffer"];
    writes
        .into_iter()
        .fold(plain_mock(), |script, name| script.fail(name, Status::InvalidOperation))
        .run(|| {
            let rig = Rig::new();
            let Rig { context, queue, .. } = &rig;
            let flags = MemFlags::IMMUTABLE_EXT | MemFlags::READ_ONLY;
            let buffer = Buffer::from_slice(context, flags, &[1, 2]).unwrap();
            assert_eq!(queue.read_all(&buffer).unwrap(), [1, 2]);
            assert!(
                Buffer::<u8>::zeroed(context, flags, 1 << 21)
                    .unwrap()
                    .flags()
                    .unwrap()
                    .contains(MemFlags::COPY_HOST_PTR)
            );
            explained(mistakes! {
                queue.write(&buffer, 0, &[0]) => ["CL_MEM_IMMUTABLE_EXT"];
                queue.fill(&buffer, .., 0) => ["CL_MEM_IMMUTABLE_EXT"];
                queue.copy(&rig.buffer(&[0]), .., &buffer, 0) => ["CL_MEM_IMMUTABLE_EXT"];
            });
        })
}

#[test]
fn a_driver_s_want_of_memory_is_explained() -> Outcome {
    let failing = ["clEnqueueFillBuffer", "clEnqueueMapBuffer", "clEnqueueNDRangeKernel"];
    let script = plain_mock().answer(DeviceInfo::GlobalMemSize, Recorded::U64(4321));
    failing.into_iter().fold(script, |script, name| script.fail(name, Status::MemObjectAllocationFailure)).run(|| {
        let rig = Rig::new();
        let buffer = rig.buffer(&[0_u8; 100]);
        let kernel = rig.build("kernel void k(global uchar *x) {}").typed_kernel::<(Buffer<u8>,)>("k").unwrap();
        // SAFETY: the mock runs no kernel.
        let launched = unsafe { rig.queue.launch(&kernel, (&buffer,), 1) };
        explained(mistakes! {
            rig.queue.fill(&buffer, .., 0) => ["100 bytes", "CL_DEVICE_GLOBAL_MEM_SIZE is 4321"];
            rig.queue.map(&buffer, ..) => ["100 bytes", "CL_DEVICE_GLOBAL_MEM_SIZE is 4321"];
            launched => ["`k`", "100 bytes", "CL_DEVICE_GLOBAL_MEM_SIZE is 4321"];
        });
    })
}

#[test]
fn a_list_of_indirect_usm_sets_only_its_own_kinds_and_can_be_cleared() -> Outcome {
    plain_mock().run(|| {
        let rig = Rig::new();
        let kernel = rig.build(SOURCE).kernel("k").unwrap();
        let shared =
            SharedBuffer::<u8>::zeroed(&rig.context, Sharing::DeviceUsm(&rig.device), 1).unwrap();
        for list in [&[&shared as &dyn shared::AsShared][..], &[], &[]] {
            // SAFETY: the kernel is never launched.
            unsafe { kernel.set_indirect(list) }.unwrap();
        }
        let expected = [
            (KernelExecInfo::UsmPtrsIntel.raw(), shared.as_ptr().addr().to_ne_bytes().to_vec()),
            (KernelExecInfo::IndirectDeviceAccessIntel.raw(), 1_u32.to_ne_bytes().to_vec()),
            (KernelExecInfo::UsmPtrsIntel.raw(), Vec::new()),
        ];
        assert_eq!(cl_mock::usage().unwrap().exec_info, expected);
    })
}

#[test]
fn usm_crosses_devices_where_the_extension_allows_it() -> Outcome {
    for crosses in [false, true] {
        two_devices().answer(DeviceInfo::CrossDeviceSharedMemCapabilitiesIntel, Recorded::U64(crosses.into())).run(|| {
            let ([first, second], context, queues) = context_of_two();
            let with = |sharing, value| SharedBuffer::from_slice(&context, sharing, &[value]).unwrap();
            let [source, target] = [with(Sharing::DeviceUsm(&first), 1), with(Sharing::DeviceUsm(&second), 2)];
            let mut data = [0];
            for queue in &queues {
                queue.copy_shared(&source, .., &target, 0).unwrap().wait().unwrap();
            }
            queues[1].read_shared(&target, 0, &mut data).unwrap();
            assert_eq!(data, [1]);
            explained(mistakes! {
                queues[1].fill_shared(&source, .., 0) => ["is only for the device", format!("{:p}", first.as_ptr()), format!("{:p}", second.as_ptr())];
                Queue::new(&Context::new([&first]).unwrap(), &second, Default::default()) => ["not one of the context's", format!("{:p}", second.as_ptr())];
            });
            let has_access = second.cross_device_shared_mem_capabilities_intel().unwrap().raw() != 0;
            assert_eq!(queues[1].fill_shared(&with(Sharing::SharedUsm(&first), 3), .., 0).is_ok(), has_access);
        })?;
    }
    Ok(())
}

#[test]
fn shared_usm_moves_to_a_device_from_version_1_2_on() -> Outcome {
    let name = "cl_intel_unified_shared_memory";
    for minor in [1, 2] {
        let mut entry = Version::new(1, minor, 0).raw().to_ne_bytes().to_vec();
        entry.extend(name.bytes());
        entry.resize(68, 0);
        plain_mock().answer(DeviceInfo::ExtensionsWithVersion, Recorded::Bytes(entry)).run(
            || {
                let Rig { device, context, queue } = &Rig::new();
                for sharing in
                    [Sharing::HostUsm, Sharing::DeviceUsm(device), Sharing::SharedUsm(device)]
                {
                    let shared = SharedBuffer::<u8>::zeroed(context, sharing, 1).unwrap();
                    queue.migrate_shared(&shared, MemMigrationFlags::empty()).unwrap();
                    queue.migrate_shared(&shared, MemMigrationFlags::HOST).unwrap();
                }
                let minor = device.extensions_with_version().unwrap()[0].version.minor();
                assert_eq!(calls("clEnqueueMigrateMemINTEL"), u64::from(minor));
            },
        )?;
    }
    Ok(())
}

#[test]
fn intel_s_own_extension_has_the_sub_group_queries() -> Outcome {
    with_extensions(Script::shipped("oclgrind")?, "cl_intel_subgroups").run(|| {
        let rig = Rig::new();
        let kernel = rig.build(SOURCE).kernel("k").unwrap();
        let _answer = kernel.sub_group(&rig.device).unwrap().sub_group_count_for_ndrange(&[8]);
        assert!(calls("clGetKernelSubGroupInfoKHR") > 0);
    })
}

#[test]
fn objects_of_other_apis_are_acquired_and_released() -> Outcome {
    with_extensions(plain_mock(), "cl_khr_gl_sharing cl_khr_external_memory")
        .run_commands_late(1)
        .run(|| {
            let rig = Rig::new();
            let [first, second] = [rig.buffer(&[0_u8]), rig.buffer(&[0])];
            let types = [
                (Interop::OpenGl, CommandType::AcquireGlObjects, CommandType::ReleaseGlObjects),
                (
                    Interop::ExternalMemory,
                    CommandType::AcquireExternalMemObjectsKhr,
                    CommandType::ReleaseExternalMemObjectsKhr,
                ),
            ];
            for (api, acquire, release) in types {
                let gate = rig.gate();
                // SAFETY: the mock takes any object for one of that API.
                unsafe {
                    let acquired =
                        rig.queue.after([&*gate]).acquire(api, &[&first, &second]).unwrap();
                    let released = rig.queue.release(api, &[&first, &second]).unwrap();
                    assert_eq!(
                        [acquired.command_type(), released.command_type()],
                        [Ok(acquire), Ok(release)]
                    );
                    assert!(released.outcome().is_none());
                    gate.set_complete().unwrap();
                    rig.queue.acquire(api, &[]).unwrap();
                    let _mapped = rig.another_queue().map(&second, ..).unwrap();
                    assert!(released.outcome().is_some());
                    explained(mistakes! {
                        rig.queue.release(api, &[&first, &second]) => ["mapped"];
                        rig.queue.acquire(api, &[&Rig::new().buffer(&[0])]) => ["another context"];
                    });
                }
            }
        })?;
    with_extensions(plain_mock(), "cl_khr_gl_sharing")
        .fail("clEnqueueAcquireGLObjects", Status::InvalidGlObject)
        .run(|| {
            let rig = Rig::new();
            // SAFETY: the mock refuses the object.
            let acquire = |api| unsafe { rig.queue.acquire(api, &[&rig.buffer(&[0])]) };
            explained(mistakes! {
                acquire(Interop::OpenGl) => ["was not created through cl_khr_gl_sharing"];
                acquire(Interop::ExternalMemory) => ["does not support cl_khr_external_memory"];
            });
        })
}
