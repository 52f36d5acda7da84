//! The second pass: sorts the constants into groups. Headings propose, and the tables correct.

use std::collections::BTreeMap;

use crate::error::{Error, Result};
use crate::heading::{Heading, HeadingReader, is_info_group};
use crate::model::{Constant, Group, Kind, Model, PLAIN_GROUP, Repr, STATUS_GROUP};
use crate::read::Headers;
use crate::read::declarations::Declarations;
use crate::table::Tables;

/// Khronos numbers extensions' status codes from here down, and nothing else.
const FIRST_EXTENSION_STATUS: i128 = -1000;
/// No key of a core group is lower than `CL_PLATFORM_PROFILE`.
const LOWEST_KEY: i128 = 0x0900;

pub(crate) fn group(headers: &Headers, tables: &Tables) -> Result<Model> {
    let corrections = Corrections::new(tables);
    let mut model = Model::default();
    for (constant, heading) in constants(headers, tables) {
        let mut groups = corrections.groups_of(&constant.name);
        if groups.is_empty() {
            groups = proposed_groups(&constant, &heading, tables);
        }
        if groups.is_empty() {
            let Constant { place, name, .. } = &constant;
            model.warnings.push(format!(
                "{place}: {name} stands under no known heading, so it becomes a plain constant; to place it, \
                 list it under `members` of a group in a table"
            ));
            groups.push(PLAIN_GROUP);
        }
        for name in groups {
            // A name that a newer group reuses is, in that group, no older than the group.
            let since = constant
                .since
                .map(|since| since.max(headers.guard_of(name).since.unwrap_or(since)));
            let constant = with_row(Constant { since, ..constant.clone() }, name, tables);
            if let Some(group) = model.groups.get_mut(name) {
                group.constants.push(constant);
            } else {
                let group = new_group(name, &heading, constant, &headers.declarations, tables)?;
                model.groups.insert(name.to_owned(), group);
            }
        }
    }
    model.groups.values_mut().for_each(share_rows_between_aliases);
    check_user_rows(&mut model, headers, tables);
    Ok(model)
}

/// Each constant once, in header order. Where a name is defined twice, both places describe it.
fn constants(headers: &Headers, tables: &Tables) -> Vec<(Constant, Heading)> {
    let reader = HeadingReader::new(headers, tables);
    let mut found: Vec<(Constant, Heading)> = Vec::new();
    let mut positions = BTreeMap::new();
    for header in &headers.files {
        for (define, section) in reader.sections(header) {
            let Some(&value) = headers.values.get(&define.name) else { continue };
            let position = *positions.entry(&define.name).or_insert(found.len());
            if position == found.len() {
                let place = header.file.place(define.line);
                let constant = Constant {
                    name: define.name.clone(),
                    value,
                    beta: true,
                    place,
                    ..Constant::default()
                };
                found.push((constant, Heading::default()));
            }
            let (constant, heading) = &mut found[position];
            constant.since =
                constant.since.or(section.core.map(|core| define.guard.since.unwrap_or(core)));
            constant.extension = constant.extension.take().or(section.extension);
            constant.beta &= define.guard.beta;
            if heading.groups.is_empty() {
                *heading = section.heading;
            }
        }
    }
    found
}

fn proposed_groups<'a>(constant: &Constant, heading: &'a Heading, tables: &Tables) -> Vec<&'a str> {
    if constant.value <= FIRST_EXTENSION_STATUS && constant.value >= i128::from(i16::MIN) {
        return vec![STATUS_GROUP];
    }
    // After a paragraph of prose, only what plainly continues a list of keys stays under the heading.
    let continues = |group: &str| {
        let prefixes = tables.groups.get(group).map_or(&[][..], |row| &row.prefixes);
        is_info_group(group)
            && constant.value >= LOWEST_KEY
            && prefixes.iter().any(|prefix| constant.name.starts_with(prefix))
    };
    heading
        .groups
        .iter()
        .map(String::as_str)
        .filter(|group| !heading.is_interrupted || continues(group))
        .collect()
}

/// The groups that the tables put names in.
struct Corrections<'a> {
    exact: BTreeMap<&'a str, Vec<&'a str>>,
    /// The text before and after the `*`, and the group.
    patterns: Vec<(&'a str, &'a str, &'a str)>,
}

impl<'a> Corrections<'a> {
    fn new(tables: &'a Tables) -> Self {
        let queries = tables
            .queries
            .iter()
            .flat_map(|(group, rows)| rows.keys().map(move |name| (group, name)));
        let members = tables
            .groups
            .iter()
            .flat_map(|(group, row)| row.members.iter().map(move |name| (group, name)));
        let mut corrections = Self { exact: BTreeMap::new(), patterns: Vec::new() };
        for (group, name) in queries.chain(members) {
            match name.split_once('*') {
                Some((start, end)) => corrections.patterns.push((start, end, group)),
                None => corrections.exact.entry(name).or_default().push(group),
            }
        }
        corrections
    }

