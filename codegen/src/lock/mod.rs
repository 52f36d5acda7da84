//! The fourth stage: what has been published, so that regenerating breaks no user.
//!
//! [`Lock::restore`] puts back what the headers have dropped, before names are chosen. [`Lock::breaks`] then
//! finds anything else that has changed.

pub(crate) mod compare;
mod file;
pub(crate) mod restore;

use std::collections::{BTreeMap, BTreeSet};

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::group::model::Origin;
use crate::read::c_type::CType;
use crate::read::declarations::Definition;
use crate::read::repr::{Repr, Value};
use crate::read::tables::{Form, Kind, QueryRow};
use crate::resolve::api::{Api, Layer};
use crate::text::as_number;
use crate::version::{Revision, Version};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Lock {
    /// Format version 2 may list names here, which promise nothing.
    #[serde(rename = "provisional")]
    _provisional: IgnoredAny,
    /// Format version 1 has these instead of `types`.
    aliases: BTreeMap<String, String>,
    pub extensions: BTreeMap<String, Entry<PublishedExtension>>,
    pub types: BTreeMap<String, Entry<Definition>>,
    pub functions: BTreeMap<String, Entry<PublishedFunction>>,
    pub macros: BTreeMap<String, Entry<PublishedMacro>>,
    /// The fields of each struct that an accessor returns, unless it is provisional.
    results: BTreeMap<String, String>,
    pub groups: BTreeMap<String, PublishedGroup>,
}

