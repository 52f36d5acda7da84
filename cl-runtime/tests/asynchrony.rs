//! Futures, callbacks, user events and non-blocking transfers. `scripts/drivers` runs this on each driver,
//! and `scripts/valgrind` on two.

#![deny(unsafe_code)]

mod common;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::sync::Arc;
use std::sync::mpsc::channel;
use std::task::{Poll, Wake, Waker};
use std::time::Duration;

use cl_runtime::host::Pinned;
use cl_runtime::*;
use common::{Rig, eventually, if_supported, next, refused};
use pollster::block_on;

const COMPLETE: CommandExecutionStatus = CommandExecutionStatus::Complete;
const LEN: usize = 1 << 16;

#[test]
fn transfers_and_events_are_futures() -> Result<()> {
    let rig = Rig::new();
    let (buffer, second) = (rig.buffer(&[0; LEN]), rig.another_queue());
    block_on(async {
        let mut pinned = Pinned::zeroed(&rig.context, LEN)?;
        assert!(pinned.iter().all(|element| *element == 0));
        pinned.fill(3);
        let pinned = rig.queue.write_async(&buffer, 0, pinned)?.await?;
        let filled = rig.queue.fill(&buffer, ..1, 4)?;
        let pinned = second.after([&filled]).read_async(&buffer, 0, pinned)?.await?;
        assert_eq!((pinned[0], pinned[LEN - 1]), (4, 3));
        (&filled).await.and(filled.await)
    })
}

#[test]
fn a_pending_future_is_woken() -> Result<()> {
    struct Signal(std::sync::mpsc::Sender<()>);
    impl Wake for Signal {
        fn wake(self: Arc<Self>) {
            self.0.send(()).unwrap();
        }
    }
    let rig = Rig::new();
    let (gate, buffer, (sender, woken)) =
        (UserEvent::new(&rig.context)?, rig.buffer(&[5]), channel());
    let waker = Waker::from(Arc::new(Signal(sender)));
    let mut context = std::task::Context::from_waker(&waker);
    let mut read = pin!(rig.queue.after([&*gate]).read_async(&buffer, 0, vec![0])?);
    assert!(read.as_mut().poll(&mut context).is_pending());
    assert!(read.as_mut().poll(&mut context).is_pending() && woken.try_recv().is_err());
    gate.set_complete()?;
    next(&woken);
    assert!(matches!(read.poll(&mut context), Poll::Ready(Ok(data)) if data == [5]));
    Ok(())
}

#[test]
fn callbacks_run_once_and_may_panic_or_block() -> Result<()> {
    let rig = Rig::new();
    let (gate, buffer, (sender, results)) =
        (UserEvent::new(&rig.context)?, rig.buffer(&[0]), channel());
    let filled = rig.queue.after([&*gate]).fill(&buffer, .., 6)?;
    filled.on_status(COMPLETE, |_| panic!("this panic is part of the test"))?;
    for status in [CommandExecutionStatus::Submitted, CommandExecutionStatus::Running, COMPLETE] {
        let (queue, buffer, sender) = (rig.queue.clone(), buffer.clone(), sender.clone());
        let gate = gate.clone();
        filled.on_status(status, move |outcome| {
            drop(gate);
            let data = if status == COMPLETE { queue.read_all(&buffer) } else { Ok(vec![6]) };
            sender.send(outcome.and(data)).unwrap();
        })?;
    }
    gate.set_complete()?;
    for _ in 0..3 {
        assert_eq!(next(&results)?, [6]);
    }
    filled.on_status(COMPLETE, move |outcome| sender.send(outcome.map(|()| vec![])).unwrap())?;
    assert!(next(&results)?.is_empty());
    assert!(results.recv().is_err());
    refused(filled.on_status(CommandExecutionStatus::Queued, drop), "no callback for CL_QUEUED");
    Ok(())
}

#[test]
fn a_user_event_can_fail() -> Result<()> {
    let rig = Rig::new();
    let (event, (sender, results)) = (UserEvent::new(&rig.context)?, channel());
    event.on_status(COMPLETE, move |outcome| sender.send(outcome).unwrap())?;
    refused(event.set_failed(Status::Success), "no error code");
    event.set_failed(Status::OutOfResources)?;
    assert!(matches!(next(&results), Err(Error::Terminated { .. })));
    assert!(matches!(block_on(&*event), Err(Error::Terminated { .. })));
    assert!(event.set_complete().is_err());
    Ok(())
}

