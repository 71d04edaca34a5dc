//! ResourceQuotas: what is used of each, and the refusal of a client's creation that would pass one.

use remuda_model::{PodSpec, Quantity, ResourceList, Sym, names};
use serde_json::Value;

use super::{Bridge, render};
use crate::json::Json;
use crate::resource::Resource;
use crate::store::{Doc, Store};

const ONE: Quantity = Quantity::of_units(1);
/// These may be counted without the prefix `count/`.
const COUNTED_BY_PLURAL: [Resource; 6] = [
    Resource::CLAIMS,
    Resource::CONFIG_MAPS,
    Resource::QUOTAS,
    Resource::REPLICATION_CONTROLLERS,
    Resource::SECRETS,
    Resource::SERVICES,
];

/// What one object is charged. `pod` is the spec of a pod that has not finished.
fn charge(resource: Resource, document: impl FnOnce() -> Value, pod: Option<&PodSpec>) -> ResourceList {
    let mut charges = vec![(format!("count/{resource}"), ONE)];
    charges.extend((COUNTED_BY_PLURAL.contains(&resource) || pod.is_some()).then(|| (resource.to_string(), ONE)));
    if let Some(spec) = pod {
        for (name, amount) in spec.total(&spec.requests, |container| container.requests.clone()).iter() {
            charges.extend([(name.to_string(), amount), (format!("requests.{name}"), amount)]);
        }
        let limits = spec.total(&spec.limits, |container| container.limits.clone());
        charges.extend(limits.iter().map(|(name, amount)| (format!("limits.{name}"), amount)));
    } else if resource == Resource::SERVICES {
        let service = document();
        let node_ports = service.list("spec.ports").iter().filter(|port| port.has("nodePort")).count();
        charges.push(("services.nodeports".into(), Quantity::of_units(node_ports as i64)));
        charges.extend((service.text("spec.type") == "LoadBalancer").then(|| ("services.loadbalancers".into(), ONE)));
    } else if resource == Resource::CLAIMS {
        let claim = document();
        let size = quantity(claim.at("spec.resources.requests.storage"));
        let class = format!("{}.storageclass.storage.k8s.io", claim.text("spec.storageClassName"));
        charges.push(("requests.storage".into(), size));
        charges.extend([(format!("{class}/requests.storage"), size), (format!("{class}/{resource}"), ONE)]);
    }
    charges.into_iter().map(|(name, amount)| (Sym::from(name), amount)).collect()
}

fn quantity(value: &Value) -> Quantity {
    value.text("").parse().unwrap_or_default()
}

fn spell(name: &str, amount: Quantity) -> String {
    match name.rsplit(['.', '/']).next().unwrap_or_default() {
        names::CPU => render::amount(names::CPU, amount.millis()),
        "storage" => render::amount(names::MEMORY, amount.units()),
        last => render::amount(last, amount.units()),
    }
}

/// A quota with scopes is about some pods only.
fn covers(quota: &Value, pod: Option<&PodSpec>, document: impl Fn() -> Value) -> bool {
    let holds = |scope: &str, test: &Value| {
        let Some(spec) = pod else { return false };
        let is_listed = spec.priority_class.is_some_and(|class| test.texts("values").contains(&class.as_str()));
        match (scope, test.text("operator")) {
            ("BestEffort" | "NotBestEffort", _) => spec.is_best_effort() == (scope == "BestEffort"),
            ("Terminating" | "NotTerminating", _) => {
                document().has("spec.activeDeadlineSeconds") == (scope == "Terminating")
            }
            ("PriorityClass", operator @ ("In" | "NotIn")) => is_listed == (operator == "In"),
            ("PriorityClass", operator) => spec.priority_class.is_none() == (operator == "DoesNotExist"),
            _ => false,
        }
    };
    quota.texts("spec.scopes").iter().all(|scope| holds(scope, &Value::Null))
        && quota.list("spec.scopeSelector.matchExpressions").iter().all(|it| holds(it.text("scopeName"), it))
}

