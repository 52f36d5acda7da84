//! Commands on buffers, against a model on the host. `scripts/drivers` runs this on each driver.

mod common;

use cl_mock::Script;
use cl_runtime::command::{Rect, Region};
use cl_runtime::data::Float3;
use cl_runtime::prelude::*;
use cl_runtime::*;
use common::{Rig, if_supported, refused};

const SHAPE: [usize; 3] = [6, 5, 4];
const LEN: usize = 6 * 5 * 4;

/// A box of this size somewhere in `SHAPE`, with the indices of its elements.
fn random_rect(random: &mut fastrand::Rng, size: [usize; 3]) -> (Rect, Vec<usize>) {
    let origin = [0, 1, 2].map(|axis| random.usize(..=SHAPE[axis] - size[axis]));
    let is_inside = |index: &usize| {
        let at = [index % 6, index / 6 % 5, index / 30];
        (0..3).all(|axis| (origin[axis]..origin[axis] + size[axis]).contains(&at[axis]))
    };
    (Region::new(origin, size).within(SHAPE), (0..LEN).filter(is_inside).collect())
}

fn follow_the_model() -> Result<()> {
    let (rig, mut random) = (Rig::new(), fastrand::Rng::with_seed(13));
    let (queue, other): (_, Vec<u32>) = (&rig.queue, (1000..).take(LEN).collect());
    let mut model = vec![0; LEN];
    let (buffer, source) = (rig.buffer(&model), rig.buffer(&other));
    for step in 0..240 {
        let (len, size) = (random.usize(1..=LEN), SHAPE.map(|most| random.usize(1..=most)));
        let [from, to] = [(); 2].map(|()| random.usize(..=LEN - len));
        let [(read, reads), (written, writes)] = [(); 2].map(|()| random_rect(&mut random, size));
        let moved = |target: &mut [u32], source: &[u32]| {
            reads.iter().zip(&writes).for_each(|(from, to)| target[*to] = source[*from]);
        };
        let (mut data, mut expected) = (vec![7; LEN], vec![7; LEN]);
        match step % 12 {
            0 => _ = queue.write(&buffer, to, &other[from..from + len])?,
            1 => _ = queue.write_async(&buffer, to, other[from..from + len].to_vec())?,
            2 => _ = queue.copy(&source, from..from + len, &buffer, to)?,
            3 => queue.map_mut(&buffer, to..to + len)?.copy_from_slice(&other[from..from + len]),
            4 => _ = queue.write_rect(&buffer, written, &other, read)?,
            5 => _ = queue.write_rect_async(&buffer, written, other.clone(), read)?,
            6 => _ = queue.copy_rect(&source, read, &buffer, written)?,
            7 => _ = queue.fill(&buffer, to..to + len, step)?,
            8 => _ = queue.read_rect(&buffer, read, &mut data, written)?,
            9 => data = queue.read_rect_async(&buffer, read, data, written)?.wait()?,
            10 => assert_eq!(*queue.map(&buffer, from..from + len)?, model[from..from + len]),
            _ => assert_eq!(
                queue.read_async(&buffer, from, vec![0; len])?.wait()?,
                model[from..from + len]
            ),
        }
        match step % 12 {
            0..4 => model[to..to + len].copy_from_slice(&other[from..from + len]),
            4..7 => moved(&mut model, &other),
            7 => model[to..to + len].fill(step),
            8..10 => moved(&mut expected, &model),
            _ => {}
        }
        assert_eq!((queue.read_all(&buffer)?, data), (model.clone(), expected), "step {step}");
    }
    Ok(())
}

#[test]
fn commands_follow_the_model() -> Result<()> {
    follow_the_model()
}

#[test]
fn commands_follow_the_model_on_the_mock() -> Result<(), cl_mock::Error> {
    ["clover", "nvidia-h100"]
        .into_iter()
        .try_for_each(|name| Script::shipped(name)?.run(|| follow_the_model().unwrap()))
}

#[test]
fn any_element_can_be_filled_in() -> Result<()> {
    fn check<T: Plain + PartialEq + std::fmt::Debug>(rig: &Rig, blank: T, value: T) -> Result<()> {
        let buffer = rig.buffer(&[blank; 4]);
        rig.queue.fill(&buffer, 1..=2, value)?.wait()?;
        assert_eq!(rig.queue.read_all(&buffer)?, [blank, value, value, blank]);
        Ok(())
    }
    let rig = Rig::new();
    check(&rig, 0_u8, 1)?;
    check(&rig, [0_u8; 3], [1, 2, 3])?;
    check(&rig, [0_u32; 3], [9; 3])?;
    check(&rig, Float3::default(), [1.0, 2.0, 3.0].into())?;
    check(&rig, [0_u64; 32], std::array::from_fn(|index| index as u64))
}

#[test]
fn large_buffers_are_zeroed_whatever_their_flags() -> Result<()> {
    let (rig, len) = (Rig::new(), (3 << 20) + 1);
    let mut all = vec![MemFlags::READ_WRITE, MemFlags::READ_ONLY];
    all.extend((!rig.is_before([1, 2])).then_some(MemFlags::HOST_READ_ONLY));
    for flags in all {
        drop(rig.buffer(&vec![0xFF_u8; len]));
        let buffer = Buffer::<u8>::zeroed(&rig.context, flags, len)?;
        assert!(rig.queue.read_all(&buffer)? == vec![0; len]);
        assert!(buffer.flags()?.contains(flags));
    }
    Ok(())
}

