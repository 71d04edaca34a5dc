//! Documents for the owners that an export names and does not hold.
//!
//! Without one, `kubectl drain` stops at a DaemonSet's pod, and the garbage collector takes any pod that is edited.

use remuda_model::{Rules, WorkloadId};
use serde_json::{Value, json};

use super::label_map;
use crate::json::Json;
use crate::resource::Resource;
use crate::store::{Doc, Store};
use crate::world::{Bridge, read};

impl Bridge {
    /// Call it once the given pods are stored.
    pub(in crate::world) fn make_implied_owners(&mut self, store: &mut Store) {
        let implied = self.world.cluster().workloads().filter(|(_, workload)| workload.implied);
        for (id, key) in implied.map(|(id, workload)| (id, workload.key)).collect::<Vec<_>>() {
            if let Some((resource, document)) = self.implied_owner(id, store) {
                store.put_complete(resource, document);
                self.workloads.insert(id, key);
                self.dirty.workloads.insert(id);
            }
        }
    }

    fn implied_owner(&self, id: WorkloadId, store: &Store) -> Option<(Resource, Value)> {
        let cluster = self.world.cluster();
        let owner = cluster.workload(id).filter(|it| it.rules != Rules::Passive)?;
        let (resource, key) = read::home_of(owner.key).filter(|(resource, key)| store.get(*resource, key).is_none())?;
        let mut pod = cluster.pods_of(id).find_map(|(_, pod)| store.get(Resource::PODS, &pod.key())).map(Doc::value)?;
        let reference = pod.list("metadata.ownerReferences").iter().find(|it| it.text("name") == &*key.name)?.clone();
        let labels = label_map(&owner.labels);
        let mut document = json!({
            "metadata": {
                "name": *key.name, "namespace": *key.namespace, "uid": reference.at("uid"), "labels": labels,
                "creationTimestamp": self.stamp(owner.created),
            },
            "spec": {"template": {"metadata": {"labels": labels}, "spec": pod.unset("spec")}},
        });
        let is_old_kind = resource == Resource::REPLICATION_CONTROLLERS;
        document.set(if is_old_kind { "spec.selector" } else { "spec.selector.matchLabels" }, labels);
        document.unset("spec.template.spec.nodeName");
        match resource {
            Resource::DAEMON_SETS => drop(document.unset("spec.template.spec.affinity.nodeAffinity")),
            Resource::JOBS => document.set("spec.manualSelector", true),
            _ => document.set("spec.replicas", owner.replicas),
        }
        Some((resource, document))
    }
}
