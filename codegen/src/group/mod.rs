//! The second stage: sorts the constants into groups. Headings propose, and the tables correct.

mod declared;
mod heading;
pub(crate) mod model;
pub(crate) mod spelling;

use std::collections::BTreeMap;

use self::heading::{Heading, HeadingReader, Outline, is_info_group};
use self::model::{Constant, Group, Loss, Macro, Model, Origin, PLAIN_GROUP, STATUS_GROUP};
use crate::error::{Error, Result};
use crate::read::declarations::{Enumerator, Types};
use crate::read::header::{self, Header};
use crate::read::headers::{Headers, is_about_an_extension};
use crate::read::repr::{Repr, Value};
use crate::read::tables::{Kind, Tables};
use crate::text::matches_pattern;
use crate::version::Revision;

/// Khronos numbers extensions' status codes from here down, and nothing else.
const FIRST_EXTENSION_STATUS: i128 = -1000;
/// No key of a core group is lower than `CL_PLATFORM_PROFILE`.
const LOWEST_KEY: i128 = 0x0900;

pub(crate) fn group(headers: &Headers, tables: &Tables) -> Result<Model> {
    let corrections = Corrections::new(tables);
    let reader = HeadingReader::new(headers, tables);
    let outlines: Vec<_> = headers.files.iter().map(|header| reader.outline(header)).collect();
    let types = &headers.declarations.types;
    let found = constants(headers, &outlines);
    spelling::check_groups(
        headers,
        tables,
        &found.iter().flat_map(|it| &it.heading.groups).collect(),
    )?;
    let mut model = Model::default();
    for Found { name, value, origin, heading, header } in found {
        let is_vendor_s = header.origin != header::Origin::Khronos && !is_about_an_extension(name);
        let integer = match value {
            Value::Integer(integer, _)
                if !header.is_about_numbers() && !is_about_an_extension(name) =>
            {
                integer
            }
            _ => {
                model.macros.insert(name.to_owned(), Macro { value, origin, is_vendor_s });
                continue;
            }
        };
        let constant =
            Constant { name: name.to_owned(), value: integer, origin, ..Constant::default() };
        let mut groups = corrections.groups_of(name);
        if groups.is_empty() {
            groups = proposed_groups(&constant, &heading, tables);
        }
        if groups.is_empty() && !name.starts_with("CL_") {
            model
                .macros
                .insert(constant.name, Macro { value, origin: constant.origin, is_vendor_s });
            continue;
        }
        if groups.is_empty() {
            model.warnings.push(format!(
                "{}: {name} stands under no known heading, so it becomes a plain constant; to group it, \
                 list it under `members` of a group in a table",
                constant.origin.location
            ));
            groups.push(PLAIN_GROUP);
        }
        for name in groups {
            // A name that a newer group reuses is, in that group, no older than the group.
            let site = headers.declarations.sites.get(name);
            let group_since = site.and_then(|site| outlines[site.header].at(site.line).0.since);
            let mut constant = constant.clone();
            constant.origin.since =
                constant.origin.since.map(|since| since.max(group_since.unwrap_or(since)));
            let constant = with_row(constant, name, tables);
            if let Some(group) = model.groups.get_mut(name) {
                group.constants.push(constant);
            } else {
                model
                    .groups
                    .insert(name.to_owned(), new_group(name, &heading, constant, types, tables)?);
            }
        }
    }
    for group in model.groups.values_mut() {
        share_rows_between_aliases(group);
        keep_sign_bits_to_themselves(group, headers);
    }
    describe_properties_as_queries(&mut model);
    for (name, skipped) in &headers.skipped {
        model.skip(
            name,
            &skipped.reason,
            skipped.lost_at.clone().map_or(Loss::Nothing, Loss::Name),
        );
    }
    declared::add_declarations(&mut model, headers, &outlines, tables);
    mark_provisional(&mut model, tables);
    Ok(model)
}

/// A property key often has the name of the query that reads it back.
fn describe_properties_as_queries(model: &mut Model) {
    let queries = model.constants().filter(|(group, _)| group.kind == Kind::Query);
    let docs: BTreeMap<String, String> =
        queries.filter_map(|(_, it)| Some((it.name.clone(), it.row.doc.clone()?))).collect();
    let properties = model.groups.values_mut().filter(|group| group.kind == Kind::Property);
    for Constant { name, row, .. } in properties.flat_map(|group| &mut group.constants) {
        row.doc = row.doc.take().or_else(|| docs.get(name).cloned());
    }
}

/// `(1 << 31)` is a negative `int`. As a flag it means that one bit, and not all the higher ones too.
fn keep_sign_bits_to_themselves(group: &mut Group, headers: &Headers) {
    for Constant { name, value, .. } in &mut group.constants {
        let is_int = matches!(headers.values.get(name), Some(Value::Integer(_, Repr::I32)))
            || !headers.values.contains_key(name) && *value < i16::MIN.into();
        if group.kind == Kind::Flags && is_int && !headers.negated.contains(name) {
            *value = Repr::U32.convert(*value);
        }
    }
}

