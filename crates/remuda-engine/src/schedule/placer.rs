//! Chooses a node for one pod after another.

use std::borrow::Cow;

use remuda_model::{Change, Cluster, CohortId, NodeId, Pod, PodChange, PodEvent, PodId, Rng, Time};

use super::Fit;
use super::ranking::Ranking;
use super::score::Scorer;
use crate::Action;

/// Keeps its ranking from one pod to the next while they are alike, and the cluster's changes show nothing else.
#[derive(Clone, Debug)]
pub struct Placer {
    ties: Rng,
    run: Option<Run>,
}

#[derive(Clone, Debug)]
struct Run {
    cohort: CohortId,
    ranking: Ranking,
    /// The last pod, with the index of the node that it was given, if any.
    last: (PodId, Option<usize>),
    /// How many changes the cluster had then.
    changes: usize,
}

impl Placer {
    pub fn new(seed: u64) -> Placer {
        Placer { ties: Rng::new(seed, "ties between nodes"), run: None }
    }

    /// Binds an unbound pod to its best node, in a cluster that is only a trial.
    pub fn place(&mut self, cluster: &mut Cluster, pod: PodId, now: Time) -> Option<NodeId> {
        let actions = self.choose(cluster, pod, &|| waiting_with(cluster, pod)).ok()?;
        actions.for_each(|action| action.apply(cluster, now));
        cluster.host(pod)
    }

    /// The actions that bind the pod to its best node. If none is feasible, its filters are handed on to say why.
    /// `run_length` tells how many like pods are likely to come in a row, which changes only the cost.
    #[allow(clippy::result_large_err, reason = "it is seldom owned")]
    pub(super) fn choose(
        &mut self,
        cluster: &Cluster,
        id: PodId,
        run_length: &dyn Fn() -> usize,
    ) -> Result<impl Iterator<Item = Action> + use<>, Option<Cow<'_, Fit>>> {
        let (pod, cohort) = cluster.pod(id).filter(|pod| pod.is_unbound()).zip(cluster.cohort_of(id)).ok_or(None)?;
        let is_ordinary = pod.nominated.is_none() && pod.pinned_to.is_none();
        let ranking = match self.run.take().filter(|run| is_ordinary && run.is_current(cluster)) {
            Some(mut run) if run.cohort == cohort && run.last.1.is_some() && run.ranking.fit.outlasts_a_bind() => {
                run.ranking.count_bound(cluster, run.last.0);
                run.ranking
            }
            earlier => {
                let counted = earlier.and_then(|run| run.hand_to(cluster, pod));
                let (fit, scorer) = counted.map_or_else(|| (Fit::new(cluster, pod), None), |it| (it.0, Some(it.1)));
                // Like upstream, look no further than the node that was cleared for it.
                let favourite = favourite(cluster, pod).filter(|node| fit.check(cluster, *node).is_ok());
                if favourite.is_some() || pod.pinned_to.is_some() {
                    let actions = favourite.map(|node| fit.volumes.actions(cluster, id, node.index()));
                    return actions.ok_or_else(|| Some(Cow::Owned(fit)));
                }
                let pods = if fit.outlasts_a_bind() { run_length() } else { 1 };
                let scorer = scorer.unwrap_or_else(|| Scorer::new(cluster, pod));
                Ranking::new(cluster, (fit, scorer), pods, self.ties.draw())
            }
        };
        let node = ranking.best(cluster);
        let actions = node.map(|node| ranking.fit.volumes.actions(cluster, id, node));
        if !is_ordinary {
            return actions.ok_or_else(|| Some(Cow::Owned(ranking.fit)));
        }
        let run = self.run.insert(Run { cohort, ranking, last: (id, node), changes: cluster.changes().len() });
        actions.ok_or(Some(Cow::Borrowed(&run.ranking.fit)))
    }

    /// Lets go of the ranking, which is as large as the cluster.
    pub(super) fn rest(&mut self) {
        self.run = None;
    }
}

impl Run {
    /// Whether the last pod was bound as chosen, and nothing else that the ranking could see has happened.
    fn is_current(&self, cluster: &Cluster) -> bool {
        let is_harmless = |change: &Change| {
            matches!(change, Change::Pod(PodChange { node: None, what: PodEvent::Added | PodEvent::Unschedulable, .. }))
        };
        let Some(changes) = cluster.changes().get(self.changes..) else { return false };
        // Claims that waited for the pod have their volumes now, and then only the counts are kept.
        let is_claimed = |change: &&Change| matches!(change, Change::Storage(_)) && !self.ranking.fit.outlasts_a_bind();
        let mut changes = changes.iter().skip_while(is_claimed);
        let (pod, node) = self.last;
        let is_its_bind =
            |change: &Change| matches!(change, Change::Pod(PodChange { id, what: PodEvent::Bound, .. }) if *id == pod);
        (node.is_none() || changes.next().is_some_and(is_its_bind))
            && cluster.host(pod).map(NodeId::index) == node
            && changes.all(is_harmless)
    }

    /// The pods that it has counted, if `pod` would count the same.
    fn hand_to(self, cluster: &Cluster, pod: &Pod) -> Option<(Fit, Scorer)> {
        let Ranking { mut fit, mut scorer, .. } = self.ranking;
        (fit.counts_as(cluster, pod) && scorer.counts_as(cluster, pod)).then(|| {
            fit.count_bound(cluster, self.last.0);
            scorer.count_bound(cluster, self.last.0);
            (fit.handed_to(cluster, pod), scorer)
        })
    }
}

fn waiting_with(cluster: &Cluster, pod: PodId) -> usize {
    cluster.cohort_of(pod).and_then(|cohort| cluster.cohort(cohort)).map_or(0, |cohort| cohort.members.without_host())
}

fn favourite(cluster: &Cluster, pod: &Pod) -> Option<NodeId> {
    cluster.node_id(pod.pinned_to.or(pod.nominated)?)
}
