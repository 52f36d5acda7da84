//! Reads the formats for people, whose lines are a label and a value.

use super::block::Block;
use super::entry::{Entry, take_wrapped};
use super::forms;
use super::paste::{Line, Paste, gap};
use super::table::{Form, Row, Table};
use super::values::is_message;

pub(super) fn entries(paste: &Paste, table: &Table) -> Vec<Entry> {
    let values = paste.lines().filter_map(|line| Some(table.find(line.text)?.1));
    let votes = values
        .filter(|rest| !rest.is_empty())
        .map(|rest| if gap(rest) == Some(0) { 1 } else { -1 });
    let mut reader = Reader {
        table,
        has_columns: votes.sum::<i64>() > 0,
        entries: Vec::new(),
        strays: Vec::new(),
        prose_start: None,
        is_after_open_value: false,
        block: None,
        dimensions: None,
    };
    paste.lines().for_each(|line| reader.read(line));
    reader.close_block(false);
    // After the last known label, only the lines with columns that follow it at once are clinfo's.
    reader.strays.truncate(reader.prose_start.unwrap_or(usize::MAX));
    reader.entries.append(&mut reader.strays);
    reader.entries
}

struct Reader<'t> {
    table: &'t Table,
    /// Whether the gap after each label has survived. It then tells labels from prose, and from longer labels.
    has_columns: bool,
    entries: Vec<Entry>,
    /// The labels since the last known one.
    strays: Vec<Entry>,
    /// How many of them came before the first line without columns.
    prose_start: Option<usize>,
    /// Whether the last entry comes from the line before, and could have more words.
    is_after_open_value: bool,
    block: Option<Block<'t>>,
    /// The last number of work-item dimensions.
    dimensions: Option<usize>,
}

impl<'t> Reader<'t> {
    fn read(&mut self, line: Line<'_>) {
        if self.block.as_mut().is_some_and(|block| block.take(self.table, line)) {
            return;
        }
        let Some((row, value)) = self.split(line.text) else { return self.stray(line) };
        if let (Form::Element(index @ 1..), Some(block)) = (row.form, &mut self.block)
            && block.take_element(index, Line { text: value, ..line })
        {
            return;
        }
        // A label that is cut may be the start of one of the block's lines.
        self.close_block(!line.may_be_cut || !value.is_empty());
        if !self.entries.is_empty() {
            self.entries.append(&mut self.strays);
        }
        self.strays.clear();
        self.prose_start = None;
        let earlier_entries = self.entries.len();
        self.read_row(row, Line { text: value, ..line });
        self.is_after_open_value = row.form.is_open_line() && self.entries.len() > earlier_entries;
    }

    fn split<'a>(&self, line: &'a str) -> Option<(&'t Row, &'a str)> {
        let (row, rest) = self.table.find(line)?;
        let value = rest.trim_start();
        let ends_label = !self.has_columns || rest.is_empty() || gap(rest) == Some(0);
        let fits = match row.form {
            // A queue family has a line with the label of a checklist.
            Form::Checklist(..) => value.is_empty() || value.starts_with(['(', '<']),
            Form::End => value.is_empty(),
            Form::PlatformCount | Form::DeviceCount => !value.starts_with(char::is_alphabetic),
            _ => true,
        };
        (ends_label && fits).then_some((row, value))
    }

    fn stray(&mut self, line: Line<'_>) {
        if self.block.as_mut().is_some_and(Block::take_stray)
            || self.is_after_open_value && take_wrapped(&mut self.entries, line)
        {
            return;
        }
        self.is_after_open_value = false;
        let gap = gap(line.text);
        if gap.is_none() {
            self.prose_start.get_or_insert(self.strays.len());
        }
        let label = match gap {
            Some(end) => &line.text[..end],
            // Prose, or a driver's message.
            None if self.has_columns => return,
            None => line.text,
        };
        self.strays.push(Entry::UnknownLabel(label.to_owned()));
    }

    fn read_row(&mut self, row: &'t Row, value: Line<'_>) {
        let Line { text, may_be_cut, .. } = value;
        let (first_query, value_start) = self.table.device_start;
        let query = row.queries.first().copied().unwrap_or_default();
        if query == first_query && text.starts_with(value_start) && !(may_be_cut && text.is_empty())
        {
            self.entries.push(Entry::NewDevice);
            self.dimensions = None;
        }
        let entry = match row.form {
            Form::Ignored => return,
            Form::End => Entry::End,
            Form::OfflineCount => Entry::Offline,
            _ if may_be_cut && !forms::shows_its_end(row.form, text) => Entry::Incomplete(
                if query.starts_with("CL_") { query } else { row.label }.to_owned(),
            ),
            Form::PlatformCount => Entry::PlatformCount(text.to_owned()),
            Form::DeviceCount => Entry::DeviceCount(text.to_owned()),
            // The message names the query that failed.
            _ if is_message(text) && !row.queries.is_empty() => {
                let mut words = text.split(' ');
                match (&row.queries[..], words.find(|word| row.queries.contains(word))) {
                    (&[query], _) | (_, Some(query)) => Entry::answer(query, text),
                    _ => Entry::Unreadable(row.label.to_owned(), text.to_owned()),
                }
            }
            form if form.takes_several_lines() => {
                self.block = Some(Block::new(self.table, row, text, self.dimensions));
                return;
            }
            _ => match forms::answers(self.table, row, text) {
                Some(answers) => {
                    if query == "CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS" {
                        self.dimensions = text.parse().ok();
                    }
                    return self.entries.extend(answers);
                }
                None => Entry::Unreadable(row.label.to_owned(), text.to_owned()),
            },
        };
        self.entries.push(entry);
    }

    fn close_block(&mut self, has_successor: bool) {
        self.entries.extend(self.block.take().and_then(|block| block.close(has_successor)));
    }
}
