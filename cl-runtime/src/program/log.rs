//! Reads the dialects of build log.
//!
//! | Compiler | Form |
//! |---|---|
//! | Clang, in most drivers | `input.cl:2:12: error: …`, then perhaps the source line and a caret |
//! | PoCL | `error: /tmp/tempfile_x.cl:2:12: …` |
//! | Linkers and assemblers | `error: …`, `(): Warning: …`, `ptxas fatal : …` |

use super::include::Expansion;
use super::{Diagnostic, Location, Severity};

#[inline]
pub(super) fn parse(log: &str, source: &Expansion) -> Vec<Diagnostic> {
    let files = &source.files;
    let mut sources: Vec<Option<Vec<&str>>> = vec![None; files.len()];
    let mut diagnostics = Vec::new();
    let mut lines = log.lines().peekable();
    while let Some(line) = lines.next() {
        // Quoted source can look like anything.
        if is_numbered_quotation(line) || lines.peek().is_some_and(|next| is_caret_line(next)) {
            continue;
        }
        let Some(mut diagnostic) = parse_line(line) else { continue };
        if let Some(location) = &mut diagnostic.location
            && let Some((index, line)) = own_place(location, source)
        {
            let source = sources[index].get_or_insert_with(|| files[index].text.lines().collect());
            (location.file, location.line) = (files[index].name.clone(), line);
            location.source_line =
                source.get(location.line as usize - 1).map(|line| (*line).to_owned());
        }
        diagnostics.push(diagnostic);
    }
    diagnostics
}

#[inline]
fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

#[inline]
fn is_numbered_quotation(line: &str) -> bool {
    line.split_once('|')
        .is_some_and(|(margin, _)| margin.trim().is_empty() || is_number(margin.trim()))
}

#[inline]
fn is_caret_line(line: &str) -> bool {
    line.contains('^') && line.bytes().all(|byte| b" \t~^".contains(&byte))
}

/// The user's file and line. A compiler names that file, or makes up a name for the whole text.
#[inline]
fn own_place(location: &Location, source: &Expansion) -> Option<(usize, u32)> {
    let name = location.file.as_str();
    let base = name.rsplit(['/', '\\']).next().unwrap_or(name);
    let is_made_up = is_number(name)
        || ["input.cl", "<kernel>", "<source>", "<stdin>", "<program source>", "CompileSource"]
            .contains(&base)
        || ["tempfile_", "tempfile-", "OCL"].iter().any(|start| base.starts_with(start))
            && base.ends_with(".cl");
    let named =
        source.files.iter().position(|file| file.name == name).map(|index| (index, location.line));
    named.or_else(|| source.origin(location.line).filter(|_| is_made_up))
}

#[inline]
fn severity(word: &str) -> Option<Severity> {
    Some(match word.trim_end().to_ascii_lowercase().trim_start_matches("ptxas ") {
        "error" | "fatal error" | "fatal" => Severity::Error,
        "warning" => Severity::Warning,
        "note" => Severity::Note,
        "remark" => Severity::Remark,
        _ => return None,
    })
}

#[inline]
fn parse_line(line: &str) -> Option<Diagnostic> {
    let mut start = 0;
    for (end, separator) in line.match_indices(": ") {
        if let Some(severity) = severity(&line[start..end]) {
            let rest = &line[end + separator.len()..];
            let (location, message) = match start.checked_sub(separator.len()) {
                Some(place_end) => (location(&line[..place_end]), rest),
                None => split_location(rest)
                    .map_or((None, rest), |(location, message)| (Some(location), message)),
            };
            // Line 0 is how LLVM says "nowhere".
            let location = location.filter(|location| location.line > 0);
            return Some(Diagnostic { severity, message: message.trim().to_owned(), location });
        }
        start = end + separator.len();
    }
    None
}

/// Splits `place: message`. Inside a macro, PoCL adds ` <Spelling=place>` to the place.
#[inline]
fn split_location(text: &str) -> Option<(Location, &str)> {
    // A file's name seldom holds the separator, and the bound keeps a long line from taking long.
    text.match_indices(": ").take(4).find_map(|(end, separator)| {
        let place = text[..end].split(" <Spelling=").next()?;
        Some((location(place)?, &text[end + separator.len()..]))
    })
}

/// Reads `file:line:column` or `file:line` from the right, as the file may be a number or hold colons.
#[inline]
fn location(place: &str) -> Option<Location> {
    let (rest, last) = place.rsplit_once(':')?;
    let last = last.parse().ok()?;
    let (file, line, column) = match rest.rsplit_once(':').map(|(file, line)| (file, line.parse()))
    {
        Some((file, Ok(line))) => (file, line, Some(last).filter(|column| *column > 0)),
        _ => (rest, last, None),
    };
    Some(Location { file: file.to_owned(), line, column, source_line: None })
}
