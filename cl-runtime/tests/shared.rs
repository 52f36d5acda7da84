//! SVM and USM. `scripts/drivers` runs this on each driver.

mod common;

use cl_mock::Script;
use cl_runtime::prelude::*;
use cl_runtime::shared::{SharedBuffer, Sharing};
use cl_runtime::*;
use common::{Rig, if_supported, refused, skip};

/// The kinds that work, which must be those that the device claims.
fn kinds(rig: &Rig) -> Vec<Sharing<'_>> {
    use DeviceSvmCapabilities as Has;
    let svm =
        rig.device.svm_capabilities().ok().filter(|_| !rig.is_before([2, 0])).unwrap_or_default();
    let has_usm = cfg!(feature = "extensions")
        && rig.device.extensions().unwrap().contains("cl_intel_unified_shared_memory");
    let claims = [
        (Sharing::CoarseSvm, svm.contains(Has::COARSE_GRAIN_BUFFER)),
        (Sharing::FineSvm, svm.contains(Has::FINE_GRAIN_BUFFER)),
        (Sharing::AtomicSvm, svm.contains(Has::FINE_GRAIN_BUFFER | Has::ATOMICS)),
        (Sharing::SystemSvm, svm.contains(Has::FINE_GRAIN_SYSTEM)),
        (Sharing::HostUsm, has_usm),
        (Sharing::DeviceUsm(&rig.device), has_usm),
        (Sharing::SharedUsm(&rig.device), has_usm),
    ];
    let works = |(sharing, is_claimed): (_, bool)| {
        let made = if_supported(SharedBuffer::<u8>::zeroed(&rig.context, sharing, 1)).unwrap();
        assert_eq!(made.is_some(), is_claimed, "{sharing:?}");
        made.map(|_| sharing)
    };
    claims.into_iter().filter_map(works).collect()
}

fn move_data() -> Result<()> {
    let rig = Rig::new();
    if kinds(&rig).is_empty() {
        return skip("the device has no shared memory");
    }
    for sharing in kinds(&rig) {
        println!("{sharing:?}");
        let (queue, shared) = (&rig.queue, SharedBuffer::zeroed(&rig.context, sharing, 8)?);
        queue.write_shared(&shared, 1, &[1_u32])?;
        queue.write_shared_async(&shared, 2, vec![2])?;
        queue.fill_shared(&shared, 3..5, 3)?;
        queue.copy_shared(
            &SharedBuffer::from_slice(&rig.context, sharing, &[9, 5])?,
            1..,
            &shared,
            5,
        )?;
        if_supported(queue.migrate_shared(&shared, MemMigrationFlags::empty()))?;
        if let Sharing::DeviceUsm(_) = sharing {
            refused(queue.map_shared(&shared, ..), "cannot map");
            queue.write_shared(&shared, 6, &[6])?;
        } else {
            let mut mapped = queue.map_shared_mut(&shared, 5..)?;
            mapped[1] = mapped[0] + 1;
            refused(queue.fill_shared(&shared, .., 0), "mapped for writing");
        }
        let mut first = [9; 4];
        queue.read_shared(&shared, 0, &mut first)?;
        let second = queue.read_shared_async(&shared, 4, vec![9; 4])?;
        refused(queue.copy_shared(&shared, ..2, &shared, 1), "overlap");
        refused(queue.write_shared(&shared, 8, &[0]), "out of bounds");
        refused(Rig::new().queue.fill_shared(&shared, .., 0), "context");
        queue.free_shared(shared)?.wait()?;
        assert_eq!([first.to_vec(), second.wait()?].concat(), [0, 1, 2, 3, 3, 5, 6, 0]);
    }
    Ok(())
}

#[test]
fn data_moves_in_and_out() -> Result<()> {
    move_data()
}

#[test]
fn data_moves_in_and_out_on_the_mock() -> Result<(), cl_mock::Error> {
    Script::shipped("intel-cpu")?.run(|| {
        move_data().unwrap();
        assert_eq!(cl_mock::usage().unwrap().unreleased, [].into());
    })
}

#[test]
fn kernels_follow_pointers() -> Result<()> {
    let rig = Rig::new();
    if kinds(&rig).is_empty() {
        return skip("the device has no shared memory");
    }
    let program =
        rig.build("kernel void add(global int *x, ulong at) { *x += *(global int *)at; }");
    for sharing in kinds(&rig) {
        println!("{sharing:?}");
        let add = program.typed_kernel::<(SharedBuffer<i32>, u64)>("add")?;
        let [x, y] =
            [1, 2].map(|value| SharedBuffer::from_slice(&rig.context, sharing, &[value]).unwrap());
        // SAFETY: one work-item uses one element of each, and `y` outlives it.
        unsafe {
            add.set_indirect(&[&y])
                .and_then(|()| rig.queue.launch(&add, (&x, y.as_ptr() as u64), 1))
        }?;
        assert_eq!(rig.queue.read_shared_async(&x, 0, vec![0])?.wait()?, [3], "{sharing:?}");
        #[cfg(feature = "extensions")]
        if let Sharing::HostUsm = sharing {
            assert_eq!(x.type_intel()?, UnifiedSharedMemoryTypeIntel::HostIntel);
        }
    }
    Ok(())
}

#[test]
fn dropped_memory_outlives_its_commands_and_mappings() -> Result<()> {
    const LEN: usize = 1 << 18;
    let rig = Rig::new();
    if kinds(&rig).is_empty() {
        return skip("the device has no shared memory");
    }
    for sharing in kinds(&rig) {
        let [gated, mapped] = [(); 2]
            .map(|()| SharedBuffer::from_slice(&rig.context, sharing, &vec![4; LEN]).unwrap());
        let (mapping, gate) =
            (rig.queue.map_shared(&mapped, ..).ok(), UserEvent::new(&rig.context)?);
        let read = rig.queue.after([&*gate]).read_shared_async(&gated, 0, vec![0; LEN])?;
        drop((gated, mapped));
        gate.set_complete()?;
        assert!(read.wait()? == [4; LEN] && mapping.is_none_or(|mapping| *mapping == [4; LEN]));
    }
    Ok(())
}
