//! The devices in brief.

use cl_runtime::prelude::*;
use cl_runtime::{OpenclVersion, Printable};
use serde_json::json;

use crate::machine::{Machine, Object, Platform};
use crate::show::{self, PROBLEM, TITLE, name_or_unknown};

fn version(device: &Object<DeviceInfo>) -> Option<String> {
    Some(OpenclVersion::from_driver_text(&device.source.version().ok()?)?.to_string())
}

/// The index, name, type, version, memory, platform and identity.
fn row(machine: &Machine, (platform, object): (&Platform, &Object<DeviceInfo>)) -> [String; 7] {
    let (device, known) = (&object.source, |text: Option<String>| text.unwrap_or("?".to_owned()));
    let types = device
        .device_type()
        .ok()
        .map(|types| types.to_string().replace("CL_DEVICE_TYPE_", "").replace(' ', ""));
    [
        machine.index_of(object).to_string(),
        name_or_unknown(device.display_name()),
        known(types),
        format!("OpenCL {}", known(version(object))),
        known(device.global_mem_size().ok().map(show::bytes)),
        name_or_unknown(platform.object.source.name()),
        device.identity().map(|identity| identity.to_string()).unwrap_or_default(),
    ]
}

fn without_devices(machine: &Machine) -> impl Iterator<Item = (&Platform, String)> {
    let empty = machine.platforms.iter().filter(|platform| platform.devices().is_empty());
    empty.map(|platform| (platform, name_or_unknown(platform.object.source.name())))
}

pub(crate) fn table(machine: &Machine) -> String {
    let mut rows: Vec<_> = machine.devices().map(|device| row(machine, device)).collect();
    for (platform, name) in without_devices(machine) {
        if let Some(error) = platform.listing_error() {
            crate::note(&format!("{PROBLEM}error{PROBLEM:#}: {name}: {error}\n"));
        }
        let state = format!("({})", platform.emptiness());
        rows.push(["-", &state, "", "", "", &name, ""].map(str::to_owned));
    }
    show::table(&rows, 0)
}

/// What the report opens with.
pub(crate) fn summary(machine: &Machine) -> String {
    let mut lines = vec![format!("{TITLE}Devices{TITLE:#}")];
    for (platform, device) in machine.devices() {
        let [index, name, types, version, memory, platform, _] = row(machine, (platform, device));
        let driver = format!("driver {}", name_or_unknown(device.source.driver_version()));
        lines.push(format!("  {index}  {name}"));
        lines.extend(show::wrapped(&[types, version, memory, platform, driver], ",", 5));
    }
    for (platform, name) in without_devices(machine) {
        lines.push(format!("  -  {name} ({})", platform.emptiness()));
    }
    if let Some(loader) = &machine.loader {
        lines.push(format!("{TITLE}Loader{TITLE:#}\n  {}", Printable(loader)));
    }
    if !machine.faults.is_empty() {
        lines.push(format!("{PROBLEM}Faults{PROBLEM:#}"));
        lines.extend(machine.faults.iter().map(|fault| format!("  {fault}")));
    }
    lines.join("\n") + "\n\n"
}

pub(crate) fn json(machine: &Machine) -> String {
    let devices = machine.devices().map(|(platform, object)| {
        let device = &object.source;
        json!({
            "index": machine.index_of(object),
            "name": device.display_name().ok(),
            "vendor": device.known_vendor().ok().map(|vendor| vendor.to_string()),
            "type": device.device_type().ok().map(|types| types.to_value()),
            "version": version(object),
            "memory": device.global_mem_size().ok(),
            "platform": platform.object.source.name().ok(),
            "identity": device.identity().map(|identity| identity.to_string()),
        })
    });
    let platforms = machine.platforms.iter().map(|platform| {
        let error = platform.listing_problem();
        json!({ "name": platform.object.source.name().ok(), "devices": (!platform.has_unknown_devices).then(|| platform.devices().len()), "error": error })
    });
    crate::json::text(
        &json!({ "devices": devices.collect::<Vec<_>>(), "platforms": platforms.collect::<Vec<_>>(), "faults": crate::json::faults(machine) }),
    )
}
