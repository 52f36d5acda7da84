//! The model as JSON. `docs/export.md` describes the format.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::Version;
use crate::model::{Constant, Group, Kind, Model, Repr};
use crate::table::Form;

const FORMAT_VERSION: u32 = 1;

#[derive(Serialize)]
struct Export<'a> {
    version: u32,
    groups: Vec<GroupEntry<'a>>,
    queries: Vec<QueryEntry<'a>>,
    constants: Vec<ConstantEntry<'a>>,
    skipped: Vec<SkippedEntry<'a>>,
}

#[derive(Serialize)]
struct GroupEntry<'a> {
    name: &'a str,
    kind: Kind,
    repr: Option<Repr>,
    function: &'a Option<String>,
    description: &'a Option<String>,
}

#[derive(Serialize)]
struct ConstantEntry<'a> {
    name: &'a str,
    value: i128,
    group: &'a str,
    kind: Kind,
    since: Option<Version>,
    extension: &'a Option<String>,
    beta: bool,
}

#[derive(Serialize)]
struct QueryEntry<'a> {
    #[serde(flatten)]
    constant: ConstantEntry<'a>,
    function: &'a Option<String>,
    c_type: &'a Option<String>,
    form: Option<Form>,
    values: &'a Option<String>,
    input: &'a Option<String>,
    unit: &'a Option<String>,
    deprecated: Option<Version>,
    description: &'a Option<String>,
}

#[derive(Serialize)]
struct SkippedEntry<'a> {
    name: &'a str,
    reason: &'a str,
}

pub(crate) fn export(model: &Model, skipped: &BTreeMap<String, &'static str>) -> String {
    let (queries, constants): (Vec<_>, Vec<_>) = model
        .constants()
        .partition(|(group, constant)| group.kind.is_key() && !constant.is_terminator());
    let export = Export {
        version: FORMAT_VERSION,
        groups: (model.groups.values())
            .map(|Group { name, kind, repr, row, .. }| GroupEntry {
                name,
                kind: *kind,
                repr: *repr,
                function: &row.function,
                description: &row.doc,
            })
            .collect(),
        queries: queries.into_iter().map(query_entry).collect(),
        constants: constants.into_iter().map(constant_entry).collect(),
        skipped: skipped.iter().map(|(name, reason)| SkippedEntry { name, reason }).collect(),
    };
    // Strings, numbers and lists always serialise.
    serde_json::to_string_pretty(&export).unwrap_or_default()
}

fn constant_entry<'a>((group, constant): (&'a Group, &'a Constant)) -> ConstantEntry<'a> {
    ConstantEntry {
        name: &constant.name,
        value: constant.value,
        group: &group.name,
        kind: if constant.is_terminator() { Kind::Constants } else { group.kind },
        since: constant.since,
        extension: &constant.extension,
        beta: constant.beta,
    }
}

fn query_entry<'a>((group, constant): (&'a Group, &'a Constant)) -> QueryEntry<'a> {
    let row = &constant.row;
    QueryEntry {
        constant: constant_entry((group, constant)),
        function: &group.row.function,
        c_type: &row.c_type,
        form: row.form,
        values: &row.values,
        input: &row.input,
        unit: &row.unit,
        deprecated: row.deprecated,
        description: &row.doc,
    }
}
