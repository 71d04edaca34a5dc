//! The cases on which changes are tried, and what they showed before any change.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use remuda_model::{Severity, Workload, WorkloadId, WorkloadKey};
use remuda_sim::World;
use rustc_hash::FxHashMap;

use super::limits::Withheld;
use super::spare::Spares;
use super::verifier::Offer;
use crate::sweep::placement::Placement;
use crate::sweep::trial::{Observation, Target, Trial};
use crate::sweep::{Problem, Remedy};

/// A change moves pods, so it is also tried on this many of the targets that then hold the most of them.
const BUSIEST_TRIED: usize = 3;

pub(crate) struct Bench<'a> {
    pub placement: &'a Placement<'a>,
    /// By name.
    pub targets: &'a [Target],
    pub known: &'a Known,
    /// There are so few that each change is tried on all of them.
    pub tries_every_target: bool,
}

/// A finding that advice is sought for.
pub(crate) struct Want<'a> {
    pub seen: &'a Observation,
    /// Every target that shows it, the worst first.
    pub targets: Vec<usize>,
    /// The nodes that may give its pods room, the fewest first.
    pub spares: Vec<&'a Spares>,
}

#[derive(Default)]
pub(crate) struct Counsel {
    pub(super) offer: Option<Offer>,
    /// Why no cure is offered, where one was thought of.
    pub(super) withheld: Option<Withheld>,
}

impl Counsel {
    /// The remedy and, unless that cures, what is left to decide.
    pub(crate) fn finish(self, seen: &Observation) -> (Option<Remedy>, Option<Arc<str>>) {
        let remedy = self.offer.map(|offer| offer.remedy);
        let is_open = seen.problem != Problem::Degraded && remedy.as_ref().is_none_or(|remedy| !remedy.cures);
        let decision = self.withheld.map(|why| why.to_string().into()).or_else(|| seen.decision.clone());
        (remedy, decision.filter(|_| is_open))
    }
}

/// The verdicts that each workload has in any case, one bit for each.
#[derive(Default)]
pub(crate) struct Known(FxHashMap<WorkloadKey, u8>);

impl Known {
    pub(crate) fn add(&mut self, trial: &Trial) {
        trial.problems().for_each(|(key, problem)| *self.0.entry(key).or_default() |= 1 << problem.severity() as u8);
    }

    /// Whether the workload had nothing as bad.
    pub(super) fn is_worse(&self, workload: WorkloadKey, verdict: Severity) -> bool {
        self.0.get(&workload).is_none_or(|had| had >> verdict as u8 == 0)
    }

    /// The same, but that an outage which ends is no match for pods that never come back.
    fn is_new(&self, workload: WorkloadKey, verdict: Severity) -> bool {
        let lacks = || self.0.get(&workload).is_none_or(|had| had & 1 << verdict as u8 == 0);
        self.is_worse(workload, verdict) || verdict == Severity::Stuck && lacks()
    }
}

impl Bench<'_> {
    /// A workload, of those that were not changed, that fares worse than it did.
    pub(super) fn bystander(&self, trial: &Trial, is_changed: impl Fn(WorkloadKey) -> bool) -> Option<WorkloadKey> {
        // Steps that no longer hang go on to move other pods, as they were meant to.
        let counts = |problem: Problem| self.placement.steps.is_none() || problem.severity() > Severity::Degraded;
        let mut others = trial.problems().filter(|(key, problem)| counts(*problem) && !is_changed(*key));
        others.find(|(key, problem)| self.known.is_new(*key, problem.severity())).map(|(key, _)| key)
    }

    /// The targets that hold the workload's pods, with how many, the most first.
    pub(super) fn busiest(&self, world: &World, id: WorkloadId) -> Vec<(Target, u32)> {
        let (cluster, each, mut counts) = (world.cluster(), self.placement.options.each, BTreeMap::new());
        let members = cluster.family(id).into_iter().flat_map(|id| cluster.cohorts_of(id)).flat_map(|it| &it.members);
        for (_, node) in members.filter_map(|member| cluster.node_at(member.host? as usize)) {
            each.of(node).into_iter().for_each(|name| counts.entry(name).or_insert((node, 0)).1 += 1);
        }
        let mut busiest = Vec::from_iter(counts);
        busiest.sort_by_key(|(_, (_, pods))| Reverse(*pods));
        let target = |name, node: &remuda_model::Node| match self.targets.binary_search_by_key(&name, |it| it.name) {
            Ok(at) => self.targets[at].clone(),
            // A node that the change added.
            Err(_) => Target { each, name, zone: node.zone(), nodes: vec![node.name] },
        };
        busiest.into_iter().take(BUSIEST_TRIED).map(|(name, (node, pods))| (target(name, node), pods)).collect()
    }
}

/// One finding on the bench.
pub(super) struct Search<'a> {
    pub bench: &'a Bench<'a>,
    pub id: WorkloadId,
    pub workload: &'a Workload,
    pub seen: &'a Observation,
    named: &'a [usize],
}

impl<'a> Search<'a> {
    pub(super) fn new(bench: &'a Bench<'a>, want: &'a Want) -> Option<Search<'a>> {
        let cluster = bench.placement.world.cluster();
        let id = cluster.workload_id(&want.seen.workload)?;
        Some(Search { bench, id, workload: cluster.workload(id)?, seen: want.seen, named: &want.targets })
    }

    /// The finding's own targets, the worst first.
    pub(super) fn named(&self) -> impl Iterator<Item = &'a Target> + Clone + use<'a> {
        let targets = self.bench.targets;
        self.named.iter().map(move |at| &targets[*at])
    }

    /// Those, and then the ones on which a change that gave `changed` could do harm.
    pub(super) fn targets(&self, changed: &World) -> Vec<Target> {
        let Bench { placement, targets, tries_every_target, .. } = self.bench;
        let busiest = placement.steps.is_none().then(|| self.bench.busiest(changed, self.id));
        let busiest = busiest.into_iter().flatten().map(|(target, _)| target);
        let rest = targets.iter().take_while(|_| *tries_every_target).cloned();
        let mut names = rustc_hash::FxHashSet::default();
        self.named().cloned().chain(busiest).chain(rest).filter(|target| names.insert(target.name)).collect()
    }
}
