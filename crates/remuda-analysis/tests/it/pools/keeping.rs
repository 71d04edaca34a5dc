use serde_json::json;

use super::*;
use crate::{times, workload};

#[test]
fn a_terminated_node_is_replaced_by_its_like() {
    let zoned = |name, zone| {
        node(name, &format!("cloud.google.com/gke-nodepool: general, topology.kubernetes.io/zone: {zone}"))
    };
    let pinned = deployment("web", 4, "1500m", ", nodeSelector: {topology.kubernetes.io/zone: b}");
    let cluster = [zoned("n1", "a"), zoned("n2", "b"), zoned("n3", "b"), zoned("n4", "b"), zoned("n5", "a"), pinned];
    let steps = ["{at: 10s, terminate: {node: n2}}", "{at: 10s, terminate: {node: n3}}"];
    let outcome = play(&cluster, "10m", "", &steps);
    assert_eq!(times(&outcome, json!({"event": "NodeAdded", "pool": "general"})).len(), 2);
    assert_eq!((ready(&outcome, "web"), most_nodes(&outcome, "general")), (4, 5));
    assert_eq!(resizes(&outcome, "ScaleUp"), [""; 0]);
    assert_eq!(final_pool(&outcome, "general")["state"], "Provisioned");
}

#[test]
fn the_cloud_deletes_a_terminated_node_within_five_seconds_of_unknown() {
    for labels in ["role: none", "remuda.dev/pool: general"] {
        let outcome = play(&[node("n1", labels), node("n2", labels)], "5m", "", &["{at: 10s, terminate: {node: n1}}"]);
        let unknown = times(&outcome, json!({"event": "NodeCondition", "type": "Ready", "status": "Unknown"}))[0];
        let removed = times(&outcome, json!({"event": "NodeRemoved"}))[0];
        assert!((0.0..=5.0).contains(&(removed - unknown)), "{labels}: {unknown} and {removed}");
    }
}

#[test]
fn a_pool_that_cannot_replace_a_node_is_in_error_until_it_can() {
    let steps = ["{at: 0s, stockOut: {pool: general, for: 4m}}", "{at: 10s, terminate: {node: general-1}}"];
    let stuck = play(&[general(2, 2)], "4m", "", &steps);
    assert_eq!(
        matching(&stuck, "pools", json!({"nodes": 1, "state": "Error", "reason": "the cloud has no capacity*"})).len(),
        1
    );
    let mended = play(&[general(2, 2)], "15m", "", &steps);
    assert_eq!(matching(&mended, "pools", json!({"nodes": 2, "state": "Provisioned"})).len(), 1);
}

#[test]
fn editing_the_limits_resizes_the_pool() {
    for (min, max, size) in [(6, 9, 6), (1, 2, 2), (0, 0, 0), (1, 9, 4)] {
        let (_file, step) = apply("1m", &general(min, max));
        let outcome = play(&[general(4, 4), deployment("web", 4, "1500m", "")], "9m", "", &[&step]);
        assert_eq!(
            matching(&outcome, "pools", json!({"nodes": size, "state": "Provisioned"})).len(),
            1,
            "{min} to {max}"
        );
        assert_eq!(
            times(&outcome, json!({"state": "Resizing"})),
            Vec::from_iter((size != 4).then_some(60.0)),
            "{min} to {max}"
        );
        assert_eq!(ready(&outcome, "web"), 4.min(size * 2), "{min} to {max}");
    }
}

#[test]
fn lowering_the_maximum_gives_up_the_machines_that_have_not_joined() {
    let (_file, step) = apply("100s", &general(1, 2));
    let outcome =
        play(&[general(1, 9), deployment("web", 2, "1500m", "")], "9m", "", &[&scale("1m", "web", 10), &step]);
    assert_eq!(most_nodes(&outcome, "general"), 2);
    assert_eq!(times(&outcome, json!({"event": "PodEvicted"})), [0.0; 0]);
}

