//! The report as JSON.

use cl_runtime::Printable;
use serde_json::{Map, Value, json};

use crate::fault::{DriverFault, LIST_DEVICES};
use crate::group::Group;
use crate::machine::{Machine, NO_PLATFORM, Object};

pub(crate) fn report(machine: &Machine) -> String {
    if machine.platforms.is_empty() && machine.faults.is_empty() {
        crate::note(&format!("{NO_PLATFORM}\n"));
    }
    let platforms = machine.platforms.iter().map(|platform| {
        let mut entry = object(machine, &platform.object);
        entry["devices"] =
            platform.devices().iter().map(|device| object(machine, device)).collect();
        if let Some(problem) = platform.listing_problem() {
            entry["errors"][LIST_DEVICES] = problem.into();
        }
        entry
    });
    text(&json!({ "platforms": platforms.collect::<Value>(), "faults": faults(machine) }))
}

pub(crate) fn faults(machine: &Machine) -> Value {
    machine.faults.iter().map(DriverFault::json).collect()
}

fn object<K: Group>(machine: &Machine, object: &Object<K>) -> Value {
    let (mut info, mut errors) = (Map::new(), Map::new());
    for (key, answer) in machine.answers(object) {
        match answer {
            Ok(value) => info.insert(key.to_string(), json!(value)),
            Err(error) => errors.insert(key.to_string(), error.to_string().into()),
        };
    }
    json!({ "info": info, "errors": errors })
}

pub(crate) fn text(value: &Value) -> String {
    escape_controls(&format!("{value:#}\n"))
}

/// JSON requires escapes below U+0020 only, and terminals act on some characters above it.
pub(crate) fn escape_controls(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        let is_control = || Printable(&character.to_string()).to_string().starts_with('\\');
        if character > '~' && is_control() {
            escaped += &format!("\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    escaped
}
