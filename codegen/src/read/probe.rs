//! Compiles the headers, with a variable for each macro, so that the C compiler evaluates them all.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::declarations::{Declarations, Site};
use super::header::{Header, Origin};
use super::libclang::{Cursor, Diagnostic, Evaluated};
use super::repr::{Repr, Value};
use super::scan::Define;
use super::sources::Sources;
use super::stand_ins;
use super::syntax::{self, Source};
use super::target::DataModel;
use super::unit::{File, Unit};
use crate::error::{Error, Location, Result};

const PROBE_PREFIX: &str = "cl_codegen_probe_";

/// A macro to evaluate once `headers[after]` has been included.
pub(crate) struct Probe<'a> {
    pub define: &'a Define,
    pub after: usize,
}

#[derive(Clone, Debug)]
pub(crate) enum Outcome {
    Value(Value),
    /// With the reason.
    NotAConstant(String),
    /// A guard hides the definition.
    Undefined,
}

pub(crate) struct Compiled {
    pub declarations: Declarations,
    /// One for each probe.
    pub outcomes: Vec<Outcome>,
    pub missing_includes: Vec<MissingInclude>,
    /// The files that were read and are not among the headers.
    pub other_files: Vec<PathBuf>,
}

pub(crate) struct MissingInclude {
    pub name: String,
    pub location: Location,
}

/// What a line of the main file is for.
#[derive(Clone, Copy)]
enum Line {
    Probe(usize),
    /// Fails if this header stops in the middle of a declaration.
    EndOf(usize),
}

pub(crate) fn compile(
    headers: &[Header],
    probes: &[Probe<'_>],
    sources: Sources<'_>,
) -> Result<Compiled> {
    let mut unit = Unit::new(headers, sources)?;
    let mut outcomes = vec![Outcome::Undefined; probes.len()];
    let mut prelude = vec![stand_ins::PRELUDE, "stddef.h", "stdint.h"];
    // Whether a macro is an expression is also the compiler's call: drop those that it rejects.
    let (parsed, missing_includes) = loop {
        let (main, lines) = main_file(&unit, headers, &prelude, probes, &outcomes);
        let parsed = unit.parse(main)?;
        let locate = |error: &Diagnostic| match unit.file(&error.file) {
            File::Header(index) => headers[index].location(error.line),
            _ => Location { file: error.file.clone().into(), line: error.line },
        };
        let mut errors = parsed.errors();
        let mut missing = Vec::new();
        errors.retain(|error| {
            let name = quoted(&error.message, "", " file not found").map(str::to_owned);
            name.map(|name| missing.push(MissingInclude { name, location: locate(error) }))
                .is_none()
        });
        let line = |error: &Diagnostic| {
            lines.get(&error.line).copied().filter(|_| unit.file(&error.file) == File::Main)
        };
        let Some(first) = errors.first() else { break (parsed, missing) };
        let undeclared = quoted(&first.message, "unknown type name ", "");
        let stand_in = undeclared.and_then(stand_ins::declaring);
        match (line(first), stand_in.filter(|name| !prelude.contains(name))) {
            (Some(Line::Probe(_)), _) => {
                for error in errors.iter().rev() {
                    if let Some(Line::Probe(index)) = line(error) {
                        outcomes[index] = Outcome::NotAConstant(error.message.clone());
                    }
                }
            }
            (Some(Line::EndOf(index)), _) => {
                let end = headers[index].location(headers[index].scan.lines);
                return Err(Error::at(&end, "the header ends in the middle of a declaration"));
            }
            (None, Some(name)) => prelude.push(name),
            (None, None) => return Err(explain(first, &locate(first), &missing)),
        }
    };

    let mut cursors = parsed.declarations();
    let model = cursors.iter().find(|cursor| cursor.name() == "cl_codegen_target");
    let model = model.map(|&model| data_model(model)).unwrap_or_default();
    cursors.retain(|cursor| {
        let index =
            cursor.name().strip_prefix(PROBE_PREFIX).and_then(|index| index.parse::<usize>().ok());
        let outcome = index.and_then(|index| outcomes.get_mut(index));
        outcome.map(|outcome| *outcome = evaluate(*cursor)).is_none()
    });
    let source = |cursor: Cursor<'_>| {
        let (file, line) = cursor.location();
        match unit.file(&file) {
            File::Header(header) => Source::Header(Site { header, line }),
            File::Main | File::System => Source::System,
            File::Other => Source::Unscanned,
        }
    };
    let declarations = syntax::collect(&cursors, model, &source).map_err(|(site, problem)| {
        let site = site.unwrap_or(Site { header: headers.len() - 1, line: 1 });
        Error::at(&headers[site.header].location(site.line), problem)
    })?;
    let other_files = parsed.files().into_iter().filter(|name| unit.file(name) == File::Other);
    let other_files = other_files.map(PathBuf::from).collect();
    Ok(Compiled { declarations, outcomes, missing_includes, other_files })
}

