//! Every example, with the facts that it is there to show.
//!
//! Unless an example says otherwise, a node is Unknown 50 s after it falls silent, pods tolerate that for 300 s, a pod
//! starts in 5 s and stops in 2 s, the autoscaler scans every 10 s, and a node boots in 90 s.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::run::{column, items, matching, one, remuda, repository, times};

/// Plays a scenario, which must meet its own expectations and say these things.
#[track_caller]
fn play(scenario: &str, phrases: &[&str]) -> Value {
    let text = remuda(&format!("simulate examples/{scenario}")).exits(0).says(phrases);
    assert_eq!(text.err, "", "an example gives no warning");
    let outcome = remuda(&format!("simulate examples/{scenario} -o json")).json();
    assert!(!items(&outcome["expectations"]).is_empty(), "{scenario} expects nothing");
    outcome
}

/// The time, pool and sizes of each.
fn resizes(outcome: &Value, event: &str) -> Value {
    let events = matching(&outcome["timeline"], json!({"event": event}));
    items(&events).iter().map(|event| json!([event["at"], event["pool"], event["from"], event["to"]])).collect()
}

fn workload(outcome: &Value, name: &str) -> Value {
    one(&outcome["workloads"], json!({"workload": name}))
}

#[test]
fn every_example_is_played_here_and_listed_in_the_readme() {
    let examples = repository().join("examples");
    let (tests, readme) = (include_str!("examples.rs"), std::fs::read_to_string(examples.join("README.md")).unwrap());
    // The sandbox's tests run the commands of this page.
    let sessions = std::fs::read_to_string(repository().join("docs/sandbox.md")).unwrap();
    let names_in = |folder: &std::path::Path| -> Vec<String> {
        folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
    };
    for folder in names_in(&examples).iter().filter(|name| examples.join(name).is_dir()) {
        assert!(readme.contains(&format!("[{folder}]({folder})")), "the README does not list {folder}");
        let is_scenario = |file: &String| {
            std::fs::read_to_string(examples.join(folder).join(file)).is_ok_and(|text| text.contains("kind: Scenario"))
        };
        let scenarios: Vec<String> = names_in(&examples.join(folder)).into_iter().filter(is_scenario).collect();
        let is_used = !scenarios.is_empty()
            || tests.contains(&format!("-f examples/{folder} "))
            || sessions.contains(&format!("examples/{folder}/"));
        assert!(is_used, "no test uses {folder}");
        for file in scenarios {
            assert!(tests.contains(&format!("\"{folder}/{file}\"")), "no test plays {folder}/{file}");
        }
    }
}

#[test]
fn the_timeline_says_each_thing_once() {
    let cases = [
        ("kernel-deadlock/scenario.yaml", "0:10", 1),
        // The step, and the rule's answer to it.
        ("kernel-deadlock/scenario.yaml", "10:00", 2),
        // The drain begins; one pod is evicted, and replaced; two are held back.
        ("paced-drain/scenario.yaml", "0:00", 4),
        ("broken-disk/pending.yaml", "1:00", 1),
        ("broken-disk/pending.yaml", "2:00", 1),
        // The pool that grows, and the one that lost.
        ("cheaper-pool/scenario.yaml", "1:10", 2),
    ];
    for (scenario, time, lines) in cases {
        let text = remuda(&format!("simulate examples/{scenario}")).exits(0).out;
        let rest = text.lines().skip_while(|line| !line.trim_start().starts_with(time));
        let instant = rest.enumerate().take_while(|(at, line)| *at == 0 || line.starts_with("       "));
        assert_eq!(instant.count(), lines, "at {time} in:\n{text}");
    }
}

#[test]
fn like_drains_and_broken_budgets_are_folded() {
    let drains =
        remuda("simulate -f examples/faulty-detector/cluster.yaml --nodes 3 --drain worker-1 --drain worker-2");
    assert!(!drains.exits(0).says(&["are drained after"]).out.contains("completes in"));
    let zones = remuda("simulate -f examples/shop --fail-zone us-east-1a --fail-zone us-east-1b").exits(0).out;
    assert!(zones.matches("broke the budget").count() > 1, "{zones}");
    assert_eq!(zones.matches("budgets hold back only").count(), 1, "{zones}");
}

