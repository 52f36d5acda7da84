//! The mock's late mode and its checks of arguments, through the C API.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use cl_api::*;
use cl_mock::Script;

type Outcome = Result<(), cl_mock::Error>;
type Handle = *mut c_void;

/// Safe wrappers for the mock alone, which looks each handle up before it uses it.
struct Rig {
    context: Handle,
    queue: Handle,
    buffer: Handle,
}

impl Rig {
    fn new(properties: u64) -> Self {
        let (mut platform, mut device) = (null_mut(), null_mut());
        // SAFETY: each pointer is null or to one value.
        unsafe {
            clGetPlatformIDs(1, &raw mut platform, null_mut());
            clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &raw mut device, null_mut());
            let context = clCreateContext(null(), 1, &device, None, null_mut(), null_mut());
            let properties = [CL_QUEUE_PROPERTIES.into(), properties, 0];
            let queue = clCreateCommandQueueWithProperties(
                context,
                device,
                properties.as_ptr(),
                null_mut(),
            );
            Self { context, queue, buffer: clCreateBuffer(context, 0, 1, null_mut(), null_mut()) }
        }
    }

    fn fill(&self, value: u8, after: &[Handle]) -> Handle {
        let list = after.first().map_or(null(), std::ptr::from_ref);
        let (pattern, count) = ((&raw const value).cast(), after.len() as u32);
        let mut event = null_mut();
        // SAFETY: the pattern has one byte, and the list has `count` handles.
        let status = unsafe {
            clEnqueueFillBuffer(
                self.queue,
                self.buffer,
                pattern,
                1,
                0,
                1,
                count,
                list,
                &raw mut event,
            )
        };
        assert_eq!(status, 0);
        event
    }

    fn finish(&self) {
        // SAFETY: the call takes no pointer.
        assert_eq!(unsafe { clFinish(self.queue) }, 0);
    }

    fn value(&self) -> u8 {
        self.finish();
        let mut value = 0_u8;
        let host = (&raw mut value).cast();
        // SAFETY: the call blocks until the byte is written.
        unsafe {
            clEnqueueReadBuffer(self.queue, self.buffer, 1, 0, 1, host, 0, null(), null_mut())
        };
        value
    }

    fn gate(&self) -> Handle {
        // SAFETY: the pointer is null.
        unsafe { clCreateUserEvent(self.context, null_mut()) }
    }
}

fn status(event: Handle) -> i32 {
    let mut status = 0;
    let key = CL_EVENT_COMMAND_EXECUTION_STATUS;
    // SAFETY: the answer has four bytes.
    unsafe { clGetEventInfo(event, key, 4, (&raw mut status).cast(), null_mut()) };
    status
}

fn set_status(gate: Handle, status: i32) {
    // SAFETY: the call takes no pointer.
    assert_eq!(unsafe { clSetUserEventStatus(gate, status) }, 0);
}

fn late() -> Script {
    Script::shipped("intel-cpu").unwrap().run_commands_late(1)
}

#[track_caller]
fn aborts(reason: &str, scenario: impl FnOnce()) {
    // In the child process of a later scenario, this one is skipped.
    let is_parent = std::env::var_os("CL_MOCK").is_none();
    let printed = late().run(scenario).err().map(|error| error.to_string()).unwrap_or_default();
    assert!(printed.contains(reason) || !is_parent, "{printed}");
}

#[test]
fn by_default_a_command_waits_only_for_user_events() -> Outcome {
    Script::shipped("intel-cpu")?.run(|| {
        let rig = Rig::new(0);
        assert_eq!(status(rig.fill(1, &[])), CL_COMPLETE);
        let gate = rig.gate();
        let events = [rig.fill(2, &[gate]), rig.fill(3, &[])];
        assert_eq!(events.map(status), [CL_SUBMITTED; 2]);
        set_status(gate, CL_COMPLETE);
        assert_eq!((events.map(status), rig.value()), ([CL_COMPLETE; 2], 3));
    })
}

#[test]
fn late_commands_need_a_flush_and_take_every_allowed_order() -> Outcome {
    late().run(|| {
        let last_values = |rig: Rig, is_chained: bool| {
            let round = |_| {
                let first = rig.fill(1, &[]);
                assert_eq!([first; 8].map(status), [CL_QUEUED; 8]);
                rig.fill(2, &[first][..is_chained.into()]);
                rig.value()
            };
            Vec::from_iter(std::collections::BTreeSet::from_iter((0..64).map(round)))
        };
        assert_eq!(last_values(Rig::new(0), false), [2]);
        assert_eq!(last_values(Rig::new(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE), true), [2]);
        assert_eq!(last_values(Rig::new(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE), false), [1, 2]);
    })
}

