//! Random choices.

use std::ops::RangeInclusive;

use remuda_model::Rng;

pub(crate) struct Dice(Rng);

impl Dice {
    pub(crate) fn new(seed: u64) -> Dice {
        Dice(Rng::new(seed, "a random case"))
    }

    pub(crate) fn one_in(&mut self, count: usize) -> bool {
        self.0.below(count) == 0
    }

    pub(crate) fn within(&mut self, range: RangeInclusive<usize>) -> usize {
        range.start() + self.0.below(range.end() + 1 - range.start())
    }

    pub(crate) fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.0.below(choices.len())].clone()
    }
}
