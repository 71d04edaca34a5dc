//! Advice on one run. Its steps are the only case that changes are tried on.

use std::sync::Arc;

use remuda_engine::drain::DrainOptions;
use remuda_model::{Severity, Span, Sym, WorkloadKey};
use remuda_sim::scenario::{NodeStep, Nodes};
use remuda_sim::{Ending, Step, World};
use schemars::JsonSchema;
use serde::Serialize;

use super::bench::{Bench, Counsel, Known, Want};
use super::spare;
use crate::Filter;
use crate::outcome::Outcome;
use crate::sweep::placement::Placement;
use crate::sweep::trial::{Observation, Target};
use crate::sweep::{Each, Options, Problem, Remedy};

/// Each piece of advice plays the run a few more times, so a run of more events and rounds than this gets none.
const WORK_FOR_ADVICE: u64 = 12_000;
const MOST_ADVISED: usize = 20;
/// Holding on to the start doubles the memory of what a run changes.
const MOST_PODS_KEPT: usize = 20_000;

/// For one problem of one workload.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Advice {
    pub workload: WorkloadKey,
    pub problem: Problem,
    /// A change with which the steps were played again.
    pub remedy: Option<Remedy>,
    /// What its owner must decide, where no safe change cures it.
    pub decision: Option<Arc<str>>,
}

pub(crate) struct Adviser<'a> {
    /// `None` if the run is too large to be played again.
    start: Option<World>,
    steps: &'a [(Span, Step)],
    duration: Option<Span>,
}

impl<'a> Adviser<'a> {
    /// Before the steps are played.
    pub(crate) fn new(start: &World, steps: &'a [(Span, Step)], duration: Option<Span>) -> Adviser<'a> {
        let is_small =
            |(_, step): &(Span, Step)| matches!(step, Step::OnNodes(nodes, _) if matches!(nodes.name, Nodes::Node(_)));
        let is_kept = start.cluster().pod_count() <= MOST_PODS_KEPT || steps.iter().all(is_small);
        Adviser { start: (is_kept && !steps.is_empty()).then(|| start.clone()), steps, duration }
    }

    /// Gives the outcome its advice, which also takes the place of its hints.
    pub(crate) fn advise(self, end: &World, outcome: &mut Outcome, filter: &Filter) {
        let has_hang = outcome.drains.iter().any(|drain| !drain.blockers.is_empty())
            || outcome.pools.iter().flat_map(|pool| &pool.roll).any(|roll| !roll.stuck.is_empty());
        if has_hang || outcome.harmed().flat_map(|it| &it.harm).any(|harm| harm.outage || harm.stuck.is_some()) {
            outcome.advice = self.on(end, outcome.ended_by, filter).unwrap_or_default();
        }
        let Outcome { advice, workloads, lone_pods, drains, .. } = outcome;
        let hint = |key: WorkloadKey, is_hang: bool| {
            let is_about = |it: &&Advice| {
                it.problem.severity() == Severity::Stuck && (it.problem == Problem::DrainHangs) == is_hang
            };
            let advice = advice.iter().filter(|it| it.workload == key).find(is_about)?;
            advice.decision.as_ref().or(advice.remedy.as_ref().map(|it| &it.summary)).map(ToString::to_string)
        };
        for workload in workloads.iter_mut().chain(lone_pods) {
            if let Some(stuck) = workload.harm.as_mut().and_then(|harm| harm.stuck.as_mut()) {
                stuck.hint = hint(workload.workload, false).or(stuck.hint.take());
            }
        }
        for blocker in drains.iter_mut().flat_map(|drain| &mut drain.blockers) {
            blocker.workload.and_then(|key| hint(key, true)).into_iter().for_each(|hint| blocker.hint = hint);
        }
    }

    fn on(self, end: &World, ending: Ending, filter: &Filter) -> Option<Vec<Advice>> {
        let start = self.start?;
        let work = end.record().timeline.entries.len() as u64 + end.rounds() - start.rounds();
        let affordable = MOST_ADVISED.min((WORK_FOR_ADVICE / work.max(1)) as usize);
        (affordable > 0).then_some(())?;
        let lost: Vec<Sym> =
            end.cluster().nodes().map(|(_, node)| node.name).filter(|node| end.view().is_off(*node)).collect();
        let options = Options { each: each_of(self.steps), duration: self.duration, ..Options::default() };
        let name = if let [(_, Step::OnNodes(nodes, _))] = self.steps { name_of(&nodes.name) } else { Sym::default() };
        let targets = [Target { each: options.each, name, zone: None, nodes: lost }];
        let placement = Placement::for_steps(start, self.steps, filter, &options).ok()?;
        let (trial, mut known) = (placement.examine(&placement.world, end, ending), Known::default());
        known.add(&trial);
        let mut seen: Vec<&Observation> =
            trial.observations.iter().filter(|it| it.problem.severity() > Severity::Degraded).collect();
        seen.sort_by_cached_key(|seen| seen.rank(None));
        let spares = (trial.homeless_pods > 0).then(|| spare::find(&placement, &targets, |_| {})).flatten();
        let want = |seen| Want { seen, targets: vec![0], spares: spares.iter().collect() };
        let wants: Vec<Want> = seen.iter().copied().take(affordable).map(want).collect();
        let bench = Bench { placement: &placement, targets: &targets, known: &known, tries_every_target: true };
        let mut counsels = bench.advise(&wants, || {});
        bench.reconcile(&wants, &mut counsels);
        let advice = |(counsel, seen): (Counsel, &Observation)| {
            let (remedy, decision) = counsel.finish(seen);
            Advice { workload: seen.workload, problem: seen.problem, remedy, decision }
        };
        let all = counsels.into_iter().chain(std::iter::repeat_with(Counsel::default)).zip(seen).map(advice);
        Some(all.filter(|advice| advice.remedy.is_some() || advice.decision.is_some()).collect())
    }
}

/// What would let `kubectl drain` of a node end.
pub(crate) fn for_drain(start: &World, node: Sym) -> Vec<Advice> {
    let steps = [(Span(0), Step::on(Nodes::Node(node), NodeStep::Drain(DrainOptions::default())))];
    for_drains(start, &steps)
}

/// What would let the drains among a few steps end.
pub(crate) fn for_drains(start: &World, steps: &[(Span, Step)]) -> Vec<Advice> {
    let (adviser, mut end) = (Adviser { start: Some(start.clone()), steps, duration: None }, start.clone());
    end.play_steps(steps, None);
    let ending = end.run_until(None);
    let advice = adviser.on(&end, ending, &Filter::default()).into_iter().flatten();
    advice.filter(|advice| advice.problem == Problem::DrainHangs).collect()
}

/// What pods must be spread over to stand these steps.
fn each_of(steps: &[(Span, Step)]) -> Each {
    let is_zone =
        |(_, step): &(Span, Step)| matches!(step, Step::OnNodes(nodes, _) if matches!(nodes.name, Nodes::Zone(_)));
    if steps.iter().any(is_zone) { Each::Zone } else { Each::Node }
}

fn name_of(nodes: &Nodes) -> Sym {
    match nodes {
        Nodes::Node(name) | Nodes::Zone(name) => *name,
        _ => Sym::default(),
    }
}
