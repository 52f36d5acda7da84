//! The pool, and commands without events. `scripts/drivers` runs this on each driver.

mod common;
mod mock;

use cl_mock::Recorded;
use cl_runtime::command::Region;
use cl_runtime::pool::Pool;
use cl_runtime::prelude::*;
use cl_runtime::shared::{SharedBuffer, Sharing};
use cl_runtime::*;
use common::{Rig, guarded_rig, if_supported, refused, skip};
use mock::{plain_mock, run_late};

const SOURCE: &str = "kernel void add(global uint *x, uint n) { x[get_global_id(0)] += n; }";

fn allocations(pool: &Pool) -> u64 {
    pool.statistics().allocations
}

/// Leaves a block with sevens in the pool, while their fill is still pending.
fn soil(pool: &Pool, queue: &Queue, len: usize) -> Result<()> {
    queue.without_event().fill(&pool.zeroed(len)?, .., 7_u32)
}

#[test]
fn memory_is_reused_and_shows_no_earlier_data() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    let (queue, pool) = (&rig.queue, Pool::new(&rig.queue));
    for len in [1000, 970, 1024, 961] {
        soil(&pool, queue, 1024)?;
        let zeros = pool.zeroed::<u32>(len)?;
        assert_eq!((zeros.len(), queue.read_all(&zeros)?), (len, vec![0; len]));
        refused(queue.fill(&zeros, ..len + 1, 1), "out of bounds");
        drop(zeros);

        soil(&pool, queue, 1024)?;
        queue.finish()?;
        assert_eq!(queue.read_all(&pool.from_slice(&vec![3_u32; len])?)?, vec![3; len]);
    }
    let statistics = pool.statistics();
    assert_eq!((statistics.allocations, statistics.reuses), (1, 15));
    assert_eq!((statistics.held_bytes, statistics.lent_bytes), (4096, 0));

    // Other code sees the whole block.
    soil(&pool, queue, 1024)?;
    let short = pool.zeroed::<u8>(3901)?;
    // SAFETY: the buffer is live, and is not mapped.
    let whole = unsafe { Buffer::<u8>::retain(short.as_ptr()) }?;
    assert_eq!(rig.another_queue().read_all(&whole)?, [0; 4096]);
    assert!(pool.zeroed::<u32>(0)?.is_empty() && pool.from_slice::<u8>(&[])?.is_empty());
    refused(pool.zeroed::<u8>(1 << 60), "CL_DEVICE_MAX_MEM_ALLOC_SIZE");
    Ok(())
}

#[test]
fn other_queues_and_mappings_follow_the_zeros() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    let len = rig.large_len();
    let others = [Some(rig.another_queue()), rig.out_of_order_queue()];
    for own in [Some(rig.queue.clone()), rig.out_of_order_queue()].into_iter().flatten() {
        let pool = Pool::new(&own);
        let reused = || {
            soil(&pool, &own, len)?;
            if own != rig.queue {
                own.finish()?;
            }
            pool.zeroed::<u32>(len)
        };
        for queue in others.iter().flatten().chain([&own]) {
            let (zeros, mut last) = (reused()?, [1]);
            queue.read(&zeros, len - 1, &mut last)?;
            assert_eq!(last, [0]);
            drop(zeros);
            assert_eq!(queue.map(&reused()?, len - 1..)?[..], [0]);

            let ones = reused()?;
            queue.fill(&ones.sub_buffer(len - 1024..len)?, .., 1)?.wait()?;
            own.finish()?;
            assert_eq!(own.map(&ones, len - 1025..len - 1023)?[..], [0, 1]);
        }
        assert_eq!(allocations(&pool), 1);
    }
    Ok(())
}

#[test]
fn uninitialized_memory_is_written_after_its_old_commands_and_cleared_for_the_next() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    let (len, other) = (rig.large_len(), rig.another_queue());
    for own in [Some(rig.queue.clone()), rig.out_of_order_queue()].into_iter().flatten() {
        let pool = Pool::new(&own);
        for round in 0..4 {
            soil(&pool, &own, len)?;
            if own != rig.queue {
                own.finish()?;
            }
            // SAFETY: only the last element is read, after it has been written.
            let short = unsafe { pool.uninitialized::<u32>(len - 8) }?;
            if round % 2 == 0 {
                other.write(&short, len - 9, &[round])?;
            } else {
                other.map_mut(&short, len - 9..)?[0] = round;
            }
            own.finish()?;
            assert_eq!(other.map(&short, len - 9..)?[..], [round]);
            drop(short);
            other.finish()?;
            assert_eq!(own.map(&pool.zeroed::<u32>(len)?, len - 9..)?[..], [0; 9]);
        }
        assert_eq!(allocations(&pool), 1);
    }
    Ok(())
}

