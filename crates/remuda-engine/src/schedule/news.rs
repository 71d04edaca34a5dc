//! The changes of one step, folded, for the filters to say which waiting pods are worth another try.

use std::sync::Arc;

use remuda_model::{Change, Cluster, NodeEvent, NodeId, PodChange, PodEvent, Shape};

#[derive(Default)]
pub(crate) struct News<'a> {
    pub anything: bool,
    /// Nodes that became more open, or lost a pod.
    pub opened: Vec<NodeId>,
    pub domains_changed: bool,
    pub taints_changed: bool,
    /// The shapes of pods that came to a node, began to leave one, or left.
    pub moved: Vec<&'a Arc<Shape>>,

    pub storage_changed: bool,
}

impl<'a> News<'a> {
    /// `None` if no change could help any pod.
    pub(super) fn of(cluster: &Cluster, changes: &'a [Change]) -> Option<News<'a>> {
        let mut news = News::default();
        for change in changes {
            match change {
                Change::Pod(change) => news.note_pod(cluster, change),
                Change::Node(change) => news.note_node(change.id, &change.what),
                Change::Storage(_) => news.storage_changed = true,
                Change::Policies => news.anything = true,
                // A victim of preemption may now be deleted.
                Change::Admission(_) => news.anything |= cluster.nominated_pods().next().is_some(),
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
}