#[test]
fn the_shop_never_gets_its_database_back_from_a_silent_node() {
    let at_rest = remuda("simulate -f examples/shop -o json").json();
    let host = one(&at_rest["pods"], json!({"pod": "shop/db-0"}))["node"].clone();
    let failure = format!("simulate -f examples/shop --fail {}", host.as_str().unwrap());
    remuda(&failure).exits(0).says(&["takes down", "db-0 stays Terminating on a silent node", "out-of-service"]);
    let db = workload(&remuda(&format!("{failure} -o json")).json(), "shop/StatefulSet/db");
    assert_eq!((&db["minServing"], &db["recoveredAfter"]), (&json!(0), &Value::Null));
}

#[test]
fn a_pod_that_is_made_again_stays_off_its_tainted_node() {
    let outcome = play("broken-disk/pending.yaml", &["1 pod fits nowhere", "remuda explain --pending"]);
    assert_eq!(times(&outcome, json!({"event": "PodScheduled", "node": "worker-1"})), [10.0]);
    assert_eq!(times(&outcome, json!({"event": "PodTerminating"})), [120.0], "NoSchedule evicts nothing");
    assert_eq!(times(&outcome, json!({"event": "PodUnschedulable"})), [180.0]);
    assert_eq!(one(&outcome["pods"], json!({"pod": "default/webapp"}))["phase"], "Pending");
    remuda("explain pod/webapp --after examples/broken-disk/pending.yaml")
        .exits(0)
        .says(&["fits 0 of 3 nodes", "untolerated taint question-node=broken-disk:NoSchedule"]);
}

#[test]
fn that_pod_runs_with_a_toleration_or_without_the_taint() {
    let cases = [
        ("broken-disk/tolerated.yaml", json!(["question-node=broken-disk:NoSchedule"])),
        ("broken-disk/untainted.yaml", json!([])),
    ];
    for (scenario, taints) in cases {
        let outcome = play(scenario, &["4:05  webapp is Ready"]);
        assert_eq!(times(&outcome, json!({"event": "PodScheduled", "node": "worker-1"})), [10.0, 240.0], "{scenario}");
        assert_eq!(one(&outcome["nodes"], json!({"node": "worker-1"}))["taints"], taints, "{scenario}");
    }
}

#[test]
fn a_silent_node_loses_its_pod_after_the_grace_period_and_the_toleration() {
    let cases = [
        ("silent-node/defaults.yaml", 50.0, 300.0, "50s to notice, 5m toleration, 5s to start"),
        ("silent-node/tuned.yaml", 40.0, 60.0, "40s to notice, 1m toleration, 5s to start"),
    ];
    for (scenario, grace, toleration, why) in cases {
        let outcome = play(scenario, &["Losing worker-1 takes nothing down", "worker-1 turns Unknown", why]);
        let (unknown, evicted) = (10.0 + grace, 10.0 + grace + toleration);
        assert_eq!(times(&outcome, json!({"type": "Ready", "status": "Unknown"})), [unknown]);
        assert_eq!(times(&outcome, json!({"taint": "node.kubernetes.io/unreachable:NoExecute"})), [unknown]);
        assert_eq!(times(&outcome, json!({"event": "PodEvicted", "by": "taint"})), [evicted]);
        assert_eq!(times(&outcome, json!({"event": "PodReady"})), [evicted + 5.0]);
    }
}

#[test]
fn a_budget_over_one_replica_blocks_a_drain_and_that_is_said_at_once() {
    let said = ["The drain of worker-2 never completes.", "minAvailable 1 and only 1 pod", "cart: run 2 replicas"];
    let outcome = play("blocked-drain/scenario.yaml", &said);
    let drain = one(&outcome["drains"], json!({"state": "blocked"}));
    assert_eq!(column(&drain["blockers"], "budget"), ["default/cart"]);
    assert_eq!(times(&outcome, json!({"reason": "DrainStuck"})), [0.0]);
    assert!(times(&outcome, json!({"event": "PodEvicted", "workload": "default/Deployment/cart"})).is_empty());
}

#[test]
fn a_budget_paces_a_drain() {
    let said = ["The drain of worker-1 takes 1m12s.", "are held back by budget default/api"];
    let outcome = play("paced-drain/scenario.yaml", &said);
    // A replacement is Ready after 32 s, and kubectl asks again every 5 s.
    assert_eq!(times(&outcome, json!({"event": "PodEvicted", "by": "api"})), [0.0, 35.0, 70.0]);
    assert_eq!(one(&outcome["drains"], json!({"state": "completed"}))["endedAt"], 72.0);
    assert_eq!(workload(&outcome, "default/Deployment/api")["recoveredAfter"], 102.0);
}

