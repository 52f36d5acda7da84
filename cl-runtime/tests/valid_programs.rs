//! Programs that the specification allows, and that our checks or a driver's bug could get in the way of.

mod common;
mod mock;

use cl_runtime::command::{Commands, Region, WorkSize};
use cl_runtime::host::Pinned;
use cl_runtime::shared::{SharedBuffer, Sharing};
use cl_runtime::typed::Local;
use cl_runtime::*;
use common::{Rig, guarded_rig, if_supported, skip};
use mock::{plain_mock, run_late};

const SOURCE: &str = "
kernel void mark(global uint *x, local uint *unused) { x[get_global_id(0)] = 1; }
kernel void widen(global float16 *x) { x[get_global_id(0)] *= 2.0f; }
__attribute__((reqd_work_group_size(4, 1, 1))) kernel void sizes(global uint *x) { x[get_global_id(0)] = get_local_size(0); }";

const RGBA: ImageFormat =
    ImageFormat { channel_order: ChannelOrder::Rgba, channel_type: ChannelType::UnsignedInt8 };

/// Elements between two sub-buffers' starts.
const STEP: usize = 1024;

fn counting(len: usize) -> Vec<u32> {
    (0..len as u32).collect()
}

fn image(rig: &Rig) -> Result<Option<Image>> {
    if_supported(Image::new(&rig.context, MemFlags::READ_WRITE, RGBA, ImageShape::Plane(2, 2)))
}

#[test]
fn empty_objects_are_ordinary() -> Result<()> {
    let Rig { context, queue, .. } = &Rig::new();
    let flags = MemFlags::READ_WRITE;
    let whole = Buffer::from_slice(context, flags, &[1_u32, 2, 3])?;
    let made = [
        Buffer::zeroed(context, flags, 0)?,
        Buffer::from_slice(context, flags, &[])?,
        Buffer::from_vec(context, flags, Vec::new())?,
        whole.sub_buffer(1..1)?,
    ];
    for buffer in made {
        assert!(
            buffer.is_empty()
                && buffer.cast::<u8>().is_empty()
                && buffer.sub_buffer(0..0)?.is_empty()
        );
        assert!(queue.read_all(&buffer)?.is_empty());
        assert!(queue.map_mut(&buffer, ..)?.is_empty());
    }
    assert!(Pinned::<u64>::zeroed(context, 0)?.is_empty());
    if let Some(shared) =
        if_supported(SharedBuffer::<u32>::from_slice(context, Sharing::CoarseSvm, &[]))?
    {
        assert!(shared.is_empty() && queue.map_shared(&shared, ..)?.is_empty());
    }
    Ok(())
}

/// Each command that does not block, with nothing to do.
fn empty_commands(rig: &Rig, commands: &Commands<'_>, buffer: &Buffer<u32>) -> Result<Vec<Event>> {
    let mark = rig.build(SOURCE).typed_kernel::<(Buffer<u32>, Local<u32>)>("mark")?;
    let rect = Region::new([1, 0], [0, 2]).within([2, 2]);
    let mut events = vec![
        commands.read_async(buffer, 4, Vec::new())?.event().clone(),
        commands.write_async(buffer, 0, Vec::new())?.event().clone(),
        commands.copy(buffer, 1..1, buffer, 1)?,
        commands.fill(buffer, 4.., 9)?,
        commands.fill(&buffer.cast(), ..0, [7_u32, 8, 9])?,
        commands.copy_rect(buffer, rect, buffer, rect)?,
        commands.read_rect_async(buffer, rect, Vec::new(), rect.packed())?.event().clone(),
        // SAFETY: there is no work-item.
        unsafe { commands.launch(&mark, (buffer, Local::new(0)), [4, 0]) }?,
    ];
    if let Some(image) = image(rig)? {
        let region = Region::new([1, 1], [0, 1]);
        events.push(commands.copy_image(&image, region, &image, [1, 1])?);
        events.push(commands.copy_image_to_buffer(&image, region, &buffer.cast::<u8>(), 0)?);
        events.push(commands.write_image_async(&image, region, Vec::<u8>::new())?.event().clone());
    }
    Ok(events)
}

