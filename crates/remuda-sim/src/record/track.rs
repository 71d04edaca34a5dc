//! What is kept of each topmost workload.

use super::Obstacle;
use std::sync::Arc;

use imbl::OrdSet;
use remuda_model::{Labels, PodId, Profile, Rules, Time, Workload, WorkloadId, WorkloadKey};

use super::harm::{Delay, Episode, Harm, Reason};
use super::hindrance::Hindrance;
use super::waiting;
use crate::View;

#[derive(Clone, Debug)]
pub struct Track {
    pub key: WorkloadKey,
    /// Those of the first of its pods that was seen. They outlast it, for `-l`.
    pub pod_labels: Option<Labels>,
    /// Unlike its controller's figure, it does not fall when a Job fails or a bare pod is lost.
    pub wanted: u32,
    pub quorum: Option<u32>,
    pub ready: u32,
    /// Ready pods that really run.
    pub(super) running: u32,
    /// The same, but none while something that it needs is down.
    pub serving: u32,
    pub profile: Option<Arc<Profile>>,
    /// The one of its needs, or of theirs, that is down.
    pub(super) lacks: Option<WorkloadKey>,
    /// It is a DaemonSet by which traffic comes into the cluster, so it is wanted somewhere even with no node left.
    pub is_front_door: bool,
    pub min_ready: u32,
    pub min_serving: u32,
    /// The pods that it waits for, the least advanced first.
    pub(super) waiting: OrdSet<(Delay, PodId)>,
    /// Those that were in trouble before the harm.
    pub(super) excused: OrdSet<(Delay, PodId)>,
    /// Its controller then backs off between one pod and the next.
    pub(super) has_looped: bool,
    /// Each change in `serving`, after its count at time 0.
    pub series: Vec<(Time, u32)>,
    pub(super) harm: Option<Box<Harm>>,
    pub trouble_before: Option<Arc<TroubleBefore>>,
}

/// A workload that was short of pods before any harm.
#[derive(Clone, Debug)]
pub struct TroubleBefore {
    pub desired: u32,
    pub serving: u32,
    pub hindrance: Hindrance,
}

impl Track {
    pub(super) fn new(key: WorkloadKey) -> Track {
        Track {
            key,
            pod_labels: None,
            wanted: 0,
            quorum: None,
            ready: 0,
            running: 0,
            serving: 0,
            profile: None,
            lacks: None,
            is_front_door: false,
            min_ready: 0,
            min_serving: 0,
            waiting: OrdSet::new(),
            excused: OrdSet::new(),
            has_looped: false,
            series: Vec::new(),
            harm: None,
            trouble_before: None,
        }
    }

    pub(super) fn episode(&self) -> Option<&Episode> {
        self.harm.as_ref()?.episode.as_ref()
    }

    pub(super) fn is_down(&self) -> bool {
        self.serving < self.quorum.unwrap_or(1).max(1).min(self.wanted)
    }

    pub(super) fn read_spec(&mut self, view: &View, id: WorkloadId) {
        let workload = view.cluster.workload(id);
        if let Some(workload) = workload.filter(|workload| workload.profile != self.profile) {
            self.profile = workload.profile.clone();
        }
        self.is_front_door = self.wanted + self.running > 0 && workload.is_some_and(|it| is_front_door(view, it));
        if !self.key.is_lone_pod() {
            let desired = view.desired(id).max(self.is_front_door.into());
            if desired >= self.wanted || waiting::job_failure(view, id).is_none() {
                self.wanted = desired;
            }
        }
        self.quorum = self.profile.as_ref().and_then(|profile| profile.quorum(self.wanted));
        self.serving = if self.lacks.is_some() { 0 } else { self.running };
    }

    /// Whether it has the pods to serve another workload, whatever it needs itself.
    pub(super) fn has_quorum(&self) -> bool {
        self.running >= self.quorum.unwrap_or(1).min(self.wanted).max(1)
    }

    pub fn is_ignored(&self) -> bool {
        self.profile.as_ref().is_some_and(|profile| profile.is_ignored())
    }

