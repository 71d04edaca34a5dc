//! What the engine asks of a driver.

use std::sync::Arc;

use derive_more::{Display, From};
use remuda_model::{Cause, Cluster, Effect, Key, NodeId, Pod, PodId, PodKey, Span, Status, Sym, Taint, Time, names};

use crate::capacity::{PoolAction, PoolReport};
use crate::drain::DrainReport;
use crate::lifecycle::LifecycleReport;
use crate::node_repair::RepairReport;
use crate::schedule::Unschedulable;

/// Ids are preconditions: an action on a pod or node that is gone never touches a successor of the same name.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Does nothing to a pod that is bound already.
    Bind { pod: PodId, node: NodeId },

    /// Sets PodScheduled to False, which is what the autoscaler looks for.
    MarkUnschedulable { pod: PodId, message: Arc<Unschedulable> },
    /// Keeps the room that preemption makes on a node for this pod. `None` gives it up.
    Nominate { pod: PodId, node: Option<Sym> },
    /// Asks for a claim's volume to be made where its pod will run. `None` withdraws the request.
    SelectNode { claim: Key, node: Option<Sym> },
    /// Gives a claim a volume that exists already.
    BindVolume { claim: Key, volume: Sym },
    /// A plain deletion, which no budget holds back.
    Delete { pod: PodId, cause: Cause },
    /// Through the Eviction API. Ask [`crate::admission::judge`] first. `grace` replaces the pod's own.
    Evict { pod: PodId, cause: Cause, grace: Option<Span> },
    /// For a pod whose kubelet is silent, and so cannot say it.
    MarkPodNotReady { pod: PodId },
    /// Turns Ready and the three pressures Unknown.
    MarkNodeUnknown { node: NodeId },
    /// One write, so that a swap of NoExecute taints never leaves a moment with neither.
    EditTaints { node: NodeId, add: Vec<Taint>, remove: Vec<Taint> },
    /// Sets `spec.unschedulable`. The node controller adds the taint.
    Cordon { node: NodeId, cordoned: bool },
    /// How a controller leaves word for its successor. `None` removes the annotation.
    Annotate { node: NodeId, key: Sym, value: Option<Sym> },
    /// Goes to a pool's object, or to its provider.
    Pool(PoolAction),
    /// Only in a rehearsal.
    NodeClaim(crate::capacity::karpenter::ClaimAction),
    /// Changes nothing. It is for the timeline, Events and logs.
    Report(Report),
}

#[derive(Clone, Debug, PartialEq, Display, From)]
pub enum Report {
    Lifecycle(LifecycleReport),
    Drain(DrainReport),
    Repair(RepairReport),
    Pool(PoolReport),
}

impl Report {
    /// One word, as an Event has.
    pub fn reason(&self) -> &'static str {
        match self {
            Report::Lifecycle(LifecycleReport::BrakeOn { .. } | LifecycleReport::AllDown) => "BrakeOn",
            Report::Lifecycle(_) => "BrakeOff",
            Report::Drain(report) => report.into(),
            Report::Repair(report) => report.into(),
            Report::Pool(report) => report.reason(),
        }
    }

    pub fn node(&self) -> Option<Sym> {
        match self {
            Report::Lifecycle(_) => None,
            Report::Drain(report) => Some(report.node()),
            Report::Repair(report) => report.node(),
            Report::Pool(report) => report.node(),
        }
    }

    pub fn pool(&self) -> Option<Sym> {
        if let Report::Pool(report) = self { report.pool() } else { None }
    }
}

impl Action {
    pub fn pod(&self) -> Option<PodId> {
        match *self {
            Action::Bind { pod, .. }
            | Action::MarkUnschedulable { pod, .. }
            | Action::Nominate { pod, .. }
            | Action::MarkPodNotReady { pod } => Some(pod),
            _ => self.removed_pod(),
        }
    }

    pub fn removed_pod(&self) -> Option<PodId> {
        if let Action::Delete { pod, .. } | Action::Evict { pod, .. } = *self { Some(pod) } else { None }
    }

    /// The node that it writes to, binds to or ends.
    pub fn node(&self) -> Option<NodeId> {
        match *self {
            Action::Bind { node, .. }
            | Action::MarkNodeUnknown { node }
            | Action::EditTaints { node, .. }
            | Action::Cordon { node, .. }
            | Action::Annotate { node, .. }
            | Action::Pool(PoolAction::Stop { node, .. }) => Some(node),
            Action::Pool(PoolAction::Terminate { node, .. }) => node,
            _ => None,
        }
    }

    /// Makes a cluster look as it will once the action is done. Safe to repeat.
    pub fn apply(&self, cluster: &mut Cluster, now: Time) {
        match self {
            Action::Bind { pod, node } => bind(cluster, *pod, *node, now),
            Action::MarkUnschedulable { pod, .. } => {
                cluster.update_pod(*pod, |pod| pod.unschedulable = pod.node.is_none())
            }
            Action::Nominate { pod, node } => {
                cluster.update_pod(*pod, |pod| pod.nominated = node.filter(|_| pod.node.is_none()))
            }
            Action::SelectNode { claim, node } => cluster.update_storage(Some(*claim), |storage| {
                if let Some(claim) = storage.claims.get_mut(claim) {
                    claim.selected_node = *node;
                }
            }),
            Action::BindVolume { claim, volume } => {
                cluster.update_storage(Some(*claim), |storage| storage.bind(*claim, *volume))
            }
            Action::Delete { pod, cause } => cluster.delete_pod(*pod, cause.clone(), None, now),
            Action::Evict { pod, cause, grace } => cluster.delete_pod(*pod, cause.clone(), *grace, now),
            Action::MarkPodNotReady { pod } => cluster.update_pod(*pod, |pod| pod.set_ready(false, now)),
            Action::MarkNodeUnknown { node } => cluster.update_node(*node, |node| {
                for kind in [names::READY, names::MEMORY_PRESSURE, names::DISK_PRESSURE, names::PID_PRESSURE] {
                    node.set_condition(kind.into(), Status::Unknown, now);
                }
            }),
            Action::EditTaints { node, add, remove } => cluster.update_node(*node, |node| {
                remove.iter().for_each(|taint| node.remove_taint(&taint.key, Some(taint.effect)));
                add.iter().for_each(|taint| node.add_taint(*taint, (taint.effect == Effect::NoExecute).then_some(now)));
            }),
            Action::Cordon { node, cordoned } => cluster.update_node(*node, |node| node.cordoned = *cordoned),
            Action::Annotate { node, key, value } => cluster.update_node(*node, |node| {
                node.annotations = match value {
                    Some(value) => node.annotations.with(*key, *value),
                    None => node.annotations.without(key),
                };
            }),
            Action::Pool(action) => action.apply(cluster),
            Action::NodeClaim(action) => action.apply(cluster),
            Action::Report(_) => {}
        }
    }
}

fn bind(cluster: &mut Cluster, pod: PodId, node: NodeId, now: Time) {
    let Some(name) = cluster.node(node).map(|node| node.name) else { return };
    cluster.update_pod(pod, |pod| {
        if pod.is_unbound() {
            (pod.node, pod.bound, pod.nominated, pod.unschedulable) = (Some(name), Some(now), None, false);
        }
    });
}

/// Pods as a report lists them.
pub(crate) fn sorted_keys<'a>(cluster: &Cluster, pods: impl IntoIterator<Item = &'a PodId>) -> Vec<PodKey> {
    let mut keys: Vec<PodKey> = pods.into_iter().filter_map(|pod| cluster.pod(*pod)).map(Pod::key).collect();
    keys.sort();
    keys
}
