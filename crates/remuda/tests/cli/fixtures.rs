//! The files of the first release, which every later one must read with the same meaning.

use remuda_engine::Settings;
use serde_json::{Value, json};

use crate::run::{column, items, one, remuda, repository, times};

const V1: &str = "crates/remuda/tests/fixtures/v1";

/// It must meet its own expectations, with no warning.
#[track_caller]
fn play(scenario: &str, expectations: usize) -> Value {
    let outcome = remuda(&format!("simulate {V1}/{scenario} -o json")).json();
    assert_eq!((items(&outcome["expectations"]).len(), &outcome["warnings"]), (expectations, &json!([])));
    outcome
}

#[track_caller]
fn happen(outcome: &Value, events: &[(Value, &[f64])]) {
    for (event, at) in events {
        assert_eq!(times(outcome, event.clone()), *at, "{event}");
    }
}

fn condition(node: &str, kind: &str, status: &str) -> Value {
    json!({"event": "NodeCondition", "node": node, "type": kind, "status": status})
}

fn taint(event: &str, taint: &str) -> Value {
    json!({"event": event, "node": "n3", "taint": taint})
}

#[test]
fn steps_on_nodes() {
    let outcome = play("node-steps.yaml", 6);
    let cordon = "node.kubernetes.io/unschedulable:NoSchedule";
    happen(
        &outcome,
        &[
            (condition("n1", "Ready", "Unknown"), &[10.0 + 40.0]),
            (condition("n5", "Ready", "False"), &[20.0]),
            (condition("n4", "Ready", "Unknown"), &[30.0 + 40.0]),
            (condition("n3", "MemoryPressure", "True"), &[60.0]),
            (condition("n1", "Ready", "True"), &[120.0]),
            (taint("TaintAdded", "repair=disk:NoSchedule"), &[180.0]),
            (taint("TaintRemoved", "repair=disk:NoSchedule"), &[240.0]),
            (json!({"event": "PodScheduled", "pod": "default/picky", "node": "n6"}), &[270.0]),
            (taint("TaintAdded", cordon), &[300.0]),
            (taint("TaintRemoved", cordon), &[360.0]),
            (json!({"event": "NodeRemoved", "node": "n3"}), &[480.0]),
        ],
    );
    // Its pod runs on, so it serves until the node is Unknown at 50 s.
    one(&outcome["workloads"], json!({"workload": "default/StatefulSet/db", "downSeconds": 120.0 - 50.0}));
    one(&outcome["drains"], json!({"node": "n2", "state": "timedOut", "endedAt": 420.0 + 30.0}));
    assert_eq!(column(&outcome["nodes"], "node"), ["n1", "n2", "n5", "n6"]);
    assert_eq!(outcome["endedAt"], 600.0);
}

#[test]
fn steps_on_pods() {
    let (outcome, web) = (play("pod-steps.yaml", 1), "default/Deployment/web");
    happen(
        &outcome,
        &[
            (json!({"event": "PodCreated", "workload": web}), &[0.0]),
            (json!({"event": "PodCreated", "pod": "default/picky"}), &[60.0]),
            // The first restart has no back-off, and podStartup is 0s.
            (json!({"reason": "OOMKilled", "pod": "default/db-0"}), &[180.0; 2]),
            // The emptyDir is measured a minute after the write.
            (json!({"event": "PodEvicted", "by": "pressure"}), &[240.0 + 60.0]),
            (condition("n3", "MemoryPressure", "True"), &[360.0]),
            (condition("n4", "DiskPressure", "True"), &[420.0]),
            (json!({"event": "PodDeleted", "workload": web}), &[540.0 + 10.0; 3]),
        ],
    );
    // With force, there is no wait for podShutdown.
    assert_eq!(times(&outcome, json!({"event": "PodDeleted", "pod": "default/db-0"}))[0], 120.0);
    one(&outcome["nodes"], json!({"node": "n4", "taints": []}));
}

