//! Finds a Rust struct that has a C struct's or union's layout on every host.

use super::bindings::Repr;
use crate::read::declarations::Layout;

/// What the placing of a field needs to know of its Rust type.
#[derive(Clone, Copy)]
pub(super) struct Footprint {
    pub size: usize,
    pub align: usize,
    /// The alignment on the host where it is least: 32-bit x86 aligns eight bytes to four.
    pub least_align: usize,
    /// Whether it has or holds `repr(align)`, which Rust forbids in a packed struct.
    pub is_aligned: bool,
}

pub(super) struct Arrangement {
    pub repr: Repr,
    /// The indices of the members that are fields, by offset.
    pub fields: Vec<usize>,
    pub footprint: Footprint,
}

/// Each member is an offset and a type.
pub(super) fn arrange(layout: Layout, members: &[(usize, Footprint)]) -> Arrangement {
    let plain = choose(members, |offset, own| {
        own.align <= layout.align && offset.is_multiple_of(own.align)
    });
    let packed = choose(members, |offset, own| {
        !own.is_aligned && offset.is_multiple_of(own.align.min(layout.align))
    });
    let reaches_alignment = |fields: &[usize]| {
        layout.align == 1
            || fields.iter().any(|&index| members[index].1.least_align >= layout.align)
    };
    let (repr, fields) = if packed.len() > plain.len() && reaches_alignment(&packed) {
        (Repr::Packed, packed)
    } else if reaches_alignment(&plain) {
        (Repr::Natural, plain)
    } else {
        (Repr::Aligned, plain)
    };
    let is_aligned =
        repr == Repr::Aligned || fields.iter().any(|&index| members[index].1.is_aligned);
    let Layout { size, align } = layout;
    Arrangement {
        repr,
        fields,
        footprint: Footprint { size, align, least_align: align, is_aligned },
    }
}

/// The members that can be placed and do not overlap. Of those at one offset, the largest wins.
fn choose(
    members: &[(usize, Footprint)],
    can_place: impl Fn(usize, Footprint) -> bool,
) -> Vec<usize> {
    let mut order: Vec<usize> = (0..members.len()).collect();
    order.sort_by_key(|&index| (members[index].0, std::cmp::Reverse(members[index].1.size)));
    let mut end = 0;
    order.retain(|&index| {
        let (offset, own) = members[index];
        let is_chosen = offset >= end && can_place(offset, own);
        if is_chosen {
            end = offset + own.size;
        }
        is_chosen
    });
    order
}
