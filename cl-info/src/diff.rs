//! Two devices side by side.

use std::path::Path;

use cl_runtime::prelude::*;
use cl_runtime::{Selector, Value};

use crate::Result;
use crate::machine::Machine;
use crate::show::{self, TITLE, name_or_unknown};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A device: SELECTOR, or a recording's as FILE or FILE@SELECTOR
    left: String,
    /// The device to compare it with
    right: String,
    /// Show the equal values too
    #[arg(long)]
    all: bool,
}

pub(crate) fn diff(options: &Options, recording: Option<&Path>) -> Result<String> {
    let machines = [open(&options.left, recording)?, open(&options.right, recording)?];
    let sides =
        [(&machines[0], machines[0].first_device()?), (&machines[1], machines[1].first_device()?)];
    let [left, right] = sides.map(|(_, device)| name_or_unknown(device.source.display_name()));
    let mut rows = vec![[String::new(), left, right]];
    for &key in DeviceInfo::ALL {
        let answers = sides.map(|(machine, device)| machine.answer(device, key));
        let is_absent =
            answers.iter().all(|answer| answer.as_ref().is_err_and(|error| error.is_unsupported()));
        if is_absent || answers[0] == answers[1] && !options.all {
            continue;
        }
        let is_set = |value: &Value| match value {
            Value::List(items) => {
                !items.iter().any(|item| matches!(item, Value::Unsigned(_) | Value::Signed(_)))
            }
            other => matches!(other, Value::Flags(_) | Value::Record { text: None, .. }),
        };
        let [mut left, mut right] = answers.each_ref().map(|answer| match answer {
            Ok(value) if is_set(value) => show::items(key, value),
            Ok(_) => show::lines(key, answer),
            Err(error) if error.is_unsupported() => vec!["unsupported".to_owned()],
            Err(error) => vec![error.to_string().replacen(&key.to_string(), "error: it", 1)],
        });
        // Of two sets, show what only one of them has.
        if !options.all && answers.iter().all(|answer| answer.as_ref().is_ok_and(is_set)) {
            let shared: std::collections::HashSet<String> =
                left.iter().filter(|item| right.contains(item)).cloned().collect();
            [&mut left, &mut right]
                .into_iter()
                .for_each(|items| items.retain(|item| !shared.contains(item)));
        }
        let mut label = show::label(key);
        let cell = |items: &[String], row: usize| items.get(row).cloned().unwrap_or_default();
        rows.extend(
            (0..left.len().max(right.len()))
                .map(|row| [std::mem::take(&mut label), cell(&left, row), cell(&right, row)]),
        );
    }
    let table = show::table(&rows, 0);
    let (names, body) = table.split_once('\n').unwrap_or_default();
    Ok(format!(
        "{TITLE}{names}{TITLE:#}\n{}",
        if body.is_empty() { "The devices return the same answers.\n" } else { body }
    ))
}

fn open(operand: &str, recording: Option<&Path>) -> Result<Machine> {
    let is_file = |name: &str| Path::new(name).is_file() || name.ends_with(".json");
    let (recording, selector) = match operand.rsplit_once('@') {
        _ if is_file(operand) => (Some(Path::new(operand)), ""),
        Some((file, selector)) if is_file(file) => (Some(Path::new(file)), selector),
        _ => (recording, operand),
    };
    Machine::open(recording)?
        .only(Some(&selector.parse::<Selector>().map_err(crate::wrong_arguments)?))
}
