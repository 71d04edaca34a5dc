//! What the recordings of HorizontalPodAutoscalers do not hold: KEDA, older versions, guesses and bad steps.

use serde_json::{Value, json};

use crate::{matching, rehearse, times, try_rehearse, workload};

const WEB: &str = "default/Deployment/web";
const CPU: &str = "{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}";

/// Each pod requests 200m, so that a target of 50% is 100m a pod.
fn web(replicas: u32, beside: &str) -> String {
    format!(
        "--- {{kind: Deployment, metadata: {{name: web}}, spec: {{replicas: {replicas}, \
         selector: {{matchLabels: {{app: web}}}}, template: {{metadata: {{labels: {{app: web}}}}, \
         spec: {{containers: [{{name: main, resources: {{requests: {{cpu: 200m}}}}}}]}}}}}}}}\n{beside}"
    )
}

fn scaler(kind: &str, metadata: &str, spec: &str) -> String {
    let target = "scaleTargetRef: {kind: Deployment, name: web}";
    format!("--- {{kind: {kind}, metadata: {{name: web, {metadata}}}, spec: {{{target}, {spec}}}}}\n")
}

fn hpa(spec: &str) -> String {
    scaler("HorizontalPodAutoscaler", "", spec)
}

fn under_load(cluster: &str, amounts: &str) -> Value {
    let step = format!("{{load: {{workload: deploy/web, {amounts}}}}}");
    rehearse(cluster, &format!("{{nodes: 3, steps: [{step}], expect: [{{noPending: true}}]}}"))
}

fn sizes(outcome: &Value) -> Vec<u64> {
    matching(outcome, "timeline", json!({"event": "Scaled"})).iter().map(|it| it["to"].as_u64().unwrap()).collect()
}

#[test]
fn a_manifest_is_within_its_limits_before_time_0() {
    let keda = |annotation: &str, spec| scaler("ScaledObject", &format!("annotations: {{{annotation}}}"), spec);
    let kedas_own =
        scaler("HorizontalPodAutoscaler", "ownerReferences: [{kind: ScaledObject, name: web}]", "maxReplicas: 1");
    let cases = [
        ("above the maximum", 9, hpa("maxReplicas: 4"), 4),
        ("scaled to zero", 0, hpa("minReplicas: 2, maxReplicas: 4"), 0),
        ("KEDA's minimum", 1, keda("", "minReplicaCount: 3"), 3),
        ("KEDA starts it", 0, keda("", "minReplicaCount: 3"), 3),
        ("KEDA lets it idle", 0, keda("", "minReplicaCount: 3, idleReplicaCount: 0"), 0),
        ("KEDA has no minimum", 0, keda("", "maxReplicaCount: 3"), 0),
        ("paused at a count", 5, keda("autoscaling.keda.sh/paused-replicas: '0'", "minReplicaCount: 3"), 0),
        ("paused", 1, keda("autoscaling.keda.sh/paused: 'true'", "minReplicaCount: 3"), 1),
        ("KEDA outranks what it made", 1, kedas_own + &keda("", "minReplicaCount: 3"), 3),
    ];
    for (case, replicas, autoscaler, wanted) in cases {
        let outcome = rehearse(&web(replicas, &autoscaler), "{nodes: 3}");
        assert_eq!((&workload(&outcome, WEB)["minServing"], sizes(&outcome)), (&json!(wanted), vec![]), "{case}");
    }
}

#[test]
fn an_exported_workload_meets_a_new_minimum_before_time_0_and_an_exported_one_after() {
    let node = "--- {kind: Node, metadata: {name: a}, status: {capacity: {cpu: 4, memory: 8Gi}}}";
    let pod = "--- {kind: Pod, metadata: {name: web-a, labels: {app: web}, ownerReferences: \
        [{kind: ReplicaSet, name: web}]}, spec: {nodeName: a, containers: [{name: main}]}}";
    for (metadata, at_first, changes) in [("", 3, vec![]), ("resourceVersion: '1'", 1, vec![3])] {
        let autoscaler = scaler("HorizontalPodAutoscaler", metadata, "minReplicas: 3, maxReplicas: 4");
        let cluster = web(1, &format!("{autoscaler}{node}\n{pod}"))
            .replacen("name: web}", "name: web, resourceVersion: '1'}", 1)
            .replace("Deployment", "ReplicaSet");
        let outcome = rehearse(&cluster, "");
        let found = workload(&outcome, "default/ReplicaSet/web");
        assert_eq!((&found["minServing"], &found["serving"], sizes(&outcome)), (&json!(at_first), &json!(3), changes));
    }
}

