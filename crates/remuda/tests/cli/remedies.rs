//! The remedies that a sweep prints, applied with the real kubectl.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::manifests::{budget, deployment, node, nodes, scenario};
use crate::run::{Folder, Run, column, items, matching, one, repository};

static KUBECTL: LazyLock<PathBuf> = LazyLock::new(|| {
    let kubectl = repository().join(".tools/k8s/bin/kubectl");
    if !kubectl.exists() {
        Run::of(&mut Command::new(repository().join("scripts/install-tools"))).exits(0);
    }
    kubectl
});

/// A cluster with each object that may be patched in a file of its kind's name.
struct Clinic {
    folder: Folder,
    flags: &'static str,
}

impl Clinic {
    fn new(flags: &'static str, rest: &str, deployment: &str, budget: &str) -> Clinic {
        let folder = Folder::with(&[("kubeconfig", ""), ("cluster/rest.yaml", rest)]);
        let patients = [("deployment", deployment), ("poddisruptionbudget", budget)];
        for (kind, text) in patients.into_iter().filter(|(_, text)| !text.is_empty()) {
            folder.write(&format!("cluster/{kind}.yaml"), text);
        }
        Clinic { folder, flags }
    }

    fn sweep(&self) -> Value {
        self.folder.remuda(&format!("sweep -f cluster -o json {}", self.flags)).json()
    }

    /// Runs the commands of the remedy for this problem, which must set this field. Gives the remedy.
    #[track_caller]
    fn treat(&self, problem: &str, field: &str) -> Value {
        let remedy = one(&self.sweep()["findings"], json!({"problem": problem}))["remedy"].take();
        assert!(remedy["commands"].to_string().contains(field), "{remedy:#}");
        for command in items(&remedy["commands"]) {
            let words: Vec<&str> = items(command).iter().map(|word| word.as_str().unwrap()).collect();
            let ["kubectl", "patch", kind, "web", "-n", "default", "-p", patch] = words[..] else {
                panic!("{words:?}")
            };
            let file = format!("cluster/{kind}.yaml");
            let mut kubectl = Command::new(&*KUBECTL);
            kubectl.env_clear().env("KUBECONFIG", self.folder.path("kubeconfig")).env("HOME", self.folder.path(""));
            kubectl.args(["patch", "--local", "-o", "json", "-p", patch, "-f"]).arg(self.folder.path(&file));
            self.folder.write(&file, Run::of(&mut kubectl).exits(0).out);
        }
        remedy
    }

    /// The problem is gone, and what is left is as the remedy promised.
    #[track_caller]
    fn cures(&self, problem: &str, field: &str) {
        let remedy = self.treat(problem, field);
        let after = self.sweep();
        assert_eq!(remedy["cures"], true);
        assert_eq!(matching(&after["findings"], json!({"problem": problem})), json!([]));
        assert_eq!(after["cases"][0]["verdict"], remedy["verdictAfter"]);
        for finding in items(&after["findings"]) {
            for figure in ["minServing", "downSeconds", "recoveredAfter"] {
                assert_eq!(finding[figure], remedy["after"][figure], "{figure}");
            }
        }
    }
}

fn three_nodes() -> String {
    nodes(&["a1", "b1", "c1"])
}

#[test]
fn another_replica_ends_a_single_point_of_failure() {
    Clinic::new("", &three_nodes(), &deployment("web", 1, ""), "").cures("outage", "replicas");
}

#[test]
fn a_spread_constraint_parts_replicas_that_share_a_node() {
    let fond_of_a1 = "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100, \
                      preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [a1]}]}}]}}";
    let web = deployment("web", 2, fond_of_a1).replace("cpu: '1'", "cpu: 100m");
    Clinic::new("", &three_nodes(), &web, "").cures("outage", "topologySpreadConstraints");
}

#[test]
fn honouring_taints_frees_a_spread_from_its_dead_zone() {
    let spread = "topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, \
                  whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]";
    Clinic::new("--each zone", &three_nodes(), &deployment("web", 3, spread), "").cures("noRoom", "nodeTaintsPolicy");
}

#[test]
fn a_toleration_with_an_end_brings_a_pod_back() {
    let web = deployment("web", 2, "tolerations: [{operator: Exists}]");
    Clinic::new("", &three_nodes(), &web, "").cures("neverRecovers", "tolerationSeconds");
}