/// The name in a message of the form `before'name'after…`.
pub(super) fn quoted<'a>(message: &'a str, before: &str, after: &str) -> Option<&'a str> {
    let (name, rest) = message.strip_prefix(before)?.strip_prefix('\'')?.split_once('\'')?;
    rest.starts_with(after).then_some(name)
}

fn explain(error: &Diagnostic, location: &Location, missing: &[MissingInclude]) -> Error {
    let Diagnostic { column, message, .. } = error;
    let place =
        if location.line == 0 { "a definition".into() } else { format!("{location}:{column}") };
    let notes = missing.iter().map(|it| format!("\n{}: `{}` was not found", it.location, it.name));
    Error::new(format_args!("{place}: {message}{}", String::from_iter(notes)))
}

/// The text, and what its lines are for.
fn main_file(
    unit: &Unit,
    headers: &[Header],
    prelude: &[&str],
    probes: &[Probe<'_>],
    outcomes: &[Outcome],
) -> (String, BTreeMap<usize, Line>) {
    let mut lines: Vec<String> = prelude.iter().map(|name| format!("#include <{name}>")).collect();
    let mut purposes = BTreeMap::new();
    let is_open = |(index, _): &(usize, _)| matches!(outcomes[*index], Outcome::Undefined);
    let mut probes = probes.iter().enumerate().filter(is_open).peekable();
    for header in (0..headers.len()).filter(|&index| headers[index].origin != Origin::Included) {
        lines.extend([unit.include_lines[header].clone(), r#"_Static_assert(1, "");"#.to_owned()]);
        purposes.insert(lines.len(), Line::EndOf(header));
        while let Some((index, Probe { define, .. })) =
            probes.next_if(|(_, probe)| probe.after == header)
        {
            // Without parentheses, the two macros of v2020.03.13 that end in a semicolon work too.
            let line = format!("static const __auto_type {PROBE_PREFIX}{index} = {};", define.name);
            lines.extend([format!("#ifdef {}", define.name), line]);
            purposes.insert(lines.len(), Line::Probe(index));
            lines.push("#endif".to_owned());
        }
    }
    (lines.join("\n") + "\n", purposes)
}

/// Reads the enum in the stand-ins' prelude.
fn data_model(facts: Cursor<'_>) -> DataModel {
    let facts = facts.children();
    let fact = |name: &str| {
        let fact = facts.iter().find(|fact| fact.name().strip_prefix("cl_codegen_") == Some(name));
        fact.map(|fact| fact.signed_value() as usize)
    };
    DataModel {
        pointer_size: fact("pointer").unwrap_or(8),
        long_size: fact("long").unwrap_or(8),
        wide_align: fact("wide_align").unwrap_or(8),
        aligns_vectors: fact("is_msvc").is_none(),
        has_stdcall: fact("has_stdcall").is_some(),
    }
}

fn evaluate(variable: Cursor<'_>) -> Outcome {
    let size = variable.ty().size();
    let is_wide = size == Some(8);
    let refuse = |reason: &str| Outcome::NotAConstant(reason.to_owned());
    Outcome::Value(match variable.evaluate() {
        Some(Evaluated::Integer { .. } | Evaluated::Float(_)) if size > Some(8) => {
            return refuse("its type has more than 64 bits");
        }
        Some(Evaluated::Integer { value, is_signed }) => {
            let types = if is_signed { [Repr::I32, Repr::I64] } else { [Repr::U32, Repr::U64] };
            Value::Integer(value, types[usize::from(is_wide)])
        }
        Some(Evaluated::Float(value)) if is_wide => Value::Double(value),
        Some(Evaluated::Float(value)) => Value::Float(value as f32),
        Some(Evaluated::Text(_)) if variable.ty().canonical().pointee().size() > Some(1) => {
            return refuse("its text has wide characters");
        }
        Some(Evaluated::Text(bytes)) => match String::from_utf8(bytes) {
            Ok(text) => Value::Text(text),
            Err(_) => return refuse("its text is not UTF-8"),
        },
        None => return refuse("its value is neither a number nor text"),
    })
}
