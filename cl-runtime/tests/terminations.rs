//! After a user event or a command has failed, each call works or returns a clear error, and no memory is lost or
//! freed too early. `scripts/drivers` runs this on each driver, and `scripts/valgrind` on two.

mod common;
mod mock;

use std::time::Duration;

use cl_runtime::shared::{SharedBuffer, Sharing};
use cl_runtime::*;
use common::{Rig, eventually, guarded_rig, if_supported, refused, skip, skip_for};
use mock::{plain_mock, run_late, run_late_on};

type Outcome = Result<(), cl_mock::Error>;

#[track_caller]
fn assert_terminated<T: std::fmt::Debug>(result: Result<T>) {
    assert!(matches!(result, Err(Error::Terminated { .. })), "{result:?}");
}

/// After a termination, OpenCL lets a driver refuse the context's other commands.
#[track_caller]
fn unless_terminated<T>(result: Result<T>) -> Option<T> {
    result.inspect_err(|error| assert!(matches!(error, Error::Terminated { .. }), "{error}")).ok()
}

/// Each queue has a context of its own, since a termination spoils that.
fn on_both_kinds_of_queue(test: fn(&Rig, Queue) -> Result<()>) -> Result<()> {
    [true, false].into_iter().try_for_each(|is_in_order| {
        let (_watchdog, rig) = guarded_rig();
        test(&rig, rig.out_of_order_queue().filter(|_| !is_in_order).unwrap_or(rig.another_queue()))
    })
}

/// Shared memory with eight fills pending, and the event of the last.
fn busy_shared_memory(rig: &Rig) -> Result<Option<(SharedBuffer<u32>, Event)>> {
    let shared =
        if_supported(SharedBuffer::zeroed(&rig.context, Sharing::CoarseSvm, rig.large_len()))?;
    let Some(shared) = shared else { return Ok(None) };
    (0..7).try_for_each(|_| rig.queue.fill_shared(&shared, .., 1).map(drop))?;
    let last = rig.queue.fill_shared(&shared, .., 1)?;
    Ok(Some((shared, last)))
}

#[test]
fn shared_memory_outlives_the_commands_that_a_termination_lets_others_overtake() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    let Some((shared, last_fill)) = busy_shared_memory(&rig)? else {
        return skip("the device has no SVM");
    };
    rig.queue.after([&*rig.gate()]).marker()?;
    unless_terminated(rig.queue.fill_shared(&shared, ..1, 2).and_then(|event| event.wait()));
    drop(shared);
    assert!(last_fill.outcome().is_some());
    rig.queue.finish()
}

#[test]
fn free_shared_waits_for_the_commands_before_a_terminated_one() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    let Some((shared, last_fill)) = busy_shared_memory(&rig)? else {
        return skip("the device has no SVM");
    };
    let terminated = rig.queue.after([&*rig.gate()]).fill_shared(&shared, .., 2)?;
    unless_terminated(rig.queue.free_shared(shared));
    assert_terminated(terminated.wait());
    last_fill.wait()
}

#[test]
fn a_mapping_waits_for_a_command_that_was_overtaken() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    let buffer = rig.buffer(&[0_u32; 64]);
    let gate = rig.gate();
    let first = rig.queue.after([&*gate]).fill(&buffer, .., 1)?;
    rig.queue.after([&*rig.gate()]).marker()?;
    unless_terminated(rig.queue.fill(&buffer, .., 2));
    let opener = std::thread::spawn(move || {
        std::thread::sleep(Duration::from_millis(100));
        gate.set_complete()
    });
    let mapped = unless_terminated(rig.another_queue().map(&buffer, ..));
    let snapshot = mapped.as_deref().map(<[u32]>::to_vec);
    assert!(mapped.is_none() || first.outcome().is_some());
    opener.join().unwrap()?;
    unless_terminated(first.wait());
    assert_eq!(std::hint::black_box(mapped.as_deref()), snapshot.as_deref());
    Ok(())
}

