//! What to run, and what that has to watch.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use remuda_engine::{Enabled, Settings};
use remuda_model::{InstanceTypes, Sym};

use crate::Connection;
use crate::api::Kind::{self, *};

#[derive(Clone, Debug)]
pub struct Options {
    pub connection: Connection,
    /// The management cluster, if the pools live in one.
    pub pools: Option<Connection>,
    pub cluster_name: Option<Sym>,
    pub enabled: Enabled,
    pub settings: Settings,
    pub instance_types: Arc<InstanceTypes>,
    pub scheduler_name: Sym,
    pub seed: u64,
    pub dry_run: bool,
    pub take_over: bool,
    pub lease_namespace: Sym,
    pub lease_duration: Duration,
    pub listen: Option<SocketAddr>,
}

/// To tell where a pod fits. Services and owners decide the default spreading, and budgets whom to preempt.
const FOR_PLACING: [Kind; 12] = [
    Namespace,
    Service,
    ReplicaSet,
    ReplicationController,
    StatefulSet,
    PodDisruptionBudget,
    PersistentVolumeClaim,
    PersistentVolume,
    StorageClass,
    CSIDriver,
    CSINode,
    VolumeAttachment,
];
const FOR_DRAINING: [Kind; 7] =
    [PodDisruptionBudget, Deployment, ReplicaSet, ReplicationController, StatefulSet, DaemonSet, Job];
/// Admission shapes the DaemonSet pods that a new node would get.
const FOR_GROWING: [Kind; 4] = [AWSNodePool, PriorityClass, RuntimeClass, LimitRange];

impl Options {
    pub(super) fn controllers(&self) -> impl Iterator<Item = &'static str> {
        let Enabled { scheduler, node_lifecycle, taint_eviction, node_repair, autoscaler } = self.enabled;
        let all = [
            (autoscaler, "autoscaler"),
            (node_lifecycle, "node-lifecycle"),
            (node_repair, "remedy"),
            (scheduler, "scheduler"),
            (taint_eviction, "taint-eviction"),
        ];
        all.into_iter().filter_map(|(is_on, name)| is_on.then_some(name))
    }

    pub(super) fn kinds(&self) -> Vec<Kind> {
        let Enabled { scheduler, node_lifecycle, node_repair, autoscaler, .. } = self.enabled;
        let groups: [(bool, &[Kind]); 5] = [
            (true, &[Node, Pod]),
            (node_lifecycle, &[Lease]),
            (scheduler || autoscaler, &FOR_PLACING),
            (node_repair || autoscaler, &FOR_DRAINING),
            (autoscaler, &FOR_GROWING),
        ];
        let mut kinds: Vec<Kind> =
            groups.into_iter().filter(|group| group.0).flat_map(|group| group.1).copied().collect();
        kinds.sort_unstable_by_key(|kind| (!matches!(kind, Node | Pod), *kind));
        kinds.dedup();
        kinds
    }
}
