//! Runs the command.

// Each test program uses only some of these.
#![allow(dead_code)]

use std::io::{Seek, Write};
use std::process::Command;

pub(crate) struct Printed {
    pub out: String,
    pub err: String,
    pub is_success: bool,
}

pub(crate) fn cl_info(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cl-info"));
    command.args(arguments).env_remove("CLICOLOR_FORCE");
    command
}

pub(crate) fn finish(command: &mut Command) -> Printed {
    let output = command.output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(matches!(output.status.code(), Some(0..=2)), "{err}");
    Printed { out, err, is_success: output.status.success() }
}

/// Runs the command with these bytes as its standard input.
pub(crate) fn with_input(arguments: &[&str], input: impl AsRef<[u8]>) -> Printed {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input.as_ref()).and_then(|()| file.rewind()).unwrap();
    finish(cl_info(arguments).stdin(file))
}

/// Runs the command on the recording that has this text.
pub(crate) fn on_recording(recording: &str, arguments: &[&str]) -> Printed {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, recording).unwrap();
    finish(cl_info(arguments).arg("--recording").arg(file.path()))
}

/// Whether a line has these words, however they are spaced.
pub(crate) fn has_line(text: &str, words: &str) -> bool {
    text.lines().any(|line| line.split_whitespace().eq(words.split_whitespace()))
}
