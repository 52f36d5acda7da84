//! Puts back the published names that the headers have dropped.

use std::collections::{BTreeMap, BTreeSet};

use super::{Lock, PublishedGroup};
use crate::group::model::{Constant, Function, Group, Macro, Model, Origin, Published};
use crate::group::{share_rows_between_aliases, with_row};
use crate::read::c_type::CType;
use crate::read::tables::Tables;

fn removed() -> Origin {
    Origin { removed: true, ..Origin::default() }
}

impl Lock {
    /// A published name also stays outside the beta guard. One that is `accepted` is free to go.
    pub(crate) fn restore(&self, model: &mut Model, tables: &Tables, accepted: &[String]) {
        for (name, definition) in kept(&self.types, accepted) {
            model.types.0.entry(name.clone()).or_insert_with(|| definition.clone());
            model.type_origins.entry(name.clone()).or_insert_with(removed).beta = false;
        }
        for (name, published) in kept(&self.functions, accepted) {
            let CType::Function(signature) = &published.ty else { continue };
            let origin = Origin {
                since: published.since,
                extension: published.extension.clone(),
                ..removed()
            };
            let function = Function { signature: *signature.clone(), deprecated: None, origin };
            model.functions.entry(name.clone()).or_insert(function).origin.beta = false;
        }
        let grouped: BTreeSet<String> =
            model.constants().map(|(_, constant)| constant.name.clone()).collect();
        for (name, published) in
            kept(&self.macros, accepted).filter(|(name, _)| !grouped.contains(*name))
        {
            let item = Macro {
                value: published.value.clone(),
                origin: removed(),
                is_vendor_s: published.plain,
            };
            model.macros.entry(name.clone()).or_insert(item).origin.beta = false;
        }
        for (name, published) in kept(&self.groups, accepted) {
            let group = model.groups.entry(name.clone()).or_insert_with(|| Group {
                name: name.clone(),
                kind: published.kind,
                repr: published.repr,
                row: tables.groups.get(name).cloned().unwrap_or_default(),
                constants: Vec::new(),
                published: None,
            });
            restore_group(group, published, tables, accepted);
        }
        let restored = self.groups.values().flat_map(|group| group.names.keys());
        for name in
            restored.chain(self.macros.keys()).chain(self.types.keys()).chain(self.functions.keys())
        {
            if !accepted.contains(name) {
                model.skipped.remove(name);
            }
        }
    }
}

fn kept<'a, T>(
    entries: &'a BTreeMap<String, T>,
    accepted: &[String],
) -> impl Iterator<Item = (&'a String, &'a T)> {
    entries.iter().filter(move |(name, _)| !accepted.contains(name))
}

fn restore_group(
    group: &mut Group,
    published: &PublishedGroup,
    tables: &Tables,
    accepted: &[String],
) {
    group.published.clone_from(&published.rust);
    let present: BTreeSet<String> =
        group.constants.iter().map(|constant| constant.name.clone()).collect();
    for (name, entry) in
        kept(&published.names, accepted).filter(|(name, _)| !present.contains(*name))
    {
        let constant = Constant {
            name: name.clone(),
            value: entry.value,
            origin: removed(),
            ..Constant::default()
        };
        group.constants.push(with_row(constant, &group.name, tables));
    }
    for constant in &mut group.constants {
        if let Some(entry) = published.names.get(&constant.name) {
            constant.origin.beta = false;
            constant.published =
                Some(Published { rust: entry.rust.clone(), is_alias: entry.alias });
        }
    }
    share_rows_between_aliases(group);
}
