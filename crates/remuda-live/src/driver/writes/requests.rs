//! Each action as requests to the API server, with its preconditions.

use remuda_engine::Action;
use remuda_engine::capacity::PoolAction;
use remuda_engine::in_flight::Object;
use remuda_model::{Cause, Key, Node, Span, Taint, Time, names};
use serde_json::{Value as Json, json};

use super::description::Description;
use super::job::{Answer, Check, Job};
use crate::api::{Kind, NODE_LEASES, Request, Subject};
use crate::clock::{stamp, time_of_day};
use crate::driver::view::View;
use crate::driver::view::pool_status;
use crate::driver::view::seen::{FINALIZER, Seen};

const SCHEDULED: &str = "PodScheduled";

type Write = remuda_engine::in_flight::Write<Description>;

/// Makes the requests to one object.
pub(crate) struct Builder<'a> {
    /// The version that the writes were decided on.
    pub(crate) base: &'a Seen,
    /// As the server has it, without the writes.
    pub(crate) latest: &'a Seen,
    pub(crate) view: &'a View,
}

fn single(request: Request) -> Job {
    Job { check: None, requests: vec![request], answer: Answer::Object }
}

pub(crate) fn taint_json((taint, added): &(Taint, Option<Time>)) -> Json {
    let mut json = json!({"key": &*taint.key, "effect": taint.effect.name()});
    if !taint.value.is_empty() {
        json["value"] = taint.value.as_str().into();
    }
    if let Some(added) = added {
        json["timeAdded"] = stamp(*added).into();
    }
    json
}

