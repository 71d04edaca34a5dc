//! The pods and nodes as a run leaves them.

use remuda_model::{Cluster, Phase, PodKey, Sym, Taint, WorkloadKey};
use remuda_sim::View;
use schemars::JsonSchema;
use serde::Serialize;

use super::values::unless_lone;
use crate::filter::Chosen;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct PodOutcome {
    pub pod: PodKey,
    /// Its topmost owner. Null for a bare or static pod.
    #[serde(serialize_with = "unless_lone")]
    #[schemars(with = "Option<String>")]
    pub workload: Option<WorkloadKey>,
    pub node: Option<Sym>,
    pub phase: &'static str,
    pub ready: bool,
    pub terminating: bool,
    /// Why it is unbound, in kube-scheduler's words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    #[serde(skip)]
    pub is_ignored: bool,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NodeOutcome {
    pub node: Sym,
    pub pool: Option<Sym>,
    pub zone: Option<Sym>,
    pub instance_type: Option<Sym>,
    /// `on-demand` or `spot`.
    pub capacity_type: &'static str,
    pub ready: &'static str,
    pub taints: Vec<Taint>,
}

impl PodOutcome {
    pub(super) fn all(view: &View, chosen: &Chosen) -> Vec<PodOutcome> {
        let mut pods = Vec::with_capacity(view.cluster.pod_count());
        for cohort in view.cluster.cohorts() {
            let workload = view.top_key(cohort.owner);
            if workload.map_or(chosen.is_all(), |key| chosen.includes(key)) {
                let is_ignored = view.cluster.profile_of(cohort.owner).is_ignored();
                let members =
                    cohort.members.iter().filter_map(|member| Some((member.pod, view.cluster.pod(member.pod)?)));
                pods.extend(members.map(|(id, pod)| PodOutcome {
                    pod: pod.key(),
                    workload,
                    node: pod.node,
                    phase: pod.phase.name(),
                    ready: pod.ready,
                    terminating: pod.is_terminating(),
                    is_ignored,
                    message: view.verdict(id).filter(|_| pod.is_unbound()).map(ToString::to_string),
                }));
            }
        }
        pods.sort_by_cached_key(|it| [&*it.pod.namespace, "/", &it.pod.name].concat());
        pods
    }

    pub fn is_pending(&self) -> bool {
        self.phase == Phase::Pending.name() && !self.terminating
    }
}

impl NodeOutcome {
    pub(super) fn all(cluster: &Cluster) -> Vec<NodeOutcome> {
        let nodes = cluster.nodes().map(|(_, node)| NodeOutcome {
            node: node.name,
            pool: node.pool,
            zone: node.zone(),
            instance_type: node.instance_type(),
            capacity_type: node.capacity_type().name(),
            ready: node.ready().name(),
            taints: node.taints().copied().collect(),
        });
        let mut nodes: Vec<_> = nodes.collect();
        nodes.sort_by_key(|node| node.node);
        nodes
    }
}
