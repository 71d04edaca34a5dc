//! Pods that land on a node of another operating system than their image is for. The scheduler does not know of images.

use imbl::OrdMap;
use remuda_model::{Cluster, Node, Pod, PodSpec, WorkloadId, names};

/// The topmost owners that were seen to run on Windows, and whether each ran on Linux too. All others are for Linux.
#[derive(Clone, Debug, Default)]
pub(super) struct Systems(OrdMap<WorkloadId, bool>);

impl Systems {
    pub(super) fn seen_in(cluster: &Cluster) -> Systems {
        let windows = cluster.nodes().filter(|(_, node)| is_windows(node));
        let running = windows.flat_map(|(id, _)| cluster.tenants(id)).filter(|(_, pod)| pod.ready);
        let tops: imbl::OrdSet<WorkloadId> = running.map(|(_, pod)| cluster.top_owner(pod.owner)).collect();
        let is_on_linux = |pod: &Pod| {
            pod.ready && pod.node.and_then(|name| cluster.node_named(name)).is_some_and(|node| !is_windows(node))
        };
        let ran_on_linux =
            |top| cluster.family(top).into_iter().flat_map(|id| cluster.pods_of(id)).any(|(_, pod)| is_on_linux(pod));
        Systems(tops.into_iter().map(|top| (top, ran_on_linux(top))).collect())
    }

    pub(super) fn is_wrong(&self, cluster: &Cluster, pod: &Pod, node: &Node) -> bool {
        let (spec, on_windows) = (&pod.shape.spec, is_windows(node));
        if let Some(os) = spec.os {
            return (os == "windows") != on_windows;
        }
        if !on_windows && self.0.is_empty() || chooses_system(spec) {
            return false;
        }
        // Windows nodes are usually tainted, so that only the pods which name that taint come.
        let names_taint = || {
            node.taints()
                .any(|taint| !taint.is_built_in() && spec.tolerations.iter().any(|it| it.key == Some(taint.key)))
        };
        match self.0.get(&cluster.top_owner(pod.owner)) {
            Some(ran_on_linux) => !on_windows && !ran_on_linux,
            None => on_windows && !names_taint(),
        }
    }
}

fn is_windows(node: &Node) -> bool {
    node.labels.get(names::OS).is_some_and(|system| system == "windows")
}

fn chooses_system(spec: &PodSpec) -> bool {
    let required = spec.required_nodes.iter().flat_map(|selector| &selector.0).flat_map(|term| &term.labels.0);
    let mut keys = spec.node_selector.iter().map(|(key, _)| key).chain(required.map(|requirement| requirement.key));
    keys.any(|key| [names::OS, names::BETA_OS, "node.kubernetes.io/windows-build"].contains(&key.as_str()))
}
