//! A manifest that is laid over an export is judged once it has rolled out.

use serde_json::{Value, json};

use crate::manifests::nodes;
use crate::run::{Folder, items, one};

const STORED: &str = "resourceVersion: '1', creationTimestamp: '2026-03-02T12:00:00Z'";
const NODES: [&str; 3] = ["a1", "b1", "c1"];
const PINNED: &str = "nodeSelector: {kubernetes.io/hostname: c1}";
const DEFAULTS: &str =
    "dnsPolicy: ClusterFirst, restartPolicy: Always, securityContext: {}, schedulerName: default-scheduler";
const CONTAINER: &str = "{name: main, image: 'app:1', resources: {requests: {cpu: 100m}}}";

fn workload(kind: &str, metadata: &str, spec: &str, pod_spec: &str) -> String {
    let template = format!("{{metadata: {{labels: {{app: web}}}}, spec: {{containers: [{CONTAINER}], {pod_spec}}}}}");
    let spec = format!("selector: {{matchLabels: {{app: web}}}}, template: {template}, {spec}");
    format!("---\n{{apiVersion: apps/v1, kind: {kind}, metadata: {{{metadata}}}, spec: {{{spec}}}}}\n")
}

fn replicas(kind: &str, count: u32) -> String {
    if kind == "DaemonSet" { String::new() } else { format!("replicas: {count}") }
}

/// One pod on each node, without their owners.
fn pods(kind: &str) -> String {
    let (kind, owner) = if kind == "Deployment" { ("ReplicaSet", "web-abc") } else { (kind, "web") };
    let pod = |(index, node)| {
        format!(
            "---\n{{kind: Pod, metadata: {{name: {owner}-{index}, {STORED}, labels: {{app: web, pod-template-hash: abc}}, \
             ownerReferences: [{{kind: {kind}, name: {owner}, controller: true}}]}}, \
             spec: {{nodeName: {node}, containers: [{CONTAINER}]}}, status: {{phase: Running}}}}\n"
        )
    };
    nodes(&NODES) + &NODES.into_iter().enumerate().map(pod).collect::<String>()
}

fn export(kind: &str) -> String {
    let below =
        format!("name: web-abc, {STORED}, ownerReferences: [{{kind: Deployment, name: web, controller: true}}]");
    let set = (kind == "Deployment").then(|| workload("ReplicaSet", &below, "replicas: 3", DEFAULTS));
    pods(kind)
        + &workload(kind, &format!("name: web, {STORED}"), &replicas(kind, 3), DEFAULTS)
        + &set.unwrap_or_default()
}

fn simulate(export: &str, manifest: &str) -> Value {
    let folder = Folder::with(&[("export.yaml", export), ("change.yaml", manifest)]);
    folder.remuda("simulate -f export.yaml -f change.yaml -o json").json()
}

/// The nodes of the pods, once it is sure that nothing was left to happen after time 0.
fn placement(result: &Value) -> Vec<&str> {
    assert_eq!((&result["timeline"], &result["warnings"]), (&json!([]), &json!([])));
    let mut nodes: Vec<_> = items(&result["pods"]).iter().filter_map(|pod| pod["node"].as_str()).collect();
    nodes.sort_unstable();
    nodes
}

#[test]
fn a_changed_template_has_rolled_out_by_time_0() {
    for (kind, expected) in [("Deployment", &["c1"; 3][..]), ("StatefulSet", &["c1"; 3]), ("DaemonSet", &["c1"])] {
        let manifest = workload(kind, "name: web", &replicas(kind, 3), PINNED);
        assert_eq!(placement(&simulate(&export(kind), &manifest)), expected, "{kind}");
        assert_eq!(placement(&simulate(&pods(kind), &manifest)), expected, "{kind}, over its pods alone");
    }
}

#[test]
fn so_has_a_changed_count_and_one_that_is_left_out_stays() {
    for kind in ["Deployment", "StatefulSet"] {
        for (spec, expected) in [("replicas: 1", 1), ("replicas: 40", 40), ("", 3)] {
            let result = simulate(&export(kind), &workload(kind, "name: web", spec, ""));
            assert_eq!(placement(&result).len(), expected, "{kind} with {spec:?}");
        }
    }
}

#[test]
fn a_manifest_of_what_runs_changes_nothing() {
    let restarted = "template: {metadata: {annotations: {kubectl.kubernetes.io/restartedAt: '2026-03-02T11:00:00Z'}, ";
    for kind in ["Deployment", "StatefulSet", "DaemonSet"] {
        let manifest = workload(kind, "name: web", &replicas(kind, 3), "hostPID: false");
        for export in [export(kind), export(kind).replace("template: {metadata: {", restarted), pods(kind)] {
            assert_eq!(simulate(&export, &manifest)["pods"], simulate(&export, "")["pods"], "{export}");
        }
    }
}

#[test]
fn a_rollout_that_cannot_start_leaves_the_old_pods_serving() {
    let manifest = workload("Deployment", "name: web", "replicas: 3", "").replace("100m", "64");
    let result = simulate(&export("Deployment"), &manifest);
    // 25% of 3 is a surge of one pod, and none unavailable.
    assert_eq!(items(&result["pods"]).len(), 4);
    assert_eq!(one(&result["workloads"], json!({"workload": "default/Deployment/web"}))["minServing"], 3);
}

#[test]
fn a_manifest_that_would_be_refused_is_doubted() {
    let manifest = workload("Deployment", "name: web", "replicas: 3", PINNED).replace("app: web", "app: shop");
    let result = simulate(&export("Deployment"), &manifest);
    assert_eq!(placement(&result), NODES);
    assert!(result["unmodelled"][0].as_str().unwrap().contains("selector"), "{result}");
}

#[test]
fn a_sweep_waits_for_a_rollout_that_needs_a_new_node() {
    let pool = "---\n{apiVersion: multicloud.cluster.gke.io/v1, kind: AWSNodePool, metadata: {name: large}, \
        spec: {instanceType: m5.4xlarge, minNodeCount: 0, maxNodeCount: 1}}\n";
    let manifest = workload("Deployment", "name: web", "replicas: 3", "").replace("100m", "3");
    let folder = Folder::with(&[("export.yaml", &(export("Deployment") + pool)), ("change.yaml", &manifest)]);
    let result = folder.remuda("sweep -f export.yaml -f change.yaml --no-remedies -o json").json();
    // Only the pool's one node has 3 CPUs, so all three pods end up there.
    one(&result["findings"], json!({"id": "outage:default/Deployment/web"}));
}
