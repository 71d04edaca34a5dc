//! What clients and the garbage collector have stored goes into the world.

use remuda_engine::capacity::delete_pool;
use remuda_model::Finalizers;
use remuda_model::read::{NodeObject, Object, PodObject};
use remuda_model::{
    self as model, Cause, Cluster, NodeId, PodId, Shape, Span, Sym, Time, WorkloadId, WorkloadKey, names,
};
use remuda_sim::Step;
use remuda_sim::scenario::{NodeStep, Nodes};
use serde_json::Value;

use super::karpenter::NODE_CLAIMS;
use super::read::{self, POOLS, REVISIONS};
use super::{Bridge, render};
use crate::backend::{Via, Written};
use crate::json::Json;
use crate::resource::Resource;
use crate::store::{Doc, Store};

impl Bridge {
    pub(super) fn take_in(&mut self, change: &Written<'_>, store: &mut Store) {
        let Some(doc) = change.new.or(change.old) else { return };
        let Some(kind) = read::held_as(doc.resource, &doc.key.name) else { return };
        match (change.resource, change.new) {
            (Resource::PODS, _) => self.pod_written(change, doc),
            (resource, new) if read::is_workload(resource) => {
                self.workload_written(change, doc, new.is_none_or(|new| new.deleting), store)
            }
            (Resource::NODES, Some(new)) => {
                self.node_written(change, new);
                if new.deleting {
                    self.delete_claim_of(new.key.interned().name);
                }
            }
            (NODE_CLAIMS, new) if new.is_none_or(|new| new.deleting) => self.delete_node_claim(doc.key.interned().name),
            (Resource::NODES, None) => {
                self.world.write(|cluster, _| cluster.remove(kind, doc.key.interned()));
                self.render_node(doc.key.interned().name, store);
            }
            (Resource::CLAIMS, Some(new)) if new.deleting => self.world.write(|cluster, _| {
                let key = new.key.interned();
                cluster.update_storage(Some(key), |held| {
                    if let Some(it) = held.claims.get_mut(&key) {
                        it.deleting = true;
                    }
                });
            }),
            (Resource::CLAIMS, None) => self.forget_claim(doc, store),
            (Resource::VOLUMES, Some(new)) if new.deleting => self.release_volume(new, store),
            (_, Some(new)) => {
                self.apply(&new.value(), None);
                self.dirty.note_document(new);
            }
            (POOLS, None) => self.world.write(|cluster, _| delete_pool(cluster, doc.key.interned().name)),
            (_, None) => self.world.write(|cluster, _| cluster.remove(kind, doc.key.interned())),
        }
        if change.resource == Resource::SERVICES {
            self.follow_service(&doc.key, store);
        }
    }

    /// Admission has refused whatever the world would.
    fn apply(&mut self, document: &Value, old: Option<&Value>) {
        if let Ok(mut object) = read::as_written(document).or_else(|_| read::as_stored(document)) {
            let _ = read::keep_fixed_parts(self.world.cluster(), &mut object, old, document);
            let _ = self.world.write(|cluster, now| cluster.apply(&object, now));
        }
    }

    /// Only the row goes. The garbage collector sees to what it owns, as the client asked.
    fn workload_written(&mut self, change: &Written<'_>, doc: &Doc, is_going: bool, store: &mut Store) {
        let key = WorkloadKey::new(&doc.key.namespace, &doc.kind, &doc.key.name);
        if !is_going && change.via != Via::Status {
            self.apply(&doc.value(), change.old.map(Doc::value).as_ref());
        }
        let Some(id) = self.world.cluster().workload_id(&key) else { return };
        if is_going {
            self.workloads.remove(&id);
            return self.world.write(|cluster, _| cluster.remove_workload(id));
        }
        if !doc.has_owners() {
            self.world.write(|cluster, _| cluster.update_workload(id, |workload| workload.owner = None));
        }
        if change.old.is_none() {
            self.adopt_revisions(id, doc, store);
        }
        self.workloads.insert(id, key);
        self.dirty.workloads.insert(id);
    }

