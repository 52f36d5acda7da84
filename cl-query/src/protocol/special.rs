//! The queries that have a protocol of their own.
//!
//! They are known by group and number, so the rules hold however a query was declared.

use super::content::Content;
use crate::{
    CommandQueueInfo, DeviceInfo, ImageInfo, InfoGroup, KernelSubGroupInfo, MemInfo, Query, Size,
    Status,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Special {
    /// The answer holds pointers that are followed.
    Pointers(Content),
    /// The buffer's size chooses how many `size_t` come back, up to this many.
    SizedByBuffer { most: usize, needs_input: bool },
    /// The driver reads a local size.
    NeedsInput,
}

impl Special {
    #[inline(always)]
    pub(super) fn of<G: InfoGroup>(key: u32) -> Option<Self> {
        const FREE_MEMORY: u32 = DeviceInfo::GlobalFreeMemoryAmd.raw();
        const LOCAL_SIZE: u32 = KernelSubGroupInfo::LocalSizeForSubGroupCount.raw();
        const SUB_GROUP_SIZE: u32 = KernelSubGroupInfo::MaxSubGroupSizeForNdrange.raw();
        const SUB_GROUP_COUNT: u32 = KernelSubGroupInfo::SubGroupCountForNdrange.raw();

        if let Some(content) = Content::followed::<G>(key) {
            return Some(Self::Pointers(content));
        }
        let (group, special) = match key {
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

    /// Why the query cannot be made. PoCL divides by a zero in the input, and copies as many sizes as the
    /// buffer takes from an array of three.
    pub(super) fn refusal(self, input: &[usize], size: Size) -> Option<&'static str> {
        let work_items = input
            .iter()
            .try_fold(1, |product: u32, size| product.checked_mul(u32::try_from(*size).ok()?));
        let is_local_size =
            |bytes: usize| (1..=3).any(|dimensions| bytes == dimensions * size_of::<usize>());
        match (self, size) {
            (Self::Pointers(_) | Self::SizedByBuffer { needs_input: false, .. }, _) => None,
            _ if !(1..=3).contains(&input.len()) => Some("it needs an input of one to three sizes"),
            _ if matches!(work_items, None | Some(0)) => {
                Some("its input must count from 1 to 4294967295 work-items or sub-groups")
            }
            (Self::SizedByBuffer { .. }, _) if input.len() > 1 => {
                Some("its input is one number of sub-groups")
            }
            (Self::SizedByBuffer { .. }, Size::Exact(bytes)) if !is_local_size(bytes) => {
                Some("its result is one to three sizes")
            }
            _ => None,
        }
    }
}

/// Whether, by the specification, `status` means "not for this object" for this query.
pub(super) fn means_unsupported(query: Query, status: Status) -> bool {
    let group_and_key = (query.group(), query.key());
    match status {
        Status::InvalidValue => true,
        Status::InvalidOperation => {
            query.group() == KernelSubGroupInfo::C_TYPE
                || group_and_key == (MemInfo::C_TYPE, MemInfo::DeviceAddressExt.raw())
        }
        Status::InvalidCommandQueue => {
            group_and_key == (CommandQueueInfo::C_TYPE, CommandQueueInfo::Size.raw())
        }
        // The object was not made from a resource of that API. Intel's DX9 extension has the last code too.
        Status::InvalidD3d10ResourceKhr
        | Status::InvalidD3d11ResourceKhr
        | Status::InvalidDx9MediaSurfaceKhr => {
            [MemInfo::C_TYPE, ImageInfo::C_TYPE].contains(&query.group())
        }
        _ => false,
    }
}
