//! Reads build options.

use std::path::PathBuf;

/// Options that start like this make Clang read files that we do not follow.
const READING: [&str; 10] =
    ["-i", "--i", "--sysroot", "-X", "-Wp,", "-F", "-fmodule", "-fplugin", "-fprofile", "-mlink"];

/// Splits at white space outside quotes, and keeps the quotes. `None` if one is open.
#[inline]
pub(crate) fn split(options: &str) -> Option<Vec<&str>> {
    let (mut is_quoted, mut is_escaped) = (false, false);
    let words = options.split(|character: char| {
        let is_plain = !is_escaped;
        is_escaped = is_plain && character == '\\' && cfg!(not(windows));
        is_quoted ^= is_plain && character == '"';
        is_plain && !is_quoted && character.is_ascii_whitespace()
    });
    let words = words.filter(|word| !word.is_empty()).collect();
    (!is_quoted).then_some(words)
}

#[inline]
pub(crate) fn unquoted(word: &str) -> String {
    let (mut plain, mut characters) = (String::new(), word.chars());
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
    /// Whether the others may make the compiler read a file.
    pub read_files: bool,
}

impl Options {
    #[inline]
    pub(super) fn of(options: &str) -> Self {
        let (mut folders, mut others, mut read_files) =
            (Vec::new(), Vec::new(), options.contains("__has_"));
        let mut words = split(options).unwrap_or_default().into_iter();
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
