//! All the answers of one object.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use cl_query::__private::Content;
use cl_query::{CL_NAME_VERSION_MAX_NAME_SIZE, Call, Enumeration, InfoGroup, Status, cl_int};
use serde::de::{Error, MapAccess, Visitor};

use crate::{Handle, Recorded, Reply};

pub(crate) fn c_type(key: impl Enumeration) -> &'static str {
    key.names().iter().find_map(|name| name.c_type).unwrap_or_default()
}

impl Recorded {
    /// Fails if this answer to `key` would forge an address: accessors follow pointers, and programs use
    /// handles. The error is the rest of a sentence that starts with the key.
    pub fn check_addresses<K: Enumeration + InfoGroup + Into<u32>>(
        &self,
        key: K,
    ) -> Result<(), &'static str> {
        let is_platform = |handle: &Handle| matches!(handle, Handle::Platform(_));
        let is_device = |handle: &Handle| matches!(handle, Handle::Device(..));
        let holds_no_address = match self.reply(0, |handle| usize::from(handle != Handle::Null)) {
            Reply::Bytes(bytes) => {
                bytes.len() < size_of::<usize>() || bytes.iter().all(|byte| *byte == 0)
            }
            Reply::Size(_) | Reply::Status(_) => true,
        };
        match (Content::of(key), self) {
            _ if holds_no_address => Ok(()),
            // No answer is read for binaries: the caller supplies the pointers.
            (Content::Data | Content::Binaries, _)
            | (Content::StringPointers, Self::Strings(_)) => Ok(()),
            (Content::StringPointers, _) => Err("holds pointers, so its answer must be `strings`"),
            (Content::Platforms, Self::Handles(handles)) if !handles.iter().any(is_device) => {
                Ok(())
            }
            (Content::Devices, Self::Handles(handles)) if !handles.iter().any(is_platform) => {
                Ok(())
            }
            (Content::Platforms | Content::Devices, _) => {
                Err("holds handles, so its answer must be `handles` of its kind")
            }
            (Content::Objects, _) => {
                Err("holds a handle that no file can name, so it can only be null")
            }
        }
    }

    /// Also fails for what no driver could answer.
    pub(crate) fn check<K: Enumeration + InfoGroup + Into<u32>>(
        &self,
        key: K,
    ) -> Result<(), &'static str> {
        match self {
            Self::Status(0) => Err("cannot fail with the status 0"),
            Self::NameVersions(entries)
                if entries.iter().any(|(name, _)| name.len() > CL_NAME_VERSION_MAX_NAME_SIZE) =>
            {
                Err("has a name of more than 64 bytes")
            }
            _ => self.check_addresses(key),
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
        match self.by_key.get(&call.key()).map(|answer| answer.reply(call.size(), Handle::token)) {
            Some(Reply::Bytes(bytes)) => call.reply(&bytes),
            Some(Reply::Size(size)) => call.report_size(size),
            Some(Reply::Status(status)) => status.raw(),
            None => Status::InvalidValue.raw(),
        }
    }
}

impl<'de, K: Enumeration + InfoGroup + Into<u32>> serde::Deserialize<'de> for Answers<K> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::new(BTreeMap::new()))
    }
}

impl<'de, K: Enumeration + InfoGroup + Into<u32>> Visitor<'de> for Answers<K> {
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
            answer
                .check(key)
                .map_err(|problem| A::Error::custom(format_args!("{key} {problem}")))?;
            if self.by_key.insert(key.into(), answer).is_some() {
                return Err(A::Error::custom(format_args!("{key} is answered twice")));
            }
        }
        Ok(self)
    }
}
