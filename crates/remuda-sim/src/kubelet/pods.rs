//! One pod's life on its node: admitted, started, stopped.

use crate::Guess;
use crate::controllers::volumes::reach::missing_driver;
use remuda_model::Severity;
use std::sync::Arc;

use remuda_engine::schedule::{Rejection, kubelet_refusal};
use remuda_model::{Cause, Leaving, NodeId, Phase, Pod, PodId, RestartPolicy, Rules, Span, Time};

use super::{KubeletEvent, KubeletReport, Kubelets, races, timing};
use crate::Tick;

/// Keeps a controller whose pods are all refused from making new ones for ever within one instant.
const PAUSE_BETWEEN_REFUSALS: Span = Span::seconds(1);

/// A pod with no state is running, finished, or yet to be admitted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum PodState {
    /// It was exported while starting or stopping, and goes on from time 0.
    Given,
    AwaitingVolumes,
    Starting {
        ready_at: Time,
    },
    Stuck,
    WrongSystem,
    BackOff,
    Stopping,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Arrival {
    /// The scheduler has just applied the kubelet's own rules, and more.
    Scheduled,
    Unchecked,
}

impl Kubelets {
    /// Takes a pod as far as it can go now. Safe to repeat.
    pub(super) fn tend(&mut self, tick: &mut Tick, id: PodId, arrival: Arrival) {
        let Some(pod) = tick.cluster.pod(id) else { return };
        if !pod.shape.claims.is_empty() {
            self.volumes.follow(tick, &self.machines, id);
        }
        let Some(pod) = tick.cluster.pod(id).filter(|pod| self.is_tended(tick, id, pod)) else { return };
        let state = self.pod_states.get(id).copied();
        match (state, pod.phase) {
            (Some(PodState::Given), _) if tick.resting => {}
            (_, Phase::Succeeded | Phase::Failed) if pod.is_terminating() => {
                self.forget(id);
                tick.cluster.release_pod(id)
            }
            (_, Phase::Succeeded | Phase::Failed) => self.forget(id),
            (Some(PodState::Stopping), _) => {}
            _ if pod.leaving.is_some() => self.begin_stop(tick, id),
            (None, Phase::Running) => self.make_ready(tick, id),
            (None, Phase::Pending) => self.admit(tick, id, arrival),
            (Some(PodState::Given), _) => {
                let began = pod.bound.unwrap_or(pod.created).max(pod.ready_changed).min(tick.now);
                self.launch(tick, id, began);
            }
            (Some(PodState::AwaitingVolumes), _) => self.launch(tick, id, tick.now),
            (Some(PodState::Starting { .. } | PodState::Stuck | PodState::WrongSystem | PodState::BackOff), _) => {}
        }
    }

    pub(super) fn tend_all_on(&mut self, tick: &mut Tick, node: NodeId) {
        for pod in tick.cluster.pods_on(node).to_vec() {
            self.tend(tick, pod, Arrival::Unchecked);
        }
    }

    pub(super) fn is_tended(&self, tick: &Tick, id: PodId, pod: &Pod) -> bool {
        pod.node.is_some_and(|name| self.machines.has_kubelet(name, tick.cluster.host(id).is_some()))
    }

    pub(super) fn timer_rang(&mut self, tick: &mut Tick, id: PodId) {
        match self.pod_states.get(id).copied() {
            Some(PodState::Starting { ready_at }) => self.advance_start(tick, id, ready_at),
            Some(PodState::Stopping) => self.finish_stop(tick, id),
            Some(PodState::BackOff) => self.restart(tick, id),
            None if tick.cluster.pod(id).is_some_and(|pod| pod.phase == Phase::Running) => {
                self.end(tick, id, Phase::Succeeded)
            }
            _ => self.tend(tick, id, Arrival::Unchecked),
        }
    }

    /// Its kubelet is back. After a reboot, no container is left from before.
    pub(super) fn resume(&mut self, tick: &mut Tick, id: PodId, rebooted: bool) {
        self.physical_changes.push(id);
        let Some(pod) = tick.cluster.pod(id).filter(|pod| !pod.is_finished()) else { return };
        let (is_leaving, was_running) = (pod.leaving.is_some(), pod.phase == Phase::Running);
        let has_lost_containers = rebooted && was_running;
        let is_restarted = pod.shape.spec.restart_policy != RestartPolicy::Never;
        match self.pod_states.get(id).copied() {
            _ if rebooted && pod.is_terminating() => return self.finish_stop(tick, id),
            _ if rebooted && is_leaving => return self.end(tick, id, Phase::Failed),
            _ if is_leaving => return self.stop_from(tick, id, tick.now),
            _ if has_lost_containers && !is_restarted => return self.lose_to_reboot(tick, id),
            Some(PodState::Stuck) => {}
            None if !has_lost_containers => {}
            _ => self.pod_states.insert(id, PodState::AwaitingVolumes),
        }
        if has_lost_containers {
            self.crashes.remove(id);
            tick.cluster.update_pod(id, |pod| pod.restarts = pod.restarts.saturating_add(1));
        }
        self.tend(tick, id, Arrival::Unchecked);
        self.review_memory(tick, id);
    }

