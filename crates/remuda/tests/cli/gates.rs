//! What a gate makes of doubt, and of a baseline.

use serde_json::json;

use crate::manifests::{deployment, nodes, scenario};
use crate::run::{Folder, items, matching, one};

fn unmodelled(name: &str) -> String {
    deployment(name, 2, "schedulerName: volcano")
}

#[test]
fn a_doubt_fails_a_gate_until_it_is_allowed_or_in_the_baseline() {
    let cluster = nodes(&["a1", "a2", "b1"]) + &unmodelled("web");
    let folder = Folder::with(&[("cluster.yaml", &cluster), ("more.yaml", &unmodelled("api"))]);
    let sweep = |flags: &str| folder.remuda(&format!("sweep -f cluster.yaml --no-remedies {flags}"));
    let found = sweep("-o json").json();
    let unsure: Vec<bool> = items(&found["cases"]).iter().map(|case| case["unsure"].is_array()).collect();
    assert_eq!(unsure, [true, true, false], "the node with none of its pods stays sure");
    folder.write("known.json", found.to_string());
    sweep("--fail-on outage --junit junit.xml")
        .exits(1)
        .says(&["may end otherwise"])
        .complains(&["volcano", "--allow-unmodelled"]);
    assert!(folder.read("junit.xml").contains("failures=\"1\""));
    sweep("--fail-on outage --allow-unmodelled").exits(0);
    sweep("--baseline known.json").exits(0);
    sweep("--baseline known.json --fail-on outage -f more.yaml").exits(1);
}

#[test]
fn a_known_finding_is_new_once_its_downtime_has_doubled() {
    let folder = Folder::with(&[("cluster.yaml", &(nodes(&["a1", "b1"]) + &deployment("web", 1, "")))]);
    let sweep = |flags: &str| folder.remuda(&format!("sweep -f cluster.yaml --event drain --no-remedies {flags}"));
    folder.write("known.json", sweep("--set podStartup=10s -o json").exits(0).out);
    sweep("--baseline known.json --set podStartup=19s").exits(0);
    sweep("--baseline known.json --set podStartup=20s").exits(1).says(&["worse than in the baseline"]);
}

#[test]
fn only_a_duration_from_a_flag_cuts_a_rehearsal_short() {
    let spec = "steps: [{fail: {node: a1}}], expect: [{workload: deploy/web, minServing: 1}]";
    let folder = Folder::with(&[
        ("cluster.yaml", &(nodes(&["a1", "b1"]) + &deployment("web", 2, ""))),
        ("open.yaml", &scenario(spec)),
        ("brief.yaml", &scenario(&format!("duration: 2m, {spec}"))),
    ]);
    let simulate = |flags: &str| folder.remuda(&format!("simulate -f cluster.yaml {flags}"));
    simulate("brief.yaml").exits(0);
    simulate("open.yaml --duration 2m").exits(1).says(&["cut short by --duration"]);
    simulate("open.yaml --duration 10m").exits(0);
}

#[test]
fn a_manifest_that_waits_for_its_pool_to_grow_is_judged_once_it_runs() {
    let pool = "{apiVersion: multicloud.cluster.gke.io/v1, kind: AWSNodePool, metadata: {name: general}, spec: {clusterName: c, \
        version: 1.34.3, region: us-east-1, subnetID: subnet-1, instanceType: m5.xlarge, minNodeCount: 1, maxNodeCount: 3}}\n";
    let large = |name| deployment(name, 1, "").replace("cpu: '1'", "cpu: '3'");
    let folder = Folder::with(&[("pool.yaml", pool), ("apps.yaml", &(large("web") + &large("api")))]);
    let found = folder.remuda("sweep -f pool.yaml -f apps.yaml --no-remedies -o json").json();
    assert_eq!(matching(&found["findings"], json!({"problem": "neverStarts"})), json!([]));
    for name in ["web", "api"] {
        one(&found["findings"], json!({"id": format!("outage:default/Deployment/{name}")}));
    }
}

#[test]
fn a_manifest_that_never_starts_has_not_recovered() {
    let cluster = nodes(&["a1"]) + &deployment("web", 1, "nodeSelector: {gpu: a100}");
    let folder = Folder::with(&[
        ("cluster.yaml", &cluster),
        ("s.yaml", &scenario("expect: [{workload: deploy/web, recoversWithin: 1h}]")),
    ]);
    folder.remuda("simulate s.yaml -f cluster.yaml").exits(1).says(&["cannot start all its pods"]);
}
