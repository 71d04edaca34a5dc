use serde_json::json;

use super::*;
use crate::times;

const SPREAD: &str = ", topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, \
                      whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]";

#[test]
fn pods_are_packed_by_the_schedulers_rules_and_bought_for_once() {
    let apart = ", affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: \
                 [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}]}}";
    let agent = |more| owner("DaemonSet", "agent", 0, "1", more).replace("replicas: 0, ", "");
    let requestless_agent = agent("").replace(", resources: {requests: {cpu: 1}}", "");
    let limit_range = "---\n{apiVersion: v1, kind: LimitRange, metadata: {name: usual}, spec: {limits: [{type: Container, defaultRequest: {cpu: 1}}]}}\n";
    let cases = [
        ("two to a node", "", String::new(), "", 3),
        ("anti-affinity", apart, String::new(), "", 6),
        ("a DaemonSet leaves room for one", "", agent(""), "", 6),
        ("a DaemonSet that runs elsewhere", "", agent(", nodeSelector: {role: other}"), "", 3),
        ("a DaemonSet's default request", "", requestless_agent + limit_range, "", 6),
        ("maxPodsPerNode", "", String::new(), ", maxPodsPerNode: 1", 6),
    ];
    for (case, rules, others, limits, bought) in cases {
        let cluster = [pool("general", "m5.xlarge", 0, 20, limits), deployment("web", 0, "1500m", rules), others];
        let outcome = play(&cluster, "9m", "", &[&scale("1m", "web", 6)]);
        assert_eq!(resizes(&outcome, "ScaleUp"), [format!("general 0>{bought}")], "{case}");
        assert_eq!(ready(&outcome, "web"), 6, "{case}");
    }
}

#[test]
fn the_expander_chooses_the_pool() {
    // Six pods of 1500m take three c5.xlarge ($0.51, the least unused memory), or one m5.4xlarge ($0.768).
    // The one t3.xlarge that its pool may have ($0.1664) takes two, at the lowest price for each.
    let three = [
        pool("compute", "c5.xlarge", 0, 9, ""),
        pool("large", "m5.4xlarge", 0, 9, ""),
        pool("single", "t3.xlarge", 0, 1, ""),
        deployment("web", 0, "1500m", "").replace("cpu: 1500m", "cpu: 1500m, memory: 2Gi"),
    ]
    .concat();
    let config_map = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: cluster-autoscaler-priority-expander, \
                      namespace: kube-system}, data: {priorities: \"10: ['.*']\\n50: ['^lar']\"}}\n";
    let cases = [
        ("expander: least-waste", "", "compute 0>3"),
        ("expander: least-nodes,most-pods", "", "large 0>1"),
        ("expander: most-pods,price", "", "compute 0>3"),
        ("expander: most-pods,least-nodes", "", "large 0>1"),
        ("expander: priority", config_map, "large 0>1"),
        ("expander: priority, expanderPriorities: {5: [single]}", config_map, "single 0>1"),
        ("expander: priority,least-waste, expanderPriorities: {5: [nothing]}", "", "compute 0>3"),
    ];
    for (settings, more, first) in cases {
        let (expander, rest) = settings.split_once(", ").unwrap_or((settings, ""));
        let settings = format!("{}\", {rest}", expander.replace(": ", ": \""));
        let outcome = play(&[three.clone(), more.into()], "9m", &settings, &[&scale("1m", "web", 6)]);
        assert_eq!(resizes(&outcome, "ScaleUp")[0], first, "{settings}");
        assert_eq!(ready(&outcome, "web"), 6, "{settings}");
    }
}

#[test]
fn pools_without_a_price_are_compared_by_waste() {
    let unpriced = node("rack-1", "remuda.dev/pool: rack").replace("m5.xlarge", "rack");
    let cluster = unpriced + &pool("wide", "m5.8xlarge", 0, 5, "") + &deployment("web", 0, "1500m", "");
    let spec = format!("{{duration: 5m, pools: [{{name: rack, min: 1, max: 5}}], steps: [{}]}}", scale("1m", "web", 4));
    let outcome = rehearse(&cluster, &spec);
    assert_eq!(resizes(&outcome, "ScaleUp"), ["rack 1>2"]);
    assert!(messages(&outcome, json!({"event": "ScaleUp"}))[0].contains("not every pool has a price"));
    assert_eq!(final_pool(&outcome, "rack")["usd"], json!(null));
}

