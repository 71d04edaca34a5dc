//! `explain`, and whether its suggestions work when a person follows them.

use serde_json::{Value, json};

use crate::manifests::{budget, deployment, node, nodes};
use crate::run::{Folder, column, items, one};

/// Labelled `app: web`. `container` and `spec` are more fields.
fn pod(name: &str, container: &str, spec: &str) -> String {
    format!(
        "---\n{{apiVersion: v1, kind: Pod, metadata: {{name: {name}, labels: {{app: web}}}},
  spec: {{containers: [{{name: main, image: app, {container}}}], {spec}}}}}\n"
    )
}

fn cluster_with_a_pending_pod() -> Folder {
    let nodes = node("a1", "taints: [{key: disk, value: bad, effect: NoSchedule}]") + &nodes(&["b1", "c1"]);
    let pods = pod("big", "resources: {requests: {cpu: '3'}}", "") + &pod("small", "", "nodeName: b1");
    Folder::with(&[("cluster.yaml", &(nodes + &pods))])
}

#[test]
fn a_pending_pod_gets_every_reason_on_every_node() {
    let folder = cluster_with_a_pending_pod();
    let said = ["1 pod is pending.", "default/big fits 0 of 3 nodes.", "a1, b1 and c1", "1 short of cpu", "disk=bad"];
    folder.remuda("explain --pending -f cluster.yaml").exits(0).says(&said);
    let answer = folder.remuda("explain --pending -f cluster.yaml -o json").json();
    let big = one(&answer["pods"], json!({}));
    assert_eq!(column(&big["rejected"]["a1"], "plugin"), ["TaintToleration", "NodeResourcesFit"]);
    assert_eq!(column(&big["rejected"]["b1"], "plugin"), ["NodeResourcesFit"]);
    let event = "0/3 nodes are available: 1 node(s) had untolerated taint(s), 2 Insufficient cpu.";
    assert!(big["message"].as_str().unwrap().starts_with(event), "{big}");
}

#[test]
fn a_running_pod_is_judged_as_if_made_again() {
    let folder = cluster_with_a_pending_pod();
    folder.remuda("explain pod/small -f cluster.yaml").exits(0).says(&["default/small is on b1.", "2 of 3 nodes"]);
    folder.remuda("explain pod/smal -f cluster.yaml").exits(2).complains(&["did you mean", "small"]);
}

#[test]
fn a_node_is_explained_pod_by_pod() {
    let on_a1 = "nodeSelector: {topology.kubernetes.io/zone: a}";
    let cluster = nodes(&["a1", "b1"]) + &deployment("cart", 1, on_a1) + &budget("cart", "minAvailable: 1");
    let folder = Folder::with(&[("cluster.yaml", &cluster)]);
    // An m5.large costs $0.096 an hour.
    let said = ["a1 cannot be drained", "held by budget default/cart", "save $0.096 an hour"];
    folder.remuda("explain node/a1 -f cluster.yaml").exits(0).says(&said);
    for (name, can_drain, pods) in [("a1", false, 1), ("b1", true, 0)] {
        let answer = folder.remuda(&format!("explain node/{name} -f cluster.yaml -o json")).json();
        assert_eq!((&answer["canDrain"], items(&answer["pods"]).len()), (&json!(can_drain), pods), "{name}");
    }
}

