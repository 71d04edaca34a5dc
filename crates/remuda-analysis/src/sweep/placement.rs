//! One placement of the pods, with what would befall it even if nothing failed.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use remuda_document::Diagnostic;
use remuda_model::{Doubt, DoubtKind, Key, Scope, Span, WorkloadKey, count_of};
use remuda_sim::{Ending, World};

use super::Options;
use crate::doubt::{Guess, Premises};
use crate::filter::Chosen;
use crate::outcome::{Obstacle, Stuck, TroubleBefore, WorkloadOutcome, by_name};
use crate::{Doubts, Setup};

/// A scale-down that was coming anyway has begun by then.
const SCALE_DOWN_HORIZON: Span = Span::hours(2);

pub(crate) struct Placement<'a> {
    pub options: &'a Options,
    pub seed: u64,
    pub world: World,
    pub(super) chosen: Chosen,
    pub(super) premises: Premises,
    /// The harm that comes with no failure, as from a countdown that was running when the cluster was exported.
    doomed: BTreeMap<WorkloadKey, WorkloadOutcome>,
    pub(super) broken_anyway: HashSet<Key>,
    holds_scale_down: bool,
}

impl<'a> Placement<'a> {
    pub(super) fn new(setup: &Setup, seed: u64, options: &'a Options) -> Result<Placement<'a>, Diagnostic> {
        let mut world = Setup { seed, ..setup.clone() }.into_world();
        let (chosen, premises) = (setup.filter.choose(&world)?, Premises::of(world.cluster()));
        let holds_scale_down = would_scale_down(world.clone());
        if holds_scale_down {
            world.keep_ready_nodes();
        }
        let mut untouched = world.clone();
        options.run_out(&mut untouched, &world);
        let doomed = harmed(&untouched).map(|harmed| (harmed.workload, harmed)).collect();
        let broken_anyway = untouched.record().budgets.iter().map(|broken| broken.budget).collect();
        Ok(Placement { options, seed, world, chosen, premises, doomed, broken_anyway, holds_scale_down })
    }

    /// Whether a workload would have fared no better with no failure.
    pub(super) fn was_doomed(&self, harmed: &WorkloadOutcome) -> bool {
        self.doomed.get(&harmed.workload).is_some_and(|anyway| {
            let no_later = |anyway| harmed.recovered_after.is_some_and(|after| after <= anyway);
            harmed.min_serving >= anyway.min_serving && anyway.recovered_after.is_none_or(no_later)
        })
    }

    /// By name.
    pub(super) fn trouble_before(&self) -> Vec<TroubleBefore> {
        let coming = self.doomed.values().filter(|doomed| !doomed.is_tied_to_node()).filter_map(trouble_to_come);
        let all: BTreeMap<_, _> =
            coming.chain(TroubleBefore::all(&self.world)).map(|trouble| (trouble.workload, trouble)).collect();
        by_name(all.into_values().filter(|trouble| self.chosen.includes(trouble.workload)), |trouble| trouble.workload)
    }

    /// With the guesses that any case used, and the number of cases that met a limit.
    pub(super) fn doubts(&self, guesses: &BTreeSet<Guess>, cut_short: usize) -> Doubts {
        let Doubts(mut doubts) = Doubts::of(&self.world, guesses, &self.chosen);
        if let Some(end) = self.options.duration {
            doubts.insert(
                0,
                Doubt::assumption(format!("each case ends at {end}, so \"never\" means not by then (--duration)")),
            );
        }
        if self.holds_scale_down {
            doubts.push(Doubt::assumption("the autoscaler would remove idle nodes even if none failed; each case leaves that out, as `simulate` does not"));
        }
        if cut_short > 0 {
            doubts.push(cut_short_doubt(cut_short));
        }
        Doubts(doubts)
    }
}

impl Options {
    /// Runs a case that began as `start` to its end.
    pub(super) fn run_out(&self, world: &mut World, start: &World) -> Ending {
        world.run_until(self.duration.map(|duration| start.now() + duration))
    }
}

pub(super) fn cut_short_doubt(cases: usize) -> Doubt {
    Doubt::new(
        DoubtKind::CutShort,
        Scope::Cluster,
        format!("the limit on events cut {} short", count_of(cases, "case")),
    )
}

pub(super) fn harmed(world: &World) -> impl Iterator<Item = WorkloadOutcome> {
    world.record().health.harmed().filter_map(|id| WorkloadOutcome::of(world, id))
}

fn would_scale_down(mut world: World) -> bool {
    let nodes = world.cluster().node_count();
    if world.cluster().pools().any(|pool| pool.is_autoscaled()) {
        world.advance_while(world.now() + SCALE_DOWN_HORIZON, |world| world.cluster().node_count() >= nodes);
    }
    world.cluster().node_count() < nodes
}

fn trouble_to_come(doomed: &WorkloadOutcome) -> Option<TroubleBefore> {
    let harm = doomed.harm.as_ref()?;
    let message = format!("it loses a pod after {} even if nothing fails: {}", harm.at, harm.cause());
    let passing =
        Stuck { reason: Obstacle::Unfinished, pod: None, node: None, volume: None, message: String::new(), hint: None };
    let reason = Stuck { message, ..harm.stuck.clone().unwrap_or(passing) };
    Some(TroubleBefore { workload: doomed.workload, desired: doomed.wanted(), serving: doomed.min_serving, reason })
}
