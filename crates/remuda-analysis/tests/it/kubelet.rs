//! Pods start and stop on their nodes, and nodes fall silent and come back.

use serde_json::{Value, json};

use crate::{matching, rehearse, times, workload};

/// A node of 32Gi of memory and 100Gi of disk.
pub(crate) fn node(name: &str, zone: &str) -> String {
    format!(
        "---
apiVersion: v1
kind: Node
metadata: {{name: {name}, labels: {{kubernetes.io/hostname: {name}, topology.kubernetes.io/zone: {zone}}}}}
status:
  capacity: {{cpu: '8', memory: 32Gi, ephemeral-storage: 100Gi, pods: '110'}}
  allocatable: {{cpu: '8', memory: 31Gi, ephemeral-storage: 90Gi, pods: '110'}}
  conditions: [{{type: Ready, status: 'True'}}]
"
    )
}

/// The fields of a PodSpec with one container, which has the further `fields`.
pub(crate) fn container(fields: &str) -> String {
    format!("containers: [{{name: main, image: app, {fields}}}]")
}

/// A bare pod that runs on worker-1.
pub(crate) fn pod(name: &str, spec: &str) -> String {
    format!("---\n{{apiVersion: v1, kind: Pod, metadata: {{name: {name}}}, spec: {{nodeName: worker-1, {spec}}}}}\n")
}

/// A workload named `web`. `fields` are those of its spec beside the selector and the template.
pub(crate) fn web(kind: &str, fields: &str, spec: &str) -> String {
    let group = if kind == "Job" { "batch" } else { "apps" };
    format!(
        "---
apiVersion: {group}/v1
kind: {kind}
metadata: {{name: web}}
spec: {{selector: {{matchLabels: {{app: web}}}}, template: {{metadata: {{labels: {{app: web}}}}, spec: {{{spec}}}}}, {fields}}}
"
    )
}

pub(crate) fn play(cluster: &str, settings: &str, steps: &[&str]) -> Value {
    rehearse(cluster, &format!("{{duration: 30m, settings: {{{settings}}}, steps: [{}]}}", steps.join(", ")))
}

pub(crate) fn when(outcome: &Value, event: &str) -> Vec<f64> {
    times(outcome, json!({"event": event}))
}

pub(crate) const SCALE_TO_ONE: &str = "{at: 10s, scale: {workload: default/Deployment/web, replicas: 1}}";
const FAIL: &str = "{at: 10s, fail: {node: worker-1}}";
const KUBELET_STOPS: &str = "{at: 10s, fail: {node: worker-1, podsKeepRunning: true}}";
const NOT_READY: &str = "{at: 10s, notReady: {node: worker-1}}";
const RECOVER: &str = "{at: 2m, recover: {node: worker-1}}";

fn two_nodes() -> String {
    node("worker-1", "a") + &node("worker-2", "a")
}

#[test]
fn a_pod_is_ready_after_its_startup() {
    let probe = "readinessProbe: {tcpSocket: {port: 80}, initialDelaySeconds: 20}";
    let cases = [
        ("by default", "", "", 15.0),
        ("with a probe", probe, "", 35.0),
        ("as set", probe, "podStartup: 3s", 13.0),
        ("at once", probe, "podStartup: 0s", 10.0),
    ];
    for (case, fields, settings, ready_at) in cases {
        let cluster = two_nodes() + &web("Deployment", "replicas: 0", &container(fields));
        assert_eq!(when(&play(&cluster, settings, &[SCALE_TO_ONE]), "PodReady"), [ready_at], "{case}");
    }
}

#[test]
fn a_sidecars_startup_probe_holds_back_the_containers_after_it() {
    let probe =
        |kind: &str, seconds: u32| format!("{kind}Probe: {{tcpSocket: {{port: 80}}, initialDelaySeconds: {seconds}}}");
    let sidecar = |name: &str, probe: String| format!("{{name: {name}, image: proxy, restartPolicy: Always, {probe}}}");
    let cases = [
        (vec![sidecar("a", probe("startup", 60))], 60.0 + 30.0),
        (vec![sidecar("a", probe("startup", 60)), sidecar("b", probe("startup", 20))], 60.0 + 20.0 + 30.0),
        (vec![sidecar("a", probe("readiness", 60))], 60.0),
        (vec![sidecar("a", probe("startup", 10)), sidecar("b", probe("readiness", 60))], 10.0 + 60.0),
    ];
    for (sidecars, delay) in cases {
        let spec = format!("initContainers: [{}], {}", sidecars.join(", "), container(&probe("readiness", 30)));
        let outcome = play(&(two_nodes() + &web("Deployment", "replicas: 0", &spec)), "", &[SCALE_TO_ONE]);
        assert_eq!(when(&outcome, "PodReady"), [15.0 + delay], "{sidecars:?}");
    }
}

