//! Rust names for a program's C names. No two collide, and a name that suits Rust as it is never changes.

use std::collections::{HashMap, HashSet};

use crate::resolve::identifiers::lower_case_name;
use crate::text::{is_identifier, is_word_character};

/// What a module declares, or names without a path.
const RESERVED_TYPES: &str = "Kernels cl_bindings cl_runtime core std bool char str f32 f64 i8 i16 i32 i64 i128 isize \
    u8 u16 u32 u64 u128 usize Clone Copy Default PartialEq";

/// The names that are taken in one namespace.
#[derive(Default)]
pub(super) struct Scope {
    taken: HashSet<String>,
    /// The last number that was appended to each name.
    numbers: HashMap<String, usize>,
}

impl Scope {
    /// `wanted`, with a number if that is taken.
    pub(super) fn claim(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while !self.taken.insert(name.clone()) {
            let number = self.numbers.entry(wanted.to_owned()).or_insert(1);
            *number += 1;
            name = format!("{}_{number}", wanted.trim_end_matches('_'));
        }
        name
    }

    /// Claims the second name of each pair, starting with those that equal the first, which is C's.
    pub(super) fn claim_all<'a>(
        &mut self,
        names: impl IntoIterator<Item = (&'a str, String)>,
    ) -> Vec<String> {
        let names: Vec<_> = names.into_iter().collect();
        let kept: Vec<bool> =
            names.iter().map(|(c, rust)| c == rust && self.taken.insert(rust.clone())).collect();
        names
            .into_iter()
            .zip(kept)
            .map(|((_, rust), is_kept)| if is_kept { rust } else { self.claim(&rust) })
            .collect()
    }

    /// Names for fields, in snake case.
    pub(super) fn claim_fields<'a>(
        &mut self,
        c_names: impl IntoIterator<Item = &'a str>,
    ) -> Vec<String> {
        self.claim_all(c_names.into_iter().map(|name| (name, field_name(name))))
    }
}

/// The C name, with an underscore after one that Rust has a use for.
pub(super) fn constant_name(c_name: &str) -> String {
    let name = c_name.replace(|character| !is_word_character(character), "_");
    if is_identifier(&name) { name } else { name + "_" }
}

pub(super) fn type_name(c_name: &str) -> String {
    let is_reserved = RESERVED_TYPES.split_whitespace().any(|name| name == c_name);
    constant_name(c_name) + if is_reserved { "_" } else { "" }
}

/// `XgemmDirectNN` becomes `xgemm_direct_nn`, `RGBToLab` becomes `rgb_to_lab`, and `blur2D` becomes `blur2d`.
fn field_name(c_name: &str) -> String {
    let letters: Vec<char> =
        c_name.chars().map(|it| if is_word_character(it) { it } else { '_' }).collect();
    let mut name = String::new();
    for (index, &letter) in letters.iter().enumerate() {
        let previous = index.checked_sub(1).map_or('_', |previous| letters[previous]);
        let starts_lower_case = letters.get(index + 1).is_some_and(char::is_ascii_lowercase);
        if letter.is_ascii_uppercase()
            && (previous.is_ascii_lowercase() || previous != '_' && starts_lower_case)
        {
            name.push('_');
        }
        // rustc warns of two underscores inside a name.
        if letter != '_' || previous != '_' || name.chars().all(|earlier| earlier == '_') {
            name.push(letter.to_ascii_lowercase());
        }
    }
    if name.chars().all(|letter| letter == '_' || letter.is_ascii_digit()) {
        name.insert_str(0, "unnamed");
        name = name.replace("__", "");
    }
    lower_case_name(&name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_are_in_snake_case_and_distinct() {
        let c = [
            "XgemmDirectNN",
            "RGBToLab",
            "blur2D",
            "dT",
            "N",
            "n",
            "type",
            "type_",
            "__a__b",
            "",
            "é",
            "Self",
        ];
        let rust =
            "xgemm_direct_nn rgb_to_lab blur2d d_t n_2 n type_2 type_ __a_b unnamed unnamed_ self_";
        assert_eq!(Scope::default().claim_fields(c).join(" "), rust);
    }
}
