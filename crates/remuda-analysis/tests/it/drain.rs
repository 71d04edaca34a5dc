//! Drains and budgets. What a budget allows was asked of a 1.34 control plane.

use serde_json::{Value, json};

use crate::lifecycle::fixtures::*;
use crate::{matching, times};

const DRAIN: &str = "{at: 10s, drain: {node: home}}";

fn web(kind: &str, replicas: u32, limit: &str) -> String {
    owner(kind, "web", replicas, "") + &budget("web", "web", limit)
}

/// Pods of `web`, each with this metadata.
fn web_pods(count: usize, metadata: &str) -> String {
    (0..count).map(|n| pod(&format!("web-{n}"), &format!("labels: {{app: web}}, {metadata}"), "")).collect()
}

fn reasons(outcome: &Value) -> String {
    outcome["drains"][0]["blockers"].to_string()
}

#[test]
fn a_drain_takes_what_a_budget_allows() {
    let operator = "ownerReferences: [{apiVersion: example.com/v1, kind: Thing, name: web, uid: u, controller: true}]";
    let cases = [
        (web("Deployment", 5, "minAvailable: 2"), 3),
        (web("Deployment", 5, "minAvailable: 50%"), 2),
        (web("Deployment", 5, "minAvailable: 0"), 5),
        (web("Deployment", 5, "maxUnavailable: 1"), 1),
        (web("Deployment", 5, "maxUnavailable: 30%"), 2),
        (web("Deployment", 5, "maxUnavailable: 9"), 5),
        (web("Deployment", 5, ""), 0),
        (web("StatefulSet", 3, "maxUnavailable: 2"), 2),
        (web("Job", 2, "minAvailable: 1"), 1),
        (web("Job", 2, "minAvailable: 10%"), 0),
        (web("Job", 2, "maxUnavailable: 1"), 0),
        (web_pods(2, "") + &budget("web", "web", "minAvailable: 1"), 1),
        (web_pods(2, "") + &budget("web", "web", "maxUnavailable: 100%"), 0),
        // The bare pod counts as healthy, but not as expected.
        (web_pods(1, "") + &web("Deployment", 2, "maxUnavailable: 0"), 1),
        (web_pods(3, operator) + &budget("web", "web", "maxUnavailable: 1"), 1),
    ];
    for (workload, evicted) in cases {
        // The replacements have nowhere to go.
        let outcome = play(&[home_and_spares(0), workload.clone()], "", &[DRAIN]);
        assert_eq!(evictions(&outcome, "api"), vec![10.0; evicted], "{workload}");
    }
}

#[test]
fn a_pod_that_is_not_ready_goes_if_its_budget_is_met_or_says_so() {
    let cases = [
        ("minAvailable: 1", 0),
        ("minAvailable: 1, unhealthyPodEvictionPolicy: AlwaysAllow", 1),
        ("minAvailable: 0", 0),
        ("maxUnavailable: 1", 0),
    ];
    for (limit, evicted) in cases {
        let steps = ["{at: 0s, fail: {node: home}}", "{at: 60s, drain: {node: home, timeout: 20s}}"];
        let outcome = play(&[home_and_spares(1), web("Deployment", 1, limit)], "", &steps);
        assert_eq!(evictions(&outcome, "api"), vec![60.0; evicted], "{limit}");
    }
}

#[test]
fn a_drain_that_was_refused_a_pod_goes_on_asking_for_its_name() {
    // At the next try the successor is still Pending on a spare, so no budget protects it.
    for (kind, evicted) in [("StatefulSet", &[25.0][..]), ("Deployment", &[])] {
        let steps = [OPEN_SPARES, DRAIN, "{at: 21s, taint: {node: home, taint: 'retired:NoExecute'}}"];
        let outcome = play(&[home_and_spares(1), web(kind, 1, "minAvailable: 1")], "", &steps);
        assert_eq!(evictions(&outcome, "taint"), [21.0], "{kind}");
        assert_eq!(evictions(&outcome, "api"), evicted, "{kind}");
        assert_eq!(outcome["drains"][0]["state"], "completed", "{kind}");
    }
}

