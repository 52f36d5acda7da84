//! Finds the ranges that overlap a range, without looking at all the others.

use std::collections::BTreeMap;
use std::ops::Range;

/// Values by range. Ranges are grouped by the power of two of their length, so a search in each group knows how
/// far before its start to begin.
pub(crate) struct Intervals<T> {
    /// By group, start and ID. Each value comes after its range's end.
    entries: BTreeMap<(u32, usize, usize), (usize, T)>,
}

pub(crate) fn overlap(one: &Range<usize>, other: &Range<usize>) -> bool {
    one.start < other.end && other.start < one.end
}

fn key(range: &Range<usize>, id: usize) -> (u32, usize, usize) {
    (range.len().max(1).leading_zeros(), range.start, id)
}

impl<T> Default for Intervals<T> {
    fn default() -> Self {
        Self { entries: BTreeMap::new() }
    }
}

impl<T> Intervals<T> {
    /// `id` tells entries with equal ranges apart.
    pub(crate) fn insert(&mut self, range: &Range<usize>, id: usize, value: T) {
        self.entries.insert(key(range, id), (range.end, value));
    }

    /// Returns whether there was such an entry.
    pub(crate) fn remove(&mut self, range: &Range<usize>, id: usize) -> bool {
        self.entries.remove(&key(range, id)).is_some()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(crate) fn overlapping(&self, range: &Range<usize>) -> impl Iterator<Item = &T> {
        let group_from = |first| self.entries.range((first, 0, 0)..).next().map(|(key, _)| key.0);
        let groups = std::iter::successors(group_from(0), move |group| group_from(group + 1));
        let candidates = groups.flat_map(|group| {
            let earliest = range.start.saturating_sub(usize::MAX >> group);
            self.entries.range((group, earliest, 0)..(group, range.end, 0))
        });
        candidates.filter(|(_, (end, _))| *end > range.start).map(|(_, (_, value))| value)
    }
}
