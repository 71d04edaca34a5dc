//! What may not change once it is set.

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::field::Field;
use crate::backend::Via;
use crate::json::Json;
use crate::resource::Resource;
use crate::status::Cause;

const FIXED: &str = "pod updates may not change fields other than `spec.containers[*].image`,`spec.initContainers[*].image`,\
    `spec.activeDeadlineSeconds`,`spec.tolerations` (only additions to existing tolerations),\
    `spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)";

const FIXED_CLAIM: &str =
    "spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims";
const CLAIM_FREEDOM: [&str; 4] = ["resources.requests", "volumeAttributesClassName", "volumeName", "storageClassName"];
const STATEFUL_SET_FREEDOM: [&str; 7] = [
    "replicas",
    "ordinals",
    "template",
    "updateStrategy",
    "revisionHistoryLimit",
    "persistentVolumeClaimRetentionPolicy",
    "minReadySeconds",
];

pub(super) fn check(resource: Resource, via: Via, old: &Value, root: &Field<'_>) {
    let new = root.value;
    let changed = |path: &str| old.at(path) != new.at(path);
    let immutable: &[&str] = match resource {
        Resource::DEPLOYMENTS | Resource::REPLICA_SETS | Resource::DAEMON_SETS => &["spec.selector"],
        // Where a Job will run can be changed until it starts.
        Resource::JOBS if old.flag("spec.suspend") && !old.has("status.startTime") => {
            &["spec.selector", "spec.template.spec.containers"]
        }
        Resource::JOBS => &["spec.selector", "spec.template", "spec.completionMode", "spec.podFailurePolicy"],
        Resource::SECRETS => &["type"],
        Resource::DEFINITIONS => &["spec.scope", "spec.names.kind"],
        Resource::STORAGE_CLASSES => &["volumeBindingMode"],
        _ => &[],
    };
    immutable.iter().filter(|path| changed(path)).for_each(|path| root.at(path).refuse("field is immutable"));
    let forbid = |paths: &[&str], why: &str| {
        for path in paths.iter().filter(|path| changed(path)) {
            root.report(Cause::forbidden(*path, &why.replace("{}", path)));
        }
    };
    let differs_but_for = |free: &[&str]| {
        let mut rest = new.at("spec").clone();
        rest.copy_all(free, old.at("spec"));
        rest != *old.at("spec")
    };
    match resource {
        Resource::PODS => check_pod(old.at("spec"), &root.at("spec"), via),
        Resource::JOBS if old.text("spec.completionMode") != "Indexed" => {
            root.at("spec.completions").refuse_if(changed("spec.completions"), "field is immutable");
        }
        Resource::NODES => {
            for key in ["podCIDR", "providerID"].into_iter().filter(|key| old.at("spec").has(key)) {
                let why = format!("node updates may not change {key} except from \"\" to valid");
                forbid(&[&format!("spec.{key}")], &why);
            }
        }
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
        Resource::CLAIMS => {
            let is_rebound = ["spec.volumeName", "spec.storageClassName"].iter().any(|it| old.has(it) && changed(it));
            if is_rebound || differs_but_for(&CLAIM_FREEDOM) {
                forbid(&["spec"], FIXED_CLAIM);
            }
        }
        _ if resource.group() == "rbac.authorization.k8s.io" => {
            root.at("roleRef").refuse_if(changed("roleRef"), "cannot change roleRef");
        }
        _ => {}
    }
}

fn check_pod(old: &Value, spec: &Field<'_>, via: Via) {
    let new = spec.value;
    let timeless = |toleration: &Value| ["key", "operator", "value", "effect"].map(|key| toleration[key].to_string());
    let tolerated: FxHashSet<_> = new.list("tolerations").iter().map(timeless).collect();
    if !old.list("tolerations").iter().all(|toleration| tolerated.contains(&timeless(toleration))) {
        let why = "existing toleration can not be modified except its tolerationSeconds";
        spec.report(Cause::forbidden("spec.tolerations", why));
    }
    for (index, gate) in new.list("schedulingGates").iter().enumerate() {
        if !old.list("schedulingGates").contains(gate) {
            let why = format!("only deletion is allowed, but found new scheduling gate '{}'", gate.text("name"));
            spec.report(Cause::forbidden(format!("spec.schedulingGates[{index}].name"), &why));
        }
    }
    if old.list("containers").len() != new.list("containers").len() {
        return spec.report(Cause::forbidden("spec.containers", "pod updates may not add or remove containers"));
    }
    let fixed_part = |spec: &Value| {
        let mut spec = spec.clone();
        spec.unset_all(&["tolerations", "schedulingGates", "activeDeadlineSeconds"]);
        if via == Via::EphemeralContainers {
            spec.unset("ephemeralContainers");
        }
        // Where a gated pod may go can still be narrowed.
        if old.has("schedulingGates") {
            spec.unset_all(&["nodeSelector", "affinity"]);
        }
        let free: &[&str] = if via == Via::Resize { &["resources", "resizePolicy"] } else { &["image"] };
        for list in ["containers", "initContainers"] {
            spec.list_mut(list).iter_mut().for_each(|container| container.unset_all(free));
        }
        spec
    };
    if fixed_part(old) != fixed_part(new) {
        let why = if via == Via::Resize { "only cpu and memory resources are mutable" } else { FIXED };
        spec.report(Cause::forbidden("spec", why));
    }
}
