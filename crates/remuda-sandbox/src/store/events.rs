//! Events that the backend reports.

use remuda_model::stable_hash;
use serde_json::{Value, json};

use super::{Doc, Store};
use crate::clock;
use crate::json::Json;
use crate::resource::Resource;

/// Kubernetes forgets Events after an hour. A count bounds memory better where hours pass in no time.
const MOST_EVENTS: usize = 20_000;

pub(crate) struct Event<'a> {
    /// The `involvedObject`: see [`Doc::reference`].
    pub(crate) about: Value,
    pub(crate) warning: bool,
    pub(crate) reason: &'a str,
    pub(crate) message: &'a str,
    /// The component that reports it, as `default-scheduler`.
    pub(crate) source: &'a str,
}

impl Doc {
    /// An ObjectReference to this document.
    pub(crate) fn reference(&self) -> Value {
        let mut reference = json!({
            "apiVersion": self.api_version.as_str(), "kind": self.kind.as_str(), "name": *self.key.name, "uid": self.uid,
        });
        reference.set("namespace", Some(self.key.namespace.as_str()).filter(|namespace| !namespace.is_empty()));
        reference
    }
}

impl Store {
    /// Stores an Event, or counts one more of the same.
    pub(crate) fn record(&mut self, event: Event<'_>) {
        let Event { about, warning, reason, message, source } = event;
        let now = clock::stamp(self.now);
        let identity = stable_hash(&(about.to_string(), reason, message, source));
        if let Some(key) = self.recorded.get(&identity).cloned() {
            let again = |event: &mut Value| {
                event.set("count", event.int("count").saturating_add(1));
                event.set("lastTimestamp", now.as_str());
            };
            if self.edit(Resource::EVENTS, &key, again).is_some() {
                return;
            }
        }
        let namespace = Some(about.text("namespace")).filter(|namespace| !namespace.is_empty()).unwrap_or("default");
        if self.find(Resource::NAMESPACES, "", namespace).is_none_or(|namespace| namespace.deleting) {
            return;
        }
        // Names sort in the order of events, as upstream's do.
        let name = format!("{}.{:016x}", about.text("name"), self.version + 1);
        let document = json!({
            "apiVersion": "v1", "kind": "Event", "metadata": {"name": name, "namespace": namespace},
            "involvedObject": about, "reason": reason, "message": message,
            "type": if warning { "Warning" } else { "Normal" }, "count": 1,
            "firstTimestamp": now, "lastTimestamp": now, "eventTime": null,
            "source": {"component": source}, "reportingComponent": source, "reportingInstance": "",
        });
        let key = self.put(Resource::EVENTS, document).key.clone();
        self.recorded.insert(identity, key.clone());
        self.recorded_in_order.push_back((identity, key));
        if self.recorded_in_order.len() > MOST_EVENTS
            && let Some((identity, key)) = self.recorded_in_order.pop_front()
        {
            self.recorded.remove(&identity);
            self.remove(Resource::EVENTS, &key);
        }
    }
}
