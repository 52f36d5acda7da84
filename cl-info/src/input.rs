//! Reads the text that `import` is given.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::Path;

use cl_recording::MAX_FILE_BYTES;

use crate::Result;

pub(crate) struct Input {
    /// What messages call it.
    pub name: String,
    /// Bytes that are no text have become U+FFFD.
    pub text: String,
}

/// Reads standard input for `-`, and without a file.
pub(crate) fn read(file: Option<&Path>) -> Result<Input> {
    let file = file.filter(|file| *file != Path::new("-"));
    let name = file.map_or("standard input".to_owned(), |file| file.display().to_string());
    let mut bytes = Vec::new();
    let mut read = |source: &mut dyn Read| source.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes);
    if file.is_none() && io::stdin().is_terminal() {
        crate::note("note: paste the output of clinfo, then end the input\n");
    }
    match file {
        Some(file) => File::open(file).and_then(|mut file| read(&mut file)),
        None => read(&mut io::stdin()),
    }
    .map_err(|cause| format!("cannot read {name}: {cause}"))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        let limit = MAX_FILE_BYTES >> 20;
        return Err(format!("cannot read {name}: it passes the limit of {limit} MiB").into());
    }
    // A byte-order mark selects UTF-16, which PowerShell's `>` writes.
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    Ok(Input { name, text: text.into_owned() })
}
