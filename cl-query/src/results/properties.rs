//! Property lists: keys, each followed by its value, up to a zero.

use alloc::format;
use alloc::vec::Vec;
use core::ops::Deref;

use super::lists::elements;
use crate::shape::Shape;
use crate::{
    Answer, DecodeError, DevicePartitionProperty, DevicePartitionPropertyExt, FixedSize, FromInfo,
    MemProperty, SemaphorePropertyKhr, Size, ToValue, Value,
};

/// The properties that an object was created with. It dereferences to a slice.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PropertyList<K>(Vec<Property<K>>);

/// One entry of a [`PropertyList`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Property<K> {
    /// What is set.
    pub key: K,
    /// One value, or for a key such as `CL_DEVICE_PARTITION_BY_COUNTS` a list without its terminator.
    pub values: Vec<u64>,
}

impl<K: PartialEq> PropertyList<K> {
    /// The value of `key`, or the first of its values.
    pub fn get(&self, key: K) -> Option<u64> {
        self.0.iter().find(|property| property.key == key)?.values.first().copied()
    }
}

impl<K> Deref for PropertyList<K> {
    type Target = [Property<K>];

    fn deref(&self) -> &[Property<K>] {
        &self.0
    }
}

/// For a key that a list follows, the byte that its terminator is made of. Khronos numbers all keys in
/// one space, so the family does not matter.
fn terminator_byte(key: u64) -> Option<u8> {
    const ENDED_BY_ZERO: [u64; 5] = [
        DevicePartitionProperty::ByCounts.raw() as u64,
        DevicePartitionPropertyExt::ByCountsExt.raw(),
        MemProperty::DeviceHandleListKhr.raw(),
        SemaphorePropertyKhr::DeviceHandleListKhr.raw(),
        SemaphorePropertyKhr::ExportHandleTypesKhr.raw(),
    ];
    if key == DevicePartitionPropertyExt::ByNamesExt.raw() {
        Some(0xFF)
    } else {
        ENDED_BY_ZERO.contains(&key).then_some(0)
    }
}

impl<K: FixedSize> FromInfo for PropertyList<K> {
    const SIZE: Size = Vec::<K>::SIZE;
    const SHAPE: Shape = Vec::<K>::SHAPE;

    fn from_info(answer: Answer<'_>) -> Result<Self, DecodeError> {
        let number = |word| u64::from_info(Answer::new(word));
        let mut words = elements::<K>(answer)?;
        let mut properties = Vec::new();
        while let Some(word) = words.next() {
            let values = match (number(word)?, terminator_byte(number(word)?)) {
                (0, _) => break,
                (_, Some(end)) => {
                    let list =
                        words.by_ref().take_while(|word| word.iter().any(|&byte| byte != end));
                    list.map(number).collect::<Result<_, _>>()?
                }
                (key, None) => {
                    let value = words.next().ok_or_else(|| {
                        DecodeError::Invalid(format!("the property {key:#X} has no value"))
                    })?;
                    Vec::from([number(value)?])
                }
            };
            properties.push(Property { key: K::from_info(Answer::new(word))?, values });
        }
        Ok(Self(properties))
    }
}

impl<K: ToValue> ToValue for PropertyList<K> {
    fn to_value(&self) -> Value {
        let entry = |property: &Property<K>| {
            let (key, values) = (property.key.to_value(), property.values.to_value());
            Value::Record {
                text: Some(format!("{key} = {values}")),
                fields: [("key", key), ("values", values)].into(),
            }
        };
        Value::List(self.0.iter().map(entry).collect())
    }
}
