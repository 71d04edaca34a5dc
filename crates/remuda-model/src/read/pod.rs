//! Pods, and what their status shows.

use std::sync::Arc;

use remuda_document::Value;

use super::check::{Check, kept_annotations, timestamp};
use super::metadata::Metadata;
use super::pod_spec::{WholeSpec, pod_spec};
use super::{PodObject, Sharing, UNDATED, resize};
use crate::admission::fold_label_keys;
use crate::{Cause, Finalizers, Id, Leaving, NodeSelector, Operator, Phase, Pod, PodSpec, Span, Sym, Time, names};

/// `Unknown` is what old controllers made of a running pod on a silent node.
const PHASES: [(&str, Phase); 5] = [
    ("Running", Phase::Running),
    ("Pending", Phase::Pending),
    ("Succeeded", Phase::Succeeded),
    ("Failed", Phase::Failed),
    ("Unknown", Phase::Running),
];
const CRASHING: &str = "CrashLoopBackOff";
const LASTING_WAITS: [&str; 8] = [
    CRASHING,
    "CreateContainerConfigError",
    "CreateContainerError",
    "ErrImageNeverPull",
    "ErrImagePull",
    "ImagePullBackOff",
    "InvalidImageName",
    "RunContainerError",
];
/// A pod that turned Ready this much later than its probes allow had most likely been Ready before.
const SLOWEST_START: Span = Span::minutes(10);

pub(super) fn pod(check: &mut Check, object: Value, metadata: &Metadata, sharing: &Sharing) -> PodObject {
    check.admitted = check.exported;
    let owner = metadata.owner(check);
    let labels = check.labels(metadata.value.get("labels"));
    let spec = check.required(object, "spec");
    let WholeSpec { mut spec, mut claims, ephemeral_claims, node_name, gated } =
        pod_spec(check, spec, metadata.namespace);
    if check.exported {
        fold_label_keys(&mut spec, &labels);
    }
    let pinned_to = owner.filter(|owner| owner.kind == "DaemonSet").and_then(|_| lift_pin(&mut spec));
    claims.extend(ephemeral_claims.iter().map(|claim| Sym::passing(&format!("{}-{}", metadata.name, claim.key.name))));
    let status = object.get("status");
    resize::read_held(check, status, &mut spec);
    let shape = sharing.shape(metadata.namespace, labels, kept_annotations(metadata.value), spec, claims);
    let deletion_cost = metadata.annotation("controller.kubernetes.io/pod-deletion-cost").text();
    let pod = Pod {
        node: node_name,
        pinned_to,
        gated,
        deletion_cost: deletion_cost.and_then(|cost| cost.parse().ok()).unwrap_or(0),
        finalizers: finalizers(metadata.value),
        leaving: leaving(check, metadata, shape.spec.termination_grace),
        ..Pod::new(&*metadata.name, shape, Id::NONE, metadata.created)
    };
    let is_static = metadata.annotation("kubernetes.io/config.mirror").exists()
        || metadata.annotation("kubernetes.io/config.source").text().is_some_and(|source| source != "api")
        || owner.is_some_and(|owner| owner.kind == "Node");
    let mut given = PodObject {
        pod,
        owner: owner.filter(|_| !is_static),
        exported: check.exported,
        has_status: !status.is_empty(),
        is_static,
        ephemeral_claims,
        trouble: None,
        startup: None,
        is_edited: metadata.value.get("generation").as_i64() > Some(1) || resize::is_under_way(status),
    };
    read_status(check, status, &mut given);
    given
}

pub(super) fn finalizers(metadata: Value) -> Finalizers {
    // The garbage collector lifts its own as soon as it has seen to a pod's dependents.
    const LIFTED: [&str; 3] = [Finalizers::JOB_TRACKING, "foregroundDeletion", "orphan"];
    let names = || metadata.get("finalizers").items().filter_map(Value::text);
    let finalizers = Finalizers {
        foreign: names().find(|name| !LIFTED.contains(name)).map(Sym::from),
        job_tracking: names().any(|name| name == Finalizers::JOB_TRACKING),
        are_awaited: false,
    };
    let is_due =
        || metadata.get("deletionTimestamp").exists() && metadata.get("deletionGracePeriodSeconds").as_i64() == Some(0);
    Finalizers { are_awaited: !finalizers.is_empty() && is_due(), ..finalizers }
}

/// A DaemonSet's controller replaces the required terms with one that names the node.
fn lift_pin(spec: &mut PodSpec) -> Option<Sym> {
    let NodeSelector(terms) = spec.required_nodes.as_mut()?;
    let pin = terms.first()?.names.clone();
    let [wanted] = &pin[..] else { return None };
    let ([node], Operator::In) = (&wanted.values[..], wanted.operator) else { return None };
    if terms.iter().any(|term| term.names != pin) {
        return None;
    }
    terms.iter_mut().for_each(|term| term.names.clear());
    if terms.iter().any(|term| term.labels.is_empty()) {
        spec.required_nodes = None;
    }
    Some(*node)
}

