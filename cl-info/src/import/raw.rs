//! Reads `clinfo --raw`, whose lines are `[TAG/0]  CL_DEVICE_NAME  value`.

use super::entry::{Entry, take_wrapped};
use super::paste::Paste;

pub(super) fn entries(paste: &Paste) -> Vec<Entry> {
    let mut entries = Vec::new();
    // Lines that are not understood are prose, unless more of the output follows them.
    let mut strays = Vec::new();
    let mut last_tag = None;
    for line in paste.lines() {
        let (tag, name, value) = split(line.text);
        let is_device = tag.is_some_and(|(_, index)| index.parse::<i32>().is_ok());
        let is_answer =
            if is_device { name.starts_with("CL_") } else { name.starts_with("CL_PLATFORM_") };
        let entry = match name {
            _ if name.starts_with("CL_ICDL_") || (name, value) == ("NULL", "platform behavior") => {
                Entry::End
            }
            "#OFFDEVICES" => Entry::Offline,
            "#PLATFORMS" | "#DEVICES" if line.may_be_cut => Entry::Incomplete(name.to_owned()),
            "#PLATFORMS" => Entry::PlatformCount(value.to_owned()),
            "#DEVICES" => Entry::DeviceCount(value.to_owned()),
            _ if is_answer && line.may_be_cut => Entry::Incomplete(name.to_owned()),
            _ if is_answer => Entry::answer(name, value),
            _ => {
                if !strays.is_empty() || !take_wrapped(&mut entries, line) {
                    strays.push(Entry::UnknownLabel(line.text.to_owned()));
                }
                continue;
            }
        };
        if entries.is_empty() {
            strays.clear();
        }
        entries.append(&mut strays);
        if is_device && tag != last_tag {
            // With `-d` or `--prop`, only the tag says that another platform has begun.
            if last_tag.zip(tag).is_some_and(|((last, _), (platform, _))| last != platform) {
                entries.push(Entry::Listing(None));
            }
            entries.push(Entry::NewDevice);
        }
        last_tag = tag.or(last_tag);
        entries.push(entry);
    }
    entries
}

/// The two halves of the tag, the name and the value.
fn split(line: &str) -> (Option<(&str, &str)>, &str, &str) {
    let tagged = line.strip_prefix('[').and_then(|text| text.split_once(']'));
    let (tag, rest) = tagged.map_or(("", line), |(tag, rest)| (tag, rest.trim_start()));
    let (name, value) = rest.split_once([' ', '\t']).unwrap_or((rest, ""));
    (tag.rsplit_once('/'), name.trim_end_matches(':'), value.trim_start())
}

/// The line's value, if the line is one of this format.
pub(super) fn value(line: &str) -> Option<&str> {
    let (tag, name, value) = split(line);
    let starts = if tag.is_some() { ["CL_", "#"] } else { ["CL_PLATFORM_", "#PLATFORMS"] };
    starts.iter().any(|start| name.starts_with(start)).then_some(value)
}
