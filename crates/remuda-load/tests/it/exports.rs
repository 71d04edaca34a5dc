//! What is learnt from a cluster that has been running.

use std::sync::Arc;

use remuda_load::Request;
use remuda_model::{Rules, Span, admit};

use crate::*;

fn replica(name: &str, spec: &str, status: &str) -> String {
    pod(
        &format!("name: {name}, labels: {{app: web}}, {EXPORTED}, {}", owned_by("ReplicaSet", "web")),
        &format!("nodeName: a, {spec}"),
        status,
    )
}

/// Bound at midnight.
fn conditions(ready: &str, since: &str) -> String {
    let condition =
        |kind, status, time| format!("{{type: {kind}, status: '{status}', lastTransitionTime: '2026-01-01T{time}Z'}}");
    format!(
        "phase: Running, conditions: [{}, {}]",
        condition("PodScheduled", "True", "00:00:00"),
        condition("Ready", ready, since)
    )
}

fn with_set(pods: &[String]) -> Loaded {
    let given = [node("a"), workload("ReplicaSet", EXPORTED, "", "")];
    load(&given.iter().chain(pods).map(String::as_str).collect::<Vec<_>>())
}

#[test]
fn every_form_of_export_gives_the_same_cluster_at_rest() {
    let summaries = ["get-all.yaml", "get-all-managed-fields.json", "cluster-info-dump"].map(|name| {
        let loaded =
            remuda_load::load(&Request { paths: vec![conformance("exports").join(name)], ..Request::default() })
                .unwrap();
        let cluster = &loaded.cluster;
        assert!(loaded.manifests.is_empty() && loaded.stuck_pods.is_empty() && loaded.warnings.is_empty(), "{name}");
        for (id, deployment) in
            cluster.workloads().filter(|(_, workload)| matches!(workload.rules, Rules::Deployment { .. }))
        {
            let mut pods = cluster.children(id).iter().flat_map(|set| cluster.pods_of(*set)).peekable();
            assert!(
                pods.peek().is_some() && pods.all(|(_, pod)| pod.revision == deployment.template.fingerprint),
                "{name}"
            );
        }
        let key_of = |owner| cluster.workload(owner).unwrap().key;
        let mut pods: Vec<_> =
            cluster.pods().map(|(_, pod)| (pod.key(), pod.node, pod.ready, key_of(pod.owner))).collect();
        pods.sort();
        (cluster.node_count(), pods)
    });
    assert_eq!((summaries[0].0, summaries[0].1.len()), (5, 15));
    assert!(summaries.iter().all(|summary| *summary == summaries[0]), "{summaries:#?}");
}

#[test]
fn like_pods_share_one_shape_despite_their_token_volumes() {
    let pods = ["x", "y"]
        .map(|name| replica(name, &format!("volumes: [{{name: kube-api-access-{name}, projected: {{}}}}]"), RUNNING));
    let objects = remuda_load::read_manifests_text("input.yaml", &documents(&[&pods[0], &pods[1]])).unwrap();
    let [remuda_model::read::Object::Pod(x), remuda_model::read::Object::Pod(y)] = &objects[..] else {
        panic!("not two pods")
    };
    assert!(Arc::ptr_eq(&x.pod.shape, &y.pod.shape));
}

#[test]
fn the_recorded_start_is_the_median_of_first_starts() {
    let loaded = with_set(&[
        replica("a", "", &conditions("True", "00:00:10")),
        replica("b", "", &conditions("True", "00:00:20")),
        replica("c", "", &conditions("True", "00:01:30")),
        replica("flapped", "", &conditions("True", "09:00:00")),
        replica("flapped-too", "", &conditions("True", "09:00:00")),
        replica("restarted", "", &(conditions("True", "00:05:00") + ", containerStatuses: [{restartCount: 1}]")),
    ]);
    assert_eq!(workload_named(&loaded.cluster, "web").recorded_startup, Some(Span::seconds(20)));
}

