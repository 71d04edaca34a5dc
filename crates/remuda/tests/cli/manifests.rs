//! Short ways to write the tests' clusters. Each gives a YAML document, and takes more fields in flow style.

/// An m5.large of 2 CPUs, in the zone of the first letter of its name.
pub(crate) fn node(name: &str, spec: &str) -> String {
    format!(
        "---
apiVersion: v1
kind: Node
metadata:
  name: {name}
  labels:
    kubernetes.io/hostname: {name}
    node.kubernetes.io/instance-type: m5.large
    topology.kubernetes.io/zone: {zone}
spec: {{{spec}}}
status: {{allocatable: {{cpu: '2', memory: 8Gi, pods: '20'}}, capacity: {{cpu: '2', memory: 8Gi, pods: '20'}}}}
",
        zone = &name[..1]
    )
}

pub(crate) fn nodes(names: &[&str]) -> String {
    names.iter().map(|name| node(name, "")).collect()
}

/// Labelled `app: NAME`. Each pod asks for one CPU.
pub(crate) fn deployment(name: &str, replicas: u32, pod_spec: &str) -> String {
    format!(
        "---
apiVersion: apps/v1
kind: Deployment
metadata: {{name: {name}, namespace: default, labels: {{app: {name}}}}}
spec:
  replicas: {replicas}
  selector: {{matchLabels: {{app: {name}}}}}
  template:
    metadata: {{labels: {{app: {name}}}}}
    spec: {{containers: [{{name: main, image: app, resources: {{requests: {{cpu: '1'}}}}}}], {pod_spec}}}
"
    )
}

pub(crate) fn budget(app: &str, limit: &str) -> String {
    format!(
        "---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{name: {app}, namespace: default}}
spec: {{selector: {{matchLabels: {{app: {app}}}}}, {limit}}}
"
    )
}

pub(crate) fn scenario(spec: &str) -> String {
    format!("apiVersion: remuda.dev/v1\nkind: Scenario\nmetadata: {{name: test}}\nspec: {{{spec}}}\n")
}

/// Names that would be commands to a terminal, and markup to XML or Markdown. An object's own name is validated, so
/// these are the names of a pod's node and owner, which are not in the input.
pub(crate) fn hostile_cluster() -> String {
    let pod = r#"---
apiVersion: v1
kind: Pod
metadata:
  name: web-1
  ownerReferences: [{apiVersion: example.com/v1, kind: App, controller: true, name: "w\e]0;x\a]]><i>&'`|\n# [l](u)"}]
spec: {nodeName: "a\e[2J<b>|@team\a", containers: [{name: main, image: app}]}
status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}
"#;
    node("b1", "") + pod
}
