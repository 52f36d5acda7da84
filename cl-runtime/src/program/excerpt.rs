//! The source lines that diagnostics show.

use crate::error::diagnostic::Location;

/// Of a longer line, only this many bytes around the column are kept.
const WINDOW: usize = 200;

/// The lines as a compiler counts them, which also ends one at a lone CR.
pub(super) fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let lines = text.split(|byte| *byte == b'\n');
    lines.flat_map(|line| line.strip_suffix(b"\r").unwrap_or(line).split(|byte| *byte == b'\r'))
}

/// Sets each location's line of `text`, in one pass.
pub(super) fn quote(text: &[u8], mut locations: Vec<&mut Location>) {
    locations.sort_by_key(|location| location.line);
    let mut lines = (1..).zip(lines(text)).peekable();
    for location in locations {
        while lines.next_if(|(number, _)| *number < location.line).is_some() {}
        let Some(&(_, line)) = lines.peek() else { return };
        let column =
            location.column.map_or(0, |column| (column as usize).saturating_sub(1).min(line.len()));
        let continues = |at: &usize| line.get(*at).is_some_and(|byte| byte & 0xC0 == 0x80);
        let boundary = |at: usize| (at..at + 3).find(|at| !continues(at)).unwrap_or(at + 3);
        let start =
            if line.len() > WINDOW { boundary(column.saturating_sub(WINDOW / 2)) } else { 0 };
        let end = boundary(line.len().min(start + WINDOW));
        location.source_line = Some(String::from_utf8_lossy(&line[start..end]).into_owned());
        (location.source_offset, location.is_cut) = (start, end < line.len());
        location.caret = String::from_utf8_lossy(&line[start.min(column)..column]).len();
    }
}
