//! The program's threads, the runtime's and the driver's. `scripts/drivers` runs this on each driver.

mod common;
mod mock;

use std::collections::HashSet;
use std::ptr::{null, null_mut};
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{Sender, channel};

use cl_runtime::shared::{SharedBuffer, Sharing};
use cl_runtime::*;
use common::{Rig, eventually, guarded_rig, if_supported, next, skip};
use mock::{plain_mock, run_late};

type Outcome = Result<(), cl_mock::Error>;

const COMPLETE: CommandExecutionStatus = CommandExecutionStatus::Complete;

fn on_threads(count: u32, work: impl Fn(u32) -> Result<()> + Sync) -> Result<()> {
    let work = &work;
    std::thread::scope(|scope| {
        let threads = Vec::from_iter((0..count).map(|index| scope.spawn(move || work(index))));
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })
}

#[test]
fn threads_share_a_driver() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    on_threads(8, |index| {
        let own = Rig::new();
        for round in 0..200 {
            let rig = if round % 2 == 0 { &rig } else { &own };
            let buffer = rig.buffer(&[0; 256]);
            rig.queue.fill(&buffer, .., index + round)?;
            assert!(rig.queue.read_all(&buffer)? == [index + round; 256]);
        }
        Ok(())
    })
}

#[test]
fn two_threads_map_for_reading() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    let buffer = rig.buffer(&[5_u32; 1024]);
    let in_place = Buffer::from_vec(&rig.context, MemFlags::READ_WRITE, vec![7_u32; 1024])?;
    let shared =
        if_supported(SharedBuffer::from_slice(&rig.context, Sharing::CoarseSvm, &[6_u32; 1024]))?;
    on_threads(2, |index| {
        let queue = rig.another_queue();
        for _ in 0..3000 {
            assert_eq!(queue.map(&buffer, ..)?[1023], 5);
            assert_eq!(queue.map(&in_place, ..=index as usize)?[0], 7);
            if let Some(shared) = &shared {
                let mapped = queue.map_shared(shared, ..)?;
                assert_eq!(mapped[1023], 6);
                mapped.unmap()?;
            }
        }
        Ok(())
    })
}

#[test]
fn threads_allocate_shared_memory() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    on_threads(3, |index| {
        for _ in 0..200 {
            let shared = SharedBuffer::from_slice(&rig.context, Sharing::CoarseSvm, &[index; 4096]);
            let Some(shared) = if_supported(shared)? else { return skip("the device has no SVM") };
            assert_eq!(rig.queue.map_shared(&shared, ..)?[4095], index);
        }
        Ok(())
    })
}

#[test]
fn a_busy_queue_can_be_dropped() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    for _ in 0..20 {
        let queue = rig.out_of_order_queue().unwrap_or(rig.another_queue());
        let buffer =
            Buffer::<u32>::zeroed(&rig.context, MemFlags::READ_WRITE, rig.large_len() / 4)?;
        queue.fill(&buffer, .., 1)?;
        drop(queue);
        assert_eq!(rig.queue.map(&buffer, ..)?[buffer.len() - 1], 1);
    }
    Ok(())
}

#[test]
fn finish_waits_for_the_commands_of_other_code() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    let len = rig.large_len();
    let buffer = rig.buffer(&vec![1_u32; len]);
    for queue in [Some(rig.queue.clone()), rig.out_of_order_queue()].into_iter().flatten() {
        let mut data = vec![0_u32; len];
        let (memory, target) = (buffer.as_ptr(), data.as_mut_ptr().cast());
        // SAFETY: the objects are live and not mapped, and the vector has these bytes until the queue is finished.
        let status = unsafe {
            cl_api::clEnqueueReadBuffer(
                queue.as_ptr(),
                memory,
                0,
                0,
                4 * len,
                target,
                0,
                null(),
                null_mut(),
            )
        };
        assert_eq!(status, 0);
        queue.finish()?;
        // An event would not do: rusticl updates its status late.
        assert_eq!([data[len - 1], data[0]], [1, 1]);
    }
    Ok(())
}

#[test]
fn finish_waits_for_flushed_commands() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    let buffer = Buffer::<u32>::zeroed(&rig.context, MemFlags::READ_WRITE, rig.large_len())?;
    for value in 0..5 {
        let filled = rig.queue.fill(&buffer, .., value)?;
        rig.queue.flush().and_then(|()| rig.queue.finish())?;
        assert_eq!(filled.command_execution_status()?, COMPLETE);
    }
    Ok(())
}

#[test]
fn a_release_callback_may_own_other_objects() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    let token = Arc::new(());
    for value in 0..300 {
        let buffer = rig.buffer(&[0]);
        let owned = (rig.buffer(&[0]), rig.another_queue(), Arc::clone(&token));
        buffer.as_ref().on_release(move || drop(owned))?;
        rig.queue.fill(&buffer, .., value)?;
        assert_eq!(rig.queue.read_all(&buffer)?, [value]);
    }
    drop(rig);
    eventually(|| Arc::strong_count(&token) == 1);
    Ok(())
}