#[test]
fn empty_commands_do_nothing_and_keep_the_order_of_events() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    for queue in [Some(rig.another_queue()), rig.out_of_order_queue()].into_iter().flatten() {
        let buffer = rig.buffer(&counting(4));
        let gate = rig.gate();
        let events = empty_commands(&rig, &queue.after([&*gate]), &buffer)?;
        assert!(events.iter().all(|event| event.outcome().is_none()));
        gate.set_complete()?;
        events.iter().try_for_each(Event::wait)?;
        assert_eq!(queue.read_all(&buffer)?, counting(4));

        let large = Buffer::<u32>::zeroed(&rig.context, MemFlags::READ_WRITE, rig.large_len())?;
        let filled = queue.fill(&large, .., 1)?;
        queue.read(&buffer, 0, &mut [])?;
        assert!(filled.outcome().is_some());
        if let Some(image) = image(&rig)? {
            assert_eq!(
                queue.map_image::<u8>(&image, Region::new([0, 0], [2, 0]))?.rows().count(),
                0
            );
        }
    }
    Ok(())
}

#[test]
fn an_empty_command_overtakes_what_a_real_one_would() -> Result<()> {
    let (_watchdog, rig) = guarded_rig();
    if rig.is("NVIDIA") {
        return skip("a user event holds back the whole queue on NVIDIA");
    }
    let Some(queue) = rig.out_of_order_queue() else {
        return skip("the device has no out-of-order queue");
    };
    let [held, free] = [0, 1].map(|value| rig.buffer(&[value]));
    let gate = rig.gate();
    let filled = queue.after([&*gate]).fill(&held, .., 5)?;
    queue.fill(&free, ..0, 5)?.wait()?;
    queue.write(&free, 0, &[])?;
    assert!(filled.outcome().is_none());
    gate.set_complete()
}

#[test]
fn sub_buffers_nest() -> Result<()> {
    let Rig { context, queue, .. } = &Rig::new();
    let flags = MemFlags::READ_WRITE;
    let data = counting(4 * STEP);
    let zeroed = Buffer::zeroed(context, flags, data.len())?;
    queue.write(&zeroed, 0, &data)?;
    for whole in [
        Buffer::from_slice(context, flags, &data.clone())?,
        Buffer::from_vec(context, flags, data.clone())?,
        zeroed,
    ] {
        let inner = whole
            .sub_buffer(STEP..4 * STEP)?
            .sub_buffer(STEP..3 * STEP)?
            .sub_buffer(STEP..STEP + 2)?;
        assert_eq!(queue.read_all(&inner)?, data[3 * STEP..][..2]);
        assert_eq!(inner.associated_memobject()?.as_ref(), Some(whole.as_ref()));
        queue.fill(&inner, 1.., 0)?;
        assert_eq!(
            queue.read_all(&whole)?[3 * STEP..][..3],
            [data[3 * STEP], 0, data[3 * STEP + 2]]
        );
        let _mapped = queue.map_mut(&inner, ..)?;
        assert!(matches!(queue.fill(&whole, .., 0), Err(Error::Mapped { .. })));
    }
    Ok(())
}

#[test]
fn sub_buffers_take_every_command() -> Result<()> {
    let rig = Rig::new();
    let queue = &rig.queue;
    let whole = rig.buffer(&counting(3 * STEP));
    let [first, second] =
        [whole.sub_buffer(STEP..STEP + 8)?, whole.sub_buffer(2 * STEP..2 * STEP + 8)?];
    for flags in [MemMigrationFlags::empty(), MemMigrationFlags::HOST] {
        if_supported(queue.migrate(&first, flags))?;
    }
    let column = Region::new([1, 0], [1, 2]).within([4, 2]);
    let other = rig.buffer(&[0; 2]);
    let start = STEP as u32;
    queue.copy_rect(&first, column, &other, column.packed())?;
    assert_eq!(queue.read_all(&other)?, [start + 1, start + 5]);
    queue.copy_rect(&first, column, &second, column.packed())?;
    queue.copy_rect(
        &other,
        column.packed(),
        &second,
        Region::new([1, 2], [1, 2]).within([2, 4]),
    )?;
    let old = 2 * start;
    assert_eq!(
        queue.read_all(&second)?,
        [start + 1, start + 5, old + 2, old + 3, old + 4, start + 1, old + 6, start + 5]
    );
    if let Some(image) = image(&rig)? {
        queue.copy_buffer_to_image(&first.cast::<u8>(), 0, &image, image.region()?)?;
        queue.copy_image_to_buffer(&image, image.region()?, &second.cast::<u8>(), 0)?;
        assert_eq!(
            queue.read_all(&second)?[..5],
            [start, start + 1, start + 2, start + 3, old + 4]
        );
    }
    Ok(())
}

