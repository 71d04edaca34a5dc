//! What a profile says of a workload, and what follows from it.

use serde_json::{Value, json};

use crate::pinned::{deployment, nodes, owner};
use crate::{rehearse, try_rehearse, workload};

const LEDGER: &str = "default/StatefulSet/ledger";

fn lose_n1(workloads: &str, profiles: &str) -> Value {
    rehearse(
        &(nodes(3) + workloads),
        &format!("{{settings: {{workloads: [{profiles}]}}, steps: [{{fail: {{node: n1}}}}]}}"),
    )
}

#[test]
fn an_annotation_wins_over_a_setting_and_that_over_what_is_built_in() {
    let ledger = |image| owner("StatefulSet", "ledger", image, &[1, 1, 2, 2, 3]);
    let annotated = ledger("etcd")
        .replace("{name: ledger}, spec", "{name: ledger, annotations: {remuda.dev/min-serving: 80%}}, spec");
    let cases = [
        (ledger("ledger"), "", None),
        (ledger("quay.io/coreos/etcd:v3.6.4"), "", Some(3)),
        (ledger("bitnami/zookeeper@sha256:0f"), "", Some(3)),
        (ledger("example.com/etcd-backup:1"), "", None),
        (ledger("etcd"), "{match: {name: sts/ledger}, minServing: 2}", Some(2)),
        (annotated, "{match: {name: sts/ledger}, minServing: 2}", Some(4)),
        (ledger("broker"), "{match: {image: '*/broker:*'}, minServing: majority}", Some(3)),
        (ledger("broker"), "{match: {namespace: 'def*', selector: app=ledger}, minServing: 50%}", Some(3)),
        (ledger("broker"), "{match: {name: default/deploy/ledger}, minServing: 5}", None),
    ];
    for (manifest, profiles, quorum) in cases {
        let outcome = lose_n1(&manifest, profiles);
        let ledger = workload(&outcome, LEDGER);
        assert_eq!(
            (&ledger["quorum"], &ledger["harm"]["outage"]),
            (&json!(quorum), &json!(quorum > Some(3))),
            "{profiles} {manifest}"
        );
    }
}

#[test]
fn a_workload_is_down_for_as_long_as_anything_that_it_needs() {
    let all = deployment("cache", "cache", &[1]) + &deployment("api", "api", &[2]) + &deployment("web", "web", &[3]);
    let ring = "{match: {name: api}, needs: [deploy/cache, deploy/web]}, {match: {name: web}, needs: [deploy/api]}";
    let outcome = lose_n1(&all, ring);
    for name in ["default/Deployment/api", "default/Deployment/web"] {
        let dependent = workload(&outcome, name);
        assert_eq!(
            (&dependent["minReady"], &dependent["minServing"], &dependent["recoveredAfter"]),
            (&json!(1), &json!(0), &json!(355.0))
        );
        assert_eq!(dependent["harm"]["down"], json!([{"cause": "dependency", "seconds": 355.0}]));
    }
}

#[test]
fn start_and_stop_times_are_the_workloads_own() {
    let cluster = nodes(2) + &owner("StatefulSet", "ledger", "ledger", &[1]) + &deployment("web", "web", &[1]);
    let spec = "{settings: {podStartup: 7s, workloads: [{match: {name: ledger}, startup: 4m, shutdown: 20m}]}, steps: [{drain: {node: n1}}]}";
    let outcome = rehearse(&cluster, spec);
    // It is killed after its grace period of 30 s.
    assert_eq!(workload(&outcome, LEDGER)["recoveredAfter"], 270.0);
    assert_eq!(workload(&outcome, "default/Deployment/web")["recoveredAfter"], 7.0);
}

#[test]
fn a_profile_that_misses_its_mark_is_named() {
    let outcome = lose_n1(
        &deployment("web", "web", &[2]),
        "{match: {name: wbe}, ignore: true}, {match: {name: web}, needs: [sts/ledger]}",
    );
    assert_eq!(
        outcome["unmodelled"],
        json!(["default/Deployment/web needs default/StatefulSet/ledger, which is not in the input"])
    );
    assert!(outcome["assumptions"].to_string().contains("wbe"), "{}", outcome["assumptions"]);
}

#[test]
fn a_mistake_in_a_profile_is_refused() {
    let cases = [
        ("{minServing: 2}", "needs a match"),
        ("{match: {name: null}, ignore: true}", "every workload"),
        ("{match: {nam: web}}", "no field \"nam\""),
        ("{match: {name: web}, minserving: 2}", "no field \"minserving\""),
        ("{match: {name: web}, minServing: most}", "\"majority\""),
        ("{match: {name: web}, needs: [ledger]}", "is not a workload such as"),
        ("{match: {name: web}, startup: {minutes: 4}}", "a value or a list"),
    ];
    for (profile, wanted) in cases {
        let faults = try_rehearse(&nodes(1), &format!("{{settings: {{workloads: [{profile}]}}}}")).unwrap_err();
        assert!(faults[0].message().contains(wanted), "{profile}: {}", faults[0].message());
    }
}
