//! Finds and reads the headers: Khronos's, the vendors', and those that they may include.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::header::{Header, Origin};
use super::scan::Include;
use super::stand_ins;
use crate::error::{Error, Result};
use crate::input::{self, MAX_INPUT_BYTES};

/// As clang's own limit.
const MAX_INCLUDE_DEPTH: usize = 200;
/// What opening a file counts as, so that small files cannot include each other without end.
const MIN_INCLUDE_BYTES: u64 = 1 << 10;

/// What a C compiler would be given.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sources<'a> {
    pub vendor_headers: &'a [PathBuf],
    pub include_dirs: &'a [PathBuf],
    /// Each is `NAME` or `NAME=VALUE`.
    pub defines: &'a [String],
    /// By default, [`DEFAULT_TARGET`](super::target::DEFAULT_TARGET).
    pub target: Option<&'a str>,
}

/// One path for all the spellings of a file.
pub(super) fn identity(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

/// Every header in `folder` (or in its `CL`), then the vendors' in order. Each is followed by its includes.
pub(super) fn read_all(folder: &Path, sources: Sources<'_>) -> Result<Vec<Header>> {
    let mut reader = Reader::new(sources.include_dirs)?;
    reader.provided.extend(stand_ins::system().map(|(name, _)| name.to_owned()));
    let mut given: Vec<(PathBuf, Origin)> = Vec::new();
    let vendors: Vec<PathBuf> = sources.vendor_headers.iter().map(|path| identity(path)).collect();
    let is_khronos = |path: &PathBuf| path.ends_with("cl.h") || !vendors.contains(&identity(path));
    let khronos = header_paths(folder)?.into_iter().filter(is_khronos);
    let vendors = sources.vendor_headers.iter().map(|path| (path.clone(), Origin::Vendor));
    for (path, origin) in khronos.map(|path| (path, Origin::Khronos)).chain(vendors) {
        if reader.seen.insert(identity(&path), None).is_none() {
            reader.provided.push(include_name(&path, origin));
            given.push((path, origin));
        }
    }
    for (path, origin) in given {
        reader.read(path, origin, 0)?;
    }
    Ok(reader.files)
}

/// These files and all that they may include, each once.
pub(super) fn read_with_includes(
    paths: &[PathBuf],
    include_dirs: &[PathBuf],
) -> Result<Vec<Header>> {
    let mut reader = Reader::new(include_dirs)?;
    for path in paths {
        if !reader.seen.contains_key(&identity(path)) {
            reader.read(path.clone(), Origin::Included, 0)?;
        }
    }
    Ok(reader.files)
}

/// The file that an include in `from` names, and the index of its include folder unless it is beside `from`.
pub(super) fn find(
    include: &Include,
    from: &Path,
    include_dirs: &[PathBuf],
) -> Option<(PathBuf, Option<usize>)> {
    let beside = from.parent().filter(|_| include.is_quoted).map(|folder| (folder, None));
    let others = include_dirs.iter().enumerate().map(|(index, folder)| (&**folder, Some(index)));
    let mut paths =
        beside.into_iter().chain(others).map(|(folder, index)| (folder.join(&include.name), index));
    paths.find(|(path, _)| path.exists() && !path.is_dir())
}

/// The name by which any header can include one that was given.
pub(super) fn include_name(path: &Path, origin: Origin) -> String {
    let folder = if origin == Origin::Khronos { "CL/" } else { "" };
    format!("{folder}{}", path.file_name().unwrap_or_default().to_string_lossy())
}

struct Reader<'a> {
    include_dirs: &'a [PathBuf],
    /// The names that are found before the include folders are searched.
    provided: Vec<String>,
    /// Each file's index in `files`, if the compiler would read it again at each include.
    seen: BTreeMap<PathBuf, Option<usize>>,
    files: Vec<Header>,
    budget: u64,
}

impl<'a> Reader<'a> {
    fn new(include_dirs: &'a [PathBuf]) -> Result<Self> {
        if let Some(missing) = include_dirs.iter().find(|folder| !folder.is_dir()) {
            return Err(Error::io("search", missing, "the include folder does not exist"));
        }
        Ok(Self {
            include_dirs,
            provided: Vec::new(),
            seen: BTreeMap::new(),
            files: Vec::new(),
            budget: MAX_INPUT_BYTES,
        })
    }

    fn read(&mut self, path: PathBuf, origin: Origin, depth: usize) -> Result<()> {
        let bytes = input::read_within(&path, &mut self.budget)?;
        if bytes.contains(&0) {
            return Err(Error::io(
                "read",
                &path,
                "it holds NUL bytes; save it as UTF-8, not UTF-16",
            ));
        }
        let header = Header::new(path, bytes, origin);
        if origin == Origin::Khronos && header.bytes.trim_ascii().is_empty() {
            return Err(Error::at(&header.location(1), "the header is empty"));
        }
        let index = self.files.len();
        let is_reread = origin == Origin::Included && !header.scan.has_conditions;
        self.seen.insert(identity(&header.path), is_reread.then_some(index));
        self.files.push(header);
        self.follow_includes(index, depth)
    }

    /// Conditions are not evaluated, so this may find more files than the compiler reads.
    fn follow_includes(&mut self, index: usize, depth: usize) -> Result<()> {
        let from = self.files[index].path.clone();
        if depth > MAX_INCLUDE_DEPTH {
            let problem = format!("includes nest deeper than the limit of {MAX_INCLUDE_DEPTH}");
            return Err(Error::io("read", &from, problem));
        }
        for include in self.files[index].scan.includes.clone() {
            let is_provided = self.provided.contains(&include.name);
            let folders = if is_provided { &[] } else { self.include_dirs };
            let Some((path, _)) = find(&include, &from, folders) else { continue };
            match self.seen.get(&identity(&path)).copied() {
                None => self.read(path, Origin::Included, depth + 1)?,
                Some(Some(again)) => {
                    let bytes = MIN_INCLUDE_BYTES.max(self.files[again].bytes.len() as u64);
                    input::spend(&path, bytes, &mut self.budget)?;
                    self.follow_includes(again, depth + 1)?;
                }
                Some(None) => {}
            }
        }
        Ok(())
    }
}

/// The headers of a release, `cl.h` first.
fn header_paths(folder: &Path) -> Result<Vec<PathBuf>> {
    let nested = folder.join("CL");
    let folder = if nested.is_dir() { &nested } else { folder };
    let mut paths = fs::read_dir(folder)
        .and_then(|entries| {
            entries.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()
        })
        .map_err(|cause| Error::io("read the header folder", folder, cause))?;
    // Archives made on macOS carry a hidden `._name.h` beside each file.
    let is_hidden = |path: &Path| {
        path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    };
    paths.retain(|path| {
        path.extension().is_some_and(|end| end == "h") && !is_hidden(path) && path.is_file()
    });
    paths.sort_by_key(|path| (!path.ends_with("cl.h"), path.clone()));
    match paths.first() {
        Some(first) if first.ends_with("cl.h") => Ok(paths),
        _ => Err(Error::new(format_args!(
            "{} holds no OpenCL headers: it has neither CL/cl.h nor cl.h",
            folder.display()
        ))),
    }
}
