//! Undoes what terminals, editors, mail and chat windows do to text.

use super::wrapping::{self, Ending, Piece};

const LINE_ENDS: [char; 5] = ['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'];
/// The byte-order mark, the zero-width space and the word joiner.
const INVISIBLE: [char; 3] = ['\u{FEFF}', '\u{200B}', '\u{2060}'];

/// The lines that hold anything. Indentation is gone too, as a paste seldom keeps it.
#[derive(Default)]
pub(super) struct Paste {
    text: String,
    /// The lines, each without its text.
    lines: Vec<Line<'static>>,
}

#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub text: &'a str,
    /// Whether its end may be missing.
    pub may_be_cut: bool,
    /// Whether it may be the rest of the line before, if it has no known label.
    pub may_continue: bool,
}

impl Paste {
    pub(super) fn new(pasted: &str) -> Self {
        let plain = plain_text(pasted);
        let mut pieces = Vec::new();
        let mut line_ends = 0;
        let mut lacks_its_end = false;
        for line in plain.split_inclusive('\n') {
            let indented = line.trim_end_matches(['`', ' ', '\t', '\n']);
            let text = indented.trim_start_matches(['>', '`', ' ', '\t']);
            if !text.is_empty() {
                let indent = column_after(0, &indented[..indented.len() - text.len()]);
                pieces.push(Piece { text, indent, end: column_after(0, indented), line_ends });
                line_ends = 0;
                lacks_its_end = !line.ends_with('\n') && !line.trim_end().ends_with('`');
            }
            line_ends += 1;
        }

        let mut paste = Self::default();
        let usual_line_ends = wrapping::usual_line_ends(&pieces);
        let mut previous = None;
        let mut first = None;
        for (piece, ending) in pieces.iter().zip(wrapping::endings(&pieces)) {
            let start = *first.get_or_insert(piece);
            if let Ending::Continued(separator) = ending {
                paste.text.extend([piece.text, separator]);
                continue;
            }
            paste.text.extend([piece.text, "\n"]);
            let may_be_cut = ending == Ending::Uncertain;
            let marks_a_cut = start.text.contains("...") || start.text.contains('…');
            let may_continue = start.line_ends <= usual_line_ends
                && (!marks_a_cut || start.text.contains(char::is_alphanumeric))
                && previous.is_some_and(|previous| !start.is_laid_out_like(previous));
            paste.lines.push(Line { text: "", may_be_cut, may_continue });
            previous = first.take();
        }
        if let Some(last) = paste.lines.last_mut() {
            last.may_be_cut = lacks_its_end;
        }
        paste
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }

    pub(super) fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        self.text.lines().zip(&self.lines).map(|(text, &line)| Line { text, ..line })
    }
}

/// The text without colour codes and invisible characters, and with ASCII's spaces and line ends.
fn plain_text(pasted: &str) -> String {
    let mut plain = String::with_capacity(pasted.len());
    for line in pasted.split_inclusive(LINE_ENDS) {
        let parts = anstream::adapter::strip_str(line.trim_end_matches(LINE_ENDS));
        let visible = parts.flat_map(str::chars).filter(|own| !INVISIBLE.contains(own));
        plain.extend(visible.map(|own| if own.is_whitespace() && own != '\t' { ' ' } else { own }));
        plain.extend(line.ends_with(LINE_ENDS).then_some('\n'));
    }
    plain
}

/// The column after the text, if a terminal starts it at this one.
pub(super) fn column_after(start: usize, text: &str) -> usize {
    text.chars()
        .fold(start, |at, own| if own == '\t' { (at + 1).next_multiple_of(8) } else { at + 1 })
}

/// Where a tab or several spaces first part two columns.
pub(super) fn gap(text: &str) -> Option<usize> {
    let is_blank = |byte: Option<&u8>| matches!(byte, Some(b' ' | b'\t'));
    let bytes = text.as_bytes();
    (0..bytes.len())
        .find(|&at| bytes[at] == b'\t' || bytes[at] == b' ' && is_blank(bytes.get(at + 1)))
}

/// Whether a line looks like the rest of a list of names that a window has wrapped.
pub(super) fn is_wrapped_rest(line: &str) -> bool {
    let is_name = |word: &str| {
        word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_;:.-".contains(&byte))
    };
    let is_fragment = !line.contains(' ')
        && line.starts_with(|first: char| first.is_ascii_lowercase() || first.is_ascii_digit());
    line.split_whitespace().all(is_name) && (line.contains('_') || is_fragment)
}
