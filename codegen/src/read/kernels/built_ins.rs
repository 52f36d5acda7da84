//! Finds Clang's header of OpenCL C's built-in types, which libclang often cannot find by itself.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::error::{Error, Result};
use crate::input::TextFile;
use crate::read::libclang;
use crate::read::sources::identity;

pub(super) const FILE_NAME: &str = "opencl-c-base.h";
/// Names the folder of that file.
const VARIABLE: &str = "CL_CODEGEN_CLANG_INCLUDE";

pub(super) fn read() -> Result<TextFile> {
    if let Some(folder) = env::var_os(VARIABLE).filter(|folder| !folder.is_empty()) {
        return TextFile::read(&Path::new(&folder).join(FILE_NAME)).map_err(missing);
    }
    let (library, major) = libclang::library()?;
    let mut headers = installed(&library, major);
    // Another release's header is better than none: the types are checked before they are used.
    headers.sort_by_key(|(own, _)| major.map_or(0, |major| major.abs_diff(*own)));
    let not_found = || missing(format_args!("{} has no {FILE_NAME}", library.display()));
    TextFile::read(&headers.first().ok_or_else(not_found)?.1).map_err(missing)
}

pub(super) fn missing(cause: impl std::fmt::Display) -> Error {
    Error::new(format_args!(
        "libclang lacks OpenCL C's built-in types: install Clang's headers (`libclang-dev` on Debian and Ubuntu), \
         or set {VARIABLE} to the folder of {FILE_NAME} ({cause})"
    ))
}

/// Each `clang/VERSION/include/opencl-c-base.h` near the library, with its major version.
fn installed(library: &Path, major: Option<u32>) -> Vec<(u32, PathBuf)> {
    let real = identity(library);
    let prefixes = [library, &real].into_iter().flat_map(|path| path.ancestors().skip(1).take(3));
    let debian = format!("llvm-{}/lib/clang", major.unwrap_or_default());
    let folders =
        prefixes.flat_map(|prefix| ["clang", "lib/clang", &debian].map(|end| prefix.join(end)));
    let releases = folders.flat_map(|folder| fs::read_dir(folder).into_iter().flatten().flatten());
    let header = |release: fs::DirEntry| {
        let major = release.file_name().to_str()?.split('.').next()?.parse().ok()?;
        let path = release.path().join("include").join(FILE_NAME);
        path.is_file().then_some((major, path))
    };
    releases.filter_map(header).collect()
}
