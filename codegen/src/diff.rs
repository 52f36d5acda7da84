//! What changed between two header releases.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use crate::error::printable;
use crate::group::model::{Constant, Model};
use crate::lock::compare::Difference;
use crate::lock::{Lock, Scope};
use crate::read::tables::Kind;
use crate::resolve::api::{Api, Layer};
use crate::text::number;

/// The changes between two sets of headers. It prints as a table.
#[derive(Clone, Debug, Serialize)]
pub struct Diff {
    version: u32,
    changes: Vec<Change>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
enum ChangeKind {
    Removed,
    Renamed,
    Renumbered,
    /// A definition, a signature, a Rust name or a result type is another.
    Changed,
    /// A stable name has gone behind the beta guard.
    Demoted,
    /// A name has left the beta guard, or has gained a core or multi-vendor form.
    Promoted,
    Added,
}

#[derive(Clone, Debug, Serialize)]
struct Change {
    kind: ChangeKind,
    name: String,
    new_name: Option<String>,
    group: String,
    old_value: Option<i128>,
    new_value: Option<i128>,
    beta: bool,
    breaking: bool,
    #[serde(flatten)]
    detail: Option<Detail>,
}

#[derive(Clone, Debug, Serialize)]
struct Detail {
    aspect: &'static str,
    old: String,
    new: String,
}

/// A name, with the first of its groups.
#[derive(Clone, Copy)]
struct Entry<'a> {
    group: &'a str,
    /// Plain constants are unrelated, so equal values among them mean nothing.
    is_plain: bool,
    constant: &'a Constant,
}

impl Diff {
    pub(crate) fn between(old: &Api, new: &Api) -> Self {
        let mut changes = Self::of_constants(&old.model, &new.model);
        changes.extend(of_declarations(&old.model, &new.model));
        changes.extend(of_forms(old, new));
        changes.sort_by(|left, right| (left.kind, &left.name).cmp(&(right.kind, &right.name)));
        Self { version: 1, changes }
    }

    fn of_constants(old: &Model, new: &Model) -> Vec<Change> {
        let (old, new) = (entries(old), entries(new));
        let mut changes = Vec::new();
        let mut added: BTreeMap<(&str, i128), Vec<Entry<'_>>> = BTreeMap::new();
        for entry in new.values().filter(|entry| !old.contains_key(entry.constant.name.as_str())) {
            added.entry((entry.group, entry.constant.value)).or_default().push(*entry);
        }
        // Promotions are the surer match, so they choose among the added names first.
        let mut successor = |before: &Entry<'_>, fits: &dyn Fn(&str) -> bool| {
            let groups = [before.group, without_suffix(before.group)];
            let (_, candidates) = added.iter_mut().find(|((group, value), candidates)| {
                *value == before.constant.value
                    && groups.contains(group)
                    && candidates.iter().any(|e| fits(&e.constant.name))
            })?;
            let position = candidates.iter().position(|entry| fits(&entry.constant.name))?;
            Some(candidates.remove(position))
        };
        let mut gone = Vec::new();
        for (name, before) in &old {
            let after = new.get(name);
            if let Some(promoted) = successor(before, &|candidate| is_promotion(name, candidate)) {
                changes.push(Change::new(
                    ChangeKind::Promoted,
                    Some(*before),
                    Some(promoted),
                    after.is_none(),
                ));
            } else if after.is_none() {
                gone.push(*before);
            }
            let Some(after) = after else { continue };
            if before.constant.value != after.constant.value {
                changes.push(Change::new(
                    ChangeKind::Renumbered,
                    Some(*before),
                    Some(*after),
                    true,
                ));
            }
            if before.constant.origin.beta != after.constant.origin.beta {
                let kind = if after.constant.origin.beta {
                    ChangeKind::Demoted
                } else {
                    ChangeKind::Promoted
                };
                changes.push(Change::new(
                    kind,
                    Some(*before),
                    Some(*after),
                    after.constant.origin.beta,
                ));
            }
        }
        for before in gone {
            let renamed = successor(&before, &|_| !before.is_plain);
            let kind = if renamed.is_some() { ChangeKind::Renamed } else { ChangeKind::Removed };
            changes.push(Change::new(kind, Some(before), renamed, true));
        }
        changes.extend(
            added
                .into_values()
                .flatten()
                .map(|after| Change::new(ChangeKind::Added, None, Some(after), false)),
        );
        changes
    }

    /// Whether a program that uses the old stable names could stop compiling or change its meaning.
    pub fn is_breaking(&self) -> bool {
        self.changes.iter().any(|change| change.breaking)
    }

    /// The changes in the format of `cl-codegen diff --json`.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default()
    }
}

