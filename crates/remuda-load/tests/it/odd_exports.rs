//! What a manifest is refused for, an export is read in spite of.

use remuda_model::{DoubtKind, Scope, Status};

use crate::{EXPORTED, RUNNING, load, node, owned_by, pod, pod_named, refusal, workload, workload_named};

/// Makes an object with more in its metadata.
type Make<'a> = &'a dyn Fn(&str) -> String;

fn node_with(metadata: &str, conditions: &str) -> String {
    format!(
        "{{kind: Node, metadata: {{name: n, {metadata}}}, status: {{capacity: {{cpu: 4}}, conditions: [{conditions}]}}}}"
    )
}

/// Each doubt's text, and whom it is about.
fn doubts(objects: &[&str]) -> Vec<(String, String)> {
    let doubts = load(objects).doubts.into_iter().filter(|doubt| doubt.kind != DoubtKind::Assumption);
    let whom = |scope| if let Scope::Workloads(keys) = scope { remuda_model::name_a_few(keys) } else { "all".into() };
    doubts.map(|doubt| (doubt.text, whom(doubt.scope))).collect()
}

#[test]
fn what_bears_on_nothing_casts_no_doubt() {
    let cases: [fn(&str) -> String; 5] = [
        |metadata| node_with(metadata, "{type: RaidHealth, status: Degraded}"),
        |metadata| node_with(metadata, "{type: RaidHealth}, {type: '', status: 'False'}"),
        |metadata| pod(&format!("name: a, {metadata}"), "", "phase: Sleeping"),
        |metadata| {
            workload("Deployment", metadata, "", "containers: [{resources: {requests: {cpu: 2}, limits: {cpu: 1}}}]")
        },
        |metadata| {
            format!(
                "{{kind: LimitRange, metadata: {{name: a, {metadata}}}, spec: {{limits: [{{type: Pod, max: {{storage: 1}}}}]}}}}"
            )
        },
    ];
    for case in cases {
        refusal(&[&case("")]);
        assert_eq!(doubts(&[&case(EXPORTED)]), [], "{}", case(""));
    }
    let loaded = load(&[&node_with(EXPORTED, "{type: RaidHealth, status: Degraded}")]);
    let raid = loaded.cluster.node_named("n".into()).unwrap().condition("RaidHealth").unwrap();
    assert_eq!(raid.status, Status::Unknown);
}

#[test]
fn an_odd_value_casts_doubt_on_what_it_bears_on() {
    let web = "default/Deployment/web";
    let pool = |metadata: &str, spec: &str| {
        format!(
            "{{kind: AWSNodePool, metadata: {{name: p, {metadata}}}, spec: {{minNodeCount: 1, maxNodeCount: 2, {spec}}}}}"
        )
    };
    let cases: [(Make, &str, &str); 8] = [
        (
            &|it| workload("Deployment", &format!("annotations: {{remuda.dev/min-serving: two}}, {it}"), "", ""),
            "min-serving",
            web,
        ),
        (&|it| workload("Deployment", it, "strategy: {rollingUpdate: {maxSurge: 99999999999%}}", ""), "maxSurge", web),
        (&|it| workload("Deployment", it, "replicas: 2147483647", ""), "replicas", web),
        (
            &|it| workload("Job", it, "parallelism: 2147483647", "restartPolicy: Never"),
            "parallelism",
            "default/Job/web",
        ),
        (&|it| node_with(it, "{type: Ready, status: Degraded}"), "Node/n", "default/Pod/tenant"),
        (&|it| pool(it, "instanceType: m5.large, tags: {'aws:team': a}"), "aws:team", ""),
        (&|it| pool(it, "instanceType: z9.vast"), "z9.vast", ""),
        (
            &|it| {
                format!("{{kind: StorageClass, metadata: {{name: a, {it}}}, provisioner: a, volumeBindingMode: Later}}")
            },
            "Later",
            "all",
        ),
    ];
    let others =
        [pod("name: tenant", "nodeName: n", RUNNING), node("other"), pod("name: other", "nodeName: other", RUNNING)];
    for (case, word, about) in cases {
        // An unknown instance type refuses no manifest either.
        if word != "z9.vast" {
            refusal(&[&case("")]);
        }
        let found = doubts(&[&case(EXPORTED), &others[0], &others[1], &others[2]]);
        assert!(matches!(&found[..], [(text, whom)] if text.contains(word) && whom == about), "{word}: {found:?}");
    }
}