/// `deletionTimestamp` is when the grace period ends.
fn leaving(check: &mut Check, metadata: &Metadata, own_grace: Span) -> Option<Arc<Leaving>> {
    let deadline = Some(metadata.value.get("deletionTimestamp")).filter(|deadline| deadline.exists())?;
    let seconds = check.integer::<i64>(metadata.value.get("deletionGracePeriodSeconds"));
    let grace = seconds.map_or(own_grace, |seconds| Span::seconds(seconds.max(0)));
    // The server's sum overflows for a period of centuries.
    let since = timestamp(deadline).map_or(metadata.created, |deadline| deadline - grace).max(Time(0));
    check.note_time(since);
    Some(Arc::new(Leaving { since, grace, cause: Cause::Deleted }))
}

fn read_status(check: &mut Check, status: Value, given: &mut PodObject) {
    let pod = &mut given.pod;
    let unsaid = if pod.node.is_some() { Phase::Running } else { Phase::Pending };
    // The API server stores any text as a phase.
    let phase = status.get("phase");
    let is_odd = check.exported && PHASES.iter().all(|(name, _)| phase.text() != Some(name));
    pod.phase = if is_odd { unsaid } else { check.choice(phase, &PHASES).unwrap_or(unsaid) };
    pod.nominated = check.sym(status.get("nominatedNodeName")).filter(|_| pod.node.is_none());
    pod.started = check.time(status.get("startTime"));
    // What is written by hand runs, unless it says otherwise.
    pod.ready = pod.phase == Phase::Running && (!given.exported || status.get("conditions").is_empty());
    pod.containers_running = pod.phase == Phase::Running && !given.exported;
    let containers_ready = read_conditions(check, status.get("conditions"), pod);
    given.trouble = read_containers(status, pod);
    pod.ready &= given.trouble.is_none() && pod.node.is_some();

    let probes = pod.shape.spec.probe_delay();
    // When its node misses heartbeats, Ready flaps and ContainersReady does not.
    let flapped = containers_ready.is_some_and(|since| pod.ready_changed - since > Span::minutes(1));
    let is_first_start = given.exported && pod.ready && pod.restarts == 0 && pod.ready_changed != UNDATED && !flapped;
    let startup = pod.bound.filter(|_| is_first_start).map(|bound| pod.ready_changed - bound);
    given.startup = startup.filter(|span| (Span::ZERO..=probes + SLOWEST_START).contains(span));
}

/// Returns when `ContainersReady` last changed.
fn read_conditions(check: &mut Check, conditions: Value, pod: &mut Pod) -> Option<Time> {
    let mut containers_ready = None;
    for condition in conditions.items() {
        let holds = condition.get("status").text().is_some_and(|status| status.eq_ignore_ascii_case("true"));
        let since = check.time(condition.get("lastTransitionTime"));
        match condition.get("type").as_str() {
            Some(names::READY) => {
                (pod.ready, pod.ready_changed) = (holds && !pod.is_finished(), since.unwrap_or(pod.created));
            }
            Some("ContainersReady") => containers_ready = since,
            Some("PodScheduled") if holds => pod.bound = since,
            Some("PodScheduled") => {
                pod.unschedulable = pod.node.is_none() && condition.get("reason").as_str() == Some("Unschedulable");
            }
            _ => {}
        }
    }
    containers_ready
}

/// Returns why a container does not start, if waiting will not cure it.
fn read_containers(status: Value, pod: &mut Pod) -> Option<Sym> {
    let all = status.get("initContainerStatuses").items().chain(status.get("containerStatuses").items());
    if all.clone().next().is_some() {
        pod.containers_running = all.clone().any(|container| container.get("state").get("running").exists());
    }
    let restarts =
        |container: Value| container.get("restartCount").as_i64().unwrap_or(0).clamp(0, i32::MAX.into()) as u32;
    pod.restarts = all.clone().map(restarts).max().unwrap_or(0);
    let trouble = |container: Value| {
        let state = container.get("state");
        let waiting = state.get("waiting").get("reason").as_str();
        // Between two back-offs, a crashing container shows as terminated.
        let crashed = state.get("terminated").get("exitCode").as_i64().is_some_and(|code| code != 0);
        let lasting = LASTING_WAITS.into_iter().find(|reason| Some(*reason) == waiting);
        lasting.or((crashed && restarts(container) > 1).then_some(CRASHING))
    };
    all.filter(|_| !pod.is_finished()).find_map(trouble).map(Sym::from)
}
