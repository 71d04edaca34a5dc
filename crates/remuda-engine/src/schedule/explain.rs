//! One pod, judged on every node.

use std::borrow::Cow;

use remuda_model::{Cluster, Phase, PodId, PodKey, Sym};

use super::failure::{Recourse, diagnose};
use super::preemption::Search;
use super::score::{Contender, Scorer};
use super::{Fit, Rejection, Score};
use crate::sorted_keys;

#[derive(Clone, Debug)]
pub struct Explanation {
    pub pod: PodKey,
    /// Where it is bound. It is judged as if it were not.
    pub node: Option<Sym>,
    /// It has scheduling gates, so no scheduler will look at it yet.
    pub gated: bool,
    /// Both by name.
    pub feasible: Vec<(Sym, Score)>,
    pub rejected: Vec<(Sym, Vec<Rejection>)>,
    /// kube-scheduler's FailedScheduling text, when no node is feasible.
    pub message: Option<String>,
    /// The node and the victims, when preemption would help.
    pub preemption: Option<(Sym, Vec<PodKey>)>,
}

/// `None` if the pod is not in the cluster.
pub fn explain(cluster: &Cluster, id: PodId) -> Option<Explanation> {
    let bound_to = cluster.pod(id)?.node;
    let cluster = &*with_pod_unbound(cluster, id);
    let pod = cluster.pod(id)?;
    let (fit, scorer) = (Fit::new(cluster, pod), Scorer::new(cluster, pod));
    let (mut contenders, mut names, mut rejected) = (Vec::new(), Vec::new(), Vec::new());
    for (id, node) in cluster.nodes() {
        let rejections = fit.rejections(cluster, id);
        if rejections.is_empty() {
            contenders.push(Contender { node: id.index(), like: 1, appeal: scorer.appeal(node) });
            names.push(node.name);
        } else {
            rejected.push((node.name, rejections));
        }
    }
    let mut feasible: Vec<_> = names.into_iter().zip(scorer.scores(cluster, &contenders)).collect();
    feasible.sort_unstable_by_key(|(name, _)| *name);
    rejected.sort_unstable_by_key(|(name, _)| *name);
    let failure = feasible.is_empty().then(|| diagnose(cluster, pod, &fit, &Search::EXHAUSTIVE));
    let preemption = failure.as_ref().and_then(|failure| {
        let Recourse::Preempt(found) = &failure.recourse else { return None };
        Some((cluster.node(found.node)?.name, sorted_keys(cluster, &found.victims)))
    });
    let message = failure.map(|failure| failure.message.to_string());
    Some(Explanation { pod: pod.key(), node: bound_to, gated: pod.gated, feasible, rejected, message, preemption })
}

/// The cluster as it would be if the pod had just been made again.
pub fn with_pod_unbound(cluster: &Cluster, id: PodId) -> Cow<'_, Cluster> {
    if cluster.pod(id).is_none_or(|pod| pod.is_unbound()) {
        return Cow::Borrowed(cluster);
    }
    let mut trial = cluster.clone();
    trial.update_pod(id, |pod| (pod.node, pod.leaving, pod.phase) = (None, None, Phase::Pending));
    Cow::Owned(trial)
}
