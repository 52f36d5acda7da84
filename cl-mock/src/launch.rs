//! Runs programs and tests with the mock as their OpenCL.
//!
//! A process loads its OpenCL once, so each scenario needs a process of its own.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;

use crate::error::Error;
use crate::script::Script;
use crate::script_file::SCRIPT_VARIABLE;

/// In a test's child process: which of the test's scenarios to run.
const SCENARIO_VARIABLE: &str = "CL_MOCK_SCENARIO";
const PASSED: &str = "cl-mock: the scenario passed";

/// Where Cargo lists the folders of its shared libraries. Only that leads from a doctest to them.
const SEARCH_PATH_VARIABLE: &str = if cfg!(windows) {
    "PATH"
} else if cfg!(target_vendor = "apple") {
    "DYLD_FALLBACK_LIBRARY_PATH"
} else {
    "LD_LIBRARY_PATH"
};

/// The shared library that Cargo has built for the running test, doctest, example or program.
///
/// # Errors
///
/// There is none, because `cl-mock` is not a dependency.
pub fn library_path() -> Result<PathBuf, Error> {
    let program = std::env::current_exe().map_err(Error::new)?;
    let stem = format!("{DLL_PREFIX}cl_mock");
    let folders = program
        .ancestors()
        .skip(1)
        .take(2)
        .flat_map(|folder| [folder.to_owned(), folder.join("deps")]);
    let search_path = std::env::var_os(SEARCH_PATH_VARIABLE).unwrap_or_default();
    let searched = std::env::split_paths(&search_path).filter(|folder| folder.is_absolute());
    newest_library(folders, &stem).or_else(|| newest_library(searched, &stem)).ok_or_else(|| {
        Error::new(format_args!(
            "there is no {stem}{DLL_SUFFIX} near {}; make cl-mock a dependency",
            program.display()
        ))
    })
}

fn newest_library(folders: impl Iterator<Item = PathBuf>, stem: &str) -> Option<PathBuf> {
    let files = folders.filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
    // Cargo adds a hash to the name where the crate comes from a registry.
    let is_library = |name: &str| name.starts_with(stem) && name.ends_with(DLL_SUFFIX);
    files
        .filter(|file| file.file_name().to_str().is_some_and(is_library))
        .max_by_key(|file| file.metadata().and_then(|metadata| metadata.modified()).ok())
        .map(|file| file.path())
}

/// A script on disk, for as long as this lives.
#[derive(Debug)]
pub struct Launcher {
    folder: tempfile::TempDir,
    script: PathBuf,
    library: PathBuf,
}

impl Launcher {
    /// Makes the mock the command's only OpenCL, whether it uses `cl-runtime` or the system's ICD loader.
    pub fn configure<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command
            .env(SCRIPT_VARIABLE, &self.script)
            .env("CL_RUNTIME_LIBRARY", &self.library)
            .env("OCL_ICD_VENDORS", self.folder.path())
            .env_remove("OCL_ICD_FILENAMES")
    }
}

impl Script {
    /// Writes the script to a scratch folder, for commands to use.
    ///
    /// ```
    /// let launcher = cl_mock::Script::shipped("nvidia-h100")?.launcher()?;
    /// let output = launcher.configure(&mut std::process::Command::new("clinfo")).output()?;
    /// assert!(String::from_utf8(output.stdout)?.contains("H100"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The folder cannot be written, or [`library_path`] fails. Or the script names a function or a group
    /// that the mock lacks, or forges an address.
    pub fn launcher(&self) -> Result<Launcher, Error> {
        let folder = tempfile::tempdir().map_err(Error::new)?;
        let library = library_path()?;
        let icd = [library.as_os_str().as_encoded_bytes(), b"\n"].concat();
        std::fs::write(folder.path().join("cl-mock.icd"), icd).map_err(Error::new)?;
        Ok(Launcher { script: self.save(folder.path())?, folder, library })
    }

    /// Runs `scenario` with the mock as OpenCL, and fails if it panics or crashes. Call it on the thread of a
    /// `#[test]`, or in a doctest.
    ///
    /// The test starts again in a child process, where this call runs `scenario` and exits. So the code
    /// before the call runs twice, and must not use OpenCL. One test may hold several scenarios.
    ///
    /// ```
    /// use cl_api::{CL_OUT_OF_HOST_MEMORY, clGetPlatformIDs};
    /// use cl_query::Status;
    ///
    /// let script = cl_mock::Script::shipped("pocl-3.1")?
    ///     .fail("clGetPlatformIDs", Status::OutOfHostMemory);
    /// script.run(|| {
    ///     // SAFETY: the call writes only the count.
    ///     let status = unsafe { clGetPlatformIDs(0, std::ptr::null_mut(), &mut 0) };
    ///     assert_eq!(status, CL_OUT_OF_HOST_MEMORY);
    /// })?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The scenario failed, and the error holds its output. Or [`launcher`](Self::launcher) failed.
    pub fn run(&self, scenario: impl FnOnce()) -> Result<(), Error> {
        thread_local!(static SCENARIOS: std::cell::Cell<u32> = const { std::cell::Cell::new(0) });
        let number = SCENARIOS.replace(SCENARIOS.get() + 1).to_string();
        if let Some(wanted) = std::env::var_os(SCENARIO_VARIABLE) {
            if wanted == *number {
                scenario();
                let _ = writeln!(std::io::stderr(), "{PASSED}");
                std::process::exit(0);
            }
            return Ok(());
        }

        let thread = std::thread::current();
        let test = thread.name().ok_or_else(|| {
            Error::new("`Script::run` must be called on the thread of a `#[test]` or a doctest")
        })?;
        let launcher = self.launcher()?;
        let mut command = Command::new(std::env::current_exe().map_err(Error::new)?);
        // A doctest is a program of its own.
        if test == "main" {
            command.args(std::env::args_os().skip(1));
        } else {
            command.args([test, "--exact", "--nocapture", "--include-ignored"]);
        }
        command.env(SCENARIO_VARIABLE, &number);
        let output = launcher.configure(&mut command).output().map_err(Error::new)?;
        let printed =
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        if output.status.success() && printed.contains(PASSED) {
            return Ok(());
        }
        Err(Error::new(format_args!(
            "scenario {number} of {test} failed ({}):\n{printed}",
            output.status
        )))
    }
}
