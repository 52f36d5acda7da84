//! Reads and checks build options.

use std::path::PathBuf;

use cl_query::Status;

use crate::error::kinds::{Error, Result};
use crate::quirks::Quirks;

/// Options that start like this make Clang read files that we do not follow.
const READING: [&str; 11] = [
    "-i",
    "--i",
    "--config",
    "--sysroot",
    "-X",
    "-Wp,",
    "-F",
    "-fmodule",
    "-fplugin",
    "-fprofile",
    "-mlink",
];

/// The options of Clang whose value may be the next word.
const OPTIONS_WITH_A_VALUE: [&str; 12] = [
    "-D",
    "-I",
    "-U",
    "-x",
    "-include",
    "-imacros",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-mllvm",
    "-Xclang",
    "-target-feature",
];

/// Splits at white space outside quotes, and keeps the quotes. `None` if one is open.
fn split(options: &str) -> Option<Vec<&str>> {
    let mut is_quoted = false;
    let mut is_escaped = false;
    let words = options.split(|character: char| {
        let is_plain = !is_escaped;
        is_escaped = is_plain && character == '\\' && cfg!(not(windows));
        is_quoted ^= is_plain && character == '"';
        is_plain && !is_quoted && character.is_ascii_whitespace()
    });
    let words = words.filter(|word| !word.is_empty()).collect();
    (!is_quoted).then_some(words)
}

fn unquoted(word: &str) -> String {
    let mut plain = String::new();
    let mut characters = word.chars();
    while let Some(character) = characters.next() {
        match character {
            '"' => {}
            '\\' if cfg!(not(windows)) => plain.push(characters.next().unwrap_or(character)),
            _ => plain.push(character),
        }
    }
    plain
}

/// Options, with `-I` taken out.
#[derive(Default)]
pub(super) struct Options {
    pub folders: Vec<PathBuf>,
    pub others: String,
    /// Whether the others may make the compiler read a file, or the clock.
    pub read_files: bool,
}

impl Options {
    pub(super) fn new(options: &str) -> Self {
        let mut folders = Vec::new();
        let mut others = Vec::new();
        let words = split(options);
        let mut read_files = words.is_none()
            || ["__has_", "__DATE__", "__TIME"].iter().any(|word| options.contains(word));
        let mut words = words.unwrap_or_default().into_iter();
        while let Some(word) = words.next() {
            match unquoted(word).as_str() {
                "-I" => folders.extend(words.next().map(|folder| unquoted(folder).into())),
                "-D" | "-U" | "-x" => others.extend([word].into_iter().chain(words.next())),
                plain if plain.starts_with("-I") => folders.push(plain[2..].into()),
                plain => {
                    let is_a_name = !plain.starts_with('-') && plain.parse::<u64>().is_err();
                    read_files |= is_a_name || READING.iter().any(|start| plain.starts_with(start));
                    others.push(word);
                }
            }
        }
        Self { folders, others: others.join(" "), read_files }
    }
}

/// PoCL crashes at a last `-I` or `-D`, and several drivers at an open quote.
pub(super) fn check_options(quirks: Quirks, options: &str) -> Result<()> {
    let refuse = |problem: &str| {
        let reason = format!("the build options `{options}` {problem}");
        Err(Error::rejected(Status::InvalidBuildOptions, reason))
    };
    let Some(words) = driver_words(quirks, options) else { return refuse("leave a quote open") };
    if let Some(last @ ("-I" | "-D")) = words.last().map(String::as_str) {
        return refuse(&format!("end in `{last}`, which needs a value"));
    }
    if quirks.programs.takes_words_for_files {
        let mut words = words.iter().map(String::as_str);
        while let Some(word) = words.next() {
            if OPTIONS_WITH_A_VALUE.contains(&word) {
                words.next();
            } else if !word.starts_with('-') || ["-", "--"].contains(&word) {
                return refuse(&format!("hold `{word}`, which this driver takes for a file"));
            }
        }
    }
    Ok(())
}

/// Splits options as the driver does; `None` if a quote is open.
fn driver_words(quirks: Quirks, text: &str) -> Option<Vec<String>> {
    if !quirks.programs.ends_words_at_quotes {
        return Some(split(text)?.into_iter().map(unquoted).collect());
    }
    let mut words = Vec::new();
    for (index, piece) in text.split('"').enumerate() {
        words.extend(if index % 2 == 0 {
            piece.split_ascii_whitespace().collect()
        } else {
            vec![piece]
        });
    }
    text.matches('"')
        .count()
        .is_multiple_of(2)
        .then(|| words.into_iter().filter(|word| !word.is_empty()).map(str::to_owned).collect())
}
