//! Says what a pod that does not serve is waiting for.

use crate::controllers::volumes::reach::{self, lost_volume};
use crate::controllers::workloads::holds_its_place;
use remuda_engine::admission::{Refusal, Request, judge};
use remuda_model::{Cause, Cluster, Effect, Node, Pod, PodId, Rules, Status, WorkloadId, WorkloadKey, names};

use super::{Delay, Obstacle};
use crate::View;
use crate::controllers::workloads::Trouble;
use crate::kubelet::Wait;

fn passing(delay: Delay) -> (Delay, Obstacle) {
    (delay, Obstacle::Unfinished(delay))
}

/// With what to call it if the run ends so. `None` for a pod that its workload no longer waits for.
pub(super) fn of_pod(view: &View, id: PodId) -> Option<(Delay, Obstacle)> {
    let cluster = view.cluster;
    if let Some(name) =
        cluster.pod(id).and_then(|pod| pod.finalizers.holding().filter(|_| holds_its_place(cluster, pod)))
    {
        return Some((Delay::Finalizer, Obstacle::Finalizer(name)));
    }
    let pod = cluster.pod(id).filter(|pod| pod.is_active() || pod.is_terminating() && is_awaited(cluster, pod))?;
    let host = cluster.host(id).and_then(|host| Some((cluster.node(host)?, view.kubelets.is_silent(cluster, host))));
    let request = match host {
        None if pod.node.is_none() => Some(Request::Bind(id)),
        None => Some(Request::Delete(id)),
        Some((node, true)) if node.ready() != Status::Unknown => Some(Request::UpdateNodeStatus),
        Some((node, true)) if !node.has_taint(names::UNREACHABLE, Some(Effect::NoExecute)) => Some(Request::UpdateNode),
        Some((_, true)) if !pod.is_terminating() && !counts_down(view, id) => Some(Request::Delete(id)),
        Some(_) => None,
    };
    let may_be_refused = request.filter(|_| !is_tied_to_node(cluster, pod) || pod.node.is_none());
    if let Some(refusal) = may_be_refused.and_then(|request| judge(cluster, request).err()) {
        return Some((delay_of(&refusal), Obstacle::Refused(refusal)));
    }
    Some(match host {
        None if pod.node.is_some() || pod.is_terminating() => passing(Delay::PodCollector),
        None if pod.gated => (Delay::NoRoom, Obstacle::Gated),
        None if pod.nominated.is_some() => passing(Delay::Stopping),
        None => match lost_volume(cluster, pod) {
            Some(volume) => (Delay::DataLost, Obstacle::DataLost(volume)),
            None => (Delay::NoRoom, Obstacle::NoRoom(None)),
        },
        Some((node, true)) => on_silent_node(view, id, pod, node),
        Some(_) if pod.leaving.is_some() => passing(Delay::Stopping),
        Some(_) => match view.kubelets.waits_for(cluster, id) {
            Some(Wait::Volume { .. }) if let Some(obstacle) = driver_in_the_way(cluster, pod) => {
                (Delay::Volume, obstacle)
            }
            Some(Wait::WrongSystem) => (Delay::CrashBackOff, Obstacle::WrongSystem),
            Some(Wait::Volume { held_by: Some(holder) }) => {
                let is_silent = cluster.node_id(holder).map(|node| view.is_silent(node));
                (Delay::Volume, Obstacle::VolumeHeld { holder, is_silent })
            }
            Some(Wait::Volume { .. }) => passing(Delay::Volume),
            Some(Wait::BackOff) => (Delay::CrashBackOff, Obstacle::OomKilled),
            Some(Wait::Crashing) => {
                (Delay::CrashBackOff, Obstacle::Crashing(cluster.workload(pod.owner).and_then(|owner| owner.broken)))
            }
            _ => passing(Delay::Starting),
        },
    })
}

