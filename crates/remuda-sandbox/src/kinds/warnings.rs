//! What the API server lets pass with a warning.

use serde_json::Value;

use crate::json::Json;
use crate::resource::Resource;

const OLD_NODE_LABELS: [(&str, &str, &str); 5] = [
    ("beta.kubernetes.io/arch", "v1.14", "kubernetes.io/arch"),
    ("beta.kubernetes.io/os", "v1.14", "kubernetes.io/os"),
    ("beta.kubernetes.io/instance-type", "v1.17", "node.kubernetes.io/instance-type"),
    ("failure-domain.beta.kubernetes.io/region", "v1.17", "topology.kubernetes.io/region"),
    ("failure-domain.beta.kubernetes.io/zone", "v1.17", "topology.kubernetes.io/zone"),
];

/// For every request about the resource.
pub(crate) fn deprecation(resource: Resource) -> Option<&'static str> {
    match resource {
        Resource::ENDPOINTS => Some("v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice"),
        Resource::COMPONENTS => Some("v1 ComponentStatus is deprecated in v1.19+"),
        _ => None,
    }
}

/// For a write that has passed the rules.
pub(crate) fn warnings(resource: Resource, old: Option<&Value>, document: &Value) -> Vec<String> {
    let mut all = Vec::new();
    let pod = match (resource, resource.group()) {
        (Resource::PODS, _) if old.is_none() => Some("spec"),
        (Resource::CRON_JOBS, _) => Some("spec.jobTemplate.spec.template.spec"),
        (Resource::JOBS | Resource::REPLICATION_CONTROLLERS, _) | (_, "apps") => Some("spec.template.spec"),
        _ => None,
    };
    if let Some(path) = pod.filter(|_| old.is_none_or(|old| old.at("spec") != document.at("spec"))) {
        if old.is_none() && document.text("metadata.name").contains('.') && document.has(path) {
            let used_in = if resource == Resource::PODS { "the Pod's hostname" } else { "Pod names and hostnames" };
            let why = format!("this is used in {used_in}, which can result in surprising behavior");
            all.push(format!("metadata.name: {why}; a DNS label is recommended: [must not contain dots]"));
        }
        warn_of_pod(document.at(path), path, &mut all);
    }
    let has_old_class = document.at("metadata.annotations").get("kubernetes.io/ingress.class").is_some();
    if resource == Resource::INGRESSES && old.is_none() && has_old_class && !document.has("spec.ingressClassName") {
        let why =
            "annotation \"kubernetes.io/ingress.class\" is deprecated, please use 'spec.ingressClassName' instead";
        all.push(why.into());
    }
    all
}

fn warn_of_pod(spec: &Value, path: &str, all: &mut Vec<String>) {
    for (old, since, new) in OLD_NODE_LABELS.into_iter().filter(|(old, ..)| spec.at("nodeSelector").get(old).is_some())
    {
        all.push(format!("{path}.nodeSelector[{old}]: deprecated since {since}; use {new:?} instead"));
    }
    for (index, _) in
        spec.list("topologySpreadConstraints").iter().enumerate().filter(|(_, it)| !it.has("labelSelector"))
    {
        all.push(format!(
            "{path}.topologySpreadConstraints[{index}].labelSelector: a null labelSelector results in matching no pod"
        ));
    }
    for list in ["initContainers", "containers"] {
        for (index, container) in spec.list(list).iter().enumerate() {
            warn_of_container(container, &format!("{path}.{list}[{index}]"), all);
        }
    }
}

fn warn_of_container(container: &Value, path: &str, all: &mut Vec<String>) {
    for list in ["limits", "requests"] {
        let memory = container.at("resources")[list].text("memory");
        if memory.ends_with('m') {
            all.push(format!(
                "{path}.resources.{list}[memory]: fractional byte value {memory:?} is invalid, must be an integer"
            ));
        }
    }
    let mut seen = rustc_hash::FxHashSet::default();
    for (index, variable) in container.list("env").iter().enumerate() {
        let name = variable.text("name");
        if !seen.insert(name) && !variable.text("value").contains(&format!("$({name})")) {
            all.push(format!(
                "{path}.env[{index}]: hides previous definition of {name:?}, which may be dropped when using apply"
            ));
        }
    }
}
