use serde_json::json;

use super::*;
use crate::{times, workload};

fn roll(surge: u32, unavailable: u32) -> String {
    format!("{{at: 0s, roll: {{pool: general, maxSurge: {surge}, maxUnavailable: {unavailable}}}}}")
}

#[test]
fn a_roll_replaces_every_node_within_its_surge() {
    // Empty nodes drain in no time, so a roll takes one start-up of 90s for each batch.
    for (surge, unavailable, batches) in [(1, 0, 4), (2, 0, 2), (0, 1, 4), (0, 4, 1), (1, 1, 2), (9, 0, 1)] {
        let outcome = play(&[general(4, 4), nodes(4)], "1h", "", &[&roll(surge, unavailable)]);
        let (case, pool) = (format!("surge {surge}, unavailable {unavailable}"), final_pool(&outcome, "general"));
        assert_eq!(matching(&outcome, "nodes", json!({"node": "general-*"})).len(), 4, "{case}");
        assert_eq!((&pool["nodes"], &pool["state"]), (&json!(4), &json!("Provisioned")), "{case}");
        assert_eq!(pool["roll"]["took"], f64::from(batches) * 90.0, "{case}");
        let mut size = 4;
        for event in matching(&outcome, "timeline", json!({"event": "Node*"})) {
            size += i64::from(event["event"] == "NodeAdded") - i64::from(event["event"] == "NodeRemoved");
            assert!(
                (4 - i64::from(unavailable)..=4 + i64::from(surge)).contains(&size),
                "{case}: {size} nodes at {event}"
            );
        }
    }
}

#[test]
fn a_roll_keeps_to_budgets() {
    for (limit, least) in [(budget("web", "maxUnavailable: 1"), 5), (String::new(), 4)] {
        let outcome = play(&[general(3, 3), deployment("web", 6, "1500m", ""), limit], "1h", "", &[&roll(1, 0)]);
        assert_eq!(workload(&outcome, "default/Deployment/web")["minServing"], least);
        assert_eq!((ready(&outcome, "web"), &final_pool(&outcome, "general")["roll"]["nodesLeft"]), (6, &json!(0)));
    }
}

#[test]
fn a_roll_says_where_it_sticks() {
    let cluster = [general(3, 3), nodes(3), running("app", "node-2", "1", "", ""), budget("app", "minAvailable: 1")];
    let outcome = play(&cluster, "2h", "", &[&roll(1, 0)]);
    let rolled = &final_pool(&outcome, "general")["roll"];
    assert_eq!((&rolled["took"], &rolled["nodesLeft"]), (&json!(null), &json!(2)));
    assert_eq!(
        matching(rolled, "stuck", json!({"node": "node-2", "pod": "default/app-a", "budget": "default/app"})).len(),
        1
    );
    assert_eq!(times(&outcome, json!({"event": "PodEvicted"})), [0.0; 0]);
}

#[test]
fn a_roll_drains_nothing_while_no_replacement_can_be_had() {
    let cluster = [general(2, 2), deployment("web", 4, "1500m", "")];
    let outcome = play(&cluster, "20m", "", &["{at: 0s, stockOut: {pool: general, for: 1h}}", &roll(1, 0)]);
    assert_eq!(times(&outcome, json!({"event": "PodEvicted"})), [0.0; 0]);
    let rolled = &final_pool(&outcome, "general")["roll"];
    assert_eq!(matching(rolled, "stuck", json!({"reason": "its replacement cannot be launched*"})).len(), 1);
}

#[test]
fn a_roll_ends_whatever_is_on_the_nodes() {
    let tolerant = deployment("web", 3, "100m", ", tolerations: [{operator: Exists}]");
    let cases = [
        ("pods that tolerate the cordon", tolerant, "", None),
        ("a node that dies meanwhile", deployment("web", 3, "1", ""), "", Some("{at: 20s, fail: {node: general-3}}")),
        ("nodes that start at once", deployment("web", 3, "1", ""), "nodeStartup: 0s", None),
    ];
    for (case, web, settings, step) in cases {
        let first = roll(1, 0);
        let outcome =
            play(&[general(3, 3), web], "1h", settings, &[first.as_str()].into_iter().chain(step).collect::<Vec<_>>());
        assert!(final_pool(&outcome, "general")["roll"]["took"].is_number(), "{case}");
        assert_eq!((times(&outcome, json!({"event": "NodeAdded"})).len(), ready(&outcome, "web")), (3, 3), "{case}");
    }
}
