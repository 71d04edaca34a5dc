//! What one run, or all the runs of a sweep, rested on.

use std::collections::BTreeSet;

use remuda_model::{Doubt, DoubtKind, Scope, Severity, When, name_a_few};
use remuda_sim::{Guesses, World};

use super::{Bearing, Doubts, Hooks, Premises, Timing, operators, volumes};
use crate::filter::Chosen;
use crate::outcome::DrainOutcome;

/// What is known before any fault, found once so that each case of a sweep need not look at the whole cluster.
pub(crate) struct Grounds {
    of_input: Doubts,
    premises: Premises,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Used {
    timings: BTreeSet<Timing>,
    guesses: Guesses,
    /// The places of the input's doubts that came to matter.
    of_input: BTreeSet<usize>,
}

impl Grounds {
    pub(crate) fn of(world: &World, chosen: &Chosen) -> Grounds {
        Grounds { of_input: Doubts::of_input(world, chosen), premises: Premises::of(world.cluster()) }
    }

    /// What a run used, and of that the doubts that could change a verdict, each cut down to the workloads concerned.
    /// `bearing` is asked for only if there is any doubt.
    pub(crate) fn weigh<'a>(
        &self,
        world: &World,
        drains: &[DrainOutcome],
        chosen: &Chosen,
        bearing: impl Fn() -> &'a Bearing,
    ) -> (Used, Vec<Doubt>) {
        let mut used = Used { timings: self.premises.timings_used(world, chosen), ..Used::default() };
        let mut unsure = Vec::new();
        for (place, doubt) in self.of_input.0.iter().enumerate().filter(|(_, doubt)| doubt.worst > Severity::Safe) {
            if let Some(narrowed) = bearing().narrow(doubt, chosen) {
                used.of_input.insert(place);
                unsure.push(narrowed);
            }
        }
        let mut guesses = world.guesses().clone();
        operators::note_budgets(world.cluster(), drains, &mut guesses);
        Hooks::of(world).note_deadlines(&mut guesses);
        volumes::note_unmeasured(&world.view(), &mut guesses);
        for (guess, keys) in guesses.iter() {
            // A DaemonSet counts as touched only by what is said of it in so many words, and the pod that a
            // drain would wait for may have left long before.
            let is_touched = |key: &remuda_model::WorkloadKey| {
                guess.when == When::Always && key.kind == "DaemonSet"
                    || matches!(guess.when, When::Drained | When::Spared)
                    || bearing().has_touched(*key)
            };
            let keys = keys.iter().filter(|key| is_touched(key) && chosen.judges(**key));
            keys.for_each(|key| used.guesses.note(guess.clone(), *key));
        }
        unsure.extend(as_doubts(&used.guesses).filter(|doubt| doubt.worst > Severity::Safe));
        (used, unsure)
    }

    pub(crate) fn of_input(&self) -> &[Doubt] {
        &self.of_input.0
    }

    /// All that is to be listed. A doubt of the input that never came to matter is only an assumption.
    pub(crate) fn doubts(&self, used: &Used) -> Doubts {
        let as_it_fell = |(place, doubt): (usize, &Doubt)| match doubt.when {
            When::Always => doubt.clone(),
            _ if used.of_input.contains(&place) => doubt.clone(),
            _ => Doubt::assumption(doubt.text.clone()),
        };
        let of_input = self.of_input.0.iter().enumerate().map(as_it_fell);
        Doubts(of_input.chain(as_doubts(&used.guesses)).chain(used.timings.iter().map(Timing::doubt)).collect())
    }
}

impl Used {
    pub(crate) fn add(&mut self, other: &Used) {
        self.timings.extend(&other.timings);
        self.of_input.extend(&other.of_input);
        self.add_guesses(&other.guesses);
    }

    pub(crate) fn add_guesses(&mut self, guesses: &Guesses) {
        for (guess, keys) in guesses.iter() {
            keys.iter().for_each(|key| self.guesses.note(guess.clone(), *key));
        }
    }
}

pub(crate) fn as_doubts(guesses: &Guesses) -> impl Iterator<Item = Doubt> {
    guesses.iter().map(|(guess, keys)| Doubt {
        kind: if guess.worst == Severity::Safe { DoubtKind::Assumption } else { DoubtKind::Unmodelled },
        topic: guess.topic,
        scope: Scope::Workloads(keys.iter().copied().collect()),
        when: guess.when,
        worst: guess.worst,
        text: format!("{}: {}", name_a_few(keys), guess.text),
    })
}
