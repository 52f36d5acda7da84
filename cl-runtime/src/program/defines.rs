//! Macros as `#define` lines, since drivers disagree on how to quote an option.

use crate::error::kinds::{Error, Result};

/// One line, which nothing in the value can end or continue.
pub(super) fn line(name: &str, value: &str) -> Result<String> {
    let is_in_word = |character: char| character.is_alphanumeric() || character == '_';
    let parameters = name.trim_start_matches(is_in_word);
    let is_list = |list: &str| {
        list.chars().all(|character| is_in_word(character) || ", .".contains(character))
    };
    let is_function =
        parameters.strip_prefix('(').and_then(|list| list.strip_suffix(')')).is_some_and(is_list);
    if !name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        || !(parameters.is_empty() || is_function)
    {
        return Err(Error::invalid(format!("`{name}` is not the name of a macro")));
    }
    let value = on_one_line(value)
        .ok_or_else(|| Error::invalid(format!("the value of `{name}` leaves a comment open")))?;
    // The comment keeps a last backslash from joining the next line.
    Ok(format!("#define {name} {value} /**/\n"))
}

/// Replaces comments and line ends with spaces, as the compiler would.
fn on_one_line(value: &str) -> Option<String> {
    let value = value.replace("\r\n", "\n").replace('\r', "\n").replace("\\\n", "");
    let mut plain = String::new();
    let mut rest = value.as_str();
    let mut quote = None;
    let mut is_escaped = false;
    while let Some(character) = rest.chars().next() {
        let after = &rest[character.len_utf8()..];
        let (character, after) = match (quote, character, after.chars().next()) {
            (None, '/', Some('*')) => (' ', after[1..].split_once("*/")?.1),
            (None, '/', Some('/')) => (' ', after.split_once('\n').unwrap_or_default().1),
            (_, '\n', _) => (' ', after),
            _ => (character, after),
        };
        quote = match quote {
            None => Some(character).filter(|character| "\"'".contains(*character)),
            Some(open) => Some(open).filter(|open| is_escaped || *open != character),
        };
        is_escaped = !is_escaped && character == '\\';
        plain.push(character);
        rest = after;
    }
    Some(plain)
}