    fn lose_to_reboot(&mut self, tick: &mut Tick, id: PodId) {
        let Some(pod) = tick.cluster.pod(id) else { return };
        let what = KubeletEvent::NotRestarted { pod: pod.key() };
        self.reports.push(KubeletReport { node: pod.node.unwrap_or_default(), pod: Some(id), what });
        let leaving = Arc::new(Leaving { since: tick.now, grace: Span::ZERO, cause: Cause::Reboot });
        tick.cluster.update_pod(id, |pod| pod.leaving = Some(leaving));
        self.end(tick, id, Phase::Failed);
    }

    /// The kubelet ends a pod of its own accord. One that is stopping already only has less time to do it.
    pub(super) fn kill(&mut self, tick: &mut Tick, id: PodId, grace: Span, cause: Cause) {
        if tick.cluster.pod(id).is_some_and(|pod| pod.leaving.is_none()) {
            let leaving = Arc::new(Leaving { since: tick.now, grace, cause });
            return tick.cluster.update_pod(id, |pod| pod.leaving = Some(leaving));
        }
        self.tend(tick, id, Arrival::Unchecked);
        if let Some(due) = self.timers.get(id) {
            self.timers.set(id, due.min(tick.now + grace));
        }
    }

    pub(super) fn forget(&mut self, id: PodId) {
        self.pod_states.remove(id);
        self.timers.cancel(id);
        self.crashes.remove(id);
    }

    fn admit(&mut self, tick: &mut Tick, id: PodId, arrival: Arrival) {
        // Only its mirror is new. The static pod itself never stopped.
        if tick.cluster.pod(id).is_some_and(|pod| *tick.cluster.rules_of(pod) == Rules::Static) {
            return self.make_ready(tick, id);
        }
        if let Some(cause) = self.shutdowns.refusal(tick.cluster, id) {
            return self.refuse(tick, id, cause);
        }
        if let Some(message) = self.pressure_refusal(tick.cluster, id) {
            return self.refuse(tick, id, Cause::Rejected { reason: "Evicted".into(), message: message.into() });
        }
        let node = tick.cluster.pod(id).and_then(|pod| pod.node);
        let is_evictable = node.is_some_and(|node| !tick.cluster.is_node_unreadable(node));
        match (arrival == Arrival::Unchecked).then(|| kubelet_refusal(tick.cluster, id)).flatten() {
            // A refusal would race with the eviction by that taint, which removes the pod either way.
            Some(Rejection::TaintToleration(_)) if is_evictable => {
                self.timers.set(id, tick.now + PAUSE_BETWEEN_REFUSALS)
            }
            Some(rejection) => self.refuse(tick, id, cause_of(&rejection)),
            None => self.launch(tick, id, tick.now),
        }
    }

    fn refuse(&mut self, tick: &mut Tick, id: PodId, cause: Cause) {
        let Some(owner) = tick.cluster.pod(id).map(|pod| pod.owner) else { return };
        if self.refusals.get(owner).is_some_and(|(at, round)| *at == tick.now && *round != self.round) {
            return self.timers.set(id, tick.now + PAUSE_BETWEEN_REFUSALS);
        }
        self.refusals.insert(owner, (tick.now, self.round));
        let leaving = Arc::new(Leaving { since: tick.now, grace: Span::ZERO, cause });
        tick.cluster.update_pod(id, |pod| (pod.leaving, pod.phase) = (Some(leaving), Phase::Failed));
    }

    pub(super) fn launch(&mut self, tick: &mut Tick, id: PodId, began: Time) {
        let Some(pod) = tick.cluster.pod(id) else { return };
        if !pod.shape.claims.is_empty() && (!self.volumes.are_ready(id) || missing_driver(tick.cluster, pod).is_some())
        {
            return self.pod_states.insert(id, PodState::AwaitingVolumes);
        }
        let node =
            tick.cluster.host(id).and_then(|host| tick.cluster.node(host)).filter(|_| pod.phase == Phase::Pending);
        if node.is_some_and(|node| self.systems.is_wrong(tick.cluster, pod, node)) {
            let text =
                "it selects no operating system, and its image is taken not to start on the one that it landed on";
            tick.guess(pod.owner, Guess::of_replacement("operatingSystem", Severity::Stuck, text));
            return self.pod_states.insert(id, PodState::WrongSystem);
        }
        let broken = tick.cluster.workload(pod.owner).and_then(|owner| owner.broken).filter(|_| !pod.ready);
        if let Some(reason) = broken.filter(|_| !pod.containers_running) {
            self.pod_states.insert(id, PodState::Stuck);
            if reason == "CrashLoopBackOff" {
                tick.cluster.update_pod(id, |pod| (pod.phase, pod.started) = (Phase::Running, Some(began)));
            }
            return;
        }
        self.advance_start(tick, id, began + timing::startup(tick, pod));
    }

