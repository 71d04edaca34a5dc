//! Admission webhooks that fail closed. One with a serving pod is taken to allow everything, and to change nothing.

use remuda_model::{Cluster, Labels, Operation, Shape, Webhook};

use super::{Refusal, Request};

pub(super) fn judge(cluster: &Cluster, request: Request) -> Result<(), Refusal> {
    let down = &cluster.unavailable().webhooks;
    if down.is_empty() {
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
    let mut failing = cluster.policies().webhooks().filter(|webhook| down.contains(&webhook.service));
    match failing.find(|webhook| covers(cluster, webhook, operation, shape)) {
        Some(webhook) => Err(Refusal::Webhook { name: webhook.name, service: webhook.service }),
        None => Ok(()),
    }
}

/// Whether it is called for anything that may be done to a pod of this shape, or to its node.
pub fn minds(cluster: &Cluster, webhook: &Webhook, shape: &Shape) -> bool {
    webhook.operations.iter().any(|operation| covers(cluster, webhook, *operation, Some(shape)))
}

fn covers(cluster: &Cluster, webhook: &Webhook, operation: Operation, shape: Option<&Shape>) -> bool {
    match shape {
        Some(shape) => webhook.covers(operation, || cluster.namespace_labels(shape.namespace), &shape.labels),
        None => webhook.covers(operation, Labels::default, &Labels::default()),
    }
}
