//! The one answer to "how well does this pod fit here".

use std::sync::Arc;

use remuda_model::{Cluster, Demand, Node, Pod, PodId, Room, SchedulerProfile, ScoreWeights, Shape};

use super::counter::Counter;
use super::plugins::inter_pod_affinity::{self, PreferredAffinity};
use super::plugins::resource_scores::Allocation;
use super::plugins::topology_spread::{self, SoftSpread};
use super::plugins::{image_locality, node_affinity, node_resources, taint_toleration};
use super::room_scores::{self, NO_ROOM};

/// Each plugin's weighted score, or `None` where it does not apply to the pod.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Score {
    taints: i64,
    node_affinity: Option<i64>,
    pod_affinity: Option<i64>,
    spread: Option<i64>,
    resources: i64,
    balance: Option<i64>,
    images: i64,
}

impl Score {
    pub fn plugins(&self) -> impl Iterator<Item = (&'static str, i64)> + use<> {
        let all = [
            ("TaintToleration", Some(self.taints)),
            ("NodeAffinity", self.node_affinity),
            ("InterPodAffinity", self.pod_affinity),
            ("PodTopologySpread", self.spread),
            ("NodeResourcesFit", Some(self.resources)),
            ("NodeResourcesBalancedAllocation", self.balance),
            ("ImageLocality", Some(self.images)),
        ];
        all.into_iter().filter_map(|(plugin, score)| Some((plugin, score?)))
    }

    #[inline(always)]
    pub fn total(&self) -> i64 {
        let optional = |score: Option<i64>| score.unwrap_or(0);
        let relative = self.taints + optional(self.node_affinity) + optional(self.pod_affinity) + optional(self.spread);
        relative + self.resources + optional(self.balance) + self.images
    }
}

/// The raw scores that depend only on what a node is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Appeal {
    taints: i64,
    affinity: i64,
}

/// A feasible node that stands for all those with its appeal and its counters' marks.
#[derive(Clone, Copy, Debug)]
pub(super) struct Contender {
    pub(super) node: usize,
    /// How many it stands for, itself included.
    pub(super) like: usize,
    pub(super) appeal: Appeal,
}

#[derive(Clone, Debug)]
pub(super) struct Scorer {
    shape: Arc<Shape>,
    demand: Demand,
    /// `None` for the default one.
    profile: Option<Arc<SchedulerProfile>>,
    images: Vec<i64>,
    spread: SoftSpread,
    affinity: PreferredAffinity,
}

impl Scorer {
    pub(super) fn new(cluster: &Cluster, pod: &Pod) -> Scorer {
        Scorer {
            shape: pod.shape.clone(),
            demand: node_resources::scored_demand(&pod.shape),
            profile: cluster.scheduler_of(&pod.shape.spec).cloned(),
            images: image_locality::scores(cluster, &pod.shape.spec),
            spread: SoftSpread::new(cluster, pod),
            affinity: PreferredAffinity::new(cluster, &pod.shape),
        }
    }

    pub(super) fn count_bound(&mut self, cluster: &Cluster, pod: PodId) {
        if let (Some(other), Some(node)) = (cluster.pod(pod), cluster.host(pod)) {
            self.spread.count_bound(cluster, &other.shape, node.index());
            self.affinity.count(cluster, &other.shape, std::iter::once(node.index()));
        }
    }

    /// Given that [`super::Fit::counts_as`] holds.
    pub(super) fn counts_as(&self, cluster: &Cluster, pod: &Pod) -> bool {
        self.spread.counts_as(cluster, pod)
    }

    pub(super) fn counters(&self) -> impl Iterator<Item = &Counter> {
        self.spread.counters().iter().chain(self.affinity.counters())
    }

    pub(super) fn appeal(&self, node: &Node) -> Appeal {
        let spec = &self.shape.spec;
        Appeal { taints: taint_toleration::raw_score(spec, node), affinity: node_affinity::raw_score(spec, node) }
    }

