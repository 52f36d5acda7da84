//! Every answer of an object, with no code for any one query.

use cl_runtime::{
    DeviceInfo, DeviceValue, Enumeration, InfoGroup, InfoKey, InfoValue, KernelWorkGroupInfo,
    KernelWorkGroupValue, PlatformInfo, PlatformValue, QueryError, ToValue, Value,
};

use crate::machine::{Machine, Object};

/// A group whose keys are all shown.
pub(crate) trait Group: Enumeration + InfoGroup + InfoKey<Group = Self> {
    type Typed: InfoValue<Key = Self>;

    /// What most of the group's C names start with.
    const PREFIX: &str;

    /// `CL_DEVICE_MAX_COMPUTE_UNITS` becomes `max_compute_units`.
    fn short_name(c_name: &str) -> String {
        c_name
            .strip_prefix(Self::PREFIX)
            .or(c_name.strip_prefix("CL_"))
            .unwrap_or(c_name)
            .to_lowercase()
    }
}

impl Group for PlatformInfo {
    type Typed = PlatformValue;

    const PREFIX: &str = "CL_PLATFORM_";
}

impl Group for DeviceInfo {
    type Typed = DeviceValue;

    const PREFIX: &str = "CL_DEVICE_";
}

impl Group for KernelWorkGroupInfo {
    type Typed = KernelWorkGroupValue;

    const PREFIX: &str = "CL_KERNEL_";
}

impl Machine {
    pub(crate) fn answer<K: Group>(&self, object: &Object<K>, key: K) -> Result<Value, QueryError> {
        Ok(self.without_addresses(K::Typed::query(&*object.source, key)?.to_value()))
    }

    /// The keys that the object supports, each with its value or its failure.
    pub(crate) fn answers<K: Group>(
        &self,
        object: &Object<K>,
    ) -> impl Iterator<Item = (K, Result<Value, QueryError>)> {
        let all = K::ALL.iter().map(|&key| (key, self.answer(object, key)));
        all.filter(|(_, answer)| !answer.as_ref().is_err_and(QueryError::is_unsupported))
    }

    fn without_addresses(&self, value: Value) -> Value {
        match value {
            Value::Handle(address) => Value::Name(
                self.handles.get(&address).map_or("another object".to_owned(), ToString::to_string),
            ),
            Value::List(items) => {
                Value::List(items.into_iter().map(|item| self.without_addresses(item)).collect())
            }
            other => other,
        }
    }
}
