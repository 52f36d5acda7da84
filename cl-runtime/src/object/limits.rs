//! Checks arguments against the devices' limits, which not every driver does before it acts on them.
//!
//! As in the specification, a size is refused only if it is too large for all of a context's devices. A
//! limit that a device does not report is left to the driver.

use cl_query::{DeviceInfo, DeviceQueries, Status};

use crate::error::kinds::{Error, Result};
use crate::ffi::device::Device;
use crate::quirks::Quirks;

/// The highest of the devices' limits; `None` if one of them is unknown.
pub(crate) fn highest_limit(
    devices: &[Device],
    limit: impl Fn(&Device) -> Option<u64>,
) -> Option<u64> {
    devices.iter().try_fold(0, |highest, device| Some(limit(device)?.max(highest)))
}

/// The bytes that a buffer's start is a multiple of.
pub(crate) fn base_alignment(device: &Device) -> usize {
    device.mem_base_addr_align().map_or(1, |bits| (bits as usize / 8).max(1))
}

pub(crate) fn check_limit(
    what: &str,
    value: u128,
    key: DeviceInfo,
    limit: Option<u64>,
    status: Status,
) -> Result<()> {
    match limit {
        Some(limit) if value > limit.into() => {
            Err(Error::rejected(status, format!("{what} is {value}, but {key} allows {limit}")))
        }
        _ => Ok(()),
    }
}

/// What a queue's device allows. A limit that it does not report is as high as can be.
#[derive(Clone, Copy)]
pub(crate) struct DeviceLimits {
    pub global_size: usize,
    pub work_group_size: usize,
    pub work_item_sizes: [usize; 3],
    pub local_mem_size: u64,
    /// The feature that commands on images would need.
    pub lacking_for_images: Option<&'static str>,
}

impl DeviceLimits {
    pub(crate) fn new(device: Option<&Device>, quirks: Quirks) -> Self {
        let sizes = device.and_then(|device| device.max_work_item_sizes().ok()).unwrap_or_default();
        Self {
            global_size: match device.map(DeviceQueries::address_bits) {
                Some(Ok(32)) => u32::MAX as usize,
                _ => usize::MAX,
            },
            work_group_size: device
                .and_then(|device| device.max_work_group_size().ok())
                .unwrap_or(usize::MAX),
            work_item_sizes: [0, 1, 2].map(|axis| sizes.get(axis).copied().unwrap_or(usize::MAX)),
            local_mem_size: device
                .and_then(|device| device.local_mem_size().ok())
                .unwrap_or(u64::MAX),
            lacking_for_images: match device {
                Some(device) if device.image_support() == Ok(false) => Some("images"),
                Some(device)
                    if quirks.images.lacks_images_on_sub_devices
                        && device.held_parent().is_some() =>
                {
                    Some("commands on images, since it is a sub-device of PoCL")
                }
                _ => None,
            },
        }
    }
}
