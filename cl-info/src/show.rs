//! Values as people read them.

use anstyle::{AnsiColor, Style};
use cl_runtime::{Printable, QueryError, Value};

use crate::answers::Group;

pub(crate) const TITLE: Style = Style::new().bold();
pub(crate) const TOPIC: Style = AnsiColor::Cyan.on_default().bold();
pub(crate) const PROBLEM: Style = AnsiColor::Red.on_default().bold();
pub(crate) const WARNING: Style = AnsiColor::Yellow.on_default().bold();

/// A list that would be longer than this has a line for each item.
const LIST_WIDTH: usize = 60;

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
        (Value::Unsigned(count @ 1024..), Some("bytes")) => {
            vec![format!("{} ({count})", bytes(*count))]
        }
        (Value::Unsigned(count), Some(unit)) => vec![format!("{count} {unit}")],
        _ => vec![value.to_string()],
    }
}

/// An answer on as many lines as it needs.
pub(crate) fn lines<K: Group>(key: K, answer: &Result<Value, QueryError>) -> Vec<String> {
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
            .map(|(cell, room)| cell.clone() + &" ".repeat(room - width(cell) + 2));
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
