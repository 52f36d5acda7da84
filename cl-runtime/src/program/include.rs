//! Resolves `#include` into one text, with `#line` so that the compiler names the user's own files.
//!
//! Conditions are not evaluated. An include that is wrong under one becomes an `#error`, which the
//! compiler reports only if it gets there.

use std::fmt::Write;
use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::directives::{Kind, include_guard, lines};
use crate::{Error, Printable, Result};

/// The most source that a program may have with its includes expanded: 64 MiB.
pub const MAX_SOURCE_BYTES: usize = 64 << 20;
/// As in C compilers.
const MAX_NESTING: usize = 200;
/// How often a file without a guard may be inside itself.
const MAX_RECURSION: usize = 4;

#[derive(Clone, Debug)]
pub(super) enum Unit {
    Text { name: String, text: String },
    File(PathBuf),
}

/// Where includes are looked for.
#[derive(Clone, Debug, Default)]
pub(super) struct Search {
    pub headers: Vec<(String, String)>,
    pub folders: Vec<PathBuf>,
}

pub(super) struct SourceFile {
    /// What diagnostics call it.
    pub name: String,
    pub text: Arc<str>,
    /// Where its own includes start from.
    path: PathBuf,
    /// For a file on disk, the path that all ways to it share.
    canonical: Option<PathBuf>,
    guard: Option<String>,
    is_once: bool,
    /// The compiler has certainly read it, so its guard would make another copy empty.
    is_done: bool,
}

impl SourceFile {
    #[inline]
    pub(super) fn new(path: PathBuf, text: &str, canonical: Option<PathBuf>) -> Self {
        let mut text = text.strip_prefix('\u{FEFF}').unwrap_or(text).replace("\r\n", "\n");
        if text.ends_with('\\') {
            text.push('\n');
        }
        let lines = lines(&text);
        Self {
            name: Printable(&path.to_string_lossy()).to_string(),
            guard: include_guard(&lines).map(str::to_owned),
            is_once: lines.iter().any(|line| line.kind == Kind::PragmaOnce),
            text: text.as_str().into(),
            path,
            canonical,
            is_done: false,
        }
    }
}

#[derive(Default)]
pub(super) struct Expansion {
    pub text: String,
    pub files: Vec<SourceFile>,
    /// What the `#line` directives say, in order. Without any, the text is the first file.
    marks: Vec<Mark>,
}

/// From the line `from` of the text on, the lines are those of `file` from `line` on.
#[derive(Clone, Copy)]
struct Mark {
    from: u32,
    /// Where the line `from` starts in the text.
    offset: usize,
    file: usize,
    line: u32,
}

impl Expansion {
    /// The source of a program that was built elsewhere.
    #[inline]
    pub(super) fn of_one(file: SourceFile) -> Self {
        Self { files: vec![file], ..Self::default() }
    }

    /// The file and line that a line of the text comes from. NVIDIA's compiler ignores `#line`.
    #[inline]
    pub(super) fn origin(&self, line: u32) -> Option<(usize, u32)> {
        match self.marks[..self.marks.partition_point(|mark| mark.from <= line)].last() {
            Some(mark) => Some((mark.file, mark.line.saturating_add(line - mark.from))),
            None => (!self.files.is_empty()).then_some((0, line)),
        }
    }

    #[inline]
    pub(super) fn of(units: &[Unit], search: &Search, options: &str) -> Result<Self> {
        let mut expander = Expander {
            search,
            options,
            done: Self::default(),
            open: Vec::new(),
            defined: Vec::new(),
        };
        for unit in units {
            let file = match unit {
                Unit::Text { name, text } => expander.add(SourceFile::new(name.into(), text, None)),
                Unit::File(path) => expander.load(path)?,
            };
            expander.expand(file, false)?;
        }
        let mut done = expander.done;
        // A lone file goes to the driver as it is, so that `CL_PROGRAM_SOURCE` gives it back.
        if let [only] = done.files.as_slice()
            && units.len() == 1
            && lines(&only.text)
                .iter()
                .all(|line| !matches!(line.kind, Kind::Include { .. } | Kind::PragmaOnce))
            && !only.text.is_empty()
        {
            (done.text, done.marks) = (only.text.to_string(), Vec::new());
        }
        if done.text.len() > MAX_SOURCE_BYTES {
            return Err(Error::invalid(too_large()));
        }
        Ok(done)
    }
}

