//! Chooses a node for one pod after another.

use remuda_model::{Change, Cluster, CohortId, NodeId, Pod, PodChange, PodEvent, PodId, Rng, Time};

use super::Fit;
use super::ranking::Ranking;
use crate::Action;

/// Keeps its ranking from one pod to the next while they are alike, and the cluster's changes show nothing else.
#[derive(Clone, Debug)]
pub struct Placer {
    ties: Rng,
    run: Option<Box<Run>>,
}

#[derive(Clone, Debug)]
struct Run {
    cohort: CohortId,
    ranking: Ranking,
    /// The last pod that was given a node, that node's index, and where its bind will be in the cluster's changes.
    last: (PodId, usize, usize),
}

impl Placer {
    pub fn new(seed: u64) -> Placer {
        Placer { ties: Rng::new(seed, "ties between nodes"), run: None }
    }

    /// Binds an unbound pod to its best node, in a cluster that is only a trial.
    pub fn place(&mut self, cluster: &mut Cluster, pod: PodId, now: Time) -> Option<NodeId> {
        self.choose(cluster, pod).ok()?.for_each(|action| action.apply(cluster, now));
        cluster.host(pod)
    }

    /// The actions that bind the pod to its best node. If none is feasible, its filters are handed on to say why.
    pub(super) fn choose(
        &mut self,
        cluster: &Cluster,
        id: PodId,
    ) -> Result<impl Iterator<Item = Action> + use<>, Option<Box<Fit>>> {
        let (pod, cohort) = cluster.pod(id).filter(|pod| pod.is_unbound()).zip(cluster.cohort_of(id)).ok_or(None)?;
        let is_ordinary = pod.nominated.is_none() && pod.pinned_to.is_none();
        let mut run = match self.run.take().filter(|run| is_ordinary && run.cohort == cohort && run.is_current(cluster))
        {
            Some(mut run) => {
                run.ranking.count_bound(cluster, run.last.0);
                run
            }
            None => {
                let fit = Fit::new(cluster, pod);
                // Like upstream, look no further than the node that was cleared for it.
                let favourite = favourite(cluster, pod).filter(|node| fit.check(cluster, *node).is_ok());
                if favourite.is_some() || pod.pinned_to.is_some() {
                    let actions = favourite.map(|node| fit.volumes.actions(cluster, id, node.index()));
                    return actions.ok_or_else(|| Some(Box::new(fit)));
                }
                let pods = if fit.outlasts_a_bind() { waiting_in(cluster, cohort) } else { 1 };
                let ranking = Ranking::new(cluster, pod, fit, pods, self.ties.draw());
                Box::new(Run { cohort, ranking, last: (id, 0, 0) })
            }
        };
        let Some(node) = run.ranking.best(cluster) else { return Err(Some(Box::new(run.ranking.fit))) };
        let actions = run.ranking.fit.volumes.actions(cluster, id, node);
        run.last = (id, node, cluster.changes().len());
        self.run = (is_ordinary && run.ranking.fit.outlasts_a_bind()).then_some(run);
        Ok(actions)
    }

    /// Lets go of the ranking, which is as large as the cluster.
    pub(super) fn rest(&mut self) {
        self.run = None;
    }
}

impl Run {
    /// Whether the last pod was bound as chosen, and nothing else that the ranking could see has happened.
    fn is_current(&self, cluster: &Cluster) -> bool {
        let (pod, node, at) = self.last;
        let is_harmless = |change: &Change| {
            matches!(change, Change::Pod(PodChange { node: None, what: PodEvent::Added | PodEvent::Unschedulable, .. }))
        };
        match cluster.changes().get(at..) {
            Some([Change::Pod(PodChange { id, what: PodEvent::Bound, .. }), later @ ..]) => {
                *id == pod && cluster.host(pod).map(NodeId::index) == Some(node) && later.iter().all(is_harmless)
            }
            _ => false,
        }
    }
}

fn waiting_in(cluster: &Cluster, cohort: CohortId) -> usize {
    cluster.cohort(cohort).map_or(0, |cohort| cohort.members.iter().filter(|member| member.host.is_none()).count())
}

fn favourite(cluster: &Cluster, pod: &Pod) -> Option<NodeId> {
    cluster.node_id(pod.pinned_to.or(pod.nominated)?)
}