#[test]
fn a_pod_that_has_not_started_needs_no_permission() {
    let cluster = [home_and_spares(1), web("Deployment", 0, "maxUnavailable: 0"), budget("again", "web", "")];
    let steps = [
        "{at: 0s, fail: {node: home}}",
        "{at: 5s, scale: {workload: default/Deployment/web, replicas: 1}}",
        "{at: 10s, drain: {node: home, timeout: 20s}}",
    ];
    assert_eq!(evictions(&play(&cluster, "", &steps), "api"), [10.0]);
}

#[test]
fn a_budget_paces_a_drain() {
    let outcome = play(&[home_and_spares(1), web("Deployment", 3, "maxUnavailable: 1")], "", &[OPEN_SPARES, DRAIN]);
    // Each replacement is Ready after 12 s, which the third retry finds.
    assert_eq!(evictions(&outcome, "api"), [10.0, 25.0, 40.0]);
    assert_eq!(times(&outcome, json!({"event": "EvictionBlocked", "budget": "default/web"})), [10.0, 10.0]);
    assert_eq!(matching(&outcome, "drains", json!({"state": "completed", "endedAt": 40})).len(), 1);
    assert_eq!(said(&outcome, "can never end"), [0.0; 0]);
}

#[test]
fn a_drain_that_can_never_end_says_so_at_once() {
    let cases = [
        (web("Deployment", 1, "minAvailable: 1"), "budget default/web, which has none to spare with minAvailable 1"),
        (web("Deployment", 3, "minAvailable: 90%"), "with minAvailable 90% and only 3 pods"),
        (web("Deployment", 3, "maxUnavailable: 0"), "allows no eviction with maxUnavailable 0"),
        (web("Deployment", 3, ""), "sets neither minAvailable nor maxUnavailable"),
        (web("Job", 2, "maxUnavailable: 1"), "default/Job/web has none"),
        (web_pods(2, "") + &budget("web", "web", "minAvailable: 50%"), "pods with no owner have none"),
        (web_pods(2, "") + &budget("web", "web", "minAvailable: 1"), "with minAvailable 1 and only 1 pod"),
        (
            web("Deployment", 1, "minAvailable: 0") + &budget("again", "web", "minAvailable: 0"),
            "is under budgets default/again and default/web",
        ),
    ];
    for (workload, words) in cases {
        let outcome = play(&[home_and_spares(1), workload], "", &[OPEN_SPARES, DRAIN]);
        assert_eq!(said(&outcome, "can never end: default/web-"), [10.0], "{words}");
        assert!(reasons(&outcome).contains(words), "{words}: {}", reasons(&outcome));
    }
}

#[test]
fn a_drain_is_not_called_endless_if_a_taint_will_take_the_pod() {
    let steps = [OPEN_SPARES, "{at: 1s, notReady: {node: home}}", DRAIN];
    let outcome = play(&[home_and_spares(1), web("Deployment", 1, "minAvailable: 1")], "", &steps);
    assert_eq!(said(&outcome, "can never end"), [0.0; 0]);
    assert_eq!(matching(&outcome, "drains", json!({"state": "completed", "endedAt": 305})).len(), 1);
}

#[test]
fn a_drain_that_still_waits_at_the_end_is_explained() {
    let forever = "tolerations: [{operator: Exists, effect: NoExecute}]";
    let silent = ["{at: 0s, fail: {node: home}}", "{at: 60s, drain: {node: home}}"];
    let cases: [(String, &[&str], &str); 3] = [
        (web("Deployment", 2, "maxUnavailable: 1"), &[DRAIN], "fits on no node"),
        (owner("Deployment", "web", 2, forever) + &budget("web", "web", "minAvailable: 1"), &silent, "are not Ready"),
        (owner("Deployment", "web", 1, ""), &silent, "stays Terminating, since its node is silent"),
    ];
    for (workload, steps, words) in cases {
        let outcome = play(&[home_and_spares(1), workload], "", steps);
        assert_eq!(outcome["drains"][0]["state"], "blocked", "{words}");
        assert!(reasons(&outcome).contains(words), "{words}: {}", reasons(&outcome));
    }
}