impl Builder<'_> {
    /// With no writes, it reads the object. `None` if what they concern is gone.
    pub(crate) fn job(&self, writes: &[Write]) -> Option<Job> {
        let cluster = &self.view.cluster;
        let Some(last) = writes.last() else { return Some(single(Request::get(self.base.subject.path()))) };
        Some(match &last.action {
            Action::Bind { node, .. } => self.bind(&cluster.node(*node)?.name),
            Action::MarkUnschedulable { message, .. } => single(
                self.set_condition(self.this_version(), [SCHEDULED, "False", "Unschedulable", &message.to_string()]),
            ),
            Action::MarkPodNotReady { .. } => {
                single(self.set_condition(self.this_version(), [names::READY, "False", "", ""]))
            }
            Action::Nominate { node, .. } => {
                let patch = json!({"metadata": self.this_object(), "status": {"nominatedNodeName": node.as_deref()}});
                single(Request::merge(self.below("status"), &patch))
            }
            Action::Delete { cause, .. } => self.delete(cause, last.note.node.map(Subject::node)),
            Action::Evict { grace, .. } => self.evict(*grace),
            Action::SelectNode { node, .. } => {
                self.edit("annotations", json!({"volume.kubernetes.io/selected-node": node.as_deref()}))
            }
            Action::BindVolume { claim, .. } => self.promise_volume(*claim)?,
            Action::Pool(action) => self.for_pool(action)?,
            Action::MarkNodeUnknown { .. } => self.mark_unknown(cluster.node_named(last.note.node?)?),
            Action::EditTaints { .. } | Action::Cordon { .. } | Action::Annotate { .. } => {
                self.for_node(cluster.node_named(last.note.node?)?, writes)
            }
            Action::Report(_) | Action::NodeClaim(_) => return None,
        })
    }

    fn below(&self, subresource: &str) -> String {
        format!("{}/{subresource}", self.base.subject.path())
    }

    /// Spares a successor of the same name.
    fn this_object(&self) -> Json {
        json!({"uid": &*self.base.uid})
    }

    /// Fails if anyone has written to it since.
    fn this_version(&self) -> Json {
        json!({"resourceVersion": self.base.version.to_string()})
    }

    fn edit(&self, field: &str, value: Json) -> Job {
        let mut metadata = self.this_version();
        metadata[field] = value;
        single(Request::merge(self.base.subject.path(), &json!({"metadata": metadata})))
    }

    fn bind(&self, node: &str) -> Job {
        let binding = json!({
            "apiVersion": "v1", "kind": "Binding", "metadata": {"name": &*self.base.subject.key.name, "uid": &*self.base.uid},
            "target": {"kind": "Node", "name": node},
        });
        Job { answer: Answer::Status, ..single(Request::post(self.below("binding"), &binding)) }
    }

    fn set_condition(&self, precondition: Json, [kind, status, reason, message]: [&str; 4]) -> Request {
        let mut condition = json!({"type": kind, "status": status, "reason": reason, "message": message});
        let was_marked = self.latest.pod().is_some_and(|pod| pod.unschedulable);
        // A new message alone is no transition.
        if !(kind == SCHEDULED && was_marked) {
            condition["lastTransitionTime"] = stamp(time_of_day()).into();
        }
        let patch = json!({"metadata": precondition, "status": {"conditions": [condition]}});
        Request::merge_by_key(self.below("status"), &patch)
    }

    /// A Job's `podFailurePolicy` goes by the condition, so that is set first.
    fn delete(&self, cause: &Cause, node: Option<Subject>) -> Job {
        let (why, check) = match cause {
            Cause::Taint { .. } => (
                Some(["DeletionByTaintManager", "Taint manager: deleting due to NoExecute taint"]),
                node.map(|node| Check::StillTainted { node }),
            ),
            Cause::Preemption { .. } => {
                (Some(["PreemptionByScheduler", "preempting to accommodate a higher priority pod"]), None)
            }
            _ => (None, None),
        };
        let mut requests =
            vec![Request::delete(self.base.subject.path(), &json!({"preconditions": self.this_object()}))];
        if let Some([reason, message]) = why {
            requests.insert(0, self.set_condition(self.this_object(), ["DisruptionTarget", "True", reason, message]));
        }
        Job { check, requests, answer: Answer::Status }
    }

    fn evict(&self, grace: Option<Span>) -> Job {
        let eviction = json!({
            "apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": &*self.base.subject.key.name},
            "deleteOptions": {"preconditions": self.this_object(), "gracePeriodSeconds": grace.map(|grace| grace.0 / 1000)},
        });
        Job { answer: Answer::Status, ..single(Request::post(self.below("eviction"), &eviction)) }
    }

    fn promise_volume(&self, claim: Key) -> Option<Job> {
        let uid = self.view.versions.uid(&Kind::PersistentVolumeClaim.keyed(claim))?;
        let mut metadata = self.this_version();
        metadata["annotations"] = json!({"pv.kubernetes.io/bound-by-controller": "yes"});
        let holder = json!({
            "apiVersion": "v1", "kind": "PersistentVolumeClaim", "namespace": &*claim.namespace, "name": &*claim.name,
            "uid": &**uid,
        });
        Some(single(Request::merge(
            self.base.subject.path(),
            &json!({"metadata": metadata, "spec": {"claimRef": holder}}),
        )))
    }

    /// The view holds the node as it is at this version, plus the writes. So the view is what to write.
    fn for_node(&self, node: &Node, writes: &[Write]) -> Job {
        let mut patch = json!({"metadata": self.this_version()});
        for write in writes {
            match &write.action {
                Action::EditTaints { .. } => patch["spec"]["taints"] = node.taints.iter().map(taint_json).collect(),
                Action::Cordon { .. } => patch["spec"]["unschedulable"] = node.cordoned.into(),
                Action::Annotate { key, value, .. } => {
                    patch["metadata"]["annotations"][key.as_str()] = value.as_deref().into();
                }
                _ => {}
            }
        }
        single(Request::merge(self.base.subject.path(), &patch))
    }

    fn mark_unknown(&self, node: &Node) -> Job {
        let reported = [names::READY, names::MEMORY_PRESSURE, names::DISK_PRESSURE, names::PID_PRESSURE];
        let conditions = reported.into_iter().filter_map(|kind| node.condition(kind)).map(|condition| {
            json!({
                "type": &*condition.kind, "status": condition.status.name(), "reason": "NodeStatusUnknown",
                "message": "Kubelet stopped posting node status.", "lastTransitionTime": stamp(condition.since),
            })
        });
        let patch = json!({"metadata": self.this_version(), "status": {"conditions": conditions.collect::<Json>()}});
        let renewed = self.view.heartbeats.as_ref().and_then(|heartbeats| heartbeats.get(&node.name)?.of_lease);
        let check = Check::StillSilent { lease: Kind::Lease.named(NODE_LEASES, &node.name), renewed };
        Job { check: Some(check), ..single(Request::merge_by_key(self.below("status"), &patch)) }
    }

    /// Each status is whole, so of several in a row only the last is written.
    fn for_pool(&self, action: &PoolAction) -> Option<Job> {
        let (_, finalizers) = self.view.pool_home(self.base.subject.interned().name)?;
        let others = finalizers.iter().map(String::as_str).filter(|held| *held != FINALIZER);
        Some(match action {
            // No machine is ordered for a pool that could vanish.
            PoolAction::Record { .. } if others.clone().count() == finalizers.len() => {
                Job { answer: Answer::PreparedObject, ..self.edit("finalizers", others.chain([FINALIZER]).collect()) }
            }
            PoolAction::Record { pool, status } => {
                let mut status = pool_status::write(status);
                // A pool's last record is sent after the view has let go of it.
                if let Some(created) = self.view.cluster.pool(*pool).and_then(pool_status::created_with) {
                    status["intent"]["createdWith"] = created;
                }
                let patch = json!({"metadata": self.this_version(), "status": status});
                single(Request::merge(self.below("status"), &patch))
            }
            // Once the last finalizer goes, the answer is the object as it was before.
            PoolAction::Release { .. } => Job {
                answer: if others.clone().next().is_none() { Answer::Status } else { Answer::Object },
                ..self.edit("finalizers", others.collect())
            },
            _ => return None,
        })
    }
}