/// Elements whose last byte comes just before a page that cannot be read or written.
#[cfg(target_os = "linux")]
fn before_a_guard_page(len: usize) -> &'static mut [u32] {
    unsafe extern "C" {
        fn mprotect(start: *mut u32, size: usize, protection: i32) -> i32;
    }
    const PAGE: usize = 1 << 16;
    let words = vec![0_u32; 2 * PAGE].leak();
    let end = words.as_ptr().align_offset(PAGE) + PAGE / 4;
    // SAFETY: the page is inside the leaked vector, and nothing uses it again.
    assert_eq!(unsafe { mprotect(words[end..].as_mut_ptr(), PAGE, 0) }, 0);
    &mut words[end - len..end]
}

#[test]
#[cfg(target_os = "linux")]
fn a_rectangle_s_last_row_needs_no_padding() -> Result<()> {
    let rig = Rig::new();
    let queue = &rig.queue;
    let shapes = [
        ([1, 1, 0], [2, 2, 1], [5, 4, 1], 13),
        ([0, 0, 1], [2, 1, 2], [3, 2, 3], 14),
        ([0, 0, 0], [2, 1, 1], [9, 9, 9], 2),
    ];
    for (origin, size, shape, len) in shapes {
        let rect = Region::new(origin, size).within(shape);
        let is_inside = |at: &u32| {
            let at = *at as usize;
            let place = [at % shape[0], at / shape[0] % shape[1], at / shape[0] / shape[1]];
            (0..3).all(|axis| (origin[axis]..origin[axis] + size[axis]).contains(&place[axis]))
        };
        let expected =
            Vec::from_iter(counting(len).iter().map(|at| if is_inside(at) { *at } else { 0 }));
        let source = rig.buffer(&counting(len));
        let host = before_a_guard_page(len);
        if rig.is("NVIDIA") {
            common::refused(
                queue.read_rect(&source, rect, host, rect),
                "each slice of the rectangle's matrix whole",
            );
            common::refused(
                queue.copy_rect(&source, rect, &rig.buffer(&expected), rect),
                "matrix whole",
            );
            continue;
        }
        queue.read_rect(&source, rect, host, rect)?;
        assert_eq!(host, expected);
        let [written, copied] = [0; 2].map(|_| rig.buffer(&vec![0; len]));
        queue.write_rect(&written, rect, host, rect)?;
        queue.copy_rect(&source, rect, &copied, rect)?;
        assert_eq!(
            [queue.read_all(&written)?, queue.read_all(&copied)?],
            [expected.clone(), expected]
        );
    }
    Ok(())
}

#[test]
fn a_vector_need_not_be_aligned() -> Result<()> {
    let rig = Rig::new();
    let widen = rig.build(SOURCE).typed_kernel::<(Buffer<data::Float16>,)>("widen")?;
    // Some of these start at an odd multiple of 16 bytes.
    let vectors = Vec::from_iter(
        (0..8).map(|extra| Vec::from_iter((0..2 * STEP + 4 * extra).map(|at| at as f32))),
    );
    for data in vectors {
        let buffer = Buffer::from_vec(&rig.context, MemFlags::READ_WRITE, data.clone())?;
        let part = buffer.sub_buffer(STEP..2 * STEP)?;
        // SAFETY: each work-item has its own vector.
        unsafe {
            rig.queue.launch(&widen, (&buffer.cast(),), STEP / 16)?;
            rig.queue.launch(&widen, (&part.cast(),), STEP / 16)?;
        }
        let doubled =
            data.iter().map(|value| if *value < 2.0 * STEP as f32 { 2.0 * value } else { *value });
        assert_eq!(rig.queue.read_all(&buffer)?, Vec::from_iter(doubled));
    }
    Ok(())
}

