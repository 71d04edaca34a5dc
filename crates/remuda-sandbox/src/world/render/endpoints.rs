//! The Endpoints and EndpointSlices of Services that have a selector.

use std::collections::BTreeMap;

use remuda_model::{self as model, Labels, Pod, Selector, Sym, names, stable_hash};
use serde_json::{Value, json};

use super::{controlled_by, label_map};
use crate::json::Json;
use crate::resource::Resource;
use crate::store::{Doc, Key, Store};
use crate::world::Bridge;

const MOST_ADDRESSES: usize = 1000;
const MOST_IN_A_SLICE: usize = 100;
const SLICE_CONTROLLER: (&str, &str) = ("endpointslice.kubernetes.io/managed-by", "endpointslice-controller.k8s.io");

struct Target<'a> {
    pod: &'a Pod,
    doc: &'a Doc,
    address: &'a str,
    /// Only for a pod whose subdomain is the Service.
    hostname: Option<String>,
    is_ready: bool,
}

/// Pods that serve on the same ports.
struct Group<'a> {
    ports: Vec<Value>,
    targets: Vec<Target<'a>>,
}

fn selector_of(service: &Value) -> Option<Labels> {
    let pairs = service.entries("spec.selector").map(|(key, value)| (key.as_str(), value.text("")));
    (service.has("spec.selector") && service.text("spec.type") != "ExternalName").then(|| pairs.collect())
}

impl Bridge {
    /// Call it for a Service that was written or removed.
    pub(in crate::world) fn follow_service(&mut self, key: &Key, store: &mut Store) {
        let (name, selectors) = (Sym::from(&*key.name), self.services.entry(key.namespace).or_default());
        let service = store.get(Resource::SERVICES, key).cloned();
        match service.as_ref().and_then(|doc| selector_of(&doc.value())) {
            Some(selector) => selectors.insert(name, selector),
            None => selectors.remove(&name),
        };
        self.dirty.services.insert(model::Key { namespace: key.namespace, name });
        if let Some(service) = &service {
            super::others::give_ingress(service, store);
        }
    }

    /// The garbage collector takes the slices of a Service that is gone.
    pub(in crate::world) fn render_endpoints(&self, name: model::Key, store: &mut Store) {
        let key = Key::new(&name.namespace, &name.name);
        let Some(doc) = store.get(Resource::SERVICES, &key).cloned() else {
            return store.release(Resource::ENDPOINTS, &key);
        };
        let service = doc.value();
        let Some(selector) = selector_of(&service).filter(|_| !doc.deleting) else { return };
        let groups = self.groups(&service, &Selector::of(&selector), store);
        let (endpoints, slices) = (endpoints(&doc, service.has("spec.ports"), &groups), self.slices(&doc, &groups));
        let is_stale = |held: &&Doc| {
            held.labels.get(SLICE_CONTROLLER.0).is_some_and(|by| by == SLICE_CONTROLLER.1)
                && slices.iter().all(|slice| slice.text("metadata.name") != &*held.key.name)
        };
        let stale: Vec<Key> = store.dependents(&doc).filter(is_stale).map(|held| held.key.clone()).collect();
        store.put(Resource::ENDPOINTS, endpoints);
        slices.into_iter().for_each(|slice| drop(store.put(Resource::ENDPOINT_SLICES, slice)));
        stale.iter().for_each(|key| store.release(Resource::ENDPOINT_SLICES, key));
    }