    fn groups_of(&self, name: &str) -> Vec<&'a str> {
        let mut groups = self.exact.get(name).cloned().unwrap_or_else(|| {
            let matches =
                |start, end| name.strip_prefix(start).is_some_and(|rest: &str| rest.ends_with(end));
            self.patterns
                .iter()
                .filter(|(start, end, _)| matches(*start, *end))
                .map(|pattern| pattern.2)
                .collect()
        });
        groups.sort_unstable();
        groups.dedup();
        groups
    }
}

pub(crate) fn with_row(mut constant: Constant, group: &str, tables: &Tables) -> Constant {
    if let Some(row) = tables.queries.get(group).and_then(|rows| rows.get(&constant.name)) {
        // A row that names an extension and no version says that the key is not core in this group.
        constant.since = row.since.or(constant.since.filter(|_| row.extension.is_none()));
        constant.extension = row.extension.clone().or(constant.extension);
        constant.row = row.clone();
    }
    constant
}

fn new_group(
    name: &str,
    heading: &Heading,
    first: Constant,
    declarations: &Declarations,
    tables: &Tables,
) -> Result<Group> {
    let row = tables.groups.get(name).cloned().unwrap_or_default();
    let declared = Repr::of(name, declarations);
    let base = row.repr.as_deref().filter(|_| declared.is_none()).unwrap_or(name);
    let derives_from = |ancestor| declarations.chain(base).any(|link| link == ancestor);
    let is_listed = tables.groups.contains_key(name);
    let has_query_row = tables.queries.get(name).is_some_and(|rows| rows.contains_key(&first.name));
    if has_query_row
        && !is_listed
        && declared.is_none()
        && !heading.groups.iter().any(|own| own == name)
    {
        return Err(Error::at(
            &first.row.place,
            format_args!("the headers have no info group `{name}`"),
        ));
    }

    let kind =
        row.kind.unwrap_or(if heading.says_bitfield && !is_listed || derives_from("cl_bitfield") {
            Kind::Flags
        } else if is_info_group(name) || has_query_row {
            Kind::Query
        } else if derives_from("cl_properties") || name.contains("_propert") && !name.contains('.')
        {
            Kind::Property
        } else if matches!(name, "cl_version" | "cl_uint" | "cl_int" | "cl_ulong") {
            Kind::Constants
        } else {
            Kind::Enum
        });
    let repr = match (Repr::of(base, declarations), kind) {
        (None, _) if row.repr.is_some() => {
            return Err(Error::at(
                &row.place,
                format_args!("`repr` must be an integer type, and `{base}` is none"),
            ));
        }
        (None, Kind::Constants) => None,
        (None, Kind::Flags | Kind::Property) => Some(Repr::U64),
        (None, _) => Some(Repr::U32),
        (repr, _) => repr,
    };
    if kind.is_key() && repr != Some(Repr::U32) {
        return Err(Error::at(
            &first.place,
            format_args!("the keys of {name} must be of type cl_uint"),
        ));
    }
    Ok(Group { name: name.to_owned(), kind, repr, row, constants: vec![first] })
}

/// Names of one value are one query, so what the table says of one fills the gaps of the others.
pub(crate) fn share_rows_between_aliases(group: &mut Group) {
    let mut described = BTreeMap::new();
    for constant in group.constants.iter().filter(|constant| constant.row.c_type.is_some()) {
        let best = described.entry(constant.value).or_insert_with(|| constant.row.clone());
        if best.doc.is_none() {
            *best = constant.row.clone();
        }
    }
    for Constant { value, row, .. } in &mut group.constants {
        let Some(other) = described.get(value).cloned() else { continue };
        if row.c_type.is_none() && row.form.is_none() {
            (row.c_type, row.form, row.values, row.input) =
                (other.c_type, other.form, other.values, other.input);
            (row.place, row.is_built_in) = (other.place, other.is_built_in);
        }
        if row.doc.is_none() {
            (row.doc, row.unit, row.topic) =
                (other.doc, row.unit.take().or(other.unit), row.topic.take().or(other.topic));
        }
    }
}

fn check_user_rows(model: &mut Model, headers: &Headers, tables: &Tables) {
    for (name, row) in tables.queries.values().flatten() {
        if !row.is_built_in && !headers.values.contains_key(name) {
            model.warnings.push(format!(
                "{}: the headers do not define {name}, so its row has no effect",
                row.place
            ));
        }
    }
}
