//! A program's sources, and the text that the driver is given for them.
//!
//! The driver's compiler is the only preprocessor. A source without includes is sent as it is. Any other
//! is sent as one `#include` of its absolute path, so that its neighbours are found from any working directory.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use cl_query::Printable;

use super::environment::Environment;
use super::options::Options;
use super::paths::{MAX_SOURCE_BYTES, normalised, staged_path, unreadable, without_trigraphs};
use super::scan::{Includer, Mentions, Scan};
use crate::error::kinds::{Error, Result};

/// The name of the lines that are ours.
pub(super) const WRAPPER: &str = "<sources>";

#[derive(Clone, Debug)]
pub(super) enum Unit {
    Text { name: String, text: String },
    File(PathBuf),
}

/// What the builder has been told about source.
#[derive(Clone, Debug, Default)]
pub(super) struct Inputs {
    pub units: Vec<Unit>,
    pub headers: BTreeMap<PathBuf, String>,
    pub folders: Vec<PathBuf>,
    pub defines: Vec<(String, String)>,
}

#[derive(Clone)]
pub(super) struct Source {
    /// As the user spelled it.
    pub path: PathBuf,
    /// What diagnostics call it.
    pub name: String,
    pub text: Vec<u8>,
    pub line_count: u32,
    pub delivery: Delivery,
}

/// How a source reaches the compiler.
#[derive(Clone)]
pub(super) enum Delivery {
    /// In the program's text, from this line on.
    Inline(u32),
    /// From its own file, at this absolute path.
    Disk(PathBuf),
    /// From a copy, at this path in the temporary folder.
    Staged(PathBuf),
}

/// A folder that is searched for includes.
#[derive(Clone)]
pub(super) struct Folder {
    pub given: PathBuf,
    pub absolute: PathBuf,
}

#[derive(Clone, Default)]
pub(super) struct Sources {
    /// The macros, the sources that are compiled, and then the headers, if anything may include them.
    pub files: Vec<Source>,
    /// How many of the files are not headers.
    pub compiled: usize,
    pub folders: Vec<Folder>,
    /// With no `-I` for those folders.
    pub options: String,
    pub scan: Scan,
    pub environment: Environment,
    /// Whether a file in the working directory may have the name of one of the user's includes.
    pub may_be_shadowed: bool,
}

impl Source {
    fn new(path: PathBuf, text: &[u8]) -> Self {
        let text = without_terminator(text);
        let lines = text
            .strip_prefix(b"\xEF\xBB\xBF")
            .unwrap_or(text)
            .split_inclusive(|byte| *byte == b'\n');
        let mut text = Vec::with_capacity(text.len());
        for line in lines {
            match line.strip_suffix(b"\r\n") {
                Some(line) => text.extend(line.iter().chain(b"\n")),
                None => text.extend(line),
            }
        }
        let line_count = crate::program::excerpt::lines(&text).count() as u32;
        Self { name: printable(&path), path, text, line_count, delivery: Delivery::Inline(1) }
    }

    /// The directive that makes the compiler use the user's name.
    pub(super) fn heading(&self) -> String {
        format!("#line 1 \"{}\"\n", self.escaped_name())
    }

    /// The name as in a string literal, which is also how Intel's compiler reports it.
    pub(super) fn escaped_name(&self) -> String {
        self.name.replace('\\', "\\\\").replace('"', "\\\"").replace('?', "\\?")
    }
}

impl Sources {
    /// The source of a program that was built elsewhere.
    pub(super) fn from_text(name: &str, text: &str) -> Self {
        Self {
            files: vec![Source::new(name.into(), text.as_bytes())],
            compiled: 1,
            ..Self::default()
        }
    }

    /// For a program that is not made from source.
    pub(super) fn without_text(options: &str) -> Self {
        let environment = Environment::read();
        let mut sources = Self { options: options.to_owned(), environment, ..Self::default() };
        sources.scan.is_incomplete =
            sources.environment.reads_files || Options::new(options).read_files;
        sources
    }

