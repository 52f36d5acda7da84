//! Lists the files that a build may read. It evaluates no condition and skips no block comment, so it may
//! list too many. It never refuses a build.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::paths::MAX_SOURCE_BYTES;

const LONGEST_NAME: usize = 4096;

/// Two folders often have other files of one name, such as a README.
const SOURCE_EXTENSIONS: [&str; 9] = ["c", "cl", "clh", "def", "h", "hh", "hpp", "inc", "inl"];

/// What one text says about files.
#[derive(Clone, Default)]
pub(super) struct Mentions {
    /// Each with whether it is in quotes.
    pub names: Vec<(String, bool)>,
    /// Whether it names a file through a macro, or in a way that we cannot read.
    pub has_hidden_name: bool,
    /// Whether the result depends on something besides files, such as the time.
    pub is_volatile: bool,
    /// The words in its macros that look like the names of files.
    pub possible_names: Vec<String>,
}

impl Mentions {
    pub(super) fn new(text: &[u8]) -> Self {
        let text = spliced(text);
        let mut found = Self::default();
        let is_in_word = |character: char| character.is_ascii_alphanumeric() || character == '_';
        for word in text.split(|character| !is_in_word(character)) {
            let start = word.as_ptr().addr() - text.as_ptr().addr();
            let after = || without_space(&text[start + word.len()..]);
            let operand = match word {
                "include" | "include_next" | "import" | "embed" if is_directive(&text[..start]) => {
                    after()
                }
                "__has_include" | "__has_include_next" | "__has_embed" => {
                    match after().strip_prefix('(') {
                        Some(operand) => without_space(operand),
                        None if is_only_tested(&text[..start]) => continue,
                        None => "",
                    }
                }
                "define" if is_directive(&text[..start]) => {
                    let line = after()
                        .chars()
                        .take(LONGEST_NAME)
                        .take_while(|next| !"\r\n".contains(*next));
                    found.possible_names.extend(possible_names(&line.collect::<String>()));
                    continue;
                }
                "__DATE__" | "__TIME__" | "__TIMESTAMP__" | "incbin" => {
                    found.is_volatile = true;
                    continue;
                }
                _ => continue,
            };
            // Not every compiler replaces trigraphs.
            match literal_name(operand).filter(|name| !name.contains("??")) {
                Some(name) => found.names.push((name.to_owned(), operand.starts_with('"'))),
                None => found.has_hidden_name = true,
            }
        }
        found
    }

    pub(super) fn has_includes(&self) -> bool {
        self.has_hidden_name || !self.names.is_empty()
    }
}

/// The words of a text that have an extension.
pub(super) fn possible_names(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|next: char| next.is_whitespace() || "\"\\<>(),=".contains(next));
    let has_extension = |word: &&str| {
        word.rsplit_once('.').is_some_and(|(_, end)| end.starts_with(char::is_alphabetic))
    };
    words.filter(has_extension).map(str::to_owned)
}

/// The text with its trigraphs for `#` and `\` replaced, and its continued lines joined.
fn spliced(text: &[u8]) -> String {
    let text = String::from_utf8_lossy(text).replace("??=", "#").replace("??/", "\\");
    let mut pieces = text.split('\\');
    let mut joined = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let end = piece.trim_start_matches([' ', '\t', '\x0B', '\x0C']);
        match ["\r\n", "\n\r", "\n", "\r"].iter().find_map(|line_end| end.strip_prefix(line_end)) {
            Some(next_line) => joined += next_line,
            None => joined.extend(["\\", piece]),
        }
    }
    joined
}

fn is_space(character: char) -> bool {
    !"\r\n".contains(character) && (character.is_whitespace() || "\0\u{FEFF}".contains(character))
}

/// Whether a word after this text may be the name of a directive.
fn is_directive(before: &str) -> bool {
    let before = before.trim_end_matches(is_space);
    let line = before.strip_suffix('#').or_else(|| before.strip_suffix("%:"));
    let margin = line.map(|line| line.trim_end_matches(is_space));
    before.ends_with("*/")
        || margin.is_some_and(|text| {
            text.is_empty() || text.ends_with(['\n', '\r']) || text.ends_with("*/")
        })
}

/// Whether a word after this text is the operand of `defined`, `#ifdef` or `#ifndef`.
fn is_only_tested(before: &str) -> bool {
    let before = before.trim_end_matches([' ', '\t', '(']);
    ["defined", "ifdef", "ifndef"].iter().any(|test| before.ends_with(test))
}

fn without_space(text: &str) -> &str {
    text.trim_start_matches(is_space)
}

/// The name in `"name"` or `<name>` at the start of the text.
pub(super) fn literal_name(text: &str) -> Option<&str> {
    let close = if text.starts_with('"') { '"' } else { '>' };
    let rest = text.strip_prefix(['"', '<'])?;
    let (end, last) = rest
        .char_indices()
        .take(LONGEST_NAME)
        .find(|(_, last)| [close, '\n', '\r'].contains(last))?;
    Some(&rest[..end]).filter(|name| last == close && !name.contains(char::REPLACEMENT_CHARACTER))
}

#[derive(Clone)]
pub(super) enum Includer {
    Disk(PathBuf),
    Memory(PathBuf),
}