    /// The world adopts pods and ReplicaSets, but has no ControllerRevisions.
    fn adopt_revisions(&self, id: WorkloadId, owner: &Doc, store: &mut Store) {
        let has_revisions = matches!(owner.resource, Resource::STATEFUL_SETS | Resource::DAEMON_SETS);
        let Some(workload) = self.world.cluster().workload(id).filter(|_| has_revisions) else { return };
        let is_wanted = |doc: &&Doc| !doc.has_owners() && !doc.deleting && workload.selector.matches(&doc.labels);
        for orphan in store.list(REVISIONS, Some(&owner.key.namespace)).filter(is_wanted).cloned().collect::<Vec<_>>() {
            store.edit(REVISIONS, &orphan.key, |it| it.push("metadata.ownerReferences", render::controlled_by(owner)));
        }
    }

    fn pod_written(&mut self, change: &Written<'_>, doc: &Doc) {
        let cause = if change.via == Via::Eviction { Cause::Drain } else { Cause::Deleted };
        match (change.old, change.new, self.pod_of(doc)) {
            (None, ..) => {
                self.apply(&doc.value(), None);
                if let Some(id) = self.world.cluster().pod_id(&doc.key) {
                    self.shown.insert(id, ());
                }
            }
            (_, None, Some(id)) => {
                if let Some(pod) = self.world.cluster().pod(id) {
                    self.keep_as_pattern(pod.owner, doc);
                }
                self.shown.remove(id);
                self.world.write(|cluster, now| {
                    cluster.delete_pod(id, cause, Some(Span::ZERO), now);
                    cluster.remove_pod(id);
                });
            }
            // A namesake may have been waiting for the name.
            (_, None, None) => self.dirty.pods.extend(self.world.cluster().pod_id(&doc.key)),
            (Some(old), Some(new), Some(id)) => {
                let (before, document) = (old.value(), new.value());
                let (is_status, grace) =
                    (change.via == Via::Status, document.int("metadata.deletionGracePeriodSeconds"));
                self.world.write(|cluster, now| {
                    if let Ok(Object::Pod(given)) = read::as_stored(&document) {
                        edit_pod(cluster, id, &given, (&before, &document), now);
                        if is_status {
                            take_pod_status(cluster, id, &given.pod, now);
                        }
                    }
                    if new.deleting {
                        cluster.delete_pod(id, cause, Some(Span::seconds(grace)), now);
                        if grace == 0 {
                            cluster.release_pod(id);
                        }
                    }
                });
                self.dirty.pods.insert(id);
            }
            (_, Some(_), None) => {}
        }
    }

    fn node_written(&mut self, change: &Written<'_>, doc: &Doc) {
        let document = doc.value();
        let Ok(Object::Node(mut given)) = read::as_written(&document).or_else(|_| read::as_stored(&document)) else {
            return;
        };
        let known = self.node_of(doc);
        if known.is_none() {
            given.node.conditions.iter_mut().for_each(|condition| condition.since = self.world.now());
            let _ = self.world.write(|cluster, now| cluster.apply(&Object::Node(given.clone()), now));
        }
        let Some(id) = self.node_of(doc) else { return };
        let has_status = known.is_none() || change.via == Via::Status;
        self.world.write(|cluster, _| edit_node(cluster, id, &given, self.offset, has_status));
        self.dirty.nodes.insert(given.node.name);
        let before = change.old.map(Doc::value).unwrap_or_default();
        for condition in &given.node.conditions {
            let is_same =
                |old: &Value| condition.kind == old.text("type") && old.text("status") == condition.status.name();
            if has_status && !before.list("status.conditions").iter().any(is_same) {
                self.patched.get_or_insert_with(id, Default::default).insert(condition.kind);
                self.set_condition(given.node.name, condition.kind, condition.status);
            }
        }
    }

    fn set_condition(&mut self, node: Sym, kind: Sym, status: model::Status) {
        let held = self.world.cluster().node_named(node);
        if held.is_some_and(|node| node.condition(&kind).is_none_or(|it| it.status != status)) {
            let _ = self.world.play(&Step::on(Nodes::Node(node), NodeStep::Condition(kind, status)));
        }
    }

