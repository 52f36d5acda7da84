//! The installed drivers, and how to show the ICD loader only one of them.

use std::env;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

/// A folder of `.icd` files. ocl-icd also takes one such file, or a library.
const VENDORS: &str = "OCL_ICD_VENDORS";
/// More libraries, for Khronos's loader.
const FILENAMES: &str = "OCL_ICD_FILENAMES";
/// ocl-icd's variable for the default folder.
const VENDOR_PATH: &str = "OPENCL_VENDOR_PATH";
const DEFAULT_FOLDER: &str = "/etc/OpenCL/vendors";

pub(super) struct Driver {
    /// Its `.icd` file or its library.
    path: PathBuf,
    /// The variable that shows it to the loader, unless `folder` has it.
    variable: Option<&'static str>,
    /// Takes the place of the system's folder.
    folder: TempDir,
}

impl Driver {
    /// With this, a loader loads no driver at all.
    pub(super) fn none() -> io::Result<Self> {
        Self::new(PathBuf::new(), None)
    }

    fn new(path: PathBuf, variable: Option<&'static str>) -> io::Result<Self> {
        Ok(Self { path, variable, folder: tempfile::tempdir()? })
    }

    pub(super) fn installed() -> io::Result<Vec<Self>> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        let mut drivers = Vec::new();
        for library in variable(FILENAMES).iter().flat_map(env::split_paths) {
            drivers.push(Self::new(library, Some(FILENAMES))?);
        }
        let folder = match variable(VENDORS).map(PathBuf::from) {
            Some(folder) if folder.is_dir() => folder,
            Some(file) => {
                drivers.push(Self::new(file, Some(VENDORS))?);
                return Ok(drivers);
            }
            None => variable(VENDOR_PATH).unwrap_or(DEFAULT_FOLDER.into()).into(),
        };
        for file in icd_files(&folder) {
            // Loaders pass over a file that they cannot read.
            let Ok(library) = std::fs::read(&file) else { continue };
            let driver = Self::new(file, None)?;
            std::fs::write(driver.folder.path().join("only.icd"), library)?;
            drivers.push(driver);
        }
        Ok(drivers)
    }

    pub(super) fn name(&self) -> Option<String> {
        Some(self.path.display().to_string()).filter(|name| !name.is_empty())
    }

    pub(super) fn isolate(&self, command: &mut Command) {
        command.env(VENDORS, self.folder.path()).env_remove(FILENAMES);
        command.envs(self.variable.map(|variable| (variable, &self.path)));
        // To sort the platforms, ocl-icd lists their devices while it loads, which hides the call at fault.
        command.env("OCL_ICD_PLATFORM_SORT", "none");
    }
}

fn icd_files(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let is_icd =
        |path: &PathBuf| path.extension().is_some_and(|end| end == "icd") && path.is_file();
    let mut files: Vec<_> = paths.filter(is_icd).collect();
    files.sort();
    files
}
