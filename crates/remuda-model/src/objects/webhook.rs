//! Admission webhooks that fail closed, and stand in the way of a pod or its replacement.

use crate::{Key, Labels, Selector, Sym};

#[derive(Clone, Debug, PartialEq)]
pub struct Webhook {
    pub name: Sym,
    /// The Service that the API server calls.
    pub service: Key,
    pub operations: Vec<Operation>,
    pub namespace_selector: Selector,
    pub object_selector: Selector,
    /// It has `matchConditions`, which are taken to hold.
    pub is_conditional: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    CreatePod,
    BindPod,
    EvictPod,
    DeletePod,
    /// The node controller taints a node.
    UpdateNode,
    /// It marks one Unknown.
    UpdateNodeStatus,
}

impl Webhook {
    /// Whether it is called for an operation on a pod with these labels.
    pub fn covers(&self, operation: Operation, namespace: &Labels, pod: &Labels) -> bool {
        // The object of a binding or an eviction is not the pod, and has none of its labels.
        let is_on_pod = matches!(operation, Operation::CreatePod | Operation::DeletePod);
        let selects = |labels: &Labels| self.object_selector.matches(labels);
        self.operations.contains(&operation)
            && if is_on_pod { selects(pod) } else { selects(&Labels::default()) }
            && (matches!(operation, Operation::UpdateNode | Operation::UpdateNodeStatus)
                || self.namespace_selector.matches(namespace))
    }
}