#[test]
fn a_reboot_fails_the_pods_that_are_never_restarted() {
    let cases = [
        ("Never", FAIL, "Failed"),
        ("OnFailure", FAIL, "Running"),
        ("Always", FAIL, "Running"),
        ("Never", KUBELET_STOPS, "Running"),
    ];
    for (policy, fault, phase) in cases {
        let cluster = two_nodes() + &pod("one", &format!("restartPolicy: {policy}, {}", container("")));
        assert_eq!(play(&cluster, "", &[fault, RECOVER])["pods"][0]["phase"], phase, "{policy} after {fault}");
    }
}

#[test]
fn a_job_counts_a_reboot_as_a_failure_with_code_255_and_no_disruption() {
    let cases = [
        ("Never", "backoffLimit: 1", false),
        ("Never", "backoffLimit: 0", true),
        ("OnFailure", "backoffLimit: 1", true),
        (
            "Never",
            "backoffLimit: 0, podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}",
            true,
        ),
        (
            "Never",
            "backoffLimit: 0, podFailurePolicy: {rules: [{action: Ignore, onExitCodes: {operator: In, values: [255]}}]}",
            false,
        ),
    ];
    for (policy, fields, fails) in cases {
        let cluster =
            node("worker-1", "a") + &web("Job", fields, &format!("restartPolicy: {policy}, {}", container("")));
        let outcome = play(&cluster, "", &[FAIL, RECOVER]);
        assert_eq!(workload(&outcome, "default/Job/web")["ready"], u32::from(!fails), "{policy}, {fields}");
    }
}

#[test]
fn a_pod_is_gone_after_its_shutdown_or_its_grace_period() {
    let sleeps = |seconds: u32| container(&format!("lifecycle: {{preStop: {{sleep: {{seconds: {seconds}}}}}}}"));
    let patient = format!("terminationGracePeriodSeconds: 600, {}", container(""));
    let cases = [
        ("by default", container(""), "", 12.0),
        ("with a preStop sleep", sleeps(15), "", 27.0),
        ("a sleep that fills the grace period", sleeps(30), "", 40.0),
        ("a long grace period alone", patient.clone(), "", 12.0),
        ("slow, with the default grace period", container(""), "podShutdown: 1h", 40.0),
        ("slow, with a long grace period", patient, "podShutdown: 1h", 610.0),
    ];
    for (case, spec, settings, gone_at) in cases {
        let outcome = play(&(two_nodes() + &pod("one", &spec)), settings, &["{at: 10s, delete: {pod: default/one}}"]);
        assert_eq!(when(&outcome, "PodDeleted"), [gone_at], "{case}");
    }
}

#[test]
fn only_a_working_kubelet_finishes_a_pod() {
    let delete = "{at: 20s, delete: {pod: default/one}}";
    let cases: [(_, &[&str], &[f64]); 5] = [
        ("silent", &[FAIL, delete], &[]),
        ("Ready=False", &[NOT_READY, delete], &[22.0]),
        ("a dead machine is back, with nothing to stop", &[FAIL, delete, RECOVER], &[120.0]),
        ("a stopped kubelet is back", &[KUBELET_STOPS, delete, RECOVER], &[122.0]),
        ("silent in the midst of it", &[delete, "{at: 21s, fail: {node: worker-1}}"], &[]),
    ];
    for (case, steps, gone_at) in cases {
        let outcome = play(&(two_nodes() + &pod("one", &container(""))), "", steps);
        assert_eq!(when(&outcome, "PodDeleted"), gone_at, "{case}");
    }
}

