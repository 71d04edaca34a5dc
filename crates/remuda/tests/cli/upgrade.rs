//! `remuda upgrade`. The times are worked out from each provider's rules, with nodes that take 5 minutes to start.

use serde_json::{Value, json};

use crate::run::{Folder, Run, column, items, one};

const EKS: &str = "eks.amazonaws.com/nodegroup: main";
const GKE: &str = "cloud.google.com/gke-nodepool: main";
const AKS: &str = "kubernetes.azure.com/agentpool: main";
const KARPENTER: &str = "karpenter.sh/nodepool: main, karpenter.sh/capacity-type: on-demand, kubernetes.io/arch: amd64";
const PLAIN: &str = "tier: plain";

fn node(name: &str, zone: char, labels: &str) -> String {
    format!(
        "---\n{{apiVersion: v1, kind: Node, metadata: {{name: {name}, labels: {{kubernetes.io/hostname: {name}, {labels},
           node.kubernetes.io/instance-type: m5.xlarge, topology.kubernetes.io/zone: us-east-1{zone}}}}},
           status: {{allocatable: {{cpu: 4, memory: 14Gi, pods: 110}}}}}}\n"
    )
}

/// One for each letter, which names its zone.
fn nodes(zones: &str, labels: &str) -> String {
    zones.chars().zip(1..).map(|(zone, number)| node(&format!("n{number}"), zone, labels)).collect()
}

/// `metadata` and `spec` are more fields of its pods, each followed by a comma.
fn deployment(name: &str, replicas: u32, metadata: &str, spec: &str) -> String {
    format!(
        "---\n{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: {name}}}, spec: {{replicas: {replicas},
           selector: {{matchLabels: {{app: {name}}}}}, template: {{metadata: {{{metadata} labels: {{app: {name}}}}},
           spec: {{{spec} containers: [{{name: main, image: {name}, resources: {{requests: {{cpu: 500m}}}}}}]}}}}}}}}\n"
    )
}

fn app(name: &str, replicas: u32) -> String {
    deployment(name, replicas, "", "")
}

fn budget(name: &str, app: &str, limit: &str) -> String {
    format!(
        "---\n{{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {{name: {name}}},
           spec: {{{limit}, selector: {{matchLabels: {{app: {app}}}}}}}}}\n"
    )
}

fn held(name: &str) -> String {
    app(name, 1) + &budget(name, name, "minAvailable: 1")
}

/// `template` and `disruption` are more fields, each followed by a comma.
fn node_pool(template: &str, disruption: &str) -> String {
    format!(
        "---\n{{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {{name: main}}, spec: {{
           disruption: {{{disruption} consolidateAfter: 0s}}, template: {{spec: {{{template} expireAfter: Never,
           nodeClassRef: {{group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}},
           requirements: [{{key: node.kubernetes.io/instance-type, operator: In, values: [m5.xlarge]}},
             {{key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}}]}}}}}}}}\n"
    )
}

fn upgrade(objects: &[String], flags: &str) -> Run {
    let line = format!("upgrade -f cluster.yaml --set nodeStartup=5m --set podShutdown=0s {flags}");
    Folder::with(&[("cluster.yaml", &objects.concat())]).remuda(&line)
}

#[track_caller]
fn result(objects: &[String], flags: &str, status: i32) -> Value {
    serde_json::from_str(&upgrade(objects, &format!("{flags} -o json")).exits(status).out).unwrap()
}

fn facts(value: &Value, fields: &[&str]) -> Value {
    fields.iter().map(|field| value[field].clone()).collect()
}

#[test]
fn each_provider_surges_by_its_own_rules() {
    let cases = [
        // Four launches in a row, with one more machine all the while: 20 minutes at $0.192 an hour.
        (PLAIN, "aaaa", "", json!(["kubectl", 1200.0, 5, 0.064])),
        (PLAIN, "aaaa", "--surge 50%", json!(["kubectl", 600.0, 6, 0.064])),
        (PLAIN, "aaaa", "--surge 0", json!(["kubectl", 1200.0, 4, 0.0])),
        (AKS, "aabb", "--surge 3", json!(["aks", 600.0, 7, 0.064])),
        (GKE, "aaaa", "--surge 4", json!(["gke", 300.0, 8, 0.064])),
        // One zone at a time, so half of the surge is of no use.
        (GKE, "abab", "--surge 4", json!(["gke", 600.0, 6, 0.064])),
        (GKE, "aaaa", "--surge 0", json!(["gke", 1200.0, 4, 0.0])),
        // Two new nodes for each zone at once, and then a minute for each old one: 6 + 7 + 8 + 9 minutes of machines.
        (EKS, "abab", "", json!(["eks", 540.0, 8, 0.096])),
    ];
    for (labels, zones, flags, expected) in cases {
        let plan = &result(&[nodes(zones, labels), app("web", 2)], flags, 0)["plans"][0];
        assert_eq!(facts(plan, &["provider", "tookSeconds", "peakNodes", "extraUsd"]), expected, "{labels} {flags}");
    }
}

