//! Applying objects to a cluster that is already there.

use remuda_model::{Time, names};

use crate::*;

fn apply(cluster: &mut Cluster, objects: &[&str]) -> Result<(), String> {
    let objects = remuda_load::read_manifests_text("more.yaml", &documents(objects)).unwrap();
    objects.iter().try_for_each(|object| cluster.apply(object, Time(5)))
}

#[test]
fn a_workload_keeps_its_replicas_and_changes_revision_only_with_its_template() {
    let mut cluster = load(&[&workload("Deployment", "", "replicas: 4", "dnsPolicy: ClusterFirst")]).cluster;
    let summary = |cluster: &Cluster| {
        (workload_named(cluster, "web").replicas, workload_named(cluster, "web").template.fingerprint)
    };
    let before = summary(&cluster);
    apply(&mut cluster, &[&workload("Deployment", "", "", "")]).unwrap();
    assert_eq!(summary(&cluster), before);
    apply(
        &mut cluster,
        &[&workload("Deployment", "", "replicas: 2", "containers: [{name: main, image: app, env: [{name: A}]}]")],
    )
    .unwrap();
    assert!(summary(&cluster).0 == 2 && summary(&cluster).1 != before.1);
}

#[test]
fn a_new_pod_is_admitted_after_the_classes_beside_it_and_may_gain_tolerations() {
    let mut cluster = load(&[&node("a")]).cluster;
    let class = "{kind: PriorityClass, metadata: {name: gold}, value: 7}";
    apply(&mut cluster, &[&pod("name: p", "priorityClassName: gold, schedulingGates: [{name: g}]", RUNNING), class])
        .unwrap();
    let made = pod_named(&cluster, "p");
    assert_eq!((made.shape.priority(), made.created, made.ready, made.gated), (7, Time(5), false, true));
    apply(
        &mut cluster,
        &[&pod("name: p", "priorityClassName: gold, tolerations: [{key: disk, operator: Exists}]", "")],
    )
    .unwrap();
    let edited = pod_named(&cluster, "p");
    assert_eq!((edited.shape.spec.tolerations.len(), edited.gated), (3, false));
}

#[test]
fn a_node_keeps_its_status_and_the_labels_that_are_not_named() {
    let mut cluster = load(&[&node("a")]).cluster;
    apply(
        &mut cluster,
        &[
            "{kind: Node, metadata: {name: a, labels: {disk: ssd}}, spec: {taints: [{key: k, effect: NoSchedule}]}}",
            &node("b"),
        ],
    )
    .unwrap();
    let node = cluster.node_named("a".into()).unwrap();
    assert!(
        node.labels.get("disk").is_some() && node.labels.get(names::HOSTNAME).is_some() && node.has_taint("k", None)
    );
    assert_eq!((node.allocatable.cpu, cluster.node_count()), (4000, 2));
}

#[test]
fn what_kubernetes_or_a_limit_refuses_changes_nothing() {
    let job = |image| workload("Job", "", "", &format!("restartPolicy: Never, containers: [{{image: {image}}}]"));
    let large = |kind| workload(kind, "", "replicas: 1200000", "");
    let cases = [
        (pod("name: p", "", ""), pod("name: p", "nodeSelector: {a: b}", ""), "delete it first"),
        (pod("name: p", "tolerations: [{key: k}]", ""), pod("name: p", "", ""), "delete it first"),
        (
            workload("Deployment", "", "", ""),
            workload("Deployment", "", "", "").replace("app: web", "app: db"),
            "its selector",
        ),
        (job("a"), job("b"), "template cannot be changed"),
        (large("Deployment"), large("StatefulSet"), "limit of 2000000"),
    ];
    for (before, after, wanted) in cases {
        let mut cluster = load(&[&node("a"), &before]).cluster;
        let refusal = apply(&mut cluster, &[&after]).unwrap_err();
        assert!(refusal.contains(wanted) && cluster.changes().is_empty(), "{refusal}");
    }
}
