//! The third pass: gives groups and constants their Rust names.

use std::collections::BTreeMap;

use crate::error::{Error, Result};
use crate::lock::{Lock, number};
use crate::model::{Constant, Group, Kind, Model, Repr};
use crate::table::is_identifier;

/// What every generated enum or module defines itself.
const RESERVED_MEMBERS: [&str; 1] = ["Unknown"];
const RESERVED_TYPES: [&str; 7] =
    ["Enumeration", "Flags", "Name", "OpenclVersion", "ParseError", "Unnamed", "Option"];

/// The Rust view of a model.
pub(crate) struct Api<'a> {
    pub families: Vec<Family<'a>>,
    pub plain: Vec<Plain<'a>>,
}

/// An enum or a flag set. It has several groups where core and an extension name the same thing.
pub(crate) struct Family<'a> {
    pub rust: String,
    pub group: &'a Group,
    pub repr: Repr,
    /// By value; among the names of one value, the variant comes first.
    pub members: Vec<Member<'a>>,
}

pub(crate) struct Member<'a> {
    pub rust: String,
    /// The constant's value in the family's integer type.
    pub value: i128,
    /// For an alias, the variant that it stands for.
    pub variant: Option<String>,
    pub group: &'a Group,
    pub constant: &'a Constant,
}

/// A constant that keeps its C name.
pub(crate) struct Plain<'a> {
    pub group: &'a Group,
    pub constant: &'a Constant,
}

impl<'a> Api<'a> {
    pub(crate) fn family_of(&self, group: &str) -> Option<&Family<'a>> {
        self.families
            .iter()
            .find(|family| family.members.iter().any(|member| member.group.name == group))
    }
}

impl<'a> Family<'a> {
    pub(crate) fn is_beta(&self) -> bool {
        self.members.iter().all(|member| member.constant.beta)
    }

    /// The names of each value.
    pub(crate) fn values(&self) -> impl Iterator<Item = &[Member<'a>]> {
        self.members.chunk_by(|left, right| left.value == right.value)
    }

    pub(crate) fn module(&self) -> String {
        snake_case(&self.rust)
    }
}

pub(crate) fn name<'a>(model: &'a Model, lock: &Lock) -> Result<Api<'a>> {
    let mut families: BTreeMap<String, Family<'a>> = BTreeMap::new();
    let mut plain: BTreeMap<&str, Plain<'a>> = BTreeMap::new();
    for group in model.groups.values() {
        let (kept, named): (Vec<&Constant>, Vec<&Constant>) = group
            .constants
            .iter()
            .partition(|constant| group.kind == Kind::Constants || constant.is_terminator());
        for constant in kept {
            plain.entry(&constant.name).or_insert(Plain { group, constant });
        }
        let (Some(first), Some(repr)) = (named.first(), group.repr) else { continue };
        let rust = type_name(group, lock);
        if !is_identifier(&rust)
            || !is_identifier(&snake_case(&rust))
            || RESERVED_TYPES.contains(&rust.as_str())
        {
            let message = format!(
                "{} cannot be called `{rust}`; give the group a `rust` name in a table",
                group.name
            );
            return Err(Error::at(&first.place, message));
        }
        let family = families.entry(rust.clone()).or_insert(Family {
            rust,
            group,
            repr,
            members: Vec::new(),
        });
        let is_meant = family.group.name == group.name
            || group.row.rust.is_some()
            || family.group.row.rust.is_some();
        if !is_meant || (family.group.kind, family.repr) != (group.kind, repr) {
            let message = format!(
                "{} and {} would both be called `{}`",
                family.group.name, group.name, family.rust
            );
            return Err(Error::at(&first.place, message));
        }
        let prefixes = prefixes(group, &named);
        for constant in named {
            family.members.push(member(group, repr, constant, &prefixes, lock)?);
        }
    }
    for family in families.values_mut() {
        choose_variants(family, lock);
        check_collisions(family)?;
    }
    Ok(Api { families: families.into_values().collect(), plain: plain.into_values().collect() })
}

fn type_name(group: &Group, lock: &Lock) -> String {
    let published = lock.group(&group.name).and_then(|published| published.rust.clone());
    let derived =
        || camel_case(&group.name.strip_prefix("cl_").unwrap_or(&group.name).replace('.', "_"));
    published.or(group.row.rust.clone()).unwrap_or_else(derived)
}

