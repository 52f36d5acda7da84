//! The model as JSON. `docs/export.md` describes the format.

mod types;

use std::collections::BTreeMap;

use serde::Serialize;

use crate::group::model::{Constant, Function, Group, Origin};
use crate::lock::Lock;
use crate::read::c_type::CType;
use crate::read::repr::{Repr, Value};
use crate::read::tables::{Form, Kind, Tables};
use crate::resolve::api::{Accessor, Api};
use crate::version::Version;

const FORMAT_VERSION: u32 = 1;

#[derive(Serialize)]
struct Export<'a> {
    version: u32,
    groups: Vec<GroupEntry<'a>>,
    queries: Vec<QueryEntry<'a>>,
    constants: Vec<ConstantEntry<'a>>,
    macros: Vec<MacroEntry<'a>>,
    functions: Vec<FunctionEntry<'a>>,
    types: Vec<types::TypeEntry>,
    extensions: Vec<ExtensionEntry<'a>>,
    skipped: Vec<SkippedEntry<'a>>,
}

#[derive(Serialize)]
struct OriginEntry {
    since: Option<Version>,
    extension: Option<String>,
    beta: bool,
}

impl From<&Origin> for OriginEntry {
    fn from(origin: &Origin) -> Self {
        Self { since: origin.since, extension: origin.extension.clone(), beta: origin.beta }
    }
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
    #[serde(flatten)]
    origin: OriginEntry,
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
    accessor: Option<&'a str>,
    rust_type: Option<&'a str>,
}

#[derive(Serialize)]
struct MacroEntry<'a> {
    name: &'a str,
    value: serde_json::Value,
    #[serde(flatten)]
    origin: OriginEntry,
}

#[derive(Serialize)]
struct FunctionEntry<'a> {
    name: &'a str,
    #[serde(flatten)]
    origin: OriginEntry,
    deprecated: Option<Version>,
    result: &'a CType,
    parameters: Vec<ParameterEntry<'a>>,
}

#[derive(Serialize)]
struct ParameterEntry<'a> {
    name: &'a str,
    #[serde(rename = "type")]
    ty: &'a CType,
}

#[derive(Serialize)]
struct ExtensionEntry<'a> {
    name: &'a str,
    version: Option<String>,
    beta: bool,
}

#[derive(Serialize)]
struct SkippedEntry<'a> {
    name: &'a str,
    reason: &'a str,
}

pub(crate) fn export(api: &Api, tables: &Tables, built_in: &Lock) -> String {
    let model = &api.model;
    let members = api.families.iter().flat_map(|family| &family.members);
    let accessors: BTreeMap<(&str, &str), &Accessor> = members
        .filter_map(|member| {
            Some(((&*member.group, &*member.constant.name), member.accessor.as_ref()?))
        })
        .collect();
    let accessor = |(group, constant): (&Group, &Constant)| {
        accessors.get(&(&*group.name, &*constant.name)).copied()
    };
    // `queries`, `constants` and `skipped` together account for every macro.
    let mut skipped: BTreeMap<&str, &str> =
        model.skipped.iter().map(|(name, it)| (&**name, &*it.reason)).collect();
    skipped.extend(
        model.macros.keys().map(|name| (name.as_str(), "in no group: it is under `macros`")),
    );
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
        queries: queries.into_iter().map(|query| query_entry(query, accessor(query))).collect(),
        constants: constants.into_iter().map(constant_entry).collect(),
        macros: (model.macros.iter())
            .map(|(name, item)| MacroEntry {
                name,
                value: json_value(&item.value),
                origin: (&item.origin).into(),
            })
            .collect(),
        functions: model.functions.iter().map(function_entry).collect(),
        types: types::entries(model, tables, built_in),
        extensions: (model.extensions.iter())
            .map(|(name, it)| ExtensionEntry {
                name,
                version: it.revision.map(|own| own.to_string()),
                beta: it.beta,
            })
            .collect(),
        skipped: skipped.into_iter().map(|(name, reason)| SkippedEntry { name, reason }).collect(),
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
        origin: (&constant.origin).into(),
    }
}

fn query_entry<'a>(
    (group, constant): (&'a Group, &'a Constant),
    accessor: Option<&'a Accessor>,
) -> QueryEntry<'a> {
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
        accessor: accessor.map(|accessor| accessor.name.as_str()),
        rust_type: accessor.map(|accessor| accessor.result.as_str()),
    }
}

fn function_entry<'a>((name, function): (&'a String, &'a Function)) -> FunctionEntry<'a> {
    let parameters = function.signature.parameters.iter();
    FunctionEntry {
        name,
        origin: (&function.origin).into(),
        deprecated: function.deprecated,
        result: &function.signature.result,
        parameters: parameters.map(|(name, ty)| ParameterEntry { name, ty }).collect(),
    }
}

/// JSON has no number for infinity or NaN, so those are text.
fn json_value(value: &Value) -> serde_json::Value {
    let float =
        |number: f64| if number.is_finite() { number.into() } else { number.to_string().into() };
    match value {
        Value::Integer(number, _) => serde_json::Number::from_i128(*number).into(),
        Value::Float(number) => float((*number).into()),
        Value::Double(number) => float(*number),
        Value::Text(text) => text.as_str().into(),
    }
}
