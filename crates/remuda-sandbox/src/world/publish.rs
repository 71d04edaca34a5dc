//! Finds the documents that the world's changes touch, and has those rendered again.

use std::collections::BTreeSet;
use std::mem::take;

use remuda_model::{self as model, Change, PodChange, PodEvent, PodId, Rules, Sym, WorkloadId};

use super::Bridge;
use super::karpenter::NODE_POOLS;
use super::read::POOLS;
use crate::backend::Backend;
use crate::resource::Resource;
use crate::store::{Doc, Store};

#[derive(Default, PartialEq)]
pub(super) struct Dirty {
    pub(super) nodes: BTreeSet<Sym>,
    pub(super) workloads: BTreeSet<WorkloadId>,
    pub(super) pods: BTreeSet<PodId>,
    pub(super) claims: BTreeSet<model::Key>,
    pub(super) volumes: BTreeSet<Sym>,
    pub(super) budgets: BTreeSet<model::Key>,
    pub(super) services: BTreeSet<model::Key>,
    pub(super) pools: BTreeSet<Sym>,
    /// The pods that are gone, each as it was last.
    departed: Vec<(PodId, Box<model::Pod>)>,
}

impl Dirty {
    /// A write may change nothing in the world, and still need a status.
    pub(super) fn note_document(&mut self, doc: &Doc) {
        let key = doc.key.interned();
        match doc.resource {
            Resource::BUDGETS => self.budgets.insert(key),
            Resource::CLAIMS => self.claims.insert(key),
            Resource::VOLUMES => self.volumes.insert(key.name),
            POOLS | NODE_POOLS => self.pools.insert(key.name),
            _ => false,
        };
    }
}

impl Bridge {
    /// Lets the instant settle, and brings the documents up to date. Rendering may write to the world in turn.
    pub(super) fn publish(&mut self, store: &mut Store) {
        loop {
            let (changes, events) = self.world.take_news();
            store.now = self.now();
            while let Some(id) = self.maturing.pop_due(self.world.now()) {
                self.dirty.workloads.insert(id);
            }
            changes.iter().for_each(|change| self.note(change, store));
            if self.dirty == Dirty::default() && events.is_empty() {
                return;
            }
            self.render_dirty(store);
            events.iter().for_each(|event| self.report(event, store));
        }
    }

    /// Owners come before the pods that are made from their templates, and their statuses after.
    pub(super) fn render_dirty(&mut self, store: &mut Store) {
        let dirty = take(&mut self.dirty);
        dirty.nodes.iter().for_each(|name| self.render_node(*name, store));
        dirty.workloads.iter().for_each(|id| self.render_workload(*id, store));
        dirty.departed.iter().for_each(|(id, pod)| self.release_pod(*id, pod, store));
        // Ids are used again, and so say nothing of the order in which a StatefulSet made its pods.
        let mut pods = Vec::from_iter(dirty.pods);
        pods.sort_by_cached_key(|id| self.world.cluster().pod(*id).map(|pod| (pod.name.len(), pod.name.clone())));
        pods.into_iter().for_each(|id| self.render_pod(id, store));
        dirty.claims.iter().for_each(|key| self.render_claim(*key, store));
        dirty.volumes.iter().for_each(|name| self.render_volume(*name, store));
        dirty.workloads.iter().for_each(|id| self.render_workload_status(*id, store));
        dirty.budgets.iter().for_each(|key| self.render_budget(*key, store));
        dirty.services.iter().for_each(|key| self.render_endpoints(*key, store));
        dirty.pools.iter().for_each(|name| self.render_pool(*name, store));
        dirty.pools.iter().for_each(|name| self.render_node_pool(*name, store));
    }

    fn note(&mut self, change: &Change, store: &mut Store) {
        let cluster = self.world.cluster();
        match change {
            Change::Pod(change) => self.note_pod(change, store),
            Change::Node(change) => _ = self.dirty.nodes.insert(change.name),
            Change::Workload(id) => {
                self.dirty.workloads.extend([*id].into_iter().chain(cluster.workload(*id).and_then(|it| it.owner)));
                let cohorts = cluster.family(*id).into_iter().flat_map(|member| cluster.cohorts_of(member));
                let budgets = cohorts.flat_map(|cohort| cluster.budgets_over(&cohort.shape));
                self.dirty.budgets.extend(budgets.map(|budget| budget.key));
            }
            Change::Budget(key) => _ = self.dirty.budgets.insert(*key),
            Change::Pool(name) => _ = self.dirty.pools.insert(*name),
            Change::Storage(Some(key)) => _ = self.dirty.claims.insert(*key),
            Change::Storage(None) => {
                let is_open = |doc: &&Doc| doc.value()["status"]["phase"] != "Bound";
                store.list(Resource::CLAIMS, None).filter(is_open).for_each(|doc| self.dirty.note_document(doc));
            }
            Change::Policies | Change::Admission(_) => {}
        }
    }

    fn note_pod(&mut self, change: &PodChange, store: &mut Store) {
        let (cluster, dirty, namespace) = (self.world.cluster(), &mut self.dirty, change.shape.namespace);
        dirty.pods.insert(change.id);
        dirty.workloads.extend([change.owner, cluster.top_owner(change.owner)]);
        dirty.budgets.extend(cluster.budgets_over(&change.shape).iter().map(|budget| budget.key));
        // An edited pod may have had other labels.
        let is_edited = matches!(change.what, PodEvent::Edited(_));
        let services = self.services.get(&namespace).into_iter().flatten();
        let services = services.filter(|(_, selector)| is_edited || change.shape.labels.includes(selector));
        dirty.services.extend(services.map(|(&name, _)| model::Key { namespace, name }));
        match &change.what {
            PodEvent::Edited(owner) => {
                dirty.workloads.extend([*owner, cluster.top_owner(*owner)]);
                dirty
                    .budgets
                    .extend(cluster.budgets().map(|budget| budget.key).filter(|key| key.namespace == namespace));
            }
            PodEvent::Leaving(leaving) => self.report_leaving(change, &leaving.cause, store),
            PodEvent::Removed(pod) => {
                dirty.claims.extend(change.shape.claims.iter().map(|&name| model::Key { namespace, name }));
                dirty.departed.push((change.id, pod.clone()));
                // A bare pod's own row would otherwise stay for ever.
                if *cluster.rules_of(pod) == Rules::Bare && cluster.tally(pod.owner).pods == 0 {
                    self.world.write(|cluster, _| cluster.remove_workload(pod.owner));
                }
            }
            _ => {}
        }
    }
}