#[test]
fn an_outsized_workload_keeps_the_pods_that_it_has() {
    let own = pod(&format!("name: a, labels: {{app: web}}, {}", owned_by("ReplicaSet", "web")), "nodeName: n", RUNNING);
    let loaded = load(&[&workload("ReplicaSet", EXPORTED, "replicas: 1999999", ""), &own]);
    assert_eq!(workload_named(&loaded.cluster, "ReplicaSet/web").replicas, 1);
}

#[test]
fn a_time_that_cannot_be_does_not_move_time_0() {
    let made = format!("creationTimestamp: '2026-02-01T00:00:00Z', {EXPORTED}");
    let odd = node_with(&made, "{type: A, status: 'True', lastTransitionTime: '2999-01-01T00:00:00Z'}");
    assert_eq!(load(&[&odd]).start, load(&[&node_with(&made, "")]).start);
}

/// By `PodRequests` in Kubernetes' component-helpers, with `UseStatusResources`.
#[test]
fn a_resized_pod_takes_what_the_scheduler_counts() {
    let infeasible = "{type: PodResizePending, status: 'True', reason: Infeasible}";
    let cases = [
        ("shrinking", "", "resources: {requests: {cpu: 7}}, allocatedResources: {cpu: 2}", "", 7000),
        ("deferred", "", "resources: {requests: {cpu: 1}}", "{type: PodResizePending, reason: Deferred}", 2000),
        ("allocated, then taken back", "", "resources: {requests: {cpu: 1}}, allocatedResources: {cpu: 3}", "", 3000),
        ("no resources in its status", "", "allocatedResources: {cpu: 3}", "", 2000),
        ("infeasible", "", "resources: {requests: {cpu: 500m}}, allocatedResources: {cpu: 1}", infeasible, 1000),
        ("a sidecar", "restartPolicy: Always,", "resources: {requests: {cpu: 7}}", "", 7000),
        ("an init container", "restartPolicy: Never,", "resources: {requests: {cpu: 7}}", "", 2000),
    ];
    for (case, policy, reported, condition, millicpus) in cases {
        let resized = format!("[{{name: a, {policy} resources: {{requests: {{cpu: 2}}}}}}]");
        let (spec, list) = match policy {
            "" => (format!("containers: {resized}"), "containerStatuses"),
            _ => (format!("initContainers: {resized}, containers: [{{name: b}}]"), "initContainerStatuses"),
        };
        let status = format!("phase: Running, conditions: [{condition}], {list}: [{{name: a, {reported}}}]");
        let loaded = load(&[&pod(&format!("name: a, {EXPORTED}"), &format!("nodeName: n, {spec}"), &status)]);
        assert_eq!(pod_named(&loaded.cluster, "a").shape.demand.requests.cpu, millicpus, "{case}");
    }
}

#[test]
fn a_resize_dies_with_its_pod() {
    let asking = |cpus: u32| format!("containers: [{{name: a, resources: {{requests: {{cpu: {cpus}}}}}}}]");
    let set = workload("ReplicaSet", EXPORTED, "", &asking(1));
    let infeasible = "{type: PodResizePending, reason: Infeasible}";
    for (asked, held, condition, owners) in [(3, 3, "", &[&*set][..]), (2, 7, "", &[&*set]), (64, 1, infeasible, &[])] {
        let metadata =
            format!("name: a, generation: 2, labels: {{app: web}}, {EXPORTED}, {}", owned_by("ReplicaSet", "web"));
        let reported = format!("{{name: a, resources: {{requests: {{cpu: {held}}}}}}}");
        let status = format!("phase: Running, conditions: [{condition}], containerStatuses: [{reported}]");
        let loaded = load(&[owners, &[&pod(&metadata, &format!("nodeName: n, {}", asking(asked)), &status)]].concat());
        let template = &workload_named(&loaded.cluster, "ReplicaSet/web").template;
        assert_eq!(remuda_model::Demand::of(&template.spec).requests.cpu, 1000, "asked for {asked}");
    }
}
