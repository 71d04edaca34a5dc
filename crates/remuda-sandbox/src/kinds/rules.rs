//! The mistakes that people make most, and the fields that may not change. This is not all that Kubernetes checks.

use serde_json::Value;

use super::names::{Form, check_labels};
use super::pod_rules;
use crate::backend::Via;
use crate::catalog;
use crate::json::Json;
use crate::resource::Resource;
use crate::status::Cause;

const MOST_ANNOTATION_BYTES: usize = 256 << 10;
const MOST_DATA_BYTES: usize = 1 << 20;
const TEMPLATE: &str = "spec.template.spec";

pub(crate) fn validate(resource: Resource, via: Via, old: Option<&Value>, document: &Value) -> Vec<Cause> {
    let mut causes = Vec::new();
    check_metadata(resource, old, document.at("metadata"), &mut causes);
    // What was loaded as it is can still be labelled, or have its status written.
    if old.is_none_or(|old| !old.has("spec") || old.at("spec") != document.at("spec")) {
        check_content(resource, document, &mut causes);
    }
    if let Some(old) = old {
        check_changes(resource, via, old, document, &mut causes);
    }
    causes
}

fn check_metadata(resource: Resource, old: Option<&Value>, metadata: &Value, causes: &mut Vec<Cause>) {
    let form = match (resource, resource.group()) {
        (Resource::NAMESPACES | Resource::STATEFUL_SETS, _) => Form::Label,
        (Resource::SERVICES, _) => Form::Service,
        (Resource::EVENTS | Resource::BUDGETS | Resource("ipaddresses.networking.k8s.io"), _)
        | (_, "rbac.authorization.k8s.io" | "certificates.k8s.io" | "apiregistration.k8s.io") => Form::Segment,
        _ => Form::Subdomain,
    };
    causes.extend(match metadata.text("name") {
        _ if old.is_some() => None,
        "" => Some(Cause::required("metadata.name", "name or generateName is required")),
        name => form.check("metadata.name", name),
    });
    check_labels("metadata.labels", metadata.at("labels"), causes);
    for (key, _) in metadata.entries("annotations") {
        causes.extend(Form::LabelKey.check("metadata.annotations", &key.to_lowercase()));
    }
    if metadata.entries("annotations").map(|(key, value)| key.len() + value.text("").len()).sum::<usize>()
        > MOST_ANNOTATION_BYTES
    {
        causes.push(Cause::too_long("metadata.annotations", MOST_ANNOTATION_BYTES));
    }
    for owner in metadata.list("ownerReferences") {
        for key in ["apiVersion", "kind", "name", "uid"].into_iter().filter(|key| owner.text(key).is_empty()) {
            causes.push(Cause::invalid(format!("metadata.ownerReferences.{key}"), &owner[key], "must not be empty"));
        }
    }
    if let Some(old) = old.filter(|old| old.has("metadata.deletionTimestamp")) {
        let added = metadata.list("finalizers").iter().filter(|name| !old.list("metadata.finalizers").contains(name));
        let added = added.map(Value::to_string).collect::<Vec<_>>().join(", ");
        if !added.is_empty() {
            let why = format!(
                "no new finalizers can be added if the object is being deleted, found new finalizers []string{{{added}}}"
            );
            causes.push(Cause::forbidden("metadata.finalizers", &why));
        }
    }
}

fn check_content(resource: Resource, document: &Value, causes: &mut Vec<Cause>) {
    let required: &[&str] = match resource {
        Resource::CRON_JOBS => &["spec.schedule"],
        Resource::CLAIMS => &["spec.accessModes", "spec.resources.requests.storage"],
        Resource::VOLUMES => &["spec.accessModes", "spec.capacity"],
        Resource::STORAGE_CLASSES => &["provisioner"],
        Resource::POD_AUTOSCALERS => &["spec.scaleTargetRef.kind", "spec.scaleTargetRef.name"],
        Resource::DEFINITIONS => &["spec.group", "spec.names.plural", "spec.names.kind", "spec.versions"],
        _ => &[],
    };
    let missing = required.iter().filter(|path| !document.has(path) || document.at(path) == "");
    causes.extend(missing.map(|path| Cause::required(*path, "")));
    match resource {
        Resource::PODS => pod_rules::check_spec(document, "spec", &["Always", "OnFailure", "Never"], causes),
        Resource::DEPLOYMENTS | Resource::REPLICA_SETS | Resource::DAEMON_SETS | Resource::STATEFUL_SETS => {
            check_workload(document, causes)
        }
        Resource::REPLICATION_CONTROLLERS => pod_rules::check_spec(document, TEMPLATE, &["Always"], causes),
        Resource::JOBS => pod_rules::check_spec(document, TEMPLATE, &["OnFailure", "Never"], causes),
        Resource::CRON_JOBS => {
            pod_rules::check_spec(document, "spec.jobTemplate.spec.template.spec", &["OnFailure", "Never"], causes)
        }
        Resource::SERVICES => check_service(document.at("spec"), causes),
        Resource::CONFIG_MAPS | Resource::SECRETS => check_data(resource, document, causes),
        Resource::DEFINITIONS => check_definition(document, causes),
        Resource::BUDGETS if document.has("spec.minAvailable") && document.has("spec.maxUnavailable") => {
            causes.push(Cause::invalid(
                "spec",
                document.at("spec"),
                "minAvailable and maxUnavailable cannot be both set",
            ));
        }
        _ => {}
    }
}

