//! Finds the names in a user's table or header that are probably misspelt.

use std::collections::BTreeSet;

use super::model::Model;
use crate::error::{Error, Result};
use crate::read::headers::Headers;
use crate::read::tables::Tables;

/// The one of `known` that `name` is a slip of. Names that differ in a number are meant to differ.
fn nearest<'a>(name: &str, known: impl Iterator<Item = &'a String>) -> Option<&'a String> {
    let digits = |name: &str| name.matches(char::is_numeric).collect::<String>();
    let near = known.filter(|other| {
        *other != name && other.len().abs_diff(name.len()) <= 2 && digits(other) == digits(name)
    });
    near.map(|other| (strsim::osa_distance(name, other), other))
        .filter(|(distance, _)| *distance <= 2)
        .min()
        .map(|(_, other)| other)
}

fn suggestion(other: Option<&String>) -> String {
    other.map(|other| format!("; did you mean `{other}`?")).unwrap_or_default()
}

/// Fails at a group that a user's table names and nothing else does. `headed` has the groups of the headings.
pub(super) fn check_groups(
    headers: &Headers,
    tables: &Tables,
    headed: &BTreeSet<&String>,
) -> Result<()> {
    let built_in = tables.groups.iter().filter(|(_, row)| row.is_built_in).map(|(name, _)| name);
    let known: BTreeSet<&String> = built_in
        .chain(headers.declarations.types.named.keys())
        .chain(headed.iter().copied())
        .collect();
    let near = |name: &str| nearest(name, known.iter().copied());
    for (name, row) in tables.groups.iter().filter(|(name, _)| !known.contains(name)) {
        // These say that a new group is meant.
        if let (None, None, None, Some(other)) = (row.kind, &row.repr, &row.rust, near(name)) {
            let message = format!(
                "the headers have no group `{name}`; did you mean `{other}`? If not, state its `kind`"
            );
            return Err(Error::at(&row.location, message));
        }
    }
    for (name, rows) in tables
        .queries
        .iter()
        .filter(|(name, _)| !known.contains(name) && !tables.groups.contains_key(*name))
    {
        let other = near(name);
        if let Some((_, row)) =
            rows.iter().find(|(key, _)| other.is_some() || headers.values.contains_key(*key))
        {
            return Err(Error::at(
                &row.location,
                format_args!("the headers have no info group `{name}`{}", suggestion(other)),
            ));
        }
    }
    Ok(())
}

/// Warns of rows for names that nothing defines, and of headings that are almost a known group.
pub(crate) fn add_warnings(model: &mut Model, tables: &Tables) {
    let defined: BTreeSet<&String> =
        model.constants().map(|(_, constant)| &constant.name).collect();
    let queries = tables
        .queries
        .values()
        .flatten()
        .filter(|(_, row)| !row.is_built_in)
        .map(|(name, row)| (name, &row.location));
    let own_groups = tables.groups.values().filter(|row| !row.is_built_in);
    let members = own_groups.flat_map(|row| row.members.iter().map(|name| (name, &row.location)));
    let mut warnings = Vec::new();
    let known = || defined.iter().copied().chain(model.macros.keys());
    for (name, location) in &tables.mentioned {
        if !defined.contains(name) && !model.macros.contains_key(name) {
            let hint = suggestion(nearest(name, known()));
            warnings.push(format!("{location}: the headers define no constant {name}, so the table's entry has no effect{hint}"));
        }
    }
    for (name, location) in
        queries.chain(members).filter(|(name, _)| !name.contains('*') && !defined.contains(name))
    {
        let hint = suggestion(nearest(name, defined.iter().copied()));
        warnings.push(format!("{location}: the headers define no integer {name}, so the table's entry has no effect{hint}"));
    }
    for group in model.groups.values().filter(|group| {
        model.types.get(&group.name).is_none() && !tables.groups.contains_key(&group.name)
    }) {
        if let (Some(other), Some(first)) =
            (nearest(&group.name, tables.groups.keys()), group.constants.first())
        {
            let location = &first.origin.location;
            warnings.push(format!(
                "{location}: the heading `{}` starts a new group{}",
                group.name,
                suggestion(Some(other))
            ));
        }
    }
    model.warnings.extend(warnings);
}
