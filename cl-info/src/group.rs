//! The groups of queries that the tool shows.

use cl_runtime::{
    DeviceInfo, DeviceValue, Enumeration, InfoGroup, InfoKey, InfoValue, KernelWorkGroupInfo,
    KernelWorkGroupValue, PlatformInfo, PlatformValue, ToValue,
};

/// A group whose keys are all shown.
pub(crate) trait Group:
    Enumeration + InfoGroup + InfoKey<Group = Self> + From<u32> + Into<u32>
{
    type Typed: InfoValue<Key = Self> + ToValue;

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
