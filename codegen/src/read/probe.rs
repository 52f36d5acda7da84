//! Compiles the headers, with a variable for each macro, so that the C compiler evaluates them all.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use super::declarations::{Declarations, Site};
use super::libclang::{self, Cursor, Evaluated};
use super::repr::Repr;
use super::scan::Define;
use super::syntax::{self, Source};
use super::{Header, Origin, Value};
use crate::Version;
use crate::error::{Error, Result};

const SYSTEM_HEADER: &str = include_str!("../../data/system.h");
/// The files exist only in memory, so an interrupted run leaves none behind.
const IMAGINARY_FOLDER: &str = "/cl-codegen-in-memory";
const PROBE_FILE: &str = "probes.h";
const PROBE_PREFIX: &str = "cl_codegen_probe_";

/// A macro to evaluate once `headers[after]` has been included.
pub(crate) struct Probe<'a> {
    pub define: &'a Define,
    pub after: usize,
}

#[derive(Clone, Debug)]
pub(crate) enum Outcome {
    Value(Value),
    NotAConstant,
    /// A guard hides the definition.
    Undefined,
}

/// Returns the declarations, and one outcome per probe.
pub(crate) fn compile(
    headers: &[Header],
    probes: &[Probe<'_>],
) -> Result<(Declarations, Vec<Outcome>)> {
    let folder = std::path::absolute(IMAGINARY_FOLDER).map_err(Error::new)?;
    let mut unit = Unit { folder: &folder, headers, files: BTreeMap::new() };
    unit.stage();

    // Whether a macro is an expression is also the compiler's call: drop those that it rejects.
    let mut rejected = BTreeSet::new();
    let parsed = loop {
        let (source, probe_of_line) = unit.probe_source(probes, &rejected);
        unit.add(PROBE_FILE, source);
        let parsed = libclang::Unit::parse(&unit.arguments(), &unit.files)?;
        let errors = parsed.errors();
        let probe_of = |error: &String| probe_of_line.get(&probe_line(error)?).copied();
        match errors.first() {
            None => break parsed,
            Some(first) if probe_of(first).is_none() => return Err(unit.explain(first)),
            Some(_) => rejected.extend(errors.iter().filter_map(probe_of)),
        }
    };

    let outcome =
        |index| if rejected.contains(&index) { Outcome::NotAConstant } else { Outcome::Undefined };
    let mut outcomes: Vec<Outcome> = (0..probes.len()).map(outcome).collect();
    let mut cursors = parsed.declarations();
    cursors.retain(|cursor| {
        let index =
            cursor.name().strip_prefix(PROBE_PREFIX).and_then(|index| index.parse::<usize>().ok());
        let outcome = index.and_then(|index| outcomes.get_mut(index));
        outcome.map(|outcome| *outcome = evaluate(*cursor)).is_none()
    });
    let staged: Vec<PathBuf> =
        (0..headers.len()).map(|index| unit.folder.join(unit.staged_name(index))).collect();
    let source = |cursor: Cursor<'_>| {
        let (file, line) = cursor.location();
        match staged.iter().position(|path| path == Path::new(&file)) {
            Some(header) => Source::Header(Site { header, line }),
            None if file.is_empty() || Path::new(&file).parent() == Some(unit.folder) => {
                Source::System
            }
            None => Source::Included,
        }
    };
    Ok((syntax::collect(&cursors, &source), outcomes))
}

fn evaluate(variable: Cursor<'_>) -> Outcome {
    let is_wide = variable.ty().size() == Some(8);
    Outcome::Value(match variable.evaluate() {
        Some(Evaluated::Integer { value, is_signed }) => {
            let types = if is_signed { [Repr::I32, Repr::I64] } else { [Repr::U32, Repr::U64] };
            Value::Integer(value, types[usize::from(is_wide)])
        }
        Some(Evaluated::Float(value)) if is_wide => Value::Double(value),
        Some(Evaluated::Float(value)) => Value::Float(value as f32),
        Some(Evaluated::Text(text)) => Value::Text(text),
        None => return Outcome::NotAConstant,
    })
}

/// The line with its end. Drivers' own headers declare their types with C++'s `using name = type;`.
fn as_c(line: &str) -> String {
    let alias = line.trim_start().strip_prefix("using ").and_then(|rest| rest.split_once('='));
    match alias.and_then(|(name, rest)| Some((name, rest.split_once(';')?))) {
        Some((name, (ty, after))) => format!("typedef {ty} {name};{after}\n"),
        None => format!("{line}\n"),
    }
}

/// The line that an error is on, if it is in the main file.
fn probe_line(error: &str) -> Option<usize> {
    error.split_once(PROBE_FILE)?.1.split(':').nth(1)?.parse().ok()
}

/// Copies of the headers, as one translation unit that needs nothing else.
struct Unit<'a> {
    folder: &'a Path,
    headers: &'a [Header],
    files: BTreeMap<String, String>,
}

