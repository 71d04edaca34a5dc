//! The structure of a pod's spec.

use remuda_model::Quantity;
use remuda_model::read::FaultKind;

use super::field::Field;
use super::metadata::check_annotations;
use super::names::Form;
use crate::json::Json;
use crate::status::Cause;

const ENV_FIELDS: [&str; 9] = [
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "spec.nodeName",
    "spec.serviceAccountName",
    "status.hostIP",
    "status.hostIPs",
    "status.podIP",
    "status.podIPs",
];

pub(super) fn check(type_name: &str, it: &Field<'_>) {
    match type_name {
        "core.v1.Pod" => {
            check_mounts(&it.at("spec"), &[]);
            for image in it.at("spec.containers").items().iter().map(|container| container.at("image")) {
                image.refuse_if(image.text().trim() != image.text(), "must not have leading or trailing whitespace");
            }
        }
        "core.v1.PodTemplateSpec" => {
            it.at("metadata.labels").called(format!("{}.labels", it.path)).labels();
            check_annotations(&it.at("metadata.annotations").called(format!("{}.annotations", it.path)));
        }
        "core.v1.PodSpec" => check_spec(it),
        "core.v1.Container" => check_container(it),
        "core.v1.ContainerPort" => {
            it.at("name").spelt_as(Form::Port);
            match it.at("containerPort") {
                port if port.value == 0 => port.require_if(true, ""),
                port => port.port(),
            }
            it.at("hostPort").port();
        }
        "core.v1.EnvVar" => check_variable(it),
        "core.v1.EnvFromSource" if !it.value.has("configMapRef") && !it.value.has("secretRef") => {
            let list = it.path.rsplit_once('[').map_or("", |(list, _)| list);
            it.report(Cause::invalid(list, &"".into(), "must specify one of: `configMapRef` or `secretRef`"));
        }
        "core.v1.SecretKeySelector" | "core.v1.ConfigMapKeySelector" => {
            it.at("name").check(Form::Subdomain, it.value.text("name"));
            it.at("key").require("").spelt_as(Form::File);
        }
        "core.v1.Probe" => {
            it.exactly_one(&["exec", "httpGet", "tcpSocket", "grpc"], "handler type");
            for key in
                ["initialDelaySeconds", "timeoutSeconds", "periodSeconds", "successThreshold", "failureThreshold"]
            {
                it.at(key).not_negative();
            }
        }
        "core.v1.LifecycleHandler" => it.exactly_one(&["exec", "httpGet", "tcpSocket", "sleep"], "handler type"),
        "core.v1.ExecAction" => drop(it.at("command").require("")),
        "core.v1.HTTPGetAction" | "core.v1.TCPSocketAction" | "core.v1.GRPCAction" => it.at("port").port(),
        "core.v1.ResourceRequirements" => check_resources(it),
        "core.v1.SecurityContext" | "core.v1.PodSecurityContext" => {
            ["runAsUser", "runAsGroup", "fsGroup"].iter().for_each(|key| it.at(key).between(0, i32::MAX.into()));
            let is_at_odds = it.value.flag("privileged") && it.value.at("allowPrivilegeEscalation") == false;
            it.refuse_if(is_at_odds, "cannot set `allowPrivilegeEscalation` to false and `privileged` to true");
        }
        "core.v1.Volume" => {
            it.at("name").require("").spelt_as(Form::Label);
            let mut sources: Vec<&str> = it.value.entries("").map(|(key, _)| key.as_str()).collect();
            sources.retain(|key| *key != "name");
            it.exactly_one(&sources, "volume type");
        }
        "core.v1.ConfigMapVolumeSource" => drop(it.at("name").require("")),
        "core.v1.SecretVolumeSource" => drop(it.at("secretName").require("")),
        "core.v1.PersistentVolumeClaimVolumeSource" => drop(it.at("claimName").require("")),
        "core.v1.HostPathVolumeSource" => drop(it.at("path").require("")),
        _ => {}
    }
}

