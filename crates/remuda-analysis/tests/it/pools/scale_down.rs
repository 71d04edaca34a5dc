use serde_json::json;

use super::*;
use crate::times;

const SAFE: &str = ", annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: 'true'}";

/// `node-1` is busy and has 900m free, so the question is whether `node-2` goes.
fn beside_a_busy_node(tenant: String) -> [String; 4] {
    [general(1, 5), nodes(2), running("anchor", "node-1", "3", "", ""), tenant]
}

#[test]
fn a_pod_decides_whether_its_node_may_go() {
    let small = |metadata, more| running("app", "node-2", "200m", metadata, more);
    let scratch = ", volumes: [{name: scratch, emptyDir: {}}]";
    let custom = ", ownerReferences: [{apiVersion: example.com/v1, kind: Herd, name: app, uid: u, controller: true}]";
    let listed = ", annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: 'other,scratch'}";
    let unsafe_ = SAFE.replace("true", "false");
    let system = small("", "").replace("metadata: {name: app", "metadata: {namespace: kube-system, name: app");
    let cases = [
        ("nothing in the way", small("", ""), "", Some(600.0)),
        ("no room elsewhere", running("app", "node-2", "1", "", ""), "", None),
        ("tied to the node", small("", ", nodeSelector: {kubernetes.io/hostname: node-2}"), "", None),
        ("above the threshold", small("", ""), "scaleDownUtilizationThreshold: 0.05", None),
        ("bare", bare("app", "node-2", "200m", "", ""), "", None),
        ("bare and safe", bare("app", "node-2", "200m", SAFE, ""), "", Some(600.0)),
        ("not safe", small(&unsafe_, ""), "", None),
        ("emptyDir", small("", scratch), "", None),
        ("emptyDir, allowed", small("", scratch), "skipNodesWithLocalStorage: false", Some(600.0)),
        ("emptyDir, listed", small(listed, scratch), "", Some(600.0)),
        ("emptyDir in memory", small("", ", volumes: [{name: scratch, emptyDir: {medium: Memory}}]"), "", Some(600.0)),
        ("custom controller", bare("app", "node-2", "200m", custom, ""), "", None),
        (
            "custom controller, trusted",
            bare("app", "node-2", "200m", custom, ""),
            "skipNodesWithCustomControllerPods: false",
            Some(600.0),
        ),
        ("kube-system, for an hour", system, "", Some(4200.0)),
        ("a spent budget", small("", "") + &budget("app", "minAvailable: 1"), "", None),
        ("a budget with slack", small("", "") + &budget("app", "maxUnavailable: 1"), "", Some(600.0)),
        ("too few replicas", small("", ""), "minReplicaCount: 2", None),
        ("turned off", small("", ""), "scaleDownEnabled: false", None),
        ("a shorter wait", small("", ""), "scaleDownUnneededTime: 1m", Some(60.0)),
    ];
    for (case, tenant, settings, starts) in cases {
        let outcome = play(&beside_a_busy_node(tenant), "2h", settings, &[]);
        assert_eq!(times(&outcome, json!({"event": "ScaleDown"})), Vec::from_iter(starts), "{case}");
        assert_eq!(
            times(&outcome, json!({"event": "NodeRemoved", "node": "node-2"})).len(),
            starts.iter().count(),
            "{case}"
        );
        assert_eq!(resizes(&outcome, "ScaleUp"), [""; 0], "{case}");
    }
}

#[test]
fn a_node_goes_in_stages() {
    let outcome = play(&beside_a_busy_node(running("app", "node-2", "200m", "", "")), "20m", "", &[]);
    let at = |pattern| times(&outcome, pattern);
    assert_eq!(at(json!({"event": "TaintAdded", "taint": "DeletionCandidateOfClusterAutoscaler*"})), [0.0]);
    assert_eq!(at(json!({"event": "TaintAdded", "taint": "ToBeDeletedByClusterAutoscaler*"})), [600.0]);
    assert_eq!(at(json!({"event": "PodEvicted", "by": "scale-down"})), [605.0]);
    assert!(matches!(at(json!({"event": "NodeRemoved"}))[..], [removed] if (607.0..=660.0).contains(&removed)));
    assert_eq!(outcome["settled"], true);
}

#[test]
fn a_busy_spell_starts_the_clock_again() {
    let cluster = beside_a_busy_node(deployment("burst", 0, "3", ""));
    let outcome = play(&cluster, "30m", "", &[&scale("5m", "burst", 1), &scale("7m", "burst", 0)]);
    assert!(matches!(times(&outcome, json!({"event": "ScaleDown"}))[..], [at] if (1020.0..=1030.0).contains(&at)));
}

