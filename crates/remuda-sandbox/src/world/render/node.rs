//! Nodes and their Leases.

use std::time::{Duration, Instant};

use remuda_model::read::KEPT_ANNOTATIONS;
use remuda_model::{Node, NodeId, Resources, Status, Sym, exact_amount, names};
use serde_json::{Value, json};

use super::{add_labels, condition_of, label_map, release_from, set_condition};
use crate::clock;
use crate::json::Json;
use crate::resource::Resource;
use crate::store::{Doc, Key, Store};
use crate::world::Bridge;
use crate::world::karpenter::TERMINATION;

const LEASES: &str = "kube-node-lease";
const PRESSURES: [&str; 3] = [names::MEMORY_PRESSURE, names::DISK_PRESSURE, names::PID_PRESSURE];
const LEASE_PERIOD: Duration = Duration::from_secs(10);
/// A large cluster renews more seldom, since nothing here reads the Leases.
const LEASE_PERIOD_PER_NODE: Duration = Duration::from_millis(20);

/// The reason and the message of a condition.
pub(in crate::world) fn kubelet_words(kind: &str, status: &str) -> Option<(&'static str, &'static str)> {
    Some(match (kind, status) {
        (_, "Unknown") => ("NodeStatusUnknown", "Kubelet stopped posting node status."),
        (names::READY, "True") => ("KubeletReady", "kubelet is posting ready status"),
        (names::READY, _) => ("KubeletNotReady", "container runtime is down"),
        (names::MEMORY_PRESSURE, "True") => {
            ("KubeletHasInsufficientMemory", "kubelet has insufficient memory available")
        }
        (names::MEMORY_PRESSURE, _) => ("KubeletHasSufficientMemory", "kubelet has sufficient memory available"),
        (names::DISK_PRESSURE, "True") => ("KubeletHasDiskPressure", "kubelet has disk pressure"),
        (names::DISK_PRESSURE, _) => ("KubeletHasNoDiskPressure", "kubelet has no disk pressure"),
        (names::PID_PRESSURE, "True") => ("KubeletHasInsufficientPID", "kubelet has insufficient PID available"),
        (names::PID_PRESSURE, _) => ("KubeletHasSufficientPID", "kubelet has sufficient PID available"),
        _ => return None,
    })
}

impl Bridge {
    pub(in crate::world) fn render_node(&mut self, name: Sym, store: &mut Store) {
        let (cluster, key) = (self.world.cluster(), Key::new("", &name));
        let Some((id, node)) = cluster.node_id(name).zip(cluster.node_named(name)) else {
            self.addresses.remove(&name);
            store.remove(Resource::LEASES, &Key::new(LEASES, &name));
            return release_from(store, Resource::NODES, &key, TERMINATION);
        };
        let mut document = store.get(Resource::NODES, &key).map(Doc::value).unwrap_or_else(|| {
            let metadata = json!({"name": *name, "creationTimestamp": self.stamp(node.created)});
            json!({"apiVersion": "v1", "kind": "Node", "metadata": metadata, "spec": {}})
        });
        self.write_spec(node, &mut document);
        self.write_conditions(node, &mut document);
        write_machine(id, node, &mut document);
        let address = document.list("status.addresses").iter().find(|it| it.text("type") == "InternalIP");
        self.addresses.extend(address.map(|address| (name, address.text("address").to_owned())));
        let doc = store.put(Resource::NODES, document);
        self.renew_lease(id, &doc, store);
    }

    fn write_spec(&self, node: &Node, document: &mut Value) {
        document.set("metadata.labels", label_map(&node.labels));
        if let Some(annotations) = document.at_mut("metadata.annotations") {
            annotations.object().retain(|key, _| !KEPT_ANNOTATIONS.iter().any(|prefix| key.starts_with(prefix)));
        }
        add_labels(document, "metadata.annotations", &node.annotations);
        let taints = node.taints.iter().map(|(taint, added)| {
            let mut written = json!({"key": *taint.key, "effect": taint.effect.name()});
            written.set("value", Some(taint.value.as_str()).filter(|value| !value.is_empty()));
            written.set("timeAdded", added.map(|time| self.stamp(time)));
            written
        });
        document.set_list("spec.taints", taints.collect());
        document.set("spec.unschedulable", node.cordoned.then_some(true));
        document.fill("spec.providerID", node.provider_id.map(|id| id.as_str()));
    }

