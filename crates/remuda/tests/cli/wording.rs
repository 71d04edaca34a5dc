//! The text must not mislead.

use serde_json::json;

use crate::run::{one, remuda};

#[test]
fn pods_and_their_new_nodes_are_named_in_the_same_order() {
    let line = "simulate -f examples/shop --fail-zone us-east-1a --seed 1";
    let (text, outcome) = (remuda(line).exits(0).out, remuda(&format!("{line} -o json")).json());
    let (pods, nodes) = text.lines().find_map(|line| line.trim().split_once(" are placed on ")).unwrap();
    let names = |list: &str| list.replace(" and ", ", ").split(", ").map(String::from).collect::<Vec<_>>();
    assert_eq!((names(pods).len(), names(nodes).len()), (3, 3));
    for (pod, node) in names(pods).iter().zip(names(nodes)) {
        one(&outcome["pods"], json!({"pod": format!("shop/{pod}"), "node": node}));
    }
}

#[test]
fn only_what_ends_the_outage_is_called_its_fix() {
    remuda("sweep -f examples/shop").says(&["fix   run 2 replicas", "ease  once the machine is surely off"]);
}

#[test]
fn a_sweep_that_is_cut_short_does_not_say_never() {
    let run = remuda("sweep -f examples/shop --no-remedies --duration 1m").says(&["not back when the run was stopped"]);
    assert!(!run.out.contains("never back"), "{}", run.out);
}

#[test]
fn a_pod_that_waited_already_is_no_news_in_the_timeline() {
    let line = "simulate -f conformance/exports/get-all.yaml";
    assert!(!remuda(line).says(&["demo/pod/webapp had 0 of 1 serving already"]).out.contains("fits nowhere"));
    remuda(&format!("{line} --verbose")).says(&["webapp fits nowhere"]);
}

#[test]
fn an_oom_kill_names_its_pod() {
    remuda("simulate crates/remuda/tests/fixtures/v1/pod-steps.yaml").says(&["db-0 is OOM-killed: its container main"]);
}

#[test]
fn a_slip_in_the_namespace_is_not_good_news() {
    remuda("explain --pending -f examples/shop -n shpo").says(&["there is none at all"]);
    remuda("explain --pending -f examples/shop -n shop").says(&["No pod is pending.\n"]);
}

#[test]
fn an_abandoned_scale_down_is_not_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let node = |name: &str| {
        json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": {"remuda.dev/pool": name}},
            "status": {"allocatable": {"cpu": "4", "memory": "8Gi", "pods": "9"},
                "conditions": [{"type": "Ready", "status": "True"}]}})
    };
    let (labels, selector) = (json!({"app": "web"}), json!({"matchLabels": {"app": "web"}}));
    let pod = json!({"apiVersion": "v1", "kind": "Pod",
        "metadata": {"name": "web", "labels": labels,
            "annotations": {"cluster-autoscaler.kubernetes.io/safe-to-evict": "true"}},
        "spec": {"nodeName": "a", "containers": [{"name": "main", "image": "pause"}]}});
    let budget = json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": "web"},
        "spec": {"minAvailable": 1, "selector": selector}});
    let file = folder.path().join("cluster.yaml");
    std::fs::write(&file, [node("a"), node("b"), pod, budget].map(|object| format!("--- {object}\n")).concat())
        .unwrap();
    remuda(&format!("simulate -f {} --pool a=0:1 --duration 14m", file.display()))
        .says(&["The autoscaler gives up removing a."]);
}
