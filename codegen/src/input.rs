//! Files, read within a size limit.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::error::{Error, Location, Result};

/// The most that the headers together, or one other file, may hold: 16 MiB. A release is about 0.4 MiB.
pub const MAX_INPUT_BYTES: u64 = 16 << 20;

/// Reads a file and takes its size off `budget`.
pub(crate) fn read_within(path: &Path, budget: &mut u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(*budget + 1).read_to_end(&mut bytes))
        .map_err(|cause| Error::io("read", path, cause))?;
    spend(path, bytes.len() as u64, budget)?;
    Ok(bytes)
}

pub(crate) fn spend(path: &Path, bytes: u64, budget: &mut u64) -> Result<()> {
    *budget = budget.checked_sub(bytes).ok_or_else(|| {
        let limit = MAX_INPUT_BYTES >> 20;
        Error::io("read", path, format_args!("the input passes the limit of {limit} MiB"))
    })?;
    Ok(())
}

/// A table, a lock, an options file or a manifest.
#[derive(Clone, Debug)]
pub(crate) struct TextFile {
    pub path: PathBuf,
    pub text: String,
}

impl TextFile {
    pub(crate) fn new(path: impl Into<PathBuf>, text: impl Into<String>) -> Self {
        Self { path: path.into(), text: text.into() }
    }

    pub(crate) fn read(path: &Path) -> Result<Self> {
        let text = String::from_utf8(read_within(path, &mut { MAX_INPUT_BYTES })?);
        Ok(Self::new(path, text.map_err(|_| Error::io("read", path, "it is not UTF-8"))?))
    }

    pub(crate) fn read_if_present(path: &Path) -> Result<Option<Self>> {
        path.exists().then(|| Self::read(path)).transpose()
    }

    fn location(&self, line: usize) -> Location {
        Location { file: self.path.clone(), line }
    }

    /// Returns a function from byte offsets to locations.
    pub(crate) fn locator(&self) -> impl Fn(usize) -> Location {
        let ends: Vec<usize> = self.text.match_indices('\n').map(|(offset, _)| offset).collect();
        move |offset| self.location(ends.partition_point(|&end| end < offset) + 1)
    }

    /// Parses a TOML file whose `version` must be from 1 to `newest`.
    pub(crate) fn parse_toml<T: serde::de::DeserializeOwned>(&self, newest: u32) -> Result<T> {
        let located = |error: toml::de::Error| {
            let offset = error.span().map_or(0, |span| span.start);
            Error::at(&self.locator()(offset), error.message())
        };
        let mut table = toml::de::DeTable::parse(&self.text).map_err(located)?;
        let version = table.get_mut().remove("version");
        let problem = match version.as_ref().and_then(|version| version.get_ref().as_integer()) {
            Some(version) if version.as_str().parse().is_ok_and(|v| (1..=newest).contains(&v)) => {
                return T::deserialize(toml::de::Deserializer::from(table)).map_err(located);
            }
            Some(version) => {
                format!("format version {version} is unknown; this release reads up to {newest}")
            }
            None => format!("the file must start with `version = {newest}`"),
        };
        Err(Error::at(&self.location(1), problem))
    }

    /// The text after `edit`, with its comments, line ends and byte-order mark. `None` if nothing changes.
    pub(crate) fn edit_toml(
        &self,
        edit: impl FnOnce(&mut toml_edit::DocumentMut) -> Result<()>,
    ) -> Result<Option<String>> {
        let parsed = self.text.parse::<toml_edit::DocumentMut>();
        let mut document = parsed.map_err(|cause| Error::io("use", &self.path, cause))?;
        let before = document.to_string();
        edit(&mut document)?;
        let after = Some(document.to_string()).filter(|after| *after != before);
        let mark = if self.text.starts_with('\u{FEFF}') { "\u{FEFF}" } else { "" };
        let end = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        Ok(after.map(|text| text.lines().fold(mark.to_owned(), |all, line| all + line + end)))
    }
}
