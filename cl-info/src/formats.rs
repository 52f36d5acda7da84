//! The image formats of a device.

use cl_runtime::{ChannelOrder, ChannelType};

use crate::show;

/// Channel orders with the same channel types share an entry.
pub(crate) fn lines(formats: &[[u32; 2]], indent: usize) -> Vec<String> {
    let mut formats = formats.to_vec();
    formats.sort_unstable();
    formats.dedup();
    let short = |name: String| name.trim_start_matches("CL_").to_owned();
    let mut entries: Vec<(Vec<String>, Vec<String>)> = Vec::new();
    for same_order in formats.chunk_by(|[one, _], [other, _]| one == other) {
        let order = short(ChannelOrder::from_raw(same_order[0][0]).to_string());
        let types: Vec<_> = same_order
            .iter()
            .map(|[_, raw]| short(ChannelType::from_raw(*raw).to_string()))
            .collect();
        match entries.iter_mut().find(|(_, others)| *others == types) {
            Some((orders, _)) => orders.push(order),
            None => entries.push((vec![order], types)),
        }
    }
    let entry = |(orders, types): (Vec<String>, Vec<String>)| {
        [show::wrapped(&orders, ",", indent), show::wrapped(&types, "", indent + 2)].concat()
    };
    entries.into_iter().flat_map(entry).collect()
}
