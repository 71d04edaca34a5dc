//! What a new cluster, and a new namespace, have in them.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;

use super::State;
use crate::catalog::Catalog;
use crate::json::Json;
use crate::resource::Resource;
use crate::store::{Doc, Key};
use crate::token::AUDIENCE;

impl State {
    pub(super) fn seed(&mut self) {
        self.store.now = self.backend.now();
        for name in ["default", "kube-node-lease", "kube-public", "kube-system"] {
            self.store.provide(Resource::NAMESPACES, "", name, json!({}));
        }
        for (name, value) in remuda_model::SYSTEM_PRIORITY_CLASSES {
            self.store.provide(Resource::PRIORITY_CLASSES, "", name, json!({"value": value}));
        }
        let service = json!({
            "metadata": {"labels": {"component": "apiserver", "provider": "kubernetes"}},
            "spec": {"clusterIP": "10.96.0.1", "ports": [{"name": "https", "port": 443}]},
        });
        self.store.provide(Resource::SERVICES, "default", "kubernetes", service);
        let range = json!({"spec": {"cidrs": ["10.96.0.0/16"]}});
        self.store.provide(Resource("servicecidrs.networking.k8s.io"), "", "kubernetes", range);
        self.register_versions();
        self.seed_roles();
        for name in ["controller-manager", "etcd-0", "scheduler"] {
            let health = json!({"conditions": [{"type": "Healthy", "status": "True", "message": "ok"}]});
            self.store.provide(Resource::COMPONENTS, "", name, health);
        }
        self.backend.start(&mut self.store);
        self.aggregate_roles();
        let namespaces: Vec<_> = self.store.list(Resource::NAMESPACES, None).map(|doc| doc.key.name.clone()).collect();
        namespaces.iter().for_each(|namespace| self.furnish(namespace));
    }

    fn register_versions(&mut self) {
        let words = ("Local", "Local APIServices are always available");
        let available = json!({"type": "Available", "status": "True", "reason": words.0, "message": words.1});
        for api in Catalog::default().all().filter(|api| api.resource.group() != "apiregistration.k8s.io") {
            let spec = json!({"group": api.group(), "version": api.version()});
            let service = json!({"spec": spec, "status": {"conditions": [available]}});
            let name = format!("{}.{}", api.version(), api.group());
            self.store.provide(Resource("apiservices.apiregistration.k8s.io"), "", &name, service);
        }
    }

    pub(super) fn furnish(&mut self, namespace: &str) {
        if self.store.find(Resource::NAMESPACES, "", namespace).is_some_and(|doc| !doc.deleting) {
            let annotations =
                json!({"kubernetes.io/description": "The certificate by which clients know the API server."});
            let authority = json!({"metadata": {"annotations": annotations}, "data": {"ca.crt": self.authority}});
            self.store.provide(Resource::SERVICE_ACCOUNTS, namespace, "default", json!({}));
            self.store.provide(Resource::CONFIG_MAPS, namespace, "kube-root-ca.crt", authority);
        }
    }

    /// Fills in a Secret that asks for a service account's token.
    pub(super) fn give_token(&mut self, secret: &Doc) {
        let namespace = secret.key.namespace;
        let key = Key::new(&namespace, secret.metadata()["annotations"]["kubernetes.io/service-account.name"].text(""));
        let is_asking = secret.field("type") == Some("kubernetes.io/service-account-token");
        let Some(account) = self.store.get(Resource::SERVICE_ACCOUNTS, &key).filter(|_| is_asking) else { return };
        let (token, uid) = (self.issuer.issue(account, &[AUDIENCE], None), json!(account.uid));
        self.store.edit(Resource::SECRETS, &secret.key, |secret| {
            secret.set_entry("metadata.annotations", "kubernetes.io/service-account.uid", uid);
            for (key, text) in [("token", &*token), ("namespace", &*namespace), ("ca.crt", &*self.authority)] {
                secret.slot("data").object().entry(key).or_insert_with(|| BASE64_STANDARD.encode(text).into());
            }
        });
    }
}
