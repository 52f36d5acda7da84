//! Reads `clinfo --raw`. It lists each platform's answers, and then each platform's name again with its devices.

use super::{Platform, excerpt};

pub(super) fn platforms(text: &str, unread: &mut Vec<String>) -> Vec<Platform> {
    let mut platforms: Vec<Platform> = Vec::new();
    // How many platforms have had their devices begun, and the tag of the last device.
    let (mut listed, mut last_tag) = (0, "");
    for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()) {
        let tagged = line.trim_start().strip_prefix('[').and_then(|line| line.split_once(']'));
        let (tag, rest) = tagged.unwrap_or(("", line));
        let (name, value) = rest.trim_start().split_once([' ', '\t']).unwrap_or((rest.trim(), ""));
        let field = (name.trim_end_matches(':').to_owned(), value.trim_start().to_owned());
        let is_device = tag.rsplit_once('/').is_some_and(|(_, index)| index.parse::<u16>().is_ok());
        match field.0.as_str() {
            "#PLATFORMS" | "#DEVICES" | "#OFFDEVICES" => {}
            name if name.starts_with("CL_ICDL_") => {}
            "CL_PLATFORM_NAME" if tag.ends_with("/*") => {
                (listed, last_tag) = (listed + 1, "");
                if listed > platforms.len() {
                    platforms.push(Platform { fields: vec![field], devices: Vec::new() });
                }
            }
            "CL_PLATFORM_NAME" if tag.is_empty() => {
                platforms.push(Platform { fields: vec![field], devices: Vec::new() })
            }
            name if name.starts_with("CL_") && is_device => {
                // With `-d`, clinfo prints only devices.
                listed = listed.max(1);
                platforms.resize_with(platforms.len().max(listed), Platform::default);
                let devices = &mut platforms[listed - 1].devices;
                devices.extend((tag != std::mem::replace(&mut last_tag, tag)).then(Vec::new));
                devices.last_mut().into_iter().for_each(|fields| fields.push(field.clone()));
            }
            name => match platforms.last_mut() {
                Some(platform) if name.starts_with("CL_PLATFORM_") && tag.is_empty() => {
                    platform.fields.push(field)
                }
                // What comes before the output is a prompt, or a driver's warning.
                None => {}
                Some(_) => unread.push(format!("cannot read line {number}: `{}`", excerpt(line))),
            },
        }
    }
    platforms
}
