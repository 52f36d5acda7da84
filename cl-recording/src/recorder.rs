//! Makes a recording of any binding's platforms and devices.

use std::ffi::{CString, c_void};

use cl_query::__private::Content;
use cl_query::{
    Answer, DeviceInfo, Enumeration, FromInfo, InfoGroup, InfoKey, InfoSource, PlatformInfo,
    QueryError, Status, StringPointers, cl_device_id, cl_platform_id,
};

use crate::answers::{Answers, c_type};
use crate::{Handle, ListingFailure, Recorded, RecordedDevice, RecordedPlatform, Recording};

type Devices<'a> = Vec<(&'a dyn InfoSource<DeviceInfo>, cl_device_id)>;
type Platform<'a> = (&'a dyn InfoSource<PlatformInfo>, cl_platform_id, Result<Devices<'a>, Status>);

/// Gathers platforms, then queries each of them and their devices for every known key.
///
/// Recordings are made to be shared, so it [replaces](Recording::replace_identifiers) UUIDs and LUIDs.
///
/// ```
/// use cl_query::prelude::*;
/// # let mut answers = cl_recording::Answers::default();
/// # answers.insert(DeviceInfo::MaxComputeUnits, cl_recording::Recorded::U32(8))?;
/// # let machine = cl_recording::Recording::from_answers([(Default::default(), Ok(vec![answers]))])?;
/// # let (platform, device) = (&machine.platforms()[0], machine.devices().next().unwrap());
///
/// // `platform` and `device` are the objects of any binding.
/// let mut recorder = cl_recording::Recorder::new();
/// recorder.add(platform, platform.as_ptr(), Ok(vec![(device, device.as_ptr())]));
/// let recording = recorder.record();
///
/// let recorded = recording.devices().next().ok_or("no device")?;
/// assert_eq!(recorded.max_compute_units()?, device.max_compute_units()?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Default)]
pub struct Recorder<'a> {
    platforms: Vec<Platform<'a>>,
    keeps_identifiers: bool,
}

impl<'a> Recorder<'a> {
    /// A recorder without platforms.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a platform with its devices, or with the status that listing them returned.
    ///
    /// Each object comes with its raw handle, by which answers that name it are recognised.
    pub fn add(
        &mut self,
        platform: &'a dyn InfoSource<PlatformInfo>,
        handle: cl_platform_id,
        devices: Result<Vec<(&'a dyn InfoSource<DeviceInfo>, cl_device_id)>, Status>,
    ) {
        self.platforms.push((platform, handle, devices));
    }

    /// Keeps the real UUIDs and LUIDs.
    pub fn keep_identifiers(&mut self) {
        self.keeps_identifiers = true;
    }

    /// Queries everything. Failures are recorded too.
    pub fn record(&self) -> Recording {
        let platforms =
            (0..=u16::MAX).zip(&self.platforms).map(|(index, (platform, _, devices))| {
                let devices = devices.as_ref().map_err(|status| ListingFailure::Status(*status));
                let devices = devices.map(|devices| {
                    let device = |(device_index, (device, _)): (u16, &(_, _))| RecordedDevice {
                        handle: Handle::Device(index, device_index),
                        answers: self.answers(*device),
                    };
                    (0..=u16::MAX).zip(devices).map(device).collect()
                });
                RecordedPlatform {
                    handle: Handle::Platform(index),
                    answers: self.answers(*platform),
                    devices,
                }
            });
        let mut recording = Recording { platforms: platforms.collect() };
        if !self.keeps_identifiers {
            recording.replace_identifiers();
        }
        recording
    }

    fn answers<K: Enumeration + Into<u32> + InfoGroup + InfoKey<Group = K>>(
        &self,
        object: &dyn InfoSource<K>,
    ) -> Answers<K> {
        let answer =
            |&key: &K| Some((key.raw(), Recorded::query(object, key, |raw| self.meanings(raw))?));
        Answers::from_map(K::ALL.iter().filter_map(answer).collect())
    }

    /// The objects that have this raw handle.
    fn meanings(&self, raw: *mut c_void) -> Vec<Handle> {
        let mut found = Vec::new();
        for (index, (_, platform, devices)) in (0..=u16::MAX).zip(&self.platforms) {
            found.extend((*platform == raw).then_some(Handle::Platform(index)));
            let devices = (0..=u16::MAX).zip(devices.iter().flatten());
            let devices = devices.filter(|(_, (_, device))| *device == raw);
            found.extend(devices.map(|(device, _)| Handle::Device(index, device)));
        }
        found
    }
}

impl Recorded {
    /// Makes one query, and returns its answer or its failure, or `None` if it is unsupported.
    ///
    /// `meanings` returns the objects that have a raw handle. A platform and a device may share one.
    pub fn query<K: Enumeration + Into<u32> + InfoGroup + InfoKey<Group = K>>(
        object: &dyn InfoSource<K>,
        key: K,
        meanings: impl Fn(*mut c_void) -> Vec<Handle>,
    ) -> Option<Self> {
        Some(match answer(object, key, meanings) {
            Ok(recorded) => recorded,
            Err(QueryError::Unsupported { .. }) => return None,
            Err(QueryError::TooLarge { size, .. }) => Self::Claims(size as u64),
            Err(QueryError::WrongSize { actual, .. }) => Self::Claims(actual as u64),
            Err(QueryError::Unstable { .. }) => Self::Unstable,
            // A null among the string pointers, or else success without a size.
            Err(QueryError::Invalid { .. }) => {
                key.query::<Vec<u8>>(object).map_or(Self::Nothing, zeros)
            }
            Err(error) => Self::Status(error.status().unwrap_or(Status::InvalidOperation).raw()),
        })
    }
}

fn answer<K: Enumeration + Into<u32> + InfoGroup + InfoKey<Group = K>>(
    object: &dyn InfoSource<K>,
    key: K,
    meanings: impl Fn(*mut c_void) -> Vec<Handle>,
) -> Result<Recorded, QueryError> {
    Ok(match Content::of(key) {
        Content::Data => Recorded::of_bytes(key.query(object)?, c_type(key)),
        Content::StringPointers => {
            let StringPointers(names) = key.query(object)?;
            Recorded::Strings(
                names.into_iter().filter_map(|name| CString::new(name).ok()).collect(),
            )
        }
        content => {
            let fits = |handle: &Handle| match handle {
                Handle::Platform(_) => content == Content::Platforms,
                _ => content == Content::Devices,
            };
            let meaning = |raw: *mut c_void| {
                let found = meanings(raw).into_iter().find(fits);
                found.filter(|_| !raw.is_null()).unwrap_or(Handle::Null)
            };
            let bytes: Vec<u8> = key.query(object)?;
            match Vec::from_info(Answer::new(&bytes)) {
                Ok(handles) => Recorded::Handles(handles.into_iter().map(meaning).collect()),
                Err(_) => zeros(bytes),
            }
        }
    })
}

/// Keeps the size of an invalid answer, and nothing that could be part of an address.
fn zeros(bytes: Vec<u8>) -> Recorded {
    Recorded::Bytes(vec![0; bytes.len()])
}
