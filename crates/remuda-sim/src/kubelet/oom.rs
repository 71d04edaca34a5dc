//! Containers above their memory limit. They are killed and restarted where they are, not evicted.

use remuda_engine::pressure::MemoryBreach;
use remuda_model::{Cluster, Phase, PodId, RestartPolicy, Span, Time};

use super::pods::run_containers;
use super::report::OomKill;
use super::{KubeletEvent, KubeletReport, Kubelets, PodState, timing};
use crate::Tick;

/// The first restart has none.
const FIRST_BACK_OFF: Span = Span::seconds(10);
pub(super) const LONGEST_BACK_OFF: Span = Span::minutes(5);
/// A container that has run for so long is again restarted at once.
const FORGIVEN_AFTER: Span = Span::minutes(10);

#[derive(Clone, Copy, Debug)]
pub(super) struct Crash {
    at: Time,
    back_off: Span,
    /// From one kill to the next, which is the back-off and the start of a new container.
    lap: Span,
}

impl Kubelets {
    /// Its usage has changed.
    pub(super) fn review_memory(&mut self, tick: &mut Tick, id: PodId) {
        let Some(pod) = tick.cluster.pod(id).filter(|pod| self.is_tended(tick, id, pod)) else { return };
        if (pod.ready || pod.containers_running) && pod.leaving.is_none() {
            self.kill_if_over_limit(tick, id);
        } else if let (Some(PodState::BackOff), Some(crash), None) =
            (self.pod_states.get(id), self.crashes.get(id), self.timers.get(id))
        {
            self.timers.set(id, tick.now.max(crash.at + crash.lap).next_tick(crash.at, crash.lap));
        }
    }

    pub(super) fn kill_if_over_limit(&mut self, tick: &mut Tick, id: PodId) -> bool {
        let Some((breach, pod)) = self.memory_breach(tick.cluster, id).zip(tick.cluster.pod(id)) else { return false };
        let now = tick.now;
        let back_off = (pod.shape.spec.restart_policy != RestartPolicy::Never).then(|| self.next_back_off(id, now));
        let what = KubeletEvent::OomKilled { pod: pod.key(), kill: OomKill { breach, back_off } };
        self.reports.push(KubeletReport { node: pod.node.unwrap_or_default(), pod: Some(id), what });
        let Some(back_off) = back_off else {
            self.end(tick, id, Phase::Failed);
            return true;
        };
        let lap = back_off + timing::launching(tick, pod);
        self.pod_states.insert(id, PodState::BackOff);
        self.crashes.insert(id, Crash { at: now, back_off, lap });
        // From here on every try ends alike until its usage changes, so the run can settle.
        if back_off == LONGEST_BACK_OFF {
            self.timers.cancel(id)
        } else {
            self.timers.set(id, now + lap)
        }
        tick.cluster.update_pod(id, |pod| {
            run_containers(pod, now);
            pod.set_ready(false, now);
            pod.containers_running = false;
        });
        true
    }

    pub(super) fn restart(&mut self, tick: &mut Tick, id: PodId) {
        let now = tick.now;
        let Some(crash) = self.crashes.get_mut(id) else { return };
        let tries = u32::try_from((now - crash.at).0.checked_div(crash.lap.0).unwrap_or(1)).unwrap_or(u32::MAX);
        let began = now - (crash.lap - crash.back_off);
        crash.at = now;
        tick.cluster.update_pod(id, |pod| pod.restarts = pod.restarts.saturating_add(tries));
        if !self.kill_if_over_limit(tick, id) {
            self.launch(tick, id, began);
        }
    }

    /// Whether its last restart was for its memory limit.
    pub(crate) fn was_oom_killed(&self, id: PodId) -> bool {
        self.crashes.get(id).is_some()
    }

    fn next_back_off(&self, id: PodId, now: Time) -> Span {
        let recent = self.crashes.get(id).filter(|crash| now - crash.at < FORGIVEN_AFTER);
        recent.map_or(Span::ZERO, |crash| crash.back_off.times(2).clamp(FIRST_BACK_OFF, LONGEST_BACK_OFF))
    }

    fn memory_breach(&self, cluster: &Cluster, id: PodId) -> Option<MemoryBreach> {
        if self.usages.is_empty() {
            return None;
        }
        MemoryBreach::of(&cluster.pod(id)?.shape.spec, &self.usages.of_pod(cluster, id))
    }
}
