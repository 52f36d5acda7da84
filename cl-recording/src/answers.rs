//! All the answers of one object.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;
use std::mem::discriminant;

use cl_query::__private::Content;
use cl_query::{CL_NAME_VERSION_MAX_NAME_SIZE, Call, Enumeration, InfoGroup, Status, cl_int};
use serde::de::{Error, MapAccess, Visitor};

use crate::{Handle, Recorded, Reply};

pub(crate) fn c_type(key: impl Enumeration) -> &'static str {
    key.names().iter().find_map(|name| name.c_type).unwrap_or_default()
}

impl Recorded {
    /// Fails if this answer to `key` would forge an address: accessors follow pointers, and programs use
    /// handles.
    ///
    /// # Errors
    ///
    /// The error is the rest of a sentence that starts with the key.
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

/// The answers of one platform or device, by key.
///
/// A key without an answer is unsupported, unless the answers are [partial](Self::partial).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answers<K> {
    pub(crate) by_key: BTreeMap<u32, Recorded>,
    is_partial: bool,
    keys: PhantomData<K>,
}

impl<K> Default for Answers<K> {
    fn default() -> Self {
        Self::from_map(BTreeMap::new())
    }
}

impl<K: Enumeration + InfoGroup + From<u32> + Into<u32>> Answers<K> {
    /// Sets a key's answer.
    ///
    /// ```
    /// use cl_query::DeviceInfo;
    /// use cl_recording::{Answers, Recorded};
    ///
    /// let mut answers = Answers::default();
    /// answers.insert(DeviceInfo::MaxComputeUnits, Recorded::U32(8))?;
    /// assert_eq!(answers.get(DeviceInfo::MaxComputeUnits), Some(&Recorded::U32(8)));
    /// assert!(answers.insert(DeviceInfo::Platform, Recorded::U64(0x1000)).is_err());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The answer would forge an address, or could not be stored in a file.
    pub fn insert(&mut self, key: K, answer: Recorded) -> Result<(), crate::Error> {
        answer.check(key).map_err(|problem| crate::Error(format!("{key} {problem}")))?;
        self.by_key.insert(key.into(), answer);
        Ok(())
    }

    /// What was recorded for a key.
    pub fn get(&self, key: K) -> Option<&Recorded> {
        self.by_key.get(&key.into())
    }

    /// Whether nobody made this query. Its accessor then fails as if it were unsupported.
    pub fn is_unknown(&self, key: K) -> bool {
        self.is_partial && self.get(key).is_none()
    }

    /// Each key that has an answer, by its number.
    pub fn iter(&self) -> impl Iterator<Item = (K, &Recorded)> {
        self.by_key.iter().map(|(key, answer)| (K::from(*key), answer))
    }
}

impl<K> Answers<K> {
    pub(crate) fn from_map(by_key: BTreeMap<u32, Recorded>) -> Self {
        Self { by_key, is_partial: false, keys: PhantomData }
    }

    /// Says whether only some queries were made. A key without an answer is then unknown, and an
    /// unsupported one has the status `CL_INVALID_VALUE`.
    #[must_use]
    pub fn partial(self, is_partial: bool) -> Self {
        Self { is_partial, ..self }
    }

    /// Renumbers the objects that the answers name, for a recording that has them in other places.
    /// A handle that would change its kind becomes null.
    #[must_use]
    pub fn map_handles(mut self, renumber: impl Fn(Handle) -> Handle) -> Self {
        for answer in self.by_key.values_mut() {
            let Recorded::Handles(handles) = answer else { continue };
            for handle in handles {
                let new = renumber(*handle);
                *handle =
                    if discriminant(&new) == discriminant(handle) { new } else { Handle::Null };
            }
        }
        self
    }

    /// Whether only some queries were made.
    pub fn is_partial(&self) -> bool {
        self.is_partial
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
        deserializer.deserialize_map(Self::default())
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
