//! Sweeps one set of nodes, with the same cases as `sweep` plays.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use remuda_document::Diagnostic;
use remuda_engine::schedule::Placer;
use remuda_model::{
    Cluster, ClusterService, Doubt, Effect, Node, Pod, PodId, Scope, Severity, Sym, Taint, When, WorkloadKey, names,
};
use remuda_sim::World;

use super::Survive;
use super::homeless::{Diagnosis, Lack};
use super::offers::Market;
use super::stage::Stage;
use crate::Doubts;
use crate::doubt::Used;
use crate::outcome::Obstacle;
use crate::sweep::placement::Placement;
use crate::sweep::trial::{Target, Trial, homeless};
use crate::sweep::{self, Problem, Progress};

/// Work is counted, not timed, so that the answer does not depend on the machine. A unit is near 10 µs.
const WORK_OF_A_START: u64 = 400;
const WORK_OF_A_POD: u64 = 2;
const WORK_OF_A_CASE: u64 = 50;
const WORK_OF_A_LOST_POD: u64 = 6;
/// A search may do the first on any input, and a few whole sweeps on one where those come to no more than the second.
const LEAST_BUDGET: u64 = 40_000;
const MOST_BUDGET: u64 = 1_200_000;
const SWEEPS_IN_A_BUDGET: u64 = 4;
/// As many zones as most clusters have, so that one trial shows what each of them lacks.
const FIRST_CASES: usize = 3;

pub(super) struct Prover<'a> {
    pub market: &'a Market,
    pub survive: Survive,
    pub progress: &'a dyn Progress,
}

#[derive(Default)]
pub(super) struct Proof {
    pub nodes: Vec<Node>,
    /// Each new node with its pool.
    pub pools: Vec<(Sym, Sym)>,
    /// For each case that left pods without room. Cases stop soon after the first.
    pub lacks: Vec<Vec<Lack>>,
    pub unhelped: BTreeMap<WorkloadKey, String>,
    pub outages: BTreeSet<WorkloadKey>,
    /// Those whose pods are replaced only once their dead node is marked out of service.
    pub fenced: BTreeSet<WorkloadKey>,
    pub cases: usize,
    pub doubts: Doubts,
    pub unsure: Vec<Doubt>,
    pub work: u64,
}

impl Proof {
    pub(super) fn holds(&self) -> bool {
        self.lacks.is_empty()
    }

    /// A saving does not count if it leaves a workload beyond help that was not.
    pub(super) fn is_as_good_as(&self, other: &Proof) -> bool {
        self.holds() && self.unhelped.keys().all(|workload| other.unhelped.contains_key(workload))
    }

    /// The work that a search may do, where this is a whole sweep.
    pub(super) fn budget(&self) -> u64 {
        (self.work * SWEEPS_IN_A_BUDGET).clamp(LEAST_BUDGET, MOST_BUDGET)
    }

    fn take(&mut self, Diagnosis { lacks, unhelped }: Diagnosis) {
        self.lacks.extend((!lacks.is_empty()).then_some(lacks));
        unhelped.into_iter().for_each(|(workload, why)| _ = self.unhelped.entry(workload).or_insert(why));
    }

    fn doubt(&mut self, doubts: impl IntoIterator<Item = Doubt>) {
        for doubt in doubts.into_iter().filter(|doubt| doubt.worst > Severity::Safe) {
            if self.unsure.iter().all(|known| known.topic != doubt.topic || known.worst < doubt.worst) {
                self.unsure.push(doubt);
            }
        }
    }
}

