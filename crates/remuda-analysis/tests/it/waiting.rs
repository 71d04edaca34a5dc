//! No pod waits for nothing.

use serde_json::json;

use crate::faults::URGENT;
use crate::loops::POOL;
use crate::manifests::{deployment, nodes, owner, pod_spec};
use crate::{matching, rehearse, workload};

/// Spread counts only the nodes that a pod's affinity allows, and a DaemonSet gives each pod an affinity for one node.
#[test]
fn a_daemon_set_is_spread_over_its_own_node_only() {
    // One node is left in zone-b, and three in zone-a.
    let cluster = nodes(4).replacen("zone-b", "zone-a", 1);
    for (policy, ready) in [("Honor", 4), ("Ignore", 3)] {
        let spread = format!(
            "topologySpreadConstraints: [{{topologyKey: topology.kubernetes.io/zone, maxSkew: 1, nodeAffinityPolicy: \
             {policy}, whenUnsatisfiable: DoNotSchedule, labelSelector: {{matchLabels: {{app: agent}}}}}}]"
        );
        let outcome = rehearse(&(cluster.clone() + &owner("DaemonSet", "agent", "", &pod_spec(1, &spread))), "{}");
        assert_eq!(workload(&outcome, "default/DaemonSet/agent")["ready"], ready, "{policy}");
    }
}

#[test]
fn a_pod_whose_nominated_node_closes_gets_a_new_one() {
    let new = deployment("new", 0, &pod_spec(1, "priorityClassName: urgent"));
    let cluster = nodes(1) + URGENT + POOL + &deployment("old", 1, &pod_spec(4, "")) + &new;
    for closing in ["cordon: {node: worker-1}", "taint: {node: worker-1, taint: 'closed:NoSchedule'}"] {
        let steps = format!("{{scale: {{workload: deploy/new, replicas: 1}}}}, {{at: 1s, {closing}}}");
        let outcome = rehearse(&cluster, &format!("{{steps: [{steps}]}}"));
        let pattern = json!({"workload": "default/Deployment/new", "node": "spare-1", "ready": true});
        assert_eq!(matching(&outcome, "pods", pattern).len(), 1, "{closing}");
    }
}

#[test]
fn a_step_on_an_empty_pool_that_was_deleted_is_only_a_warning() {
    let outcome = rehearse(&(nodes(1) + POOL), "{steps: [{delete: {pool: spare}}, {at: 5m, drain: {pool: spare}}]}");
    assert!(outcome["warnings"].to_string().contains("the step at 5m does nothing"), "{}", outcome["warnings"]);
}

#[test]
fn a_node_that_a_template_names_is_kept_by_scale_down_and_still_rolled() {
    let pooled =
        nodes(2).replace("number:", "remuda.dev/pool: general, node.kubernetes.io/instance-type: m5.xlarge, number:");
    let tied = deployment("web", 1, &pod_spec(1, "nodeName: worker-1, terminationGracePeriodSeconds: 0"));
    let cluster =
        pooled + &tied + &deployment("busy", 1, &pod_spec(3, "nodeSelector: {kubernetes.io/hostname: worker-2}"));
    for (steps, is_kept) in [("", true), ("{roll: {pool: general}}", false)] {
        let spec = format!("{{duration: 30m, pools: [{{name: general, min: 1, max: 2}}], steps: [{steps}]}}");
        let outcome = rehearse(&cluster, &spec);
        let kept = matching(&outcome, "nodes", json!({"node": "worker-1"})).len() == 1;
        assert_eq!((kept, &outcome["endedBy"]), (is_kept, &json!("duration")), "{steps}");
    }
}

#[test]
fn a_workload_that_ends_short_is_told_of_the_nodes_as_they_are_by_then() {
    let cluster = nodes(3) + &deployment("web", 3, &pod_spec(3, ""));
    let outcome = rehearse(&cluster, "{steps: [{drain: {node: worker-1}}, {at: 10m, cordon: {node: worker-2}}]}");
    let message = workload(&outcome, "default/Deployment/web")["harm"]["stuck"]["message"].as_str().unwrap();
    assert!(message.ends_with("1 Insufficient cpu, 2 node(s) were unschedulable"), "{message}");
}
