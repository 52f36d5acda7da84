//! One value, for scripts.

use cl_runtime::{DeviceInfo, PlatformInfo, Value};

use crate::Result;
use crate::answers::Group;
use crate::machine::Machine;

/// How alike, from 0 to 1, a name must be to be suggested.
const LEAST_LIKENESS: f64 = 0.6;
const MOST_SUGGESTIONS: usize = 3;

pub(crate) fn get(
    name: &str,
    open: impl FnOnce() -> Result<Machine>,
    json: bool,
) -> Result<String> {
    let name = name.trim().to_lowercase().replace([' ', '-'], "_");
    // A number belongs to the platform only if the platform has a name for it.
    let (device_key, platform_key) = match name.parse::<PlatformInfo>() {
        Ok(key) if key.c_name().is_some() => (None, Some(key)),
        Ok(key) => (Some(DeviceInfo::from(key.raw())), None),
        Err(_) => (find::<DeviceInfo>(&name), find::<PlatformInfo>(&name)),
    };
    let value = match (device_key, platform_key) {
        (Some(key), _) => {
            let machine = open()?.with_a_platform()?;
            machine.answer(machine.first_device()?, key)?
        }
        (None, Some(key)) => {
            let machine = open()?.with_a_platform()?;
            let platform =
                machine.devices().next().map_or(&machine.platforms[0], |(platform, _)| platform);
            machine.answer(&platform.object, key)?
        }
        (None, None) => return Err(unknown(&name).into()),
    };
    Ok(match value {
        _ if json => crate::json::text(&serde_json::json!(value)),
        Value::List(items) => {
            let items: Vec<String> = items.iter().map(ToString::to_string).collect();
            items.join(if items.iter().any(|item| item.contains(' ')) { "\n" } else { " " }) + "\n"
        }
        value => format!("{value}\n"),
    })
}

/// Each key with its C name and the lower-case forms that may be typed for it.
fn spellings<K: Group>() -> impl Iterator<Item = (K, &'static str, [String; 3])> {
    K::ALL.iter().flat_map(|&key| {
        key.names().iter().map(move |name| {
            let full = name.c_name.to_lowercase();
            (
                key,
                name.c_name,
                [K::short_name(name.c_name), full.trim_start_matches("cl_").to_owned(), full],
            )
        })
    })
}

fn find<K: Group>(name: &str) -> Option<K> {
    spellings::<K>()
        .find(|(_, _, forms)| forms.iter().any(|form| form == name))
        .map(|(key, ..)| key)
}

fn unknown(name: &str) -> String {
    let devices = spellings::<DeviceInfo>().map(|(_, c_name, forms)| (c_name, forms));
    let all = devices.chain(spellings::<PlatformInfo>().map(|(_, c_name, forms)| (c_name, forms)));
    let likeness = |form: &String| {
        let part = if name.len() > 2 && form.contains(name) { LEAST_LIKENESS } else { 0.0 };
        strsim::normalized_damerau_levenshtein(name, form).max(part)
    };
    // No name is this long, and comparing costs time for each character.
    let scored = all
        .filter(|_| name.len() < 200)
        .map(|(c_name, forms)| (forms.iter().map(likeness).fold(0.0, f64::max), c_name));
    let mut near: Vec<(f64, &str)> =
        scored.filter(|(likeness, _)| *likeness >= LEAST_LIKENESS).collect();
    near.sort_by(|left, right| right.0.total_cmp(&left.0));
    let near: Vec<&str> = near.iter().take(MOST_SUGGESTIONS).map(|(_, c_name)| *c_name).collect();
    let hint = if near.is_empty() {
        "`cl-info --json` shows the names".to_owned()
    } else {
        format!("did you mean {}?", near.join(" or "))
    };
    format!("`{name}` is no platform or device query; {hint}")
}
