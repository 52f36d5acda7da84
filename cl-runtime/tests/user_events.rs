//! A user event holds back its own commands and nothing else. `scripts/drivers` runs this on each driver, and
//! `scripts/valgrind` on two.

mod common;
mod mock;

use std::sync::Arc;
use std::sync::mpsc::channel;
use std::time::Duration;

use cl_runtime::shared::{SharedBuffer, Sharing};
use cl_runtime::*;
use common::{Rig, eventually, guarded_rig, if_supported, next, skip};
use mock::{run_late, run_late_on};

const COMPLETE: CommandExecutionStatus = CommandExecutionStatus::Complete;

/// A user event with a marker behind it, on a queue of its own.
fn awaited_gate(rig: &Rig) -> Result<UserEvent> {
    let gate = rig.gate();
    rig.another_queue().after([&*gate]).marker().map(|_| gate)
}

/// A buffer, and a token that has one owner once the driver has deleted that.
fn traced_buffer(rig: &Rig) -> Result<(Buffer<u32>, Arc<()>)> {
    let buffer = rig.buffer(&[0; 16]);
    let token = Arc::new(());
    let held = Arc::clone(&token);
    buffer.as_ref().on_release(move || drop(held)).map(|()| (buffer, token))
}

#[test]
fn held_back_launches_keep_their_arguments() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    let program = rig.build("kernel void set(global uint *x, uint value) { x[0] = value; }");
    let set = program.typed_kernel::<(Buffer<u32>, u32)>("set")?;
    let [first, second] = [rig.buffer(&[0]), rig.buffer(&[0])];
    let gate = rig.gate();
    // SAFETY: each launch writes one element, of a buffer of its own.
    unsafe {
        rig.queue.after([&*gate]).launch(&set, (&first, 1), 1)?;
        rig.queue.launch(&set, (&second, 2), 1)?;
    }
    gate.set_complete()?;
    assert_eq!([rig.queue.read_all(&first)?, rig.queue.read_all(&second)?], [[1], [2]]);
    Ok(())
}

#[test]
fn a_mapping_does_not_wait_for_a_sibling_or_a_reader() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    let whole = rig.buffer::<u32>(&[0; 2048]);
    let [low, high] = [whole.sub_buffer(0..1024)?, whole.sub_buffer(1024..2048)?];
    let second = rig.another_queue();
    let gate = rig.gate();
    rig.queue.after([&*gate]).fill(&low, .., 1)?;
    second.map_mut(&high, ..)?.fill(2);
    let read = rig.queue.read_async(&high, 0, vec![0])?;
    assert_eq!(second.map(&high, ..)?[0], 2);
    gate.set_complete()?;
    assert_eq!(read.wait()?, [2]);
    let mut halves = [second.map_mut(&whole, ..1024)?, second.map_mut(&whole, 1024..)?];
    let [low, high] = &mut halves;
    low.swap_with_slice(high);
    drop(halves);
    assert!(second.read_all(&whole)? == [[2; 1024], [1; 1024]].concat());
    Ok(())
}

#[test]
fn a_waiting_mapping_lets_another_thread_enqueue_before_it_sets_the_user_event() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    let buffer = rig.buffer(&[1; 4]);
    let gate = rig.gate();
    let pause = || std::thread::sleep(Duration::from_millis(50));
    std::thread::scope(|scope| {
        let reader = scope.spawn(|| rig.queue.after([&*gate]).read_all(&buffer));
        pause();
        let mapper = scope.spawn(|| rig.another_queue().map_mut(&buffer, ..).map(|it| it[0]));
        pause();
        let read = rig.another_queue().read_async(&buffer, 0, vec![0; 4]).map_err(Error::from);
        gate.set_complete()?;
        let outcomes = [
            read.and_then(|read| Ok(read.wait()?[0])),
            reader.join().unwrap().map(|data| data[0]),
            mapper.join().unwrap(),
        ];
        // On a slow machine the mapping may come first, and refuse a read.
        assert!(
            outcomes.iter().all(|it| matches!(it, Ok(1) | Err(Error::Mapped { .. }))),
            "{outcomes:?}"
        );
        Ok(())
    })
}

