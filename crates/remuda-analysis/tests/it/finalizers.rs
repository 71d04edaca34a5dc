//! Which answers a finalizer puts in doubt, and what it holds.

use serde_json::{Value, json};

use crate::{rehearse, workload};

const NODES: &str = "--- {kind: Node, metadata: {name: a}, status: {capacity: {cpu: 4, memory: 8Gi}}}
--- {kind: Node, metadata: {name: b}, status: {capacity: {cpu: 4, memory: 8Gi}}}\n";

/// One replica, `app-0`, on the node `a`.
fn cluster(kind: &str, finalizer: &str) -> String {
    let (metadata, spec) = (format!("labels: {{app: app}}, finalizers: [{finalizer}]"), "containers: [{name: main}]");
    format!(
        "{NODES}--- {{kind: {kind}, metadata: {{name: app}}, spec: {{selector: {{matchLabels: {{app: app}}}}, \
         template: {{metadata: {{{metadata}}}, spec: {{{spec}}}}}}}}}
--- {{kind: Pod, metadata: {{name: app-0, {metadata}}}, spec: {{nodeName: a, {spec}}}}}"
    )
}

fn results(outcome: &Value) -> Vec<&str> {
    outcome["expectations"].as_array().unwrap().iter().map(|it| it["result"].as_str().unwrap()).collect()
}

#[test]
fn only_what_waits_for_the_pod_is_unsure() {
    let (drain, delete) = ("{drain: {node: a}}", "{delete: {pod: app-0}}");
    let later = format!("{delete}, {{at: 1m, drain: {{node: a}}}}");
    let cases = [
        ("StatefulSet", "example.com/x", drain, ["inconclusive", "inconclusive"]),
        ("ReplicaSet", "example.com/x", drain, ["pass", "inconclusive"]),
        ("ReplicaSet", "example.com/x", &later, ["pass", "inconclusive"]),
        ("StatefulSet", "example.com/x", "{drain: {node: b}}", ["pass", "pass"]),
        ("StatefulSet", "foregroundDeletion", drain, ["pass", "pass"]),
        ("StatefulSet", "batch.kubernetes.io/job-tracking", drain, ["pass", "pass"]),
    ];
    for (kind, finalizer, steps, wanted) in cases {
        let expect = format!("[{{workload: {kind}/app, recoversWithin: 1m}}, {{drainCompletes: true}}]");
        let outcome = rehearse(&cluster(kind, finalizer), &format!("{{steps: [{steps}], expect: {expect}}}"));
        assert_eq!(results(&outcome), wanted, "{kind} {finalizer} {steps}");
    }
}

#[test]
fn neither_force_nor_the_pod_collector_frees_a_name_that_a_finalizer_holds() {
    let retired = "{taint: {node: a, taint: 'node.kubernetes.io/out-of-service=x:NoExecute'}}";
    for then in ["{delete: {pod: app-0, force: true}}", "{delete: {node: a}}", retired] {
        let spec = format!("{{settings: {{finalizersHold: true}}, steps: [{{fail: {{node: a}}}}, {then}]}}");
        let outcome = rehearse(&cluster("StatefulSet", "example.com/x"), &spec);
        let harm = &workload(&outcome, "default/StatefulSet/app")["harm"];
        assert_eq!((&harm["stuck"]["reason"], &harm["downAtEnd"]), (&json!("finalizer"), &json!(true)), "{then}");
    }
}

#[test]
fn a_pod_that_was_exported_as_held_puts_the_drain_of_its_node_in_doubt() {
    let held = "--- {kind: Pod, metadata: {name: old, finalizers: [example.com/x], deletionGracePeriodSeconds: 0, \
        deletionTimestamp: '2026-01-01T00:00:00Z'}, spec: {nodeName: a, containers: [{name: main}]}, status: {phase: Failed}}";
    for (node, hold, wanted) in [("a", false, "inconclusive"), ("b", false, "pass"), ("a", true, "fail")] {
        let spec = format!(
            "{{settings: {{finalizersHold: {hold}}}, steps: [{{drain: {{node: {node}}}}}], expect: [{{drainCompletes: true}}]}}"
        );
        assert_eq!(results(&rehearse(&format!("{NODES}{held}"), &spec)), [wanted], "{node} {hold}");
    }
}
