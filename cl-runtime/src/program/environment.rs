//! The environment variables that can change a build.

use std::ffi::OsString;

use super::options::Options;

/// The names of drivers' variables start like this, in upper case.
const DRIVERS: [&str; 14] = [
    "AMD_",
    "CCC_",
    "CLC_",
    "CLOVER_",
    "CLSPV_",
    "CLVK_",
    "CL_CONFIG_",
    "IGC_",
    "INJECT",
    "NEO",
    "OCLGRIND_",
    "POCL_",
    "RUSTICL_",
    "VOLCANO_",
];

/// Clang searches the folders in these.
const SEARCH_PATHS: [&str; 2] = ["CPATH", "C_INCLUDE_PATH"];

/// These make a driver run a tool, or read settings or code from files. The last lets Intel's GPU driver take
/// hundreds of settings from variables of any name, and from a file.
const REPLACEMENTS: [&str; 8] = [
    "AMD_OCL_SUBST_OBJFILE",
    "CLVK_CLSPV_PATH",
    "CLVK_CONFIG_FILE",
    "IGC_SHADEROVERRIDE",
    "OCLGRIND_PCH_DIR",
    "POCL_BITCODE_FINALIZER",
    "POCL_BUILDING",
    "NEOREADDEBUGKEYS",
];

#[derive(Clone, Default)]
pub(super) struct Environment {
    /// Sorted. Besides drivers' variables, it has all that look like options, for the drivers that we do not know.
    #[cfg_attr(not(feature = "cache"), allow(dead_code))]
    pub variables: Vec<(OsString, OsString)>,
    /// Whether a driver is told to search further folders for includes.
    pub has_folders: bool,
    /// Whether a driver is told to read files, whatever the source.
    pub reads_files: bool,
}

impl Environment {
    pub(super) fn read() -> Self {
        let mut found = Self::default();
        for (name, value) in std::env::vars_os() {
            let upper = name.to_string_lossy().to_ascii_uppercase();
            let text = value.to_string_lossy();
            let is_search_path = SEARCH_PATHS.contains(&upper.as_str());
            let starts_with_option = text.trim_start().starts_with('-');
            let is_drivers = DRIVERS.iter().any(|start| upper.starts_with(start))
                || upper.contains("OPENCL")
                || starts_with_option && upper.replace('_', "").contains("BUILDOPTIONS");
            let has_options = starts_with_option || upper.contains("OPTIONS");
            if is_drivers && (has_options || upper.contains("FLAGS")) {
                let options = Options::new(&text);
                found.has_folders |= !options.folders.is_empty();
                found.reads_files |= options.read_files;
            }
            found.has_folders |= is_search_path && !text.is_empty();
            found.reads_files |=
                REPLACEMENTS.contains(&upper.as_str()) && !["", "0"].contains(&&*text);
            if is_drivers || is_search_path || has_options {
                found.variables.push((name, value));
            }
        }
        found.variables.sort();
        found
    }
}
