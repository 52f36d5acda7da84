//! Turns the compiler's names for files back into the user's.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use super::excerpt;
use super::paths::{MAX_SOURCE_BYTES, normalised};
use super::sources::{Delivery, Sources, WRAPPER, printable};
use super::staging::spelling;
use crate::error::diagnostic::Location;

/// What compilers call the text that they are given.
const MADE_UP: [&str; 9] = [
    "",
    "input.cl",
    "<kernel>",
    "<source>",
    "<stdin>",
    "<program source>",
    "program_source",
    "CompileSource",
    "BC-src-code",
];

/// What Unix, Windows, macOS and Android call the folders for temporary files.
const TEMPORARY_FOLDERS: [&str; 5] = ["tmp", "temp", "T", "cache", ".cache"];

/// Where a location's text is.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Origin {
    Source(usize),
    Disk(PathBuf),
    /// Our own lines.
    Wrapper,
}

pub(super) struct Names<'a> {
    sources: &'a Sources,
    /// The sources that `#line` has named.
    named: HashMap<String, usize>,
    /// The copies by their paths, for NVIDIA, whose compiler ignores `#line`.
    staged: HashMap<PathBuf, usize>,
    /// Each folder as the compiler, the user and the file system know it.
    folders: Vec<(String, &'a Path, &'a Path)>,
    /// The names of `.cl` files that occur anywhere in the sources.
    mentioned: OnceCell<HashSet<&'a [u8]>>,
}

impl<'a> Names<'a> {
    /// `root` is where the temporary folder was.
    pub(super) fn new(sources: &'a Sources, root: &Path) -> Self {
        let mut names = Self {
            sources,
            named: HashMap::new(),
            staged: HashMap::new(),
            folders: Vec::new(),
            mentioned: OnceCell::new(),
        };
        let lossy = |path: &Path| path.to_string_lossy().into_owned();
        for (index, source) in sources.files.iter().enumerate() {
            if let Delivery::Disk(path) = &source.delivery {
                let parents = source.path.parent().zip(path.parent());
                names
                    .folders
                    .extend(parents.map(|(given, absolute)| (lossy(absolute), given, absolute)));
                continue;
            }
            if let Delivery::Staged(staged_path) = &source.delivery {
                names.staged.insert(normalised(&root.join(staged_path)), index);
            }
            for name in [source.name.clone(), source.escaped_name()] {
                names.named.entry(name).or_insert(index);
            }
        }
        for (index, folder) in sources.folders.iter().enumerate() {
            names.folders.push((
                lossy(&spelling(root, sources, index)),
                &folder.given,
                &folder.absolute,
            ));
        }
        names
    }

    /// Rewrites a location, if it is in one of the user's files.
    pub(super) fn restore(&self, location: &mut Location) -> Option<Origin> {
        let name = location.file.as_str();
        let line = location.line;
        let path = Path::new(name);
        let (index, line) = if let Some(&index) = self.named.get(name) {
            (index, line)
        } else if let Some(&index) = self.staged.get(&normalised(path)) {
            (index, line.saturating_sub(1).max(1))
        } else if let Some((rest, given, absolute)) = self.in_a_folder(path) {
            let origin = Origin::Disk(absolute.join(rest));
            location.file = printable(&given.join(rest));
            return Some(origin);
        } else if name == WRAPPER {
            return Some(Origin::Wrapper);
        } else if is_made_up(name) || self.is_temporary_copy(name) {
            let Some(inline) = self.inline_at(line) else { return Some(Origin::Wrapper) };
            inline
        } else {
            return None;
        };
        (location.file, location.line) = (self.sources.files[index].name.clone(), line);
        Some(Origin::Source(index))
    }

    fn in_a_folder<'p>(&self, path: &'p Path) -> Option<(&'p Path, &'a Path, &'a Path)> {
        let inside = self.folders.iter().filter_map(|(spelled, given, absolute)| {
            Some((path.strip_prefix(spelled).ok()?, *given, *absolute))
        });
        // A driver's own temporary file may lie below one of the folders.
        let is_users = |(rest, _, absolute): &(&Path, &Path, &Path)| {
            let (name, file) = (path.to_string_lossy(), absolute.join(rest));
            let is_drivers = is_made_up(&name) || self.is_temporary_copy(&name) && !file.exists();
            !is_drivers || self.is_listed(&file)
        };
        inside.filter(is_users).min_by_key(|(rest, ..)| rest.as_os_str().len())
    }

    /// Whether this is a driver's copy of the program's text, whatever the driver calls it: a `.cl` file in a
    /// temporary folder, which the program does not include.
    fn is_temporary_copy(&self, name: &str) -> bool {
        let mut parts = name.rsplit(['/', '\\']);
        let base = parts.next().unwrap_or(name);
        let is_temporary =
            |folder: &str| TEMPORARY_FOLDERS.iter().any(|known| known.eq_ignore_ascii_case(folder));
        let is_absolute = name.starts_with(['/', '\\']) || name.get(1..2) == Some(":");
        let mentioned = || {
            let texts = self.sources.files.iter().map(|source| &source.text);
            let words = texts.flat_map(|text| text.split(|byte| b"\"<>/\\".contains(byte)));
            words.filter(|word| word.ends_with(b".cl")).collect()
        };
        is_absolute
            && base.ends_with(".cl")
            && parts.any(is_temporary)
            && !self.mentioned.get_or_init(mentioned).contains(base.as_bytes())
            && !self.is_listed(Path::new(name))
    }

    fn is_listed(&self, path: &Path) -> bool {
        self.sources
            .files
            .iter()
            .any(|source| matches!(&source.delivery, Delivery::Disk(own) if own == path))
            || self.sources.scan.files.iter().any(|file| file.path == path)
    }

    /// The source and its line, for a line of the program's text.
    fn inline_at(&self, line: u32) -> Option<(usize, u32)> {
        let files = &self.sources.files[..self.sources.compiled];
        files.iter().enumerate().rev().find_map(|(index, source)| match source.delivery {
            Delivery::Inline(first)
                if first <= line && (files.len() == 1 || line - first < source.line_count) =>
            {
                Some((index, line - first + 1))
            }
            _ => None,
        })
    }

    pub(super) fn text(&self, origin: &Origin) -> Option<Cow<'a, [u8]>> {
        match origin {
            Origin::Source(index) => Some(Cow::Borrowed(&self.sources.files[*index].text)),
            Origin::Disk(path) if path.is_file() => {
                let mut text = Vec::new();
                std::fs::File::open(path)
                    .ok()?
                    .take(MAX_SOURCE_BYTES as u64)
                    .read_to_end(&mut text)
                    .ok()?;
                Some(text.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(&text).to_vec().into())
            }
            _ => None,
        }
    }

    /// Adds the source lines.
    pub(super) fn quote<'l>(&self, locations: impl Iterator<Item = (Origin, &'l mut Location)>) {
        let mut by_file: HashMap<Origin, Vec<&mut Location>> = HashMap::new();
        locations.for_each(|(origin, location)| by_file.entry(origin).or_default().push(location));
        for (origin, locations) in by_file {
            if let Some(text) = self.text(&origin) {
                excerpt::quote(&text, locations);
            }
        }
    }
}

fn is_made_up(name: &str) -> bool {
    let base = name.rsplit(['/', '\\']).next().unwrap_or(name);
    name.bytes().all(|byte| byte.is_ascii_digit())
        || MADE_UP.contains(&base)
        || ["tempfile_", "tempfile-", "OCL"].iter().any(|start| base.starts_with(start))
            && base.ends_with(".cl")
}
