//! What can be seen of a world from outside, physical truth included.

use std::sync::Arc;

use remuda_engine::schedule::Unschedulable;
use remuda_engine::{Engine, Settings};
use remuda_model::{Cluster, IdMap, NodeId, Pod, PodId, Sym, Time, WorkloadId, WorkloadKey};

use crate::cloud::Cloud;
use crate::controllers::workloads::{Trouble, Workloads};
use crate::kubelet::{Kubelets, Wait};

/// The message with which the scheduler turned each unbound pod away.
pub(crate) type Verdicts = IdMap<Pod, Arc<Unschedulable>>;

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub cluster: &'a Cluster,
    pub settings: &'a Settings,
    pub origin: Time,
    pub now: Time,
    pub(crate) engine: &'a Engine,
    pub(crate) kubelets: &'a Kubelets,
    pub(crate) workloads: &'a Workloads,
    pub(crate) cloud: &'a Cloud,
    pub(crate) verdicts: &'a Verdicts,
}

impl<'a> View<'a> {
    /// The message with which the scheduler last turned the pod away.
    pub fn verdict(&self, pod: PodId) -> Option<&'a Arc<Unschedulable>> {
        self.verdicts.get(pod)
    }

    /// Why a bound pod's containers keep failing, as its status would say.
    pub fn crash_reason(&self, pod: PodId) -> Option<&'static str> {
        let broken = || self.cluster.workload(self.cluster.pod(pod)?.owner)?.broken;
        match self.kubelets.waits_for(self.cluster, pod)? {
            Wait::Crashing => Some(broken().map_or("CrashLoopBackOff", |reason| reason.as_str())),
            Wait::BackOff => Some("CrashLoopBackOff"),
            Wait::WrongSystem => Some("ImagePullBackOff"),
            _ => None,
        }
    }

    /// Whether its last restart was for its memory limit, and not for a reboot.
    pub fn was_oom_killed(&self, pod: PodId) -> bool {
        self.kubelets.was_oom_killed(pod)
    }

    pub fn is_silent(&self, node: NodeId) -> bool {
        self.kubelets.is_silent(self.cluster, node)
    }

    pub fn is_shutting_down(&self, node: NodeId) -> bool {
        self.kubelets.is_shutting_down(node)
    }

    /// Whether its machine runs nothing, which the cluster cannot tell from a cut cable.
    pub fn is_off(&self, node: Sym) -> bool {
        !self.kubelets.machines().runs_containers(node)
    }

    /// How many pods a topmost owner wants just now.
    pub fn desired(&self, workload: WorkloadId) -> u32 {
        self.cluster.workload(workload).map_or(0, |_| self.workloads.desired(self.cluster, workload))
    }

    /// Why a workload does not get what it asks for.
    pub fn trouble(&self, workload: WorkloadId) -> Option<Trouble> {
        self.workloads.trouble(workload)
    }

    /// The `controller-revision-hash` of the newest pods of a StatefulSet or DaemonSet.
    pub fn latest_revision(&self, workload: WorkloadId) -> Option<Sym> {
        self.workloads.latest_revision(workload)
    }

    /// The working set of each lasting container, as `usage` steps have it.
    pub fn pod_memory(&self, pod: PodId) -> Vec<(Sym, i64)> {
        self.kubelets.pod_memory(self.cluster, pod)
    }

    /// The same for a node, with its pods.
    pub fn node_memory(&self, node: NodeId) -> i64 {
        self.kubelets.node_memory(self.cluster, node)
    }

    pub fn top_key(&self, owner: WorkloadId) -> Option<WorkloadKey> {
        self.cluster.workload(self.cluster.top_owner(owner)).map(|top| top.key)
    }
}
