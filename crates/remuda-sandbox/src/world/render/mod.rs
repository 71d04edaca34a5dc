//! Writes what the world knows into documents. All else in a document is left as its writers had it.

mod admitted;
mod deployment;
mod endpoints;
mod implied;
mod job;
mod node;
mod others;
mod pod;
mod pod_status;
mod revision;
mod storage;
mod workload;

use remuda_model::{Labels, Sym};
use serde_json::{Value, json};

pub(super) use self::admitted::{write_admitted, write_tolerations};
pub(super) use self::node::kubelet_words;
pub(super) use self::pod::finish_pod;
pub(super) use self::storage::{CLAIM_PROTECTION, VOLUME_PROTECTION};
use crate::json::Json;
use crate::resource::Resource;
use crate::store::{Doc, Key, Store};

fn label_map(labels: &Labels) -> Value {
    labels.iter().map(|(key, value)| (key.as_str(), value.as_str())).collect()
}

pub(super) fn add_labels(document: &mut Value, map: &str, labels: &Labels) {
    labels.iter().for_each(|(key, value): (Sym, Sym)| document.set_entry(map, &key, value.as_str()));
}

/// Kubernetes leaves most counts out when they are zero.
fn set_count(document: &mut Value, path: &str, count: u32) {
    document.set(path, (count > 0).then_some(count));
}

pub(super) fn controlled_by(owner: &Doc) -> Value {
    let mut reference = owner.reference();
    reference.unset("namespace");
    reference.set("controller", true);
    reference.set("blockOwnerDeletion", true);
    reference
}

pub(super) fn protect(document: &mut Value, finalizer: &str) {
    if !document.texts("metadata.finalizers").contains(&finalizer) {
        document.push("metadata.finalizers", finalizer);
    }
}

/// Lifts one finalizer, and deletes the document.
pub(super) fn release_from(store: &mut Store, resource: Resource, key: &Key, finalizer: &str) {
    store.edit(resource, key, |document| {
        let others = document.list("metadata.finalizers").iter().filter(|it| *it != finalizer).cloned().collect();
        document.set_list("metadata.finalizers", others);
    });
    store.release(resource, key);
}

fn truth(holds: bool) -> &'static str {
    if holds { "True" } else { "False" }
}

fn condition_of<'a>(document: &'a Value, kind: &str) -> Option<&'a Value> {
    document.list("status.conditions").iter().find(|condition| condition.text("type") == kind)
}

/// Returns the condition. Its `lastTransitionTime` moves only with its status. Empty words are left out.
pub(super) fn set_condition<'a>(
    document: &'a mut Value,
    (kind, status): (&str, &str),
    (reason, message): (&str, &str),
    since: &str,
) -> &'a mut Value {
    let place = document.list("status.conditions").iter().position(|condition| condition.text("type") == kind);
    let place = place.unwrap_or_else(|| {
        document.push("status.conditions", json!({"type": kind}));
        document.list("status.conditions").len() - 1
    });
    let condition = &mut document.list_mut("status.conditions")[place];
    if condition.text("status") != status || !condition.has("lastTransitionTime") {
        condition.set("status", status);
        condition.set("lastTransitionTime", since);
    }
    condition.set("reason", Some(reason).filter(|text| !text.is_empty()));
    condition.set("message", Some(message).filter(|text| !text.is_empty()));
    condition
}

fn drop_condition(document: &mut Value, kind: &str) {
    if condition_of(document, kind).is_some() {
        let kept = document.list("status.conditions").iter().filter(|it| it.text("type") != kind).cloned().collect();
        document.set_list("status.conditions", kept);
    }
}