#[test]
fn a_shorter_toleration_brings_a_pod_back_sooner() {
    let clinic = Clinic::new("", &three_nodes(), &deployment("web", 2, ""), "");
    assert_eq!(column(&clinic.sweep()["findings"], "recoveredAfter"), [50.0 + 300.0 + 5.0]);
    let remedy = clinic.treat("degraded", "tolerationSeconds");
    assert_eq!((&remedy["cures"], &remedy["after"]["recoveredAfter"]), (&json!(false), &json!(50.0 + 30.0 + 5.0)));
    assert_eq!(column(&clinic.sweep()["findings"], "recoveredAfter"), [50.0 + 30.0 + 5.0]);
}

#[test]
fn the_out_of_service_taint_frees_a_stateful_pod() {
    let db = deployment("web", 2, "").replace("Deployment", "StatefulSet");
    let clinic = Clinic::new("", &(three_nodes() + &db), "", "");
    let remedy = one(&clinic.sweep()["findings"], json!({"problem": "neverRecovers"}))["remedy"].take();
    let [.., node, taint] = items(&remedy["commands"][0]) else { panic!("{remedy:#}") };
    let steps = format!("steps: [{{fail: {{node: {node}}}}}, {{at: 2m, taint: {{node: {node}, taint: {taint}}}}}]");
    clinic.folder.write("test.yaml", scenario(&steps));
    let outcome = clinic.folder.remuda("simulate test.yaml -f cluster -o json").json();
    assert!(remedy["after"]["recoveredAfter"].is_number(), "{remedy:#}");
    assert_eq!(outcome["workloads"][0]["recoveredAfter"], remedy["after"]["recoveredAfter"]);
}

#[test]
fn a_looser_budget_lets_a_drain_end() {
    for limit in ["maxUnavailable: 0", "minAvailable: 100%"] {
        let clinic = Clinic::new("--event drain", &three_nodes(), &deployment("web", 2, ""), &budget("web", limit));
        clinic.cures("drainHangs", "maxUnavailable");
    }
}

#[test]
fn always_allow_lets_a_crashing_pod_go() {
    let crashing = "---
apiVersion: v1
kind: Pod
metadata:
  name: web-1
  labels: {app: web}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, uid: '1', controller: true}]
spec: {nodeName: a1, containers: [{name: main, image: app}]}
status:
  phase: Running
  conditions: [{type: Ready, status: 'False'}]
  containerStatuses: [{name: main, ready: false, restartCount: 9, state: {waiting: {reason: CrashLoopBackOff}}}]
";
    let rest = three_nodes() + &deployment("web", 1, "").replace("Deployment", "ReplicaSet") + crashing;
    Clinic::new("--event drain", &rest, "", &budget("web", "minAvailable: 1")).cures("drainHangs", "AlwaysAllow");
}

#[test]
fn spare_nodes_house_the_pods_of_a_lost_zone() {
    // Every node is full with two pods, so a zone's four pods need two more nodes, at $0.096 an hour each.
    let cluster = nodes(&["a1", "a2", "b1", "b2", "c1", "c2"]);
    let clinic = Clinic::new("--each zone", &cluster, &deployment("web", 12, ""), "");
    let case = || one(&clinic.sweep()["cases"], json!({"target": "a"}));
    let before = case();
    let spares = &before["spareNodes"];
    assert_eq!(
        (&before["homelessPods"], &spares["count"], &spares["usdPerHour"]),
        (&json!(4), &json!(2), &json!(0.192))
    );
    for kind in items(&spares["like"]) {
        for at in 0..kind["count"].as_u64().unwrap() {
            let name = format!("{}-spare-{at}", kind["node"].as_str().unwrap());
            clinic.folder.write(&format!("cluster/{name}.yaml"), node(&name, ""));
        }
    }
    let after = case();
    assert_eq!((&after["homelessPods"], &after["verdict"]), (&json!(0), &json!("degraded")));
}

#[test]
fn a_replica_that_has_no_room_is_offered_with_a_node() {
    let web = deployment("web", 1, "");
    let clinic = Clinic::new("--event drain", &nodes(&["a1"]), &web, &budget("web", "minAvailable: 1"));
    let remedy = clinic.treat("drainHangs", "replicas");
    assert!(remedy["cures"] == true && remedy["summary"].as_str().unwrap().contains("1 more node"), "{remedy:#}");
    clinic.folder.write("cluster/spare.yaml", node("a2", ""));
    assert_eq!(clinic.sweep()["cases"][0]["verdict"], "degraded");
}
