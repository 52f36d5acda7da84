//! Puts back the published names that the headers have dropped.

use std::collections::{BTreeMap, BTreeSet};

use super::{Entry, Lock, PublishedGroup, State};
use crate::group::model::{Constant, Function, Group, Macro, Model, Origin, Published};
use crate::group::{share_rows_between_aliases, with_row};
use crate::read::c_type::CType;
use crate::read::tables::{QueryRow, Tables};

/// The C names that are not put back.
pub(crate) type Released = BTreeSet<String>;

fn removed<T>(entry: &Entry<T>) -> Origin {
    let since = entry.from.as_ref().and_then(|from| from.parse().ok());
    let extension = entry.from.clone().filter(|_| since.is_none());
    Origin { since, extension, removed: true, ..Origin::default() }
}

/// A published name stays outside the beta guard.
fn keep_final(origin: &mut Origin) {
    origin.demoted |= std::mem::take(&mut origin.beta);
}

impl Lock {
    pub(crate) fn restore(&self, model: &mut Model, tables: &Tables, released: &Released) {
        for (name, entry) in kept(&self.types, released) {
            model.types.named.entry(name.clone()).or_insert_with(|| entry.item.clone());
            keep_final(model.type_origins.entry(name.clone()).or_insert_with(|| removed(entry)));
        }
        for (name, entry) in kept(&self.functions, released) {
            let CType::Function(signature) = &entry.item.ty else { continue };
            let signature = *signature.clone();
            let function = Function { signature, deprecated: None, origin: removed(entry) };
            keep_final(&mut model.functions.entry(name.clone()).or_insert(function).origin);
        }
        let grouped: BTreeSet<String> =
            model.constants().map(|(_, constant)| constant.name.clone()).collect();
        for (name, entry) in kept(&self.macros, released).filter(|it| !grouped.contains(it.0)) {
            let value = entry.item.value.clone();
            let item = Macro { value, origin: removed(entry), is_vendor_s: entry.item.plain };
            keep_final(&mut model.macros.entry(name.clone()).or_insert(item).origin);
        }
        for (name, published) in &self.groups {
            if released.contains(name) || kept(&published.names, released).next().is_none() {
                continue;
            }
            let group = model.groups.entry(name.clone()).or_insert_with(|| Group {
                name: name.clone(),
                kind: published.kind,
                repr: published.repr,
                row: tables.groups.get(name).cloned().unwrap_or_default(),
                constants: Vec::new(),
                published: None,
                is_built_in: false,
            });
            restore_group(group, published, tables, released);
        }
        for (name, _, state) in self.standings() {
            if state != State::Provisional && !released.contains(name) {
                model.skipped.remove(name);
            }
        }
    }

    /// Makes the model hold all that this lock promises, as this lock has it, and marks its items as built in.
    pub(crate) fn mark_as_built_in(&self, model: &mut Model, tables: &Tables) {
        self.restore(model, tables, &Released::new());
        let promised = self.promised();
        model.types.named.extend(promised.definitions());
        let states: BTreeMap<&String, State> = self.standings().map(|it| (it.0, it.2)).collect();
        let is_provisional = |extension: &String| {
            self.extensions.get(extension).is_some_and(|entry| !entry.is_promised())
        };
        for (name, origin) in model.origins_mut() {
            let state = states.get(name).copied();
            origin.is_built_in = state.is_some();
            origin.beta |= match state {
                Some(state) => state == State::Provisional,
                None => origin.extension.as_ref().is_some_and(is_provisional),
            };
        }
        // A member of an enum or a flag set is an addition to each group that lacks it. A plain constant is one
        // item, whichever group the headers at hand put it in.
        let names = promised.groups.values().flat_map(|group| &group.names);
        let plain: BTreeSet<&String> =
            names.filter(|it| it.1.item.rust.is_none()).map(|it| it.0).collect();
        for group in model.groups.values_mut() {
            let published = promised.groups.get(&group.name);
            group.is_built_in = self.groups.contains_key(&group.name);
            if let Some(published) = published {
                (group.kind, group.repr) = (published.kind, published.repr);
            }
            for Constant { name, origin, .. } in &mut group.constants {
                origin.is_built_in &= origin.beta
                    || plain.contains(name)
                    || published.is_some_and(|group| group.names.contains_key(name));
            }
        }
    }
}

fn kept<'a, T>(
    entries: &'a BTreeMap<String, Entry<T>>,
    released: &Released,
) -> impl Iterator<Item = (&'a String, &'a Entry<T>)> {
    entries.iter().filter(move |(name, entry)| entry.is_promised() && !released.contains(*name))
}

fn restore_group(
    group: &mut Group,
    published: &PublishedGroup,
    tables: &Tables,
    released: &Released,
) {
    group.published.clone_from(&published.rust);
    let present: BTreeSet<String> =
        group.constants.iter().map(|constant| constant.name.clone()).collect();
    for (name, entry) in
        kept(&published.names, released).filter(|(name, _)| !present.contains(*name))
    {
        let (origin, entry) = (removed(entry), &entry.item);
        let constant =
            Constant { name: name.clone(), value: entry.value, origin, ..Constant::default() };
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
        if let Some(entry) = published.names.get(&constant.name).filter(|it| it.is_promised()) {
            keep_final(&mut constant.origin);
            let result = entry.item.result.clone().filter(|_| !released.contains(&constant.name));
            constant.published = Some(Published {
                rust: entry.item.rust.clone(),
                is_alias: entry.item.alias,
                result,
            });
        }
    }
    share_rows_between_aliases(group);
}