/// Says why a new object does not fit, if it does not.
pub(super) fn admit(resource: Resource, document: &Value, pod: Option<&PodSpec>, store: &Store) -> Result<(), String> {
    for quota in store.list(Resource::QUOTAS, Some(document.text("metadata.namespace"))).map(Doc::value) {
        if !covers(&quota, pod, || document.clone()) {
            continue;
        }
        let name = quota.text("metadata.name");
        if let Some(unstated) = pod.map(|spec| unstated(&quota, spec)).filter(|all| !all.is_empty()) {
            return Err(format!("failed quota: {name}: must specify {}", unstated.join("; ")));
        }
        let (mut requested, mut used, mut limited) = (Vec::new(), Vec::new(), Vec::new());
        for (key, wanted) in charge(resource, || document.clone(), pod).iter().filter(|(_, wanted)| wanted.0 > 0) {
            let [held, most] = ["status.used", "status.hard"].map(|path| &quota.at(path)[key.as_str()]);
            if !most.is_null() && quantity(held) + wanted > quantity(most) {
                requested.push(format!("{key}={}", spell(&key, wanted)));
                used.push(format!("{key}={}", held.text("")));
                limited.push(format!("{key}={}", most.text("")));
            }
        }
        if !requested.is_empty() {
            let [requested, used, limited] = [requested, used, limited].map(|all| all.join(","));
            return Err(format!("exceeded quota: {name}, requested: {requested}, used: {used}, limited: {limited}"));
        }
    }
    Ok(())
}

/// Where CPU or memory is rationed, every container must say how much it takes.
fn unstated(quota: &Value, spec: &PodSpec) -> Vec<String> {
    let lacking = |key: &String| {
        let (list, name) = key.split_once('.').unwrap_or(("requests", key));
        let is_silent = |it: &&remuda_model::Container| {
            if list == "limits" { &it.limits } else { &it.requests }.get(name).is_none()
        };
        let mut silent: Vec<&str> = spec.containers.iter().filter(is_silent).map(|it| it.name.as_str()).collect();
        silent.sort_unstable();
        (matches!(name, names::CPU | names::MEMORY) && !silent.is_empty() && spec.requests.is_empty())
            .then(|| format!("{key} for: {}", silent.join(",")))
    };
    let mut all: Vec<String> = quota.entries("status.hard").filter_map(|(key, _)| lacking(key)).collect();
    all.sort();
    all
}

impl Bridge {
    /// Counts again in the namespaces where anything has changed.
    pub(super) fn render_quotas(&self, store: &mut Store) {
        for namespace in store.take_touched_namespaces() {
            for mut quota in store.list(Resource::QUOTAS, Some(&namespace)).map(Doc::value).collect::<Vec<_>>() {
                let all = self.usage(&quota, &namespace, store);
                let used = |(key, _): (&String, &Value)| (key.clone(), spell(key, all.get(key).unwrap_or_default()));
                let used: Value = quota.entries("spec.hard").map(used).collect();
                quota.set("status.used", quota.has("spec.hard").then_some(used));
                quota.set("status.hard", quota.at("spec.hard").clone());
                store.put(Resource::QUOTAS, quota);
            }
        }
    }

    fn usage(&self, quota: &Value, namespace: &str, store: &Store) -> ResourceList {
        let mut all = ResourceList::default();
        let resources = store.resources().filter(|resource| *resource != Resource::EVENTS);
        for doc in resources.flat_map(|resource| store.list(resource, Some(namespace))) {
            let id = Some(doc).filter(|doc| doc.resource == Resource::PODS).and_then(|doc| self.pod_of(doc));
            let pod = id.and_then(|id| self.world.cluster().pod(id)).filter(|pod| !pod.is_finished());
            let spec = pod.map(|pod| &*pod.shape.spec);
            if covers(quota, spec, || doc.value()) {
                all.merge(&charge(doc.resource, || doc.value(), spec), std::ops::Add::add);
            }
        }
        all
    }
}