#[test]
fn each_provider_answers_a_budget_in_its_own_way() {
    let cases = [
        (EKS, "", json!(["fails", 1200.0])),
        (EKS, "--force", json!(["forced", 1260.0])),
        (AKS, "", json!(["fails", 2100.0])),
        (AKS, "--drain-timeout 1h", json!(["fails", 3900.0])),
        (GKE, "", json!(["forced", 3900.0])),
        (PLAIN, "", json!(["hangs", null])),
        (EKS, "--provider kubectl", json!(["hangs", null])),
    ];
    for (labels, flags, expected) in cases {
        let found = result(&[nodes("a", labels), held("cart")], flags, 1);
        assert_eq!(facts(&found["plans"][0], &["state", "tookSeconds"]), expected, "{labels} {flags}");
        let blocker = one(&found["blockers"], json!({"budget": "default/cart", "reason": "budget", "nodes": ["n1"]}));
        assert_eq!(blocker["remedy"]["summary"], "run 2 replicas", "{labels} {flags}");
    }
}

#[test]
fn two_budgets_end_kubectl_at_once_and_the_others_at_their_timeout() {
    let budgets = budget("one", "web", "maxUnavailable: 1") + &budget("two", "web", "maxUnavailable: 1");
    for (labels, expected) in [(PLAIN, json!(["fails", 300.0])), (AKS, json!(["fails", 2100.0]))] {
        let found = result(&[nodes("a", labels), app("web", 2), budgets.clone()], "", 1);
        assert_eq!(facts(&found["plans"][0], &["state", "tookSeconds"]), expected);
        assert_eq!(column(&found["blockers"], "workload"), ["default/Deployment/web"]);
    }
}

#[test]
fn blockers_are_found_past_the_first_and_past_a_narrowing_but_harm_is_not() {
    let on = |pool: &str| format!("nodeSelector: {{kubernetes.azure.com/agentpool: {pool}}},");
    let objects = [
        node("n1", 'a', "kubernetes.azure.com/agentpool: first"),
        node("n2", 'a', "kubernetes.azure.com/agentpool: second"),
        deployment("cart", 1, "", &on("first")) + &budget("cart", "cart", "minAvailable: 1"),
        deployment("mail", 1, "", &on("second")) + &budget("mail", "mail", "maxUnavailable: 0"),
        deployment("solo", 1, "", &on("second")),
    ];
    let found = result(&objects, "-l app=solo", 1);
    assert_eq!(column(&found["blockers"], "budget"), ["default/cart", "default/mail"]);
    assert_eq!(facts(&found["plans"][0], &["stoppedAt", "workloads"]), json!(["n1", []]));
    assert_eq!(column(&result(&objects, "--only second", 1)["blockers"], "budget"), ["default/mail"]);
    upgrade(&objects, "--only secnod").exits(2).complains(&["did you mean \"second\""]);
}

#[test]
fn a_drain_that_is_only_slow_is_timed_without_the_limit() {
    let objects = [nodes("a", AKS), app("web", 2), budget("web", "web", "maxUnavailable: 1")];
    upgrade(&objects, "--set podStartup=40m").exits(1).says(&["No-go", "AKS gives up after 30m", "ends after 40m"]);
    upgrade(&objects, "--set podStartup=40m --drain-timeout 45m").exits(0).says(&["Go: "]);
}

#[test]
fn eks_fails_on_a_pod_that_tolerates_the_cordon_and_comes_back() {
    // The new node lacks the label that it prefers.
    let spec = "tolerations: [{operator: Exists}], affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution:
        [{weight: 100, preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [n1]}]}}]}},";
    let found = result(&[nodes("a", EKS), deployment("agent", 1, "", spec)], "", 1);
    assert_eq!(facts(&found["plans"][0], &["state", "tookSeconds"]), json!(["fails", 1200.0]));
    assert_eq!(column(&found["blockers"], "reason"), ["comesBack"]);
    result(&[nodes("a", GKE), deployment("agent", 1, "", spec)], "", 0);
}

