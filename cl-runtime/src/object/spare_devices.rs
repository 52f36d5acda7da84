//! Reuses the sub-devices of a driver that must never be told to release one. Their number then stays bounded.

use std::sync::Mutex;

use cl_query::{cl_device_id, cl_device_partition_property};

use crate::error::kinds::Result;
use crate::ffi::device::Device;
use crate::ffi::owned::RawHandle;
use crate::sync::primitives::lock;

/// Two sub-devices with the same origin differ only in their handles.
#[derive(PartialEq)]
struct Origin {
    parent: usize,
    properties: Vec<cl_device_partition_property>,
    index: usize,
}

/// Each has the reference that its last owner has given up.
static SPARES: Mutex<Vec<(Origin, RawHandle)>> = Mutex::new(Vec::new());

/// A spare in place of the new sub-device, or else that one. It becomes a spare when its last owner has gone.
///
/// # Safety
///
/// `new` is null, or the sub-device at `index` that these properties have just split from `parent`, with its one
/// reference. The platform has `clReleaseDevice`.
pub(super) unsafe fn recycled(
    new: cl_device_id,
    parent: &Device,
    properties: &[cl_device_partition_property],
    index: usize,
) -> Result<Device> {
    // The address is never that of another device later on.
    parent.keep_for_good();
    let origin = Origin { parent: parent.as_ptr().addr(), properties: properties.to_vec(), index };
    let mut spares = lock(&SPARES);
    let place = spares.iter().position(|(other, _)| *other == origin);
    let spare = place.map(|place| spares.swap_remove(place).1.0);
    drop(spares);
    if spare.is_some() {
        // SAFETY: the caller gives up the reference. The sub-device has had no command, so it can be released.
        drop(unsafe { Device::sub_device(new, parent.clone()) });
    }
    let retire = |raw| lock(&SPARES).push((origin, RawHandle(raw)));
    // SAFETY: the reference is a spare's or the caller's, and is never released.
    Ok(unsafe { Device::lasting_sub_device(spare.unwrap_or(new), parent.clone(), retire) }?)
}
