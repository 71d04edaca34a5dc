//! Puts back the mirror of a static pod, as its kubelet does. The pod itself never stopped.

use imbl::OrdMap;
use remuda_model::{Change, Cluster, Deadlines, NodeEvent, Pod, PodEvent, Span, Status, Sym, Time, WorkloadId};

use super::agenda::Errand;
use crate::Tick;

/// Also keeps a taint that evicts the mirror from looping in no time.
const DELAY: Span = Span::seconds(1);

#[derive(Clone, Debug, Default)]
pub(super) struct Mirrors {
    /// By node: the mirrors that were deleted, as last seen.
    missing: OrdMap<Sym, Vec<Pod>>,
    nodes: OrdMap<WorkloadId, Sym>,
    due: Deadlines<Sym>,
}

impl Mirrors {
    pub(super) fn notice(&mut self, errand: &Errand, now: Time) {
        for change in &errand.pods {
            if let (PodEvent::Removed(pod), Some(node)) = (&change.what, change.node) {
                self.missing.entry(node).or_default().push(Pod::clone(pod));
                self.nodes.insert(change.owner, node);
                self.due.set(node, now + DELAY);
            }
        }
    }

    pub(super) fn restore(&mut self, tick: &mut Tick) {
        for change in tick.changes.iter().filter(|_| !self.missing.is_empty()) {
            if let Change::Node(change) = change
                && matches!(change.what, NodeEvent::Added | NodeEvent::Condition(..))
                && self.missing.contains_key(&change.name)
            {
                self.due.set(change.name, tick.now + DELAY);
            }
        }
        while let Some(node) = self.due.pop_due(tick.now) {
            if tick.cluster.node_named(node).is_some_and(|node| node.ready() != Status::Unknown) {
                self.missing.remove(&node).into_iter().flatten().for_each(|old| mirror_again(tick, old));
            }
        }
    }

    pub(super) fn next_wake(&self) -> Option<Time> {
        self.due.earliest()
    }

    /// A static pod is wanted only as long as its node is there.
    pub(super) fn has_node(&self, cluster: &Cluster, id: WorkloadId) -> bool {
        let node = cluster.pods_of(id).find_map(|(_, pod)| pod.node).or_else(|| self.nodes.get(&id).copied());
        node.is_none_or(|node| cluster.node_id(node).is_some())
    }
}

fn mirror_again(tick: &mut Tick, old: Pod) {
    if tick.cluster.workload(old.owner).is_some() && tick.cluster.pod_id(&old.key()).is_none() {
        let pod = Pod::new(old.name, old.shape, old.owner, tick.now);
        tick.cluster.add_pod(Pod { node: old.node, bound: Some(tick.now), ..pod });
    }
}
