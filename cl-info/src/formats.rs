//! The image formats of a device.

use cl_runtime::{Context, Device, Image, MemFlags, MemObjectType};

use crate::show;

/// Those that kernels can read in 2D. Channel orders with the same channel types share an entry.
pub(crate) fn lines(device: &Device, indent: usize) -> cl_runtime::Result<Vec<String>> {
    let mut formats = Image::supported_formats(
        &Context::new([device])?,
        MemFlags::READ_ONLY,
        MemObjectType::Image2d,
    )?;
    formats.sort_by_key(|format| (format.channel_order.raw(), format.channel_type.raw()));
    formats.dedup();
    let short = |name: String| name.trim_start_matches("CL_").to_owned();
    let mut entries: Vec<(Vec<String>, Vec<String>)> = Vec::new();
    for same_order in formats.chunk_by(|one, other| one.channel_order == other.channel_order) {
        let order = short(same_order[0].channel_order.to_string());
        let types: Vec<_> =
            same_order.iter().map(|format| short(format.channel_type.to_string())).collect();
        match entries.iter_mut().find(|(_, others)| *others == types) {
            Some((orders, _)) => orders.push(order),
            None => entries.push((vec![order], types)),
        }
    }
    let entry = |(orders, types): (Vec<String>, Vec<String>)| {
        [show::wrapped(&orders, ",", indent), show::wrapped(&types, "", indent + 2)].concat()
    };
    Ok(entries.into_iter().flat_map(entry).collect())
}
