//! The fourth stage: what has been published, so that regenerating breaks no user.
//!
//! [`Lock::restore`] puts back what the headers have dropped, before names are chosen. [`Lock::verify`] then
//! stops at anything else that has changed.

pub(crate) mod compare;
mod file;
mod restore;
mod upgrade;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::Version;
use crate::group::model::{Model, Origin};
use crate::read::Value;
use crate::read::c_type::CType;
use crate::read::declarations::Definition;
use crate::read::repr::Repr;
use crate::read::tables::{Form, Kind, QueryRow};
use crate::resolve::api::{Api, Layer};
use crate::text::as_number;

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Lock {
    version: u32,
    /// Whether it was read from generated sources, which do not show everything.
    #[serde(skip)]
    is_inferred: bool,
    /// The names behind the feature `beta`. They promise nothing, and are listed so that `--extend` knows them.
    provisional: BTreeSet<String>,
    /// Format version 1 has these instead of `types`.
    aliases: BTreeMap<String, String>,
    pub types: BTreeMap<String, Definition>,
    pub functions: BTreeMap<String, PublishedFunction>,
    pub macros: BTreeMap<String, PublishedMacro>,
    /// The fields of each struct that an accessor returns.
    results: BTreeMap<String, String>,
    pub groups: BTreeMap<String, PublishedGroup>,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PublishedFunction {
    #[serde(rename = "type")]
    ty: CType,
    since: Option<Version>,
    extension: Option<String>,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PublishedMacro {
    value: Value,
    #[serde(rename = "type")]
    ty: String,
    /// Whether it is there without the C API too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    plain: bool,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PublishedGroup {
    kind: Kind,
    repr: Option<Repr>,
    pub rust: Option<String>,
    #[serde(default, skip_serializing)]
    names: BTreeMap<String, PublishedName>,
}

#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct PublishedName {
    #[serde(with = "as_number")]
    value: i128,
    /// The type of the constant with the C name.
    #[serde(rename = "type")]
    ty: Option<String>,
    rust: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    alias: bool,
    accessor: Option<String>,
    /// Absent for a query that is still waiting for its type.
    result: Option<String>,
    /// The row that keeps that result for the query, should its name leave the headers and its row the table.
    c_type: Option<String>,
    form: Option<Form>,
    values: Option<String>,
    input: Option<String>,
}

/// Which items of an API are promised.
#[derive(Clone, Copy)]
pub(crate) struct Scope {
    pub layer: Layer,
    pub accessors: bool,
    pub beta: bool,
}

impl Lock {
    pub(crate) fn of(api: &Api, scope: Scope) -> Self {
        let counts = |origin: &Origin, layer: Layer| {
            layer <= scope.layer && !origin.is_built_in && (scope.beta || !origin.beta)
        };
        let model = &api.model;
        let mut lock = Self::default();
        for (name, definition) in &model.types.0 {
            if api.types.get(name).is_some_and(|item| counts(&item.origin, item.layer)) {
                lock.types.insert(name.clone(), definition.clone());
            }
        }
        for (name, function) in
            model.functions.iter().filter(|(_, f)| counts(&f.origin, Layer::Functions))
        {
            let ty = CType::Function(Box::new(function.signature.clone()));
            let Origin { since, extension, .. } = function.origin.clone();
            lock.functions.insert(name.clone(), PublishedFunction { ty, since, extension });
        }
        let constants =
            api.constants.iter().filter(|constant| counts(&constant.origin, constant.layer));
        let types: BTreeMap<&String, &String> =
            constants.map(|constant| (&constant.name, &constant.ty)).collect();
        for (name, item) in &model.macros {
            if let Some(&ty) = types.get(name) {
                let published = PublishedMacro {
                    value: item.value.clone(),
                    ty: ty.clone(),
                    plain: item.is_vendor_s,
                };
                lock.macros.insert(name.clone(), published);
            }
        }
        for (group, constant) in
            model.constants().filter(|(_, constant)| counts(&constant.origin, Layer::Enums))
        {
            let new_group = || PublishedGroup {
                kind: group.kind,
                repr: group.repr,
                rust: None,
                names: BTreeMap::new(),
            };
            let ty = types.get(&constant.name).map(|&ty| ty.clone());
            let published = PublishedName { value: constant.value, ty, ..PublishedName::default() };
            lock.groups
                .entry(group.name.clone())
                .or_insert_with(new_group)
                .names
                .insert(constant.name.clone(), published);
        }
        for (family, member) in api
            .families
            .iter()
            .flat_map(|family| family.members.iter().map(move |member| (family, member)))
        {
            let Some(group) = lock.groups.get_mut(&member.group) else { continue };
            let Some(name) = group.names.get_mut(&member.constant.name) else { continue };
            group.rust = Some(family.rust.clone());
            (name.rust, name.alias) = (Some(member.rust.clone()), member.variant.is_some());
            if let Some(accessor) = member.accessor.as_ref().filter(|_| scope.accessors) {
                let QueryRow { c_type, form, values, input, .. } = member.constant.row.clone();
                (name.c_type, name.form, name.values, name.input) = (c_type, form, values, input);
                name.accessor = Some(accessor.name.clone());
                name.result = (!accessor.is_untyped).then(|| accessor.result.clone());
            }
        }
        for (name, result) in
            api.results.iter().filter(|(_, it)| scope.accessors && (scope.beta || !it.origin.beta))
        {
            let fields: Vec<_> =
                result.fields.iter().map(|field| format!("{}: {}", field.name, field.ty)).collect();
            lock.results.insert(name.clone(), fields.join(", "));
        }
        lock
    }

    pub(crate) fn list_provisional(&mut self, model: &Model) {
        let extensions =
            model.extensions.iter().filter(|(_, extension)| extension.beta).map(|(name, _)| name);
        let groups = model.groups.keys().filter(|group| !self.groups.contains_key(*group));
        let items = model.origins().filter(|(_, origin)| origin.beta).map(|(name, _)| name);
        self.provisional = extensions.chain(groups).chain(items).cloned().collect();
    }
}
