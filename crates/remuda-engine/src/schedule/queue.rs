//! The pods that fit nowhere, and which changes are worth another try.

use std::ops::Bound::{Excluded, Unbounded};
use std::sync::Arc;

use imbl::{OrdMap, OrdSet};
use remuda_model::{Change, Cluster, CohortId, NodeEvent, NodeId, Pod, PodChange, PodEvent, PodId, Shape, Time};
use rustc_hash::FxHashSet;

use super::fit::{has_room, is_welcome};
use super::news::News;
use super::plugins::retries_on;
use super::watchers::{Watch, Watchers};

/// By cohort, since what could help one pod could help its like, and then by age.
#[derive(Clone, Debug, Default)]
pub(super) struct Parked {
    cohorts: OrdMap<CohortId, Like>,
    watchers: Watchers,
}

#[derive(Clone, Debug)]
struct Like {
    pods: OrdSet<(Time, PodId)>,
    watches: Arc<[Watch]>,
}

impl Parked {
    pub(super) fn park(&mut self, cluster: &Cluster, cohort: CohortId, (id, pod): (PodId, &Pod)) {
        if !self.cohorts.get(&cohort).is_some_and(|like| like.pods.contains(&(pod.created, id))) {
            let first = || Like { pods: OrdSet::new(), watches: self.watchers.add(cluster, cohort, &pod.shape).into() };
            self.cohorts.entry(cohort).or_insert_with(first).pods.insert((pod.created, id));
        }
    }

    /// The cohorts that one of the changes could let in, and some single pods.
    pub(super) fn stirred_by(&mut self, cluster: &Cluster, changes: &[Change]) -> (Vec<CohortId>, Vec<PodId>) {
        if self.cohorts.is_empty() {
            return Default::default();
        }
        self.forget_deleted(cluster, changes);
        let mut pods = let_down(cluster, changes);
        let Some(news) = News::of(cluster, changes) else { return (Vec::new(), pods) };
        let is_stirred = |id: &CohortId| cluster.cohort(*id).is_none_or(|it| could_help(&news, cluster, &it.shape));
        let mut cohorts = self.watchers.of(&news).unwrap_or_else(|| self.cohorts.keys().copied().collect());
        cohorts.retain(is_stirred);
        // What fails for their like says nothing of these.
        let is_among = |pod: &PodId| cluster.cohort_of(*pod).is_some_and(|id| cohorts.binary_search(&id).is_ok());
        pods.extend(cluster.nominated_pods().map(|(id, _)| id).filter(is_among));
        (cohorts, pods)
    }

    /// The oldest of a cohort that comes `after` a pod. Pods stay parked until they are found bound or gone here.
    pub(super) fn next<'a>(
        &mut self,
        cluster: &'a Cluster,
        cohort: CohortId,
        after: Option<(Time, PodId)>,
    ) -> Option<(PodId, &'a Pod)> {
        loop {
            let pods = &self.cohorts.get(&cohort)?.pods;
            let found @ (_, id) = *after.map_or(pods.get_min(), |it| pods.range((Excluded(it), Unbounded)).next())?;
            if let Some(pod) = cluster
                .pod(id)
                .filter(|pod| pod.is_unbound() && cluster.cohort_of(id) == Some(cohort) && pod.created == found.0)
            {
                return Some((id, pod));
            }
            match pods.len() {
                1 => self.forget(cohort),
                _ => _ = self.cohorts.get_mut(&cohort)?.pods.remove(&found),
            }
        }
    }

    fn forget(&mut self, cohort: CohortId) {
        if let Some(like) = self.cohorts.remove(&cohort) {
            self.watchers.remove(cohort, &like.watches);
        }
    }

    /// Pods that come and go where nothing could help them are never stirred.
    fn forget_deleted(&mut self, cluster: &Cluster, changes: &[Change]) {
        if !changes.iter().any(|it| matches!(it, Change::Pod(PodChange { node: None, what: PodEvent::Removed(_), .. })))
        {
            return;
        }
        for (id, Like { pods, watches }) in &self.cohorts.clone() {
            match cluster.cohort(*id) {
                None => self.forget(*id),
                Some(cohort) if pods.len() > 2 * cohort.members.len() => {
                    let pods = pods.iter().copied().filter(|(_, pod)| cluster.pod(*pod).is_some()).collect();
                    self.cohorts.insert(*id, Like { pods, watches: watches.clone() });
                }
                Some(_) => {}
            }
        }
    }
}

/// The pods for which a write may have failed, which comes back as a change of status: of the pod itself if it was to
/// be marked unschedulable, or of a pod that it was to preempt. Also those whose victims go or whose nominated node is
/// tainted, since it may have closed to them, and a nomination that stayed would hide them from the autoscaler.
fn let_down(cluster: &Cluster, changes: &[Change]) -> Vec<PodId> {
    let (mut pods, mut nodes) = (Vec::new(), FxHashSet::default());
    for change in changes {
        match change {
            Change::Pod(PodChange { id, node: None, what: PodEvent::Status, .. }) => {
                pods.extend(cluster.pod(*id).filter(|pod| !pod.unschedulable).map(|_| *id));
            }
            Change::Pod(PodChange { node: Some(node), what: PodEvent::Status | PodEvent::Removed(_), .. }) => {
                nodes.insert(Some(*node));
            }
            Change::Node(node) if matches!(node.what, NodeEvent::TaintAdded(_)) => {
                nodes.insert(Some(node.name));
            }
            _ => {}
        }
    }
    if !nodes.is_empty() {
        pods.extend(cluster.nominated_pods().filter(|(_, pod)| nodes.contains(&pod.nominated)).map(|(id, _)| id));
    }
    pods
}

fn could_help(news: &News, cluster: &Cluster, shape: &Shape) -> bool {
    let may_preempt =
        !shape.spec.never_preempts && cluster.lowest_priority().is_some_and(|lowest| lowest < shape.priority());
    let could_hold = |id: &NodeId| {
        let node = cluster.node(*id);
        node.is_some_and(|node| is_welcome(shape, node) && (may_preempt || has_room(shape, cluster, (*id, node))))
    };
    news.anything || news.opened.iter().any(could_hold) || retries_on(news, cluster, shape)
}
