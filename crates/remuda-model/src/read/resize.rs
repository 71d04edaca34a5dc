//! What a pod holds while it is resized in place, as kube-scheduler counts it.

use remuda_document::Value;

use super::check::Check;
use crate::{PodSpec, Role};

const PENDING: &str = "PodResizePending";

/// Sets [`crate::Container::held`].
pub(super) fn read_held(check: &mut Check, status: Value, spec: &mut PodSpec) {
    let is_infeasible = condition(status, PENDING).is_some_and(|it| it.get("reason").text() == Some("Infeasible"));
    let statuses = status.get("containerStatuses").items().chain(status.get("initContainerStatuses").items());
    for reported in statuses.filter(|reported| reported.get("resources").exists()) {
        let name = reported.get("name").text().unwrap_or_default();
        let Some(container) = spec.containers.iter_mut().find(|it| it.role != Role::Init && it.name == name) else {
            continue;
        };
        let mut held = check.amounts(reported.get("resources").get("requests"));
        held.merge(&check.amounts(reported.get("allocatedResources")), Ord::max);
        if !is_infeasible {
            held.merge(&container.requests, Ord::max);
        }
        container.held = (held != container.requests).then_some(held);
    }
}

pub(super) fn is_under_way(status: Value) -> bool {
    [PENDING, "PodResizeInProgress"].into_iter().any(|kind| condition(status, kind).is_some())
}

fn condition<'a>(status: Value<'a>, kind: &str) -> Option<Value<'a>> {
    status.get("conditions").items().find(|condition| condition.get("type").text() == Some(kind))
}
