//! The headers that stand in for the system's.

use crate::text::is_word_character;

/// These come before the user's include folders, so that no machine's own C library changes the output.
const SYSTEM: &str = include_str!("../../data/system.h");
/// These come after them.
const KITS: &str = include_str!("../../data/kits.h");
/// Is included before everything else.
pub(super) const PRELUDE: &str = "cl-codegen-prelude.h";

/// The name and the text of each header.
fn headers(file: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    file.split("\n//: ").skip(1).flat_map(|section| {
        let (names, text) = section.split_once('\n').unwrap_or((section, ""));
        names.split_whitespace().map(move |name| (name, text))
    })
}

pub(super) fn system() -> impl Iterator<Item = (&'static str, &'static str)> {
    headers(SYSTEM)
}

pub(super) fn kits() -> impl Iterator<Item = (&'static str, &'static str)> {
    headers(KITS)
}

/// The header that declares a type. Vendors' headers are often written for C++ or for Windows, and use
/// `bool`, `wchar_t` or `DWORD` without an include.
pub(super) fn declaring(type_name: &str) -> Option<&'static str> {
    let declares = |text: &str| text.split(|c| !is_word_character(c)).any(|word| word == type_name);
    system().chain(kits()).find(|(_, text)| declares(text)).map(|(name, _)| name)
}
