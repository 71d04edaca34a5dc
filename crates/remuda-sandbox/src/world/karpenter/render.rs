//! NodeClaims, and the status of their NodePool.

use remuda_model::karpenter::{Disruption, NODE_POOL, NodeClaim};
use remuda_model::{Node, Resources, Sym};
use serde_json::{Value, json};

use super::{NODE_CLAIMS, NODE_POOLS, TERMINATION};
use crate::json::Json;
use crate::resource::Resource;
use crate::store::{Doc, Key, Store};
use crate::world::Bridge;
use crate::world::render::{add_labels, protect, release_from, set_condition};

impl Bridge {
    pub(in crate::world) fn render_node_pool(&mut self, name: Sym, store: &mut Store) {
        let cluster = self.world.cluster();
        let claims: Vec<&NodeClaim> = cluster.node_claims().filter(|claim| claim.pool == name).collect();
        let is_gone = |shown: &mut NodeClaim| shown.pool == name && cluster.node_claim(shown.name).is_none();
        for (gone, _) in self.node_claims.extract_if(.., |_, shown| is_gone(shown)) {
            release_from(store, NODE_CLAIMS, &Key::new("", &gone), TERMINATION);
        }
        let mut capacity = Resources::default();
        for &claim in &claims {
            let node = claim.node.and_then(|name| cluster.node_named(name));
            let Some(node) = node.or(claim.launch.as_ref().map(|launch| &launch.node)) else { continue };
            capacity.add(&node.capacity, 1);
            if self.node_claims.get(&claim.name) != Some(claim) {
                self.render_node_claim(claim, node, store);
                self.node_claims.insert(claim.name, claim.clone());
            }
        }
        if cluster.node_pool(name).is_some() {
            store.edit(NODE_POOLS, &Key::new("", &name), |document| {
                document.set("status.nodes", claims.len());
                document.set("status.resources", amounts(&capacity));
                document.set("status.resources.nodes", claims.len().to_string());
                set_condition(document, ("Ready", "True"), ("Ready", ""), &self.stamp(self.world.now()));
            });
        }
    }

    fn render_node_claim(&self, claim: &NodeClaim, node: &Node, store: &mut Store) {
        let held = store.get(NODE_CLAIMS, &Key::new("", &claim.name)).map(Doc::value);
        let mut document = held.unwrap_or_else(|| self.new_node_claim(claim, store));
        add_labels(&mut document, "metadata.labels", &node.labels.without(remuda_model::names::HOSTNAME));
        protect(&mut document, TERMINATION);
        document.set("status.nodeName", claim.node.map(|name| name.as_str()));
        document.set("status.providerID", claim.provider_id.map(|id| id.as_str()));
        document.fill("status.capacity", amounts(&node.capacity));
        document.fill("status.allocatable", amounts(&node.allocatable));
        document.set("status.lastPodEventTime", claim.is_initialized.then(|| self.stamp(claim.last_pod_event)));
        let now = self.stamp(self.world.now());
        let stages = [("Launched", true), ("Registered", claim.node.is_some()), ("Initialized", claim.is_initialized)];
        for (stage, is_reached) in stages.into_iter().chain([("Ready", claim.is_initialized)]) {
            let (status, reason) = if is_reached { ("True", stage) } else { ("Unknown", "AwaitingReconciliation") };
            set_condition(&mut document, (stage, status), (reason, ""), &now);
        }
        if claim.departure.as_ref().is_some_and(|it| it.reason == Disruption::Drift) {
            set_condition(&mut document, ("Drifted", "True"), ("Drifted", ""), &now);
        }
        let key = store.put(NODE_CLAIMS, document).key.clone();
        let node = claim.node.map(|name| Key::new("", &name));
        node.iter().for_each(|node| _ = store.edit(Resource::NODES, node, |it| protect(it, TERMINATION)));
        if claim.deleted().is_some() {
            store.release(NODE_CLAIMS, &key);
            node.iter().for_each(|node| store.release(Resource::NODES, node));
        }
    }

    fn new_node_claim(&self, claim: &NodeClaim, store: &Store) -> Value {
        let mut document = json!({
            "apiVersion": "karpenter.sh/v1", "kind": "NodeClaim",
            "metadata": {"name": *claim.name, "creationTimestamp": self.stamp(claim.created), "labels": {NODE_POOL: *claim.pool}},
        });
        if let Some(pool) = store.find(NODE_POOLS, "", &claim.pool) {
            let mut owner = pool.reference();
            owner.unset("namespace");
            document.push("metadata.ownerReferences", owner);
            document.set("spec", pool.value().at("spec.template.spec").clone());
        }
        document
    }
}

fn amounts(resources: &Resources) -> Value {
    resources.quantities().collect()
}