/// Ends a use of some memory, and tells whether that still had its data.
type LetGo = Box<dyn FnOnce() -> Result<bool>>;

#[test]
fn memory_that_may_still_be_used_is_not_handed_out() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    let (queue, other) = (&rig.queue, rig.another_queue());
    // The pool must allocate while what `keep` returns is there, and not afterwards.
    let is_kept_by = |keep: &dyn Fn(Buffer<u32>) -> Result<LetGo>| {
        let pool = Pool::new(queue);
        let let_go = keep(pool.from_slice(&[5; 4096])?)?;
        let second = pool.zeroed::<u32>(4096)?;
        assert_eq!(allocations(&pool), 2);
        assert!(let_go()?);
        other.finish()?;
        assert_eq!(queue.read_all(&pool.zeroed::<u32>(4096)?)?, [0; 4096]);
        assert_eq!((allocations(&pool), second.len()), (2, 4096));
        Ok::<(), Error>(())
    };
    is_kept_by(&|buffer| {
        let mapped = queue.map(&buffer, ..1)?;
        Ok(Box::new(move || Ok(mapped[..] == [5])))
    })?;
    is_kept_by(&|buffer| {
        let (part, other) = (buffer.sub_buffer(1024..1025)?, other.clone());
        Ok(Box::new(move || Ok(other.read_all(&part)? == [5])))
    })?;
    is_kept_by(&|buffer| {
        let gate = rig.gate();
        let read = other.after([&*gate]).read_async(&buffer, 0, vec![0])?;
        Ok(Box::new(move || {
            gate.set_complete()?;
            Ok(read.wait()? == [5])
        }))
    })?;
    let format =
        ImageFormat { channel_order: ChannelOrder::Rgba, channel_type: ChannelType::UnsignedInt8 };
    let line = |buffer: &Buffer<u32>| Image::from_buffer(buffer, format, ImageShape::Line(4));
    if if_supported(line(&rig.buffer(&[0; 4])))?.is_some() {
        is_kept_by(&|buffer| {
            let (image, other) = (line(&buffer)?, other.clone());
            Ok(Box::new(move || Ok(other.read_image_all::<u32>(&image)? == [5; 4])))
        })?;
    }
    #[cfg(all(feature = "extensions", feature = "beta"))]
    if if_supported(ext::CommandBuffer::record(&other))?.is_some() {
        is_kept_by(&|buffer| {
            let (mut recorder, other) = (ext::CommandBuffer::record(&other)?, other.clone());
            recorder.fill(&buffer, .., 9)?;
            let commands = recorder.finish()?;
            // SAFETY: it has no launch.
            Ok(Box::new(move || unsafe { other.replay(&commands) }?.wait().map(|()| true)))
        })?;
    }
    Ok(())
}

#[test]
fn memory_that_cannot_be_followed_goes_back_to_the_driver() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    let program = rig.build(SOURCE);
    let (typed, untyped) =
        (program.typed_kernel::<(Buffer<u32>, u32)>("add")?, program.kernel("add")?);
    let is_held_after = |act: &dyn Fn(Buffer<u32>) -> Result<()>| {
        let pool = Pool::new(&rig.queue);
        pool.zeroed(2048).and_then(act).unwrap();
        assert_eq!(pool.statistics().lent_bytes, 0);
        pool.statistics().held_bytes > 0
    };
    assert!(is_held_after(&|buffer| {
        let queue = &rig.queue;
        // SAFETY: the one work-item has an element.
        unsafe { queue.launch(&typed, (&buffer, 1), 1) }?;
        queue.write(&buffer, 1, &[2])?;
        queue.copy(&buffer, ..2, &buffer, 2)?;
        queue.map_mut(&buffer, 4..5)?[0] = 3;
        assert_eq!(queue.read_all(&buffer)?[..5], [1, 2, 1, 2, 3]);
        assert!(buffer == buffer.clone() && format!("{buffer:?}").starts_with("Buffer"));
        assert_eq!(buffer.size()?, 8192);
        Ok(())
    }));
    // SAFETY: the kernel declares a buffer there.
    assert!(!is_held_after(&|buffer| unsafe { untyped.set_arg(0, &buffer) }));
    // SAFETY: the kernel declares a buffer there.
    assert!(!is_held_after(&|buffer| unsafe {
        untyped.set_arg(0, &buffer.sub_buffer(1024..1025)?)
    }));
    // SAFETY: the reference is given up.
    let round_trip = |buffer: Buffer<u32>| unsafe { Buffer::<u32>::adopt(buffer.into_raw()?) };
    assert!(!is_held_after(&|buffer| round_trip(buffer).map(drop)));
    assert!(!is_held_after(&|buffer| buffer.as_ref().on_release(|| ())));
    Ok(())
}