fn check_workload(workload: &Value, causes: &mut Vec<Cause>) {
    if workload.int("spec.replicas") < 0 {
        causes.push(Cause::invalid(
            "spec.replicas",
            workload.at("spec.replicas"),
            "must be greater than or equal to 0",
        ));
    }
    let (selector, labels) = (workload.at("spec.selector"), workload.at("spec.template.metadata.labels"));
    if selector.is_null() {
        causes.push(Cause::required("spec.selector", ""));
    } else if selector.entries("").next().is_none() {
        let why = format!("empty selector is invalid for {}", workload.text("kind").to_lowercase());
        causes.push(Cause::invalid("spec.selector", selector, &why));
    }
    if selector.is_null() || !selects(selector, labels) {
        causes.push(Cause::invalid(
            "spec.template.metadata.labels",
            labels,
            "`selector` does not match template `labels`",
        ));
    }
    check_labels("spec.template.labels", labels, causes);
    pod_rules::check_spec(workload, TEMPLATE, &["Always"], causes);
    if workload.text("spec.strategy.type") == "Recreate" && workload.has("spec.strategy.rollingUpdate") {
        causes.push(Cause::forbidden(
            "spec.strategy.rollingUpdate",
            "may not be specified when strategy `type` is 'Recreate'",
        ));
    }
}

fn selects(selector: &Value, labels: &Value) -> bool {
    let labels = labels.entries("").map(|(key, value)| (key.as_str(), value.text(""))).collect();
    crate::table::selector_text(selector)
        .parse::<remuda_model::Selector>()
        .is_ok_and(|selector| selector.matches(&labels))
}

fn check_service(spec: &Value, causes: &mut Vec<Cause>) {
    const TYPES: [&str; 4] = ["ClusterIP", "ExternalName", "LoadBalancer", "NodePort"];
    let ports = spec.list("ports");
    if ports.is_empty() && spec.text("clusterIP") != "None" && spec.text("type") != "ExternalName" {
        causes.push(Cause::required("spec.ports", ""));
    }
    for (index, port) in ports.iter().enumerate() {
        if ports.len() > 1 && !port.has("name") {
            causes.push(Cause::required(format!("spec.ports[{index}].name"), ""));
        }
        causes.extend(
            ["port", "targetPort"]
                .iter()
                .filter_map(|key| pod_rules::check_port(format!("spec.ports[{index}].{key}"), &port[key])),
        );
        if port.has("nodePort") && spec.text("type") == "ClusterIP" {
            causes.push(Cause::forbidden(
                format!("spec.ports[{index}].nodePort"),
                "may not be used when `type` is 'ClusterIP'",
            ));
        }
    }
    check_labels("spec.selector", spec.at("selector"), causes);
    if !TYPES.contains(&spec.text("type")) {
        causes.push(Cause::unsupported("spec.type", spec.at("type"), &TYPES));
    }
}

fn check_data(resource: Resource, document: &Value, causes: &mut Vec<Cause>) {
    let mut size = 0;
    for (field, is_base64) in [("data", resource == Resource::SECRETS), ("binaryData", true)] {
        for (key, value) in document.entries(field) {
            causes.extend(Form::File.check(&format!("{field}[{key}]"), key));
            size += if is_base64 { value.text("").trim_end_matches('=').len() * 3 / 4 } else { value.text("").len() };
        }
    }
    if size > MOST_DATA_BYTES {
        causes.push(Cause::too_long("data", MOST_DATA_BYTES));
    }
}

