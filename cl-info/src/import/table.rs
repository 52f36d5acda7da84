//! The labels of the formats for people, which are data in `labels/`.

use std::collections::HashMap;
use std::sync::LazyLock;

/// In place of a query: the value is left out.
pub(super) const NOTHING: &str = "_";

/// How a label's value is printed. The tables name these in kebab case.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Text,
    /// Alternatives with ` or ` between them. Each `{}` is one query's value, and `{x}` one in hexadecimal.
    /// Remarks in parentheses are left out first.
    Pattern(&'static str),
    Numbers,
    /// Words of a set, with commas between them.
    Words(&'static str),
    /// Lines follow that have a word of a set, and `Yes` or `No`. This many make it whole.
    Checklist(&'static str, usize),
    /// A name and a version on each line.
    Versions,
    /// A name on each line.
    Names,
    /// A name and its number on each line.
    NumberedNames,
    /// The element with this index of a list that has one for each dimension.
    Element(usize),
    /// The numbers of the bits that are set, as in `0-3, 16`.
    BitNumbers,
    NvidiaPci,
    AmdPci,
    PlatformCount,
    DeviceCount,
    /// Devices follow that the machine does not have.
    OfflineCount,
    /// The rest only repeats names.
    End,
    /// A heading, or a value that is no answer of a platform or a device.
    Ignored,
    /// Lines follow that do not show what the driver has answered.
    Misprinted,
}

impl Form {
    /// Whether the value is any number of words on one line.
    pub(super) fn is_open_line(self) -> bool {
        matches!(self, Self::Text | Self::Numbers | Self::Words(_) | Self::BitNumbers)
    }

    /// Whether the value is a list with an item on each line, and nothing to say where it ends.
    pub(super) fn is_open_list(self) -> bool {
        matches!(self, Self::Versions | Self::Names | Self::NumberedNames)
    }

    pub(super) fn takes_several_lines(self) -> bool {
        self.is_open_list()
            || matches!(self, Self::Checklist(..) | Self::Element(_) | Self::Misprinted)
    }

    fn parse(text: &'static str) -> Option<Self> {
        Some(match text.split(' ').collect::<Vec<_>>()[..] {
            _ if text.contains('{') => Self::Pattern(text),
            ["text"] => Self::Text,
            ["numbers"] => Self::Numbers,
            ["words", set] => Self::Words(set),
            ["checklist", set, count] => Self::Checklist(set, count.parse().ok()?),
            ["versions"] => Self::Versions,
            ["names"] => Self::Names,
            ["numbered-names"] => Self::NumberedNames,
            ["element", index] => Self::Element(index.parse().ok()?),
            ["bit-numbers"] => Self::BitNumbers,
            ["nvidia-pci"] => Self::NvidiaPci,
            ["amd-pci"] => Self::AmdPci,
            ["platform-count"] => Self::PlatformCount,
            ["device-count"] => Self::DeviceCount,
            ["offline-count"] => Self::OfflineCount,
            ["end"] => Self::End,
            ["ignored"] => Self::Ignored,
            ["misprinted"] => Self::Misprinted,
            _ => return None,
        })
    }
}

pub(super) struct Row {
    pub label: &'static str,
    pub form: Form,
    pub queries: Vec<&'static str>,
}

pub(super) struct Table {
    rows: HashMap<&'static str, Row>,
    /// The constant of each word, by set.
    sets: HashMap<&'static str, HashMap<&'static str, &'static str>>,
    /// The query that each device starts with, and how its value starts.
    pub device_start: (&'static str, &'static str),
}

const CLINFO_LABELS: &str = include_str!("labels/clinfo.tsv");
const AMD_LABELS: &str = include_str!("labels/amd.tsv");
const WORDS: &str = include_str!("labels/words.tsv");
/// No label has more words.
const MOST_WORDS: usize = 8;

pub(super) static CLINFO: LazyLock<Table> =
    LazyLock::new(|| Table::new(CLINFO_LABELS, ("CL_DEVICE_NAME", "")));
/// rocminfo, which is often pasted too, also has the label of the device's type.
pub(super) static AMD: LazyLock<Table> =
    LazyLock::new(|| Table::new(AMD_LABELS, ("CL_DEVICE_TYPE", "CL_DEVICE_TYPE_")));

fn records(table: &'static str) -> impl Iterator<Item = [&'static str; 3]> {
    table.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(|line| {
        let mut columns = line.split('\t');
        [(); 3].map(|()| columns.next().unwrap_or_default())
    })
}

impl Table {
    fn new(labels: &'static str, device_start: (&'static str, &'static str)) -> Self {
        let row = |[label, form, queries]: [&'static str; 3]| {
            let queries = queries.split_whitespace().collect();
            Some((label, Row { label, form: Form::parse(form)?, queries }))
        };
        let mut sets: HashMap<_, HashMap<_, _>> = HashMap::new();
        for [set, word, constant] in records(WORDS) {
            sets.entry(set).or_default().insert(word, constant);
        }
        Self { rows: records(labels).filter_map(row).collect(), sets, device_start }
    }

    /// The row of the longest label that the line starts with, however its words are spaced, and the rest.
    pub(super) fn find<'a>(&self, line: &'a str) -> Option<(&Row, &'a str)> {
        let mut found = None;
        let mut label = String::new();
        let mut rest = line;
        for word in line.split_whitespace().take(MOST_WORDS) {
            label.push_str(word);
            rest = &rest.trim_start()[word.len()..];
            found = self.rows.get(label.as_str()).map(|row| (row, rest)).or(found);
            label.push(' ');
        }
        found
    }

    pub(super) fn constant(&self, set: &str, word: &str) -> Option<&'static str> {
        let word = word.split_whitespace().collect::<Vec<_>>().join(" ");
        self.sets.get(set)?.get(word.as_str()).copied()
    }
}

#[cfg(test)]
mod tests {
    use cl_runtime::{DeviceInfo, PlatformInfo};

    use super::super::values::{Query, number};
    use super::*;

    #[test]
    fn every_row_names_a_form_a_set_and_queries_that_exist() {
        for (text, table) in [(CLINFO_LABELS, &*CLINFO), (AMD_LABELS, &*AMD)] {
            assert_eq!(records(text).count(), table.rows.len(), "a label repeats, or lacks a form");
            for Row { label, form, queries } in table.rows.values() {
                assert!(table.find(label).is_some_and(|(row, _)| row.label == *label), "{label}");
                if let Form::Words(set) | Form::Checklist(set, _) = form {
                    assert!(table.sets.contains_key(set), "{label}");
                }
                if let Form::Pattern(patterns) = form {
                    let fits = |pattern: &str| pattern.matches('{').count() == queries.len();
                    assert!(patterns.split(" or ").all(fits), "{label}");
                }
                for name in queries.iter().filter(|name| **name != NOTHING) {
                    let is_known = Query::<DeviceInfo>::named(name).is_some()
                        || Query::<PlatformInfo>::named(name).is_some();
                    assert!(is_known, "{name}");
                }
            }
        }
        for [_, _, constant] in records(WORDS) {
            assert!(number(constant).is_some(), "{constant}");
        }
    }
}
