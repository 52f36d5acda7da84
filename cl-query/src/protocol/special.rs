//! The queries that have a protocol of their own.
//!
//! They are known by group and number, so the rules hold however a query was declared.

use crate::{
    CommandQueueInfo, DeviceInfo, InfoGroup, KernelSubGroupInfo, MemInfo, ProgramInfo, Query,
    Status,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Special {
    /// The driver writes through pointers that the caller supplies.
    Binaries,
    /// The answer is an array of pointers to C strings.
    StringPointers,
    /// The buffer's size chooses how many `size_t` come back, up to this many.
    SizedByBuffer { most: usize, needs_input: bool },
    /// The driver reads a local size.
    NeedsInput,
}

impl Special {
    #[inline(always)]
    pub(super) fn of<G: InfoGroup>(key: u32) -> Option<Self> {
        const BINARIES: u32 = ProgramInfo::Binaries.raw();
        const SPIRV_SETS: u32 = DeviceInfo::SpirvExtendedInstructionSets.raw();
        const SPIRV_EXTENSIONS: u32 = DeviceInfo::SpirvExtensions.raw();
        const FREE_MEMORY: u32 = DeviceInfo::GlobalFreeMemoryAmd.raw();
        const LOCAL_SIZE: u32 = KernelSubGroupInfo::LocalSizeForSubGroupCount.raw();
        const SUB_GROUP_SIZE: u32 = KernelSubGroupInfo::MaxSubGroupSizeForNdrange.raw();
        const SUB_GROUP_COUNT: u32 = KernelSubGroupInfo::SubGroupCountForNdrange.raw();

        let (group, special) = match key {
            BINARIES => (ProgramInfo::C_TYPE, Self::Binaries),
            SPIRV_SETS | SPIRV_EXTENSIONS => (DeviceInfo::C_TYPE, Self::StringPointers),
            FREE_MEMORY => {
                (DeviceInfo::C_TYPE, Self::SizedByBuffer { most: 2, needs_input: false })
            }
            LOCAL_SIZE => {
                (KernelSubGroupInfo::C_TYPE, Self::SizedByBuffer { most: 3, needs_input: true })
            }
            SUB_GROUP_SIZE | SUB_GROUP_COUNT => (KernelSubGroupInfo::C_TYPE, Self::NeedsInput),
            _ => return None,
        };
        (group == G::C_TYPE).then_some(special)
    }

    pub(super) fn needs_input(self) -> bool {
        matches!(self, Self::NeedsInput | Self::SizedByBuffer { needs_input: true, .. })
    }
}

/// Whether the specification gives `status` the meaning "not for this object" for this query.
pub(super) fn means_unsupported(query: Query, status: Status) -> bool {
    let asked = (query.group(), query.key());
    match status {
        Status::InvalidValue => true,
        Status::InvalidOperation => {
            query.group() == KernelSubGroupInfo::C_TYPE
                || asked == (MemInfo::C_TYPE, MemInfo::DeviceAddressExt.raw())
        }
        Status::InvalidCommandQueue => {
            asked == (CommandQueueInfo::C_TYPE, CommandQueueInfo::Size.raw())
        }
        _ => false,
    }
}
