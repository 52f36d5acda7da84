//! Turns the output of clinfo into a recording.

mod json;
mod raw;
mod values;

use std::path::Path;

use cl_recording::Recording;
use cl_runtime::{DeviceInfo, PlatformInfo, Status};
use serde_json::{Map, Value, json};

use crate::Result;
use crate::group::Group;

/// Each query's name, with its answer as `clinfo --raw` prints it.
type Fields = Vec<(String, String)>;

#[derive(Default)]
struct Platform {
    fields: Fields,
    devices: Vec<Fields>,
}

/// Returns the recording, and a warning for each answer that it lacks. Errors name the text's `file`.
pub(crate) fn convert(text: &str, file: &Path) -> Result<(Recording, Vec<String>)> {
    let mut unread = Vec::new();
    let platforms = match json::start(text) {
        Some(start) => json::platforms(start)
            .map_err(|cause| format!("{}: {cause}; `clinfo --raw` may work", file.display()))?,
        None => raw::platforms(text, &mut unread),
    };
    if platforms.is_empty() {
        return Err(format!(
            "{} holds no platform, as `clinfo --json` or `clinfo --raw` would print it",
            file.display()
        )
        .into());
    }
    let platform = |(index, platform): (usize, &Platform)| {
        let own =
            answers::<PlatformInfo>(&platform.fields, &format!("platform {index}"), &mut unread);
        let device = |(number, fields): (usize, &Fields)| {
            let mut answers = answers::<DeviceInfo>(
                fields,
                &format!("device {number} of platform {index}"),
                &mut unread,
            );
            answers.insert(
                DeviceInfo::Platform.to_string(),
                json!({ "handles": [{ "platform": index }] }),
            );
            json!({ "answers": answers })
        };
        json!({ "answers": own, "devices": platform.devices.iter().enumerate().map(device).collect::<Value>() })
    };
    let platforms: Value = platforms.iter().enumerate().map(platform).collect();
    let recording: Recording =
        json!({ "format": "cl-recording", "version": 1, "platforms": platforms })
            .to_string()
            .parse()?;
    Ok((recording, unread))
}

fn answers<K: Group>(
    fields: &Fields,
    object: &str,
    unread: &mut Vec<String>,
) -> Map<String, Value> {
    let mut answers = Map::new();
    // clinfo builds a kernel for one line.
    for (name, text) in fields.iter().filter(|(name, _)| !name.starts_with("CL_KERNEL_")) {
        // A recording leaves out what the driver does not support.
        if values::failure(text) == Some(Status::InvalidValue.raw()) {
            continue;
        }
        let Some(key) =
            K::ALL.iter().find(|key| key.names().iter().any(|known| known.c_name == name))
        else {
            unread.push(format!("{object}: {name} is not known"));
            continue;
        };
        match values::answer(*key, text) {
            Some(answer) => answers.extend([(key.to_string(), json!(answer))]),
            None => unread.push(format!("{object}: cannot read {name} from `{}`", excerpt(text))),
        }
    }
    answers
}

fn excerpt(text: &str) -> String {
    text.trim().chars().take(60).collect()
}
