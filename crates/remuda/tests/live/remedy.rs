//! Condition rules.

use crate::objects::{host, is_terminating, node, pod, pod_spec, pool, taints, workload};
use crate::plane::Plane;
use crate::{wait_for, wait_until};

const RULES: &str = "conditionRules: [{condition: KernelDeadlock, taint: 'sick:NoSchedule', drain: true}]";

#[test]
fn a_sick_node_is_drained_within_its_budget_and_given_back() {
    let plane = Plane::up(&["controller-manager"], "");
    plane.install_crds();
    plane.create([pool("general", "test", 2, 2)]);
    let _cloud = plane.controller("--controllers scheduler,autoscaler --provider simulated --set nodeStartup=0s");
    let nodes = wait_for("the nodes are Ready", || Some(plane.ready_nodes()).filter(|nodes| nodes.len() == 2));
    plane.create([workload("Deployment", "web", 4, &pod_spec(100, "schedulerName: remuda, tolerations: [],"))]);
    plane.kubectl("create pdb web --selector app=web --min-available 4");
    wait_until("the pods run", || plane.ready_pods("web") == 4);
    let tenants = || plane.pods_of("web").iter().filter(|pod| host(pod) == Some(&nodes[0])).count();
    assert_eq!(tenants(), 2);

    let report = |status: &str| {
        let patch = format!(r#"{{"status":{{"conditions":[{{"type":"KernelDeadlock","status":"{status}"}}]}}}}"#);
        plane.kubectl(&format!("patch node {} --subresource status -p {patch}", nodes[0]));
    };
    let sick = || plane.get(&format!("nodes/{}", nodes[0]));
    let flags = format!("--controllers remedy --lease-duration 6s --settings {}", plane.write("rules.yaml", RULES));
    let first = plane.controller(&flags);
    report("True");
    wait_until("the node is cordoned", || sick()["spec"]["unschedulable"] == true);
    assert!(taints(&sick()).contains(&"sick:NoSchedule".into()));

    // Its successor knows of the drain only from the node.
    drop(first);
    let second = plane.controller(&flags);
    second.wait_to_say(&format!("the drain of {} waits for budget default/web", nodes[0]));
    assert_eq!(tenants(), 2);
    plane.kubectl(r#"patch pdb web -p {"spec":{"minAvailable":3}}"#);
    wait_until("the pods have moved", || tenants() == 0 && plane.ready_pods("web") == 4);
    assert_eq!(plane.done("create", "pods/eviction").len(), 2);

    report("False");
    wait_until("the node is given back", || taints(&sick()).is_empty() && sick()["spec"]["unschedulable"] != true);
}

/// With no controller manager, the budget's status stays at no disruptions, though a count of the pods allows one.
#[test]
fn an_eviction_that_the_server_refuses_is_asked_for_again() {
    let plane = Plane::up(&[], "");
    plane.create([node("worker-1", 2), pod("web", 100, "nodeName: worker-1,")]);
    plane.kubectl("label pod web app=web");
    plane.kubectl("annotate node worker-1 remuda.dev/force=true");
    plane.kubectl("create pdb web --selector app=web --min-available 0");
    let set_status = |object: &str, status: &str| {
        plane.kubectl(&format!(r#"patch {object} --subresource status -p {{"status":{status}}}"#));
    };
    set_status("pod web", r#"{"phase":"Running","conditions":[{"type":"Ready","status":"True"}]}"#);
    set_status("pdb web", r#"{"observedGeneration":1}"#);
    set_status("node worker-1", r#"{"conditions":[{"type":"KernelDeadlock","status":"True"}]}"#);

    let remedy = plane.controller(&format!("--controllers remedy --settings {}", plane.write("rules.yaml", RULES)));
    assert_eq!(remedy.wait_to_say("could not evict default/web")["outcome"], "refused");
    assert!(!is_terminating(&plane.pod("web").unwrap()));
    set_status("pdb web", r#"{"disruptionsAllowed":1}"#);
    wait_until("it is evicted", || is_terminating(&plane.pod("web").unwrap()));
    assert_eq!(plane.writes().iter().filter(|write| write["verb"] == "delete").count(), 0);
}