    pub(super) fn sample(&mut self, view: &View, serving_before: u32) {
        self.min_ready = self.min_ready.min(self.ready);
        self.min_serving = self.min_serving.min(self.serving);
        if self.serving == serving_before {
            return;
        }
        match self.series[..] {
            [] => self.series.push((view.origin, serving_before)),
            // Of the counts within one instant, only a dip and the last are worth keeping.
            [.., (_, earlier), (at, last)] if at == view.now && last > earlier.min(self.serving) => {
                self.series.pop();
            }
            _ => {}
        }
        self.series.push((view.now, self.serving));
    }

    /// Brings the account up to now, and either ends the episode or notes what it waits for from here on.
    pub(super) fn review(&mut self, view: &View, id: WorkloadId) {
        let Some(episode) = self.episode() else { return };
        let missing = episode.target(self.wanted).saturating_sub(self.serving) as usize;
        // The pod of the next index does not make up for an index that has failed.
        let missing = missing.max(waiting::job_failure(view, id).is_some().into());
        let next = (missing > 0).then(|| {
            let podless = (self.waiting.len() < missing || self.lacks.is_some())
                .then(|| self.reason_for_no_pod(view, id))
                .flatten();
            let ends = [self.waiting.get_min(), self.waiting.get_max()].into_iter().flatten();
            let reasons: Vec<_> = ends.map(|(delay, pod)| reason(view, *delay, *pod)).chain(podless).collect();
            let mut next = episode.clone();
            next.down_for = reasons
                .iter()
                .max_by_key(|(delay, _)| (*delay == Delay::Dependency, *delay))
                .filter(|_| self.is_down())
                .cloned();
            next.short_for = reasons.into_iter().min_by_key(|(delay, _)| *delay).unwrap_or((Delay::Starting, None));
            next
        });
        if let Some(harm) = &mut self.harm {
            harm.account(view.now);
            harm.episode = next;
        }
    }

    /// Why a missing pod does not even exist. `None` if it only waits its turn behind those that do.
    fn reason_for_no_pod(&self, view: &View, id: WorkloadId) -> Option<Reason> {
        match waiting::without_pod(view, id, self.key) {
            _ if self.lacks.is_some() => Some((Delay::Dependency, None)),
            Some(delay) => Some((delay, None)),
            None if !self.waiting.is_empty() => None,
            None if self.has_looped => Some((Delay::CrashBackOff, None)),
            None => Some(self.excused.get_min().map_or((Delay::Starting, None), |(why, pod)| reason(view, *why, *pod))),
        }
    }

    pub(super) fn note_trouble_before(&mut self, view: &View, id: WorkloadId, (desired, serving): (u32, u32)) {
        if self.trouble_before.is_none() && self.harm.is_none() {
            let pod = self.excused.get_min().or(self.waiting.get_min()).map(|(_, pod)| *pod);
            let hindrance =
                if self.lacks.is_some() { self.hindrance(view, id) } else { Hindrance::of(view, id, self.key, pod) };
            self.trouble_before = Some(Arc::new(TroubleBefore { desired, serving, hindrance }));
        }
    }

    /// With its account brought up to `now`.
    pub fn harm(&self, now: Time) -> Option<Harm> {
        let mut harm = Harm::clone(self.harm.as_ref()?);
        if !harm.is_over() {
            harm.account(now);
        }
        Some(harm)
    }

    /// For one that is short of pods.
    pub fn hindrance(&self, view: &View, id: WorkloadId) -> Hindrance {
        if let Some(need) = self.lacks.filter(|_| self.has_quorum()) {
            return Hindrance { obstacle: Obstacle::Dependency(need), pod: None, node: None, volume: None };
        }
        Hindrance::of(view, id, self.key, self.waiting.get_min().or(self.excused.get_min()).map(|(_, pod)| *pod))
    }
}

fn reason(view: &View, delay: Delay, pod: PodId) -> Reason {
    match delay {
        Delay::NoRoom if view.cloud.is_booting() => (Delay::NewNode, None),
        Delay::NoRoom => (delay, view.verdicts.get(pod).cloned()),
        _ => (delay, None),
    }
}

fn is_front_door(view: &View, Workload { key, rules, template, .. }: &Workload) -> bool {
    matches!(rules, Rules::DaemonSet { .. })
        && view.cluster.services_over(key.namespace, &template.labels).any(|service| service.is_exposed)
}