#[test]
fn a_required_work_group_size_is_the_default() -> Result<()> {
    let rig = Rig::new();
    let sizes = rig.build(SOURCE).typed_kernel::<(Buffer<u32>,)>("sizes")?;
    let buffer = rig.buffer(&[0; 16]);
    // SAFETY: each work-item has its own element.
    unsafe {
        rig.queue.launch(&sizes, (&buffer,), 8)?;
        rig.queue.launch(&sizes, (&buffer,), WorkSize::new([8, 1]).offset([8, 0]))?;
    }
    assert_eq!(rig.queue.read_all(&buffer)?, [4; 16]);
    Ok(())
}

#[test]
fn a_buffer_that_the_host_only_writes_can_be_mapped() -> Result<()> {
    let rig = Rig::new();
    let buffer = Buffer::from_slice(&rig.context, MemFlags::HOST_WRITE_ONLY, &[1, 2, 3])?;
    rig.queue.fill(&buffer, 2.., 30)?;
    let mut mapped = rig.queue.map_mut(&buffer, 1..)?;
    assert_eq!(mapped[..], [2, 30]);
    mapped[0] = 20;
    drop(mapped);
    let readable = rig.buffer(&[0; 3]);
    rig.queue.copy(&buffer, .., &readable, 0)?;
    assert_eq!(rig.queue.read_all(&readable)?, [1, 20, 30]);
    Ok(())
}

#[test]
fn shared_memory_takes_any_fill_migration_and_list() -> Result<()> {
    let Rig { device, context, queue } = &Rig::new();
    let kernel = Program::builder()
        .source("k.cl", "kernel void k(int unused) {}")
        .build(context)?
        .0
        .kernel("k")?;
    let len = 100_000;
    for sharing in [
        Sharing::CoarseSvm,
        Sharing::SystemSvm,
        Sharing::HostUsm,
        Sharing::DeviceUsm(device),
        Sharing::SharedUsm(device),
    ] {
        let Some(shared) = if_supported(SharedBuffer::zeroed(context, sharing, len))? else {
            continue;
        };
        queue.fill_shared(&shared, 1.., [1_u32, 2, 3])?;
        queue.fill_shared(&shared, ..0, [9; 3])?;
        queue.copy_shared(&shared, 1..1, &shared, 1)?;
        queue.write_shared(&shared, len, &[])?;
        for flags in [MemMigrationFlags::empty(), MemMigrationFlags::HOST] {
            if_supported(queue.migrate_shared(&shared, flags))?;
        }
        let mut data = vec![[7; 3]; len];
        queue.read_shared(&shared, 0, &mut data)?;
        assert!(
            data[0] == [0; 3] && data[1..].iter().all(|value| *value == [1, 2, 3]),
            "{sharing:?}"
        );
        // SAFETY: the kernel does nothing, and its list is empty before the memory is freed.
        unsafe {
            kernel.set_arg(0, &0)?;
            kernel.set_indirect(&[&shared])?;
            queue.launch(&kernel, (), 1)?.wait()?;
            kernel.set_indirect(&[])?;
            drop(shared);
            queue.launch(&kernel, (), 1)?.wait()?;
        }
    }
    Ok(())
}

const ORDERED: [fn() -> Result<()>; 5] = [
    empty_objects_are_ordinary,
    empty_commands_do_nothing_and_keep_the_order_of_events,
    an_empty_command_overtakes_what_a_real_one_would,
    sub_buffers_nest,
    shared_memory_takes_any_fill_migration_and_list,
];

#[test]
fn all_of_that_holds_on_the_mock() -> Result<(), cl_mock::Error> {
    run_late(&ORDERED)
}

#[test]
fn no_empty_command_reaches_the_driver_on_the_mock() -> Result<(), cl_mock::Error> {
    plain_mock().run(|| {
        let rig = Rig::new();
        let events = empty_commands(&rig, &rig.queue, &rig.buffer(&counting(4))).unwrap();
        let log = cl_mock::usage().unwrap().log;
        let enqueued = Vec::from_iter(log.iter().filter(|name| name.starts_with("clEnqueue")));
        assert_eq!(enqueued, vec!["clEnqueueMarkerWithWaitList"; events.len()]);
    })
}