#[test]
fn a_label_that_was_put_on_one_node_of_a_pool_is_lost() {
    let objects = [
        node("n1", 'a', &format!("{GKE}, disk: fast")),
        node("n2", 'a', GKE),
        deployment("db", 1, "", "nodeSelector: {disk: fast},"),
    ];
    upgrade(&objects, "").exits(0).says(&["Go, with care", "1 workload never gets its pods back", "fits on no node"]);
}

#[test]
fn nodes_in_no_pool_are_grouped_by_what_they_are_and_not_where() {
    let objects = [
        node("a1", 'a', "tier: web, serial: one"),
        node("a2", 'b', "tier: web, serial: two"),
        node("b1", 'a', "tier: data, serial: three"),
        node("c1", 'a', "node-role.kubernetes.io/control-plane: ''"),
        app("web", 2),
    ];
    let plan = &result(&objects, "--surge 100%", 0)["plans"][0];
    let pools: Vec<Value> = items(&plan["pools"]).iter().map(|pool| facts(pool, &["pool", "nodes", "surge"])).collect();
    assert_eq!(json!(pools), json!([["control-plane", 1, "0"], ["m5.xlarge", 1, "100%"], ["m5.xlarge-2", 2, "100%"]]));
    assert_eq!(facts(plan, &["tookSeconds", "peakNodes"]), json!([900.0, 6]));
}

#[test]
fn a_pool_at_its_maximum_surges_past_it_and_keeps_its_size() {
    let plan = &result(&[nodes("aaa", AKS), app("web", 2)], "--pool main=1:3", 0)["plans"][0];
    assert_eq!(facts(plan, &["tookSeconds", "peakNodes", "extraUsd"]), json!([900.0, 4, 0.048]));
}

#[test]
fn an_upgrade_in_place_leaves_the_last_node_empty_and_says_so() {
    let objects = [nodes("ab", PLAIN), app("web", 2), budget("web", "web", "maxUnavailable: 1")];
    let crowded = &result(&objects, "--surge 0", 0)["plans"][0]["crowded"];
    one(crowded, json!({"workload": "default/Deployment/web", "each": "node", "target": "n1", "wasBefore": false}));
    let text = upgrade(&objects, "--surge 0").out;
    assert!(text.trim_end().ends_with("all 2 pods on the node n1"), "{text}");
}

#[test]
fn karpenter_is_held_by_its_annotation_and_its_budgets_until_a_grace_period_ends() {
    let protected = deployment("job", 1, "annotations: {karpenter.sh/do-not-disrupt: 'true'},", "");
    let slow_to_stop =
        deployment("cart", 1, "", "terminationGracePeriodSeconds: 7200,") + &budget("cart", "cart", "minAvailable: 1");
    let cases = [
        (node_pool("", ""), app("web", 2), "completes", json!([])),
        (node_pool("", ""), protected.clone(), "hangs", json!(["doNotDisrupt"])),
        (node_pool("", "budgets: [{nodes: '0'}],"), app("web", 2), "hangs", json!(["nodePool"])),
        (node_pool("terminationGracePeriod: 1h,", ""), protected.clone(), "forced", json!(["doNotDisrupt"])),
        (node_pool("terminationGracePeriod: 1h,", ""), held("cart"), "forced", json!(["budget"])),
        (node_pool("terminationGracePeriod: 1h,", ""), slow_to_stop, "forced", json!(["budget"])),
        (String::new(), protected, "hangs", json!(["doNotDisrupt"])),
    ];
    for (pool, workload, state, reasons) in cases {
        let found = result(&[nodes("a", KARPENTER), pool.clone(), workload], "", (state != "completes").into());
        assert_eq!(facts(&found["plans"][0], &["provider", "state"]), json!(["karpenter", state]), "{pool}");
        assert_eq!(json!(column(&found["blockers"], "reason")), reasons, "{pool}");
    }
}

#[test]
fn karpenter_without_its_node_pool_is_unsure() {
    let objects = [nodes("aa", KARPENTER), app("web", 2)];
    upgrade(&objects, "").exits(1).says(&["Unsure: ", "may complete", "no NodePool is in the input"]);
    upgrade(&objects, "--allow-unmodelled").exits(0);
}

#[test]
fn what_cannot_be_judged_is_refused() {
    upgrade(&[nodes("a", EKS)], "").exits(2).complains(&["no workload"]);
    upgrade(&[nodes("a", EKS), app("web", 1)], "--surge many").exits(2).complains(&["a count such as 1"]);
    upgrade(&[nodes("a", EKS), app("web", 1)], "--drain-timeout 0").exits(2);
}
