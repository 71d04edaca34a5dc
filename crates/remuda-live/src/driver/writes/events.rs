//! Events, which are written only when nothing more pressing waits, and dropped rather than retried.

use std::collections::VecDeque;
use std::sync::Arc;

use remuda_model::Time;
use serde_json::json;

use super::description::Event;
use crate::api::{Kind, Request};
use crate::clock::{stamp, time_of_day};
use crate::driver::view::versions::Versions;
use crate::metrics::METRICS;

const SOURCE: &str = "remuda";
const MOST_WAITING: usize = 20_000;
/// The API server's limits.
const LONGEST_MESSAGE: usize = 1024;
const LONGEST_STEM: usize = 200;

#[derive(Default)]
pub(crate) struct Events {
    waiting: VecDeque<(Event, Option<Arc<str>>, Time)>,
    written: u64,
}

impl Events {
    pub(crate) fn add(&mut self, events: Vec<Event>, versions: &Versions) {
        for event in events {
            if self.waiting.len() == MOST_WAITING {
                self.waiting.pop_front();
                METRICS.dropped_events.inc();
            }
            let uid = versions.uid(&event.subject).cloned();
            self.waiting.push_back((event, uid, time_of_day()));
        }
    }

    /// With the kind of its subject, which says where it goes.
    pub(crate) fn next(&mut self) -> Option<(Kind, Request)> {
        let (Event { subject, reason, is_warning, message }, uid, time) = self.waiting.pop_front()?;
        self.written += 1;
        let (kind, key) = (subject.kind, &subject.key);
        let stem = key.name[..key.name.floor_char_boundary(LONGEST_STEM)].trim_end_matches(['.', '-']);
        let event = json!({
            "metadata": {"name": format!("{stem}.{:x}{:x}", time.0, self.written)},
            "involvedObject": {
                "apiVersion": kind.api_version(), "kind": kind.name(), "namespace": &*key.namespace,
                "name": &*key.name, "uid": uid.as_deref(),
            },
            "reason": reason,
            "message": &message[..message.floor_char_boundary(LONGEST_MESSAGE)],
            "type": if is_warning { "Warning" } else { "Normal" },
            "source": {"component": SOURCE},
            "reportingComponent": SOURCE,
            "firstTimestamp": stamp(time),
            "lastTimestamp": stamp(time),
            "count": 1,
        });
        let namespace = if key.namespace.is_empty() { "default" } else { &key.namespace };
        Some((kind, Request::post(Kind::Event.path(namespace), &event)))
    }
}
