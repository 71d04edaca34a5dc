//! The node controller. It looks every 5 s from time 0, and sees a change at the first look after it.

pub(crate) mod bench;
pub(crate) mod fixtures;
mod tolerations;

use remuda_engine::Action;
use remuda_model::Heartbeat;
use serde_json::{Value, json};

use self::bench::Bench;
use self::fixtures::*;
use crate::times;

const FAIL_MARKED: &str = "{at: 0s, fail: {selector: marked=y}}";

fn turned_unknown(outcome: &Value) -> Vec<f64> {
    times(outcome, json!({"event": "NodeCondition", "type": "Ready", "status": "Unknown"}))
}

fn no_execute(outcome: &Value, event: &str, key: &str) -> Vec<f64> {
    times(outcome, json!({"event": event, "taint": format!("node.kubernetes.io/{key}:NoExecute")}))
}

#[test]
fn a_silent_node_turns_unknown_at_the_first_look_after_its_grace_period() {
    let cases = [
        ("on a look", "v1.34.3", "", 10, 60.0),
        ("between looks", "v1.34.3", "", 11, 65.0),
        ("the first version with 50 s", "v1.32.0", "", 10, 60.0),
        ("an older version", "v1.31.9", "", 10, 50.0),
        ("a setting", "v1.31.9", "nodeMonitorGracePeriod: 20s", 10, 30.0),
        ("rare looks", "v1.34.3", "nodeMonitorPeriod: 45s", 10, 90.0),
        ("no pause between looks", "v1.34.3", "nodeMonitorPeriod: 0s", 11, 61.0),
    ];
    for (case, version, settings, at, unknown) in cases {
        let cluster =
            ["home", "other"].map(|name| node(name, "", "", &format!("nodeInfo: {{kubeletVersion: {version}}}")));
        let outcome = play(&cluster, settings, &[&format!("{{at: {at}s, fail: {{node: home}}}}")]);
        assert_eq!(turned_unknown(&outcome), [unknown], "{case}");
        assert_eq!(no_execute(&outcome, "TaintAdded", "unreachable"), [unknown], "{case}");
    }
}

#[test]
fn pods_are_marked_not_ready_only_when_their_node_goes_from_true_to_unknown() {
    let (fail, not_ready) = ("{at: 20s, fail: {node: home}}", "{at: 12s, notReady: {node: home}}");
    let cases: [(&str, &[&str], &[f64], f64); 3] = [
        ("silent", &[fail], &[70.0], 370.0),
        ("not ready", &[not_ready], &[], 315.0),
        ("not ready, then silent", &[not_ready, fail], &[], 315.0),
    ];
    for (case, steps, marked, evicted) in cases {
        let outcome = play(&[home_and_spares(1), pod("web", "", "")], "", steps);
        let mut unready = times(&outcome, json!({"event": "PodNotReady"}));
        unready.retain(|at| *at < evicted);
        assert_eq!(unready, marked, "{case}");
        assert_eq!(evictions(&outcome, "taint"), [evicted], "{case}");
    }
}

#[test]
fn a_node_that_recovers_in_time_keeps_its_pods() {
    let steps = ["{at: 0s, fail: {node: home}}", "{at: 202s, recover: {node: home}}"];
    let outcome = play(&[home_and_spares(1), pod("web", "", "")], "", &steps);
    assert_eq!(no_execute(&outcome, "TaintRemoved", "unreachable"), [205.0]);
    assert_eq!(evictions(&outcome, "taint"), [0.0; 0]);
    assert_eq!(final_taints(&outcome, "home"), [""; 0]);
}

#[test]
fn built_in_taints_follow_the_state_of_the_node() {
    let has = |kind: &str, status: &str| match kind {
        "Ready" => format!("conditions: [{{type: Ready, status: '{status}'}}]"),
        _ => format!("conditions: [{{type: Ready, status: 'True'}}, {{type: {kind}, status: '{status}'}}]"),
    };
    let by_hand = |taint: &str| format!("{{at: 1s, taint: {{node: home, taint: 'node.kubernetes.io/{taint}'}}}}");
    let fail = || "{at: 1s, fail: {node: home}}".to_owned();
    let unreachable = ["unreachable:NoExecute", "unreachable:NoSchedule"];
    let cases: [(String, String, &[&str]); 12] = [
        (has("MemoryPressure", "True"), "".into(), &["memory-pressure:NoSchedule"]),
        (has("KernelDeadlock", "True"), "".into(), &[]),
        (has("Ready", "False"), "".into(), &["not-ready:NoExecute", "not-ready:NoSchedule"]),
        (has("Ready", "Unknown"), "".into(), &unreachable),
        (has("Ready", "False"), fail(), &unreachable),
        (has("DiskPressure", "True"), fail(), &unreachable),
        (
            has("NetworkUnavailable", "True"),
            fail(),
            &["network-unavailable:NoSchedule", unreachable[0], unreachable[1]],
        ),
        ("".into(), "{at: 1s, cordon: {node: home}}".into(), &["unschedulable:NoSchedule"]),
        ("".into(), by_hand("disk-pressure:NoSchedule"), &[]),
        ("".into(), by_hand("unreachable:NoExecute"), &[]),
        ("".into(), by_hand("disk-pressure:NoExecute"), &["disk-pressure:NoExecute"]),
        (has("Ready", "Unknown"), by_hand("unreachable-"), &unreachable),
    ];
    for (status, step, taints) in cases {
        let outcome = play(&[node("home", "", "", &status), node("other", "", "", "")], "", &[&step]);
        assert_eq!(final_taints(&outcome, "home"), taints, "{status} {step}");
    }
}