    pub(super) fn read(inputs: &Inputs, options: &str) -> Result<Self> {
        let mut files = Vec::new();
        let mut mentioned = Vec::new();
        let mut has_includes = false;
        let macros: String = inputs
            .defines
            .iter()
            .map(|(name, value)| crate::program::defines::line(name, value))
            .collect::<Result<_>>()?;
        let macros =
            (!macros.is_empty()).then(|| Unit::Text { name: "<defines>".to_owned(), text: macros });
        let mut size = 0;
        for unit in macros.iter().chain(&inputs.units) {
            let (mut source, on_disk) = match unit {
                Unit::Text { name, text } => (Source::new(name.into(), text.as_bytes()), None),
                Unit::File(path) => load(path)?,
            };
            size += source.text.len();
            if size > MAX_SOURCE_BYTES {
                return Err(Error::invalid(too_large()));
            }
            if let Some(at) = source.text.iter().position(|byte| *byte == 0) {
                let line = crate::program::excerpt::lines(&source.text[..at]).count();
                let name = &source.name;
                return Err(Error::invalid(format!(
                    "{name}:{line}: the source must not hold a NUL before its end"
                )));
            }
            let mentions = Mentions::new(&source.text);
            if mentions.has_includes() {
                let copy = || {
                    staged_path(&source.path.with_file_name(format!(".source-{}.cl", files.len())))
                };
                source.delivery = on_disk.clone().map_or_else(
                    || copy().map(Delivery::Staged),
                    |path| Ok(Delivery::Disk(path)),
                )?;
                has_includes = true;
            }
            mentioned.push((
                on_disk.map_or_else(|| Includer::Memory(source.path.clone()), Includer::Disk),
                mentions,
            ));
            files.push(source);
        }

        let compiled = files.len();
        let parsed = Options::new(options);
        let mut folders = Vec::new();
        let mut options = options.to_owned();
        if has_includes || parsed.read_files {
            for (path, text) in inputs.headers.iter().filter(|(path, _)| path.file_name().is_some())
            {
                let delivery = Delivery::Staged(staged_path(path)?);
                mentioned.push((Includer::Memory(path.clone()), Mentions::new(text.as_bytes())));
                files.push(Source { delivery, ..Source::new(path.clone(), text.as_bytes()) });
            }
            for given in inputs.folders.iter().chain(&parsed.folders) {
                folders.push(Folder {
                    absolute: absolute(&Path::new(".").join(given))?,
                    given: given.clone(),
                });
            }
            options = parsed.others;
        }
        let searched: Vec<_> = folders.iter().map(|folder| &*folder.absolute).collect();
        let mut scan = Scan::new(mentioned, &options, &searched, inputs.headers.keys(), |name| {
            inputs.headers.contains_key(&normalised(name))
        });
        let environment = Environment::read();
        let has_own_includes = files.len() > compiled || !folders.is_empty();
        // Paths in other options may be relative to the working directory, so a mere chance is no reason to leave it.
        let has_other_paths =
            parsed.read_files || environment.reads_files || environment.has_folders;
        let may_be_shadowed = scan.shadowing_file.is_some()
            || scan.has_hidden_name && has_own_includes && !has_other_paths;
        if may_be_shadowed {
            // The compiler may run elsewhere then.
            folders.push(Folder { given: ".".into(), absolute: absolute(".".as_ref())? });
        }
        scan.is_incomplete |=
            parsed.read_files || environment.reads_files || environment.has_folders && has_includes;
        let mut sources =
            Self { files, compiled, folders, options, scan, environment, may_be_shadowed };
        sources.number_lines();
        Ok(sources)
    }

    /// These, and then a text that includes nothing.
    pub(super) fn with_last(&self, name: &str, text: &str) -> Self {
        let mut sources = self.clone();
        sources.files.insert(self.compiled, Source::new(name.into(), text.as_bytes()));
        sources.compiled += 1;
        sources.number_lines();
        sources
    }

    /// Each source has a heading and two line ends around it, unless it is alone.
    fn number_lines(&mut self) {
        let mut line = 1;
        for source in self.files[..self.compiled].iter_mut().filter(|_| self.compiled > 1) {
            match &mut source.delivery {
                Delivery::Inline(first) => {
                    *first = line + 1;
                    line += source.line_count - 1;
                }
                Delivery::Disk(path) | Delivery::Staged(path) => {
                    let spelled = without_trigraphs(path.as_os_str().as_encoded_bytes());
                    line += spelled.iter().filter(|byte| **byte == b'\n').count() as u32;
                }
            }
            line += 3;
        }
    }

    /// The sources that the compiler reads from their own files.
    pub(super) fn paths_on_disk(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().filter_map(|source| match &source.delivery {
            Delivery::Disk(path) => Some(path),
            _ => None,
        })
    }

    /// Passes on all that the result depends on, but for the device and the environment.
    pub(super) fn describe(&self, feed: &mut dyn FnMut(&[u8])) {
        let bytes = |path: &Path| path.as_os_str().as_encoded_bytes().to_vec();
        for count in [self.compiled, self.files.len(), self.folders.len(), self.scan.files.len()] {
            feed(&(count as u64).to_le_bytes());
        }
        feed(self.options.as_bytes());
        for Source { path, text, delivery, .. } in &self.files {
            feed(&bytes(if let Delivery::Disk(absolute) = delivery { absolute } else { path }));
            feed(text);
        }
        self.folders.iter().for_each(|folder| feed(&bytes(&folder.absolute)));
        for file in &self.scan.files {
            [&bytes(&file.path), &bytes(&file.identity), &file.text]
                .into_iter()
                .for_each(|part| feed(part));
        }
    }
}

/// Files that were written from C strings end in a NUL, which an editor may have followed with a line end.
fn without_terminator(text: &[u8]) -> &[u8] {
    let is_padding = |byte: &&u8| **byte == 0 || byte.is_ascii_whitespace();
    let tail = text.len() - text.iter().rev().take_while(is_padding).count();
    text[tail..].iter().position(|byte| *byte == 0).map_or(text, |at| &text[..tail + at])
}

pub(super) fn printable(path: &Path) -> String {
    Printable(&path.to_string_lossy()).to_string()
}

fn too_large() -> String {
    format!("the source passes the limit of {} MiB", MAX_SOURCE_BYTES >> 20)
}

fn absolute(path: &Path) -> Result<PathBuf> {
    std::path::absolute(path).map_err(|cause| unreadable(path, cause))
}

/// With the file's absolute path, unless it is a pipe or a device, which can be read only once.
fn load(path: &Path) -> Result<(Source, Option<PathBuf>)> {
    let mut text = Vec::new();
    let failed = |cause| unreadable(path, cause);
    let file = std::fs::File::open(path).map_err(failed)?;
    (&file).take(MAX_SOURCE_BYTES as u64 + 1).read_to_end(&mut text).map_err(failed)?;
    if text.len() > MAX_SOURCE_BYTES {
        return Err(unreadable(path, io::Error::new(io::ErrorKind::FileTooLarge, too_large())));
    }
    if without_terminator(&text).contains(&0) {
        return Err(unreadable(
            path,
            io::Error::new(
                io::ErrorKind::InvalidData,
                "it holds NUL bytes, so it is not UTF-8 text",
            ),
        ));
    }
    let on_disk = file.metadata().map_err(failed)?.is_file().then(|| absolute(path));
    Ok((Source::new(path.to_owned(), &text), on_disk.transpose()?))
}