#[test]
fn an_early_return_drops_a_user_event_while_the_queue_is_busy() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    let large = Buffer::<u32>::zeroed(&rig.context, MemFlags::READ_WRITE, rig.large_len())?;
    for _ in 0..3 {
        let queue = rig.another_queue();
        (0..12).try_for_each(|_| queue.fill(&large, .., 1).map(drop))?;
        let step = || {
            let small = rig.buffer(&[1; 4]);
            let gate = rig.gate();
            queue.after([&*gate]).fill(&small, .., 2)?;
            rig.queue.write(&small, 99, &[1])?;
            gate.set_complete()
        };
        assert!(matches!(step(), Err(Error::OutOfBounds { .. })));
        queue.finish()?;
    }
    Ok(())
}

#[test]
fn a_user_event_may_fail_between_after_and_the_command() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    let buffer = rig.buffer(&[1]);
    let gate = rig.gate();
    let commands = rig.queue.after([&*gate]);
    gate.set_failed(Status::OutOfResources)?;
    assert_terminated(commands.fill(&buffer, .., 2));
    refused(gate.set_complete(), "has been set already");
    assert_eq!(rig.queue.read_all(&buffer)?, [1]);
    Ok(())
}

#[test]
fn the_clone_of_a_dropped_user_event_s_event_has_failed() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    let event = Event::clone(&rig.gate());
    assert_terminated(rig.queue.after([&event]).marker());
    assert_terminated(event.wait());
    Ok(())
}

#[test]
fn a_user_event_that_nothing_waits_for_can_be_dropped() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    drop(rig.gate());
    assert_eq!(rig.queue.read_all(&rig.buffer(&[3]))?, [3]);
    Ok(())
}

#[test]
fn a_command_may_have_several_causes_of_failure() -> Result<()> {
    on_both_kinds_of_queue(|rig, queue| {
        let buffer = rig.buffer(&[1; 64]);
        let gates = [rig.gate(), rig.gate()];
        let first = queue.after([&*gates[0]]).fill(&buffer, .., 2)?;
        let other = rig.queue.after([&*gates[1]]).marker()?;
        let wait_list = [&*gates[0], &gates[1], &first, &other];
        let second = queue.after(wait_list).read_async(&buffer, 0, vec![0; 64])?;
        drop(gates);
        let failure = second.wait().unwrap_err();
        assert_eq!(failure.memory, Some(vec![0; 64]));
        assert_terminated(Err::<(), _>(failure.error));
        unless_terminated(queue.read_all(&buffer)).inspect(|data| assert_eq!(*data, [1; 64]));
        queue.finish()
    })
}

#[test]
fn a_command_fails_with_an_earlier_one_that_it_names() -> Result<()> {
    if Rig::new().is("Oclgrind") {
        return skip("the driver runs such a command, which OpenCL allows after a termination");
    }
    on_both_kinds_of_queue(|rig, queue| {
        let buffer = rig.buffer(&[1; 64]);
        let gate = rig.gate();
        let first = queue.after([&*gate]).fill(&buffer, .., 2)?;
        let second = queue.after([&first]).fill(&buffer, .., 3)?;
        drop(gate);
        assert_terminated(second.wait());
        unless_terminated(queue.read_all(&buffer)).inspect(|data| assert_eq!(*data, [1; 64]));
        Ok(())
    })
}

#[test]
#[allow(unsafe_code)]
fn a_user_event_of_other_code_may_fail() -> Result<()> {
    on_both_kinds_of_queue(|rig, queue| {
        // SAFETY: the context is live, and a new event comes with one reference.
        let foreign = unsafe {
            Event::adopt(cl_api::clCreateUserEvent(rig.context.as_ptr(), std::ptr::null_mut()))
        }?;
        let own = rig.gate();
        let filled = queue.after([&foreign, &own]).fill(&rig.buffer(&[1]), .., 2)?;
        // SAFETY: the event is live.
        let status = unsafe { cl_api::clSetUserEventStatus(foreign.as_ptr(), -5) };
        assert_eq!(status, 0);
        own.set_complete()?;
        assert_terminated(filled.wait());
        Ok(())
    })
}

