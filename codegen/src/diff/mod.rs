//! What regenerating changes in a crate: the difference between its lock before and after.

mod report;

use std::collections::BTreeMap;

use serde::Serialize;

use crate::lock::compare::Difference;
use crate::lock::{Entry, Lock, State};
use crate::read::declarations::{DISPATCH_TABLE, Definition};
use crate::read::tables::Kind;
use crate::version::Version;

/// The changes between two sets of headers. It prints as a list for each version and extension.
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
    /// A definition, a signature, a Rust name, a result type or an extension's version is another.
    Changed,
    /// A final name has become provisional.
    Demoted,
    /// A name has become final, or has gained a core or multi-vendor form.
    Promoted,
    Added,
}

#[derive(Clone, Debug, Serialize)]
struct Change {
    kind: ChangeKind,
    name: String,
    new_name: Option<String>,
    group: String,
    since: Option<Version>,
    extension: Option<String>,
    old_value: Option<i128>,
    new_value: Option<i128>,
    /// An added query's result or function's signature, an added extension's version or slot's index.
    declared: Option<String>,
    #[serde(skip)]
    is_query: bool,
    beta: bool,
    /// Whether the crate keeps the name, deprecated, though the headers have dropped it.
    kept: bool,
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

/// Anything that a lock names. A constant has the first of its groups.
#[derive(Clone)]
struct Item<'a> {
    name: &'a str,
    group: &'a str,
    kind: Option<Kind>,
    value: Option<i128>,
    declared: Option<String>,
    from: Option<&'a str>,
    state: State,
}

/// By the kind of item, and then by name.
type Items<'a> = BTreeMap<(&'static str, &'a str), Item<'a>>;

impl Diff {
    pub(crate) fn between(old: &Lock, new: &Lock) -> Self {
        let (before, after) = (items(old), items(new));
        let mut changes = of_names(&before, &after);
        for Difference { name, group, aspect, old, new, breaks } in old.differences(new) {
            let key = ["type", "function", "macro"].into_iter().find(|kind| *kind == group);
            let key = (key.unwrap_or("constant"), name.as_str());
            let unlisted = Item::new(&name, &group, None, State::Final);
            let [before, after] =
                [&before, &after].map(|items| items.get(&key).unwrap_or(&unlisted));
            let change = if aspect == "value" && key.0 == "constant" {
                Change::new(ChangeKind::Renumbered, before, Some(after))
            } else {
                let detail = Some(Detail { aspect, old, new });
                Change { detail, ..Change::new(ChangeKind::Changed, before, Some(after)) }
            };
            changes.push(Change { group: group.clone(), breaking: breaks, ..change });
        }
        changes.sort_by(|left, right| left.order().cmp(&right.order()));
        Self { version: 1, changes }
    }

    /// Whether regenerating a crate stops until a change is accepted.
    pub fn is_breaking(&self) -> bool {
        self.changes.iter().any(|change| change.breaking)
    }

    /// The changes in the format of `cl-codegen diff --json`.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default()
    }

    /// The names that the crate no longer has.
    #[cfg(feature = "cli")]
    pub(crate) fn lost_names(&self) -> Vec<&str> {
        let is_lost =
            |it: &&Change| it.kind <= ChangeKind::Renamed && !it.kept && it.group != "extension";
        self.changes.iter().filter(is_lost).map(|change| change.name.as_str()).collect()
    }
}

/// What has come, gone or moved.
fn of_names<'a>(old: &Items<'a>, new: &Items<'a>) -> Vec<Change> {
    let is_present = |item: &&Item<'_>| item.state != State::Removed;
    let mut added: BTreeMap<(&str, Option<i128>), Vec<&Item<'_>>> = BTreeMap::new();
    for (key, item) in new.iter().filter(|(_, item)| is_present(item)) {
        if old.get(key).filter(is_present).is_none() {
            added.entry((item.group, item.value)).or_default().push(item);
        }
    }
    let mut successor = |before: &Item<'a>, fits: &dyn Fn(&str) -> bool| {
        [before.group, without_suffix(before.group)].into_iter().find_map(|group| {
            let candidates = added.get_mut(&(group, Some(before.value?)))?;
            let position = candidates.iter().position(|item| fits(item.name))?;
            Some(candidates.remove(position))
        })
    };
    let mut changes = Vec::new();
    let mut gone = Vec::new();
    // Promotions are the surer match, so they choose among the added names first.
    for (key, before) in old.iter().filter(|(_, item)| is_present(item)) {
        let after = new.get(key);
        let kept = after.is_some_and(|after| after.state == State::Removed);
        let after = after.filter(is_present);
        if let Some(promoted) = successor(before, &|name| is_promotion(before.name, name)) {
            changes
                .push(Change { kept, ..Change::new(ChangeKind::Promoted, before, Some(promoted)) });
        } else if after.is_none() {
            gone.push((before, kept));
        }
        changes.extend(after.into_iter().flat_map(|after| of_standing(before, after)));
    }
    for (before, kept) in gone {
        // Plain constants are unrelated, so equal values among them mean nothing.
        let renamed = successor(before, &|_| before.kind != Some(Kind::Constants));
        let kind = if renamed.is_some() { ChangeKind::Renamed } else { ChangeKind::Removed };
        changes.push(Change { kept, ..Change::new(kind, before, renamed) });
    }
    changes.extend(added.into_values().flatten().map(|item| Change {
        old_value: None,
        declared: item.declared.clone(),
        ..Change::new(ChangeKind::Added, item, Some(item))
    }));
    changes
}