    fn groups<'a>(&'a self, service: &Value, selector: &Selector, store: &'a Store) -> Vec<Group<'a>> {
        let (cluster, Key { namespace, name }) = (self.world.cluster(), service.key());
        let mut groups = BTreeMap::new();
        for cohort in cluster.cohorts_matching(Some(namespace), selector) {
            let target = |pod: &'a Pod| {
                let doc = store.get(Resource::PODS, &pod.key())?;
                let address = doc.field("status.podIP").filter(|it| !it.is_empty() && !pod.is_finished())?;
                let is_ready = pod.is_healthy() || service.flag("spec.publishNotReadyAddresses");
                Some(Target { pod, doc, address, hostname: None, is_ready })
            };
            let mut targets: Vec<_> = cohort.members.iter().filter_map(|it| target(cluster.pod(it.pod)?)).collect();
            // The pods of a cohort are alike, so one says where all of them listen.
            let Some(sample) = targets.first().map(|target| target.doc.value()) else { continue };
            for target in targets.iter_mut().filter(|_| sample.text("spec.subdomain") == &*name) {
                target.hostname = target.doc.value().at("spec.hostname").as_str().map(String::from);
            }
            let ports: Vec<Value> = service.list("spec.ports").iter().filter_map(|it| port_on(&sample, it)).collect();
            let group = groups.entry(json!(ports).to_string()).or_insert(Group { ports, targets: Vec::new() });
            group.targets.append(&mut targets);
        }
        groups.values_mut().for_each(|group| group.targets.sort_by_key(|target| target.address));
        groups.into_values().collect()
    }

    fn slices(&self, service: &Doc, groups: &[Group<'_>]) -> Vec<Value> {
        let chunks = groups.iter().flat_map(|it| it.targets.chunks(MOST_IN_A_SLICE).map(|chunk| (&it.ports, chunk)));
        let mut contents: Vec<Value> = chunks
            .map(|(ports, targets)| {
                let mut ports = ports.clone();
                ports.iter_mut().for_each(|port| port.fill("name", ""));
                json!({"ports": ports, "endpoints": targets.iter().map(|it| self.endpoint(it)).collect::<Value>()})
            })
            .collect();
        if contents.is_empty() {
            contents.push(json!({"ports": null, "endpoints": null}));
        }
        for (index, slice) in contents.iter_mut().enumerate() {
            let suffix = crate::store::suffix(stable_hash(&(&service.uid, index)));
            slice.set("apiVersion", "discovery.k8s.io/v1");
            slice.set("kind", "EndpointSlice");
            slice.set("addressType", "IPv4");
            slice.set("metadata", metadata(service, SLICE_CONTROLLER));
            slice.set("metadata.name", format!("{}-{suffix}", service.key.name));
            slice.set("metadata.generateName", format!("{}-", service.key.name));
            slice.push("metadata.ownerReferences", controlled_by(service));
            slice.set_entry("metadata.labels", "kubernetes.io/service-name", &*service.key.name);
        }
        contents
    }

    fn endpoint(&self, target: &Target<'_>) -> Value {
        let Target { pod, .. } = target;
        let conditions = json!({"ready": target.is_ready, "serving": pod.ready, "terminating": pod.is_terminating()});
        let node = pod.node.and_then(|name| self.world.cluster().node_named(name));
        let mut endpoint = whereabouts(target);
        endpoint.set("addresses", json!([target.address]));
        endpoint.set("conditions", conditions);
        endpoint.set("zone", node.and_then(|node| node.labels.get(names::ZONE)).map(|zone| zone.as_str()));
        endpoint
    }
}

fn port_on(pod: &Value, port: &Value) -> Option<Value> {
    let is_named = |own: &&Value| own.at("name") == port.at("targetPort");
    let containers = pod.list("spec.containers").iter().chain(pod.list("spec.initContainers"));
    let named = || containers.flat_map(|it| it.list("ports")).find(is_named).map(|own| own.int("containerPort"));
    let mut found = json!({"port": port.at("targetPort").as_i64().or_else(named)?});
    found.copy_all(&["name", "protocol", "appProtocol"], port);
    Some(found)
}

fn whereabouts(target: &Target<'_>) -> Value {
    let mut found = json!({"targetRef": target.doc.reference()});
    found.unset("targetRef.apiVersion");
    found.set("nodeName", target.pod.node.map(|node| node.as_str()));
    found.set("hostname", target.hostname.as_deref());
    found
}

fn metadata(service: &Doc, (key, controller): (&str, &str)) -> Value {
    let mut metadata =
        json!({"name": *service.key.name, "namespace": *service.key.namespace, "labels": label_map(&service.labels)});
    metadata.set_entry("labels", key, controller);
    if service.field("spec.clusterIP") == Some("None") {
        metadata.set_entry("labels", "service.kubernetes.io/headless", "");
    }
    metadata
}

/// Pods that have none of the ports are left out, though the slices list them.
fn endpoints(service: &Doc, has_ports: bool, groups: &[Group<'_>]) -> Value {
    let metadata = metadata(service, ("endpoints.kubernetes.io/managed-by", "endpoint-controller"));
    let mut document = json!({"apiVersion": "v1", "kind": "Endpoints", "metadata": metadata});
    for group in groups.iter().filter(|group| !has_ports || !group.ports.is_empty()) {
        let mut subset = json!({});
        for target in group.targets.iter().filter(|it| it.is_ready || !it.pod.is_terminating()).take(MOST_ADDRESSES) {
            let mut address = whereabouts(target);
            address.set("ip", target.address);
            subset.push(if target.is_ready { "addresses" } else { "notReadyAddresses" }, address);
        }
        if subset != json!({}) {
            subset.set_list("ports", group.ports.clone());
            document.push("subsets", subset);
        }
    }
    document
}