fn check_definition(definition: &Value, causes: &mut Vec<Cause>) {
    let (name, spec) = (definition.text("metadata.name"), definition.at("spec"));
    if name != format!("{}.{}", spec.text("names.plural"), spec.text("group")) {
        causes.push(Cause::invalid("metadata.name", &name.into(), r#"must be spec.names.plural+"."+spec.group"#));
    } else if catalog::built_in(Resource::named(spec.text("names.plural"), spec.text("group"))).is_some() {
        causes.push(Cause::invalid("metadata.name", &name.into(), "is the name of a built-in resource"));
    }
    if !spec.text("group").contains('.') {
        causes.push(Cause::invalid("spec.group", spec.at("group"), "should be a domain with at least one dot"));
    }
    causes.extend(Form::Service.check("spec.names.plural", spec.text("names.plural")));
    if !matches!(spec.text("scope"), "Cluster" | "Namespaced") {
        causes.push(Cause::unsupported("spec.scope", spec.at("scope"), &["Cluster", "Namespaced"]));
    }
    for (index, version) in spec.list("versions").iter().enumerate() {
        causes.extend(Form::Service.check(&format!("spec.versions[{index}].name"), version.text("name")));
        if !version.has("schema.openAPIV3Schema") {
            causes.push(Cause::required(format!("spec.versions[{index}].schema.openAPIV3Schema"), ""));
        }
    }
    if spec.list("versions").iter().filter(|version| version.flag("storage")).count() != 1 {
        let names = spec.list("versions").iter().map(|version| version.text("name")).collect();
        causes.push(Cause::invalid("spec.versions", &names, "must have exactly one version marked as storage version"));
    }
}

fn check_changes(resource: Resource, via: Via, old: &Value, new: &Value, causes: &mut Vec<Cause>) {
    let changed = |path: &&str| old.at(path) != new.at(path);
    let immutable: &[&str] = match resource {
        Resource::DEPLOYMENTS | Resource::REPLICA_SETS | Resource::DAEMON_SETS => &["spec.selector"],
        Resource::JOBS if old.flag("spec.suspend") && !old.has("status.startTime") => &["spec.selector"],
        Resource::JOBS => &["spec.selector", "spec.template", "spec.completionMode", "spec.podFailurePolicy"],
        Resource::SECRETS => &["type"],
        Resource::DEFINITIONS => &["spec.scope", "spec.names.kind"],
        _ => &[],
    };
    causes.extend(
        immutable.iter().copied().filter(changed).map(|path| Cause::invalid(path, new.at(path), "field is immutable")),
    );
    let mut forbid = |paths: &[&str], why: &str| {
        causes
            .extend(paths.iter().copied().filter(changed).map(|path| Cause::forbidden(path, &why.replace("{}", path))));
    };
    let differs_but_for = |free: &[&str]| {
        let mut rest = new.clone();
        free.iter().for_each(|path| rest.slot("spec").copy(path, old.at("spec")));
        rest.at("spec") != old.at("spec")
    };
    match resource {
        Resource::PODS => pod_rules::check_update(old.at("spec"), new.at("spec"), via, causes),
        Resource::CONFIG_MAPS | Resource::SECRETS if old.flag("immutable") => {
            forbid(&["immutable", "data", "binaryData"], "field is immutable when `immutable` is set");
        }
        Resource::PRIORITY_CLASSES => forbid(&["value"], "may not be changed in an update."),
        Resource::STORAGE_CLASSES => {
            forbid(&["parameters", "provisioner", "reclaimPolicy"], "updates to {} are forbidden.")
        }
        Resource::STATEFUL_SETS if differs_but_for(&STATEFUL_SET_FREEDOM) => forbid(
            &["spec"],
            "updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template', 'updateStrategy', \
             'revisionHistoryLimit', 'persistentVolumeClaimRetentionPolicy' and 'minReadySeconds' are forbidden",
        ),
        Resource::CLAIMS
            if differs_but_for(&[
                "resources.requests",
                "volumeAttributesClassName",
                "volumeName",
                "storageClassName",
            ]) || ["spec.volumeName", "spec.storageClassName"].iter().any(|path| old.has(path) && changed(path)) =>
        {
            forbid(
                &["spec"],
                "spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims",
            );
        }
        _ if resource.group() == "rbac.authorization.k8s.io" && changed(&"roleRef") => {
            causes.push(Cause::invalid("roleRef", new.at("roleRef"), "cannot change roleRef"));
        }
        _ => {}
    }
}

const STATEFUL_SET_FREEDOM: [&str; 7] = [
    "replicas",
    "ordinals",
    "template",
    "updateStrategy",
    "revisionHistoryLimit",
    "persistentVolumeClaimRetentionPolicy",
    "minReadySeconds",
];