/// OpenCL promises less than this, so it is tested only where the runtime itself decides what is terminated.
#[test]
fn on_intel_a_failure_ends_its_own_commands_at_once_and_no_others() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    if !rig.is("Intel") {
        return skip_for(
            intel_s_workaround_releases_everything_on_the_mock,
            "the driver is not Intel's",
        );
    }
    let queue = rig.out_of_order_queue().unwrap();
    let buffer = rig.buffer(&[0; 4]);
    let [failing, late] = [rig.gate(), rig.gate()];
    let spared = queue.after([&*late]).fill(&buffer, 0..1, 1)?;
    let barrier = queue.after([&*failing, &spared]).barrier()?;
    let behind = queue.fill(&buffer, 1..2, 2)?;
    drop(failing);
    assert_terminated(barrier.wait());
    assert_terminated(behind.wait());
    queue.fill(&buffer, 2..3, 3)?.wait()?;
    let later = queue.after([&spared]).fill(&buffer, 3..4, 4)?;
    assert!(spared.outcome().is_none() && later.outcome().is_none());
    late.set_complete()?;
    assert_eq!(queue.read_all(&buffer)?, [1, 0, 3, 4]);
    Ok(())
}

#[test]
fn a_failed_user_event_may_hold_back_many_commands() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    let buffer = rig.buffer(&[0]);
    let gate = rig.gate();
    let mut last = rig.queue.after([&*gate]).fill(&buffer, .., 1)?;
    for _ in 0..if rig.is("Portable") { 3000 } else { 300 } {
        last = rig.queue.fill(&buffer, .., 1)?;
    }
    let small_stack = std::thread::Builder::new().stack_size(256 << 10);
    small_stack.spawn(|| drop(gate)).unwrap().join().unwrap();
    // Not every driver terminates the commands behind a terminated one.
    unless_terminated(last.wait());
    assert!(last.outcome().is_some());
    Ok(())
}

#[test]
fn user_events_fail_while_other_commands_end() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    let queues = Vec::from_iter((0..40).map(|_| rig.another_queue()));
    let buffer = rig.buffer(&[0; 64]);
    for _ in 0..if std::env::var_os("UNDER_VALGRIND").is_some() { 2 } else { 300 } {
        let [opening, failing] = [rig.gate(), rig.gate()];
        let Some(other) = unless_terminated(rig.queue.after([&*opening]).fill(&buffer, .., 1))
        else {
            return skip("the driver refuses commands after a termination");
        };
        let fill = |queue: &Queue| {
            unless_terminated(queue.after([&*failing, &other]).fill(&buffer, .., 2))
        };
        let fills = Vec::from_iter(queues.iter().filter_map(fill));
        opening.set_complete()?;
        drop(failing);
        fills.iter().for_each(|filled| assert_terminated(filled.wait()));
    }
    Ok(())
}

#[test]
fn a_transfer_that_is_refused_or_fails_gives_its_memory_back() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    let buffer = rig.buffer(&[0; 2]);
    let refusal = rig.queue.write_async(&buffer, 1, vec![1, 2]).unwrap_err();
    assert!(matches!(refusal.error, Error::OutOfBounds { .. }));
    let write = rig.queue.after([&*rig.gate()]).write_async(&buffer, 0, refusal.memory.unwrap())?;
    let failure = pollster::block_on(write).unwrap_err();
    assert_eq!(failure.memory, Some(vec![1, 2]));
    assert_terminated(Err::<(), _>(failure.error));
    Ok(())
}

#[test]
fn all_of_that_holds_on_the_mock() -> Outcome {
    run_late(&[
        shared_memory_outlives_the_commands_that_a_termination_lets_others_overtake,
        free_shared_waits_for_the_commands_before_a_terminated_one,
        a_mapping_waits_for_a_command_that_was_overtaken,
        an_early_return_drops_a_user_event_while_the_queue_is_busy,
        a_user_event_may_fail_between_after_and_the_command,
        the_clone_of_a_dropped_user_event_s_event_has_failed,
        a_user_event_that_nothing_waits_for_can_be_dropped,
        a_command_may_have_several_causes_of_failure,
        a_command_fails_with_an_earlier_one_that_it_names,
        a_transfer_that_is_refused_or_fails_gives_its_memory_back,
    ])
}