    fn advance_start(&mut self, tick: &mut Tick, id: PodId, ready_at: Time) {
        let Some(pod) = tick.cluster.pod(id) else { return };
        let (now, runs_at) = (tick.now, ready_at - timing::probing(pod));
        if now >= runs_at && self.kill_if_over_limit(tick, id) {
            return;
        }
        if now >= ready_at {
            self.pod_states.remove(id);
            return self.make_ready(tick, id);
        }
        self.pod_states.insert(id, PodState::Starting { ready_at });
        self.timers.set(id, if now < runs_at { runs_at } else { ready_at });
        tick.cluster.update_pod(id, |pod| {
            pod.set_ready(false, now);
            pod.containers_running = false;
            if now >= runs_at {
                run_containers(pod, now);
            }
        });
    }

    fn make_ready(&mut self, tick: &mut Tick, id: PodId) {
        let now = tick.now;
        if tick.cluster.pod(id).is_some_and(|pod| !pod.ready) {
            tick.cluster.update_pod(id, |pod| {
                run_containers(pod, now);
                pod.set_ready(true, now);
            });
        }
        if let Some(run_time) = tick.settings.timings.job_run_time.filter(|_| !tick.resting)
            && let Some(pod) = tick.cluster.pod(id).filter(|pod| matches!(tick.cluster.rules_of(pod), Rules::Job(_)))
        {
            self.timers.set(id, (pod.ready_changed + run_time).max(now));
        }
    }

    fn begin_stop(&mut self, tick: &mut Tick, id: PodId) {
        let Some(pod) = tick.cluster.pod(id) else { return };
        let never_began =
            pod.phase == Phase::Pending && matches!(self.pod_states.get(id), None | Some(PodState::AwaitingVolumes));
        match &pod.leaving {
            Some(leaving) if !never_began => self.stop_from(tick, id, leaving.since.min(tick.now)),
            _ => self.finish_stop(tick, id),
        }
    }

    fn stop_from(&mut self, tick: &mut Tick, id: PodId, since: Time) {
        let Some(pod) = tick.cluster.pod(id) else { return };
        let grace = pod.leaving.as_ref().map_or(Span::ZERO, |leaving| leaving.grace);
        let mut end = since + timing::shutdown(tick, pod).min(grace);
        let is_evicted = pod.leaving.as_ref().is_some_and(|leaving| matches!(leaving.cause, Cause::Pressure { .. }));
        if let Some(bound) = pod.bound.filter(|_| is_evicted && pod.phase == Phase::Pending) {
            end = end.max(bound + timing::aborted_start(tick, pod));
        }
        if pod.ready || pod.containers_running {
            self.note_hook(tick, id, since, end);
        }
        self.pod_states.insert(id, PodState::Stopping);
        if end <= tick.now { self.finish_stop(tick, id) } else { self.timers.set(id, end) }
    }

    fn finish_stop(&mut self, tick: &mut Tick, id: PodId) {
        // A finalizer keeps the object of a pod that has stopped, and it shows as Failed.
        if tick.cluster.pod(id).is_some_and(|pod| pod.is_terminating() && pod.finalizers.is_empty()) {
            self.forget(id);
            tick.cluster.remove_pod(id);
        } else {
            let phase = races::phase_once_stopped(tick, id);
            self.end(tick, id, phase);
        }
    }

    /// The pod stays behind, finished.
    pub(super) fn end(&mut self, tick: &mut Tick, id: PodId, phase: Phase) {
        self.forget(id);
        tick.cluster.update_pod(id, |pod| {
            pod.set_ready(false, tick.now);
            (pod.phase, pod.containers_running) = (phase, false);
        });
    }
}

fn cause_of(rejection: &Rejection) -> Cause {
    let reason = match rejection {
        Rejection::TooLittle(short) => format!("OutOf{}", short.resource),
        _ => rejection.plugin().into(),
    };
    Cause::Rejected { reason: reason.into(), message: format!("Pod was rejected: {rejection}").into() }
}

pub(super) fn run_containers(pod: &mut Pod, now: Time) {
    (pod.phase, pod.containers_running) = (Phase::Running, true);
    pod.started = pod.started.or(pod.bound).or(Some(now));
}