#[test]
fn like_pools_share_a_scale_up() {
    let cluster = [
        pool("a", "m5.xlarge", 2, 9, &in_zone("us-east-1a")),
        pool("b", "m5.xlarge", 0, 9, &in_zone("us-east-1b")),
        pool("unlike", "m5.2xlarge", 0, 9, &in_zone("us-east-1c")),
        deployment("web", 4, "1500m", ""),
    ];
    let settings = "balanceSimilarNodeGroups: true, expander: priority, expanderPriorities: {1: ['^a$']}";
    let outcome = play(&cluster, "9m", settings, &[&scale("1m", "web", 12)]);
    assert_eq!(resizes(&outcome, "ScaleUp"), ["a 2>3", "b 0>3"]);
}

#[test]
fn a_volume_brings_a_node_to_its_zone() {
    let storage = |key: &str| {
        format!(
            "---\n{{apiVersion: v1, kind: PersistentVolume, metadata: {{name: disk}}, spec: {{capacity: {{storage: 1Gi}}, accessModes: \
             [ReadWriteOnce], claimRef: {{namespace: default, name: data}}, csi: {{driver: ebs.csi.aws.com, volumeHandle: v}}, nodeAffinity: \
             {{required: {{nodeSelectorTerms: [{{matchExpressions: [{{key: {key}, operator: In, values: [us-east-1b]}}]}}]}}}}}}}}\n\
             ---\n{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: data}}, spec: {{volumeName: disk, accessModes: \
             [ReadWriteOnce], resources: {{requests: {{storage: 1Gi}}}}}}, status: {{phase: Bound}}}}\n"
        )
    };
    for key in ["topology.kubernetes.io/zone", "topology.ebs.csi.aws.com/zone"] {
        let cluster = [
            pool("cheap", "c5.large", 0, 3, &in_zone("us-east-1a")),
            pool("dear", "m5.xlarge", 0, 3, &in_zone("us-east-1b")),
            deployment("db", 0, "1", ", volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"),
            storage(key),
        ];
        let outcome = play(&cluster, "5m", "", &[&scale("1m", "db", 1)]);
        assert_eq!(resizes(&outcome, "ScaleUp"), ["dear 0>1"], "{key}");
        assert_eq!(ready(&outcome, "db"), 1, "{key}");
    }
}

#[test]
fn a_pool_that_spans_zones_grows_where_the_pods_need_it() {
    let zoned =
        |name, zone| node(name, &format!("eks.amazonaws.com/nodegroup: general, topology.kubernetes.io/zone: {zone}"));
    let cases = [(SPREAD, 12, "general 3>6"), (", nodeSelector: {topology.kubernetes.io/zone: b}", 6, "general 3>5")];
    for (rules, replicas, growth) in cases {
        let cluster = zoned("n1", "a") + &zoned("n2", "b") + &zoned("n3", "c") + &deployment("web", 0, "1500m", rules);
        let spec = format!(
            "{{duration: 9m, pools: [{{name: general, min: 3, max: 20}}], steps: [{}]}}",
            scale("1m", "web", replicas)
        );
        let outcome = rehearse(&cluster, &spec);
        assert_eq!(resizes(&outcome, "ScaleUp"), [growth], "{rules}");
        assert_eq!(ready(&outcome, "web"), u64::from(replicas), "{rules}");
    }
}

#[test]
fn pools_of_one_zone_each_take_turns_for_spread_pods() {
    let zoned = |zone| pool(zone, "m5.xlarge", 1, 9, &in_zone(zone));
    let cluster = [zoned("a"), zoned("b"), zoned("c"), deployment("web", 0, "1500m", SPREAD)];
    let outcome = play(&cluster, "9m", "", &[&scale("1m", "web", 18)]);
    assert_eq!(ready(&outcome, "web"), 18);
    assert_eq!(["a", "b", "c"].map(|zone| most_nodes(&outcome, zone)), [3, 3, 3]);
}