#[test]
fn pods_that_cannot_start_stay_so_and_break_their_template_only_if_all_do() {
    let waiting = |reason| format!("phase: Pending, containerStatuses: [{{state: {{waiting: {{reason: {reason}}}}}}}]");
    let [pulling, creating] = [("pulling", "ImagePullBackOff"), ("creating", "ContainerCreating")]
        .map(|(name, reason)| replica(name, "", &waiting(reason)));
    let ready = replica("ready", "", &conditions("True", "01:00:00"));
    let unready = |name, since| replica(name, "", &conditions("False", since));
    let cases = [
        (vec![pulling.clone(), creating], "pulling", Some("ImagePullBackOff".into())),
        (vec![pulling, ready.clone()], "pulling", None),
        (vec![ready, unready("for-an-hour", "00:00:00"), unready("just-now", "00:59:50")], "for-an-hour", None),
    ];
    for (pods, stuck, broken) in cases {
        let loaded = with_set(&pods);
        let names: Vec<&str> = loaded.stuck_pods.iter().map(|id| &*loaded.cluster.pod(*id).unwrap().name).collect();
        assert_eq!((names, workload_named(&loaded.cluster, "web").broken), (vec![stuck], broken));
    }
}

#[test]
fn a_pod_of_an_earlier_revision_is_out_of_date() {
    let set = workload("StatefulSet", EXPORTED, "", "")
        .replace("spec: {selector", "status: {updateRevision: new}, spec: {selector");
    let of = |name, revision| {
        pod(
            &format!(
                "name: {name}, labels: {{controller-revision-hash: {revision}}}, {}",
                owned_by("StatefulSet", "web")
            ),
            "",
            "",
        )
    };
    let cluster = load(&[&set, &of("web-0", "old"), &of("web-1", "new")]).cluster;
    assert_eq!(
        ["web-0", "web-1"].map(|name| pod_named(&cluster, name).revision),
        [0, workload_named(&cluster, "web").template.fingerprint]
    );
}

#[test]
fn new_pods_get_the_priority_and_the_sidecar_that_exported_ones_got() {
    let injected = "priorityClassName: gold, priority: 900, containers: [{name: main}, {name: proxy, resources: {requests: {cpu: 100m}}}]";
    let loaded = load(&[
        &node("a"),
        &workload("ReplicaSet", EXPORTED, "", "priorityClassName: gold"),
        &replica("p", injected, RUNNING),
    ]);
    let shape = admit(&loaded.cluster, "default".into(), &workload_named(&loaded.cluster, "web").template).unwrap();
    assert_eq!((shape.priority(), shape.demand.requests.cpu), (900, 100));
    assert_noted(&loaded, &["webhook", "default/ReplicaSet/web"]);
}

#[test]
fn a_partial_export_says_what_it_lacks_and_how_to_get_it_all() {
    let worker = format!("{{kind: Node, metadata: {{name: worker, {EXPORTED}}}}}");
    let bound = |metadata: &str, spec: &str| {
        pod(&format!("name: a, {EXPORTED}, {metadata}"), &format!("nodeName: worker, {spec}"), RUNNING)
    };
    let namespace = "{kind: Namespace, metadata: {name: default}}".to_owned();
    let page = format!("{{kind: List, metadata: {{continue: more}}, items: [{}]}}", bound("", ""));
    let claim = "volumes: [{name: a, persistentVolumeClaim: {claimName: data}}]";
    let cases = [
        (vec![namespace.clone(), worker.clone(), bound("", "")], None),
        (vec![node("worker"), workload("Deployment", "", "", "")], None),
        (vec![namespace.clone(), bound("", "")], Some("lacks Nodes.")),
        (vec![namespace.clone(), worker.clone(), bound(&owned_by("DaemonSet", "logs"), "")], Some("lacks DaemonSets.")),
        (vec![namespace.clone(), worker.clone(), bound("", claim)], Some("lacks PersistentVolumeClaims.")),
        (vec![namespace, worker.clone(), page], Some("a continue token")),
        (vec![worker.clone()], Some("the Pods that take up the nodes")),
        (vec![worker, bound("", "")], Some("outside the namespace default and any PodDisruptionBudgets")),
    ];
    for (objects, lack) in cases {
        let loaded = load(&objects.iter().map(String::as_str).collect::<Vec<_>>());
        match lack {
            Some(lack) => assert_noted(&loaded, &["partial", lack, "kubectl get all,nodes,"]),
            None => assert!(loaded.doubts.iter().all(|doubt| !doubt.text.contains("partial")), "{:?}", loaded.doubts),
        }
    }
}
