//! Recorded platforms and devices.

use std::collections::{BTreeSet, HashMap};
use std::ptr;

use cl_query::{
    Call, DeviceInfo, Enumeration, InfoGroup, InfoSource, PlatformInfo, Status, cl_device_id,
    cl_int, cl_platform_id,
};

use crate::answers::Answers;
use crate::{Error, Fault, Handle, Recorded, Reply};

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
    pub(crate) devices: Result<Vec<RecordedDevice>, ListingFailure>,
}

/// Why a platform's devices could not be listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ListingFailure {
    /// `clGetDeviceIDs` returned this status.
    Status(Status),
    /// `clGetDeviceIDs` never returned.
    Fault(Fault),
}

/// A platform's answers, with those of each of its devices.
pub type PlatformAnswers =
    (Answers<PlatformInfo>, Result<Vec<Answers<DeviceInfo>>, ListingFailure>);

/// A device's answers. It has the accessors of `DeviceQueries`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RecordedDevice {
    pub(crate) handle: Handle,
    pub(crate) answers: Answers<DeviceInfo>,
}

impl Recording {
    /// A recording of these platforms. A [`Handle`] in an answer counts them in this order.
    ///
    /// ```
    /// use cl_query::prelude::*;
    /// use cl_recording::{Answers, Recorded, Recording};
    ///
    /// let mut device = Answers::default().partial(true);
    /// device.insert(DeviceInfo::MaxComputeUnits, Recorded::U32(8))?;
    /// let recording = Recording::from_answers([(Answers::default(), Ok(vec![device]))])?;
    /// assert!(recording.devices().all(|device| device.answers().is_unknown(DeviceInfo::Name)));
    /// # Ok::<(), cl_recording::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// An answer names an object that is not among them, a listing fails with the status 0, or there are more
    /// than 65536 platforms, or devices in one.
    pub fn from_answers(
        platforms: impl IntoIterator<Item = PlatformAnswers>,
    ) -> Result<Self, Error> {
        let narrow = |index: usize| {
            u16::try_from(index).map_err(|_| {
                Error("a recording has at most 65536 platforms, or devices in each".to_owned())
            })
        };
        let mut recording = Self::default();
        for (index, (answers, devices)) in platforms.into_iter().enumerate() {
            let platform = narrow(index)?;
            let device = |(index, answers)| {
                Ok(RecordedDevice { handle: Handle::Device(platform, narrow(index)?), answers })
            };
            let devices = match devices {
                Ok(all) => Ok(all.into_iter().enumerate().map(device).collect::<Result<_, _>>()?),
                Err(ListingFailure::Status(Status::Success)) => {
                    return Err(Error(format!(
                        "platform {platform} cannot fail to list its devices with the status 0"
                    )));
                }
                Err(failure) => Err(failure),
            };
            let handle = Handle::Platform(platform);
            recording.platforms.push(RecordedPlatform { handle, answers, devices });
        }
        let platforms = recording.platforms.iter().map(|platform| &platform.answers.by_key);
        let all = platforms.chain(recording.devices().map(|device| &device.answers.by_key));
        all.flat_map(|answers| answers.values())
            .try_for_each(|answer| recording.check_handles_in(answer))?;
        Ok(recording)
    }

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
    /// ```
    /// use cl_query::prelude::*;
    /// use cl_recording::Recorded;
    /// # let answers = (cl_recording::Answers::default(), Ok(vec![Default::default()]));
    /// # let mut recording = cl_recording::Recording::from_answers([answers])?;
    ///
    /// recording.set_device_answer(DeviceInfo::MaxComputeUnits, &Recorded::U32(2))?;
    /// let device = recording.devices().next().ok_or("no device")?;
    /// assert_eq!(device.max_compute_units()?, 2);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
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
    fn check_handles_in(&self, answer: &Recorded) -> Result<(), Error> {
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

    /// Replaces the UUIDs and LUIDs, which identify a machine, with numbers from 1.
    ///
    /// Equal identifiers stay equal, and others keep their order, so a selector sees the same machine.
    pub fn replace_identifiers(&mut self) {
        for key in [DeviceInfo::Uuid, DeviceInfo::DriverUuid, DeviceInfo::Luid] {
            let devices = self
                .platforms
                .iter_mut()
                .flat_map(|platform| platform.devices.iter_mut().flatten());
            let answers = devices.filter_map(|device| device.answers.by_key.get_mut(&key.raw()));
            let identifiers: Vec<_> = answers
                .filter_map(|answer| match answer.reply(0, Handle::token) {
                    // Zeros mean that there is no identifier.
                    Reply::Bytes(bytes) if bytes.iter().any(|byte| *byte != 0) => {
                        Some((answer, bytes))
                    }
                    _ => None,
                })
                .collect();
            let sorted: BTreeSet<_> = identifiers.iter().map(|(_, bytes)| bytes.clone()).collect();
            let numbers: HashMap<_, _> = sorted.into_iter().zip(1_u64..).collect();
            for (answer, mut bytes) in identifiers {
                let digits = numbers[&bytes].to_le_bytes().into_iter().chain(std::iter::repeat(0));
                bytes.iter_mut().rev().zip(digits).for_each(|(byte, digit)| *byte = digit);
                *answer = Recorded::Bytes(bytes);
            }
        }
    }
}

impl RecordedPlatform {
    /// The platform's devices.
    ///
    /// # Errors
    ///
    /// The status with which listing failed. After a crash or a hang, that is `CL_INVALID_OPERATION`.
    pub fn devices(&self) -> Result<&[RecordedDevice], Status> {
        self.devices.as_deref().map_err(|failure| match failure {
            ListingFailure::Status(status) => *status,
            ListingFailure::Fault(_) => Fault::STATUS,
        })
    }

    /// Why the devices could not be listed.
    pub fn listing_failure(&self) -> Option<ListingFailure> {
        self.devices.as_ref().err().copied()
    }

    /// All that was recorded of the platform itself.
    pub fn answers(&self) -> &Answers<PlatformInfo> {
        &self.answers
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
    /// All that was recorded.
    pub fn answers(&self) -> &Answers<DeviceInfo> {
        &self.answers
    }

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

// SAFETY: `Call::reply` stays inside the buffer. The parser, the recorder, `Answers::insert` and `set_device_answer`
// let a SPIR-V name query hold only zeros, or strings that the device owns.
unsafe impl InfoSource<DeviceInfo> for RecordedDevice {
    fn get_info(&self, call: &mut Call<'_>) -> cl_int {
        self.answers.reply(call)
    }
}