#[test]
fn a_recovered_node_serves_again() {
    let early = "{at: 30s, recover: {node: worker-1}}";
    let cases = [
        ("a dead machine starts its pods afresh", [FAIL, RECOVER], 115.0),
        ("also if nobody noticed", [FAIL, early], 25.0),
        ("pods that ran on are Ready at once, 60s after Unknown", [KUBELET_STOPS, RECOVER], 60.0),
        ("and unharmed if nobody noticed", [KUBELET_STOPS, early], 0.0),
        ("Ready=False leaves them Ready", [NOT_READY, RECOVER], 0.0),
    ];
    for (case, steps, down) in cases {
        let spec = format!("nodeSelector: {{kubernetes.io/hostname: worker-1}}, {}", container(""));
        let outcome = play(&(two_nodes() + &web("Deployment", "replicas: 1", &spec)), "", &steps);
        let web = workload(&outcome, "default/Deployment/web");
        assert_eq!((web["downSeconds"].as_f64(), &web["ready"]), (Some(down), &json!(1)), "{case}");
    }
}

#[test]
fn a_silent_node_starts_nothing_until_it_recovers() {
    let cluster = node("worker-1", "a") + &web("Deployment", "replicas: 0", &container(""));
    let outcome = play(&cluster, "", &[FAIL, SCALE_TO_ONE, RECOVER]);
    assert_eq!((when(&outcome, "PodScheduled"), when(&outcome, "PodReady")), (vec![10.0], vec![125.0]));
}

#[test]
fn a_node_that_was_deleted_or_switched_off_does_not_recover() {
    let cases: [&[&str]; 2] = [
        &[FAIL, "{at: 90s, delete: {node: worker-1}}", RECOVER],
        &["{at: 10s, terminate: {node: worker-1}}", "{at: 20s, recover: {node: worker-1}}"],
    ];
    for steps in cases {
        let outcome = play(&(two_nodes() + &pod("one", &container(""))), "", steps);
        assert!(matching(&outcome, "nodes", json!({"node": "worker-1"})).is_empty(), "{steps:?}");
        assert_eq!(outcome["pods"], json!([]), "{steps:?}");
    }
}

#[test]
fn a_kubelet_reports_on_recovery_the_conditions_that_it_knows() {
    let pressure =
        |at: &str| format!("{{at: {at}, condition: {{node: worker-1, type: DiskPressure, status: 'True'}}}}");
    let (before, during) = (pressure("5s"), pressure("20s"));
    let cases: [(_, [&str; 3], &[f64]); 2] = [
        ("from before", [&before, FAIL, RECOVER], &[5.0, 120.0]),
        ("from while it was silent", [FAIL, &during, RECOVER], &[120.0]),
    ];
    for (case, steps, true_at) in cases {
        let outcome = play(&two_nodes(), "", &steps);
        assert_eq!(times(&outcome, json!({"type": "DiskPressure", "status": "True"})), true_at, "{case}");
        assert_eq!(times(&outcome, json!({"type": "MemoryPressure", "status": "False"})), [120.0], "{case}");
    }
}

#[test]
fn a_kubelet_judges_pods_that_bypass_the_scheduler() {
    let cases = [
        ("it fits", container("resources: {requests: {cpu: 8}}"), true),
        ("too large", container("resources: {requests: {cpu: 9}}"), false),
        ("for another node", format!("nodeSelector: {{disk: ssd}}, {}", container("")), false),
    ];
    for (case, spec, is_admitted) in cases {
        let cluster = two_nodes() + &web("Deployment", "replicas: 0", &format!("nodeName: worker-1, {spec}"));
        let outcome = rehearse(&cluster, &format!("{{duration: 1m, steps: [{SCALE_TO_ONE}]}}"));
        assert_eq!(when(&outcome, "PodReady").len(), usize::from(is_admitted), "{case}");
        assert_eq!(matching(&outcome, "pods", json!({"phase": "Failed"})).is_empty(), is_admitted, "{case}");
    }
}

#[test]
fn a_pod_that_is_given_as_running_is_never_judged() {
    let outcome =
        play(&(two_nodes() + &pod("one", &container("resources: {requests: {cpu: 9}}"))), "", &[FAIL, RECOVER]);
    assert_eq!(matching(&outcome, "pods", json!({"phase": "Running", "ready": true})).len(), 1);
}

