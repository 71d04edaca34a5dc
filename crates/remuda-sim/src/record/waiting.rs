//! Says what a pod that does not serve is waiting for.

use remuda_model::{Cause, Cluster, Effect, JobEnd, Node, Pod, PodId, Rules, Status, WorkloadId, WorkloadKey, names};

use super::Scene;
use crate::kubelet::Wait;
use crate::outcome::{Delay, Obstacle};
use crate::workloads::Trouble;

#[derive(Clone, Copy, Debug)]
pub(super) struct Hindrance {
    pub delay: Delay,
    /// What to call it if the run ends so.
    pub obstacle: Obstacle,
}

fn passing(delay: Delay) -> Hindrance {
    lasting(delay, Obstacle::Unfinished)
}

fn lasting(delay: Delay, obstacle: Obstacle) -> Hindrance {
    Hindrance { delay, obstacle }
}

/// `None` for a pod that its workload no longer waits for.
pub(super) fn of_pod(scene: &Scene, id: PodId) -> Option<Hindrance> {
    let cluster = scene.cluster;
    let pod = cluster.pod(id).filter(|pod| pod.is_active() || pod.is_terminating() && is_awaited(cluster, pod))?;
    let host = cluster.host(id).and_then(|host| Some((cluster.node(host)?, scene.kubelets.is_silent(cluster, host))));
    Some(match host {
        None if pod.node.is_some() || pod.is_terminating() => passing(Delay::PodCollector),
        None if pod.gated => lasting(Delay::NoRoom, Obstacle::NotScheduled),
        None if pod.nominated.is_some() => passing(Delay::Stopping),
        None => lasting(Delay::NoRoom, Obstacle::NoRoom),
        Some((node, true)) => on_silent_node(scene, id, pod, node),
        Some(_) if pod.leaving.is_some() => passing(Delay::Stopping),
        Some(_) => match scene.kubelets.waits_for(cluster, id) {
            Some(Wait::Volume { held_by: Some(_) }) => lasting(Delay::Volume, Obstacle::VolumeHeld),
            Some(Wait::Volume { .. }) => passing(Delay::Volume),
            Some(Wait::Crashing | Wait::BackOff) => lasting(Delay::CrashBackOff, Obstacle::Crashing),
            _ => passing(Delay::Starting),
        },
    })
}

/// Whether a terminating pod has to be gone before its controller makes another.
fn is_awaited(cluster: &Cluster, pod: &Pod) -> bool {
    let is_recreated = || {
        let top = cluster.workload(cluster.top_owner(pod.owner));
        top.is_some_and(|top| matches!(top.rules, Rules::Deployment { rolling: None, .. }))
            && pod.leaving.as_ref().is_some_and(|leaving| leaving.cause == Cause::Owner)
    };
    !pod.is_finished()
        && match cluster.rules_of(pod) {
            Rules::StatefulSet(_) | Rules::DaemonSet { .. } | Rules::Static => true,
            Rules::LikeForLike { keeps_names } => *keeps_names,
            Rules::Job(job) => job.replaces_only_failed && job.end.is_none(),
            Rules::ReplicaSet => is_recreated(),
            Rules::Deployment { .. } | Rules::Passive | Rules::Bare => false,
        }
}

fn on_silent_node(scene: &Scene, id: PodId, pod: &Pod, node: &Node) -> Hindrance {
    let is_noticed = node.ready() == Status::Unknown;
    let is_braked = || scene.engine.node_lifecycle.as_ref().is_some_and(|lifecycle| lifecycle.is_stopped(node));
    if scene.cluster.host(id).is_some_and(|host| scene.cloud.will_delete(host)) {
        passing(Delay::Noticing)
    } else if pod.is_terminating() && !node.is_ready() && node.has_taint(names::OUT_OF_SERVICE, None) {
        passing(Delay::PodCollector)
    } else if counts_down(scene, id) {
        passing(Delay::Toleration)
    } else if !is_noticed {
        passing(Delay::Noticing)
    } else if pod.is_terminating() {
        lasting(Delay::StuckTerminating, Obstacle::StuckTerminating)
    } else if is_tied_to_node(scene.cluster, pod) {
        lasting(Delay::NeverReplaced, Obstacle::TiedToNode)
    } else if node.has_taint(names::UNREACHABLE, Some(Effect::NoExecute)) {
        lasting(Delay::NeverReplaced, Obstacle::ToleratesForever)
    } else if is_braked() {
        lasting(Delay::WaitingForTaint, Obstacle::TaintBraked)
    } else {
        passing(Delay::WaitingForTaint)
    }
}

pub(super) fn counts_down(scene: &Scene, pod: PodId) -> bool {
    scene.engine.taint_eviction.as_ref().is_some_and(|eviction| eviction.deadline(pod).is_some())
}

pub(super) fn is_tied_to_node(cluster: &Cluster, pod: &Pod) -> bool {
    matches!(cluster.rules_of(pod), Rules::DaemonSet { .. } | Rules::Static)
}

/// Whether a pod with this delay is simply on its way, and not in trouble.
pub(super) fn is_under_way(scene: &Scene, delay: Delay, pod: PodId) -> bool {
    match delay {
        Delay::Starting | Delay::Stopping => true,
        Delay::NoRoom => scene.cloud.is_booting(),
        Delay::Volume => {
            !matches!(scene.kubelets.waits_for(scene.cluster, pod), Some(Wait::Volume { held_by: Some(_) }))
        }
        _ => false,
    }
}

/// What keeps a workload's controller from making a pod, if anything does.
pub(super) fn without_pod(scene: &Scene, id: WorkloadId, key: WorkloadKey) -> Option<Delay> {
    let runs_job = |member: WorkloadId| {
        let rules = scene.cluster.workload(member).map(|workload| &workload.rules);
        matches!(rules, Some(Rules::Job(job)) if job.end.is_none() && !job.suspended)
    };
    let is_bare = key.is_lone_pod() && scene.cluster.tally(id).active == 0;
    if is_bare || refusal(scene, id).is_some() || job_failure(scene, id).is_some() {
        return Some(Delay::NeverReplaced);
    }
    scene.cluster.family(id).into_iter().any(runs_job).then_some(Delay::JobBackOff)
}

/// Why its Job, or one that it owns, failed during this run.
pub(super) fn job_failure(scene: &Scene, id: WorkloadId) -> Option<Trouble> {
    let has_failed = |member: &WorkloadId| {
        let rules = scene.cluster.workload(*member).map(|workload| &workload.rules);
        matches!(rules, Some(Rules::Job(job)) if job.end == Some(JobEnd::Failed))
    };
    scene.cluster.family(id).into_iter().filter(has_failed).find_map(|job| scene.workloads.trouble(job))
}

/// Why its pods cannot be made.
pub(super) fn refusal(scene: &Scene, id: WorkloadId) -> Option<Trouble> {
    let mut troubles = scene.cluster.family(id).into_iter().filter_map(|member| scene.workloads.trouble(member));
    troubles.find(|trouble| matches!(trouble, Trouble::Refused { .. } | Trouble::TooManyPods { .. }))
}
