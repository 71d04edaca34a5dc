//! The owners of pods, and their statuses.

use remuda_model::{Pod, Rules, Span, Time, Workload, WorkloadId};
use remuda_sim::Trouble;
use serde_json::Value;

use super::{drop_condition, set_condition, set_count};
use crate::json::Json;
use crate::store::Store;
use crate::world::events::{controller_of, say};
use crate::world::{Bridge, read};

/// The pods that a workload owns directly, and that are neither finished nor terminating.
#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    pub(super) active: u32,
    pub(super) ready: u32,
    pub(super) available: u32,
    /// When the next will have been Ready for `minReadySeconds`.
    pub(super) next_available: Option<Time>,
}

impl Bridge {
    /// Makes, scales or removes the document.
    pub(in crate::world) fn render_workload(&mut self, id: WorkloadId, store: &mut Store) {
        let Some(workload) = self.world.cluster().workload(id).cloned() else {
            self.patterns.remove(&id);
            self.maturing.cancel(id);
            if let Some((resource, key)) = self.workloads.remove(&id).and_then(read::home_of) {
                store.release(resource, &key);
            }
            return;
        };
        if !self.workloads.contains_key(&id) && !self.make_replica_set(id, &workload, store) {
            return;
        }
        self.write_adoption(&workload, store);
        let Some(doc) = self.doc_of(&workload, store).cloned() else { return };
        let path = match workload.rules {
            Rules::DaemonSet { .. } => return self.record_revision(id, &doc, store),
            Rules::Job(_) => "spec.parallelism",
            _ => "spec.replicas",
        };
        let mut document = doc.value();
        let before = document.int(path);
        if before != i64::from(workload.replicas) {
            document.set(path, workload.replicas);
            document.set("metadata.generation", document.int("metadata.generation").saturating_add(1));
            store.put(doc.resource, document);
            self.report_scaling(&workload, before, store);
        }
        if matches!(workload.rules, Rules::StatefulSet(_)) {
            self.record_revision(id, &doc, store);
        }
    }

    pub(in crate::world) fn render_workload_status(&mut self, id: WorkloadId, store: &mut Store) {
        let shown = self.world.cluster().workload(id).filter(|_| self.workloads.contains_key(&id));
        let Some(workload) = shown.cloned() else { return };
        let Some(doc) = self.doc_of(&workload, store).cloned() else { return };
        let mut document = doc.value();
        let mut counts = self.count(id, workload.min_ready);
        let trouble = self.world.view().trouble(id);
        let refused = trouble.as_ref().filter(|it| matches!(it, Trouble::Refused { .. } | Trouble::TooManyPods { .. }));
        let refusal = refused.map(|trouble| trouble.as_condition().1);
        let now = self.stamp(self.world.now());
        match &workload.rules {
            Rules::Deployment { .. } => counts = self.write_deployment(id, &workload, &mut document, store),
            Rules::StatefulSet(_) => self.write_stateful_set(id, &workload, counts, &mut document),
            Rules::DaemonSet { .. } => self.write_daemon_set(id, &workload, counts, &mut document),
            Rules::Job(rules) => self.write_job((id, &doc), rules, counts, &mut document, store),
            Rules::LikeForLike { .. } => write_replicas(counts, &mut document),
            _ => {
                write_replicas(counts, &mut document);
                set_count(&mut document, "status.fullyLabeledReplicas", counts.active);
            }
        }
        if matches!(workload.rules, Rules::Deployment { .. } | Rules::ReplicaSet) {
            match &refusal {
                Some(message) => {
                    set_condition(&mut document, ("ReplicaFailure", "True"), ("FailedCreate", message), &now);
                }
                None => drop_condition(&mut document, "ReplicaFailure"),
            }
        }
        if !matches!(workload.rules, Rules::Job(_)) {
            document.set("status.observedGeneration", document.int("metadata.generation"));
        }
        if let Some(time) = counts.next_available {
            self.maturing.set(id, time);
        }
        let is_news = store.put(doc.resource, document).version != doc.version;
        if let Some(message) = refusal.filter(|_| is_news && !matches!(workload.rules, Rules::Deployment { .. })) {
            let attempt = match (&workload.rules, refused) {
                (Rules::StatefulSet(_), Some(Trouble::Refused { pod: Some(pod), .. })) => {
                    format!("create Pod {pod} in StatefulSet {} failed error", workload.key.name)
                }
                _ => "Error creating".to_owned(),
            };
            let source = controller_of(&workload.key.kind);
            say(store, Some(doc.reference()), &source, "FailedCreate", &format!("{attempt}: {message}"));
        }
    }

    pub(super) fn count(&self, id: WorkloadId, min_ready: Span) -> Counts {
        let tally = self.world.cluster().tally(id);
        let mut counts =
            Counts { active: tally.active, ready: tally.healthy, available: tally.healthy, next_available: None };
        if min_ready > Span::ZERO {
            let is_new = |pod: &&Pod| pod.is_healthy() && pod.ready_changed > self.world.origin();
            let pods = self.world.cluster().pods_of(id).map(|(_, pod)| pod);
            let times = pods.filter(is_new).map(|pod| pod.ready_changed + min_ready);
            let waits: Vec<Time> = times.filter(|time| *time > self.world.now()).collect();
            (counts.available, counts.next_available) = (tally.healthy - waits.len() as u32, waits.into_iter().min());
        }
        counts
    }

    fn count_updated(&self, id: WorkloadId, set: &Workload) -> u32 {
        let pods = self.world.cluster().pods_of(id);
        pods.filter(|(_, pod)| pod.is_active() && pod.revision == set.template.fingerprint).count() as u32
    }

    fn write_stateful_set(&self, id: WorkloadId, set: &Workload, counts: Counts, document: &mut Value) {
        let (all, updated) = (self.world.cluster().tally(id).pods, self.count_updated(id, set));
        let latest = self.world.view().latest_revision(id).unwrap_or_default().as_str();
        write_replicas(Counts { active: all, ..counts }, document);
        document.set("status.availableReplicas", counts.available);
        document.set("status.updateRevision", latest);
        document.fill("status.collisionCount", 0);
        document.fill("status.currentRevision", latest);
        if updated == all && counts.ready == all {
            document.set("status.currentRevision", latest);
        }
        let is_settled = document.text("status.currentRevision") == latest;
        set_count(document, "status.updatedReplicas", updated);
        set_count(document, "status.currentReplicas", if is_settled { updated } else { counts.active - updated });
    }

    fn write_daemon_set(&self, id: WorkloadId, set: &Workload, counts: Counts, document: &mut Value) {
        let desired = self.world.view().desired(id);
        let updated = self.count_updated(id, set);
        document.set("status.desiredNumberScheduled", desired);
        document.set("status.currentNumberScheduled", counts.active.min(desired));
        document.set("status.numberReady", counts.ready.min(desired));
        document.fill("status.numberMisscheduled", 0);
        set_count(document, "status.updatedNumberScheduled", updated.min(desired));
        set_count(document, "status.numberAvailable", counts.available.min(desired));
        set_count(document, "status.numberUnavailable", desired.saturating_sub(counts.available));
    }
}

pub(super) fn write_replicas(counts: Counts, document: &mut Value) {
    document.set("status.replicas", counts.active);
    set_count(document, "status.readyReplicas", counts.ready);
    set_count(document, "status.availableReplicas", counts.available);
}
