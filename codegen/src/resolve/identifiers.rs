//! C names in Rust's cases.

use crate::read::c_type::Scalar;
use crate::text::{is_identifier, is_word_character};

/// `cl_device_info` becomes `DeviceInfo`.
pub(super) fn type_name(c_name: &str) -> String {
    camel_case(&c_name.strip_prefix("cl_").unwrap_or(c_name).replace('.', "_"))
}

/// The name of a field or a parameter. One that Rust has a use for gets an underscore, as in `type_`.
pub(crate) fn lower_case_name(c_name: &str) -> String {
    let is_free = is_identifier(c_name)
        && !matches!(c_name, "bool" | "str")
        && Scalar::named(c_name).is_none();
    let name: String = c_name.chars().map(|c| if is_word_character(c) { c } else { '_' }).collect();
    if is_free { name } else { name + "_" }
}

/// `IMAGE2D_MAX_WIDTH` becomes `Image2dMaxWidth`. An underscore stays only between two digits.
pub(crate) fn camel_case(words: &str) -> String {
    let mut name = String::new();
    for word in words.split('_').filter(|word| !word.is_empty()) {
        let is_digit = |character: char| character.is_ascii_digit();
        if name.ends_with(is_digit) && word.starts_with(is_digit) {
            name.push('_');
        }
        let mut characters = word.chars();
        name.extend(characters.next().map(|first| first.to_ascii_uppercase()));
        name.extend(characters.map(|character| character.to_ascii_lowercase()));
    }
    name
}

/// For the names that [`camel_case`] returns, this is the rule by which `#[derive(ClInfo)]` names accessors.
pub(crate) fn snake_case(name: &str) -> String {
    let separated = name.chars().flat_map(|letter| {
        [letter.is_uppercase().then_some('_'), Some(letter.to_ascii_lowercase())]
    });
    separated.flatten().collect::<String>().trim_start_matches('_').to_owned()
}
