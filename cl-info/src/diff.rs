//! Two devices side by side.

use std::path::Path;

use cl_runtime::prelude::*;
use cl_runtime::{Selector, Value};

use crate::Result;
use crate::answers::NoAnswer;
use crate::show::{self, TITLE, name_or_unknown};
use crate::source::{Request, Source};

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

pub(crate) fn diff(options: &Options, source: &Source, recording: Option<&Path>) -> Result<String> {
    let (left_file, left) = operand(&options.left, recording)?;
    let (right_file, right) = operand(&options.right, recording)?;
    let open = |recording| source.open(Request { recording, ..Request::default() });
    let first = open(left_file)?;
    let second = (right_file != left_file).then(|| open(right_file)).transpose()?;
    let second = second.as_ref().unwrap_or(&first);
    let sides = [(&first, first.matches(&left)?[0]), (second, second.matches(&right)?[0])];
    let [left, right] = sides.map(|(_, device)| name_or_unknown(device.source.display_name()));
    let mut rows = vec![[String::new(), left, right]];
    let mut uncompared = 0;
    for &key in DeviceInfo::ALL {
        let answers = sides.map(|(machine, device)| machine.answer(device, key).map(trimmed));
        if answers.iter().all(|answer| answer.as_ref().is_err_and(NoAnswer::is_absence)) {
            continue;
        }
        let is_unknown = answers.iter().any(|answer| matches!(answer, Err(NoAnswer::Unknown(_))));
        uncompared += usize::from(is_unknown);
        if (is_unknown || answers[0] == answers[1]) && !options.all {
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
            Err(NoAnswer::Unknown(_)) => vec!["unknown".to_owned()],
            Err(error) if error.is_absence() => vec!["unsupported".to_owned()],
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
    let body = if body.is_empty() { "The devices return the same answers.\n" } else { body };
    let remark = match uncompared {
        1.. if !options.all => {
            format!(
                "Not compared, as only one device's answer is known: {uncompared} of the queries.\n"
            )
        }
        _ => String::new(),
    };
    Ok(format!("{TITLE}{names}{TITLE:#}\n{body}{remark}"))
}

/// Spaces around a text cannot be seen in the table, and a paste does not keep them.
fn trimmed(value: Value) -> Value {
    match value {
        Value::Text(text) => Value::Text(text.trim().to_owned()),
        other => other,
    }
}

/// The recording that an operand names, or else `recording`, and its selector.
fn operand<'a>(text: &'a str, recording: Option<&'a Path>) -> Result<(Option<&'a Path>, Selector)> {
    let is_file = |name: &str| Path::new(name).is_file() || name.ends_with(".json");
    let (recording, selector) = match text.rsplit_once('@') {
        _ if is_file(text) => (Some(Path::new(text)), ""),
        Some((file, selector)) if is_file(file) => (Some(Path::new(file)), selector),
        _ => (recording, text),
    };
    Ok((recording, selector.parse().map_err(crate::wrong_arguments)?))
}