#[test]
fn a_restart_of_the_controllers_begins_the_window_again() {
    let cluster = web(4, &hpa(&format!("maxReplicas: 9, metrics: [{CPU}]")));
    let steps = "{load: {workload: deploy/web, cpu: 100m}}, {at: 4m, restartControllers: {}}";
    let outcome = rehearse(&cluster, &format!("{{nodes: 3, steps: [{steps}]}}"));
    assert_eq!(times(&outcome, json!({"event": "Scaled"})), [240.0 + 300.0]);
}

#[test]
fn every_way_to_write_a_target_scales_alike() {
    let noted = r#"annotations: {autoscaling.alpha.kubernetes.io/metrics: '[{"type": "Resource",
        "resource": {"name": "cpu", "targetAverageValue": "100m"}}]'}"#;
    let autoscalers = [
        hpa("maxReplicas: 9, targetCPUUtilizationPercentage: 50"),
        hpa("maxReplicas: 9, metrics: [{type: Resource, resource: {name: cpu, targetAverageUtilization: 50}}]"),
        scaler("HorizontalPodAutoscaler", &noted.replace('\n', ""), "maxReplicas: 9"),
        scaler("ScaledObject", "", "triggers: [{type: cpu, metricType: Utilization, metadata: {value: '50'}}]"),
        scaler("ScaledObject", "", "triggers: [{type: cpu, metricType: AverageValue, metadata: {value: 100m}}]"),
    ];
    for autoscaler in autoscalers {
        let outcome = under_load(&web(2, &autoscaler), "cpu: 600m");
        assert_eq!((sizes(&outcome), &outcome["endedBy"]), (vec![4, 6], &json!("settled")), "{autoscaler}");
    }
    // With no metric the target is 80%, or 160m.
    assert_eq!(sizes(&under_load(&web(2, &hpa("maxReplicas: 9")), "cpu: 600m")), [4]);
}

#[test]
fn a_tolerance_of_its_own_replaces_the_usual_tenth() {
    let cluster = |behavior| web(10, &hpa(&format!("maxReplicas: 20, metrics: [{CPU}], behavior: {{{behavior}}}")));
    assert_eq!(sizes(&under_load(&cluster(""), "cpu: 1080m")), [0; 0]);
    assert_eq!(sizes(&under_load(&cluster("scaleUp: {tolerance: 0.05}"), "cpu: 1080m")), [11]);
}

#[test]
fn a_metric_that_no_step_drives_casts_doubt_only_where_it_could_decide() {
    let cluster = web(2, &hpa(&format!("minReplicas: 2, maxReplicas: 6, metrics: [{CPU}, {{type: External}}]")));
    let result = |outcome: Value| outcome["expectations"][0]["result"].clone();
    assert_eq!(result(under_load(&cluster, "cpu: 400m")), "inconclusive");
    assert_eq!(result(under_load(&cluster, "cpu: 200m")), "inconclusive", "though CPU moves nothing");
    assert_eq!(result(under_load(&cluster, "cpu: '9'")), "pass", "CPU alone asks for the maximum");
    let drained = "{nodes: 3, steps: [{drain: {node: worker-1}}], expect: [{noPending: true}]}";
    assert_eq!(result(rehearse(&cluster, drained)), "pass");
}

