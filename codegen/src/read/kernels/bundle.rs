//! The sources and their includes as a set of texts that needs no include folder and names no path of this machine.
//!
//! Each file gets one name, and each `#include` is rewritten to lead there from the including text. libclang reads
//! these texts and nothing else, so the bindings describe exactly what a driver will compile.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::model::Text;
use super::statements::Statements;
use crate::error::{Error, Location, Result};
use crate::read::expansion::Expander;
use crate::read::header::Header;
use crate::read::scan::{self, Include, with_unix_line_ends};
use crate::read::sources::{find, identity, read_with_includes};
use crate::settings::macro_name;

/// What the user has named.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sources {
    pub paths: Vec<PathBuf>,
    pub include_dirs: Vec<PathBuf>,
    /// Each is `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
}

/// An include that cannot be rewritten, since a macro or `__has_include` names the file.
#[derive(Clone)]
pub(super) struct Indirect {
    pub from: PathBuf,
    pub include: Include,
}

pub(super) struct Bundle {
    pub sources: Vec<Text>,
    pub headers: Vec<Text>,
    /// Headers again, under names with `.` or `..`. Only libclang needs these.
    pub respelled: Vec<Text>,
    /// The file behind each name.
    pub paths: BTreeMap<String, PathBuf>,
    /// The names that the texts define.
    pub macros: HashSet<String>,
    /// The last line of the last source.
    pub end: Location,
}

impl Bundle {
    pub(super) fn read(files: &Sources, indirect: &[Indirect]) -> Result<Self> {
        let mut indirect = indirect.to_vec();
        let headers = loop {
            let found =
                indirect.iter().filter_map(|it| find(&it.include, &it.from, &files.include_dirs));
            let paths: Vec<_> =
                files.paths.iter().cloned().chain(found.map(|(path, _)| path)).collect();
            let headers = read_with_includes(&paths, &files.include_dirs)?;
            let known: HashSet<_> =
                indirect.iter().map(|it| (it.from.clone(), it.include.name.clone())).collect();
            let tested = headers.iter().flat_map(tested_includes);
            let count = indirect.len();
            indirect.extend(
                tested.filter(|it| !known.contains(&(it.from.clone(), it.include.name.clone()))),
            );
            if indirect.len() == count {
                break headers;
            }
        };
        let given = scan::definitions(&files.defines);
        let mut expander = Expander::for_files(&given, &headers)?;
        for header in &headers {
            let mut statements = Statements::default();
            expander.measure_code(header, &mut |token| statements.add(token))?;
            check_encoding(header)?;
        }
        Ok(Namer::new(files, &headers).bundle(&indirect))
    }
}

/// The operands of `__has_include`.
fn tested_includes(header: &Header) -> impl Iterator<Item = Indirect> {
    header.scan.code.iter().flat_map(move |(line, code)| {
        code.split("__has_include").skip(1).filter_map(move |rest| {
            let (operand, _) = rest.trim_start().strip_prefix('(')?.split_once(')')?;
            Some(Indirect { from: header.path.clone(), include: Include::parse(operand, *line)? })
        })
    })
}

/// A comment can lose a character, but a string literal would change.
fn check_encoding(header: &Header) -> Result<()> {
    let defines = header.scan.defines().map(|define| (define.line, &define.body));
    let mut code = header.scan.code.iter().map(|(line, code)| (*line, code)).chain(defines);
    match code.find(|(_, code)| code.contains(char::REPLACEMENT_CHARACTER)) {
        Some((line, _)) if str::from_utf8(&header.bytes).is_err() => {
            Err(Error::at(&header.location(line), "this code is not UTF-8"))
        }
        _ => Ok(()),
    }
}

struct Namer<'a> {
    files: &'a Sources,
    headers: &'a [Header],
    indices: HashMap<PathBuf, usize>,
    /// For each header, once it has been reached.
    names: Vec<Option<String>>,
    /// In lower case, as some file systems compare them.
    taken: HashSet<String>,
    included: HashSet<usize>,
    forwarders: Vec<Text>,
    respelled: Vec<Text>,
}

impl<'a> Namer<'a> {
    fn new(files: &'a Sources, headers: &'a [Header]) -> Self {
        let indices = headers.iter().map(|header| identity(&header.path)).zip(0..).collect();
        let names = vec![None; headers.len()];
        Self {
            files,
            headers,
            indices,
            names,
            taken: HashSet::new(),
            included: HashSet::new(),
            forwarders: Vec::new(),
            respelled: Vec::new(),
        }
    }

