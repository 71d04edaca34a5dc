//! The taints and annotations that the autoscaler reads and leaves on nodes, under Cluster Autoscaler's names.

use remuda_model::{Effect, Node, NodeId, Span, Taint, Time, names};
use strum::IntoStaticStr;

use crate::Action;

/// Asks for a node to be replaced.
pub(crate) const REPLACE: &str = "remuda.dev/replace";
/// Tells a cordon of the autoscaler's from one that was there before, which must stay.
const OUR_CORDON: &str = "remuda.dev/scale-down-cordon";
pub(crate) const SCALE_DOWN_DISABLED: &str = "cluster-autoscaler.kubernetes.io/scale-down-disabled";

/// The value of each is the Unix time at which it was put on.
#[derive(Clone, Copy, Debug, IntoStaticStr)]
pub(crate) enum Mark {
    #[strum(serialize = "DeletionCandidateOfClusterAutoscaler")]
    Candidate,
    #[strum(serialize = "ToBeDeletedByClusterAutoscaler")]
    ToBeDeleted,
}

impl Mark {
    pub(crate) fn taint(self, since: Time) -> Taint {
        let effect = match self {
            Mark::Candidate => Effect::PreferNoSchedule,
            Mark::ToBeDeleted => Effect::NoSchedule,
        };
        Taint { value: (since.0 / 1000).to_string().into(), ..Taint::new(self.into(), effect) }
    }

    pub(crate) fn on(self, node: &Node) -> Option<Taint> {
        let key: &str = self.into();
        node.taints().find(|taint| taint.key == key).copied()
    }

    pub(crate) fn since(self, node: &Node) -> Option<Time> {
        Some(Time(0) + Span::seconds(self.on(node)?.value.parse().ok()?))
    }

    /// `None` if it is there already.
    pub(crate) fn put_on(self, id: NodeId, node: &Node, since: Time) -> Option<Action> {
        let edit = || Action::EditTaints { node: id, add: vec![self.taint(since)], remove: Vec::new() };
        self.on(node).is_none().then(edit)
    }

    /// `None` if it is not there.
    pub(crate) fn take_off(self, id: NodeId, node: &Node) -> Option<Action> {
        self.on(node).map(|taint| Action::EditTaints { node: id, add: Vec::new(), remove: vec![taint] })
    }
}

/// What is still to do to keep new pods off a node that scale-down removes.
pub(crate) fn close(id: NodeId, node: &Node, since: Time, cordons: bool) -> Vec<Action> {
    let mut actions = Vec::from_iter(Mark::ToBeDeleted.put_on(id, node, since));
    if cordons {
        actions.extend(cordon(id, node));
    }
    actions
}

/// With a note that lets [`reopen`] lift it.
pub(crate) fn cordon(id: NodeId, node: &Node) -> Vec<Action> {
    let note = Action::Annotate { node: id, key: OUR_CORDON.into(), value: Some("true".into()) };
    if node.cordoned { Vec::new() } else { vec![note, Action::Cordon { node: id, cordoned: true }] }
}

/// Undoes [`close`]. It does not leave the cordon's taint to the node controller, lest a node be bought meanwhile.
pub(crate) fn reopen(id: NodeId, node: &Node) -> Vec<Action> {
    let Some(_) = node.annotations.get(OUR_CORDON) else { return Vec::from_iter(Mark::ToBeDeleted.take_off(id, node)) };
    let taints = Mark::ToBeDeleted.on(node).into_iter().chain([Taint::new(names::UNSCHEDULABLE, Effect::NoSchedule)]);
    vec![
        Action::Cordon { node: id, cordoned: false },
        Action::EditTaints { node: id, add: Vec::new(), remove: taints.collect() },
        Action::Annotate { node: id, key: OUR_CORDON.into(), value: None },
    ]
}

pub(crate) fn is_scale_down_disabled(node: &Node) -> bool {
    node.annotations.get(SCALE_DOWN_DISABLED).is_some_and(|value| value == "true")
}

pub(crate) fn wants_replacing(node: &Node) -> bool {
    node.annotations.get(REPLACE).is_some_and(|value| value == "true")
}

pub(crate) fn has_spot_notice(node: &Node) -> bool {
    node.annotations.get(names::SPOT_NOTICE).is_some()
}

pub(crate) fn has_any(node: &Node) -> bool {
    wants_replacing(node)
        || has_spot_notice(node)
        || node.annotations.get(OUR_CORDON).is_some()
        || [Mark::Candidate, Mark::ToBeDeleted].iter().any(|mark| mark.on(node).is_some())
}