/// An item, and where it stands.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Entry<T> {
    #[serde(flatten)]
    pub item: T,
    /// Its core version, such as `1.2`, or else its extension.
    pub from: Option<String>,
    #[serde(default, skip_serializing_if = "State::is_final")]
    pub state: State,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum State {
    #[default]
    Final,
    /// It promises nothing, and is listed only so that its changes can be shown.
    Provisional,
    /// It was published, and the headers have made it provisional since.
    Demoted,
    /// It was published, and the headers have dropped it since.
    Removed,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct PublishedExtension {
    pub version: Option<Revision>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct PublishedFunction {
    #[serde(rename = "type")]
    pub ty: CType,
    /// Format version 2 has these instead of `from`.
    #[serde(skip_serializing)]
    since: Option<Version>,
    #[serde(skip_serializing)]
    extension: Option<String>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct PublishedMacro {
    value: Value,
    #[serde(rename = "type")]
    ty: String,
    /// Whether it is there without the C API too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    plain: bool,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PublishedGroup {
    pub kind: Kind,
    repr: Option<Repr>,
    pub rust: Option<String>,
    #[serde(default, skip_serializing)]
    pub names: BTreeMap<String, Entry<PublishedName>>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(crate) struct PublishedName {
    #[serde(with = "as_number")]
    pub value: i128,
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
    pub c_type: Option<String>,
    form: Option<Form>,
    values: Option<String>,
    input: Option<String>,
}

impl State {
    fn is_final(&self) -> bool {
        *self == Self::Final
    }
}

impl PublishedGroup {
    pub(crate) fn is_promised(&self) -> bool {
        self.names.values().any(Entry::is_promised)
    }
}

impl<T> Entry<T> {
    fn new(item: T, origin: &Origin) -> Self {
        let from = origin.since.map(|since| since.to_string()).or(origin.extension.clone());
        let state = match origin {
            Origin { beta: true, .. } => State::Provisional,
            Origin { removed: true, .. } => State::Removed,
            Origin { demoted: true, .. } => State::Demoted,
            _ => State::Final,
        };
        Self { item, from, state }
    }

    fn is_promised(&self) -> bool {
        self.state != State::Provisional
    }
}

/// Which items of an API are generated.
#[derive(Clone, Copy)]
pub(crate) struct Scope {
    pub layer: Layer,
    pub accessors: bool,
    /// If not, an extension is listed only if one of the items belongs to it.
    pub has_all_extensions: bool,
}

impl Lock {
    pub(crate) fn new(api: &Api, scope: Scope) -> Self {
        let counts = |origin: &Origin, layer: Layer| layer <= scope.layer && !origin.is_built_in;
        let model = &api.model;
        let mut lock = Self::default();
        for (name, definition) in &model.types.named {
            if let Some(item) = api.types.get(name).filter(|it| counts(&it.origin, it.layer)) {
                lock.types.insert(name.clone(), Entry::new(definition.clone(), &item.origin));
            }
        }
        for (name, function) in
            model.functions.iter().filter(|(_, f)| counts(&f.origin, Layer::Functions))
        {
            let ty = CType::Function(Box::new(function.signature.clone()));
            let published = PublishedFunction { ty, since: None, extension: None };
            let entry = Entry::new(published, &function.origin);
            // Its extension decides which table it is in.
            let from = function.origin.extension.clone().or(entry.from);
            lock.functions.insert(name.clone(), Entry { from, ..entry });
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
                lock.macros.insert(name.clone(), Entry::new(published, &item.origin));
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
            let QueryRow { c_type, form, values, input, .. } = constant.row.clone();
            let value = constant.value;
            let published =
                PublishedName { value, ty, c_type, form, values, input, ..Default::default() };
            lock.groups
                .entry(group.name.clone())
                .or_insert_with(new_group)
                .names
                .insert(constant.name.clone(), Entry::new(published, &constant.origin));
        }
        for (family, member) in api
            .families
            .iter()
            .flat_map(|family| family.members.iter().map(move |member| (family, member)))
        {
            let Some(group) = lock.groups.get_mut(&member.group) else { continue };
            let Some(Entry { item: name, .. }) = group.names.get_mut(&member.constant.name) else {
                continue;
            };
            group.rust = Some(family.rust.clone());
            (name.rust, name.alias) = (Some(member.rust.clone()), member.variant.is_some());
            if let Some(accessor) = member.accessor.as_ref().filter(|_| scope.accessors) {
                name.accessor = Some(accessor.name.clone());
                name.result = (!accessor.is_untyped).then(|| accessor.result.clone());
            }
        }
        for (name, result) in
            api.results.iter().filter(|(_, it)| scope.accessors && !it.origin.beta)
        {
            let fields: Vec<_> =
                result.fields.iter().map(|field| format!("{}: {}", field.name, field.ty)).collect();
            lock.results.insert(name.clone(), fields.join(", "));
        }
        let sources: BTreeSet<String> = lock.standings().filter_map(|it| it.1.cloned()).collect();
        for (name, extension) in &model.extensions {
            if scope.has_all_extensions || sources.contains(name) {
                let origin = Origin { beta: extension.beta, ..Origin::default() };
                let published = PublishedExtension { version: extension.revision };
                lock.extensions.insert(name.clone(), Entry::new(published, &origin));
            }
        }
        lock
    }

    /// The lock without its provisional items.
    pub(crate) fn promised(&self) -> Self {
        let mut lock = self.clone();
        lock.types.retain(|_, entry| entry.is_promised());
        lock.functions.retain(|_, entry| entry.is_promised());
        lock.macros.retain(|_, entry| entry.is_promised());
        lock.groups.retain(|_, group| {
            group.names.retain(|_, entry| entry.is_promised());
            !group.names.is_empty()
        });
        lock
    }

    /// The name, the version or extension, and the state of each constant, type and function.
    pub(crate) fn standings(&self) -> impl Iterator<Item = (&String, Option<&String>, State)> {
        fn of<T>(
            entries: &BTreeMap<String, Entry<T>>,
        ) -> impl Iterator<Item = (&String, Option<&String>, State)> {
            entries.iter().map(|(name, entry)| (name, entry.from.as_ref(), entry.state))
        }
        let constants = self.groups.values().flat_map(|group| of(&group.names));
        constants.chain(of(&self.macros)).chain(of(&self.types)).chain(of(&self.functions))
    }

    fn definitions(&self) -> impl Iterator<Item = (String, Definition)> {
        self.types.iter().map(|(name, entry)| (name.clone(), entry.item.clone()))
    }
}
