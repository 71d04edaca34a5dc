//! The pods that fit nowhere, and which changes are worth another try.

use imbl::{OrdMap, OrdSet};
use remuda_model::{Change, Cluster, CohortId, NodeEvent, NodeId, PodChange, PodEvent, PodId, Shape};
use rustc_hash::FxHashSet;

use super::fit::{has_room, is_welcome};
use super::news::News;
use super::plugins::retries_on;

/// By cohort, since what could help one pod could help its like.
#[derive(Clone, Debug, Default)]
pub(super) struct Parked(OrdMap<CohortId, OrdSet<PodId>>);

impl Parked {
    pub(super) fn park(&mut self, cohort: CohortId, pod: PodId) {
        if !self.0.get(&cohort).is_some_and(|pods| pods.contains(&pod)) {
            self.0.entry(cohort).or_default().insert(pod);
        }
    }

    /// The pods that one of the changes could let in. They stay parked until they are found bound or gone.
    pub(super) fn stirred_by(&mut self, cluster: &Cluster, changes: &[Change]) -> Vec<PodId> {
        if self.0.is_empty() {
            return Vec::new();
        }
        self.forget_deleted(cluster, changes);
        let mut stirred = let_down(cluster, changes);
        let Some(news) = News::of(cluster, changes) else { return stirred };
        let mut stale = Vec::new();
        for (id, pods) in &self.0 {
            if cluster.cohort(*id).is_none_or(|cohort| could_help(&news, cluster, &cohort.shape)) {
                for pod in pods {
                    match cluster.pod(*pod).is_some_and(|pod| pod.is_unbound()) && cluster.cohort_of(*pod) == Some(*id)
                    {
                        true => stirred.push(*pod),
                        false => stale.push((*id, *pod)),
                    }
                }
            }
        }
        for (cohort, pod) in stale {
            let pods = self.0.entry(cohort).or_default();
            pods.remove(&pod);
            if pods.is_empty() {
                self.0.remove(&cohort);
            }
        }
        stirred
    }

    /// Pods that come and go where nothing could help them are never stirred.
    fn forget_deleted(&mut self, cluster: &Cluster, changes: &[Change]) {
        if !changes.iter().any(|it| matches!(it, Change::Pod(PodChange { node: None, what: PodEvent::Removed(_), .. })))
        {
            return;
        }
        for (id, pods) in &self.0.clone() {
            match cluster.cohort(*id) {
                None => _ = self.0.remove(id),
                Some(cohort) if pods.len() > 2 * cohort.members.len() => {
                    self.0.insert(*id, pods.iter().copied().filter(|pod| cluster.pod(*pod).is_some()).collect());
                }
                Some(_) => {}
            }
        }
    }
}

/// The pods for which a write may have failed, which comes back as a change of status: of the pod itself if it was to
/// be marked unschedulable, or of a pod that it was to preempt. Also those whose victims go or whose nominated node is
/// tainted, since it may have closed to them, and a nomination that stayed would hide them from the autoscaler.
fn let_down(cluster: &Cluster, changes: &[Change]) -> Vec<PodId> {
    let (mut pods, mut nodes) = (Vec::new(), FxHashSet::default());
    for change in changes {
        match change {
            Change::Pod(PodChange { id, node: None, what: PodEvent::Status, .. }) => {
                pods.extend(cluster.pod(*id).filter(|pod| !pod.unschedulable).map(|_| *id));
            }
            Change::Pod(PodChange { node: Some(node), what: PodEvent::Status | PodEvent::Removed(_), .. }) => {
                nodes.insert(Some(*node));
            }
            Change::Node(node) if matches!(node.what, NodeEvent::TaintAdded(_)) => {
                nodes.insert(Some(node.name));
            }
            _ => {}
        }
    }
    if !nodes.is_empty() {
        pods.extend(cluster.nominated_pods().filter(|(_, pod)| nodes.contains(&pod.nominated)).map(|(id, _)| id));
    }
    pods
}

fn could_help(news: &News, cluster: &Cluster, shape: &Shape) -> bool {
    let may_preempt =
        !shape.spec.never_preempts && cluster.lowest_priority().is_some_and(|lowest| lowest < shape.priority());
    let could_hold = |id: &NodeId| {
        let node = cluster.node(*id);
        node.is_some_and(|node| is_welcome(shape, node) && (may_preempt || has_room(shape, cluster, (*id, node))))
    };
    news.anything || news.opened.iter().any(could_hold) || retries_on(news, cluster, shape)
}
