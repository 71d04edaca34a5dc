//! The timeline, as compact entries in causal order.

use std::sync::Arc;

use imbl::{OrdMap, OrdSet, Vector};
use remuda_engine::capacity::PoolReport;
use remuda_engine::drain::DrainReport;
use remuda_engine::{Action, Report};
use remuda_model::{Cause, Change, Cluster, NodeEvent, PodChange, PodEvent, PodId, Sym, Time, WorkloadId, WorkloadKey};

use super::event::{Event, PodFact, PodRef};
use super::health::Health;
use crate::kubelet::KubeletReport;
use crate::view::Verdicts;

#[derive(Clone, Debug, Default)]
pub struct Timeline {
    pub entries: Vector<(Time, Event)>,
    /// The drains that have begun and not finished, whoever began them, by node.
    pub(crate) open_drains: OrdMap<Sym, Time>,
    pub drains_finished: usize,
    /// How often a pool has grown again after shrinking, or given up shrinking, since the last step.
    pub(crate) regrowths: u32,
    shrunk: OrdSet<Sym>,
    /// The scale-downs that a refusal ended, and that `Loops` has yet to hear of.
    pub(super) thwarted: Vec<(Sym, WorkloadId)>,
    /// How many of the cluster's untaken changes are on it.
    seen: usize,
}

impl Timeline {
    pub(super) fn push(&mut self, now: Time, entry: Event) {
        self.entries.push_back((now, entry));
    }

    /// Takes the cluster's changes, once all of them are on the timeline.
    pub(crate) fn take_changes(&mut self, cluster: &mut Cluster, health: &Health, now: Time) -> Vec<Change> {
        self.catch_up(cluster, health, now);
        self.seen = 0;
        cluster.take_changes()
    }

    pub(crate) fn catch_up(&mut self, cluster: &Cluster, health: &Health, now: Time) {
        self.catch_up_while(cluster, health, now, |_| true);
    }

    fn catch_up_while(&mut self, cluster: &Cluster, health: &Health, now: Time, wanted: impl Fn(&Change) -> bool) {
        while let Some(change) = cluster.changes().get(self.seen).filter(|change| wanted(change)) {
            self.seen += 1;
            match change {
                Change::Pod(change) => self.note_pod(cluster, health, change, now),
                Change::Node(change) if is_shown(&change.what) => self.push(now, Event::Node(change.clone())),
                _ => {}
            }
        }
    }

    /// Puts each report among the changes that the same turn made, where it was made.
    pub(crate) fn note_turn(
        &mut self,
        (cluster, health): (&Cluster, &Health),
        actions: &[Action],
        verdicts: &mut Verdicts,
        now: Time,
    ) {
        for action in actions {
            self.catch_up_while(cluster, health, now, |change| comes_of(change, action));
            match action {
                Action::Report(report) => self.note_report(cluster, report, now),
                Action::MarkUnschedulable { pod, message } => {
                    verdicts.insert(*pod, message.clone());
                    if let Some(pod_ref) = pod_ref(cluster, health, *pod) {
                        self.push(now, Event::Pod(pod_ref, PodFact::Unschedulable(message.clone())));
                    }
                }
                _ => {}
            }
        }
    }

    pub(super) fn note_kubelet(&mut self, cluster: &Cluster, health: &Health, report: KubeletReport, now: Time) {
        let pod_ref = report.pod.and_then(|pod| pod_ref(cluster, health, pod));
        self.push(now, Event::Kubelet(Arc::new(report), pod_ref));
    }

    fn note_report(&mut self, cluster: &Cluster, report: &Report, now: Time) {
        let mut owner = None;
        match report {
            Report::Drain(DrainReport::Started { node, .. }) => drop(self.open_drains.insert(*node, now)),
            Report::Drain(DrainReport::Finished { node, .. }) => {
                self.open_drains.remove(node);
                self.drains_finished += 1;
            }
            Report::Pool(PoolReport::ScaleDown { pool, .. }) => drop(self.shrunk.insert(*pool)),
            Report::Pool(PoolReport::ScaleUp { pool, .. }) => self.note_regrowth(*pool),
            Report::Pool(PoolReport::ScaleDownAbandoned { pool, node, refused, .. }) => {
                self.note_regrowth(*pool);
                self.thwarted.extend(refused.map(|owner| (*node, owner)));
            }
            Report::Drain(DrainReport::EvictionBlocked { owner: blocked, .. }) => owner = Some(*blocked),
            Report::Drain(DrainReport::Stuck { blocker, .. }) => owner = Some(blocker.owner),
            _ => {}
        }
        self.push(now, Event::Engine(Arc::new(report.clone()), owner.and_then(|owner| top_key(cluster, owner))));
    }

    fn note_regrowth(&mut self, pool: Sym) {
        self.regrowths += u32::from(self.shrunk.remove(&pool).is_some());
    }

    fn note_pod(&mut self, cluster: &Cluster, health: &Health, change: &PodChange, now: Time) {
        let facts: &[PodFact] = match &change.what {
            PodEvent::Added if change.node.is_some() => &[PodFact::Created, PodFact::Scheduled],
            PodEvent::Added => &[PodFact::Created],
            PodEvent::Bound => &[PodFact::Scheduled],
            PodEvent::Ready => &[PodFact::Ready],
            PodEvent::NotReady => &[PodFact::NotReady],
            // Nobody told it to stop. Its kubelet reports what happened.
            PodEvent::Leaving(leaving) if leaving.cause == Cause::Reboot => return,
            PodEvent::Leaving(leaving) => &[PodFact::Leaving(leaving.clone())],
            PodEvent::Finished(phase) => &[PodFact::Finished(*phase)],
            PodEvent::Removed(_) => &[PodFact::Deleted],
            PodEvent::Edited(_) | PodEvent::Unnominated(_) | PodEvent::Unschedulable | PodEvent::Status => return,
        };
        let workload = workload_of(cluster, health, change.id, change.owner);
        for fact in facts {
            self.push(now, Event::Pod(PodRef { key: change.key(), workload, node: change.node }, fact.clone()));
        }
    }
}

fn is_shown(event: &NodeEvent) -> bool {
    !matches!(event, NodeEvent::Cordoned(_) | NodeEvent::Labels | NodeEvent::Heartbeat | NodeEvent::Other)
}

fn comes_of(change: &Change, action: &Action) -> bool {
    use Action::*;
    match (change, action) {
        (
            Change::Pod(change),
            Bind { pod, .. }
            | MarkUnschedulable { pod, .. }
            | Nominate { pod, .. }
            | Delete { pod, .. }
            | Evict { pod, .. }
            | MarkPodNotReady { pod },
        ) => change.id == *pod,
        (
            Change::Node(change),
            MarkNodeUnknown { node } | EditTaints { node, .. } | Cordon { node, .. } | Annotate { node, .. },
        ) => change.id == *node,
        (Change::Pod(_) | Change::Node(_), _) => false,
        _ => true,
    }
}

fn pod_ref(cluster: &Cluster, health: &Health, id: PodId) -> Option<PodRef> {
    let pod = cluster.pod(id)?;
    Some(PodRef { key: pod.key(), workload: workload_of(cluster, health, id, pod.owner), node: pod.node })
}

fn workload_of(cluster: &Cluster, health: &Health, pod: PodId, owner: WorkloadId) -> Option<WorkloadKey> {
    top_key(cluster, owner).or_else(|| health.key_of(health.top_of(pod)?))
}

fn top_key(cluster: &Cluster, owner: WorkloadId) -> Option<WorkloadKey> {
    cluster.workload(cluster.top_owner(owner)).map(|top| top.key)
}