    /// A condition that already has the world's status keeps its writer's words.
    fn write_conditions(&self, node: &Node, document: &mut Value) {
        let unsaid = PRESSURES.into_iter().filter(|kind| node.condition(kind).is_none());
        let unsaid = unsaid.map(|kind| (kind, Status::False, node.created));
        let said = node.conditions.iter().map(|condition| (condition.kind.as_str(), condition.status, condition.since));
        for (kind, status, since) in unsaid.chain(said) {
            let (status, since) = (status.name(), self.stamp(since));
            if condition_of(document, kind).is_none_or(|held| held.text("status") != status) {
                let words = self.condition_words(node, kind, status).unwrap_or_default();
                let condition = set_condition(document, (kind, status), words, &since);
                condition.set("lastTransitionTime", since.as_str());
                if status != "Unknown" {
                    condition.set("lastHeartbeatTime", since.as_str());
                }
            }
            for held in document.list_mut("status.conditions").iter_mut().filter(|held| held.text("type") == kind) {
                held.fill("lastTransitionTime", since.as_str());
                held.fill("lastHeartbeatTime", since.as_str());
            }
        }
    }

    fn condition_words(&self, node: &Node, kind: &str, status: &str) -> Option<(&str, &str)> {
        let (view, id) = (self.world.view(), self.world.cluster().node_id(node.name)?);
        match (kind, status) {
            (names::READY, "False") if view.is_shutting_down(id) => Some(("KubeletNotReady", "node is shutting down")),
            (_, "True")
                if let Some(found) = view.detections(id).find(|it| it.condition.is_some_and(|it| it == kind)) =>
            {
                Some((found.reason.as_str(), &found.message))
            }
            _ => kubelet_words(kind, status),
        }
    }

    /// Returns the real time until it is due again.
    pub(in crate::world) fn renew_leases(&mut self, store: &mut Store) -> Duration {
        if self.leases_due <= Instant::now() {
            self.renew_all_leases(store);
        }
        self.leases_due.saturating_duration_since(Instant::now())
    }

    pub(in crate::world) fn renew_all_leases(&mut self, store: &mut Store) {
        for doc in store.snapshot(Resource::NODES).values() {
            if let Some(id) = self.node_of(doc) {
                self.renew_lease(id, doc, store);
            }
        }
        self.leases_due =
            Instant::now() + LEASE_PERIOD.max(LEASE_PERIOD_PER_NODE * self.world.cluster().node_count() as u32);
    }

    fn renew_lease(&self, id: NodeId, node: &Doc, store: &mut Store) {
        if !self.world.view().is_silent(id) {
            let name = &*node.key.name;
            let lease = json!({
                "apiVersion": "coordination.k8s.io/v1", "kind": "Lease",
                "metadata": {"name": name, "namespace": LEASES, "ownerReferences": [node.reference()]},
                "spec": {"holderIdentity": name, "leaseDurationSeconds": 40, "renewTime": clock::micro_stamp(store.now)},
            });
            store.put(Resource::LEASES, lease);
        }
    }
}

fn write_machine(id: NodeId, node: &Node, document: &mut Value) {
    for (path, size) in [("status.capacity", &node.capacity), ("status.allocatable", &node.allocatable)] {
        let Resources { cpu, memory, ephemeral_storage, pods, other } = size;
        let usual = [
            (names::CPU, cpu),
            (names::MEMORY, memory),
            (names::EPHEMERAL_STORAGE, ephemeral_storage),
            (names::PODS, pods),
        ];
        let other = other.iter().map(|(name, count)| (name.as_str(), count));
        for (name, count) in usual.into_iter().chain(other).filter(|(_, count)| **count > 0) {
            document.slot(path).object().entry(name).or_insert_with(|| exact_amount(name, *count).into());
        }
    }
    let number = id.index() + 10;
    let address = format!("10.0.{}.{}", number / 250, number % 250 + 1);
    let addresses = json!([{"type": "InternalIP", "address": address}, {"type": "Hostname", "address": *node.name}]);
    document.fill("status.addresses", addresses);
    let version =
        node.kubelet_minor.filter(|minor| *minor != 34).map_or("v1.34.3".to_owned(), |minor| format!("v1.{minor}.0"));
    let label = |key: &str, usual| node.labels.get(key).map_or(usual, |value| value.as_str());
    let info = document.slot("status.nodeInfo");
    info.fill("kubeletVersion", version);
    info.fill("osImage", "Remuda sandbox");
    info.fill("containerRuntimeVersion", "remuda://simulated");
    info.fill("operatingSystem", label(names::OS, "linux"));
    info.fill("architecture", label(names::ARCH, "amd64"));
}
