//! A private temporary folder, for in-memory texts that take part in includes, and for links to folders
//! whose paths cannot be written in options.

use std::hash::{BuildHasher, RandomState};
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use super::scan::literal_name;
use super::sources::{Delivery, Source, Sources, unreadable};
use crate::{Error, Result};

/// The texts lie this deep, so that `../` in an include does not lead to other users' files.
const DEPTH: usize = 16;
const ATTEMPTS: u32 = 8;

/// Dropping it removes the folder.
pub(super) struct Staging {
    /// Empty if no folder is needed.
    pub root: PathBuf,
}

/// Resolves `.` and `..`, for names that are on no disk.
#[inline]
pub(super) fn normalised(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components().filter(|part| *part != Component::CurDir) {
        if part != Component::ParentDir || plain.file_name().is_none() || !plain.pop() {
            plain.push(part);
        }
    }
    plain
}

/// Where a text of this name goes, relative to the root.
#[inline]
pub(super) fn staged_path(name: &Path) -> Result<PathBuf> {
    let mut staged_path: PathBuf = ["_"; DEPTH].iter().collect();
    for part in normalised(name).components() {
        match part {
            Component::Normal(part) => staged_path.push(part),
            Component::ParentDir if staged_path.pop() && staged_path.file_name().is_some() => {}
            Component::ParentDir => {
                return Err(unreadable(name, "its name goes up too many folders"));
            }
            _ => staged_path.push("_root"),
        }
    }
    Ok(staged_path)
}

/// Drivers disagree on quotes, and PoCL 3.1 takes no space even inside them.
#[inline]
fn suits_options(path: &Path) -> bool {
    let is_odd = |character: char| {
        character.is_whitespace() || character.is_control() || "\"'\\".contains(character)
    };
    path.to_str().is_some_and(|text| !text.contains(is_odd))
}

/// The path by which the compiler knows one of the folders.
#[inline]
pub(super) fn spelling(root: &Path, sources: &Sources, index: usize) -> PathBuf {
    match &sources.folders[index].absolute {
        folder if cfg!(unix) && !suits_options(folder) => root.join(index.to_string()),
        folder => folder.clone(),
    }
}

impl Staging {
    #[inline]
    pub(super) fn of(sources: &Sources, digest: u64) -> Result<Self> {
        let is_linked = |index: &usize| spelling(Path::new(""), sources, *index).is_relative();
        let links: Vec<_> = (0..sources.folders.len()).filter(is_linked).collect();
        if links.is_empty()
            && sources.scan.namesake.is_none()
            && !sources.files.iter().any(|file| matches!(file.delivery, Delivery::Staged(_)))
        {
            return Ok(Self { root: PathBuf::new() });
        }
        let parent = Some(std::env::temp_dir())
            .filter(|path| cfg!(not(unix)) || path.is_absolute() && suits_options(path));
        let parent = parent.unwrap_or_else(|| "/tmp".into());
        let failed = |cause: io::Error| {
            Error::invalid(format!(
                "cannot write the includes to a temporary folder in {}: {cause}",
                parent.display()
            ))
        };
        let staging = Self { root: create(&parent, digest).map_err(failed)? };
        for source in &sources.files {
            let written = staging.write(source, sources);
            written
                .map_err(|cause| failed(io::Error::other(format!("{}: {cause}", source.name))))?;
        }
        #[cfg(unix)]
        for index in links {
            std::os::unix::fs::symlink(
                &sources.folders[index].absolute,
                spelling(&staging.root, sources, index),
            )
            .map_err(failed)?;
        }
        Ok(staging)
    }

    #[inline]
    fn write(&self, source: &Source, sources: &Sources) -> io::Result<()> {
        let Delivery::Staged(staged_path) = &source.delivery else { return Ok(()) };
        let (path, mut text) = (self.root.join(staged_path), source.heading().into_bytes());
        for line in source.text.split_inclusive(|byte| *byte == b'\n') {
            text.extend(self.redirected(line, sources).as_deref().map_or(line, str::as_bytes));
        }
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(path, text)
    }

    /// No search path leads to a header with an absolute name, so its `#include` gets the copy's path.
    #[inline]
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
    #[inline]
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
#[inline]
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

#[inline]
pub(super) fn private_folder() -> fs::DirBuilder {
    #[cfg_attr(not(unix), allow(unused_mut))]
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
}

impl Drop for Staging {
    #[inline]
    fn drop(&mut self) {
        if self.root.is_absolute() {
            let _ = fs::remove_dir_all(&self.root);
        }
    }
}
