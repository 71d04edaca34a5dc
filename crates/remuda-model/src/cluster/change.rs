//! What changed in a [`crate::Cluster`]. A controller takes a change as a hint of where to look, and the truth from
//! the cluster: by then the row may have changed again, or be gone.

use std::sync::Arc;

use crate::{Key, Leaving, Node, NodeId, Phase, Pod, PodId, PodKey, Shape, Status, Sym, Taint, WorkloadId};

#[derive(Clone, Debug)]
pub enum Change {
    Pod(PodChange),
    Node(NodeChange),
    /// Added, edited or removed.
    Workload(WorkloadId),
    Budget(Key),
    Pool(Sym),
    /// A claim or its volume; or, with `None`, anything else in [`crate::Storage`].
    Storage(Option<Key>),
    /// Namespace labels, what admission reads, or what is [`crate::Unavailable`].
    Policies,
    /// Less than that: a webhook or a quota may answer otherwise about the pods of the namespaces that this selects.
    Admission(Arc<crate::Selector>),
}

/// Carries enough of the pod to speak of it once it is gone.
#[derive(Clone, Debug)]
pub struct PodChange {
    pub id: PodId,
    pub name: Arc<str>,
    pub shape: Arc<Shape>,
    pub owner: WorkloadId,
    pub node: Option<Sym>,
    pub what: PodEvent,
}

impl PodChange {
    pub fn key(&self) -> PodKey {
        PodKey { namespace: self.shape.namespace, name: self.name.clone() }
    }
}

#[derive(Clone, Debug)]
pub enum PodEvent {
    /// It may come bound, and even running.
    Added,
    Bound,
    Ready,
    NotReady,
    /// It was told to stop.
    Leaving(Arc<Leaving>),
    Finished(Phase),
    Removed(Box<Pod>),
    /// Its shape, owner or gates changed. This was its owner before.
    Edited(WorkloadId),
    /// It is no longer nominated to this node, and is not bound there.
    Unnominated(Sym),
    /// The scheduler marked it unschedulable.
    Unschedulable,
    /// Any other part of its status.
    Status,
}

#[derive(Clone, Debug)]
pub struct NodeChange {
    pub id: NodeId,
    pub name: Sym,
    pub pool: Option<Sym>,
    pub what: NodeEvent,
    /// The node as it was added, if that is what happened.
    pub added: Option<Arc<Node>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum NodeEvent {
    Added,
    Removed(Arc<Node>),
    Condition(Sym, Status),
    TaintAdded(Taint),
    TaintRemoved(Taint),
    Cordoned(bool),
    Labels,
    Heartbeat,
    /// Its allocatable resources, annotations or pool.
    Other,
}
