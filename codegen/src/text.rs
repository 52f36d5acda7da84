//! Words, identifiers and numbers, as every stage reads and writes them.

pub(crate) fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// Whether Rust accepts the name in every edition.
pub(crate) fn is_identifier(name: &str) -> bool {
    name.chars().all(is_word_character)
        && name != "gen"
        && syn::parse_str::<syn::Ident>(name).is_ok()
}

/// Whether `name` is `pattern`, in which one `*` stands for any text.
pub(crate) fn matches_pattern(name: &str, pattern: &str) -> bool {
    match pattern.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => name == pattern,
    }
}

/// Negative numbers in decimal and the others in hexadecimal, as the headers have them.
pub(crate) fn number(value: i128) -> String {
    if value < 0 { value.to_string() } else { format!("{value:#X}") }
}

/// Like [`number`], but small numbers are decimal too.
pub(crate) fn integer_literal(value: i128) -> String {
    if value <= 64 { value.to_string() } else { number(value) }
}

/// Stores an integer as text, because TOML's integers end at 2^63.
pub(crate) mod as_number {
    use serde::{Deserialize, Deserializer, Serializer};

    pub(crate) fn serialize<S: Serializer>(value: &i128, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&super::number(*value))
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<i128, D::Error> {
        let text = String::deserialize(deserializer)?;
        let hexadecimal = |digits| i128::from_str_radix(digits, 16);
        let value = text.strip_prefix("0x").map_or_else(|| text.parse(), hexadecimal);
        value.map_err(serde::de::Error::custom)
    }
}