#[test]
fn memory_is_usable_as_soon_as_it_is_unmapped() -> Result<()> {
    fn round_trips(queue: &Queue, buffer: &Buffer<u32>) -> Result<bool> {
        (0..20).try_fold(true, |is_right, value| {
            queue.map_mut(buffer, ..)?[0] = value;
            Ok(is_right && queue.read_all(buffer)? == [value])
        })
    }
    let (_watchdog, rig) = guarded_rig();
    let gate = awaited_gate(&rig)?;
    let buffer = rig.buffer(&[0]);
    assert!(round_trips(&rig.queue, &buffer)?);
    let (sender, results) = channel();
    let queue = rig.queue.clone();
    rig.queue
        .marker()?
        .on_status(COMPLETE, move |_| sender.send(round_trips(&queue, &buffer)).unwrap())?;
    assert!(next(&results)?);
    gate.set_complete()
}

#[test]
fn a_future_does_not_wait_for_another_queue_s_user_event() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    let gate = rig.gate();
    let (sender, opened) = channel();
    let held_back = rig.another_queue().after([&*gate]).marker()?;
    held_back.on_status(COMPLETE, move |outcome| sender.send(outcome).unwrap())?;
    let read = rig.queue.read_async(&rig.buffer(&[7]), 0, vec![0])?;
    assert_eq!(pollster::block_on(read)?, [7]);
    gate.set_complete().and_then(|()| next(&opened))
}

#[test]
fn each_callback_sets_the_next_user_event() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    let buffer = rig.buffer(&[0]);
    let first = rig.gate();
    let mut gate = first.clone();
    for value in 1..=50 {
        let filled = rig.queue.after([&*gate]).fill(&buffer, .., value)?;
        gate = rig.gate();
        let next = gate.clone();
        filled.on_status(COMPLETE, move |_| next.set_complete().unwrap())?;
    }
    first.set_complete()?;
    assert_eq!(rig.queue.after([&*gate]).read_all(&buffer)?, [50]);
    Ok(())
}

#[test]
fn a_pipeline_releases_each_frame_while_later_ones_are_held_back() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    let elsewhere = awaited_gate(&Rig::new())?;
    let mut frames = std::collections::VecDeque::new();
    for frame in 0..12 {
        let (buffer, token) = traced_buffer(&rig)?;
        let gate = rig.gate();
        let filled = rig.queue.after([&*gate]).fill(&buffer, .., frame)?;
        drop(buffer);
        frames.push_back((gate, filled, token));
        if frame > 0 {
            let (gate, filled, token) = frames.pop_front().unwrap();
            assert_eq!(Arc::strong_count(&token), 2);
            gate.set_complete().and_then(|()| filled.wait())?;
            drop((gate, filled));
            eventually(|| Arc::strong_count(&token) == 1);
        }
    }
    frames[0].0.set_complete().and(elsewhere.set_complete())
}

#[test]
fn a_user_event_of_another_context_puts_off_no_release() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    let elsewhere = awaited_gate(&Rig::new())?;
    let (_, token) = traced_buffer(&rig)?;
    eventually(|| Arc::strong_count(&token) == 1);
    let shared = SharedBuffer::zeroed(&rig.context, Sharing::CoarseSvm, rig.large_len());
    if let Some(shared) = if_supported(shared)? {
        let filled = rig.queue.fill_shared(&shared, .., 1_u32)?;
        // The drop waits, and leaves nothing for the thread that sets the user event.
        drop(shared);
        assert!(filled.outcome().is_some());
    }
    elsewhere.set_complete()
}

#[test]
fn two_wrappers_of_a_context_share_its_user_events() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    // SAFETY: the context is live.
    let context = unsafe { Context::retain(rig.context.as_ptr()) }?;
    let gate = UserEvent::new(&context)?;
    let (buffer, token) = traced_buffer(&rig)?;
    Queue::new(&context, &rig.device, Default::default())?.after([&*gate]).marker()?;
    drop(buffer);
    std::thread::sleep(Duration::from_millis(20));
    assert_eq!(Arc::strong_count(&token), 2);
    gate.set_complete()?;
    eventually(|| Arc::strong_count(&token) == 1);
    Ok(())
}

