//! One header file.

use std::path::PathBuf;

use super::scan::{self, Scan};
use crate::error::Location;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Khronos,
    Vendor,
    /// Another header includes it.
    Included,
}

pub(crate) struct Header {
    /// As the user has spelled it.
    pub path: PathBuf,
    /// What the compiler gets. Only comments can be in another encoding than ASCII.
    pub bytes: Vec<u8>,
    pub origin: Origin,
    pub scan: Scan,
}

impl Header {
    pub(crate) fn new(path: impl Into<PathBuf>, bytes: Vec<u8>, origin: Origin) -> Self {
        Self {
            scan: scan::scan(&String::from_utf8_lossy(&bytes)),
            path: path.into(),
            bytes,
            origin,
        }
    }

    pub(crate) fn location(&self, line: usize) -> Location {
        Location { file: self.path.clone(), line }
    }

    pub(crate) fn file_name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub(crate) fn is_core(&self) -> bool {
        self.is_khronos("cl.h")
    }

    /// Whether the header describes the OpenCL C language and not the API.
    pub(crate) fn is_about_numbers(&self) -> bool {
        self.is_khronos("cl_platform.h") || self.is_khronos("cl_half.h")
    }

    /// Khronos's constants start with `CL_`. A vendor's may start with any word in capitals.
    pub(crate) fn may_be_constant(&self, name: &str) -> bool {
        let first_word = name.split('_').next().unwrap_or_default();
        let is_capital = |letter: char| letter.is_ascii_uppercase();
        let is_vendor_s =
            first_word.starts_with(is_capital) && !first_word.contains(char::is_lowercase);
        name.starts_with("CL_") || self.origin == Origin::Vendor && is_vendor_s
    }

    fn is_khronos(&self, name: &str) -> bool {
        self.origin == Origin::Khronos && self.path.ends_with(name)
    }
}
