//! A private temporary folder, for in-memory texts that take part in includes, and for links to folders
//! whose paths cannot be written in options.

use std::hash::{BuildHasher, DefaultHasher, Hash, Hasher, RandomState};
use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::TempDir;

use super::paths::{DEPTH, normalised, staged_path, unreadable, without_trigraphs};
use super::revision::Revision;
use super::scan::literal_name;
use super::sources::{Delivery, Source, Sources, WRAPPER};
use crate::error::kinds::{Error, Result};
use crate::quirks::Quirks;

/// Dropping it removes the folder.
pub(super) struct Staging {
    /// `None` if no folder is needed.
    folder: Option<TempDir>,
    /// Whether the compiler must not run in the working directory.
    is_elsewhere: bool,
}

/// Drivers disagree on quotes, and PoCL 3.1 takes no space even inside them.
fn suits_options(path: &Path) -> bool {
    let is_odd = |character: char| {
        character.is_whitespace() || character.is_control() || "\"'\\".contains(character)
    };
    path.to_str().is_some_and(|text| !text.contains(is_odd))
}

/// The path by which the compiler knows one of the folders.
pub(super) fn spelling(root: &Path, sources: &Sources, index: usize) -> PathBuf {
    match &sources.folders[index].absolute {
        folder if cfg!(unix) && !suits_options(folder) => root.join(index.to_string()),
        folder => folder.clone(),
    }
}

impl Staging {
    fn new(sources: &Sources, is_elsewhere: bool) -> Result<Self> {
        let is_linked = |index: &usize| spelling(Path::new(""), sources, *index).is_relative();
        let links: Vec<_> = (0..sources.folders.len()).filter(is_linked).collect();
        if links.is_empty()
            && !is_elsewhere
            && !sources.files.iter().any(|file| matches!(file.delivery, Delivery::Staged(_)))
        {
            return Ok(Self { folder: None, is_elsewhere });
        }
        let failed = |what: &str, cause: io::Error| {
            let parent = tempfile::env::temp_dir();
            let action = format!("write {what} to a temporary folder in {}", parent.display());
            Error::Io { action, cause: cause.into() }
        };
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder
            .prefix("cl-runtime-")
            .tempdir()
            .map_err(|cause| failed("the includes", cause))?;
        let staging = Self { folder: Some(folder), is_elsewhere };
        let is_in_options = !links.is_empty() || sources.files.len() > sources.compiled;
        if cfg!(unix) && is_in_options && !suits_options(staging.root()) {
            let reason = "drivers cannot search such a path: set TMPDIR to one without spaces, quotes or backslashes";
            return Err(failed(
                "the includes",
                io::Error::new(io::ErrorKind::InvalidFilename, reason),
            ));
        }
        if let Some(empty) = staging.empty_folder() {
            fs::create_dir_all(empty).map_err(|cause| failed("a working directory", cause))?;
        }
        for source in &sources.files {
            let written = staging.write(source, sources);
            written.map_err(|cause| failed(&source.name, cause))?;
        }
        #[cfg(unix)]
        for index in links {
            std::os::unix::fs::symlink(
                &sources.folders[index].absolute,
                spelling(staging.root(), sources, index),
            )
            .map_err(|cause| failed("a link to an include folder", cause))?;
        }
        Ok(staging)
    }

    /// Empty if there is no folder.
    pub(super) fn root(&self) -> &Path {
        self.folder.as_ref().map_or(Path::new(""), TempDir::path)
    }

    /// The working directory for the compiler, if it needs another.
    pub(super) fn empty_folder(&self) -> Option<PathBuf> {
        self.is_elsewhere.then(|| self.root().join(["-"; DEPTH].join("/")))
    }

    fn write(&self, source: &Source, sources: &Sources) -> io::Result<()> {
        let Delivery::Staged(staged_path) = &source.delivery else { return Ok(()) };
        let path = self.root().join(staged_path);
        let mut text = source.heading().into_bytes();
        for line in source.text.split_inclusive(|byte| *byte == b'\n') {
            text.extend(self.redirected(line, sources).as_deref().map_or(line, str::as_bytes));
        }
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(path, text)
    }