#[test]
fn an_unused_user_event_lets_no_blocking_write_be_overtaken() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    let Some(queue) = rig.out_of_order_queue() else {
        return skip("the device has no out-of-order queue");
    };
    let unused = rig.gate();
    let buffer = Buffer::<u32>::zeroed(&rig.context, MemFlags::READ_WRITE, rig.large_len())?;
    for _ in 0..8 {
        queue.after([&queue.fill(&buffer, .., 1)?]).fill(&buffer, .., 2)?;
        queue.write(&buffer, 0, &[3])?;
        queue.finish()?;
        assert_eq!(*queue.map(&buffer, ..2)?, [3, 2]);
    }
    unused.set_complete()
}

#[test]
fn a_blocking_call_follows_all_but_the_commands_that_are_held_back() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    if rig.is("NVIDIA") {
        return skip("a user event holds back the whole queue on NVIDIA");
    }
    let Some(queue) = rig.out_of_order_queue() else {
        return skip("the device has no out-of-order queue");
    };
    let large = Buffer::<u32>::zeroed(&rig.context, MemFlags::READ_WRITE, rig.large_len())?;
    let small = rig.buffer(&[0]);
    let gate = rig.gate();
    let held_back = queue.after([&*gate]).fill(&small, .., 1)?;
    queue.after([&queue.fill(&large, .., 2)?]).marker()?;
    queue.write(&large, 0, &[3])?;
    assert_eq!(*queue.map(&large, ..2)?, [3, 2]);
    if let Some(shared) =
        if_supported(SharedBuffer::from_slice(&rig.context, Sharing::FineSvm, &[4]))?
    {
        assert_eq!(*queue.map_shared(&shared, ..)?, [4]);
    }
    assert!(held_back.outcome().is_none());
    gate.set_complete()?;
    assert_eq!(queue.read_all(&small)?, [1]);
    Ok(())
}

#[test]
fn a_barrier_with_a_wait_list_follows_the_last_barrier() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    let queue = rig.out_of_order_queue().unwrap_or(rig.another_queue());
    let buffer = rig.buffer(&[0]);
    let gates = [rig.gate(), rig.gate()];
    queue.after([&*gates[0]]).barrier()?;
    queue.after([&*gates[1]]).barrier()?;
    let filled = queue.fill(&buffer, .., 7)?;
    gates[1].set_complete()?;
    queue.flush()?;
    std::thread::sleep(Duration::from_millis(100));
    assert_ne!(filled.command_execution_status()?, CommandExecutionStatus::Complete);
    gates[0].set_complete()?;
    assert_eq!(queue.read_all(&buffer)?, [7]);
    Ok(())
}

#[test]
fn commands_follow_a_barrier() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    let queue = rig.out_of_order_queue().unwrap_or(rig.another_queue());
    let large = Buffer::<u32>::zeroed(&rig.context, MemFlags::READ_WRITE, rig.large_len())?;
    let small = rig.buffer(&[0]);
    let done = queue.marker()?;
    let followers: [&dyn Fn() -> Result<Event>; 3] =
        [&|| queue.fill(&small, .., 1), &|| queue.marker(), &|| queue.after([&done]).marker()];
    for follower in followers {
        let fills = [queue.fill(&large, .., 1)?, queue.fill(&large, .., 1)?];
        queue.barrier()?;
        follower()?.wait()?;
        assert!(fills.iter().all(|filled| filled.outcome().is_some()));
    }
    Ok(())
}

#[test]
#[allow(unsafe_code)]
fn other_code_can_complete_a_user_event_and_finish_its_queue() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    if rig.is("Oclgrind") || rig.is("Clover") {
        return skip("the driver is not thread-safe, and raw calls do not take the runtime's lock");
    }
    let queue = rig.out_of_order_queue().unwrap_or(rig.another_queue());
    let buffer = Buffer::<u32>::zeroed(&rig.context, MemFlags::READ_WRITE, rig.large_len())?;
    let gate = rig.gate();
    let first = rig.queue.after([&*gate]).fill(&buffer, .., 1)?;
    let second = queue.after([&first]).fill(&buffer, .., 2)?;
    // SAFETY: the objects are live.
    let statuses = unsafe {
        [cl_api::clSetUserEventStatus(gate.as_ptr(), 0), cl_api::clFinish(queue.as_ptr())]
    };
    assert_eq!(statuses, [0, 0]);
    assert!(rig.queue.read_all(&buffer)?.iter().all(|value| *value == 2));
    second.wait()
}

