//! Puts a question about a node or a pending pod to each policy that has a say in it.

use remuda_model::{Cluster, NodeId, PodId, Sym, Time};

use super::removal::blockers::Judge;
use super::{NodeExplanation, WhyNot, cluster_autoscaler, karpenter};
use crate::Settings;

/// Judges the node by itself, against the cluster as it is. `None` if the node is gone.
pub fn explain_node(cluster: &Cluster, settings: &Settings, id: NodeId, now: Time) -> Option<NodeExplanation> {
    let mut explanation = cluster_autoscaler::explain_node(cluster, settings, id, now)?;
    karpenter::explain_node(cluster, &settings.karpenter, id, now, &mut explanation);
    Some(explanation)
}

/// For each pool, why it would not grow for an unbound pod, or `None` if it would.
pub fn explain_scale_up(cluster: &Cluster, settings: &Settings, pod: PodId, now: Time) -> Vec<(Sym, Option<WhyNot>)> {
    let mut verdicts = cluster_autoscaler::explain_scale_up(cluster, settings, pod, now);
    verdicts.extend(karpenter::explain_launch(cluster, &settings.karpenter, pod, now));
    verdicts
}

/// Whether its pods request so little of it that scale-down looks at it.
pub fn is_nearly_idle(cluster: &Cluster, settings: &Settings, id: NodeId, now: Time) -> bool {
    let judge = Judge { cluster, settings: &settings.autoscaler, now };
    cluster.node(id).is_some_and(|node| judge.utilization(id, node).is_low())
}
