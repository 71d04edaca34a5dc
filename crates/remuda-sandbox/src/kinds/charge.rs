//! What objects count for under a ResourceQuota. Pods are the engine's to count.

use remuda_model::{Quantity, ResourceList, Sym};
use serde_json::Value;

use crate::json::Json;
use crate::resource::Resource;
use crate::store::Store;

const ONE: Quantity = Quantity::of_units(1);
/// These may be counted without the prefix `count/`.
const COUNTED_BY_PLURAL: &str =
    "configmaps persistentvolumeclaims replicationcontrollers resourcequotas secrets services";

pub(crate) fn charge(resource: Resource, document: impl FnOnce() -> Value) -> ResourceList {
    let mut charges = vec![(format!("count/{resource}"), ONE)];
    if COUNTED_BY_PLURAL.split(' ').any(|plural| plural == resource.0) {
        charges.push((resource.to_string(), ONE));
    }
    if resource == Resource::SERVICES {
        let service = document();
        let node_ports = service.list("spec.ports").iter().filter(|port| port.has("nodePort")).count();
        let balancers = i64::from(service.text("spec.type") == "LoadBalancer");
        charges.push(("services.nodeports".into(), Quantity::of_units(node_ports as i64)));
        charges.push(("services.loadbalancers".into(), Quantity::of_units(balancers)));
    } else if resource == Resource::CLAIMS {
        let claim = document();
        let size = claim.text("spec.resources.requests.storage").parse().unwrap_or_default();
        let class = format!("{}.storageclass.storage.k8s.io", claim.text("spec.storageClassName"));
        charges.push(("requests.storage".into(), size));
        charges.extend([(format!("{class}/requests.storage"), size), (format!("{class}/{resource}"), ONE)]);
    }
    charges.into_iter().map(|(name, amount)| (Sym::from(name), amount)).collect()
}

pub(crate) fn charges_in(namespace: &str, store: &Store) -> ResourceList {
    let mut all = ResourceList::default();
    let resources = store.resources().filter(|resource| !matches!(*resource, Resource::EVENTS | Resource::PODS));
    for doc in resources.flat_map(|resource| store.list(resource, Some(namespace))) {
        all.merge(&charge(doc.resource, || doc.value()), std::ops::Add::add);
    }
    all
}