/// A cluster in which pod `p` waits, a suggestion, and the text that following it replaces, with its replacement.
type Case = (String, &'static str, String, String);

fn case(cluster: &str, words: &'static str, from: &str, to: &str) -> Case {
    (cluster.into(), words, from.into(), to.into())
}

fn cases_about_nodes() -> Vec<Case> {
    let (a1, plain) = (node("a1", ""), pod("p", "", ""));
    let taint = "taints: [{key: disk, value: bad, effect: NoSchedule}]";
    let tainted = node("a1", taint) + &plain;
    let toleration = r#"tolerations: [{key: disk, value: "bad", effect: NoSchedule}]"#;
    let selecting = a1.clone() + &pod("p", "", "nodeSelector: {disk: ssd}");
    let affinity = "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: \
                    {nodeSelectorTerms: [{matchExpressions: [{key: disk, operator: In, values: [ssd]}]}]}}}";
    let asking = |name, cpu, spec| pod(name, &format!("resources: {{requests: {{cpu: {cpu}}}}}"), spec);
    let crowded = a1.clone() + &asking("other", "500m", "nodeName: a1") + &asking("p", "1800m", "");
    let gates = "schedulingGates: [{name: example.com/quota}]";
    vec![
        case(
            &tainted,
            r#"give the pod the toleration {key: disk, value: "bad", effect: NoSchedule}"#,
            &plain,
            &pod("p", "", toleration),
        ),
        case(&tainted, "take the taint disk=bad:NoSchedule off a1", taint, ""),
        case(&(node("a1", "unschedulable: true") + &plain), "uncordon a1", "unschedulable: true", ""),
        case(&selecting, "label a1 disk=ssd", "  labels:\n", "  labels:\n    disk: ssd\n"),
        case(&selecting, "take disk out of the pod's nodeSelector", "{disk: ssd}", "{}"),
        case(&(a1.clone() + &pod("p", "", affinity)), "drop the pod's required node affinity", affinity, ""),
        case(&crowded, "lower the pod's cpu request from 1800m to 1500m", "1800m", "1500m"),
        case(&crowded, "add a healthy node like a1", &a1, &nodes(&["a1", "a2"])),
        case(&(a1.clone() + &pod("p", "", gates)), "remove the pod's schedulingGates", gates, ""),
    ]
}

fn cases_about_other_pods() -> Vec<Case> {
    let (a1, other) = (node("a1", ""), pod("other", "", "nodeName: a1"));
    let port = "ports: [{containerPort: 80, hostPort: 80}]";
    let listening = a1.clone() + &pod("other", port, "nodeName: a1") + &pod("p", port, "");
    let spread = "topologySpreadConstraints: [{maxSkew: 1, topologyKey: kubernetes.io/hostname, \
                  whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]";
    // The empty node counts as a domain, though it is cordoned.
    let cordoned = node("b1", "unschedulable: true");
    let skewed = a1.clone() + &cordoned + &other + &pod("p", "", spread);
    let term = |app| format!("{{topologyKey: kubernetes.io/hostname, labelSelector: {{matchLabels: {{app: {app}}}}}}}");
    let required = |app| format!("requiredDuringSchedulingIgnoredDuringExecution: [{}]", term(app));
    let preferred = |app| {
        format!("preferredDuringSchedulingIgnoredDuringExecution: [{{weight: 100, podAffinityTerm: {}}}]", term(app))
    };
    let rule = |kind, app| format!("affinity: {{{kind}: {{{}}}}}", required(app));
    // Only a pod that is replaced may be deleted.
    let hostile = pod("other", "", &format!("nodeName: a1, {}", rule("podAntiAffinity", "web")))
        .replace("name: other,", "name: other, ownerReferences: [{kind: ReplicaSet, name: other}],");
    vec![
        case(&listening, "give up host port 80", &pod("p", port, ""), &pod("p", "ports: [{containerPort: 80}]", "")),
        case(&skewed, "raise maxSkew to 2 on the spread over kubernetes.io/hostname", "maxSkew: 1", "maxSkew: 2"),
        case(
            &skewed,
            "set whenUnsatisfiable: ScheduleAnyway on the spread over kubernetes.io/hostname",
            "DoNotSchedule",
            "ScheduleAnyway",
        ),
        case(
            &(a1.clone() + &pod("p", "", &rule("podAffinity", "db"))),
            "make the pod's required pod affinity preferred",
            &required("db"),
            &preferred("db"),
        ),
        case(
            &(a1.clone() + &other + &pod("p", "", &rule("podAntiAffinity", "web"))),
            "make the pod's required anti-affinity over kubernetes.io/hostname preferred",
            &required("web"),
            &preferred("web"),
        ),
        case(&(a1.clone() + &hostile + &pod("p", "", "")), "delete pod default/other", &hostile, ""),
    ]
}

#[test]
fn each_kind_of_suggestion_lets_the_pod_in() {
    for (cluster, words, from, to) in cases_about_nodes().into_iter().chain(cases_about_other_pods()) {
        let folder = Folder::with(&[("before.yaml", &cluster), ("after.yaml", &cluster.replace(&from, &to))]);
        let p_in = |file: &str| -> Value {
            one(&folder.remuda(&format!("simulate -f {file} -o json")).json()["pods"], json!({"pod": "default/p"}))
        };
        assert_eq!(p_in("before.yaml")["phase"], "Pending", "{words}");
        let answer = folder.remuda("explain pod/p -f before.yaml -o json").json();
        let suggestion = one(&answer["pods"][0]["suggestions"], json!({"changes": [words]}));
        let placed = p_in("after.yaml");
        assert_eq!(placed["ready"], true, "{words}");
        assert_eq!(placed["node"], suggestion["node"].as_str().unwrap_or("a2"), "{words}");
    }
}

#[test]
fn what_ended_a_pod_comes_first() {
    let killed = pod("killed", "", "nodeName: a1").replace(
        "}}\n",
        "}, status: {phase: Running, containerStatuses: [{name: main, lastState: {terminated: {reason: OOMKilled}}}]}}\n",
    );
    let event = "---\n{apiVersion: v1, kind: Event, metadata: {name: e}, reason: Preempted, message: Preempted by pod 1 on node a1, \
        involvedObject: {kind: Pod, namespace: default, name: gone}}\n";
    let folder = Folder::with(&[("cluster.yaml", &(nodes(&["a1"]) + &killed + event))]);
    for (name, opening) in [
        ("killed", "default/killed was OOM-killed: its container main"),
        ("gone", "default/gone was preempted: Preempted by"),
    ] {
        let text = folder.remuda(&format!("explain pod/{name} -f cluster.yaml")).exits(0).out;
        assert!(text.starts_with(opening), "{text}");
    }
}

#[test]
fn a_run_on_an_idle_pool_that_cannot_shrink_says_so() {
    let line = "simulate -f conformance/field/questions/explain-pool/cluster.yaml --pool ng=1:6";
    crate::run::remuda(line).exits(0).says(&["Pool ng cannot shrink: 6 nodes are idle"]);
}
