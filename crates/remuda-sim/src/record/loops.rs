//! Finds workloads whose pods are ended again and again, or thwart one scale-down after another.

use imbl::OrdMap;
use remuda_model::{Cause, Change, Cluster, IdMap, Pod, PodEvent, PodId, Span, Sym, Time, WorkloadId, WorkloadKey};
use rustc_hash::FxHashSet;

use crate::View;
use crate::kubelet::Wait;

/// A pod, its replacement and that one's replacement were all ended, with no step in between to account for it.
const LAPS_TO_NAME: u32 = 3;
/// By now it is not chance: a replacement that could have gone elsewhere would have.
const LAPS_TO_GIVE_UP: u32 = 8;

#[derive(Clone, Debug, Default)]
pub(crate) struct Loops {
    loops: OrdMap<WorkloadId, Loop>,
    /// How many forebears of a pod were ended before it was made, where any were.
    forebears: IdMap<Pod, u32>,
    /// Each with its topmost owner.
    oom_killed: OrdMap<PodId, WorkloadId>,
    to_slow: Vec<WorkloadId>,
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub key: WorkloadKey,
    pub laps: u32,
    laps_since_step: u32,
    longest_lap: Span,
    /// When it had come round often enough to be named.
    pub found_at: Option<Time>,
    last: Time,
    /// `None` is the OOM killer.
    pub cause: Option<Cause>,
    /// Where it last came round.
    pub node: Option<Sym>,
}

impl Loops {
    pub(crate) fn observe(&mut self, cluster: &Cluster, changes: &[Change], now: Time) {
        for change in changes {
            let Change::Pod(change) = change else { continue };
            match &change.what {
                PodEvent::Added if !self.loops.is_empty() => {
                    if let Some(it) = self.loops.get(&cluster.top_owner(change.owner)) {
                        self.forebears.insert(change.id, it.laps);
                    }
                }
                PodEvent::Leaving(leaving) if can_repeat(cluster, change.owner, &leaving.cause) => {
                    self.lap(cluster, (change.id, change.owner, change.node), Some(&leaving.cause), now);
                }
                PodEvent::Removed(_) if self.oom_killed.contains_key(&change.id) => {
                    self.oom_killed.remove(&change.id);
                }
                _ => {}
            }
        }
    }

    pub(super) fn note_oom_kill(&mut self, cluster: &Cluster, id: PodId, now: Time) {
        if let Some(pod) = cluster.pod(id) {
            self.lap(cluster, (id, pod.owner, pod.node), None, now);
            *self.forebears.get_or_insert_with(id, || 0) += 1;
            self.oom_killed.insert(id, cluster.top_owner(pod.owner));
        }
    }

    fn lap(&mut self, cluster: &Cluster, pod: (PodId, WorkloadId, Option<Sym>), cause: Option<&Cause>, now: Time) {
        let (pod, owner, node) = pod;
        let top = cluster.top_owner(owner);
        let laps = self.forebears.get(pod).map_or(1, |forebears| forebears + 1);
        if self.count(cluster, (top, node), laps, cause, now) == Some(LAPS_TO_NAME) {
            self.to_slow.push(top);
        }
    }

    pub(super) fn note_thwarted_scale_down(&mut self, cluster: &Cluster, node: Sym, owner: WorkloadId, now: Time) {
        let top = cluster.top_owner(owner);
        let old = self.loops.get(&top);
        // A loop that ends its pods says more.
        if old.is_none_or(|old| old.cause == Some(Cause::ScaleDown) || old.laps_since_step < LAPS_TO_NAME) {
            let laps = old.map_or(1, |old| old.laps + 1);
            self.count(cluster, (top, Some(node)), laps, Some(&Cause::ScaleDown), now);
        }
    }

    /// Returns the laps since the last step, if this one is new.
    fn count(
        &mut self,
        cluster: &Cluster,
        (top, node): (WorkloadId, Option<Sym>),
        laps: u32,
        cause: Option<&Cause>,
        now: Time,
    ) -> Option<u32> {
        let key = cluster.workload(top)?.key;
        let old = self.loops.get(&top);
        if old.is_some_and(|old| old.laps >= laps) {
            return None;
        }
        let laps_since_step = old.map_or(1, |old| old.laps_since_step + 1);
        let it = Loop {
            key,
            laps,
            laps_since_step,
            longest_lap: old.map_or(Span::ZERO, |old| old.longest_lap.max(now - old.last)),
            found_at: old.and_then(|old| old.found_at).or((laps_since_step >= LAPS_TO_NAME).then_some(now)),
            last: now,
            cause: cause.cloned(),
            node,
        };
        self.loops.insert(top, it);
        Some(laps_since_step)
    }

    /// A step may have broken a loop, so each must prove itself again.
    pub(super) fn note_step(&mut self) {
        let reset = |(id, it): (&WorkloadId, &Loop)| (*id, Loop { laps_since_step: 0, ..it.clone() });
        self.loops = self.loops.iter().map(reset).collect();
    }

    /// The workloads that were found to loop since this was last called.
    pub(crate) fn take_new(&mut self) -> Vec<WorkloadId> {
        std::mem::take(&mut self.to_slow)
    }

    pub(super) fn includes(&self, id: WorkloadId) -> bool {
        self.loops.get(&id).is_some_and(|it| it.found_at.is_some())
    }

    /// Whether a loop that came round at this instant will plainly go on for ever.
    pub(crate) fn is_endless(&self, now: Time) -> bool {
        self.loops.values().any(|it| it.last == now && it.laps_since_step >= LAPS_TO_GIVE_UP)
    }

    /// Those that are still going round. With `is_idle` no timer runs, which leaves only the pods at the longest
    /// back-off: their kubelets skip tries that must all end alike.
    pub(crate) fn going(&self, view: &View, is_idle: bool) -> Vec<Loop> {
        let backs_off =
            |(pod, _): &(&PodId, &WorkloadId)| view.kubelets.waits_for(view.cluster, **pod) == Some(Wait::BackOff);
        let crashing: FxHashSet<_> = self.oom_killed.iter().filter(backs_off).map(|(_, top)| *top).collect();
        let is_going = |(id, it): &(&WorkloadId, &Loop)| match it.cause {
            _ if it.found_at.is_none() => false,
            None if crashing.contains(id) => true,
            // A back-off doubles each lap, so allow for somewhat more than that.
            _ => !is_idle && view.now - it.last <= it.longest_lap.times(3) + Span::seconds(10),
        };
        self.loops.iter().filter(is_going).map(|(_, it)| it.clone()).collect()
    }
}

fn can_repeat(cluster: &Cluster, owner: WorkloadId, cause: &Cause) -> bool {
    match cause {
        Cause::Taint { .. } | Cause::Pressure { .. } | Cause::Preemption { .. } | Cause::Rejected { .. } => true,
        Cause::NodeGone => cluster.workload(owner).is_some_and(|owner| owner.template.node_name.is_some()),
        _ => false,
    }
}