#[test]
fn a_user_event_neither_delays_nor_cancels_the_zeros() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    let (other, pool, gate) = (rig.another_queue(), Pool::new(&rig.queue), rig.gate());
    let pair = [pool.from_slice(&[7_u32; 64])?, pool.from_slice(&[7_u32; 64])?];
    drop(pair);
    let earlier = pool.zeroed::<u32>(64)?;
    let gated = rig.queue.after([&*gate]).marker()?;
    let later = pool.zeroed::<u32>(64)?;
    assert_eq!((other.read_all(&earlier)?, other.read_all(&later)?), (vec![0; 64], vec![0; 64]));
    assert_eq!(allocations(&pool), 2);

    gate.set_failed(Status::OutOfResources)?;
    assert!(gated.wait().is_err());
    other.fill(&later, .., 7)?.wait()?;
    drop(later);
    assert_eq!(other.read_all(&pool.zeroed::<u32>(64)?)?, [0; 64]);
    Ok(())
}

#[test]
fn a_pool_holds_a_bounded_amount_on_any_thread() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    let pool = Pool::new(&rig.queue).max_bytes(40_000);
    let work = |seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        let queue = if seed == 0 { rig.another_queue() } else { rig.queue.clone() };
        for _ in 0..150 {
            let buffer = pool.zeroed::<u32>(random.usize(1..3000)).unwrap();
            assert!(queue.read_all(&buffer).unwrap().iter().all(|value| *value == 0));
            queue.without_event().fill(&buffer, .., 7).unwrap();
            assert!(pool.statistics().held_bytes <= 40_000);
        }
    };
    std::thread::scope(|scope| (0..3).for_each(|seed| _ = scope.spawn(move || work(seed))));
    assert!(pool.statistics().reuses > 0 && pool.statistics().held_bytes > 0);

    let outlasting = pool.from_slice(&[4; 100_000])?;
    pool.trim();
    drop(pool.zeroed::<u8>(40_961)?);
    assert_eq!(pool.statistics().held_bytes, 0);
    drop(pool);
    assert_eq!(rig.queue.read_all(&outlasting)?[99_999], 4);
    Ok(())
}

#[test]
fn commands_without_events_keep_their_order_and_their_memory() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    let len = rig.large_len();
    let target = Buffer::<u32>::zeroed(&rig.context, MemFlags::READ_WRITE, len)?;
    let queue = rig.another_queue();
    let source = Buffer::from_vec(&rig.context, MemFlags::READ_WRITE, vec![1; len])?;
    queue.without_event().fill(&source, 1.., 2)?;
    queue.without_event().copy(&source, .., &target, 0)?;
    let pair = |start| Region::new([start], [2]).within([len]);
    queue.without_event().copy_rect(&source, pair(0), &target, pair(1))?;
    queue.without_event().fill(&target.cast::<[u32; 3]>(), 1..2, [3, 4, 5])?;
    queue.without_event().fill(&target, 0..0, 9)?;
    refused(queue.without_event().fill(&target, ..len + 1, 0), "out of bounds");
    drop((source, queue));
    let mapped = rig.queue.map(&target, ..)?;
    assert_eq!((&mapped[..7], mapped[len - 1]), (&[1, 1, 2, 3, 4, 5, 2][..], 2));
    assert!(matches!(rig.queue.without_event().fill(&target, .., 0), Err(Error::Mapped { .. })));
    drop(mapped);

    if let Some(queue) = rig.out_of_order_queue() {
        let gate = rig.gate();
        queue.after([&*gate]).without_event().fill(&target, .., 6)?;
        gate.set_complete()?;
        assert_eq!(rig.queue.map(&target, len - 1..)?[..], [6]);
    }
    if let Some(first) =
        if_supported(SharedBuffer::<u32>::zeroed(&rig.context, Sharing::CoarseSvm, len))?
    {
        let second = SharedBuffer::zeroed(&rig.context, Sharing::CoarseSvm, len)?;
        rig.queue.without_event().fill_shared(&first, .., 8)?;
        rig.queue.without_event().copy_shared(&first, .., &second, 0)?;
        drop(first);
        assert_eq!(rig.another_queue().map_shared(&second, len - 1..)?[..], [8]);
    }
    Ok(())
}

