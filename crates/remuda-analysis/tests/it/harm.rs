//! What is harm, and where the time goes. A node that fails at 10s is Unknown and tainted at 60s, the first look after
//! its 50s of grace, and the default toleration runs out at 360s.

use serde_json::{Value, json};

use crate::manifests::{ON_FIRST, bare_pod, budget, deployment, nodes, owner, pod_spec};
use crate::{matching, rehearse, times, workload};

const FAIL: &str = "{at: 10s, fail: {node: worker-1}}";
const WEB: &str = "default/Deployment/web";

fn play(cluster: &str, steps: &str) -> Value {
    rehearse(cluster, &format!("{{settings: {{podStartup: 20s, podShutdown: 4s}}, steps: [{steps}]}}"))
}

fn shares(list: &Value) -> Vec<(&str, f64)> {
    let list = list.as_array().unwrap_or_else(|| panic!("no shares in {list}"));
    list.iter().map(|share| (share["cause"].as_str().unwrap(), share["seconds"].as_f64().unwrap())).collect()
}

#[test]
fn downtime_is_split_by_cause() {
    let spec = pod_spec(1, ON_FIRST);
    let (web, db) = (deployment("web", 1, &spec), owner("StatefulSet", "db", "replicas: 1", &spec));
    let out_of_service = "{at: 410s, taint: {node: worker-1, taint: 'node.kubernetes.io/out-of-service:NoExecute'}}";
    let cases: [(_, _, String, &[_]); 6] = [
        ("a dead node", &web, FAIL.into(), &[("noticing", 50.), ("toleration", 300.), ("starting", 20.)]),
        (
            "a stopped kubelet",
            &web,
            "{at: 10s, fail: {node: worker-1, podsKeepRunning: true}}".into(),
            &[("toleration", 300.), ("starting", 20.)],
        ),
        (
            // The Node goes at 65s. The collector sees that at 80s, and believes it 40s later.
            "a terminated machine",
            &web,
            "{at: 10s, terminate: {node: worker-1}}".into(),
            &[("noticing", 55.), ("podCollector", 55.), ("starting", 20.)],
        ),
        ("a drain", &db, "{at: 10s, drain: {node: worker-1}}".into(), &[("stopping", 4.), ("starting", 20.)]),
        (
            "no room until a cordon is lifted",
            &web,
            "{cordon: {node: worker-2}}, {at: 10s, drain: {node: worker-1}}, {at: 1m, uncordon: {node: worker-2}}"
                .into(),
            &[("noRoom", 50.), ("starting", 20.)],
        ),
        (
            "a StatefulSet that is freed by hand",
            &db,
            format!("{FAIL}, {out_of_service}"),
            &[
                ("noticing", 50.),
                ("toleration", 300.),
                ("stuckTerminating", 50.),
                ("podCollector", 10.),
                ("starting", 20.),
            ],
        ),
    ];
    for (case, manifest, steps, wanted) in cases {
        let outcome = play(&(nodes(2) + manifest), &steps);
        let found = &outcome["workloads"][0];
        assert_eq!(shares(&found["harm"]["down"]), wanted, "{case}");
        assert_eq!(found["downSeconds"], wanted.iter().map(|share| share.1).sum::<f64>(), "{case}");
        let recovery: f64 = shares(&found["harm"]["recovery"]).iter().map(|share| share.1).sum();
        assert_eq!(found["recoveredAfter"], recovery, "{case}");
        assert_eq!(times(&outcome, json!({"event": "PodReady"})), [10.0 + recovery], "{case}");
    }
}

#[test]
fn downtime_follows_the_first_pod_back_and_recovery_the_last() {
    // worker-1 and worker-3 share a zone, so one is tainted 10s after the other.
    let spread = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: \
                  [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}]}, \
                  nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: \
                  [{weight: 100, preference: {matchExpressions: [{key: number, operator: In, values: ['1', '3']}]}}]}}";
    let outcome = play(&(nodes(4) + &deployment("web", 2, &pod_spec(1, spread))), "{at: 10s, fail: {zone: zone-a}}");
    let web = workload(&outcome, WEB);
    assert_eq!(shares(&web["harm"]["down"]), [("noticing", 50.), ("toleration", 300.), ("starting", 20.)]);
    assert_eq!(
        shares(&web["harm"]["recovery"]),
        [("noticing", 50.), ("waitingForTaint", 10.), ("toleration", 300.), ("starting", 20.)]
    );
    assert_eq!(web["servingOverTime"], json!([[0.0, 2], [10.0, 0], [380.0, 1], [390.0, 2]]));
}

