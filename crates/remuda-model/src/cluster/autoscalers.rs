//! The cluster's autoscalers, found by the workload that they scale.

use std::sync::Arc;

use crate::{Autoscaler, Change, Cluster, CowMap, Key, Kind, WorkloadKey};

#[derive(Clone, Debug, Default)]
pub(super) struct Autoscalers {
    targets: CowMap<(Kind, Key), WorkloadKey>,
    /// The one that counts comes first.
    by_target: imbl::OrdMap<WorkloadKey, Vec<Arc<Autoscaler>>>,
}

impl Cluster {
    /// A ScaledObject speaks for the HorizontalPodAutoscaler that KEDA made of it.
    pub fn autoscaler_of(&self, target: WorkloadKey) -> Option<&Arc<Autoscaler>> {
        self.autoscalers.by_target.get(&target)?.first()
    }

    /// The one that counts for each target, which the cluster may not hold.
    pub fn autoscalers(&self) -> impl Iterator<Item = &Arc<Autoscaler>> {
        self.autoscalers.by_target.values().filter_map(|all| all.first())
    }

    /// Whether several autoscalers name the workload.
    pub fn has_rival_autoscalers(&self, target: WorkloadKey) -> bool {
        self.autoscalers.by_target.get(&target).is_some_and(|all| all.iter().filter(|it| !it.is_kedas).count() > 1)
    }

    pub(crate) fn set_autoscaler(&mut self, autoscaler: Arc<Autoscaler>) {
        let Autoscaler { kind, key, target, .. } = *autoscaler;
        self.remove_autoscaler(kind, key);
        self.autoscalers.targets.insert((kind, key), target);
        let all = self.autoscalers.by_target.entry(target).or_default();
        all.push(autoscaler);
        all.sort_by_key(|it| (it.is_kedas, it.key.name, it.kind));
        self.changes.extend(self.workload_id(&target).map(Change::Workload));
    }

    pub(super) fn remove_autoscaler(&mut self, kind: Kind, key: Key) {
        let Some(target) = self.autoscalers.targets.remove(&(kind, key)) else { return };
        let mut all = self.autoscalers.by_target.remove(&target).unwrap_or_default();
        all.retain(|it| (it.kind, it.key) != (kind, key));
        if !all.is_empty() {
            self.autoscalers.by_target.insert(target, all);
        }
        self.changes.extend(self.workload_id(&target).map(Change::Workload));
    }
}
