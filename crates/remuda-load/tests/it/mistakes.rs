//! Input that is refused, and input that only looks as if it should be.

use remuda_load::Request;

use crate::*;

#[test]
fn a_misspelt_or_misplaced_field_is_named_with_the_likely_word() {
    let in_pod = |spec| pod("name: a", spec, "");
    let cases = [
        (
            in_pod("tolerations: [{key: k, effect: NoExecute, toleranceSeconds: 5}]"),
            r#"did you mean "tolerationSeconds"?"#,
        ),
        (in_pod("nodeSelecter: {disk: ssd}"), r#"did you mean "nodeSelector"?"#),
        (in_pod("containers: [{resouces: {limits: {cpu: 1}}}]"), r#"did you mean "resources"?"#),
        (in_pod("containers: [{resources: {requests: {cpus: 1}}}]"), r#"did you mean "cpu"?"#),
        (in_pod("containers: [{resources: {limits: {gpu: 1}}}]"), "such as nvidia.com/gpu"),
        (in_pod("containers: [{resources: {limits: {memory: 1GB}}}]"), r#"did you mean "1Gi"?"#),
        (in_pod("containers: [{resources: {limits: {memory: '${MEMORY}'}}}]"), "unrendered template"),
        (in_pod("containers: [{tolerations: [{operator: Exists}]}]"), "it belongs in the pod's spec"),
        (in_pod("priorityClassName: '${CLASS}'"), "unrendered template"),
        (in_pod("restartPolicy: '{{ .policy }}'"), "unrendered template"),
        (in_pod("containers: [{resources: {limits: {memory: ''}}}]"), "is empty"),
        (in_pod("containers: [{resources: {limits: {cpu: \u{201c}1\u{201d}}}}]"), "curly quotes"),
        ("{apiVersion: v1, kind: '${KIND}', metadata: {name: a}}".into(), "unrendered template"),
        ("{kind: deployment, metadata: {name: a}}".into(), r#"did you mean "Deployment"?"#),
        (in_pod("podAntiAffinity: {a: b}"), "it belongs under affinity"),
        (in_pod("tolerations: {key: k}"), "expected a list, found a map"),
        (workload("Deployment", "", "replica: 3", ""), r#"did you mean "replicas"?"#),
        (workload("Deployment", EXPORTED, "nodeSelector: {a: b}", ""), "it belongs in spec.template.spec"),
        (workload("Deployment", "", "replicas: many", ""), r#"expected a whole number, found "many""#),
        (workload("Deployment", "", "replicas: 2000000000", ""), "limit of 2000000 pods"),
        (workload("Deployment", "lables: {a: b}", "", ""), r#"did you mean "labels"?"#),
        ("{apiVersion: apps/v1, kind: Deploymnet, metadata: {name: a}}".into(), r#"did you mean "Deployment"?"#),
        ("{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {replicas: 2}}".into(), "kustomize patch"),
        ("{kind: Node, metadata: {name: a}, spec: {taint: [{key: k}]}}".into(), r#"did you mean "taints"?"#),
    ];
    for (object, wanted) in cases {
        let refusal = refusal(&[&node("worker-1"), &object]);
        assert!(refusal.contains(wanted) && refusal.contains("--> input.yaml:2:"), "{refusal}");
        assert_eq!(refusal.matches("error: ").count(), 1, "{refusal}");
    }
}

#[test]
fn what_is_new_irrelevant_or_redacted_does_not_stop_a_load() {
    let exported = format!("name: a, {EXPORTED}, creationTimestamp: '***', labels: {{secret: '***HIDDEN***'}}");
    let cases = [
        pod("name: a", "workloadRef: {name: gang}, dnsPolicyy: None, containers: [{name: a, env: 5, args: '***'}]", ""),
        pod("name: a, labels: {version: 1.10, canary: true}", "nodeSelector: null, tolerations: {}, affinity: {}", ""),
        pod("generateName: a-", "containers: [{name: a, nodeSelector: {}, resources: null}]", ""),
        pod(&exported, "tolerations: [{key: k, newField: 1}], affinity: {gangAffinity: {a: b}}", RUNNING),
        pod(&exported, "containers: [{resources: {requests: {cpu: 2}, limits: {cpu: 1}}}]", RUNNING),
        workload("Deployment", "", "replicas: 3.0, strategy: {rollingUpdate: {maxSurge: 1.0}}", ""),
        workload("Deployment", "", "replicas: '3', revisionHistoryLimits: 1", ""),
    ];
    for object in cases {
        assert_eq!(load(&[&object]).cluster.workloads().count(), 1, "{object}");
    }
}

#[test]
fn all_errors_come_at_once_up_to_a_cap() {
    let faulty = pod("name: a", "nodeSelecter: {a: b}, restartPolicy: never", "");
    assert_eq!(refusal(&[&faulty, &faulty]).matches("error: ").count(), 4);
    assert!(refusal(&[faulty.as_str(); 100]).ends_with("error: 150 more like these are not shown"));
}

#[test]
fn a_pod_that_admission_refuses_is_an_error_unless_it_exists() {
    let range = "{kind: LimitRange, metadata: {name: small}, spec: {limits: [{type: Container, max: {cpu: 1}}]}}";
    let large = "containers: [{name: main, resources: {limits: {cpu: 2}}}]";
    let refusal = refusal(&[&pod("name: a", large, ""), range]);
    assert!(refusal.contains("input.yaml:1") && refusal.contains("a limit of at most 1 cpu"), "{refusal}");

    let loaded = load(&[
        range,
        &pod(&format!("name: old, {EXPORTED}"), "", "phase: Pending"),
        &pod("name: a", large, "phase: Pending"),
    ]);
    let untouched = &pod_named(&loaded.cluster, "old").shape;
    assert_eq!((untouched.demand.requests.cpu, untouched.spec.tolerations.len()), (0, 0));
    assert_eq!(pod_named(&loaded.cluster, "a").shape.demand.requests.cpu, 2000);
}

#[test]
fn no_objects_is_an_error_but_for_the_sandbox() {
    assert!(refusal(&[]).contains("holds no Kubernetes objects"));
    assert!(refusal(&["{apiVersion: v1, kind: Secret, metadata: {name: a}}"]).contains("only 1 other object: Secret"));
    let empty = try_load(&[], &Request { allow_empty: true, ..Request::default() }).unwrap();
    assert_eq!((empty.cluster.node_count(), empty.doubts.len()), (0, 0));
}

#[test]
fn the_pods_asked_for_are_limited_in_sum() {
    let [a, b] = ["Deployment", "StatefulSet"].map(|kind| workload(kind, "", "replicas: 1200000", ""));
    assert!(refusal(&[&a, &b]).contains("ask for 2400000 pods"));
    let daemons: Vec<String> = (0..201).map(|n| workload("DaemonSet", &format!("namespace: n{n}"), "", "")).collect();
    let daemons: Vec<&str> = daemons.iter().map(String::as_str).collect();
    let request = Request { nodes: Some(10_000), ..Request::default() };
    assert!(try_load(&daemons, &request).unwrap_err().contains("ask for 2010000 pods"));
}

#[test]
fn a_broken_file_in_a_folder_is_unmodelled_and_one_named_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in
        [("good.yaml", documents(&[&node("a")])), ("broken.yaml", "a: [".into()), ("values.yaml", "a: 1".into())]
    {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let from = |path| remuda_load::load(&Request { paths: vec![path], ..Request::default() });
    let loaded = from(folder.path().into()).unwrap();
    assert_noted(&loaded, &["1 file could not be read", "broken.yaml"]);
    assert_eq!((loaded.warnings.len(), loaded.files_without_objects), (1, 1));
    assert!(from(folder.path().join("broken.yaml")).is_err());
    assert!(remuda_load::read_manifests(folder.path()).is_err());
}

#[test]
fn claims_and_the_nodes_of_pools_are_limited_in_sum() {
    let claims = "volumeClaimTemplates: [{metadata: {name: a}}, {metadata: {name: b}}, {metadata: {name: c}}]";
    let refused = refusal(&[&workload("StatefulSet", "", &format!("replicas: 1000000, {claims}"), "")]);
    assert!(refused.contains("3000000 volume claims") && refused.contains("StatefulSet/web"), "{refused}");
    let spec = "{instanceType: m5.large, minNodeCount: '20000', maxNodeCount: 20000}";
    let pools: Vec<_> =
        (0..6).map(|n| format!("{{kind: AWSNodePool, metadata: {{name: p{n}}}, spec: {spec}}}")).collect();
    assert!(refusal(&pools.iter().map(String::as_str).collect::<Vec<_>>()).contains("need 120000 nodes"));
}

#[test]
fn what_kubectl_would_take_in_silence_is_a_warning() {
    let start = "kind: Pod\nmetadata: {name: a}\nspec:\n  containers: [{name: a}]\n";
    let cases = [
        ("  nodeName: a\n  nodeName: b\n", Some("spec.nodeName is given twice")),
        ("  tolerations:\n  -", Some("may be cut off")),
        ("  nodeSelector:", Some("may be cut off")),
        ("  nodeSelector:\n", None),
        ("  nodeName: a", None),
    ];
    for (end, wanted) in cases {
        let warnings =
            remuda_load::load_text("a.yaml", &format!("{start}{end}"), &Request::default()).unwrap().warnings;
        assert_eq!(warnings.len(), usize::from(wanted.is_some()), "{end}: {warnings:?}");
        assert!(wanted.is_none_or(|wanted| warnings[0].message().contains(wanted)), "{warnings:?}");
    }
}

#[test]
fn every_spelling_of_a_quantity_is_the_same_amount() {
    let cpus = ["0.5", ".5", "'0.5'", "500m", "5e-1", "'5E-1'", "500000u", "500000000n", "+0.50", "0.0005k"];
    let memories = ["1536Mi", "1.5Gi", "1610612736", "1.610612736e+09", "1610612736000m", "1572864Ki", "1.610612736G"];
    for (cpu, memory) in cpus.iter().zip(memories.iter().cycle()) {
        let containers = format!("containers: [{{resources: {{requests: {{cpu: {cpu}, memory: {memory}}}}}}}]");
        let loaded = load(&[&pod("name: a", &containers, "")]);
        let requests = &pod_named(&loaded.cluster, "a").shape.demand.requests;
        assert_eq!((requests.cpu, requests.memory), (500, 1536 << 20), "{cpu} {memory}");
    }
}