#[test]
fn settings_hold_a_scale_up_back() {
    let cases = [
        ("", "", vec!["general 0>3"], 70.0),
        ("newPodScaleUpDelay: 2m", "", vec!["general 0>3"], 180.0),
        ("maxNodesTotal: 2", "", vec!["general 0>2"], 70.0),
        ("maxNodesPerScaleup: 2", "", vec!["general 0>2", "general 2>3"], 70.0),
        ("", ", priorityClassName: cheap", vec![], 0.0),
        ("expendablePodsPriorityCutoff: -11", ", priorityClassName: cheap", vec!["general 0>3"], 70.0),
    ];
    let class = "---\n{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: cheap}, value: -11}\n";
    for (settings, more, growth, first) in cases {
        let cluster = [general(0, 9), deployment("web", 0, "1500m", more), class.into()];
        let outcome = play(&cluster, "9m", settings, &[&scale("1m", "web", 6)]);
        assert_eq!(resizes(&outcome, "ScaleUp"), growth, "{settings}{more}");
        assert_eq!(
            times(&outcome, json!({"event": "ScaleUp"})).first().copied().unwrap_or(0.0),
            first,
            "{settings}{more}"
        );
    }
}

#[test]
fn gpu_pods_wait_half_a_minute_for_others_and_get_a_node_for_each_gpu() {
    let train = deployment("train", 0, "1", "").replace("requests: {cpu: 1}", "limits: {nvidia.com/gpu: 1}");
    let cluster = [general(0, 9), pool("gpu", "g4dn.xlarge", 0, 9, ""), train];
    let outcome = play(&cluster, "9m", "", &[&scale("1m", "train", 2)]);
    assert_eq!(times(&outcome, json!({"event": "ScaleUp", "pool": "gpu", "to": 2})), [90.0]);
    assert_eq!(ready(&outcome, "train"), 2);
}

#[test]
fn a_node_with_a_startup_taint_is_still_on_its_way() {
    let prefixed = "startup-taint.cluster-autoscaler.kubernetes.io/network";
    let cases = [
        (prefixed, "startupTaintTime: 4m", vec![400.0]),
        ("cni-not-ready", "startupTaintTime: 4m, startupTaint: [cni-not-ready]", vec![400.0]),
        // Another node would do no better.
        (prefixed, "scaleDownEnabled: false", vec![]),
    ];
    for (key, settings, scheduled) in cases {
        let taints = format!(", taints: [{{key: {key}, effect: NoSchedule}}]");
        let cluster = [pool("general", "m5.xlarge", 0, 9, &taints), deployment("web", 0, "1500m", "")];
        let outcome = play(&cluster, "1h", settings, &[&scale("1m", "web", 1)]);
        assert_eq!(resizes(&outcome, "ScaleUp"), ["general 0>1"], "{settings}");
        assert_eq!(times(&outcome, json!({"event": "PodScheduled"})), scheduled, "{settings}");
    }
}

#[test]
fn a_stock_out_sends_the_pods_to_the_next_pool() {
    let cluster =
        [pool("cheap", "c5.xlarge", 0, 9, ""), pool("dear", "m5.xlarge", 0, 9, ""), deployment("web", 0, "1500m", "")];
    let outcome = play(&cluster, "9m", "", &["{at: 0s, stockOut: {pool: cheap, for: 30m}}", &scale("1m", "web", 4)]);
    assert_eq!(resizes(&outcome, "ScaleUp"), ["cheap 0>2", "dear 0>2"]);
    assert!(messages(&outcome, json!({"event": "ScaleUp", "pool": "dear"}))[0].contains("cheap is backing off"));
    assert_eq!((ready(&outcome, "web"), most_nodes(&outcome, "cheap")), (4, 0));
}

