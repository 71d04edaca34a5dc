//! Who owns what, when owners come late, twice or not at all.

use remuda_model::{Rules, WorkloadKey};

use crate::*;

fn running(name: &str, labels: &str, owner: &str) -> String {
    pod(&format!("name: {name}, labels: {{app: web, {labels}}}, {owner}"), "nodeName: a", RUNNING)
}

#[test]
fn a_missing_owner_is_implied_by_its_pods() {
    let like = |keeps_names| Rules::LikeForLike { keeps_names };
    let cases = [
        (
            "web-5d-x",
            "pod-template-hash: 5d",
            "ReplicaSet",
            "web-5d",
            "ReplicaSet/web-5d < Deployment/web",
            Rules::ReplicaSet,
        ),
        ("web-5d-x", "", "ReplicaSet", "web-5d", "ReplicaSet/web-5d", Rules::ReplicaSet),
        ("web-0", "", "StatefulSet", "web", "StatefulSet/web", like(true)),
        ("web-0", "", "StrimziPodSet", "web", "StrimziPodSet/web", like(true)),
        ("web-x", "", "CloneSet", "web", "CloneSet/web", like(false)),
        ("etcd-a", "", "Node", "a", "Pod/etcd-a", Rules::Static),
        ("executor", "", "Pod", "driver", "Pod/executor", Rules::Bare),
    ];
    for (name, labels, kind, owner, owners, rules) in cases {
        let loaded = load(&[&node("a"), &running(name, labels, &owned_by(kind, owner))]);
        assert_eq!(owners_of(&loaded.cluster, name), owners);
        assert_eq!(*loaded.cluster.rules_of(pod_named(&loaded.cluster, name)), rules, "{owners}");
        assert_eq!(
            loaded.doubts.iter().any(|doubt| doubt.text.contains("like for like")),
            !owners.starts_with("Pod/") && kind != "StrimziPodSet"
        );
        assert!(loaded.manifests.is_empty(), "{owners}");
    }
}

#[test]
fn a_job_is_implied_with_what_is_left_to_do() {
    let of_job = |name: &str, phase: &str| {
        pod(&format!("name: {name}, {}", owned_by("Job", "j")), "nodeName: a", &format!("phase: {phase}"))
    };
    let loaded = load(&[&node("a"), &of_job("a", "Running"), &of_job("b", "Succeeded"), &of_job("c", "Failed")]);
    let job = workload_named(&loaded.cluster, "Job/j");
    let Rules::Job(rules) = &job.rules else { panic!("not a Job") };
    assert_eq!((job.replicas, rules.completions, rules.succeeded, rules.end), (1, Some(2), 1, None));
}

#[test]
fn a_missing_daemon_set_stays_off_the_nodes_that_lack_its_pod() {
    let pin = "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [NODE]}]}]}}}";
    let on = |node: &str| {
        pod(
            &format!("name: on-{node}, {}", owned_by("DaemonSet", "d")),
            &format!("nodeName: NODE, {pin}").replace("NODE", node),
            "",
        )
    };
    let cluster = load(&[&node("a"), &node("b"), &node("c"), &on("a"), &on("b")]).cluster;
    assert_eq!((pod_named(&cluster, "on-b").pinned_to, cluster.cohorts().count()), (Some("b".into()), 1));
    let spec = &workload_named(&cluster, "DaemonSet/d").template.spec;
    assert_eq!(
        ["a", "b", "c", "new"].map(|name| spec.selects(name.into(), &Default::default())),
        [true, true, false, true]
    );
}

#[test]
fn owners_are_found_in_any_order() {
    let set = workload("ReplicaSet", &owned_by("Deployment", "web"), "", "");
    let objects =
        [running("p", "", &owned_by("ReplicaSet", "web")), set, workload("Deployment", "", "", ""), node("a")];
    for order in [[0, 1, 2, 3], [3, 2, 1, 0], [1, 3, 0, 2]] {
        let loaded = load(&order.map(|at| objects[at].as_str()));
        assert_eq!(owners_of(&loaded.cluster, "p"), "ReplicaSet/web < Deployment/web");
        assert!(loaded.doubts.is_empty() && loaded.manifests.is_empty(), "{:?}", loaded.doubts);
    }
}

#[test]
fn orphans_are_adopted_as_controllers_adopt_them() {
    let cases = [
        ("ReplicaSet", "", "p", "ReplicaSet/web"),
        ("StatefulSet", "", "web-0", "StatefulSet/web"),
        ("StatefulSet", "", "p", "Pod/p"),
        ("Deployment", "", "p", "Pod/p"),
        ("ReplicaSet", EXPORTED, "p", "Pod/p"),
    ];
    for (kind, origin, name, owners) in cases {
        let loaded = load(&[&node("a"), &workload(kind, origin, "", ""), &running(name, "", origin)]);
        assert_eq!(owners_of(&loaded.cluster, name), owners, "{kind}");
    }
    let set = workload("ReplicaSet", "labels: {app: web}", "", "");
    let loaded = load(&[&node("a"), &set, &workload("Deployment", "", "", ""), &running("p", "", "")]);
    assert_eq!(owners_of(&loaded.cluster, "p"), "ReplicaSet/web < Deployment/web");
}

#[test]
fn an_unknown_owner_of_a_workload_is_passive_and_a_ring_is_not_followed() {
    let loaded = load(&[&workload("StatefulSet", &owned_by("Prometheus", "k8s"), "", "")]);
    assert_eq!(workload_named(&loaded.cluster, "Prometheus/k8s").rules, Rules::Passive);
    assert_noted(&loaded, &["leave their workloads as they are", "default/Prometheus/k8s"]);
    let ring = [("Deployment", "ReplicaSet"), ("ReplicaSet", "Deployment")]
        .map(|(kind, owner)| workload(kind, &owned_by(owner, "web"), "", ""));
    assert_eq!(workload_named(&load(&[&ring[0], &ring[1]]).cluster, "Deployment/web").owner, None);
}

#[test]
fn a_deployment_without_its_replica_set_starts_no_rollout() {
    for owner in [owned_by("ReplicaSet", "web-5d"), owned_by("Deployment", "web")] {
        let loaded =
            load(&[&node("a"), &workload("Deployment", "", "", ""), &running("p", "pod-template-hash: 5d", &owner)]);
        assert_eq!(
            pod_named(&loaded.cluster, "p").revision,
            workload_named(&loaded.cluster, "Deployment/web").template.fingerprint
        );
        assert!(loaded.doubts.is_empty(), "{:?}", loaded.doubts);
    }
}

#[test]
fn manifests_are_what_has_not_yet_run() {
    let pods =
        [pod("name: new", "", ""), pod("name: waiting", "", "phase: Pending"), pod("name: placed", "nodeName: a", "")];
    let loaded = load(&[&node("a"), &workload("Deployment", "", "", ""), &pods[0], &pods[1], &pods[2]]);
    let keys: Vec<WorkloadKey> = loaded.manifests.iter().map(|id| loaded.cluster.workload(*id).unwrap().key).collect();
    assert_eq!(keys, [WorkloadKey::new("default", "Deployment", "web"), WorkloadKey::new("default", "Pod", "new")]);
}