/// Old releases have no beta guard, so the tables say which extensions are not final.
fn mark_provisional(model: &mut Model, tables: &Tables) {
    let is_final = |name: &String| {
        model.extensions.get(name).is_some_and(|it| it.revision >= Some(Revision::FIRST_FINAL))
    };
    let rows = tables.extensions.iter().filter(|(_, row)| row.provisional == Some(true));
    let provisional: Vec<&String> = rows.map(|(name, _)| name).filter(|it| !is_final(it)).collect();
    for (name, extension) in &mut model.extensions {
        extension.beta |= provisional.contains(&name);
    }
    for (_, origin) in model.origins_mut().filter(|(_, origin)| origin.since.is_none()) {
        origin.beta |= origin.extension.as_ref().is_some_and(|own| provisional.contains(&own));
    }
}

/// A macro or an enumerator.
struct Found<'a> {
    name: &'a str,
    value: Value,
    origin: Origin,
    heading: Heading,
    header: &'a Header,
}

/// Each constant once, in header order. Where a name is defined twice, both definitions describe it.
fn constants<'a>(headers: &'a Headers, outlines: &[Outline<'a>]) -> Vec<Found<'a>> {
    let macros = headers.files.iter().zip(outlines).flat_map(|(header, outline)| {
        outline.macros.iter().filter_map(move |(define, section)| {
            let value = headers.values.get(&define.name)?.clone();
            let origin = section.origin(define.guard, header.location(define.line));
            Some(Found {
                name: &define.name,
                value,
                origin,
                heading: section.heading.clone(),
                header,
            })
        })
    });
    let enumerators =
        headers.declarations.enumerators.iter().filter_map(|Enumerator { name, value, owner }| {
            let site = *headers.declarations.sites.get(name)?;
            let header = &headers.files[site.header];
            if header.origin == header::Origin::Included && !header.may_be_constant(name) {
                return None;
            }
            let (guard, section) = outlines[site.header].at(site.line);
            let origin = section.origin(guard, headers.location(site));
            let own_heading = |owner| Heading { groups: vec![owner], ..Heading::default() };
            let heading = owner.clone().map_or(section.heading, own_heading);
            let value = Value::Integer(*value, Repr::fitting(*value));
            Some(Found { name, value, origin, heading, header })
        });
    let mut found: Vec<Found<'a>> = Vec::new();
    let mut positions = BTreeMap::new();
    for next in macros.chain(enumerators) {
        let position = *positions.entry(next.name).or_insert(found.len());
        let Some(first) = found.get_mut(position) else {
            found.push(next);
            continue;
        };
        first.origin.since = first.origin.since.or(next.origin.since);
        first.origin.extension = first.origin.extension.take().or(next.origin.extension);
        first.origin.beta &= next.origin.beta;
        if first.heading.groups.is_empty() {
            first.heading = next.heading;
        }
    }
    found
}

fn proposed_groups<'a>(constant: &Constant, heading: &'a Heading, tables: &Tables) -> Vec<&'a str> {
    let status_codes = i128::from(i16::MIN)..=FIRST_EXTENSION_STATUS;
    if status_codes.contains(&constant.value) && constant.name.starts_with("CL_") {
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
    /// Each pattern with its group.
    patterns: Vec<(&'a str, &'a str)>,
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
            if name.contains('*') {
                corrections.patterns.push((name, group));
            } else {
                corrections.exact.entry(name).or_default().push(group);
            }
        }
        corrections
    }

    fn groups_of(&self, name: &str) -> Vec<&'a str> {
        let mut groups = self.exact.get(name).cloned().unwrap_or_else(|| {
            let matching =
                self.patterns.iter().filter(|(pattern, _)| matches_pattern(name, pattern));
            matching.map(|(_, group)| *group).collect()
        });
        groups.sort_unstable();
        groups.dedup();
        groups
    }
}

pub(crate) fn with_row(mut constant: Constant, group: &str, tables: &Tables) -> Constant {
    if let Some(row) = tables.queries.get(group).and_then(|rows| rows.get(&constant.name)) {
        // A row that names an extension and no version says that the key is not core in this group.
        let origin = &mut constant.origin;
        origin.since = row.since.or(origin.since.filter(|_| row.extension.is_none()));
        origin.extension = row.extension.clone().or(origin.extension.take());
        constant.row = row.clone();
    }
    constant.row.doc = tables.descriptions.get(&constant.name).cloned().or(constant.row.doc);
    constant
}

fn new_group(
    name: &str,
    heading: &Heading,
    first: Constant,
    types: &Types,
    tables: &Tables,
) -> Result<Group> {
    let row = tables.groups.get(name).cloned().unwrap_or_default();
    let declared = Repr::of(name, types);
    let base = row.repr.as_deref().filter(|_| declared.is_none()).unwrap_or(name);
    let derives_from = |ancestor| types.chain(base).any(|link| link == ancestor);
    let is_listed = tables.groups.contains_key(name);
    let has_query_row = tables.queries.get(name).is_some_and(|rows| rows.contains_key(&first.name));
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
    let repr = match (Repr::of(base, types), kind) {
        (None, _) if row.repr.is_some() => {
            return Err(Error::at(
                &row.location,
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
            &first.origin.location,
            format_args!("the keys of {name} must be of type cl_uint"),
        ));
    }
    Ok(Group {
        name: name.to_owned(),
        kind,
        repr,
        row,
        constants: vec![first],
        published: None,
        is_built_in: false,
    })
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
            (row.location, row.is_built_in) = (other.location, other.is_built_in);
        }
        if row.doc.is_none() {
            (row.doc, row.unit, row.topic) =
                (other.doc, row.unit.take().or(other.unit), row.topic.take().or(other.topic));
        }
    }
}
