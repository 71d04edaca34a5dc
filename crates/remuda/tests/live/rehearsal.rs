//! What was rehearsed is what happens.

use serde_json::{Value as Json, json};

use crate::objects::{condition, host, is_ready, is_terminating, name, pod_spec, pool, taints, workload};
use crate::plane::{Plane, WITHOUT_NODE_CONTROLLERS};
use crate::{now, seconds, wait_for, wait_until};

const SETTINGS: &str = "--set nodeMonitorGracePeriod=20s --set nodeStartup=0s --set podStartup=0s --set podShutdown=0s";
const NO_EXECUTE: &str = "node.kubernetes.io/unreachable:NoExecute";

#[test]
fn a_rehearsal_comes_true() {
    let plane = Plane::up(&["controller-manager"], WITHOUT_NODE_CONTROLLERS);
    plane.install_crds();
    let more = "schedulerName: remuda,
        tolerations: [{key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 8}],";
    let apart = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
        [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: cache}}}]}},";
    plane.create([pool("general", "test", 3, 3)]);
    let all = "scheduler,autoscaler,remedy,node-lifecycle,taint-eviction";
    let _remuda = plane
        .controller(&format!("--controllers {all} --take-over --provider simulated --lease-duration 1m {SETTINGS}"));
    wait_until("the nodes are Ready", || plane.ready_nodes().len() == 3);
    plane.create([
        workload("Deployment", "web", 6, &pod_spec(200, more)),
        workload("Deployment", "cache", 3, &pod_spec(100, &format!("{more} {apart}"))),
        workload("StatefulSet", "db", 1, &pod_spec(100, more)),
    ]);
    wait_until("the pods run", || plane.list("pods").iter().filter(|pod| is_ready(pod)).count() == 10);

    let victim = host(&plane.pod("db-0").unwrap()).unwrap().to_owned();
    let file = plane.file("before.json");
    plane.remuda(&format!("snapshot {file} --kubeconfig {}", plane.kubeconfig()));
    let line = format!("simulate -f {file} --fail {victim} --duration 2m -o json {SETTINGS}");
    let rehearsed: Json = serde_json::from_str(&plane.remuda(&line)).unwrap();
    let ready = |workload: &str| {
        rehearsed["workloads"].as_array().unwrap().iter().find(|row| row["workload"] == workload).unwrap()["ready"]
            .clone()
    };
    // web moves; cache has no third node to go to; db-0 is never replaced while its node is silent.
    assert_eq!(["default/Deployment/web", "default/Deployment/cache", "default/StatefulSet/db"].map(ready), [6, 2, 0]);

    let machine = plane.machines().into_iter().find(|machine| machine["data"]["node"] == *victim).unwrap();
    let failed = now();
    plane.kubectl(&format!(r#"patch configmap {} -n kube-system -p {{"data":{{"state":"silent"}}}}"#, name(&machine)));
    let expected = facts(rehearsed["pods"].as_array().unwrap().iter().map(|pod| {
        let app = pod["workload"].as_str().unwrap().rsplit('/').next();
        json!([app, pod["node"] == *victim, pod["node"].is_null(), pod["ready"], pod["terminating"]])
    }));
    let pods = wait_for("the pods end as rehearsed", || {
        let fact = |pod: &Json| {
            let (app, ready) = (&pod["metadata"]["labels"]["app"], condition(pod, "Ready")["status"] == "True");
            json!([app, host(pod) == Some(&victim), host(pod).is_none(), ready, is_terminating(pod)])
        };
        Some(plane.list("pods")).filter(|pods| facts(pods.iter().map(fact)) == expected)
    });
    for node in rehearsed["nodes"].as_array().unwrap() {
        let real = plane.get(&format!("nodes/{}", node["node"].as_str().unwrap()));
        assert_eq!(condition(&real, "Ready")["status"], node["ready"]);
        assert_eq!(
            facts(taints(&real).into_iter().map(Json::from)),
            facts(node["taints"].as_array().unwrap().iter().cloned())
        );
    }

    let timeline = rehearsed["timeline"].as_array().unwrap();
    let at =
        |field: &str, value: &str| timeline.iter().find(|event| event[field] == value).unwrap()["at"].as_f64().unwrap();
    let node = plane.get(&format!("nodes/{victim}"));
    let taint = node["spec"]["taints"].as_array().unwrap().iter().find(|taint| taint["effect"] == "NoExecute").unwrap();
    // The last heartbeat came up to 4s before the failure, and the node controller looks every 5s.
    let off = seconds(&taint["timeAdded"]) - failed - at("taint", NO_EXECUTE);
    assert!((-6.0..15.0).contains(&off), "the taint came {off:.1}s later than rehearsed");
    for pod in pods.iter().filter(|pod| is_terminating(pod)) {
        let stayed = seconds(&condition(pod, "DisruptionTarget")["lastTransitionTime"]) - seconds(&taint["timeAdded"]);
        let off = stayed - (at("event", "PodEvicted") - at("taint", NO_EXECUTE));
        assert!((0.0..6.0).contains(&off), "{} was evicted {off:.1}s later than rehearsed", name(pod));
    }
}

fn facts(each: impl Iterator<Item = Json>) -> Vec<String> {
    let mut facts: Vec<String> = each.map(|fact| fact.to_string()).collect();
    facts.sort();
    facts
}
