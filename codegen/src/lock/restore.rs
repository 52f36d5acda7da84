//! Puts back the published names that the headers have dropped.

use std::collections::{BTreeMap, BTreeSet};

use super::{Lock, PublishedGroup};
use crate::group::model::{Constant, Function, Group, Macro, Model, Origin, Published};
use crate::group::{share_rows_between_aliases, with_row};
use crate::read::c_type::CType;
use crate::read::tables::{QueryRow, Tables};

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
                is_built_in: false,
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

    /// Makes the model hold all that this lock has, as this lock has it, and marks those items as built in.
    pub(crate) fn mark_as_built_in(&self, model: &mut Model, tables: &Tables) {
        self.restore(model, tables, &[]);
        model.types.0.extend(self.types.clone());
        let mark = |name: &String, origin: &mut Origin, is_published: bool| {
            // Releases before the beta guard have provisional names in the open.
            let is_provisional = |name: &String| self.provisional.contains(name);
            origin.is_built_in = is_published || is_provisional(name);
            origin.beta |= !is_published
                && (is_provisional(name) || origin.extension.as_ref().is_some_and(is_provisional));
        };
        for group in model.groups.values_mut() {
            let published = self.groups.get(&group.name);
            group.is_built_in = published.is_some() || self.provisional.contains(&group.name);
            if let Some(published) = published {
                (group.kind, group.repr) = (published.kind, published.repr);
            }
            for Constant { name, origin, .. } in &mut group.constants {
                // A plain constant is one item, whichever group the headers at hand put it in.
                let has_it = |group: &PublishedGroup| {
                    group.names.get(name).is_some_and(|it| it.rust.is_none())
                };
                let is_published = published.is_some_and(|group| group.names.contains_key(name));
                mark(name, origin, is_published || self.groups.values().any(has_it));
            }
        }
        model
            .macros
            .iter_mut()
            .for_each(|(name, item)| mark(name, &mut item.origin, self.macros.contains_key(name)));
        model
            .functions
            .iter_mut()
            .for_each(|(name, it)| mark(name, &mut it.origin, self.functions.contains_key(name)));
        model
            .type_origins
            .iter_mut()
            .for_each(|(name, origin)| mark(name, origin, self.types.contains_key(name)));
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
        let row = QueryRow {
            c_type: entry.c_type.clone(),
            form: entry.form,
            values: entry.values.clone(),
            input: entry.input.clone(),
            accessor: entry.accessor.clone(),
            is_built_in: true,
            ..QueryRow::default()
        };
        group.constants.push(with_row(Constant { row, ..constant }, &group.name, tables));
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
