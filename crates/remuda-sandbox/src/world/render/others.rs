//! The statuses of budgets, quotas, pools and load balancers.

use remuda_engine::admission::{budget, quota};
use remuda_model::{self as model, PoolState, Sym, stable_hash};
use serde_json::{Value, json};

use super::{set_condition, truth};
use crate::json::Json;
use crate::kinds;
use crate::resource::Resource;
use crate::store::{Doc, Key, Store};
use crate::world::Bridge;
use crate::world::read::POOLS;

impl Bridge {
    pub(in crate::world) fn render_budget(&self, key: model::Key, store: &mut Store) {
        let cluster = self.world.cluster();
        let Some(status) = cluster.budget(key).map(|budget| budget::status(cluster, budget)) else { return };
        store.edit(Resource::BUDGETS, &Key::new(&key.namespace, &key.name), |document| {
            let generation = document.int("metadata.generation");
            document.set("status.observedGeneration", generation);
            document.set("status.expectedPods", status.expected);
            document.set("status.currentHealthy", status.healthy);
            document.set("status.desiredHealthy", status.desired_healthy);
            document.set("status.disruptionsAllowed", status.allowed);
            let reason = if status.allowed > 0 { "SufficientPods" } else { "InsufficientPods" };
            let now = self.stamp(self.world.now());
            let condition =
                set_condition(document, ("DisruptionAllowed", truth(status.allowed > 0)), (reason, ""), &now);
            condition.set("message", "");
            condition.set("observedGeneration", generation);
        });
    }

    /// Counts again in the namespaces where anything has changed.
    pub(in crate::world) fn render_quotas(&self, store: &mut Store) {
        let cluster = self.world.cluster();
        for namespace in store.take_touched_namespaces() {
            for (key, held) in model::Key::within(&cluster.policies().quotas, namespace) {
                let mut used = quota::used_by_pods(cluster, namespace, held);
                if held.scopes.is_empty() {
                    used.merge(&kinds::charges_in(&namespace, store), std::ops::Add::add);
                }
                let spelt =
                    |(name, _): (Sym, _)| (name.as_str(), quota::spell(&name, used.get(&name).unwrap_or_default()));
                store.edit(Resource::QUOTAS, &Key::new(&namespace, &key.name), |document| {
                    let used: Value = held.hard.iter().map(spelt).collect();
                    document.set("status.used", document.has("spec.hard").then_some(used));
                    document.set("status.hard", document.at("spec.hard").clone());
                });
            }
        }
    }

    pub(in crate::world) fn render_pool(&self, name: Sym, store: &mut Store) {
        let Some(key) = store.list(POOLS, None).find(|doc| name == &*doc.key.name).map(|doc| doc.key.clone()) else {
            return;
        };
        let Some(pool) = self.world.cluster().pool(name) else { return store.release(POOLS, &key) };
        let mut status = json!({"targetNodeCount": pool.status.target});
        status.set("state", pool.status.state.as_ref().map(PoolState::name));
        if let Some(PoolState::Error(reason)) = &pool.status.state {
            status.set("reason", &**reason);
        }
        store.edit(POOLS, &key, |document| document.set("status", status));
    }
}

/// A LoadBalancer Service gets an address, from the range that is set aside for documentation.
pub(super) fn give_ingress(service: &Doc, store: &mut Store) {
    if service.field("spec.type") == Some("LoadBalancer") {
        let address = format!("203.0.113.{}", stable_hash(&service.key) % 254 + 1);
        store.edit(Resource::SERVICES, &service.key, |document| {
            document.fill("status.loadBalancer.ingress", json!([{"ip": address, "ipMode": "VIP"}]));
        });
    }
}