fn check_spec(spec: &Field<'_>) {
    spec.at("volumes").unique("name");
    spec.at("containers").require("");
    for init in spec.at("initContainers").items() {
        if spec.value.list("containers").iter().any(|main| main.at("name") == init.value.at("name")) {
            init.report(Cause::duplicate(init.at("name").path, init.value.at("name")));
        }
        for key in ["lifecycle", "livenessProbe", "readinessProbe", "startupProbe"] {
            let why = "may not be set for init containers without restartPolicy=Always";
            init.at(key).forbid_if(init.value.text("restartPolicy") != "Always", why);
        }
    }
    if !spec.at("restartPolicy").is_blamed() {
        spec.at("restartPolicy").one_of(&["Always", "OnFailure", "Never"]);
    }
    spec.at("dnsPolicy").one_of(&["ClusterFirstWithHostNet", "ClusterFirst", "Default", "None"]);
    spec.at("nodeSelector").labels();
    ["serviceAccountName", "nodeName", "priorityClassName"].iter().for_each(|it| spec.at(it).spelt_as(Form::Subdomain));
    ["hostname", "subdomain"].iter().for_each(|key| spec.at(key).spelt_as(Form::Label));
    spec.at("activeDeadlineSeconds").between(1, i32::MAX.into());
}

/// `claims` are the volumes that a StatefulSet adds.
pub(super) fn check_mounts(spec: &Field<'_>, claims: &[&str]) {
    let is_volume =
        |name| claims.contains(&name) || spec.value.list("volumes").iter().any(|it| it.text("name") == name);
    for container in ["containers", "initContainers"].iter().flat_map(|list| spec.at(list).items()) {
        let mut paths = rustc_hash::FxHashSet::default();
        for mount in container.at("volumeMounts").items() {
            let (name, path) = (mount.at("name"), mount.at("mountPath"));
            if !is_volume(name.text()) {
                name.report(Cause::not_found(&name.path, name.value));
            }
            path.require("").refuse_if(!paths.insert(path.text()), "must be unique");
            let inner = mount.at("subPath").called(container.at("volumeMounts.subPath").path);
            inner.refuse_if(inner.text().starts_with('/'), "must be a relative path");
        }
    }
}

fn check_container(container: &Field<'_>) {
    container.at("name").require("").spelt_as(Form::Label);
    container.at("image").require("");
    container.at("ports").unique("name");
    for threshold in ["livenessProbe.successThreshold", "startupProbe.successThreshold"].map(|it| container.at(it)) {
        threshold.refuse_if(threshold.value != 1, "must be 1");
    }
}

fn check_variable(variable: &Field<'_>) {
    variable.at("name").require("");
    let source = variable.at("valueFrom");
    let why = match source.value.as_object().map(serde_json::Map::len) {
        None => return,
        Some(0) => "must specify one of: `fieldRef`, `resourceFieldRef`, `configMapKeyRef` or `secretKeyRef`",
        Some(_) if variable.value.has("value") => "may not be specified when `value` is not empty",
        Some(2..) => "may not have more than one field specified at a time",
        Some(1) => {
            let path = source.at("fieldRef.fieldPath");
            if !path.text().ends_with("']") && path.text() != "spec.host" {
                path.one_of(&ENV_FIELDS);
            }
            return;
        }
    };
    source.report(Cause::invalid(&source.path, &"".into(), why));
}

fn check_resources(resources: &Field<'_>) {
    let amount = |field: &Field<'_>| field.text().parse::<Quantity>().ok();
    for list in ["limits", "requests"].map(|list| resources.at(list)) {
        for (name, _) in list.value.entries("") {
            let entry = list.entry(name);
            entry.refuse_if(amount(&entry).is_some_and(|it| it.0 < 0), "must be greater than or equal to 0");
        }
    }
    let (requests, limits) = (resources.at("requests"), resources.at("limits"));
    for (name, _) in requests.value.entries("") {
        let (request, limit) = (requests.entry(name).called(&requests.path), limits.entry(name));
        let relation = match FaultKind::of_request(name, amount(&request).unwrap_or_default(), amount(&limit)) {
            None => continue,
            Some(FaultKind::RequestAboveLimit) => "less than or equal to",
            Some(_) if amount(&limit).is_some() => "equal to",
            Some(_) => {
                limits.require_if(true, "Limit must be set for non overcommitable resources");
                continue;
            }
        };
        request.refuse(&format!("must be {relation} {name} limit of {}", limit.text()));
    }
}
