//! Text files as people save them, read within a size limit.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::error::{Error, Location, Result};

/// The most that the headers together, or one table, may hold: 16 MiB. A release is about 0.4 MiB.
pub const MAX_INPUT_BYTES: u64 = 16 << 20;

/// A header or a table, without a byte-order mark and with Unix line ends.
#[derive(Clone, Debug)]
pub(crate) struct TextFile {
    pub path: PathBuf,
    pub text: String,
}

impl TextFile {
    pub(crate) fn new(path: impl Into<PathBuf>, text: &str) -> Self {
        let text =
            text.strip_prefix('\u{FEFF}').unwrap_or(text).replace("\r\n", "\n").replace('\r', "\n");
        Self { path: path.into(), text }
    }

    pub(crate) fn read(path: &Path) -> Result<Self> {
        Self::read_within(path, &mut { MAX_INPUT_BYTES })
    }

    /// Reads a file and takes its size off `budget`.
    pub(crate) fn read_within(path: &Path, budget: &mut u64) -> Result<Self> {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(*budget + 1).read_to_end(&mut bytes))
            .map_err(|cause| Error::io("read", path, cause))?;
        *budget = budget.checked_sub(bytes.len() as u64).ok_or_else(|| {
            let limit = MAX_INPUT_BYTES >> 20;
            Error::io("read", path, format_args!("the input passes the limit of {limit} MiB"))
        })?;
        Ok(Self::new(path, &String::from_utf8_lossy(&bytes)))
    }

    pub(crate) fn file_name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub(crate) fn location(&self, line: usize) -> Location {
        Location { file: self.path.clone(), line }
    }

    /// Returns a function from byte offsets to locations.
    pub(crate) fn locator(&self) -> impl Fn(usize) -> Location {
        let ends: Vec<usize> = self.text.match_indices('\n').map(|(offset, _)| offset).collect();
        move |offset| self.location(ends.partition_point(|&end| end < offset) + 1)
    }

    /// Parses a TOML file whose `version` must be from 1 to `newest`.
    pub(crate) fn parse_toml<T: serde::de::DeserializeOwned>(&self, newest: u32) -> Result<T> {
        #[derive(serde::Deserialize)]
        struct Versioned {
            version: Option<u32>,
        }
        let located = |error: toml::de::Error| {
            let offset = error.span().map_or(0, |span| span.start);
            Error::at(&self.locator()(offset), error.message())
        };
        let problem = match toml::from_str::<Versioned>(&self.text).map_err(located)?.version {
            Some(version) if (1..=newest).contains(&version) => {
                return toml::from_str(&self.text).map_err(located);
            }
            Some(version) => {
                format!("format version {version} is unknown; this release reads up to {newest}")
            }
            None => format!("the file must start with `version = {newest}`"),
        };
        Err(Error::at(&self.location(1), problem))
    }
}
