//! A private temporary folder, for in-memory texts that take part in includes, and for links to folders
//! whose paths cannot be written in options.

use std::hash::{BuildHasher, DefaultHasher, Hasher, RandomState};
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::paths::{DEPTH, normalised, private_folder, staged_path, unreadable};
use super::scan::literal_name;
use super::sources::{Delivery, Source, Sources, WRAPPER};
use crate::error::kinds::{Error, Result};

const ATTEMPTS: u32 = 8;

/// Dropping it removes the folder.
pub(super) struct Staging {
    /// Empty if no folder is needed.
    pub root: PathBuf,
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
    pub(super) fn new(sources: &Sources, digest: u64) -> Result<Self> {
        let is_linked = |index: &usize| spelling(Path::new(""), sources, *index).is_relative();
        let links: Vec<_> = (0..sources.folders.len()).filter(is_linked).collect();
        if links.is_empty()
            && sources.scan.shadowing_file.is_none()
            && !sources.files.iter().any(|file| matches!(file.delivery, Delivery::Staged(_)))
        {
            return Ok(Self { root: PathBuf::new() });
        }
        let parent = Some(std::env::temp_dir())
            .filter(|path| cfg!(not(unix)) || path.is_absolute() && suits_options(path));
        let parent = parent.unwrap_or_else(|| "/tmp".into());
        let failed = |what: &str, cause: io::Error| {
            let action = format!("write {what} to a temporary folder in {}", parent.display());
            Error::Io { action, cause: cause.into() }
        };
        let staging =
            Self { root: create(&parent, digest).map_err(|cause| failed("the includes", cause))? };
        for source in &sources.files {
            let written = staging.write(source, sources);
            written.map_err(|cause| failed(&source.name, cause))?;
        }
        #[cfg(unix)]
        for index in links {
            std::os::unix::fs::symlink(
                &sources.folders[index].absolute,
                spelling(&staging.root, sources, index),
            )
            .map_err(|cause| failed("a link to an include folder", cause))?;
        }
        Ok(staging)
    }

    fn write(&self, source: &Source, sources: &Sources) -> io::Result<()> {
        let Delivery::Staged(staged_path) = &source.delivery else { return Ok(()) };
        let path = self.root.join(staged_path);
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
        Some(line.replacen(name, self.root.join(staged_path(name.as_ref()).ok()?).to_str()?, 1))
    }

    /// The options, after `-I` for the headers and for each folder.
    pub(super) fn options(&self, sources: &Sources) -> String {
        let headers = (sources.files.len() > sources.compiled)
            .then(|| self.root.join(["_"; DEPTH].join("/")));
        let folders = (0..sources.folders.len()).map(|index| spelling(&self.root, sources, index));
        let option = |folder: PathBuf| match folder.to_string_lossy() {
            path if path.contains(' ') => format!("-I \"{}\" ", path.replace('\\', "/")),
            path => format!("-I {path} "),
        };
        headers.into_iter().chain(folders).map(option).collect::<String>() + &sources.options
    }
}

/// The first name depends only on the sources, so that the driver's own cache can still hit.
fn create(parent: &Path, digest: u64) -> io::Result<PathBuf> {
    let mut taken = io::ErrorKind::AlreadyExists.into();
    for attempt in 0..ATTEMPTS {
        let number = if attempt == 0 { digest } else { RandomState::new().hash_one(attempt) };
        let root = parent.join(format!("cl-runtime-{number:016x}"));
        match private_folder().create(&root) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => taken = error,
            outcome => return outcome.map(|()| root),
        }
    }
    Err(taken)
}

impl Drop for Staging {
    fn drop(&mut self) {
        if self.root.is_absolute() {
            let _ = fs::remove_dir_all(&self.root);
        }
    }
}

impl Sources {
    /// The program's text and its options, which are valid while the temporary folder lives.
    pub(super) fn deliver(&self) -> Result<(Vec<u8>, String, Staging)> {
        let is_inline = |source: &Source| matches!(source.delivery, Delivery::Inline(_));
        let reads_files = self.scan.is_incomplete || !self.files.iter().all(is_inline);
        let digest = if reads_files { self.digest() } else { 0 };
        let staging = Staging::new(self, digest)?;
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
                Delivery::Staged(staged_path) => staging.root.join(staged_path),
            };
            text.extend(
                [format!("#line 1 \"{WRAPPER}\"\n").as_bytes(), &include(&path)?, b"\n\n"].concat(),
            );
        }
        // Drivers refuse an empty text.
        if text.is_empty() {
            text.push(b'\n');
        }
        // Some drivers cache by this text alone, and would miss an edited include.
        if reads_files {
            text.extend(format!("\n\n// {digest:016x}\n").as_bytes());
        }
        Ok((text, staging.options(self), staging))
    }

    fn digest(&self) -> u64 {
        let mut hasher = if self.scan.is_incomplete {
            RandomState::new().build_hasher()
        } else {
            DefaultHasher::new()
        };
        self.describe(&mut |bytes| std::hash::Hash::hash(bytes, &mut hasher));
        hasher.finish()
    }
}

/// `#include` has no escapes.
fn include(path: &Path) -> Result<Vec<u8>> {
    let name = path.as_os_str().as_encoded_bytes();
    let is_free = |close: u8| !name.iter().any(|byte| [close, b'\n', b'\r'].contains(byte));
    match [b"\"\"", b"<>"].into_iter().find(|[_, close]| is_free(*close)) {
        Some([open, close]) => Ok([b"#include ", &[*open][..], name, &[*close]].concat()),
        None => Err(unreadable(
            path,
            io::Error::new(io::ErrorKind::InvalidFilename, "`#include` cannot spell this path"),
        )),
    }
}
