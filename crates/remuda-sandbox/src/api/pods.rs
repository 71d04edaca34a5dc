//! Binding and eviction.

use serde_json::{Value, json};

use super::{Call, Reply, decode, delete};
use crate::backend::Via;
use crate::clock;
use crate::json::Json;
use crate::resource::Resource;
use crate::state::{State, check_preconditions};
use crate::status::{Cause, Status};
use crate::store::Store;

pub(super) fn bind(call: &Call<'_>, state: &mut State) -> Result<Reply, Status> {
    let mut binding = decode::typed(call.request, "api.core.v1.Binding")?;
    call.check_names(&mut binding)?;
    let (name, node) = (binding.text("metadata.name"), binding.text("target.name"));
    if node.is_empty() {
        let named = json!({"kind": "Binding", "metadata": {"name": name}});
        return Err(Status::invalid(&named, &[Cause::required("target.name", "")]));
    }
    let doc = state.store.get(Resource::PODS, &binding.key()).ok_or_else(|| Status::not_found(Resource::PODS, name))?;
    check_preconditions(doc, binding.at("metadata"))?;
    state.backend.judge(Via::Binding, doc)?;
    let mut pod = doc.value();
    let obstacle = match pod.text("spec.nodeName") {
        _ if doc.deleting => Some("is being deleted, cannot be assigned to a host".to_owned()),
        "" if pod.has("spec.schedulingGates") => Some("has non-empty .spec.schedulingGates".to_owned()),
        "" => None,
        other => Some(format!("is already assigned to node {other:?}")),
    };
    if let Some(obstacle) = obstacle {
        return Err(Status::conflict(Resource("pods/binding"), name, format!("pod {name} {obstacle}")));
    }
    pod.set("spec.nodeName", node);
    pod.unset("status.nominatedNodeName");
    for (key, value) in binding.entries("metadata.annotations") {
        pod.set_entry("metadata.annotations", key, value.clone());
    }
    set_condition(&mut pod, json!({"type": "PodScheduled"}), &state.store);
    if !call.is_dry_run()? {
        state.commit(Resource::PODS, Via::Binding, pod);
    }
    Ok(Reply::success(201))
}

pub(super) fn evict(call: &Call<'_>, state: &mut State) -> Result<Reply, Status> {
    let eviction = decode::typed(call.request, "api.policy.v1.Eviction")?;
    if eviction.text("metadata.name") != call.name {
        return Err(Status::bad_request("name in URL does not match name in Eviction object"));
    }
    let (options, doc) = (delete::options(call, eviction.at("deleteOptions"))?, call.stored(&state.store)?);
    check_preconditions(&doc, eviction.at("deleteOptions.preconditions"))?;
    state.backend.judge(Via::Eviction, &doc)?;
    if !options.dry_run {
        let condition =
            json!({"type": "DisruptionTarget", "reason": "EvictionByEvictionAPI", "message": "Eviction API: evicting"});
        let mut pod = doc.value();
        set_condition(&mut pod, condition, &state.store);
        // The backend hears of the condition along with the deletion.
        let doc = if doc.deleting { doc } else { state.store.put(Resource::PODS, pod) };
        state.delete(&doc, options, Via::Eviction);
    }
    Ok(Reply::success(201))
}

/// Makes a condition true as of now.
fn set_condition(pod: &mut Value, mut condition: Value, store: &Store) {
    condition.set("status", "True");
    condition.set("lastTransitionTime", clock::stamp(store.now));
    *condition.slot("lastProbeTime") = Value::Null;
    match pod.list_mut("status.conditions").iter_mut().find(|held| held.at("type") == condition.at("type")) {
        Some(held) => *held = condition,
        None => pod.push("status.conditions", condition),
    }
}
