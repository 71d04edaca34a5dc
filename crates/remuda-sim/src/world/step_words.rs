//! What the timeline says of a step.

use remuda_engine::Settings;
use remuda_model::{Cluster, NodeId, PodId, Sym, WorkloadId};

use crate::scenario::{NodeStep, Nodes};

pub(super) fn workload_name(cluster: &Cluster, id: WorkloadId) -> String {
    cluster.workload(id).map(|workload| workload.key.to_string()).unwrap_or_default()
}

pub(super) fn pod_name(cluster: &Cluster, id: PodId) -> String {
    cluster.pod(id).map(|pod| pod.key().to_string()).unwrap_or_default()
}

pub(super) fn node_names(cluster: &Cluster, ids: &[NodeId]) -> Vec<Sym> {
    ids.iter().filter_map(|id| Some(cluster.node(*id)?.name)).collect()
}

/// Names the nodes in the singular, so that one sentence serves for any number.
pub(super) fn each_of(target: &Nodes, nodes: &[Sym]) -> String {
    match (nodes, target) {
        ([node], _) | (_, Nodes::Node(node)) => node.to_string(),
        (_, Nodes::Zone(zone)) => format!("each of the {} nodes in {zone}", nodes.len()),
        (_, Nodes::Pool(pool)) => format!("each of the {} nodes of pool {pool}", nodes.len()),
        (_, Nodes::Listed(_)) => format!("each of {} nodes", nodes.len()),
        (_, Nodes::Selector(_, text)) => format!("each of the {} nodes with {text}", nodes.len()),
    }
}

pub(super) fn describe(step: &NodeStep, who: &str, settings: &Settings) -> String {
    let manner = || match settings.pressure.longest_shutdown() {
        Some(period) => format!("its kubelet has {period} to end its pods"),
        None => "with no shutdownGracePeriod, it only falls silent".into(),
    };
    let edit = |what, text: &str| match text.strip_suffix('-') {
        Some(removed) => format!("{who} loses the {what} {removed}"),
        None => format!("{who} is given the {what} {text}"),
    };
    match step {
        NodeStep::Fail { pods_keep_running: false } => format!("{who} falls silent"),
        NodeStep::Fail { pods_keep_running: true } => format!("the kubelet of {who} stops, and its pods run on"),
        NodeStep::NotReady => format!("{who} reports that it is not Ready"),
        NodeStep::Terminate => format!("the machine of {who} is terminated"),
        NodeStep::Interrupt { notice } => format!("{who} gets a spot notice, and its machine goes in {notice}"),
        NodeStep::Shutdown => format!("{who} shuts down; {}", manner()),
        NodeStep::Reboot { lasts } => format!("{who} reboots for {lasts}; {}", manner()),
        NodeStep::Recover => format!("{who} recovers"),
        NodeStep::Condition(kind, status) => format!("{who} reports {kind}={}", status.name()),
        NodeStep::Log(line) => format!("{who} logs {}", remuda_detector::quoted(line.text.trim())),
        NodeStep::Taint(_, text) => edit("taint", text),
        NodeStep::Label(_, text) => edit("label", text),
        NodeStep::Cordon(true) => format!("{who} is cordoned"),
        NodeStep::Cordon(false) => format!("{who} is uncordoned"),
        NodeStep::Drain(_) => format!("{who} is drained"),
        NodeStep::Delete => format!("the Node of {who} is deleted"),
        NodeStep::Signal(signal, Some(_), level) => format!("{signal} is pinned at {level} on {who}"),
        NodeStep::Signal(signal, None, _) => format!("{signal} is no longer pinned on {who}"),
    }
}