#[test]
fn a_later_step_frees_a_drain_unless_it_has_given_up() {
    let cases: [(&str, &[f64], &str); 3] =
        [("10m", &[115.0], "completed"), ("0s", &[115.0], "completed"), ("1m", &[], "timedOut")];
    for (timeout, evicted, state) in cases {
        let drain = format!("{{at: 10s, drain: {{node: home, timeout: {timeout}}}}}");
        let steps = [OPEN_SPARES, &drain, "{at: 100s, scale: {workload: default/Deployment/web, replicas: 2}}"];
        let outcome = play(&[home_and_spares(1), web("Deployment", 1, "minAvailable: 1")], "", &steps);
        assert_eq!(evictions(&outcome, "api"), evicted, "{timeout}");
        assert_eq!(outcome["drains"][0]["state"], state, "{timeout}");
        assert_eq!(final_taints(&outcome, "home"), ["unschedulable:NoSchedule"], "{timeout}");
    }
}

#[test]
fn a_pod_under_two_budgets_fails_the_drain_once_the_others_are_gone() {
    let paced = owner("Deployment", "api", 2, "") + &budget("api", "api", "maxUnavailable: 1");
    let doubled = web("Deployment", 1, "minAvailable: 0") + &budget("again", "web", "minAvailable: 0");
    let outcome = play(&[home_and_spares(1), paced, doubled], "", &[OPEN_SPARES, DRAIN]);
    assert_eq!(evictions(&outcome, "api"), [10.0, 25.0]);
    assert_eq!(matching(&outcome, "drains", json!({"state": "failed", "endedAt": 25})).len(), 1);
}

#[test]
fn daemon_and_mirror_pods_stay() {
    let mirror = pod("etcd-home", "annotations: {kubernetes.io/config.mirror: abc}", "");
    let cluster = [home_and_spares(0), mirror, owner("DaemonSet", "logs", 0, "")];
    let outcome = play(&cluster, "", &["{at: 10s, drain: {node: home, force: false}}"]);
    assert_eq!(matching(&outcome, "pods", json!({"node": "home", "ready": true})).len(), 2);
    assert_eq!(outcome["drains"][0]["state"], "completed");
}

#[test]
fn bare_pods_and_local_data_go_with_a_warning_or_stop_the_drain() {
    let scratch = owner("StatefulSet", "cache", 1, "volumes: [{name: tmp, emptyDir: {}}]");
    let cluster = [home_and_spares(1), pod("lone", "", ""), scratch];
    let outcome = play(&cluster, "", &[DRAIN]);
    assert_eq!(evictions(&outcome, "api"), [10.0, 10.0]);
    assert!(warns(&outcome, "default/lone") && warns(&outcome, "default/cache-0"), "{}", outcome["warnings"]);

    for (option, words) in
        [("force", "nothing would replace default/lone"), ("deleteEmptyDirData", "default/cache-0 would lose")]
    {
        let outcome = play(&cluster, "", &[&format!("{{at: 10s, drain: {{node: home, {option}: false}}}}")]);
        assert_eq!(evictions(&outcome, "api"), [0.0; 0], "{option}");
        assert_eq!(said(&outcome, words), [10.0], "{option}");
        assert_eq!(outcome["drains"][0]["state"], "failed", "{option}");
        assert_eq!(final_taints(&outcome, "home"), ["unschedulable:NoSchedule"], "{option}");
    }
}
