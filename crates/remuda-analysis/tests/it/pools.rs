//! Pools and their autoscaler. An m5.xlarge has 4 CPUs, of which a little is held back, so it takes two 1500m pods.

mod answers;
mod endings;
mod faults;
mod keeping;
mod learning;
mod protection;
mod reading;
mod rolls;
mod scale_down;
mod scale_up;

use serde_json::{Value, json};

use crate::{matching, rehearse};

/// Each `more` is further entries of a YAML flow map, such as `, labels: {a: b}`.
fn pool(name: &str, kind: &str, min: u32, max: u32, more: &str) -> String {
    format!(
        "---\n{{apiVersion: multicloud.cluster.gke.io/v1, kind: AWSNodePool, metadata: {{name: {name}}}, spec: \
         {{region: us-east-1, instanceType: {kind}, minNodeCount: {min}, maxNodeCount: {max}{more}}}}}\n"
    )
}

fn general(min: u32, max: u32) -> String {
    pool("general", "m5.xlarge", min, max, "")
}

fn in_zone(zone: &str) -> String {
    format!(", labels: {{topology.kubernetes.io/zone: {zone}}}")
}

fn node(name: &str, labels: &str) -> String {
    format!(
        "---\n{{apiVersion: v1, kind: Node, metadata: {{name: {name}, labels: {{kubernetes.io/hostname: {name}, \
         node.kubernetes.io/instance-type: m5.xlarge, {labels}}}}}, status: {{allocatable: {{cpu: 3900m, memory: 15Gi, \
         pods: '100'}}, conditions: [{{type: Ready, status: 'True'}}]}}}}\n"
    )
}

/// `node-1` and so on, in the pool `general`.
fn nodes(count: u32) -> String {
    (1..=count).map(|number| node(&format!("node-{number}"), "remuda.dev/pool: general")).collect()
}

fn containers(cpu: &str) -> String {
    format!("containers: [{{name: main, image: pause, resources: {{requests: {{cpu: {cpu}}}}}}}]")
}

fn owner(kind: &str, name: &str, replicas: u32, cpu: &str, more: &str) -> String {
    format!(
        "---\n{{apiVersion: apps/v1, kind: {kind}, metadata: {{name: {name}}}, spec: {{replicas: {replicas}, selector: \
         {{matchLabels: {{app: {name}}}}}, template: {{metadata: {{labels: {{app: {name}}}}}, spec: {{{}{more}}}}}}}}}\n",
        containers(cpu)
    )
}

fn deployment(name: &str, replicas: u32, cpu: &str, more: &str) -> String {
    owner("Deployment", name, replicas, cpu, more)
}

/// A ReplicaSet of one, whose pod `NAME-a` runs on a given node.
fn running(name: &str, node: &str, cpu: &str, metadata: &str, more: &str) -> String {
    let owners = format!(
        ", ownerReferences: [{{apiVersion: apps/v1, kind: ReplicaSet, name: {name}, uid: u, controller: true}}]"
    );
    owner("ReplicaSet", name, 1, cpu, more) + &bare(name, node, cpu, &format!("{owners}{metadata}"), more)
}

fn bare(name: &str, node: &str, cpu: &str, metadata: &str, more: &str) -> String {
    format!(
        "---\n{{apiVersion: v1, kind: Pod, metadata: {{name: {name}-a, labels: {{app: {name}}}{metadata}}}, spec: {{nodeName: \
         {node}, {}{more}}}, status: {{phase: Running, conditions: [{{type: Ready, status: 'True'}}]}}}}\n",
        containers(cpu)
    )
}

fn budget(app: &str, limit: &str) -> String {
    format!(
        "---\n{{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {{name: {app}}}, spec: {{{limit}, selector: \
         {{matchLabels: {{app: {app}}}}}}}}}\n"
    )
}

fn scale(at: &str, name: &str, replicas: u32) -> String {
    format!("{{at: {at}, scale: {{workload: default/Deployment/{name}, replicas: {replicas}}}}}")
}

fn play(cluster: &[String], duration: &str, settings: &str, steps: &[&str]) -> Value {
    rehearse(
        &cluster.concat(),
        &format!("{{duration: {duration}, settings: {{{settings}}}, steps: [{}]}}", steps.join(", ")),
    )
}

/// Each `ScaleUp` or `ScaleDown` as `pool from>to`.
fn resizes(outcome: &Value, event: &str) -> Vec<String> {
    let resize = |event: &Value| format!("{} {}>{}", event["pool"].as_str().unwrap(), event["from"], event["to"]);
    matching(outcome, "timeline", json!({"event": event})).into_iter().map(resize).collect()
}

fn messages(outcome: &Value, pattern: Value) -> Vec<&str> {
    matching(outcome, "timeline", pattern).into_iter().map(|event| event["message"].as_str().unwrap()).collect()
}

fn final_pool<'a>(outcome: &'a Value, name: &str) -> &'a Value {
    matching(outcome, "pools", json!({"pool": name}))[0]
}

fn most_nodes(outcome: &Value, name: &str) -> u64 {
    final_pool(outcome, name)["sizes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|size| size["nodes"].as_u64().unwrap())
        .max()
        .unwrap()
}

fn ready(outcome: &Value, name: &str) -> u64 {
    crate::workload(outcome, &format!("default/Deployment/{name}"))["ready"].as_u64().unwrap()
}

/// A file for an `apply` step, and that step.
fn apply(at: &str, manifest: &str) -> (tempfile::NamedTempFile, String) {
    let file = tempfile::Builder::new().suffix(".yaml").tempfile().unwrap();
    std::fs::write(file.path(), manifest).unwrap();
    let step = format!("{{at: {at}, apply: {{file: {:?}}}}}", file.path());
    (file, step)
}
