//! How long a pod takes to start and to stop.

use remuda_model::{Container, Pod, Role, Span};

use crate::Tick;

const LAUNCH: Span = Span::seconds(5);
const EXIT: Span = Span::seconds(2);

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

/// The last part of its startup, when its containers run but are not yet Ready.
pub(super) fn probing(pod: &Pod) -> Span {
    longest(pod, |container| container.probe_delay)
}

pub(super) fn shutdown(tick: &Tick, pod: &Pod, grace: Span) -> Span {
    let usual = || EXIT + longest(pod, |container| container.pre_stop_sleep);
    if tick.resting {
        Span::ZERO
    } else {
        tick.cluster
            .profile_of(pod.owner)
            .shutdown
            .or(tick.settings.timings.pod_shutdown)
            .unwrap_or_else(usual)
            .min(grace)
    }
}

fn longest(pod: &Pod, of: impl Fn(&Container) -> Span) -> Span {
    let lasting = pod.shape.spec.containers.iter().filter(|container| container.role != Role::Init);
    lasting.map(of).max().unwrap_or_default()
}
