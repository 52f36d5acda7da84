//! Finds the values that a terminal or a mail program has wrapped, and how to join their lines again.

use super::paste::{column_after, gap, is_wrapped_rest};
use super::{raw, table};

/// A line that is not blank, and where it stood in the pasted text.
pub(super) struct Piece<'a> {
    pub text: &'a str,
    pub indent: usize,
    /// The column after its last character.
    pub end: usize,
    /// How many line-end characters came before it.
    pub line_ends: usize,
}

impl Piece<'_> {
    /// Whether both have a label and a value: in the same columns, or after a colon as AMD's program prints them.
    pub(super) fn is_laid_out_like(&self, other: &Self) -> bool {
        let [own, other] = [self, other].map(|piece| {
            let (label, rest) = piece.text.split_at(gap(piece.text)?);
            let before_value = &piece.text[..piece.text.len() - rest.trim_start().len()];
            Some((!label.ends_with(':')).then(|| column_after(piece.indent, before_value)))
        });
        own.is_some() && own == other
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ending {
    Complete,
    /// The next line continues this one, after this separator.
    Continued(&'static str),
    /// The next line may continue this one.
    Uncertain,
}

#[derive(Clone, Copy, PartialEq)]
enum Wrapping {
    AtColumn,
    BetweenWords,
    Unknown,
}

/// The shape of the lines that have a label and a value.
struct Layout {
    width: usize,
    margin: usize,
    value_column: usize,
    line_ends: usize,
}

/// The end of a line that had no room for the first word of the next one.
struct Break {
    index: usize,
    is_in_extensions: bool,
}

/// Returns each piece's ending.
pub(super) fn endings(pieces: &[Piece<'_>]) -> Vec<Ending> {
    let mut endings = vec![Ending::Complete; pieces.len()];
    let Some(layout) = Layout::new(pieces) else { return endings };
    let breaks = layout.breaks(pieces);
    // The longest line is always full, so a single break is no sign of wrapping.
    if breaks.iter().filter(|own| gap(pieces[own.index + 1].text).is_none()).count() < 2 {
        return endings;
    }
    let wrapping = layout.wrapping(pieces, &breaks);
    let margin = breaks.iter().map(|own| pieces[own.index + 1].indent).min().unwrap_or(0);
    for Break { index, is_in_extensions } in breaks {
        let line = &pieces[index];
        let next = &pieces[index + 1];
        let is_filled = line.end >= layout.width;
        endings[index] = match wrapping {
            Wrapping::AtColumn if line.end + 1 < layout.width => Ending::Complete,
            Wrapping::Unknown => Ending::Uncertain,
            // The next line may be a label that we do not know, or prose.
            _ if gap(next.text).is_some() => Ending::Uncertain,
            _ if is_in_extensions && !is_wrapped_rest(next.text) => Ending::Uncertain,
            Wrapping::AtColumn if is_filled && next.indent == margin => Ending::Continued(""),
            // A word that is longer than a line may have been split all the same.
            Wrapping::BetweenWords if is_filled && !line.text.contains(' ') => Ending::Uncertain,
            _ if value(line.text) == Some("") => Ending::Continued("  "),
            _ => Ending::Continued(" "),
        };
    }
    endings
}

/// How many line-end characters part two lines that have no blank line between them.
pub(super) fn usual_line_ends(pieces: &[Piece<'_>]) -> usize {
    median(pieces.iter().skip(1).map(|piece| piece.line_ends)).unwrap_or(1)
}

fn median(numbers: impl Iterator<Item = usize>) -> Option<usize> {
    let mut numbers: Vec<_> = numbers.collect();
    let middle = numbers.len() / 2;
    (!numbers.is_empty()).then(|| *numbers.select_nth_unstable(middle).1)
}

/// What follows the label, if the line starts with one of any format.
fn value(line: &str) -> Option<&str> {
    let after_label = |table: &table::Table| {
        let (_, rest) = table.find(line)?;
        (rest.is_empty() || gap(rest) == Some(0)).then(|| rest.trim_start())
    };
    raw::value(line).or_else(|| after_label(&table::CLINFO)).or_else(|| after_label(&table::AMD))
}

impl Layout {
    fn new(pieces: &[Piece<'_>]) -> Option<Self> {
        let rows = pieces.iter().filter(|piece| gap(piece.text).is_some());
        let rows = rows.filter_map(|piece| Some((piece, value(piece.text)?.chars().count())));
        let rows: Vec<_> = rows.collect();
        Some(Self {
            width: rows.iter().map(|(row, _)| row.end).max()?,
            margin: rows.iter().map(|(row, _)| row.indent).min()?,
            value_column: median(rows.iter().map(|(row, length)| row.end - length))?,
            line_ends: median(rows.iter().map(|(row, _)| row.line_ends))?,
        })
    }

    fn breaks(&self, pieces: &[Piece<'_>]) -> Vec<Break> {
        let mut breaks: Vec<Break> = Vec::new();
        for (index, (line, next)) in pieces.iter().zip(&pieces[1..]).enumerate() {
            // A terminal may move one space to the next line. clinfo indents its own lines by two.
            if next.line_ends > self.line_ends || next.indent > self.margin + 1 {
                continue;
            }
            let (next_column, is_in_extensions) = match (value(line.text), breaks.last()) {
                (Some(value), _) => {
                    let label = &line.text[..line.text.len() - value.len()];
                    let column = if value.is_empty() { self.value_column } else { 0 };
                    (column.max(line.end + 1), label.to_uppercase().contains("EXTENSIONS"))
                }
                (None, Some(last)) if last.index + 1 == index => {
                    (line.end + 1, last.is_in_extensions)
                }
                _ => continue,
            };
            let word = next.text.chars().take_while(|own| !own.is_whitespace()).count();
            if next_column + word > self.width && value(next.text).is_none() {
                breaks.push(Break { index, is_in_extensions });
            }
        }
        breaks
    }

    /// Lists of extensions show whether words were split, since each name starts with `cl`.
    fn wrapping(&self, pieces: &[Piece<'_>], breaks: &[Break]) -> Wrapping {
        let mut splits_words = false;
        let mut fills_lines = true;
        for Break { index, .. } in breaks.iter().filter(|own| own.is_in_extensions) {
            let next = pieces[index + 1].text;
            if is_wrapped_rest(next) && gap(next).is_none() {
                splits_words |= !next.starts_with("cl");
                fills_lines &= (self.width - 1..=self.width).contains(&pieces[*index].end);
            }
        }
        match (splits_words, fills_lines) {
            (true, true) => Wrapping::AtColumn,
            (false, false) => Wrapping::BetweenWords,
            _ => Wrapping::Unknown,
        }
    }
}
