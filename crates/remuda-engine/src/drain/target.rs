//! One pod that a drain has set out to evict.

use super::Blocker;
use remuda_model::{Cluster, Key, PodId, PodKey, Rules, Sym};
use smallvec::SmallVec;

use super::DrainReport;
use crate::Turn;
use crate::admission::Refusal;

#[derive(Clone, Debug)]
pub(super) struct Target {
    pub(super) pod: PodId,
    /// While its eviction is being asked for by name, so that a successor of this name takes its place.
    pub(super) name: Option<PodKey>,
    pub(super) blocked_by: SmallVec<[Key; 1]>,
    /// The Eviction API gave an error, and kubectl does not ask again.
    pub(super) failed: bool,
    /// Why, since that may have passed by the time that the drain ends.
    pub(super) failure: Option<Box<Blocker>>,
}

impl Target {
    pub(super) fn new(pod: PodId) -> Target {
        Target { pod, name: None, blocked_by: SmallVec::new(), failed: false, failure: None }
    }

    /// kubectl asks by name, so a refused pod that is made again under its name is evicted wherever it then runs.
    /// Remuda's own drains do not copy that.
    pub(super) fn follow_name(&mut self, cluster: &Cluster) {
        let pod = cluster.pod(self.pod).filter(|_| self.waits(cluster));
        let comes_back = |pod: &&_| {
            matches!(cluster.rules_of(pod), Rules::StatefulSet(_) | Rules::LikeForLike { keeps_names: true })
        };
        self.name = pod.filter(comes_back).map(|pod| pod.key());
    }

    /// Whether its eviction is still to be asked for.
    pub(super) fn waits(&self, cluster: &Cluster) -> bool {
        self.name.is_some() || !self.failed && cluster.pod(self.pod).is_some_and(|pod| !pod.is_terminating())
    }

    pub(super) fn blocker(&self, cluster: &Cluster) -> Option<Blocker> {
        Blocker::of(cluster, self.pod).or_else(|| self.failure.as_deref().cloned())
    }

    pub(super) fn is_done(&self, cluster: &Cluster) -> bool {
        self.name.is_none() && cluster.pod(self.pod).is_none()
    }

    /// Turns to the pod that has its name now, and says whether there is one to ask about.
    pub(super) fn look_up(&mut self, cluster: &Cluster) -> bool {
        if let Some(name) = &self.name {
            self.pod = cluster.pod_id(name).unwrap_or(self.pod);
            self.name.take_if(|_| cluster.pod(self.pod).is_none_or(|pod| pod.is_terminating()));
        }
        self.waits(cluster)
    }

    pub(super) fn note_refusal(&mut self, turn: &mut Turn, node: Sym, refusal: &Refusal) {
        let Refusal::Budget { budget, .. } = *refusal else {
            (self.failed, self.name) = (true, None);
            let cluster = turn.cluster();
            self.failure = cluster.pod(self.pod).and_then(|pod| Blocker::lasting(cluster, pod, refusal)).map(Box::new);
            return;
        };
        let is_news = !self.blocked_by.contains(&budget);
        self.blocked_by.retain(|held| *held != budget);
        self.blocked_by.push(budget);
        if let Some((pod, owner)) = turn.cluster().pod(self.pod).filter(|_| is_news).map(|pod| (pod.key(), pod.owner)) {
            turn.report(DrainReport::EvictionBlocked { node, pod, owner, budget });
        }
    }
}