impl Prover<'_> {
    pub(super) fn sweep(&self, stage: &Stage, layout: &[u32]) -> Result<Proof, Diagnostic> {
        self.progress.begin("placing the pods", 1);
        let (setup, pools) = stage.with(self.market, layout);
        let nodes = setup.loaded.cluster.nodes().map(|(_, node)| node.clone()).collect();
        let each = self.survive.each();
        let options = sweep::Options { each: each.unwrap_or_default(), remedies: false, ..sweep::Options::default() };
        let placement = Placement::new(&setup, setup.seed, &options)?;
        let cluster = placement.world.cluster();
        let mut proof = Proof {
            nodes,
            pools,
            work: WORK_OF_A_START + WORK_OF_A_POD * cluster.pod_count() as u64,
            ..Proof::default()
        };
        proof.take(self.at_rest(&placement));
        let of_input = placement.grounds.of_input().iter();
        let always = |doubt: &&Doubt| doubt.when == When::Always && each.is_none();
        proof.doubt(of_input.filter(|doubt| matches!(doubt.scope, Scope::Unseen(_)) || always(doubt)).cloned());

        let pods_on = |target: &Target| -> usize {
            target.nodes.iter().filter_map(|name| cluster.node_id(*name)).map(|node| cluster.pods_on(node).len()).sum()
        };
        let load = |target: &Target| -> i64 {
            target.nodes.iter().filter_map(|name| cluster.requested(cluster.node_id(*name)?)).map(|it| it.cpu).sum()
        };
        let mut targets = each.and_then(|each| Target::all(cluster, each).ok()).unwrap_or_default();
        // The fullest are the likeliest to fail.
        targets.sort_by_cached_key(|target| Reverse(load(target)));
        self.progress.begin("cases", targets.len());
        let (mut used, mut cut_short) = (Used::default(), 0);
        while proof.holds() && proof.cases < targets.len() {
            let batch = &targets[proof.cases..(proof.cases * 3).max(FIRST_CASES).min(targets.len())];
            let played =
                batch.par_iter().map(|target| self.lose(&placement, target)).inspect(|_| self.progress.advance());
            for (trial, diagnosis) in played.collect::<Vec<_>>() {
                proof.take(diagnosis);
                for seen in &trial.observations {
                    match seen.problem {
                        Problem::Outage if seen.service == Some(ClusterService::ControlPlane) => {
                            _ = proof.unhelped.entry(seen.workload).or_insert(seen.cause.to_string());
                        }
                        Problem::Outage => _ = proof.outages.insert(seen.workload),
                        Problem::NeverRecovers if seen.obstacle == Some(Obstacle::ControlPlane) => {}
                        Problem::NeverRecovers if waits_for_fence(seen.obstacle) => {
                            _ = proof.fenced.insert(seen.workload)
                        }
                        Problem::NeverRecovers => {
                            _ = proof.unhelped.entry(seen.workload).or_insert(seen.cause.to_string())
                        }
                        _ => {}
                    }
                }
                used.add(&trial.used);
                cut_short += usize::from(trial.is_cut_short);
                proof.doubt(trial.unsure);
            }
            proof.cases += batch.len();
            proof.work += batch.iter().map(|it| WORK_OF_A_CASE + WORK_OF_A_LOST_POD * pods_on(it) as u64).sum::<u64>();
        }
        proof.doubts = placement.doubts(&used, cut_short);
        Ok(proof)
    }

    fn at_rest(&self, placement: &Placement) -> Diagnosis {
        let (cluster, mut diagnosis) = (placement.world.cluster(), Diagnosis::default());
        let waiting =
            cluster.unbound_pods().filter(|(_, pod)| pod.unschedulable && !cluster.profile_of(pod.owner).is_ignored());
        diagnosis.add(cluster, waiting.map(|(id, _)| id), self.market, None);
        for trouble in placement.never_started.0.iter().filter(|it| it.reason.reason != Obstacle::NoRoom) {
            diagnosis.unhelped.entry(trouble.workload).or_insert(trouble.reason.message.clone());
        }
        diagnosis
    }

    fn lose(&self, placement: &Placement, target: &Target) -> (Trial, Diagnosis) {
        let (start, mut diagnosis) = (&placement.world, Diagnosis::default());
        let mut diagnose = |end: &World| {
            let pods = homeless(start.cluster(), end.cluster()).map(|(id, _)| id);
            diagnosis.add(end.cluster(), pods, self.market, Some(target));
        };
        let (trial, mut end) = placement.play(start, target);
        diagnose(&end);
        // A pod that waits for its dead node shows no lack of room until someone lets it go.
        if trial.observations.iter().any(|seen| waits_for_fence(seen.obstacle)) {
            fence(&mut end, target);
            diagnose(&end);
        }
        if trial.cluster_outages.iter().any(|outage| outage.service == ClusterService::ControlPlane) {
            let (cluster, pods) = moved_by_hand(start, target);
            diagnosis.add(&cluster, pods.into_iter(), self.market, Some(target));
        }
        (trial, diagnosis)
    }
}

/// With the control plane down no pod moves, but each needs room once that is restored. Gives those that find none.
fn moved_by_hand(start: &World, target: &Target) -> (Cluster, Vec<PodId>) {
    let (before, mut cluster, mut placer) = (start.cluster(), start.cluster().clone(), Placer::new(0));
    let nodes: Vec<_> = target.nodes.iter().filter_map(|name| before.node_id(*name)).collect();
    let moves = |pod: &Pod| pod.is_active() && !before.rules_of(pod).belongs_to_node();
    let pods: Vec<_> = nodes.iter().flat_map(|node| before.tenants(*node)).filter(|(_, pod)| moves(pod)).collect();
    for (id, Pod { name, shape, owner, created, .. }) in &pods {
        cluster.update_pod(*id, |pod| *pod = Pod::new(name.clone(), shape.clone(), *owner, *created));
    }
    nodes.into_iter().for_each(|node| cluster.remove_node(node));
    let homeless =
        pods.into_iter().map(|(id, _)| id).filter(|id| placer.place(&mut cluster, *id, start.now()).is_none());
    let homeless = homeless.collect();
    (cluster, homeless)
}

fn waits_for_fence(obstacle: Option<Obstacle>) -> bool {
    use Obstacle::{StuckTerminating, TaintBraked, ToleratesForever, VolumeHeld};
    matches!(obstacle, Some(StuckTerminating | VolumeHeld | TaintBraked | ToleratesForever))
}

fn fence(world: &mut World, target: &Target) {
    world.edit(|cluster, now| {
        for node in target.nodes.iter().filter_map(|name| cluster.node_id(*name)).collect::<Vec<_>>() {
            cluster.update_node(node, |node| {
                node.add_taint(Taint::new(names::OUT_OF_SERVICE, Effect::NoExecute), Some(now))
            });
        }
    });
    world.run();
}