/// How an item that both sides have has moved between provisional and final, or to another version.
fn of_standing(before: &Item<'_>, after: &Item<'_>) -> impl Iterator<Item = Change> {
    let kind = match (before.state == State::Final, after.state == State::Final) {
        (true, false) => Some(ChangeKind::Demoted),
        (false, true) => Some(ChangeKind::Promoted),
        _ => None,
    };
    let version = (before.group == "extension" && before.declared != after.declared).then(|| {
        let [old, new] = [before, after].map(|it| it.declared.clone().unwrap_or("none".into()));
        let detail = Some(Detail { aspect: "version", old, new });
        Change { detail, ..Change::new(ChangeKind::Changed, before, Some(after)) }
    });
    kind.map(|kind| Change::new(kind, before, Some(after))).into_iter().chain(version)
}

impl Change {
    fn new(kind: ChangeKind, before: &Item<'_>, after: Option<&Item<'_>>) -> Self {
        let from = after.and_then(|after| after.from).or(before.from);
        let since = from.and_then(|from| from.parse().ok());
        Self {
            kind,
            name: before.name.to_owned(),
            new_name: after.map(|after| after.name.to_owned()).filter(|name| name != before.name),
            group: before.group.to_owned(),
            since,
            extension: from.filter(|_| since.is_none()).map(str::to_owned),
            old_value: before.value,
            new_value: after.and_then(|after| after.value),
            declared: None,
            is_query: before.kind == Some(Kind::Query),
            beta: before.state == State::Provisional,
            kept: false,
            breaking: false,
            detail: None,
        }
    }

    /// Core versions come first, and names of no version or extension last.
    fn order(&self) -> impl Ord {
        let section = (self.since.is_none(), self.since, self.extension.is_none(), &self.extension);
        (section, self.group != "extension", self.kind, &self.name)
    }
}

impl<'a> Item<'a> {
    fn new(name: &'a str, group: &'a str, from: Option<&'a str>, state: State) -> Self {
        Self { name, group, kind: None, value: None, declared: None, from, state }
    }

    fn from_entry<T>(name: &'a str, group: &'a str, entry: &'a Entry<T>) -> Self {
        Self::new(name, group, entry.from.as_deref(), entry.state)
    }
}

fn items<'a>(lock: &'a Lock) -> Items<'a> {
    let mut items = Items::new();
    let mut add = |kind, item: Item<'a>| {
        items.entry((kind, item.name)).or_insert(item);
    };
    for (group, published) in &lock.groups {
        for (name, entry) in &published.names {
            let (kind, value) = (Some(published.kind), Some(entry.item.value));
            let declared = entry.item.c_type.clone();
            add("constant", Item { kind, value, declared, ..Item::from_entry(name, group, entry) });
        }
    }
    for (name, entry) in &lock.macros {
        add("macro", Item::from_entry(name, "macro", entry));
    }
    for (name, entry) in &lock.functions {
        let declared = Some(entry.item.ty.to_string());
        add("function", Item { declared, ..Item::from_entry(name, "function", entry) });
    }
    for (name, entry) in &lock.extensions {
        let declared = entry.item.version.map(|version| version.to_string());
        add(
            "extension",
            Item { declared, ..Item::new(name, "extension", Some(name), entry.state) },
        );
    }
    for (name, entry) in &lock.types {
        add("type", Item::from_entry(name, "type", entry));
        if let (DISPATCH_TABLE, Definition::Struct(table)) = (name.as_str(), &entry.item) {
            for (index, slot) in table.fields.iter().enumerate() {
                let declared = Some(index.to_string());
                add("slot", Item { declared, ..Item::from_entry(&slot.name, "slot", entry) });
            }
        }
    }
    items
}

fn without_suffix(name: &str) -> &str {
    name.rsplit_once('_').map_or(name, |(stem, _)| stem)
}

/// Whether `new` is `old` without its suffix, or with a suffix of wider standing.
fn is_promotion(old: &str, new: &str) -> bool {
    let rest = new.strip_prefix(without_suffix(old));
    matches!(rest, Some("" | "_KHR")) || rest == Some("_EXT") && !old.ends_with("_KHR")
}
