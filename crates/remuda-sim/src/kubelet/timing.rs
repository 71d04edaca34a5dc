//! How long a pod takes to start and to stop.

use remuda_model::{Pod, PreStop, Role, Span};

use crate::Tick;

const LAUNCH: Span = Span::seconds(5);

/// From admitted, with its volumes, to Ready.
pub(super) fn startup(tick: &Tick, pod: &Pod) -> Span {
    if tick.resting {
        return Span::ZERO;
    }
    let recorded = |owner| tick.cluster.workload(owner)?.recorded_startup;
    let recorded = || recorded(pod.owner).or_else(|| recorded(tick.cluster.top_owner(pod.owner)));
    tick.cluster
        .profile_of(pod.owner)
        .startup
        .or(tick.settings.timings.pod_startup)
        .or_else(recorded)
        .unwrap_or_else(|| LAUNCH + probing(pod))
}

/// The first part of its startup, until its containers run.
pub(super) fn launching(tick: &Tick, pod: &Pod) -> Span {
    (startup(tick, pod) - probing(pod)).clamp(Span::ZERO, LAUNCH)
}

/// A pod that its kubelet evicts as it starts is started all the same, and killed by this time after it was bound.
pub(super) fn aborted_start(tick: &Tick, pod: &Pod) -> Span {
    launching(tick, pod) + tick.settings.timings.container_exit
}

/// The last part of its startup, when its containers run but are not yet Ready.
pub(super) fn probing(pod: &Pod) -> Span {
    pod.shape.spec.probe_delay()
}

/// From told to stop to gone, if its grace period allows.
pub(super) fn shutdown(tick: &Tick, pod: &Pod) -> Span {
    if tick.resting {
        return Span::ZERO;
    }
    // Hooks run side by side, those of sidecars too.
    let usual = || hooks(pod).map(|hook| hook.sleep).max().unwrap_or_default() + tick.settings.timings.container_exit;
    given_shutdown(tick, pod).unwrap_or_else(usual)
}

/// Whether it could take any time longer than [`shutdown`] says.
pub(super) fn is_open_ended(tick: &Tick, pod: &Pod) -> bool {
    !tick.resting && hooks(pod).any(|hook| hook.is_open_ended) && given_shutdown(tick, pod).is_none()
}

fn given_shutdown(tick: &Tick, pod: &Pod) -> Option<Span> {
    tick.cluster.profile_of(pod.owner).shutdown.or(tick.settings.timings.pod_shutdown)
}

fn hooks(pod: &Pod) -> impl Iterator<Item = PreStop> {
    pod.shape.spec.containers.iter().filter(|it| it.role != Role::Init).map(|container| container.pre_stop)
}
