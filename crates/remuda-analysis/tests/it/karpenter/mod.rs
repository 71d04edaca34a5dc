//! Karpenter beside the rest of a cluster.

mod upstream;

use serde_json::json;

use crate::{matching, rehearse, times};

/// A spot node with a pod of `web`, and Karpenter's controller on a node that is not its own.
fn cluster(instance_type: &str, env: &str) -> String {
    let deployment = |name: &str, container: &str, selector: &str| {
        format!(
            "---\n{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: {name}}}, spec: {{selector: {{matchLabels: {{app: {name}}}}},
  template: {{metadata: {{labels: {{app: {name}}}}}, spec: {{containers: [{{name: main, {container}}}], nodeSelector: {{{selector}}}}}}}}}}}\n"
        )
    };
    let objects = format!(
        "apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {{name: default}}
spec:
  template:
    spec:
      nodeClassRef: {{group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}}
      requirements: [{{key: karpenter.sh/capacity-type, operator: In, values: [spot]}}]
---
apiVersion: v1
kind: Node
metadata: {{name: system, labels: {{role: system, topology.kubernetes.io/zone: us-east-1a}}}}
status: {{capacity: {{cpu: 2, memory: 8Gi}}}}
---
apiVersion: v1
kind: Node
metadata:
  name: spot
  labels:
    karpenter.sh/nodepool: default
    karpenter.sh/capacity-type: spot
    node.kubernetes.io/instance-type: {instance_type}
    topology.kubernetes.io/zone: us-east-1a
status: {{capacity: {{cpu: 2, memory: 8Gi}}}}
"
    );
    let controller = format!("image: 'public.ecr.aws/karpenter/controller:1.8.0', env: [{env}]");
    let web = deployment("web", "image: web, resources: {requests: {cpu: 1}}", "karpenter.sh/nodepool: default");
    [objects, web, deployment("karpenter", &controller, "role: system")].concat()
}

#[test]
fn nothing_is_launched_while_karpenters_own_pods_are_down() {
    let steps =
        "[{at: 0s, fail: {node: system}}, {at: 1m, terminate: {node: spot}}, {at: 4m, recover: {node: system}}]";
    let outcome = rehearse(&cluster("m5.large", ""), &format!("{{duration: 20m, steps: {steps}}}"));
    let added = times(&outcome, json!({"event": "NodeAdded"}));
    assert!(matches!(added[..], [at] if at >= 240.0 + 90.0), "{added:?}");
}

#[test]
fn a_replacement_is_launched_at_the_spot_notice() {
    let cluster = cluster("m5.large", "{name: INTERRUPTION_QUEUE, value: shop}");
    let outcome = rehearse(&cluster, "{duration: 10m, steps: [{at: 0s, interrupt: {node: spot}}]}");
    // A second for the batch, and the boot.
    assert_eq!(times(&outcome, json!({"event": "NodeAdded", "capacityType": "spot"})), [1.0 + 90.0]);
    assert_eq!(matching(&outcome, "pools", json!({"pool": "default", "nodes": 1, "state": "Provisioned"})).len(), 1);
}

#[test]
fn the_controllers_feature_gates_count_unless_a_setting_is_given() {
    let gates = "{name: FEATURE_GATES, value: 'NodeRepair=false,SpotToSpotConsolidation=true'}";
    for (env, settings, evictions) in [("", "{}", 0), (gates, "{}", 1), (gates, "{spotToSpotConsolidation: false}", 0)]
    {
        let outcome = rehearse(&cluster("m5.8xlarge", env), &format!("{{duration: 10m, settings: {settings}}}"));
        assert_eq!(times(&outcome, json!({"by": "consolidation"})).len(), evictions, "{env} {settings}");
    }
}
