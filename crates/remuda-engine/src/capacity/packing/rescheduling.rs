//! The cluster as it would be with some nodes gone, and their pods placed again by the scheduler's own rules.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use derive_more::Display;
use remuda_model::{Cause, Cluster, NodeId, Pod, PodId, PodKey, RemovalReason, RemovalStage, Status};

use super::daemons::Daemons;
use crate::Action;
use crate::capacity::removal::blockers::{Allowances, Judge, must_leave, node_in_template};
use crate::capacity::removal::marks;
use crate::schedule::{Fit, Placer};

#[derive(Clone)]
pub(crate) struct Rescheduling<'a> {
    judge: Judge<'a>,
    pub(crate) trial: Cluster,
    /// An earlier trial, and the removals since, each with its destinations. After a copy every write costs more, so
    /// none is made for a removal that may well succeed.
    checkpoint: Cluster,
    removed_since: Vec<(NodeId, Vec<NodeId>)>,
}

/// Why a node cannot be spared. `Display` is a clause.
#[derive(Display)]
pub(crate) enum Need {
    #[display("{_0} fits on no other node")]
    Stranded(PodKey),
    /// A pending pod would take the node as soon as it was empty, so its pods would be evicted for nothing.
    #[display("{_0} is Pending, and would need it once it was empty")]
    Awaited(PodKey),
}

/// A copy without the nodes that are on their way out, bar `spared`. Also gives the pods that those still hold,
/// which are unbound in the copy.
pub(crate) fn without_leavers(judge: Judge, spared: Option<NodeId>) -> (Cluster, Vec<PodId>) {
    let mut trial = judge.cluster.clone();
    let removals = judge.cluster.pools().flat_map(|pool| pool.status.removals.values());
    let leaving =
        removals.filter(|removal| (removal.reason, removal.stage) != (RemovalReason::Roll, RemovalStage::Waiting));
    let nodes = leaving.filter_map(|removal| judge.cluster.node_id(removal.node?)).filter(|node| Some(*node) != spared);
    let homeless = nodes.flat_map(|node| vacate(judge, &mut trial, node)).collect();
    trial.take_changes();
    (trial, homeless)
}

/// Removes a node, and gives the pods that need another, in the order in which their replacements would queue.
fn vacate(judge: Judge, trial: &mut Cluster, node: NodeId) -> Vec<PodId> {
    let mut homeless = Vec::new();
    for id in trial.pods_on(node).to_vec() {
        if trial.pod(id).is_some_and(|pod| judge.needs_a_home(pod)) {
            unbind(trial, id);
            homeless.push(id);
        } else {
            trial.remove_pod(id);
        }
    }
    trial.remove_node(node);
    homeless.sort_by_key(|id| Reverse(trial.pod(*id).map(|pod| pod.shape.priority())));
    homeless
}

fn unbind(trial: &mut Cluster, id: PodId) {
    let tied_to = trial.pod(id).and_then(|pod| node_in_template(trial, pod));
    trial.update_pod(id, |pod| (pod.node, pod.pinned_to, pod.ready) = (None, tied_to, false));
}

/// The room of a pod that scale-down has evicted is as good as free for its own replacement.
pub(crate) fn forget_evicted_siblings(trial: &mut Cluster, pod: PodId) {
    let cohort = trial.cohort_of(pod).and_then(|cohort| trial.cohort(cohort));
    let Some(cohort) = cohort.filter(|cohort| cohort.tally.terminating > 0) else { return };
    let is_evicted = |id: &PodId| {
        trial.pod(*id).and_then(|pod| pod.leaving.as_ref()).is_some_and(|told| told.cause == Cause::ScaleDown)
    };
    let terminating = cohort.members.iter().filter(|member| member.terminating).map(|member| member.pod);
    let evicted: Vec<PodId> = terminating.filter(is_evicted).collect();
    evicted.into_iter().for_each(|id| trial.remove_pod(id));
}

