//! Reads the dialects of build log.
//!
//! | Compiler | Form |
//! |---|---|
//! | Clang, in most drivers | `input.cl:2:12: error: …`, then perhaps the source line and a caret |
//! | PoCL | `error: /tmp/tempfile_x.cl:2:12: …` |
//! | EDG, in AMD's older drivers | `"OCL1.cl", line 2: error: …`, which may go on in indented lines |
//! | Vivante | `(2:12) : error : …` |
//! | NVIDIA's assembler | `ptxas application ptx input, line 16; error : …`, `ptxas fatal : …` |
//! | Linkers | `error: …`, `(): Warning: …` |

use cl_query::QueryError;

use super::names::{Names, Origin};
use super::sources::Sources;
use crate::error::diagnostic::{Diagnostic, Location, Severity};
use crate::error::kinds::Result;
use crate::error::report::{BuildReport, DeviceLog};
use crate::ffi::device::Device;
use crate::select::identity::Identify;

const INCLUDED_FROM: &str = "In file included from ";
/// In PoCL's logs, where the text of a macro is.
const SPELLING: &str = " <Spelling=";
const EDG_INDENT: &str = "          ";

/// A diagnostic whose source line has not been looked up yet.
struct Entry {
    diagnostic: Diagnostic,
    origin: Option<Origin>,
    /// The indices of the details in which the compiler quotes the source.
    quotations: Vec<usize>,
}

fn parse(log: &str, names: &Names<'_>) -> Vec<Diagnostic> {
    let (mut entries, mut ahead): (Vec<Entry>, Vec<String>) = (Vec::new(), Vec::new());
    // Remarks are not shown, so other lines do not go with them.
    let (mut owner, mut may_go_on): (Option<usize>, bool) = (None, false);
    let mut lines = log.lines().peekable();
    while let Some(line) = lines.next() {
        // Quoted source can look like anything.
        let is_quotation = is_numbered_quotation(line)
            || is_caret_line(line)
            || lines.peek().is_some_and(|next| is_caret_line(next));
        may_go_on &= !is_quotation && line.starts_with(EDG_INDENT);
        if let Some(last) = entries.last_mut().filter(|_| may_go_on) {
            let message = &mut last.diagnostic.message;
            message.extend([if message.is_empty() { "" } else { " " }, line.trim()]);
        } else if let Some(last) = entries.last_mut().filter(|_| is_quotation) {
            last.quotations.push(last.diagnostic.details.len());
            last.diagnostic.details.push(line.to_owned());
        } else if let Some(site) =
            line.strip_prefix(INCLUDED_FROM).and_then(|text| location(text.strip_suffix(':')?))
        {
            ahead.extend(includer(site, names));
        } else if let Some(mut diagnostic) = parse_line(line).filter(|_| !is_quotation) {
            let origin = diagnostic.location.as_mut().and_then(|location| names.restore(location));
            if diagnostic.severity > Severity::Remark {
                (diagnostic.details, owner) = (std::mem::take(&mut ahead), Some(entries.len()));
            }
            diagnostic.details.extend(macro_site(line, names));
            entries.push(Entry { diagnostic, origin, quotations: Vec::new() });
            may_go_on = line.starts_with('"');
        } else if !line.trim().is_empty() {
            owner
                .map_or(&mut ahead, |owner| &mut entries[owner].diagnostic.details)
                .push(line.trim_end().to_owned());
        }
    }
    if let Some(last) = owner.or(entries.len().checked_sub(1)) {
        entries[last].diagnostic.details.append(&mut ahead);
    }
    quote(&mut entries, names);
    entries.into_iter().map(|entry| entry.diagnostic).collect()
}

fn includer(mut site: Location, names: &Names<'_>) -> Option<String> {
    let is_ours = names.restore(&mut site) == Some(Origin::Wrapper);
    (!is_ours).then(|| format!("{INCLUDED_FROM}{}:{}", site.file, site.line))
}

fn macro_site(line: &str, names: &Names<'_>) -> Option<String> {
    let mut site = location(line.split_once(SPELLING)?.1.split_once(">: ")?.0)?;
    let is_ours = names.restore(&mut site) == Some(Origin::Wrapper);
    (!is_ours).then(|| format!("Expanded from a macro at {site}"))
}

/// Where the source line is known, it replaces the compiler's quotation.
fn quote(entries: &mut [Entry], names: &Names<'_>) {
    names.quote(
        entries
            .iter_mut()
            .filter_map(|entry| entry.origin.clone().zip(entry.diagnostic.location.as_mut())),
    );
    for Entry { diagnostic: Diagnostic { location, details, .. }, quotations, .. } in entries {
        if location.as_ref().is_some_and(|location| location.source_line.is_some()) {
            let caret = quotations.iter().position(|index| {
                is_caret_line(details[*index].rsplit('|').next().unwrap_or_default())
            });
            let replaced =
                caret.map_or(&[][..], |caret| &quotations[caret.saturating_sub(1)..=caret]);
            let mut index = 0..;
            details.retain(|_| index.next().is_some_and(|index| !replaced.contains(&index)));
        }
    }
}

