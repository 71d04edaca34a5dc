//! What a kubelet would tell the metrics server.

use remuda_engine::pressure::Shortage;
use remuda_model::{Cluster, NodeId, PodId, Sym};

use super::Kubelets;
use super::usage::lasting_containers;

impl Kubelets {
    /// Empty for a pod that does not run. What belongs to no one container is put down to the first.
    pub(crate) fn pod_memory(&self, cluster: &Cluster, id: PodId) -> Vec<(Sym, i64)> {
        let Some(pod) = cluster.pod(id).filter(|_| self.really_runs(cluster, id)) else { return Vec::new() };
        let stats = self.usages.of_pod(cluster, id);
        let mut rest = stats.rest.memory;
        let used = |name| (name, stats.container(name).memory.saturating_add(std::mem::take(&mut rest)));
        lasting_containers(&pod.shape.spec).map(used).collect()
    }

    pub(crate) fn node_memory(&self, cluster: &Cluster, node: NodeId) -> i64 {
        let system = self.watches.get(node).map_or(0, |watch| watch.gauges.system.memory);
        let running = cluster.pods_on(node).iter().filter(|pod| self.really_runs(cluster, **pod));
        running.map(|pod| self.usages.of_pod(cluster, *pod).total(Shortage::Memory)).fold(system, i64::saturating_add)
    }
}
