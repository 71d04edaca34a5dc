//! Claims and volumes.

use remuda_model::{self as model, AccessModes, Claim, Kind, Pod, Requirement, Sym, Volume, exact_amount, names};
use serde_json::{Value, json};

use super::controlled_by;
use crate::json::Json;
use crate::kinds;
use crate::resource::Resource;
use crate::store::{Doc, Key, Store};
use crate::world::Bridge;
use crate::world::events::say;

pub(in crate::world) const CLAIM_PROTECTION: &str = "kubernetes.io/pvc-protection";
pub(in crate::world) const VOLUME_PROTECTION: &str = "kubernetes.io/pv-protection";
const PROVISIONED_BY: &str = "pv.kubernetes.io/provisioned-by";
const RECLAIM: &str = "spec.persistentVolumeReclaimPolicy";

impl Bridge {
    /// The claims that come with a new pod, from the templates in its StatefulSet and its own volumes.
    pub(super) fn make_own_claims(&self, pod: &Pod, doc: &Doc, store: &mut Store) {
        if pod.shape.claims.is_empty() {
            return;
        }
        let owner = self.world.cluster().workload(pod.owner).and_then(|owner| self.doc_of(owner, store));
        let (set, whole) = (owner.map(Doc::value).unwrap_or_default(), doc.value());
        for template in set.list("spec.volumeClaimTemplates") {
            let mut claim = template.clone();
            set.entries("spec.selector.matchLabels")
                .for_each(|(key, value)| claim.set_entry("metadata.labels", key, value.clone()));
            add_claim(store, &doc.key.namespace, &format!("{}-{}", template.text("metadata.name"), pod.name), claim);
        }
        for volume in whole.list("spec.volumes").iter().filter(|volume| volume.has("ephemeral.volumeClaimTemplate")) {
            let mut claim = volume.at("ephemeral.volumeClaimTemplate").clone();
            claim.push("metadata.ownerReferences", controlled_by(doc));
            add_claim(store, &doc.key.namespace, &format!("{}-{}", pod.name, volume.text("name")), claim);
        }
    }

    pub(in crate::world) fn render_claim(&mut self, name: model::Key, store: &mut Store) {
        let (cluster, key) = (self.world.cluster(), Key::new(&name.namespace, &name.name));
        let is_unused = cluster.claim_users(name).next().is_none();
        let is_deleting = store.get(Resource::CLAIMS, &key).is_some_and(|doc| doc.deleting);
        let Some(claim) = cluster.storage().claims.get(&name).filter(|_| !(is_deleting && is_unused)) else {
            return self.release_claim(name, store);
        };
        add_claim(store, &key.namespace, &key.name, plain_claim(claim));
        let (class, volume) = (cluster.storage().class_of(claim), cluster.storage().bound_volume(name));
        let doc = store.edit(Resource::CLAIMS, &key, |document| {
            if !document.has("spec.storageClassName") && volume.is_none_or(|volume| volume.class.is_some()) {
                document.set("spec.storageClassName", class.map(|class| class.name.as_str()));
            }
            if let Some(node) = claim.selected_node {
                document.set_entry("metadata.annotations", "volume.kubernetes.io/selected-node", node.as_str());
            }
            if let Some(volume) = volume {
                document.set_entry("metadata.annotations", "pv.kubernetes.io/bind-completed", "yes");
                if !document.has("spec.volumeName") {
                    document.set_entry("metadata.annotations", "pv.kubernetes.io/bound-by-controller", "yes");
                }
                document.set("spec.volumeName", volume.name.as_str());
                document.set("status.phase", "Bound");
                document.fill("status.accessModes", modes(volume.modes));
                document.fill("status.capacity.storage", bytes(volume.bytes));
            }
        });
        if volume.is_none() && claim.selected_node.is_none() && class.is_some_and(|class| class.waits_for_consumer) {
            let message = "waiting for first consumer to be created before binding";
            say(store, doc.map(|doc| doc.reference()), "persistentvolume-controller", "WaitForFirstConsumer", message);
        }
        if let Some(volume) = volume {
            self.render_volume(volume.name, store);
        }
    }

    fn release_claim(&mut self, name: model::Key, store: &mut Store) {
        let key = Key::new(&name.namespace, &name.name);
        let Some(held) = unprotect(Resource::CLAIMS, &key, store) else { return };
        if store.get(Resource::CLAIMS, &key).is_none() {
            self.forget_claim(&held, store);
        }
    }

    /// Its volume goes with it, or stays Released, as its reclaim policy says.
    pub(in crate::world) fn forget_claim(&mut self, claim: &Doc, store: &mut Store) {
        let name = claim.key.interned();
        let volume = Sym::from(claim.value().text("spec.volumeName"));
        let key = Key::new("", &volume);
        let held =
            store.get(Resource::VOLUMES, &key).map(Doc::value).filter(|it| it.text("spec.claimRef.uid") == &*claim.uid);
        let goes = held.as_ref().is_some_and(|it| it.text(RECLAIM) == "Delete" || it.has("metadata.deletionTimestamp"));
        self.world.write(|cluster, _| {
            cluster.update_storage(Some(name), |storage| {
                storage.claims.remove(&name);
                // A Released volume is no one's to bind, not even a new claim of the same name.
                if held.is_some() {
                    storage.remove_volume(volume);
                }
            });
        });
        if goes {
            store.remove(Resource::VOLUMES, &key);
        } else if held.is_some() {
            store.edit(Resource::VOLUMES, &key, |document| document.set("status.phase", "Released"));
        }
    }