    /// Ends the conditions that clients wrote, or that a line of its log raised. Ready is the kubelet's own to report.
    pub(super) fn clear_patched_conditions(&mut self, id: NodeId) {
        let Some(name) = self.world.cluster().node(id).map(|node| node.name) else { return };
        let detected: Vec<Sym> = self.world.view().detections(id).filter_map(|found| found.condition).collect();
        for kind in self.patched.remove(id).into_iter().flatten().chain(detected).filter(|kind| *kind != names::READY) {
            self.set_condition(name, kind, model::Status::False);
        }
    }
}

/// The server has checked what may change. The shape is left alone unless what it is read from did.
fn edit_pod(cluster: &mut Cluster, id: PodId, given: &PodObject, (before, after): (&Value, &Value), now: Time) {
    let differs = |path: &str| before.at(path) != after.at(path);
    let respecified = after.entries("spec").chain(before.entries("spec")).any(|(key, _)| {
        matches!(key.as_str(), "tolerations" | "containers" | "initContainers" | "nodeSelector" | "affinity")
            && before["spec"][key] != after["spec"][key]
    });
    let owner = differs("metadata.ownerReferences").then(|| {
        let named = given.owner.and_then(|key| cluster.workload_id(&key));
        named.unwrap_or_else(|| cluster.set_workload(given.lone_workload(now)))
    });
    let (admitted, _) = given.admitted(cluster.policies());
    cluster.update_pod(id, |pod| {
        if respecified || differs("metadata.labels") || differs("metadata.annotations") {
            let spec = if respecified { &admitted.spec } else { &pod.shape.spec };
            let Shape { namespace, labels, annotations, .. } = &*admitted;
            pod.shape =
                Shape::new(*namespace, labels.clone(), annotations.clone(), spec.clone(), pod.shape.claims.clone());
        }
        if pod.node.is_none() && given.pod.node.is_some() {
            (pod.node, pod.bound, pod.nominated, pod.unschedulable) = (given.pod.node, Some(now), None, false);
        }
        (pod.gated, pod.deletion_cost, pod.owner) =
            (given.pod.gated, given.pod.deletion_cost, owner.unwrap_or(pod.owner));
    });
    if differs("metadata.finalizers") {
        let Finalizers { foreign, job_tracking, .. } = given.pod.finalizers;
        cluster.edit_finalizers(id, |held| (held.foreign, held.job_tracking) = (foreign, job_tracking));
    }
}

/// Another scheduler's verdict counts, and so does the word that a pod has ended. The rest is its kubelet's to say.
fn take_pod_status(cluster: &mut Cluster, id: PodId, said: &model::Pod, now: Time) {
    cluster.update_pod(id, |pod| {
        if pod.node.is_none() && pod.shape.spec.scheduler.is_some() {
            (pod.unschedulable, pod.nominated) = (said.unschedulable, said.nominated);
        }
        if said.is_finished() && !pod.is_finished() {
            render::finish_pod(pod, said.phase, now);
        }
    });
}

/// The document is the whole truth, so what it lacks is taken away.
fn edit_node(cluster: &mut Cluster, id: NodeId, given: &NodeObject, offset: Span, is_sized: bool) {
    let new = &given.node;
    cluster.update_node(id, |node| {
        let dated = |(taint, added): &(model::Taint, Option<Time>)| {
            let held = node.taints.iter().find(|(held, _)| held == taint).copied();
            held.unwrap_or((*taint, added.map(|time| time - offset)))
        };
        node.taints = new.taints.iter().map(dated).collect();
        (node.labels, node.annotations, node.cordoned) = (new.labels.clone(), new.annotations.clone(), new.cordoned);
        node.pool = new.pool.or(node.pool);
        if is_sized {
            (node.capacity, node.allocatable, node.images) =
                (new.capacity.clone(), new.allocatable.clone(), new.images.clone());
        }
    });
}