impl<'a> Rescheduling<'a> {
    /// Pods that wait, and those of nodes that are leaving, have taken what room they can. `spared` is a node that
    /// is leaving, but is treated as if it were not.
    pub(crate) fn new(judge: Judge<'a>, spared: Option<NodeId>) -> Rescheduling<'a> {
        let (mut trial, _) = without_leavers(judge, spared);
        if let Some(node) = spared {
            // A silent kubelet never confirms that a pod has stopped, so its room stays taken.
            let answers = judge.cluster.node(node).is_some_and(|held| held.ready() != Status::Unknown);
            let told = judge.cluster.tenants(node).filter(|(_, pod)| answers && pod.leaving.is_some());
            told.for_each(|(id, _)| trial.remove_pod(id));
            if let Some(held) = judge.cluster.node(node) {
                marks::reopen(node, held).iter().for_each(|action| action.apply(&mut trial, judge.now));
            }
            // Those that were evicted would come back, so their room is no reason to keep the node.
            Daemons::of(&trial).start_on(&mut trial, node, judge.now);
        }
        let waiting = trial.unbound_pods().filter(|(_, pod)| judge.needs_a_home(pod) && !pod.gated);
        // In the scheduler's order, or a lesser pod would be put in room that it will never get.
        let turn = |id: PodId, pod: &Pod| (Reverse(pod.shape.priority()), trial.cohort_of(id));
        let mut waiting: Vec<_> = waiting.map(|(id, pod)| (turn(id, pod), id)).collect();
        waiting.sort();
        let mut placer = Placer::new(0);
        for like in waiting.chunk_by(|one, other| one.0 == other.0) {
            let _ = like.iter().all(|(_, pod)| placer.place(&mut trial, *pod, judge.now).is_some());
        }
        trial.take_changes();
        Rescheduling { judge, checkpoint: trial.clone(), trial, removed_since: Vec::new() }
    }

    /// Takes a node out, and says where each of its pods went. If it is needed, the trial stays as it was.
    pub(crate) fn remove(&mut self, node: NodeId, hints: &[NodeId]) -> Result<Vec<NodeId>, Need> {
        let has_pods = self.trial.tenants(node).any(|(_, pod)| must_leave(&self.trial, pod));
        let before = (has_pods && self.trial.unbound_pods().next().is_some()).then(|| self.trial.clone());
        let moves = self.force_out(node, hints);
        let stranded = moves.iter().find(|(_, to)| has_pods && to.is_none()).and_then(|(pod, _)| self.trial.pod(*pod));
        let stranded = stranded.map(|pod| Need::Stranded(pod.key()));
        if let Some(need) = stranded.or_else(|| self.awaited_by(before.clone()?, node, &moves).map(Need::Awaited)) {
            let removed = std::mem::take(&mut self.removed_since);
            self.trial = before.clone().unwrap_or_else(|| self.checkpoint.clone());
            removed.iter().filter(|_| before.is_none()).for_each(|(node, to)| _ = self.force_out(*node, to));
            self.checkpoint = self.trial.clone();
            return Err(need);
        }
        let destinations: Vec<NodeId> = moves.into_iter().filter_map(|(_, to)| to).collect();
        self.removed_since.push((node, destinations.clone()));
        Ok(destinations)
    }

    /// A pod that waits in `before`, and would fit on the node once its own pods had made these moves.
    pub(crate) fn awaited_by(
        &self,
        mut before: Cluster,
        node: NodeId,
        moves: &[(PodId, Option<NodeId>)],
    ) -> Option<PodKey> {
        let waiting = before.unbound_pods().filter(|(_, pod)| self.judge.needs_a_home(pod) && !pod.gated);
        let mut cohorts = BTreeSet::new();
        let samples: Vec<PodId> =
            waiting.map(|(id, _)| id).filter(|id| cohorts.insert(before.cohort_of(*id))).collect();
        // A silent kubelet never confirms that a pod has stopped, so its node is never empty.
        if samples.is_empty() || self.judge.settings.is_upstream() || before.node(node)?.ready() == Status::Unknown {
            return None;
        }
        for (pod, to) in moves.iter().filter_map(|(pod, to)| Some((*pod, (*to)?))) {
            unbind(&mut before, pod);
            Action::Bind { pod, node: to }.apply(&mut before, self.judge.now);
        }
        let rest: Vec<PodId> =
            before.tenants(node).filter(|(_, pod)| must_leave(&before, pod)).map(|(id, _)| id).collect();
        rest.into_iter().for_each(|pod| before.remove_pod(pod));
        let mut pods = samples.into_iter().filter_map(|id| before.pod(id));
        pods.find(|pod| Fit::new(&before, pod).check(&before, node).is_ok()).map(Pod::key)
    }

    /// Takes a node out, whether or not its pods fit elsewhere. `hints` are where they went last time, which is much
    /// cheaper to check than every node is.
    pub(crate) fn force_out(&mut self, node: NodeId, hints: &[NodeId]) -> Vec<(PodId, Option<NodeId>)> {
        let tethered = self.tethered(node);
        let lingering = self.trial.node(node).filter(|_| self.judge.settings.is_upstream()).cloned();
        let homeless = vacate(self.judge, &mut self.trial, node);
        // In Cluster Autoscaler's trial it takes no pod, but is still an empty domain of every spread.
        let lingering = lingering.filter(|_| !homeless.is_empty()).map(|mut node| {
            node.allocatable.pods = 0;
            node.add_taint(marks::Mark::ToBeDeleted.taint(self.judge.now), None);
            self.trial.set_node(node)
        });
        let mut placer = Placer::new(0);
        let place = |(index, pod): (usize, PodId)| {
            if tethered.contains(&pod) {
                return (pod, None);
            }
            let hinted = hints.get(index).and_then(|node| self.place_on(pod, *node));
            (pod, hinted.or_else(|| placer.place(&mut self.trial, pod, self.judge.now)))
        };
        let moves = homeless.into_iter().enumerate().map(place).collect();
        if let Some(node) = lingering {
            self.trial.remove_node(node);
        }
        self.trial.take_changes();
        moves
    }

    /// The pods whose replacements must join pods that a budget keeps on the node until those replacements are Ready.
    /// They would fit elsewhere only if all left at once.
    fn tethered(&self, node: NodeId) -> Vec<PodId> {
        let Judge { cluster, now, .. } = self.judge;
        let movers = || self.trial.tenants(node).filter(|(_, pod)| self.judge.needs_a_home(pod));
        if self.judge.settings.is_upstream() || movers().all(|(_, pod)| pod.shape.spec.affinity.required.is_empty()) {
            return Vec::new();
        }
        let mut allowances = Allowances::default();
        let (mut first, later): (Vec<_>, Vec<_>) = movers().partition(|(_, pod)| allowances.spend(cluster, pod));
        let budgets = later.iter().flat_map(|(_, pod)| cluster.budgets_over(&pod.shape));
        let spent: Vec<_> = budgets.map(|budget| budget.key).collect();
        if spent.is_empty() {
            return Vec::new();
        }
        let (mut midway, mut placer) = (self.trial.clone(), Placer::new(0));
        Action::Cordon { node, cordoned: true }.apply(&mut midway, now);
        first.iter().for_each(|(id, _)| unbind(&mut midway, *id));
        // Those that follow others come after them.
        first.sort_by_key(|(_, pod)| !pod.shape.spec.affinity.required.is_empty());
        first.retain(|(id, pod)| {
            placer.place(&mut midway, *id, now).is_none()
                && cluster.budgets_over(&pod.shape).iter().any(|budget| spent.contains(&budget.key))
        });
        first.into_iter().map(|(id, _)| id).collect()
    }

    fn place_on(&mut self, pod: PodId, node: NodeId) -> Option<NodeId> {
        Fit::new(&self.trial, self.trial.pod(pod)?).check(&self.trial, node).ok()?;
        Action::Bind { pod, node }.apply(&mut self.trial, self.judge.now);
        Some(node)
    }
}
