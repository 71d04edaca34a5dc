//! What a simulated kubelet does for a pod. Pods start and stop at once.

use remuda_document::Value;
use remuda_model::names;
use serde_json::{Value as Json, json};

use super::quarantine::OPT_IN;
use crate::api::{Request, Subject};
use crate::clock::{stamp, time_of_day};

const READINESS: [&str; 2] = ["ContainersReady", names::READY];

/// Which pods a node reports as running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Admits {
    All,
    Volunteers,
    Nobody,
}

/// A pod that has a node, and has not ended.
pub(super) struct BoundPod {
    uid: String,
    pub(super) node: String,
    started: Option<String>,
    is_ready: bool,
    is_leaving: bool,
    /// It tolerates the taint of simulated nodes by its key.
    volunteers: bool,
    /// A scheduler put it there, and its owner would make another.
    can_move: bool,
}

impl BoundPod {
    pub(super) fn read(pod: Value) -> Option<BoundPod> {
        let (metadata, spec, status) = (pod.get("metadata"), pod.get("spec"), pod.get("status"));
        let is_leaving = metadata.get("deletionTimestamp").exists();
        let is_over = match is_leaving {
            true => metadata.get("deletionGracePeriodSeconds").as_i64() == Some(0),
            false => matches!(status.get("phase").text(), Some("Succeeded" | "Failed")),
        };
        let replaces = |owner: Value| {
            owner.get("controller").as_bool() == Some(true)
                && matches!(owner.get("kind").text(), Some("ReplicaSet" | "ReplicationController" | "StatefulSet"))
        };
        let bound = BoundPod {
            uid: metadata.get("uid").text()?.into(),
            node: spec.get("nodeName").text()?.into(),
            started: status.get("startTime").text().map(String::from),
            is_ready: has_condition(pod, names::READY),
            is_leaving,
            volunteers: spec.get("tolerations").items().any(|held| held.get("key").text() == Some(OPT_IN)),
            can_move: has_condition(pod, "PodScheduled") && metadata.get("ownerReferences").items().any(replaces),
        };
        (!is_over).then_some(bound)
    }

    pub(super) fn needs(&self, pod: &Subject, admits: Admits) -> Option<Request> {
        let may_run = admits == Admits::All || admits == Admits::Volunteers && self.volunteers;
        // Nothing ran in it, so nothing is lost, and its successor cannot come back here.
        if self.is_leaving || admits == Admits::Nobody && self.can_move {
            let options = json!({"gracePeriodSeconds": 0, "preconditions": {"uid": self.uid}});
            return Some(Request::delete(pod.path(), &options));
        }
        let now = stamp(time_of_day());
        let condition = |kind, status| json!({"type": kind, "status": status, "lastTransitionTime": now});
        let status = match (may_run, self.is_ready) {
            (true, false) => {
                let kinds = ["Initialized"].into_iter().chain(READINESS);
                let conditions: Json = kinds.map(|kind| condition(kind, "True")).collect();
                let started = self.started.as_ref().unwrap_or(&now);
                json!({"phase": "Running", "message": null, "startTime": started, "conditions": conditions})
            }
            (false, true) => json!({
                "phase": "Pending", "message": "its node is simulated, so nothing runs there",
                "conditions": READINESS.map(|kind| condition(kind, "False")),
            }),
            _ => return None,
        };
        let patch = json!({"metadata": {"uid": self.uid}, "status": status});
        Some(Request::merge_by_key(format!("{}/status", pod.path()), &patch))
    }
}

pub(super) fn has_condition(object: Value, kind: &str) -> bool {
    let is_it = |held: Value| (held.get("type").text(), held.get("status").text()) == (Some(kind), Some("True"));
    object.get("status").get("conditions").items().any(is_it)
}
