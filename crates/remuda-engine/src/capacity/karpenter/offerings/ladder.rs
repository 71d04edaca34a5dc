//! Sorts a menu's types by one amount, so that those with enough of it are found without a look at each.

use std::cmp::Reverse;

use super::choice::Bits;

/// Each amount that any type has, the largest first, with the types that have at least that.
#[derive(Debug, Default)]
pub(crate) struct Ladder(Vec<(i64, Bits)>);

impl Ladder {
    pub(super) fn of(amounts: impl Iterator<Item = i64>) -> Ladder {
        let mut types: Vec<(usize, i64)> = amounts.enumerate().collect();
        types.sort_by_key(|(_, amount)| Reverse(*amount));
        let mut reached = Bits::none_of(types.len());
        let rung = |alike: &[(usize, i64)]| {
            alike.iter().for_each(|(kind, _)| reached.insert(*kind));
            (alike[0].1, reached.clone())
        };
        Ladder(types.chunk_by(|one, other| one.1 == other.1).map(rung).collect())
    }

    fn having(&self, least: i64) -> Option<&Bits> {
        self.0[..self.0.partition_point(|(amount, _)| *amount >= least)].last().map(|(_, types)| types)
    }

    pub(crate) fn keep_at_least(&self, types: &mut Bits, least: i64) {
        match self.having(least) {
            Some(enough) => types.intersect(enough),
            None => types.retain(|_| false),
        }
    }

    pub(crate) fn keep_at_most(&self, types: &mut Bits, most: i64) {
        if let Some(too_large) = self.having(most.saturating_add(1)) {
            types.subtract(too_large);
        }
    }

    /// The largest amount that any of these types has.
    pub(crate) fn most(&self, types: &Bits) -> i64 {
        self.0.get(self.0.partition_point(|(_, having)| !having.overlaps(types))).map_or(0, |(amount, _)| *amount)
    }
}
