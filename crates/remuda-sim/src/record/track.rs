//! What is kept of each topmost workload.

use std::sync::Arc;

use imbl::OrdSet;
use remuda_model::{Labels, PodId, Time, WorkloadId, WorkloadKey};

use super::harm::{Episode, Injury, Reason, total};
use super::{Scene, stuck, waiting};
use crate::outcome::{Delay, Harm, Seconds, TroubleBefore, WorkloadOutcome};

#[derive(Clone, Debug)]
pub(super) struct Track {
    pub key: WorkloadKey,
    /// Those of the first of its pods that was seen. They outlast it, for `-l`.
    pub pod_labels: Option<Labels>,
    /// Unlike its controller's figure, it does not fall when a Job fails or a bare pod is lost.
    pub wanted: u32,
    pub quorum: Option<u32>,
    pub ready: u32,
    pub serving: u32,
    pub min_ready: u32,
    pub min_serving: u32,
    /// The pods that it waits for, the least advanced first.
    pub waiting: OrdSet<(Delay, PodId)>,
    /// Those that were in trouble before the harm.
    pub excused: OrdSet<(Delay, PodId)>,
    /// Its controller then backs off between one pod and the next.
    pub has_looped: bool,
    pub series: Vec<(Time, u32)>,
    pub injury: Option<Box<Injury>>,
    pub trouble_before: Option<Arc<TroubleBefore>>,
}

impl Track {
    pub(super) fn new(key: WorkloadKey) -> Track {
        Track {
            key,
            pod_labels: None,
            wanted: 0,
            quorum: None,
            ready: 0,
            serving: 0,
            min_ready: 0,
            min_serving: 0,
            waiting: OrdSet::new(),
            excused: OrdSet::new(),
            has_looped: false,
            series: Vec::new(),
            injury: None,
            trouble_before: None,
        }
    }

    pub(super) fn episode(&self) -> Option<&Episode> {
        self.injury.as_ref()?.episode.as_ref()
    }

    pub(super) fn is_down(&self) -> bool {
        self.serving < self.quorum.unwrap_or(1).max(1).min(self.wanted)
    }

    pub(super) fn read_spec(&mut self, scene: &Scene, id: WorkloadId) {
        self.quorum = scene.cluster.workload(id).and_then(|workload| workload.quorum);
        if !self.key.is_lone_pod() {
            let desired = scene.desired(id);
            if desired >= self.wanted || waiting::job_failure(scene, id).is_none() {
                self.wanted = desired;
            }
        }
    }

    pub(super) fn sample(&mut self, scene: &Scene, serving_before: u32) {
        self.min_ready = self.min_ready.min(self.ready);
        self.min_serving = self.min_serving.min(self.serving);
        if self.serving == serving_before {
            return;
        }
        match self.series[..] {
            [] => self.series.push((scene.origin, serving_before)),
            // Of the counts within one instant, only a dip and the last are worth keeping.
            [.., (_, earlier), (at, last)] if at == scene.now && last > earlier.min(self.serving) => {
                self.series.pop();
            }
            _ => {}
        }
        self.series.push((scene.now, self.serving));
    }

    /// Brings the account up to now, and either ends the episode or notes what it waits for from here on.
    pub(super) fn review(&mut self, scene: &Scene, id: WorkloadId) {
        let Some(episode) = self.episode() else { return };
        let missing = episode.target(self.wanted).saturating_sub(self.serving) as usize;
        let next = (missing > 0).then(|| {
            let podless = (self.waiting.len() < missing).then(|| self.reason_for_no_pod(scene, id)).flatten();
            let ends = [self.waiting.get_min(), self.waiting.get_max()].into_iter().flatten();
            let reasons: Vec<_> = ends.map(|(delay, pod)| reason(scene, *delay, *pod)).chain(podless).collect();
            let mut next = episode.clone();
            next.down_for = reasons.iter().max_by_key(|(delay, _)| *delay).filter(|_| self.is_down()).cloned();
            next.short_for = reasons.into_iter().min_by_key(|(delay, _)| *delay).unwrap_or((Delay::Starting, None));
            next
        });
        if let Some(injury) = &mut self.injury {
            injury.account(scene.now);
            injury.episode = next;
        }
    }

    /// Why a missing pod does not even exist. `None` if it only waits its turn behind those that do.
    fn reason_for_no_pod(&self, scene: &Scene, id: WorkloadId) -> Option<Reason> {
        match waiting::without_pod(scene, id, self.key) {
            Some(delay) => Some((delay, None)),
            None if !self.waiting.is_empty() => None,
            None if self.has_looped => Some((Delay::CrashBackOff, None)),
            None => {
                Some(self.excused.get_min().map_or((Delay::Starting, None), |(why, pod)| reason(scene, *why, *pod)))
            }
        }
    }

    pub(super) fn note_trouble_before(&mut self, scene: &Scene, id: WorkloadId, (desired, serving): (u32, u32)) {
        if self.trouble_before.is_none() && self.injury.is_none() {
            let pod = self.excused.get_min().or(self.waiting.get_min()).map(|(_, pod)| *pod);
            let (workload, reason) = (self.key.to_string().into(), stuck::explain(scene, id, self.key, pod));
            self.trouble_before = Some(Arc::new(TroubleBefore { workload, desired, serving, reason }));
        }
    }

    pub(super) fn outcome(&self, scene: &Scene, id: WorkloadId) -> WorkloadOutcome {
        let since_start = |at: Time| Seconds(at - scene.origin);
        let why_short = || {
            let pod = self.waiting.get_min().or(self.excused.get_min()).map(|(_, pod)| *pod);
            stuck::explain(scene, id, self.key, pod)
        };
        let harm = self.injury.clone().map(|mut injury| {
            if injury.episode.is_some() {
                injury.account(scene.now);
            }
            Harm {
                at: since_start(injury.began),
                outage: injury.outage,
                down_at_end: injury.episode.as_ref().is_some_and(|episode| episode.down_for.is_some()),
                stuck: injury.episode.is_some().then(why_short),
                down: injury.down,
                recovery: injury.recovery,
            }
        });
        let is_recovered = self.episode().is_none();
        WorkloadOutcome {
            workload: self.key.to_string().into(),
            desired: if self.key.is_lone_pod() { self.wanted } else { scene.desired(id) },
            ready: self.ready,
            min_ready: self.min_ready,
            serving: self.serving,
            min_serving: self.min_serving,
            down_seconds: total(harm.as_ref().map_or(&[], |harm| &harm.down)),
            recovered_after: is_recovered.then(|| total(harm.as_ref().map_or(&[], |harm| &harm.recovery))),
            quorum: self.quorum,
            harm,
            shortfall: (is_recovered && self.serving < self.wanted).then(why_short),
            serving_over_time: self.series.iter().map(|(at, serving)| (since_start(*at), *serving)).collect(),
        }
    }
}

fn reason(scene: &Scene, delay: Delay, pod: PodId) -> Reason {
    match delay {
        Delay::NoRoom if scene.cloud.is_booting() => (Delay::NewNode, None),
        Delay::NoRoom => (delay, scene.verdicts.get(pod).cloned()),
        _ => (delay, None),
    }
}