#[test]
fn a_failed_or_dropped_user_event_terminates_its_commands() -> Result<()> {
    let is_terminated = |outcome| matches!(outcome, Err(Error::Terminated { .. }));
    for is_dropped in [false, true].repeat(5) {
        let rig = Rig::new();
        let (gate, buffer) = (UserEvent::new(&rig.context)?, rig.buffer(&[1; LEN]));
        let read = rig.queue.after([&*gate]).read_async(&buffer, 0, vec![0; LEN])?;
        let other =
            rig.another_queue().after([&rig.queue.fill(&buffer, .., 2)?]).fill(&buffer, .., 3)?;
        let (last, (sender, results)) = (rig.queue.after([&*gate, &other]).marker()?, channel());
        last.on_status(COMPLETE, move |outcome| sender.send(outcome).unwrap())?;
        drop(rig.queue.after([&*gate, &other]).marker()?);
        let event = Event::clone(&gate);
        drop(other);
        if !is_dropped {
            gate.set_failed(Status::OutOfResources)?;
        }
        drop(gate);
        assert!(
            is_terminated(block_on(read).map(drop).map_err(Error::from))
                && is_terminated(next(&results))
        );
        assert!(is_terminated(rig.queue.after([&event]).marker().map(drop)));
    }
    Ok(())
}

#[test]
fn memory_outlives_a_transfer_that_is_dropped_forgotten_or_unwound() -> Result<()> {
    let rig = Rig::new();
    let (gate, buffer) = (UserEvent::new(&rig.context)?, rig.buffer(&[0_u32; 3 * LEN]));
    let pinned = Pinned::zeroed(&rig.context, LEN)?;
    let (gated, shared): (_, Arc<[u32]>) = (rig.queue.after([&*gate]), vec![1; LEN].into());
    drop(gated.write_async(&buffer, 0, Arc::clone(&shared))?);
    std::mem::forget(gated.write_async(&buffer, LEN, vec![2; LEN])?);
    let unwound = catch_unwind(AssertUnwindSafe(|| {
        let _write = gated.write_async(&buffer, 2 * LEN, vec![3; LEN]).unwrap();
        let _reads =
            (gated.read_async(&buffer, 0, vec![0; LEN]), gated.read_async(&buffer, 0, pinned));
        panic!("this panic is part of the test");
    }));
    assert!(unwound.is_err() && Arc::strong_count(&shared) == 2);

    // These would reuse freed memory.
    let bystanders = vec![vec![9_u32; LEN]; 8];
    gate.set_complete()?;
    assert!(rig.queue.read_all(&buffer)? == [[1; LEN], [2; LEN], [3; LEN]].concat());
    assert!(bystanders.iter().flatten().all(|element| *element == 9));
    eventually(|| Arc::strong_count(&shared) == 1);
    Ok(())
}

#[test]
fn a_mapping_outlives_its_objects_and_can_be_forgotten() -> Result<()> {
    let rig = Rig::new();
    let (first, second) = (rig.buffer(&[1; LEN]), rig.buffer(&[2; LEN]));
    std::mem::forget(rig.queue.map_mut(&first, ..)?);
    refused(rig.queue.read_all(&first), "mapped for writing");
    let (mapped, mut pinned) = (rig.queue.map(&second, ..)?, Pinned::zeroed(&rig.context, LEN)?);
    drop((first, second, rig));
    pinned.copy_from_slice(&mapped);
    assert!(*pinned == [2; LEN]);
    Ok(())
}

#[test]
fn a_mapping_can_be_dropped_behind_a_user_event() -> Result<()> {
    let rig = Rig::new();
    let (gate, buffer) = (UserEvent::new(&rig.context)?, rig.buffer(&[0]));
    let mut mapped = rig.queue.map_mut(&buffer, ..)?;
    mapped[0] = 8;
    rig.queue.after([&*gate]).marker()?;
    drop(mapped);
    gate.set_complete()?;
    assert_eq!(rig.queue.read_all(&buffer)?, [8]);
    Ok(())
}

#[test]
fn releases_wait_for_an_awaited_user_event() -> Result<()> {
    let rig = Rig::new();
    let (gate, (sender, released)) = (UserEvent::new(&rig.context)?, channel());
    let (source, target, unused) = (rig.buffer(&[4]), rig.buffer(&[0]), rig.buffer(&[0]));
    unused.as_ref().on_release(move || sender.send(()).unwrap())?;
    let copied = rig.another_queue().after([&*gate]).copy(&source, .., &target, 0)?;
    drop((source, unused));
    assert!(released.recv_timeout(Duration::from_millis(20)).is_err());
    gate.set_complete()?;
    next(&released);
    assert_eq!(rig.queue.after([&copied]).read_all(&target)?, [4]);
    Ok(())
}

#[test]
fn a_context_reports_its_release() -> Result<()> {
    let rig = Rig::new();
    let (sender, released) = channel();
    let is_set = if_supported(rig.context.on_release(move || sender.send(()).unwrap()))?.is_some();
    assert_eq!(is_set, !rig.is_before([3, 0]));
    drop(rig);
    assert_eq!(released.recv_timeout(Duration::from_secs(30)).is_ok(), is_set);
    Ok(())
}
