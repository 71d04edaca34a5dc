//! `metrics.k8s.io`, from the backend's figures.

use serde_json::{Value, json};

use super::filter::Filter;
use super::{Call, Reply};
use crate::backend::Usage;
use crate::clock;
use crate::json::Json;
use crate::resource::Resource;
use crate::state::State;
use crate::status::Status;
use crate::store::Doc;

pub(super) fn answer(call: &Call<'_>, state: &State) -> Result<Reply, Status> {
    let measured = if call.api.namespaced { Resource::PODS } else { Resource::NODES };
    if !call.name.is_empty() {
        let found = state.store.find(measured, call.namespace, call.name).and_then(|doc| metrics(doc, state));
        return Ok(Reply::json(200, &call.view(found.ok_or_else(|| Status::not_found(call.api.resource, call.name))?)));
    }
    let (filter, docs) = (Filter::of(call)?, state.store.snapshot(measured));
    // As text, since a tree of a large cluster's figures would take several times the memory.
    let items: Vec<String> =
        filter.select(&docs, None).filter_map(|doc| Some(metrics(doc, state)?.to_string())).collect();
    let (kind, api_version, items) = (&call.api.kind, &call.api.api_version, items.join(","));
    let list = format!(r#"{{"kind":"{kind}List","apiVersion":"{api_version}","metadata":{{}},"items":[{items}]}}"#);
    Ok(Reply::bytes("application/json", list.into_bytes()))
}

fn metrics(doc: &Doc, state: &State) -> Option<Value> {
    let now = clock::stamp(state.store.now);
    let labels: Value = doc.labels.iter().map(|(key, value)| (key.as_str(), value.as_str())).collect();
    let metadata = json!({"name": *doc.key.name, "creationTimestamp": now, "labels": labels});
    let mut metrics = json!({"metadata": metadata, "timestamp": now, "window": "15s"});
    if doc.resource == Resource::NODES {
        metrics.set("usage", quantities(state.backend.node_usage(doc)?));
        return Some(metrics);
    }
    metrics.set("metadata.namespace", doc.key.namespace.as_str());
    for (name, usage) in state.backend.pod_usage(doc) {
        metrics.push("containers", json!({"name": name, "usage": quantities(usage)}));
    }
    metrics.has("containers").then_some(metrics)
}

fn quantities(usage: Usage) -> Value {
    json!({"cpu": format!("{}m", usage.cpu_millis), "memory": format!("{}Ki", usage.memory_bytes / 1024)})
}
