//! Small clusters and scenarios for the tests of nodes, drains and condition rules.

use serde_json::{Value, json};

use crate::{matching, rehearse, times};

/// Frees the nodes of [`home_and_spares`].
pub(crate) const OPEN_SPARES: &str = "{at: 0s, uncordon: {zone: spare}}";

/// `labels`, `spec` and `status` are further fields of each, in YAML's flow style.
pub(crate) fn node(name: &str, labels: &str, spec: &str, status: &str) -> String {
    format!(
        "---\n{{apiVersion: v1, kind: Node, metadata: {{name: {name}, labels: {{{labels}}}}}, spec: {{{spec}}}, \
         status: {{allocatable: {{cpu: 4, memory: 16Gi, pods: 110}}, {status}}}}}\n"
    )
}

/// Nodes `ZONE-1` and up. The first `marked` have the label `marked=y`.
pub(crate) fn zone(zone: &str, count: usize, marked: usize) -> String {
    let labels = |n| format!("topology.kubernetes.io/zone: {zone}, marked: '{}'", if n <= marked { "y" } else { "n" });
    (1..=count).map(|n| node(&format!("{zone}-{n}"), &labels(n), "", "")).collect()
}

/// The node `home`, where every pod starts, since the others are cordoned.
pub(crate) fn home_and_spares(spares: usize) -> String {
    let spare = |n| node(&format!("spare-{n}"), "topology.kubernetes.io/zone: spare", "unschedulable: true", "");
    node("home", "", "", "") + &(1..=spares).map(spare).collect::<String>()
}

/// Its pods have the label `app=NAME`, and `pod` is further fields of their spec.
pub(crate) fn owner(kind: &str, name: &str, replicas: u32, pod: &str) -> String {
    let selector = format!("selector: {{matchLabels: {{app: {name}}}}}");
    let (group, spec, restart) = match kind {
        "Job" => ("batch", format!("parallelism: {replicas}"), "Never"),
        "DaemonSet" => ("apps", selector, "Always"),
        _ => ("apps", format!("replicas: {replicas}, {selector}"), "Always"),
    };
    format!(
        "---\n{{apiVersion: {group}/v1, kind: {kind}, metadata: {{name: {name}}}, spec: {{{spec}, template: \
         {{metadata: {{labels: {{app: {name}}}}}, spec: {{restartPolicy: {restart}, \
         containers: [{{name: main, image: app}}], {pod}}}}}}}}}\n"
    )
}

/// A pod that is running and Ready on `home`, as an export has it.
pub(crate) fn pod(name: &str, metadata: &str, spec: &str) -> String {
    format!(
        "---\n{{apiVersion: v1, kind: Pod, metadata: {{name: {name}, {metadata}}}, spec: {{nodeName: home, \
         containers: [{{name: main, image: app}}], {spec}}}, status: {{phase: Running, \
         conditions: [{{type: Ready, status: 'True'}}]}}}}\n"
    )
}

pub(crate) fn budget(name: &str, app: &str, spec: &str) -> String {
    format!(
        "---\n{{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {{name: {name}}}, \
         spec: {{selector: {{matchLabels: {{app: {app}}}}}, {spec}}}}}\n"
    )
}

/// Pods start in 12 s and stop in no time.
pub(crate) fn play(cluster: &[String], settings: &str, steps: &[&str]) -> Value {
    let spec = format!("settings: {{podStartup: 12s, podShutdown: 0s, {settings}}}\nsteps: [{}]", steps.join(", "));
    rehearse(&cluster.concat(), &spec)
}

pub(crate) fn evictions(outcome: &Value, by: &str) -> Vec<f64> {
    times(outcome, json!({"event": "PodEvicted", "by": by}))
}

/// Sorted, and without the prefix `node.kubernetes.io/`.
pub(crate) fn final_taints(outcome: &Value, node: &str) -> Vec<String> {
    let taints = matching(outcome, "nodes", json!({"node": node}))[0]["taints"].as_array().unwrap();
    let mut taints: Vec<String> =
        taints.iter().map(|it| it.as_str().unwrap().replace("node.kubernetes.io/", "")).collect();
    taints.sort();
    taints
}

/// When the timeline said something with these words in it.
pub(crate) fn said(outcome: &Value, words: &str) -> Vec<f64> {
    let says = |event: &&Value| event["message"].as_str().is_some_and(|message| message.contains(words));
    outcome["timeline"].as_array().unwrap().iter().filter(says).map(|event| event["at"].as_f64().unwrap()).collect()
}

pub(crate) fn warns(outcome: &Value, words: &str) -> bool {
    outcome["warnings"].as_array().unwrap().iter().any(|warning| warning.as_str().unwrap().contains(words))
}
