//! Recorded platforms and devices.

use std::ptr;

use cl_query::{
    Call, DeviceInfo, Enumeration, InfoGroup, InfoSource, PlatformInfo, Status, cl_device_id,
    cl_int, cl_platform_id,
};

use crate::answers::Answers;
use crate::{Error, Handle, Recorded};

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

impl Recording {
    /// The platforms, in the order of the loader that was recorded.
    pub fn platforms(&self) -> &[RecordedPlatform] {
        &self.platforms
    }

    /// The devices of all platforms.
    pub fn devices(&self) -> impl Iterator<Item = &RecordedDevice> {
        self.platforms.iter().flat_map(|platform| platform.devices().unwrap_or_default())
    }

    /// Makes every platform return this answer.
    ///
    /// # Errors
    ///
    /// The answer would forge an address, or could not be stored in a file.
    pub fn set_platform_answer(
        &mut self,
        key: PlatformInfo,
        answer: &Recorded,
    ) -> Result<(), Error> {
        self.check_answer(key, answer)?;
        for platform in &mut self.platforms {
            platform.answers.by_key.insert(key.raw(), answer.clone());
        }
        Ok(())
    }

    /// Makes every device return this answer.
    ///
    /// # Errors
    ///
    /// As for [`set_platform_answer`](Self::set_platform_answer).
    pub fn set_device_answer(&mut self, key: DeviceInfo, answer: &Recorded) -> Result<(), Error> {
        self.check_answer(key, answer)?;
        for device in
            self.platforms.iter_mut().flat_map(|platform| platform.devices.iter_mut().flatten())
        {
            device.answers.by_key.insert(key.raw(), answer.clone());
        }
        Ok(())
    }

    fn check_answer<K: Enumeration + InfoGroup + Into<u32>>(
        &self,
        key: K,
        answer: &Recorded,
    ) -> Result<(), Error> {
        answer.check(key).map_err(|problem| Error(format!("{key} {problem}")))?;
        self.check_handles_in(answer)
    }

    /// Fails if the answer names an object that the recording lacks.
    pub(crate) fn check_handles_in(&self, answer: &Recorded) -> Result<(), Error> {
        let platform = |index: u16| self.platforms.get(usize::from(index));
        let is_missing = |handle: &&Handle| match **handle {
            Handle::Null => false,
            Handle::Platform(index) => platform(index).is_none(),
            Handle::Device(index, device) => platform(index)
                .is_none_or(|own| usize::from(device) >= own.devices().unwrap_or_default().len()),
        };
        let Recorded::Handles(handles) = answer else { return Ok(()) };
        handles.iter().find(is_missing).map_or(Ok(()), |missing| {
            Err(Error(format!("the recording is damaged: it names {missing}, and has none")))
        })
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

    /// The handle that accessors return for this platform. Only compare it: never pass it to a driver.
    pub fn as_ptr(&self) -> cl_platform_id {
        ptr::without_provenance_mut(self.handle.token())
    }
}

impl RecordedDevice {
    /// What was recorded for a key.
    pub fn recorded(&self, key: DeviceInfo) -> Option<&Recorded> {
        self.answers.by_key.get(&key.raw())
    }

    /// The handle that accessors return for this device. Only compare it: never pass it to a driver.
    pub fn as_ptr(&self) -> cl_device_id {
        ptr::without_provenance_mut(self.handle.token())
    }
}

// SAFETY: `Call::reply` stays inside the buffer.
unsafe impl InfoSource<PlatformInfo> for RecordedPlatform {
    fn get_info(&self, call: &mut Call<'_>) -> cl_int {
        self.answers.reply(call)
    }
}

// SAFETY: `Call::reply` stays inside the buffer. The parser, the recorder and `set_device_answer` let a SPIR-V name query hold
// only zeros, or strings that the device owns.
unsafe impl InfoSource<DeviceInfo> for RecordedDevice {
    fn get_info(&self, call: &mut Call<'_>) -> cl_int {
        self.answers.reply(call)
    }
}
