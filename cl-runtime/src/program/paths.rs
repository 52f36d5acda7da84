//! Names and limits of source files.

use std::io;
use std::path::{Component, Path, PathBuf};

use crate::error::kinds::{Error, Result};

/// The most bytes that a program's sources may have, without what they include: 64 MiB.
pub const MAX_SOURCE_BYTES: usize = 64 << 20;

/// The texts lie this deep, so that `../` in an include does not lead to other users' files.
pub(super) const DEPTH: usize = 16;

/// Resolves `.` and `..`, for names that are on no disk.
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
pub(super) fn staged_path(name: &Path) -> Result<PathBuf> {
    let mut staged_path: PathBuf = ["_"; DEPTH].iter().collect();
    for part in normalised(name).components() {
        match part {
            Component::Normal(part) => staged_path.push(part),
            Component::ParentDir if staged_path.pop() && staged_path.file_name().is_some() => {}
            Component::ParentDir => {
                return Err(unreadable(
                    name,
                    io::Error::new(
                        io::ErrorKind::InvalidFilename,
                        "its name goes up too many folders",
                    ),
                ));
            }
            _ => staged_path.push("_root"),
        }
    }
    Ok(staged_path)
}

/// Continues the line between any two question marks, since a compiler replaces trigraphs before it joins lines.
pub(super) fn without_trigraphs(name: &[u8]) -> Vec<u8> {
    let mut spelled = Vec::new();
    for &byte in name {
        if byte == b'?' && spelled.last() == Some(&b'?') {
            spelled.extend(b"\\\n");
        }
        spelled.push(byte);
    }
    spelled
}

pub(super) fn unreadable(path: &Path, cause: io::Error) -> Error {
    Error::Source { path: path.to_owned(), cause: cause.into() }
}