#[test]
fn a_memory_hog_is_evicted_by_a_soft_and_then_by_a_hard_threshold() {
    let said = [
        "Node pressure evicts 2 pods.",
        "It uses 12Gi of memory, above its request of 1Gi",
        "The threshold is soft, and was met for 1m30s",
        "The threshold is hard",
    ];
    let outcome = play("memory-hog/scenario.yaml", &said);
    let evictions = matching(&outcome["timeline"], json!({"event": "PodEvicted", "by": "pressure"}));
    assert_eq!(column(&evictions, "at"), [60.0 + 90.0, 600.0]);
    assert_eq!(column(&evictions, "pod"), ["default/indexer-0"; 2]);
    assert_ne!(evictions[0]["node"], evictions[1]["node"]);
    // The condition is raised without waiting for the grace period, and trails a hard eviction.
    assert_eq!(times(&outcome, json!({"type": "MemoryPressure", "status": "True"})), [60.0, 608.0]);
}

#[test]
fn a_kernel_deadlock_is_tainted_drained_and_untainted() {
    let said = ["Condition rules act on worker-1, and undo that on recovery."];
    let outcome = play("kernel-deadlock/scenario.yaml", &said);
    assert_eq!(times(&outcome, json!({"taint": "example.com/deadlock:NoSchedule"})), [10.0 + 60.0, 600.0]);
    let evictions = matching(&outcome["timeline"], json!({"event": "PodEvicted", "by": "api", "node": "worker-1"}));
    assert_eq!(column(&evictions, "workload"), ["default/Deployment/web"; 2], "the DaemonSet's pod stays");
    assert_eq!(evictions[0]["at"], 70.0);
    assert_eq!(one(&outcome["nodes"], json!({"node": "worker-1"}))["taints"], json!([]));
}

#[test]
fn a_rule_stops_when_half_the_cluster_is_sick() {
    let outcome = play("faulty-detector/scenario.yaml", &["and then stop", "with 3 of 6 nodes sick"]);
    assert_eq!(times(&outcome, json!({"reason": "RemedyApplied"})), [30.0]);
    assert_eq!(times(&outcome, json!({"reason": "RemedyStopped"})), [300.0]);
    assert_eq!(items(&matching(&outcome["nodes"], json!({"taints": []}))).len(), 5);
}

#[test]
fn a_pool_follows_a_days_load() {
    let said = ["Pool general grows from 3 to 10 nodes, and shrinks to 3.", "from 6 to 10 for default/web-"];
    let outcome = play("daily-load/scenario.yaml", &said);
    let hour = 3600.0;
    // Three pods fit a node, so 18 need 6 nodes and 30 need 10.
    let growth = json!([[7.0 * hour + 10.0, "general", 3, 6], [12.0 * hour + 10.0, "general", 6, 10]]);
    assert_eq!(resizes(&outcome, "ScaleUp"), growth);
    // The first scan that finds a node unneeded starts its ten minutes.
    let removals = times(&outcome, json!({"event": "ScaleDown"}));
    assert_eq!([removals[0], removals[removals.len() - 1]], [18.0 * hour + 610.0, 22.0 * hour + 610.0]);
    let pool = one(&outcome["pools"], json!({"nodes": 3, "state": "Provisioned"}));
    // 3 nodes for 7 hours, 6 for 5, 10 for 6, 4 for 4 and 3 for 2. Booting takes a little off, and waiting adds more.
    let hours = pool["nodeHours"].as_f64().unwrap();
    assert!((133.0..135.0).contains(&hours), "{hours}");
    assert!((pool["usd"].as_f64().unwrap() - hours * 0.192).abs() < 0.01, "{pool}");
}

#[test]
fn the_cheaper_instance_type_wins() {
    // Two r5.xlarge at $0.252 an hour, against two c5.xlarge at $0.17.
    let loser = "pool memory lost on price ($0.504 an hour for 6 pods, against $0.340 an hour for 6 pods)";
    let outcome = play("cheaper-pool/scenario.yaml", &["Pool compute grows from 0 to 2 nodes.", loser]);
    assert_eq!(resizes(&outcome, "ScaleUp"), json!([[70.0, "compute", 0, 2]]));
    assert_eq!(items(&one(&outcome["timeline"], json!({"event": "ScaleUp"}))["pods"]).len(), 6);
    assert_eq!(times(&outcome, json!({"event": "NodeAdded"})), [70.0 + 90.0; 2]);
}