#[test]
fn kernels_and_images_need_no_event() -> Result<()> {
    let rig = Rig::new();
    let (commands, x) = (rig.queue.without_event(), rig.buffer(&[1_u32, 2]));
    let add = rig.build(SOURCE).typed_kernel::<(Buffer<u32>, u32)>("add")?;
    // SAFETY: each work-item has an element.
    (0..100).try_for_each(|_| unsafe { commands.launch(&add, (&x, 1), 2) })?;
    assert_eq!(rig.another_queue().map(&x, ..)?[..], [101, 102]);

    let format =
        ImageFormat { channel_order: ChannelOrder::Rgba, channel_type: ChannelType::UnsignedInt8 };
    let image = || {
        Image::from_slice(
            &rig.context,
            MemFlags::READ_WRITE,
            format,
            ImageShape::Plane(2, 1),
            &[0_u32; 2],
        )
    };
    let Some(first) = if_supported(image())?.filter(|_| !rig.is_before([1, 2])) else {
        return skip("the device cannot fill images");
    };
    let (second, left) = (image()?, Region::new([0, 0], [1, 1]));
    commands.copy_buffer_to_image(&x, 0, &first, first.region()?)?;
    commands.fill_image(&second, second.region()?, [7_u32, 0, 0, 0])?;
    commands.copy_image(&first, left, &second, [1, 0])?;
    commands.copy_image_to_buffer(&second, second.region()?, &x, 0)?;
    assert_eq!(rig.queue.read_all(&x)?, [7, 101]);
    Ok(())
}

#[test]
fn a_large_slice_arrives_whole_with_any_host_access() -> Result<()> {
    let rig = Rig::new();
    let data = Vec::from_iter(0..(5_u32 << 18) + 1);
    let copy = Buffer::zeroed(&rig.context, MemFlags::READ_WRITE, data.len())?;
    let restricted = [MemFlags::HOST_NO_ACCESS, MemFlags::HOST_READ_ONLY]
        .into_iter()
        .filter(|_| !rig.is_before([1, 2]));
    for flags in [MemFlags::READ_ONLY, MemFlags::ALLOC_HOST_PTR].into_iter().chain(restricted) {
        rig.queue.fill(&copy, .., 0)?;
        rig.queue.copy(&Buffer::from_slice(&rig.context, flags, &data)?, .., &copy, 0)?;
        assert!(rig.queue.read_all(&copy)? == data, "{flags}");
    }
    Ok(())
}

#[test]
fn all_of_that_holds_on_the_mock() -> Result<(), cl_mock::Error> {
    run_late(&[
        memory_is_reused_and_shows_no_earlier_data,
        other_queues_and_mappings_follow_the_zeros,
        uninitialized_memory_is_written_after_its_old_commands_and_cleared_for_the_next,
        memory_that_may_still_be_used_is_not_handed_out,
        a_user_event_neither_delays_nor_cancels_the_zeros,
        a_pool_holds_a_bounded_amount_on_any_thread,
        commands_without_events_keep_their_order_and_their_memory,
    ])?;
    cl_mock::Script::shipped("nvidia-h100")?
        .run(|| a_large_slice_arrives_whole_with_any_host_access().unwrap())
}

#[test]
fn a_long_run_makes_no_more_objects_and_never_waits_on_the_mock() -> Result<(), cl_mock::Error> {
    plain_mock().run_commands_late(1).run(|| {
        let rig = Rig::new();
        let pool = Pool::new(&rig.queue);
        soil(&pool, &rig.queue, 100).unwrap();
        let before = cl_mock::usage().unwrap();
        (0..1000).for_each(|_| soil(&pool, &rig.queue, 100).unwrap());
        let mut after = cl_mock::usage().unwrap();
        *after.calls.get_mut("clEnqueueFillBuffer").unwrap() -= 2000;
        assert_eq!((after.calls, after.unreleased), (before.calls, before.unreleased));
    })
}

#[test]
fn a_failed_allocation_frees_what_is_held_on_the_mock() -> Result<(), cl_mock::Error> {
    let size = Recorded::U64(1 << 20);
    plain_mock().answer(DeviceInfo::GlobalMemSize, size).run_commands_late(1).run(|| {
        let rig = Rig::new();
        let pool = Pool::new(&rig.queue).max_bytes(usize::MAX);
        soil(&pool, &rig.queue, 1 << 17).unwrap();
        let large = pool.zeroed::<u8>(3 << 18).unwrap();
        assert_eq!(pool.statistics().held_bytes, 0);
        refused(pool.zeroed::<u8>(large.len()), "cannot allocate a buffer of 786432 bytes");
    })
}