#[test]
fn a_command_that_was_held_back_keeps_its_place() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    let queue = rig.out_of_order_queue().unwrap_or(rig.another_queue());
    let large = Buffer::<u32>::zeroed(&rig.context, MemFlags::READ_WRITE, rig.large_len())?;
    let small = rig.buffer(&[0]);
    let slow_work = |gate: &UserEvent| {
        (0..4).try_for_each(|_| rig.queue.after([&**gate]).fill(&large, .., 1).map(drop))?;
        rig.queue.marker()
    };
    let assert_follows = |later: Event, earlier: &Event| {
        later.wait().inspect(|()| assert!(earlier.outcome().is_some()))
    };

    // It follows its wait list.
    let gate = rig.gate();
    let slow = slow_work(&gate)?;
    let later = queue.after([&slow]).fill(&small, .., 1)?;
    gate.set_complete()?;
    assert_follows(later, &slow)?;

    // As a barrier, it is followed.
    let gate = rig.gate();
    let slow = slow_work(&gate)?;
    queue.after([&slow]).barrier()?;
    gate.set_complete()?;
    assert_follows(queue.fill(&small, .., 1)?, &slow)?;

    // It follows a barrier that nothing holds back.
    let slow = slow_work(&gate)?;
    queue.after([&slow]).barrier()?;
    let gate = rig.gate();
    let later = queue.after([&*gate]).fill(&small, .., 1)?;
    gate.set_complete()?;
    assert_follows(later, &slow)?;

    // As a marker, it follows all earlier commands.
    let slow = slow_work(&gate)?;
    queue.after([&slow]).fill(&small, .., 1)?;
    let gate = rig.gate();
    queue.after([&*gate]).marker()?;
    let later = queue.marker()?;
    gate.set_complete()?;
    assert_follows(later, &slow)
}

#[test]
fn a_command_that_was_held_back_has_its_profile() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    let flags = CommandQueueProperties::PROFILING_ENABLE
        | CommandQueueProperties::OUT_OF_ORDER_EXEC_MODE_ENABLE;
    let queue =
        Queue::new(&rig.context, &rig.device, flags & rig.device.queue_on_host_properties()?)?;
    let gate = rig.gate();
    let filled = queue.after([&*gate]).fill(&rig.buffer(&[0]), .., 1)?;
    gate.set_complete()?;
    filled.wait()?;
    assert!(filled.start()? <= filled.end()?);
    assert_eq!(filled.command_queue()?, Some(queue));
    Ok(())
}

#[test]
fn all_of_that_holds_on_the_mock() -> Result<(), cl_mock::Error> {
    run_late(&[
        a_mapping_does_not_wait_for_a_sibling_or_a_reader,
        a_waiting_mapping_lets_another_thread_enqueue_before_it_sets_the_user_event,
        memory_is_usable_as_soon_as_it_is_unmapped,
        a_future_does_not_wait_for_another_queue_s_user_event,
        each_callback_sets_the_next_user_event,
        a_pipeline_releases_each_frame_while_later_ones_are_held_back,
        a_user_event_of_another_context_puts_off_no_release,
        two_wrappers_of_a_context_share_its_user_events,
        an_unused_user_event_lets_no_blocking_write_be_overtaken,
        a_blocking_call_follows_all_but_the_commands_that_are_held_back,
    ])
}

#[test]
fn intel_s_workaround_keeps_the_order_on_the_mock() -> Result<(), cl_mock::Error> {
    run_late_on(
        cl_mock::Script::shipped("intel-cpu")?,
        &[
            a_blocking_call_follows_all_but_the_commands_that_are_held_back,
            a_barrier_with_a_wait_list_follows_the_last_barrier,
            other_code_can_complete_a_user_event_and_finish_its_queue,
            a_command_that_was_held_back_keeps_its_place,
        ],
    )
}
