//! Values, for scripts.

use cl_runtime::{DeviceInfo, PlatformInfo, Value};

use crate::group::Group;
use crate::machine::{Machine, Object, Platform};
use crate::show::PROBLEM;
use crate::{Outcome, Result};

/// How alike, from 0 to 1, a name must be to be suggested.
const LEAST_LIKENESS: f64 = 0.6;
const MOST_SUGGESTIONS: usize = 3;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Queries, such as `CL_DEVICE_NAME`, `max_compute_units` or `0x4003`
    #[arg(required = true, value_name = "NAME")]
    names: Vec<String>,
    /// Print a row for each device that matches
    #[arg(long)]
    all: bool,
}

#[derive(Clone, Copy)]
enum Key {
    Device(DeviceInfo),
    Platform(PlatformInfo),
}

impl Key {
    fn parse(name: &str) -> Result<Self> {
        let name = name.trim().to_lowercase().replace([' ', '-'], "_");
        // A number belongs to the platform only if the platform has a name for it.
        match name.parse::<PlatformInfo>() {
            Ok(key) if key.c_name().is_some() => Ok(Self::Platform(key)),
            Ok(key) => Ok(Self::Device(key.raw().into())),
            Err(_) => (find(&name).map(Self::Device))
                .or_else(|| find(&name).map(Self::Platform))
                .ok_or_else(|| crate::wrong_arguments(unknown(&name))),
        }
    }

    fn name(self) -> String {
        match self {
            Self::Device(key) => key.to_string(),
            Self::Platform(key) => key.to_string(),
        }
    }

    fn value(
        self,
        machine: &Machine,
        platform: &Platform,
        device: Option<&Object<DeviceInfo>>,
    ) -> Result<Value> {
        Ok(match self {
            Self::Device(key) => {
                machine.answer(device.map_or_else(|| machine.first_device(), Ok)?, key)?
            }
            Self::Platform(key) => machine.answer(&platform.object, key)?,
        })
    }
}

pub(crate) fn get(
    options: &Options,
    open: impl FnOnce(&[DeviceInfo]) -> Result<Machine>,
    json: bool,
) -> Result<Outcome> {
    let keys = options.names.iter().map(|name| Key::parse(name)).collect::<Result<Vec<_>>>()?;
    let device_key = |key: &Key| if let Key::Device(key) = key { Some(*key) } else { None };
    let machine = open(&keys.iter().filter_map(device_key).collect::<Vec<_>>())?;
    machine.require_a_platform()?;
    let mut objects: Vec<_> =
        machine.devices().map(|(platform, device)| (platform, Some(device))).collect();
    objects.extend(objects.is_empty().then_some((&machine.platforms[0], None)));
    objects.truncate(if options.all { usize::MAX } else { 1 });
    if let ([key], false) = (&keys[..], options.all) {
        let value = key.value(&machine, objects[0].0, objects[0].1)?;
        return Ok(if json {
            crate::json::text(&serde_json::json!(value))
        } else {
            text(&value, "\n") + "\n"
        }
        .into());
    }

    // A failure leaves a gap, and hides no other value.
    let mut is_success = true;
    let mut cell = |key: Key, (platform, device)| {
        key.value(&machine, platform, device)
            .inspect_err(|error| {
                crate::note(&format!("{PROBLEM}error{PROBLEM:#}: {error}\n"));
                is_success = false;
            })
            .ok()
    };
    let rows: Vec<Vec<_>> =
        objects.iter().map(|object| keys.iter().map(|key| cell(*key, *object)).collect()).collect();
    let line = |row: &Vec<Option<Value>>| {
        row.iter()
            .map(|value| value.as_ref().map(|value| text(value, ", ")).unwrap_or_default())
            .collect::<Vec<_>>()
            .join("\t")
            + "\n"
    };
    let by_name = |row: &Vec<Option<Value>>| {
        keys.iter()
            .zip(row)
            .map(|(key, value)| (key.name(), serde_json::json!(value)))
            .collect::<serde_json::Value>()
    };
    let text = match (json, options.all) {
        (false, _) => rows.iter().map(line).collect(),
        (true, false) => crate::json::text(&by_name(&rows[0])),
        (true, true) => crate::json::text(&rows.iter().map(by_name).collect()),
    };
    Ok(Outcome { text, is_success })
}

/// A list's items have a space between them, or `separator` if they hold spaces.
fn text(value: &Value, separator: &str) -> String {
    let Value::List(items) = value else { return value.to_string() };
    let items: Vec<String> = items.iter().map(ToString::to_string).collect();
    items.join(if items.iter().any(|item| item.contains(' ')) { separator } else { " " })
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
