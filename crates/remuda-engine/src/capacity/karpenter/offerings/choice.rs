//! What is still open about a machine that has not been launched.

use remuda_model::{Operator, Requirement, Sym};
use smallvec::SmallVec;

/// A set of small numbers.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Bits(SmallVec<[u64; 2]>);

/// The derived one copies a word at a time.
impl Clone for Bits {
    #[inline]
    fn clone(&self) -> Bits {
        Bits(SmallVec::from_slice(&self.0))
    }
}

impl Bits {
    pub(crate) fn below(count: usize) -> Bits {
        Bits((0..count.div_ceil(64)).map(|word| u64::MAX >> (64 - (count - word * 64).min(64))).collect())
    }

    pub(super) fn none_of(count: usize) -> Bits {
        Bits(SmallVec::from_elem(0, count.div_ceil(64)))
    }

    pub(super) fn insert(&mut self, number: usize) {
        self.0[number / 64] |= 1 << (number % 64);
    }

    pub(super) fn overlaps(&self, other: &Bits) -> bool {
        self.0.iter().zip(&other.0).any(|(own, other)| own & other != 0)
    }

    pub(super) fn subtract(&mut self, other: &Bits) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own &= !other);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.iter().all(|word| *word == 0)
    }

    pub(crate) fn contains(&self, number: usize) -> bool {
        self.0[number / 64] >> (number % 64) & 1 == 1
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = usize> + Clone {
        self.0.iter().enumerate().flat_map(|(at, word)| ones(*word).map(move |bit| at * 64 + bit))
    }

    pub(crate) fn retain(&mut self, mut keeps: impl FnMut(usize) -> bool) {
        for (at, word) in self.0.iter_mut().enumerate() {
            ones(*word).filter(|bit| !keeps(at * 64 + bit)).for_each(|bit| *word &= !(1 << bit));
        }
    }

    pub(super) fn intersect(&mut self, other: &Bits) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own &= other);
    }
}

fn ones(mut word: u64) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(bit)
    })
}

/// The members that are left on each axis of a [`super::Menu`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Choice {
    pub(crate) axes: SmallVec<[Bits; 4]>,
    /// On the labels that may take any value, such as one that the pool only requires to exist.
    pub(super) free: Vec<Requirement>,
}

impl Choice {
    /// `None` if nothing is in both.
    pub(crate) fn and(&self, other: &Choice) -> Option<Choice> {
        let mut both = self.clone();
        both.axes.iter_mut().zip(&other.axes).for_each(|(own, other)| own.intersect(other));
        let is_possible = !both.axes.iter().any(Bits::is_empty) && other.free.iter().all(|wanted| both.require(wanted));
        is_possible.then_some(both)
    }

    /// Adds a requirement on a free label, and says whether it can still be met.
    pub(super) fn require(&mut self, wanted: &Requirement) -> bool {
        if !self.free.contains(wanted) {
            self.free.push(wanted.clone());
        }
        self.free_values(wanted.key).next().is_some()
    }

    /// Values that meet all that is required of a free label. `None` among them stands for no label.
    pub(super) fn free_values(&self, key: Sym) -> impl Iterator<Item = Option<Sym>> {
        let wanted = move || self.free.iter().filter(move |wanted| wanted.key == key);
        let named = wanted().flat_map(|wanted| {
            let shift =
                |by: i64| Some(Sym::from(wanted.values.first()?.parse::<i64>().ok()?.saturating_add(by).to_string()));
            match wanted.operator {
                Operator::In => wanted.values.clone(),
                Operator::Gt => Vec::from_iter(shift(1)),
                Operator::Lt => Vec::from_iter(shift(-1)),
                _ => Vec::new(),
            }
        });
        let candidates = named.map(Some).chain([None, Some("any".into())]);
        candidates.filter(move |value| wanted().all(|wanted| wanted.accepts(*value)))
    }
}
