//! Stands in for whoever lifts a pod's finalizers, but for a Job that is still there to lift its own.

use imbl::{OrdMap, OrdSet};
use remuda_model::{Change, Cluster, NodeEvent, Pod, PodEvent, PodId, Rules, Severity, Sym, When, WorkloadId};

use super::file_under;
use crate::{Guess, Tick};

#[derive(Clone, Debug, Default)]
pub(super) struct Lifter {
    /// The pods that wait for their Job to count them.
    left_to_jobs: OrdSet<PodId>,
    /// By node: the finalizers that were lifted while nothing waited for them, with their pods' owners.
    unawaited: OrdMap<Sym, OrdSet<(WorkloadId, Sym)>>,
}

impl Lifter {
    pub(super) fn step(&mut self, tick: &mut Tick) {
        let mut pods: Vec<PodId> = Vec::new();
        if tick.resync {
            pods.extend(tick.cluster.pods().filter(|(_, pod)| pod.finalizers.are_awaited).map(|(id, _)| id));
        }
        let mut may_have_lost_job = false;
        for change in tick.changes {
            match change {
                Change::Pod(change) if matches!(change.what, PodEvent::Status | PodEvent::Edited(_)) => {
                    pods.push(change.id)
                }
                Change::Pod(change) if self.left_to_jobs.contains(&change.id) => pods.push(change.id),
                Change::Workload(id) => may_have_lost_job |= tick.cluster.workload(*id).is_none(),
                Change::Node(node) if node.what == NodeEvent::Cordoned(true) => self.note_drain(tick, node.name),
                _ => {}
            }
        }
        if may_have_lost_job {
            pods.extend(self.left_to_jobs.iter());
        }
        pods.into_iter().for_each(|id| self.lift(tick, id));
    }

    /// Had they not been lifted, a drain of the node would now wait for them.
    pub(super) fn note_drain(&self, tick: &mut Tick, node: Sym) {
        for (owner, finalizer) in self.unawaited.get(&node).into_iter().flatten() {
            guess(tick, *owner, *finalizer, When::Drained);
        }
    }

    fn lift(&mut self, tick: &mut Tick, id: PodId) {
        let Some(pod) = tick.cluster.pod(id).filter(|pod| pod.finalizers.are_awaited).cloned() else {
            return file_under(&mut self.left_to_jobs, id, false);
        };
        let has_job = matches!(tick.cluster.rules_of(&pod), Rules::Job(_));
        file_under(&mut self.left_to_jobs, id, has_job && pod.finalizers.job_tracking);
        let lifted = pod.finalizers.foreign.filter(|_| !tick.settings.controllers.finalizers_hold);
        match (lifted, pod.node) {
            (Some(finalizer), _) if holds_its_place(tick.cluster, &pod) => {
                guess(tick, pod.owner, finalizer, When::Leaving)
            }
            (Some(finalizer), _) if is_drained(tick, &pod) => guess(tick, pod.owner, finalizer, When::Drained),
            (Some(_), _) if tick.cluster.rules_of(&pod).belongs_to_node() => {}
            (Some(finalizer), Some(node)) => _ = self.unawaited.entry(node).or_default().insert((pod.owner, finalizer)),
            _ => {}
        }
        tick.cluster.edit_finalizers(id, |finalizers| {
            finalizers.foreign.take_if(|_| lifted.is_some());
            finalizers.job_tracking &= has_job;
        });
    }
}

fn guess(tick: &mut Tick, owner: WorkloadId, finalizer: Sym, when: When) {
    let text = format!("the finalizer {finalizer} is taken to be lifted once its pod has stopped (finalizersHold)");
    tick.guess(owner, Guess { topic: "finalizer", when, worst: Severity::Stuck, text: text.into() });
}

/// Whether its controller makes no successor for as long as the pod's object is there, stopped or not.
pub(crate) fn holds_its_place(cluster: &Cluster, pod: &Pod) -> bool {
    matches!(cluster.rules_of(pod), Rules::StatefulSet(_) | Rules::LikeForLike { keeps_names: true })
}

/// A node that was cordoned before time 0 may have no drain.
fn is_drained(tick: &Tick, pod: &Pod) -> bool {
    let is_cordoned = || pod.node.and_then(|name| tick.cluster.node_named(name)).is_some_and(|node| node.cordoned);
    pod.leaving.as_ref().is_some_and(|leaving| leaving.cause.is_eviction())
        || tick.now > tick.origin && !tick.cluster.rules_of(pod).belongs_to_node() && is_cordoned()
}
