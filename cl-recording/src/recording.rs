//! Recorded platforms and devices.

use std::ptr;

use cl_query::{
    Call, DeviceInfo, InfoSource, PlatformInfo, Status, cl_device_id, cl_int, cl_platform_id,
};

use crate::answers::Answers;
use crate::{Handle, Recorded};

/// The answers of some platforms and their devices. It prints as its file, and parses from it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Recording {
    pub(crate) platforms: Vec<RecordedPlatform>,
}

/// A platform's answers. It has the accessors of `PlatformQueries`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RecordedPlatform {
    pub(crate) handle: Handle,
    pub(crate) answers: Answers<PlatformInfo>,
    pub(crate) devices: Result<Vec<RecordedDevice>, Status>,
}

/// A device's answers. It has the accessors of `DeviceQueries`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RecordedDevice {
    pub(crate) handle: Handle,
    pub(crate) answers: Answers<DeviceInfo>,
}

/// The number that accessors give in place of a handle. It points to nothing.
pub(crate) fn token(handle: Handle) -> usize {
    match handle {
        Handle::Null => 0,
        Handle::Platform(platform) => (usize::from(platform) << 16) | 1,
        Handle::Device(platform, device) => {
            (usize::from(platform) << 16) | usize::from(device.saturating_add(2))
        }
    }
}

impl Recording {
    /// The platforms, in the order of the loader that was recorded.
    pub fn platforms(&self) -> &[RecordedPlatform] {
        &self.platforms
    }

    /// The devices of all platforms.
    pub fn devices(&self) -> impl Iterator<Item = &RecordedDevice> {
        self.platforms.iter().flat_map(|platform| platform.devices().unwrap_or_default())
    }

    /// Replaces the UUIDs and LUIDs, which identify a machine, with numbers that only tell its devices apart.
    pub fn replace_identifiers(&mut self) {
        let devices =
            self.platforms.iter_mut().flat_map(|platform| platform.devices.iter_mut().flatten());
        for (number, device) in (1u64..).zip(devices) {
            for key in [DeviceInfo::Uuid, DeviceInfo::DriverUuid, DeviceInfo::Luid] {
                // Zeros mean that there is no identifier.
                if let Some(Recorded::Bytes(bytes)) = device.answers.by_key.get_mut(&key.raw())
                    && bytes.iter().any(|byte| *byte != 0)
                {
                    let digits = number.to_le_bytes().into_iter().chain(std::iter::repeat(0));
                    bytes.iter_mut().rev().zip(digits).for_each(|(byte, digit)| *byte = digit);
                }
            }
        }
    }
}

impl RecordedPlatform {
    /// The platform's devices, or how listing them failed.
    pub fn devices(&self) -> Result<&[RecordedDevice], Status> {
        self.devices.as_deref().map_err(|status| *status)
    }

    /// What was recorded for a key.
    pub fn recorded(&self, key: PlatformInfo) -> Option<&Recorded> {
        self.answers.by_key.get(&key.raw())
    }

    /// What accessors give for this platform. It is for comparing only, and no driver may be given it.
    pub fn as_ptr(&self) -> cl_platform_id {
        ptr::without_provenance_mut(token(self.handle))
    }
}

impl RecordedDevice {
    /// What was recorded for a key.
    pub fn recorded(&self, key: DeviceInfo) -> Option<&Recorded> {
        self.answers.by_key.get(&key.raw())
    }

    /// What accessors give for this device. It is for comparing only, and no driver may be given it.
    pub fn as_ptr(&self) -> cl_device_id {
        ptr::without_provenance_mut(token(self.handle))
    }
}

// SAFETY: `Call::reply` stays inside the buffer.
unsafe impl InfoSource<PlatformInfo> for RecordedPlatform {
    fn get_info(&self, call: &mut Call<'_>) -> cl_int {
        self.answers.reply(call)
    }
}

// SAFETY: `Call::reply` stays inside the buffer. The parser and the recorder let a SPIR-V name query hold
// only zeros, or strings that the device owns.
unsafe impl InfoSource<DeviceInfo> for RecordedDevice {
    fn get_info(&self, call: &mut Call<'_>) -> cl_int {
        self.answers.reply(call)
    }
}
