//! Each action as requests to the API server, with its preconditions.

use remuda_engine::Action;
use remuda_engine::capacity::PoolAction;
use remuda_model::read::Object;
use remuda_model::{Cause, Key, Node, Span, Taint, Time, names};
use serde_json::{Value as Json, json};

use super::job::{Check, Plan};
use super::ledger::Sign;
use super::pool_status;
use super::seen::{FINALIZER, Row};
use super::view::View;
use super::write::Write;
use crate::api::{Kind, NODE_LEASES, Request, Subject};
use crate::clock::{stamp, time_of_day};

const SCHEDULED: &str = "PodScheduled";

/// The object that is written to, and the version that the writes were decided on.
pub(super) struct Basis<'a> {
    pub(super) subject: &'a Subject,
    pub(super) uid: &'a str,
    pub(super) version: u64,
    /// As the server has it, without the writes.
    pub(super) stored: &'a Row,
    pub(super) view: &'a View,
}

pub(super) fn removes(action: &Action) -> bool {
    matches!(action, Action::Delete { .. } | Action::Evict { .. })
}

pub(super) fn read_again(subject: &Subject) -> Plan {
    Plan { covers: 0, ..single(Request::get(subject.path())) }
}

fn single(request: Request) -> Plan {
    Plan { check: None, requests: vec![request], sign: None, covers: 1 }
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

impl Basis<'_> {
    /// For the first of the object's writes, or for more. `None` if what it concerns is gone.
    pub(super) fn plan(&self, writes: &mut [Write]) -> Option<Plan> {
        let cluster = &self.view.cluster;
        if self.subject.kind == Kind::Node {
            return Some(self.for_node(cluster.node_named(self.subject.interned().name)?, writes));
        }
        Some(match &writes.first()?.action {
            Action::Bind { node, .. } => self.bind(&cluster.node(*node)?.name),
            Action::MarkUnschedulable { message, .. } => {
                single(self.set_condition(self.this_version(), [SCHEDULED, "False", "Unschedulable", message]))
            }
            Action::MarkPodNotReady { .. } => {
                single(self.set_condition(self.this_version(), [names::READY, "False", "", ""]))
            }
            Action::Nominate { node, .. } => {
                let patch = json!({"metadata": self.this_object(), "status": {"nominatedNodeName": node.as_deref()}});
                single(Request::merge(self.below("status"), &patch))
            }
            Action::Delete { cause, .. } => self.delete(cause, writes[0].deed.node.map(Subject::node)),
            Action::Evict { grace, .. } => self.evict(*grace),
            Action::SelectNode { node, .. } => {
                self.edit("annotations", json!({"volume.kubernetes.io/selected-node": node.as_deref()}))
            }
            // The volume controller completes the binding, and the claim's entry only waits for that.
            Action::BindVolume { .. } if self.subject.kind == Kind::PersistentVolumeClaim => {
                Plan { check: None, requests: Vec::new(), sign: Some(Sign::Bound), covers: 1 }
            }
            Action::BindVolume { claim, .. } => self.promise_volume(*claim)?,
            Action::Pool(_) => self.for_pool(writes)?,
            _ => return None,
        })
    }

    fn below(&self, subresource: &str) -> String {
        format!("{}/{subresource}", self.subject.path())
    }

    /// Spares a successor of the same name.
    fn this_object(&self) -> Json {
        json!({"uid": self.uid})
    }

    /// Fails if anyone has written to it since.
    fn this_version(&self) -> Json {
        json!({"resourceVersion": self.version.to_string()})
    }

    fn edit(&self, field: &str, value: Json) -> Plan {
        let mut metadata = self.this_version();
        metadata[field] = value;
        single(Request::merge(self.subject.path(), &json!({"metadata": metadata})))
    }

    fn bind(&self, node: &str) -> Plan {
        let binding = json!({
            "apiVersion": "v1", "kind": "Binding", "metadata": {"name": &*self.subject.key.name, "uid": self.uid},
            "target": {"kind": "Node", "name": node},
        });
        Plan { sign: Some(Sign::Bound), ..single(Request::post(self.below("binding"), &binding)) }
    }

    fn set_condition(&self, precondition: Json, [kind, status, reason, message]: [&str; 4]) -> Request {
        let mut condition = json!({"type": kind, "status": status, "reason": reason, "message": message});
        let was_marked = matches!(self.stored, Row::Object(Object::Pod(given)) if given.pod.unschedulable);
        // A new message alone is no transition.
        if !(kind == SCHEDULED && was_marked) {
            condition["lastTransitionTime"] = stamp(time_of_day()).into();
        }
        let patch = json!({"metadata": precondition, "status": {"conditions": [condition]}});
        Request::merge_by_key(self.below("status"), &patch)
    }

    /// A Job's `podFailurePolicy` goes by the condition, so that is set first.
    fn delete(&self, cause: &Cause, node: Option<Subject>) -> Plan {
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
        let mark = why.map(|[reason, message]| {
            self.set_condition(self.this_object(), ["DisruptionTarget", "True", reason, message])
        });
        let delete = Request::delete(self.subject.path(), &json!({"preconditions": self.this_object()}));
        Plan { check, requests: mark.into_iter().chain([delete]).collect(), sign: Some(Sign::Leaving), covers: 1 }
    }

    fn evict(&self, grace: Option<Span>) -> Plan {
        let eviction = json!({
            "apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": &*self.subject.key.name},
            "deleteOptions": {"preconditions": self.this_object(), "gracePeriodSeconds": grace.map(|grace| grace.0 / 1000)},
        });
        Plan { sign: Some(Sign::Leaving), ..single(Request::post(self.below("eviction"), &eviction)) }
    }

    fn promise_volume(&self, claim: Key) -> Option<Plan> {
        let uid = self.view.stamps.uid(&Kind::PersistentVolumeClaim.keyed(claim))?;
        let mut metadata = self.this_version();
        metadata["annotations"] = json!({"pv.kubernetes.io/bound-by-controller": "yes"});
        let holder = json!({
            "apiVersion": "v1", "kind": "PersistentVolumeClaim", "namespace": &*claim.namespace, "name": &*claim.name,
            "uid": &**uid,
        });
        Some(single(Request::merge(self.subject.path(), &json!({"metadata": metadata, "spec": {"claimRef": holder}}))))
    }

    /// The view holds the node as it is at this version, plus the writes. So the view is what to write.
    fn for_node(&self, node: &Node, writes: &mut [Write]) -> Plan {
        if let Some(at) = writes.iter().position(|write| matches!(write.action, Action::MarkNodeUnknown { .. })) {
            writes[..=at].rotate_right(1);
            return self.mark_unknown(node);
        }
        let mut patch = json!({"metadata": self.this_version()});
        for write in writes.iter() {
            match &write.action {
                Action::EditTaints { .. } => patch["spec"]["taints"] = node.taints.iter().map(taint_json).collect(),
                Action::Cordon { .. } => patch["spec"]["unschedulable"] = node.cordoned.into(),
                Action::Annotate { key, value, .. } => {
                    patch["metadata"]["annotations"][key.as_str()] = value.as_deref().into();
                }
                _ => {}
            }
        }
        Plan { covers: writes.len(), ..single(Request::merge(self.subject.path(), &patch)) }
    }

    fn mark_unknown(&self, node: &Node) -> Plan {
        let reported = [names::READY, names::MEMORY_PRESSURE, names::DISK_PRESSURE, names::PID_PRESSURE];
        let conditions = reported.into_iter().filter_map(|kind| node.condition(kind)).map(|condition| {
            json!({
                "type": &*condition.kind, "status": condition.status.name(), "reason": "NodeStatusUnknown",
                "message": "Kubelet stopped posting node status.", "lastTransitionTime": stamp(condition.since),
            })
        });
        let patch = json!({"metadata": self.this_version(), "status": {"conditions": conditions.collect::<Json>()}});
        let renewed = self.view.pulses.as_ref().and_then(|pulses| pulses.get(&node.name)?.of_lease);
        let check = Check::StillSilent { lease: Kind::Lease.named(NODE_LEASES, &node.name), renewed };
        Plan { check: Some(check), ..single(Request::merge_by_key(self.below("status"), &patch)) }
    }

    /// Each status is whole, so of several in a row only the last is written.
    fn for_pool(&self, writes: &[Write]) -> Option<Plan> {
        let is_record = |write: &&Write| matches!(write.action, Action::Pool(PoolAction::Record { .. }));
        let covers = writes.iter().take_while(is_record).count().max(1);
        let Action::Pool(action) = &writes.get(covers - 1)?.action else { return None };
        let (_, finalizers) = self.view.pool_home(self.subject.interned().name)?;
        let others = finalizers.iter().map(String::as_str).filter(|held| *held != FINALIZER);
        Some(match action {
            // No machine is ordered for a pool that could vanish.
            PoolAction::Record { .. } if others.clone().count() == finalizers.len() => {
                Plan { covers: 0, ..self.edit("finalizers", others.chain([FINALIZER]).collect()) }
            }
            PoolAction::Record { pool, status } => {
                let mut status = pool_status::write(status);
                // A pool's last record is sent after the view has let go of it.
                if let Some(created) = self.view.cluster.pool(*pool).and_then(pool_status::created_with) {
                    status["intent"]["createdWith"] = created;
                }
                let patch = json!({"metadata": self.this_version(), "status": status});
                Plan { covers, ..single(Request::merge(self.below("status"), &patch)) }
            }
            // Once the last finalizer goes, the answer is the object as it was before.
            PoolAction::Release { .. } => Plan {
                sign: others.clone().next().is_none().then_some(Sign::Gone),
                ..self.edit("finalizers", others.collect())
            },
            _ => return None,
        })
    }
}