/// A file on disk that the build may read.
#[derive(Clone)]
pub(super) struct Included {
    pub path: PathBuf,
    /// With its folder's canonical path.
    pub identity: PathBuf,
    /// Empty if an earlier entry has this identity.
    pub text: Vec<u8>,
}

#[derive(Clone, Default)]
pub(super) struct Scan {
    pub files: Vec<Included>,
    /// Whether the result may depend on more than these files.
    pub is_incomplete: bool,
    /// Whether an include has a name that we cannot read.
    pub has_hidden_name: bool,
    /// A file in the working directory that has the name of another include.
    pub shadowing_file: Option<String>,
    /// The identity of what is at each path.
    tried: HashMap<PathBuf, Option<PathBuf>>,
    unread: Vec<(Includer, Mentions)>,
    read: HashSet<PathBuf>,
    bytes: usize,
}

impl Scan {
    pub(super) fn new<'a>(
        texts: Vec<(Includer, Mentions)>,
        options: &str,
        folders: &[&Path],
        headers: impl Iterator<Item = &'a PathBuf>,
        is_header: impl Fn(&Path) -> bool,
    ) -> Self {
        let mut scan = Self { unread: texts, ..Self::default() };
        let mut guesses: Vec<_> = possible_names(options).collect();
        while let Some((includer, mentions)) = scan.unread.pop() {
            scan.is_incomplete |= mentions.has_hidden_name || mentions.is_volatile;
            scan.has_hidden_name |= mentions.has_hidden_name;
            guesses.extend(mentions.possible_names);
            for (name, is_quoted) in mentions.names {
                let is_beside = match &includer {
                    Includer::Disk(path) => scan.visit(path.with_file_name(&name), false).is_some(),
                    Includer::Memory(path) => is_header(&path.with_file_name(&name)),
                };
                let found: Vec<_> = folders
                    .iter()
                    .filter_map(|folder| scan.visit(folder.join(&name), false))
                    .collect();
                // Several drivers search the working directory too.
                let Some(here) = scan.visit(Path::new(".").join(&name), true) else { continue };
                let is_another =
                    is_header(name.as_ref()) || found.first().is_some_and(|first| *first != here);
                if is_another && !(is_quoted && is_beside) {
                    scan.shadowing_file = Some(name);
                }
            }
        }
        if scan.has_hidden_name && scan.shadowing_file.is_none() {
            // The preprocessor can assemble any name from pieces.
            guesses.extend(headers.filter_map(|name| name.to_str()).map(str::to_owned));
            let here = Path::new(".").canonicalize().ok();
            for folder in folders.iter().filter(|folder| folder.canonicalize().ok() != here) {
                add_common_sources(folder, Path::new(""), &mut guesses);
            }
            let file = |path: PathBuf| path.canonicalize().ok().filter(|path| !path.is_dir());
            scan.shadowing_file = guesses.into_iter().find(|name| {
                let first = || folders.iter().find_map(|folder| file(folder.join(name)));
                file(name.into()).is_some_and(|here| {
                    is_header(name.as_ref()) || first().is_some_and(|first| first != here)
                })
            });
        }
        scan
    }

    /// Each path at which a file was looked for.
    #[cfg(feature = "cache")]
    pub(super) fn tried_paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.tried.keys()
    }

    /// Returns the identity of the file, if there is one.
    fn visit(&mut self, path: PathBuf, only_if_new: bool) -> Option<PathBuf> {
        if !self.tried.contains_key(&path) {
            let identity = self.list(&path, only_if_new);
            self.tried.insert(path.clone(), identity);
        }
        self.tried[&path].clone()
    }

    fn list(&mut self, path: &Path, only_if_new: bool) -> Option<PathBuf> {
        let metadata = path.metadata().ok().filter(|metadata| !metadata.is_dir())?;
        let identity = path.parent()?.canonicalize().ok()?.join(path.file_name()?);
        let is_new = self.read.insert(identity.clone());
        let mut text = Vec::new();
        if is_new {
            self.bytes = self.bytes.saturating_add(metadata.len().try_into().unwrap_or(usize::MAX));
            // Reading a pipe would take its text from the compiler.
            let is_readable = metadata.is_file() && self.bytes <= MAX_SOURCE_BYTES;
            let mut read =
                || File::open(path)?.take(MAX_SOURCE_BYTES as u64).read_to_end(&mut text);
            self.is_incomplete |= !is_readable || read().is_err();
            self.unread.push((Includer::Disk(identity.clone()), Mentions::new(&text)));
        }
        if is_new || !only_if_new {
            self.files.push(Included { path: path.to_owned(), identity: identity.clone(), text });
        }
        Some(identity)
    }
}

/// Adds the names of the source files under `inside` that both the folder and the working directory have.
fn add_common_sources(folder: &Path, inside: &Path, names: &mut Vec<String>) {
    for entry in folder.join(inside).read_dir().into_iter().flatten().flatten() {
        let name = inside.join(entry.file_name());
        let is_source = SOURCE_EXTENSIONS.iter().any(|end| name.extension() == Some(end.as_ref()));
        if is_source && name.is_file() {
            names.extend(name.to_str().map(str::to_owned));
        } else if name.is_dir() && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            add_common_sources(folder, &name, names);
        }
    }
}
