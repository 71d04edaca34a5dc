//! The structure of a pod's spec, and what may change in a live pod. Scheduling fields are the backend's to judge.

use remuda_model::Quantity;
use rustc_hash::FxHashSet;
use serde_json::Value;

use super::names::Form;
use crate::backend::Via;
use crate::json::Json;
use crate::status::Cause;

const FIXED: &str = "pod updates may not change fields other than `spec.containers[*].image`,`spec.initContainers[*].image`,\
    `spec.activeDeadlineSeconds`,`spec.tolerations` (only additions to existing tolerations),\
    `spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)";

/// `path` leads from the document to a PodSpec.
pub(super) fn check_spec(document: &Value, path: &str, policies: &[&str], causes: &mut Vec<Cause>) {
    let spec = document.at(path);
    let claims = document.list("spec.volumeClaimTemplates").iter().map(|claim| claim.text("metadata.name"));
    let mut volumes = unique_names(spec.list("volumes"), &format!("{path}.volumes"), FxHashSet::default(), causes);
    volumes.extend(claims);
    if spec.list("containers").is_empty() {
        causes.push(Cause::required(format!("{path}.containers"), ""));
    }
    let mut names = FxHashSet::default();
    for list in ["containers", "initContainers"] {
        for (index, container) in spec.list(list).iter().enumerate() {
            check_container(container, &format!("{path}.{list}[{index}]"), &volumes, causes);
        }
        names = unique_names(spec.list(list), &format!("{path}.{list}"), names, causes);
    }
    match spec.text("restartPolicy") {
        policy if policies.contains(&policy) => {}
        "Always" => {
            causes.push(Cause::required(format!("{path}.restartPolicy"), r#"valid values: "OnFailure", "Never""#))
        }
        _ => causes.push(Cause::unsupported(format!("{path}.restartPolicy"), spec.at("restartPolicy"), policies)),
    }
}

fn unique_names<'a>(
    items: &'a [Value],
    path: &str,
    mut seen: FxHashSet<&'a str>,
    causes: &mut Vec<Cause>,
) -> FxHashSet<&'a str> {
    for (index, item) in items.iter().enumerate() {
        let field = format!("{path}[{index}].name");
        causes.extend(match item.text("name") {
            "" => Some(Cause::required(field, "")),
            name if !seen.insert(name) => Some(Cause::duplicate(field, item.at("name"))),
            name => Form::Label.check(&field, name),
        });
    }
    seen
}

pub(super) fn check_port(field: String, port: &Value) -> Option<Cause> {
    let is_wrong = port.as_i64().is_some_and(|port| !(1..=65_535).contains(&port));
    is_wrong.then(|| Cause::invalid(field, port, "must be between 1 and 65535, inclusive"))
}

fn check_container(container: &Value, path: &str, volumes: &FxHashSet<&str>, causes: &mut Vec<Cause>) {
    const PULL_POLICIES: [&str; 3] = ["Always", "IfNotPresent", "Never"];
    if container.text("image").is_empty() {
        causes.push(Cause::required(format!("{path}.image"), ""));
    }
    for (index, port) in container.list("ports").iter().enumerate() {
        causes.extend(check_port(format!("{path}.ports[{index}].containerPort"), port.at("containerPort")));
    }
    for (index, mount) in container.list("volumeMounts").iter().enumerate() {
        if !volumes.contains(mount.text("name")) {
            causes.push(Cause::not_found(format!("{path}.volumeMounts[{index}].name"), mount.at("name")));
        }
    }
    if !PULL_POLICIES.contains(&container.text("imagePullPolicy")) {
        causes.push(Cause::unsupported(
            format!("{path}.imagePullPolicy"),
            container.at("imagePullPolicy"),
            &PULL_POLICIES,
        ));
    }
    let amount = |value: &Value| value.text("").parse::<Quantity>().ok();
    for (name, request) in container.entries("resources.requests") {
        let limit = &container.at("resources.limits")[name];
        if amount(request).zip(amount(limit)).is_some_and(|(request, limit)| request > limit) {
            let why = format!("must be less than or equal to {name} limit of {}", limit.text(""));
            causes.push(Cause::invalid(format!("{path}.resources.requests"), request, &why));
        }
    }
}

pub(super) fn check_update(old: &Value, new: &Value, via: Via, causes: &mut Vec<Cause>) {
    let timeless = |toleration: &Value| ["key", "operator", "value", "effect"].map(|key| toleration[key].to_string());
    let tolerated: FxHashSet<_> = new.list("tolerations").iter().map(timeless).collect();
    if !old.list("tolerations").iter().all(|toleration| tolerated.contains(&timeless(toleration))) {
        let why = "existing toleration can not be modified except its tolerationSeconds";
        causes.push(Cause::forbidden("spec.tolerations", why));
    }
    for (index, gate) in new.list("schedulingGates").iter().enumerate() {
        if !old.list("schedulingGates").contains(gate) {
            let why = format!("only deletion is allowed, but found new scheduling gate '{}'", gate.text("name"));
            causes.push(Cause::forbidden(format!("spec.schedulingGates[{index}].name"), &why));
        }
    }
    if old.list("containers").len() != new.list("containers").len() {
        return causes.push(Cause::forbidden("spec.containers", "pod updates may not add or remove containers"));
    }
    let fixed_part = |spec: &Value| {
        let mut spec = spec.clone();
        let mut free = vec!["tolerations", "schedulingGates", "activeDeadlineSeconds"];
        free.extend((via == Via::EphemeralContainers).then_some("ephemeralContainers"));
        // Where a gated pod may go can still be narrowed.
        free.extend(["nodeSelector", "affinity"].into_iter().filter(|_| old.has("schedulingGates")));
        free.iter().for_each(|field| drop(spec.unset(field)));
        let free: &[&str] = if via == Via::Resize { &["resources", "resizePolicy"] } else { &["image"] };
        for list in ["containers", "initContainers"] {
            spec.list_mut(list)
                .iter_mut()
                .for_each(|container| free.iter().for_each(|field| drop(container.unset(field))));
        }
        spec
    };
    if fixed_part(old) != fixed_part(new) {
        causes.push(Cause::forbidden(
            "spec",
            if via == Via::Resize { "only cpu and memory resources are mutable" } else { FIXED },
        ));
    }
}
