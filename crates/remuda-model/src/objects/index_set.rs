//! Sets of a Job's completion indexes, written as `1,3-5`.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

/// Sorted ranges with a gap between each two, since a Job may have billions of indexes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct IndexSet(Vec<Range<u32>>);

impl IndexSet {
    pub fn insert(&mut self, index: u32) {
        self.add(index..index.saturating_add(1));
    }

    pub fn contains(&self, index: u32) -> bool {
        self.next_absent(index) != index
    }

    /// The lowest index from this one on that it lacks.
    pub fn next_absent(&self, index: u32) -> u32 {
        let range = self.0.get(self.0.partition_point(|range| range.end <= index));
        range.filter(|range| range.start <= index).map_or(index, |range| range.end)
    }

    pub fn len(&self) -> u32 {
        self.0.iter().map(|range| range.end - range.start).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// How many are in both.
    pub fn shared_with(&self, other: &IndexSet) -> u32 {
        let overlaps = self.0.iter().flat_map(|own| {
            let near = other.0[other.0.partition_point(|range| range.end <= own.start)..].iter();
            near.take_while(|range| range.start < own.end)
                .map(|range| range.end.min(own.end) - range.start.max(own.start))
        });
        overlaps.sum()
    }

    fn add(&mut self, new: Range<u32>) {
        let touched = self.0.partition_point(|it| it.end < new.start)..self.0.partition_point(|it| it.start <= new.end);
        let joined = self.0[touched.clone()].iter().fold(new, |all, it| all.start.min(it.start)..all.end.max(it.end));
        self.0.splice(touched, [joined]);
    }
}

impl FromStr for IndexSet {
    type Err = String;

    fn from_str(text: &str) -> Result<IndexSet, String> {
        let mut set = IndexSet::default();
        for part in text.split(',') {
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            match (first.parse::<u32>(), last.parse::<u32>()) {
                (Ok(first), Ok(last)) if first <= last && last < u32::MAX => set.add(first..last + 1),
                _ => return Err(format!("{text:?} is not a list of indexes such as 1,3-5")),
            }
        }
        Ok(set)
    }
}

impl fmt::Display for IndexSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = self.0.iter().map(|Range { start, end }| match end - start {
            1 => start.to_string(),
            2 => format!("{start},{}", end - 1),
            _ => format!("{start}-{}", end - 1),
        });
        f.write_str(&parts.collect::<Vec<_>>().join(","))
    }
}