/// The table's prefixes. Else those of the group's own words that its names start with: all that they
/// share would change with each new name.
fn prefixes(group: &Group, constants: &[&Constant]) -> Vec<String> {
    if !group.row.prefixes.is_empty() {
        return group.row.prefixes.clone();
    }
    let own_words: Vec<String> = group.name.split('_').map(str::to_uppercase).collect();
    let mut prefix = String::new();
    for word in
        constants[0].name.split('_').take_while(|word| own_words.iter().any(|own| own == word))
    {
        let longer = format!("{prefix}{word}_");
        if !constants.iter().all(|constant| constant.name.starts_with(&longer)) {
            break;
        }
        prefix = longer;
    }
    vec![prefix]
}

fn member<'a>(
    group: &'a Group,
    repr: Repr,
    constant: &'a Constant,
    prefixes: &[String],
    lock: &Lock,
) -> Result<Member<'a>> {
    let value = repr.convert(constant.value);
    // A change of sign is C's usual conversion; lost bits are a mistake.
    if constant.value.unsigned_abs() >> repr.bits() != 0 {
        let message = format!(
            "{} is {}, which does not fit {}",
            constant.name,
            number(constant.value),
            group.name
        );
        return Err(Error::at(&constant.place, message));
    }
    let published =
        lock.name(&group.name, &constant.name).and_then(|published| published.rust.clone());
    let rust = published.unwrap_or_else(|| {
        let stem = stem(&constant.name, prefixes);
        if group.kind == Kind::Flags { stem.to_uppercase() } else { camel_case(stem) }
    });
    Ok(Member { rust, value, variant: None, group, constant })
}

/// The name without its prefix, or with as much of the prefix as keeps it an identifier.
fn stem<'a>(name: &'a str, prefixes: &[String]) -> &'a str {
    let mut start =
        prefixes.iter().find(|prefix| name.starts_with(*prefix)).map_or("CL_".len(), String::len);
    while start > 0 && !name[start..].starts_with(|first: char| first.is_ascii_alphabetic()) {
        start = name[..start - 1].rfind('_').map_or(0, |underscore| underscore + 1);
    }
    &name[start..]
}

/// The first published name of a value stays its variant. Otherwise the oldest core name wins.
fn choose_variants(family: &mut Family<'_>, lock: &Lock) {
    family.members.sort_by_cached_key(|Member { value, group, constant, .. }| {
        let published =
            lock.name(&group.name, &constant.name).map_or(2, |name| u8::from(name.alias));
        let breadth =
            ["_KHR", "_EXT"].iter().position(|suffix| constant.name.ends_with(suffix)).unwrap_or(2);
        (
            value.unsigned_abs(),
            *value,
            published,
            constant.beta,
            constant.since.is_none(),
            constant.since,
            breadth,
        )
    });
    for names in family.members.chunk_by_mut(|left, right| left.value == right.value) {
        if let [variant, aliases @ ..] = names {
            aliases.iter_mut().for_each(|alias| alias.variant = Some(variant.rust.clone()));
        }
    }
}

fn check_collisions(family: &Family<'_>) -> Result<()> {
    let mut taken: BTreeMap<&str, &Constant> = BTreeMap::new();
    for Member { rust, constant, .. } in &family.members {
        for name in [Some(rust), constant.row.alias.as_ref()].into_iter().flatten() {
            let full = format!("{}::{name}", family.rust);
            if !is_identifier(name) || RESERVED_MEMBERS.contains(&name.as_str()) {
                let message = format!(
                    "{} cannot be called `{full}`; give the group a shorter prefix in a table",
                    constant.name
                );
                return Err(Error::at(&constant.place, message));
            }
            if let Some(other) = taken.insert(name, constant) {
                let message = format!(
                    "{} and {} ({}) would both be called `{full}`",
                    constant.name, other.name, other.place
                );
                return Err(Error::at(&constant.place, message));
            }
        }
    }
    Ok(())
}

/// `IMAGE2D_MAX_WIDTH` gives `Image2dMaxWidth`. An underscore stays only between two digits.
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

/// For the names that [`camel_case`] gives, this is the rule by which `#[derive(ClInfo)]` names accessors.
pub(crate) fn snake_case(name: &str) -> String {
    let separated = name.chars().flat_map(|letter| {
        [letter.is_uppercase().then_some('_'), Some(letter.to_ascii_lowercase())]
    });
    separated.flatten().collect::<String>().trim_start_matches('_').to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_keep_digits_apart_and_never_start_with_one() {
        assert_eq!(camel_case("IMAGE2D_MAX_WIDTH"), "Image2dMaxWidth");
        assert_eq!(camel_case("UNORM_INT_101010_2"), "UnormInt101010_2");
        assert_eq!(snake_case("OpenclCVersion"), "opencl_c_version");
        assert_eq!(
            stem("CL_LAYER_API_VERSION_100", &["CL_LAYER_API_VERSION_".to_owned()]),
            "VERSION_100"
        );
        assert_eq!(stem("CL_3D", &[]), "CL_3D");
    }
}
