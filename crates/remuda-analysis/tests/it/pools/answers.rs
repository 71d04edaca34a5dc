use remuda_engine::Settings;
use remuda_engine::capacity::{Hold, Keep, explain_node};
use serde_json::json;

use super::*;

#[test]
fn a_scale_up_names_its_pods_and_why_each_other_pool_lost() {
    let cluster = [
        pool("cheap", "c5.xlarge", 0, 5, ""),
        pool("dear", "m5.xlarge", 0, 5, ""),
        pool("fixed", "t3.medium", 0, 0, ""),
        pool("small", "m5.large", 0, 5, ""),
        pool("tainted", "c5.xlarge", 0, 5, ", taints: [{key: gpu, effect: NoSchedule}]"),
        deployment("web", 0, "3", ""),
    ];
    let outcome = play(&cluster, "5m", "", &[&scale("1m", "web", 1)]);
    let [message] = messages(&outcome, json!({"event": "ScaleUp", "pool": "cheap"}))[..] else { panic!("{outcome}") };
    let parts = [
        "default/web-",
        "dear lost on price ($0.192 an hour for 1 pod, against $0.170 an hour for 1 pod)",
        "fixed is fixed at 0 nodes",
        "small would not fit (1070m short of cpu",
        "tainted would not fit (untolerated taint gpu:NoSchedule)",
    ];
    parts.into_iter().for_each(|part| assert!(message.contains(part), "{part} is not in: {message}"));
}

#[test]
fn a_pod_that_causes_no_scale_up_says_why_once() {
    let cluster = [
        general(1, 2),
        pool("small", "m5.large", 0, 5, ""),
        deployment("web", 0, "3", ""),
        deployment("other", 0, "10m", ""),
    ];
    let outcome =
        play(&cluster, "1h", "", &[&scale("1m", "web", 3), &scale("20m", "other", 1), &scale("30m", "other", 2)]);
    let [message] = messages(&outcome, json!({"event": "NoScaleUp"}))[..] else { panic!("{outcome}") };
    assert!(message.contains("general is at its maximum of 2; small would not fit"), "{message}");
    assert_eq!(message.matches("default/web-").count(), 1, "two of the three have a node: {message}");
}

#[test]
fn a_run_is_costed_by_the_node_hour() {
    // One m5.xlarge for two hours and one for the last of them, at $0.192. Half of the first is requested.
    let (_file, step) = apply("58m", &general(2, 2));
    let cluster = [general(1, 1), nodes(1), running("app", "node-1", "1950m", "", "")];
    let outcome = play(&cluster, "2h", "nodeStartup: 2m", &[&step]);
    let sizes = json!([{"at": 0.0, "nodes": 1}, {"at": 3600.0, "nodes": 2}]);
    let wanted = json!({"nodeHours": 3.0, "usd": 0.576, "usdPerHour": 0.384, "unrequestedShare": 0.6667, "unrequestedUsd": 0.384, "sizes": sizes});
    assert_eq!(matching(&outcome, "pools", wanted).len(), 1, "{}", outcome["pools"]);
}

#[test]
fn workloads_that_request_nothing_are_named() {
    let outcome = play(&[general(1, 3), deployment("ghost", 2, "0", ""), deployment("web", 1, "1", "")], "1m", "", &[]);
    let assumptions = outcome["assumptions"].to_string();
    assert!(assumptions.contains("requests: default/Deployment/ghost\""), "{assumptions}");
}

#[test]
fn a_node_is_explained_pod_by_pod() {
    let cluster = [
        general(1, 5),
        nodes(2),
        running("anchor", "node-1", "3", "", ""),
        running("big", "node-2", "1", "", ""),
        running("free", "node-2", "100m", "", ""),
        running("guarded", "node-2", "100m", "", "") + &budget("guarded", "minAvailable: 1"),
        bare("lone", "node-2", "100m", "", ""),
    ];
    let loaded = remuda_load::load_text("cluster.yaml", &cluster.concat(), &Default::default()).unwrap();
    let explain = |name: &str| {
        explain_node(&loaded.cluster, &Settings::default(), loaded.cluster.node_id(name.into()).unwrap(), loaded.start)
            .unwrap()
    };
    let idle = explain("node-2");
    let holds: Vec<_> =
        idle.pods.iter().map(|pod| (pod.blocks_scale_down.clone(), pod.blocks_drain.is_some())).collect();
    assert!(
        matches!(
            holds[..],
            [
                (Some(Hold::NoRoom), false),
                (None, false),
                (Some(Hold::Budget(_)), true),
                (Some(Hold::NoController), false)
            ]
        ),
        "{holds:?}"
    );
    assert_eq!(idle.pods[1].to_string(), "would move to node-1");
    assert_eq!((idle.can_drain(), idle.can_scale_down(), idle.usd_per_hour), (false, false, Some(0.192)));
    let busy = explain("node-1");
    assert!(matches!(busy.keeps[..], [Keep::Busy(_)]) && busy.can_drain(), "{busy}");
    assert!(busy.to_string().contains("77% of its cpu is requested"), "{busy}");
}