#[test]
fn what_never_comes_back_says_why() {
    let spec = pod_spec(1, ON_FIRST);
    let for_ever = format!(
        "{ON_FIRST}, tolerations: [{{key: node.kubernetes.io/unreachable, effect: NoExecute, operator: Exists}}]"
    );
    let job = pod_spec(1, &format!("{ON_FIRST}, restartPolicy: Never"));
    let cases = [
        (
            owner("StatefulSet", "db", "replicas: 1", &spec),
            "stuckTerminating",
            "db-0 stays Terminating on a silent node",
        ),
        (deployment("web", 1, &pod_spec(1, &for_ever)), "toleratesForever", "tolerates its unreachable node for ever"),
        (deployment("web", 1, &pod_spec(1, "nodeSelector: {number: '1'}")), "noRoom", "fits on no node: 0/2 nodes"),
        (owner("Job", "sum", "backoffLimit: 0", &job), "jobFailed", "backoffLimit of 0"),
        (bare_pod("solo", &spec), "barePod", "solo is a bare pod"),
    ];
    for (manifest, reason, words) in cases {
        let outcome = play(&(nodes(2) + &manifest), FAIL);
        let found = &outcome[if reason == "barePod" { "lonePods" } else { "workloads" }][0];
        let stuck = &found["harm"]["stuck"];
        assert_eq!((&found["recoveredAfter"], &stuck["reason"]), (&Value::Null, &json!(reason)), "{found}");
        assert!(stuck["message"].as_str().unwrap().contains(words), "{stuck}");
        assert_eq!(found["downSeconds"], outcome["endedAt"].as_f64().unwrap() - 10.0, "{reason}");
    }
}

#[test]
fn the_brake_is_named_when_it_keeps_a_pod_on_its_dead_node() {
    let outcome = play(&(nodes(1) + &deployment("web", 1, &pod_spec(1, ""))), FAIL);
    let stuck = &workload(&outcome, WEB)["harm"]["stuck"];
    assert_eq!((&stuck["reason"], &stuck["node"]), (&json!("taintBraked"), &json!("worker-1")));
}

#[test]
fn what_was_asked_for_is_no_harm() {
    let cluster = nodes(2) + &deployment("web", 2, &pod_spec(1, "")) + &bare_pod("solo", &pod_spec(1, ""));
    for step in [
        "scale: {workload: deploy/web, replicas: 5}",
        "scale: {workload: deploy/web, replicas: 50}",
        "scale: {workload: deploy/web, replicas: 0}",
        "delete: {workload: deploy/web}",
        "delete: {pod: solo}",
    ] {
        let outcome = play(&cluster, &format!("{{at: 10s, {step}}}"));
        let unharmed = json!({"harm": null, "downSeconds": 0, "recoveredAfter": 0});
        assert_eq!(
            matching(&outcome, "workloads", unharmed).len(),
            outcome["workloads"].as_array().unwrap().len(),
            "{step}"
        );
        assert_eq!(outcome["lonePods"], json!([]), "{step}");
        assert!(!times(&outcome, json!({"pod": "default/*"})).is_empty(), "{step}");
    }
}

#[test]
fn trouble_from_before_does_not_stand_in_the_way_of_recovery() {
    // Each node holds one pod, so the third never has room.
    let cluster = nodes(2) + &deployment("web", 3, &pod_spec(3, ""));
    let outcome = play(&cluster, "{at: 10s, drain: {node: worker-1}}, {at: 1m, uncordon: {node: worker-1}}");
    let web = workload(&outcome, WEB);
    assert_eq!((&web["recoveredAfter"], &web["shortfall"]["reason"]), (&json!(70.0), &json!("noRoom")));
    let before = matching(&outcome, "troubleBefore", json!({"workload": WEB, "desired": 3, "serving": 2}));
    assert!(before[0]["reason"]["message"].as_str().unwrap().contains("2 Insufficient cpu"));
}

#[test]
fn a_workload_is_down_below_its_quorum() {
    let web = deployment("web", 2, &pod_spec(3, ""));
    let with_quorum = web.replace("{name: web}", "{name: web, annotations: {remuda.dev/min-serving: '2'}}");
    for (manifest, down) in [(web, 0.0), (with_quorum, 70.0)] {
        let steps = "{at: 10s, drain: {node: worker-1}}, {at: 1m, uncordon: {node: worker-1}}";
        let outcome = play(&(nodes(2) + &manifest), steps);
        let web = workload(&outcome, WEB);
        assert_eq!((&web["downSeconds"], &web["harm"]["outage"]), (&json!(down), &json!(down > 0.0)));
    }
}

#[test]
fn a_dip_of_no_length_still_shows() {
    let cluster = nodes(2) + &deployment("web", 1, &pod_spec(1, ON_FIRST));
    let outcome = rehearse(&cluster, "{settings: {podStartup: 0s}, steps: [{at: 10s, drain: {node: worker-1}}]}");
    let web = workload(&outcome, WEB);
    assert_eq!(
        (&web["minServing"], &web["downSeconds"], &web["harm"]["outage"]),
        (&json!(0), &json!(0.0), &json!(true))
    );
    assert_eq!(web["servingOverTime"], json!([[0.0, 1], [10.0, 0], [10.0, 1]]));
}

