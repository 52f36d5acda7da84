//! Which answers hold addresses. The protocol follows some, and recordings and scripts may forge none.

use crate::{DeviceInfo, Enumeration, InfoGroup, ProgramInfo};

/// What a key's answer holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// Nothing that is followed or passed back to the driver as an object.
    Data,
    /// Pointers that the caller supplies, and the driver writes through.
    Binaries,
    /// Pointers to C strings.
    StringPointers,
    /// Platform handles.
    Platforms,
    /// Device handles.
    Devices,
    /// Handles of any other kind.
    Objects,
}

const OBJECT_TYPES: [&str; 7] = [
    "cl_command_queue",
    "cl_context",
    "cl_event",
    "cl_kernel",
    "cl_mem",
    "cl_program",
    "cl_sampler",
];

impl Content {
    /// The content of a built-in group's key.
    pub fn of<K: Enumeration + InfoGroup + Into<u32>>(key: K) -> Self {
        let c_type = key.names().iter().find_map(|name| name.c_type).unwrap_or_default();
        Self::followed::<K>(key.into()).unwrap_or(match c_type.trim_end_matches("[]") {
            "cl_platform_id" => Self::Platforms,
            "cl_device_id" => Self::Devices,
            other if OBJECT_TYPES.contains(&other) => Self::Objects,
            _ => Self::Data,
        })
    }

    /// The pointers that the protocol itself follows. For a constant key this is a constant.
    #[inline(always)]
    pub(super) fn followed<G: InfoGroup>(key: u32) -> Option<Self> {
        const BINARIES: u32 = ProgramInfo::Binaries.raw();
        const SPIRV_SETS: u32 = DeviceInfo::SpirvExtendedInstructionSets.raw();
        const SPIRV_EXTENSIONS: u32 = DeviceInfo::SpirvExtensions.raw();

        let (group, content) = match key {
            BINARIES => (ProgramInfo::C_TYPE, Self::Binaries),
            SPIRV_SETS | SPIRV_EXTENSIONS => (DeviceInfo::C_TYPE, Self::StringPointers),
            _ => return None,
        };
        (group == G::C_TYPE).then_some(content)
    }
}