impl Change {
    /// A provisional name promises nothing, so no change to it counts as breaking.
    fn new(
        kind: ChangeKind,
        before: Option<Entry<'_>>,
        after: Option<Entry<'_>>,
        breaks: bool,
    ) -> Self {
        let subject = before.or(after);
        let name = subject.map(|entry| entry.constant.name.clone()).unwrap_or_default();
        let beta = subject.is_some_and(|entry| entry.constant.origin.beta);
        Self {
            kind,
            new_name: after
                .map(|entry| entry.constant.name.clone())
                .filter(|new_name| *new_name != name),
            name,
            group: subject.map(|entry| entry.group.to_owned()).unwrap_or_default(),
            old_value: before.map(|entry| entry.constant.value),
            new_value: after.map(|entry| entry.constant.value),
            beta,
            breaking: breaks && !beta,
            detail: None,
        }
    }

    fn without_value(kind: ChangeKind, name: &str, group: &str, beta: bool) -> Self {
        let breaking = !beta && !matches!(kind, ChangeKind::Added | ChangeKind::Promoted);
        let (name, group) = (name.to_owned(), group.to_owned());
        Self {
            kind,
            name,
            new_name: None,
            group,
            old_value: None,
            new_value: None,
            beta,
            breaking,
            detail: None,
        }
    }
}

/// Whether each type, function and constant of no group is provisional, by its kind and name.
fn declarations(model: &Model) -> BTreeMap<(&str, &str), bool> {
    let types = model.type_origins.iter().map(|(name, origin)| ("type", name, origin));
    let functions =
        model.functions.iter().map(|(name, function)| ("function", name, &function.origin));
    let macros = model.macros.iter().map(|(name, item)| ("macro", name, &item.origin));
    types
        .chain(functions)
        .chain(macros)
        .map(|(kind, name, origin)| ((kind, name.as_str()), origin.beta))
        .collect()
}

fn of_declarations(old: &Model, new: &Model) -> Vec<Change> {
    let (old, new) = (declarations(old), declarations(new));
    let all: std::collections::BTreeSet<_> = old.keys().chain(new.keys()).collect();
    let change = |key: &(&str, &str)| {
        let (kind, beta) = match (old.get(key), new.get(key)) {
            (Some(&beta), None) => (ChangeKind::Removed, beta),
            (None, Some(&beta)) => (ChangeKind::Added, beta),
            (Some(false), Some(true)) => (ChangeKind::Demoted, false),
            (Some(true), Some(false)) => (ChangeKind::Promoted, true),
            _ => return None,
        };
        Some(Change::without_value(kind, key.1, key.0, beta))
    };
    all.into_iter().filter_map(change).collect()
}

/// What the lock would stop at or prevent, apart from the values of grouped constants.
fn of_forms(old: &Api, new: &Api) -> Vec<Change> {
    let lock = |api| Lock::of(api, Scope { layer: Layer::Extensions, accessors: true, beta: true });
    let (constants, declared) = (entries(&old.model), declarations(&old.model));
    let change = |Difference { name, group, aspect, old, new }| {
        let constant = constants.get(name.as_str()).map(|entry| entry.constant.origin.beta);
        let beta = constant.or(declared.get(&(&group, &name)).copied()).unwrap_or(false);
        let is_renumbered = aspect == "value" && constant.is_some();
        let detail = Some(Detail { aspect, old, new });
        (!is_renumbered).then(|| Change {
            detail,
            ..Change::without_value(ChangeKind::Changed, &name, &group, beta)
        })
    };
    lock(old).differences(&lock(new)).into_iter().filter_map(change).collect()
}

impl fmt::Display for Diff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for change in &self.changes {
            write!(f, "{:<11} {}", format!("{:?}", change.kind).to_lowercase(), change.name)?;
            if let Some(new_name) = &change.new_name {
                write!(f, " -> {new_name}")?;
            }
            let mut values: Vec<String> =
                [change.old_value, change.new_value].into_iter().flatten().map(number).collect();
            values.dedup();
            let remark = match (change.breaking, change.beta) {
                (true, _) => "  BREAKING",
                (false, true) => "  provisional",
                (false, false) => "",
            };
            let detail = match &change.detail {
                Some(Detail { aspect, old, new }) => format!(", {aspect}: {old} -> {new}"),
                None if values.is_empty() => String::new(),
                None => format!(", {}", values.join(" -> ")),
            };
            writeln!(f, " ({}{}){remark}", change.group, printable(detail))?;
        }
        let breaking = self.changes.iter().filter(|change| change.breaking).count();
        write!(f, "{} changes, {breaking} breaking", self.changes.len())
    }
}

fn entries(model: &Model) -> BTreeMap<&str, Entry<'_>> {
    let mut entries = BTreeMap::new();
    for (group, constant) in model.constants() {
        let entry = Entry { group: &group.name, is_plain: group.kind == Kind::Constants, constant };
        entries.entry(constant.name.as_str()).or_insert(entry);
    }
    entries
}

fn without_suffix(name: &str) -> &str {
    name.rsplit_once('_').map_or(name, |(stem, _)| stem)
}

/// Whether `new` is `old` without its suffix, or with a suffix of wider standing.
fn is_promotion(old: &str, new: &str) -> bool {
    let rest = new.strip_prefix(without_suffix(old));
    matches!(rest, Some("" | "_KHR")) || rest == Some("_EXT") && !old.ends_with("_KHR")
}
