//! Devices with their parents, and how messages name them.

use cl_query::{DeviceQueries, Status};

use crate::error::kinds::Error;
use crate::ffi::device::Device;

/// The device, and then each that it was split from.
pub(crate) fn lineage(device: &Device) -> impl Iterator<Item = &Device> {
    std::iter::successors(Some(device), |device| device.held_parent())
}

pub(crate) fn root_of(device: &Device) -> &Device {
    lineage(device).last().unwrap_or(device)
}

/// What a message calls a device. Names alone do not tell two of one model apart.
pub(crate) fn label(device: &Device) -> String {
    let kind = if device.held_parent().is_some() { "sub-device" } else { "device" };
    format!("the {kind} `{}` ({:p})", device.name().unwrap_or_default().trim(), device.as_ptr())
}

/// `owner` is the kind of object that has the devices `own`.
pub(crate) fn foreign_device(device: &Device, owner: &str, own: &[Device]) -> Error {
    let own = own.iter().map(label).collect::<Vec<_>>().join(", ");
    let reason = format!("{} is not one of the {owner}'s, which has {own}", label(device));
    Error::rejected(Status::InvalidDevice, reason)
}
