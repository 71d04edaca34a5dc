//! Deployments, and the ReplicaSets that are their history.

use remuda_model::{Rules, Workload, WorkloadId, names};
use remuda_sim::Trouble;
use serde_json::{Value, json};

use super::workload::{Counts, write_replicas};
use super::{condition_of, controlled_by, label_map, set_condition, set_count, truth};
use crate::json::Json;
use crate::resource::Resource;
use crate::store::{Doc, Store};
use crate::world::Bridge;
use crate::world::events::say;

const ANNOTATIONS: &str = "metadata.annotations";
const REVISION: &str = "deployment.kubernetes.io/revision";
const HISTORY: &str = "deployment.kubernetes.io/revision-history";
const DESIRED: &str = "deployment.kubernetes.io/desired-replicas";
const MOST: &str = "deployment.kubernetes.io/max-replicas";
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

fn revision_of(set: &Doc) -> i64 {
    set.metadata()["annotations"][REVISION].text("").parse().unwrap_or(0)
}

impl Bridge {
    fn deployment_over<'a>(&self, set: &Workload, store: &'a Store) -> Option<&'a Doc> {
        self.doc_of(self.world.cluster().workload(set.owner?)?, store)
            .filter(|doc| doc.resource == Resource::DEPLOYMENTS)
    }

    /// Says whether it is a ReplicaSet of a Deployment's present template, which is all that can be made.
    pub(super) fn make_replica_set(&mut self, id: WorkloadId, set: &Workload, store: &mut Store) -> bool {
        let Some(owner) = self.deployment_over(set, store).filter(|_| !set.implied) else { return false };
        let hash = set.template.labels.get(names::POD_TEMPLATE_HASH).unwrap_or_default();
        let mut document = json!({
            "metadata": {
                "name": *set.key.name, "namespace": *set.key.namespace, "labels": label_map(&set.labels),
                "ownerReferences": [controlled_by(owner)],
            },
            "spec": {"replicas": set.replicas},
        });
        let deployment = owner.value();
        document.copy_all(&["spec.selector", "spec.template", "spec.minReadySeconds"], &deployment);
        for labels in ["spec.selector.matchLabels", "spec.template.metadata.labels"] {
            document.set_entry(labels, names::POD_TEMPLATE_HASH, hash.as_str());
        }
        store.put_complete(Resource::REPLICA_SETS, document);
        self.workloads.insert(id, set.key);
        self.report_scaling(set, 0, store);
        true
    }

    pub(super) fn write_adoption(&self, set: &Workload, store: &mut Store) {
        let orphan = self.doc_of(set, store).filter(|doc| !doc.has_owners()).cloned();
        if let Some((set, owner)) = orphan.zip(self.deployment_over(set, store).map(controlled_by)) {
            store.edit(set.resource, &set.key, |document| document.push("metadata.ownerReferences", owner));
        }
    }

    pub(super) fn report_scaling(&self, set: &Workload, from: i64, store: &mut Store) {
        let (name, to) = (set.key.name, i64::from(set.replicas));
        let message =
            format!("Scaled {} replica set {name} from {from} to {to}", if to > from { "up" } else { "down" });
        let about = self.deployment_over(set, store).filter(|_| from != to).map(Doc::reference);
        say(store, about, "deployment-controller", "ScalingReplicaSet", &message);
    }

    pub(super) fn write_deployment(
        &mut self,
        id: WorkloadId,
        deployment: &Workload,
        document: &mut Value,
        store: &mut Store,
    ) -> Counts {
        let cluster = self.world.cluster();
        let sets: Vec<_> = cluster.children(id).iter().filter_map(|id| Some((*id, cluster.workload(*id)?))).collect();
        let current = sets.iter().find(|(_, set)| set.template.fingerprint == deployment.template.fingerprint).copied();
        let mut all = Counts::default();
        for own in sets.iter().map(|(id, _)| self.count(*id, deployment.min_ready)) {
            (all.active, all.ready, all.available) =
                (all.active + own.active, all.ready + own.ready, all.available + own.available);
            all.next_available = all.next_available.into_iter().chain(own.next_available).min();
        }
        let updated = current.map_or(0, |(id, _)| cluster.tally(id).active);
        write_replicas(all, document);
        set_count(document, "status.replicas", all.active);
        set_count(document, "status.updatedReplicas", updated);
        let asked: u32 = sets.iter().map(|(_, set)| set.replicas).sum();
        set_count(document, "status.unavailableReplicas", asked.saturating_sub(all.available));
        let name = current.map_or("", |(_, set)| set.key.name.as_str());
        self.write_progress(id, name, all, updated, document);

        let others = sets.iter().filter(|(id, _)| current.is_none_or(|(current, _)| current != *id));
        let mut older: Vec<_> =
            others.filter_map(|(id, set)| Some((revision_of(self.doc_of(set, store)?), *id, set.replicas))).collect();
        older.sort();
        if let Some(set) = current.and_then(|(_, set)| self.doc_of(set, store)).cloned() {
            let revision = revision_of(&set).max(older.last().map_or(0, |(newest, ..)| *newest).saturating_add(1));
            document.set_entry(ANNOTATIONS, REVISION, revision.to_string());
            let surge = match deployment.rules {
                Rules::Deployment { rolling: Some(rolling), .. } => rolling.max_surge.rounded_up(deployment.replicas),
                _ => 0,
            };
            let former = revision_of(&set);
            store.edit(set.resource, &set.key, |set| {
                let copied = document.entries(ANNOTATIONS).filter(|(key, _)| *key != LAST_APPLIED);
                copied.for_each(|(key, value)| set.set_entry(ANNOTATIONS, key, value.clone()));
                for (key, count) in [(DESIRED, deployment.replicas), (MOST, deployment.replicas.saturating_add(surge))]
                {
                    set.set_entry(ANNOTATIONS, key, count.to_string());
                }
                if former != 0 && former != revision {
                    let history = format!("{},{former}", set.at(ANNOTATIONS)[HISTORY].text(""));
                    set.set_entry(ANNOTATIONS, HISTORY, history.trim_start_matches(','));
                }
            });
        }
        let kept = document.at("spec.revisionHistoryLimit").as_u64().unwrap_or(10) as usize;
        older.truncate(older.len().saturating_sub(kept));
        older.retain(|(_, id, replicas)| *replicas == 0 && cluster.tally(*id).pods == 0);
        older.into_iter().for_each(|(_, id, _)| self.world.write(|cluster, _| cluster.remove_workload(id)));
        all
    }

    fn write_progress(&self, id: WorkloadId, set: &str, all: Counts, updated: u32, document: &mut Value) {
        let Some(deployment) = self.world.cluster().workload(id) else { return };
        let Rules::Deployment { rolling, paused, .. } = deployment.rules else { return };
        let (wanted, now) = (deployment.replicas, self.stamp(self.world.now()));
        let spare = rolling.map_or(0, |rolling| rolling.unavailable_of(wanted));
        let is_available = all.available >= wanted.saturating_sub(spare);
        let availability = match is_available {
            true => ("MinimumReplicasAvailable", "Deployment has minimum availability.".to_owned()),
            false => ("MinimumReplicasUnavailable", "Deployment does not have minimum availability.".to_owned()),
        };
        let done = format!("ReplicaSet {set:?} has successfully progressed.");
        // Pods that are lost after a rollout do not open it again.
        let was_done = condition_of(document, "Progressing").is_some_and(|held| held.text("message") == done);
        let (status, progress) = match self.world.view().trouble(id) {
            _ if paused => ("Unknown", ("DeploymentPaused", "Deployment is paused".to_owned())),
            Some(trouble @ Trouble::ProgressDeadlineExceeded(_)) => {
                ("False", (trouble.as_condition().0, format!("ReplicaSet {set:?} has timed out progressing.")))
            }
            _ if all.active == updated && (was_done || updated == wanted && all.available == wanted) => {
                ("True", ("NewReplicaSetAvailable", done))
            }
            _ => ("True", ("ReplicaSetUpdated", format!("ReplicaSet {set:?} is progressing."))),
        };
        for (kind, status, (reason, message)) in
            [("Available", truth(is_available), availability), ("Progressing", status, progress)]
        {
            if condition_of(document, kind).is_none_or(|held| held.text("message") != message) {
                set_condition(document, (kind, status), (reason, &message), &now).set("lastUpdateTime", now.as_str());
            }
        }
    }
}
