//! Memory and driver calls grow no faster than the job. `scripts/bench scaling` measures the time.

mod common;
mod mock;

use std::alloc::{GlobalAlloc, Layout, System};
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Wake, Waker};
use std::time::Duration;

use cl_runtime::*;
use common::{Rig, eventually};
use mock::plain_mock;

type Outcome = Result<(), cl_mock::Error>;

const COMPLETE: CommandExecutionStatus = CommandExecutionStatus::Complete;

static LIVE_BYTES: AtomicUsize = AtomicUsize::new(0);

/// The mock is a library of its own, so its allocations are not counted.
struct Counting;

// SAFETY: every call goes to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LIVE_BYTES.fetch_add(layout.size(), Relaxed);
        // SAFETY: `GlobalAlloc` requires a layout whose size is not zero.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        LIVE_BYTES.fetch_sub(layout.size(), Relaxed);
        // SAFETY: `alloc` got this pointer from `System`, for this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Far less than one allocation for each of the thousands of rounds.
const SLACK_BYTES: usize = 20_000;

/// Fails if `round` keeps memory, once the first rounds have warmed it up.
#[track_caller]
fn assert_constant_memory(mut round: impl FnMut()) {
    (0..200).for_each(|_| round());
    let before = LIVE_BYTES.load(Relaxed);
    (0..4000).for_each(|_| round());
    eventually(|| LIVE_BYTES.load(Relaxed) < before + SLACK_BYTES);
}

/// Fails if the job makes more than a few calls for each of its 4,000 items.
#[track_caller]
fn assert_few_calls(job: impl Fn(usize)) {
    job(4000);
    let calls = cl_mock::usage().unwrap().calls;
    assert!(calls.values().sum::<u64>() < 40 * 4000, "{calls:?}");
}

#[test]
fn a_pipeline_with_a_user_event_for_each_frame_runs_in_constant_memory() -> Outcome {
    plain_mock().run(|| {
        let rig = Rig::new();
        let kept = rig.buffer(&[0; 16]);
        for queue in [rig.queue.clone(), rig.out_of_order_queue().unwrap()] {
            let mut last = rig.gate();
            assert_constant_memory(|| {
                let gate = rig.gate();
                let frame = rig.buffer(&[0; 16]);
                let write = queue.after([&*gate]).write_async(&frame, 0, vec![1; 16]).unwrap();
                queue.after([write.event()]).copy(&frame, .., &kept, 0).unwrap();
                std::mem::replace(&mut last, gate).set_complete().unwrap();
            });
            assert!(cl_mock::usage().unwrap().unreleased["cl_mem"] <= 3);
            last.set_complete().unwrap();
        }
    })
}

#[test]
fn views_queues_and_mappings_leave_nothing_behind() -> Outcome {
    plain_mock().run(|| {
        let rig = Rig::new();
        let whole = rig.buffer(&[0; 16]);
        assert_constant_memory(|| {
            rig.another_queue().fill(&whole.sub_buffer(0..8).unwrap(), .., 1).unwrap();
            rig.queue.fill(&whole, .., 2).unwrap();
            rig.queue.map(&whole, ..).unwrap();
        });
    })
}

#[test]
fn waiting_callbacks_take_no_more_memory_with_time() -> Outcome {
    plain_mock().run(|| {
        let rig = Rig::new();
        let gate = rig.gate();
        for _ in 0..2000 {
            rig.queue.after([&*gate]).marker().unwrap().on_status(COMPLETE, drop).unwrap();
        }
        let queries = || cl_mock::usage().unwrap().calls["clGetEventInfo"];
        let before = LIVE_BYTES.load(Relaxed);
        let queried = queries();
        eventually(|| {
            std::thread::sleep(Duration::from_millis(100));
            queries() > queried + 2 * 2000
        });
        assert!(LIVE_BYTES.load(Relaxed) < before + SLACK_BYTES);
        gate.set_complete().unwrap();
    })
}

#[test]
fn a_cancelled_task_leaves_no_waker() -> Outcome {
    struct Task;
    impl Wake for Task {
        fn wake(self: Arc<Self>) {}
    }
    plain_mock().run(|| {
        let rig = Rig::new();
        let gate = rig.gate();
        let pending = rig.queue.after([&*gate]).marker().unwrap();
        assert_constant_memory(|| {
            let task = Arc::new(Task);
            let waker = Waker::from(Arc::clone(&task));
            let poll =
                pin!((&pending).into_future()).poll(&mut std::task::Context::from_waker(&waker));
            assert!(poll.is_pending());
            assert_eq!(Arc::strong_count(&task), 2);
        });
        gate.set_complete().unwrap();
    })
}

#[test]
fn pending_commands_and_user_events_take_a_few_calls_each() -> Outcome {
    plain_mock().run_commands_late(1).run(|| {
        assert_few_calls(|count| {
            let rig = Rig::new();
            let queue = rig.out_of_order_queue().unwrap();
            let buffer = rig.buffer(&[0]);
            (0..count).for_each(|_| drop(queue.fill(&buffer, .., 1).unwrap()));
            assert_eq!(*queue.map(&buffer, ..).unwrap(), [1]);
        });
    })?;
    plain_mock().run(|| {
        assert_few_calls(|count| {
            let rig = Rig::new();
            let token = Arc::new(());
            let gates = Vec::from_iter((0..count).map(|_| rig.gate()));
            for gate in &gates {
                let token = Arc::clone(&token);
                gate.on_status(COMPLETE, move |_| drop(token)).unwrap();
            }
            gates.iter().for_each(|gate| gate.set_complete().unwrap());
            eventually(|| Arc::strong_count(&token) == 1);
        });
    })
}

#[test]
fn a_default_device_queue_goes_with_its_context() -> Outcome {
    plain_mock().run(|| {
        let rig = Rig::new();
        let flags = CommandQueueProperties::OUT_OF_ORDER_EXEC_MODE_ENABLE
            | CommandQueueProperties::ON_DEVICE
            | CommandQueueProperties::ON_DEVICE_DEFAULT;
        drop(Queue::new(&rig.context, &rig.device, flags).unwrap());
        assert_eq!(cl_mock::usage().unwrap().unreleased["cl_command_queue"], 2);
        drop(rig);
        assert_eq!(cl_mock::usage().unwrap().unreleased, [].into());
    })
}