#[test]
fn a_pool_that_a_manifest_adds_takes_the_waiting_pods() {
    let said = ["no pool grows for default/reports-", "pool general would not fit (lacks the label role=batch"];
    let outcome = play("second-pool/scenario.yaml", &said);
    // Two pods of 3 CPUs fit a node of 8.
    assert_eq!(resizes(&outcome, "ScaleUp"), json!([[300.0, "batch", 0, 2]]));
    assert_eq!(times(&outcome, json!({"pool": "batch", "state": "Resizing"})), [300.0]);
    assert_eq!(times(&outcome, json!({"pool": "batch", "state": "Provisioned"})).last(), Some(&390.0));
    let added = matching(&outcome["nodes"], json!({"pool": "batch"}));
    assert_eq!(column(&added, "taints"), [&json!(["dedicated=batch:NoSchedule"]); 2]);
}

#[test]
fn a_lost_zone_is_bought_again_elsewhere() {
    let outcome = play("lost-zone/scenario.yaml", &["Losing zone us-east-1a", "pool zone-a has no zone that is up"]);
    // A zone's nodes are tainted 10 s apart, and each one's pods cause a scale-up at the scan after their eviction.
    let evicted: BTreeSet<i64> = times(&outcome, json!({"by": "taint"})).into_iter().map(|at| at as i64).collect();
    assert_eq!(evicted, BTreeSet::from([350, 360]));
    let added = matching(&outcome["timeline"], json!({"event": "NodeAdded"}));
    assert_eq!(column(&added, "at"), [360.0 + 90.0, 370.0 + 90.0]);
    assert!(column(&added, "pool").iter().all(|pool| *pool != "zone-a"), "{added}");
    assert_eq!(workload(&outcome, "default/Deployment/web")["recoveredAfter"], 465.0);
}

#[test]
fn an_edit_to_a_node_pool_replaces_each_node_and_saves_a_fifth() {
    let outcome = play("nodepool-edit/scenario.yaml", &["has drifted", "now $0.46 an hour"]);
    assert_eq!(column(&outcome["nodes"], "instanceType"), ["m6g.xlarge"; 3]);
    // The budget allows one node at a time, so each boots only once the last has been drained.
    let added = times(&outcome, json!({"event": "NodeAdded"}));
    assert!(added.len() == 3 && added.windows(2).all(|pair| pair[1] - pair[0] > 90.0), "{added:?}");
    assert_eq!(times(&outcome, json!({"by": "drift", "workload": "default/Deployment/web"})).len(), 6);
    assert_eq!(workload(&outcome, "default/Deployment/ledger")["minServing"], 0);
}

#[test]
fn losing_every_spot_node_takes_down_what_no_zone_does() {
    let outcome = play("spot-loss/scenario.yaml", &["takes down"]);
    assert_eq!(times(&outcome, json!({"by": "interruption"})), [0.0; 3 + 2]);
    assert_eq!(times(&outcome, json!({"event": "NodeAdded"})), [90.0; 3]);
    assert_eq!(workload(&outcome, "default/Deployment/search")["downSeconds"], 90.0 + 5.0);

    let outages = |flags: &str| {
        let found = remuda(&format!("sweep -f examples/spot-loss/cluster.yaml {flags} --no-remedies -o json")).json();
        let outages = matching(&found["findings"], json!({"problem": "outage"}));
        items(&outages).iter().map(|it| json!([it["workload"], it["targets"]])).collect::<Value>()
    };
    assert_eq!(outages("--each capacity-type --event interrupt"), json!([["default/Deployment/search", ["spot"]]]));
    assert_eq!(
        outages("--each-label eks.amazonaws.com/capacityType"),
        json!([["default/Deployment/search", ["SPOT"]]])
    );
    assert_eq!(outages("--each zone --event interrupt"), json!([]));
}

#[test]
fn a_budget_blocks_an_upgrade() {
    let said = ["The roll of pool general sticks at", "is held by budget default/cart", "cart: run 2 replicas"];
    let outcome = play("blocked-upgrade/scenario.yaml", &said);
    let roll = &outcome["pools"][0]["roll"];
    let cart = one(&outcome["pods"], json!({"workload": "default/Deployment/cart", "ready": true}));
    let snag = one(&roll["stuck"], json!({"budget": "default/cart"}));
    assert_eq!((&snag["pod"], &snag["node"]), (&cart["pod"], &cart["node"]));
    assert_eq!((&roll["took"], &outcome["endedBy"]), (&Value::Null, &json!("blockedDrain")));
    assert_eq!(times(&outcome, json!({"reason": "DrainStarted"}))[0], 90.0, "the surge node boots first");
}
