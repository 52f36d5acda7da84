//! The full report, and the list of devices.

use std::fmt::Write;

use cl_runtime::OpenclVersion;
use cl_runtime::prelude::*;

use crate::answers::Group;
use crate::machine::{Machine, Object};
use crate::show::{self, PROBLEM, TITLE, TOPIC, name_or_unknown};

/// The order of the topics that the keys name. Any other comes last.
const TOPICS: [&str; 10] = [
    "identity",
    "execution",
    "memory",
    "arithmetic",
    "images",
    "queues",
    "compiler",
    "partitioning",
    "interop",
    "extensions",
];
/// Most labels fit, and the few longer ones should not push every value aside.
const LABEL_WIDTH: usize = 44;

pub(crate) fn report(machine: &Machine) -> String {
    let mut text = String::new();
    for platform in &machine.platforms {
        let _ = writeln!(
            text,
            "{TITLE}Platform: {}{TITLE:#}",
            name_or_unknown(platform.object.source.name())
        );
        text += &sections(machine, &platform.object);
        for device in platform.devices() {
            let (number, name) =
                (number(machine, device), name_or_unknown(device.source.display_name()));
            let _ = writeln!(text, "\n{TITLE}Device {number}: {name}{TITLE:#}");
            text += &sections(machine, device);
        }
        let _ = match &platform.devices {
            Err(error) => writeln!(text, "\n  {PROBLEM}error{PROBLEM:#}: {error}\n"),
            Ok(devices) if devices.is_empty() => {
                writeln!(text, "\n  The platform has no device.\n")
            }
            Ok(_) => writeln!(text),
        };
    }
    text.trim_end().to_owned() + "\n"
}

fn sections<K: Group>(machine: &Machine, object: &Object<K>) -> String {
    let topic = |key: K| key.names().first().and_then(|name| name.topic).unwrap_or("other");
    let mut answers: Vec<_> = machine.answers(object).collect();
    answers.sort_by_key(|(key, _)| {
        (TOPICS.iter().position(|known| *known == topic(*key)).unwrap_or(TOPICS.len()), topic(*key))
    });
    let mut text = String::new();
    for section in answers.chunk_by(|left, right| topic(left.0) == topic(right.0)) {
        let (initial, rest) = topic(section[0].0).split_at_checked(1).unwrap_or_default();
        let _ = writeln!(text, "  {TOPIC}{}{rest}{TOPIC:#}", initial.to_uppercase());
        for (key, answer) in section {
            let mut label = show::label(*key);
            if label.len() > LABEL_WIDTH {
                let _ = writeln!(text, "    {}", std::mem::take(&mut label));
            }
            for line in show::lines(*key, answer) {
                let _ = writeln!(
                    text,
                    "{}",
                    format!("    {:LABEL_WIDTH$}  {line}", std::mem::take(&mut label)).trim_end()
                );
            }
        }
    }
    text
}

/// What `--device` takes to choose this device.
fn number(machine: &Machine, device: &Object<DeviceInfo>) -> usize {
    machine.order.iter().position(|address| *address == device.raw.addr()).unwrap_or_default()
}

pub(crate) fn list(machine: &Machine) -> String {
    let rows = machine.devices().map(|(platform, object)| {
        let device = &object.source;
        let version = device.version().ok().and_then(|text| OpenclVersion::from_driver_text(&text));
        let types = device
            .device_type()
            .ok()
            .map(|types| types.to_string().replace("CL_DEVICE_TYPE_", "").replace(' ', ""));
        let known = |text: Option<String>| text.unwrap_or("?".to_owned());
        [
            number(machine, object).to_string(),
            name_or_unknown(device.display_name()),
            known(types),
            format!("OpenCL {}", known(version.map(|version| version.to_string()))),
            known(device.global_mem_size().ok().map(show::bytes)),
            name_or_unknown(platform.object.source.name()),
            device.identity().map(|identity| identity.to_string()).unwrap_or_default(),
        ]
    });
    let text = show::table(&rows.collect::<Vec<_>>(), 0);
    for platform in &machine.platforms {
        if let Err(error) = &platform.devices {
            crate::note(&format!(
                "{PROBLEM}error{PROBLEM:#}: {}: {error}\n",
                name_or_unknown(platform.object.source.name())
            ));
        }
    }
    if text.is_empty() {
        crate::note("No platform has a device.\n");
    }
    text
}