/// Whether a terminating pod has to be gone before its controller makes another.
pub(crate) fn is_awaited(cluster: &Cluster, pod: &Pod) -> bool {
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

fn on_silent_node(view: &View, id: PodId, pod: &Pod, node: &Node) -> (Delay, Obstacle) {
    let is_noticed = node.ready() == Status::Unknown;
    let is_braked = || view.engine.node_lifecycle.as_ref().is_some_and(|lifecycle| lifecycle.is_stopped(node));
    if view.cluster.host(id).is_some_and(|host| view.cloud.will_delete(host)) {
        passing(Delay::Noticing)
    } else if pod.is_terminating() && !node.is_ready() && node.has_taint(names::OUT_OF_SERVICE, None) {
        passing(Delay::PodCollector)
    } else if counts_down(view, id) {
        passing(Delay::Toleration)
    } else if !is_noticed {
        passing(Delay::Noticing)
    } else if pod.is_terminating() {
        (Delay::StuckTerminating, Obstacle::StuckTerminating)
    } else if is_tied_to_node(view.cluster, pod) {
        (Delay::NeverReplaced, Obstacle::TiedToNode)
    } else if node.has_taint(names::UNREACHABLE, Some(Effect::NoExecute)) {
        (Delay::NeverReplaced, Obstacle::ToleratesForever)
    } else if is_braked() {
        (Delay::WaitingForTaint, Obstacle::TaintBraked)
    } else {
        passing(Delay::WaitingForTaint)
    }
}

pub(super) fn counts_down(view: &View, pod: PodId) -> bool {
    view.engine.taint_eviction.as_ref().is_some_and(|eviction| eviction.deadline(pod).is_some())
}

pub(super) fn is_tied_to_node(cluster: &Cluster, pod: &Pod) -> bool {
    matches!(cluster.rules_of(pod), Rules::DaemonSet { .. } | Rules::Static)
}

/// Whether a pod with this delay is simply on its way, and not in trouble.
pub(super) fn is_under_way(view: &View, delay: Delay, pod: PodId) -> bool {
    match delay {
        Delay::Starting | Delay::Stopping => true,
        Delay::NoRoom => view.cloud.is_booting(),
        Delay::Volume if view.cluster.pod(pod).is_some_and(|pod| driver_in_the_way(view.cluster, pod).is_some()) => {
            false
        }
        Delay::Volume => !matches!(view.kubelets.waits_for(view.cluster, pod), Some(Wait::Volume { held_by: Some(_) })),
        _ => false,
    }
}

/// What keeps a workload's controller from making a pod, if anything does.
pub(super) fn without_pod(view: &View, id: WorkloadId, key: WorkloadKey) -> Option<Delay> {
    let runs_job = |member: WorkloadId| {
        let rules = view.cluster.workload(member).map(|workload| &workload.rules);
        matches!(rules, Some(Rules::Job(job)) if job.end.is_none() && !job.suspended)
    };
    let is_bare = key.is_lone_pod() && view.cluster.tally(id).active == 0;
    if let Some(Trouble::Refused { refusal, .. }) = refusal(view, id) {
        return Some(delay_of(&refusal));
    }
    if is_bare || refusal(view, id).is_some() || job_failure(view, id).is_some() {
        return Some(Delay::NeverReplaced);
    }
    view.cluster.family(id).into_iter().any(runs_job).then_some(Delay::JobBackOff)
}

/// Why its Job, or one that it owns, failed or lost an index during this run.
pub(super) fn job_failure(view: &View, id: WorkloadId) -> Option<Trouble> {
    view.cluster
        .family(id)
        .into_iter()
        .filter_map(|member| view.workloads.trouble(member))
        .find(Trouble::is_job_failure)
}

/// Why its pods cannot be made.
pub(super) fn refusal(view: &View, id: WorkloadId) -> Option<Trouble> {
    let mut troubles = view.cluster.family(id).into_iter().filter_map(|member| view.workloads.trouble(member));
    troubles.find(Trouble::is_refusal)
}

fn delay_of(refusal: &Refusal) -> Delay {
    match refusal {
        Refusal::ControlPlane => Delay::ControlPlane,
        Refusal::Webhook { .. } => Delay::Webhook,
        Refusal::Quota(_) => Delay::Quota,
        _ => Delay::NeverReplaced,
    }
}

fn driver_in_the_way(cluster: &Cluster, pod: &Pod) -> Option<Obstacle> {
    let down = cluster.unavailable();
    let stalled =
        || reach::drivers(cluster, pod).find(|driver| down.drivers.contains(driver)).map(Obstacle::DriverDown);
    let absent = reach::missing_driver(cluster, pod).map(Obstacle::NoDriverOnNode);
    absent.or_else(stalled).or(down.control_plane.then_some(Obstacle::Refused(Refusal::ControlPlane)))
}