fn is_numbered_quotation(line: &str) -> bool {
    line.split_once('|')
        .is_some_and(|(margin, _)| margin.trim().bytes().all(|byte| byte.is_ascii_digit()))
}

fn is_caret_line(line: &str) -> bool {
    line.contains('^') && line.bytes().all(|byte| b" \t~^".contains(&byte))
}

fn severity(word: &str) -> Option<Severity> {
    // EDG numbers its messages, as in `warning #177-D`.
    let word = word.split(" #").next()?.trim_end().to_ascii_lowercase();
    Some(match word.trim_start_matches("ptxas ") {
        "error" | "fatal error" | "fatal" | "catastrophic error" | "internal error" => {
            Severity::Error
        }
        "warning" => Severity::Warning,
        "note" => Severity::Note,
        "remark" => Severity::Remark,
        _ => return None,
    })
}

fn parse_line(line: &str) -> Option<Diagnostic> {
    let line = format!("{line} ");
    let mut start = 0;
    for (end, _) in
        line.match_indices([':', ';']).filter(|(end, _)| line[end + 1..].starts_with(' '))
    {
        if let Some(severity) = severity(&line[start..end]).filter(|_| line[end..].starts_with(':'))
        {
            let rest = &line[end + 2..];
            let (location, message) = match start.checked_sub(2).map(|end| line[..end].trim_end()) {
                None => split_location(rest).map_or((None, rest.to_owned()), |(location, rest)| {
                    (Some(location), rest.to_owned())
                }),
                Some(position) => match location(position) {
                    None if !["", "()"].contains(&position) => {
                        (None, format!("{position}: {rest}"))
                    }
                    location => (location, rest.to_owned()),
                },
            };
            // Line 0 is how LLVM says "nowhere".
            let location = location.filter(|location| location.line > 0);
            return Some(Diagnostic {
                severity,
                message: message.trim().to_owned(),
                location,
                details: Vec::new(),
            });
        }
        start = end + 2;
    }
    None
}

/// Splits `location: message`.
fn split_location(text: &str) -> Option<(Location, &str)> {
    // A file's name seldom holds the separator, and the bound keeps a long line from taking long.
    text.match_indices(": ").take(4).find_map(|(end, separator)| {
        let position = text[..end].split(SPELLING).next()?;
        Some((location(position)?, &text[end + separator.len()..]))
    })
}

/// Reads from the right, as the file may be a number or hold colons.
fn location(position: &str) -> Option<Location> {
    if let Some((file, Ok(line))) =
        position.rsplit_once(", line ").map(|(file, line)| (file, line.parse()))
    {
        return Some(Location::new(
            file.trim_start_matches("ptxas application ").trim_matches('"'),
            line,
            None,
        ));
    }
    let in_brackets = position.strip_prefix('(').and_then(|position| position.strip_suffix(')'));
    let position = in_brackets.map_or(position.to_owned(), |numbers| format!(":{numbers}"));
    let (rest, last) = position.rsplit_once(':')?;
    let last = last.parse().ok()?;
    Some(match rest.rsplit_once(':').map(|(file, line)| (file, line.parse())) {
        Some((file, Ok(line))) => {
            Location::new(file, line, Some(last).filter(|column| *column > 0))
        }
        _ => Location::new(rest, last, None),
    })
}

impl Diagnostic {
    /// Parses any driver's build log, for a program that was built from `source` without this crate.
    ///
    /// Drivers make up a name for the source. The diagnostics have `file` in its place.
    ///
    /// # Examples
    ///
    /// ```
    /// use cl_runtime::{Diagnostic, Severity};
    ///
    /// let log = "<source>:1:9: error: use of undeclared identifier 'y'";
    /// let diagnostics = Diagnostic::parse_log(log, "main.cl", "int x = y;");
    /// assert_eq!(diagnostics[0].severity, Severity::Error);
    /// assert_eq!(diagnostics[0].location.as_ref().unwrap().to_string(), "main.cl:1:9");
    /// ```
    pub fn parse_log(log: &str, file: &str, source: &str) -> Vec<Self> {
        let sources = Sources::from_text(file, source);
        parse(log, &Names::new(&sources, "".as_ref()))
    }
}

impl BuildReport {
    pub(super) fn from_logs(
        logs: Vec<(Device, Result<String, QueryError>)>,
        names: &Names<'_>,
    ) -> Self {
        // Only a report on several devices prints their names.
        let has_several = logs.len() > 1;
        let read = |(device, raw): (Device, Result<String, QueryError>)| DeviceLog {
            diagnostics: parse(raw.as_deref().unwrap_or_default(), names),
            device_name: has_several.then(|| device.display_name().ok()).flatten(),
            device,
            raw,
        };
        Self { logs: logs.into_iter().map(read).collect(), is_cache_hit: false, cause: None }
    }
}
