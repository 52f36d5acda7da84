//! A diff as text.

use std::fmt;

use super::{Change, ChangeKind, Detail, Diff};
use crate::error::printable;
use crate::text::number;

impl fmt::Display for Diff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let source = |change: &Change| match (change.since, &change.extension) {
            (Some(since), _) => format!("OpenCL {since}"),
            (None, Some(extension)) => extension.clone(),
            (None, None) => "Of no version or extension".to_owned(),
        };
        for section in self.changes.chunk_by(|left, right| source(left) == source(right)) {
            writeln!(f, "{}", printable(source(&section[0])))?;
            for change in section {
                writeln!(f, "  {}", printable(line(change)).replace('\n', "\\n"))?;
            }
        }
        let breaking = self.changes.iter().filter(|change| change.breaking).count();
        write!(f, "{} changes, {breaking} breaking", self.changes.len())
    }
}

fn line(change: &Change) -> String {
    let Change { kind, name, group, .. } = change;
    let new_name = change.new_name.as_ref().map(|name| format!(" -> {name}")).unwrap_or_default();
    let mut values: Vec<String> =
        [change.old_value, change.new_value].into_iter().flatten().map(number).collect();
    values.dedup();
    let mut facts = vec![group.clone()];
    match &change.detail {
        Some(Detail { aspect, old, new }) => facts.push(format!("{aspect}: {old} -> {new}")),
        None if values.is_empty() => {}
        None => facts.push(values.join(" -> ")),
    }
    facts.extend(match (&change.declared, change.is_query && *kind == ChangeKind::Added) {
        (Some(c_type), true) => Some(format!("returns {c_type}")),
        (None, true) => Some("no known result type".to_owned()),
        (declared, false) => declared.clone(),
    });
    let remark = match change {
        Change { breaking: true, .. } => "  BREAKING",
        Change { kept: true, .. } => "  stays, deprecated",
        Change { beta: true, .. } => "  provisional",
        _ => "",
    };
    let kind = format!("{kind:?}").to_lowercase();
    format!("{kind:<11} {name}{new_name} ({}){remark}", facts.join(", "))
}
