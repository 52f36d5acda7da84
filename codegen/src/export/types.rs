//! The entries of `types`: every type that the headers declare, and every other one that the JSON mentions.

use std::collections::BTreeSet;

use serde::Serialize;

use super::OriginEntry;
use crate::group::model::{Model, Origin};
use crate::lock::Lock;
use crate::read::c_type::{CType, Scalar};
use crate::read::declarations::{Definition, Types};
use crate::read::tables::Tables;

#[derive(Serialize)]
pub(super) struct TypeEntry {
    name: String,
    kind: &'static str,
    size: Option<usize>,
    align: Option<usize>,
    signed: Option<bool>,
    /// What an alias stands for, or a vector's array.
    #[serde(rename = "type")]
    target: Option<CType>,
    fields: Option<Vec<FieldEntry>>,
    #[serde(flatten)]
    origin: OriginEntry,
}

#[derive(Serialize)]
struct FieldEntry {
    name: String,
    #[serde(rename = "type")]
    ty: CType,
    offset: usize,
}

pub(super) fn entries(model: &Model, tables: &Tables, built_in: &Lock) -> Vec<TypeEntry> {
    let mut types = model.types.clone();
    let rows =
        model.constants().flat_map(|(_, constant)| [&constant.row.c_type, &constant.row.input]);
    let mentioned: Vec<CType> = rows.flatten().filter_map(|text| text.parse().ok()).collect();
    // What the tables name and the headers do not declare.
    let mut waiting = mentioned.clone();
    while let Some(ty) = waiting.pop() {
        for name in ty.names() {
            if types.get(name).is_none()
                && let Some(definition) = undeclared(name, model, tables, built_in)
            {
                waiting.extend(definition.parts().into_iter().cloned());
                types.named.insert(name.to_owned(), definition);
            }
        }
    }
    let signatures = model.functions.values().flat_map(|function| function.signature.types());
    let used = types.named.values().flat_map(Definition::parts).chain(signatures).chain(&mentioned);
    let names: BTreeSet<&str> = used
        .flat_map(CType::names)
        .chain(types.named.keys().map(String::as_str))
        .chain(["void"])
        .collect();
    let no_origin = Origin::default();
    names
        .into_iter()
        .map(|name| entry(name, &types, model.type_origins.get(name).unwrap_or(&no_origin)))
        .collect()
}

fn undeclared(name: &str, model: &Model, tables: &Tables, built_in: &Lock) -> Option<Definition> {
    let stand_in = Some(tables.stand_in(name, &model.types)).filter(|stand_in| *stand_in != name);
    let group = || Some(Scalar::named(model.groups.get(name)?.repr?.name())?.c);
    let alias = stand_in.or_else(group).and_then(|target| target.parse().ok());
    alias
        .map(Definition::Alias)
        .or_else(|| built_in.types.get(name).map(|entry| entry.item.clone()))
}

fn entry(name: &str, types: &Types, origin: &Origin) -> TypeEntry {
    let (definition, scalar) = (types.get(name), Scalar::named(name));
    let layout = types.layout(&CType::Named(name.to_owned()));
    let (kind, target, record) = match (definition, scalar) {
        (Some(Definition::Alias(target)), _) => ("alias", Some(target), None),
        (Some(Definition::Vector(array)), _) => ("vector", Some(array), None),
        (Some(Definition::Struct(record)), _) => ("struct", None, Some(record)),
        (Some(Definition::Union(record)), _) => ("union", None, Some(record)),
        (None, Some(scalar)) if scalar.is_float() => ("float", None, None),
        (None, Some(_)) => ("integer", None, None),
        (None, None) => ("opaque", None, None),
    };
    let offsets =
        definition.and_then(|definition| types.arrange(definition)).map(|(_, offsets)| offsets);
    let fields = record.zip(offsets).map(|(record, offsets)| {
        let fields = record.fields.iter().zip(offsets);
        fields
            .map(|(field, offset)| FieldEntry {
                name: field.name.clone(),
                ty: field.ty.clone(),
                offset,
            })
            .collect()
    });
    TypeEntry {
        name: name.to_owned(),
        kind,
        size: layout.map(|layout| layout.size),
        align: layout.map(|layout| layout.align),
        signed: scalar.filter(|_| kind == "integer").map(Scalar::is_signed),
        target: target.cloned(),
        fields,
        origin: origin.into(),
    }
}
