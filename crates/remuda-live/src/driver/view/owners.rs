//! Ties pods and workloads to their owners, in whatever order they come and go.
//!
//! An owner that is not there, or whose kind is not watched, has an implied row for as long as anything names it.

use std::sync::Arc;

use remuda_model::read::{PodObject, WorkloadObject};
use remuda_model::{Cluster, JobRules, PodKey, Rules, Workload, WorkloadId, WorkloadKey};

/// For a pod that names no owner, or one that has no row.
pub(crate) fn make_owner(cluster: &mut Cluster, given: &PodObject) -> WorkloadId {
    let created = given.pod.created;
    let Some(key) = given.owner.filter(|key| !key.is_lone_pod()) else {
        return cluster.set_workload(given.lone_workload(created));
    };
    let rules = match key.kind.as_str() {
        "ReplicaSet" | "ReplicationController" => Rules::ReplicaSet,
        "DaemonSet" => Rules::DaemonSet { rolling: None },
        "Job" => Rules::Job(JobRules::default()),
        kind => Rules::LikeForLike { keeps_names: kind == "StatefulSet" },
    };
    let template = Arc::new(given.template());
    cluster.set_workload(Workload { template, replicas: 0, implied: true, ..Workload::new(key, rules, created) })
}

/// An implied owner is taken to want the pods that it has.
pub(crate) fn count_pods(cluster: &mut Cluster, id: WorkloadId) {
    if cluster.workload(id).is_some_and(|owner| owner.implied) {
        let active = cluster.tally(id).active;
        cluster.update_workload(id, |owner| owner.replicas = active);
    }
}

pub(crate) fn set_workload(
    cluster: &mut Cluster,
    WorkloadObject { workload, owner, .. }: WorkloadObject,
) -> WorkloadId {
    let old_owner = cluster.workload_id(&workload.key).and_then(|id| cluster.workload(id)?.owner);
    // Only a ReplicaSet's owner matters to the engine, and keeping to that leaves no room for a ring.
    let above = owner.filter(|above| workload.key.kind == "ReplicaSet" && above.kind != "ReplicaSet");
    let owner = above.map(|key| {
        let implied = Workload { implied: true, ..Workload::new(key, Rules::Passive, workload.created) };
        cluster.workload_id(&key).unwrap_or_else(|| cluster.set_workload(implied))
    });
    let id = cluster.set_workload(Workload { owner, ..workload });
    if let Some(old_owner) = old_owner {
        release(cluster, old_owner);
    }
    id
}

pub(crate) fn remove_workload(cluster: &mut Cluster, key: WorkloadKey) {
    if let Some(id) = cluster.workload_id(&key) {
        cluster.update_workload(id, |workload| workload.implied = true);
        release(cluster, id);
    }
}

/// Removes a row that stands for no object, once nothing names it.
pub(crate) fn release(cluster: &mut Cluster, id: WorkloadId) {
    let Some(workload) = cluster.workload(id).filter(|workload| workload.implied || workload.key.is_lone_pod()) else {
        return;
    };
    if cluster.cohorts_of(id).next().is_none() && cluster.children(id).is_empty() {
        let above = workload.owner;
        cluster.remove_workload(id);
        if let Some(above) = above {
            release(cluster, above);
        }
    }
}

/// A pod of the view, as if it had just been read.
pub(crate) fn as_given(cluster: &Cluster, key: &PodKey) -> Option<PodObject> {
    let pod = cluster.pod(cluster.pod_id(key)?)?;
    Some(PodObject {
        pod: pod.clone(),
        owner: cluster.workload(pod.owner).map(|owner| owner.key),
        exported: true,
        has_status: true,
        is_static: *cluster.rules_of(pod) == Rules::Static,
        ephemeral_claims: Vec::new(),
        trouble: None,
        startup: None,
        is_edited: false,
    })
}