#[test]
fn an_exported_pod_goes_on_from_where_it_was() {
    let crashing = "{phase: Running, conditions: [{type: Ready, status: 'False'}], containerStatuses: [{name: main, restartCount: 9, state: {waiting: {reason: CrashLoopBackOff}}}]}";
    let terminating = "deletionTimestamp: '2025-01-01T00:00:30Z', deletionGracePeriodSeconds: 30";
    let cases: [(_, _, _, _, &[f64]); 3] = [
        ("starting", "", "{phase: Pending}", "PodReady", &[5.0]),
        ("terminating", terminating, "{phase: Running}", "PodDeleted", &[2.0]),
        ("crashing", "", crashing, "PodReady", &[]),
    ];
    for (case, metadata, status, event, at) in cases {
        let metadata =
            format!("name: one, resourceVersion: '1', creationTimestamp: '2025-01-01T00:00:00Z', {metadata}");
        let spec = format!("nodeName: worker-1, {}", container(""));
        let exported =
            format!("---\n{{apiVersion: v1, kind: Pod, metadata: {{{metadata}}}, spec: {{{spec}}}, status: {status}}}");
        assert_eq!(when(&play(&(two_nodes() + &exported), "", &[]), event), at, "{case}");
    }
}

#[test]
fn a_static_pod_outlives_its_mirror() {
    let mirror =
        pod("etcd", &container("")).replace("name: etcd", "name: etcd, annotations: {kubernetes.io/config.mirror: a}");
    let outcome = play(&(two_nodes() + &mirror), "podStartup: 1h", &["{at: 10s, delete: {pod: default/etcd}}"]);
    assert_eq!(
        matching(&outcome, "pods", json!({"pod": "default/etcd", "ready": true, "terminating": false})).len(),
        1
    );
}

#[test]
fn a_job_ends_only_if_it_has_a_run_time() {
    let cluster = two_nodes() + &web("Job", "completions: 2", &format!("restartPolicy: Never, {}", container("")));
    for (settings, succeeded, running) in [("", 0, 1), ("jobRunTime: 1m", 2, 0), ("jobRunTime: 20m", 1, 1)] {
        let outcome = play(&cluster, settings, &[]);
        let count = |phase: &str| matching(&outcome, "pods", json!({"phase": phase})).len();
        assert_eq!((count("Succeeded"), count("Running")), (succeeded, running), "{settings}");
    }
}

#[test]
fn a_new_pod_starts_as_its_exported_siblings_did() {
    let turned = |kind: &str, second: u32| {
        format!("{{type: {kind}, status: 'True', lastTransitionTime: '2025-01-01T00:00:{second:02}Z'}}")
    };
    let slow = format!("phase: Running, conditions: [{}, {}]", turned("PodScheduled", 0), turned("Ready", 42));
    let waiting = |phase: &str, reason: &str| {
        format!("phase: {phase}, containerStatuses: [{{name: main, state: {{waiting: {{reason: {reason}}}}}}}]")
    };
    let cases: [(_, &[f64], _); 3] = [
        (slow, &[52.0], "Running"),
        (waiting("Running", "CrashLoopBackOff"), &[], "Running"),
        (waiting("Pending", "ImagePullBackOff"), &[], "Pending"),
    ];
    for (status, ready_at, phase) in cases {
        let old = format!(
            "---
apiVersion: v1
kind: Pod
metadata:
  name: old
  resourceVersion: '1'
  labels: {{app: web}}
  creationTimestamp: '2025-01-01T00:00:00Z'
  ownerReferences: [{{apiVersion: apps/v1, kind: ReplicaSet, name: web, uid: b, controller: true}}]
spec: {{nodeName: worker-1, {}}}
status: {{{status}}}",
            container("")
        );
        let cluster = two_nodes() + &web("ReplicaSet", "replicas: 1", &container("")) + &old;
        let outcome = play(&cluster, "", &["{at: 10s, delete: {pod: default/old}}"]);
        assert_eq!(when(&outcome, "PodReady"), ready_at, "{status}");
        assert_eq!(matching(&outcome, "pods", json!({"pod": "default/web-*", "phase": phase})).len(), 1, "{status}");
    }
}
