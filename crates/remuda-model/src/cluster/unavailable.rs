//! What a request meets beside the objects: services that do not answer, and a quota's own count. Only a simulation sets
//! these, since a real API server answers for itself.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::{Change, Cluster, Key, Pod, PodId, Sym};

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

impl Cluster {
    pub fn unavailable(&self) -> &Unavailable {
        &self.unavailable
    }

    pub fn set_unavailable(&mut self, unavailable: Unavailable) {
        if *self.unavailable != unavailable {
            self.unavailable = Arc::new(unavailable);
            self.changes.push(Change::Policies);
        }
    }

    /// The quota controller stops counting pods that are still there after their grace period.
    pub fn stop_charging(&mut self, pods: Vec<PodId>) {
        self.uncharged = self.uncharged.iter().copied().chain(pods).filter(|id| self.pod(*id).is_some()).collect();
        self.changes.push(Change::Policies);
    }

    pub fn uncharged_pods(&self) -> impl Iterator<Item = &Pod> {
        self.uncharged.iter().filter_map(|id| self.pod(*id)).filter(|pod| !pod.is_finished())
    }
}
