//! Admission webhooks that fail closed. One with a serving pod is taken to allow everything, and to change nothing.

use remuda_model::{Cluster, Labels, Operation, Shape, Webhook};

use super::{Refusal, Request};

pub(super) fn judge(cluster: &Cluster, request: Request) -> Result<(), Refusal> {
    if cluster.unavailable().webhooks.is_empty() {
        return Ok(());
    }
    let of_pod = |operation, id| cluster.pod(id).map(|pod| (operation, Some(&*pod.shape)));
    let asked = match request {
        Request::Create(shape) => Some((Operation::CreatePod, Some(shape))),
        Request::Bind(id) => of_pod(Operation::BindPod, id),
        Request::Evict(id) => of_pod(Operation::EvictPod, id),
        Request::Delete(id) => of_pod(Operation::DeletePod, id),
        Request::UpdateNode => Some((Operation::UpdateNode, None)),
        Request::UpdateNodeStatus => Some((Operation::UpdateNodeStatus, None)),
        Request::CreateOther { .. } => None,
    };
    let Some((operation, shape)) = asked else { return Ok(()) };
    let failing = cluster.failing_webhooks(operation);
    let of_pod = shape.filter(|_| !failing.is_empty()).map(|it| (cluster.namespace_labels(it.namespace), &it.labels));
    let none = Labels::default();
    let (namespace, labels) = of_pod.as_ref().map_or((&none, &none), |(namespace, labels)| (namespace, labels));
    match failing.iter().find(|webhook| webhook.covers(operation, namespace, labels)) {
        Some(webhook) => Err(Refusal::Webhook { name: webhook.name, service: webhook.service }),
        None => Ok(()),
    }
}

/// Whether it is called for anything that may be done to a pod of this shape, or to its node.
pub fn minds(cluster: &Cluster, webhook: &Webhook, shape: &Shape) -> bool {
    let namespace = cluster.namespace_labels(shape.namespace);
    webhook.operations.iter().any(|operation| webhook.covers(*operation, &namespace, &shape.labels))
}
