//! Runs with pools that must come to an end, and say what is left undone.

use serde_json::{Value, json};

use super::{budget, deployment, general, in_zone, messages, node, nodes, owner, pool, resizes, running};
use crate::faults::URGENT;
use crate::{matching, rehearse};

fn to_the_end(cluster: &[String], steps: &str) -> Value {
    rehearse(&cluster.concat(), &format!("{{steps: [{steps}]}}"))
}

fn affinity(kind: &str, app: &str, topology: &str) -> String {
    format!(
        ", affinity: {{{kind}: {{requiredDuringSchedulingIgnoredDuringExecution: [{{labelSelector: {{matchLabels: \
         {{app: {app}}}}}, topologyKey: {topology}}}]}}}}"
    )
}

#[test]
fn pods_that_keep_together_hold_their_node_only_if_a_budget_would_part_them() {
    for topology in ["kubernetes.io/hostname", "topology.kubernetes.io/zone"] {
        for (limit, shrinks) in [("maxUnavailable: 1", 0), ("maxUnavailable: 2", 1)] {
            // The soft taint sends both pods to node-1 at first.
            let other = node("other", "topology.kubernetes.io/zone: b")
                .replace("status:", "spec: {taints: [{key: last, effect: PreferNoSchedule}]}, status:");
            let cluster = [
                pool("general", "m5.xlarge", 0, 2, &in_zone("a")),
                node("node-1", "remuda.dev/pool: general, topology.kubernetes.io/zone: a"),
                other,
                deployment("web", 2, "100m", &affinity("podAffinity", "web", topology)),
                budget("web", limit),
            ];
            let outcome = to_the_end(&cluster, "");
            assert_eq!(outcome["endedBy"], "settled", "{topology}, {limit}");
            assert_eq!(resizes(&outcome, "ScaleDown").len(), shrinks, "{topology}, {limit}");
            assert!(resizes(&outcome, "ScaleUp").is_empty(), "{topology}, {limit}");
            let home = if shrinks == 0 { "node-1" } else { "other" };
            assert_eq!(matching(&outcome, "pods", json!({"node": home, "ready": true})).len(), 2);
        }
    }
}

#[test]
fn a_dead_node_is_not_kept_for_room_that_its_pods_will_never_give_up() {
    let cluster = [
        general(0, 1),
        nodes(1),
        running("old", "node-1", "3", "", ""),
        deployment("hardy", 1, "3", ", tolerations: [{operator: Exists}]"),
        node("other", "disk: hdd").replace("3900m", "1"),
    ];
    let outcome = to_the_end(&cluster, "{fail: {node: node-1}}");
    assert_eq!(outcome["endedBy"], "settled");
    assert_eq!(messages(&outcome, json!({"reason": "ScaleDownFailed"})), [""; 0]);
    assert_eq!(matching(&outcome, "timeline", json!({"event": "NodeRemoved", "node": "node-1"})).len(), 1);
}

#[test]
fn a_roll_whose_last_new_node_is_unready_says_so() {
    let cluster = [general(1, 1), nodes(1), running("web", "node-1", "1", "", ""), budget("web", "minAvailable: 1")];
    let steps = "{roll: {pool: general}}, {at: 5m, notReady: {node: general-1}}, \
                 {at: 6m, scale: {workload: default/ReplicaSet/web, replicas: 0}}";
    let outcome = to_the_end(&cluster, steps);
    let roll = &outcome["pools"][0]["roll"];
    assert_eq!((&outcome["endedBy"], &roll["nodesLeft"]), (&json!("blockedDrain"), &json!(0)));
    assert_eq!(roll["stuck"][0]["node"], "general-1");
}

#[test]
fn a_failed_drain_step_does_not_hide_the_drain_that_a_pool_waits_for() {
    let second = budget("web", "maxUnavailable: 1").replace("{name: web}", "{name: second}");
    let cluster =
        [general(1, 1), nodes(1), running("web", "node-1", "1", "", ""), budget("web", "maxUnavailable: 1"), second];
    let outcome = to_the_end(&cluster, "{at: 10s, delete: {pool: general}}, {at: 1m, drain: {node: node-1}}");
    assert_eq!(outcome["endedBy"], "blockedDrain");
    assert_eq!(matching(&outcome, "drains", json!({"node": "node-1", "startedAt": 10, "state": "blocked"})).len(), 1);
}

/// A nomination keeps others off one node, and not out of its zone. So the victim's replacement lands next door.
#[test]
fn a_pod_that_preempts_in_vain_for_ever_makes_a_loop() {
    let zone = "topology.kubernetes.io/zone";
    let cluster = [
        node("node-1", &format!("{zone}: a")),
        node("node-2", &format!("{zone}: a")),
        "---\n{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 9}\n".into(),
        deployment("meek", 1, "1", ""),
        deployment("proud", 0, "1", &format!(", priorityClassName: high{}", affinity("podAntiAffinity", "meek", zone))),
    ];
    let outcome = to_the_end(&cluster, &super::scale("0s", "proud", 1));
    assert_eq!((&outcome["endedBy"], &outcome["loops"][0]["by"]), (&json!("loop"), &json!("preemption")));
}

#[test]
fn a_scale_down_that_a_budget_thwarts_for_ever_is_a_loop() {
    // safe-to-evict gets the pod past the autoscaler's own look at budgets, but not past the Eviction API.
    let safe = ", annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: 'true'}";
    let web = running("web", "node-1", "200m", safe, "") + &budget("web", "minAvailable: 1");
    let outcome = to_the_end(&[general(0, 1), nodes(1), node("other", "disk: hdd"), web], "");
    assert_eq!(outcome["endedBy"], "loop");
    let found = json!({"workload": "default/ReplicaSet/web", "by": "scale-down", "node": "node-1"});
    assert_eq!(matching(&outcome, "loops", found).len(), 1);
}

#[test]
fn no_node_is_bought_for_room_that_the_more_urgent_daemon_will_take() {
    // Only one of the two fits. Beside the small one there would be room for web.
    let small = owner("DaemonSet", "a-small", 1, "1500m", "");
    let large = owner("DaemonSet", "b-large", 1, "3", ", priorityClassName: urgent");
    let outcome = to_the_end(&[general(0, 2), URGENT.into(), small, large, deployment("web", 1, "2", "")], "");
    assert_eq!(resizes(&outcome, "ScaleUp"), [""; 0]);
}
