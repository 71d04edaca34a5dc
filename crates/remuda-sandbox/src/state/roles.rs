//! The roles that every cluster has, and the ClusterRoles that gather the rules of others.

use serde_json::Value;

use super::State;
use crate::json::Json;
use crate::kinds;
use crate::resource::Resource;
use crate::store::Doc;

/// Written by `scripts/derive-api-facts`.
const BUILT_IN: &str = include_str!("roles.jsonl");
const GROUP: &str = "rbac.authorization.k8s.io";

impl State {
    pub(super) fn seed_roles(&mut self) {
        for mut document in BUILT_IN.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()) {
            document.set("apiVersion", format!("{GROUP}/v1"));
            self.store.put(Resource::named(&format!("{}s", document.text("kind").to_lowercase()), GROUP), document);
        }
    }

    /// Goes round until nothing changes, since `admin` gathers from `edit`, and that from `view`.
    pub(super) fn aggregate_roles(&mut self) {
        let roles = self.store.list(Resource::CLUSTER_ROLES, None).map(Doc::value);
        let gatherers: Vec<Value> = roles.filter(|role| role.has("aggregationRule")).collect();
        // Roles that gather from each other need not ever agree on an order.
        for _ in 0..gatherers.len() {
            let before = self.store.version();
            for mut role in gatherers.iter().cloned() {
                *role.slot("rules") = self.gathered(&role).into();
                self.store.put(Resource::CLUSTER_ROLES, role);
            }
            if self.store.version() == before {
                return;
            }
        }
    }

    fn gathered(&self, role: &Value) -> Vec<Value> {
        let mut rules = Vec::new();
        for selector in role.list("aggregationRule.clusterRoleSelectors").iter().filter_map(kinds::selector) {
            let is_part = |part: &&Doc| selector.matches(&part.labels) && *part.key.name != *role.text("metadata.name");
            for part in self.store.list(Resource::CLUSTER_ROLES, None).filter(is_part).map(Doc::value) {
                let new: Vec<Value> =
                    part.list("rules").iter().filter(|rule| !rules.contains(*rule)).cloned().collect();
                rules.extend(new);
            }
        }
        rules
    }
}