#[inline]
fn too_large() -> String {
    format!("the source passes the limit of {} MiB", MAX_SOURCE_BYTES >> 20)
}

struct Expander<'a> {
    search: &'a Search,
    options: &'a str,
    done: Expansion,
    /// The files being expanded, outermost first.
    open: Vec<usize>,
    /// The macros that may have been defined so far, other than guards by their own files.
    defined: Vec<String>,
}

impl Expander<'_> {
    #[inline]
    fn add(&mut self, file: SourceFile) -> usize {
        self.done.files.push(file);
        self.done.files.len() - 1
    }

    #[inline]
    fn load(&mut self, path: &Path) -> Result<usize> {
        let failed = |reason: String| Error::Source { path: path.to_owned(), reason };
        // A pipe has no canonical path.
        let canonical = Some(path.canonicalize().unwrap_or_else(|_| path.to_owned()));
        if let Some(known) = self.done.files.iter().position(|file| file.canonical == canonical) {
            return Ok(known);
        }
        let mut bytes = Vec::new();
        std::fs::File::open(path)
            .and_then(|file| file.take(MAX_SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|error| failed(error.to_string()))?;
        if bytes.len() > MAX_SOURCE_BYTES {
            return Err(failed(too_large()));
        }
        if bytes.contains(&0) {
            return Err(failed("it holds NUL bytes, so it is not UTF-8 text".to_owned()));
        }
        Ok(self.add(SourceFile::new(path.to_owned(), &String::from_utf8_lossy(&bytes), canonical)))
    }

    #[inline]
    fn header(&mut self, path: &Path) -> Option<usize> {
        let path = normalised(path);
        let (_, text) =
            self.search.headers.iter().rfind(|(name, _)| normalised(name.as_ref()) == path)?;
        let known =
            self.done.files.iter().rposition(|file| file.canonical.is_none() && file.path == path);
        Some(known.unwrap_or_else(|| self.add(SourceFile::new(path, text, None))))
    }

    #[inline]
    fn find(&mut self, name: &str, is_quoted: bool, includer: usize) -> Result<Option<usize>> {
        let includer = &self.done.files[includer];
        let (beside, is_on_disk) =
            (includer.path.with_file_name(name), includer.canonical.is_some());
        if is_quoted && is_on_disk && beside.is_file() {
            return self.load(&beside).map(Some);
        }
        let neighbour = if is_quoted && !is_on_disk { self.header(&beside) } else { None };
        if let Some(header) = neighbour.or_else(|| self.header(name.as_ref())) {
            return Ok(Some(header));
        }
        let absolute = Some(PathBuf::from(name)).filter(|path| path.is_absolute());
        let mut candidates =
            absolute.into_iter().chain(self.search.folders.iter().map(|folder| folder.join(name)));
        candidates.find(|path| path.is_file()).map(|path| self.load(&path)).transpose()
    }

    #[inline]
    fn expand(&mut self, index: usize, is_conditional: bool) -> Result<()> {
        let file = &mut self.done.files[index];
        if (file.is_once || file.guard.is_some()) && (file.is_done || self.open.contains(&index)) {
            return Ok(());
        }
        file.is_done = !is_conditional;
        let (text, guard, is_once) = (file.text.clone(), file.guard.clone(), file.is_once);
        // A guard is no real condition, unless something else may have defined its macro.
        let is_open_guard = |guard: &String| {
            !self.defined.contains(guard) && !self.options.contains(guard.as_str())
        };
        let certain_depth = i64::from(guard.as_ref().is_some_and(is_open_guard));

        if is_once {
            let _ = writeln!(
                self.done.text,
                "#ifndef CL_RUNTIME_ONCE_{index}\n#define CL_RUNTIME_ONCE_{index}"
            );
        }
        self.open.push(index);
        self.resume(index, 1);
        let (mut depth, mut has_included) = (0, false);
        for line in lines(&text) {
            match &line.kind {
                Kind::Include { name, is_quoted } => {
                    self.include(
                        name,
                        *is_quoted,
                        index,
                        line.number,
                        is_conditional || depth > certain_depth,
                    )?;
                    has_included = true;
                }
                Kind::PragmaOnce => {}
                _ => self.done.text += line.text,
            }
            match line.kind {
                Kind::If { .. } => depth += 1,
                Kind::EndIf => depth -= 1,
                Kind::Define(ref name) if Some(name) != guard.as_ref() => {
                    self.defined.push(name.clone())
                }
                Kind::Undef(ref name) => self.reopen(name),
                _ => {}
            }
            // The compiler ignores a `#line` in a branch that it skips, so one follows each branch too.
            if line.kind == Kind::PragmaOnce
                || has_included
                    && matches!(line.kind, Kind::Include { .. } | Kind::Else | Kind::EndIf)
            {
                self.resume(index, line.next_number);
            }
        }
        self.open.pop();
        self.done.text += if is_once { "\n#endif\n" } else { "\n" };
        // From here on, another file with the same guard is hidden by it.
        self.defined.extend(guard);
        Ok(())
    }

    #[inline]
    fn include(
        &mut self,
        name: &str,
        is_quoted: bool,
        includer: usize,
        line: u32,
        is_conditional: bool,
    ) -> Result<()> {
        let is_too_large = self.done.text.len() > MAX_SOURCE_BYTES;
        let reason = match self.find(name, is_quoted, includer)? {
            _ if is_too_large => too_large(),
            Some(file) if self.is_endless(file) => {
                format!("the include of `{name}` never ends; give the file a guard")
            }
            Some(file) => return self.expand(file, is_conditional),
            None if is_quoted => format!(
                "cannot find the include `{name}` beside the file, among the headers or in the include folders"
            ),
            None => {
                let _ = writeln!(self.done.text, "#include <{name}>");
                return Ok(());
            }
        };
        if is_conditional && !is_too_large {
            let _ = writeln!(self.done.text, "#error {}", quoted(&reason));
            return Ok(());
        }
        Err(Error::Include { file: self.done.files[includer].name.clone(), line, reason })
    }

    #[inline]
    fn is_endless(&self, file: usize) -> bool {
        self.open.len() >= MAX_NESTING
            || self.open.iter().filter(|open| **open == file).count() >= MAX_RECURSION
    }

    /// A guard that has been undefined lets its file in again.
    #[inline]
    fn reopen(&mut self, guard: &str) {
        for file in self.done.files.iter_mut().filter(|file| file.guard.as_deref() == Some(guard)) {
            file.is_done = false;
        }
    }

    #[inline]
    fn resume(&mut self, file: usize, line: u32) {
        if !self.done.text.is_empty() && !self.done.text.ends_with('\n') {
            self.done.text.push('\n');
        }
        let _ = writeln!(self.done.text, "#line {line} {}", quoted(&self.done.files[file].name));
        let Expansion { text, marks, .. } = &mut self.done;
        let (from, offset) = marks.last().map_or((1, 0), |mark| (mark.from, mark.offset));
        let from = from + text[offset..].matches('\n').count() as u32;
        marks.push(Mark { from, offset: text.len(), file, line });
    }
}

#[inline]
fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

/// Resolves `.` and `..`, for headers that are on no disk.
#[inline]
fn normalised(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components().filter(|part| *part != Component::CurDir) {
        if part != Component::ParentDir || plain.file_name().is_none() || !plain.pop() {
            plain.push(part);
        }
    }
    plain
}
