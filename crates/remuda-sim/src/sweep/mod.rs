//! Loses each node, zone or pool in turn. Each case is a whole simulation on a clone of the world at time 0.

mod access;
mod findings;
mod measure;
mod remedy;
mod report;
mod spare;
mod trial;

use std::collections::HashSet;
use std::sync::Arc;

use rayon::prelude::*;
use remuda_document::Diagnostic;
use remuda_engine::Settings;
use remuda_load::Loaded;
use remuda_model::{Span, count_of};

use self::findings::Ledger;
pub use self::report::*;
use self::trial::Target;
use crate::outcome::Ending;
use crate::{Filter, World};

/// Trying a remedy plays its case again several times, so how many are tried depends on how many nodes a case loses.
const NODES_LOST_IN_REMEDIES: usize = 2000;
/// A workload that recovers by itself gets a remedy only in a result of so few findings that it will be read.
const FINDINGS_READ: usize = 50;

#[derive(Clone, Debug)]
pub struct Plan {
    pub each: Each,
    pub fault: Fault,
    pub remedies: bool,
    pub first_seed: u64,
    pub seeds: u32,
    /// Of each case. `None` runs it until it settles.
    pub duration: Option<Span>,
    pub filter: Filter,
}

/// Hears how far a sweep has come, from any thread.
pub trait Progress: Sync {
    fn begin(&self, _what: &'static str, _count: usize) {}

    fn advance(&self) {}
}

impl Progress for () {}

/// One placement of the pods, and what is to be done to it.
struct Stage<'a> {
    plan: &'a Plan,
    seed: u64,
    world: World,
    /// The workloads that the filter admits, unless it admits all.
    chosen: Option<HashSet<Arc<str>>>,
}

pub fn run(loaded: Loaded, settings: &Settings, plan: &Plan, progress: &dyn Progress) -> Result<Sweep, Diagnostic> {
    let stage = |seed: u64| Stage::new(World::new(loaded.clone(), settings.clone(), seed), seed, plan);
    let first = stage(plan.first_seed);
    let targets = Target::all(first.world.cluster(), plan.each)?;
    let mut ledger = Ledger::default();
    progress.begin("cases", targets.len() * plan.seeds as usize);
    for seed in (0..plan.seeds).map(|nth| plan.first_seed.wrapping_add(nth.into())) {
        let later = (seed != first.seed).then(|| stage(seed));
        let stage = later.as_ref().unwrap_or(&first);
        let play = |target| stage.play(&stage.world, target).0;
        ledger.take(seed, targets.par_iter().map(play).inspect(|_| progress.advance()).collect());
    }
    ledger.sort();
    let mut assumptions = Vec::new();
    if plan.remedies {
        let affordable = (NODES_LOST_IN_REMEDIES * targets.len() / first.world.cluster().node_count().max(1)).max(1);
        let untried = ledger.limit_remedies(affordable, FINDINGS_READ);
        assumptions.extend((untried > 0).then(|| {
            format!("no remedy was tried for the last {}; -n or -l narrows a sweep", count_of(untried, "finding"))
        }));
        progress.begin("remedies", ledger.work_left());
        for seed in ledger.seeds_with_work() {
            let later = (seed != first.seed).then(|| stage(seed));
            ledger.find_remedies(later.as_ref().unwrap_or(&first), &targets, progress);
        }
    }
    let (cases, findings) = ledger.finish(&targets);
    let sample =
        first.sample(targets.iter().find(|target| cases.first().is_some_and(|case| target.name == case.target)));
    Ok(Sweep {
        each: plan.each,
        event: plan.fault,
        seeds: plan.seeds,
        cases,
        findings,
        trouble_before: first.trouble_before(),
        assumptions: [sample.assumptions, assumptions].concat(),
        unmodelled: sample.unmodelled,
    })
}

impl<'a> Stage<'a> {
    fn new(mut world: World, seed: u64, plan: &'a Plan) -> Stage<'a> {
        world.control.engine.autoscaler.iter_mut().for_each(|autoscaler| autoscaler.keep_ready_nodes());
        Stage { plan, seed, chosen: world.names_admitted(&plan.filter), world }
    }

    fn reports(&self, workload: &str) -> bool {
        self.chosen.as_ref().is_none_or(|chosen| chosen.contains(workload))
    }

    fn trouble_before(&self) -> Vec<crate::outcome::TroubleBefore> {
        let trouble =
            self.world.trouble_before().map(|(_, trouble)| trouble).filter(|trouble| self.reports(&trouble.workload));
        let mut trouble: Vec<_> = trouble.cloned().collect();
        trouble.sort_by(|one, other| one.workload.cmp(&other.workload));
        trouble
    }

    /// The whole outcome for one node of a target, which tells what assumptions come into play.
    fn sample(&self, target: Option<&Target>) -> crate::Outcome {
        let ended = target.map(|target| self.play(&self.world, &target.first_node(self.world.cluster())).1);
        ended.as_ref().unwrap_or(&self.world).outcome(Ending::Settled, &[], &self.plan.filter)
    }
}