#[test]
fn two_nodes_do_not_count_on_the_same_room() {
    let cluster = [
        general(1, 5),
        nodes(3),
        running("anchor", "node-1", "2", "", ""),
        running("one", "node-2", "1800m", "", ""),
        running("two", "node-3", "1800m", "", ""),
    ];
    let outcome = play(&cluster, "2h", "", &[]);
    assert_eq!(resizes(&outcome, "ScaleDown"), ["general 3>2"]);
    assert_eq!(times(&outcome, json!({"event": "PodUnschedulable"})), [0.0; 0]);
}

#[test]
fn empty_nodes_go_ten_at_a_time_and_the_others_one_by_one() {
    let outcome = play(&[general(2, 30), nodes(25)], "30m", "", &[]);
    assert_eq!(resizes(&outcome, "ScaleDown"), ["general 25>15", "general 15>5", "general 5>2"]);
    let tenants = (1..=4).map(|number| running(&format!("app{number}"), &format!("node-{number}"), "200m", "", ""));
    let outcome = play(&[general(1, 30), nodes(4), tenants.collect()], "1h", "", &[]);
    assert_eq!(resizes(&outcome, "ScaleDown"), ["general 4>3", "general 3>2", "general 2>1"]);
}

#[test]
fn an_eviction_that_stays_refused_abandons_the_removal() {
    // safe-to-evict gets the pod past the autoscaler's own look at budgets, but not past the Eviction API.
    let cluster = beside_a_busy_node(running("app", "node-2", "200m", SAFE, "") + &budget("app", "minAvailable: 1"));
    let outcome = play(&cluster, "15m", "", &[]);
    assert_eq!(times(&outcome, json!({"event": "EvictionBlocked", "budget": "default/app"})), [605.0]);
    assert_eq!(times(&outcome, json!({"reason": "ScaleDownFailed"})), [725.0]);
    assert_eq!(times(&outcome, json!({"event": "TaintRemoved", "taint": "ToBeDeleted*"})), [725.0]);
    assert_eq!(times(&outcome, json!({"event": "PodEvicted"})), [0.0; 0]);
    assert_eq!(matching(&outcome, "pools", json!({"nodes": 2, "state": "Provisioned"})).len(), 1);
}

#[test]
fn a_node_that_is_needed_again_is_kept_rather_than_bought_again() {
    for wanted_at in ["602s", "606s", "612s"] {
        let cluster = beside_a_busy_node(running("app", "node-2", "200m", "", "") + &deployment("web", 0, "3", ""));
        let outcome = play(&cluster, "30m", "", &[&scale(wanted_at, "web", 1)]);
        assert_eq!(resizes(&outcome, "ScaleUp"), [""; 0], "{wanted_at}");
        assert_eq!(times(&outcome, json!({"event": "NodeRemoved"})), [0.0; 0], "{wanted_at}");
        assert_eq!(ready(&outcome, "web"), 1, "{wanted_at}");
    }
}

#[test]
fn an_unready_node_goes_after_twenty_minutes() {
    for (settings, starts) in [("", vec![1200.0]), ("scaleDownUnreadyEnabled: false", vec![])] {
        let cluster = beside_a_busy_node(running("app", "node-2", "200m", "", ""));
        let outcome = play(&cluster, "1h", settings, &["{at: 0s, fail: {node: node-2}}"]);
        assert_eq!(times(&outcome, json!({"event": "ScaleDown"})), starts, "{settings}");
        assert_eq!(final_pool(&outcome, "general")["nodes"], 2 - starts.len(), "{settings}");
    }
}

#[test]
fn a_taint_that_a_crash_left_behind_is_cleared() {
    let step = "{at: 1m, taint: {node: node-1, taint: 'ToBeDeletedByClusterAutoscaler=1:NoSchedule'}}";
    let outcome = play(&beside_a_busy_node(String::new()), "2m", "", &[step]);
    assert_eq!(matching(&outcome, "nodes", json!({"node": "node-1", "taints": []})).len(), 1);
}

#[test]
fn a_pool_follows_a_days_rise_and_fall() {
    let steps = [scale("1h", "web", 20), scale("9h", "web", 12), scale("18h", "web", 3)];
    let outcome =
        play(&[general(3, 10), deployment("web", 3, "1500m", "")], "24h", "", &steps.each_ref().map(String::as_str));
    assert_eq!(resizes(&outcome, "ScaleUp"), ["general 3>10"]);
    assert_eq!(matching(&outcome, "pools", json!({"nodes": 3, "state": "Provisioned"})).len(), 1);
    assert!(times(&outcome, json!({"event": "PodUnschedulable"})).iter().all(|at| *at < 4000.0));
}