#[test]
fn a_termination_spreads_and_ends_the_order() -> Outcome {
    late().run(|| {
        let rig = Rig::new(0);
        let gates = [rig.gate(), rig.gate()];
        let held_back = rig.fill(1, &gates[..1]);
        let terminated = rig.fill(2, &gates[1..]);
        set_status(gates[1], -1);
        let events = [terminated, rig.fill(3, &[])];
        // SAFETY: the list has two handles.
        let waited = unsafe { clWaitForEvents(2, events.as_ptr()) };
        let failure = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
        assert_eq!((waited, events.map(status)), (failure, [failure, CL_COMPLETE]));
        assert_eq!(status(held_back), CL_SUBMITTED);
    })?;
    late().terminate("clEnqueueFillBuffer", 1).run(|| {
        let rig = Rig::new(0);
        let filled = rig.fill(1, &[]);
        assert_eq!((rig.value(), status(filled)), (0, CL_OUT_OF_RESOURCES));
    })
}

#[test]
fn memory_must_stay_as_it_is_under_a_pending_command() {
    aborts("shared memory was freed", || {
        let Rig { context, queue, .. } = Rig::new(0);
        // SAFETY: the mock aborts before it would use the memory, which it never frees.
        unsafe {
            let shared = clSVMAlloc(context, 0, 4, 0);
            clEnqueueSVMMemFill(queue, shared, [1_u8].as_ptr().cast(), 1, 4, 0, null(), null_mut());
            clSVMFree(context, shared);
        }
    });
    aborts("host memory was changed or freed under a pending clEnqueueWriteBuffer", || {
        let rig = Rig::new(0);
        let value = std::cell::Cell::new(1_u8);
        let host = value.as_ptr().cast();
        // SAFETY: the byte outlives the command, which no thread runs before the flush.
        unsafe {
            clEnqueueWriteBuffer(rig.queue, rig.buffer, 0, 0, 1, host, 0, null(), null_mut())
        };
        value.set(2);
        rig.finish();
    });
    aborts("clEnqueueFillBuffer ran on memory that is mapped", || {
        let rig @ Rig { queue, buffer, .. } = Rig::new(0);
        // SAFETY: the pointers are null.
        unsafe {
            clEnqueueMapBuffer(
                queue,
                buffer,
                1,
                CL_MAP_READ,
                0,
                1,
                0,
                null(),
                null_mut(),
                null_mut(),
            )
        };
        rig.fill(1, &[]);
        rig.finish();
    });
}

#[test]
fn arguments_are_checked_against_the_declaration() -> Outcome {
    Script::shipped("intel-cpu")?.run(|| {
        let rig = Rig::new(0);
        let source =
            c"kernel void k(global int *a, local int *b, float3 c, Body d); kernel void m(MACRO);";
        // SAFETY: the source and the names are C strings.
        let [known, hidden] = unsafe {
            let program =
                clCreateProgramWithSource(rig.context, 1, &mut source.as_ptr(), null(), null_mut());
            [c"k", c"m"].map(|name| clCreateKernel(program, name.as_ptr(), null_mut()))
        };
        let handles = [rig.buffer, rig.queue, null_mut(), null_mut()];
        let [buffer, queue] = [0, 1].map(|index| handles[index..].as_ptr().cast());
        for (kernel, index, size, value, expected) in [
            (known, 0, size_of::<Handle>(), buffer, 0),
            (known, 0, size_of::<Handle>(), null(), 0),
            (known, 0, size_of::<Handle>(), queue, CL_INVALID_MEM_OBJECT),
            (known, 0, 2, buffer, CL_INVALID_ARG_SIZE),
            (known, 1, 64, null(), 0),
            (known, 1, 0, null(), CL_INVALID_ARG_SIZE),
            (known, 1, 4, buffer, CL_INVALID_ARG_VALUE),
            (known, 2, 16, buffer, 0),
            (known, 2, 12, buffer, CL_INVALID_ARG_SIZE),
            (known, 3, 12, buffer, 0),
            (known, 4, 4, buffer, CL_INVALID_ARG_INDEX),
            (hidden, 4, 4, buffer, 0),
        ] {
            // SAFETY: the value is null, or has at least `size` bytes.
            let status = unsafe { clSetKernelArg(kernel, index, size, value) };
            assert_eq!(status, expected, "{index}, {size}");
        }
    })
}