#[test]
fn a_load_goes_from_pods_to_nodes_and_back() {
    let pool = "--- {apiVersion: multicloud.cluster.gke.io/v1, kind: AWSNodePool, metadata: {name: general}, \
        spec: {instanceType: m5.large, minNodeCount: 1, maxNodeCount: 5}}\n";
    let cluster = web(2, &(hpa(&format!("minReplicas: 2, maxReplicas: 30, metrics: [{CPU}]")) + pool));
    let load = |at, cpu| format!("{{at: {at}, load: {{workload: deploy/web, cpu: {cpu}}}}}");
    let outcome = rehearse(&cluster, &format!("steps: [{}, {}]", load("8h", "1600m"), load("18h", "100m")));
    // Sixteen pods ask for 3.2 CPUs, and a node has 2.
    assert_eq!(sizes(&outcome), [4, 8, 16, 2]);
    assert_eq!(["NodeAdded", "NodeRemoved"].map(|event| times(&outcome, json!({"event": event})).len()), [1, 1]);
    assert_eq!(outcome["endedBy"], "settled");
}

#[test]
fn a_load_that_can_do_nothing_says_so() {
    let memory = "{type: Resource, resource: {name: memory, target: {type: Utilization, averageUtilization: 50}}}";
    let cases = [
        (String::new(), "no HorizontalPodAutoscaler"),
        (hpa("maxReplicas: 9"), "measures nothing that the step names"),
        (hpa(&format!("maxReplicas: 9, metrics: [{memory}]")), "needs a memory request"),
    ];
    for (autoscaler, words) in cases {
        let outcome = under_load(&web(2, &autoscaler), "memory: 9Gi");
        assert!(outcome["warnings"].to_string().contains(words) && sizes(&outcome).is_empty(), "{words}");
    }
    for (fields, words) in
        [("", "names no amount"), ("cpu: -1", "an amount such as"), ("cpu: 1, container: x", "it has main")]
    {
        let spec = format!("{{nodes: 1, steps: [{{load: {{workload: deploy/web, {fields}}}}}]}}");
        assert!(format!("{:?}", try_rehearse(&web(1, ""), &spec).unwrap_err()).contains(words), "{words}");
    }
}

/// The nodes have 4 CPUs each, less what is reserved.
#[test]
fn cluster_proportional_autoscaler_sizes_a_manifest_by_its_default_params() {
    const SPARE: &str = r#"{"linear":{"coresPerReplica":256,"nodesPerReplica":16,"preventSinglePointFailure":true}}"#;
    let cases = [
        ("two, though one is enough", "", 6, SPARE, "", 2),
        ("one on a lone node", "", 1, SPARE, "", 1),
        ("33 ÷ 16, rounded up", "", 33, SPARE, "", 3),
        (
            "about 24 cores ÷ 10, with spaces",
            "",
            6,
            r#"{"linear": {"coresPerReplica": 10, "nodesPerReplica": 6}}"#,
            "",
            3,
        ),
        ("its maximum", "", 6, r#"{"linear":{"nodesPerReplica":1,"max":4}}"#, "", 4),
        ("the rung below", "", 6, r#"{"ladder":{"nodesToReplicas":[[7,5],[1,1],[3,4]]}}"#, "", 4),
        (
            "only the nodes that it selects",
            "",
            6,
            r#"{"linear":{"nodesPerReplica":1}}"#,
            "--nodelabels=kubernetes.io/hostname=worker-1,a!=b",
            1,
        ),
        ("a smaller count in the manifest", "replicas: 1,", 6, SPARE, "", 1),
        ("a larger one", "replicas: 5,", 6, SPARE, "", 2),
        ("parameters that it rejects", "replicas: 5,", 6, r#"{"linear":{"nodesPerReplica":1,"min":3,"max":2}}"#, "", 5),
        ("another namespace", "", 6, SPARE, "--namespace=other", 1),
    ];
    for (case, replicas, nodes, params, flag, wanted) in cases {
        let arguments = json!(["--target=Deployment/web", format!("--default-params={params}"), flag]);
        let scaler = web(1, "").replace("web", "scaler").replace(
            "name: main",
            &format!("name: main, image: cpa/cluster-proportional-autoscaler:v1, args: {arguments}"),
        );
        let outcome = rehearse(&web(9, &scaler).replace("replicas: 9,", replicas), &format!("{{nodes: {nodes}}}"));
        assert_eq!(workload(&outcome, WEB)["minServing"], wanted, "{case}");
    }
}
