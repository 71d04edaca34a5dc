//! Keeps real pods off simulated nodes, wherever the cluster has a real node.
//!
//! A taint alone would let in the pods that tolerate every taint. So a closed node also has room for no pod.

use remuda_document::Value;
use remuda_model::{Cluster, Effect, Node, NodeTemplate, PoolSpec, Taint};
use serde_json::{Value as Json, json};

use super::SCHEME;
use crate::driver::taint_json;

/// A pool with this taint stays open, and runs the pods that tolerate it by its key.
pub(super) const OPT_IN: &str = "remuda.dev/simulated";
const CLOSED: &str = "remuda.dev/simulated-closed";

/// Whether a node calls for closing the simulated ones. A closed node does, since real nodes may be gone for a time.
pub(super) fn calls_for_it(provider_id: Option<&str>, is_closed: bool) -> bool {
    is_closed || !provider_id.is_some_and(|id| id.starts_with(SCHEME))
}

/// So that the autoscaler buys no node for a pod that could not land there.
pub(super) fn amend(cluster: &Cluster, spec: &PoolSpec, template: &mut NodeTemplate) {
    let calls = |node: &Node| calls_for_it(node.provider_id.as_deref(), node.has_taint(CLOSED, None));
    let opts_in = spec.taints.iter().any(|taint| taint.key == OPT_IN && taint.effect != Effect::PreferNoSchedule);
    if !opts_in && cluster.nodes().any(|(_, node)| calls(node)) {
        template.node.allocatable.pods = 0;
        if !template.node.has_taint(CLOSED, None) {
            template.node.taints.push((Taint::new(CLOSED, Effect::NoSchedule), None));
        }
    }
}

pub(super) fn opts_in(registration: &Json) -> bool {
    taints(registration).any(|taint| taint["key"] == OPT_IN && taint["effect"] != "PreferNoSchedule")
}

/// Whether it has the taint, and whether it has no room.
pub(super) fn closure(node: Value) -> (bool, bool) {
    let mut taints = node.get("spec").get("taints").items();
    let room = node.get("status").get("allocatable").get("pods").text();
    (taints.any(|taint| taint.get("key").text() == Some(CLOSED)), room == Some("0"))
}

/// For a Node that has a `spec` and a `status`.
pub(super) fn close(node: &mut Json) {
    let others = taints(node).filter(|taint| taint["key"] != CLOSED).cloned();
    let closed: Json = others.chain([taint_json(&(Taint::new(CLOSED, Effect::NoSchedule), None))]).collect();
    if let Some(spec) = node.get_mut("spec").and_then(Json::as_object_mut) {
        spec.insert("taints".into(), closed);
    }
    if let Some(room) = node.pointer_mut("/status/allocatable").and_then(Json::as_object_mut) {
        room.insert("pods".into(), json!("0"));
    }
}

fn taints(node: &Json) -> impl Iterator<Item = &Json> {
    node["spec"]["taints"].as_array().map(|taints| taints.iter()).unwrap_or_default()
}
