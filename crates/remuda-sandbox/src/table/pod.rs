//! The cells of a pod that are worked out from its containers.

use remuda_model::Time;
use serde_json::Value;

use super::cells::{age, holds};
use crate::json::Json;

fn is_sidecar(pod: &Value, status: &Value) -> bool {
    let is_it =
        |container: &Value| container.at("name") == status.at("name") && container.text("restartPolicy") == "Always";
    pod.list("spec.initContainers").iter().any(is_it)
}

/// Of the containers that run for as long as the pod does.
fn lasting(pod: &Value) -> impl Iterator<Item = &Value> {
    let sidecars = pod.list("status.initContainerStatuses").iter().filter(|status| is_sidecar(pod, status));
    pod.list("status.containerStatuses").iter().chain(sidecars)
}

fn is_serving(status: &Value) -> bool {
    status.flag("ready") && status.has("state.running")
}

pub(super) fn ready(pod: &Value) -> String {
    let sidecars = pod.list("spec.initContainers").iter().filter(|it| it.text("restartPolicy") == "Always").count();
    let serving = lasting(pod).filter(|status| is_serving(status)).count();
    format!("{serving}/{}", pod.list("spec.containers").len() + sidecars)
}

pub(super) fn restarts(pod: &Value, now: Time) -> String {
    let count = lasting(pod).fold(0, |sum, status| status.int("restartCount").saturating_add(sum));
    match lasting(pod).map(|status| status.text("lastState.terminated.finishedAt")).max() {
        Some(last) if count > 0 && !last.is_empty() => format!("{count} ({} ago)", age(last, now)),
        _ => count.to_string(),
    }
}

/// Why a container waits or has ended.
fn trouble(status: &Value) -> Option<String> {
    let end = status.at("state.terminated");
    match (status.text("state.waiting.reason"), end.text("reason"), end.int("signal")) {
        ("", _, _) if end.is_null() => None,
        ("", "", 0) => Some(format!("ExitCode:{}", end.int("exitCode"))),
        ("", "", signal) => Some(format!("Signal:{signal}")),
        ("", reason, _) | (reason, _, _) => Some(reason.to_owned()),
    }
}

fn initializing(pod: &Value) -> Option<String> {
    let is_done = |status: &Value| {
        status.at("state.terminated.exitCode") == 0 || (is_sidecar(pod, status) && status.flag("started"))
    };
    let (index, status) =
        pod.list("status.initContainerStatuses").iter().enumerate().find(|(_, status)| !is_done(status))?;
    let why = trouble(status).filter(|reason| reason != "PodInitializing");
    Some(format!("Init:{}", why.unwrap_or_else(|| format!("{index}/{}", pod.list("spec.initContainers").len()))))
}

pub(super) fn status(pod: &Value) -> String {
    let (phase, reason) = (pod.text("status.phase"), pod.text("status.reason"));
    if pod.has("metadata.deletionTimestamp") && !matches!(phase, "Succeeded" | "Failed") {
        return if reason == "NodeLost" { "Unknown" } else { "Terminating" }.to_owned();
    }
    let containers = pod.list("status.containerStatuses");
    let worked_out =
        initializing(pod).filter(|_| !holds(pod, "Initialized")).or_else(|| containers.iter().find_map(trouble));
    match worked_out {
        Some(reason) if reason == "Completed" && containers.iter().any(is_serving) => {
            if holds(pod, "Ready") { "Running" } else { "NotReady" }.to_owned()
        }
        Some(reason) => reason,
        None if pod.list("status.conditions").iter().any(|it| it.text("reason") == "SchedulingGated") => {
            "SchedulingGated".to_owned()
        }
        None => if reason.is_empty() { phase } else { reason }.to_owned(),
    }
}

pub(super) fn readiness_gates(pod: &Value) -> String {
    match pod.list("spec.readinessGates") {
        [] => "<none>".to_owned(),
        gates => {
            format!("{}/{}", gates.iter().filter(|gate| holds(pod, gate.text("conditionType"))).count(), gates.len())
        }
    }
}
