//! Luck is not safety: workloads that survive where their pods are, though their rules let one loss take them down.

mod bounds;
mod crowding;
mod worst;

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use remuda_model::{BudgetLimit, Cluster, NodeId, PodId, Shape, WorkloadId, WorkloadKey};
use serde::Serialize;

use self::crowding::Sites;
use super::placement::Placement;
use super::trial::Target;
use super::{Each, Fault};

#[derive(Clone, Debug, Serialize)]
pub struct Exposure {
    pub workload: WorkloadKey,
    /// One of these could hold enough of its pods to take it down.
    pub each: Each,
}

/// A workload that could be crowded onto one target.
struct Crowd {
    key: WorkloadKey,
    /// Its healthy pods, each with its node.
    pods: Vec<(PodId, NodeId)>,
    /// One for each kind of pod that it has.
    shapes: Vec<Arc<Shape>>,
    owners: Vec<WorkloadId>,
    /// Losing so many takes it down.
    fatal: usize,
}

/// The exposed workloads of one placement, each with a target that could hold it.
pub(super) struct Luck {
    sites: Sites,
    exposed: Vec<(Crowd, usize)>,
}

impl Placement<'_> {
    /// By name, but for the workloads that are `left_out`.
    pub(crate) fn exposures(&self, left_out: impl Fn(WorkloadKey) -> bool + Sync) -> Vec<Exposure> {
        let targets = Target::all(self.world.cluster(), self.options.each);
        targets.map(|targets| Luck::of(self, &targets, left_out).exposures()).unwrap_or_default()
    }
}

impl Luck {
    /// `is_down` tells the workloads that some case takes down where they are.
    pub(super) fn of(placement: &Placement, targets: &[Target], is_down: impl Fn(WorkloadKey) -> bool + Sync) -> Luck {
        let cluster = placement.world.cluster();
        let sites = Sites::of(cluster, targets, placement.options.each);
        let tracks = placement.world.record().health.tracks();
        let judged = tracks.filter(|(_, track)| track.serving > 1 && placement.chosen.judges(track.key));
        let judged: Vec<_> = judged.map(|(id, track)| (id, track.wanted, track.quorum)).collect();
        let expose = |(id, wanted, quorum): (WorkloadId, u32, Option<u32>)| {
            let needed = quorum.unwrap_or(1).max(1).min(wanted);
            let crowd = Crowd::of(cluster, id, needed).filter(|crowd| !is_down(crowd.key))?;
            if placement.options.fault == Fault::Drain && crowd.is_kept_by_budget(cluster, wanted, needed) {
                return None;
            }
            let target = sites.find(cluster, &crowd)?;
            Some((crowd, target))
        };
        let exposed = judged.into_par_iter().filter_map(expose).collect();
        Luck { sites, exposed }
    }

    /// By name.
    pub(super) fn exposures(&self) -> Vec<Exposure> {
        let named = self.exposed.iter().map(|(crowd, _)| (crowd.key.to_string(), crowd.key));
        let exposure = |workload| Exposure { workload, each: self.sites.each };
        BTreeMap::from_iter(named).into_values().map(exposure).collect()
    }
}

impl Crowd {
    /// `None` for what is no service, belongs to its nodes, or has too few pods already.
    fn of(cluster: &Cluster, id: WorkloadId, needed: u32) -> Option<Crowd> {
        let top = cluster.workload(id).filter(|top| !top.rules.belongs_to_node())?;
        if matches!(&*top.key.kind, "Pod" | "Job" | "CronJob") {
            return None;
        }
        let (owners, mut pods, mut shapes) = (cluster.family(id), Vec::new(), Vec::new());
        let movable = owners.iter().filter(|id| cluster.workload(**id).is_some_and(|it| !it.rules.belongs_to_node()));
        for cohort in movable.flat_map(|owner| cluster.cohorts_of(*owner)).filter(|it| it.tally.healthy > 0) {
            let are_all_healthy = cohort.tally.healthy as usize == cohort.members.len();
            let healthy = cohort
                .members
                .iter()
                .filter(|member| are_all_healthy || cluster.pod(member.pod).is_some_and(|pod| pod.is_healthy()));
            pods.extend(healthy.filter_map(|member| Some((member.pod, cluster.node_at(member.host? as usize)?.0))));
            shapes.push(cohort.shape.clone());
        }
        let fatal = (pods.len() + 1).checked_sub(needed as usize).filter(|fatal| (1..=pods.len()).contains(fatal))?;
        Some(Crowd { key: top.key, pods, shapes, owners, fatal })
    }

    /// Whether a drain would have to leave it the pods that it needs, wherever they are.
    fn is_kept_by_budget(&self, cluster: &Cluster, wanted: u32, needed: u32) -> bool {
        let keeps = |limit| match limit {
            BudgetLimit::MinAvailable(least) => least.rounded_up(wanted),
            BudgetLimit::MaxUnavailable(most) => wanted.saturating_sub(most.rounded_up(wanted)),
        };
        let is_kept = |shape: &Arc<Shape>| {
            cluster.budgets_over(shape).iter().filter_map(|budget| budget.limit).any(|limit| keeps(limit) >= needed)
        };
        self.shapes.iter().all(is_kept)
    }
}
