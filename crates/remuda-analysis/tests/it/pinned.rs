//! Small clusters whose pods are on the nodes that a test names.

/// `n1` and on.
pub(crate) fn nodes(count: u32) -> String {
    (1..=count).map(|number| format!("---\n{{apiVersion: v1, kind: Node, metadata: {{name: n{number}}}}}\n")).collect()
}

/// With a pod on each of the nodes `on`.
pub(crate) fn owner(kind: &str, name: &str, image: &str, on: &[u32]) -> String {
    let (labels, containers) =
        (format!("labels: {{app: {name}}}"), format!("containers: [{{name: main, image: '{image}'}}]"));
    let pod = |(index, node): (usize, &u32)| {
        format!(
            "---\n{{apiVersion: v1, kind: Pod, metadata: {{name: {name}-{index}, {labels}, \
             ownerReferences: [{{kind: {kind}, name: {name}}}]}}, spec: {{nodeName: n{node}, {containers}}}}}\n"
        )
    };
    let (replicas, pods) = (on.len(), on.iter().enumerate().map(pod).collect::<String>());
    format!(
        "---\n{{apiVersion: apps/v1, kind: {kind}, metadata: {{name: {name}}}, spec: {{replicas: {replicas}, \
         selector: {{matchLabels: {{app: {name}}}}}, template: {{metadata: {{{labels}}}, spec: {{{containers}}}}}}}}}\n{pods}"
    )
}

pub(crate) fn deployment(name: &str, image: &str, on: &[u32]) -> String {
    owner("Deployment", name, image, on)
}

pub(crate) fn service(name: &str, kind: &str) -> String {
    format!(
        "---\n{{apiVersion: v1, kind: Service, metadata: {{name: {name}}}, spec: {{type: {kind}, selector: {{app: {name}}}}}}}\n"
    )
}
