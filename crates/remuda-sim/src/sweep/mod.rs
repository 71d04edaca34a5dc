//! Loses each node, zone or pool in turn. Each case is a whole simulation on a clone of the world at time 0.

mod access;
mod findings;
mod measure;
mod remedy;
mod report;
mod spare;
mod stage;
mod trial;

use rayon::prelude::*;
use remuda_document::Diagnostic;
use remuda_engine::Settings;
use remuda_load::Loaded;
use remuda_model::{Span, Time, count_of};

use self::findings::Ledger;
pub use self::report::*;
use self::stage::Stage;
use self::trial::Target;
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

impl Default for Plan {
    fn default() -> Plan {
        let (each, fault, filter) = Default::default();
        Plan { each, fault, remedies: true, first_seed: 0, seeds: 1, duration: None, filter }
    }
}

impl Plan {
    /// Runs a case that began at `start` to its end.
    fn run_out(&self, world: &mut World, start: Time) {
        match self.duration {
            Some(duration) => world.advance_to(start + duration),
            None => _ = world.run(),
        }
    }
}

pub fn run(loaded: Loaded, settings: &Settings, plan: &Plan, progress: &dyn Progress) -> Result<Sweep, Diagnostic> {
    let stage = |seed: u64| Stage::new(World::new(loaded.clone(), settings.clone(), seed), seed, plan);
    let first = stage(plan.first_seed);
    first.world.check_filter(&plan.filter)?;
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