#[test]
fn intel_s_workaround_releases_everything_on_the_mock() -> Outcome {
    run_late_on(
        cl_mock::Script::shipped("intel-cpu")?,
        &[
            a_command_may_have_several_causes_of_failure,
            a_command_fails_with_an_earlier_one_that_it_names,
            a_user_event_of_other_code_may_fail,
            on_intel_a_failure_ends_its_own_commands_at_once_and_no_others,
        ],
    )
}

#[test]
fn a_command_never_runs_if_intel_s_workaround_fails_on_the_mock() -> Outcome {
    for function in [
        "clCreateCommandQueue",
        "clEnqueueMarkerWithWaitList",
        "clEnqueueBarrierWithWaitList",
        "clFlush",
    ] {
        cl_mock::Script::shipped("intel-cpu")?.fail(function, Status::OutOfResources).run(
            || {
                let rig = Rig::new();
                let queue = rig.out_of_order_queue().unwrap();
                let buffer = rig.buffer(&[1]);
                let gate = rig.gate();
                let commands = queue.after([&*gate]);
                let refused = if function.contains("Barrier") {
                    commands.barrier()
                } else {
                    commands.fill(&buffer, .., 2)
                };
                assert_eq!(refused.unwrap_err().status(), Some(Status::OutOfResources));
                gate.set_complete().unwrap();
                assert_eq!(rig.queue.read_all(&buffer).unwrap(), [1]);
            },
        )?;
    }
    Ok(())
}

#[test]
fn a_driver_may_be_first_to_know_that_a_wait_list_has_failed_on_the_mock() -> Outcome {
    plain_mock().fail("clEnqueueFillBuffer", Status::ExecStatusErrorForEventsInWaitList).run(|| {
        let rig = Rig::new();
        let earlier = rig.another_queue().marker().unwrap();
        assert_terminated(rig.queue.after([&earlier]).fill(&rig.buffer(&[1]), .., 2));
    })
}

#[test]
fn a_failed_unmap_is_reported_at_the_next_use_on_the_mock() -> Outcome {
    let unmap = "clEnqueueUnmapMemObject";
    for script in
        [plain_mock().terminate(unmap, 1), plain_mock().fail(unmap, Status::OutOfResources)]
    {
        script.run(|| {
            let rig = Rig::new();
            let buffer = rig.buffer(&[1]);
            drop(rig.queue.map_mut(&buffer, ..).unwrap());
            let Err(Error::NotUnmapped { cause }) = rig.queue.read_all(&buffer) else { panic!() };
            assert!(cause.status().is_some(), "{cause}");
            assert!(matches!(rig.queue.map(&buffer, ..), Err(Error::NotUnmapped { .. })));
            assert!(rig.queue.map(&rig.buffer(&[1]), ..).unwrap().unmap().is_err());
        })?;
    }
    Ok(())
}

#[test]
fn a_failed_release_is_reported_once_and_only_in_its_context_on_the_mock() -> Outcome {
    plain_mock().fail("clReleaseMemObject", Status::OutOfResources).run(|| {
        let [rig, other] = [Rig::new(), Rig::new()];
        drop(rig.buffer(&[1]));
        other.queue.marker().unwrap();
        let Err(Error::InDrop { cause }) = rig.queue.marker() else { panic!() };
        assert_eq!(cause.status(), Some(Status::OutOfResources));
        rig.queue.marker().unwrap();
    })
}

#[test]
fn memory_is_kept_if_the_driver_cannot_say_whether_it_is_free_on_the_mock() -> Outcome {
    let silent = |script: cl_mock::Script, function| script.fail(function, Status::OutOfHostMemory);
    let script =
        ["clWaitForEvents", "clGetEventInfo", "clFinish"].into_iter().fold(plain_mock(), silent);
    script.run_commands_late(1).run(|| {
        let rig = Rig::new();
        let data: std::sync::Arc<[u32]> = vec![1].into();
        let write = rig.queue.write_async(&rig.buffer(&[0]), 0, data.clone()).unwrap();
        let failure = write.wait().unwrap_err();
        assert_eq!((failure.error.status(), failure.memory), (Some(Status::OutOfHostMemory), None));
        eventually(|| matches!(rig.queue.marker(), Err(Error::InDrop { .. })));
        assert_eq!(std::sync::Arc::strong_count(&data), 2);
    })
}
