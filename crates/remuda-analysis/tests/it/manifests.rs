//! Small manifests for the tests of the recorder, scenarios and the world.

/// Ready nodes `worker-1` and so on, with 4 CPUs, in `zone-a` and `zone-b` by turns.
pub(crate) fn nodes(count: usize) -> String {
    let node = |n: usize| {
        let zone = if n % 2 == 1 { "zone-a" } else { "zone-b" };
        format!(
            "---
apiVersion: v1
kind: Node
metadata:
  name: worker-{n}
  labels: {{kubernetes.io/hostname: worker-{n}, topology.kubernetes.io/zone: {zone}, number: '{n}'}}
status:
  capacity: {{cpu: 4, memory: 16Gi, pods: 110}}
  allocatable: {{cpu: 4, memory: 16Gi, pods: 110}}
  conditions: [{{type: Ready, status: 'True'}}]
"
        )
    };
    (1..=count).map(node).collect()
}

/// A pod spec that asks for `cpu`, with the fields in `more`.
pub(crate) fn pod_spec(cpu: u32, more: &str) -> String {
    let resources = format!("{{requests: {{cpu: {cpu}, memory: 1Gi}}, limits: {{memory: 1Gi}}}}");
    format!("{{containers: [{{name: main, image: app:1, resources: {resources}}}], {more}}}")
}

/// Its pods have the label `app: NAME`. `spec` has the fields beside its selector and template.
pub(crate) fn owner(kind: &str, name: &str, spec: &str, pod_spec: &str) -> String {
    let group = if kind == "Job" { "batch" } else { "apps" };
    format!(
        "---
apiVersion: {group}/v1
kind: {kind}
metadata: {{name: {name}}}
spec: {{selector: {{matchLabels: {{app: {name}}}}}, template: {{metadata: {{labels: {{app: {name}}}}}, spec: {pod_spec}}}, {spec}}}
"
    )
}

pub(crate) fn deployment(name: &str, replicas: u32, pod_spec: &str) -> String {
    owner("Deployment", name, &format!("replicas: {replicas}"), pod_spec)
}

pub(crate) fn bare_pod(name: &str, pod_spec: &str) -> String {
    format!("---\napiVersion: v1\nkind: Pod\nmetadata: {{name: {name}, labels: {{app: {name}}}}}\nspec: {pod_spec}\n")
}

pub(crate) fn budget(app: &str, min_available: u32) -> String {
    format!(
        "---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{name: {app}}}
spec: {{minAvailable: {min_available}, selector: {{matchLabels: {{app: {app}}}}}}}
"
    )
}

/// Takes `worker-1` while it can.
pub(crate) const ON_FIRST: &str = "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: \
    [{weight: 100, preference: {matchExpressions: [{key: number, operator: In, values: ['1']}]}}]}}";
