//! The headers as one translation unit, which needs no system header and leaves no file behind.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use super::header::{Header, Origin};
use super::libclang::{self, Bodies};
use super::sources::{Sources, identity, include_name};
use super::stand_ins;
use super::target::{DEFAULT_TARGET, clang_triple};
use crate::error::{Error, Result};
use crate::version::Version;

/// Holds the files that exist only in memory.
pub(super) const IMAGINARY_FOLDER: &str = "/cl-codegen-in-memory";
const MAIN_FILE: &str = "main.h";

/// The file that libclang names in a location.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum File {
    Main,
    /// A stand-in, or the compiler's own definitions.
    System,
    Header(usize),
    /// One that a macro names in an `#include`.
    Other,
}

pub(super) struct Unit {
    folder: PathBuf,
    target: String,
    /// The `#include` line of each header.
    pub include_lines: Vec<String>,
    arguments: Vec<String>,
    files: BTreeMap<String, Vec<u8>>,
    indices: HashMap<PathBuf, usize>,
    looked_up: RefCell<HashMap<String, File>>,
}

impl Unit {
    pub(super) fn new(headers: &[Header], sources: Sources<'_>) -> Result<Self> {
        let folder = std::path::absolute(IMAGINARY_FOLDER).map_err(Error::new)?;
        let path = |name: &str| folder.join(name).to_string_lossy().into_owned();
        let mut files = BTreeMap::new();
        let once = |text: &[u8]| [text, b"\n\n#pragma once\n"].concat();
        for (name, text) in stand_ins::system() {
            files.insert(path(&format!("system/{name}")), once(text.as_bytes()));
        }
        for (name, text) in stand_ins::kits() {
            files.insert(path(&format!("kits/{name}")), once(text.as_bytes()));
        }
        let mut include_lines = Vec::new();
        for header in headers {
            let real = includable(&header.path)?;
            let line = format!("#include \"{real}\"");
            let mut text = with_typedefs(&header.bytes);
            if header.origin != Origin::Included {
                // Edited copies have additions after the include guard.
                text = once(&text);
                let name = include_name(&header.path, header.origin);
                files.entry(path(&format!("system/{name}"))).or_insert(line.clone().into());
            }
            files.insert(real, text);
            include_lines.push(line);
        }

        let target = sources.target.unwrap_or(DEFAULT_TARGET);
        let mut arguments = vec![format!("--target={}", clang_triple(target))];
        arguments.extend(FIXED_ARGUMENTS.map(str::to_owned));
        let defines = headers.iter().flat_map(|header| header.scan.defines());
        if let Some(newest) = defines.filter_map(|define| Version::of_macro(&define.name)).max() {
            arguments.push(format!("-DCL_TARGET_OPENCL_VERSION={}{}0", newest.major, newest.minor));
        }
        arguments.extend(sources.defines.iter().map(|define| format!("-D{define}")));
        arguments.push(format!("-I{}", path("system")));
        for folder in sources.include_dirs {
            arguments.push(format!("-I{}", includable(folder)?));
        }
        arguments.extend([format!("-I{}", path("kits")), path(MAIN_FILE)]);
        let indices = headers.iter().map(|header| identity(&header.path)).zip(0..).collect();
        let (target, looked_up) = (target.to_owned(), RefCell::default());
        Ok(Self { folder, target, include_lines, arguments, files, indices, looked_up })
    }

    pub(super) fn parse(&mut self, main: String) -> Result<libclang::Unit> {
        self.files.insert(self.folder.join(MAIN_FILE).to_string_lossy().into_owned(), main.into());
        libclang::Unit::parse(&self.arguments, &self.files, Bodies::Skipped)?.ok_or_else(|| {
            Error::new(format_args!("libclang cannot read C for the target `{}`", self.target))
        })
    }

    pub(super) fn file(&self, name: &str) -> File {
        if let Some(&file) = self.looked_up.borrow().get(name) {
            return file;
        }
        let file = match Path::new(name).strip_prefix(&self.folder) {
            Ok(inner) if inner == Path::new(MAIN_FILE) => File::Main,
            Ok(_) => File::System,
            Err(_) if name.is_empty() => File::System,
            Err(_) => {
                let index = self.indices.get(&identity(name.as_ref()));
                index.map_or(File::Other, |&index| File::Header(index))
            }
        };
        self.looked_up.borrow_mut().insert(name.to_owned(), file);
        file
    }
}

const FIXED_ARGUMENTS: [&str; 13] = [
    "-xc",
    "-std=gnu11",
    "-nostdinc",
    // Without these, cl_platform.h wants the compiler's own vector headers.
    "-U__SSE__",
    "-U__SSE2__",
    "-U__MMX__",
    "-U__VEC__",
    "-Wno-everything",
    "-ferror-limit=0",
    "-fno-spell-checking",
    // Half of the longest expression.
    "-fbracket-depth=750",
    "-DCL_ENABLE_BETA_EXTENSIONS",
    "-DCL_USE_DEPRECATED_OPENCL_1_0_APIS",
];

/// The absolute path, if C can spell it.
fn includable(path: &Path) -> Result<String> {
    let absolute = std::path::absolute(path).map_err(|cause| Error::io("read", path, cause))?;
    let text = absolute.to_str().filter(|text| !text.contains(['"', '\n', '\r']));
    let problem = "C cannot include a path that is not UTF-8, or has a quote or a line break";
    text.map(str::to_owned).ok_or_else(|| Error::io("read", path, problem))
}

/// Drivers' own headers declare their types with C++'s `using name = type;`.
fn with_typedefs(header: &[u8]) -> Vec<u8> {
    let typedef = |line: &[u8]| {
        let alias = str::from_utf8(line.trim_ascii_start().strip_prefix(b"using ")?).ok()?;
        let (name, rest) = alias.split_once('=')?;
        let (ty, after) = rest.split_once(';')?;
        Some(format!("typedef {ty} {name};{after}"))
    };
    let mut text = Vec::new();
    for line in header.split_inclusive(|byte| b"\r\n".contains(byte)) {
        text.extend_from_slice(typedef(line).as_ref().map_or(line, String::as_bytes));
    }
    text
}