#[test]
fn a_budget_is_broken_only_by_what_does_not_ask_it() {
    let cluster = nodes(2) + &deployment("web", 1, &pod_spec(1, ON_FIRST)) + &budget("web", 1);
    let cases = [
        (FAIL, json!([["failure", 60.0]])),
        ("{at: 10s, taint: {node: worker-1, taint: 'bad:NoExecute'}}", json!([["taint", 10.0]])),
        ("{at: 10s, drain: {node: worker-1}}", json!([])),
        ("{at: 10s, delete: {workload: default/Deployment/web}}", json!([])),
    ];
    for (step, wanted) in cases {
        let outcome = play(&cluster, step);
        let broken = matching(&outcome, "brokenBudgets", json!({"budget": "default/web"}));
        assert_eq!(
            broken.iter().map(|broken| json!([broken["by"], broken["at"]])).collect::<Value>(),
            wanted,
            "{step}"
        );
    }
}

#[test]
fn a_loop_is_named_and_ends_the_run() {
    let tolerating = |seconds: u32| {
        let toleration =
            format!("tolerations: [{{key: bad, operator: Exists, effect: NoExecute, tolerationSeconds: {seconds}}}]");
        deployment("web", 1, &pod_spec(1, &toleration))
    };
    let taint = "{at: 10s, taint: {node: worker-1, taint: 'bad:NoExecute'}}";
    let cases = [
        (tolerating(60), taint, "taint"),
        (tolerating(0), taint, "taint"),
        (deployment("web", 1, &pod_spec(1, "")), "{at: 10s, usage: {workload: deploy/web, memory: 2Gi}}", "oom"),
        (deployment("web", 1, &pod_spec(5, "nodeName: worker-1")), "", "refusal"),
    ];
    for (manifest, step, by) in cases {
        let spec = format!("{{settings: {{podStartup: 0s, podShutdown: 0s}}, steps: [{step}]}}");
        let outcome = rehearse(&(nodes(1) + &manifest), &spec);
        assert_eq!((&outcome["endedBy"], &outcome["settled"]), (&json!("loop"), &json!(false)), "{by}");
        assert_eq!(
            matching(&outcome, "loops", json!({"workload": WEB, "by": by, "node": "worker-1"})).len(),
            1,
            "{by}"
        );
    }
}

#[test]
fn a_loop_does_not_cut_short_what_else_is_under_way() {
    let looping = "nodeSelector: {number: '3'}, tolerations: [{key: bad, operator: Exists, effect: NoExecute, tolerationSeconds: 1}]";
    let cluster =
        nodes(3) + &deployment("spin", 1, &pod_spec(1, looping)) + &deployment("web", 1, &pod_spec(1, ON_FIRST));
    let outcome = play(&cluster, &format!("{{taint: {{node: worker-3, taint: 'bad:NoExecute'}}}}, {FAIL}"));
    // Recovery is counted from the taint at 0s.
    assert_eq!((&outcome["endedBy"], &workload(&outcome, WEB)["recoveredAfter"]), (&json!("loop"), &json!(380.0)));
}

#[test]
fn a_loop_that_a_step_breaks_is_none() {
    let toleration = "tolerations: [{key: bad, operator: Exists, effect: NoExecute, tolerationSeconds: 30}]";
    let steps = "{taint: {node: worker-1, taint: 'bad:NoExecute'}}, {at: 10m, taint: {node: worker-1, taint: bad-}}";
    let outcome = play(&(nodes(1) + &deployment("web", 1, &pod_spec(1, toleration))), steps);
    assert_eq!(times(&outcome, json!({"event": "PodEvicted"})).len(), 20);
    assert_eq!((&outcome["loops"], &outcome["settled"]), (&json!([]), &json!(true)));
}

#[test]
fn evictions_that_steps_cause_one_by_one_are_no_loop() {
    let chase = |n: u32| {
        let (from, to) = (2 - n % 2, 1 + n % 2);
        format!(
            "{{at: {n}m, taint: {{node: worker-{to}, taint: bad-}}}}, \
             {{at: {n}m, taint: {{node: worker-{from}, taint: 'bad:NoExecute'}}}}"
        )
    };
    let steps: Vec<_> = (1..=4).map(chase).collect();
    let cluster = nodes(2) + &deployment("web", 1, &pod_spec(1, ON_FIRST));
    let outcome = rehearse(&cluster, &format!("{{duration: 241s, steps: [{}]}}", steps.join(", ")));
    assert_eq!(times(&outcome, json!({"event": "PodEvicted"})), [60.0, 120.0, 180.0, 240.0]);
    assert_eq!((&outcome["loops"], &outcome["settled"]), (&json!([]), &json!(false)));
}

#[test]
fn a_daemon_is_harmed_only_while_it_is_wanted_on_its_node() {
    let cluster = nodes(2) + &owner("DaemonSet", "agent", "", &pod_spec(1, ""));
    // Its controller stops wanting a pod on a node once that is tainted unreachable.
    for (step, recovered_after) in [(FAIL, 50.0), ("{at: 10s, delete: {node: worker-1}}", 0.0)] {
        let outcome = play(&cluster, step);
        let agent = workload(&outcome, "default/DaemonSet/agent");
        assert_eq!((&agent["desired"], &agent["recoveredAfter"]), (&json!(1), &json!(recovered_after)), "{step}");
    }
}
