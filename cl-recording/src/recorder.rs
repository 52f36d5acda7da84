//! Makes a recording of any binding's platforms and devices.

use std::collections::BTreeMap;
use std::ffi::{CString, c_void};

use cl_query::__private::Content;
use cl_query::{
    Answer, DeviceInfo, Enumeration, FromInfo, InfoGroup, InfoKey, InfoSource, PlatformInfo,
    QueryError, Status, StringPointers, cl_device_id, cl_platform_id,
};

use crate::answers::{Answers, c_type};
use crate::{Handle, Recorded, RecordedDevice, RecordedPlatform, Recording};

type Devices<'a> = Vec<(&'a dyn InfoSource<DeviceInfo>, cl_device_id)>;
type Platform<'a> = (&'a dyn InfoSource<PlatformInfo>, cl_platform_id, Result<Devices<'a>, Status>);

/// Gathers platforms, then queries each of them and their devices for every known key.
#[derive(Default)]
pub struct Recorder<'a> {
    platforms: Vec<Platform<'a>>,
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

    /// Queries everything. Failures are recorded too.
    pub fn record(&self) -> Recording {
        let platforms =
            (0..=u16::MAX).zip(&self.platforms).map(|(index, (platform, _, devices))| {
                let devices = devices.as_ref().map_err(|status| *status).map(|devices| {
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
        Recording { platforms: platforms.collect() }
    }

    fn answers<K: Enumeration + Into<u32> + InfoGroup + InfoKey<Group = K>>(
        &self,
        object: &dyn InfoSource<K>,
    ) -> Answers<K> {
        let answer = |&key: &K| {
            let recorded = match self.answer(object, key) {
                Ok(recorded) => recorded,
                Err(QueryError::Unsupported { .. }) => return None,
                Err(QueryError::TooLarge { size, .. }) => Recorded::Claims(size as u64),
                Err(QueryError::WrongSize { actual, .. }) => Recorded::Claims(actual as u64),
                Err(QueryError::Unstable { .. }) => Recorded::Unstable,
                // A null among the string pointers, or else success without a size.
                Err(QueryError::Invalid { .. }) => {
                    key.query::<Vec<u8>>(object).map_or(Recorded::Nothing, zeros)
                }
                Err(error) => {
                    Recorded::Status(error.status().unwrap_or(Status::InvalidOperation).raw())
                }
            };
            Some((key.raw(), recorded))
        };
        Answers::new(K::ALL.iter().filter_map(answer).collect::<BTreeMap<_, _>>())
    }

    fn answer<K: Enumeration + Into<u32> + InfoGroup + InfoKey<Group = K>>(
        &self,
        object: &dyn InfoSource<K>,
        key: K,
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
                let bytes: Vec<u8> = key.query(object)?;
                match Vec::from_info(Answer::new(&bytes)) {
                    Ok(handles) => Recorded::Handles(
                        handles.into_iter().map(|raw| self.meaning(raw, content)).collect(),
                    ),
                    Err(_) => zeros(bytes),
                }
            }
        })
    }

    fn meaning(&self, raw: *mut c_void, content: Content) -> Handle {
        let found =
            (0..=u16::MAX).zip(&self.platforms).find_map(|(index, (_, platform, devices))| {
                if content == Content::Platforms {
                    return (*platform == raw).then_some(Handle::Platform(index));
                }
                let (device, _) = (0..=u16::MAX)
                    .zip(devices.iter().flatten())
                    .find(|(_, (_, device))| *device == raw)?;
                Some(Handle::Device(index, device))
            });
        found.filter(|_| !raw.is_null()).unwrap_or(Handle::Null)
    }
}

/// Keeps the size of an invalid answer, and nothing that could be part of an address.
fn zeros(bytes: Vec<u8>) -> Recorded {
    Recorded::Bytes(vec![0; bytes.len()])
}