#[test]
fn a_buffer_can_live_in_a_vector() -> Result<()> {
    let rig = Rig::new();
    let buffer = Buffer::from_vec(&rig.context, MemFlags::READ_WRITE, vec![1_u32, 2, 3])?;
    rig.queue.fill(&buffer.cast::<u8>(), 4..8, 0xFF)?;
    assert_eq!(*rig.queue.map(&buffer, ..)?, [1, u32::MAX, 3]);
    assert!(buffer.flags()?.contains(MemFlags::USE_HOST_PTR));
    Ok(())
}

#[test]
fn migration_keeps_the_contents() -> Result<()> {
    let rig = Rig::new();
    let buffer = rig.buffer(&[1, 2, 3]);
    for flags in [MemMigrationFlags::HOST, MemMigrationFlags::empty()] {
        let moved = if_supported(rig.queue.migrate(&buffer, flags))?;
        assert_eq!(moved.is_none(), rig.is_before([1, 2]));
        assert_eq!(rig.queue.after(&moved).read_all(&buffer)?, [1, 2, 3]);
    }
    assert!(rig.queue.migrate(&buffer, MemMigrationFlags::CONTENT_UNDEFINED).is_err());
    Ok(())
}

#[test]
fn wait_lists_and_barriers_order_commands() -> Result<()> {
    let rig = Rig::new();
    let unordered = CommandQueueProperties::OUT_OF_ORDER_EXEC_MODE_ENABLE;
    let queue =
        Queue::new(&rig.context, &rig.device, unordered).unwrap_or_else(|_| rig.another_queue());
    let [first, second] = [(); 2].map(|()| rig.buffer(&[0; 20]));
    let fills: Vec<_> =
        (0..20).map(|at| rig.queue.fill(&first, at..=at, 1)).collect::<Result<_>>()?;
    queue.after(&fills).barrier()?;
    let copied = queue.copy(&first, .., &second, 0)?;
    assert_eq!(rig.queue.after([&queue.after([&copied]).marker()?]).read_all(&second)?, [1; 20]);
    Ok(())
}

#[test]
fn wrong_ranges_are_refused() -> Result<()> {
    let rig = Rig::new();
    let (queue, buffer, small) = (&rig.queue, rig.buffer(&[0_u32; 1024]), rig.buffer(&[0; 4]));
    refused(queue.fill(&buffer, ..=usize::MAX, 0), "out of bounds");
    refused(queue.map(&buffer, 1000..1025), "out of bounds");
    refused(queue.read_async(&buffer, usize::MAX, vec![0; 2]), "out of bounds");
    refused(
        queue.copy(&buffer, ..5, &small, 0),
        "the range 0..5 is out of bounds for a buffer of 4 elements",
    );
    refused(queue.copy(&buffer, ..5, &buffer, 4), "overlap");
    refused(queue.copy(&buffer.sub_buffer(0..8)?, ..5, &buffer, 4), "overlap");
    refused(buffer.sub_buffer(1..2), "CL_DEVICE_MEM_BASE_ADDR_ALIGN");
    queue.copy(&buffer, ..5, &buffer, 5)?;

    let rect = |origin, size| Region::new(origin, size).within([32, 32]);
    let corner = rect([0, 0], [2, 2]);
    refused(
        queue.read_rect(&buffer, rect([31, 0], [2, 2]), &mut [0; 4], corner.packed()),
        "out of bounds",
    );
    refused(queue.read_rect(&buffer, corner, &mut [0; 3], corner.packed()), "does not fit in 3");
    refused(queue.write_rect(&small, corner, &[0; 4], corner.packed()), "does not fit in 4");
    refused(queue.copy_rect(&buffer, corner, &buffer, rect([8, 8], [2, 3])), "differ in size");
    refused(queue.copy_rect(&buffer, corner, &buffer, rect([1, 1], [2, 2])), "overlap");
    queue.copy_rect(&buffer, corner, &buffer, rect([2, 1], [2, 2]))?.wait()
}

#[test]
fn objects_of_another_context_are_refused() -> Result<()> {
    let (rig, other) = (Rig::new(), Rig::new());
    let (own, foreign) = (rig.buffer(&[0]), other.buffer(&[0]));
    refused(rig.queue.fill(&foreign, .., 0), "the memory object belongs to another context");
    refused(rig.queue.copy(&own, .., &foreign, 0), "the memory object belongs to another context");
    refused(rig.queue.map(&foreign, ..), "the memory object belongs to another context");
    refused(
        rig.queue.after([&other.queue.marker()?]).fill(&own, .., 0),
        "wait list belongs to another context",
    );
    Ok(())
}

#[test]
fn a_mapping_keeps_conflicting_uses_away() -> Result<()> {
    let rig = Rig::new();
    let (queue, buffer) = (&rig.queue, rig.buffer(&[1; 8]));
    let (alias, part) = (buffer.clone(), buffer.sub_buffer(0..4)?);
    let readers = (queue.map(&buffer, ..)?, queue.map(&part, 1..)?);
    assert_eq!(queue.read_all(&alias)?, *readers.0);
    refused(queue.write(&alias, 0, &[2]), "mapped for reading");
    refused(rig.another_queue().fill(&part, .., 2), "mapped for reading");
    refused(queue.map_mut(&alias, 7..), "mapped for reading");
    drop(readers);

    let (mut left, mut right) = (queue.map_mut(&buffer, ..4)?, queue.map_mut(&buffer, 4..)?);
    refused(queue.read_all(&part), "mapped for writing");
    refused(queue.map(&part, 3..), "mapped for writing");
    (left[0], right[0]) = (2, 3);
    left.unmap().and(right.unmap())?;
    assert_eq!(queue.read_all(&buffer)?, [2, 1, 1, 1, 3, 1, 1, 1]);

    rig.another_queue().fill(&alias, .., 9)?;
    assert_eq!(*queue.map(&buffer, ..)?, [9; 8]);
    Ok(())
}
