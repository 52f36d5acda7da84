//! The options of a run, and the file `cl-codegen.toml` that remembers them.

use std::fs;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::input::TextFile;
use crate::text::is_word_character;
use crate::version::Version;

pub(crate) const FILE_NAME: &str = "cl-codegen.toml";
const FORMAT_VERSION: u32 = 1;
const FIRST_TEXT: &str =
    "# The options of `cl-codegen generate`, which reads and updates this file.\n";

/// In the file, paths start at its folder. Here, they start at the working directory.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
pub(crate) struct Settings {
    pub headers: Option<PathBuf>,
    /// Of the headers at the last run.
    pub headers_digest: Option<String>,
    pub vendor_headers: Vec<PathBuf>,
    pub tables: Vec<PathBuf>,
    pub include_dirs: Vec<PathBuf>,
    /// Each is `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    pub target: Option<String>,
    pub opencl: Option<Version>,
    pub beta: bool,
    pub accessors: bool,
    pub functions: bool,
    pub extend: bool,
    pub strict: bool,
    pub serde: bool,
    pub num_traits: bool,
    pub lock: Option<PathBuf>,
    pub cl_query: Option<PathBuf>,
    /// Whether the output is this project's four crates.
    pub workspace: bool,
}

impl Settings {
    pub(crate) fn parse(file: &TextFile) -> Result<Self> {
        let mut settings: Self = file.parse_toml(FORMAT_VERSION)?;
        let folder = file.path.parent().unwrap_or(Path::new(""));
        settings.paths_mut().for_each(|path| *path = folder.join(&path));
        Ok(settings)
    }

    /// The new text of `file`, or of a new file at `path`. `None` if the file says all this already.
    pub(crate) fn text(&self, path: &Path, file: Option<&TextFile>) -> Result<Option<String>> {
        let folder = resolved(path.parent().unwrap_or(Path::new("")));
        let table = |settings: &Self| {
            let mut settings = settings.clone();
            settings.paths_mut().for_each(|path| *path = portable(path, &folder));
            let text =
                toml::to_string(&settings).map_err(|cause| Error::io("write", path, cause))?;
            text.parse::<toml_edit::DocumentMut>().map_err(Error::new)
        };
        let first = TextFile::new(path, format!("{FIRST_TEXT}version = {FORMAT_VERSION}\n"));
        let file = file.unwrap_or(&first);
        let [old, new, default] = [&Self::parse(file)?, self, &Self::default()].map(table);
        let (old, new, default) = (old?, new?, default?);
        file.edit_toml(|document| {
            for (key, _) in new.iter().chain(old.iter()) {
                let shown = |table: &toml_edit::Table| table.get(key).map(ToString::to_string);
                match new.get(key).and_then(toml_edit::Item::as_value) {
                    _ if shown(&new) == shown(&old) => {}
                    Some(value) if shown(&new) != shown(&default) => {
                        let mut value = value.clone();
                        if let Some(earlier) = document.get(key).and_then(toml_edit::Item::as_value)
                        {
                            *value.decor_mut() = earlier.decor().clone();
                        }
                        document[key] = value.into();
                    }
                    _ => drop(document.remove(key)),
                }
            }
            Ok(())
        })
    }

    fn paths_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let lists = [&mut self.vendor_headers, &mut self.tables, &mut self.include_dirs];
        let single = [&mut self.headers, &mut self.lock, &mut self.cl_query];
        lists.into_iter().flatten().chain(single.into_iter().flatten())
    }
}

/// Replaces an earlier definition of the same macro.
pub(crate) fn define(defines: &mut Vec<String>, definition: String) {
    match defines.iter_mut().find(|own| macro_name(own) == macro_name(&definition)) {
        Some(earlier) => *earlier = definition,
        None => defines.push(definition),
    }
}

pub(crate) fn check_defines(defines: &[String]) -> Result<()> {
    let is_valid = |definition: &&String| {
        let name = macro_name(definition);
        !name.is_empty()
            && !name.starts_with(|first: char| first.is_ascii_digit())
            && name.chars().all(is_word_character)
            && !definition.contains(char::is_control)
    };
    match defines.iter().find(|definition| !is_valid(definition)) {
        Some(other) => Err(Error::new(format_args!(
            "{other:?} defines no macro: write NAME or NAME=VALUE, on one line"
        ))),
        None => Ok(()),
    }
}

pub(crate) fn macro_name(definition: &str) -> &str {
    definition.split(['=', '(']).next().unwrap_or_default()
}

/// Absolute, and without links or `..` as far as it exists.
pub(crate) fn resolved(path: &Path) -> PathBuf {
    let path = std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.to_owned());
    let known =
        |start: &Path| Some(fs::canonicalize(start).ok()?.join(path.strip_prefix(start).ok()?));
    let known = path.ancestors().find_map(known).unwrap_or_else(|| path.clone());
    known.components().fold(PathBuf::new(), |mut folder, part| {
        if part == Component::ParentDir {
            folder.pop();
        } else {
            folder.push(part);
        }
        folder
    })
}

/// One spelling for each file. A link at the end stays, since its owner may mean to move it.
pub(crate) fn normalized(path: &Path) -> PathBuf {
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) => resolved(folder).join(name),
        _ => resolved(path),
    }
}

/// Relative to `folder`, unless the two have nothing in common but the root, as with `/usr/include`.
fn portable(path: &Path, folder: &Path) -> PathBuf {
    let path = normalized(path);
    let shared = path.components().zip(folder.components()).take_while(|(own, other)| own == other);
    let is_related = shared.filter(|(part, _)| matches!(part, Component::Normal(_))).count() > 0;
    let relative = pathdiff::diff_paths(&path, folder).filter(|_| is_related);
    match relative.as_deref().and_then(Path::to_str) {
        Some("") => ".".into(),
        Some(relative) => relative.replace(std::path::MAIN_SEPARATOR, "/").into(),
        None => path,
    }
}
