//! What the server itself writes into a document on its way to the store.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::service;
use crate::catalog::Api;
use crate::clock;
use crate::json::Json;
use crate::resource::Resource;
use crate::status::Cause;
use crate::store::Store;

/// The annotation that counts the templates that a DaemonSet has had.
pub(crate) const TEMPLATE_GENERATION: &str = "deprecated.daemonset.template.generation";
const WITH_GENERATION: [&str; 8] = [
    "Pod",
    "PodTemplate",
    "ReplicationController",
    "Ingress",
    "IngressClass",
    "NetworkPolicy",
    "EndpointSlice",
    "PriorityClass",
];
const GROUPS_WITH_GENERATION: [&str; 6] =
    ["apps", "batch", "policy", "apiextensions.k8s.io", "admissionregistration.k8s.io", "flowcontrol.apiserver.k8s.io"];

/// Before admission. Returns what could not be given.
pub(crate) fn prepare(resource: Resource, old: Option<&Value>, document: &mut Value, store: &Store) -> Vec<Cause> {
    let now = clock::stamp(store.now);
    match (resource, old) {
        (Resource::SERVICES, _) => return service::allocate(old, document, store),
        (Resource::SECRETS, _) => {
            for (key, text) in document.unset("stringData").entries("") {
                document.set_entry("data", key, BASE64_STANDARD.encode(text.text("")));
            }
        }
        (Resource::DEFINITIONS, _) => establish(document, &now),
        (Resource::DAEMON_SETS, _) => count_templates(old, document),
        (Resource::NAMESPACES, None) => {
            document.fill("status.phase", "Active");
            if !document.texts("spec.finalizers").contains(&"kubernetes") {
                document.push("spec.finalizers", "kubernetes");
            }
            document.set_entry("metadata.labels", "kubernetes.io/metadata.name", document.at("metadata.name").clone());
        }
        (Resource::PODS, None) => {
            document.fill("status.phase", "Pending");
            if document.has("spec.schedulingGates") {
                let gated = json!({
                    "type": "PodScheduled", "status": "False", "reason": "SchedulingGated", "lastTransitionTime": now,
                    "message": "Scheduling is blocked due to non-empty scheduling gates",
                });
                document.fill("status.conditions", json!([gated]));
            }
        }
        (Resource::CLAIMS, None) => document.fill("status.phase", "Pending"),
        (Resource::VOLUMES, None) => {
            document.fill("status.phase", "Pending");
            document.fill("status.lastPhaseTransitionTime", now);
        }
        (Resource::JOBS, None) if !document.flag("spec.manualSelector") && document.has("metadata.uid") => {
            select_own_pods(document)
        }
        _ => {}
    }
    Vec::new()
}

/// After admission, which may have changed the spec.
pub(crate) fn finish(api: &Api, old: Option<&Value>, document: &mut Value) {
    if api.resource == Resource::PODS && old.is_none() {
        document.fill("status.qosClass", qos_class(document.at("spec")));
    }
    let is_counted = GROUPS_WITH_GENERATION.contains(&api.group()) && api.kind != "ControllerRevision";
    if !(api.custom.is_some() || is_counted || WITH_GENERATION.contains(&api.kind.as_str())) {
        return;
    }
    let Some(old) = old else { return document.fill("metadata.generation", 1) };
    let counts = |key: &str| match key {
        "metadata" => false,
        "status" => !api.has_subresource("status"),
        _ => true,
    };
    let differs = |path: &str| old.at(path) != document.at(path);
    // A Deployment's annotations are copied to its ReplicaSets.
    if old.entries("").chain(document.entries("")).any(|(key, _)| counts(key) && old[key] != document[key])
        || (api.resource == Resource::DEPLOYMENTS && differs("metadata.annotations"))
    {
        document.set("metadata.generation", old.int("metadata.generation").saturating_add(1));
    }
}

pub(crate) fn qos_class(spec: &Value) -> &'static str {
    let containers = || spec.list("containers").iter().chain(spec.list("initContainers"));
    let holders: Vec<&Value> = if spec.has("resources") { vec![spec] } else { containers().collect() };
    let amounts = holders.iter().flat_map(|holder| {
        let amount =
            |list: &str, name: &str| holder.at("resources")[list][name].as_str().filter(|amount| *amount != "0");
        ["cpu", "memory"].map(|name| (amount("requests", name), amount("limits", name)))
    });
    let amounts: Vec<_> = amounts.collect();
    let same = |a: &str, b: &str| a.parse::<remuda_model::Quantity>() == b.parse();
    if amounts.iter().all(|amounts| *amounts == (None, None)) {
        "BestEffort"
    } else if amounts.iter().all(|(request, limit)| request.zip(*limit).is_some_and(|(a, b)| same(a, b))) {
        "Guaranteed"
    } else {
        "Burstable"
    }
}

fn count_templates(old: Option<&Value>, daemon_set: &mut Value) {
    let old = old.unwrap_or(&Value::Null);
    let count: u32 = old.at("metadata.annotations")[TEMPLATE_GENERATION].text("").parse().unwrap_or(0);
    let count = count.saturating_add((old.at("spec.template") != daemon_set.at("spec.template")).into());
    if count > 0 {
        daemon_set.set_entry("metadata.annotations", TEMPLATE_GENERATION, count.to_string());
    }
}

fn select_own_pods(job: &mut Value) {
    let (name, uid) = (job.at("metadata.name").clone(), job.at("metadata.uid").clone());
    let labels = job.slot("spec.template.metadata.labels").object();
    for prefix in ["", "batch.kubernetes.io/"] {
        labels.insert(format!("{prefix}job-name"), name.clone());
        labels.insert(format!("{prefix}controller-uid"), uid.clone());
    }
    job.set_entry("spec.selector.matchLabels", "batch.kubernetes.io/controller-uid", uid);
    job.fill("metadata.labels", job.at("spec.template.metadata.labels").clone());
}

fn establish(definition: &mut Value, now: &str) {
    let condition = |kind: &str, reason: &str, message: &str| json!({"type": kind, "status": "True", "reason": reason, "message": message, "lastTransitionTime": now});
    let conditions = [
        condition("NamesAccepted", "NoConflicts", "no conflicts found"),
        condition("Established", "InitialNamesAccepted", "the initial names have been accepted"),
    ];
    definition.fill("status.conditions", json!(conditions));
    definition.set("status.acceptedNames", definition.at("spec.names").clone());
    let stored =
        definition.list("spec.versions").iter().find(|version| version.flag("storage")).map(|it| it.at("name").clone());
    if let Some(version) = stored.filter(|version| !definition.list("status.storedVersions").contains(version)) {
        definition.push("status.storedVersions", version);
    }
}
