//! The owners of pods, and what budgets, ranks and scales them.

use remuda_model::{HIGHEST_USER_PRIORITY, system_priority};

use super::field::Field;
use super::{pod, schedule};
use crate::json::Json;
use crate::kinds;

const PERCENT: &str = "a valid percent string must be a numeric string followed by an ending '%' (e.g. '1%',  or '93%', regex \
    used for validation is '[0-9]+%')";

pub(super) fn check(type_name: &str, it: &Field<'_>) {
    match type_name {
        "apps.v1.Deployment" | "apps.v1.ReplicaSet" | "apps.v1.DaemonSet" | "apps.v1.StatefulSet" => {
            check_selector(&it.at("spec"), &it.value.text("kind").to_lowercase());
            check_lasting(&it.at("spec"));
        }
        "core.v1.ReplicationControllerSpec" => check_lasting(it),
        "apps.v1.DeploymentSpec" => {
            let deadline = it.at("progressDeadlineSeconds");
            let is_early = deadline.value.int("") <= it.value.int("minReadySeconds");
            deadline.refuse_if(is_early, "must be greater than minReadySeconds");
        }
        "apps.v1.DeploymentStrategy" => it
            .at("rollingUpdate")
            .forbid_if(it.value.text("type") == "Recreate", "may not be specified when strategy `type` is 'Recreate'"),
        "apps.v1.RollingUpdateDeployment" => {
            let (unavailable, surge) = (it.at("maxUnavailable"), it.at("maxSurge"));
            let is_zero = |field: &Field<'_>| field.value == 0 || field.value == "0%";
            check_share(&unavailable, 100);
            check_share(&surge, u64::MAX);
            unavailable.refuse_if(is_zero(&unavailable) && is_zero(&surge), "may not be 0 when `maxSurge` is 0");
        }
        "batch.v1.JobSpec" => check_job(it),
        "batch.v1.CronJob" => {
            let (name, when) = (it.at("metadata.name"), it.at("spec.schedule"));
            schedule::check(when.require("").text()).unwrap_or_else(|why| when.refuse_if(true, &why));
            name.refuse_if(name.text().len() > 52, "must be no more than 52 characters");
        }
        "policy.v1.PodDisruptionBudgetSpec" => {
            let has_both = it.value.has("minAvailable") && it.value.has("maxUnavailable");
            it.refuse_if(has_both, "minAvailable and maxUnavailable cannot be both set");
            ["minAvailable", "maxUnavailable"].iter().for_each(|key| check_share(&it.at(key), 100));
        }
        "autoscaling.v2.HorizontalPodAutoscalerSpec" => {
            let (least, most) = (it.at("minReplicas"), it.at("maxReplicas"));
            least.refuse_if(least.value.int("") < 1, "must be greater than or equal to 1");
            most.refuse_if(most.value.int("") < 1, "must be greater than 0");
            most.refuse_if(most.value.int("") < least.value.int(""), "must be greater than or equal to `minReplicas`");
            it.at("scaleTargetRef.kind").require("");
            it.at("scaleTargetRef.name").require("");
        }
        "scheduling.v1.PriorityClass" => check_priority(it),
        _ => {}
    }
}

fn check_selector(spec: &Field<'_>, kind: &str) {
    let (selector, labels) = (spec.at("selector"), spec.at("template.metadata.labels"));
    selector
        .require("")
        .refuse_if(selector.value.entries("").next().is_none(), &format!("empty selector is invalid for {kind}"));
    let own = labels.value.entries("").map(|(key, value)| (key.as_str(), value.text(""))).collect();
    if !selector.is_set() || !kinds::selector(selector.value).is_some_and(|selector| selector.matches(&own)) {
        labels.refuse("`selector` does not match template `labels`");
    }
}

fn check_lasting(spec: &Field<'_>) {
    ["replicas", "minReadySeconds", "revisionHistoryLimit"].iter().for_each(|key| spec.at(key).not_negative());
    let claims: Vec<&str> = spec.value.list("volumeClaimTemplates").iter().map(|it| it.text("metadata.name")).collect();
    pod::check_mounts(&spec.at("template.spec"), &claims);
    spec.at("template.spec.restartPolicy").one_of(&["Always"]);
}

fn check_job(spec: &Field<'_>) {
    for key in ["parallelism", "completions", "activeDeadlineSeconds", "backoffLimit", "ttlSecondsAfterFinished"] {
        spec.at(key).not_negative();
    }
    if spec.value.text("completionMode") == "Indexed" {
        spec.at("completions").require("when completion mode is Indexed");
    }
    pod::check_mounts(&spec.at("template.spec"), &[]);
    match spec.at("template.spec.restartPolicy") {
        policy if policy.value == "Always" => policy.require_if(true, r#"valid values: "OnFailure", "Never""#),
        policy => policy.one_of(&["OnFailure", "Never"]),
    }
}

/// A count, or a percentage up to `most`.
fn check_share(share: &Field<'_>, most: u64) {
    share.not_negative();
    match share.value.as_str().map(|text| text.strip_suffix('%').and_then(|digits| digits.parse::<u64>().ok())) {
        Some(Some(percent)) => share.refuse_if(percent > most, "must not be greater than 100%"),
        Some(None) => share.refuse(PERCENT),
        None => {}
    }
}

fn check_priority(class: &Field<'_>) {
    let (name, value) = (class.at("metadata.name"), class.at("value"));
    if !name.text().starts_with("system-") {
        let why = format!("maximum allowed value of a user defined priority is {HIGHEST_USER_PRIORITY}");
        value.forbid_if(value.value.int("") > HIGHEST_USER_PRIORITY.into(), &why);
    } else if system_priority(name.text()).is_none() {
        let why = "priority class names with 'system-' prefix are reserved for system use only";
        name.forbid_if(true, &format!("{why}. error: {} is not a known system priority class", name.text()));
    }
}
