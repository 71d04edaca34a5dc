//! One placement of the pods, with what would befall it even if nothing failed.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use remuda_model::Span;

use super::Plan;
use super::trial::Target;
use crate::outcome::{Ending, Obstacle, Stuck, TroubleBefore, WorkloadOutcome};
use crate::{Outcome, World};

/// A scale-down that was coming anyway has begun by then.
const SCALE_DOWN_HORIZON: Span = Span::hours(2);

pub(super) struct Stage<'a> {
    pub(super) plan: &'a Plan,
    pub(super) seed: u64,
    pub(super) world: World,
    /// The workloads that the filter admits, unless it admits all.
    chosen: Option<HashSet<Arc<str>>>,
    /// The harm that comes with no failure, as from a countdown that was running when the cluster was exported.
    doomed: BTreeMap<Arc<str>, WorkloadOutcome>,
    pub(super) broken_anyway: HashSet<String>,
    holds_scale_down: bool,
}

impl<'a> Stage<'a> {
    pub(super) fn new(mut world: World, seed: u64, plan: &'a Plan) -> Stage<'a> {
        let holds_scale_down = would_scale_down(world.clone());
        if holds_scale_down {
            world.control.engine.autoscaler.iter_mut().for_each(|autoscaler| autoscaler.keep_ready_nodes());
        }
        let mut untouched = world.clone();
        plan.run_out(&mut untouched, world.now());
        let doomed = untouched.harmed().into_iter().map(|harmed| (harmed.workload.clone(), harmed)).collect();
        let broken_anyway = untouched.broken_budgets().map(|broken| broken.budget.clone()).collect();
        Stage { plan, seed, chosen: world.names_admitted(&plan.filter), world, doomed, broken_anyway, holds_scale_down }
    }

    pub(super) fn reports(&self, workload: &str) -> bool {
        self.chosen.as_ref().is_none_or(|chosen| chosen.contains(workload))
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
        let present = self.world.trouble_before().map(|(_, trouble)| trouble.clone());
        let by_name: BTreeMap<_, _> =
            coming.chain(present).map(|trouble| (trouble.workload.clone(), trouble)).collect();
        by_name.into_values().filter(|trouble| self.reports(&trouble.workload)).collect()
    }

    /// The whole outcome for one node of a target, which tells what assumptions come into play.
    pub(super) fn sample(&self, target: Option<&Target>) -> Outcome {
        let ended = target.map(|target| self.play(&self.world, &target.first_node(self.world.cluster())).1);
        let mut outcome = ended.as_ref().unwrap_or(&self.world).outcome(Ending::Settled, &[], &self.plan.filter);
        outcome.assumptions.extend(self.holds_scale_down.then(|| {
            "the autoscaler would remove idle nodes even if none failed; each case leaves that out, as `simulate` does not".into()
        }));
        outcome
    }
}

fn would_scale_down(mut world: World) -> bool {
    if !world.cluster().pools().any(|pool| pool.is_autoscaled()) {
        return false;
    }
    let (nodes, horizon) = (world.cluster().node_count(), world.now() + SCALE_DOWN_HORIZON);
    while let Some(wake) = world.next_wake().filter(|wake| *wake <= horizon && world.halted.is_none()) {
        world.advance_to(wake);
        if world.cluster().node_count() < nodes {
            return true;
        }
    }
    false
}

fn trouble_to_come(doomed: &WorkloadOutcome) -> Option<TroubleBefore> {
    let harm = doomed.harm.as_ref()?;
    let message = format!("it loses a pod after {} even if nothing fails: {}", harm.at, harm.cause());
    let passing =
        Stuck { reason: Obstacle::Unfinished, pod: None, node: None, volume: None, message: String::new(), hint: None };
    let reason = Stuck { message, ..harm.stuck.clone().unwrap_or(passing) };
    Some(TroubleBefore {
        workload: doomed.workload.clone(),
        desired: doomed.wanted(),
        serving: doomed.min_serving,
        reason,
    })
}