#[test]
fn a_zone_taints_its_nodes_at_a_rate_that_depends_on_how_many_are_down() {
    let cases: [(&str, usize, usize, &str, &[f64]); 9] = [
        ("two of three", 3, 2, "", &[50.0, 60.0]),
        ("half", 6, 3, "", &[50.0, 60.0, 70.0]),
        ("just 55%", 20, 11, "", &[]),
        ("most of a small zone", 4, 3, "", &[]),
        ("most of a zone on the line", 4, 3, "largeClusterSizeThreshold: 4", &[]),
        ("most of a large zone", 4, 3, "largeClusterSizeThreshold: 3", &[50.0, 150.0, 250.0]),
        ("a higher threshold", 4, 3, "unhealthyZoneThreshold: 0.8", &[50.0, 60.0, 70.0]),
        ("the whole zone", 3, 3, "nodeEvictionRate: 0.5", &[50.0, 52.0, 54.0]),
        ("a rate of zero", 3, 1, "nodeEvictionRate: 0", &[]),
    ];
    for (case, nodes, down, settings, tainted) in cases {
        let outcome = play(&[zone("a", nodes, down), zone("b", 1, 0)], settings, &[FAIL_MARKED]);
        assert_eq!(no_execute(&outcome, "TaintAdded", "unreachable"), tainted, "{case}");
        assert_eq!(outcome["settled"], true, "{case}");
    }
}

#[test]
fn each_zone_has_a_limiter_of_its_own() {
    let outcome = play(&[zone("a", 3, 2), zone("b", 3, 2)], "", &[FAIL_MARKED]);
    assert_eq!(no_execute(&outcome, "TaintAdded", "unreachable"), [50.0, 50.0, 60.0, 60.0]);
}

#[test]
fn tainting_resumes_one_interval_after_the_brake_comes_off() {
    // A node that is deleted while it waits still takes the first turn.
    for (relief, tainted) in [("recover: {node: a-1}", [115.0, 125.0]), ("delete: {node: a-1}", [125.0, 135.0])] {
        let outcome = play(&[zone("a", 4, 3)], "", &[FAIL_MARKED, &format!("{{at: 102s, {relief}}}")]);
        assert_eq!(said(&outcome, "3 of 4 nodes in a are down"), [50.0], "{relief}");
        assert_eq!(said(&outcome, "back at its normal rate"), [105.0], "{relief}");
        assert_eq!(no_execute(&outcome, "TaintAdded", "unreachable"), tainted, "{relief}");
    }
}

#[test]
fn the_turn_of_a_deleted_node_passes_whether_or_not_another_waits() {
    // a-1 is tainted at 5 s, so the turns are at 15 s, which a-2 has, and 25 s.
    for (third_goes_down, tainted) in [(16, 25.0), (31, 35.0)] {
        let steps = format!(
            "{{at: 1s, notReady: {{selector: marked=y}}}}, {{at: 7s, delete: {{node: a-2}}}}, \
             {{at: {third_goes_down}s, notReady: {{node: a-3}}}}"
        );
        let outcome = play(&[zone("a", 6, 2)], "", &[&steps]);
        assert_eq!(no_execute(&outcome, "TaintAdded", "not-ready"), [5.0, tainted]);
    }
}

#[test]
fn with_every_node_down_the_taints_are_lifted_and_nothing_is_evicted() {
    let steps = ["{at: 0s, fail: {node: home}}", "{at: 100s, fail: {zone: spare}}"];
    let outcome = play(&[home_and_spares(1), pod("web", "", "")], "", &steps);
    assert_eq!(no_execute(&outcome, "TaintAdded", "unreachable"), [50.0]);
    assert_eq!(no_execute(&outcome, "TaintRemoved", "unreachable"), [150.0]);
    assert_eq!(said(&outcome, "every node is down"), [150.0]);
    assert_eq!(evictions(&outcome, "taint"), [0.0; 0]);
}

#[test]
fn an_excluded_node_does_not_count_as_up() {
    for (labels, tainted) in [("", &[50.0][..]), ("node.kubernetes.io/exclude-disruption: ''", &[])] {
        let outcome = play(&[zone("a", 1, 1), node("control", labels, "", "")], "", &[FAIL_MARKED]);
        assert_eq!(no_execute(&outcome, "TaintAdded", "unreachable"), tainted, "{labels}");
    }
}

#[test]
fn silence_is_counted_afresh_after_a_stale_view() {
    let mut bench = Bench::new(&[home_and_spares(1)], "");
    bench.edit_home(|node, now| node.heartbeat = Heartbeat::Last(now)).run_to(30).stall_to(200).run_to(1000);
    assert_eq!(bench.times(|action| matches!(action, Action::MarkNodeUnknown { .. })), [250.0]);
}

#[test]
fn marking_a_pod_not_ready_is_tried_again_at_the_next_look() {
    let mut bench = Bench::new(&[home_and_spares(1), pod("web", "", "")], "");
    bench.edit_home(|node, now| node.heartbeat = Heartbeat::Last(now));
    bench.run_to(51).edit_pod(|pod, _| pod.ready = true).run_to(100);
    assert_eq!(bench.times(|action| matches!(action, Action::MarkPodNotReady { .. })), [50.0, 55.0]);
}
