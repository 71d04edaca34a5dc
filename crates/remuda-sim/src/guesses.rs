//! What a run took for granted, noted where it was used, so that only the answers which rest on it are in doubt.

use std::sync::Arc;

use imbl::{OrdMap, OrdSet};
use remuda_model::{Severity, When, WorkloadKey};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Guess {
    /// As a [`remuda_model::Doubt`] has.
    pub topic: &'static str,
    /// Whether it is about how a pod leaves, which a drain waits for, or about its replacement.
    pub when: When,
    /// What was taken for granted. It names no workload, so that one sentence serves all that it was used for.
    pub text: Arc<str>,
    /// The worst verdict that a workload could deserve if it is wrong. With `Safe` it is only listed.
    pub worst: Severity,
}

/// Each guess, with the topmost owners that it was used for.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Guesses(OrdMap<Guess, OrdSet<WorkloadKey>>);

impl Guess {
    pub fn of_leaving(topic: &'static str, worst: Severity, text: impl Into<Arc<str>>) -> Guess {
        Guess { topic, when: When::Leaving, text: text.into(), worst }
    }

    pub fn of_sparing(topic: &'static str, worst: Severity, text: impl Into<Arc<str>>) -> Guess {
        Guess { topic, when: When::Spared, text: text.into(), worst }
    }

    pub fn of_replacement(topic: &'static str, worst: Severity, text: impl Into<Arc<str>>) -> Guess {
        Guess { topic, when: When::Replaced, text: text.into(), worst }
    }
}

impl Guesses {
    pub fn note(&mut self, guess: Guess, workload: WorkloadKey) {
        // Looking first spares a clone the copy that changing nothing would make.
        if !self.0.get(&guess).is_some_and(|known| known.contains(&workload)) {
            self.0.entry(guess).or_default().insert(workload);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Guess, &OrdSet<WorkloadKey>)> {
        self.0.iter()
    }
}
