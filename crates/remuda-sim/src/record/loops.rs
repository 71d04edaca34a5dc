//! Finds workloads whose pods are ended again and again, or thwart one scale-down after another.

use imbl::OrdMap;
use remuda_model::{
    Cause, Change, Cluster, IdMap, Pod, PodEvent, PodId, Span, Sym, Time, WorkloadId, WorkloadKey, count_of,
};
use rustc_hash::FxHashSet;

use super::Scene;
use crate::kubelet::Wait;
use crate::outcome::{Loop, Seconds};

/// A pod, its replacement and that one's replacement were all ended, with no step in between to account for it.
const LAPS_TO_NAME: u32 = 3;
/// By now it is not chance: a replacement that could have gone elsewhere would have.
const LAPS_TO_GIVE_UP: u32 = 8;

#[derive(Clone, Debug, Default)]
pub(crate) struct Loops {
    circuits: OrdMap<WorkloadId, Circuit>,
    /// How many forebears of a pod were ended before it was made, where any were.
    forebears: IdMap<Pod, u32>,
    /// Each with its topmost owner.
    oom_killed: OrdMap<PodId, WorkloadId>,
    to_slow: Vec<WorkloadId>,
}

#[derive(Clone, Debug)]
struct Circuit {
    key: WorkloadKey,
    laps: u32,
    laps_since_step: u32,
    longest_lap: Span,
    found: Option<Time>,
    last: Time,
    /// `None` is the OOM killer.
    cause: Option<Cause>,
    node: Option<Sym>,
}

impl Loops {
    pub(crate) fn observe(&mut self, cluster: &Cluster, changes: &[Change], now: Time) {
        for change in changes {
            let Change::Pod(change) = change else { continue };
            match &change.what {
                PodEvent::Added if !self.circuits.is_empty() => {
                    if let Some(circuit) = self.circuits.get(&cluster.top_owner(change.owner)) {
                        self.forebears.insert(change.id, circuit.laps);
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
        let old = self.circuits.get(&top);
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
        let old = self.circuits.get(&top);
        if old.is_some_and(|old| old.laps >= laps) {
            return None;
        }
        let laps_since_step = old.map_or(1, |old| old.laps_since_step + 1);
        let circuit = Circuit {
            key,
            laps,
            laps_since_step,
            longest_lap: old.map_or(Span::ZERO, |old| old.longest_lap.max(now - old.last)),
            found: old.and_then(|old| old.found).or((laps_since_step >= LAPS_TO_NAME).then_some(now)),
            last: now,
            cause: cause.cloned(),
            node,
        };
        self.circuits.insert(top, circuit);
        Some(laps_since_step)
    }

    /// A step may have broken a loop, so each must prove itself again.
    pub(super) fn note_step(&mut self) {
        let reset = |(id, circuit): (&WorkloadId, &Circuit)| (*id, Circuit { laps_since_step: 0, ..circuit.clone() });
        self.circuits = self.circuits.iter().map(reset).collect();
    }

    /// The workloads that were found to loop since this was last called.
    pub(crate) fn take_new(&mut self) -> Vec<WorkloadId> {
        std::mem::take(&mut self.to_slow)
    }

    pub(super) fn includes(&self, id: WorkloadId) -> bool {
        self.circuits.get(&id).is_some_and(|circuit| circuit.found.is_some())
    }

    /// Whether a loop that came round at this instant will plainly go on for ever.
    pub(crate) fn is_endless(&self, now: Time) -> bool {
        self.circuits.values().any(|circuit| circuit.last == now && circuit.laps_since_step >= LAPS_TO_GIVE_UP)
    }

    /// Those that are still going round. With `is_idle` no timer runs, which leaves only the pods at the longest
    /// back-off: their kubelets skip tries that must all end alike.
    pub(crate) fn outcomes(&self, scene: &Scene, is_idle: bool) -> Vec<(WorkloadId, Loop)> {
        let backs_off =
            |(pod, _): &(&PodId, &WorkloadId)| scene.kubelets.waits_for(scene.cluster, **pod) == Some(Wait::BackOff);
        let crashing: FxHashSet<_> = self.oom_killed.iter().filter(backs_off).map(|(_, top)| *top).collect();
        let is_going = |(id, circuit): &(&WorkloadId, &Circuit)| match circuit.cause {
            _ if circuit.found.is_none() => false,
            None if crashing.contains(id) => true,
            // A back-off doubles each lap, so allow for somewhat more than that.
            _ => !is_idle && scene.now - circuit.last <= circuit.longest_lap.times(3) + Span::seconds(10),
        };
        self.circuits.iter().filter(is_going).map(|(id, circuit)| (*id, circuit.outcome(scene.origin))).collect()
    }
}

fn can_repeat(cluster: &Cluster, owner: WorkloadId, cause: &Cause) -> bool {
    match cause {
        Cause::Taint { .. } | Cause::Pressure { .. } | Cause::Preemption { .. } | Cause::Rejected { .. } => true,
        Cause::NodeGone => cluster.workload(owner).is_some_and(|owner| owner.template.node_name.is_some()),
        _ => false,
    }
}

impl Circuit {
    fn outcome(&self, origin: Time) -> Loop {
        let node = self.node.map_or("its node", |node| node.as_str());
        let (by, what, hint) = match &self.cause {
            Some(Cause::Taint { taint, tolerated }) => (
                "taint",
                match tolerated {
                    Some(time) => format!(
                        "its pods tolerate {taint} for {}, so each replacement lands on {node} and is evicted in its turn",
                        time.max(&Span::ZERO)
                    ),
                    None => format!("each replacement is put on {node}, and evicted by {taint}"),
                },
                match tolerated {
                    Some(_) => format!("also taint the node {}:NoSchedule, or drop the toleration", taint.key),
                    None => "remove nodeName from its template, or tolerate the taint".to_owned(),
                },
            ),
            Some(Cause::Pressure { message, .. }) => (
                "pressure",
                format!("each replacement is evicted by its kubelet, last on {node}: {}", message.trim()),
                "raise its requests and limits to what it uses".to_owned(),
            ),
            Some(Cause::Preemption { by }) => (
                "preemption",
                format!("each replacement is preempted, last by {by} on {node}"),
                "add room, or raise its priority".to_owned(),
            ),
            Some(Cause::Rejected { message, .. }) => (
                "refusal",
                format!("the kubelet of {node} refuses each replacement: {}", message.trim()),
                "keep its pods off that node: remove nodeName, or the toleration that lets them in".to_owned(),
            ),
            Some(Cause::ScaleDown) => (
                "scale-down",
                format!(
                    "the autoscaler keeps starting to remove {node}, and giving up when a budget refuses an eviction"
                ),
                format!(
                    "loosen its budget, or annotate {node} cluster-autoscaler.kubernetes.io/scale-down-disabled=true"
                ),
            ),
            Some(Cause::NodeGone) => (
                "gc",
                format!("its template names {node}, which is gone, so the pod collector deletes each replacement"),
                "remove nodeName from its template".to_owned(),
            ),
            _ => (
                "oom",
                "its container is killed for passing its memory limit each time that it restarts".to_owned(),
                "raise its memory limit above what it uses".to_owned(),
            ),
        };
        Loop {
            workload: self.key.to_string().into(),
            by,
            node: self.node.map(|node| node.as_str()),
            found_at: Seconds(self.found.unwrap_or(self.last) - origin),
            times: self.laps,
            message: format!("{} never settles: {what} ({} so far)", self.key, count_of(self.laps as usize, "time")),
            hint,
        }
    }
}
