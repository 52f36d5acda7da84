//! Replaces a source's includes with the text of their files. It evaluates no condition, and reads each file once.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::declarations::without_comments;

/// Nothing after this is read of a file.
const MOST_BYTES: u64 = 64 << 20;

/// The folder after each `-I`, and then the working directory.
fn folders(options: &str) -> Vec<PathBuf> {
    let folder = |rest: &str| match rest.trim_start().strip_prefix('"') {
        Some(quoted) => quoted.split('"').next().map(PathBuf::from),
        None => rest.split_whitespace().next().map(PathBuf::from),
    };
    format!(" {options}").split(" -I").skip(1).filter_map(folder).chain([".".into()]).collect()
}

/// The name that a line includes, with whether it is in quotes.
fn included(line: &str) -> Option<(&str, bool)> {
    let operand =
        line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")?.trim_start();
    let is_quoted = operand.starts_with('"');
    let (name, _) =
        operand.strip_prefix(['"', '<'])?.split_once(if is_quoted { '"' } else { '>' })?;
    Some((name, is_quoted))
}

fn read(path: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(MOST_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// The lines without their comments, last first.
fn reversed_lines(text: &str) -> Vec<String> {
    without_comments(text.trim_start_matches('\u{FEFF}')).lines().rev().map(str::to_owned).collect()
}

/// A file that cannot be found is left out, since a condition may skip it.
pub(crate) fn expand(source: &str, options: &str) -> String {
    let folders = folders(options);
    let mut seen = HashSet::new();
    let mut code = String::new();
    let mut open: Vec<(Option<PathBuf>, _)> = vec![(None, reversed_lines(source))];
    while let Some((file, lines)) = open.last_mut() {
        let Some(line) = lines.pop() else {
            open.pop();
            continue;
        };
        let Some((name, is_quoted)) = included(&line) else {
            code.extend([&line, "\n"]);
            continue;
        };
        let beside = file.as_deref().and_then(Path::parent).filter(|_| is_quoted);
        let places = beside.into_iter().chain(folders.iter().map(PathBuf::as_path));
        let found = places.map(|folder| folder.join(name)).find(|path| path.is_file());
        let new =
            found.filter(|path| path.canonicalize().is_ok_and(|identity| seen.insert(identity)));
        if let Some((text, path)) = new.and_then(|path| Some((read(&path)?, path))) {
            open.push((Some(path), reversed_lines(&text)));
        }
    }
    code
}