impl Unit<'_> {
    fn staged_name(&self, index: usize) -> String {
        let header = &self.headers[index];
        match header.origin {
            Origin::Khronos => format!("CL/{}", header.file.file_name()),
            Origin::Vendor => format!("vendor{index}/{}", header.file.file_name()),
        }
    }

    fn add(&mut self, name: &str, text: String) {
        self.files.insert(self.path(name), text);
    }

    fn stage(&mut self) {
        self.add("system.h", SYSTEM_HEADER.to_owned());
        for (index, header) in self.headers.iter().enumerate() {
            let text: String = header.file.text.lines().map(as_c).collect();
            // Edited copies have additions after the include guard.
            self.add(&self.staged_name(index), text + "\n\n#pragma once\n");
            for include in &header.scan.includes {
                let stays_inside = Path::new(include)
                    .components()
                    .all(|part| matches!(part, Component::Normal(_)));
                if stays_inside && include.ends_with(".h") && !include.starts_with("CL/") {
                    self.add(&format!("system/{include}"), String::new());
                }
            }
        }
    }

    /// The main file, and which probe stands on which of its lines.
    fn probe_source(
        &self,
        probes: &[Probe<'_>],
        rejected: &BTreeSet<usize>,
    ) -> (String, BTreeMap<usize, usize>) {
        let mut lines = vec![r#"#include "system.h""#.to_owned()];
        let mut probe_of_line = BTreeMap::new();
        let mut probes =
            probes.iter().enumerate().filter(|(index, _)| !rejected.contains(index)).peekable();
        for header in 0..self.headers.len() {
            lines.push(format!(r#"#include "{}""#, self.staged_name(header)));
            // Fails if the header stops in the middle of a declaration.
            lines.push(r#"_Static_assert(1, "");"#.to_owned());
            while let Some((index, Probe { define, .. })) =
                probes.next_if(|(_, probe)| probe.after == header)
            {
                // Without parentheses, the two macros of v2020.03.13 that end in a semicolon work too.
                let line =
                    format!("static const __auto_type {PROBE_PREFIX}{index} = {};", define.name);
                lines.extend([format!("#ifdef {}", define.name), line]);
                probe_of_line.insert(lines.len(), index);
                lines.push("#endif".to_owned());
            }
        }
        (lines.join("\n") + "\n", probe_of_line)
    }

    fn path(&self, name: &str) -> String {
        self.folder.join(name).to_string_lossy().into_owned()
    }

    fn arguments(&self) -> Vec<String> {
        let path = |name: &str| self.path(name);
        let mut arguments: Vec<String> = [
            "--target=x86_64-unknown-linux-gnu",
            "-xc",
            "-std=gnu11",
            "-nostdinc",
            // Without these, cl_platform.h wants the compiler's own vector headers.
            "-U__SSE__",
            "-U__SSE2__",
            "-U__MMX__",
            "-w",
            "-ferror-limit=0",
            "-DCL_ENABLE_BETA_EXTENSIONS",
            "-DCL_USE_DEPRECATED_OPENCL_1_0_APIS",
        ]
        .map(str::to_owned)
        .into();
        arguments.extend(
            self.newest_version()
                .map(|v| format!("-DCL_TARGET_OPENCL_VERSION={}{}0", v.major, v.minor)),
        );
        arguments.push(format!("-I{}", path("")));
        for (index, header) in
            self.headers.iter().enumerate().filter(|(_, h)| h.origin == Origin::Vendor)
        {
            arguments.push(format!("-I{}", path(&format!("vendor{index}"))));
            let neighbours = std::path::absolute(&header.file.path).unwrap_or_default();
            arguments
                .extend(neighbours.parent().map(|folder| format!("-iquote{}", folder.display())));
        }
        arguments.extend([format!("-I{}", path("system")), path(PROBE_FILE)]);
        arguments
    }

    fn newest_version(&self) -> Option<Version> {
        let defines = self.headers.iter().flat_map(|header| header.scan.defines());
        defines.filter_map(|define| Version::of_macro(&define.name)).max()
    }

    /// Rewrites clang's message to name the user's file instead of its copy.
    fn explain(&self, diagnostic: &str) -> Error {
        let plain = |text: &str| text.replacen(" fatal error:", "", 1).replacen(" error:", "", 1);
        if let Some(line) = probe_line(diagnostic) {
            let source = self.files.get(&self.path(PROBE_FILE)).map_or("", String::as_str);
            let included =
                source.lines().take(line).filter(|line| line.starts_with("#include")).count();
            if let Some(header) = included.checked_sub(2).and_then(|index| self.headers.get(index))
            {
                let end = header.file.location(header.file.text.lines().count());
                return Error::at(&end, "the header ends in the middle of a declaration");
            }
        }
        let renamed = self.headers.iter().enumerate().find_map(|(index, header)| {
            let (_, rest) = diagnostic.split_once(&format!("{}:", self.staged_name(index)))?;
            Some(format!("{}:{}", header.file.path.display(), plain(rest)))
        });
        Error::new(renamed.unwrap_or_else(|| plain(diagnostic)))
    }
}
