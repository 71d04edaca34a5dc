//! The taints that the node controller owns, and which of them a node should have.

use remuda_model::{Effect, Node, NodeId, Status, Taint, names};

use crate::Action;

/// Each NoSchedule taint with the condition that calls for it. `None` is the cordon.
const NO_SCHEDULE: [(&str, Option<(&str, Status)>); 7] = [
    (names::NOT_READY, Some((names::READY, Status::False))),
    (names::UNREACHABLE, Some((names::READY, Status::Unknown))),
    (names::MEMORY_PRESSURE_TAINT, Some((names::MEMORY_PRESSURE, Status::True))),
    (names::DISK_PRESSURE_TAINT, Some((names::DISK_PRESSURE, Status::True))),
    (names::PID_PRESSURE_TAINT, Some((names::PID_PRESSURE, Status::True))),
    (names::NETWORK_UNAVAILABLE_TAINT, Some((names::NETWORK_UNAVAILABLE, Status::True))),
    (names::UNSCHEDULABLE, None),
];

const NO_EXECUTE: [&str; 2] = [names::NOT_READY, names::UNREACHABLE];

/// Whether the node controller takes this taint off any node whose state does not call for it.
pub fn owns_taint(taint: &Taint) -> bool {
    match taint.effect {
        Effect::NoSchedule => NO_SCHEDULE.iter().any(|(key, _)| taint.key == *key),
        Effect::NoExecute => NO_EXECUTE.contains(&taint.key.as_str()),
        Effect::PreferNoSchedule => false,
    }
}

/// The NoSchedule taint that the node controller adds while a condition is True.
pub fn condition_taint(kind: &str) -> Option<Taint> {
    let called_for = NO_SCHEDULE.iter().find(|(_, cause)| *cause == Some((kind, Status::True)));
    called_for.map(|(key, _)| Taint::new(key, Effect::NoSchedule))
}

/// Makes the NoSchedule taints match the conditions and the cordon, unless they do.
pub(super) fn match_conditions(id: NodeId, node: &Node) -> Option<Action> {
    let wanted = NO_SCHEDULE.iter().map(|(key, cause)| match cause {
        Some((kind, status)) => (*key, node.condition(kind).is_some_and(|held| held.status == *status)),
        None => (*key, node.cordoned),
    });
    edit(id, node, Effect::NoSchedule, wanted)
}

/// Leaves the node with this one of the two NoExecute taints, or with neither.
pub(super) fn set_no_execute(id: NodeId, node: &Node, wanted: Option<&str>) -> Option<Action> {
    edit(id, node, Effect::NoExecute, NO_EXECUTE.into_iter().map(|key| (key, Some(key) == wanted)))
}

/// The key of the NoExecute taint that the node's Ready condition calls for.
pub(super) fn no_execute_for(node: &Node) -> Option<&'static str> {
    match node.condition(names::READY)?.status {
        Status::True => None,
        Status::False => Some(names::NOT_READY),
        Status::Unknown => Some(names::UNREACHABLE),
    }
}

pub(super) fn has_no_execute(node: &Node) -> bool {
    node.taints().any(|taint| taint.effect == Effect::NoExecute && owns_taint(taint))
}

fn edit<'a>(id: NodeId, node: &Node, effect: Effect, keys: impl Iterator<Item = (&'a str, bool)>) -> Option<Action> {
    let (mut add, mut remove) = (Vec::new(), Vec::new());
    for (key, wanted) in keys {
        match node.taints().find(|taint| taint.effect == effect && taint.key == key) {
            None if wanted => add.push(Taint::new(key, effect)),
            Some(held) if !wanted => remove.push(*held),
            _ => {}
        }
    }
    (!add.is_empty() || !remove.is_empty()).then_some(Action::EditTaints { node: id, add, remove })
}
