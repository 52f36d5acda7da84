//! Reads `.cl` files: their texts, their kernels, and the types of those kernels' arguments.

mod built_ins;
pub(crate) mod bundle;
pub(crate) mod comments;
pub(crate) mod model;
mod statements;
mod syntax;
mod types;
mod unit;

use self::bundle::{Bundle, Indirect, Sources};
use self::model::{Program, Standard};
use self::unit::Unit;
use super::libclang::Diagnostic;
use super::probe::quoted;
use super::scan::Include;
use super::sources::find;
use crate::error::{Error, Interface, Result};
use crate::input::TextFile;

/// Later errors often follow from earlier ones.
const MAX_LISTED_ERRORS: usize = 10;
/// Each level of includes that macros name takes another compilation.
const MAX_ROUNDS: usize = 16;

/// Without a `standard`, the files are read as OpenCL C 1.2, or else as 2.0.
pub(crate) fn read(
    files: &Sources,
    standard: Option<Standard>,
    interface: Interface,
) -> Result<Program> {
    let mut indirect = Vec::new();
    let mut bundle = Bundle::read(files, &indirect)?;
    let built_ins = built_ins::read()?;
    let mut unit = parse(&bundle, &built_ins, standard)?;
    for _ in 0..MAX_ROUNDS {
        let count = indirect.len();
        indirect.extend(
            unit.errors.iter().filter_map(|error| named_by_macro(error, &unit, &bundle, files)),
        );
        if indirect.len() == count {
            break;
        }
        bundle = Bundle::read(files, &indirect)?;
        unit = parse(&bundle, &built_ins, standard)?;
    }
    if let Some(file) = unit.outside_file() {
        let problem =
            "a macro names it by an absolute path, which would not exist where the program runs";
        return Err(Error::io("embed", file.as_ref(), problem));
    }
    if !unit.errors.is_empty() {
        return Err(explain(&unit, &bundle, interface));
    }
    let syntax::Found { kernels, types, shortfalls } = syntax::collect(&unit, &bundle)?;
    if kernels.is_empty() {
        let names: Vec<String> =
            files.paths.iter().map(|path| path.display().to_string()).collect();
        let problem = format!("there is no kernel to generate in {}", names.join(", "));
        return Err(Error::new([vec![problem], shortfalls].concat().join("\n")));
    }
    let Bundle { sources, headers, paths, macros, .. } = bundle;
    let paths = paths.into_values().collect();
    Ok(Program {
        sources,
        headers,
        paths,
        macros,
        standard: unit.standard,
        kernels,
        types,
        shortfalls,
    })
}

fn parse(bundle: &Bundle, built_ins: &TextFile, standard: Option<Standard>) -> Result<Unit> {
    let first = Unit::parse(bundle, built_ins, standard.unwrap_or(Standard::Cl1_2))?;
    if standard.is_some() || first.errors.is_empty() {
        return Ok(first);
    }
    let second = Unit::parse(bundle, built_ins, Standard::Cl2_0)?;
    Ok(if second.errors.len() < first.errors.len() { second } else { first })
}

/// The include that the bundle lacks, if its file exists.
fn named_by_macro(
    error: &Diagnostic,
    unit: &Unit,
    bundle: &Bundle,
    files: &Sources,
) -> Option<Indirect> {
    let name = missing_file(error)?.to_owned();
    let from = unit.locate(bundle, &error.file, error.line)?.file;
    // The message does not say whether there were quotes. An include folder's file suits both forms.
    let include = Include { name, is_quoted: true, line: error.line };
    let (_, folder) = find(&include, &from, &files.include_dirs)?;
    Some(Indirect { from, include: Include { is_quoted: folder.is_none(), ..include } })
}

fn missing_file(error: &Diagnostic) -> Option<&str> {
    quoted(&error.message, "", " file not found")
}

fn explain(unit: &Unit, bundle: &Bundle, interface: Interface) -> Error {
    let line = |error: &Diagnostic| {
        let Diagnostic { file, line, column, message } = error;
        let place = match (unit.locate(bundle, file, *line), unit.name(file)) {
            (Some(location), _) => format!("{location}:{column}"),
            (None, Some(_)) => "a definition".to_owned(),
            (None, None) => bundle.end.to_string(),
        };
        let option = interface.choose("`-I`", "`KernelGenerator::include_dir`");
        let hint = missing_file(error).map(|_| format!("; name its folder with {option}"));
        format!("{place}: {message}{}", hint.unwrap_or_default())
    };
    // All that a missing file declares is missing too.
    let first_missing = unit.errors.iter().position(|error| missing_file(error).is_some());
    let count = first_missing.map_or(MAX_LISTED_ERRORS, |index| MAX_LISTED_ERRORS.min(index + 1));
    let mut lines: Vec<String> = unit.errors.iter().take(count).map(line).collect();
    lines.dedup();
    Error::new(lines.join("\n"))
}
