//! A `preStop` hook of unknown length makes a deadline unsure if that is shorter than its grace period.

use serde_json::Value;

use crate::kubelet::{container, node, web};
use crate::rehearse;

const UNKNOWN: &str = "exec: {command: [/bin/hand-over]}";

/// Its pods are on worker-1, may move to worker-2 from the first step on, and have ten minutes to stop.
fn play(kind: &str, replicas: u32, hook: &str, more: &str, rest: &str) -> Value {
    let spec =
        format!("terminationGracePeriodSeconds: 600, {}", container(&format!("lifecycle: {{preStop: {{{hook}}}}}")));
    let spare = node("worker-2", "a") + "spec: {unschedulable: true}\n";
    let cluster = node("worker-1", "a") + &spare + &web(kind, &format!("replicas: {replicas}"), &spec) + more;
    rehearse(&cluster, &format!("{{{}}}", rest.replace("steps: [", "steps: [{uncordon: {node: worker-2}}, ")))
}

fn results(outcome: &Value) -> Vec<&str> {
    outcome["expectations"].as_array().unwrap().iter().map(|it| it["result"].as_str().unwrap()).collect()
}

#[test]
fn a_drains_timeout_is_unsure_and_the_workloads_own_answers_are_not() {
    let profile = "settings: {workloads: [{match: {name: default/deploy/web}, shutdown: 30s}]},";
    let cases = [
        (UNKNOWN, "timeout: 2m", "", "inconclusive"),
        ("httpGet: {port: 80}", "timeout: 2m", "", "inconclusive"),
        (UNKNOWN, "", "duration: 2m,", "inconclusive"),
        (UNKNOWN, "timeout: 11m", "", "pass"),
        (UNKNOWN, "", "", "pass"),
        (UNKNOWN, "timeout: 2m", profile, "pass"),
        (UNKNOWN, "timeout: 1s", "", "fail"),
        ("sleep: {seconds: 30}", "timeout: 2m", "", "pass"),
    ];
    for (hook, timeout, more, drains) in cases {
        let expect = "[{drainCompletes: true}, {workload: deploy/web, recoversWithin: 1m}]";
        let rest = format!("{more} steps: [{{drain: {{node: worker-1, {timeout}}}}}], expect: {expect}");
        assert_eq!(results(&play("Deployment", 1, hook, "", &rest)), [drains, "pass"], "{hook}, {timeout}, {more}");
    }
}

#[test]
fn hooks_that_a_budget_puts_in_turn_add_up() {
    let budget = "--- {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, \
                  spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}}";
    for (more, timeout, result) in [("", "15m", "pass"), (budget, "15m", "inconclusive"), (budget, "25m", "pass")] {
        let rest =
            format!("steps: [{{drain: {{node: worker-1, timeout: {timeout}}}}}], expect: [{{drainCompletes: true}}]");
        assert_eq!(results(&play("StatefulSet", 2, UNKNOWN, more, &rest)), [result], "{timeout} {more}");
    }
}

#[test]
fn a_recovery_that_waits_for_the_hook_is_unsure() {
    let expect = ["recoversWithin: 1s", "recoversWithin: 5m", "recoversWithin: 11m", "minServing: 0"];
    let expect = expect.map(|promise| format!("{{workload: sts/web, {promise}}}")).join(", ");
    let outcome =
        play("StatefulSet", 1, UNKNOWN, "", &format!("steps: [{{drain: {{node: worker-1}}}}], expect: [{expect}]"));
    assert_eq!(results(&outcome), ["fail", "inconclusive", "pass", "pass"]);
}

#[test]
fn a_machine_that_goes_before_the_grace_period_is_over_makes_it_unsure() {
    let drained = |then: &str| format!("steps: [{{drain: {{node: worker-1}}}}, {{{then}: {{node: worker-1}}}}]");
    let graceful =
        |period| format!("settings: {{shutdownGracePeriod: {period}}}, steps: [{{shutdown: {{node: worker-1}}}}]");
    let cases = [
        (drained("at: 1m, shutdown"), true),
        (drained("at: 1m, terminate"), true),
        (drained("at: 1m, interrupt"), true),
        (drained("at: 11m, terminate"), false),
        (graceful("30s"), true),
        (graceful("10m"), false),
    ];
    for (rest, is_unsure) in cases {
        assert_eq!(play("StatefulSet", 1, UNKNOWN, "", &rest)["unsure"].is_array(), is_unsure, "{rest}");
    }
}

#[test]
fn a_tolerated_downtime_is_a_deadline_too() {
    for (most, is_unsure) in [("5m", true), ("15m", false)] {
        let settings = format!("{{workloads: [{{match: {{name: default/sts/web}}, maxDown: {most}}}]}}");
        let rest = format!("settings: {settings}, steps: [{{drain: {{node: worker-1}}}}]");
        assert_eq!(play("StatefulSet", 1, UNKNOWN, "", &rest)["unsure"].is_array(), is_unsure, "{most}");
    }
}