#[test]
fn the_back_off_doubles_up_to_half_an_hour() {
    let cluster = [general(0, 9), deployment("web", 0, "1500m", "")];
    let outcome = play(&cluster, "2h", "", &["{at: 0s, stockOut: {pool: general, for: 70m}}", &scale("1m", "web", 1)]);
    let minutes = [0.0, 5.0, 15.0, 35.0, 65.0, 95.0];
    assert_eq!(times(&outcome, json!({"event": "ScaleUp"})), minutes.map(|minute| 70.0 + minute * 60.0));
    assert_eq!(ready(&outcome, "web"), 1);
}

#[test]
fn a_machine_that_never_joins_is_ended_and_another_is_tried() {
    let cluster = [general(0, 1), deployment("web", 0, "1500m", "")];
    let outcome = play(&cluster, "30m", "nodeStartup: 16m", &[&scale("1m", "web", 1)]);
    assert_eq!(times(&outcome, json!({"reason": "DeleteUnregistered"})), [970.0]);
    assert_eq!(times(&outcome, json!({"event": "ScaleUp"})), [70.0, 1270.0]);
    assert_eq!(most_nodes(&outcome, "general"), 0);
}

#[test]
fn the_autoscaler_halts_while_too_many_nodes_are_unready() {
    // It takes more than 3 nodes, and more than 45%.
    for (size, failed, grows_at) in [(4, 3, 190.0), (9, 4, 190.0), (8, 4, 480.0)] {
        let cluster =
            [general(size, size), nodes(size), pool("batch", "m5.2xlarge", 0, 5, ""), deployment("web", 0, "6", "")];
        let mut steps: Vec<String> =
            (1..=failed).map(|number| format!("{{at: 0s, fail: {{node: node-{number}}}}}")).collect();
        steps.extend([scale("3m", "web", 1), "{at: 475s, recover: {node: node-1}}".into()]);
        let outcome = play(&cluster, "15m", "", &steps.iter().map(String::as_str).collect::<Vec<_>>());
        assert_eq!(times(&outcome, json!({"event": "ScaleUp"})), [grows_at], "{failed} of {size}");
    }
}

#[test]
fn a_lost_zones_capacity_is_bought_again_elsewhere() {
    let zoned = |name, kind, zone| pool(name, kind, 1, 5, &in_zone(zone));
    let cluster =
        [zoned("cheap", "c5.xlarge", "a"), zoned("dear", "m5.xlarge", "b"), deployment("web", 4, "1500m", "")];
    let outcome = play(&cluster, "15m", "", &["{at: 10s, fail: {zone: a}}"]);
    assert_eq!(resizes(&outcome, "ScaleUp"), ["dear 1>2"]);
    assert_eq!(ready(&outcome, "web"), 4);
}

#[test]
fn pools_that_wait_their_turn_buy_for_their_pods_as_they_are_by_then() {
    let team = |nth: u32| {
        let (name, labels) = (format!("team-{nth:02}"), format!("{{team: team-{nth:02}}}"));
        pool(&name, "m5.xlarge", 0, 9, &format!(", labels: {labels}"))
            + &deployment(&name, 0, "1500m", &format!(", nodeSelector: {labels}"))
    };
    let cluster = Vec::from_iter((0..24).map(team));
    // One pool grows at each scan, so most are still waiting for their first node when the second wave comes.
    let waves =
        [("1m", 2), ("95s", 6)].map(|(at, pods)| (0..24).map(move |nth| scale(at, &format!("team-{nth:02}"), pods)));
    let steps = Vec::from_iter(waves.into_iter().flatten());
    let outcome = play(&cluster, "15m", "", &Vec::from_iter(steps.iter().map(String::as_str)));
    let firsts = Vec::from_iter(resizes(&outcome, "ScaleUp").into_iter().filter(|it| it.contains(" 0>")));
    let (early, late) = firsts.split_at(3);
    assert!(early.iter().all(|it| it.ends_with("0>1")) && late.iter().all(|it| it.ends_with("0>3")), "{firsts:?}");
    assert!((0..24).all(|nth| most_nodes(&outcome, &format!("team-{nth:02}")) == 3), "{outcome}");
    let first = messages(&outcome, json!({"event": "ScaleUp"}))[0];
    assert!(first.ends_with("; 3 more pools passed over") && first.matches(" lost on ").count() == 20, "{first}");
}