    /// The plugins that look at one node alone.
    #[inline(always)]
    pub(super) fn own_score(&self, cluster: &Cluster, node: usize, room: &Room) -> Score {
        if let Some(profile) = &self.profile {
            return self.configured_score(profile, cluster, node, room);
        }
        Score {
            resources: node_resources::least_allocated(&self.demand, room),
            balance: node_resources::balanced_allocation(&self.demand, room),
            images: self.images.get(node).copied().unwrap_or(0),
            ..Score::default()
        }
    }

    #[cold]
    fn configured_score(&self, profile: &SchedulerProfile, cluster: &Cluster, index: usize, room: &Room) -> Score {
        let Some(node) = cluster.node_at(index) else { return Score::default() };
        let (allocation, weights) = (Allocation { cluster, node, room, demand: &self.demand }, profile.weights);
        Score {
            resources: weights.resources * allocation.fit_score(profile),
            balance: allocation.balance_score(profile).map(|score| weights.balance * score),
            images: weights.images * self.images.get(index).copied().unwrap_or(0),
            ..Score::default()
        }
    }

    /// One more than the total of [`Scorer::own_score`] by node index, or [`NO_ROOM`].
    pub(super) fn own_totals(&self, cluster: &Cluster) -> Vec<u32> {
        if self.profile.is_some() {
            let total = |(node, room)| match room_scores::has_room(&self.demand, room) {
                true => self.own_score(cluster, node, room).total() as u32 + 1,
                false => NO_ROOM,
            };
            return cluster.rooms().iter().enumerate().map(total).collect();
        }
        let mut totals = room_scores::of(cluster, &self.demand);
        for (total, images) in totals.iter_mut().zip(&self.images) {
            *total += if *total == NO_ROOM { 0 } else { *images as u32 };
        }
        totals
    }

    /// The whole score of each contender. Together they must stand for all the feasible nodes.
    pub(super) fn scores<'a>(
        &'a self,
        cluster: &'a Cluster,
        contenders: &'a [Contender],
    ) -> impl Iterator<Item = Score> {
        let weights = self.spread.weights(contenders.iter().map(|contender| (contender.node, contender.like)));
        let raw: Vec<(Option<i64>, i64)> = contenders
            .iter()
            .map(|contender| (self.spread.raw_score(contender.node, &weights), self.affinity.raw_score(contender.node)))
            .collect();
        let (_, most_taints) = range(contenders.iter().map(|contender| contender.appeal.taints));
        let (_, most_affinity) = range(contenders.iter().map(|contender| contender.appeal.affinity));
        let spreads = range(raw.iter().filter_map(|(spread, _)| *spread));
        let companies = range(raw.iter().map(|(_, company)| *company));
        let (prefers_nodes, minds_pods) = (!self.shape.spec.preferred_nodes.is_empty(), self.affinity.applies());
        let weight = self.profile.as_ref().map_or(ScoreWeights::USUAL, |profile| profile.weights);
        contenders.iter().zip(raw).map(move |(contender, (spread, company))| Score {
            taints: weight.taints * taint_toleration::score(contender.appeal.taints, most_taints),
            node_affinity: prefers_nodes
                .then(|| weight.node_affinity * node_affinity::score(contender.appeal.affinity, most_affinity)),
            pod_affinity: minds_pods
                .then(|| weight.pod_affinity * inter_pod_affinity::score(company, companies.0, companies.1)),
            spread: (!weights.is_empty()).then(|| weight.spread * topology_spread::score(spread, spreads.0, spreads.1)),
            ..self.own_score(cluster, contender.node, &cluster.rooms()[contender.node])
        })
    }
}

fn range(values: impl Iterator<Item = i64>) -> (i64, i64) {
    values.fold((i64::MAX, i64::MIN), |(least, most), value| (least.min(value), most.max(value)))
}
