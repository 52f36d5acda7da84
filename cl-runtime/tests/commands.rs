//! Which calls the commands make, and what they allocate, as cl-mock sees it.

mod common;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::collections::BTreeMap;

use cl_mock::{Recorded, Script};
use cl_runtime::prelude::*;
use cl_runtime::*;
use common::first_device;

type Outcome = Result<(), cl_mock::Error>;

thread_local!(static ALLOCATIONS: Cell<u32> = const { Cell::new(0) });

/// The mock is a library of its own, so its allocations are not counted.
struct Counting;

// SAFETY: every call goes to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: `GlobalAlloc` requires a layout whose size is not zero.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: `alloc` got this pointer from `System`, for this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The calls that `work` makes, and how often it allocates.
fn cost(work: impl FnOnce() -> Result<()>) -> (String, u32) {
    let before = cl_mock::usage().unwrap().calls;
    ALLOCATIONS.set(0);
    work().unwrap();
    let allocations = ALLOCATIONS.get();
    let made = |(name, count): (String, u64)| {
        let count = count - before.get(&name).unwrap_or(&0);
        (count > 0).then(|| format!("{count} {name}"))
    };
    let after: BTreeMap<_, _> = cl_mock::usage().unwrap().calls;
    (after.into_iter().filter_map(made).collect::<Vec<_>>().join(", "), allocations)
}

fn calls_of_drop<T>(object: T) -> String {
    cost(|| {
        drop(object);
        Ok(())
    })
    .0
}

fn set_up() -> Result<(Queue, Buffer<u32>, Kernel)> {
    let context = Context::new([&first_device()])?;
    let (program, _) = Program::builder()
        .source("k.cl", "kernel void k(global uint *x, local uint *y, float z)")
        .build(&context)?;
    let queue = Queue::new(&context, &first_device(), CommandQueueProperties::empty())?;
    Ok((queue, Buffer::zeroed(&context, MemFlags::READ_WRITE, 16)?, program.kernel("k")?))
}

#[test]
fn a_command_makes_no_query_and_no_allocation() -> Outcome {
    Script::shipped("nvidia-h100")?.run(|| {
        let (queue, buffer, kernel) = set_up().unwrap();
        // SAFETY: both objects are live.
        let adopted = unsafe { (Queue::retain(queue.as_ptr()), Buffer::retain(buffer.as_ptr())) };
        for (queue, buffer) in [(queue, buffer), (adopted.0.unwrap(), adopted.1.unwrap())] {
            let earlier = queue.marker().unwrap();
            // SAFETY: the mock runs no kernel.
            let launch = || unsafe {
                kernel.set_arg(0, &buffer)?;
                kernel.set_arg(1, &typed::Local::<u32>::new(1))?;
                kernel.set_arg(2, &1.0_f32)?;
                queue.after([&earlier; 16]).launch(&kernel, (), 16).map(drop)
            };
            let typed = kernel
                .program()
                .unwrap()
                .typed_kernel::<(Buffer<u32>, typed::Local<u32>, f32)>("k")
                .unwrap();
            let (arguments, size) =
                ((&buffer, typed::Local::new(1), 1.0), command::WorkSize::new([16]).local([4]));
            // SAFETY: the mock runs no kernel.
            let launch_typed =
                || unsafe { queue.after([&earlier]).launch(&typed, arguments, size).map(drop) };
            // The first call of each function looks it up.
            let commands: [(&dyn Fn() -> Result<()>, &str); 6] = [
                (&launch_typed, "1 clEnqueueNDRangeKernel, 1 clReleaseEvent, 3 clSetKernelArg"),
                (
                    &|| queue.fill(&buffer, .., 1).map(drop),
                    "1 clEnqueueFillBuffer, 1 clReleaseEvent",
                ),
                (&launch, "1 clEnqueueNDRangeKernel, 1 clReleaseEvent, 3 clSetKernelArg"),
                (
                    &|| queue.read(&buffer, 0, &mut [0; 16]).map(drop),
                    "1 clEnqueueReadBuffer, 1 clReleaseEvent, 1 clWaitForEvents",
                ),
                (
                    &|| queue.write(&buffer, 0, &[0; 16]).map(drop),
                    "1 clEnqueueWriteBuffer, 1 clReleaseEvent, 1 clWaitForEvents",
                ),
                (&|| queue.marker().map(drop), "1 clEnqueueMarkerWithWaitList, 1 clReleaseEvent"),
            ];
            for (command, calls) in commands {
                command().unwrap();
                assert_eq!(cost(command), (calls.to_owned(), 0));
            }
            assert_eq!(cost(|| queue.after([&earlier; 17]).marker().map(drop)).1, 2);
        }
    })
}

