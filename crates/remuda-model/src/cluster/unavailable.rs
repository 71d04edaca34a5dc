//! What a request meets beside the objects: services that do not answer, and a quota's own count. Only a simulation sets
//! these, since a real API server answers for itself.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use crate::{Change, Cluster, Key, Operation, Operator, Pod, PodId, Requirement, Selector, Sym, Webhook, names};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Unavailable {
    pub control_plane: bool,
    pub autoscaler: bool,
    pub karpenter: bool,
    /// The Services of webhooks that have no serving pod.
    pub webhooks: BTreeSet<Key>,
    /// The CSI drivers whose controller has none.
    pub drivers: BTreeSet<Sym>,
}

/// By [`Operation`], worked out when first asked for.
pub(super) type FailingWebhooks = Arc<[OnceLock<Vec<Webhook>>; Operation::UpdateNodeStatus as usize + 1]>;

impl Cluster {
    pub fn unavailable(&self) -> &Unavailable {
        &self.unavailable
    }

    pub fn set_unavailable(&mut self, new: Unavailable) {
        if *self.unavailable == new {
            return;
        }
        let old = std::mem::replace(&mut self.unavailable, Arc::new(new));
        self.failing_webhooks = FailingWebhooks::default();
        let new = &*self.unavailable;
        let turned = Vec::from_iter(old.webhooks.symmetric_difference(&new.webhooks));
        let turned = Vec::from_iter(self.policies.webhooks().filter(|webhook| turned.contains(&&webhook.service)));
        let is_of_nodes = |it: &Operation| matches!(it, Operation::UpdateNode | Operation::UpdateNodeStatus);
        let others = |it: &Unavailable| (it.control_plane, it.autoscaler, it.karpenter, it.drivers.clone());
        match others(&old) != others(new) || turned.iter().any(|it| it.operations.iter().any(is_of_nodes)) {
            true => self.changes.push(Change::Policies),
            false => {
                self.changes.extend(turned.iter().map(|it| Change::Admission(it.namespace_selector.clone().into())))
            }
        }
    }

    /// Those that are called for an operation and cannot answer, in the API server's order.
    pub fn failing_webhooks(&self, operation: Operation) -> &[Webhook] {
        self.failing_webhooks[operation as usize].get_or_init(|| {
            let called = self.policies.webhooks().filter(|webhook| webhook.operations.contains(&operation));
            let down = rustc_hash::FxHashSet::from_iter(&self.unavailable.webhooks);
            called.filter(|webhook| down.contains(&webhook.service)).cloned().collect()
        })
    }

    /// The quota controller stops counting pods that are still there after their grace period.
    pub fn stop_charging(&mut self, pods: Vec<PodId>) {
        let mut values = Vec::new();
        for id in pods {
            let Some(namespace) = self.pod(id).map(|pod| pod.shape.namespace) else { continue };
            let mut uncharged = self.uncharged.remove(&namespace).unwrap_or_default();
            uncharged.retain(|held| *held != id && self.pod(*held).is_some());
            uncharged.push(id);
            self.uncharged.insert(namespace, uncharged);
            values.extend((!values.contains(&namespace)).then_some(namespace));
        }
        let named = Requirement { key: names::NAMESPACE_NAME.into(), operator: Operator::In, values };
        self.changes.push(Change::Admission(Selector(vec![named]).into()));
    }

    pub fn uncharged_pods(&self, namespace: Sym) -> impl Iterator<Item = &Pod> {
        let pods = self.uncharged.get(&namespace).into_iter().flatten();
        pods.filter_map(|id| self.pod(*id)).filter(|pod| !pod.is_finished())
    }
}