#[test]
fn each_callback_enqueues_the_next_command() -> Result<()> {
    fn count_down(queue: Queue, buffer: Buffer<u32>, left: u32, done: Sender<Result<Vec<u32>>>) {
        if left == 0 {
            let data = queue.read_all(&buffer);
            drop((queue, buffer));
            return done.send(data).unwrap();
        }
        let filled = queue.fill(&buffer, .., left).unwrap();
        filled.on_status(COMPLETE, move |_| count_down(queue, buffer, left - 1, done)).unwrap();
    }
    let (_watchdog, rig) = guarded_rig();
    let (done, result) = channel();
    count_down(rig.queue.clone(), rig.buffer(&[0]), 20_000, done);
    assert_eq!(next(&result)?, [1]);
    Ok(())
}

#[test]
fn a_callback_that_blocks_holds_up_no_future_and_no_release() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    let (started, has_started) = channel();
    let (unblock, blocker) = channel::<()>();
    rig.queue.marker()?.on_status(COMPLETE, move |_| {
        started.send(()).unwrap();
        blocker.recv().unwrap_err();
    })?;
    next(&has_started);
    let data: Arc<[u32]> = vec![1; 64].into();
    let buffer = rig.buffer(&data);
    let gate = rig.gate();
    drop(rig.queue.after([&*gate]).write_async(&buffer, 0, Arc::clone(&data))?);
    gate.set_complete()?;
    pollster::block_on(rig.queue.marker()?)?;
    eventually(|| Arc::strong_count(&data) == 1);
    drop(unblock);
    Ok(())
}

#[test]
fn all_of_that_holds_on_the_mock() -> Outcome {
    run_late(&[
        threads_share_a_driver,
        a_busy_queue_can_be_dropped,
        finish_waits_for_flushed_commands,
        a_release_callback_may_own_other_objects,
        a_callback_that_blocks_holds_up_no_future_and_no_release,
    ])
}

#[test]
fn our_threads_run_only_while_they_have_work_on_the_mock() -> Outcome {
    let count_ours = || {
        let names = std::fs::read_dir("/proc/self/task").unwrap().flatten();
        let names = names.filter_map(|task| std::fs::read_to_string(task.path().join("comm")).ok());
        names.filter(|name| name.starts_with("cl-runtime")).count()
    };
    plain_mock().run(|| {
        let rig = Rig::new();
        let gate = rig.gate();
        rig.queue.read_all(&rig.buffer(&[0])).unwrap();
        assert_eq!(count_ours(), 0);
        gate.on_status(COMPLETE, drop).unwrap();
        eventually(|| count_ours() == 2);
        gate.set_complete().unwrap();
        eventually(|| count_ours() == 0);
    })
}

/// Only a process's first query can race, so this starts processes.
#[test]
fn threads_make_the_first_query_for_extensions() -> Result<()> {
    const IS_CHILD: &str = "FIRST_QUERY_CHILD";
    if std::env::var_os(IS_CHILD).is_none() {
        let mut command = std::process::Command::new(std::env::current_exe().unwrap());
        command.args(["--exact", "threads_make_the_first_query_for_extensions"]).env(IS_CHILD, "1");
        for child in (0..10).map(|_| command.output().unwrap()) {
            assert!(child.status.success(), "{child:?}");
        }
        return Ok(());
    }
    let device = platforms()?[0].devices()?.remove(0);
    let platform = device.platform()?;
    let query = || Ok::<_, Error>((device.extensions()?, platform.extensions()?));
    let waiting = AtomicU32::new(2);
    on_threads(2, |_| {
        // A barrier would wake the threads too far apart.
        waiting.fetch_sub(1, SeqCst);
        while waiting.load(SeqCst) > 0 {
            std::hint::spin_loop();
        }
        let first = query()?;
        assert_eq!(first, query()?);
        assert_eq!(first.0.iter().collect::<HashSet<_>>().len(), first.0.iter().count());
        Ok(())
    })
}

#[test]
fn threads_wait_for_queues_of_both_kinds() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    let shared = rig.out_of_order_queue().unwrap_or(rig.another_queue());
    // Intel's driver needs more waiting threads than cores.
    let threads = 2 * std::thread::available_parallelism().unwrap().get() as u32;
    let rounds = if rig.is("Intel") { 5000 } else { 50 };
    on_threads(threads.min(64), |index| {
        let own = rig.another_queue();
        let buffer = rig.buffer(&[0; 1 << 14]);
        for round in 0..rounds {
            let queue = if (index + round) % 3 == 0 { &own } else { &shared };
            queue.fill(&buffer, .., round)?.wait()?;
            if round % 100 == 0 {
                let brief = rig.out_of_order_queue().unwrap_or(rig.another_queue());
                assert!(brief.read_all(&buffer)? == [round; 1 << 14]);
            }
        }
        Ok(())
    })
}

#[test]
fn an_event_has_its_outcome_once_a_later_command_has_ended() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    // Other threads make the driver's own fall behind.
    on_threads(4, |_| {
        let (queue, buffer) = (rig.another_queue(), rig.buffer(&[0; 4]));
        for round in 0..300 {
            let filled = queue.fill(&buffer, .., round)?;
            match round % 3 {
                0 => queue.finish()?,
                1 => queue.marker()?.wait()?,
                _ => assert_eq!(queue.read_all(&buffer)?, [round; 4]),
            }
            assert!(matches!(filled.outcome(), Some(Ok(()))), "round {round}");
        }
        Ok(())
    })
}