#[test]
fn new_nodes_get_the_labels_and_taints_that_the_pool_was_created_with() {
    let with = |size, tier| {
        pool(
            "general",
            "m5.xlarge",
            size,
            size,
            &format!(", labels: {{tier: {tier}}}, taints: [{{key: {tier}, effect: NOSCHEDULE}}]"),
        )
    };
    let (_file, step) = apply("1m", &with(2, "later"));
    let web =
        deployment("web", 4, "1500m", ", nodeSelector: {tier: first}, tolerations: [{key: first, operator: Exists}]");
    let outcome = play(&[with(1, "first"), web], "9m", "", &[&step]);
    assert_eq!(matching(&outcome, "nodes", json!({"taints": ["first:NoSchedule"]})).len(), 2);
    assert_eq!(ready(&outcome, "web"), 4);
}

#[test]
fn work_moves_to_a_second_pool_when_the_first_is_deleted() {
    let (_file, step) = apply("1m", &pool("second", "m5.2xlarge", 1, 3, ""));
    let cluster = [general(2, 2), deployment("web", 4, "1500m", ""), budget("web", "maxUnavailable: 1")];
    let outcome = play(&cluster, "15m", "", &[&step, "{at: 5m, delete: {pool: general}}"]);
    assert_eq!(matching(&outcome, "pools", json!({"pool": "general", "nodes": 0, "state": "Deleted"})).len(), 1);
    assert_eq!(matching(&outcome, "pools", json!({"pool": "second", "nodes": 1, "state": "Provisioned"})).len(), 1);
    assert_eq!((ready(&outcome, "web"), &workload(&outcome, "default/Deployment/web")["minServing"]), (4, &json!(3)));
}

#[test]
fn a_node_that_is_added_by_hand_joins_a_found_pool() {
    let (_file, step) = apply("1m", &node("extra", "remuda.dev/pool: general"));
    let outcome = play(&[nodes(2)], "30m", "", &[&step]);
    assert_eq!(matching(&outcome, "pools", json!({"nodes": 3, "state": "Provisioned"})).len(), 1);
}

#[test]
fn a_condition_rule_has_a_node_replaced_within_the_limits() {
    let rules = "conditionRules: [{condition: KernelDeadlock, for: 1m, drain: true, replace: true}]";
    for max in [3, 4] {
        let cluster = [general(3, max), deployment("web", 3, "1500m", "")];
        let outcome = play(
            &cluster,
            "9m",
            rules,
            &["{at: 0s, condition: {node: general-1, type: KernelDeadlock, status: 'True'}}"],
        );
        assert_eq!(
            matching(&outcome, "timeline", json!({"event": "NodeRemoved", "node": "general-1"})).len(),
            1,
            "{max}"
        );
        assert_eq!(matching(&outcome, "pools", json!({"nodes": 3, "state": "Provisioned"})).len(), 1, "{max}");
        assert_eq!((ready(&outcome, "web"), most_nodes(&outcome, "general")), (3, 3), "{max}");
    }
}

#[test]
fn an_unreachable_node_is_put_out_of_service_only_once_its_machine_is_off() {
    for (replace, is_fenced) in [(false, false), (true, true)] {
        let rules = format!(
            "conditionRules: [{{condition: Ready, status: Unknown, for: 1m, outOfService: true, replace: {replace}}}]"
        );
        let cluster = [general(3, 3), owner("StatefulSet", "db", 3, "3", "")];
        let outcome = play(&cluster, "15m", &rules, &["{at: 0s, fail: {node: general-1}}"]);
        let fenced = times(&outcome, json!({"event": "TaintAdded", "taint": "node.kubernetes.io/out-of-service*"}));
        assert_eq!(fenced.len(), usize::from(is_fenced), "{rules}");
        assert_eq!(workload(&outcome, "default/StatefulSet/db")["ready"], if is_fenced { 3 } else { 2 }, "{rules}");
    }
}