    /// A volume that is being deleted stays for as long as it is bound.
    pub(in crate::world) fn release_volume(&mut self, volume: &Doc, store: &mut Store) {
        if volume.value().text("status.phase") != "Bound" {
            self.world.write(|cluster, _| cluster.remove(Kind::PersistentVolume, volume.key.interned()));
            unprotect(Resource::VOLUMES, &volume.key, store);
        }
    }

    pub(in crate::world) fn render_volume(&self, name: Sym, store: &mut Store) {
        let storage = self.world.cluster().storage();
        let Some(volume) = storage.volume(name) else { return };
        let mut document =
            store.find(Resource::VOLUMES, "", &name).map_or_else(|| provisioned(volume, store), Doc::value);
        let holder = volume.claim.filter(|key| storage.claims.get(key).is_some_and(|claim| claim.volume == Some(name)));
        match holder.and_then(|key| store.find(Resource::CLAIMS, &key.namespace, &key.name)) {
            Some(claim) => {
                document.set("spec.claimRef", claim.reference());
                document.set("status.phase", "Bound");
            }
            None => {
                document.set("status.phase", if document.has("spec.claimRef.uid") { "Released" } else { "Available" })
            }
        }
        store.put(Resource::VOLUMES, document);
    }
}

/// Lets a claim or a volume go, unless other finalizers hold it. Returns it as it was last.
fn unprotect(resource: Resource, key: &Key, store: &mut Store) -> Option<Doc> {
    let held = store.edit(resource, key, |document| {
        let is_foreign = |name: &&Value| *name != CLAIM_PROTECTION && *name != VOLUME_PROTECTION;
        let others = document.list("metadata.finalizers").iter().filter(is_foreign).cloned().collect();
        document.set_list("metadata.finalizers", others);
    });
    store.release(resource, key);
    held
}

fn add_claim(store: &mut Store, namespace: &str, name: &str, mut claim: Value) {
    claim.unset("metadata.creationTimestamp");
    claim.push("metadata.finalizers", CLAIM_PROTECTION);
    store.provide(Resource::CLAIMS, namespace, name, claim);
}

fn bytes(amount: i64) -> String {
    exact_amount(names::MEMORY, amount)
}

fn plain_claim(claim: &Claim) -> Value {
    json!({"spec": {"accessModes": modes(claim.modes), "resources": {"requests": {"storage": bytes(claim.bytes)}}}})
}

fn modes(modes: AccessModes) -> Value {
    let AccessModes { once, once_pod, read_many, write_many } = modes;
    let all = [
        (once, "ReadWriteOnce"),
        (read_many, "ReadOnlyMany"),
        (write_many, "ReadWriteMany"),
        (once_pod, "ReadWriteOncePod"),
    ];
    all.into_iter().filter(|(has, _)| *has).map(|(_, name)| name).collect()
}

fn provisioned(volume: &Volume, store: &Store) -> Value {
    let class = volume.class.and_then(|name| store.find(Resource::STORAGE_CLASSES, "", &name));
    let class = class.map(Doc::value).unwrap_or_default();
    let mut document = json!({
        "metadata": {"name": *volume.name, "finalizers": [VOLUME_PROTECTION]},
        "spec": {
            "accessModes": modes(volume.modes), "capacity": {"storage": bytes(volume.bytes)},
            "volumeMode": if volume.block { "Block" } else { "Filesystem" },
        },
    });
    document.set("spec.storageClassName", volume.class.map(|class| class.as_str()));
    document.set(RECLAIM, class.at("reclaimPolicy").as_str().unwrap_or("Delete"));
    match volume.driver {
        Some(driver) => {
            document.set("spec.csi", json!({"driver": *driver, "volumeHandle": *volume.name}));
            document.set_entry("metadata.annotations", PROVISIONED_BY, driver.as_str());
        }
        None => document.set("spec.hostPath.path", format!("/var/lib/volumes/{}", volume.name)),
    }
    for term in volume.affinity.iter().flat_map(|affinity| &affinity.0) {
        let terms = json!({"matchExpressions": term.labels.0.iter().map(expression).collect::<Value>()});
        document.push("spec.nodeAffinity.required.nodeSelectorTerms", terms);
    }
    kinds::complete(Resource::VOLUMES, &mut document, store);
    document
}

/// The variants of [`model::Operator`] have the names that the API has.
fn expression(requirement: &Requirement) -> Value {
    let operator = requirement.operator;
    let values: Value = requirement.values.iter().map(Sym::as_str).collect();
    json!({"key": *requirement.key, "operator": format!("{operator:?}"), "values": values})
}