#[test]
fn dropping_a_queue_flushes_it_although_an_event_holds_it() -> Outcome {
    Script::shipped("nvidia-h100")?.run(|| {
        let (queue, ..) = set_up().unwrap();
        let event = queue.marker().unwrap();
        assert_eq!(calls_of_drop(queue), "1 clFlush");
        assert!(calls_of_drop(event).contains("1 clReleaseCommandQueue"));
    })
}

#[test]
fn a_transfer_ends_although_the_driver_refuses_to_wait() -> Outcome {
    let script = Script::shipped("nvidia-h100")?.fail("clWaitForEvents", Status::OutOfHostMemory);
    script.run(|| {
        let (queue, buffer, _) = set_up().unwrap();
        let mut data = [1; 16];
        queue.read(&buffer, 0, &mut data).unwrap();
        assert_eq!(data, [0; 16]);
    })?;
    script.fail("clGetEventInfo", Status::OutOfHostMemory).run(|| {
        let (queue, buffer, _) = set_up().unwrap();
        // This call blocks in the driver, and has no event to wait for.
        assert_eq!(queue.read_all(&buffer).unwrap(), [0; 16]);
        assert!(matches!(queue.read(&buffer, 0, &mut [1; 16]), Err(Error::Terminated { .. })));
        assert_eq!(cl_mock::usage().unwrap().calls["clFinish"], 1);
    })
}

#[test]
fn an_object_whose_parent_is_released_can_still_be_adopted() -> Outcome {
    Script::shipped("nvidia-h100")?.run(|| {
        let (queue, buffer, _) = set_up().unwrap();
        let raw = (queue.into_raw().unwrap(), buffer.into_raw().unwrap());
        // SAFETY: each handle comes with a reference, and the mock frees nothing.
        let (queue, buffer) =
            unsafe { (Queue::adopt(raw.0).unwrap(), Buffer::<u32>::adopt(raw.1).unwrap()) };
        assert_eq!(queue.context().unwrap_err().status(), Some(Status::InvalidContext));
        assert_eq!(queue.read_all(&buffer).unwrap(), [0; 16]);
    })
}

#[test]
fn a_platform_with_an_odd_version_gets_the_oldest_calls() -> Outcome {
    let version = Recorded::Text("coprthr-1.5.0-RC1".to_owned());
    Script::shipped("nvidia-h100")?.answer(PlatformInfo::Version, version).run(|| {
        let (queue, ..) = set_up().unwrap();
        queue.marker().unwrap();
        let calls = cl_mock::usage().unwrap().calls;
        assert_eq!((calls["clCreateCommandQueue"], calls["clEnqueueMarker"]), (1, 1));
        assert!(matches!(queue.platform_version(), Err(Error::InvalidVersion { .. })));
    })
}

#[test]
fn nothing_is_released_while_a_user_event_is_awaited() -> Outcome {
    Script::shipped("nvidia-h100")?.run(|| {
        let (queue, buffer, kernel) = set_up().unwrap();
        let gate = UserEvent::new(&queue.context().unwrap()).unwrap();
        let filled = queue.after([&*gate]).fill(&buffer, .., 1).unwrap();
        assert_eq!(calls_of_drop((filled, buffer, kernel)), "");
        assert!(
            cost(|| gate.set_complete())
                .0
                .contains("1 clReleaseKernel, 1 clReleaseMemObject, 1 clReleaseProgram")
        );
    })
}

#[test]
fn a_mapping_and_a_drop_wait_for_a_typed_launch() -> Outcome {
    Script::shipped("nvidia-h100")?.run_commands_late(1).run(|| {
        let rig = common::Rig::new();
        let program = rig.build("kernel void k(global uint *x, global uint *y) {}");
        let kernel = program.typed_kernel::<(Buffer<u32>, shared::SharedBuffer<u32>)>("k").unwrap();
        let buffer = rig.buffer(&[0]);
        let shared =
            shared::SharedBuffer::zeroed(&rig.context, shared::Sharing::CoarseSvm, 1).unwrap();
        // SAFETY: the kernel does nothing.
        let launch = || unsafe { rig.queue.launch(&kernel, (&buffer, &shared), 1) };

        let launched = launch().unwrap();
        let mapped = rig.another_queue().map_mut(&buffer, ..).unwrap();
        assert!(launched.outcome().is_some());
        assert!(matches!(launch(), Err(Error::Mapped { is_for_writing: true })));
        drop(mapped);
        let launched = launch().unwrap();
        drop(shared);
        assert!(launched.outcome().is_some());
    })
}
