//! Which taints an agent on a new node lifts.

use remuda_engine::Settings;
use remuda_model::{Cluster, Node, Taint};

/// Whether it is lifted once `startupTaintTime` has passed.
pub(super) fn is_startup_taint(cluster: &Cluster, settings: &Settings, node: &Node, taint: &Taint) -> bool {
    let launched = || cluster.node_claim(cluster.instance(node.machine())?.token?);
    match cluster.claim_of_node(node.name).or_else(launched) {
        Some(claim) => claim.startup_taints.contains(taint),
        None => settings.autoscaler.is_startup_taint(taint.key),
    }
}

/// Whether it is lifted within the time to boot. Unless the settings give it longer, that holds for the taint of a
/// well-known agent, and for a NodePool's `startupTaints`.
pub(super) fn is_lifted_at_once(cluster: &Cluster, settings: &Settings, node: &Node, taint: &Taint) -> bool {
    let is_startup = is_startup_taint(cluster, settings, node, taint);
    match node.node_pool().and_then(|name| cluster.node_pool(name)) {
        Some(_) => is_startup && settings.autoscaler.startup_taint_time.is_none(),
        None => settings.autoscaler.is_status_taint(taint.key) || remuda_model::is_agent_key(&taint.key) && !is_startup,
    }
}
