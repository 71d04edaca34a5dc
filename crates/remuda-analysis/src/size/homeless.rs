//! Tells the pods that another layout would give room from those that none would.

use std::collections::BTreeMap;
use std::sync::Arc;

use remuda_engine::schedule::{Fit, Rejection};
use remuda_model::{Cluster, Key, NodeId, Pod, PodId, Shape, WorkloadKey};

use super::offers::Market;
use crate::sweep::Each;
use crate::sweep::trial::Target;

/// Like pods that have no room, and could have.
pub(super) struct Lack {
    pub workload: WorkloadKey,
    pub shape: Arc<Shape>,
    pub pods: usize,
    /// Those of which one more node would take one. With none, only more room on the nodes that are there would do.
    pub offers: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Diagnosis {
    pub lacks: Vec<Lack>,
    pub unhelped: BTreeMap<WorkloadKey, String>,
}

impl Diagnosis {
    /// Asks the scheduler's filters about an empty node of each offer that the loss has left.
    pub(super) fn add(
        &mut self,
        cluster: &Cluster,
        pods: impl Iterator<Item = PodId>,
        market: &Market,
        lost: Option<&Target>,
    ) {
        let mut cohorts: BTreeMap<_, (PodId, usize)> = BTreeMap::new();
        pods.for_each(|id| cohorts.entry(cluster.cohort_of(id)).or_insert((id, 0)).1 += 1);
        if cohorts.is_empty() {
            return;
        }
        let lost_zone = lost.filter(|target| target.each == Each::Zone).map(|target| target.name);
        let left =
            market.offers.iter().enumerate().filter(|(_, offer)| lost_zone.is_none() || offer.zone() != lost_zone);
        let mut trial = cluster.clone();
        let probes: Vec<(usize, NodeId)> = left.map(|(nth, offer)| (nth, trial.set_node(offer.probe(nth)))).collect();
        for (id, pods) in cohorts.into_values() {
            let Some(pod) = trial.pod(id) else { continue };
            let Some(workload) = trial.workload(trial.top_owner(pod.owner)).map(|top| top.key) else { continue };
            let fit = Fit::new(&trial, pod);
            let offers: Vec<usize> =
                probes.iter().filter(|it| fit.check(&trial, it.1).is_ok()).map(|it| it.0).collect();
            let refusals = probes.iter().filter(|_| offers.is_empty()).map(|(_, node)| fit.rejections(&trial, *node));
            let nearest = refusals.min_by_key(|why| (why.iter().any(is_about_the_kind), why.len())).unwrap_or_default();
            if !offers.is_empty() || !nearest.iter().any(is_about_size) && is_crowded_out(cluster, pod, market) {
                self.lacks.push(Lack { workload, shape: pod.shape.clone(), pods, offers });
            } else {
                self.unhelped.entry(workload).or_insert_with(|| why_none(&trial, pod, nearest.first(), lost));
            }
        }
    }
}

fn is_about_the_kind(rejection: &Rejection) -> bool {
    matches!(rejection, Rejection::TaintToleration(_) | Rejection::NodeAffinity(_))
}

fn is_about_size(rejection: &Rejection) -> bool {
    matches!(rejection, Rejection::TooLittle(_))
}

/// Whether it must join something on a node that is merely full, and that a layout is free to fill less.
fn is_crowded_out(cluster: &Cluster, pod: &Pod, market: &Market) -> bool {
    let is_kept =
        |node: NodeId| cluster.node(node).is_some_and(|node| market.kept.iter().any(|it| it.name == node.name));
    if let Some(node) = pod.pinned_to {
        return cluster.node_id(node).is_some_and(|node| {
            !is_kept(node)
                && matches!(Fit::new(cluster, pod).rejections(cluster, node)[..], [Rejection::TooLittle(_), ..])
        });
    }
    !pod.shape.spec.affinity.required.is_empty() && {
        let fit = Fit::new(cluster, pod);
        cluster.nodes().any(|(node, _)| fit.rejections(cluster, node).iter().all(is_about_size) && !is_kept(node))
    }
}

fn why_none(cluster: &Cluster, pod: &Pod, rejection: Option<&Rejection>, lost: Option<&Target>) -> String {
    let claims = pod.shape.claims.iter().map(|name| Key { namespace: pod.shape.namespace, name: *name });
    let is_local =
        claims.filter_map(|claim| cluster.storage().bound_volume(claim)).any(|volume| volume.is_on_one_node());
    match (rejection, lost.map(|target| target.each)) {
        (_, Some(_)) if is_local => "its volume is on one node".into(),
        (Some(Rejection::VolumeConflict(_)), Some(Each::Zone)) => "its volume is in one zone".into(),
        (Some(Rejection::TopologySpread(_)), Some(each)) => {
            format!(
                "its topology spread constraint goes on counting the lost {each}, so its replacements may go nowhere"
            )
        }
        (Some(why @ Rejection::TooLittle(_)), _) => format!("no allowed instance type is large enough: {why}"),
        (Some(why), Some(each)) => format!("once its {each} is lost, even an empty node would not take it: {why}"),
        (Some(why), None) => format!("even an empty node would not take it: {why}"),
        (None, _) => "no pool is left that it could run in".into(),
    }
}
