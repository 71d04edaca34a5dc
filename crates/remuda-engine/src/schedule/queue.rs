//! The pods that fit nowhere, and which changes are worth another try.

use std::sync::Arc;

use imbl::{OrdMap, OrdSet};
use remuda_model::{Change, Cluster, CohortId, NodeEvent, NodeId, PodChange, PodEvent, PodId, Shape};
use rustc_hash::FxHashSet;

use super::fit::{has_room, is_welcome};
use super::plugins::{inter_pod_affinity, topology_spread, volume_limits};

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
        let mut stirred = let_down(cluster, changes);
        let Some(news) = News::of(cluster, changes) else { return stirred };
        let mut stale = Vec::new();
        for (id, pods) in &self.0 {
            if cluster.cohort(*id).is_none_or(|cohort| news.could_help(cluster, &cohort.shape)) {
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

/// The changes of one step, folded.
#[derive(Default)]
struct News<'a> {
    anything: bool,
    /// Nodes that became more open, or lost a pod.
    opened: Vec<NodeId>,
    domains_changed: bool,
    taints_changed: bool,
    /// The shapes of pods that came to a node, began to leave one, or left.
    moved: Vec<&'a Arc<Shape>>,
    /// Any claim's detachment or release may make room for another's volume.
    storage_changed: bool,
}

impl<'a> News<'a> {
    /// `None` if no change could help any pod.
    fn of(cluster: &Cluster, changes: &'a [Change]) -> Option<News<'a>> {
        let mut news = News::default();
        for change in changes {
            match change {
                Change::Pod(change) => news.note_pod(cluster, change),
                Change::Node(change) => news.note_node(change.id, &change.what),
                Change::Storage(_) => news.storage_changed = true,
                Change::Policies => news.anything = true,
                Change::Workload(_) | Change::Budget(_) | Change::Pool(_) => {}
            }
        }
        news.opened.sort_unstable();
        news.opened.dedup();
        news.moved.sort_unstable_by_key(|shape| Arc::as_ptr(shape));
        news.moved.dedup_by(|a, b| Arc::ptr_eq(a, b));
        let has_lists = !(news.opened.is_empty() && news.moved.is_empty());
        (has_lists || news.anything || news.taints_changed || news.storage_changed).then_some(news)
    }

    fn note_pod(&mut self, cluster: &Cluster, change: &'a PodChange) {
        let freed = match &change.what {
            PodEvent::Unnominated(node) => Some(*node),
            PodEvent::Removed(pod) => pod.node.or(pod.nominated),
            PodEvent::Finished(_) => change.node,
            // Neither its old labels nor its old node are known.
            PodEvent::Edited(_) => return self.anything = true,
            PodEvent::Added | PodEvent::Bound | PodEvent::Leaving(_) => None,
            PodEvent::Ready | PodEvent::NotReady | PodEvent::Unschedulable | PodEvent::Status => return,
        };
        self.opened.extend(freed.and_then(|name| cluster.node_id(name)));
        if change.node.is_some() {
            self.moved.push(&change.shape);
        }
    }

    fn note_node(&mut self, node: NodeId, what: &NodeEvent) {
        match what {
            // The pods that it takes out of a domain may have kept any pod away.
            NodeEvent::Removed(_) | NodeEvent::Labels => self.anything = true,
            NodeEvent::Added => self.domains_changed = true,
            NodeEvent::TaintAdded(_) => return self.taints_changed = true,
            NodeEvent::TaintRemoved(_) => self.taints_changed = true,
            NodeEvent::Cordoned(false) | NodeEvent::Other => {}
            NodeEvent::Cordoned(true) | NodeEvent::Condition(..) | NodeEvent::Heartbeat => return,
        }
        self.opened.push(node);
    }

    fn could_help(&self, cluster: &Cluster, shape: &Shape) -> bool {
        let may_preempt =
            !shape.spec.never_preempts && cluster.lowest_priority().is_some_and(|lowest| lowest < shape.priority());
        let could_hold = |id: &NodeId| {
            let node = cluster.node(*id);
            node.is_some_and(|node| is_welcome(shape, node) && (may_preempt || has_room(shape, cluster, (*id, node))))
        };
        let bears_on_it = |other: &&Arc<Shape>| {
            topology_spread::retries_on_pod(shape, other)
                || inter_pod_affinity::retries_on_pod(cluster, shape, other)
                || volume_limits::retries_on_pod(shape, other)
        };
        self.anything
            || self.storage_changed && !shape.claims.is_empty()
            || (self.domains_changed || self.taints_changed)
                && topology_spread::retries_on_nodes(&shape.spec, !self.domains_changed)
            || self.opened.iter().any(could_hold)
            || self.moved.iter().any(bears_on_it)
    }
}
