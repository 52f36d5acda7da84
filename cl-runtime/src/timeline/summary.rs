//! Durations by label.

use std::collections::HashMap;
use std::fmt;
use std::time::Duration;

use cl_query::Printable;

use super::span::Span;

/// The durations of a timeline's commands. `Display` prints a table.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// One row for each label, the highest total first.
    pub rows: Vec<Row>,
}

/// The commands of one label.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Row {
    /// The label.
    pub label: String,
    /// The number of commands.
    pub count: usize,
    /// The sum of their durations.
    pub total: Duration,
    /// The shortest duration.
    pub min: Duration,
    /// The middle duration, or the upper of the two.
    pub median: Duration,
    /// The longest duration.
    pub max: Duration,
}

impl Summary {
    pub(super) fn new(spans: &[Span<'_>]) -> Self {
        let mut by_label: HashMap<&str, Vec<Duration>> = HashMap::new();
        for span in spans {
            by_label.entry(span.label).or_default().push(span.duration);
        }
        let row = |(label, mut durations): (&str, Vec<Duration>)| {
            durations.sort();
            let count = durations.len();
            let total = durations.iter().copied().fold(Duration::ZERO, Duration::saturating_add);
            Row {
                label: label.to_owned(),
                count,
                total,
                min: durations[0],
                median: durations[count / 2],
                max: durations[count - 1],
            }
        };
        let mut rows: Vec<_> = by_label.into_iter().map(row).collect();
        rows.sort_unstable_by(|a, b| b.total.cmp(&a.total).then_with(|| a.label.cmp(&b.label)));
        Self { rows }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{:>7} {:>10} {:>10} {:>10} {:>10}  label",
            "count", "total", "min", "median", "max"
        )?;
        for Row { label, count, total, min, median, max } in &self.rows {
            write!(
                f,
                "\n{count:>7} {total:>10.2?} {min:>10.2?} {median:>10.2?} {max:>10.2?}  {}",
                Printable(label)
            )?;
        }
        Ok(())
    }
}
