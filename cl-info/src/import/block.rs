//! A value that takes several lines.

use super::entry::Entry;
use super::forms::EMPTY;
use super::paste::Line;
use super::table::{Form, Row, Table};

pub(super) struct Block<'t> {
    row: &'t Row,
    /// As `clinfo --raw` prints them.
    items: Vec<String>,
    /// How many lines of a checklist have come.
    checks: usize,
    /// How many elements a list has.
    dimensions: Option<usize>,
    /// Whether the heading says that there is nothing to show.
    is_empty: bool,
    /// Whether one of the block's lines may have been lost.
    has_a_hole: bool,
}

impl<'t> Block<'t> {
    pub(super) fn new(table: &Table, row: &'t Row, value: &str, dimensions: Option<usize>) -> Self {
        let mut block = Self {
            row,
            items: Vec::new(),
            checks: 0,
            dimensions,
            is_empty: value == EMPTY,
            has_a_hole: false,
        };
        let value = Line { text: value, may_be_cut: false, may_continue: false };
        block.has_a_hole = match row.form {
            Form::Element(index) => !block.take_element(index, value),
            form if form.is_open_list() && !block.is_empty && !value.text.is_empty() => {
                !block.take(table, value)
            }
            _ => false,
        };
        block
    }

    /// Takes the line, if it is one of the block's.
    pub(super) fn take(&mut self, table: &Table, line: Line<'_>) -> bool {
        let item = match self.row.form {
            _ if self.is_empty => None,
            Form::Checklist(set, _) => {
                let Some((constant, is_set)) = check(table, set, line.text) else { return false };
                self.items.extend(is_set.then(|| constant.to_owned()));
                self.checks += 1;
                return true;
            }
            // `Device Numeric Version  0x401000 (1.1.0)` has the shape of an item.
            _ if table.find(line.text).is_some() => None,
            Form::Versions => name_version(line.text),
            Form::Names => Some(line.text.to_owned()).filter(|name| !name.contains([' ', '\t'])),
            Form::NumberedNames => number_after_name(line.text),
            _ => None,
        };
        item.map(|item| self.items.push(item)).is_some()
    }

    pub(super) fn take_element(&mut self, index: usize, value: Line<'_>) -> bool {
        let is_next = matches!(self.row.form, Form::Element(_))
            && index == self.items.len()
            && value.text.parse::<u64>().is_ok()
            && !value.may_be_cut;
        self.items.extend(is_next.then(|| value.text.to_owned()));
        is_next
    }

    /// Notes a line that has no known label, and says whether it is the block's.
    pub(super) fn take_stray(&mut self) -> bool {
        // It may be an item, or stand for items that were left out. Other blocks know their length.
        self.has_a_hole |= self.row.form.is_open_list() && !self.is_empty;
        self.row.form == Form::Misprinted
    }

    /// Without a known label after it, a list may have been cut between two lines.
    pub(super) fn close(self, has_successor: bool) -> Option<Entry> {
        let label = || self.row.label.to_owned();
        let is_whole = match self.row.form {
            Form::Misprinted => return Some(Entry::UnknownLabel(label())),
            // Without the extension, clinfo does not show the answer.
            Form::Checklist(..) if self.is_empty => return None,
            Form::Checklist(_, count) => self.checks >= count,
            Form::Element(_) => self.dimensions == Some(self.items.len()),
            _ => has_successor || self.is_empty,
        };
        if !is_whole || self.has_a_hole {
            return Some(Entry::Incomplete(label()));
        }
        Some(Entry::answer(self.row.queries.first()?, self.items.join(" ")))
    }
}

/// Reads `Denormals  Yes`.
fn check(table: &Table, set: &str, line: &str) -> Option<(&'static str, bool)> {
    let (word, answer) = line.rsplit_once([' ', '\t'])?;
    let is_set = [("Yes", true), ("No", false)].into_iter().find(|(own, _)| *own == answer)?.1;
    Some((table.constant(set, word)?, is_set))
}

/// Reads `OpenCL C  0x401000 (1.1.0)`.
fn name_version(line: &str) -> Option<String> {
    let (rest, spelt_out) = line.strip_suffix(')')?.rsplit_once('(')?;
    let rest = rest.trim_end();
    let (name, version) = rest.rsplit_once([' ', '\t']).unwrap_or(("", rest));
    let is_version = spelt_out.split('.').count() == 3 && version.starts_with('0');
    (is_version && !name.contains(':')).then(|| format!("{}:{version}", name.trim_end()))
}

/// Reads `Addresses (4)`.
fn number_after_name(line: &str) -> Option<String> {
    let (_, number) = line.strip_suffix(')')?.rsplit_once('(')?;
    number.parse::<u32>().ok().map(|number| number.to_string())
}
