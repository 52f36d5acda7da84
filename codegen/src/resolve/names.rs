//! The Rust names of groups and their constants.

use std::collections::{BTreeMap, BTreeSet};

use super::api::{Family, Member};
use super::identifiers::{camel_case, snake_case, type_name};
use crate::error::{Error, Result};
use crate::group::model::{Constant, Group, Model};
use crate::read::repr::Repr;
use crate::read::tables::Kind;
use crate::text::{is_identifier, number};

/// What every generated enum defines itself.
const RESERVED_MEMBERS: [&str; 1] = ["Unknown"];
/// The types and modules that stand beside the generated types, or that generated code names.
const RESERVED_AT_ROOT: &str = "Enumeration Flags Function Functions LoadError Name OpenclVersion Option \
    ParseError Unnamed accessors api constants enums ext flags mod name prelude queries results serde_text tables types values version";

pub(super) fn families(model: &Model) -> Result<Vec<Family>> {
    let mut families: BTreeMap<String, Family> = BTreeMap::new();
    for group in model.groups.values() {
        let named: Vec<&Constant> =
            group.constants.iter().filter(|constant| !group.has_as_plain(constant)).collect();
        let (Some(first), Some(repr)) = (named.first(), group.repr) else { continue };
        let rust = group
            .published
            .clone()
            .or(group.row.rust.clone())
            .unwrap_or_else(|| type_name(&group.name));
        if [&rust, &snake_case(&rust)]
            .into_iter()
            .any(|name| !is_identifier(name) || is_taken_at_root(name, &[]))
        {
            let message = format!(
                "{} cannot be called `{rust}`; set the group's `rust` name in a table",
                group.name
            );
            return Err(Error::at(&first.origin.location, message));
        }
        let has_alias = model.type_origins.get(&group.name).is_some_and(|origin| !origin.beta);
        let family = families.entry(snake_case(&rust)).or_insert_with(|| Family {
            rust: rust.clone(),
            group: group.name.clone(),
            kind: group.kind,
            row: group.row.clone(),
            repr,
            raw: if has_alias { group.name.clone() } else { repr.name().to_owned() },
            is_built_in: group.is_built_in,
            unused: 0,
            members: Vec::new(),
        });
        let is_meant =
            family.group == group.name || group.row.rust.is_some() || family.row.rust.is_some();
        if !is_meant || (&family.rust, family.kind, family.repr) != (&rust, group.kind, repr) {
            let message =
                format!("{} and {} would both be called `{rust}`", family.group, group.name);
            return Err(Error::at(&first.origin.location, message));
        }
        family.is_built_in |= group.is_built_in;
        let prefixes = prefixes(group, &named);
        for constant in named {
            family.members.push(member(group, repr, constant, &prefixes)?);
        }
    }
    let mut families: Vec<Family> = families.into_values().collect();
    families.sort_by(|left, right| left.rust.cmp(&right.rust));
    for family in &mut families {
        choose_variants(family);
        check_collisions(family)?;
        if family.kind != Kind::Flags {
            family.unused = unused_discriminant(family)?;
        }
    }
    Ok(families)
}

pub(super) fn is_taken_at_root(name: &str, families: &[Family]) -> bool {
    RESERVED_AT_ROOT.split_whitespace().any(|reserved| reserved == name)
        || !name.starts_with("cl")
            && families.iter().any(|family| family.rust == name || family.module() == name)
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

fn member(group: &Group, repr: Repr, constant: &Constant, prefixes: &[String]) -> Result<Member> {
    let value = repr.convert(constant.value);
    // A change of sign is C's usual conversion; lost bits are a mistake.
    if constant.value.unsigned_abs() >> repr.bits() != 0 {
        let message = format!(
            "{} is {}, which does not fit {}",
            constant.name,
            number(constant.value),
            group.name
        );
        return Err(Error::at(&constant.origin.location, message));
    }
    let published = constant.published.as_ref().and_then(|published| published.rust.clone());
    let rust = published.unwrap_or_else(|| {
        let stem = stem(&constant.name, prefixes);
        if group.kind == Kind::Flags { stem.to_uppercase() } else { camel_case(stem) }
    });
    Ok(Member {
        rust,
        value,
        variant: None,
        is_repeat: false,
        group: group.name.clone(),
        constant: constant.clone(),
        accessor: None,
    })
}

/// The name without its prefix, or with as much of the prefix as keeps it an identifier.
fn stem<'a>(name: &'a str, prefixes: &[String]) -> &'a str {
    let first_word = name.find('_').map_or(0, |underscore| underscore + 1);
    let is_prefix = |prefix: &&String| name.starts_with(*prefix);
    let mut start = prefixes.iter().find(is_prefix).map_or(first_word, String::len);
    while start > 0 && !name[start..].starts_with(|first: char| first.is_ascii_alphabetic()) {
        start = name[..start - 1].rfind('_').map_or(0, |underscore| underscore + 1);
    }
    &name[start..]
}

/// The first published name of a value stays its variant. Otherwise the oldest core name wins.
pub(super) fn choose_variants(family: &mut Family) {
    family.members.sort_by_cached_key(|Member { value, constant, .. }| {
        let published = constant.published.as_ref().map_or(2, |name| u8::from(name.is_alias));
        let breadth =
            ["_KHR", "_EXT"].iter().position(|suffix| constant.name.ends_with(suffix)).unwrap_or(2);
        (
            value.unsigned_abs(),
            *value,
            published,
            constant.origin.beta,
            constant.origin.since.is_none(),
            constant.origin.since,
            breadth,
        )
    });
    for names in family.members.chunk_by_mut(|left, right| left.value == right.value) {
        let mut seen = BTreeSet::new();
        for member in &mut *names {
            member.is_repeat = !seen.insert(member.rust.clone());
        }
        if let [variant, aliases @ ..] = names {
            variant.variant = None;
            aliases.iter_mut().for_each(|alias| alias.variant = Some(variant.rust.clone()));
        }
    }
}

fn check_collisions(family: &Family) -> Result<()> {
    let mut taken: BTreeMap<&str, &Constant> = BTreeMap::new();
    for Member { rust, constant, .. } in family.items() {
        for name in [Some(rust), constant.row.alias.as_ref()].into_iter().flatten() {
            let full = format!("{}::{name}", family.rust);
            if !is_identifier(name) || RESERVED_MEMBERS.contains(&name.as_str()) {
                let message = format!(
                    "{} cannot be called `{full}`; set a shorter prefix for the group in a table",
                    constant.name
                );
                return Err(Error::at(&constant.origin.location, message));
            }
            if let Some(other) = taken.insert(name, constant) {
                let message = format!(
                    "{} and {} ({}) would both be called `{full}`",
                    constant.name, other.name, other.origin.location
                );
                return Err(Error::at(&constant.origin.location, message));
            }
        }
    }
    Ok(())
}

/// The highest value that the family does not name, among those that fit on every target.
fn unused_discriminant(family: &Family) -> Result<i128> {
    if let Some(Member { constant, .. }) =
        family.members.iter().find(|member| i64::try_from(member.value).is_err())
    {
        let message = format!(
            "{} is too large for an enum; make its group `kind = \"constants\"` in a table",
            constant.name
        );
        return Err(Error::at(&constant.origin.location, message));
    }
    let taken: BTreeSet<i128> = family.members.iter().map(|member| member.value).collect();
    let highest = (1 << (family.repr.bits().min(32) - 1)) - 1;
    let unused = (0..=highest).rev().find(|value| !taken.contains(value));
    unused.ok_or_else(|| Error::new(format_args!("{} leaves no value for `Unknown`", family.group)))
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
