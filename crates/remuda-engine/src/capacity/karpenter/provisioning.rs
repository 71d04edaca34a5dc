//! Launches machines for the pods that need room, a batch at a time, and keeps static pools at their size.

use std::collections::BTreeMap;
use std::sync::Arc;

use remuda_model::karpenter::{Disruption, NodeClaim};
use remuda_model::{Cluster, IdMap, Pod, PodId, Sym, Time};

use super::offerings::{Launch, Menus};
use super::report::{Decision, Machine, Motive};
use super::scheduling::{Solution, Survey};
use super::{ClaimAction, POLL, pods, store, tell};
use crate::action::sorted_keys;
use crate::capacity::{Passed, PoolAction, PoolReport, WhyNot};
use crate::{Action, Turn};

#[derive(Clone, Debug, Default)]
pub(super) struct Provisioner {
    /// When the open batch began.
    batch: Option<Time>,
    pub(super) due: Option<Time>,
    /// The last batch had pods, or a static pool is short, so any change is worth another look.
    has_backlog: bool,
    /// The pods that have been told why nothing is launched for them.
    answered: IdMap<Pod, ()>,
}

impl Provisioner {
    /// Opens a batch, or keeps the open one from closing.
    pub(super) fn trigger(&mut self, turn: &Turn) {
        let (settings, began) = (&turn.settings.karpenter, *self.batch.get_or_insert(turn.now));
        self.due = Some((turn.now + settings.batch_idle).min(began + settings.batch_max));
    }

    pub(super) fn note_change(&mut self, now: Time) {
        if self.has_backlog {
            self.due.get_or_insert(now + POLL);
        }
    }

    pub(super) fn provision(&mut self, turn: &mut Turn, menus: &Menus) {
        (self.batch, self.due) = (None, None);
        let pods = pods::in_need(turn.cluster(), turn.now);
        self.has_backlog = keep_replicas(turn, menus) | !pods.is_empty();
        if pods.is_empty() {
            return;
        }
        let mut survey = Survey::of(turn.cluster(), menus, &turn.settings.karpenter, turn.now);
        let mut solution = survey.solve(&pods, &[], false);
        let launches = survey.launches(std::mem::take(&mut solution.drafts));
        // A limit that stopped this batch may have room once the types are settled.
        let reports = if launches.is_empty() { self.answer(&mut survey, &solution) } else { Vec::new() };
        drop(survey);
        reports.into_iter().for_each(|report| turn.report(report));
        let mut by_pool: BTreeMap<Sym, Vec<Launch>> = BTreeMap::new();
        launches.into_iter().for_each(|launch| by_pool.entry(launch.pool.name).or_default().push(launch));
        for (pool, launches) in by_pool {
            let (from, pods) =
                (size_of(turn.cluster(), pool), sorted_keys(turn.cluster(), launches.iter().flat_map(|it| &it.pods)));
            turn.report(PoolReport::ScaleUp {
                pool,
                from,
                to: from + launches.len() as u32,
                pods,
                losers: Vec::new(),
                more_losers: 0,
                note: None,
            });
            launches.iter().for_each(|launch| _ = start(turn, launch));
        }
    }

    fn answer(&mut self, survey: &mut Survey, solution: &Solution) -> Vec<PoolReport> {
        let (cluster, menus, mut reports) = (survey.cluster, survey.menus, Vec::new());
        for run in solution.failed.iter().filter(|_| !menus.all.is_empty()) {
            let is_new = |id: &PodId| self.answered.get(*id).is_none() && cluster.pod(*id).is_some_and(Pod::is_unbound);
            let new: Vec<PodId> = run.iter().copied().filter(is_new).collect();
            let Some(sample) = new.first() else { continue };
            let passed = |at: usize| {
                Some(Passed {
                    pool: menus.all[at].pool.name,
                    why: WhyNot::Karpenter(survey.misfit(*sample, at, solution)?),
                })
            };
            let pools = (0..menus.all.len()).filter_map(passed).collect();
            reports.push(PoolReport::NoScaleUp { pods: sorted_keys(cluster, &new), pools });
            new.into_iter().for_each(|id| self.answered.insert(id, ()));
        }
        reports
    }
}

fn staying(cluster: &Cluster, pool: Sym) -> impl Iterator<Item = &NodeClaim> {
    cluster.node_claims().filter(move |claim| claim.pool == pool && claim.departure.is_none())
}

pub(super) fn size_of(cluster: &Cluster, pool: Sym) -> u32 {
    staying(cluster, pool).count() as u32
}

/// Returns the name of its claim.
pub(super) fn start(turn: &mut Turn, launch: &Launch) -> Sym {
    let claim = launch.claim(turn.cluster(), turn.now);
    let (name, pool, node) = (claim.name, claim.pool, &launch.template.node);
    let pods = sorted_keys(turn.cluster(), &launch.pods);
    tell(turn, pool, Decision::Launched { claim: name, machine: Machine::of(node), types: launch.types, pods });
    turn.act(Action::NodeClaim(ClaimAction::Store(Arc::new(claim))));
    turn.act(Action::Pool(PoolAction::Launch { pool, token: name, slot: node.slot() }));
    name
}

/// Says whether any static pool is left short.
fn keep_replicas(turn: &mut Turn, menus: &Menus) -> bool {
    let mut is_short = false;
    for (at, pool, replicas) in
        menus.all.iter().enumerate().filter_map(|(at, it)| Some((at, &it.pool, it.pool.replicas?)))
    {
        let (cluster, now) = (turn.cluster(), turn.now);
        let (size, all) =
            (size_of(cluster, pool.name), cluster.node_claims().filter(|it| it.pool == pool.name).count() as u32);
        let lacking = replicas.saturating_sub(size).min(pool.most_nodes().saturating_sub(all));
        let mut excess: Vec<NodeClaim> = staying(cluster, pool.name).filter(|_| size > replicas).cloned().collect();
        excess.sort_by_cached_key(|claim| {
            let tenants =
                claim.node.and_then(|name| cluster.node_id(name)).into_iter().flat_map(|id| cluster.tenants(id));
            let movers: Vec<&Pod> =
                tenants.map(|(_, pod)| pod).filter(|pod| pods::is_reschedulable(cluster, pod)).collect();
            (claim.node.is_some(), movers.iter().any(|pod| pods::is_protected(pod, now)), movers.len(), claim.name)
        });
        let launches = (lacking > 0).then(|| {
            let survey = Survey::of(cluster, menus, &turn.settings.karpenter, now);
            survey.launches((0..lacking).filter_map(|_| survey.static_draft(at)).collect())
        });
        is_short |= size < replicas;
        launches.iter().flatten().for_each(|launch| _ = start(turn, launch));
        for claim in excess.iter().take(size.saturating_sub(replicas) as usize) {
            let nodes = vec![claim.node.unwrap_or(claim.name)];
            tell(turn, pool.name, Decision::Disrupts { nodes, why: Motive::Excess, replacements: Vec::new() });
            store(turn, claim.deleted_for(Disruption::Deletion, now));
        }
    }
    is_short
}
