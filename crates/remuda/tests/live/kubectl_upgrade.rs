//! `upgrade --provider kubectl` comes true, with the real kubectl, scheduler and controller manager.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use crate::objects::{host, is_ready, name, node, pod_spec, workload};
use crate::plane::{Plane, WITHOUT_NODE_CONTROLLERS, succeeded};
use crate::process::remuda;
use crate::wait_until;

const RUNNING: &str = r#"{"status":{"phase":"Running","conditions":[{"type":"Ready","status":"True"}]}}"#;

/// Stands in for the kubelets. Only it makes a pod Ready, so it sees every low of each workload.
struct Kubelets<'a> {
    plane: &'a Plane,
    fewest_ready: BTreeMap<&'static str, usize>,
}

impl Kubelets<'_> {
    /// Gives the number of pods that were Ready already.
    fn start_pods(&mut self) -> usize {
        let pods = self.plane.list("pods");
        let ready = || pods.iter().filter(|pod| is_ready(pod));
        for (app, fewest) in &mut self.fewest_ready {
            *fewest = ready().filter(|pod| pod["metadata"]["labels"]["app"] == *app).count().min(*fewest);
        }
        for pod in pods.iter().filter(|pod| host(pod).is_some() && !is_ready(pod)) {
            // It may have been evicted meanwhile.
            self.plane.command(&format!("patch pod {} --subresource=status -p {RUNNING}", name(pod))).output().unwrap();
        }
        ready().count()
    }

    fn await_pods(&mut self, count: usize) {
        wait_until("the pods run", || self.start_pods() == count);
    }

    /// Gives kubectl's complaints if it fails.
    fn drain(&mut self, node: &str, timeout: &str) -> Result<(), String> {
        let mut kubectl = self.plane.command(&format!("drain {node} --ignore-daemonsets --timeout={timeout}"));
        let drain = std::thread::spawn(move || kubectl.output().unwrap());
        wait_until("the drain ends", || (self.start_pods(), drain.is_finished()).1);
        let output = drain.join().unwrap();
        output.status.success().then_some(()).ok_or_else(|| String::from_utf8_lossy(&output.stderr).into())
    }
}

fn rehearse(plane: &Plane, snapshot: &str) -> Json {
    let file = plane.file(snapshot);
    plane.remuda(&format!("snapshot {file} --kubeconfig {}", plane.kubeconfig()));
    let output = remuda(&format!("upgrade -f {file} --provider kubectl -o json")).output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
}

fn deployment(name: &str, replicas: u32) -> String {
    let more = format!(
        "terminationGracePeriodSeconds: 0, affinity: {{podAntiAffinity: {{requiredDuringSchedulingIgnoredDuringExecution:
          [{{topologyKey: kubernetes.io/hostname, labelSelector: {{matchLabels: {{app: {name}}}}}}}]}}}},"
    );
    workload("Deployment", name, replicas, &pod_spec(100, &more))
}

fn budget(name: &str, limit: &str) -> String {
    format!(
        "{{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {{name: {name}}},
          spec: {{{limit}, selector: {{matchLabels: {{app: {name}}}}}}}}}"
    )
}

#[test]
fn a_blocked_upgrade_hangs_and_its_fix_lets_it_end_as_rehearsed() {
    let plane = Plane::up(&["scheduler", "controller-manager"], WITHOUT_NODE_CONTROLLERS);
    let mut kubelets = Kubelets { plane: &plane, fewest_ready: BTreeMap::new() };
    plane.create([node("n1", 2), deployment("cart", 1), budget("cart", "minAvailable: 1")]);
    kubelets.await_pods(1);
    plane.create([node("n2", 2), deployment("web", 2), budget("web", "maxUnavailable: 1"), deployment("solo", 1)]);
    kubelets.await_pods(4);

    let blocked = rehearse(&plane, "blocked.json");
    let (plan, blockers) = (&blocked["plans"][0], blocked["blockers"].as_array().unwrap());
    assert_eq!(json!([plan["state"], plan["stoppedAt"], blockers.len()]), json!(["hangs", "n1", 1]));
    assert_eq!(blockers[0]["budget"], "default/cart");
    plane.create([node("n3", 2)]);
    let complaint = kubelets.drain("n1", "3s").unwrap_err();
    assert!(complaint.contains("cart-") && complaint.contains("disruption budget"), "{complaint}");
    assert_eq!(host(&plane.pods_of("cart")[0]), Some("n1"));

    plane.kubectl("uncordon n1");
    let fix = blockers[0]["remedy"]["commands"][0].as_array().unwrap().iter().map(|word| word.as_str().unwrap());
    let mut fix = fix.skip(1);
    succeeded(plane.command(fix.next().unwrap()).args(fix).output());
    kubelets.await_pods(5);

    let plan = rehearse(&plane, "mended.json")["plans"][0].clone();
    kubelets.fewest_ready = ["cart", "solo", "web"].map(|app| (app, usize::MAX)).into();
    let mut peak_nodes = 0;
    for old in ["n1", "n2", "n3"] {
        plane.create([node(&format!("{old}-new"), 2)]);
        peak_nodes = plane.list("nodes").len().max(peak_nodes);
        kubelets.drain(old, "2m").unwrap();
        plane.kubectl(&format!("delete node {old}"));
        // They start sooner than the next node does.
        kubelets.await_pods(5);
    }
    assert_eq!(json!([plan["state"], plan["peakNodes"]]), json!(["completes", peak_nodes]));
    let low =
        |it: &Json| (it["workload"].as_str().unwrap().rsplit('/').next().unwrap().to_owned(), it["minServing"].clone());
    let rehearsed: serde_json::Map<_, _> = plan["workloads"].as_array().unwrap().iter().map(low).collect();
    assert_eq!(Json::from(rehearsed), json!(kubelets.fewest_ready));
    assert_eq!(json!(kubelets.fewest_ready), json!({"cart": 1, "solo": 0, "web": 1}));
}
