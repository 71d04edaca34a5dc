//! The autoscaler, beside the real kube-scheduler and controller manager.

use serde_json::{Value as Json, json};

use crate::objects::{pod, pod_spec, pool, workload};
use crate::plane::Plane;
use crate::process::refusal;
use crate::{wait_for, wait_until};

pub(crate) const BRISK_AUTOSCALER: &str = "--provider simulated --set scanInterval=1s --set scaleDownUnneededTime=2s \
    --set scaleDownDelayAfterAdd=2s --set nodeDeleteDelayAfterTaint=1s --set unremovableNodeRecheckTimeout=2s";

#[test]
fn a_pool_grows_for_pending_pods_and_shrinks_again() {
    let plane = Plane::up(&["scheduler", "controller-manager"], "");
    let management = Plane::up(&[], "");
    let flags = format!(
        "--controllers autoscaler {BRISK_AUTOSCALER} --set nodeStartup=3s --pool-kubeconfig {} --cluster-name ours",
        management.kubeconfig()
    );
    let refused = || refusal(&format!("controller --kubeconfig {} {flags}", plane.kubeconfig()));
    assert!(matches!(refused(), (3, said) if said.contains("remuda crds | kubectl apply -f -")));
    management.install_crds();
    let backwards = management.try_with_input("create -f -", &format!("---\n{}", pool("backwards", "ours", 3, 1)));
    assert!(String::from_utf8_lossy(&backwards.stderr).contains("minNodeCount must not be above maxNodeCount"));
    management.create([pool("general", "ours", 1, 5), pool("foreign", "theirs", 2, 2)]);

    plane.kubectl("create configmap cluster-autoscaler-status -n kube-system");
    assert!(
        matches!(refused(), (2, said) if said.contains("Cluster Autoscaler is at work") && said.contains("--take-over"))
    );
    let mut dry_run = plane.controller(&format!("{flags} --dry-run"));
    dry_run.wait_to_say("would launch");
    assert_eq!((dry_run.stop(), plane.writes().len(), management.writes().len()), (Some(0), 0, 0));

    let mut autoscaler = plane.controller(&format!("{flags} --take-over"));
    let is_at = |nodes: usize| {
        let status = management.pool_status("general");
        status["state"] == "Provisioned" && status["targetNodeCount"] == nodes && plane.list("nodes").len() == nodes
    };
    wait_until("the pool has its minimum", || is_at(1));

    // Each pod needs more than half of a node.
    plane.create([workload("Deployment", "web", 3, &pod_spec(1200, "tolerations: [],"))]);
    wait_until("the pool has grown", || is_at(3) && plane.ready_pods("web") == 3);
    let states = autoscaler.said("record pool general");
    let first = |words: &str| states.iter().position(|entry| entry["message"].as_str().unwrap().contains(words));
    assert!(first("Resizing at 3 nodes").unwrap() < first("Provisioned at 3 nodes").unwrap_or(usize::MAX));
    let table = management.kubectl("get awsnodepool general");
    let cells: Vec<&str> = table.split_whitespace().collect();
    assert_eq!(cells[..8], ["NAME", "CLUSTER", "STATE", "AGE", "VERSION", "general", "ours", "Provisioned"]);

    plane.kubectl("scale deployment web --replicas 1");
    wait_until("the pool has shrunk", || is_at(1) && plane.ready_pods("web") == 1);
    assert_eq!((plane.machines().len(), plane.unended_machines()), (3, 1));

    // An edit counts though it was made while no autoscaler ran.
    assert_eq!(autoscaler.stop(), Some(0));
    management.kubectl(r#"patch awsnodepool general --type merge -p {"spec":{"minNodeCount":2}}"#);
    let _autoscaler = plane.controller(&format!("{flags} --take-over"));
    wait_until("the pool has its new minimum", || is_at(2));

    management.kubectl("delete awsnodepool general --wait=false");
    wait_until("the pool is gone", || !management.kubectl("get awsnodepools -o name").contains("general"));
    assert_eq!((plane.list("nodes").len(), plane.unended_machines()), (0, 0));
    assert!(management.pool_status("foreign").is_null());
}

/// The test is the kubelet here, and a slow control plane.
#[test]
fn a_node_that_joins_in_steps_is_bought_once() {
    let plane = Plane::up(&[], "");
    plane.install_crds();
    let ours = "schedulerName: remuda, tolerations: [],";
    plane.create([pool("general", "test", 0, 5), pod("web", 1200, ours)]);
    let _remuda =
        plane.controller(&format!("--controllers scheduler,autoscaler {BRISK_AUTOSCALER} --set nodeStartup=1h"));
    let machine = wait_for("a machine is launched", || plane.machines().pop());
    // The verdict on a pod that comes later, and fits nowhere, shows that there has been a scan.
    let assert_one_after_a_scan = |probe: &str, state: &str| {
        plane.create([pod(probe, 64_000, ours)]);
        let verdicts = format!("events?fieldSelector=involvedObject.name={probe},reason=NotTriggerScaleUp");
        wait_until("it has scanned", || !plane.list(&verdicts).is_empty());
        let status = plane.pool_status("general");
        assert_eq!((&status["targetNodeCount"], &status["state"]), (&json!(1), &json!(state)), "{probe}");
    };

    let mut node: Json = serde_json::from_str(machine["data"]["registration"].as_str().unwrap()).unwrap();
    (node["apiVersion"], node["kind"]) = ("v1".into(), "Node".into());
    node["status"]["conditions"] = json!([{"type": "Ready", "status": "False"}]);
    // Admission adds the not-ready taint.
    node["spec"]["taints"] = json!([{"key": "node.cloudprovider.kubernetes.io/uninitialized", "effect": "NoSchedule"}]);
    plane.create([node.to_string()]);
    assert_one_after_a_scan("registered", "Resizing");

    let name = machine["data"]["node"].as_str().unwrap();
    let ready = r#"{"status":{"conditions":[{"type":"Ready","status":"True"}]}}"#;
    plane.kubectl(&format!("patch node {name} --subresource status -p {ready}"));
    assert_one_after_a_scan("ready", "Resizing");

    plane.kubectl(&format!("taint node {name} node.cloudprovider.kubernetes.io/uninitialized-"));
    assert_one_after_a_scan("initialized", "Provisioned");

    plane.kubectl(&format!(r#"patch node {name} -p {{"spec":{{"taints":[]}}}}"#));
    wait_until("the pod is bound", || plane.pod("web").unwrap()["spec"]["nodeName"] == name);
    assert_eq!(plane.machines().len(), 1);
}

#[test]
fn a_new_version_replaces_each_node_once_across_a_restart() {
    let plane = Plane::up(&["scheduler", "controller-manager"], "");
    plane.install_crds();
    plane.create([pool("general", "test", 2, 2), workload("Deployment", "web", 2, &pod_spec(100, "tolerations: [],"))]);
    let flags = format!("--controllers autoscaler {BRISK_AUTOSCALER} --set nodeStartup=1s");
    let mut autoscaler = plane.controller(&flags);
    let set_version = |version: &str| {
        plane.kubectl(&format!(r#"patch awsnodepool general --type merge -p {{"spec":{{"version":"{version}"}}}}"#));
        wait_until("the version is seen", || plane.pool_status("general")["intent"]["version"] == version);
    };
    let is_at_rest = || plane.pool_status("general")["state"] == "Provisioned" && plane.ready_pods("web") == 2;
    wait_until("the pool has its nodes", is_at_rest);
    if plane.pool_status("general")["intent"]["version"].is_null() {
        set_version("1.34.1");
    }
    assert_eq!(plane.machines().len(), 2, "a first version replaces nothing");

    set_version("1.35.0");
    wait_until("a successor is launched", || plane.machines().len() > 2);
    assert_eq!(autoscaler.stop(), Some(0));
    let _autoscaler = plane.controller(&flags);
    wait_until("the roll is over", is_at_rest);
    let versions: Vec<Json> =
        plane.list("nodes").iter().map(|node| node["status"]["nodeInfo"]["kubeletVersion"].clone()).collect();
    assert_eq!((versions, plane.machines().len()), (vec![json!("v1.35.0"); 2], 4));
}
