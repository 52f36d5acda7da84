//! All the answers of one object.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use cl_query::{CL_NAME_VERSION_MAX_NAME_SIZE, Call, Enumeration, Status, cl_int};
use serde::de::{Error, MapAccess, Visitor};

use crate::{Handle, Recorded, Reply};

/// What an answer holds, by its key's C type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Content {
    Data,
    StringPointers,
    Platforms,
    Devices,
}

pub(crate) fn c_type(key: impl Enumeration) -> &'static str {
    key.names().iter().find_map(|name| name.c_type).unwrap_or_default()
}

impl Content {
    pub(crate) fn of(key: impl Enumeration) -> Self {
        match c_type(key).trim_end_matches("[]") {
            "const char*" => Self::StringPointers,
            "cl_platform_id" => Self::Platforms,
            "cl_device_id" => Self::Devices,
            _ => Self::Data,
        }
    }

    /// Accessors follow pointers, and programs use handles, so a file must never be able to forge one.
    fn check(self, answer: &Recorded) -> Result<(), &'static str> {
        let is_platform = |handle: &Handle| matches!(handle, Handle::Platform(_));
        let is_device = |handle: &Handle| matches!(handle, Handle::Device(..));
        match (self, answer) {
            (_, Recorded::Status(0)) => Err("cannot fail with the status 0"),
            (_, Recorded::NameVersions(entries))
                if entries.iter().any(|(name, _)| name.len() > CL_NAME_VERSION_MAX_NAME_SIZE) =>
            {
                Err("has a name of more than 64 bytes")
            }
            (Self::Data, _)
            | (
                _,
                Recorded::Status(_) | Recorded::Claims(_) | Recorded::Unstable | Recorded::Nothing,
            ) => Ok(()),
            (_, Recorded::Bytes(bytes)) if bytes.iter().all(|byte| *byte == 0) => Ok(()),
            (Self::StringPointers, Recorded::Strings(_)) => Ok(()),
            (Self::StringPointers, _) => Err("holds pointers, so its answer must be `strings`"),
            (Self::Platforms, Recorded::Handles(handles)) if !handles.iter().any(is_device) => {
                Ok(())
            }
            (Self::Devices, Recorded::Handles(handles)) if !handles.iter().any(is_platform) => {
                Ok(())
            }
            (Self::Platforms | Self::Devices, _) => {
                Err("holds handles, so its answer must be `handles` of its kind")
            }
        }
    }
}

/// Answers by key. A key that is absent is unsupported.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Answers<K> {
    pub by_key: BTreeMap<u32, Recorded>,
    keys: PhantomData<K>,
}

impl<K> Answers<K> {
    pub(crate) fn new(by_key: BTreeMap<u32, Recorded>) -> Self {
        Self { by_key, keys: PhantomData }
    }

    pub(crate) fn reply(&self, call: &mut Call<'_>) -> cl_int {
        match self
            .by_key
            .get(&call.key())
            .map(|answer| answer.reply(call.size(), crate::recording::token))
        {
            Some(Reply::Bytes(bytes)) => call.reply(&bytes),
            Some(Reply::Size(size)) => call.report_size(size),
            Some(Reply::Status(status)) => status.raw(),
            None => Status::InvalidValue.raw(),
        }
    }
}

impl<'de, K: Enumeration + Into<u32>> serde::Deserialize<'de> for Answers<K> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::new(BTreeMap::new()))
    }
}

impl<'de, K: Enumeration + Into<u32>> Visitor<'de> for Answers<K> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("answers by key")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((label, answer)) = map.next_entry::<String, Recorded>()? {
            // In `0x102B CL_DEVICE_NAME` the number decides, so a file outlives any change of names.
            let key = label.split(' ').next().unwrap_or_default().parse::<K>();
            let key = key.map_err(|_| {
                A::Error::custom(format_args!("`{label}` is no key of this kind of object"))
            })?;
            Content::of(key)
                .check(&answer)
                .map_err(|problem| A::Error::custom(format_args!("{key} {problem}")))?;
            if self.by_key.insert(key.into(), answer).is_some() {
                return Err(A::Error::custom(format_args!("{key} is answered twice")));
            }
        }
        Ok(self)
    }
}