#[test]
fn steps_on_pools() {
    let outcome = play("pool-steps.yaml", 2);
    // Both replacements boot at once, and the terminated node gets none.
    happen(&outcome, &[(json!({"event": "NodeAdded"}), &[60.0, 60.0])]);
    assert!(!times(&outcome, json!({"event": "PoolState", "pool": "scarce", "state": "Error"})).is_empty());
    one(&outcome["pools"], json!({"pool": "general", "nodes": 2, "state": "Provisioned"}));
    one(&outcome["pools"], json!({"pool": "scarce", "nodes": 0, "state": "Deleted"}));
    // The three of the start, and a surge of two.
    assert_eq!(outcome["expectations"][1]["message"], "it reached 5 nodes");
}

#[test]
fn made_nodes() {
    let nodes = &play("made-nodes.yaml", 1)["nodes"];
    assert_eq!(column(nodes, "zone"), ["us-east-1a", "us-east-1b", "us-east-1a", "us-east-1b"]);
    assert_eq!(items(nodes).iter().map(|node| items(&node["taints"]).len()).collect::<Vec<_>>(), [0, 1, 0, 1]);
}

#[test]
fn settings() {
    let documents = remuda_document::read_file(&repository().join(V1).join("settings.yaml")).unwrap();
    assert_eq!(documents[0].root().len(), 79);
    for (name, value) in documents[0].root().entries() {
        let mut settings = Settings::default();
        settings.set(name, value).unwrap();
        assert_ne!(settings, Settings::default(), "{name} is ignored");
    }

    let with = |flags: &str| remuda(&format!("simulate {flags} --settings {V1}/settings.yaml -o json")).json();
    let outcome = with(&format!("-f {V1}/cluster.yaml -f {V1}/picky-pod.yaml --fail n2 --drain n1 --duration 1m"));
    happen(&outcome, &[(condition("n2", "Ready", "Unknown"), &[30.0]), (json!({"event": "PodDeleted"}), &[3.0])]);
    let outcome = with("-f examples/silent-node/web.yaml --nodes 3 --fail worker-1 --duration 1h");
    assert_eq!(outcome["workloads"][0]["recoveredAfter"], 30.0 + 300.0 + 7.0);
}

#[test]
fn a_baseline() {
    // Both workloads are pinned to one node.
    let sweep = format!("sweep -f {V1}/cluster.yaml --no-remedies --fail-on degraded -o json");
    remuda(&sweep).exits(1);
    let found = remuda(&format!("{sweep} --baseline {V1}/baseline.json")).json();
    for id in ["outage:default/Deployment/web", "outage:default/StatefulSet/db"] {
        one(&found["findings"], json!({"id": id, "known": true}));
    }
}

/// It was taken of a pool of two m5.large, with a pod of web on each, and cart's only pod under a budget on the first.
#[test]
fn a_snapshot() {
    let (first, second) = ("general-4e1858d07e", "general-fc424f41ef");
    let outcome = remuda(&format!("simulate -f {V1}/snapshot.json --drain {first} --duration 5m -o json")).json();
    assert_eq!([&outcome["unmodelled"], &outcome["warnings"], &outcome["troubleBefore"]], [&json!([]); 3]);
    one(&outcome["pods"], json!({"workload": "default/Deployment/web", "node": second, "ready": true}));
    one(&outcome["drains"][0]["blockers"], json!({"pod": "default/cart-85475557bb-x76sz", "budget": "default/cart"}));
    // Each pod of web needs more than half of a node.
    one(&outcome["pools"], json!({"pool": "general", "min": 2, "max": 5, "nodes": 3}));
}

/// The node has 4 CPUs. One pod is on its way from 3 to 1, and the other asks for 2.
#[test]
fn a_snapshot_with_a_resize() {
    let explained =
        remuda("explain pod/waiting -f crates/remuda/tests/fixtures/v1-resized/snapshot.json -o json").json();
    assert!(explained["pods"][0]["message"].as_str().unwrap().contains("1 Insufficient cpu"), "{explained}");
}

/// The pool is empty. Its one node registered with a taint that web does not tolerate.
#[test]
fn a_pool_that_has_learned_a_taint() {
    let files = "-f crates/remuda/tests/fixtures/v1-learned/pool.yaml -f examples/silent-node/web.yaml";
    let outcome = remuda(&format!("simulate {files} --duration 1h -o json")).json();
    assert_eq!(times(&outcome, json!({"event": "ScaleUp"})), [0.0; 0]);
    assert!(outcome.to_string().contains("untolerated taint dedicated=db:NoSchedule"), "{outcome}");
}
