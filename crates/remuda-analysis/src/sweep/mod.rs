//! Loses each node, zone or pool in turn. Each case is a whole simulation on a clone of the world at time 0.

mod data_at_risk;
mod findings;
mod luck;
mod minimum;
mod open_doubts;
pub(crate) mod placement;
mod report;
pub(crate) mod trial;

use crate::outcome::TroubleBefore;
use remuda_model::Scope;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use rayon::prelude::*;
use remuda_document::Diagnostic;
use remuda_model::{Doubt, Span, count_of};

pub use self::data_at_risk::{DataAtRisk, VolumeKind};
use self::findings::Findings;
pub use self::luck::Exposure;
use self::luck::Luck;
use self::placement::Placement;
pub use self::report::{
    Case, Casualty, Each, Fault, Figures, Finding, OpenDoubt, Problem, Remedy, SpareKind, SpareNodes, Sweep,
};
use self::trial::Target;
use crate::Setup;

/// How many placements a sweep may try.
pub const SEEDS: RangeInclusive<i64> = 1..=1000;

/// Trying a remedy plays its case again several times, so how many are tried depends on how many nodes a case loses.
const NODES_LOST_IN_REMEDIES: usize = 2000;
/// A workload that recovers by itself gets a remedy only in a result of so few findings that it will be read.
const FINDINGS_READ: usize = 50;

#[derive(Clone, Debug)]
pub struct Options {
    pub each: Each,
    pub fault: Fault,
    pub remedies: bool,

    pub seeds: u32,
    /// Of each case. `None` runs it until it settles.
    pub duration: Option<Span>,
    /// Also judges each exposed workload where its pods could be.
    pub worst_placement: bool,
}

/// Hears how far a sweep has come, from any thread.
pub trait Progress: Sync {
    fn begin(&self, _what: &'static str, _count: usize) {}

    fn advance(&self) {}
}

impl Progress for () {}

impl Default for Options {
    fn default() -> Options {
        Options {
            each: Each::Node,
            fault: Fault::Fail,
            remedies: true,
            seeds: 1,
            duration: None,
            worst_placement: false,
        }
    }
}

pub fn run(setup: &Setup, options: &Options, progress: &dyn Progress) -> Result<Sweep, Diagnostic> {
    if !SEEDS.contains(&options.seeds.into()) {
        let (fewest, most) = (SEEDS.start(), SEEDS.end());
        return Err(Diagnostic::error(format!(
            "a sweep tries from {fewest} to {most} seeds, and not {}",
            options.seeds
        )));
    }
    let first = Placement::new(setup, setup.seed, options)?;
    let later = |seed: u64| (seed != first.seed).then(|| Placement::new(setup, seed, options)).transpose();
    let targets = Target::all(first.world.cluster(), options.each)?;
    let (mut findings, mut unstarted) = (Findings::default(), BTreeMap::<_, (TroubleBefore, u32)>::new());
    progress.begin("cases", targets.len() * options.seeds as usize);
    for seed in (0..options.seeds).map(|nth| first.seed.wrapping_add(nth.into())) {
        let later = later(seed)?;
        let placement = later.as_ref().unwrap_or(&first);
        for trouble in &placement.never_started.0 {
            unstarted.entry(trouble.workload.to_string()).or_insert((trouble.clone(), 0)).1 += 1;
        }
        findings.used.add_guesses(&placement.never_started.1);
        let play = |target| placement.play(&placement.world, target).0;
        findings.take(seed, targets.par_iter().map(play).inspect(|_| progress.advance()).collect());
    }
    let luck = Luck::of(&first, &targets, |workload| findings.has_outage(workload));
    let (crowded, unplayed) =
        if options.worst_placement { luck.play_worst(&first, &targets, progress) } else { Default::default() };
    crowded.into_iter().for_each(|(target, trial)| findings.take_crowded(first.seed, target, trial));
    findings.sort();
    let mut doubts = first.doubts(&findings.used, findings.cases_cut_short());
    let mut open_doubts = std::mem::take(&mut findings.open_doubts);
    let unseen = first.grounds.of_input().iter().filter(|doubt| matches!(doubt.scope, Scope::Unseen(_)));
    unseen.for_each(|doubt| open_doubts.add(doubt));
    unplayed.iter().for_each(|doubt| open_doubts.add(doubt));
    doubts.0.extend(unplayed);
    if options.remedies {
        let affordable = (NODES_LOST_IN_REMEDIES * targets.len() / first.world.cluster().node_count().max(1)).max(1);
        if let untried @ 1.. = findings.limit_remedies(affordable, FINDINGS_READ) {
            let findings = count_of(untried, "finding");
            doubts.0.push(Doubt::assumption(format!(
                "no remedy was tried for the last {findings}; -n or -l narrows a sweep"
            )));
        }
        progress.begin("remedies", findings.work().count());
        for seed in BTreeSet::from_iter(findings.work()) {
            findings.find_remedies(later(seed)?.as_ref().unwrap_or(&first), &targets, progress);
        }
    }
    let (cases, of_cases) = findings.finish(&targets);
    let of_starting = first.doubts_of_starting();
    let unstarted = unstarted.values().map(|(trouble, seeds)| Finding::never_starts(trouble, &of_starting, *seeds));
    let mut findings = Vec::from_iter(unstarted);
    findings.sort_by_key(|finding| Reverse(finding.verdict));
    findings.extend(of_cases);
    Ok(Sweep {
        each: options.each,
        event: options.fault,
        seeds: options.seeds,
        workloads_judged: first.workloads_judged(),
        narrowed_to: setup.filter.narrowing(),
        cases,
        findings,
        exposed: luck.exposures(),
        is_at_worst_placement: options.worst_placement,
        data_at_risk: data_at_risk::find(&first),
        trouble_before: first.trouble_before(),
        doubts,
        open_doubts: open_doubts.finish(),
    })
}
