//! The ControllerRevisions that are the history of StatefulSets and DaemonSets.

use remuda_model::{Pod, WorkloadId};
use serde_json::{Value, json};

use super::controlled_by;
use crate::json::Json;
use crate::resource::Resource;
use crate::store::{Doc, Key, Store};
use crate::world::Bridge;
use crate::world::read::REVISIONS;

const HASH: &str = "controller-revision-hash";

/// A StatefulSet's label has its name in it already.
fn key_of(owner: &Doc, hash: &str) -> Key {
    let name =
        if owner.resource == Resource::STATEFUL_SETS { hash.to_owned() } else { format!("{}-{hash}", owner.key.name) };
    Key::new(&owner.key.namespace, &name)
}

/// A pod below a partition is made from an earlier template.
pub(super) fn template_of(pod: &Pod, owner: &Doc, store: &Store) -> Option<Value> {
    Some(store.get(REVISIONS, &key_of(owner, &pod.shape.labels.get(HASH)?))?.value().unset("data.spec.template"))
        .filter(Value::is_object)
}

impl Bridge {
    pub(super) fn record_revision(&self, id: WorkloadId, owner: &Doc, store: &mut Store) {
        let Some(hash) = self.world.view().latest_revision(id) else { return };
        let (key, whole) = (key_of(owner, &hash), owner.value());
        let others = store.dependents(owner).filter(|doc| doc.resource == REVISIONS && doc.key != key);
        let mut older: Vec<(i64, Key)> = others.map(|doc| (doc.value().int("revision"), doc.key.clone())).collect();
        older.sort();
        let mut document =
            store.get(REVISIONS, &key).map(Doc::value).unwrap_or_else(|| first_of(owner, &whole, &key, &hash));
        let next = older.last().map_or(0, |(newest, _)| *newest).saturating_add(1);
        document.set("revision", document.int("revision").max(next));
        store.put(REVISIONS, document);
        let cluster = self.world.cluster();
        let is_used = |key: &Key| {
            cluster.cohorts_of(id).filter_map(|it| it.shape.labels.get(HASH)).any(|hash| key_of(owner, &hash) == *key)
        };
        let kept = whole.at("spec.revisionHistoryLimit").as_u64().unwrap_or(10) as usize;
        older.truncate(older.len().saturating_sub(kept));
        older.iter().filter(|(_, key)| !is_used(key)).for_each(|(_, key)| store.release(REVISIONS, key));
    }
}

/// Its data is the patch that `kubectl rollout undo` sends.
fn first_of(owner: &Doc, whole: &Value, key: &Key, hash: &str) -> Value {
    let mut document = json!({
        "apiVersion": "apps/v1", "kind": "ControllerRevision",
        "metadata": {"name": *key.name, "namespace": *key.namespace, "ownerReferences": [controlled_by(owner)]},
        "data": {"spec": {"template": whole.at("spec.template")}},
    });
    document.set("data.spec.template.$patch", "replace");
    document.set("metadata.labels", whole.at("spec.template.metadata.labels").clone());
    match hash.rsplit_once('-').filter(|_| owner.resource == Resource::STATEFUL_SETS) {
        Some((_, bare)) => document.set_entry("metadata.labels", "controller.kubernetes.io/hash", bare),
        None => document.set_entry("metadata.labels", HASH, hash),
    }
    for (name, value) in whole.entries("metadata.annotations") {
        document.set_entry("metadata.annotations", name, value.clone());
    }
    document
}
