//! Stands in for an owner that is unknown or missing, by replacing each pod that it loses with its like.

use crate::Guess;
use imbl::{OrdMap, OrdSet};
use remuda_model::{Cause, Finalizers, Phase, Pod, PodId, Severity};

use super::agenda::{Errand, last_seen};
use super::visit::Visit;
use super::{batch, replica_set};

#[derive(Clone, Debug)]
pub(super) struct LikeForLike {
    /// The pods whose loss would call for a replacement.
    kept: OrdSet<PodId>,
    /// Lost and not yet replaced, as last seen.
    lost: OrdMap<PodId, Pod>,
}

impl LikeForLike {
    /// A pod that is terminating already has its replacement, unless that must take its name.
    pub(super) fn meet(visit: &Visit, keeps_names: bool) -> LikeForLike {
        let pods = || visit.cluster().pods_of(visit.id);
        let leaving = pods().filter(|(_, pod)| keeps_names && pod.is_terminating());
        LikeForLike {
            kept: pods().filter(|(_, pod)| pod.is_active()).map(|(id, _)| id).collect(),
            lost: leaving.map(|(id, pod)| (id, pod.clone())).collect(),
        }
    }

    pub(super) fn reconcile(&mut self, visit: &mut Visit, keeps_names: bool, errand: &Errand) {
        let wanted = visit.workload.replicas.saturating_sub(self.note_losses(visit, errand));
        if wanted != visit.workload.replicas {
            visit.tick.cluster.update_workload(visit.id, |workload| workload.replicas = wanted);
        }
        let kept = self.kept.len() as u32;
        self.lost = self.lost.take(wanted.saturating_sub(kept) as usize);
        if kept > wanted {
            return replica_set::shed_pods(visit, kept - wanted);
        }
        // Only a `scale` step asks for pods that are like none in particular.
        let more = wanted - kept - self.lost.len() as u32;
        self.replace(visit, keeps_names);
        self.kept.extend(replica_set::add_pods(visit, more));
    }

    /// Returns how many pods need no successor: their work is done, or the one node that they were for is gone.
    fn note_losses(&mut self, visit: &Visit, errand: &Errand) -> u32 {
        let (cluster, mut retired) = (visit.cluster(), 0);
        for change in &errand.pods {
            let Some(pod) = last_seen(cluster, change) else { continue };
            if cluster.pod(change.id).is_some_and(Pod::is_active) {
                self.kept.insert(change.id);
            } else if self.kept.remove(&change.id).is_some() {
                let cause = pod.leaving.as_ref().map(|leaving| &leaving.cause);
                let is_done = pod.phase == Phase::Succeeded && cause.is_none();
                if is_done || pod.pinned_to.is_some_and(|node| cluster.node_id(node).is_none()) {
                    retired += 1;
                } else if cause != Some(&Cause::Owner) {
                    self.lost.insert(change.id, pod.clone());
                }
            }
        }
        retired
    }

    fn replace(&mut self, visit: &mut Visit, keeps_names: bool) {
        for id in self.lost.keys().filter(|_| keeps_names) {
            if visit.cluster().pod(*id).is_some_and(|pod| pod.is_finished() && !pod.finalizers.is_empty()) {
                visit.delete(*id);
            }
        }
        let holds_name = |id: PodId| {
            keeps_names && visit.cluster().pod(id).is_some_and(|pod| !pod.is_finished() || pod.is_terminating())
        };
        let due: Vec<PodId> = self.lost.keys().copied().filter(|id| !holds_name(*id)).collect();
        if due.is_empty() || !visit.reached(visit.next_batch()) {
            return;
        }
        visit.note_batch();
        for id in due {
            let Some(old) = self.lost.get(&id).cloned() else { continue };
            let name = if keeps_names { old.name } else { batch::generate_name(visit, "") };
            if !visit.may_create(&name, &old.shape) {
                return;
            }
            self.lost.remove(&id);
            let node = visit.cluster().host(id).and_then(|host| visit.cluster().node(host));
            if node.is_some_and(|node| !node.is_ready()) && visit.workload.operator().is_none() {
                let text = "its operator is not played, and is taken to replace a pod that is still Terminating on a silent node";
                visit.tick.guess(visit.id, Guess::of_replacement("operator", Severity::Stuck, text));
            }
            let finalizers = Finalizers { foreign: visit.workload.template.finalizer, ..Finalizers::default() };
            let pod = Pod { pinned_to: old.pinned_to, finalizers, ..Pod::new(name, old.shape, visit.id, visit.now()) };
            self.kept.insert(visit.tick.cluster.add_pod(pod));
        }
    }
}
