//! What a new cluster, and a new namespace, have in them.

use serde_json::{Value, json};

use super::State;
use crate::json::Json;
use crate::kinds;
use crate::resource::Resource;
use crate::store::Key;

impl State {
    pub(super) fn seed(&mut self) {
        self.store.now = self.backend.now();
        for name in ["default", "kube-node-lease", "kube-public", "kube-system"] {
            self.provide(Resource::NAMESPACES, "", name, json!({}));
        }
        for (name, value) in [("system-cluster-critical", 2_000_000_000), ("system-node-critical", 2_000_001_000)] {
            self.provide(Resource::PRIORITY_CLASSES, "", name, json!({"value": value}));
        }
        let service = json!({
            "metadata": {"labels": {"component": "apiserver", "provider": "kubernetes"}},
            "spec": {"clusterIP": "10.96.0.1", "ports": [{"name": "https", "port": 443}]},
        });
        self.provide(Resource::SERVICES, "default", "kubernetes", service);
        let everything = json!({"rules": [
            {"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]},
            {"nonResourceURLs": ["*"], "verbs": ["*"]},
        ]});
        self.provide(Resource("clusterroles.rbac.authorization.k8s.io"), "", "cluster-admin", everything);
        self.backend.start(&mut self.store);
        let namespaces: Vec<_> = self.store.list(Resource::NAMESPACES, None).map(|doc| doc.key.name.clone()).collect();
        namespaces.iter().for_each(|namespace| self.furnish(namespace));
    }

    pub(super) fn furnish(&mut self, namespace: &str) {
        self.provide(Resource::SERVICE_ACCOUNTS, namespace, "default", json!({}));
        self.provide(Resource::CONFIG_MAPS, namespace, "kube-root-ca.crt", json!({"data": {"ca.crt": self.authority}}));
    }

    fn provide(&mut self, resource: Resource, namespace: &str, name: &str, mut document: Value) {
        if self.store.get(resource, &Key::new(namespace, name)).is_none() {
            document.set("metadata.name", name);
            document.set("metadata.namespace", namespace);
            kinds::complete(resource, &mut document, &self.store);
            self.store.put(resource, document);
        }
    }
}
