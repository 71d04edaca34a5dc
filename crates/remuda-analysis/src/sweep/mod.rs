//! Loses each node, zone or pool in turn. Each case is a whole simulation on a clone of the world at time 0.

pub(crate) mod data_at_risk;
mod findings;
mod luck;
mod minimum;
pub(crate) mod open_doubts;
mod owners;
pub(crate) mod placement;
mod rank;
mod remedies;
mod report;
pub(crate) mod trial;

use crate::outcome::TroubleBefore;
use remuda_model::Scope;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::time::UNIX_EPOCH;

use rayon::prelude::*;
use remuda_document::Diagnostic;
use remuda_model::{Doubt, Severity, Span, Sym, Time, WorkloadKey, count_of};

pub use self::data_at_risk::{DataAtRisk, VolumeKind};
use self::findings::Findings;
pub use self::luck::Exposure;
use self::luck::Luck;
use self::placement::Placement;
pub(crate) use self::placement::started;
use self::rank::Routes;
pub use self::report::{
    Case, Casualty, Change, Each, Fault, Figures, Finding, Fixed, GroupBy, OpenDoubt, Problem, Remedy, SpareKind,
    SpareNodes, Sweep,
};
use self::trial::{Target, Trial};
use crate::{Filter, Setup};
use remuda_sim::World;
use rustc_hash::FxHashSet;

/// How many placements a sweep may try.
pub const SEEDS: RangeInclusive<i64> = 1..=1000;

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
    pub group_by: Option<GroupBy>,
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
            group_by: None,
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
    let placements = |seed| Placement::new(setup, seed, options);
    let sweep = sweep(placements(setup.seed)?, &placements, &Focus::default(), progress)?;
    Ok(Sweep { narrowed_to: setup.filter.narrowing(), ..sweep })
}

/// The part of a sweep that a question needs. `None` is all.
#[derive(Default)]
pub(crate) struct Focus<'a> {
    /// Only the targets that hold one of these are played. The others are given as safe.
    pub nodes: Option<&'a FxHashSet<Sym>>,
    pub judged: Option<&'a FxHashSet<WorkloadKey>>,
    /// The workloads that may be found exposed.
    pub crowded: Option<&'a FxHashSet<WorkloadKey>>,
}

/// On the one placement that a world has.
pub(crate) fn run_on(
    world: &World,
    options: &Options,
    focus: &Focus,
    progress: &dyn Progress,
) -> Result<Sweep, Diagnostic> {
    let placements =
        |seed| Ok(Placement::of(world.clone(), Filter::default().choose(world)?.only(focus.judged), seed, options));
    sweep(placements(0)?, &placements, focus, progress)
}

fn sweep<'a>(
    first: Placement<'a>,
    placements: &dyn Fn(u64) -> Result<Placement<'a>, Diagnostic>,
    focus: &Focus,
    progress: &dyn Progress,
) -> Result<Sweep, Diagnostic> {
    let options = first.options;
    let later = |seed: u64| (seed != first.seed).then(|| placements(seed)).transpose();
    let mut targets = Target::all(first.world.cluster(), options.each)?;
    let spared =
        (options.fault == Fault::Interrupt).then(|| Target::keep_spot_nodes(&mut targets, first.world.cluster()));
    let (mut findings, mut unstarted) = (Findings::default(), BTreeMap::<_, (TroubleBefore, u32)>::new());
    progress.begin("cases", targets.len() * options.seeds as usize);
    for seed in (0..options.seeds).map(|nth| first.seed.wrapping_add(nth.into())) {
        let later = later(seed)?;
        let placement = later.as_ref().unwrap_or(&first);
        for trouble in &placement.never_started.0 {
            unstarted.entry(trouble.workload.to_string()).or_insert((trouble.clone(), 0)).1 += 1;
        }
        findings.used.add_guesses(&placement.never_started.1);
        let is_played =
            |target: &Target| focus.nodes.is_none_or(|nodes| target.nodes.iter().any(|it| nodes.contains(it)));
        let play =
            |target| if is_played(target) { placement.play(&placement.world, target).0 } else { Trial::default() };
        findings.take(seed, targets.par_iter().map(play).inspect(|_| progress.advance()).collect());
    }
    let luck = Luck::of(&first, &targets, |key| {
        findings.has_outage(key) || focus.crowded.is_some_and(|keys| !keys.contains(&key))
    });
    let (crowded, unplayed) =
        if options.worst_placement { luck.play_worst(&first, &targets, progress) } else { Default::default() };
    crowded.into_iter().for_each(|(target, trial)| findings.take_crowded(first.seed, target, trial));
    let routes = Routes::of(&first.world);
    findings.sort(&routes);
    let mut doubts = first.doubts(&findings.used, findings.cases_cut_short());
    let mut open_doubts = std::mem::take(&mut findings.open_doubts);
    let unseen = first.grounds.of_input().iter().filter(|doubt| matches!(doubt.scope, Scope::Unseen(_)));
    unseen.for_each(|doubt| open_doubts.add(doubt));
    unplayed.iter().for_each(|doubt| open_doubts.add(doubt));
    doubts.0.extend(unplayed.into_iter().chain(spared.flatten()));
    if options.fault == Fault::Shutdown && first.world.view().settings.pressure.longest_shutdown().is_none() {
        let text = "a node that shuts down only falls silent; with shutdownGracePeriod its kubelet would end its pods";
        doubts.0.push(Doubt::assumption(text));
    }
    if options.remedies {
        if let untried @ 1.. = findings.choose_remedies(first.world.cluster().node_count()) {
            let findings = count_of(untried, "finding");
            doubts.0.push(Doubt::assumption(format!("no remedy was tried for {findings}; -n or -l narrows a sweep")));
        }
        progress.begin("remedies", findings.work().count());
        for seed in BTreeSet::from_iter(findings.work()) {
            findings.find_remedies(later(seed)?.as_ref().unwrap_or(&first), &targets, progress);
        }
        findings.reconcile_remedies(&first, &targets);
    }
    let (cases, of_cases) = findings.finish(&targets);
    let of_starting = first.doubts_of_starting();
    let unstarted =
        unstarted.values().map(|(trouble, seeds)| Finding::never_starts(trouble, &of_starting, *seeds, &routes));
    let mut findings = Vec::from_iter(unstarted.chain(of_cases));
    findings.sort_by_key(|finding| (finding.verdict <= Severity::Degraded, finding.at_worst_placement, finding.rank));
    owners::attribute(&mut findings, &first.world);
    let now = Time(UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as i64));
    doubts.0.extend(owners::accept(
        &mut findings,
        &first.world.view().settings.profiles.accepted,
        now,
        first.chosen.is_all(),
    ));
    Ok(Sweep {
        each: options.each,
        event: options.fault,
        seeds: options.seeds,
        workloads_judged: first.workloads_judged(),
        narrowed_to: None,
        cases,
        findings,
        fixed: None,
        group_by: options.group_by,
        exposed: luck.exposures(),
        is_at_worst_placement: options.worst_placement,
        data_at_risk: data_at_risk::find(&first),
        trouble_before: first.trouble_before(),
        doubts,
        open_doubts: open_doubts.finish(),
    })
}