    fn bundle(mut self, indirect: &[Indirect]) -> Bundle {
        let mut given = Vec::new();
        for path in &self.files.paths {
            let index = self.indices.get(&identity(path)).filter(|index| !given.contains(*index));
            let Some(&index) = index else { continue };
            self.name(index, &self.headers[index].file_name());
            given.push(index);
        }
        // A file is read after one that includes it, so it has its name by then.
        let mut texts = Vec::new();
        for (index, header) in self.headers.iter().enumerate() {
            let name = self.name(index, &header.file_name());
            texts.push(Text { text: self.rewritten(header, &name), name: name.clone() });
            for Indirect { include, .. } in indirect.iter().filter(|it| it.from == header.path) {
                self.forward(include, header, &name);
            }
        }

        let defined = self
            .headers
            .iter()
            .flat_map(|header| header.scan.defines())
            .map(|define| &*define.name);
        let macros = defined
            .chain(self.files.defines.iter().map(|define| macro_name(define)))
            .map(str::to_owned)
            .collect();
        let last = given.last().map(|index| &self.headers[*index]);
        let end = last.map(|last| last.location(last.scan.lines.max(1))).unwrap_or_default();
        let source = |index: &usize| match &texts[*index] {
            // `#pragma once` works only if both ways lead to one file.
            Text { name, .. } if self.included.contains(index) => {
                Text { name: format!("<{name}>"), text: format!("#include \"{name}\"\n") }
            }
            text => text.clone(),
        };
        let sources =
            defaults(&self.files.defines).into_iter().chain(given.iter().map(source)).collect();
        let paths = texts
            .iter()
            .zip(self.headers)
            .map(|(text, header)| (text.name.clone(), header.path.clone()))
            .collect();
        let headers =
            texts.into_iter().enumerate().filter(|(index, _)| self.included.contains(index));
        Bundle {
            sources,
            headers: headers.map(|(_, text)| text).chain(self.forwarders).collect(),
            respelled: self.respelled,
            end,
            macros,
            paths,
        }
    }

    /// The header's name, which is like `wanted` if it has none yet.
    fn name(&mut self, index: usize, wanted: &str) -> String {
        let taken = &mut self.taken;
        let choose = || {
            let is_unsuitable =
                |character: char| character.is_control() || "\"\\<>:|?*".contains(character);
            let wanted = wanted.replace(is_unsuitable, "_");
            let mut name = wanted.clone();
            let mut number = 1;
            while !taken.insert(name.to_lowercase()) {
                number += 1;
                name = format!("{number}/{wanted}");
            }
            name
        };
        self.names[index].get_or_insert_with(choose).clone()
    }

    /// The name of the text that an include leads to.
    fn target(&mut self, include: &Include, from: &Header, from_name: &str) -> Option<String> {
        let (path, folder) = find(include, &from.path, &self.files.include_dirs)?;
        let index = *self.indices.get(&identity(&path))?;
        self.included.insert(index);
        let wanted = match folder {
            _ if Path::new(&include.name).has_root() => self.headers[index].file_name(),
            None => joined(folder_of(from_name), &include.name),
            Some(0) => joined("include", &include.name),
            Some(folder) => joined(&format!("include{}", folder + 1), &include.name),
        };
        Some(self.name(index, wanted.trim_start_matches("../")))
    }

    fn rewritten(&mut self, header: &Header, name: &str) -> String {
        let text = with_unix_line_ends(&String::from_utf8_lossy(&header.bytes));
        let mut lines: Vec<String> = text.split_inclusive('\n').map(str::to_owned).collect();
        for include in &header.scan.includes {
            let Some(target) = self.target(include, header, name) else { continue };
            let [open, close] = if include.is_quoted { ['"', '"'] } else { ['<', '>'] };
            let operand = format!("{open}{}{close}", include.name);
            let mut rest = lines.iter_mut().skip(include.line - 1);
            if let Some(line) = rest.find(|line| line.contains(&operand)) {
                *line = line.replace(&operand, &operand_for(&target, name));
            }
        }
        lines.concat()
    }

    /// Adds a text that stands where the compiler looks for an include, and leads on to the file.
    fn forward(&mut self, include: &Include, from: &Header, from_name: &str) {
        let Some(target) = self.target(include, from, from_name) else { return };
        let folder = if include.is_quoted { folder_of(from_name) } else { "" };
        let name = joined(folder, &include.name);
        let spelled = format!("{folder}/{}", include.name).trim_start_matches('/').to_owned();
        let text = format!("#include <{target}>\n");
        if spelled != name {
            self.respelled.push(Text { name: spelled, text: text.clone() });
        }
        if self.taken.insert(name.to_lowercase()) {
            self.forwarders.push(Text { name, text });
        }
    }
}

/// The macros, in a form that a definition at run time overrides.
fn defaults(defines: &[String]) -> Option<Text> {
    let lines = defines.iter().map(|define| {
        let (head, value) = define.split_once('=').unwrap_or((define, "1"));
        // A comment keeps a last backslash from joining the next line.
        let end = if value.trim_end().ends_with('\\') { " /**/" } else { "" };
        format!("#ifndef {}\n#define {head} {value}{end}\n#endif\n", macro_name(define))
    });
    (!defines.is_empty()).then(|| Text { name: "<defaults>".to_owned(), text: lines.collect() })
}

fn folder_of(name: &str) -> &str {
    name.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// `folder/name`, with `..` only at its start.
pub(super) fn joined(folder: &str, name: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(name.split(['/', '\\'])) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// The operand of an `#include` in the text `from`. It has no `..`, which libclang cannot follow in memory.
fn operand_for(target: &str, from: &str) -> String {
    let start = &from[..from.rfind('/').map_or(0, |slash| slash + 1)];
    target.strip_prefix(start).map_or_else(|| format!("<{target}>"), |inner| format!("\"{inner}\""))
}
