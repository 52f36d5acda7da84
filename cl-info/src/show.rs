//! Values as people read them.

use anstyle::{AnsiColor, Style};
use cl_runtime::{DeviceIdentity, Printable, QueryError, Value};

use crate::group::Group;

pub(crate) const TITLE: Style = Style::new().bold();
pub(crate) const TOPIC: Style = AnsiColor::Cyan.on_default().bold();
pub(crate) const PROBLEM: Style = AnsiColor::Red.on_default().bold();
pub(crate) const WARNING: Style = AnsiColor::Yellow.on_default().bold();

/// The columns of a terminal.
pub(crate) const WIDTH: usize = 80;
/// A list that would be longer than this has a line for each item.
const LIST_WIDTH: usize = 60;

/// The labels of numbers that name something.
const IN_HEXADECIMAL: [&str; 4] = ["vendor id", "id intel", "pcie id amd", "node mask"];

/// The labels of lists whose order means nothing.
const SETS_OF_NUMBERS: [&str; 2] = ["spirv capabilities", "sub group sizes intel"];

pub(crate) fn label<K: Group>(key: K) -> String {
    K::short_name(&key.to_string()).replace('_', " ")
}

pub(crate) fn name_or_unknown(name: Result<String, QueryError>) -> String {
    name.map_or("(no name)".to_owned(), |name| Printable(name.trim()).to_string())
}

/// The size in the largest binary unit that it reaches.
pub(crate) fn bytes(count: u64) -> String {
    let units = ["bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
    let power = count.checked_ilog(1024).unwrap_or(0);
    let number = format!("{:.2}", count as f64 / 1024f64.powi(power as i32));
    format!("{} {}", number.trim_end_matches('0').trim_end_matches('.'), units[power as usize])
}

/// The items of a list or the names of a flag set, or else the one value, each with its unit.
pub(crate) fn items<K: Group>(key: K, value: &Value) -> Vec<String> {
    let unit = key.names().first().and_then(|name| name.unit);
    match (value, unit) {
        (Value::List(list), _) if list.is_empty() => vec!["none".to_owned()],
        (Value::List(list), _) => list.iter().map(|item| items(key, item).join(", ")).collect(),
        (Value::Flags(names), _) if !names.is_empty() => names.clone(),
        (Value::Record { fields, text: None }, _) => {
            fields.iter().map(|(name, value)| format!("{name}: {value}")).collect()
        }
        (Value::Unsigned(id), _) if IN_HEXADECIMAL.contains(&label(key).as_str()) => {
            vec![format!("{id:#06x}")]
        }
        (Value::Bytes(bytes), _) if label(key).ends_with("uuid") => {
            vec![
                bytes[..].try_into().map_or_else(
                    |_| value.to_string(),
                    |uuid| DeviceIdentity::Uuid(uuid).to_string(),
                ),
            ]
        }
        (Value::Unsigned(count @ 1024..), Some("bytes")) => {
            vec![format!("{} ({count})", bytes(*count))]
        }
        (Value::Unsigned(count), Some(unit)) => vec![format!("{count} {unit}")],
        _ => vec![value.to_string()],
    }
}

/// As [`items`], but without what flags' names have in common, and with runs of numbers as ranges.
pub(crate) fn compact<K: Group>(key: K, value: &Value) -> Vec<String> {
    let mut items = items(key, value);
    if let (Value::Flags(_), [first, _, ..]) = (value, &items[..]) {
        let is_shared =
            |length: &usize| items.iter().all(|name| name.get(..*length) == first.get(..*length));
        let shared =
            first.match_indices('_').map(|(index, _)| index + 1).rfind(is_shared).unwrap_or(0);
        items = items.iter().map(|name| name[shared..].to_owned()).collect();
    }
    let numbers: Option<Vec<u64>> = items.iter().map(|item| item.parse().ok()).collect();
    let Some(mut numbers) = numbers.filter(|_| SETS_OF_NUMBERS.contains(&label(key).as_str()))
    else {
        return items;
    };
    numbers.sort_unstable();
    let run = |run: &[u64]| match run {
        [first, _, .., last] => vec![format!("{first}-{last}")],
        _ => run.iter().map(u64::to_string).collect(),
    };
    numbers.chunk_by(|one, next| next - one == 1).flat_map(run).collect()
}

/// As many items on each line as fit in [`WIDTH`], with `separator` after all but the last.
pub(crate) fn wrapped(items: &[String], separator: &str, indent: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for (index, item) in items.iter().enumerate() {
        let item = format!("{item}{}", if index + 1 < items.len() { separator } else { "" });
        match lines.last_mut() {
            Some(line) if line.chars().count() + item.chars().count() < WIDTH => {
                line.extend([" ", &item])
            }
            _ => lines.push(format!("{:indent$}{item}", "")),
        }
    }
    lines
}

/// An answer on as many lines as it needs.
pub(crate) fn lines<K: Group>(
    key: K,
    answer: &Result<Value, impl std::fmt::Display>,
) -> Vec<String> {
    let value = match answer {
        Ok(value) => value,
        Err(error) => return vec![format!("{PROBLEM}error{PROBLEM:#}: {error}")],
    };
    let items = items(key, value);
    let joined = items.join(if matches!(value, Value::Flags(_)) { " | " } else { ", " });
    if joined.len() <= LIST_WIDTH { vec![joined] } else { items }
}

/// Rows with their columns aligned. The last column is not padded, so it may hold colours.
pub(crate) fn table<const N: usize>(rows: &[[String; N]], indent: usize) -> String {
    let width = |cell: &String| cell.chars().count();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| width(&row[column])).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells = row
            .iter()
            .zip(widths)
            .map(|(cell, column)| cell.clone() + &" ".repeat(column - width(cell) + 2));
        format!("{}{}\n", " ".repeat(indent), cells.collect::<String>().trim_end())
    };
    rows.iter().map(line).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn sizes_take_the_largest_unit_that_they_reach() {
        let sizes = [0, 100, 1024, 1536, 10 << 30, u64::MAX].map(super::bytes);
        assert_eq!(sizes, ["0 bytes", "100 bytes", "1 KiB", "1.5 KiB", "10 GiB", "16 EiB"]);
    }
}
