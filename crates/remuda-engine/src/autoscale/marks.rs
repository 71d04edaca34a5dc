//! The taints and annotations that the autoscaler reads and leaves on nodes, under Cluster Autoscaler's names.

use remuda_model::{Effect, Node, NodeId, Span, Taint, Time};

use crate::Action;

const TO_BE_DELETED: &str = "ToBeDeletedByClusterAutoscaler";
const DELETION_CANDIDATE: &str = "DeletionCandidateOfClusterAutoscaler";
const REPLACE: &str = "remuda.dev/replace";
pub(super) const SCALE_DOWN_DISABLED: &str = "cluster-autoscaler.kubernetes.io/scale-down-disabled";

/// The value of each is the Unix time at which it was put on.
#[derive(Clone, Copy, Debug)]
pub(super) enum Mark {
    Candidate,
    ToBeDeleted,
}

impl Mark {
    pub(super) fn taint(self, since: Time) -> Taint {
        let (key, effect) = match self {
            Mark::Candidate => (DELETION_CANDIDATE, Effect::PreferNoSchedule),
            Mark::ToBeDeleted => (TO_BE_DELETED, Effect::NoSchedule),
        };
        Taint { key: key.into(), value: (since.0 / 1000).to_string().into(), effect }
    }

    pub(super) fn on(self, node: &Node) -> Option<Taint> {
        let key = match self {
            Mark::Candidate => DELETION_CANDIDATE,
            Mark::ToBeDeleted => TO_BE_DELETED,
        };
        node.taints().find(|taint| taint.key == key).copied()
    }

    pub(super) fn since(self, node: &Node) -> Option<Time> {
        Some(Time(0) + Span::seconds(self.on(node)?.value.parse().ok()?))
    }

    /// `None` if it is there already.
    pub(super) fn put_on(self, id: NodeId, node: &Node, since: Time) -> Option<Action> {
        self.on(node).is_none().then(|| Action::EditTaints {
            node: id,
            add: vec![self.taint(since)],
            remove: Vec::new(),
        })
    }

    /// `None` if it is not there.
    pub(super) fn take_off(self, id: NodeId, node: &Node) -> Option<Action> {
        self.on(node).map(|taint| Action::EditTaints { node: id, add: Vec::new(), remove: vec![taint] })
    }
}

pub(super) fn wants_replacing(node: &Node) -> bool {
    node.annotations.get(REPLACE).is_some_and(|value| value == "true")
}

pub(super) fn has_any(node: &Node) -> bool {
    wants_replacing(node) || Mark::Candidate.on(node).is_some() || Mark::ToBeDeleted.on(node).is_some()
}
