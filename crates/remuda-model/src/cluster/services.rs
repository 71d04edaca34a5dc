//! The cluster's Services.

use crate::{Change, Cluster, Key, Labels, Selector, Service, Sym};

impl Cluster {
    pub fn service(&self, key: Key) -> Option<&Service> {
        self.services.get(&key)
    }

    pub fn has_services(&self) -> bool {
        !self.services.is_empty()
    }

    /// The Services that send traffic to pods with these labels.
    pub fn services_over<'a>(&'a self, namespace: Sym, labels: &'a Labels) -> impl Iterator<Item = &'a Service> {
        let candidates = self.service_index.candidates(namespace, labels).into_iter();
        candidates.filter_map(|key| self.services.get(&key)).filter(|service| labels.includes(&service.selector))
    }

    /// `None` removes it.
    pub fn set_service(&mut self, key: Key, service: Option<Service>) {
        if self.service(key) == service.as_ref() {
            return;
        }
        if let Some(old) = self.services.remove(&key).filter(|old| !old.selector.is_empty()) {
            self.service_index.remove(Some(key.namespace), &Selector::of(&old.selector), key);
        }
        if let Some(service) = service {
            if !service.selector.is_empty() {
                self.service_index.insert(Some(key.namespace), &Selector::of(&service.selector), key);
            }
            self.services.insert(key, service);
        }
        if self.policies.webhooks().any(|webhook| webhook.service == key) {
            self.changes.push(Change::Policies);
        }
    }
}