    /// No search path leads to a header with an absolute name, so its `#include` gets the copy's path.
    fn redirected(&self, line: &[u8], sources: &Sources) -> Option<String> {
        let line = str::from_utf8(line).ok()?;
        let operand = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")?;
        let name = literal_name(operand.trim_start()).filter(|name| Path::new(name).has_root())?;
        sources.files[sources.compiled..]
            .binary_search_by_key(&&normalised(name.as_ref()), |header| &header.path)
            .ok()?;
        Some(line.replacen(name, self.root().join(staged_path(name.as_ref()).ok()?).to_str()?, 1))
    }

    /// The options, after `-I` for the headers and for each folder.
    pub(super) fn options(&self, sources: &Sources) -> String {
        let headers = (sources.files.len() > sources.compiled)
            .then(|| self.root().join(["_"; DEPTH].join("/")));
        let folders = (0..sources.folders.len()).map(|index| spelling(self.root(), sources, index));
        let option = |folder: PathBuf| match folder.to_string_lossy() {
            path if path.contains(' ') => format!("-I \"{}\" ", path.replace('\\', "/")),
            path => format!("-I {path} "),
        };
        headers.into_iter().chain(folders).map(option).collect::<String>() + &sources.options
    }
}

impl Sources {
    /// The program's text and its options, which are valid while the temporary folder lives.
    pub(super) fn deliver(&self, quirks: Quirks) -> Result<(Vec<u8>, String, Staging)> {
        let is_inline = |source: &Source| matches!(source.delivery, Delivery::Inline(_));
        let reads_files = self.scan.is_incomplete || !self.files.iter().all(is_inline);
        let staging = Staging::new(
            self,
            self.may_be_shadowed && quirks.programs.searches_working_directory_first,
        )?;
        let mut text = Vec::new();
        for source in &self.files[..self.compiled] {
            let path = match &source.delivery {
                Delivery::Inline(_) if self.compiled == 1 => {
                    text.extend(&source.text);
                    continue;
                }
                Delivery::Inline(_) => {
                    text.extend([source.heading().as_bytes(), &source.text, b"\n\n"].concat());
                    continue;
                }
                Delivery::Disk(path) => path.clone(),
                Delivery::Staged(staged_path) => staging.root().join(staged_path),
            };
            text.extend(
                [format!("#line 1 \"{WRAPPER}\"\n").as_bytes(), &include(&path)?, b"\n\n"].concat(),
            );
        }
        // Drivers refuse an empty text.
        if text.is_empty() {
            text.push(b'\n');
        }
        let mut options = staging.options(self);
        if reads_files {
            let digest = self.digest();
            // Some drivers cache by this text alone, and would miss an edited include.
            text.extend(format!("\n\n// {digest:016x}\n").as_bytes());
            // Such a driver drops the comment. A random digest would only keep its cache from ever hitting.
            if quirks.programs.reads_includes_twice && !self.scan.is_incomplete {
                options = format!("-D CL_RUNTIME_FILES_{digest:016x} {options}");
            }
        }
        Ok((text, options, staging))
    }

    fn digest(&self) -> u64 {
        let mut hasher = if self.scan.is_incomplete {
            RandomState::new().build_hasher()
        } else {
            DefaultHasher::new()
        };
        self.describe(&mut |bytes| bytes.hash(&mut hasher));
        // The driver may have cached an edit that was made during a build, and undone since.
        for path in self.paths_on_disk().chain(self.scan.files.iter().map(|file| &file.path)) {
            Revision::read(path).hash(&mut hasher);
        }
        hasher.finish()
    }
}

/// `#include` has no escapes.
fn include(path: &Path) -> Result<Vec<u8>> {
    let name = path.as_os_str().as_encoded_bytes();
    let is_free = |close: u8| !name.iter().any(|byte| [close, b'\n', b'\r'].contains(byte));
    match [b"\"\"", b"<>"].into_iter().find(|[_, close]| is_free(*close)) {
        Some([open, close]) => {
            Ok([b"#include ", &[*open][..], &without_trigraphs(name), &[*close]].concat())
        }
        None => Err(unreadable(
            path,
            io::Error::new(io::ErrorKind::InvalidFilename, "`#include` cannot spell this path"),
        )),
    }
}
