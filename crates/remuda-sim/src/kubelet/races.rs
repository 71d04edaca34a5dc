//! What a real kubelet decides by chance. An answer that rests on one of these is unsure.

use remuda_model::{Phase, Pod, PodId, Rules, Severity};

use super::{Kubelets, timing};
use crate::{Guess, Tick};

impl Kubelets {
    /// The scheduler has bound a pod, which it would not have done had the node's shortage been reported already.
    pub(super) fn doubt_binding(&self, tick: &mut Tick, id: PodId) {
        let Some((pod, node)) = tick.cluster.pod(id).zip(tick.cluster.host(id)) else { return };
        let mut taints = self.watches.get(node).into_iter().flat_map(|watch| watch.taints_to_come());
        if taints.any(|taint| !pod.shape.spec.tolerates(&taint)) {
            let text = "a new pod is taken to be bound to a node under pressure just before its taint, which is a race";
            tick.guess(pod.owner, Guess::of_replacement("pressureTaintRace", Severity::Degraded, text));
        }
    }
}

/// The phase of a pod that its kubelet has stopped. A container that exits 0 on SIGTERM leaves it Succeeded, which
/// only a Job tells from Failed. One that had the time to exit is taken to have done so, since that loses its work.
pub(super) fn phase_once_stopped(tick: &mut Tick, id: PodId) -> Phase {
    let is_working_for_job = |pod: &&Pod| {
        pod.phase == Phase::Running
            && (pod.ready || pod.containers_running)
            && matches!(tick.cluster.rules_of(pod), Rules::Job(_))
    };
    let Some(pod) = tick.cluster.pod(id).filter(is_working_for_job) else { return Phase::Failed };
    let Some(leaving) = pod.leaving.as_ref().filter(|leaving| !leaving.cause.deletes()) else { return Phase::Failed };
    let (phase, text) = match timing::shutdown(tick, pod) <= leaving.grace {
        true => (
            Phase::Succeeded,
            "a pod that its kubelet stops is taken to exit 0 and count as a success; with any other code it is retried",
        ),
        false => (
            Phase::Failed,
            "a pod that its kubelet stops is taken to be killed; if it exits 0 first, it counts as a success with its \
             work undone",
        ),
    };
    tick.guess(pod.owner, Guess::of_leaving("evictedExitCode", Severity::Stuck, text));
    phase
}

/// By the volumes' last measurements, this pod would rank before the one that is evicted.
pub(super) fn doubt_ranking(tick: &mut Tick, id: PodId) {
    let text = "it is taken to be spared, but a kubelet that has yet to measure another pod's emptyDir evicts it first \
                (volumeStatsAggPeriod)";
    if let Some(owner) = tick.cluster.pod(id).map(|pod| pod.owner) {
        tick.guess(owner, Guess::of_sparing("lateVolumeStats", Severity::Outage, text));
    }
}
